//! Evaluates a piece-square sum over a batch: a table lookup gives the delta of each move, and a prefix sum gives the
//! value.

use std::ops::{Range, RangeInclusive};

use fearless_simd::{mask8x64, prelude::*, u8x64};
use shakmaty::{Board, CastlingSide, Color, File, Position, Role, Square};

use super::{Batch, Moments, prefix_sum::SegmentedPrefixSum};
use crate::{
    plan::{MoveKinds, PieceSquareSum, Placement},
    segment::moves::get_turn,
    simd::{Buffer, expand_bitmask, splat_by_side, vectorized},
};

impl PieceSquareSum {
    /// Builds the table of material deltas of a capture, indexed by the captured role's bit, plus 32 if Black captures.
    pub(super) fn build_capture_deltas(&self) -> [u8; 64] {
        let mut deltas = [0; 64];
        for side in Color::ALL {
            for role in &Role::ALL[..5] {
                deltas[side.fold_wb(0, 32) | 1 << (*role as u8 - 1)] = -self.material[!side][*role] as u8;
            }
        }
        deltas
    }

    /// Builds the table of deltas of the rook's move in castling, indexed by the king's destination.
    fn build_castling_deltas(&self) -> [u8; 64] {
        let mut deltas = [0; 64];
        for side in Color::ALL {
            for (castling_side, file) in [(CastlingSide::KingSide, File::H), (CastlingSide::QueenSide, File::A)] {
                let [from, to] = [Square::from_coords(file, side.backrank()), castling_side.rook_to(side)];
                deltas[castling_side.king_to(side) as usize] =
                    (self.get_weight(side.rook(), to) - self.get_weight(side.rook(), from)) as u8;
            }
        }
        deltas
    }
}

