//! The manifest's record of each source.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::RemoteState;

/// The XXH3 hash of the first `byte_count` bytes of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Fingerprint {
    /// Number of hashed bytes.
    #[serde(rename = "bytes")]
    pub byte_count: u64,
    /// The 64-bit hash.
    #[serde(rename = "hash")]
    pub hash: u64,
}

/// The format version whose PGN and Parquet readers produced some data. Format 1 stores no such field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReaderVersion(u32);

impl ReaderVersion {
    /// Dropped annotations and fractions of a second, and skipped games with an illegal move.
    pub const FORMAT_1: ReaderVersion = ReaderVersion(1);
    /// Keeps the whole game.
    pub const CURRENT: ReaderVersion = ReaderVersion(2);

    fn get_implied() -> ReaderVersion {
        ReaderVersion::FORMAT_1
    }

    /// Whether this is [`FORMAT_1`](ReaderVersion::FORMAT_1).
    pub fn is_format_1(&self) -> bool {
        *self == ReaderVersion::FORMAT_1
    }
}

impl Default for ReaderVersion {
    fn default() -> ReaderVersion {
        ReaderVersion::CURRENT
    }
}

/// The state of a source when it was last read, and the IDs of its games.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SourceEntry {
    /// The canonical path or the name of a remote source, or `None` for a pipe.
    #[serde(rename = "path")]
    pub path: Option<String>,
    /// The hash of the file's bytes, or `None` for a pipe or a remote source.
    #[serde(rename = "fingerprint")]
    pub fingerprint: Option<Fingerprint>,
    /// Number of valid games read that match `filter`, including duplicates.
    #[serde(rename = "read")]
    pub read_count: u64,
    /// A hash chain over those `read_count` games. Unlike `fingerprint`, it does not depend on compression.
    #[serde(rename = "digest")]
    pub digest: u64,
    /// The IDs of the source's games in the index.
    #[serde(rename = "ranges")]
    pub ranges: Vec<Range<u64>>,
    /// Number of games that were omitted as duplicates.
    #[serde(rename = "duplicates")]
    pub duplicate_count: u64,
    /// Whether the last of the `read_count` games is the last one in `ranges`.
    #[serde(rename = "last_kept")]
    pub is_last_game_indexed: bool,
    /// Number of invalid games.
    #[serde(rename = "skipped")]
    pub skipped_count: u64,
    /// The line or row number of the last skipped game.
    #[serde(rename = "last_skipped")]
    pub last_skipped_location: u64,
    /// The reader that `read_count` and `digest` are based on.
    #[serde(
        rename = "digest_reader",
        default = "ReaderVersion::get_implied",
        skip_serializing_if = "ReaderVersion::is_format_1"
    )]
    pub digest_reader: ReaderVersion,
    /// The oldest reader that produced any of the games in `ranges`.
    #[serde(
        rename = "games_reader",
        default = "ReaderVersion::get_implied",
        skip_serializing_if = "ReaderVersion::is_format_1"
    )]
    pub games_reader: ReaderVersion,
    /// The query that selected the games, or `None` if all were read.
    #[serde(rename = "filter", default, skip_serializing_if = "Option::is_none")]
    pub filter: Option<String>,
    /// `None` for a file or a pipe.
    #[serde(rename = "remote", default, skip_serializing_if = "Option::is_none")]
    pub remote: Option<RemoteState>,
}

impl SourceEntry {
    /// Number of indexed games.
    pub fn game_count(&self) -> u64 {
        self.ranges.iter().map(|range| range.end - range.start).sum()
    }
}
