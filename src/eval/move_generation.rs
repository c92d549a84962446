//! Set-wise legal move generation for a vector of positions in which White is to move.
//!
//! The moves in one direction have distinct destinations, so one bitboard per direction represents all moves. En passant
//! captures and Chess960 castling are not generated.

use fearless_simd::prelude::*;
use shakmaty::{Bitboard, Color, Rank, Role, Square};

use super::{
    attacks::Boards,
    bitboards::{Bitboards, for_each_offset},
};

pub(super) const FIRST_RANK: Bitboard = Bitboard::from_rank(Rank::First);
pub(super) const THIRD_RANK: Bitboard = Bitboard::from_rank(Rank::Third);
pub(super) const SIXTH_RANK: Bitboard = Bitboard::from_rank(Rank::Sixth);
pub(super) const SEVENTH_RANK: Bitboard = Bitboard::from_rank(Rank::Seventh);
const EIGHTH_RANK: Bitboard = Bitboard::from_rank(Rank::Eighth);
const KING_HOME: Bitboard = Bitboard::from_square(Square::E1);

impl<S: Simd> Bitboards<S> {
    /// Converts between absolute squares and squares from the perspective of `side`.
    #[inline(always)]
    pub fn orient(self, side: Color) -> Self {
        if side.is_white() { self } else { self.flip_vertical() }
    }
}

impl<S: Simd> Boards<S> {
    /// Returns the equivalent positions in which `side` is White.
    #[inline(always)]
    pub fn orient(self, side: Color) -> Self {
        let [_, plane_1, plane_2, plane_3] = self.0;
        Boards([self.by_color(side).orient(side), plane_1.orient(side), plane_2.orient(side), plane_3.orient(side)])
    }

    /// Returns White's `role` pieces.
    #[inline(always)]
    pub fn get_ours(self, role: Role) -> Bitboards<S> {
        self.by_role(role) & self.by_color(Color::White)
    }

    /// Returns Black's `role` pieces.
    #[inline(always)]
    pub fn get_theirs(self, role: Role) -> Bitboards<S> {
        self.by_role(role) & !self.by_color(Color::White)
    }

    /// Returns the destinations of the single and double pushes of White's `pawns`.
    #[inline(always)]
    pub fn push_pawns(self, pawns: Bitboards<S>) -> Bitboards<S> {
        let single_pushes = pawns.step(8) & !self.occupied();
        single_pushes | (single_pushes & THIRD_RANK).step(8) & !self.occupied()
    }

    /// Returns a lower bound of the number of legal moves, if White is not in check. It is much cheaper than the count.
    #[inline(always)]
    pub fn count_obvious_moves(self) -> Bitboards<S> {
        let king = self.get_ours(Role::King);
        let mut king_lines = king.splat(Bitboard::EMPTY);
        for_each_offset!(offset in [1, -1, 7, -7, 9, -9] => king_lines |= king.fill_span(offset));
        let pushes = self.push_pawns(self.get_ours(Role::Pawn) & !king_lines);
        let knights = self.get_ours(Role::Knight) & !(king_lines | king.fill_span(8) | king.fill_span(-8));
        (pushes | knights.compute_knight_attacks() & !self.by_color(Color::White)).count_squares()
    }

    /// Returns the lanes' kings, and en passant destinations, if they may have a move that [`MoveGenerator`] omits.
    #[inline(always)]
    pub fn find_omitted_moves(self, rights: Bitboards<S>) -> Bitboards<S> {
        let king = self.get_ours(Role::King);
        let standard_rooks = (king & KING_HOME) >> 4 | (king & KING_HOME) << 3;
        rights & SIXTH_RANK | king & (rights & FIRST_RANK & !standard_rooks).mask_non_empty_lanes()
    }
}

/// The constraints that checks and pins put on White's moves.
pub(super) struct MoveGenerator<S: Simd> {
    boards: Boards<S>,
    /// The squares that Black attacks, if White's king is removed.
    attacked: Bitboards<S>,
    /// The squares to which a piece other than the king may move.
    targets: Bitboards<S>,
    pinned: Bitboards<S>,
    /// The pieces that are pinned along each line, indexed by [`get_line_index`].
    pinned_along: [Bitboards<S>; 4],
}

#[inline(always)]
fn get_line_index(offset: i32) -> usize {
    offset.unsigned_abs().saturating_sub(6) as usize
}

