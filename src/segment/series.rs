//! Per-ply series (clocks, evaluations and best moves), stored as one variable-length row for each game.
//!
//! Clocks are whole seconds. Only games that need them have a row of fractions or of the time spent on each ply.

use std::io::{self, Write};

use aixq_grammar::SeriesKind;
use aixq_index_format::{IntegerColumn, Offsets, Part, PartId, Result, SegmentWriter, with_codes};

use super::{
    GameId, SegmentReader,
    sparse_rows::{self, SparseRowBuffer, SparseSeries},
};
use crate::game::{Evaluation, Game, Ply};

/// The sentinel for a missing evaluation. It is the code of a mate in 512, which is therefore stored as a mate in 511.
pub(crate) const NO_EVALUATION: i16 = Evaluation::WHITE_MATE_THRESHOLD;
const NO_CLOCK: u32 = u32::MAX;

/// The clocks and evaluations of a batch of games.
#[derive(Clone, Default)]
pub(super) struct SeriesBatch {
    clocks: Vec<u32>,
    clock_fractions: SparseRowBuffer<Option<u16>>,
    /// In milliseconds, with -1 for a missing value. Only for games in which the plain formula may be wrong.
    pub time_spent: SparseRowBuffer<i64>,
    evaluations: Vec<i16>,
    best_moves: SparseRowBuffer<Option<Ply>>,
    /// For each game, its clock count and evaluation count.
    pub lengths: Vec<[usize; 2]>,
}

/// Truncates `values` to `ply_count` and removes trailing `None`s.
fn trim_trailing_nulls<T>(values: &[Option<T>], ply_count: usize) -> &[Option<T>] {
    &values[..values.iter().take(ply_count).rposition(Option::is_some).map_or(0, |last_index| last_index + 1)]
}

impl SeriesBatch {
    pub fn add_game(&mut self, game: &Game) {
        let clocks = trim_trailing_nulls(&game.clocks, game.plies.len());
        let evaluations = trim_trailing_nulls(&game.evaluations, game.plies.len());
        self.clocks.extend(clocks.iter().map(|clock| clock.unwrap_or(NO_CLOCK)));
        self.evaluations.extend(evaluations.iter().map(|evaluation| {
            evaluation.map_or(NO_EVALUATION, |Evaluation(value)| value + i16::from(value == NO_EVALUATION))
        }));
        self.lengths.push([clocks.len(), evaluations.len()]);
        self.clock_fractions.push_row(|row| row.extend_from_slice(&game.annotations.main_line.clock_fractions));
        self.best_moves.push_row(|row| row.extend_from_slice(&game.best_moves));
        self.time_spent.push_row(|row| {
            if !game.has_plain_time_spent() {
                row.extend(
                    game.compute_time_spent().into_iter().map(|spent| spent.map_or(-1, |spent| spent.0.cast_signed())),
                );
            }
        });
    }

    pub fn estimate_memory(&self) -> usize {
        4 * self.clocks.capacity()
            + 2 * self.evaluations.capacity()
            + 16 * self.lengths.capacity()
            + self.clock_fractions.estimate_memory()
            + self.best_moves.estimate_memory()
            + self.time_spent.estimate_memory()
    }
}

pub(super) fn write_series(batches: &[&SeriesBatch], writer: &mut SegmentWriter<impl Write>) -> io::Result<()> {
    let batches = batches.iter();
    let iter_lengths =
        |kind: SeriesKind| batches.clone().flat_map(|batch| &batch.lengths).map(move |lengths| lengths[kind as usize]);
    if batches.clone().any(|batch| !batch.clocks.is_empty()) {
        writer.write_offsets(PartId::ClockOffsets, iter_lengths(SeriesKind::Clocks))?;
        let clocks = batches.clone().flat_map(|batch| &batch.clocks);
        writer
            .write_integer_column(PartId::Clocks, clocks.map(|&clock| (clock != NO_CLOCK).then_some(clock.into())))?;
    }
    if batches.clone().any(|batch| !batch.evaluations.is_empty()) {
        writer.write_offsets(PartId::EvaluationOffsets, iter_lengths(SeriesKind::Evaluations))?;
        writer.write_part(PartId::Evaluations, |part| {
            batches.clone().try_for_each(|batch| part.push(&batch.evaluations[..]))
        })?;
    }
    let fractions = batches.clone().map(|batch| &batch.clock_fractions);
    sparse_rows::write_series(PartId::ClockFractions, fractions, |fraction| fraction.map(i64::from), writer)?;
    let best_moves = batches.clone().map(|batch| &batch.best_moves);
    sparse_rows::write_series(PartId::BestMoves, best_moves, |ply| ply.map(|ply| ply.bits().into()), writer)?;
    let time_spent = batches.map(|batch| &batch.time_spent);
    sparse_rows::write_series(PartId::TimeSpent, time_spent, |spent| (spent >= 0).then_some(spent), writer)
}

