//! Comparisons of piece counts, as Boolean functions of keys.

use std::ops::RangeInclusive;

use aixq_index_format::{IntervalKey, PieceClass};
use shakmaty::{Bitboard, Board, Color, File, Piece, Role};

use super::expr::{IntervalExpr, NodeBudget};
use crate::plan::PieceSquareSum;

/// The squares that a pawn can occupy.
pub(super) const PAWN_SQUARES: Bitboard = Bitboard(!Bitboard::BACKRANKS.0);

/// A count in unary: element `i` is true where the count exceeds `i`.
pub(super) type UnaryCount<'a> = Vec<IntervalExpr<'a>>;

/// A constant plus some unary counts.
#[derive(Clone, Default)]
pub(super) struct UnarySum<'a> {
    constant: i64,
    counts: Vec<UnaryCount<'a>>,
}

impl<'a> UnarySum<'a> {
    pub fn from_piece_square_sum(sum: &PieceSquareSum) -> UnarySum<'a> {
        let mut unary_sum = UnarySum { constant: sum.constant.into(), counts: Vec::new() };
        for piece in aixq_grammar::Pieces::ALL.iter() {
            let terms = sum.square_terms.iter().map(|(sign, placement)| (*sign, placement.get_mask(piece)));
            for (weight, squares) in terms.chain([(sum.material[piece.color][piece.role], Bitboard::FULL)]) {
                if weight != 0 {
                    count_pieces(piece, squares).into_iter().for_each(|count| unary_sum.add_count(count, weight));
                }
            }
        }
        unary_sum
    }

    /// Adds `count` times `weight`.
    pub fn add_count(&mut self, count: UnaryCount<'a>, weight: i32) {
        let repeat_count = weight.unsigned_abs() as usize;
        let scaled: UnaryCount = count.into_iter().flat_map(|digit| std::iter::repeat_n(digit, repeat_count)).collect();
        if weight < 0 {
            // -x = (max - x) - max, and max - x exceeds i where x does not exceed max - 1 - i.
            self.constant -= scaled.len() as i64;
            self.counts.push(scaled.into_iter().rev().map(|digit| !digit).collect());
        } else {
            self.counts.push(scaled);
        }
    }

    /// Returns the condition that the sum is in `range`, or `None` if it exceeds `budget`.
    pub fn compare(&self, range: RangeInclusive<i64>, budget: &mut NodeBudget) -> Option<IntervalExpr<'a>> {
        let lower_bound = require_at_least(&self.counts, range.start() - self.constant, budget)?;
        // Negating the sum, instead of the comparison, keeps the result in conjunctive normal form.
        let mut negation = UnarySum { constant: -self.constant, counts: Vec::new() };
        self.counts.iter().for_each(|count| negation.add_count(count.clone(), -1));
        let upper_bound = require_at_least(&negation.counts, -range.end() - negation.constant, budget)?;
        Some(IntervalExpr::and([lower_bound, upper_bound]))
    }
}

/// Returns the condition that the sum of `counts` is at least `minimum`.
fn require_at_least<'a>(counts: &[UnaryCount<'a>], minimum: i64, budget: &mut NodeBudget) -> Option<IntervalExpr<'a>> {
    let get_max_sum = |counts: &[UnaryCount]| counts.iter().map(|count| count.len() as i64).sum::<i64>();
    let max_sum = get_max_sum(counts);
    let expr = match counts {
        _ if minimum <= 0 || minimum > max_sum => IntervalExpr::Constant(minimum <= 0),
        [count] => count[minimum as usize - 1].clone(),
        _ if minimum == 1 => IntervalExpr::or(counts.iter().filter_map(|count| count.first().cloned())),
        _ if minimum == max_sum => IntervalExpr::and(counts.iter().filter_map(|count| count.last().cloned())),
        _ => {
            // a + b >= n if, for each i, a > i or b >= n - i.
            let (left, right) = counts.split_at(counts.len() / 2);
            let splits = (minimum - get_max_sum(right) - 1).max(0)..=get_max_sum(left).min(minimum - 1);
            let clauses = splits.map(|split| {
                let left_exceeds = require_at_least(left, split + 1, budget)?;
                Some(IntervalExpr::or([left_exceeds, require_at_least(right, minimum - split, budget)?]))
            });
            return clauses.collect::<Option<Vec<_>>>().map(IntervalExpr::and);
        }
    };
    budget.consume(expr.count_nodes()).map(|()| expr)
}

/// Returns the classes of `piece`, each with the squares that it covers, larger classes first.
pub(super) fn list_classes(piece: Piece) -> Vec<(PieceClass, Bitboard)> {
    match piece.role {
        Role::Pawn => {
            let files = File::ALL.map(|file| (PieceClass::PawnsOnFile(file), PAWN_SQUARES & file));
            std::iter::once((PieceClass::Pawns, PAWN_SQUARES)).chain(files).collect()
        }
        Role::Knight => vec![(PieceClass::Knights, Bitboard::FULL)],
        Role::Bishop => {
            vec![(PieceClass::LightBishops, Bitboard::LIGHT_SQUARES), (PieceClass::DarkBishops, Bitboard::DARK_SQUARES)]
        }
        Role::Rook => vec![(PieceClass::Rooks, Bitboard::FULL)],
        Role::Queen => vec![(PieceClass::Queens, Bitboard::FULL)],
        Role::King => Vec::new(),
    }
}

pub(super) fn count_class<'a>(color: Color, class: PieceClass) -> UnaryCount<'a> {
    (1..=class.max_count()).map(|count| IntervalExpr::Key(IntervalKey::AtLeast(color, class, count))).collect()
}

/// Returns counts whose sum is the number of `piece` on `squares`. A class replaces the keys of its squares.
pub(super) fn count_pieces<'a>(piece: Piece, mut squares: Bitboard) -> Vec<UnaryCount<'a>> {
    if piece.role == Role::Pawn {
        squares &= PAWN_SQUARES;
    }
    let mut counts = Vec::new();
    if squares.more_than_one() {
        for (class, class_squares) in list_classes(piece) {
            if class_squares.is_subset(squares) {
                squares &= !class_squares;
                counts.push(count_class(piece.color, class));
            }
        }
    }
    counts.extend(squares.into_iter().map(|square| vec![IntervalExpr::Key(IntervalKey::Square(piece, square))]));
    counts
}

/// Returns the condition that the placement is exactly `board`.
pub(super) fn require_placement<'a>(board: &Board) -> IntervalExpr<'a> {
    let mut conjuncts: Vec<_> =
        board.iter().map(|(square, piece)| IntervalExpr::Key(IntervalKey::Square(piece, square))).collect();
    // A side with 16 pieces in place cannot have another.
    for piece in aixq_grammar::Pieces::ALL.iter().filter(|piece| board.by_color(piece.color).count() < 16) {
        for (class, squares) in list_classes(piece) {
            let count = (board.by_piece(piece) & squares).count() as u8;
            if count < class.max_count() && !matches!(class, PieceClass::PawnsOnFile(_)) {
                conjuncts.push(!IntervalExpr::Key(IntervalKey::AtLeast(piece.color, class, count + 1)));
            }
        }
    }
    IntervalExpr::and(conjuncts)
}
