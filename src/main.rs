//! The `aixq` command.

use std::process::ExitCode;

/// mimalloc uses transparent huge pages and retains freed memory. The system allocator incurs a page fault per 4 KiB.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Reserves the first 32 MiB of the heap with transparent huge pages (THP) disabled. Most searches need far less than
/// one huge page, and on an idle virtual machine, faulting one in takes longer than ten such searches.
#[cfg(target_os = "linux")]
extern "C" fn reserve_heap_without_thp() {
    use libmimalloc_sys::{mi_option_allow_thp, mi_option_get, mi_option_set, mi_reserve_os_memory};

    // SAFETY: no other thread exists yet that could read the option. If the reservation fails, nothing has changed.
    unsafe {
        let previous_value = mi_option_get(mi_option_allow_thp);
        mi_option_set(mi_option_allow_thp, 0);
        mi_reserve_os_memory(32 << 20, true, false);
        mi_option_set(mi_option_allow_thp, previous_value);
    }
}

/// Runs from `.init_array`, because the Rust runtime allocates before `main`.
#[cfg(target_os = "linux")]
#[used]
#[unsafe(link_section = ".init_array")]
static INIT_ARRAY_ENTRY: extern "C" fn() = reserve_heap_without_thp;

/// Suppresses the panic message of a Parquet decoder, since the corrupt file is reported as an ordinary error.
fn install_panic_hook() {
    let default_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic_info| {
        if !aixq::source::is_decoder_panic() {
            default_hook(panic_info);
        }
    }));
}

fn main() -> ExitCode {
    install_panic_hook();
    // A Windows shell leaves the expansion of `*.pgn` to the program.
    #[cfg(windows)]
    let args = wild::args_os();
    #[cfg(not(windows))]
    let args = std::env::args_os();
    aixq::cli::run(args).into()
}
