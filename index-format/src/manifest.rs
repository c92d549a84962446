//! The manifest file, which lists the segments and sources of an index.

use std::path::{Path, PathBuf};

use crc_fast::crc32_iscsi;
use serde::{Deserialize, Serialize};

use crate::{Error, FORMAT_VERSION, Feature, FeatureSet, FileChecksum, PartId, Result, SegmentFile, SourceEntry};

const MAGIC: &str = "aixq index ";

/// The manifest's metadata for one segment.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SegmentEntry {
    /// The ID in the segment's file name. IDs are never reused within an index.
    #[serde(rename = "id")]
    pub id: u64,
    /// Number of games.
    #[serde(rename = "games")]
    pub game_count: u32,
    /// Total number of plies.
    #[serde(rename = "plies")]
    pub ply_count: u64,
    /// Estimated memory in bytes that building the segment required. The merge policy uses it.
    #[serde(default, rename = "memory")]
    pub build_memory: u64,
    /// Expected size and checksum of the segment file.
    #[serde(rename = "seal")]
    pub file_checksum: FileChecksum,
    /// `None` for a format 1 segment. See [`resolve_features`](SegmentEntry::resolve_features).
    #[serde(default, rename = "features", skip_serializing_if = "Option::is_none")]
    pub features: Option<FeatureSet>,
    /// The stored matches of the materialized queries.
    #[serde(default, rename = "match_lists", skip_serializing_if = "Vec::is_empty")]
    pub match_lists: Vec<MatchListEntry>,
}

/// The manifest's metadata for the matches of one pattern in one segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MatchListEntry {
    /// The ID in the file name. Match lists and segments share one sequence of IDs.
    #[serde(rename = "id")]
    pub id: u64,
    /// Identifies the pattern.
    #[serde(rename = "fingerprint")]
    pub fingerprint: u64,
    /// If the pattern reads names, the fingerprint of the alias table that it was evaluated with, or 0 for none.
    #[serde(rename = "aliases")]
    pub alias_fingerprint: Option<u64>,
    /// Expected size and checksum of the file.
    #[serde(rename = "seal")]
    pub file_checksum: FileChecksum,
}

impl MatchListEntry {
    /// Whether the list has the matches of the pattern `fingerprint` under the alias table `alias_fingerprint`.
    pub fn is_valid_for(&self, fingerprint: u64, alias_fingerprint: Option<u64>) -> bool {
        self.fingerprint == fingerprint
            && self.alias_fingerprint.is_none_or(|expected| expected == alias_fingerprint.unwrap_or(0))
    }
}

impl SegmentEntry {
    /// Returns the path of segment `id` in `index_directory`.
    pub fn build_path(index_directory: &Path, id: u64) -> PathBuf {
        index_directory.join(format!("{id:08}.segment"))
    }

    /// Iterates over the IDs of the segment's file and of its match lists.
    pub fn iter_file_ids(&self) -> impl Iterator<Item = u64> {
        std::iter::once(self.id).chain(self.match_lists.iter().map(|list| list.id))
    }

    /// Returns the features of this entry's `file`. A format 1 segment has either all features of that format or none.
    pub fn resolve_features(&self, file: &SegmentFile) -> Result<FeatureSet> {
        Ok(match &self.features {
            Some(features) => features.clone(),
            None if file.version() == 1 && !file.get_part(PartId::Facts)?.is_empty() => {
                Feature::FORMAT_1.into_iter().collect()
            }
            None => FeatureSet::default(),
        })
    }
}

/// The segments of an index and the sources of their games.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Manifest {
    /// The format version in the header line.
    #[serde(skip)]
    pub version: u32,
    /// The segments, in game order.
    #[serde(rename = "segments")]
    pub segments: Vec<SegmentEntry>,
    /// The ID to assign to the next segment.
    #[serde(rename = "next_id")]
    pub next_id: u64,
    /// The text of each materialized query.
    #[serde(default, rename = "materialized", skip_serializing_if = "Vec::is_empty")]
    pub materialized_queries: Vec<String>,
    /// Parsed only on demand, so that opening an index for a search does not parse every source.
    #[serde(skip)]
    sources_json: String,
}

impl Default for Manifest {
    fn default() -> Manifest {
        Manifest {
            version: FORMAT_VERSION,
            segments: Vec::new(),
            next_id: 0,
            materialized_queries: Vec::new(),
            sources_json: String::new(),
        }
    }
}

impl Manifest {
    /// Returns the path of the manifest in `index_directory`.
    pub fn build_path(index_directory: &Path) -> PathBuf {
        index_directory.join("manifest")
    }

    /// Reads the manifest in `index_directory` and checks its version and checksum.
    pub fn read(index_directory: &Path) -> Result<Manifest> {
        let path = &Manifest::build_path(index_directory);
        let bytes = std::fs::read(path).map_err(|cause| Error::from_io(path, cause))?;
        let text = str::from_utf8(&bytes).map_err(|cause| Error::from_corruption(path, cause))?;
        let (version, expected, body) = parse_header(text).ok_or_else(|| {
            Error::from_corruption(path, format_args!("invalid header: expected `{MAGIC}VERSION CHECKSUM`"))
        })?;
        Error::check_version(path, version)?;
        let actual = format!("{:08x}", crc32_iscsi(body.as_bytes()));
        if actual != expected {
            let cause = format!("CRC-32C mismatch: expected {expected:?}, found {actual:?}");
            return Err(Error::from_corruption(path, cause));
        }
        let (segments_json, sources_json) =
            body.split_once('\n').ok_or_else(|| Error::from_corruption(path, "missing line of sources"))?;
        let manifest = serde_json::from_str(segments_json).map_err(|cause| Error::from_corruption(path, cause))?;
        Ok(Manifest { version, sources_json: sources_json.trim_end().into(), ..manifest })
    }

    /// Fails if a segment has a feature that a writer would drop. `index_directory` is only used in error messages.
    pub fn check_writable(&self, index_directory: &Path) -> Result<()> {
        for entry in &self.segments {
            if let Some(name) = entry.features.iter().flat_map(FeatureSet::unknown_names).next() {
                let path = SegmentEntry::build_path(index_directory, entry.id);
                return Err(Box::new(Error::UnknownFeature { path, name: name.clone() }));
            }
        }
        Ok(())
    }

    /// Serializes the manifest, including its header line.
    pub fn to_bytes(&self) -> Vec<u8> {
        let body = format!("{}\n{}\n", serde_json::json!(self), self.sources_json);
        format!("{MAGIC}{} {:08x}\n{body}", self.version, crc32_iscsi(body.as_bytes())).into_bytes()
    }

    /// Deserializes the sources. `index_directory` is only used in error messages.
    pub fn parse_sources(&self, index_directory: &Path) -> Result<Vec<SourceEntry>> {
        let json = if self.sources_json.is_empty() { "[]" } else { &self.sources_json };
        serde_json::from_str(json).map_err(|cause| Error::from_corruption(Manifest::build_path(index_directory), cause))
    }

    /// Replaces the sources.
    pub fn set_sources(&mut self, sources: &[SourceEntry]) {
        self.sources_json = serde_json::json!(sources).to_string();
    }
}

/// Returns the version and the checksum from the header line, and the text after that line.
fn parse_header(text: &str) -> Option<(u32, &str, &str)> {
    let (header, body) = text.strip_prefix(MAGIC)?.split_once('\n')?;
    let (version, checksum) = header.split_once(' ')?;
    Some((version.parse().ok()?, checksum, body))
}
