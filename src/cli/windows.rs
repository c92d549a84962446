//! The command's process setup on Windows.

use std::{ffi::OsString, io, panic, sync::Once, thread};

use signal_hook::{consts::SIGINT, low_level};

use crate::output::temporary;

/// The size of a main thread's stack on Unix. It is 1 MiB on Windows, which a deeply nested query can exhaust.
const STACK_BYTES: usize = 8 << 20;
/// The exit status that a Unix shell reports after Ctrl-C.
const INTERRUPT_EXIT_STATUS: i32 = 130;

/// Calls `run_command` with ANSI colors enabled, with a large stack, and with temporary files removed on Ctrl-C.
pub(super) fn run_in_console(args: Vec<OsString>, run_command: fn(Vec<OsString>) -> u8) -> u8 {
    anstyle_query::windows::enable_ansi_colors();
    temporary::BEFORE_CREATE_HOOK.get_or_init(|| register_interrupt_handler);
    let handle = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || run_command(args));
    handle.expect("cannot start the command's thread").join().unwrap_or_else(|payload| panic::resume_unwind(payload))
}

/// The server registers its own console handler later, and Windows calls only that one if it handles the event.
fn register_interrupt_handler() -> io::Result<()> {
    static REGISTRATION: Once = Once::new();
    let mut result = Ok(());
    let handle_interrupt = || temporary::remove_all_and_exit(|| low_level::exit(INTERRUPT_EXIT_STATUS));
    // SAFETY: Windows runs a `SIGINT` handler on a new thread, so it need not be async-signal-safe.
    REGISTRATION.call_once(|| result = unsafe { low_level::register(SIGINT, handle_interrupt) }.map(drop));
    result
}
