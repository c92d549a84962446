//! The segments of an index during a write transaction. Game IDs are stable until [`SegmentManager::compact_segments`].

use std::ops::Range;

use aixq_index_format::{Manifest, SegmentEntry};
use rayon::prelude::*;

use super::{
    deleted_ranges::DeletedRanges,
    directory::IndexDirectory,
    merge_policy::{SegmentSize, plan_merges},
};
use crate::{
    Options, Result, SegmentOptions,
    game::{Game, Ply},
    segment::{EncodedBatch, GameId, PatchBatch, SegmentBuilder, SegmentPatch, SegmentReader},
};

/// Maximum number of stored games that one task reads.
const READ_BATCH_SIZE: usize = 2048;
/// The builder memory for the evaluation, the depth and the best move of one ply.
const ANALYSIS_BYTES_PER_PLY: u64 = 12;
/// Number of random reads after which a segment is remapped, which bounds the resident set size.
const READS_PER_MAPPING: usize = 16;

pub(super) struct SegmentManager {
    /// The uncommitted manifest, including all segments flushed so far.
    pub manifest: Manifest,
    pub deleted: DeletedRanges,
    /// Number of games, including buffered and deleted ones.
    pub game_count: u64,
    /// Number of games before the transaction.
    pub committed_game_count: u64,
    builder: SegmentBuilder,
    /// The segment that [`read_plies`](SegmentManager::read_plies) last read, with its remaining number of reads.
    cached_segment: Option<(SegmentReader, usize)>,
    /// Whether compaction rebuilds the segments that lack a feature.
    pub is_migrating: bool,
    limits: SegmentOptions,
    options: Options,
    /// Last, so that `cached_segment` is unmapped before the directory deletes its file.
    pub directory: IndexDirectory,
}

impl SegmentManager {
    pub fn new(
        directory: IndexDirectory,
        manifest: Manifest,
        limits: SegmentOptions,
        options: Options,
    ) -> SegmentManager {
        let game_count = manifest.segments.iter().map(|entry| u64::from(entry.game_count)).sum();
        let builder = SegmentBuilder::new(limits);
        SegmentManager {
            directory,
            manifest,
            deleted: DeletedRanges::default(),
            game_count,
            committed_game_count: game_count,
            builder,
            cached_segment: None,
            is_migrating: false,
            limits,
            options,
        }
    }

    /// Fails if a segment file is missing or truncated.
    pub fn check_segment_files(&self) -> Result<()> {
        Ok(self
            .manifest
            .segments
            .iter()
            .try_for_each(|entry| SegmentReader::open(&self.directory.path, entry).map(drop))?)
    }

    pub fn push_batch(&mut self, batch: EncodedBatch) -> Result<()> {
        if batch.game_count > 0 {
            if !self.builder.has_capacity_for(&batch) {
                self.flush()?;
            }
            self.game_count += batch.game_count as u64;
            self.builder.push(batch);
        }
        Ok(())
    }

    /// Whether `batch` can be pushed without a flush.
    pub fn has_capacity_for(&self, batch: &EncodedBatch) -> bool {
        self.builder.has_capacity_for(batch)
    }

    /// Appends an existing segment. The builder must be empty.
    pub fn push_segment(&mut self, entry: SegmentEntry) {
        self.game_count += u64::from(entry.game_count);
        self.manifest.next_id = self.manifest.next_id.max(entry.id + 1);
        self.manifest.segments.push(entry);
    }

    /// Writes the buffered games as a segment.
    pub fn flush(&mut self) -> Result<()> {
        if self.builder.game_count() > 0 {
            self.options.check_interrupted()?;
            let segment_id = self.allocate_file_id();
            let entry = self.directory.write_segment(segment_id, |file| self.builder.write(segment_id, file))?;
            self.manifest.segments.push(entry);
        }
        Ok(())
    }

    /// Returns an ID that no segment or match list has had, and that no checkpoint has reserved.
    pub fn allocate_file_id(&mut self) -> u64 {
        let reserved_ids = self.directory.checkpoints.iter_segment_ids();
        self.manifest.next_id = reserved_ids.map(|id| id + 1).fold(self.manifest.next_id, u64::max);
        self.manifest.next_id += 1;
        self.manifest.next_id - 1
    }

    /// Flushes the builder and returns each segment with its range of game IDs.
    fn flush_and_list_segments(&mut self) -> Result<Vec<(Range<u64>, SegmentEntry)>> {
        self.flush().map(|()| self.list_segments())
    }

