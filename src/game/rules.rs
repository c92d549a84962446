//! Move validation for [`Chessboard`].

use std::hint::select_unpredictable;

use shakmaty::{Bitboard, CastlingSide, Move, Role, Square};

use super::geometry::{self, Direction, get_squares_between};
use super::{Chessboard, Ending, Ply};

impl Chessboard {
    /// Plays the move if it is legal and returns its ply with the check flag. Otherwise leaves the board unchanged.
    ///
    /// Castling is given as a king move onto the rook's square, or by two files to the king's destination.
    #[inline(always)]
    pub fn play_move(&mut self, from: Square, to: Square, promotion: Option<Role>) -> Option<Ply> {
        let turn = self.turn();
        let role = self.roles[from as usize]?;
        let captured = self.roles[to as usize];
        let ply = Ply::new_plain(turn, role, from, to, captured);
        let is_plain_move = promotion.is_none()
            && self.us.contains(from)
            && (geometry::get_targets(turn, role, from) & !self.us).contains(to)
            && (get_squares_between(from, to) & self.occupied()).is_empty()
            // A pawn push to an occupied square and a diagonal pawn move to an empty square have no ply encoding.
            && ply.bits() & !63 != Ply::PAD.bits();
        if !is_plain_move {
            return self.play_special_move(from, to, promotion);
        }
        let occupied = self.occupied().without(from).with(to);
        let their_king = self.find_king(self.them);
        // Unless the king moves or is in check, a move can expose it only along the ray through `from`.
        let is_king_safe = match (role == Role::King) | self.maybe_in_check {
            true => self.is_king_safe_after(from, to),
            false => {
                let king = self.find_king(self.us);
                !self.is_attacked_by_slider(king, Direction::from_squares(king, from), self.them.without(to), occupied)
            }
        };
        if !is_king_safe {
            return None;
        }
        let is_direct_check = geometry::get_attacks(turn, role, to).contains(their_king)
            & (get_squares_between(their_king, to) & occupied).is_empty();
        let is_check = is_direct_check
            | self.is_attacked_by_slider(their_king, Direction::from_squares(their_king, from), self.us, occupied);
        self.move_piece(role, from, to, captured);
        self.maybe_in_check = is_check;
        Some(ply.with_check(is_check))
    }

    #[cold]
    fn play_special_move(&mut self, from: Square, to: Square, promotion: Option<Role>) -> Option<Ply> {
        let chess_move = match self.roles[from as usize].filter(|_| self.us.contains(from))? {
            Role::Pawn if promotion.is_some() => self.validate_promotion(from, to, promotion),
            Role::Pawn => self.is_legal_en_passant(from, to).then_some(Move::EnPassant { from, to }),
            Role::King if promotion.is_none() => self.validate_castling(from, to),
            _ => None,
        }?;
        let ply = Ply::new(self.turn(), chess_move);
        self.apply_ply(ply);
        self.maybe_in_check = self.is_check();
        Some(ply.with_check(self.maybe_in_check))
    }

    fn validate_promotion(&self, from: Square, to: Square, promotion: Option<Role>) -> Option<Move> {
        let capture = self.roles[to as usize];
        let targets = geometry::get_attacks(self.turn(), Role::Pawn, from) & self.them & !self.by_role(Role::King)
            | Bitboard::from(from).shift(self.turn().fold_wb(8, -8)) & !self.occupied();
        let is_legal = (targets & Bitboard::BACKRANKS).contains(to)
            && !matches!(promotion, Some(Role::Pawn | Role::King))
            && self.is_king_safe_after(from, to);
        is_legal.then_some(Move::Normal { role: Role::Pawn, from, capture, to, promotion })
    }

    fn is_legal_en_passant(&self, from: Square, to: Square) -> bool {
        let captured_square = Square::from_coords(to.file(), from.rank());
        self.ep_target_square() == Some(to)
            && geometry::get_attacks(self.turn(), Role::Pawn, from).contains(to)
            && !self.is_attacked(
                self.find_king(self.us),
                self.them ^ captured_square,
                self.occupied() ^ from ^ to ^ captured_square,
            )
    }

    fn validate_castling(&self, king: Square, to: Square) -> Option<Move> {
        let turn = self.turn();
        let side = CastlingSide::from_king_side(king < to);
        let king_to = side.king_to(turn);
        let rook_to = side.rook_to(turn);
        let rooks = self.castling_rights() & turn.backrank();
        let rook = match rooks.contains(to) {
            true => to,
            false if to == king_to && king.distance(to) == 2 => {
                rooks.into_iter().find(|&rook| (king < rook) == (king < to))?
            }
            false => return None,
        };
        let king_path = get_squares_between(king, king_to);
        let other_pieces = self.occupied() ^ king ^ rook;
        let is_legal = ((king_path | king_to | get_squares_between(rook, rook_to) | rook_to) & other_pieces).is_empty()
            && !self.is_check()
            && !king_path.into_iter().any(|square| self.is_attacked(square, self.them, other_pieces | rook))
            && !self.is_attacked(king_to, self.them, other_pieces | rook_to);
        is_legal.then_some(Move::Castle { king, rook })
    }

