//! Moves that give check or mate, for a vector of positions in which White is to move.

use fearless_simd::prelude::*;
use shakmaty::{Bitboard, Color, Role, Square};

use super::{
    attacks::{Boards, compute_file_spans, find_line_blockers},
    bitboards::{Bitboards, for_each_offset},
    move_generation::{FIRST_RANK, MoveGenerator, SEVENTH_RANK, SIXTH_RANK},
};

/// The destination squares of White's rook in castling.
const CASTLING_ROOK_DESTINATIONS: Bitboard = Bitboard(1 << Square::D1 as u8 | 1 << Square::F1 as u8);

/// A set of squares for each role but the king.
#[derive(Clone, Copy)]
struct RoleSquares<S: Simd> {
    pawn: Bitboards<S>,
    knight: Bitboards<S>,
    bishop: Bitboards<S>,
    rook: Bitboards<S>,
    queen: Bitboards<S>,
}

impl<S: Simd> RoleSquares<S> {
    /// Returns the squares from which White's pieces would attack `target`.
    #[inline(always)]
    fn from_target(target: Bitboards<S>, passable: Bitboards<S>) -> Self {
        let bishop = target.compute_bishop_attacks(passable);
        let rook = target.compute_rook_attacks(passable);
        let pawn = target.step_sideways().step(-8);
        RoleSquares { pawn, knight: target.compute_knight_attacks(), bishop, rook, queen: bishop | rook }
    }

    /// Returns the squares that White's pieces attack.
    #[inline(always)]
    fn from_attackers(boards: Boards<S>, passable: Bitboards<S>) -> Self {
        let queens = boards.get_ours(Role::Queen);
        RoleSquares {
            pawn: boards.get_ours(Role::Pawn).step_sideways().step(8),
            knight: boards.get_ours(Role::Knight).compute_knight_attacks(),
            bishop: boards.get_ours(Role::Bishop).compute_bishop_attacks(passable),
            rook: boards.get_ours(Role::Rook).compute_rook_attacks(passable),
            queen: queens.compute_bishop_attacks(passable) | queens.compute_rook_attacks(passable),
        }
    }

    #[inline(always)]
    fn intersect(self, rhs: Self) -> Self {
        RoleSquares {
            pawn: self.pawn & rhs.pawn,
            knight: self.knight & rhs.knight,
            bishop: self.bishop & rhs.bishop,
            rook: self.rook & rhs.rook,
            queen: self.queen & rhs.queen,
        }
    }

    #[inline(always)]
    fn merge_roles(self) -> Bitboards<S> {
        self.pawn | self.knight | self.bishop | self.rook | self.queen
    }
}

/// The ways in which White can give check.
pub(super) struct Checks<S: Simd> {
    boards: Boards<S>,
    /// The squares from which each role gives a direct check.
    squares: RoleSquares<S>,
    /// The pieces that give a discovered check if they leave their line.
    pub blockers: Bitboards<S>,
    /// A superset of the origins of promotions and castling moves, and of the destinations of en passant captures, that
    /// give check.
    pub special_moves: Bitboards<S>,
}

impl<S: Simd> Checks<S> {
    #[inline(always)]
    pub fn new(boards: Boards<S>, rights: Bitboards<S>) -> Self {
        let ours = boards.by_color(Color::White);
        let their_king = boards.get_theirs(Role::King);
        let squares = RoleSquares::from_target(their_king, !boards.occupied());
        let may_castle = (rights & FIRST_RANK).mask_non_empty_lanes()
            & (squares.rook & CASTLING_ROOK_DESTINATIONS | their_king & FIRST_RANK).mask_non_empty_lanes();
        let special_moves =
            boards.get_ours(Role::Pawn) & SEVENTH_RANK | boards.get_ours(Role::King) & may_castle | rights & SIXTH_RANK;
        // Queens are filled separately, so that the search for a mate shares these fills.
        let mut blockers = ours.splat(Bitboard::EMPTY);
        for_each_offset!(offset in [1, 7, 8, 9] => {
            let sliders = boards.get_ours(if matches!(offset, 1 | 8) { Role::Rook } else { Role::Bishop });
            blockers |= find_line_blockers(their_king, sliders, !boards.occupied(), offset)
                | find_line_blockers(their_king, boards.get_ours(Role::Queen), !boards.occupied(), offset);
        });
        Checks { boards, squares, blockers: blockers & ours, special_moves }
    }

    /// Returns the destinations of the legal moves of `movers` that give a direct check, without special moves.
    #[inline(always)]
    pub fn find_direct_checks(&self, generator: &MoveGenerator<S>, movers: Bitboards<S>) -> Bitboards<S> {
        let RoleSquares { pawn, knight, bishop, rook, queen } = self.squares;
        let queens = movers & self.boards.by_role(Role::Queen);
        let [pushes, left_captures, right_captures] = generator.move_pawns(movers);
        let mut checks = (pushes | left_captures | right_captures) & pawn | generator.move_knights(movers) & knight;
        for_each_offset!(offset in diagonal => {
            checks |= generator.slide(movers, offset) & bishop | generator.slide(queens, offset) & queen
        });
        for_each_offset!(offset in orthogonal => {
            checks |= generator.slide(movers, offset) & rook | generator.slide(queens, offset) & queen
        });
        checks
    }

