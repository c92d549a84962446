//! Sets of piece kinds, and piece counts.

use std::ops::RangeInclusive;

use shakmaty::{ByColor, ByRole, Color, Piece, Role};

/// A bit set of the twelve kinds of piece.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Pieces(u16);

impl Pieces {
    /// The empty set.
    pub const NONE: Pieces = Pieces(0);
    /// The set of all pieces.
    pub const ALL: Pieces = Pieces(0x3f3f);

    /// The set that contains only `piece`.
    pub const fn from_piece(piece: Piece) -> Pieces {
        Pieces(1 << (piece.role as u16 - 1) << (8 * piece.color as u16))
    }

    /// The set of all pieces of `color`.
    pub const fn from_color(color: Color) -> Pieces {
        Pieces(0x3f << (8 * color as u16))
    }

    /// The set of the white and the black piece of `role`.
    pub const fn from_role(role: Role) -> Pieces {
        Pieces(0x0101 << (role as u16 - 1))
    }

    /// Parses piece letters such as `QRqr`; upper case is White.
    pub fn from_letters(letters: &str) -> Option<Pieces> {
        letters.chars().map(Piece::from_char).collect()
    }

    /// Whether `piece` is in the set.
    pub const fn contains(self, piece: Piece) -> bool {
        self.0 & Pieces::from_piece(piece).0 != 0
    }

    /// Returns the roles of `color` as a bit mask, from bit 0 for the pawn to bit 5 for the king.
    pub const fn get_role_mask(self, color: Color) -> u8 {
        (self.0 >> (8 * color as u16)) as u8
    }

    /// The same roles with the sides swapped.
    pub const fn swap_colors(self) -> Pieces {
        Pieces(self.0.swap_bytes())
    }

    /// Iterates over the pieces in the set, White's first.
    pub fn iter(self) -> impl Iterator<Item = Piece> {
        let all_pieces = Color::ALL.into_iter().flat_map(|color| Role::ALL.map(|role| role.of(color)));
        all_pieces.filter(move |&piece| self.contains(piece))
    }
}

impl std::ops::BitOr for Pieces {
    type Output = Pieces;
    fn bitor(self, rhs: Pieces) -> Pieces {
        Pieces(self.0 | rhs.0)
    }
}

impl std::ops::BitAnd for Pieces {
    type Output = Pieces;
    fn bitand(self, rhs: Pieces) -> Pieces {
        Pieces(self.0 & rhs.0)
    }
}

impl std::ops::Not for Pieces {
    type Output = Pieces;
    fn not(self) -> Pieces {
        Pieces(!self.0 & Pieces::ALL.0)
    }
}

impl FromIterator<Piece> for Pieces {
    fn from_iter<I: IntoIterator<Item = Piece>>(pieces: I) -> Pieces {
        pieces.into_iter().fold(Pieces::NONE, |set, piece| set | Pieces::from_piece(piece))
    }
}

/// The range of counts that `material` or `imbalance` allows for one kind of piece. An end of `u8::MAX` means
/// unbounded.
pub type CountRange = RangeInclusive<u8>;

/// The allowed count range of each piece for both sides. The entries of the kings are ignored.
pub type Material = ByColor<ByRole<CountRange>>;
