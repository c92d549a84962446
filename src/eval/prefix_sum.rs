//! Segmented prefix sums over bytes, which restart at each game.

use fearless_simd::{Level, prelude::*, u8x64};

use super::Moments;
use crate::simd::{Buffer, expand_bitmask, vectorized};

/// The game boundaries of an array, precomputed for prefix sums over it.
pub(super) struct SegmentedPrefixSum {
    level: Level,
    game_starts: Moments,
    /// For each lane, the lane at which its game starts if that is in the same block of 64, and 255 otherwise.
    start_lanes: Buffer<u8>,
}

impl SegmentedPrefixSum {
    pub fn new(level: Level, game_starts: Moments) -> SegmentedPrefixSum {
        let mut start_lanes = Buffer::take_from_pool(64 * game_starts.words().len());
        vectorized!(level, simd => {
            let lane_numbers = u8x64::from_fn(simd, |lane| lane as u8 + 1);
            for (start_lanes, &game_starts) in start_lanes.as_blocks_mut().iter_mut().zip(game_starts.words()) {
                let start_numbers = lane_numbers & expand_bitmask(simd, game_starts, 0xff);
                let latest = scan_prefix(start_numbers, #[inline(always)] |left, right| left.max(right));
                (latest - 1).store_array(start_lanes);
            }
        });
        SegmentedPrefixSum { level, game_starts, start_lanes }
    }

    /// Replaces each delta in `lanes` with `initial` plus all earlier deltas of its game (an exclusive prefix sum).
    pub fn accumulate(&self, lanes: &mut Buffer<u8>, initial: u8) {
        vectorized!(self.level, simd => {
            let initial = u8x64::splat(simd, initial);
            let mut carry = 0u8;
            let blocks = lanes.as_blocks_mut().iter_mut().zip(self.start_lanes.as_blocks());
            for ((lanes, start_lanes), &game_starts) in blocks.zip(self.game_starts.words()) {
                let deltas = u8x64::load_array_ref(simd, lanes);
                let last_delta = lanes[63];
                let start_lanes = u8x64::load_array_ref(simd, start_lanes);
                let sums = scan_prefix(deltas, #[inline(always)] |left, right| left + right) - deltas;
                let starts_in_block = start_lanes.simd_lt(64);
                let block_sums = starts_in_block.select(sums - sums.swizzle_dyn(start_lanes) + initial, sums);
                starts_in_block.select(block_sums, block_sums + carry).store_array(lanes);
                carry = block_sums[63].wrapping_add(last_delta).wrapping_add(if game_starts == 0 { carry } else { 0 });
            }
        });
    }
}

/// Computes the inclusive prefix scan of `lanes` under `fold`, whose identity element must be 0.
#[inline(always)]
fn scan_prefix<S: Simd>(mut lanes: u8x64<S>, fold: impl Fn(u8x64<S>, u8x64<S>) -> u8x64<S>) -> u8x64<S> {
    // Scan within each 16-byte block first, where shifts are fast on every CPU; then add the totals of the preceding
    // blocks.
    let zero = u8x64::splat(lanes.simd, 0);
    lanes = fold(lanes, zero.slide_within_blocks::<15>(lanes));
    lanes = fold(lanes, zero.slide_within_blocks::<14>(lanes));
    lanes = fold(lanes, zero.slide_within_blocks::<12>(lanes));
    lanes = fold(lanes, zero.slide_within_blocks::<8>(lanes));
    let totals = lanes.swizzle_dyn_within_blocks(zero + 15);
    let adjacent_totals = fold(totals.shift_elements_right::<16>(0), totals.shift_elements_right::<32>(0));
    fold(fold(lanes, totals.shift_elements_right::<48>(0)), adjacent_totals)
}
