//! Index metadata and integrity verification.

use std::{collections::BTreeMap, ops::Range};

use aixq_grammar::SeriesKind;
use aixq_index_format::{FORMAT_VERSION, Manifest, SourceEntry};
use rayon::prelude::*;
use serde::Serialize;

use super::catalog::compute_source_hash;
use crate::{
    Error, Index, Options, Result,
    game::TextHeader,
    index::{SegmentSet, Store},
    materialized::MaterializedPattern,
    segment::{SegmentReader, aliases::AliasTable, columns::Column},
};

/// The metadata of an index.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct IndexInfo {
    /// The index format version.
    #[serde(rename = "format")]
    pub format_version: u32,
    /// Number of games.
    #[serde(rename = "games")]
    pub game_count: u64,
    /// Total number of plies.
    #[serde(rename = "plies")]
    pub ply_count: u64,
    /// Total size of the segment files in bytes.
    #[serde(rename = "bytes")]
    pub byte_count: u64,
    /// Number of segments.
    #[serde(rename = "segments")]
    pub segment_count: usize,
    /// Names of the columns that have a value for at least one game: headers, `clocks`, `evaluations`, `depths`,
    /// `best_moves` and
    /// `annotations`.
    pub columns: Vec<&'static str>,
    /// Size in bytes of each part, summed over all segments. The key `checksums` covers checksums and padding.
    #[serde(rename = "parts")]
    pub part_sizes: BTreeMap<String, u64>,
    /// The sources, in insertion order.
    pub sources: Vec<SourceInfo>,
    /// The alias table, if there is one.
    pub aliases: Option<AliasInfo>,
    /// The materialized queries.
    pub materialized: Vec<MaterializedInfo>,
}

/// The metadata of an alias table.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct AliasInfo {
    /// Number of canonical names.
    #[serde(rename = "names")]
    pub name_count: usize,
    /// Number of other spellings.
    #[serde(rename = "spellings")]
    pub alias_count: usize,
    /// [`Index::alias_fingerprint`], in hexadecimal.
    pub fingerprint: String,
}

impl AliasInfo {
    fn new(table: &AliasTable) -> Result<AliasInfo> {
        let reader = table.open_reader()?;
        let name_count = reader.names.entry_count();
        let alias_count = reader.spellings.entry_count().saturating_sub(name_count);
        Ok(AliasInfo { name_count, alias_count, fingerprint: format!("{:016x}", table.fingerprint) })
    }
}

/// The state of one materialized query.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct MaterializedInfo {
    /// The text of the query.
    pub query: String,
    /// Total size of its match lists in bytes.
    #[serde(rename = "bytes")]
    pub byte_count: u64,
    /// Whether every segment has valid match lists. If not, searches evaluate the query until the next commit.
    #[serde(rename = "current")]
    pub is_current: bool,
}

impl MaterializedInfo {
    fn new(query: &str, manifest: &Manifest, alias_fingerprint: Option<u64>) -> MaterializedInfo {
        let patterns = MaterializedPattern::parse_query(query);
        let lists = manifest.segments.iter().flat_map(|entry| &entry.match_lists);
        let valid_lists = Vec::from_iter(
            lists.filter(|list| patterns.iter().any(|stored| list.is_valid_for(stored.fingerprint, alias_fingerprint))),
        );
        MaterializedInfo {
            query: query.into(),
            byte_count: valid_lists.iter().map(|list| list.file_checksum.byte_count).sum(),
            is_current: !patterns.is_empty() && valid_lists.len() == manifest.segments.len() * patterns.len(),
        }
    }
}

/// The metadata of one source of an index.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SourceInfo {
    /// Distinguishes sources with the same path. It changes when the source is appended to or moved.
    pub id: String,
    /// The canonical path or the name of a remote source, or `None` for a pipe.
    pub path: Option<String>,
    /// A hash of the file's bytes, or `None` for a pipe or a remote source.
    pub fingerprint: Option<String>,
    /// Number of indexed games from this source.
    #[serde(rename = "games")]
    pub game_count: u64,
    /// The IDs of those games.
    pub ranges: Vec<Range<u64>>,
    /// Number of invalid games that were skipped.
    #[serde(rename = "skipped")]
    pub skipped_count: u64,
    /// Number of games that were omitted as duplicates.
    #[serde(rename = "duplicates")]
    pub duplicate_count: u64,
    /// Whether some of the games were indexed in format 1, which dropped annotations.
    #[serde(rename = "lacks_annotations")]
    pub lacks_annotations: bool,
    /// The query that selected the games, or `None` if all were indexed.
    #[serde(rename = "where", skip_serializing_if = "Option::is_none")]
    pub filter: Option<String>,
}

