//! Material predicates, evaluated once per material interval: a range of moments without a capture or a promotion.
//!
//! An interval averages four or five moments, which outweighs the cost of compressing and expanding when a predicate
//! has several counts.

use fearless_simd::{mask8x64, prelude::*, u8x64};

use super::{Batch, Moments, batch::MaterialIntervals, prefix_sum::SegmentedPrefixSum};
use crate::{
    plan::{MoveKinds, MovePredicate, PieceSquareSum, Predicate},
    simd::{Buffer, expand_bitmask, splat_by_side, vectorized},
};

/// Flags in an interval's terminator byte, above the six bits that index the capture delta table.
const PROMOTION_FLAG: u8 = 0x40;
const GAME_END_FLAG: u8 = 0x80;

impl Batch<'_> {
    /// Returns the moments at which all of the material `predicates` are true.
    pub(super) fn evaluate_material(&self, predicates: &[Predicate]) -> Moments {
        let intervals = self.material_intervals.get_or_init(|| self.build_material_intervals());
        let all_intervals = Moments(Buffer::filled(intervals.terminators.len() / 64, u64::MAX));
        let matched = predicates
            .iter()
            .fold(all_intervals, |selection, predicate| self.evaluate_on_intervals(intervals, predicate, selection));

        let mut flags = Buffer::take_from_pool(intervals.terminators.len() + 64);
        let mut starts = intervals.starts.clone();
        vectorized!(self.level, simd => {
            for (flags, &matched) in flags.as_blocks_mut().iter_mut().zip(matched.words()) {
                expand_bitmask(simd, matched, 1).store_array(flags);
            }
            let mut interval_index = 0;
            for word in starts.0.iter_mut() {
                let flags = u8x64::from_slice(simd, &flags[interval_index..interval_index + 64])
                    .expand(mask8x64::from_bitmask(simd, *word));
                interval_index += word.count_ones() as usize;
                *word = flags.simd_ne(0).to_bitmask();
            }
        });
        starts.fill_forward(&(self.all_moments.clone() - &intervals.starts))
    }

    fn evaluate_on_intervals(
        &self,
        intervals: &MaterialIntervals,
        predicate: &Predicate,
        selection: Moments,
    ) -> Moments {
        match predicate {
            _ if selection.is_empty() => selection,
            Predicate::And(predicates) => predicates
                .iter()
                .fold(selection, |selection, predicate| self.evaluate_on_intervals(intervals, predicate, selection)),
            Predicate::Or(predicates) => {
                let unmatched = predicates.iter().fold(selection.clone(), |unmatched, predicate| {
                    unmatched.clone() - &self.evaluate_on_intervals(intervals, predicate, unmatched)
                });
                selection - &unmatched
            }
            Predicate::Not(predicate) => {
                selection.clone() - &self.evaluate_on_intervals(intervals, predicate, selection)
            }
            Predicate::SumInRange(sum, range) => {
                selection & &self.select_in_range(&self.compute_interval_sums(intervals, sum, *range.start()), range)
            }
            _ => selection,
        }
    }

    fn compute_interval_sums(&self, intervals: &MaterialIntervals, sum: &PieceSquareSum, bias: i32) -> Buffer<u8> {
        let table = sum.build_capture_deltas();
        let mut lanes = Buffer::take_from_pool(intervals.terminators.len());
        vectorized!(self.level, simd => {
            let table = u8x64::load_array_ref(simd, &table);
            for (lanes, terminators) in lanes.as_blocks_mut().iter_mut().zip(intervals.terminators.as_blocks()) {
                table.swizzle_dyn(u8x64::load_array_ref(simd, terminators) & 63).store_array(lanes);
            }
        });
        intervals
            .promotions
            .iter()
            .for_each(|&(interval_index, index)| lanes[interval_index] = self.compute_delta(sum, index));
        let game_offsets: Vec<usize> =
            intervals.first_intervals.iter().take_while(|_| !self.custom_starts.is_empty()).collect();
        self.accumulate_deltas(&intervals.prefix_sum, sum, bias, lanes, |game_index| {
            game_offsets[game_index]..game_offsets[game_index + 1]
        })
    }

    fn build_material_intervals(&self) -> MaterialIntervals {
        let promotions = self.select_moves(&MovePredicate { kinds: MoveKinds::PROMOTION, ..MovePredicate::ANY });
        let mut ends = promotions.clone() | &self.last_moments;
        let mut terminators = Buffer::take_from_pool(self.len() + 64);
        let mut interval_count = 0;
        vectorized!(self.level, simd => {
            let masks = promotions.words().iter().zip(self.last_moments.words());
            let blocks = ends.0.iter_mut().zip(self.get_effects().captured.as_blocks());
            for ((ends, captured), (&promotion_bits, &last_bits)) in blocks.zip(masks) {
                let captured = u8x64::load_array_ref(simd, captured);
                *ends |= captured.simd_ne(0).to_bitmask();
                let terminator = captured
                    | splat_by_side(simd, 0, 32)
                    | expand_bitmask(simd, promotion_bits, PROMOTION_FLAG)
                    | expand_bitmask(simd, last_bits, GAME_END_FLAG);
                terminator
                    .compress(mask8x64::from_bitmask(simd, *ends))
                    .store_slice(&mut terminators[interval_count..interval_count + 64]);
                interval_count += ends.count_ones() as usize;
            }
        });
        terminators.truncate((interval_count + 1).next_multiple_of(64));
        terminators[interval_count..].fill(0);

        let mut first_intervals = self.select_flagged(&terminators, GAME_END_FLAG).shift_left(1);
        first_intervals.insert_if(0, true);
        MaterialIntervals {
            starts: self.select_next(&ends) | &self.first_moments,
            promotions: self.select_flagged(&terminators, PROMOTION_FLAG).iter().zip(promotions.iter()).collect(),
            prefix_sum: SegmentedPrefixSum::new(self.level, first_intervals.clone()),
            terminators,
            first_intervals,
        }
    }

    fn select_flagged(&self, lanes: &Buffer<u8>, flag: u8) -> Moments {
        let mut flagged = Buffer::take_from_pool(lanes.len() / 64);
        vectorized!(self.level, simd => {
            for (flagged, lanes) in flagged.iter_mut().zip(lanes.as_blocks()) {
                *flagged = (u8x64::load_array_ref(simd, lanes) & flag).simd_ne(0).to_bitmask();
            }
        });
        Moments(flagged)
    }
}
