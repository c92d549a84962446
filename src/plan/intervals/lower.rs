//! Translates patterns and predicates.

use std::ops::RangeInclusive;

use aixq_grammar::Measure;

use super::{
    expr::{IntervalExpr, NodeBudget, PlyOffsets},
    moves::lower_move,
    propagation::propagate_literals,
    sets::{count_squares, require_passed_pawn},
    sums::{UnarySum, require_placement},
};
use crate::plan::{Interval, Lookup, MomentFlag, NumericExpr, PatternExpr, Predicate, SquareSetExpr, Term};

/// The budget for one comparison of counts. A larger expression is slower than replay.
const MAX_COMPARISON_NODE_COUNT: usize = 400;
/// The budget for a whole query.
const MAX_QUERY_NODE_COUNT: usize = 4000;

/// Returns, for each top-level alternative of `pattern`, the condition that a match ends at a moment.
pub(super) fn lower_alternatives(pattern: &PatternExpr) -> Vec<IntervalExpr<'_>> {
    let alternatives = IntervalLowering(NodeBudget(MAX_QUERY_NODE_COUNT)).lower_alternatives(pattern);
    alternatives.into_iter().map(|expr| propagate_literals(expr).restrict_to_game()).collect()
}

struct IntervalLowering(NodeBudget);

/// Converts a ply count to a negative offset.
fn to_past_offset(ply_count: u32) -> i16 {
    -(ply_count.min(PlyOffsets::UNBOUNDED as u32) as i16)
}

