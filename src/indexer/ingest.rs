//! Reads one input and appends the games that are not yet indexed to the `SegmentManager`.

use std::ops::ControlFlow;

use aixq_index_format::{Cursor, RemoteState, SourceEntry};

use super::{
    IndexWriter,
    catalog::{SourceId, is_source_missing},
    checkpoint_writer::CheckpointWriter,
    duplicates::{EarlierGames, Verdict},
    fingerprint::{ContentHasher, extend_digest},
    identity::{GameIdentity, IdentityHasher},
    segment_manager::{SegmentManager, select_rows},
};
use crate::{
    Error, Result,
    game::{Game, Ply},
    segment::{EncodedBatch, GameId},
    source::{self, GameCollector, GameWarning, InputReader, ReadOptions, RunReport, SkippedGame, SourceLocation},
};

/// An indexed source whose games are known or expected to be a prefix of the input's games.
pub(super) struct PreviousSource {
    /// `None` if only a checkpoint has the source.
    pub id: Option<SourceId>,
    pub source: SourceEntry,
    /// Whether the source's bytes are a verified prefix of the input. Only then may its last game differ.
    pub is_byte_prefix: bool,
}

/// The result of an [`IngestPass`].
pub(super) struct IngestResult {
    /// Its `ranges` and `duplicate_count` cover only this pass.
    pub source: SourceEntry,
    /// The digest that format 1 computes for the same games. Only valid if the index has such a digest.
    pub format_1_digest: u64,
    pub previous: Option<PreviousSource>,
    /// 1 if the last game of `previous` was incomplete and has been deleted, otherwise 0.
    pub removed_count: u64,
}

pub(super) enum InputKind {
    File,
    Pipe,
    Remote(Box<CheckpointWriter>),
}

#[derive(Default)]
struct HashedBatch {
    games: EncodedBatch,
    content_hasher: ContentHasher,
    identity_hasher: IdentityHasher,
    hashes: Vec<GameHashes>,
}

struct GameHashes {
    content: u64,
    /// `None` if format 1 skipped the game, or if no source has a format 1 digest.
    format_1_content: Option<u64>,
    /// `None` unless deduplication is enabled.
    identity: Option<GameIdentity>,
}

struct HashingEncoder {
    dedupe: bool,
    has_format_1_digests: bool,
}

/// The games of the index, followed by the selected games of the current batch.
pub(super) struct PrecedingGames<'a> {
    pub segments: &'a mut SegmentManager,
    pub batch: &'a EncodedBatch,
    pub selected_rows: &'a [GameId],
}

impl EarlierGames for PrecedingGames<'_> {
    fn is_deleted(&self, game_id: u64) -> bool {
        self.segments.deleted.contains(game_id)
    }

    fn read_plies(&mut self, game_id: u64) -> Result<Vec<Ply>> {
        match game_id.checked_sub(self.segments.game_count) {
            Some(index) => Ok(self.batch.get_plies(self.selected_rows[index as usize] as usize).to_vec()),
            None => self.segments.read_plies(game_id),
        }
    }
}

impl GameCollector for HashingEncoder {
    type Run = HashedBatch;

    fn start(&self) -> HashedBatch {
        HashedBatch::default()
    }

    fn add(&self, batch: &mut HashedBatch, game: &Game) {
        batch.games.add_game(game);
        batch.hashes.push(GameHashes {
            content: batch.content_hasher.hash_content(game),
            format_1_content: self
                .has_format_1_digests
                .then(|| batch.content_hasher.hash_format_1_content(game))
                .flatten(),
            identity: self.dedupe.then(|| batch.identity_hasher.compute_identity(game)),
        });
    }

    fn finish(&self, batch: &mut HashedBatch) {
        batch.games.shrink_to_fit();
    }
}

