//! The keys of the positional posting lists. Each key is a property that is true during some plies of a game.

use shakmaty::{Color, File, Piece, Role, Square};

/// A class of pieces of one color that is counted at every ply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PieceClass {
    /// The pawns on one file.
    PawnsOnFile(File),
    /// All pawns.
    Pawns,
    /// The knights.
    Knights,
    /// The bishops on light squares.
    LightBishops,
    /// The bishops on dark squares.
    DarkBishops,
    /// The rooks.
    Rooks,
    /// The queens.
    Queens,
    /// The pawns with no enemy pawn ahead of them on their own or an adjacent file.
    PassedPawns,
}

impl PieceClass {
    /// Number of classes of one color.
    pub const COUNT: usize = 15;

    /// Returns the material class of a piece with `role` on `square`. A king has none.
    #[inline]
    pub fn from_piece(role: Role, square: Square) -> Option<PieceClass> {
        match role {
            Role::Pawn => Some(PieceClass::Pawns),
            Role::Knight => Some(PieceClass::Knights),
            Role::Bishop if square.is_light() => Some(PieceClass::LightBishops),
            Role::Bishop => Some(PieceClass::DarkBishops),
            Role::Rook => Some(PieceClass::Rooks),
            Role::Queen => Some(PieceClass::Queens),
            Role::King => None,
        }
    }

    /// The greatest count that has a key. A game that exceeds it is not covered by the positional posting lists.
    #[inline]
    pub fn max_count(self) -> u8 {
        match self {
            PieceClass::Pawns | PieceClass::PassedPawns => 8,
            PieceClass::PawnsOnFile(_) => 3,
            PieceClass::Knights | PieceClass::Rooks | PieceClass::Queens => 2,
            PieceClass::LightBishops | PieceClass::DarkBishops => 1,
        }
    }

    /// Returns an index below `2 * COUNT` for the class in `color`. The numbering is part of the index format.
    #[inline]
    pub fn to_index(self, color: Color) -> usize {
        let class_index = match self {
            PieceClass::PawnsOnFile(file) => file as usize,
            PieceClass::Pawns => 8,
            PieceClass::Knights => 9,
            PieceClass::LightBishops => 10,
            PieceClass::DarkBishops => 11,
            PieceClass::Rooks => 12,
            PieceClass::Queens => 13,
            PieceClass::PassedPawns => 14,
        };
        color.fold_wb(0, PieceClass::COUNT) + class_index
    }
}

/// A property of a moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntervalKey {
    /// The piece is on the square.
    Square(Piece, Square),
    /// The color has at least this many pieces of the class, from 1 to [`PieceClass::max_count`].
    AtLeast(Color, PieceClass, u8),
    /// True at every moment of a game that the lists cover, and at no moment of any other game.
    InGame,
}

impl IntervalKey {
    /// Number of key indices.
    pub const COUNT: usize = 12 * 64 + 2 * PieceClass::COUNT * 8 + 1;

    /// Returns an index below [`COUNT`](IntervalKey::COUNT). The numbering is part of the index format.
    #[inline]
    pub fn to_index(self) -> usize {
        match self {
            IntervalKey::Square(piece, square) => {
                (piece.color.fold_wb(0, 6) + piece.role as usize - 1) * 64 + square as usize
            }
            IntervalKey::AtLeast(color, class, count) => 12 * 64 + class.to_index(color) * 8 + usize::from(count) - 1,
            IntervalKey::InGame => IntervalKey::COUNT - 1,
        }
    }
}
