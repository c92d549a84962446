//! The unit in which the games of an account are delivered.

use std::ops::ControlFlow;

use aixq_index_format::Cursor;

/// A finished game as a service provides it.
pub(super) struct AccountGame {
    /// The URL of the game's web page, which identifies it in messages.
    pub url: String,
    /// `None` if the service has no PGN for the game, as for bughouse.
    pub pgn: Option<String>,
}

/// Receives consecutive games with the position after them, and returns whether to continue.
pub(super) type PageCallback<'a> = &'a mut dyn FnMut(Vec<AccountGame>, Cursor) -> ControlFlow<()>;