impl<S: Simd> MoveGenerator<S> {
    #[inline(always)]
    pub fn new(boards: Boards<S>) -> Self {
        let ours = boards.by_color(Color::White);
        let king = boards.get_ours(Role::King);
        let passable = !boards.occupied() | king;
        let pawns = boards.get_theirs(Role::Pawn);
        let knights = boards.get_theirs(Role::Knight);
        let mut attacked = pawns.step_sideways().step(-8)
            | knights.compute_knight_attacks()
            | boards.get_theirs(Role::King).compute_king_attacks();
        let mut checkers = king.step_sideways().step(8) & pawns | king.compute_knight_attacks() & knights;
        // The squares on which a ray of the king meets the opposite ray of a slider.
        let mut between = [king.splat(Bitboard::EMPTY); 4];
        for_each_offset!(offset in [1, -1, 7, -7, 8, -8, 9, -9] => {
            let sliders = boards.get_sliders(offset) & !ours;
            let slider_rays = sliders.fill_ray(passable, offset);
            let king_ray = king.fill_ray(passable, -offset);
            attacked |= slider_rays;
            checkers |= king_ray & sliders;
            between[get_line_index(offset)] |= king_ray & slider_rays;
        });
        let all_between = between[0] | between[1] | between[2] | between[3];
        let evasions = (checkers | all_between & passable) & checkers.remove_first().mask_empty_lanes();
        let targets = (evasions | checkers.mask_empty_lanes()) & !ours;
        MoveGenerator { boards, attacked, targets, pinned: all_between, pinned_along: between }
    }

    /// Returns the `pieces` that no pin prevents from moving in the direction `offset`.
    #[inline(always)]
    fn filter_movable(&self, pieces: Bitboards<S>, offset: i32) -> Bitboards<S> {
        pieces & (!self.pinned | self.pinned_along[get_line_index(offset)])
    }

    /// Returns the destinations in the direction `offset` of the sliders among `movers`, which must be White's.
    #[inline(always)]
    pub fn slide(&self, movers: Bitboards<S>, offset: i32) -> Bitboards<S> {
        let sliders = self.filter_movable(movers & self.boards.get_sliders(offset), offset);
        sliders.fill_ray(!self.boards.occupied(), offset) & self.targets
    }

    /// Returns the destinations of the knights among `movers`.
    #[inline(always)]
    pub fn move_knights(&self, movers: Bitboards<S>) -> Bitboards<S> {
        (movers & self.boards.get_ours(Role::Knight) & !self.pinned).compute_knight_attacks() & self.targets
    }

    /// Returns the destinations of the pawns among `movers`: of pushes, and of captures in each direction.
    #[inline(always)]
    pub fn move_pawns(&self, movers: Bitboards<S>) -> [Bitboards<S>; 3] {
        let pawns = movers & self.boards.get_ours(Role::Pawn);
        let victims = self.boards.occupied() & self.targets;
        [
            self.boards.push_pawns(self.filter_movable(pawns, 8)) & self.targets,
            self.filter_movable(pawns, 7).step(7) & victims,
            self.filter_movable(pawns, 9).step(9) & victims,
        ]
    }

    /// Returns the destinations of the king, if it is among `movers`, without castling.
    #[inline(always)]
    pub fn move_king(&self, movers: Bitboards<S>) -> Bitboards<S> {
        let king = movers & self.boards.get_ours(Role::King);
        king.compute_king_attacks() & !self.attacked & !self.boards.by_color(Color::White)
    }

    /// Returns the king's destinations in castling from the standard squares, if it is among `movers`.
    #[inline(always)]
    pub fn castle(&self, movers: Bitboards<S>, rights: Bitboards<S>) -> Bitboards<S> {
        let empty = !self.boards.occupied();
        let safe = empty & !self.attacked;
        let king = movers & self.boards.get_ours(Role::King) & KING_HOME & !self.attacked;
        let king_side = (king << 1 & safe) << 1 & rights >> 1;
        let queen_side = (king >> 1 & safe) >> 1 & (rights << 1 & empty) << 1;
        (king_side | queen_side) & safe
    }

    /// Returns the destinations of all moves of `movers`, without castling.
    #[inline(always)]
    pub fn find_destinations(&self, movers: Bitboards<S>) -> Bitboards<S> {
        let [pushes, left_captures, right_captures] = self.move_pawns(movers);
        let mut destinations =
            pushes | left_captures | right_captures | self.move_knights(movers) | self.move_king(movers);
        for_each_offset!(offset in [1, -1, 7, -7, 8, -8, 9, -9] => destinations |= self.slide(movers, offset));
        destinations
    }

    /// Returns the number of moves.
    #[inline(always)]
    pub fn count_moves(&self, rights: Bitboards<S>) -> Bitboards<S> {
        let ours = self.boards.by_color(Color::White);
        let [pushes, left_captures, right_captures] = self.move_pawns(ours);
        let promotions =
            pushes & EIGHTH_RANK | (left_captures & EIGHTH_RANK) >> 8 | (right_captures & EIGHTH_RANK) >> 16;
        // A promotion is four moves, of which the pawn's destinations count one.
        let mut count = (promotions | promotions >> 24).count_squares() + promotions.count_squares();
        for destinations in [pushes, left_captures, right_captures, self.move_king(ours) | self.castle(ours, rights)] {
            count = count + destinations.count_squares();
        }
        let knights = self.boards.get_ours(Role::Knight) & !self.pinned;
        for_each_offset!(offset in knight => count = count + (knights.step(offset) & self.targets).count_squares());
        for_each_offset!(offset in [1, -1, 7, -7, 8, -8, 9, -9] => count = count + self.slide(ours, offset).count_squares());
        count
    }
}
