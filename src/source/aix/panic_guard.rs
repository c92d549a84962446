//! Converts panics into errors, because the Parquet and Aix decoders can panic on corrupt input.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

thread_local! {
    static IS_CATCHING_PANICS: Cell<bool> = const { Cell::new(false) };
}

/// Whether a panic on the current thread comes from a third-party decoder and will be returned as an error.
///
/// The library installs no panic hook, so the program's hook sees such a panic. It can call this to stay silent.
pub fn is_decoder_panic() -> bool {
    IS_CATCHING_PANICS.get()
}

/// Runs `decode` and returns a panic as an error. After an error, discard the decoder's state.
pub(super) fn catch_decoder_panic<T>(decode: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    let was_catching_panics = IS_CATCHING_PANICS.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(decode));
    IS_CATCHING_PANICS.set(was_catching_panics);
    result.unwrap_or_else(|_| Err("the data is corrupt".to_owned()))
}
