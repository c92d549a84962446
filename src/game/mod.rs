//! The game model: what sources produce and what an index returns.

mod analysis;
mod annotation_codec;
mod annotations;
mod chessboard;
mod comment;
mod engine_report;
mod evaluation;
mod excerpt;
mod geometry;
mod headers;
mod milliseconds;
mod notation;
mod position_key;
mod position_matcher;
mod position_table;
#[doc(hidden)]
pub mod random;
mod rules;
mod tag;
mod tag_reader;
mod tag_writer;
pub(crate) mod text;
mod time_control;
mod time_spent;
mod tree;
mod validation;
mod year_last_date;

use shakmaty::{CastlingMode, Chess, Color, Position, PositionError, PositionErrorKinds, Setup};

pub use aixq_grammar::{Date, GameResult, NumberHeader, Speed, TextHeader};
pub use aixq_index_format::ply::{Ending, Ply};
pub use annotation_codec::InvalidAnnotations;
pub use annotations::{Annotations, Comment, LineAnnotations, MAX_NESTING, Nag, Variation};
pub use chessboard::Chessboard;
pub(crate) use comment::{CommentPart, split_comment};
pub(crate) use engine_report::EngineReport;
pub use evaluation::Evaluation;
pub use headers::Headers;
pub(crate) use headers::{EPOCH, LICHESS_URL_PREFIX, to_date};
pub use milliseconds::Milliseconds;
pub(crate) use position_key::PositionKey;
pub(crate) use position_matcher::PositionMatcher;
pub(crate) use position_table::{PositionId, PositionTable};
pub(crate) use tag::{ROSTER_TAG_COUNT, STANDARD_TAGS, Tag};
pub use tag_reader::MAX_TAGS;
pub(crate) use tag_reader::{TagReader, format_tag_limit_error, parse_result, quote_for_message};
pub use tree::GameLine;
pub(crate) use tree::{BranchCursor, LineView};
pub use validation::InvalidGame;
pub(crate) use year_last_date::{DateOrder, YearLastDate};

/// The maximum number of plies in a game. The longest possible game under the 75-move rule has 17,697.
pub const MAX_PLIES: usize = 20_000;

/// A game with legal moves. Readers overwrite one instance for each game in order to reuse its buffers.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Game {
    /// The tags.
    pub headers: Headers,
    /// The starting position, or `None` for the standard one.
    pub start: Option<Chess>,
    /// The plies, each with its check flag.
    pub plies: Vec<Ply>,
    /// Whether the final position is mate, stalemate or neither.
    pub ending: Ending,
    /// The mover's remaining time after each ply, in whole seconds. Its length is at most `plies.len()`.
    /// [`get_clock`](Game::get_clock) includes the fraction of a second.
    pub clocks: Vec<Option<u32>>,
    /// The evaluation after each ply. Its length is at most `plies.len()`.
    pub evaluations: Vec<Option<Evaluation>>,
    /// The engine's move in each position, from the start. Its length is at most `plies.len() + 1`. No source has these.
    pub best_moves: Vec<Option<Ply>>,
    /// Comments, NAGs, variations, evaluation depths, recorded move times and the source spelling of tags.
    pub annotations: Annotations,
    /// For a PGN source, the byte offset after the last line of the previous game.
    pub offset: Option<u64>,
}

impl Game {
    /// The side to move after `ply` plies.
    pub fn turn_at(&self, ply: usize) -> Color {
        self.start.as_ref().map_or(Color::White, Position::turn) ^ (ply % 2 == 1)
    }

    /// Whether the source continues after `plies` with a null, illegal or ambiguous move.
    pub fn is_truncated(&self) -> bool {
        !self.annotations.main_line.remainder.is_empty()
    }

    /// Returns the mover's exact remaining time after the ply at `ply_index`.
    #[inline]
    pub fn get_clock(&self, ply_index: usize) -> Option<Milliseconds> {
        self.get_line(None).get_clock(ply_index)
    }

    /// Reinterprets a time control without units, such as `90+30`, as minutes if both sides' first clocks show that.
    #[inline]
    pub(crate) fn infer_time_control_unit(&mut self) {
        if let [Some(first_clock), Some(second_clock), ..] = self.clocks[..] {
            self.headers.infer_time_control_unit([first_clock, second_clock]);
        }
    }

    /// Returns the search depth of `evaluations[ply_index]`.
    pub fn get_depth(&self, ply_index: usize) -> Option<u16> {
        *self.annotations.main_line.depths.get(ply_index)?
    }
}

/// Validates `setup` and builds a playable position. Invalid castling rights and en passant squares are discarded.
pub(crate) fn build_position(setup: Setup) -> Result<Chess, PositionErrorKinds> {
    // Odds games and lessons may have more material than is reachable, but a search counts material in single bytes.
    let board = &setup.board;
    let sides = Color::ALL.map(|side| board.by_color(side));
    if sides.iter().any(|&pieces| pieces.count() > 16 || (pieces & (board.pawns() | board.queens())).count() > 12) {
        return Err(PositionErrorKinds::TOO_MUCH_MATERIAL);
    }
    let mode = CastlingMode::detect(&setup);
    setup
        .position(mode)
        .or_else(PositionError::ignore_invalid_castling_rights)
        .or_else(PositionError::ignore_invalid_ep_square)
        .or_else(PositionError::ignore_too_much_material)
        .or_else(PositionError::ignore_impossible_check)
        .map_err(|error| error.kinds())
}

/// Formats the error message for a game that exceeds [`MAX_PLIES`].
#[cold]
pub(crate) fn format_ply_limit_error() -> String {
    format!("the game exceeds the limit of {MAX_PLIES} plies")
}
