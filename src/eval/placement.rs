//! Evaluates the square sets that depend only on each square's content.

use fearless_simd::prelude::*;
use shakmaty::{Bitboard, ByRole, Color};

use super::{
    attacks::Boards,
    bitboards::Bitboards,
    chunk::{Chunk, update_rows},
};
use crate::{plan::Placement, simd::Buffer};

/// A mask for each role and for empty squares, as a Boolean function of the three role planes in algebraic normal form.
/// The coefficients belong to the terms 1, `p1`, `p2`, `p3`, `p1 p2`, `p1 p3` and `p2 p3`.
#[derive(Clone, Copy, PartialEq)]
struct RolePolynomial([Bitboard; 7]);

impl RolePolynomial {
    fn new(masks: ByRole<Bitboard>, empty: Bitboard) -> RolePolynomial {
        let ByRole { pawn, knight, bishop, rook, queen, king } = masks.map(|mask| mask ^ empty);
        RolePolynomial([empty, pawn, knight, rook, bishop ^ pawn ^ knight, queen ^ pawn ^ rook, king ^ knight ^ rook])
    }

    #[inline(always)]
    fn evaluate<S: Simd>(self, boards: Boards<S>) -> Bitboards<S> {
        let [_, plane_1, plane_2, plane_3] = boards.0;
        let [constant, term_1, term_2, term_3, term_12, term_13, term_23] = self.0;
        plane_1 & (plane_2 & term_12 ^ plane_3 & term_13 ^ term_1)
            ^ plane_2 & (plane_3 & term_23 ^ term_2)
            ^ plane_3 & term_3
            ^ constant
    }
}

impl Chunk<'_> {
    /// Intersects each row of `squares` with `placement`.
    pub fn intersect_placement(&self, squares: Buffer<u64>, placement: &Placement) -> Buffer<u64> {
        let [white_masks, black_masks] =
            Color::ALL.map(|side| ByRole::new_with(|role| placement.get_mask(role.of(side))));
        let empty = placement.get_empty_mask();
        let has_no_mask = |masks: ByRole<Bitboard>| masks.iter().all(|mask| mask.is_empty());
        // Empty squares are not in the white plane, so they belong to Black's polynomial.
        let white = RolePolynomial::new(white_masks, empty);
        let black = RolePolynomial::new(black_masks, empty);
        if *placement == Placement::from_squares(empty) {
            update_rows!(self, [empty], |squares| squares & empty)
        } else if white == black {
            update_rows!(self, [black], |squares; boards| squares & black.evaluate(boards))
        } else if has_no_mask(white_masks) {
            update_rows!(self, [black], |squares; boards| squares & !boards.0[0] & black.evaluate(boards))
        } else if has_no_mask(black_masks) && empty.is_empty() {
            update_rows!(self, [white], |squares; boards| squares & boards.0[0] & white.evaluate(boards))
        } else {
            update_rows!(self, [white, black], |squares; boards| {
                squares & (boards.0[0] & white.evaluate(boards) | !boards.0[0] & black.evaluate(boards))
            })
        }
    }
}
