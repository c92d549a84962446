//! Buffers games in memory and writes them as one segment.

use std::{
    io::{self, Write},
    path::Path,
};

use aixq_index_format::{Feature, SegmentEntry, SegmentFile, SegmentWriter};
use rayon::join;

use super::{
    EncodedBatch, SegmentOptions, SegmentReader, annotations, columns, facts, hot_counter,
    index_input::{BuildIndex, IndexInput, PartWriter, PendingParts},
    intervals, material, moves, positions, series,
};
use crate::{Error, Result, game::Ply};

/// The features that [`write_games`] implements.
const GAME_FEATURES: [Feature; 2] = [Feature::Annotations, Feature::ExactTimes];

/// The inverted indexes, in build order.
const INVERTED_INDEXES: &[(Feature, BuildIndex)] = &[
    (Feature::FactIndex, facts::build_index),
    (Feature::IntervalIndex, intervals::build_index),
    (Feature::PhasedPositionIndex, positions::build_index),
    (Feature::MaterialIndex, material::build_index),
];

/// The other features of a segment with posting lists.
const AUXILIARY_INDEXES: [Feature; 5] =
    [Feature::HotPositions, Feature::HotGames, Feature::HotCubes, Feature::HotMoves, Feature::TokenIndex];

impl SegmentOptions {
    /// Iterates over the features of a segment that is built with these options.
    pub(crate) fn iter_features(self) -> impl Iterator<Item = Feature> {
        let indexes = INVERTED_INDEXES.iter().map(|&(feature, _)| feature).chain(AUXILIARY_INDEXES);
        indexes.filter(move |_| self.build_posting_lists).chain(GAME_FEATURES)
    }
}

/// Buffers the batches of the next segment.
pub(crate) struct SegmentBuilder {
    options: SegmentOptions,
    batches: Vec<EncodedBatch>,
    /// The ID of the first game of each batch.
    first_game_ids: Vec<usize>,
    game_count: usize,
    memory_usage: u64,
}

impl SegmentBuilder {
    pub fn new(options: SegmentOptions) -> SegmentBuilder {
        SegmentBuilder { options, batches: Vec::new(), first_game_ids: Vec::new(), game_count: 0, memory_usage: 0 }
    }

    pub fn game_count(&self) -> usize {
        self.game_count
    }

    /// Returns the moves of the buffered game `game_id`.
    pub fn get_plies(&self, game_id: usize) -> &[Ply] {
        let batch_index = self.first_game_ids.partition_point(|&first_game_id| first_game_id <= game_id) - 1;
        self.batches[batch_index].get_plies(game_id - self.first_game_ids[batch_index])
    }

    /// Whether `batch` fits within the game and memory limits. An empty builder accepts any batch.
    pub fn has_capacity_for(&self, batch: &EncodedBatch) -> bool {
        self.game_count == 0
            || (self.game_count + batch.game_count <= self.options.max_game_count
                && self.memory_usage + batch.estimate_memory() <= self.options.get_buffer_limit())
    }

    pub fn push(&mut self, batch: EncodedBatch) {
        self.first_game_ids.push(self.game_count);
        self.game_count += batch.game_count;
        self.memory_usage += batch.estimate_memory();
        self.batches.push(batch);
    }

    /// Writes the segment to `output` using the current rayon pool, and resets the builder.
    pub fn write<W: Write + Send>(&mut self, segment_id: u64, mut output: W) -> io::Result<(W, SegmentEntry)> {
        let SegmentBuilder { options, batches, game_count, memory_usage, .. } =
            std::mem::replace(self, SegmentBuilder::new(self.options));
        let mut writer: PartWriter = SegmentWriter::new(&mut output);
        if options.build_posting_lists {
            write_games_and_indexes(&batches, options, &mut writer)?;
        } else {
            write_games(&batches, options, &mut writer)?;
        }
        let (_, checksum) = writer.finish()?;
        let entry = SegmentEntry {
            id: segment_id,
            match_lists: Vec::new(),
            game_count: game_count as u32,
            ply_count: batches.iter().map(|batch| batch.ply_count).sum(),
            build_memory: memory_usage,
            file_checksum: checksum,
            features: Some(options.iter_features().collect()),
        };
        Ok((output, entry))
    }

    /// Builds the segment in memory, and resets the builder.
    pub fn finish_in_memory(&mut self) -> Result<SegmentReader> {
        let (bytes, entry) = self.write(0, Vec::new()).map_err(Error::Output)?;
        let file = SegmentFile::from_bytes(Path::new("the in-memory index"), &bytes, entry.file_checksum)?;
        Ok(SegmentReader::new(file, entry)?)
    }

    /// Builds the segment in a temporary file, which is mapped and then deleted, and resets the builder.
    pub fn finish_in_temporary_file(&mut self) -> Result<SegmentReader> {
        let to_write_error = |cause| Error::Write { path: std::env::temp_dir(), cause };
        let temporary_file = tempfile::NamedTempFile::new().map_err(to_write_error)?;
        let (mut writer, entry) =
            self.write(0, io::BufWriter::new(temporary_file.as_file())).map_err(to_write_error)?;
        writer.flush().map_err(to_write_error)?;
        let file = SegmentFile::open(temporary_file.path(), entry.file_checksum)?;
        Ok(SegmentReader::new(file, entry)?)
    }
}

fn write_games(batches: &[EncodedBatch], options: SegmentOptions, writer: &mut PartWriter) -> io::Result<()> {
    moves::write_moves(&Vec::from_iter(batches.iter().map(|batch| &batch.moves)), writer)?;
    series::write_series(&Vec::from_iter(batches.iter().map(|batch| &batch.series)), writer)?;
    annotations::write_annotations(&Vec::from_iter(batches.iter().map(|batch| &batch.annotations)), options, writer)?;
    columns::write_columns(&Vec::from_iter(batches.iter().map(|batch| &batch.headers)), options, writer)
}

/// Builds each inverted index while the previous parts are written. Faulting in new pages costs as much as the work done
/// in them, so the indexes are built in sequence and each reuses the memory that the previous one freed.
fn write_games_and_indexes(
    batches: &[EncodedBatch],
    options: SegmentOptions,
    writer: &mut PartWriter,
) -> io::Result<()> {
    let games: Vec<_> = batches.iter().flat_map(|batch| batch.moves.iter_games()).collect();
    let input = IndexInput { batches, games: &games, options };
    let write_inverted_indexes = || {
        let mut write_pending: PendingParts = Box::new(|writer| write_games(batches, options, writer));
        for (_, build_index) in INVERTED_INDEXES {
            let (write_result, write_index) = join(|| write_pending(writer), || build_index(&input));
            write_result?;
            write_pending = write_index;
        }
        write_pending(writer)
    };
    // Hot positions are counted by a single thread, so that work overlaps all the rest.
    let (write_result, write_hot_positions) = join(write_inverted_indexes, || hot_counter::build_index(&input));
    write_result?;
    write_hot_positions(writer)
}
