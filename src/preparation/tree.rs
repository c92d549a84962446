//! An opening tree, as a list of moves.

use serde::Serialize;
use shakmaty::Color;

use super::ModelGame;
use crate::{
    explorer::{self, ResultCounts},
    game::Ply,
};

/// The moves that were played from a position and from the positions that they lead to.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Tree {
    /// The moves to the root, as PGN writes them.
    pub line: String,
    /// The root position.
    pub fen: String,
    /// The number of finished games that continue from the root.
    pub games: u64,
    /// The results of those games.
    #[serde(flatten)]
    pub results: ResultCounts,
    /// The last named position on the way to the root.
    pub opening_name: Option<&'static str>,
    /// The moves in depth-first order: each is followed by its continuations, best first.
    pub moves: Vec<TreeMove>,
    #[serde(skip)]
    pub(super) root: explorer::Request,
}

impl Tree {
    /// The side that the scores are for, if the options name one.
    pub fn color(&self) -> Option<Color> {
        self.root.color
    }
}

/// One move of a [`Tree`]. Its statistics are the explorer's, so they include every move order to its position.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct TreeMove {
    /// All moves up to this one, as PGN writes them.
    pub line: String,
    /// The number of plies from the root, starting at 1.
    pub depth: usize,
    /// The move in SAN, with its check suffix.
    #[serde(rename = "move")]
    pub san: String,
    /// The move in UCI. Castling is the king's move onto its rook.
    pub uci: String,
    /// The position after the move.
    pub fen: String,
    /// The number of finished games with this move.
    pub games: u64,
    /// The results of those games.
    #[serde(flatten)]
    pub results: ResultCounts,
    /// The score from 0 to 1 of the side in `color`, or else of White.
    pub score: f64,
    /// The fraction of the games of the previous position that have this move.
    pub share: f64,
    /// The mover's mean rating, over the games that have one.
    pub average_rating: Option<u64>,
    /// The ECO code of `opening_name`.
    pub eco: Option<&'static str>,
    /// The last named position of the line.
    pub opening_name: Option<&'static str>,
    /// The date of the latest game with this move, formatted as `2024-07-31`, `2024-07` or `2024`.
    pub last_date: Option<String>,
    /// Whether another line leads to the same position. Only that line is continued.
    pub transposition: bool,
    /// That other line.
    pub transposes_to: Option<String>,
    /// At the end of a line, the highest-rated games that continue from its position.
    pub model_games: Vec<ModelGame>,
    #[serde(skip)]
    pub(crate) numbered_san: String,
    #[serde(skip)]
    pub(super) ply: Ply,
}

impl TreeMove {
    /// Describes the transposition, if the move is one.
    pub(crate) fn format_transposition(&self) -> Option<String> {
        let line = self.transposes_to.as_deref()?;
        Some(format!("transposes to {}", if line.is_empty() { "the first position" } else { line }))
    }
}
