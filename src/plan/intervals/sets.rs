//! Square sets, as Boolean functions of keys: pawn features, and attacks that no piece can block.

use aixq_grammar::Pieces;
use aixq_index_format::{IntervalKey, PieceClass};
use shakmaty::{Bitboard, Color, Piece, Role, Square, attacks};

use super::{
    expr::{IntervalExpr, NodeBudget},
    sums::{PAWN_SQUARES, UnarySum, count_class, count_pieces},
};
use crate::plan::SquareSetExpr;

/// Returns the number of squares in `set`, or `None` if it exceeds `budget` or the keys cannot express it.
pub(super) fn count_squares<'a>(set: &SquareSetExpr, budget: &mut NodeBudget) -> Option<UnarySum<'a>> {
    let superset = set.compute_superset();
    let mut sum = UnarySum::default();
    for square in superset.get_empty_mask() {
        sum.add_count(vec![lower_membership(set, square, budget)?], 1);
    }
    for piece in Pieces::ALL.iter() {
        if has_exactly_passed_pawns(set, piece) {
            sum.add_count(count_class(piece.color, PieceClass::PassedPawns), 1);
            continue;
        }
        // Squares with an equal condition are counted together, so that a class key can replace their keys.
        let mut groups: Vec<(IntervalExpr, Bitboard)> = Vec::new();
        for square in superset.get_mask(piece) & get_possible_squares(piece) & !superset.get_empty_mask() {
            let condition = lower_conditional_membership(set, square, Some(piece), budget)?;
            match groups.iter_mut().find(|(group_condition, _)| *group_condition == condition) {
                Some((_, squares)) => squares.add(square),
                None => groups.push((condition, square.into())),
            }
        }
        for (condition, squares) in groups {
            for count in count_pieces(piece, squares) {
                sum.add_count(
                    count.into_iter().map(|digit| IntervalExpr::and([digit, condition.clone()])).collect(),
                    1,
                );
            }
        }
    }
    Some(sum)
}

/// Whether `piece` is a pawn that is in `set` if and only if it is passed.
fn has_exactly_passed_pawns(set: &SquareSetExpr, piece: Piece) -> bool {
    piece.role == Role::Pawn
        && match set {
            SquareSetExpr::Intersection(sets)
                if let [SquareSetExpr::Passed, SquareSetExpr::Fixed(placement)] = &sets[..] =>
            {
                PAWN_SQUARES.is_subset(placement.get_mask(piece))
            }
            _ => *set == SquareSetExpr::Passed,
        }
}

/// Returns a condition that is necessary for `set` to be non-empty.
pub(super) fn require_passed_pawn<'a>(set: &SquareSetExpr) -> IntervalExpr<'a> {
    let operands = set.get_required_operands();
    if !matches!(set, SquareSetExpr::Intersection(_)) || !operands.contains(&SquareSetExpr::Passed) {
        return IntervalExpr::and(operands.iter().map(require_passed_pawn));
    }
    let pieces = set.compute_superset().collect_pieces();
    let colors = Color::ALL.into_iter().filter(|color| pieces.contains(color.pawn()));
    IntervalExpr::or(colors.map(|color| IntervalExpr::Key(IntervalKey::AtLeast(color, PieceClass::PassedPawns, 1))))
}

fn get_possible_squares(piece: Piece) -> Bitboard {
    if piece.role == Role::Pawn { PAWN_SQUARES } else { Bitboard::FULL }
}

fn require_piece<'a>(piece: Piece, square: Square) -> IntervalExpr<'a> {
    match get_possible_squares(piece).contains(square) {
        true => IntervalExpr::Key(IntervalKey::Square(piece, square)),
        false => IntervalExpr::FALSE,
    }
}

/// Returns the condition that `square` is in `set`.
fn lower_membership<'a>(set: &SquareSetExpr, square: Square, budget: &mut NodeBudget) -> Option<IntervalExpr<'a>> {
    let if_empty = lower_conditional_membership(set, square, None, budget)?;
    let mut exceptions = Vec::new();
    for piece in Pieces::ALL.iter().filter(|&piece| get_possible_squares(piece).contains(square)) {
        let condition = lower_conditional_membership(set, square, Some(piece), budget)?;
        if condition != if_empty {
            exceptions.push((require_piece(piece, square), condition));
        }
    }
    let has_no_exception = IntervalExpr::and(exceptions.iter().map(|(is_present, _)| !is_present.clone()));
    let cases = exceptions.into_iter().chain([(has_no_exception, if_empty)]);
    Some(IntervalExpr::or(cases.map(|(case, condition)| IntervalExpr::and([case, condition]))))
}

