//! Classifies each input as new, unchanged, copied, moved, appended to or modified, and updates the index accordingly.

use std::path::Path;

use aixq_index_format::{Fingerprint, SourceEntry};

use super::{
    ChangeKind, IfChanged, IndexWriter, Progress, SourceChange,
    catalog::{SourceId, canonicalize_path, format_source_name},
    fingerprint::{compute_fingerprint, has_prefix},
    ingest::{IngestPass, InputKind, PreviousSource},
    source_upgrade::upgrade_source,
};
use crate::{Error, Result, source::Input};

/// An input that can be read more than once.
struct InputFile<'a> {
    path: &'a Path,
    canonical_path: String,
    /// Measured before the games are read, so that the fingerprint never covers a game that was appended afterwards.
    size: u64,
    fingerprint: Option<Fingerprint>,
    moved_from: Option<String>,
}

impl InputFile<'_> {
    fn from_input(input: &Input) -> Option<InputFile<'_>> {
        let (Input::Path(path), Some(size)) = (input, input.get_file_size()) else { return None };
        Some(InputFile { path, canonical_path: canonicalize_path(path), size, fingerprint: None, moved_from: None })
    }
}

impl IndexWriter {
    pub(super) fn process_inputs(&mut self, inputs: &[Input]) -> Result<()> {
        let mut files: Vec<_> = inputs.iter().map(InputFile::from_input).collect();
        let total_bytes = files.iter().map(|file| Some(file.as_ref()?.size)).sum();
        self.progress = Progress { bytes_read: 0, total_bytes, ..self.progress };
        // Renames are detected first, so that a new file at a rotated file's old path is not treated as a modification.
        files.iter_mut().flatten().try_for_each(|file| self.detect_rename(file))?;
        for (input, file) in inputs.iter().zip(&mut files) {
            self.options.options.check_interrupted()?;
            let base_byte_count = self.progress.bytes_read;
            let first_game_id = self.segments.game_count;
            let replaced_count = self.resolve_filter_conflict(input, file.as_ref())?;
            let mut change = match input {
                Input::Remote(_) => self.process_remote_input(input)?,
                _ => self.process_input(input, file.as_mut())?,
            };
            if let Some(removed_count) = replaced_count {
                change = SourceChange { kind: ChangeKind::Replaced, removed_count, ..change };
            }
            self.appended_ranges.push((self.summary.sources.len(), first_game_id..self.segments.game_count));
            self.summary.sources.push(change);
            let source = file.as_ref().and_then(|file| self.catalog.find_by_path(&file.canonical_path));
            if source.is_some_and(|(_, source)| source.games_reader.is_format_1()) {
                self.summary.outdated_sources.push(input.to_string());
            }
            self.progress.bytes_read =
                file.as_ref().map_or(self.progress.bytes_read, |file| base_byte_count + file.size);
            self.report_progress();
        }
        Ok(())
    }

    /// Applies [`IfChanged`] if `input` was indexed only with other filters. Returns the game count of any sources that
    /// it deletes.
    fn resolve_filter_conflict(&mut self, input: &Input, file: Option<&InputFile>) -> Result<Option<u64>> {
        let path = file.map_or_else(|| input.to_string(), |file| file.canonical_path.clone());
        let fingerprint = file.and_then(|file| file.fingerprint);
        let is_indexed = self.catalog.find_by_path(&path).is_some()
            || fingerprint.is_some_and(|fingerprint| self.catalog.find_by_fingerprint(fingerprint).is_some());
        let conflicts = if is_indexed { Vec::new() } else { self.catalog.find_with_other_filter(&path, fingerprint) };
        match (conflicts.last(), self.options.if_changed) {
            (None, _) | (_, IfChanged::KeepBoth) => Ok(None),
            (Some((_, source)), IfChanged::Fail) => {
                Err(Error::FilterChanged { name: input.to_string(), filter: source.filter.clone() })
            }
            (Some(_), IfChanged::Replace) => {
                let ids: Vec<_> = conflicts.into_iter().map(|(id, _)| id).collect();
                Ok(Some(ids.into_iter().map(|id| self.delete_source(id)).sum()))
            }
        }
    }

    /// Returns the source with the same bytes as `file`. Hashes `file` only if a source has the same size.
    fn find_identical_source(&self, file: &mut InputFile) -> Result<Option<(SourceId, &SourceEntry)>> {
        if file.fingerprint.is_none() && self.catalog.has_file_size(file.size) {
            file.fingerprint = Some(compute_fingerprint(file.path, file.size, &self.options.options)?);
        }
        Ok(file.fingerprint.and_then(|fingerprint| self.catalog.find_by_fingerprint(fingerprint)))
    }

