//! The command's signal handlers, which remove temporary files and report an unreadable segment file.

use std::{
    ffi::{c_int, c_void},
    io,
    mem::MaybeUninit,
    ptr,
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
    thread,
};

use aixq_index_format::find_mapped_file;
use signal_hook::{
    consts::{SIGBUS, SIGHUP, SIGINT, SIGTERM},
    iterator::Signals,
    low_level,
};

use super::error::print_stderr;
use crate::output::{sanitize_for_terminal, temporary};

/// Whether the command reacts to `SIGINT` and `SIGTERM` by returning, which removes its temporary files.
static HAS_GRACEFUL_SHUTDOWN: AtomicBool = AtomicBool::new(false);

pub(super) fn install_handlers() {
    temporary::BEFORE_CREATE_HOOK.get_or_init(|| start_cleanup_thread);
    // SAFETY: all zeros is a valid `sigaction`, and the handler has the signature that `SA_SIGINFO` requires.
    // `signal_hook` is not used, because its safe interfaces do not provide the faulting address.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = handle_bus_error as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO;
        libc::sigaction(SIGBUS, &action, ptr::null_mut());
    }
}

/// Leaves `SIGINT` and `SIGTERM` to handlers that the caller has registered.
pub(super) fn enable_graceful_shutdown() {
    HAS_GRACEFUL_SHUTDOWN.store(true, Ordering::Relaxed);
}

/// Returns a flag that the first `SIGHUP`, `SIGINT` or `SIGTERM` sets. A second one terminates the process.
pub(super) fn register_cancel_flag() -> io::Result<Arc<AtomicBool>> {
    let is_cancelled = Arc::new(AtomicBool::new(false));
    for signal in [SIGHUP, SIGINT, SIGTERM].into_iter().filter(|&signal| !is_ignored(signal)) {
        signal_hook::flag::register_conditional_default(signal, is_cancelled.clone())?;
        signal_hook::flag::register(signal, is_cancelled.clone())?;
    }
    Ok(is_cancelled)
}

/// Whether `signal` is ignored, as `SIGHUP` is under `nohup`.
fn is_ignored(signal: c_int) -> bool {
    let mut action = MaybeUninit::<libc::sigaction>::zeroed();
    // SAFETY: with a null new action, the call only writes the current one to `action`, which is valid when zeroed.
    unsafe {
        libc::sigaction(signal, ptr::null(), action.as_mut_ptr());
        action.assume_init().sa_sigaction == libc::SIG_IGN
    }
}

/// Starts, at most once, a thread that removes the temporary files and then lets the signal terminate the process.
fn start_cleanup_thread() -> io::Result<()> {
    static IS_STARTED: Mutex<bool> = Mutex::new(false);
    let mut is_started = IS_STARTED.lock().unwrap_or_else(PoisonError::into_inner);
    if !*is_started {
        let mut signals = Signals::new([SIGHUP, SIGINT, SIGTERM].into_iter().filter(|&signal| !is_ignored(signal)))?;
        thread::Builder::new().spawn(move || {
            let is_fatal = |&signal: &c_int| signal == SIGHUP || !HAS_GRACEFUL_SHUTDOWN.load(Ordering::Relaxed);
            for signal in signals.forever().filter(is_fatal) {
                temporary::remove_all_and_exit(|| drop(low_level::emulate_default_handler(signal)));
            }
        })?;
        *is_started = true;
    }
    Ok(())
}

/// A fault in a segment's mapping interrupts code that reads it, and that code is never inside the allocator or a
/// registry's lock. The handler can therefore call functions that are not async-signal-safe.
extern "C" fn handle_bus_error(signal: c_int, info: *mut libc::siginfo_t, _context: *mut c_void) {
    // SAFETY: the kernel passes a valid `siginfo_t`, in which `si_addr` is initialized for `SIGBUS`.
    let address = unsafe { (*info).si_addr() }.addr();
    let Some(path) = find_mapped_file(address) else { return drop(low_level::emulate_default_handler(signal)) };
    temporary::remove_all_and_exit(|| {
        let path = sanitize_for_terminal(&path.to_string_lossy());
        print_stderr(format_args!(
            "error: cannot read {path}: it was overwritten or truncated while open, or its device failed"
        ));
        low_level::exit(1);
    });
}