impl SourceInfo {
    fn from_entry(source: SourceEntry) -> SourceInfo {
        SourceInfo {
            id: compute_source_hash(&source),
            game_count: source.game_count(),
            path: source.path,
            filter: source.filter,
            fingerprint: source.fingerprint.map(|fingerprint| format!("{:016x}", fingerprint.hash)),
            ranges: source.ranges,
            skipped_count: source.skipped_count,
            duplicate_count: source.duplicate_count,
            lacks_annotations: source.games_reader.is_format_1(),
        }
    }
}

impl Index {
    /// Returns the index's metadata. Fails with [`Error::NoIndex`] for an unindexed file.
    pub fn get_info(&self) -> Result<IndexInfo> {
        let segment_set = self.require_segments()?;
        let iter_segments = || segment_set.segments.iter().map(|(_, segment)| &**segment);
        let byte_count = iter_segments().map(|segment| segment.entry.file_checksum.byte_count).sum::<u64>();
        let mut part_sizes = BTreeMap::<String, u64>::new();
        let mut columns = Vec::new();
        for segment in iter_segments() {
            for (name, size) in segment.file.iter_part_sizes()? {
                *part_sizes.entry(name.split('.').next().unwrap_or(name).into()).or_default() += size;
            }
            let mut new_columns = list_columns(segment)?;
            new_columns.retain(|name| !columns.contains(name));
            columns.extend(new_columns);
        }
        part_sizes.insert("checksums".into(), byte_count.saturating_sub(part_sizes.values().sum()));
        part_sizes.retain(|_, size| *size > 0);
        Ok(IndexInfo {
            format_version: segment_set.on_disk.as_ref().map_or(FORMAT_VERSION, |(_, manifest)| manifest.version),
            game_count: self.game_count().unwrap_or(0),
            ply_count: self.ply_count().unwrap_or(0),
            byte_count,
            segment_count: segment_set.segments.len(),
            columns,
            part_sizes,
            aliases: self.get_alias_table().as_deref().map(AliasInfo::new).transpose()?,
            materialized: segment_set
                .on_disk
                .iter()
                .flat_map(|(_, manifest)| {
                    manifest
                        .materialized_queries
                        .iter()
                        .map(|query| MaterializedInfo::new(query, manifest, self.alias_fingerprint()))
                })
                .collect(),
            sources: segment_set.parse_sources()?.into_iter().map(SourceInfo::from_entry).collect(),
        })
    }

    /// Total number of plies, or `None` for an unindexed file.
    pub fn ply_count(&self) -> Option<u64> {
        Some(self.segment_set()?.segments.iter().map(|(_, segment)| segment.entry.ply_count).sum())
    }

    /// Verifies every checksum of the index. The error has the path of the first corrupt file.
    pub fn verify_checksums(&self, options: &Options) -> Result<()> {
        let segment_set = self.require_segments()?;
        segment_set.parse_sources()?;
        self.get_alias_table().map_or(Ok(()), |table| table.file.verify_checksums())?;
        let verify_segment = |(_, segment): &(u64, std::sync::Arc<SegmentReader>)| {
            options.check_interrupted()?;
            Ok(segment.verify_checksums()?)
        };
        let find_first_error = || segment_set.segments.par_iter().map(verify_segment).find_first(Result::is_err);
        options.get_or_create_pool()?.install(find_first_error).unwrap_or(Ok(()))
    }

    fn require_segments(&self) -> Result<&SegmentSet> {
        match &self.0 {
            Store::Segments(segments) => Ok(segments),
            Store::File(input) => Err(Error::NoIndex(input.to_string().into())),
        }
    }
}

impl SegmentSet {
    fn parse_sources(&self) -> Result<Vec<SourceEntry>> {
        Ok(self.on_disk.as_ref().map_or(Ok(Vec::new()), |(directory, manifest)| manifest.parse_sources(directory))?)
    }
}

/// Returns the names of the non-empty columns of `segment`.
fn list_columns(segment: &SegmentReader) -> Result<Vec<&'static str>> {
    let mut columns = Vec::new();
    for header in TextHeader::ALL {
        columns.extend((!segment.open_text_column(header)?.codes.is_empty()).then_some(header.name()));
    }
    for column in Column::iter_all()
        .filter(|column| !matches!(column, Column::PgnOffset | Column::Flags) && column.to_whole_seconds().is_none())
    {
        columns.extend((!segment.open_integer_column(column)?.is_empty()).then_some(column.name()));
    }
    for (kind, name) in [(SeriesKind::Clocks, "clocks"), (SeriesKind::Evaluations, "evaluations")] {
        columns.extend(segment.has_series(kind)?.then_some(name));
    }
    columns.extend((!segment.open_depths()?.is_empty()).then_some("depths"));
    columns.extend((!segment.open_best_moves()?.is_empty()).then_some("best_moves"));
    columns.extend((!segment.open_annotations()?.is_empty()).then_some("annotations"));
    Ok(columns)
}
