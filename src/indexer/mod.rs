//! Creates an index, adds and removes sources, and migrates an index to the current format.
//!
//! ```
//! use aixq::{Index, indexer::{IndexWriter, WriteOptions}, source::Input};
//!
//! let directory = tempfile::tempdir().unwrap();
//! let inputs = [Input::Path("sample/classics.pgn".into())];
//! let summary = IndexWriter::open(&directory, WriteOptions::default())?.add_inputs(&inputs)?.commit()?;
//! assert_eq!(Index::open(&directory)?.get_info()?.game_count, summary.added_count());
//!
//! let summary = IndexWriter::open(&directory, WriteOptions::default())?.add_inputs(&inputs)?.commit()?;
//! assert_eq!(summary.added_count(), 0);
//! # Ok::<(), aixq::Error>(())
//! ```

mod aliases;
mod analysis_transfer;
mod catalog;
mod change_detection;
mod checkpoint_writer;
mod checkpoints;
mod deleted_ranges;
mod directory;
mod duplicates;
mod fingerprint;
mod identity;
mod info;
mod ingest;
mod match_lists;
mod materialize;
mod merge_policy;
mod remote_sources;
mod segment_manager;
mod source_upgrade;
mod summary;

use std::{
    num::NonZeroUsize,
    ops::{ControlFlow, Range},
    path::Path,
    sync::Arc,
};

use aixq_index_format::{FORMAT_VERSION, Manifest, SourceEntry};
use rayon::ThreadPool;

pub use aliases::Aliases;
pub use info::{AliasInfo, IndexInfo, MaterializedInfo, SourceInfo};
pub use summary::{ChangeKind, CommitSummary, Progress, ProgressCallback, SourceChange};

pub use crate::segment::aliases::AliasGroup;
use crate::{
    Error, Options, Result, SegmentOptions,
    source::{DownloadCallback, DownloadEvent, GameFilter, Input, InputOptions, InputReader, RemoteInput},
};
use analysis_transfer::transfer_analysis;
use catalog::{Catalog, SourceId, canonicalize_path, compute_source_hash, format_source_name};
use deleted_ranges::DeletedRanges;
use directory::IndexDirectory;
use duplicates::Deduplicator;
use match_lists::update_match_lists;
use segment_manager::SegmentManager;

/// The lowest [`memory_limit`](SegmentOptions::memory_limit) that a writer can guarantee for any input. Lower values
/// still produce smaller segments.
pub const MIN_MEMORY: u64 = 192 << 20;

/// Bytes reserved for the process and the input reader.
const BASE_MEMORY: u64 = 112 << 20;
/// Bytes reserved for each thread.
const MEMORY_PER_THREAD: u64 = 16 << 20;

/// The policy for an indexed source that has been modified other than by appending, or is read with another filter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum IfChanged {
    /// Fail with [`Error::SourceChanged`] or [`Error::FilterChanged`], because the index may have the only copy of the
    /// old games.
    #[default]
    Fail,
    /// Delete the old games and append the current ones. Also rereads a file that was indexed in format 1.
    Replace,
    /// Keep the old games and add the current ones as a separate source.
    KeepBoth,
}

/// Options for an [`IndexWriter`].
#[derive(Clone, Default)]
pub struct WriteOptions {
    /// The thread count, deadline, cancellation flag and callback for skipped games.
    pub options: Options,
    /// The memory limit for the whole operation, and the segment settings.
    pub segments: SegmentOptions,
    /// Whether an invalid game is an error instead of being skipped.
    pub strict: bool,
    /// Whether to omit duplicates. An indexed game always stays; of the copies in one transaction, the longer stays, or
    /// else the annotated one.
    pub dedupe: bool,
    /// The policy for modified sources.
    pub if_changed: IfChanged,
    /// If set, only the matching games are added.
    pub filter: Option<GameFilter>,
    /// Receives the events of each download.
    pub on_download: Option<DownloadCallback>,
    /// The progress callback.
    pub on_progress: Option<ProgressCallback>,
}

