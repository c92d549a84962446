//! Writes a copy of a segment in which games have other series or annotations. The parts that depend only on the moves
//! and the headers are copied, which is several times faster than building them.

use std::io::{self, Write};

use aixq_index_format::{PartId, RawPart, Result, SegmentEntry, SegmentWriter};

use super::{
    EncodedBatch, SegmentOptions, SegmentReader, annotations, facts,
    flags::encode_flags,
    index_input::{IndexInput, PartWriter},
    series,
};
use crate::game::Game;

/// The parts that depend on series or annotations.
const REBUILT_PARTS: [PartId; 11] = [
    PartId::Clocks,
    PartId::ClockOffsets,
    PartId::ClockFractions,
    PartId::TimeSpent,
    PartId::Evaluations,
    PartId::EvaluationOffsets,
    PartId::BestMoves,
    PartId::Annotations,
    PartId::Depths,
    PartId::Flags,
    PartId::Facts,
];

/// Consecutive games of a [`SegmentPatch`].
#[derive(Default)]
pub(crate) struct PatchBatch {
    /// It has no headers.
    games: EncodedBatch,
    flags: Vec<Option<i64>>,
}

impl PatchBatch {
    pub fn add_game(&mut self, game: &Game) {
        self.games.moves.add_game(game);
        self.games.series.add_game(game);
        self.games.annotations.add_game(game);
        self.flags.push(encode_flags(game));
    }
}

/// All games of a segment, in their new state.
pub(crate) struct SegmentPatch<'a> {
    source: &'a SegmentReader,
    copied_parts: Vec<RawPart<'a>>,
    batches: Vec<EncodedBatch>,
    flags: Vec<Option<i64>>,
}

impl SegmentPatch<'_> {
    /// `source` must have the features of a new segment with posting lists.
    pub fn new(source: &SegmentReader) -> Result<SegmentPatch<'_>> {
        let copied_parts = source.file.read_parts_except(&REBUILT_PARTS)?;
        Ok(SegmentPatch { source, copied_parts, batches: Vec::new(), flags: Vec::new() })
    }

    pub fn push_batch(&mut self, batch: PatchBatch) {
        self.batches.push(batch.games);
        self.flags.extend(batch.flags);
    }

    /// Writes the segment using the current rayon pool. The result has the `build_memory` of the source.
    pub fn write<W: Write + Send>(
        &self,
        segment_id: u64,
        options: SegmentOptions,
        mut output: W,
    ) -> io::Result<(W, SegmentEntry)> {
        let batches = &self.batches;
        let games = Vec::from_iter(batches.iter().flat_map(|batch| batch.moves.iter_games()));
        let mut writer: PartWriter = SegmentWriter::new(&mut output);
        let (copy_result, write_facts) = rayon::join(
            || self.copied_parts.iter().try_for_each(|part| writer.write_raw_part(part)),
            || facts::build_index(&IndexInput { batches, games: &games, options }),
        );
        copy_result?;
        write_facts(&mut writer)?;
        series::write_series(&Vec::from_iter(batches.iter().map(|batch| &batch.series)), &mut writer)?;
        let annotation_batches = Vec::from_iter(batches.iter().map(|batch| &batch.annotations));
        annotations::write_annotations(&annotation_batches, options, &mut writer)?;
        writer.write_integer_column(PartId::Flags, self.flags.iter().copied())?;
        let (_, file_checksum) = writer.finish()?;
        let source = &self.source.entry;
        let entry = SegmentEntry {
            id: segment_id,
            game_count: source.game_count,
            ply_count: source.ply_count,
            build_memory: source.build_memory,
            file_checksum,
            features: source.features.clone(),
            match_lists: Vec::new(),
        };
        Ok((output, entry))
    }
}
