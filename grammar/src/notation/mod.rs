//! Parsers for the chess notation inside a query. Error spans are relative to the text that each parser receives.

mod fen;
mod line;
mod material;
mod san;

pub(crate) use fen::{is_fen_like, parse_fen, parse_pawns, parse_placement};
pub(crate) use line::{is_movetext_like, parse_movetext};
pub(crate) use material::{parse_imbalance, parse_material};
pub(crate) use san::{CaptureMatching, PROMOTIONS, parse_san};
use shakmaty::{Chess, Move};

use crate::Mistake;

/// Parses a FEN, or moves from the standard initial position, and returns the resulting position. Empty text gives the
/// initial position.
///
/// ```
/// use shakmaty::Position;
/// assert!(aixq_grammar::parse_position("1. f3 e5 2. g4 Qh4#")?.is_checkmate());
/// # Ok::<(), aixq_grammar::Mistake>(())
/// ```
pub fn parse_position(text: &str) -> Result<Chess, Mistake> {
    parse_line(text, |_, _| ())
}

/// Like [`parse_position`], but also calls `visit_move` with each move and the position before it.
pub fn parse_line(text: &str, visit_move: impl FnMut(&Chess, Move)) -> Result<Chess, Mistake> {
    if is_fen_like(text) {
        fen::parse_fen_position(text).map(|(position, _)| position)
    } else {
        line::play_moves(text, visit_move)
    }
}