impl WriteOptions {
    fn get_filter_text(&self) -> Option<String> {
        self.filter.as_ref().map(|filter| filter.text.clone())
    }
}

/// A transaction on an index. Its changes become visible to readers atomically at [`commit`](IndexWriter::commit).
///
/// A writer that fails or is dropped leaves the index unchanged, but keeps what it has downloaded for the next writer
/// that adds the same input. An index has at most one writer at a time.
#[must_use = "changes are discarded unless `commit` is called"]
pub struct IndexWriter {
    options: WriteOptions,
    pool: Arc<ThreadPool>,
    /// The manifest when the writer was opened, or `None` for a new index.
    original_manifest: Option<Manifest>,
    segments: SegmentManager,
    catalog: Catalog,
    /// Created lazily, before the first input is read.
    deduplicator: Option<Deduplicator>,
    dedupe_memory_limit: u64,
    /// The games that this transaction appended and then deleted in favor of a better copy.
    superseded_games: DeletedRanges,
    /// For each input, the index of its entry in `summary.sources` and the IDs of the games appended for it.
    appended_ranges: Vec<(usize, Range<u64>)>,
    progress: Progress,
    summary: CommitSummary,
}

impl IndexWriter {
    /// Opens the index in `directory`, or creates one if `directory` is empty or does not exist. Removes the orphaned
    /// files of an interrupted writer.
    ///
    /// Fails with [`Error::Locked`] while another writer holds the lock.
    pub fn open(directory: impl AsRef<Path>, options: WriteOptions) -> Result<IndexWriter> {
        let memory_limit = options.segments.memory_limit;
        let thread_count = options.options.thread_count().min((memory_limit / 4 / MEMORY_PER_THREAD) as usize).max(1);
        let pool =
            Options { threads: NonZeroUsize::new(thread_count), ..options.options.clone() }.get_or_create_pool()?;
        let reserved_memory = BASE_MEMORY + thread_count as u64 * MEMORY_PER_THREAD;
        let available_memory = memory_limit.saturating_sub(reserved_memory).max(memory_limit / 4);
        let dedupe_memory_limit = if options.dedupe { available_memory / 3 * 2 } else { 0 };
        let limits = SegmentOptions { memory_limit: available_memory - dedupe_memory_limit, ..options.segments };

        let (directory, original_manifest) = IndexDirectory::lock(directory.as_ref())?;
        let manifest = original_manifest.clone().unwrap_or_default();
        let catalog = Catalog::new(manifest.parse_sources(&directory.path)?, options.get_filter_text());
        let segments = SegmentManager::new(directory, manifest, limits, options.options.clone());
        Ok(IndexWriter {
            options,
            pool,
            original_manifest,
            segments,
            catalog,
            deduplicator: None,
            dedupe_memory_limit,
            superseded_games: DeletedRanges::default(),
            appended_ranges: Vec::new(),
            progress: Progress::default(),
            summary: CommitSummary::default(),
        })
    }

    /// Like [`open`](IndexWriter::open), but fails with [`Error::NoIndex`] instead of creating an index.
    pub fn open_existing(directory: impl AsRef<Path>, options: WriteOptions) -> Result<IndexWriter> {
        let directory = directory.as_ref();
        if Manifest::build_path(directory).exists() {
            IndexWriter::open(directory, options)
        } else {
            Err(Error::NoIndex(directory.into()))
        }
    }

    /// Adds the games of `inputs` that have not yet been indexed from them. [`resolve_inputs`](crate::source::resolve_inputs)
    /// converts directories and addresses to inputs.
    pub fn add_inputs(mut self, inputs: &[Input]) -> Result<IndexWriter> {
        self.segments.check_segment_files()?;
        self.pool.clone().install(|| self.process_inputs(inputs))?;
        Ok(self)
    }