pub(super) struct IngestPass<'a> {
    writer: &'a mut IndexWriter,
    result: IngestResult,
    input_kind: InputKind,
    /// Number of leading games that a previous pass is expected to have read.
    expected_prefix_len: u64,
    /// Number of games read so far, as the reader of the previous source counts them.
    comparable_count: u64,
    /// Set when the leading games differ from those of the previous source.
    has_prefix_mismatch: bool,
    /// The ID of the first game that this pass appends.
    first_game_id: u64,
    /// A source that still exists on disk and whose games equal those read from a pipe so far.
    repeated_source: Option<PreviousSource>,
}

impl IngestPass<'_> {
    /// Returns `None` if the input does not start with the games of `previous`.
    pub fn ingest_input(
        writer: &mut IndexWriter,
        mut reader: InputReader<'_>,
        input_kind: InputKind,
        previous: Option<PreviousSource>,
    ) -> Result<Option<IngestResult>> {
        writer.load_deduplicator()?;
        let encoder = HashingEncoder {
            dedupe: writer.options.dedupe,
            has_format_1_digests: writer.catalog.iter().any(|(_, source)| source.digest_reader.is_format_1()),
        };
        let base_byte_count = writer.progress.bytes_read;
        let mut source = SourceEntry { filter: writer.options.get_filter_text(), ..SourceEntry::default() };
        let mut expected_prefix_len = previous.as_ref().map_or(0, |previous| previous.source.read_count);
        if let InputKind::Remote(checkpoints) = &input_kind {
            source.path = Some(checkpoints.key.name.clone());
            source.remote = Some(RemoteState { version: reader.get_version(), cursor: Cursor::Start });
            if let Some(PreviousSource { source: old, .. }) = &previous
                && old.remote.as_ref().is_some_and(|state| reader.try_seek(state))
            {
                source = SourceEntry { ranges: Vec::new(), duplicate_count: 0, ..old.clone() };
                expected_prefix_len = 0;
            }
        }
        let mut pass = IngestPass {
            expected_prefix_len,
            first_game_id: writer.segments.game_count,
            writer,
            result: IngestResult { source, format_1_digest: 0, previous, removed_count: 0 },
            input_kind,
            comparable_count: 0,
            has_prefix_mismatch: false,
            repeated_source: None,
        };
        let result = reader.read(&ReadOptions::default(), &encoder, |batch, report| {
            pass.writer.progress.bytes_read = base_byte_count + report.bytes_read;
            pass.process_batch(batch, report)
        });
        if matches!(&result, Err(Error::Source(error)) if matches!(**error, source::Error::Unreadable { .. })) {
            // A cancelled download also fails with a read error.
            pass.writer.options.options.check_interrupted()?;
            if pass.save_checkpoint()? {
                pass.writer.report_notice("the games that have arrived are saved for the next run");
            }
        }
        result.and_then(|()| pass.finish())
    }

    /// Returns whether the input is remote and has progress that a later transaction can continue.
    fn save_checkpoint(&mut self) -> Result<bool> {
        let is_past_prefix = self.comparable_count >= self.expected_prefix_len && !self.has_prefix_mismatch;
        let (InputKind::Remote(checkpoints), true) = (&mut self.input_kind, is_past_prefix) else { return Ok(false) };
        let previous = self.result.previous.as_ref().map(|previous| previous.source.clone()).unwrap_or_default();
        checkpoints.save(&mut self.writer.segments, &self.result.source, &previous)
    }

    fn process_batch(&mut self, batch: HashedBatch, report: RunReport) -> Result<ControlFlow<()>> {
        self.writer.options.options.check_interrupted()?;
        if let InputKind::Remote(checkpoints) = &self.input_kind
            && checkpoints.is_due(&self.writer.segments, &batch.games)
        {
            self.save_checkpoint()?;
        }
        let mut selected_rows = Vec::with_capacity(batch.hashes.len());
        for (row, hashes) in batch.hashes.iter().enumerate() {
            let is_indexed = self.compare_with_previous(hashes);
            if self.has_prefix_mismatch {
                return Ok(ControlFlow::Break(()));
            }
            if !is_indexed {
                let is_new = hashes
                    .identity
                    .map_or(Ok(true), |identity| self.deduplicate(identity, &batch.games, row, &selected_rows))?;
                self.result.source.is_last_game_indexed = is_new;
                self.result.source.duplicate_count += u64::from(!is_new);
                selected_rows.extend(is_new.then_some(row as GameId));
            }
            self.match_known_source(hashes, self.writer.segments.game_count + selected_rows.len() as u64);
        }
        report.skipped.iter().try_for_each(|skipped| self.record_skipped_game(skipped))?;
        let is_new = |warning: &&GameWarning| selected_rows.binary_search(&(warning.game_index as GameId)).is_ok();
        report.warnings.iter().filter(is_new).try_for_each(|warning| self.report_warning(warning))?;
        if let Some(state) = &mut self.result.source.remote {
            state.cursor = report.cursor;
        }
        let writer = &mut *self.writer;
        writer.summary.unmatched_count += report.unmatched_count;
        writer.segments.push_batch(select_rows(batch.games, &selected_rows)?)?;
        writer.progress.game_count += selected_rows.len() as u64;
        writer.report_progress();
        Ok(ControlFlow::Continue(()))
    }

    /// Adds the next game to the source's count and digests. Returns whether the previous source includes the game.
    fn compare_with_previous(&mut self, hashes: &GameHashes) -> bool {
        let IngestResult { source, format_1_digest, previous, .. } = &mut self.result;
        source.read_count += 1;
        source.digest = extend_digest(source.digest, hashes.content);
        *format_1_digest = hashes.format_1_content.into_iter().fold(*format_1_digest, extend_digest);
        let Some(PreviousSource { source: old, .. }) =
            previous.as_ref().filter(|_| self.comparable_count < self.expected_prefix_len)
        else {
            return false;
        };
        let is_format_1 = old.digest_reader.is_format_1();
        self.comparable_count += u64::from(!is_format_1 || hashes.format_1_content.is_some());
        if self.comparable_count < self.expected_prefix_len {
            return true;
        }
        let is_unchanged = old.digest == if is_format_1 { *format_1_digest } else { source.digest };
        if is_unchanged {
            source.is_last_game_indexed = old.is_last_game_indexed;
        } else {
            self.discard_incomplete_game();
        }
        is_unchanged
    }

    /// Returns whether to index the game at `row` of `batch`, and deletes any copy that it supersedes.
    fn deduplicate(
        &mut self,
        identity: GameIdentity,
        batch: &EncodedBatch,
        row: usize,
        selected_rows: &[GameId],
    ) -> Result<bool> {
        let IndexWriter { deduplicator: Some(deduplicator), segments, superseded_games, .. } = &mut *self.writer else {
            return Ok(true);
        };
        let game_id = segments.game_count + selected_rows.len() as u64;
        let mut preceding_games = PrecedingGames { segments, batch, selected_rows };
        let verdict = deduplicator.insert(game_id, identity, batch.get_plies(row), &mut preceding_games)?;
        if let Verdict::Supersedes(copy_id) = verdict {
            segments.deleted.insert(copy_id..copy_id + 1);
            superseded_games.insert(copy_id..copy_id + 1);
        }
        Ok(verdict != Verdict::Duplicate)
    }

    /// Handles a mismatch at the last game of the previous source. If the input was only appended to, that game was
    /// read while partially written and is deleted. Otherwise sets `has_prefix_mismatch`.
    fn discard_incomplete_game(&mut self) {
        let Some(PreviousSource { source, is_byte_prefix: true, .. }) = &mut self.result.previous else {
            self.has_prefix_mismatch = true;
            return;
        };
        match source.ranges.iter_mut().rfind(|range| !range.is_empty()).filter(|_| source.is_last_game_indexed) {
            Some(range) => {
                range.end -= 1;
                self.result.removed_count = 1;
                self.writer.segments.deleted.insert(range.end..range.end + 1);
            }
            None => source.duplicate_count = source.duplicate_count.saturating_sub(1),
        }
    }

    /// Looks up the digest of the games read so far in the catalog. A match with a missing source means that the source
    /// was moved or compressed. `next_game_id` is the ID that the next appended game will get.
    fn match_known_source(&mut self, hashes: &GameHashes, next_game_id: u64) {
        self.repeated_source = None;
        let catalog = &self.writer.catalog;
        let find_format_1_source = || {
            catalog.find_by_digest(self.result.format_1_digest).filter(|(_, source)| source.digest_reader.is_format_1())
        };
        if self.expected_prefix_len == 0
            && !matches!(self.input_kind, InputKind::Remote(_))
            && let Some((id, source)) = catalog
                .find_by_digest(self.result.source.digest)
                .or_else(|| hashes.format_1_content.and_then(|_| find_format_1_source()))
        {
            let previous = PreviousSource { id: Some(id), source: source.clone(), is_byte_prefix: false };
            if is_source_missing(source) {
                self.resume_source(previous, next_game_id);
            } else if matches!(self.input_kind, InputKind::Pipe) {
                self.repeated_source = Some(previous);
            }
        }
    }

    /// Treats the input as a continuation of `previous`, and deletes the copies of its games that this pass appended.
    fn resume_source(&mut self, previous: PreviousSource, next_game_id: u64) {
        self.writer.segments.deleted.insert(self.first_game_id..next_game_id);
        self.result.source.duplicate_count = 0;
        self.result.source.is_last_game_indexed = previous.source.is_last_game_indexed;
        self.result.previous = Some(previous);
        self.first_game_id = next_game_id;
    }

    fn report_warning(&self, warning: &GameWarning) -> Result<()> {
        if let Some(error) = warning.to_strict_error().filter(|_| self.writer.options.strict) {
            return Err(source::Error::InvalidGame(error).into());
        }
        self.writer.options.options.on_warning.iter().for_each(|callback| callback(warning));
        Ok(())
    }

    /// Counts an invalid game, and reports it unless a previous pass over the source has done so.
    fn record_skipped_game(&mut self, skipped: &SkippedGame) -> Result<()> {
        let (SourceLocation::Row(location) | SourceLocation::Line(location)) = skipped.location;
        let source = &mut self.result.source;
        source.skipped_count += 1;
        source.last_skipped_location = location;
        // The last skipped game may have been incomplete and be valid now, so an equal count needs an equal location.
        let was_reported = |PreviousSource { source: old, .. }: &PreviousSource| {
            source.skipped_count < old.skipped_count
                || (source.skipped_count, location) == (old.skipped_count, old.last_skipped_location)
        };
        let is_unverified =
            |previous: &PreviousSource| !previous.is_byte_prefix && self.comparable_count < self.expected_prefix_len;
        if self.result.previous.as_ref().is_some_and(|previous| was_reported(previous) || is_unverified(previous)) {
            return Ok(());
        }
        if self.writer.options.strict {
            return Err(source::Error::InvalidGame(skipped.clone()).into());
        }
        self.writer.summary.skipped_count += 1;
        self.writer.options.options.on_skipped.iter().for_each(|callback| callback(skipped));
        Ok(())
    }

    fn finish(mut self) -> Result<Option<IngestResult>> {
        match self.expected_prefix_len.saturating_sub(self.comparable_count) {
            0 => {}
            1 => {
                self.discard_incomplete_game();
                // The catalog does not record whether the preceding game was a duplicate, so it is never deleted.
                self.result.source.is_last_game_indexed = false;
            }
            _ => self.has_prefix_mismatch = true,
        }
        if let Some(RemoteState { cursor: cursor @ (Cursor::Start | Cursor::Row(_)), .. }) =
            &mut self.result.source.remote
        {
            *cursor = Cursor::End;
        }
        // A later input of the same transaction can still fail.
        self.save_checkpoint()?;
        let end_game_id = self.writer.segments.game_count;
        if let Some(previous) = self.repeated_source.take() {
            self.resume_source(previous, end_game_id);
        }
        self.result.source.ranges.push(self.first_game_id..end_game_id);
        Ok((!self.has_prefix_mismatch).then_some(self.result))
    }
}
