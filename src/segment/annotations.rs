//! The annotation store: the encoded [`Annotations`] of each game, in compressed blocks that only output and annotation
//! queries read. Evaluation depths are also stored uncompressed, so that queries on them decompress nothing.

use std::{
    io::{self, Write},
    sync::{Mutex, PoisonError},
};

use aixq_index_format::{BlockCache, CompressedStream, PartId, Result, SegmentWriter, SparseOffsets};

use super::{
    GameId, SegmentOptions, SegmentReader,
    sparse_rows::{self, SparseRowBuffer, SparseSeries},
};
use crate::game::{Annotations, Game, InvalidAnnotations};

const COMPRESSION_LEVEL: i32 = 3;
/// For a segment without posting lists, which is usually searched once and discarded.
const FAST_COMPRESSION_LEVEL: i32 = -20;

/// The annotations of a batch of games.
#[derive(Clone, Default)]
pub(super) struct AnnotationBatch {
    encodings: SparseRowBuffer<u8>,
    depths: SparseRowBuffer<Option<u16>>,
}

impl AnnotationBatch {
    pub fn add_game(&mut self, game: &Game) {
        self.encodings.push_row(|bytes| game.annotations.encode_into(bytes));
        self.depths.push_row(|depths| depths.extend_from_slice(&game.annotations.main_line.depths));
    }

    pub fn estimate_memory(&self) -> usize {
        self.encodings.estimate_memory() + self.depths.estimate_memory()
    }
}

/// Writes nothing if no game has annotations.
pub(super) fn write_annotations(
    batches: &[&AnnotationBatch],
    options: SegmentOptions,
    writer: &mut SegmentWriter<impl Write>,
) -> io::Result<()> {
    let encodings = batches.iter().map(|batch| &batch.encodings);
    if encodings.clone().all(|buffer| buffer.values().is_empty()) {
        return Ok(());
    }
    let level = if options.build_posting_lists { COMPRESSION_LEVEL } else { FAST_COMPRESSION_LEVEL };
    writer.write_sparse_offsets(PartId::Annotations, sparse_rows::iter_rows(encodings.clone()))?;
    writer.write_compressed_stream(PartId::Annotations, encodings.map(SparseRowBuffer::values), level)?;
    let depths = batches.iter().map(|batch| &batch.depths);
    sparse_rows::write_series(PartId::Depths, depths, |depth| depth.map(i64::from), writer)
}

/// Reads the annotations of a segment. Reading games in ascending order decompresses each block once.
pub(crate) struct AnnotationReader<'a> {
    segment: &'a SegmentReader,
    offsets: SparseOffsets<'a>,
    stream: CompressedStream<'a>,
    cache: Mutex<BlockCache>,
}

impl SegmentReader {
    pub fn open_annotations(&self) -> Result<AnnotationReader<'_>> {
        Ok(AnnotationReader {
            segment: self,
            offsets: SparseOffsets::new(&self.file, PartId::Annotations)?,
            stream: CompressedStream::new(&self.file, PartId::Annotations)?,
            cache: Mutex::default(),
        })
    }

    /// Opens the search depth of the evaluation after each ply.
    pub fn open_depths(&self) -> Result<SparseSeries<'_>> {
        self.open_sparse_series(PartId::Depths)
    }
}

impl AnnotationReader<'_> {
    /// Whether no game in the segment has annotations.
    pub fn is_empty(&self) -> bool {
        self.offsets.is_empty()
    }

    #[inline]
    pub fn has_annotations(&self, game_id: GameId) -> Result<bool> {
        Ok(!self.offsets.get_range(game_id as usize)?.is_empty())
    }

    /// Lists the games that have annotations, in ascending order.
    pub fn list_annotated_games(&self) -> Result<Vec<GameId>> {
        let game_ids = self.offsets.list_present_rows()?.into_iter();
        Ok(game_ids.filter(|&row| row < self.segment.game_count()).map(|row| row as GameId).collect())
    }

    /// Returns the annotations of game `game_id` for queries on its main line. The variations are not validated against
    /// the game, and positions in the main line can exceed its length.
    pub fn read_unvalidated(&self, game_id: GameId) -> Result<Annotations> {
        Annotations::decode(&self.read_encoding(game_id)?).map_err(|cause| self.make_corruption_error(game_id, cause))
    }

    /// Reads the annotations of game `game_id` into `game`, which must have its start position and plies.
    pub(super) fn read(&self, game_id: GameId, game: &mut Game) -> Result<()> {
        let encoding = self.read_encoding(game_id)?;
        if !encoding.is_empty() {
            // Validating the variations replays the main line, which must be consistent for that.
            self.segment.replay_plies(&mut game.start.clone().unwrap_or_default(), &game.plies)?;
        }
        game.decode_annotations(&encoding).map_err(|cause| self.make_corruption_error(game_id, cause))
    }

    fn read_encoding(&self, game_id: GameId) -> Result<Vec<u8>> {
        let range = self.offsets.get_range(game_id as usize)?;
        if range.is_empty() {
            return Ok(Vec::new());
        }
        self.stream.read(range, &mut self.cache.lock().unwrap_or_else(PoisonError::into_inner))
    }

    #[cold]
    fn make_corruption_error(&self, game_id: GameId, cause: InvalidAnnotations) -> Box<aixq_index_format::Error> {
        self.segment.file.make_corruption_error(format_args!("game {game_id} of the segment has {cause}"))
    }
}
