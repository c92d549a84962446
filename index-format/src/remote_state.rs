//! How much of a remote source has been read.

use serde::{Deserialize, Serialize};

/// The state from which the next download of a source continues.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RemoteState {
    /// The HTTP validator and the size of a file. `None` for an account, and for a file that has no validator.
    #[serde(rename = "version")]
    pub version: Option<String>,
    /// The position after the last game that was read.
    #[serde(rename = "cursor")]
    pub cursor: Cursor,
}

/// A position in a remote source.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cursor {
    /// No seekable position: the source has to be read from its start.
    #[default]
    #[serde(rename = "start")]
    Start,
    /// After this number of rows of a Parquet file.
    #[serde(rename = "row")]
    Row(u64),
    /// At the end of a file.
    #[serde(rename = "end")]
    End,
    /// In the games of a Lichess account.
    #[serde(rename = "lichess")]
    Lichess(LichessCursor),
    /// In the games of a Chess.com account: the last archives that were read, oldest first.
    #[serde(rename = "chesscom")]
    ChessCom(Vec<MonthlyArchive>),
}

/// A position in a Lichess export, which is ordered by creation time.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LichessCursor {
    /// The latest creation time of any game that was seen, in Unix milliseconds.
    #[serde(rename = "created")]
    pub created_at: u64,
    /// The games that were seen with exactly that creation time.
    #[serde(rename = "ids")]
    pub latest_ids: Vec<String>,
    /// The games that were seen in progress, and are therefore not indexed.
    #[serde(rename = "ongoing")]
    pub ongoing_ids: Vec<String>,
}

/// The games of one month of a Chess.com account that were read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct MonthlyArchive {
    /// `YYYY/MM`.
    #[serde(rename = "month")]
    pub month: String,
    /// The entity tag of the response.
    #[serde(rename = "etag")]
    pub entity_tag: Option<String>,
    /// The XXH3 hash of the URL of each game.
    #[serde(rename = "games")]
    pub game_hashes: Vec<u64>,
}
