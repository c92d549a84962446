//! The parser's state within the movetext of one game.

use std::ops::Range;

use super::languages::Language;
use crate::game::{Chessboard, Variation};

/// The parser writes the current line to the game's main line fields, so that one fast path serves all lines. While a
/// variation is open, the lines around it are kept in `suspended_lines`.
#[derive(Default)]
pub(super) struct MovetextState {
    /// The language of the piece letters, or `None` for English.
    pub language: Option<Language>,
    pub suspended_lines: Vec<SuspendedLine>,
    /// Where the current line's variations start. It is created for the first of them.
    pub branch_point: Option<Box<BranchPoint>>,
    /// The text of the current line from its first move that cannot be replayed.
    pub remainder: Option<String>,
    /// The number of open parentheses in text that is not replayed.
    pub skipped_depth: usize,
    /// The byte range of the last free text.
    pub free_text: Option<Range<usize>>,
    /// Whether any move has a letter other than the English ones.
    pub has_foreign_letter: bool,
    /// Whether any move with such a letter was replayed in the main line.
    pub has_played_foreign_letter: bool,
    /// The number of main line moves that start with `P`.
    pub pawn_letter_count: usize,
}

/// A line whose variation is being parsed.
pub(super) struct SuspendedLine {
    /// The line's contents so far. `parent` and `branch_ply` are unused.
    pub contents: Variation,
    pub board: Chessboard,
    pub branch_point: Box<BranchPoint>,
    /// The index of the open variation in the game's annotations.
    pub variation_index: usize,
    /// The offset of the open variation's parenthesis.
    pub offset: usize,
}

/// A position that follows a line lazily, up to the one before its last ply.
pub(super) struct BranchPoint {
    pub board: Chessboard,
    /// The number of the line's plies that `board` has played.
    pub played_count: usize,
}