impl Batch<'_> {
    /// Returns the lanes whose value is in `range`. `values` must be relative to the start of `range`.
    pub(super) fn select_in_range(&self, values: &Buffer<u8>, range: &RangeInclusive<i32>) -> Moments {
        let mut matched = Buffer::take_from_pool(values.len() / 64);
        let width = range.start().abs_diff(*range.end()) as u8;
        vectorized!(self.level, simd => {
            let width = u8x64::splat(simd, width);
            for (matched, values) in matched.iter_mut().zip(values.as_blocks()) {
                *matched = u8x64::load_array_ref(simd, values).simd_le(width).to_bitmask();
            }
        });
        Moments(matched)
    }

    /// Returns `sum - bias` at each moment, modulo 256.
    pub(super) fn compute_sums(&self, sum: &PieceSquareSum, bias: i32) -> Buffer<u8> {
        let mut lanes = self.compute_regular_deltas(sum);
        self.get_effects().irregular_indices.iter().for_each(|&index| lanes[index] = self.compute_delta(sum, index));
        let prefix_sum =
            self.prefix_sum.get_or_init(|| SegmentedPrefixSum::new(self.level, self.first_moments.clone()));
        self.accumulate_deltas(prefix_sum, sum, bias, lanes, |game_index| self.get_span(game_index))
    }

    /// Returns the delta that the move at `index` adds to `sum`, modulo 256.
    pub(super) fn compute_delta(&self, sum: &PieceSquareSum, index: usize) -> u8 {
        let mut delta = 0;
        self.stream[index].for_each_change(get_turn(index), |piece, square, is_added| {
            delta += if is_added { sum.get_weight(piece, square) } else { -sum.get_weight(piece, square) };
        });
        delta as u8
    }

    /// Converts the deltas in `lanes` to values of `sum - bias`. `get_span` maps a game index to its lanes.
    pub(super) fn accumulate_deltas(
        &self,
        prefix_sum: &SegmentedPrefixSum,
        sum: &PieceSquareSum,
        bias: i32,
        mut lanes: Buffer<u8>,
        get_span: impl Fn(usize) -> Range<usize>,
    ) -> Buffer<u8> {
        let standard_value = vectorized!(self.level, sum.evaluate_board(&Board::new()));
        prefix_sum.accumulate(&mut lanes, (standard_value - bias) as u8);
        for (game_index, start) in &self.custom_starts {
            let correction = (sum.evaluate_board(start.board()) - standard_value) as u8;
            lanes[get_span(*game_index)].iter_mut().for_each(|value| *value = value.wrapping_add(correction));
        }
        lanes
    }

    /// Returns the delta of each move. The lanes of irregular moves are unspecified.
    fn compute_regular_deltas(&self, sum: &PieceSquareSum) -> Buffer<u8> {
        let capture_deltas = sum.build_capture_deltas();
        let castling_deltas = sum.build_castling_deltas();
        let effects = self.get_effects();
        let mut deltas = Buffer::take_from_pool(self.len());
        vectorized!(self.level, simd => {
            let deltas = deltas.as_blocks_mut();
            let load = |lanes| u8x64::load_array_ref(simd, lanes);
            let capture_table = load(&capture_deltas);
            let castling_table = load(&castling_deltas);
            for (delta, captured) in deltas.iter_mut().zip(effects.captured.as_blocks()) {
                capture_table.swizzle_dyn(load(captured) | splat_by_side(simd, 0, 32)).store_array(delta);
            }
            if castling_deltas != [0; 64] {
                let blocks = deltas.iter_mut().zip(effects.kind.as_blocks()).zip(self.get_paths().to.as_blocks());
                for ((delta, kind), to) in blocks {
                    let total = u8x64::load_array_ref(simd, delta);
                    let is_castling = load(kind).simd_eq(MoveKinds::CASTLE.0);
                    is_castling.select(total + castling_table.swizzle_dyn(load(to)), total).store_array(delta);
                }
            }
            for (sign, placement) in &sum.square_terms {
                self.add_placement_deltas(simd, *sign as u8, placement, deltas);
            }
        });
        deltas
    }

    #[inline(always)]
    fn add_placement_deltas<S: Simd>(&self, simd: S, sign: u8, placement: &Placement, deltas: &mut [[u8; 64]]) {
        // For each side and square, the bits of the roles that `placement` counts on that square.
        let mut white = u8x64::splat(simd, 0);
        let mut black = u8x64::splat(simd, 0);
        for role in Role::ALL {
            white |= expand_bitmask(simd, placement.get_mask(role.of(Color::White)).0, 1 << (role as u8 - 1));
            black |= expand_bitmask(simd, placement.get_mask(role.of(Color::Black)).0, 1 << (role as u8 - 1));
        }
        let paths = self.get_paths();
        let is_white = mask8x64::from_bitmask(simd, u64::MAX / 3);
        let squares = paths.from.as_blocks().iter().zip(paths.to.as_blocks());
        let roles = paths.mover.as_blocks().iter().zip(self.get_effects().captured.as_blocks());
        for (delta, ((from, to), (mover, captured))) in deltas.iter_mut().zip(squares.zip(roles)) {
            let from = u8x64::load_array_ref(simd, from);
            let to = u8x64::load_array_ref(simd, to);
            let mover = u8x64::load_array_ref(simd, mover);
            let captured = u8x64::load_array_ref(simd, captured);
            let white_at_destination = white.swizzle_dyn(to);
            let black_at_destination = black.swizzle_dyn(to);
            let arrives = (is_white.select(white_at_destination, black_at_destination) & mover).simd_ne(0);
            let captures = (is_white.select(black_at_destination, white_at_destination) & captured).simd_ne(0);
            let leaves = (is_white.select(white.swizzle_dyn(from), black.swizzle_dyn(from)) & mover).simd_ne(0);
            let mut total = u8x64::load_array_ref(simd, delta);
            total = arrives.select(total + sign, total);
            total = captures.select(total - sign, total);
            leaves.select(total - sign, total).store_array(delta);
        }
    }
}
