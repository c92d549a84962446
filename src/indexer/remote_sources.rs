//! Adds the new games of a remote input, continuing from the index or from a checkpoint.

use aixq_index_format::{Checkpoint, CheckpointKey, Cursor, SegmentEntry, SourceEntry};

use super::{
    ChangeKind, IfChanged, IndexWriter, SourceChange,
    catalog::{SourceId, format_source_name},
    checkpoint_writer::CheckpointWriter,
    duplicates::Verdict,
    identity::{GameIdentity, IdentityHasher},
    ingest::{IngestPass, IngestResult, InputKind, PrecedingGames, PreviousSource},
    segment_manager::SegmentManager,
};
use crate::{
    Error, Result,
    game::Game,
    segment::{EncodedBatch, SegmentReader},
    source::{Input, InputReader},
};

#[derive(Default)]
struct IdentityBatch {
    games: EncodedBatch,
    hasher: IdentityHasher,
    identities: Vec<GameIdentity>,
}

impl IndexWriter {
    pub(super) fn process_remote_input(&mut self, input: &Input) -> Result<SourceChange> {
        let make_changed_error = || Error::SourceChanged(input.to_string());
        let id = self.catalog.find_by_path(&input.to_string()).map(|(id, _)| id);
        match (self.download_source(input, id)?, id, self.options.if_changed) {
            (Some(change), ..) => Ok(change),
            (None, Some(id), IfChanged::Replace) => {
                let removed_count = self.delete_source(id);
                let change = self.download_source(input, None)?.ok_or_else(make_changed_error)?;
                Ok(SourceChange { kind: ChangeKind::Replaced, removed_count, ..change })
            }
            (None, _, IfChanged::KeepBoth) => self.download_source(input, None)?.ok_or_else(make_changed_error),
            (None, ..) => Err(make_changed_error()),
        }
    }

    /// Adds the games that follow those of the source `id`, and updates the catalog. Returns `None`, with the index
    /// unchanged, if `input` does not start with them.
    fn download_source(&mut self, input: &Input, id: Option<SourceId>) -> Result<Option<SourceChange>> {
        let name = input.to_string();
        let old = id.and_then(|id| self.catalog.get(id)).map(|(_, source)| source.clone());
        let key = CheckpointKey {
            name: name.clone(),
            base: old.as_ref().and_then(|old| old.remote.clone()),
            filter: self.options.get_filter_text(),
            is_deduplicated: self.options.dedupe,
            is_strict: self.options.strict,
        };
        self.load_deduplicator()?;
        let checkpoints = CheckpointWriter::start(&mut self.segments, key)?;
        let reader = self.open_input(input)?;
        let first_game_id = self.segments.game_count;
        let restored = self.restore_checkpoint(&checkpoints.key, &reader)?;
        let is_restored = restored.is_some();
        let previous = restored.or(old.clone()).map(|source| PreviousSource { id, source, is_byte_prefix: false });
        let result = IngestPass::ingest_input(self, reader, InputKind::Remote(Box::new(checkpoints)), previous)?;
        let new_game_ids = first_game_id..self.segments.game_count;
        let Some(IngestResult { mut source, previous, .. }) = result else {
            if !is_restored {
                return Ok(None);
            }
            // The file has changed although its version has not.
            self.segments.deleted.insert(new_game_ids);
            self.segments.directory.checkpoints.remove(&name);
            return self.download_source(input, id);
        };
        self.segments.directory.checkpoints.expire(&name);

        let original = self.catalog.find_by_digest(source.digest).filter(|_| id.is_none() && source.read_count > 0);
        let is_file = source.remote.as_ref().is_some_and(|state| state.cursor == Cursor::End);
        if let Some((_, original)) = original.filter(|_| is_file) {
            let kind = ChangeKind::CopyOf(format_source_name(original));
            self.segments.deleted.insert(new_game_ids);
            return Ok(Some(SourceChange { name, kind, added_count: 0, removed_count: 0 }));
        }
        let kind = match &old {
            None => ChangeKind::Added,
            Some(old) if old.digest == source.digest => ChangeKind::Unchanged,
            Some(_) => ChangeKind::Appended,
        };
        let old = old.unwrap_or_default();
        source.duplicate_count += previous.map_or(0, |previous| previous.source.duplicate_count);
        self.summary.duplicate_count += source.duplicate_count.saturating_sub(old.duplicate_count);
        let added_count = new_game_ids.end - new_game_ids.start;
        source.ranges = old.ranges;
        source.ranges.push(new_game_ids);
        self.catalog.upsert(id, source);
        Ok(Some(SourceChange { name, kind, added_count, removed_count: 0 }))
    }

    /// Appends the games of the checkpoint for `key`, if `reader` continues them. Returns the source after those games.
    fn restore_checkpoint(&mut self, key: &CheckpointKey, reader: &InputReader<'_>) -> Result<Option<SourceEntry>> {
        let directory = &self.segments.directory;
        // A segment is in the manifest already if this transaction or a writer that crashed after its commit added it.
        let is_available = |entry: &SegmentEntry| {
            SegmentReader::open(&directory.path, entry).is_ok() && !self.segments.manifest.segments.contains(entry)
        };
        let is_usable = |checkpoint: &&Checkpoint| {
            checkpoint.source.remote.as_ref().is_some_and(|state| reader.is_continuation_of(state))
                && checkpoint.segments.iter().all(is_available)
        };
        let Some(checkpoint) = directory.checkpoints.find(key).filter(is_usable).cloned() else { return Ok(None) };
        let first_game_id = self.segments.game_count;
        for entry in checkpoint.segments {
            let base_game_id = self.segments.game_count;
            self.segments.push_segment(entry.clone());
            self.deduplicate_segment(&entry, base_game_id)?;
        }
        let game_count = self.segments.game_count - first_game_id;
        self.progress.game_count += game_count;
        self.report_notice(&format!("{}: continuing an interrupted download (saved games: {game_count})", key.name));
        Ok(Some(checkpoint.source))
    }

    /// Passes the games of a restored segment to the deduplicator, because a checkpoint does not record deletions.
    fn deduplicate_segment(&mut self, entry: &SegmentEntry, base_game_id: u64) -> Result<()> {
        let IndexWriter { deduplicator: Some(deduplicator), segments, superseded_games, .. } = self else {
            return Ok(());
        };
        let add_game = |batch: &mut IdentityBatch, _, game: &mut Game| {
            batch.games.add_game(game);
            batch.identities.push(batch.hasher.compute_identity(game));
            Ok(())
        };
        let all_game_ids = base_game_id..segments.game_count;
        let mut game_ids = all_game_ids.clone();
        let insert_batch = |segments: &mut SegmentManager, batch: IdentityBatch| {
            for ((row, identity), game_id) in batch.identities.into_iter().enumerate().zip(&mut game_ids) {
                let mut preceding_games = PrecedingGames { segments, batch: &batch.games, selected_rows: &[] };
                let copy_id =
                    match deduplicator.insert(game_id, identity, batch.games.get_plies(row), &mut preceding_games)? {
                        Verdict::Unique => continue,
                        Verdict::Duplicate => game_id,
                        Verdict::Supersedes(copy_id) => copy_id,
                    };
                segments.deleted.insert(copy_id..copy_id + 1);
                superseded_games.insert(copy_id..copy_id + 1);
            }
            Ok(())
        };
        segments.read_segment(entry, base_game_id, std::slice::from_ref(&all_game_ids), &add_game, insert_batch)
    }
}
