//! Lowers square sets.

use std::cmp::{Ordering, Reverse};

use aixq_grammar::Set;
use shakmaty::Bitboard;

use super::{MoveSquare, Placement, SquareSetExpr};

pub(super) fn lower_set(set: &Set) -> SquareSetExpr {
    let build_fixed = |placement| SquareSetExpr::Fixed(Box::new(placement));
    let lower_pair = |left, right| Box::new([lower_set(left), lower_set(right)]);
    match set {
        Set::Squares(squares) => build_fixed(Placement::from_squares(*squares)),
        Set::Pieces(pieces) => build_fixed(Placement::from_pieces(*pieces)),
        Set::Empty => build_fixed(Placement::from_empty_squares(Bitboard::FULL)),
        Set::Union(sets) => combine_sets(sets, Placement::NONE, |left, right| left | right, SquareSetExpr::Union),
        Set::Intersection(sets) => {
            combine_sets(sets, !Placement::NONE, |left, right| left & right, SquareSetExpr::Intersection)
        }
        Set::Except(included, excluded) => match *lower_pair(included, excluded) {
            [SquareSetExpr::Fixed(included), SquareSetExpr::Fixed(excluded)] => build_fixed(*included & !*excluded),
            sets => SquareSetExpr::Except(Box::new(sets)),
        },
        Set::Attacks(attackers, targets) => {
            let sets = lower_pair(attackers, targets);
            let pieces = sets[0].compute_superset().collect_pieces();
            SquareSetExpr::Attacks(sets, pieces)
        }
        Set::AttackedBy(targets, attackers) => {
            let sets = lower_pair(targets, attackers);
            let pieces = sets[1].compute_superset().collect_pieces();
            SquareSetExpr::AttackedBy(sets, pieces)
        }
        Set::AttacksThrough(sets) => {
            let sets = Box::new(sets.each_ref().map(lower_set));
            let pieces = sets[0].compute_superset().collect_pieces();
            SquareSetExpr::AttacksThrough(sets, pieces)
        }
        Set::AttackedThrough(sets) => {
            let sets = Box::new(sets.each_ref().map(lower_set));
            let pieces = sets[1].compute_superset().collect_pieces();
            SquareSetExpr::AttackedThrough(sets, pieces)
        }
        Set::CastlingRights => SquareSetExpr::CastlingRights,
        Set::Passed => SquareSetExpr::Passed,
        Set::Isolated => SquareSetExpr::Isolated,
        Set::Doubled => SquareSetExpr::Doubled,
        Set::Pinned => SquareSetExpr::Pinned,
        Set::Ray(sets) => SquareSetExpr::Ray(sets.iter().map(lower_set).collect()),
        Set::Origin(square) => SquareSetExpr::Origin(*square),
        Set::Variable(depth) => SquareSetExpr::Variable(*depth),
        Set::FromSquare => SquareSetExpr::MoveSquare(MoveSquare::From),
        Set::ToSquare => SquareSetExpr::MoveSquare(MoveSquare::To),
        Set::After(set) => SquareSetExpr::Shifted(Box::new(lower_set(set)), 1),
        Set::Before(set) => SquareSetExpr::Shifted(Box::new(lower_set(set)), -1),
        Set::Between(ends) => SquareSetExpr::Between(lower_pair(&ends[0], &ends[1])),
        Set::WorthMore(set) => SquareSetExpr::ByValue(Box::new(lower_set(set)), Ordering::Greater),
        Set::WorthLess(set) => SquareSetExpr::ByValue(Box::new(lower_set(set)), Ordering::Less),
        Set::Safety(safety) => SquareSetExpr::Safety(*safety),
    }
}

/// Lowers a union or an intersection, and folds its fixed operands into one with `operator`.
fn combine_sets(
    sets: &[Set],
    identity: Placement,
    operator: fn(Placement, Placement) -> Placement,
    constructor: fn(Vec<SquareSetExpr>) -> SquareSetExpr,
) -> SquareSetExpr {
    let mut fixed = identity;
    let mut operands = Vec::new();
    for set in sets.iter().map(lower_set) {
        match set {
            SquareSetExpr::Fixed(placement) => fixed = operator(fixed, *placement),
            set => operands.push(set),
        }
    }
    if operands.is_empty() {
        return SquareSetExpr::Fixed(Box::new(fixed));
    }
    // An intersection evaluates its last operand first.
    operands.sort_by_cached_key(|operand| Reverse(operand.estimate_cost()));
    operands.extend((fixed != identity).then(|| SquareSetExpr::Fixed(Box::new(fixed))));
    constructor(operands)
}