/// Returns the condition that `square` is in `set`, given that it holds `occupant`.
fn lower_conditional_membership<'a>(
    set: &SquareSetExpr,
    square: Square,
    occupant: Option<Piece>,
    budget: &mut NodeBudget,
) -> Option<IntervalExpr<'a>> {
    budget.consume(1)?;
    let mut lower_operand = |operand| lower_conditional_membership(operand, square, occupant, budget);
    let pawn_color = occupant.filter(|piece| piece.role == Role::Pawn).map(|piece| piece.color);
    let require_file_count =
        |color, file, count| IntervalExpr::Key(IntervalKey::AtLeast(color, PieceClass::PawnsOnFile(file), count));
    Some(match (set, pawn_color) {
        (SquareSetExpr::Fixed(placement), _) => {
            let squares = occupant.map_or(placement.get_empty_mask(), |piece| placement.get_mask(piece));
            IntervalExpr::Constant(squares.contains(square))
        }
        (SquareSetExpr::Union(sets), _) => {
            IntervalExpr::or(sets.iter().map(lower_operand).collect::<Option<Vec<_>>>()?)
        }
        (SquareSetExpr::Intersection(sets), _) => {
            IntervalExpr::and(sets.iter().map(lower_operand).collect::<Option<Vec<_>>>()?)
        }
        (SquareSetExpr::Except(sets), _) => IntervalExpr::and([lower_operand(&sets[0])?, !lower_operand(&sets[1])?]),
        (SquareSetExpr::Attacks(sets, _), _) => match (lower_operand(&sets[0])?, occupant) {
            (IntervalExpr::Constant(false), _) | (_, None) => IntervalExpr::FALSE,
            (is_attacker, Some(piece)) => {
                IntervalExpr::and([is_attacker, require_target(piece, square, &sets[1], budget)?])
            }
        },
        (SquareSetExpr::AttackedBy(sets, _), _) => match lower_operand(&sets[0])? {
            IntervalExpr::Constant(false) => IntervalExpr::FALSE,
            is_target => IntervalExpr::and([is_target, require_attacker(square, &sets[1], budget)?]),
        },
        (SquareSetExpr::Isolated, Some(color)) => {
            let adjacent_files = [-1, 1].into_iter().filter_map(|offset| square.file().offset(offset));
            IntervalExpr::and(adjacent_files.map(|file| !require_file_count(color, file, 1)))
        }
        (SquareSetExpr::Doubled, Some(color)) => require_file_count(color, square.file(), 2),
        (SquareSetExpr::Passed, Some(color)) => {
            let front_span = get_front_span(color, square);
            budget.consume(front_span.count())?;
            IntervalExpr::and(front_span.into_iter().map(|blocker| !require_piece((!color).pawn(), blocker)))
        }
        (SquareSetExpr::Isolated | SquareSetExpr::Doubled | SquareSetExpr::Passed, None) => IntervalExpr::FALSE,
        _ => return None,
    })
}

/// Returns the squares from which an enemy pawn prevents a pawn of `color` on `square` from being passed.
fn get_front_span(color: Color, square: Square) -> Bitboard {
    let is_ahead = |other: &Square| color.relative_rank(other.rank()) > color.relative_rank(square.rank());
    PAWN_SQUARES.into_iter().filter(|other| other.file().distance(square.file()) <= 1).filter(is_ahead).collect()
}

/// Returns the condition that `piece` on `from` attacks a square of `targets`, or `None` if a blocker can matter.
fn require_target<'a>(
    piece: Piece,
    from: Square,
    targets: &SquareSetExpr,
    budget: &mut NodeBudget,
) -> Option<IntervalExpr<'a>> {
    let squares = attacks::attacks(from, piece, Bitboard::EMPTY) & targets.compute_superset().collect_squares();
    let conditions = squares.into_iter().map(|to| {
        attacks::between(from, to).is_empty().then_some(())?;
        lower_membership(targets, to, budget)
    });
    conditions.collect::<Option<Vec<_>>>().map(IntervalExpr::or)
}

/// Returns the condition that a piece in `attackers` attacks `to`, or `None` if a blocker can matter.
fn require_attacker<'a>(to: Square, attackers: &SquareSetExpr, budget: &mut NodeBudget) -> Option<IntervalExpr<'a>> {
    let superset = attackers.compute_superset();
    let mut conditions = Vec::new();
    for piece in Pieces::ALL.iter() {
        // Attacks are symmetric, except that pawns of the two colors attack in opposite directions.
        for from in attacks::attacks(to, piece.role.of(!piece.color), Bitboard::EMPTY) & superset.get_mask(piece) {
            attacks::between(from, to).is_empty().then_some(())?;
            let is_attacker = lower_conditional_membership(attackers, from, Some(piece), budget)?;
            conditions.push(IntervalExpr::and([require_piece(piece, from), is_attacker]));
        }
    }
    Some(IntervalExpr::or(conditions))
}
