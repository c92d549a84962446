//! Decodes the rows of an Aix file into games.

use std::ops::ControlFlow;

use aixq_index_format::Cursor;

use super::row_groups::{AixFile, Batch};
use super::row_reader::RowReader;
use super::storage::Storage;
use crate::source::collector::RunCallback;
use crate::source::pgn::ParseWarning;
use crate::source::{
    Error, GameCollector, GameWarning, ReadOptions, Result, RunReport, SkipKind, SkippedGame, SourceLocation, pipeline,
};

/// Reads the rows from the 0-based index `start_row` on.
pub(in crate::source) fn read_file<C: GameCollector>(
    name: &str,
    storage: Storage<'_>,
    start_row: u64,
    options: &ReadOptions,
    collector: &C,
    deliver: RunCallback<'_, C::Run>,
) -> Result<ControlFlow<()>> {
    let file = AixFile::open(storage, options).map_err(|cause| Error::new_unreadable(name, cause))?;
    let bytes_per_row = file.byte_size as f64 / file.count_rows() as f64;
    let process_batch = |batch: Batch<'_>| {
        let mut run = collector.start();
        let first_row = batch.first_row;
        let to_read_error = |cause| Error::new_unreadable(name, format!("at or after row {}: {cause}", first_row + 1));
        let rows = batch.rows.as_ref().map_err(to_read_error)?;
        let mut reader = RowReader::default();
        let mut cursors: Vec<_> = file
            .columns
            .iter()
            .zip(&rows.columns)
            .map(|(column, column_batch)| (column, column_batch.create_cursor()))
            .collect();
        let last_row = first_row + rows.row_count as u64;
        let mut report = RunReport {
            bytes_read: (bytes_per_row * last_row as f64).round() as u64,
            cursor: Cursor::Row(last_row.max(start_row)),
            ..RunReport::default()
        };
        batch.prefetch_group();
        for row in first_row + 1..=last_row {
            let location = SourceLocation::Row(row);
            let result = reader.read_row(&mut cursors).map_err(|cause| (SkipKind::Invalid, cause));
            if row <= start_row {
                reader.warnings.clear();
                continue;
            }
            match result.and_then(|()| collector.accept(&reader.game).map_err(|cause| (SkipKind::Rejected, cause))) {
                Ok(()) => {
                    for ParseWarning { kind, cause, .. } in reader.warnings.drain(..) {
                        let game_index = report.game_count;
                        report.warnings.push(GameWarning { file: name.into(), location, game_index, kind, cause });
                    }
                    collector.add(&mut run, &reader.game);
                    report.game_count += 1;
                }
                Err((kind, cause)) => report.skipped.push(SkippedGame { file: name.into(), location, kind, cause }),
            }
        }
        collector.finish(&mut run);
        Ok((run, report))
    };
    Ok(pipeline::run_ordered(file.iter_batches(start_row), process_batch, deliver))
}
