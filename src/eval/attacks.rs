//! Attacks, pins and pawn features of a vector of positions.

use aixq_grammar::Pieces;
use fearless_simd::prelude::*;
use shakmaty::{Bitboard, Color, Role};

use super::bitboards::{Bitboards, for_each_offset};

/// One position per lane, in the four bit planes of a [`QuadBitboard`](super::batch::QuadBitboard).
#[derive(Clone, Copy)]
pub(super) struct Boards<S: Simd>(pub [Bitboards<S>; 4]);

/// The squares that are in at least 1, 2 and 3 of the added sets.
struct SaturatingCounts<S: Simd>([Bitboards<S>; 3]);

impl<S: Simd> SaturatingCounts<S> {
    #[inline(always)]
    fn add_squares(&mut self, squares: Bitboards<S>) {
        let [once, twice, thrice] = self.0;
        self.0 = [once | squares, twice | once & squares, thrice | twice & squares];
    }
}

/// The ways in which some pieces move, as a bit per role. A queen sets the bits of the bishop and the rook.
#[derive(Clone, Copy)]
pub(super) struct Movements(u8);

impl Movements {
    pub fn from_pieces(pieces: Pieces) -> Movements {
        let roles = pieces.get_role_mask(Color::White) | pieces.get_role_mask(Color::Black);
        let queen_bit = roles & 1 << (Role::Queen as u8 - 1);
        Movements(roles | queen_bit >> 1 | queen_bit >> 2)
    }

    #[inline(always)]
    fn contains(self, role: Role) -> bool {
        self.0 >> (role as u8 - 1) & 1 == 1
    }
}

impl<S: Simd> Boards<S> {
    #[inline(always)]
    pub fn occupied(self) -> Bitboards<S> {
        self.0[1] | self.0[2] | self.0[3]
    }

    #[inline(always)]
    pub fn by_color(self, side: Color) -> Bitboards<S> {
        if side.is_white() { self.0[0] } else { self.occupied() ^ self.0[0] }
    }

    #[inline(always)]
    pub fn by_role(self, role: Role) -> Bitboards<S> {
        let [_, plane_1, plane_2, plane_3] = self.0;
        match role {
            Role::Pawn => plane_1 & !plane_2 & !plane_3,
            Role::Knight => plane_2 & !plane_1 & !plane_3,
            Role::Bishop => plane_1 & plane_2,
            Role::Rook => plane_3 & !plane_1 & !plane_2,
            Role::Queen => plane_1 & plane_3,
            Role::King => plane_2 & plane_3,
        }
    }

    /// The pieces that slide in the direction `offset`.
    #[inline(always)]
    pub fn get_sliders(self, offset: i32) -> Bitboards<S> {
        let [_, plane_1, plane_2, plane_3] = self.0;
        if matches!(offset.abs(), 1 | 8) { plane_3 & !plane_2 } else { plane_1 & (plane_2 | plane_3) }
    }

    /// Returns the squares that the pieces on `operand` attack or, with `REVERSE`, the pieces that attack a square of
    /// `operand`. The result is exact only within `candidates`, and for attackers that have one of `movements`.
    #[inline(always)]
    pub fn compute_attacks<const REVERSE: bool>(
        self,
        candidates: Bitboards<S>,
        operand: Bitboards<S>,
        movements: Movements,
    ) -> Bitboards<S> {
        self.compute_attacks_over::<REVERSE>(candidates, operand, movements, !self.occupied())
    }

    /// Like [`Boards::compute_attacks`], where sliders pass the squares in `empty`.
    #[inline(always)]
    pub fn compute_attacks_over<const REVERSE: bool>(
        self,
        candidates: Bitboards<S>,
        operand: Bitboards<S>,
        movements: Movements,
        empty: Bitboards<S>,
    ) -> Bitboards<S> {
        let mut result = operand.splat(Bitboard::EMPTY);
        macro_rules! add_attacks {
            ($movers:expr, |$from:ident| $attacks:expr) => {{
                let $from = if REVERSE { operand } else { operand & $movers };
                result |= if REVERSE { $attacks & $movers } else { $attacks };
            }};
        }
        if movements.contains(Role::Pawn) {
            let [white, black] = self.get_pawns();
            add_attacks!(white, |from| from.step_sideways().step(if REVERSE { -8 } else { 8 }));
            add_attacks!(black, |from| from.step_sideways().step(if REVERSE { 8 } else { -8 }));
        }
        if movements.contains(Role::Knight) {
            add_attacks!(self.by_role(Role::Knight), |from| from.compute_knight_attacks());
        }
        if movements.contains(Role::King) {
            add_attacks!(self.by_role(Role::King), |from| from.compute_king_attacks());
        }
        let attackers = if REVERSE { candidates } else { operand };
        if movements.contains(Role::Bishop) && (attackers & self.get_sliders(7)).has_any() {
            add_attacks!(self.get_sliders(7), |from| from.compute_bishop_attacks(empty));
        }
        if movements.contains(Role::Rook) && (attackers & self.get_sliders(1)).has_any() {
            add_attacks!(self.get_sliders(1), |from| from.compute_rook_attacks(empty));
        }
        result
    }

