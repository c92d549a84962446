//! Measures derived from clock and evaluation series.

use std::cell::OnceCell;

use aixq_grammar::NumberHeader;
use aixq_index_format::{Feature, with_codes};
use shakmaty::Color;

use super::Evaluator;
use crate::{
    Result,
    game::Evaluation,
    segment::{GameId, series::NO_EVALUATION, sparse_rows::SparseSeries},
    simd::{Buffer, Element, vectorized},
};

/// The value of a forced mate in centipawns. Every other evaluation is clamped to a smaller magnitude.
const MATE_CENTIPAWNS: i16 = 10_000;
/// Evaluations are clamped to this magnitude, in centipawns, before a loss is computed: the game is decided beyond it.
const DECISIVE_CENTIPAWNS: f64 = 1000.0;

/// Returns the value of `cell`, initializing it with `init` if it is empty.
fn get_or_try_init<T>(cell: &OnceCell<T>, init: impl FnOnce() -> Result<T>) -> Result<&T> {
    cell.get().map_or_else(|| init().map(|value| cell.get_or_init(|| value)), Ok)
}

impl Evaluator<'_> {
    /// Returns, at each moment, the series of the move that led to it, or `missing`.
    fn load_series<'r, T: Element + 'r>(
        &self,
        missing: T,
        read_series: impl Fn(GameId) -> aixq_index_format::Result<&'r [T]>,
    ) -> Result<Buffer<T>> {
        let mut lanes = Buffer::filled(self.batch.len(), missing);
        for (game_index, span) in self.batch.iter_spans() {
            let recorded = read_series(self.batch.game_ids[game_index])?;
            let len = recorded.len().min(span.len() - 1);
            lanes[span][1..][..len].copy_from_slice(&recorded[..len]);
        }
        Ok(lanes)
    }

    /// Calls `update` for each value of `series` with the element of `lanes` at the moment `moment_offset` after the
    /// value's move is played: 0 for the moment before the move, 1 for the moment after it.
    pub(super) fn apply_sparse_series(
        &self,
        series: SparseSeries,
        lanes: &mut [f64],
        moment_offset: usize,
        update: impl Fn(&mut f64, Option<i64>),
    ) -> Result<()> {
        if !series.is_empty() {
            for (game_index, span) in self.batch.iter_spans() {
                let move_lanes = &mut lanes[span.start + moment_offset..][..span.len() - 1];
                series.zip_row(self.batch.game_ids[game_index], move_lanes, &update)?;
            }
        }
        Ok(())
    }

    fn get_stored_evaluations(&self) -> Result<&Buffer<i16>> {
        get_or_try_init(&self.batch.evaluations, || {
            let series = self.context.segment.open_series()?;
            self.load_series(NO_EVALUATION, |game_id| series.get_evaluations(game_id))
        })
    }

    /// Returns, at each moment, the clock after the move that led to it.
    pub(super) fn get_stored_clocks(&self) -> Result<&Buffer<f64>> {
        get_or_try_init(&self.batch.clocks, || {
            let series = self.context.segment.open_series()?;
            let base = series.clocks.decode_value(1).unwrap_or(0) as f64 - 1.0;
            let mut clocks = with_codes!(series.clocks.get_codes(0..0)?, empty_codes => {
                let missing = empty_codes.first().copied().unwrap_or(0);
                let codes = self.load_series(missing, |game_id| {
                    series.clocks.get_codes_as(series.clock_offsets.get_range(game_id as usize)?)
                })?;
                self.batch.convert_lanes(
                    &codes,
                    #[inline(always)]
                    move |code| if code == 0 { f64::NAN } else { 100.0 * (base + f64::from(u64::from(code) as u32)) },
                )
            });
            self.apply_sparse_series(
                self.context.segment.open_clock_fractions()?,
                &mut clocks,
                1,
                |clock, fraction| {
                    *clock = (10.0 * *clock + fraction.unwrap_or(0) as f64) / 10.0;
                },
            )?;
            Ok(clocks)
        })
    }

    pub(super) fn compute_evaluations(&self) -> Result<Buffer<f64>> {
        Ok(self.batch.convert_lanes(
            self.get_stored_evaluations()?,
            #[inline(always)]
            |stored| {
                let limit = MATE_CENTIPAWNS
                    - i16::from(
                        (Evaluation::BLACK_MATE_THRESHOLD < stored) & (stored < Evaluation::WHITE_MATE_THRESHOLD),
                    );
                if stored == NO_EVALUATION { f64::NAN } else { stored.min(limit).max(-limit).into() }
            },
        ))
    }

    pub(super) fn compute_mate_distances(&self) -> Result<Buffer<f64>> {
        Ok(self.batch.convert_lanes(
            self.get_stored_evaluations()?,
            #[inline(always)]
            |stored| {
                let moves = Evaluation(stored).to_mate_distance().filter(|_| stored != NO_EVALUATION);
                moves.map_or(f64::NAN, |moves| 100.0 * f64::from(moves))
            },
        ))
    }

    /// A game's first moment has no evaluation, so the loss at the last moment of the preceding game is NaN.
    pub(super) fn compute_losses(&self) -> Result<Buffer<f64>> {
        let evaluations = self.compute_evaluations()?;
        let mut losses = Buffer::take_from_pool(self.batch.len());
        losses[self.batch.len() - 1] = f64::NAN;
        vectorized!(self.batch.level, {
            for (index, ((loss, before), after)) in
                losses.iter_mut().zip(evaluations.iter()).zip(&evaluations[1..]).enumerate()
            {
                let before = before.clamp(-DECISIVE_CENTIPAWNS, DECISIVE_CENTIPAWNS);
                let after = after.clamp(-DECISIVE_CENTIPAWNS, DECISIVE_CENTIPAWNS);
                *loss = if index % 2 == 0 { before - after } else { after - before };
            }
        });
        Ok(losses)
    }

    /// Returns, at each moment with a move and a best move, 1 if they are the same and otherwise 0, in hundredths.
    pub(super) fn compare_best_moves(&self) -> Result<Buffer<f64>> {
        let mut values = Buffer::filled(self.batch.len(), f64::NAN);
        self.apply_sparse_series(self.context.segment.open_best_moves()?, &mut values, 0, |value, bits| {
            *value = bits.map_or(f64::NAN, |bits| bits as f64);
        })?;
        for (value, ply) in values.iter_mut().zip(self.batch.stream.iter()).filter(|(value, _)| !value.is_nan()) {
            *value = 100.0 * f64::from(*value == f64::from(ply.bits()));
        }
        Ok(values)
    }

    /// Returns, at each moment, the clock of the side to move after its previous move.
    pub(super) fn compute_mover_clocks(&self) -> Result<Buffer<f64>> {
        let mut clocks = Buffer::take_from_pool(self.batch.len());
        clocks[1..].copy_from_slice(&self.get_stored_clocks()?[..self.batch.len() - 1]);
        self.batch.first_moments.iter().for_each(|index| clocks[index] = f64::NAN);
        Ok(clocks)
    }

    pub(super) fn compute_side_clocks(&self, side: Color) -> Result<Buffer<f64>> {
        // A side's clock after its move applies to the next two moments.
        let stored = self.get_stored_clocks()?;
        let mut clocks = Buffer::take_from_pool(self.batch.len());
        let parity = side.fold_wb(1, 0);
        clocks[self.batch.len() - 1] = stored[self.batch.len() - 1];
        vectorized!(self.batch.level, {
            for (pair, [after_move, _]) in
                clocks[parity..].as_chunks_mut().0.iter_mut().zip(stored[parity..].as_chunks().0)
            {
                *pair = [*after_move; 2];
            }
        });
        self.batch.first_moments.iter().for_each(|index| clocks[index] = f64::NAN);
        Ok(clocks)
    }

    /// Returns the increment of the side to move at each moment.
    fn compute_increments(&self) -> Result<Buffer<f64>> {
        let batch = self.batch;
        let mut increments = self.context.read_header_values(NumberHeader::TimeIncrement, batch.game_ids)?;
        increments.iter_mut().for_each(|increment| *increment = increment.max(0.0));
        if self.context.segment.has_feature(Feature::ExactTimes) {
            return Ok(batch.interleave_by_turn(&increments, &increments));
        }
        // Format 1 stores no time spent. A side whose first clock is at most half the initial time has gone berserk.
        let after = &self.get_stored_clocks()?[1..];
        let initial = self.context.read_header_values(NumberHeader::TimeInitial, batch.game_ids)?;
        let get_increments = |parity: usize| {
            let get_increment = |(game_index, span): (usize, std::ops::Range<usize>)| {
                let first_clock = after[span.start..span.end - 1].get((span.start + parity) % 2);
                let is_berserk = first_clock.is_some_and(|clock| 2.0 * clock <= initial[game_index]);
                if is_berserk { 0.0 } else { increments[game_index] }
            };
            batch.iter_spans().map(get_increment).collect::<Vec<_>>()
        };
        Ok(batch.interleave_by_turn(&get_increments(0), &get_increments(1)))
    }

    pub(super) fn compute_time_spent(&self) -> Result<Buffer<f64>> {
        let batch = self.batch;
        let segment = self.context.segment;
        let after = &self.get_stored_clocks()?[1..];
        let mut spent = self.compute_increments()?;
        spent[batch.len() - 1] = f64::NAN;
        vectorized!(batch.level, {
            for ((spent, before), after) in spent[2..].iter_mut().zip(after.iter()).zip(&after[2..]) {
                let elapsed = before + *spent - after;
                *spent = if elapsed < 0.0 { 0.0 } else { elapsed };
            }
        });
        batch.iter_spans().for_each(|(_, span)| spent[span].iter_mut().take(2).for_each(|value| *value = f64::NAN));
        if segment.has_fractional_times()? {
            // Milliseconds are inexact in hundredths, so their differences have rounding errors.
            vectorized!(batch.level, {
                spent.iter_mut().for_each(|value| *value = (10.0 * *value).round_ties_even() / 10.0)
            });
        }
        self.apply_sparse_series(segment.open_time_spent()?, &mut spent, 0, |value, milliseconds| {
            *value = milliseconds.map_or(f64::NAN, |milliseconds| milliseconds as f64 / 10.0);
        })?;
        Ok(spent)
    }
}
