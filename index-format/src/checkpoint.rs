//! The progress of downloads that have not been committed.

use serde::{Deserialize, Serialize};

use crate::{RemoteState, SegmentEntry, SourceEntry};

/// The games of one remote source that an interrupted writer has stored. Readers of the index do not see them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Checkpoint {
    /// What a writer must have in common with the interrupted one to continue its work.
    #[serde(rename = "key")]
    pub key: CheckpointKey,
    /// The source after the last stored game. Its `ranges` are empty.
    #[serde(rename = "source")]
    pub source: SourceEntry,
    /// The segments with the games that follow [`CheckpointKey::base`], and no others.
    #[serde(rename = "segments")]
    pub segments: Vec<SegmentEntry>,
}

/// The inputs that determine the games of a [`Checkpoint`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CheckpointKey {
    /// The name of the source.
    #[serde(rename = "name")]
    pub name: String,
    /// The state of the source in the index when the download started, or `None` for a new source.
    #[serde(rename = "base")]
    pub base: Option<RemoteState>,
    /// The query that the games match.
    #[serde(rename = "filter")]
    pub filter: Option<String>,
    /// Whether duplicates were omitted.
    #[serde(rename = "dedupe")]
    pub is_deduplicated: bool,
    /// Whether an invalid game was an error.
    #[serde(rename = "strict")]
    pub is_strict: bool,
}