    /// Removes every source that `selector` matches: by file path, ancestor directory, remote address or
    /// [ID](SourceInfo::id). The path does not need to exist, and `-` matches all sources that were pipes. Also discards
    /// an interrupted download of the address.
    pub fn remove_sources(mut self, selector: impl AsRef<Path>) -> Result<IndexWriter> {
        let selector = selector.as_ref();
        let canonical_path = canonicalize_path(selector);
        let remote = selector.to_str().and_then(RemoteInput::parse).and_then(Result::ok);
        let remote_name = remote.map(|remote| remote.to_string());
        let has_checkpoint = remote_name.as_ref().is_some_and(|name| self.segments.directory.checkpoints.expire(name));
        let is_selected = |source: &SourceEntry| match &source.path {
            _ if selector.as_os_str() == compute_source_hash(source).as_str() => true,
            Some(name) if source.remote.is_some() => Some(name) == remote_name.as_ref() || selector == name,
            Some(path) => !selector.as_os_str().is_empty() && Path::new(path).starts_with(&canonical_path),
            None => selector.as_os_str() == "-",
        };
        if !has_checkpoint && !self.catalog.iter().any(|(_, source)| is_selected(source)) {
            let name = remote_name.map_or_else(|| selector.into(), Into::into);
            return Err(Error::NoSuchSource { index: self.segments.directory.path.clone(), name });
        }
        Ok(self.remove_matching_sources(is_selected))
    }

    /// Makes the commit rebuild every segment that lacks a feature of the current format. It reads no source, and game
    /// IDs do not change.
    pub fn migrate(mut self) -> IndexWriter {
        let segments = &self.segments;
        self.summary.migrated_segment_count =
            segments.manifest.segments.iter().filter(|entry| segments.is_outdated(entry)).count();
        self.segments.is_migrating = true;
        self.segments.manifest.version = FORMAT_VERSION;
        self
    }

    /// Modifies the annotations of the games with the ascending `game_ids`. `update` receives an index into `game_ids`.
    #[cfg(feature = "engine")]
    pub(crate) fn update_games(
        &mut self,
        game_ids: &[u64],
        update: impl Fn(usize, &mut crate::game::Game) -> Result<()> + Send + Sync,
    ) -> Result<()> {
        self.pool.install(|| self.segments.update_games(game_ids, update))
    }

    /// Removes every source except the most recent one at `path`.
    pub(crate) fn retain_source(self, path: &Path) -> Result<IndexWriter> {
        let retained = self.catalog.find_by_path(&canonicalize_path(path)).map(|(_, source)| source.clone());
        Ok(self.remove_matching_sources(|source| Some(source) != retained.as_ref()))
    }

    fn remove_matching_sources(mut self, predicate: impl Fn(&SourceEntry) -> bool) -> IndexWriter {
        let matches = self.catalog.iter().filter(|(_, source)| predicate(source));
        let matches: Vec<_> = matches.map(|(id, source)| (id, format_source_name(source))).collect();
        for (id, name) in matches {
            let removed_count = self.delete_source(id);
            self.summary.sources.push(SourceChange { name, kind: ChangeKind::Removed, added_count: 0, removed_count });
        }
        self
    }

    /// Deletes the source `id` and returns its game count.
    fn delete_source(&mut self, id: SourceId) -> u64 {
        let deleted = self.catalog.remove(id).unwrap_or_default();
        deleted.ranges.iter().for_each(|game_ids| self.segments.deleted.insert(game_ids.clone()));
        let first_game_id = deleted.ranges.first().map_or(u64::MAX, |range| range.start);
        let precedes_deleted =
            |source: &SourceEntry| source.ranges.last().is_some_and(|range| range.end <= first_game_id);
        let incomplete_sources = self
            .catalog
            .iter()
            .filter(|&(source_id, source)| source.duplicate_count > 0 && (source_id > id || !precedes_deleted(source)));
        self.summary.incomplete_sources.extend(incomplete_sources.map(|(_, source)| format_source_name(source)));
        deleted.game_count()
    }

