//! Saves the progress of a download for a later transaction.

use std::time::{Duration, Instant};

use aixq_index_format::{Checkpoint, CheckpointKey, Cursor, SourceEntry};

use super::segment_manager::SegmentManager;
use crate::{Result, segment::EncodedBatch};

/// A checkpoint is saved with each full segment, and after at most this long.
const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(30);

/// Saves checkpoints for one remote source, whose games start at a segment boundary.
pub(super) struct CheckpointWriter {
    pub key: CheckpointKey,
    first_segment_index: usize,
    last_save_time: Instant,
}

impl CheckpointWriter {
    pub fn start(segments: &mut SegmentManager, key: CheckpointKey) -> Result<CheckpointWriter> {
        segments.flush()?;
        Ok(CheckpointWriter {
            key,
            first_segment_index: segments.manifest.segments.len(),
            last_save_time: Instant::now(),
        })
    }

    /// Whether a checkpoint is to be saved before `batch` is appended.
    pub fn is_due(&self, segments: &SegmentManager, batch: &EncodedBatch) -> bool {
        !segments.has_capacity_for(batch) || self.last_save_time.elapsed() >= CHECKPOINT_INTERVAL
    }

    /// Stores the games that the current pass has appended after those of `previous`, and that have brought the source
    /// to the state `source`. Returns `false` if that is no progress that a later transaction could continue.
    pub fn save(
        &mut self,
        segments: &mut SegmentManager,
        source: &SourceEntry,
        previous: &SourceEntry,
    ) -> Result<bool> {
        let Some(state) = &source.remote else { return Ok(false) };
        let is_account = matches!(state.cursor, Cursor::Lichess(_) | Cursor::ChessCom(_));
        let has_moved = state.cursor != Cursor::Start && source.remote != previous.remote;
        let is_resumable =
            (is_account || state.version.is_some()) && (has_moved || source.read_count > previous.read_count);
        if is_resumable {
            segments.flush()?;
            let duplicate_count = source.duplicate_count + previous.duplicate_count;
            segments.directory.save_checkpoint(Checkpoint {
                key: self.key.clone(),
                source: SourceEntry { duplicate_count, ..source.clone() },
                segments: segments.manifest.segments[self.first_segment_index..].to_vec(),
            })?;
            self.last_save_time = Instant::now();
        }
        Ok(is_resumable)
    }
}
