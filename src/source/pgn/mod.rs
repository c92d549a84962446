//! PGN reading and writing. The parser accepts both the export format and hand-typed text.

mod annotations;
mod boundaries;
mod chunks;
mod commands;
mod date_order;
mod embedded;
mod languages;
mod lines;
mod movetext;
mod movetext_state;
mod parser;
mod read;
mod san;
mod swar;
mod tag_pair;
mod token_writer;
mod tokens;
mod variations;
mod write;
mod write_movetext;

pub use crate::game::MAX_NESTING;
pub(super) use embedded::{format_movetext, parse_movetext};
pub(super) use parser::ParseWarning;
pub use read::read_pgn;
pub(super) use read::{append_games, read_file, read_stream};
pub use write::write_pgn;

/// The maximum length of a tag value in bytes.
pub const MAX_TAG_BYTES: usize = 64 << 10;
/// The maximum length of a comment in bytes.
pub const MAX_COMMENT_BYTES: usize = 1 << 20;
/// The maximum decompressed length in bytes of a game, including the text that precedes it.
pub const MAX_GAME_BYTES: usize = 16 << 20;