    /// Counts each superseded game as a duplicate of its source instead of an added game.
    fn count_superseded_games(&mut self) {
        for (change_index, game_ids) in &self.appended_ranges {
            let superseded_count = self.superseded_games.count_deleted_games(game_ids);
            let change = &mut self.summary.sources[*change_index];
            change.added_count = change.added_count.saturating_sub(superseded_count);
            self.summary.duplicate_count += superseded_count;
        }
        for source in self.catalog.iter_mut() {
            source.duplicate_count +=
                source.ranges.iter().map(|range| self.superseded_games.count_deleted_games(range)).sum::<u64>();
            let last_game_id = source.ranges.iter().rev().find_map(|range| range.clone().next_back());
            source.is_last_game_indexed &= !last_game_id.is_some_and(|game_id| self.superseded_games.contains(game_id));
        }
    }

    /// Creates the deduplicator from the games that the index has so far, unless it exists or is not needed.
    fn load_deduplicator(&mut self) -> Result<()> {
        if self.options.dedupe && self.deduplicator.is_none() {
            self.deduplicator = Some(Deduplicator::from_segments(&mut self.segments, self.dedupe_memory_limit)?);
        }
        Ok(())
    }

    /// Opens `input` with the filter, and with a download callback that also reacts to cancellation.
    fn open_input<'a>(&self, input: &'a Input) -> Result<InputReader<'a>> {
        let WriteOptions { options, filter, on_download, .. } = self.options.clone();
        let on_download: DownloadCallback = Arc::new(move |event| match options.check_interrupted() {
            Ok(()) => on_download.as_ref().map_or(ControlFlow::Continue(()), |callback| callback(event)),
            Err(_) => ControlFlow::Break(()),
        });
        let result = InputReader::open(input, &InputOptions { filter, on_download: Some(on_download) });
        self.options.options.check_interrupted()?;
        Ok(result?)
    }

    fn report_notice(&self, message: &str) {
        self.options.on_download.iter().for_each(|callback| _ = callback(DownloadEvent::Notice(message)));
    }

    fn report_progress(&self) {
        if let Some(callback) = &self.options.on_progress {
            callback(self.progress);
        }
    }

    /// Merges small segments, makes all changes durable and publishes them atomically.
    pub fn commit(mut self) -> Result<CommitSummary> {
        self.count_superseded_games();
        let IndexWriter { options, pool, original_manifest, mut segments, catalog, deduplicator, mut summary, .. } =
            self;
        drop(deduplicator);
        summary.lost_analysis_count = pool.install(|| transfer_analysis(&mut segments))?;
        let renumber_ranges = pool.install(|| segments.compact_segments())?.build_renumbering();
        let renumber_source =
            |(_, source): (_, &SourceEntry)| SourceEntry { ranges: renumber_ranges(&source.ranges), ..source.clone() };
        let sources: Vec<SourceEntry> = catalog.iter().map(renumber_source).collect();
        segments.manifest.set_sources(&sources);
        update_match_lists(&mut segments, &options.options)?;
        options.options.check_interrupted()?;
        if original_manifest.as_ref() != Some(&segments.manifest) {
            segments.manifest.version = FORMAT_VERSION;
            segments.directory.commit_manifest(&segments.manifest)?;
        }
        segments.directory.remove_expired_checkpoints()?;
        summary.incomplete_sources.sort();
        summary.incomplete_sources.dedup();
        summary.incomplete_sources.retain(|name| sources.iter().any(|source| format_source_name(source) == *name));
        let byte_count = segments.manifest.segments.iter().map(|entry| entry.file_checksum.byte_count).sum();
        Ok(CommitSummary { game_count: segments.game_count, byte_count, ..summary })
    }
}
