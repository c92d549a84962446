//! A board representation for replaying games: it validates a given move without generating the legal moves.

use std::hint::select_unpredictable;
use std::num::NonZeroU32;

use aixq_index_format::ply::ActionKind;
use shakmaty::{Bitboard, Board, ByColor, ByRole, Chess, Color, EnPassantMode, Piece, Position, Role, Setup, Square};

use super::Ply;

/// A position of standard chess or Chess960.
///
/// ```
/// use aixq::game::Chessboard;
/// use shakmaty::Square;
///
/// let mut board = Chessboard::new(None);
/// assert!(board.play_move(Square::E2, Square::E5, None).is_none());
/// assert!(board.play_move(Square::E2, Square::E4, None).is_some());
/// ```
#[derive(Clone, Debug)]
pub struct Chessboard {
    pub(super) roles: [Option<Role>; 64],
    /// Indexed by `Role as usize`. Index 0 is a dummy slot that non-captures write to, which avoids a branch.
    by_role: [Bitboard; 7],
    pub(super) us: Bitboard,
    pub(super) them: Bitboard,
    /// The kings and the rooks with castling rights that have not moved.
    unmoved: Bitboard,
    /// Origin and destination of the last move, from which the en passant square is derived.
    last_move: (Square, Square),
    /// False only where the side to move is known not to be in check.
    pub(super) maybe_in_check: bool,
    turn: Color,
    /// Twice the fullmove number, plus 1 if Black is to move.
    ply_counter: i64,
    /// The value of `ply_counter` after the last capture or pawn move.
    last_irreversible_ply: i64,
}

static STANDARD_START: Chessboard = Chessboard::with_pieces(Board::new());

impl Chessboard {
    /// Creates a board at `start`, or at the standard starting position if `start` is `None`.
    #[inline]
    pub fn new(start: Option<&Chess>) -> Chessboard {
        start.map_or_else(|| STANDARD_START.clone(), Chessboard::from_position)
    }

    fn from_position(start: &Chess) -> Chessboard {
        let ply_counter = 2 * i64::from(start.fullmoves().get()) + start.turn().fold_wb(0, 1);
        let backward_offset = start.turn().fold_wb(8, -8);
        let double_push = start
            .ep_square(EnPassantMode::Legal)
            .and_then(|ep_square| ep_square.offset(backward_offset).zip(ep_square.offset(-backward_offset)));
        Chessboard {
            us: start.us(),
            them: start.them(),
            unmoved: start.castles().castling_rights() | start.board().kings(),
            last_move: double_push.unwrap_or(STANDARD_START.last_move),
            turn: start.turn(),
            ply_counter,
            last_irreversible_ply: ply_counter - i64::from(start.halfmoves()),
            ..Chessboard::with_pieces(start.board().clone())
        }
    }

    /// `us` has the pieces of the side to move. `pushed_pawn` is the square of a pawn that has just advanced two ranks.
    pub(super) fn from_bitboards(
        get_role_squares: impl Fn(Role) -> Bitboard,
        us: Bitboard,
        turn: Color,
        castling: Bitboard,
        pushed_pawn: Option<Square>,
    ) -> Chessboard {
        let mut board = Chessboard { roles: [None; 64], us, them: Bitboard::EMPTY, turn, ..STANDARD_START.clone() };
        for role in Role::ALL {
            let squares = get_role_squares(role);
            board.by_role[role as usize] = squares;
            board.them |= squares & !us;
            squares.into_iter().for_each(|square| board.roles[square as usize] = Some(role));
        }
        board.unmoved = castling | board.by_role(Role::King);
        let double_push = pushed_pawn.and_then(|to| Some((to.offset(turn.fold_wb(16, -16))?, to)));
        board.last_move = double_push.unwrap_or(board.last_move);
        board.ply_counter += turn.fold_wb(0, 1);
        board.last_irreversible_ply = board.ply_counter;
        board
    }

    const fn with_pieces(board: Board) -> Chessboard {
        let mut roles = [None; 64];
        let mut by_role = [Bitboard::EMPTY; 7];
        let mut index = 0;
        while index < 6 * 64 {
            let role = Role::ALL[index / 64];
            by_role[role as usize] = board.by_role(role);
            if board.by_role(role).0 >> (index % 64) & 1 == 1 {
                roles[index % 64] = Some(role);
            }
            index += 1;
        }
        Chessboard {
            roles,
            by_role,
            us: board.white(),
            them: board.black(),
            unmoved: Bitboard(Bitboard::CORNERS.0 | board.kings().0),
            last_move: (Square::A1, Square::A1),
            maybe_in_check: true,
            turn: Color::White,
            ply_counter: 2,
            last_irreversible_ply: 2,
        }
    }

    /// Applies `ply` without validating it. An illegal ply leaves the board inconsistent, but never panics.
    #[inline]
    pub fn apply_ply(&mut self, ply: Ply) {
        let action = ply.decode_action();
        let (from, to) = ply.decode_squares(self.turn);
        if action.kind == ActionKind::Plain {
            self.move_piece(action.role, from, to, action.captured);
        } else {
            self.apply_special_ply(ply);
        }
        self.maybe_in_check = true;
    }

    /// Returns the board after `ply`, which is not validated.
    pub(crate) fn with_ply(&self, ply: Ply) -> Chessboard {
        let mut board = self.clone();
        board.apply_ply(ply);
        board
    }

