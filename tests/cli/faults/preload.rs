//! An `LD_PRELOAD` library that injects a fault into one of a program's file system calls.
//!
//! Calls are numbered from 0. At call `FAULT_AT`, `FAULT` selects `error` (that call fails with EIO), `full` (that
//! write and all later writes fail with ENOSPC) or `kill` (SIGKILL). Each call is logged to stderr.

use std::{
    ffi::{CStr, c_char, c_int, c_void},
    sync::atomic::{AtomicUsize, Ordering},
};

const RTLD_NEXT: isize = -1;
const SIGKILL: c_int = 9;
const EIO: c_int = 5;
const ENOSPC: c_int = 28;

unsafe extern "C" {
    fn dlsym(handle: isize, name: *const c_char) -> *mut c_void;
    safe fn __errno_location() -> &'static mut c_int;
    safe fn raise(signal: c_int) -> c_int;
}

static CALL_COUNT: AtomicUsize = AtomicUsize::new(0);

fn inject_fault(call: &str) -> bool {
    let call_index = CALL_COUNT.fetch_add(1, Ordering::SeqCst);
    let fault_index: usize = std::env::var("FAULT_AT").unwrap().parse().unwrap();
    eprint!("{}", format!("call: {call}\n"));
    *__errno_location() = match std::env::var("FAULT").unwrap().as_str() {
        "kill" if call_index == fault_index => raise(SIGKILL),
        "error" if call_index == fault_index => EIO,
        "full" if call_index >= fault_index && call == "write" => ENOSPC,
        _ => return false,
    };
    true
}

macro_rules! intercept {
    ($name:ident($($argument:ident: $type:ty),*) -> $result:ty $(where $condition:expr)?) => {
        #[unsafe(no_mangle)]
        extern "C" fn $name($($argument: $type),*) -> $result {
            if $($condition &&)? inject_fault(stringify!($name)) {
                return -1;
            }
            let name = CStr::from_bytes_with_nul(concat!(stringify!($name), "\0").as_bytes()).unwrap();
            // SAFETY: the C library's function of this name has this signature.
            let original: extern "C" fn($($type),*) -> $result =
                unsafe { std::mem::transmute(dlsym(RTLD_NEXT, name.as_ptr())) };
            original($($argument),*)
        }
    };
}

intercept!(write(fd: c_int, bytes: *const c_void, count: usize) -> isize where fd > 2);
intercept!(fsync(fd: c_int) -> c_int);
intercept!(rename(from: *const c_char, to: *const c_char) -> c_int);
intercept!(unlink(path: *const c_char) -> c_int);
intercept!(mkdir(path: *const c_char, mode: u32) -> c_int);
