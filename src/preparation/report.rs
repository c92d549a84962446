//! The reports that compare a repertoire with games, and their rows.

use serde::{Deserialize, Serialize};

use crate::explorer::ResultCounts;

/// A comparison of a repertoire with games.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Report {
    /// Where each game leaves the repertoire
    Deviations,
    /// The opponent's moves that the repertoire lacks, most probable first
    #[default]
    Gaps,
    /// Each line, with its probability and its results
    Lines,
    /// The positions with several moves for one's own side
    Conflicts,
}

/// A row of a [`Report`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[serde(untagged)]
#[non_exhaustive]
pub enum ReportRow {
    /// A row of [`Report::Deviations`].
    Deviation(Deviation),
    /// A row of [`Report::Gaps`].
    Gap(Gap),
    /// A row of [`Report::Lines`].
    Line(RepertoireLine),
    /// A row of [`Report::Conflicts`].
    Conflict(Conflict),
}

/// The last position of a game that is in the repertoire.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Deviation {
    /// The game id in the index.
    pub game: u64,
    /// The number of plies that the game has played in that position.
    pub ply: u64,
    /// `game_ends` if no move follows; else `repertoire_ends` if the repertoire has no move there; else `own_move` or
    /// `opponent_move`.
    pub cause: &'static str,
    /// The game's move from that position, in SAN.
    #[serde(rename = "move")]
    pub san: Option<String>,
    /// The repertoire's moves from that position, in SAN.
    pub expected: Vec<String>,
    /// The name of the player of the white pieces.
    pub white: Option<String>,
    /// The name of the player of the black pieces.
    pub black: Option<String>,
    /// `1-0`, `0-1`, `1/2-1/2` or `*`.
    pub result: &'static str,
    /// The date, formatted as `2024-07-31`, `2024-07` or `2024`.
    pub date: Option<String>,
    /// The repertoire's first line to that position.
    pub line: String,
    /// The position at the end of `line`.
    pub fen: String,
}

/// A line, with the explorer's statistics of its last move.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct RepertoireLine {
    /// The moves, as PGN writes them.
    pub line: String,
    /// The product of the shares of the opponent's moves.
    pub probability: f64,
    /// The number of finished games with the last move.
    pub games: u64,
    /// The results of those games.
    #[serde(flatten)]
    pub results: ResultCounts,
    /// The score of the repertoire's side in those games, from 0 to 1.
    pub score: Option<f64>,
    /// The date of the latest of those games.
    pub last_date: Option<String>,
    /// The last named position of the line.
    pub opening_name: Option<&'static str>,
    /// The position after the last move.
    pub fen: String,
}

/// A move of the opponent that the games have and the repertoire lacks.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Gap {
    /// The repertoire's first line to the position, continued by the move. The probability adds up all move orders.
    #[serde(flatten)]
    pub line: RepertoireLine,
    /// The move in SAN.
    #[serde(rename = "move")]
    pub san: String,
    /// The fraction of the games of the position that have this move.
    pub share: f64,
    /// `transposition` if the move leads to another position of the repertoire; else `repertoire_ends` if the repertoire
    /// has no move there; else `opponent_move`.
    pub cause: &'static str,
}

/// A position in which the repertoire has several moves for its own side.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Conflict {
    /// The repertoire's first line to the position.
    pub line: String,
    /// The moves, in SAN.
    pub moves: Vec<String>,
    /// The number of games that reach the position.
    pub games: u64,
    /// The last named position of the line.
    pub opening_name: Option<&'static str>,
    /// The position.
    pub fen: String,
}
