//! Errors of reading and writing games.

use std::{fmt, io};

/// The result of reading or writing games.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A source that cannot be read, or an output that cannot be written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file is missing, truncated or corrupt, or reading it failed with an I/O error.
    #[error("cannot read {file}: {cause}")]
    Unreadable {
        /// The file name.
        file: String,
        /// The reason and, if known, the location in the file.
        cause: String,
    },
    /// A game is invalid and [`ReadOptions::strict`](super::ReadOptions::strict) is set.
    #[error("{0}")]
    InvalidGame(SkippedGame),
    /// A file contains no valid game.
    #[error("{file} has no readable game{}", format_skipped_suffix(first_skipped.as_ref()))]
    NoGames {
        /// The file name.
        file: String,
        /// The first skipped game, if any.
        first_skipped: Option<SkippedGame>,
    },
    /// A directory contains no file with a supported extension.
    #[error("the directory {0} contains no .pgn, .parquet, .zst, .gz, .bz2 or .zip file")]
    EmptyDirectory(String),
    /// A [`GameFilter`](super::GameFilter) could not be evaluated.
    #[error("cannot evaluate the filter: {0}")]
    Filter(String),
    /// Writing the output failed.
    #[error("cannot write the games: {0}")]
    Write(io::Error),
}

impl Error {
    pub(crate) fn new_unreadable(file: impl fmt::Display, cause: impl fmt::Display) -> Error {
        Error::Unreadable { file: file.to_string(), cause: cause.to_string() }
    }
}

fn format_skipped_suffix(skipped_game: Option<&SkippedGame>) -> String {
    skipped_game.map(|game| format!(": {}: {}", game.location, game.cause)).unwrap_or_default()
}

/// A game that was skipped because it is invalid or the collector rejected it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SkippedGame {
    /// The file name, as given in the input.
    pub file: String,
    /// The location of the error in the file.
    pub location: SourceLocation,
    /// Why the game was skipped.
    pub kind: SkipKind,
    /// The error message.
    pub cause: String,
}

/// The kind of a [`SkippedGame`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SkipKind {
    /// The game is malformed, or past a limit.
    Invalid,
    /// The game is valid, but [`GameCollector::accept`](super::GameCollector::accept) rejected it.
    Rejected,
}

impl fmt::Display for SkippedGame {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}, {}: {}", self.file, self.location, self.cause)
    }
}

/// A location in a source file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SourceLocation {
    /// A 1-based row number in an Aix file.
    Row(u64),
    /// A 1-based line number in PGN text.
    Line(u64),
}

impl fmt::Display for SourceLocation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            SourceLocation::Row(row) => write!(formatter, "row {row}"),
            SourceLocation::Line(line) => write!(formatter, "line {line}"),
        }
    }
}