    /// Returns squares that include the origin or the destination of every move that mates. Nearly every lane without a
    /// mate in one is empty.
    ///
    /// Wherever a move could open a line, all of White's pieces are treated as removed from it. This causes false
    /// positives, but no false negatives.
    #[inline(always)]
    pub fn find_mate_candidates(&self) -> Bitboards<S> {
        let boards = self.boards;
        let empty = !boards.occupied();
        let ours = boards.by_color(Color::White);
        let theirs = boards.by_color(Color::Black);
        let their_king = boards.get_theirs(Role::King);
        let pawns = boards.get_ours(Role::Pawn);
        let unverified = self.special_moves | self.blockers & boards.by_role(Role::King);

        let mut moves = RoleSquares::from_attackers(boards, empty);
        moves.pawn = moves.pawn & theirs | boards.push_pawns(pawns);
        let direct = moves.intersect(self.squares);
        if !(direct.merge_roles() & !ours | self.blockers).has_any() {
            return unverified;
        }

        // A direct check is no mate if a piece that is not pinned can capture the checker.
        let mut defenders = theirs;
        for_each_offset!(offset in [1, 7, 8, 9] => {
            defenders &= !find_line_blockers(their_king, boards.get_sliders(offset) & ours, !theirs, offset)
        });
        let defending_pawns = defenders & boards.by_role(Role::Pawn);
        let defended = (defenders & boards.by_role(Role::Knight)).compute_knight_attacks()
            | (defenders & boards.get_sliders(7)).compute_bishop_attacks(empty)
            | (defenders & boards.get_sliders(1)).compute_rook_attacks(empty);
        let safe = !(ours | defended | defending_pawns.step_sideways().step(-8));
        if !(direct.merge_roles() & safe | self.blockers).has_any() {
            return unverified;
        }

        // Nor is it if such a piece can interpose, unless the move may capture that piece.
        let unblockable = RoleSquares::from_target(their_king, empty & !(defended | defending_pawns.step(-8)));
        let safe_for_sliders = safe & (unblockable.queen | theirs);
        // The king captures an adjacent checker that is not supported.
        let passable = !theirs | their_king;
        let support = self.find_support(passable);
        let king_zone = their_king.compute_king_attacks();
        let blocking_pawns = self.blockers & pawns;
        let mut candidates = RoleSquares {
            pawn: direct.pawn & safe & (support.pawn | !king_zone)
                | blocking_pawns.step_sideways().step(8) & theirs
                | boards.push_pawns(blocking_pawns & !compute_file_spans(their_king)),
            knight: direct.knight & safe | moves.knight & self.mask_blocking_lanes(Role::Knight) & !ours,
            bishop: direct.bishop & safe_for_sliders & (support.bishop | !king_zone)
                | moves.bishop & self.mask_blocking_lanes(Role::Bishop) & !ours,
            rook: direct.rook & safe_for_sliders & (support.rook | !king_zone)
                | moves.rook & self.mask_blocking_lanes(Role::Rook) & !ours,
            queen: direct.queen & safe_for_sliders & (support.queen | !king_zone),
        };

        // The moved piece must itself attack each flight square that no other piece attacks.
        let mut flights = king_zone & !theirs & !(support.bishop & support.rook & support.queen);
        while (candidates.merge_roles().mask_non_empty_lanes() & flights).has_any() {
            let flight = flights ^ flights.remove_first();
            let attackers = RoleSquares::from_target(flight, passable);
            candidates = candidates.intersect(RoleSquares {
                pawn: attackers.pawn | (flight & !support.pawn).mask_empty_lanes(),
                knight: attackers.knight | (flight & !support.knight).mask_empty_lanes(),
                bishop: attackers.bishop | (flight & !support.bishop).mask_empty_lanes(),
                rook: attackers.rook | (flight & !support.rook).mask_empty_lanes(),
                queen: attackers.queen | (flight & !support.queen).mask_empty_lanes(),
            });
            flights = flights.remove_first();
        }
        candidates.merge_roles() | unverified
    }

    /// Returns, for each role, a superset of the squares that White attacks without one piece of that role.
    #[inline(always)]
    fn find_support(&self, passable: Bitboards<S>) -> RoleSquares<S> {
        let boards = self.boards;
        let attacks = RoleSquares::from_attackers(boards, passable);
        let by_leapers = attacks.pawn | attacks.knight | boards.get_ours(Role::King).compute_king_attacks();
        let by_all = by_leapers | attacks.merge_roles();
        // The attacks of a role remain if it has a second piece.
        let extra_bishops = boards.get_ours(Role::Bishop).remove_first();
        let extra_rooks = boards.get_ours(Role::Rook).remove_first();
        let extra_queens = boards.get_ours(Role::Queen).remove_first();
        RoleSquares {
            pawn: by_all,
            knight: by_all,
            bishop: by_leapers | attacks.rook | attacks.queen | attacks.bishop & extra_bishops.mask_non_empty_lanes(),
            rook: by_leapers | attacks.bishop | attacks.queen | attacks.rook & extra_rooks.mask_non_empty_lanes(),
            queen: by_leapers | attacks.bishop | attacks.rook | attacks.queen & extra_queens.mask_non_empty_lanes(),
        }
    }

    /// Returns all squares in the lanes in which a piece of `role` can give a discovered check.
    #[inline(always)]
    fn mask_blocking_lanes(&self, role: Role) -> Bitboards<S> {
        (self.blockers & self.boards.by_role(role)).mask_non_empty_lanes()
    }
}