/// Reads the clocks and evaluations of a segment.
#[derive(Clone, Copy)]
pub(crate) struct SeriesReader<'a> {
    pub clock_offsets: Offsets<'a>,
    pub clocks: IntegerColumn<'a>,
    evaluation_offsets: Offsets<'a>,
    evaluations: Part<'a>,
    best_moves: SparseSeries<'a>,
}

impl SegmentReader {
    pub fn open_series(&self) -> Result<SeriesReader<'_>> {
        Ok(SeriesReader {
            clock_offsets: Offsets(self.file.get_part(PartId::ClockOffsets)?),
            clocks: IntegerColumn::new(self.file.get_part(PartId::Clocks)?)?,
            evaluation_offsets: Offsets(self.file.get_part(PartId::EvaluationOffsets)?),
            evaluations: self.file.get_part(PartId::Evaluations)?,
            best_moves: self.open_best_moves()?,
        })
    }

    /// Opens the engine's move at each moment. [`decode_best_move`] converts a value.
    pub fn open_best_moves(&self) -> Result<SparseSeries<'_>> {
        self.open_sparse_series(PartId::BestMoves)
    }

    /// Opens the milliseconds that each clock has beyond whole seconds.
    pub fn open_clock_fractions(&self) -> Result<SparseSeries<'_>> {
        self.open_sparse_series(PartId::ClockFractions)
    }

    /// Whether any clock or increment has a fraction of a second.
    pub fn has_fractional_times(&self) -> Result<bool> {
        Ok(!self.open_clock_fractions()?.is_empty() || !self.file.get_part(PartId::ExactTimeIncrement)?.is_empty())
    }

    /// Opens the milliseconds spent on each ply. For a game without a row, they are the mover's previous clock plus the
    /// increment minus the clock, and at least 0.
    pub fn open_time_spent(&self) -> Result<SparseSeries<'_>> {
        self.open_sparse_series(PartId::TimeSpent)
    }

    /// Whether any game in the segment has series of `kind`. Recorded move times count as clocks.
    pub fn has_series(&self, kind: SeriesKind) -> Result<bool> {
        let has_part = |id| self.file.get_part(id).map(|part| !part.is_empty());
        match kind {
            SeriesKind::Clocks => Ok(has_part(PartId::Clocks)? || has_part(PartId::TimeSpent)?),
            SeriesKind::Evaluations => has_part(PartId::Evaluations),
            SeriesKind::BestMoves => has_part(PartId::BestMoves),
        }
    }
}

#[inline]
pub(crate) fn decode_best_move(value: Option<i64>) -> Option<Ply> {
    value.map(|bits| zerocopy::transmute!(bits as u16)).filter(|ply: &Ply| ply.is_move())
}

impl<'a> SeriesReader<'a> {
    /// Returns the evaluation after each ply of game `game_id`, with [`NO_EVALUATION`] for missing values.
    #[inline(always)]
    pub fn get_evaluations(&self, game_id: GameId) -> Result<&'a [i16]> {
        self.evaluations.get(self.evaluation_offsets.get_range(game_id as usize)?)
    }

    pub fn read(&self, game_id: GameId, game: &mut Game) -> Result<()> {
        game.clocks.clear();
        with_codes!(self.clocks.get_codes(self.clock_offsets.get_range(game_id as usize)?)?, codes => {
            game.clocks.extend(codes.iter().map(|&code| self.clocks.decode_value(code.into()).map(|clock| clock as u32)));
        });
        game.evaluations.clear();
        let evaluations = self.get_evaluations(game_id)?.iter();
        game.evaluations.extend(evaluations.map(|&value| (value != NO_EVALUATION).then_some(Evaluation(value))));
        game.best_moves.clear();
        if !self.best_moves.is_empty() {
            game.best_moves.resize(self.best_moves.get_row_len(game_id)?, None);
            self.best_moves.zip_row(game_id, &mut game.best_moves, |ply, value| *ply = decode_best_move(value))?;
        }
        Ok(())
    }
}