impl IntervalLowering {
    fn lower_alternatives<'a>(&mut self, pattern: &'a PatternExpr) -> Vec<IntervalExpr<'a>> {
        match pattern {
            PatternExpr::Either(alternatives) => {
                alternatives.iter().map(|alternative| self.lower_pattern(alternative, IntervalExpr::TRUE)).collect()
            }
            PatternExpr::Where(pattern, game_filter) => {
                let alternatives = self.lower_alternatives(pattern).into_iter();
                alternatives.map(|ends| IntervalExpr::and([self.lower_predicate(game_filter), ends])).collect()
            }
            PatternExpr::Materialized(_, pattern) => self.lower_alternatives(pattern),
            _ => vec![self.lower_pattern(pattern, IntervalExpr::TRUE)],
        }
    }

    /// Returns the condition that a match of `pattern` ends, having started where `starts` is true.
    fn lower_pattern<'a>(&mut self, pattern: &'a PatternExpr, starts: IntervalExpr<'a>) -> IntervalExpr<'a> {
        if self.0.consume(starts.count_nodes()).is_none() {
            return IntervalExpr::Unknown;
        }
        match pattern {
            PatternExpr::Step(predicate, moment_count) | PatternExpr::Repeat(predicate, moment_count) => {
                let first_offset = to_past_offset(moment_count.saturating_sub(1));
                let holds_throughout =
                    !(!self.lower_predicate(predicate)).within(PlyOffsets { min: first_offset, max: 0 });
                IntervalExpr::and([starts.within(PlyOffsets::from_offset(first_offset)), holds_throughout])
            }
            PatternExpr::Sequence(first, rest) => {
                let first_ends = self.lower_pattern(first, starts);
                rest.iter().fold(first_ends, |ends, (gap, pattern)| {
                    let starts =
                        ends.within(PlyOffsets { min: to_past_offset(gap.within.unwrap_or(u32::MAX)), max: -1 });
                    let is_unblocked = if gap.without.is_some() { IntervalExpr::Unknown } else { IntervalExpr::TRUE };
                    self.lower_pattern(pattern, IntervalExpr::and([starts, is_unblocked]))
                })
            }
            PatternExpr::Either(alternatives) => {
                IntervalExpr::or(alternatives.iter().map(|alternative| self.lower_pattern(alternative, starts.clone())))
            }
            PatternExpr::Where(pattern, game_filter) => {
                IntervalExpr::and([self.lower_predicate(game_filter), self.lower_pattern(pattern, starts)])
            }
            PatternExpr::Materialized(_, pattern) => self.lower_pattern(pattern, starts),
        }
    }

    fn lower_predicate<'a>(&mut self, predicate: &'a Predicate) -> IntervalExpr<'a> {
        if self.0.consume(1).is_none() {
            return IntervalExpr::Unknown;
        }
        let is_last_moment = || !IntervalExpr::TRUE.within(PlyOffsets::from_offset(1));
        match predicate {
            Predicate::Constant(value) => IntervalExpr::Constant(*value),
            Predicate::Not(operand) => !self.lower_predicate(operand),
            Predicate::And(operands) => IntervalExpr::and(operands.iter().map(|operand| self.lower_predicate(operand))),
            Predicate::Or(operands) => IntervalExpr::or(operands.iter().map(|operand| self.lower_predicate(operand))),
            Predicate::Header(_) => IntervalExpr::Occurs(predicate),
            Predicate::StartsWith(fact) => IntervalExpr::Constant(fact.is_true_for_standard_start()),
            Predicate::Flag(MomentFlag::Turn(side)) => IntervalExpr::Turn(*side),
            Predicate::Flag(MomentFlag::Start) => IntervalExpr::Plies(0..1),
            Predicate::Flag(MomentFlag::End) => is_last_moment(),
            Predicate::Flag(MomentFlag::Mate | MomentFlag::Stalemate) => {
                IntervalExpr::and([IntervalExpr::Occurs(predicate), is_last_moment()])
            }
            Predicate::Placement(board, _) => {
                self.lower_bounded(|budget| budget.consume(board.occupied().count()).map(|()| require_placement(board)))
            }
            Predicate::SumInRange(sum, range) => self.lower_bounded(|budget| {
                UnarySum::from_piece_square_sum(sum)
                    .compare(i64::from(*range.start())..=i64::from(*range.end()), budget)
            }),
            Predicate::NotEmpty(set) => self.lower_set_size(set, 1..=64),
            Predicate::InInterval(value, interval) => self.lower_comparison(value, *interval),
            Predicate::Move(predicate) => lower_move(predicate),
            Predicate::After(operand) => self.lower_predicate(operand).within(PlyOffsets::from_offset(1)),
            Predicate::Before(operand) => self.lower_predicate(operand).within(PlyOffsets::from_offset(-1)),
            Predicate::Later(operand) => self.lower_predicate(operand).within(PlyOffsets::LATER),
            Predicate::Earlier(operand) => self.lower_predicate(operand).within(PlyOffsets::EARLIER),
            Predicate::PatternEnd(pattern) => self.lower_pattern(pattern, IntervalExpr::TRUE),
            Predicate::Ever(_) if Lookup::from_predicate(predicate).is_exact() => IntervalExpr::Occurs(predicate),
            Predicate::Ever(pattern) => self.lower_pattern(pattern, IntervalExpr::TRUE).within(PlyOffsets::WHOLE_GAME),
            _ => IntervalExpr::Unknown,
        }
    }

    /// Runs `lower` with the budget of one comparison. The result is `Unknown` if it fails.
    fn lower_bounded<'a>(
        &mut self,
        lower: impl FnOnce(&mut NodeBudget) -> Option<IntervalExpr<'a>>,
    ) -> IntervalExpr<'a> {
        let mut budget = NodeBudget(MAX_COMPARISON_NODE_COUNT);
        let expr = lower(&mut budget);
        self.0.consume(MAX_COMPARISON_NODE_COUNT - budget.0).and(expr).unwrap_or(IntervalExpr::Unknown)
    }

    fn lower_set_size<'a>(&mut self, set: &SquareSetExpr, range: RangeInclusive<i64>) -> IntervalExpr<'a> {
        let is_non_empty = *range.start() > 0;
        match self.lower_bounded(|budget| count_squares(set, budget)?.compare(range, budget)) {
            IntervalExpr::Unknown if is_non_empty => {
                IntervalExpr::and([require_passed_pawn(set), IntervalExpr::Unknown])
            }
            expr => expr,
        }
    }

    fn lower_comparison<'a>(&mut self, value: &NumericExpr, interval: Interval) -> IntervalExpr<'a> {
        let range = interval.to_integer_range();
        let require_plies = |start: i64, end: i64| {
            let [start, end] = [start, end].map(|ply| ply.clamp(0, u8::MAX.into()) as u8);
            IntervalExpr::Plies(start..end)
        };
        let is_inside = match &value.terms[..] {
            _ if value.constant != 0.0 => IntervalExpr::Unknown,
            [(1.0, Term::Count(set))] => self.lower_set_size(set, range),
            [(1.0, Term::Measure(Measure::Ply))] => require_plies(*range.start(), range.end() + 1),
            [(1.0, Term::Measure(Measure::MoveNumber))] => require_plies(2 * (range.start() - 1), 2 * range.end()),
            _ => IntervalExpr::Unknown,
        };
        if interval.inside { is_inside } else { !is_inside }
    }
}
