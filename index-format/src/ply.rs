//! A 16-bit move encoding that includes the moving and captured roles, so that most predicates need no board.
//!
//! Squares are relative to the mover. The mover's color follows from the parity of the ply's offset in the ply stream.
//!
//! | Bits | Content |
//! |---|---|
//! | 0 to 5 | The destination square. |
//! | 7 | Whether the move gives check. |
//! | 8 to 13 | An index into a table of [`Action`]s. |
//! | 6, 14, 15 | The class, with bit 6 least significant. |
//!
//! In classes 0 to 5, the index selects a knight, bishop, rook or queen move in [`PIECE_ACTIONS`], and the class is the
//! captured role, or 0. Classes 6 and 7 extend the index to the 128 entries of [`KING_PAWN_ACTIONS`].

use shakmaty::{CastlingSide, Color, File, Move, Piece, Rank, Role, Square};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

/// An encoded move, end-of-game marker or padding entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(transparent)]
pub struct Ply(u16);

/// The status of a game's final position.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ending {
    /// The side to move has a legal move.
    #[default]
    Open,
    /// Checkmate.
    Mate,
    /// Stalemate.
    Stalemate,
}

/// The kind of an [`Action`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ActionKind {
    /// A move or capture that is not a promotion, en passant or castling.
    Plain,
    /// A promotion to the given role.
    Promotion(Role),
    /// An en passant capture.
    EnPassant,
    /// Castling from the standard squares. The ply's square is the king's destination.
    Castle,
    /// Castling from other squares. The ply's square field has the king's file in bits 0 to 2 and the rook's in 3 to 5.
    Castle960,
    /// The end-of-game marker, which represents the game's last moment.
    End(Ending),
    /// Padding that keeps White's moments at even offsets. It is neither a move nor a moment.
    Pad,
}

/// The fields of a move that do not depend on its destination square.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Action {
    /// The moving role.
    pub role: Role,
    /// The origin minus the destination: files in bits 0 to 2, ranks in bits 3 to 5, each modulo 8.
    pub origin_delta: u8,
    /// The captured role.
    pub captured: Option<Role>,
    /// The kind of move or marker.
    pub kind: ActionKind,
}

impl Action {
    const fn new(role: Role, file_delta: i8, rank_delta: i8, captured: Option<Role>, kind: ActionKind) -> Action {
        Action { role, origin_delta: (-file_delta & 7 | (-rank_delta & 7) << 3) as u8, captured, kind }
    }
}

const PAD_ACTION: Action = Action::new(Role::King, 0, 0, None, ActionKind::Pad);
/// The captured role of each class from 0 to 5.
const CAPTURED_ROLES: [Option<Role>; 6] =
    [None, Some(Role::Pawn), Some(Role::Knight), Some(Role::Bishop), Some(Role::Rook), Some(Role::Queen)];

/// A fixed-capacity vector for building action tables at compile time.
struct ActionTableBuilder<const N: usize> {
    actions: [Action; N],
    len: usize,
}

impl<const N: usize> ActionTableBuilder<N> {
    const fn push(&mut self, role: Role, file_delta: i8, rank_delta: i8, captured: Option<Role>, kind: ActionKind) {
        self.actions[self.len] = Action::new(role, file_delta, rank_delta, captured, kind);
        self.len += 1;
    }
}

/// The moves of knights, bishops, rooks and queens. With file and rank deltas modulo 8, there are only 62.
pub const PIECE_ACTIONS: [Action; 64] = {
    let mut table = ActionTableBuilder { actions: [PAD_ACTION; 64], len: 0 };
    let mut delta = 1;
    while delta < 64 {
        let file_delta = delta & 7;
        let rank_delta = delta >> 3;
        let is_orthogonal = file_delta == 0 || rank_delta == 0;
        let is_diagonal = file_delta == rank_delta || file_delta + rank_delta == 8;
        if is_orthogonal || is_diagonal {
            let role = if is_orthogonal { Role::Rook } else { Role::Bishop };
            table.push(role, file_delta, rank_delta, None, ActionKind::Plain);
            table.push(Role::Queen, file_delta, rank_delta, None, ActionKind::Plain);
        } else if matches!((file_delta, rank_delta), (1 | 7, 2 | 6) | (2 | 6, 1 | 7)) {
            table.push(Role::Knight, file_delta, rank_delta, None, ActionKind::Plain);
        }
        delta += 1;
    }
    table.actions
};

