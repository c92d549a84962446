//! Progress reports and the result of a commit.

use std::sync::Arc;

/// The progress of [`IndexWriter::add_inputs`](super::IndexWriter::add_inputs).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    /// Approximate number of input bytes read so far.
    pub bytes_read: u64,
    /// Total size of the inputs, or `None` if any input is a pipe or remote.
    pub total_bytes: Option<u64>,
    /// Number of games added so far.
    pub game_count: u64,
}

/// Called after each batch of a few thousand games, and after each input.
pub type ProgressCallback = Arc<dyn Fn(Progress) + Send + Sync>;

/// The effect of a commit on one source.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ChangeKind {
    /// The source is new, or was added in addition to an older source with the same path.
    Added,
    /// The source was already indexed.
    Unchanged,
    /// The games were already indexed from the named source, which still exists.
    CopyOf(String),
    /// The source was already indexed under the given name.
    MovedFrom(String),
    /// New games were appended to the source.
    Appended,
    /// The source's current games replaced its previously indexed games.
    Replaced,
    /// The source's games were deleted.
    Removed,
}

/// The entry for one source in a [`CommitSummary`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceChange {
    /// The display name of the input or removed source.
    pub name: String,
    /// The effect on the source.
    pub kind: ChangeKind,
    /// Number of games added.
    pub added_count: u64,
    /// Number of games deleted. For [`ChangeKind::Appended`], it is 1 if a truncated last game was deleted.
    pub removed_count: u64,
}

/// The result of [`IndexWriter::commit`](super::IndexWriter::commit).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CommitSummary {
    /// One entry for each input or removed source, in order.
    pub sources: Vec<SourceChange>,
    /// Number of invalid games that were skipped.
    pub skipped_count: u64,
    /// Number of games that were omitted as duplicates.
    pub duplicate_count: u64,
    /// Number of games that the filter excluded.
    pub unmatched_count: u64,
    /// Names of the input files with games that were indexed in format 1, which dropped annotations.
    /// [`IfChanged::Replace`](super::IfChanged::Replace) rereads them.
    pub outdated_sources: Vec<String>,
    /// Number of segments that [`migrate`](super::IndexWriter::migrate) rebuilt.
    pub migrated_segment_count: usize,
    /// Names of the sources whose omitted games may have been duplicates of games that are now deleted.
    pub incomplete_sources: Vec<String>,
    /// Number of deleted games with engine analysis that no added game with the same moves has fully inherited. The
    /// index retains the results of the searches, so an analysis with the same settings does not repeat them.
    pub lost_analysis_count: u64,
    /// Number of games in the index after the commit.
    pub game_count: u64,
    /// Total size of the segment files in bytes.
    pub byte_count: u64,
}

impl CommitSummary {
    /// Number of games added from all sources.
    pub fn added_count(&self) -> u64 {
        self.sources.iter().map(|source| source.added_count).sum()
    }

    /// Number of games deleted from all sources.
    pub fn removed_count(&self) -> u64 {
        self.sources.iter().map(|source| source.removed_count).sum()
    }
}
