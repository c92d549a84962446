//! The square sets that describe tactics: move squares, sets at adjacent moments, lines, piece values and piece safety.

use std::cmp::Ordering;

use aixq_grammar::Safety;
use fearless_simd::{prelude::*, u8x64};
use shakmaty::Bitboard;

use super::{
    Batch, Evaluator, Moments,
    bitboards::{Bitboards, for_each_offset},
    chunk::{Chunk, update_rows},
};
use crate::{
    Result,
    plan::{MoveSquare, SquareSetExpr},
    simd::{Buffer, vectorized},
};

impl Evaluator<'_> {
    /// Keeps the `squares` that are in `set` at the moment `offset` plies later, where `offset` is 1 or -1.
    pub(super) fn intersect_shifted(
        &self,
        set: &SquareSetExpr,
        offset: isize,
        chunk: &Chunk,
        squares: Buffer<u64>,
    ) -> Result<Buffer<u64>> {
        let batch = self.batch;
        let boundaries = if offset > 0 { &batch.last_moments } else { &batch.first_moments };
        chunk.update_non_empty_rows(chunk.clear_rows(squares, boundaries), &[], |chunk, squares, _| {
            let mut indices = Buffer::take_from_pool(chunk.indices.len());
            for (shifted, &index) in indices.iter_mut().zip(chunk.indices) {
                // The row of a boundary is empty, so any index in the batch is valid for it.
                *shifted = index.saturating_add_signed(offset as i32).min(batch.len() as u32 - 1);
            }
            self.with_shifted_variables(offset).intersect_set(set, &Chunk::new(batch, &indices), squares)
        })
    }

    /// Keeps the `squares` that are strictly between a square of each of `ends`, on a rank, file or diagonal.
    pub(super) fn intersect_between(
        &self,
        ends: &[SquareSetExpr; 2],
        chunk: &Chunk,
        squares: Buffer<u64>,
    ) -> Result<Buffer<u64>> {
        chunk.update_non_empty_rows(squares, &[], |chunk, squares, _| {
            let first = self.evaluate_rows(&ends[0], chunk)?;
            let second = self.evaluate_rows(&ends[1], chunk)?;
            Ok(update_rows!(chunk, [], |squares, first, second| squares & compute_between(first, second)))
        })
    }

    /// Keeps the `squares` whose piece's value has `ordering` to that of some piece in `set`.
    pub(super) fn intersect_by_value(
        &self,
        set: &SquareSetExpr,
        ordering: Ordering,
        chunk: &Chunk,
        squares: Buffer<u64>,
    ) -> Result<Buffer<u64>> {
        chunk.update_non_empty_rows(squares, &[], |chunk, squares, _| {
            let operand = self.evaluate_rows(set, chunk)?;
            Ok(if ordering.is_gt() {
                update_rows!(chunk, [], |squares, operand; boards| squares & boards.find_worth_more::<false>(operand))
            } else {
                update_rows!(chunk, [], |squares, operand; boards| squares & boards.find_worth_more::<true>(operand))
            })
        })
    }
}

impl Batch<'_> {
    /// If `set` is the source or destination of the move at a constant offset, returns the moments at which
    /// `move_square` equals it. Moments without a move are unspecified.
    pub(super) fn select_equal_move_squares(&self, move_square: MoveSquare, set: &SquareSetExpr) -> Option<Moments> {
        let squares = self.get_move_lanes(move_square)?;
        let shifted = self.shift_move_lanes(set)?;
        let Moments(mut equal) = shifted.has_move;
        vectorized!(self.level, simd => {
            let blocks = squares.as_chunks::<64>().0.iter().zip(shifted.squares.as_blocks::<64>());
            for (equal, (left, right)) in equal.iter_mut().zip(blocks) {
                *equal &= u8x64::load_array_ref(simd, left).simd_eq(u8x64::load_array_ref(simd, right)).to_bitmask();
            }
        });
        Some(Moments(equal))
    }

    /// Returns `move_square` at each moment, if the batch stores it.
    fn get_move_lanes(&self, move_square: MoveSquare) -> Option<&[u8]> {
        let ([from, to], _) = self.get_move_squares();
        match move_square {
            MoveSquare::From => Some(from),
            MoveSquare::To => Some(to),
            MoveSquare::Victim => None,
        }
    }

    /// Evaluates `set` for the whole batch, if it is a move square inside any number of shifts.
    fn shift_move_lanes(&self, set: &SquareSetExpr) -> Option<MoveLanes> {
        match set {
            SquareSetExpr::MoveSquare(move_square) => {
                let mut squares = Buffer::take_from_pool(self.len());
                squares.copy_from_slice(self.get_move_lanes(*move_square)?);
                Some(MoveLanes { squares, has_move: self.all_moments.clone() - &self.last_moments })
            }
            SquareSetExpr::Shifted(set, offset) => {
                let mut lanes = self.shift_move_lanes(set)?;
                if *offset > 0 {
                    lanes.squares.rotate_left(1);
                    lanes.has_move = self.select_previous(&lanes.has_move);
                } else {
                    lanes.squares.rotate_right(1);
                    lanes.has_move = self.select_next(&lanes.has_move);
                }
                Some(lanes)
            }
            _ => None,
        }
    }
}

/// A square of a move for each moment of a batch.
struct MoveLanes {
    squares: Buffer<u8>,
    /// The moments for which the move exists. The other lanes of `squares` are unspecified.
    has_move: Moments,
}

impl Chunk<'_> {
    /// Empties the rows of `squares` whose moment is in `moments`.
    fn clear_rows(&self, squares: Buffer<u64>, moments: &Moments) -> Buffer<u64> {
        self.intersect_rows(squares, |index| u64::from(moments.contains(index)).wrapping_sub(1))
    }

    /// Keeps the `squares` that are `move_square` of the move played. A row without a move becomes empty.
    pub fn intersect_move_square(&self, squares: Buffer<u64>, move_square: MoveSquare) -> Buffer<u64> {
        self.clear_rows(self.intersect_played(squares, move_square, 0), &self.batch.last_moments)
    }

    /// Keeps the `squares` whose piece has `safety`.
    pub fn intersect_by_safety(&self, squares: Buffer<u64>, safety: Safety) -> Result<Buffer<u64>> {
        self.update_non_empty_rows(squares, &[], |chunk, squares, _| {
            Ok(update_rows!(chunk, [safety], |squares; boards| boards.find_by_safety(squares, safety)))
        })
    }
}

#[inline(always)]
fn compute_between<S: Simd>(first: Bitboards<S>, second: Bitboards<S>) -> Bitboards<S> {
    let mut between = first.splat(Bitboard::EMPTY);
    for_each_offset!(offset in [1, -1, 7, -7, 8, -8, 9, -9] => {
        between |= first.fill_span(offset) & second.fill_span(-offset)
    });
    between
}