/// Padding, end-of-game markers, castling, and the moves of kings and pawns.
pub const KING_PAWN_ACTIONS: [Action; 128] = {
    let mut table = ActionTableBuilder { actions: [PAD_ACTION; 128], len: 1 };
    table.push(Role::King, 0, 0, None, ActionKind::End(Ending::Open));
    table.push(Role::King, 0, 0, None, ActionKind::End(Ending::Mate));
    table.push(Role::King, 0, 0, None, ActionKind::End(Ending::Stalemate));
    table.push(Role::King, 2, 0, None, ActionKind::Castle);
    table.push(Role::King, -2, 0, None, ActionKind::Castle);
    table.push(Role::King, 0, 0, None, ActionKind::Castle960);
    table.push(Role::Pawn, -1, 1, Some(Role::Pawn), ActionKind::EnPassant);
    table.push(Role::Pawn, 1, 1, Some(Role::Pawn), ActionKind::EnPassant);
    table.push(Role::Pawn, 0, 2, None, ActionKind::Plain);
    let mut index = 0;
    while index < 6 * 9 {
        let captured = CAPTURED_ROLES[index / 9];
        let file_delta = (index % 3) as i8 - 1;
        let rank_delta = (index % 9 / 3) as i8 - 1;
        if file_delta != 0 || rank_delta != 0 {
            table.push(Role::King, file_delta, rank_delta, captured, ActionKind::Plain);
        }
        if rank_delta == 1 && (file_delta != 0) == captured.is_some() {
            table.push(Role::Pawn, file_delta, 1, captured, ActionKind::Plain);
            let mut promoted = Role::Knight as usize;
            while promoted <= Role::Queen as usize && !matches!(captured, Some(Role::Pawn)) {
                table.push(Role::Pawn, file_delta, 1, captured, ActionKind::Promotion(Role::ALL[promoted - 1]));
                promoted += 1;
            }
        }
        index += 1;
    }
    table.actions
};

/// Returns the ply bits for entry `index` of [`KING_PAWN_ACTIONS`].
const fn encode_king_pawn_action(index: usize) -> u16 {
    (0xc000 | (index & 63) << 8 | index & 64) as u16
}

/// Returns the ply bits for entry `index` of [`PIECE_ACTIONS`]. `class` is the captured role, or 0.
const fn encode_piece_action(index: usize, class: usize) -> u16 {
    (index << 8 | (class & 1) << 6 | (class >> 1) << 14) as u16
}

/// The decoding table, indexed by a ply's high byte and then by its bit 6.
static ACTIONS: [[Action; 2]; 256] = {
    let mut actions = [[PAD_ACTION; 2]; 256];
    let mut code = 0;
    while code < 512 {
        let class = code >> 6;
        let index = code & 63;
        actions[class >> 1 << 6 | index][class & 1] = if class < 6 {
            Action { captured: CAPTURED_ROLES[class], ..PIECE_ACTIONS[index] }
        } else {
            KING_PAWN_ACTIONS[code & 127]
        };
        code += 1;
    }
    actions
};

/// The encoding table for plain moves, indexed by role, origin delta and captured role.
static PLAIN_MOVE_BITS: [[[u16; 8]; 64]; 8] = {
    let mut table = [[[Ply::PAD.0; 8]; 64]; 8];
    let mut code = 0;
    while code < 512 {
        let bits =
            if code < 384 { encode_piece_action(code & 63, code >> 6) } else { encode_king_pawn_action(code & 127) };
        let action = ACTIONS[bits as usize >> 8][bits as usize >> 6 & 1];
        if matches!(action.kind, ActionKind::Plain) {
            let captured = if let Some(role) = action.captured { role as usize } else { 0 };
            table[action.role as usize][action.origin_delta as usize][captured] = bits;
        }
        code += 1;
    }
    table
};