    /// Returns each flushed segment with its range of game IDs.
    pub fn list_segments(&self) -> Vec<(Range<u64>, SegmentEntry)> {
        let mut end = 0;
        let assign_range = |entry: &SegmentEntry| {
            let start = end;
            end += u64::from(entry.game_count);
            (start..end, entry.clone())
        };
        self.manifest.segments.iter().map(assign_range).collect()
    }

    /// Returns the moves of game `game_id`, which can be buffered or deleted.
    pub fn read_plies(&mut self, mut game_id: u64) -> Result<Vec<Ply>> {
        for entry in &self.manifest.segments {
            if let Some(remaining) = game_id.checked_sub(entry.game_count.into()) {
                game_id = remaining;
                continue;
            }
            let (segment, read_count) = match self.cached_segment.take() {
                Some((segment, read_count @ 1..)) if segment.entry.id == entry.id => (segment, read_count),
                _ => (SegmentReader::open(&self.directory.path, entry)?, READS_PER_MAPPING),
            };
            let plies = segment.open_moves()?.read_plies(game_id as GameId)?.0.to_vec();
            self.cached_segment = Some((segment, read_count - 1));
            return Ok(plies);
        }
        Ok(self.builder.get_plies(game_id as usize).to_vec())
    }

    /// Whether `entry` lacks a feature that a new segment has.
    pub fn is_outdated(&self, entry: &SegmentEntry) -> bool {
        entry
            .features
            .as_ref()
            .is_none_or(|features| self.limits.iter_features().any(|feature| !features.contains(feature)))
    }

    /// Reads the live games in `game_ids` in parallel. `add_game` accumulates them into batches of type `B`, and
    /// `on_batch` receives the batches in game order.
    pub fn read_games<B: Default + Send>(
        &mut self,
        game_ids: Range<u64>,
        add_game: impl Fn(&mut B, &Game) + Sync,
        mut on_batch: impl FnMut(B) -> Result<()>,
    ) -> Result<()> {
        let add_game = |batch: &mut B, _, game: &mut Game| {
            add_game(batch, game);
            Ok(())
        };
        for (range, entry) in self.flush_and_list_segments()? {
            let overlap = game_ids.start.max(range.start)..game_ids.end.min(range.end);
            let live_ranges = self.deleted.get_live_ranges(overlap);
            self.read_segment(&entry, range.start, &live_ranges, &add_game, |_, batch| on_batch(batch))?;
        }
        Ok(())
    }

    /// Rewrites each segment that has one of the ascending `game_ids`, under a new segment ID. `update` modifies the
    /// series or annotations of each of those games, and receives its index in `game_ids`. Game IDs do not change.
    pub fn update_games(
        &mut self,
        game_ids: &[u64],
        update: impl Fn(usize, &mut Game) -> Result<()> + Sync,
    ) -> Result<()> {
        let segments = self.flush_and_list_segments()?;
        let update_game = |game_id, game: &mut Game| {
            game_ids.binary_search(&game_id).map_or(Ok(()), |game_index| update(game_index, game))
        };
        let count_below = |end: u64| game_ids.partition_point(|&game_id| game_id < end) as u64;
        let original_entries = std::mem::take(&mut self.manifest.segments);
        let game_count = self.game_count;
        let result = segments.into_iter().try_for_each(|(range, entry)| {
            match count_below(range.end) - count_below(range.start) {
                0 => self.manifest.segments.push(entry),
                update_count => self.update_segment(entry, range, update_count, &update_game)?,
            }
            Ok(())
        });
        self.game_count = game_count;
        if result.is_err() {
            self.manifest.segments = original_entries;
            self.builder = SegmentBuilder::new(self.limits);
        }
        result
    }

    /// Appends the games of `entry` to the manifest, after `update_game` has modified `update_count` of them. The
    /// segment is patched, unless it is outdated or could exceed the memory limit.
    fn update_segment(
        &mut self,
        entry: SegmentEntry,
        range: Range<u64>,
        update_count: u64,
        update_game: &(impl Fn(u64, &mut Game) -> Result<()> + Sync),
    ) -> Result<()> {
        let ranges = std::slice::from_ref(&range);
        let updated_ply_count = update_count * entry.ply_count / u64::from(entry.game_count);
        let build_memory = entry.build_memory + ANALYSIS_BYTES_PER_PLY * updated_ply_count;
        if self.is_outdated(&entry) || !self.limits.build_posting_lists || build_memory > self.limits.memory_limit {
            let add_game = |batch: &mut EncodedBatch, game_id, game: &mut Game| {
                update_game(game_id, game).map(|()| batch.add_game(game))
            };
            self.read_segment(&entry, range.start, ranges, &add_game, SegmentManager::push_batch)?;
            return self.flush();
        }
        let source = SegmentReader::open(&self.directory.path, &entry)?;
        let mut patch = SegmentPatch::new(&source)?;
        let add_game = |batch: &mut PatchBatch, game_id, game: &mut Game| {
            update_game(game_id, game).map(|()| batch.add_game(game))
        };
        self.read_segment(&entry, range.start, ranges, &add_game, |_, batch| {
            patch.push_batch(batch);
            Ok(())
        })?;
        let segment_id = self.allocate_file_id();
        let new_entry = self.directory.write_segment(segment_id, |file| patch.write(segment_id, self.limits, file))?;
        self.manifest.segments.push(SegmentEntry { build_memory, ..new_entry });
        Ok(())
    }

