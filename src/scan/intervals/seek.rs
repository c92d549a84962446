//! The seek operation of each operator.

use std::hint::select_unpredictable;

use aixq_index_format::intervals::LaneInterval;
use fearless_simd::{Level, mask8x64, prelude::*, u8x64};

use super::{
    block::{ExpandedBlock, Lanes, LayerView, NO_PLY, VECTOR_COUNT},
    program::{IntervalProgram, Operator},
};
use crate::{Result, plan::PlyOffsets, simd::vectorized};

/// A bit for each vector of a block.
pub(super) type VectorMask = u16;

/// The outcome of a seek, for the vectors that it covered.
#[derive(Clone, Copy, Default)]
pub(super) struct Progress {
    /// The vectors in which a lane advanced to a ply other than [`NO_PLY`].
    advanced: VectorMask,
    /// Includes every vector that has a lane other than [`NO_PLY`].
    pub live: VectorMask,
}

/// Evaluates the operators of a program, one block at a time.
pub(super) struct Seeker<'a> {
    level: Level,
    program: &'a IntervalProgram<'a>,
    pub block_index: usize,
    /// For each list of the program, the block that was read last.
    blocks: Vec<ExpandedBlock<'a>>,
}

/// Replaces each vector of `lanes` that is in `selection` with the result of `update`, which also gets its index.
#[inline(always)]
fn update_lanes<S: Simd>(
    simd: S,
    lanes: &mut Lanes,
    mut selection: VectorMask,
    update: impl Fn(usize, u8x64<S>) -> u8x64<S>,
) -> Progress {
    let mut progress = Progress::default();
    while selection != 0 {
        let index = selection.trailing_zeros() as usize % VECTOR_COUNT;
        selection &= selection - 1;
        let plies = lanes.load(simd, index);
        let new_plies = update(index, plies);
        new_plies.store_array(&mut lanes.0[index]);
        let is_exhausted = new_plies.simd_eq(NO_PLY);
        progress.advanced |= VectorMask::from(!(is_exhausted | new_plies.simd_eq(plies)).all_true()) << index;
        progress.live |= VectorMask::from(!is_exhausted.all_true()) << index;
    }
    progress
}

/// Advances `plies` into the intervals `starts..ends`, or to [`NO_PLY`].
#[inline(always)]
fn seek_interval<S: Simd>(simd: S, plies: u8x64<S>, starts: u8x64<S>, ends: u8x64<S>) -> u8x64<S> {
    let next = plies.max(starts);
    next.simd_ge(ends).select(u8x64::splat(simd, NO_PLY), next)
}

/// Adds `offset` to each lane, saturating at 0 and at [`NO_PLY`]. A lane that is [`NO_PLY`] stays so.
#[inline(always)]
fn add_offset<S: Simd>(simd: S, plies: u8x64<S>, offset: i16) -> u8x64<S> {
    let increment = u8x64::splat(simd, offset.max(0) as u8);
    let decrement = u8x64::splat(simd, (-offset).max(0) as u8);
    plies.simd_eq(NO_PLY).select(plies, plies.saturating_add(increment).saturating_sub(decrement))
}