    /// Like [`Boards::compute_attacks`], but returns the squares with at least 2, and with at least 3, attackers or
    /// targets. Each direction counts once, so with `REVERSE` the squares of `operand` must be occupied.
    #[inline(always)]
    pub fn count_attacks<const REVERSE: bool>(self, operand: Bitboards<S>, movements: Movements) -> [Bitboards<S>; 2] {
        let empty = !self.occupied();
        let mut counts = SaturatingCounts([operand.splat(Bitboard::EMPTY); 3]);
        macro_rules! add_direction {
            ($movers:expr, $offset:expr, $method:ident($($passable:expr)?)) => {
                counts.add_squares(if REVERSE {
                    operand.$method($($passable,)? -$offset) & $movers
                } else {
                    (operand & $movers).$method($($passable,)? $offset)
                })
            };
        }
        if movements.contains(Role::Pawn) {
            let [white, black] = self.get_pawns();
            for_each_offset!(offset in diagonal => add_direction!(if offset > 0 { white } else { black }, offset, step()));
        }
        if movements.contains(Role::Knight) {
            for_each_offset!(offset in knight => add_direction!(self.by_role(Role::Knight), offset, step()));
        }
        if movements.contains(Role::King) {
            for_each_offset!(offset in diagonal => add_direction!(self.by_role(Role::King), offset, step()));
            for_each_offset!(offset in orthogonal => add_direction!(self.by_role(Role::King), offset, step()));
        }
        if movements.contains(Role::Bishop) {
            for_each_offset!(offset in diagonal => add_direction!(self.get_sliders(offset), offset, fill_ray(empty)));
        }
        if movements.contains(Role::Rook) {
            for_each_offset!(offset in orthogonal => add_direction!(self.get_sliders(offset), offset, fill_ray(empty)));
        }
        [counts.0[1], counts.0[2]]
    }

    #[inline(always)]
    fn get_pawns(self) -> [Bitboards<S>; 2] {
        [self.by_role(Role::Pawn) & self.0[0], self.by_role(Role::Pawn) & !self.0[0]]
    }

    #[inline(always)]
    pub fn find_passed_pawns(self) -> Bitboards<S> {
        let [white, black] = self.get_pawns();
        white & !(black | black.step_sideways()).fill_span(-8) | black & !(white | white.step_sideways()).fill_span(8)
    }

    #[inline(always)]
    pub fn find_isolated_pawns(self) -> Bitboards<S> {
        let [white, black] = self.get_pawns();
        white & !(white | compute_file_spans(white)).step_sideways()
            | black & !(black | compute_file_spans(black)).step_sideways()
    }

    #[inline(always)]
    pub fn find_doubled_pawns(self) -> Bitboards<S> {
        let [white, black] = self.get_pawns();
        white & compute_file_spans(white) | black & compute_file_spans(black)
    }

    /// Returns the `candidates` that are pinned to their king.
    #[inline(always)]
    pub fn find_pinned_pieces(self, candidates: Bitboards<S>) -> Bitboards<S> {
        let mut pinned = candidates.splat(Bitboard::EMPTY);
        for own in [self.by_color(Color::White), self.by_color(Color::Black)] {
            if (candidates & own).has_any() {
                let king = self.by_role(Role::King) & own;
                for_each_offset!(offset in [1, 7, 8, 9] => {
                    // Most lines through the king lack a candidate or a slider, which is cheaper to test than blockers.
                    let line = king.fill_span(offset) | king.fill_span(-offset);
                    let sliders = self.get_sliders(offset) & !own;
                    if (line & candidates & (line & sliders).mask_non_empty_lanes()).has_any() {
                        pinned |= candidates & own & find_line_blockers(king, sliders, !self.occupied(), offset);
                    }
                });
            }
        }
        pinned
    }

    /// Returns the `sliders` from which the next `piece_count` pieces along one ray are in the sets
    /// `get_set(0..piece_count)`, in order. `movements` must include those of every piece on `sliders`.
    #[inline(always)]
    pub fn find_ray_sliders(
        self,
        sliders: Bitboards<S>,
        piece_count: usize,
        get_set: impl Fn(usize) -> Bitboards<S>,
        movements: Movements,
    ) -> Bitboards<S> {
        let occupied = self.occupied();
        let mut result = sliders.splat(Bitboard::EMPTY);
        // Traces the rays of a line from their far ends back to the slider.
        macro_rules! add_line {
            ($offset:expr) => {
                // Most lines fail at the first piece, which takes one fill instead of `piece_count`.
                if piece_count == 1
                    || ((sliders & self.get_sliders($offset)).fill_line(!occupied, $offset) & get_set(0) & occupied)
                        .has_any()
                {
                    let mut forward = occupied.splat(Bitboard::FULL);
                    let mut backward = forward;
                    for set_index in (0..piece_count).rev() {
                        let set = get_set(set_index) & occupied;
                        forward = (forward & set).fill_ray(!occupied, $offset);
                        backward = (backward & set).fill_ray(!occupied, -$offset);
                    }
                    result |= (forward | backward) & self.get_sliders($offset);
                }
            };
        }
        if movements.contains(Role::Bishop) {
            for_each_offset!(offset in [7, 9] => add_line!(offset));
        }
        if movements.contains(Role::Rook) {
            for_each_offset!(offset in [1, 8] => add_line!(offset));
        }
        result & sliders
    }
}

/// Returns the squares that both `king` and one of `sliders` reach along the line of `offset`. If such a square is not
/// `passable`, it is the only blocker between them.
#[inline(always)]
pub(super) fn find_line_blockers<S: Simd>(
    king: Bitboards<S>,
    sliders: Bitboards<S>,
    passable: Bitboards<S>,
    offset: i32,
) -> Bitboards<S> {
    king.fill_line(passable, offset) & sliders.fill_line(passable, offset)
}

/// Returns the squares that have one of `squares` on another rank of their file.
#[inline(always)]
pub(super) fn compute_file_spans<S: Simd>(squares: Bitboards<S>) -> Bitboards<S> {
    squares.fill_span(8) | squares.fill_span(-8)
}
