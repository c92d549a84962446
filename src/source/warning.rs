//! Defects of games that are read nevertheless.

use std::fmt;

use super::error::{SkipKind, SkippedGame, SourceLocation};

/// A defect of a game that was not skipped.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GameWarning {
    /// The file name, as given in the input.
    pub file: String,
    /// The location of the defect in the file.
    pub location: SourceLocation,
    /// The index of the game among those of its run.
    pub game_index: u64,
    /// The kind of defect.
    pub kind: WarningKind,
    /// The description of the defect.
    pub cause: String,
}

/// The kind of a [`GameWarning`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WarningKind {
    /// The main line has a null, illegal or ambiguous move.
    Truncated,
    /// A variation is still open at the end of the game.
    UnclosedVariation,
    /// A date has the year last, and the order of its day and month is unknown.
    AmbiguousDate,
    /// A value in a Parquet column is invalid or past a limit.
    OmittedValue,
}

impl GameWarning {
    /// Returns the error that this defect is in a strict read, or `None` if it is none.
    pub(crate) fn to_strict_error(&self) -> Option<SkippedGame> {
        let to_error = || SkippedGame {
            file: self.file.clone(),
            location: self.location,
            kind: SkipKind::Invalid,
            cause: self.cause.clone(),
        };
        (self.kind != WarningKind::AmbiguousDate).then(to_error)
    }
}

impl fmt::Display for GameWarning {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let consequence = match self.kind {
            WarningKind::Truncated => "the game is truncated there",
            WarningKind::UnclosedVariation => "it ends with the game",
            WarningKind::AmbiguousDate => "only its year is searchable",
            WarningKind::OmittedValue => "the game is read without that",
        };
        write!(formatter, "{}, {}: {}; {consequence}", self.file, self.location, self.cause)
    }
}