impl<'a> Seeker<'a> {
    pub fn new(level: Level, program: &'a IntervalProgram<'a>) -> Seeker<'a> {
        Seeker { level, program, block_index: 0, blocks: program.slots.iter().map(|_| ExpandedBlock::new()).collect() }
    }

    /// Advances each lane in the vectors of `selection` to the first ply, at or after its current one, at which
    /// `operator` is true. Other vectors are left unchanged.
    pub fn seek(&mut self, operator: &Operator, lanes: &mut Lanes, selection: VectorMask) -> Result<Progress> {
        if selection == 0 {
            return Ok(Progress::default());
        }
        let level = self.level;
        Ok(match operator {
            Operator::Constant(true) => Progress { advanced: 0, live: selection },
            Operator::Constant(false) => self.seek(&Operator::Plies(0..0), lanes, selection)?,
            Operator::Key { list_index, is_negated: false } => {
                seek_key(level, self.load_block(*list_index)?, lanes, selection)
            }
            Operator::Key { list_index, is_negated: true } => {
                seek_negated_key(level, self.load_block(*list_index)?, lanes, selection)
            }
            Operator::Games { set_index, is_negated } => {
                let words = &self.program.game_sets[*set_index].words[self.block_index * VECTOR_COUNT..];
                let inversion = if *is_negated { u64::MAX } else { 0 };
                vectorized!(level, simd => update_lanes(simd, lanes, selection, #[inline(always)] |index, plies| {
                    mask8x64::from_bitmask(simd, words[index] ^ inversion).select(plies, u8x64::splat(simd, NO_PLY))
                }))
            }
            Operator::Turn(side) => {
                let parity: u8 = side.fold_wb(0, 1);
                vectorized!(level, simd => update_lanes(simd, lanes, selection, #[inline(always)] |_, plies| {
                    plies.saturating_add((plies ^ parity) & 1)
                }))
            }
            Operator::Plies(range) => {
                vectorized!(level, simd => update_lanes(simd, lanes, selection, #[inline(always)] |_, plies| {
                    seek_interval(simd, plies, u8x64::splat(simd, range.start), u8x64::splat(simd, range.end))
                }))
            }
            Operator::And { operands, monotone_count } => {
                let (monotone, others) = operands.split_at(*monotone_count);
                let mut progress = Progress { advanced: 0, live: selection };
                for operand in monotone {
                    let operand_progress = self.seek(operand, lanes, progress.live)?;
                    progress = Progress { advanced: progress.advanced | operand_progress.advanced, ..operand_progress };
                }
                self.seek_fixed_point(others, lanes, progress)?
            }
            Operator::Or(operands) => self.seek_union(operands, lanes, selection)?,
            Operator::Within(operand, offsets) => {
                let mut occurrences = self.shift_lanes(lanes, selection, offsets.min);
                self.seek(operand, &mut occurrences, selection)?;
                self.advance_to(lanes, selection, &occurrences, -offsets.max)
            }
            Operator::NotWithin { operand, complement, offsets } => {
                self.seek_absence([operand, complement], *offsets, lanes, selection)?
            }
        })
    }

    /// Returns the current block of a list, which is read on first use.
    fn load_block(&mut self, list_index: usize) -> Result<&ExpandedBlock<'a>> {
        let block = &mut self.blocks[list_index];
        block.load(self.level, &self.program.lists, self.program.slots[list_index], self.block_index)?;
        Ok(block)
    }

    /// Seeks `operands` in turn until all of them are true in every lane.
    fn seek_fixed_point(
        &mut self,
        operands: &[Operator],
        lanes: &mut Lanes,
        mut progress: Progress,
    ) -> Result<Progress> {
        // For each operand, the vectors in which a lane has advanced since the last seek of that operand.
        let mut stale_vectors = vec![progress.live; operands.len()];
        while stale_vectors.iter().any(|stale| stale & progress.live != 0) {
            for (index, operand) in operands.iter().enumerate() {
                let pending = stale_vectors[index] & progress.live;
                let Progress { advanced, live } = self.seek(operand, lanes, pending)?;
                progress.advanced |= advanced;
                progress.live &= live | !pending;
                stale_vectors.iter_mut().for_each(|stale| *stale |= advanced);
                stale_vectors[index] = 0;
            }
        }
        Ok(progress)
    }

    fn seek_union(&mut self, operands: &[Operator], lanes: &mut Lanes, selection: VectorMask) -> Result<Progress> {
        let mut minimum = Lanes::EMPTY;
        for operand in operands {
            let mut operand_lanes = lanes.clone();
            self.seek(operand, &mut operand_lanes, selection)?;
            vectorized!(self.level, {
                for (minimum, &ply) in minimum.0.as_flattened_mut().iter_mut().zip(operand_lanes.0.as_flattened()) {
                    *minimum = ply.min(*minimum);
                }
            });
        }
        Ok(self.advance_to(lanes, selection, &minimum, 0))
    }

    /// Advances each lane until `operand` is true at none of `offsets`, by skipping one run of `operand` at a time.
    fn seek_absence(
        &mut self,
        [operand, complement]: [&Operator; 2],
        offsets: PlyOffsets,
        lanes: &mut Lanes,
        selection: VectorMask,
    ) -> Result<Progress> {
        let mut progress = Progress { advanced: 0, live: selection };
        let mut occurrences = self.shift_lanes(lanes, selection, offsets.min);
        let mut pending = selection;
        while pending != 0 {
            self.seek(operand, &mut occurrences, pending)?;
            // A lane whose next occurrence is past its window is final.
            pending = vectorized!(self.level, simd => {
                update_lanes(simd, &mut occurrences, pending, #[inline(always)] |index, occurrences| {
                    let window_ends = add_offset(simd, lanes.load(simd, index), offsets.max);
                    let is_before_game = lanes.load(simd, index).simd_lt((-offsets.max).max(0) as u8);
                    (occurrences.simd_gt(window_ends) | is_before_game).select(u8x64::splat(simd, NO_PLY), occurrences)
                })
            })
            .live;
            let mut run_ends = occurrences.clone();
            self.seek(complement, &mut run_ends, pending)?;
            let step_progress = vectorized!(self.level, simd => {
                update_lanes(simd, lanes, pending, #[inline(always)] |index, plies| {
                    let is_final = occurrences.load(simd, index).simd_eq(NO_PLY);
                    is_final.select(plies, add_offset(simd, run_ends.load(simd, index), -offsets.min))
                })
            });
            progress.advanced |= step_progress.advanced;
            // The window of each lane that advanced starts at the end of the run.
            pending = step_progress.advanced;
            occurrences = run_ends;
        }
        Ok(progress)
    }

    fn shift_lanes(&self, lanes: &Lanes, selection: VectorMask, offset: i16) -> Lanes {
        let mut shifted = lanes.clone();
        vectorized!(self.level, simd => {
            update_lanes(simd, &mut shifted, selection, #[inline(always)] |_, plies| add_offset(simd, plies, offset));
        });
        shifted
    }

    /// Advances each lane to at least its value in `targets` plus `offset`.
    fn advance_to(&self, lanes: &mut Lanes, selection: VectorMask, targets: &Lanes, offset: i16) -> Progress {
        vectorized!(self.level, simd => update_lanes(simd, lanes, selection, #[inline(always)] |index, plies| {
            plies.max(add_offset(simd, targets.load(simd, index), offset))
        }))
    }
}

