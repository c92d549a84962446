//! A 32-byte encoding of a position without its move counters.

use shakmaty::{Bitboard, Board, Color, Role, Square};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::Chessboard;

/// Placement, turn, castling rights and legal en passant square. It is lossless: equal keys mean equal positions.
///
/// Each square has four bits, one in each bit plane. Three encode the role, or 7 for a rook with castling rights or a
/// pawn capturable en passant. The fourth is set for White's pieces, and for empty squares when Black is to move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, FromBytes, IntoBytes, Immutable)]
#[repr(transparent)]
pub(crate) struct PositionKey([u64; 4]);

impl PositionKey {
    pub fn new(board: &Board, turn: Color, castling: Bitboard, en_passant: Option<Square>) -> PositionKey {
        PositionKey::from_bitboards(|role| board.by_role(role), board.by_color(turn), turn, castling, en_passant)
    }

    /// `us` has the pieces of the side to move.
    #[inline]
    fn from_bitboards(
        by_role: impl Fn(Role) -> Bitboard,
        us: Bitboard,
        turn: Color,
        castling: Bitboard,
        en_passant: Option<Square>,
    ) -> PositionKey {
        let special_squares = castling | Bitboard::from_iter(en_passant).shift(turn.fold_wb(-8, 8));
        let build_bit_plane =
            |roles: [Role; 3]| roles.into_iter().fold(special_squares, |squares, role| squares | by_role(role)).0;
        PositionKey([
            build_bit_plane([Role::Pawn, Role::Bishop, Role::Queen]),
            build_bit_plane([Role::Knight, Role::Bishop, Role::King]),
            build_bit_plane([Role::Rook, Role::Queen, Role::King]),
            turn.fold_wb(us, !us).0,
        ])
    }

    /// Returns the key of the position with the colors swapped and the ranks mirrored.
    pub fn flip_colors(self) -> PositionKey {
        let [low, middle, high, white] = self.0.map(u64::swap_bytes);
        PositionKey([low, middle, high, !white])
    }

    /// Decodes the position. Its move counters are those of the standard starting position.
    pub fn to_chessboard(self) -> Chessboard {
        let [low, middle, high, white] = self.0.map(Bitboard);
        let occupied = low | middle | high;
        let special_squares = low & middle & high;
        let castling = special_squares & Bitboard::BACKRANKS;
        let get_role_squares = |role: Role| {
            let select_plane = |plane: Bitboard, bit: usize| if role as usize >> bit & 1 == 1 { plane } else { !plane };
            let squares = select_plane(low, 0) & select_plane(middle, 1) & select_plane(high, 2);
            match role {
                Role::Pawn => squares | (special_squares & !castling),
                Role::Rook => squares | castling,
                _ => squares,
            }
        };
        let turn = Color::from_white((white & !occupied).is_empty());
        let us = occupied & turn.fold_wb(white, !white);
        Chessboard::from_bitboards(get_role_squares, us, turn, castling, (special_squares & !castling).first())
    }
}

impl Chessboard {
    #[inline]
    pub(crate) fn to_position_key(&self) -> PositionKey {
        let by_role = |role| self.by_role(role);
        PositionKey::from_bitboards(
            by_role,
            self.us,
            self.turn(),
            self.castling_rights(),
            self.find_en_passant_square(),
        )
    }
}
