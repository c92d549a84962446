//! Evaluates a header filter on all games of a cube cell at once, in three-valued logic.

use std::ops::RangeInclusive;

use crate::{
    plan::{GamePredicate, PatternExpr, Predicate},
    segment::hot_cube::{CellBounds, DIMENSIONS},
};

/// A game-level predicate that reads only the [`DIMENSIONS`] of a cube.
pub(super) enum CellFilter {
    Not(Box<CellFilter>),
    And(Vec<CellFilter>),
    Or(Vec<CellFilter>),
    /// The dimension at this index is in one of the ranges.
    Ranges(usize, Vec<RangeInclusive<i64>>),
}

impl CellFilter {
    /// Returns `None` if `pattern` depends on anything but the dimensions of a cube.
    pub fn from_pattern(pattern: &PatternExpr) -> Option<CellFilter> {
        match pattern {
            PatternExpr::Step(predicate, 1) => CellFilter::from_predicate(predicate),
            PatternExpr::Where(pattern, game_filter) => Some(CellFilter::And(vec![
                CellFilter::from_pattern(pattern)?,
                CellFilter::from_predicate(game_filter)?,
            ])),
            _ => None,
        }
    }

    fn from_predicate(predicate: &Predicate) -> Option<CellFilter> {
        let convert_all =
            |operands: &[Predicate]| operands.iter().map(CellFilter::from_predicate).collect::<Option<_>>();
        match predicate {
            Predicate::Constant(true) => Some(CellFilter::And(Vec::new())),
            Predicate::Not(operand) => Some(CellFilter::Not(Box::new(CellFilter::from_predicate(operand)?))),
            Predicate::And(operands) => convert_all(operands).map(CellFilter::And),
            Predicate::Or(operands) => convert_all(operands).map(CellFilter::Or),
            Predicate::Header(GamePredicate::Ranges(column, ranges)) => {
                Some(CellFilter::Ranges(DIMENSIONS.iter().position(|dimension| dimension == column)?, ranges.clone()))
            }
            _ => None,
        }
    }

    /// Returns the value that the filter has for every game within `bounds`, or `None` if that is unknown.
    pub fn evaluate(&self, bounds: &CellBounds) -> Option<bool> {
        match self {
            CellFilter::Not(operand) => operand.evaluate(bounds).map(|value| !value),
            CellFilter::And(operands) => {
                evaluate_any(operands.iter().map(|operand| operand.evaluate(bounds).map(|value| !value)))
                    .map(|value| !value)
            }
            CellFilter::Or(operands) => evaluate_any(operands.iter().map(|operand| operand.evaluate(bounds))),
            CellFilter::Ranges(dimension, ranges) => {
                let Some(values) = &bounds[*dimension] else { return Some(false) };
                evaluate_any(ranges.iter().map(|range| {
                    let is_inside = range.contains(values.start()) && range.contains(values.end());
                    let is_outside = range.end() < values.start() || values.end() < range.start();
                    (is_inside || is_outside).then_some(is_inside)
                }))
            }
        }
    }
}

/// The disjunction of `values`, in which `None` is unknown.
fn evaluate_any(values: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut result = Some(false);
    for value in values {
        match value {
            Some(true) => return value,
            Some(false) => {}
            None => result = None,
        }
    }
    result
}
