//! Piece values and piece safety in a vector of positions.

use aixq_grammar::Safety;
use fearless_simd::prelude::*;
use shakmaty::{Bitboard, Color, Role};

use super::{
    attacks::Boards,
    bitboards::{Bitboards, for_each_offset},
};

impl<S: Simd> Boards<S> {
    /// Returns the pieces of each value, in ascending order. The king has the highest value.
    #[inline(always)]
    fn group_by_value(self) -> [Bitboards<S>; 5] {
        [
            self.by_role(Role::Pawn),
            self.by_role(Role::Knight) | self.by_role(Role::Bishop),
            self.by_role(Role::Rook),
            self.by_role(Role::Queen),
            self.by_role(Role::King),
        ]
    }

    /// Returns the pieces whose value is above that of some piece on `operand` or, with `REVERSE`, below it.
    #[inline(always)]
    pub fn find_worth_more<const REVERSE: bool>(self, operand: Bitboards<S>) -> Bitboards<S> {
        let groups = self.group_by_value();
        let mut preceding = operand.splat(Bitboard::EMPTY);
        let mut result = preceding;
        for group_index in 0..groups.len() {
            let group = groups[if REVERSE { groups.len() - 1 - group_index } else { group_index }];
            result |= group & preceding.mask_non_empty_lanes();
            preceding |= group & operand;
        }
        result
    }

    /// Returns the `candidates` that are pieces with `safety`.
    #[inline(always)]
    pub fn find_by_safety(self, candidates: Bitboards<S>, safety: Safety) -> Bitboards<S> {
        let mut result = candidates.splat(Bitboard::EMPTY);
        for side in Color::ALL {
            let mut pieces = candidates & self.by_color(side);
            if safety != Safety::Defended && pieces.has_any() {
                let threats = self.find_threats(side);
                pieces &= threats.attacked & !self.by_role(Role::King);
                if safety == Safety::EnPrise {
                    result |= pieces & threats.attacked_by_cheaper;
                    pieces &= !threats.attacked_by_cheaper;
                }
            }
            if pieces.has_any() {
                let defended = self.find_defended_squares(side);
                result |= pieces & if safety == Safety::Defended { defended } else { !defended };
            }
        }
        result
    }

    /// Returns the squares that the pawns of `side` attack.
    #[inline(always)]
    fn compute_pawn_attacks(self, side: Color) -> Bitboards<S> {
        let sideways = (self.by_role(Role::Pawn) & self.by_color(side)).step_sideways();
        if side.is_white() { sideways.step(8) } else { sideways.step(-8) }
    }

    /// Finds the attacks of the opponent of `side`.
    #[inline(always)]
    fn find_threats(self, side: Color) -> Threats<S> {
        let empty = !self.occupied();
        let enemies = self.by_color(!side);
        let [_, minors, rooks, queens, kings] = self.group_by_value();
        let by_pawn = self.compute_pawn_attacks(!side);
        let by_minor = (self.by_role(Role::Knight) & enemies).compute_knight_attacks()
            | (self.by_role(Role::Bishop) & enemies).compute_bishop_attacks(empty);
        let by_rook = (rooks & enemies).compute_rook_attacks(empty);
        let by_queen =
            (queens & enemies).compute_bishop_attacks(empty) | (queens & enemies).compute_rook_attacks(empty);
        Threats {
            attacked: by_pawn | by_minor | by_rook | by_queen | (kings & enemies).compute_king_attacks(),
            attacked_by_cheaper: minors & by_pawn
                | rooks & (by_pawn | by_minor)
                | queens & (by_pawn | by_minor | by_rook),
        }
    }

    /// Returns the squares that `side` attacks, directly or through one enemy slider that attacks along the same line.
    #[inline(always)]
    fn find_defended_squares(self, side: Color) -> Bitboards<S> {
        let empty = !self.occupied();
        let own = self.by_color(side);
        let mut defended = self.compute_pawn_attacks(side)
            | (self.by_role(Role::Knight) & own).compute_knight_attacks()
            | (self.by_role(Role::King) & own).compute_king_attacks();
        for_each_offset!(offset in [1, -1, 7, -7, 8, -8, 9, -9] => {
            let sliders = self.get_sliders(offset);
            let direct = (sliders & own).fill_ray(empty, offset);
            defended |= direct | (direct & sliders & !own).fill_ray(empty, offset);
        });
        defended
    }
}

/// The attacks on one side.
struct Threats<S: Simd> {
    attacked: Bitboards<S>,
    /// The pieces that have an attacker of lower value.
    attacked_by_cheaper: Bitboards<S>,
}
