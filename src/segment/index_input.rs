//! The interface between the segment builder and the modules that build an index from a segment's games.

use std::io::{self, Write};

use aixq_index_format::SegmentWriter;

use super::{EncodedBatch, SegmentOptions, moves::GamePlies};

/// The games of a segment.
pub(super) struct IndexInput<'a> {
    pub batches: &'a [EncodedBatch],
    /// The games of `batches`, indexed by game ID.
    pub games: &'a [GamePlies<'a>],
    pub options: SegmentOptions,
}

pub(super) type PartWriter<'a> = SegmentWriter<&'a mut (dyn Write + Send)>;

/// Owns an index that is built, and writes its parts.
pub(super) type PendingParts<'a> = Box<dyn FnOnce(&mut PartWriter) -> io::Result<()> + Send + 'a>;

/// Builds one index, using the current rayon pool.
pub(super) type BuildIndex = fn(&IndexInput) -> PendingParts<'static>;