/// Converts `square` between absolute and `side`-relative coordinates. The conversion is its own inverse.
#[inline]
fn orient_square(square: u8, side: Color) -> Square {
    Square::ALL[usize::from(square ^ side.fold_wb(0, 56)) & 63]
}

/// Returns the `side`-relative destination and the origin delta.
#[inline]
fn encode_squares(from: Square, to: Square, side: Color) -> (u8, u8) {
    let from = orient_square(from as u8, side) as u8;
    let to = orient_square(to as u8, side) as u8;
    (to, from.wrapping_sub(to) & 7 | (from & 56).wrapping_sub(to & 56) & 56)
}

impl Ply {
    /// The padding entry, which is not a moment of any game.
    #[doc(hidden)]
    pub const PAD: Ply = Ply(encode_king_pawn_action(0));

    /// Returns the end-of-game marker for `ending`.
    #[doc(hidden)]
    pub const fn from_ending(ending: Ending) -> Ply {
        Ply(encode_king_pawn_action(1 + ending as usize))
    }

    /// Encodes a move that is not a promotion, castling or en passant. If `role` cannot move from `from` to `to`, or
    /// `captured` is a king, returns [`Ply::PAD`] with the destination bits set.
    #[inline]
    #[doc(hidden)]
    pub fn new_plain(side: Color, role: Role, from: Square, to: Square, captured: Option<Role>) -> Ply {
        let (to, origin_delta) = encode_squares(from, to, side);
        let captured = captured.map_or(0, |role| role as usize);
        Ply(PLAIN_MOVE_BITS[role as usize][usize::from(origin_delta)][captured] | u16::from(to))
    }

    /// Encodes `legal_move` of `side`, with the check bit clear.
    pub fn new(side: Color, legal_move: Move) -> Ply {
        let (role, from, to, kind) = match legal_move {
            Move::Normal { role, from, capture, to, promotion: None } => {
                return Ply::new_plain(side, role, from, to, capture);
            }
            Move::Normal { from, to, promotion: Some(role), .. } => (Role::Pawn, from, to, ActionKind::Promotion(role)),
            Move::EnPassant { from, to } => (Role::Pawn, from, to, ActionKind::EnPassant),
            Move::Castle { king, rook } if king.file() == File::E && matches!(rook.file(), File::A | File::H) => {
                (Role::King, king, CastlingSide::from_king_side(king < rook).king_to(side), ActionKind::Castle)
            }
            Move::Castle { king, rook } => {
                let packed_files = orient_square(king.file() as u8 | (rook.file() as u8) << 3, side);
                (Role::King, packed_files, packed_files, ActionKind::Castle960)
            }
            Move::Put { .. } => return Ply::PAD,
        };
        let (to, origin_delta) = encode_squares(from, to, side);
        let target = Action { role, origin_delta, captured: legal_move.capture(), kind };
        Ply(encode_king_pawn_action(KING_PAWN_ACTIONS.iter().position(|&action| action == target).unwrap_or(0))
            | u16::from(to))
    }

    /// Returns the ply with its check bit set to `gives_check`.
    #[inline]
    pub const fn with_check(self, gives_check: bool) -> Ply {
        Ply(self.0 & !0x80 | (gives_check as u16) << 7)
    }

    /// Whether the move gives check, including checkmate.
    #[inline]
    pub const fn gives_check(self) -> bool {
        self.0 & 0x80 != 0
    }

    /// The raw 16-bit encoding.
    #[inline]
    #[doc(hidden)]
    pub const fn bits(self) -> u16 {
        self.0
    }

    /// Returns the fields that do not depend on the destination square.
    #[inline]
    #[doc(hidden)]
    pub fn decode_action(self) -> Action {
        ACTIONS[usize::from(self.0 >> 8)][usize::from(self.0 >> 6 & 1)]
    }