    /// Returns the squares in `origin_mask` from which a piece of `role` of the side to move may reach `to`. If there
    /// are several, blocked pieces are excluded. [`Chessboard::play_move`] checks the remaining rules.
    #[inline(always)]
    pub(crate) fn find_candidate_origins(&self, role: Role, origin_mask: Bitboard, to: Square) -> Bitboard {
        let origins = geometry::get_origins(self.turn(), role, to) & self.by_role(role) & self.us & origin_mask;
        if origins.more_than_one() { self.filter_unblocked(origins, to) } else { origins }
    }

    #[inline]
    pub(super) fn filter_unblocked(&self, pieces: Bitboard, to: Square) -> Bitboard {
        let get_blocked_bit = |from| u64::from((get_squares_between(from, to) & self.occupied()).any()) << from as u32;
        pieces.into_iter().fold(pieces, |pieces, from| pieces ^ get_blocked_bit(from))
    }

    /// Whether the mover's king is unattacked after the move, which must not be castling or an en passant capture.
    #[inline(always)]
    pub(super) fn is_king_safe_after(&self, from: Square, to: Square) -> bool {
        let king = self.find_king(self.us);
        let king = select_unpredictable(king == from, to, king);
        !self.is_attacked(king, self.them.without(to), self.occupied().without(from).with(to))
    }

    #[inline(always)]
    fn find_king(&self, side_pieces: Bitboard) -> Square {
        Square::ALL[(self.by_role(Role::King) & side_pieces).0.trailing_zeros() as usize & 63]
    }

    /// Whether the first piece on the ray from `square` is in `side_pieces` and slides along `direction`.
    #[inline(always)]
    fn is_attacked_by_slider(
        &self,
        square: Square,
        direction: Direction,
        side_pieces: Bitboard,
        occupied: Bitboard,
    ) -> bool {
        direction.is_first_blocker_in(
            square,
            (self.by_role(direction.slider_role()) | self.by_role(Role::Queen)) & side_pieces,
            occupied,
        )
    }

    /// Whether any of `opponent_pieces`, which belong to the side not to move, attacks `square`.
    fn is_attacked(&self, square: Square, opponent_pieces: Bitboard, occupied: Bitboard) -> bool {
        let get_leaper_attackers = |role| geometry::get_attacks(self.turn(), role, square) & self.by_role(role);
        let mut is_attacked =
            (get_leaper_attackers(Role::Pawn) | get_leaper_attackers(Role::Knight) | get_leaper_attackers(Role::King))
                .intersects(opponent_pieces);
        for direction in Direction::ALL {
            is_attacked |= self.is_attacked_by_slider(square, direction, opponent_pieces, occupied);
        }
        is_attacked
    }

    /// Whether the side to move is in check.
    #[inline]
    pub fn is_check(&self) -> bool {
        self.maybe_in_check && self.is_attacked(self.find_king(self.us), self.them, self.occupied())
    }

    /// Returns the en passant square if an en passant capture is legal.
    #[inline]
    pub fn find_en_passant_square(&self) -> Option<Square> {
        self.ep_target_square().filter(|&to| {
            let capturing_pawns =
                geometry::get_attacks(!self.turn(), Role::Pawn, to) & self.us & self.by_role(Role::Pawn);
            capturing_pawns.into_iter().any(|from| self.is_legal_en_passant(from, to))
        })
    }

    /// Determines whether the position is mate, stalemate or neither.
    pub fn compute_ending(&self) -> Ending {
        let turn = self.turn();
        let king = self.find_king(self.us);
        let is_check = self.is_check();
        // A pawn that is not aligned with its king cannot be pinned.
        let unpinned_pawns = self.us & self.by_role(Role::Pawn) & !geometry::get_attacks(turn, Role::Queen, king);
        let king_targets = geometry::get_attacks(turn, Role::King, king) & !self.us;
        let has_legal_move = !is_check && (unpinned_pawns.shift(turn.fold_wb(8, -8)) & !self.occupied()).any()
            || king_targets.into_iter().any(|to| self.is_king_safe_after(king, to))
            || self.us.into_iter().any(|from| self.has_legal_move_from(from));
        match has_legal_move {
            true => Ending::Open,
            false if is_check => Ending::Mate,
            false => Ending::Stalemate,
        }
    }

    fn has_legal_move_from(&self, from: Square) -> bool {
        let Some(role) = self.roles[from as usize] else { return false };
        let (special_targets, promotion) = match role {
            Role::Pawn => {
                (geometry::get_attacks(self.turn(), Role::King, from) & Bitboard::BACKRANKS, Some(Role::Queen))
            }
            Role::King => (self.castling_rights(), None),
            _ => (Bitboard::EMPTY, None),
        };
        let mut scratch_board = self.clone();
        let targets = geometry::get_targets(self.turn(), role, from) & !self.us | special_targets;
        targets
            .into_iter()
            .any(|to| scratch_board.play_move(from, to, promotion.filter(|_| special_targets.contains(to))).is_some())
    }
}
