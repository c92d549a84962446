//! The note that an interface shows with a result.

use std::fmt;

use serde::Serialize;

use crate::search::names::NameCount;

/// The subject of a [`Note`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum NoteKind {
    /// A text of the request occurs in no game.
    UnknownValue,
    /// A name matches several spellings.
    Spellings,
    /// No game of the index, or of a player, has a header, clocks or evaluations that the request reads.
    MissingData,
}

/// A remark that explains a result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Note {
    /// The subject.
    pub kind: NoteKind,
    /// The text, without control characters. Words of the query language are in backticks.
    pub message: String,
    /// The names of players that `message` lists or suggests.
    pub names: Vec<NameCount>,
}

impl fmt::Display for Note {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.message.fmt(formatter)
    }
}