    /// If `file` is identical to a source that is no longer at its recorded path, updates that source's path.
    fn detect_rename(&mut self, file: &mut InputFile) -> Result<()> {
        let Some((id, source)) = self.find_identical_source(file)? else { return Ok(()) };
        let is_at_recorded_path = match source.path.as_ref().zip(source.fingerprint) {
            None => false,
            Some((path, _)) if *path == file.canonical_path => true,
            Some((path, fingerprint)) => match has_prefix(path.as_ref(), fingerprint, &self.options.options) {
                Err(Error::Source(_)) => false,
                result => result?,
            },
        };
        if !is_at_recorded_path {
            file.moved_from = Some(format_source_name(source));
            self.catalog.upsert(Some(id), SourceEntry { path: Some(file.canonical_path.clone()), ..source.clone() });
        }
        Ok(())
    }

    fn process_input(&mut self, input: &Input, file: Option<&mut InputFile>) -> Result<SourceChange> {
        let make_changed_error = || Error::SourceChanged(input.to_string());
        let Some(file) = file else { return self.ingest_source(input, None, None)?.ok_or_else(make_changed_error) };
        let outdated_source =
            self.catalog.find_by_path(&file.canonical_path).filter(|(_, source)| source.games_reader.is_format_1());
        if let (Some((id, _)), IfChanged::Replace) = (outdated_source, self.options.if_changed) {
            return self.replace_source(id, input, file);
        }
        if let Some((_, source)) = self.find_identical_source(file)? {
            let kind = match file.moved_from.take() {
                Some(name) => ChangeKind::MovedFrom(name),
                None if source.path.as_ref() == Some(&file.canonical_path) => ChangeKind::Unchanged,
                None => ChangeKind::CopyOf(format_source_name(source)),
            };
            return Ok(SourceChange { name: input.to_string(), kind, added_count: 0, removed_count: 0 });
        }
        if let Some((id, source)) = self.catalog.find_by_path(&file.canonical_path) {
            let options = &self.options.options;
            let is_byte_prefix =
                source.fingerprint.map_or(Ok(false), |fingerprint| has_prefix(file.path, fingerprint, options))?;
            let source = match is_byte_prefix && source.digest_reader.is_format_1() {
                true => upgrade_source(source, input, &mut self.segments, options)?,
                false => source.clone(),
            };
            let previous = PreviousSource { id: Some(id), source, is_byte_prefix };
            match (self.ingest_source(input, Some(file), Some(previous))?, self.options.if_changed) {
                (Some(change), _) => return Ok(change),
                (None, IfChanged::Fail) => return Err(make_changed_error()),
                (None, IfChanged::Replace) => return self.replace_source(id, input, file),
                (None, IfChanged::KeepBoth) => {}
            }
        }
        self.ingest_source(input, Some(file), None)?.ok_or_else(make_changed_error)
    }

    /// Deletes the source `id` and adds the games of `input`.
    fn replace_source(&mut self, id: SourceId, input: &Input, file: &InputFile) -> Result<SourceChange> {
        let removed_count = self.delete_source(id);
        let change =
            self.ingest_source(input, Some(file), None)?.ok_or_else(|| Error::SourceChanged(input.to_string()))?;
        Ok(SourceChange { kind: ChangeKind::Replaced, removed_count, ..change })
    }

    /// Adds the new games of `input` and updates the catalog. Returns `None`, with the index unchanged, if `input` does
    /// not start with the games of `previous`.
    fn ingest_source(
        &mut self,
        input: &Input,
        file: Option<&InputFile>,
        previous: Option<PreviousSource>,
    ) -> Result<Option<SourceChange>> {
        let options = self.options.options.clone();
        let input_kind = if file.is_some() { InputKind::File } else { InputKind::Pipe };
        let reader = self.open_input(input)?;
        let get_fingerprint =
            |file: &InputFile| file.fingerprint.map_or_else(|| compute_fingerprint(file.path, file.size, &options), Ok);
        let (result, fingerprint) = rayon::join(
            || IngestPass::ingest_input(self, reader, input_kind, previous),
            || file.map(get_fingerprint).transpose(),
        );
        let Some(result) = result? else { return Ok(None) };

        let mut source = SourceEntry {
            path: file.map(|file| file.canonical_path.clone()),
            fingerprint: fingerprint?,
            ..result.source
        };
        let added_count = source.game_count();
        self.summary.duplicate_count += source.duplicate_count;
        let source_id = result.previous.as_ref().and_then(|previous| previous.id);
        let mut kind = ChangeKind::Added;
        if let Some(PreviousSource { source: old, .. }) = result.previous {
            kind = match () {
                () if ![source.digest, result.format_1_digest].contains(&old.digest) => ChangeKind::Appended,
                () if old.path == source.path => ChangeKind::Unchanged,
                () if old.path.is_some() && file.is_some() => ChangeKind::MovedFrom(format_source_name(&old)),
                () => ChangeKind::CopyOf(format_source_name(&old)),
            };
            if file.is_none() {
                source.path = old.path;
                source.fingerprint = old.fingerprint;
                source.remote = old.remote;
            }
            source.ranges.splice(..0, old.ranges);
            source.duplicate_count += old.duplicate_count;
            source.games_reader = old.games_reader;
        }
        self.catalog.upsert(source_id, source);
        Ok(Some(SourceChange { name: input.to_string(), kind, added_count, removed_count: result.removed_count }))
    }
}