fn seek_key(level: Level, block: &ExpandedBlock, lanes: &mut Lanes, selection: VectorMask) -> Progress {
    let first_layer = block.get_layer(0);
    vectorized!(level, simd => {
        if !block.has_later_intervals() {
            return update_lanes(simd, lanes, selection, #[inline(always)] |index, plies| {
                let [starts, ends] = first_layer.load(simd, index);
                seek_interval(simd, plies, starts, ends)
            });
        }
        let mut overflow_starts = Lanes::EMPTY;
        // In reverse order, the earliest interval that has not ended is written last.
        for LaneInterval { lane, start, end } in block.iter_overflow().rev() {
            let target = &mut overflow_starts.0.as_flattened_mut()[usize::from(lane)];
            *target = select_unpredictable(lanes.0.as_flattened()[usize::from(lane)] < end, start, *target);
        }
        let second_layer = block.get_layer(1);
        update_lanes(simd, lanes, selection, #[inline(always)] |index, plies| {
            let mut next_starts = overflow_starts.load(simd, index);
            for layer in [second_layer, first_layer] {
                let [starts, ends] = layer.load(simd, index);
                next_starts = plies.simd_ge(ends).select(next_starts, starts);
            }
            plies.max(next_starts)
        })
    })
}

/// Advances the `plies` that are within an interval of `layer` to its end.
#[inline(always)]
fn skip_interval<S: Simd>(simd: S, plies: u8x64<S>, layer: LayerView, vector_index: usize) -> u8x64<S> {
    let [starts, ends] = layer.load(simd, vector_index);
    plies.simd_ge(starts).select(plies.max(ends), plies)
}

fn seek_negated_key(level: Level, block: &ExpandedBlock, lanes: &mut Lanes, selection: VectorMask) -> Progress {
    let first_layer = block.get_layer(0);
    let second_layer = block.get_layer(1);
    let mut progress = vectorized!(level, simd => {
        if !block.has_later_intervals() {
            return update_lanes(simd, lanes, selection, #[inline(always)] |index, plies| {
                skip_interval(simd, plies, first_layer, index)
            });
        }
        update_lanes(simd, lanes, selection, #[inline(always)] |index, plies| {
            skip_interval(simd, skip_interval(simd, plies, first_layer, index), second_layer, index)
        })
    });
    for LaneInterval { lane, start, end } in block.iter_overflow() {
        let ply = &mut lanes.0.as_flattened_mut()[usize::from(lane)];
        let is_inside = (start <= *ply) & (*ply < end) & (selection >> (lane / 64) & 1 == 1);
        *ply = select_unpredictable(is_inside, end, *ply);
        progress.advanced |= VectorMask::from(is_inside) << (lane / 64);
    }
    progress
}