    /// Iterates over the legal moves, each without its check bit and with the resulting board.
    pub(crate) fn iter_successors(&self) -> impl Iterator<Item = (Ply, Chessboard)> {
        let moves = self.to_chess().into_iter().flat_map(|position| position.legal_moves());
        moves.map(|legal_move| Ply::new(self.turn, legal_move)).map(|ply| (ply, self.with_ply(ply)))
    }

    #[cold]
    fn apply_special_ply(&mut self, ply: Ply) {
        let turn = self.turn;
        ply.for_each_change(turn, |piece, square, is_added| {
            self.roles[square as usize] = is_added.then_some(piece.role);
            self.by_role[piece.role as usize].set(square, is_added);
            if piece.color == turn { &mut self.us } else { &mut self.them }.set(square, is_added);
            self.unmoved.discard(square);
        });
        self.last_move = STANDARD_START.last_move;
        self.end_turn(ply.decode_action().role == Role::Pawn);
    }

    /// Applies a move other than a promotion, castling or an en passant capture.
    #[inline(always)]
    pub(super) fn move_piece(&mut self, role: Role, from: Square, to: Square, captured: Option<Role>) {
        let changed_squares = Bitboard::from(from) | to;
        self.roles[from as usize] = None;
        self.roles[to as usize] = Some(role);
        self.by_role[captured.map_or(0, |role| role as usize)] ^= to;
        self.by_role[role as usize] ^= changed_squares;
        self.us ^= changed_squares;
        self.them.discard(to);
        self.unmoved &= !changed_squares;
        self.last_move = (from, to);
        self.end_turn((role == Role::Pawn) | captured.is_some());
    }

    #[inline(always)]
    fn end_turn(&mut self, is_irreversible: bool) {
        self.ply_counter += 1;
        self.last_irreversible_ply =
            select_unpredictable(is_irreversible, self.ply_counter, self.last_irreversible_ply);
        self.turn = !self.turn;
        std::mem::swap(&mut self.us, &mut self.them);
    }

    /// The square that a pawn skipped with a double push on the last move, even if no en passant capture is legal.
    #[inline]
    pub(super) fn ep_target_square(&self) -> Option<Square> {
        let (from, to) = (self.last_move.0 as usize, self.last_move.1 as usize);
        ((from ^ to == 16) & (self.roles[to] == Some(Role::Pawn))).then(|| Square::ALL[(from + to) / 2])
    }

    /// The side to move.
    #[inline]
    pub fn turn(&self) -> Color {
        self.turn
    }

    /// The squares of the rooks that have castling rights.
    #[inline]
    pub fn castling_rights(&self) -> Bitboard {
        let kings = self.unmoved & self.by_role(Role::King);
        let get_castling_rank =
            |color: Color| if kings.intersects(color.backrank()) { color.backrank().into() } else { Bitboard::EMPTY };
        self.unmoved & !kings & (get_castling_rank(Color::White) | get_castling_rank(Color::Black))
    }

    /// Whether placement, turn, castling rights and legal en passant square all equal those of `other`.
    #[inline]
    pub fn is_same_position(&self, other: &Chessboard) -> bool {
        (self.us, self.them, self.turn, self.castling_rights())
            == (other.us, other.them, other.turn, other.castling_rights())
            && Role::ALL.into_iter().all(|role| self.by_role(role) == other.by_role(role))
            && (self.ep_target_square() == other.ep_target_square()
                || self.find_en_passant_square() == other.find_en_passant_square())
    }

    /// The piece on `square`.
    #[inline]
    pub fn piece_at(&self, square: Square) -> Option<Piece> {
        self.roles[square as usize].map(|role| role.of(self.turn ^ self.them.contains(square)))
    }

    /// The squares occupied by any piece.
    #[inline]
    pub fn occupied(&self) -> Bitboard {
        self.us | self.them
    }

    /// The squares occupied by `piece`.
    #[inline]
    pub fn by_piece(&self, piece: Piece) -> Bitboard {
        self.by_role(piece.role) & self.by_color(piece.color)
    }

    /// The squares occupied by pieces of `role`, of either color.
    #[inline]
    pub fn by_role(&self, role: Role) -> Bitboard {
        self.by_role[role as usize]
    }

    /// The squares occupied by pieces of `color`.
    #[inline]
    pub fn by_color(&self, color: Color) -> Bitboard {
        if color == self.turn { self.us } else { self.them }
    }

    /// The halfmove clock: the number of plies since the last capture or pawn move.
    #[inline]
    pub fn halfmoves(&self) -> u32 {
        u32::try_from(self.ply_counter - self.last_irreversible_ply).unwrap_or(u32::MAX)
    }

    /// The fullmove number of the next move, starting at 1.
    #[inline]
    pub fn fullmoves(&self) -> u32 {
        u32::try_from(self.ply_counter / 2).unwrap_or(u32::MAX)
    }

    /// Returns the piece placement, or an empty board if illegal plies have put two pieces on one square.
    #[inline]
    pub fn to_board(&self) -> Board {
        let by_role = ByRole::new_with(|role| self.by_role(role));
        let by_color = ByColor::new_with(|color| self.by_color(color));
        Board::try_from_bitboards(by_role, by_color).unwrap_or(Board::empty())
    }

    /// Converts to a shakmaty position. Returns `None` if illegal plies have made the position invalid.
    pub fn to_chess(&self) -> Option<Chess> {
        super::build_position(Setup {
            board: self.to_board(),
            turn: self.turn,
            castling_rights: self.castling_rights(),
            ep_square: self.find_en_passant_square(),
            halfmoves: self.halfmoves(),
            fullmoves: NonZeroU32::new(self.fullmoves())?,
            ..Setup::empty()
        })
        .ok()
    }
}