    /// Whether this is a move, as opposed to an end-of-game marker or padding.
    #[inline]
    #[doc(hidden)]
    pub fn is_move(self) -> bool {
        !matches!(self.decode_action().kind, ActionKind::End(_) | ActionKind::Pad)
    }

    /// Returns the origin and destination squares. For castling, they are the king's.
    #[inline]
    pub fn decode_squares(self, side: Color) -> (Square, Square) {
        let action = self.decode_action();
        let to = self.0 as u8 & 63;
        if action.kind == ActionKind::Castle960 {
            return (orient_square(to & 7, side), CastlingSide::from_king_side(to & 7 < to >> 3).king_to(side));
        }
        (
            orient_square((to + action.origin_delta) & 7 | (to + (action.origin_delta & 56)) & 56, side),
            orient_square(to, side),
        )
    }

    /// Returns the rook's origin and destination squares if the move is castling.
    #[inline]
    pub fn decode_castling_rook(self, side: Color) -> Option<(Square, Square)> {
        let square = self.0 as u8 & 63;
        let (file, is_king_side) = match self.decode_action().kind {
            ActionKind::Castle if square == Square::G1 as u8 => (7, true),
            ActionKind::Castle => (0, false),
            ActionKind::Castle960 => (square >> 3, square & 7 < square >> 3),
            _ => return None,
        };
        Some((orient_square(file, side), CastlingSide::from_king_side(is_king_side).rook_to(side)))
    }

    /// Returns the captured piece and its square.
    #[inline]
    pub fn decode_capture(self, side: Color) -> Option<(Piece, Square)> {
        let action = self.decode_action();
        let (_, to) = self.decode_squares(side);
        let pawn_square = Square::from_coords(to.file(), side.relative_rank(Rank::Fifth));
        Some((action.captured?.of(!side), if action.kind == ActionKind::EnPassant { pawn_square } else { to }))
    }

    /// The promotion role, if the move is a promotion.
    #[inline]
    pub fn promotion(self) -> Option<Role> {
        if let ActionKind::Promotion(role) = self.decode_action().kind { Some(role) } else { None }
    }

    /// Calls `on_change(piece, square, is_added)` for each piece that the move removes from a square, and then for each
    /// piece that it adds to a square.
    #[inline]
    #[doc(hidden)]
    pub fn for_each_change(self, side: Color, mut on_change: impl FnMut(Piece, Square, bool)) {
        let role = self.decode_action().role;
        let (from, to) = self.decode_squares(side);
        let rook_squares = self.decode_castling_rook(side);
        on_change(role.of(side), from, false);
        if let Some((piece, square)) = self.decode_capture(side) {
            on_change(piece, square, false);
        }
        if let Some((from, to)) = rook_squares {
            on_change(side.rook(), from, false);
            on_change(side.rook(), to, true);
        }
        on_change(self.promotion().unwrap_or(role).of(side), to, true);
    }

    /// Returns the square after the move of the piece that is on `square` before it, or `None` if it is captured.
    #[inline]
    #[doc(hidden)]
    pub fn track_piece(self, side: Color, square: Square) -> Option<Square> {
        let movements = [Some(self.decode_squares(side)), self.decode_castling_rook(side)];
        match movements.into_iter().flatten().find(|&(from, _)| from == square) {
            Some((_, to)) => Some(to),
            None => {
                self.decode_capture(side).is_none_or(|(_, capture_square)| capture_square != square).then_some(square)
            }
        }
    }

    /// Decodes the ply as a move of `side`.
    #[inline]
    pub fn to_move(self, side: Color) -> Move {
        let action = self.decode_action();
        let (from, to) = self.decode_squares(side);
        match self.decode_castling_rook(side) {
            Some((rook, _)) => Move::Castle { king: from, rook },
            None if action.kind == ActionKind::EnPassant => Move::EnPassant { from, to },
            None => Move::Normal { role: action.role, from, capture: action.captured, to, promotion: self.promotion() },
        }
    }
}
