//! Square sets in which membership depends only on the square and the piece on it.

use std::ops::{BitAnd, BitOr, Not};

use aixq_grammar::Pieces;
use shakmaty::{Bitboard, Board, Piece};

/// One mask for each of the 12 pieces, and one for empty squares. A square is in the set if it is in the mask for its
/// content.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Placement([Bitboard; 13]);

/// Prints numbers instead of 13 diagrams, because the result cache hashes this form.
impl std::fmt::Debug for Placement {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{:x?}", self.0.map(u64::from))
    }
}

const EMPTY_MASK_INDEX: usize = 12;

fn get_mask_index(piece: Piece) -> usize {
    6 * piece.color as usize + piece.role as usize - 1
}

impl Placement {
    pub const NONE: Placement = Placement([Bitboard::EMPTY; 13]);

    /// The set of `squares`, regardless of their content.
    pub fn from_squares(squares: Bitboard) -> Placement {
        Placement([squares; 13])
    }

    /// The squares occupied by one of `pieces`.
    pub fn from_pieces(pieces: Pieces) -> Placement {
        Placement::from_fn(|piece| if pieces.contains(piece) { Bitboard::FULL } else { Bitboard::EMPTY })
    }

    /// The squares occupied by the same piece as on `board`.
    pub fn from_board(board: &Board) -> Placement {
        Placement::from_fn(|piece| board.by_piece(piece))
    }

    /// The unoccupied subset of `squares`.
    pub fn from_empty_squares(squares: Bitboard) -> Placement {
        let mut placement = Placement::NONE;
        placement.0[EMPTY_MASK_INDEX] = squares;
        placement
    }

    pub fn from_fn(mut get_mask: impl FnMut(Piece) -> Bitboard) -> Placement {
        let mut placement = Placement::NONE;
        Pieces::ALL.iter().for_each(|piece| placement.0[get_mask_index(piece)] = get_mask(piece));
        placement
    }

    #[inline(always)]
    pub fn get_mask(&self, piece: Piece) -> Bitboard {
        self.0[get_mask_index(piece)]
    }

    /// Returns the mask for unoccupied squares.
    #[inline(always)]
    pub fn get_empty_mask(&self) -> Bitboard {
        self.0[EMPTY_MASK_INDEX]
    }

    /// Returns the pieces whose mask is non-zero.
    pub fn collect_pieces(&self) -> Pieces {
        Pieces::ALL.iter().filter(|&piece| self.get_mask(piece).any()).collect()
    }

    /// Returns the union of all 13 masks.
    pub fn collect_squares(&self) -> Bitboard {
        self.0.iter().fold(Bitboard::EMPTY, |union, &mask| union | mask)
    }
}

impl BitOr for Placement {
    type Output = Placement;
    fn bitor(self, rhs: Placement) -> Placement {
        Placement(std::array::from_fn(|index| self.0[index] | rhs.0[index]))
    }
}

impl BitAnd for Placement {
    type Output = Placement;
    fn bitand(self, rhs: Placement) -> Placement {
        !(!self | !rhs)
    }
}

impl Not for Placement {
    type Output = Placement;
    fn not(self) -> Placement {
        Placement(self.0.map(Not::not))
    }
}
