//! Weighted sums over the pieces on the board. They can be updated incrementally, with a known delta for each move.

use aixq_grammar::Pieces;
use shakmaty::{Bitboard, Board, ByColor, ByRole, Piece, Role, Square};

use super::Placement;

/// The value of each piece, in pawns.
pub(super) const PIECE_POINTS: ByRole<i32> = ByRole { pawn: 1, knight: 3, bishop: 3, rook: 5, queen: 9, king: 0 };

/// A constant, plus a weight for each piece that may depend on its square, as in a piece-square table.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct PieceSquareSum {
    pub constant: i32,
    /// The square-independent weight of each piece. The weights of the kings are folded into `constant`.
    pub material: ByColor<ByRole<i32>>,
    /// Pairs of a sign and a set. Each pair adds its sign once for every piece that is in its set.
    pub square_terms: Vec<(i32, Placement)>,
    /// The lower bound. `max_value - min_value` is less than 256, so that a `u8` can represent the value.
    pub min_value: i32,
    pub max_value: i32,
    /// Whether another operand of the enclosing conjunction implies the range check on this sum.
    pub is_prefilter: bool,
}

impl PieceSquareSum {
    /// The number of squares in `set`.
    pub fn from_set(set: &Placement) -> PieceSquareSum {
        // The constant counts every square of `empty_mask`. Those occupied by a piece outside the set are subtracted.
        let empty_mask = set.get_empty_mask();
        let mut sum = PieceSquareSum {
            constant: empty_mask.count() as i32,
            max_value: set.collect_squares().count() as i32,
            ..PieceSquareSum::default()
        };
        sum.add_term(1, |piece| set.get_mask(piece) & !empty_mask);
        sum.add_term(-1, |piece| empty_mask & !set.get_mask(piece));
        sum
    }

    /// Adds `sign` for each piece on a square of `get_mask(piece)`. A full mask becomes a square-independent weight.
    fn add_term(&mut self, sign: i32, get_mask: impl Fn(Piece) -> Bitboard) {
        let placement = Placement::from_fn(|piece| match get_mask(piece) {
            Bitboard::FULL => {
                match piece.role {
                    Role::King => self.constant += sign,
                    role => self.material[piece.color][role] += sign,
                }
                Bitboard::EMPTY
            }
            mask => mask,
        });
        self.square_terms.extend((placement != Placement::NONE).then_some((sign, placement)));
    }

    /// The number of `pieces` on the board.
    pub fn from_pieces(pieces: Pieces) -> PieceSquareSum {
        PieceSquareSum { max_value: 32, ..PieceSquareSum::from_set(&Placement::from_pieces(pieces)) }
    }

    /// White's count of `role` minus Black's.
    pub fn from_role_difference(role: Role) -> PieceSquareSum {
        let mut sum = PieceSquareSum { min_value: -15, max_value: 15, ..PieceSquareSum::default() };
        sum.material.white[role] = 1;
        sum.material.black[role] = -1;
        sum
    }

    /// The value of all `pieces` on the board, in pawns.
    pub fn from_points(pieces: Pieces) -> PieceSquareSum {
        let mut sum = PieceSquareSum::default();
        pieces.iter().for_each(|piece| sum.material[piece.color][piece.role] = PIECE_POINTS[piece.role]);
        sum.max_value = 127 * sum.material.iter().filter(|weights| **weights != ByRole::default()).count() as i32;
        sum
    }

    /// White's material minus Black's, in pawns.
    pub fn new_material_balance() -> PieceSquareSum {
        let white = PIECE_POINTS;
        PieceSquareSum {
            material: ByColor { white, black: white.map(|weight| -weight) },
            min_value: -127,
            max_value: 127,
            ..PieceSquareSum::default()
        }
    }

    pub fn negate(self) -> PieceSquareSum {
        PieceSquareSum {
            constant: -self.constant,
            material: self.material.map(|weights| weights.map(|weight| -weight)),
            square_terms: self.square_terms.into_iter().map(|(sign, placement)| (-sign, placement)).collect(),
            min_value: -self.max_value,
            max_value: -self.min_value,
            ..self
        }
    }

    /// Adds `addend`. Returns `false` and changes nothing if the range of the result would not fit in a `u8`.
    pub fn try_add(&mut self, addend: &PieceSquareSum) -> bool {
        let fits_in_byte = self.max_value + addend.max_value - self.min_value - addend.min_value < 256;
        if fits_in_byte {
            for piece in Pieces::ALL.iter() {
                self.material[piece.color][piece.role] += addend.material[piece.color][piece.role];
            }
            self.square_terms.extend_from_slice(&addend.square_terms);
            self.constant += addend.constant;
            self.min_value += addend.min_value;
            self.max_value += addend.max_value;
        }
        fits_in_byte
    }

    /// Returns the set of the only positive square term, or `None` unless that term is the only positive weight.
    pub fn get_sole_positive_term(&self) -> Option<&Placement> {
        let mut positive_terms = self.square_terms.iter().filter(|(sign, _)| *sign > 0).map(|(_, placement)| placement);
        let has_positive_material = self.material.iter().flatten().any(|&weight| weight > 0);
        positive_terms.next().filter(|_| positive_terms.next().is_none() && !has_positive_material)
    }

    #[inline(always)]
    pub fn get_weight(&self, piece: Piece, square: Square) -> i32 {
        let square_weights = self
            .square_terms
            .iter()
            .map(|(sign, placement)| sign * i32::from(placement.get_mask(piece).contains(square)));
        self.material[piece.color][piece.role] + square_weights.sum::<i32>()
    }

    #[inline(always)]
    pub fn evaluate_board(&self, board: &Board) -> i32 {
        let mut value = self.constant;
        for (color, weights) in self.material.zip_color() {
            for (role, weight) in weights.zip_role() {
                let piece = role.of(color);
                let squares = board.by_piece(piece);
                value += weight * squares.count() as i32;
                for (sign, placement) in &self.square_terms {
                    value += sign * (placement.get_mask(piece) & squares).count() as i32;
                }
            }
        }
        value
    }
}
