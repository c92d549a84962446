//! The report on one player. Scores and shares are fractions from 0 to 1, and dates are as precise as the games'.

use serde::Serialize;

use crate::{NameCount, eval::Opening};

/// What one player plays and how well, from the player's side.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct PlayerReport {
    /// The spellings of the player's name, in descending order of game count.
    pub names: Vec<NameCount>,
    /// The date of the earliest game.
    pub first_date: Option<String>,
    /// The date of the latest game.
    pub last_date: Option<String>,
    /// The results of all games.
    pub results: PlayerResults,
    /// The rating history, in ascending order of period and then of speed.
    pub ratings: Vec<RatingPeriod>,
    /// The games with White.
    pub white: ColorReport,
    /// The games with Black.
    pub black: ColorReport,
    /// The date from which a game counts as recent in `changes`.
    pub recent_since: Option<String>,
    /// The phases in which the player has moves with evaluations.
    pub accuracy: Vec<PhaseAccuracy>,
    /// The speeds at which the player has games with clocks.
    pub clock: Vec<ClockUse>,
}

/// The results of a set of the player's games.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct PlayerResults {
    /// The number of games, finished or not.
    pub games: u64,
    /// The player's wins.
    pub wins: u64,
    /// The draws.
    pub draws: u64,
    /// The player's losses.
    pub losses: u64,
    /// The mean score of the finished games.
    pub score: Option<f64>,
    /// The mean score that the ratings predict, over the finished games with both ratings.
    pub expected_score: Option<f64>,
    /// The opponents' mean rating.
    pub opponent_rating: Option<u16>,
}

/// The player's games of one speed in one year or month.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct RatingPeriod {
    /// A year, or a month such as `2024-07` if the games span at most two calendar years.
    pub period: String,
    /// The speed, or null for games without a time control.
    pub speed: Option<&'static str>,
    /// The number of games with a rating.
    pub games: u64,
    /// The rating in the last of them.
    pub rating: u16,
    /// The highest rating.
    pub peak: u16,
}

/// The player's results and repertoire with one color.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct ColorReport {
    /// The results of all games with this color.
    pub results: PlayerResults,
    /// The most played lines, as a tree in depth-first order.
    pub lines: Vec<MainLine>,
    /// The lines that score below expectation, most significant first.
    pub weak_lines: Vec<WeakLine>,
    /// The player's moves whose frequency has changed recently, most significant first.
    pub changes: Vec<RepertoireChange>,
}

/// A sequence of moves from the standard starting position.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct OpeningLine {
    /// The moves, such as `1. e4 c5 2. Nf3`.
    pub line: String,
    /// The position after them.
    pub fen: String,
    /// The last named opening along them.
    pub opening: Option<Opening>,
    /// The date of the player's latest game with these moves.
    pub last_date: Option<String>,
}

/// One of the most played lines.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct MainLine {
    /// The moves.
    #[serde(flatten)]
    pub line: OpeningLine,
    /// The number of listed lines that this one extends.
    pub level: usize,
    /// The moves after the longest of those lines, such as `2... d6 3. d4`.
    pub continuation: String,
    /// The line's part of the games with this color from the standard starting position.
    pub share: f64,
    /// The results of the games with these moves.
    #[serde(flatten)]
    pub results: PlayerResults,
}

/// A line that scores below expectation.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct WeakLine {
    /// The moves.
    #[serde(flatten)]
    pub line: OpeningLine,
    /// The results of the games with these moves.
    #[serde(flatten)]
    pub results: PlayerResults,
    /// Expected points minus points scored. Without both ratings, a game expects the player's mean with this color.
    pub missing_points: f64,
}

/// A move that the player chooses more often or less often than before.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct RepertoireChange {
    /// The moves, of which the last is the player's choice.
    #[serde(flatten)]
    pub line: OpeningLine,
    /// The number of earlier games with the move.
    pub earlier_games: u64,
    /// Their part of the earlier games in which the player had the choice.
    pub earlier_share: f64,
    /// The number of recent games with the move.
    pub recent_games: u64,
    /// Their part of the recent games in which the player had the choice.
    pub recent_share: f64,
}

/// The quality of the player's moves in one phase.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct PhaseAccuracy {
    /// `opening`, `middlegame` or `endgame`.
    pub phase: &'static str,
    /// The number of moves that have an `accuracy`.
    pub moves: u64,
    /// Their mean `accuracy`, from 0 to 100.
    pub accuracy: f64,
    /// The mean `loss`, in pawns.
    pub loss: Option<f64>,
    /// The part of the moves with a `loss` that are a `blunder`.
    pub blunder_rate: Option<f64>,
}

/// The player's use of the clock at one speed.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct ClockUse {
    /// The speed, or null for games without a time control.
    pub speed: Option<&'static str>,
    /// The number of games with clocks or move times.
    pub games: u64,
    /// The mean seconds `spent` on a move in the opening.
    pub opening_seconds: Option<f64>,
    /// The same in the middlegame.
    pub middlegame_seconds: Option<f64>,
    /// The same in the endgame.
    pub endgame_seconds: Option<f64>,
    /// The part of the games in which the player was in `time_trouble`.
    pub time_trouble_rate: f64,
    /// The player's score in those games.
    pub time_trouble_score: Option<f64>,
}