    /// `add_game` also receives the ID of each game.
    pub fn read_segment<B: Default + Send>(
        &mut self,
        entry: &SegmentEntry,
        base_game_id: u64,
        ranges: &[Range<u64>],
        add_game: &(impl Fn(&mut B, u64, &mut Game) -> Result<()> + Sync),
        mut on_batch: impl FnMut(&mut SegmentManager, B) -> Result<()>,
    ) -> Result<()> {
        let local_ids: Vec<GameId> =
            ranges.iter().cloned().flatten().map(|game_id| (game_id - base_game_id) as GameId).collect();
        let batch_size = READ_BATCH_SIZE.min(self.limits.max_game_count).max(1);
        for chunk in local_ids.chunks(4 * rayon::current_num_threads() * batch_size) {
            self.options.check_interrupted()?;
            // The file is remapped for each chunk, which bounds the resident set size.
            let segment = SegmentReader::open(&self.directory.path, entry)?;
            let batches = chunk.par_chunks(batch_size).map(|ids| read_batch(&segment, base_game_id, ids, add_game));
            let batches = batches.collect::<Result<Vec<B>>>()?;
            drop(segment);
            batches.into_iter().try_for_each(|batch| on_batch(self, batch))?;
        }
        Ok(())
    }

    /// Flushes the builder, rewrites the segments that have deleted games or are to be migrated, and merges small
    /// segments. Returns the deleted ranges, in the game IDs from before the compaction.
    pub fn compact_segments(&mut self) -> Result<DeletedRanges> {
        let mut segments = self.flush_and_list_segments()?;
        self.cached_segment = None;
        let deleted = std::mem::take(&mut self.deleted);
        segments.retain(|(range, _)| deleted.count_live_games(range) > 0);
        let sizes: Vec<_> = segments
            .iter()
            .map(|(range, entry)| SegmentSize::from_entry(entry, deleted.count_live_games(range)))
            .collect();
        self.manifest.segments = Vec::new();
        self.game_count = 0;
        for group in plan_merges(&sizes, self.limits) {
            match &segments[group] {
                [(range, entry)]
                    if deleted.count_live_games(range) == u64::from(entry.game_count)
                        && !(self.is_migrating && self.is_outdated(entry)) =>
                {
                    self.game_count += u64::from(entry.game_count);
                    self.manifest.segments.push(entry.clone());
                }
                group => {
                    for (range, entry) in group {
                        let live_ranges = deleted.get_live_ranges(range.clone());
                        self.read_segment(entry, range.start, &live_ranges, &encode_game, SegmentManager::push_batch)?;
                    }
                    self.flush()?;
                }
            }
        }
        Ok(deleted)
    }
}

fn encode_game(batch: &mut EncodedBatch, _game_id: u64, game: &mut Game) -> Result<()> {
    batch.add_game(game);
    Ok(())
}

fn read_batch<B: Default>(
    segment: &SegmentReader,
    base_game_id: u64,
    game_ids: &[GameId],
    add_game: &impl Fn(&mut B, u64, &mut Game) -> Result<()>,
) -> Result<B> {
    let reader = segment.open_game_reader()?;
    let mut game = Game::default();
    let mut batch = B::default();
    for &game_id in game_ids {
        reader.read(game_id, &mut game)?;
        add_game(&mut batch, base_game_id + u64::from(game_id), &mut game)?;
    }
    Ok(batch)
}

/// Returns a batch with only the games of `batch` at `rows`, which must be strictly ascending.
pub(super) fn select_rows(batch: EncodedBatch, rows: &[GameId]) -> Result<EncodedBatch> {
    if rows.len() == batch.game_count {
        return Ok(batch);
    }
    if rows.is_empty() {
        return Ok(EncodedBatch::default());
    }
    let mut builder = SegmentBuilder::new(SegmentOptions { build_posting_lists: false, ..SegmentOptions::default() });
    builder.push(batch);
    read_batch(&builder.finish_in_memory()?, 0, rows, &encode_game)
}
