//! A translated pattern with its estimated cost.

use aixq_index_format::IntervalKey;

use super::{
    expr::{IntervalExpr, PlyOffsets},
    lower::lower_alternatives,
};
use crate::plan::PatternExpr;

/// The estimated cost in nanoseconds, for one game, of checking and expanding one list.
const KEY_COST: f64 = 0.5;
/// The estimated cost in nanoseconds, for one game, of seeking one leaf until a conjunction is stable.
const SEEK_COST: f64 = 0.2;

/// A pattern in terms of positional posting lists.
pub(crate) struct IntervalQuery<'a> {
    /// For each top-level alternative, the condition that a match ends at a moment.
    pub alternatives: Vec<IntervalExpr<'a>>,
    /// The estimated cost in nanoseconds of one game.
    pub game_cost: f64,
    /// Whether it has no [`IntervalExpr::Unknown`].
    pub is_complete: bool,
    /// Whether it has a key other than [`IntervalKey::InGame`].
    pub has_piece_key: bool,
}

impl<'a> IntervalQuery<'a> {
    pub fn new(pattern: &'a PatternExpr) -> IntervalQuery<'a> {
        let alternatives = lower_alternatives(pattern);
        let mut keys = vec![IntervalKey::InGame];
        alternatives.iter().for_each(|expr| expr.collect_keys(&mut keys));
        let seek_count: f64 = alternatives.iter().map(|expr| count_seeks(expr)[0]).sum();
        IntervalQuery {
            game_cost: KEY_COST * keys.len() as f64 + SEEK_COST * seek_count,
            is_complete: !alternatives.iter().any(IntervalExpr::has_unknown),
            has_piece_key: keys.len() > 1,
            alternatives,
        }
    }
}

/// Estimates the number of leaf seeks for `expr` and for its negation.
fn count_seeks(expr: &IntervalExpr) -> [f64; 2] {
    match expr {
        IntervalExpr::Constant(_) | IntervalExpr::Unknown => [0.0; 2],
        IntervalExpr::Turn(_) | IntervalExpr::Plies(_) | IntervalExpr::Occurs(_) => [0.3; 2],
        IntervalExpr::Key(_) => [1.0; 2],
        IntervalExpr::Not(operand) => {
            let [positive, negative] = count_seeks(operand);
            [negative, positive]
        }
        IntervalExpr::And(operands) | IntervalExpr::Or(operands) => {
            operands.iter().map(count_seeks).fold([0.0; 2], |sum, seeks| [sum[0] + seeks[0], sum[1] + seeks[1]])
        }
        IntervalExpr::Within(operand, offsets) => {
            // An enclosing conjunction repeats a seek that is not monotone.
            let [positive, negative] = count_seeks(operand);
            let repeat_count = if offsets.min == -PlyOffsets::UNBOUNDED { 1.0 } else { 1.5 };
            [0.3 + repeat_count * positive, 0.6 + 1.5 * (positive + negative)]
        }
    }
}
