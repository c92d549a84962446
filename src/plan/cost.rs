//! The cost model, in estimated nanoseconds per game. It orders predicates, and determines whether reading a posting
//! list is cheaper than replay.

use super::{AttributeTest, NumericExpr, PatternExpr, Predicate, SquareSetExpr, Term};

/// Loading, checksumming and decoding the plies of a game.
const DECODE_COST: u64 = 25;
/// Reading the intervals of a game from a match list.
const MATCH_LIST_COST: u64 = 15;
/// Maintaining bitboards.
const BOARD_COST: u64 = 100;
/// Generating the legal moves at every moment.
const MOVE_GENERATION_COST: u64 = 1200;

/// The sum saturates, because each nested `any` multiplies the cost.
fn sum_costs(costs: impl Iterator<Item = u64>) -> u64 {
    costs.fold(1, u64::saturating_add).min(1 << 40)
}

impl Predicate {
    pub fn estimate_cost(&self) -> u64 {
        match self {
            Predicate::Constant(_) | Predicate::Flag(_) | Predicate::StartsWith(_) => 1,
            Predicate::Header(_) | Predicate::CastlingRook(..) => 3,
            Predicate::Not(operand)
            | Predicate::Placement(_, operand)
            | Predicate::After(operand)
            | Predicate::Before(operand) => operand.estimate_cost(),
            Predicate::Later(operand) | Predicate::Earlier(operand) => operand.estimate_cost() + 2,
            Predicate::And(operands) | Predicate::Or(operands) => {
                sum_costs(operands.iter().map(Predicate::estimate_cost))
            }
            Predicate::SumInRange(sum, _) => 4 + 2 * sum.square_terms.len() as u64,
            Predicate::Move(predicate) => {
                1 + sum_costs(predicate.sets.iter().map(|(_, set)| BOARD_COST + set.estimate_cost()))
            }
            Predicate::InSet(_) => BOARD_COST,
            Predicate::Placements(table) => {
                2 * BOARD_COST + table.conditions.iter().map(Predicate::estimate_cost).max().unwrap_or(0)
            }
            Predicate::Attribute(test) => match **test {
                AttributeTest::Nag(_) | AttributeTest::Variation | AttributeTest::Truncated => 300,
                AttributeTest::Comment(_) | AttributeTest::OpeningName(_) | AttributeTest::PastOpening => 1500,
            },
            Predicate::Legal(_) => MOVE_GENERATION_COST,
            Predicate::NotEmpty(set) => BOARD_COST + set.estimate_cost(),
            Predicate::Any(set, body) => {
                let iteration_count = if body.has_unbounded_offset() { 32 } else { 4 };
                sum_costs([BOARD_COST, set.estimate_cost(), body.estimate_cost() * iteration_count].into_iter())
            }
            Predicate::InInterval(value, _) => value.estimate_cost(),
            Predicate::PatternEnd(pattern) | Predicate::Ever(pattern) => match **pattern {
                PatternExpr::Materialized(..) => MATCH_LIST_COST,
                _ => pattern.estimate_cost(),
            },
        }
    }
}

impl PatternExpr {
    pub fn estimate_cost(&self) -> u64 {
        match self {
            PatternExpr::Step(predicate, _) | PatternExpr::Repeat(predicate, _) => predicate.estimate_cost(),
            PatternExpr::Sequence(first, rest) => {
                let costs = rest.iter().map(|(gap, pattern)| {
                    pattern.estimate_cost() + gap.without.as_ref().map_or(1, Predicate::estimate_cost)
                });
                first.estimate_cost() + sum_costs(costs)
            }
            PatternExpr::Either(alternatives) => sum_costs(alternatives.iter().map(PatternExpr::estimate_cost)),
            PatternExpr::Where(pattern, game_filter) => pattern.estimate_cost() + game_filter.estimate_cost(),
            PatternExpr::Materialized(_, pattern) => pattern.estimate_cost(),
        }
    }

    /// Estimates the total cost of one game: decoding its plies and evaluating the pattern.
    pub fn estimate_replay_cost(&self) -> u64 {
        DECODE_COST + self.estimate_cost()
    }
}

impl SquareSetExpr {
    pub(super) fn estimate_cost(&self) -> u64 {
        match self {
            SquareSetExpr::Fixed(_) | SquareSetExpr::Variable(_) | SquareSetExpr::Played(..) => 15,
            SquareSetExpr::Passed | SquareSetExpr::Isolated | SquareSetExpr::Doubled => 30,
            SquareSetExpr::Pinned | SquareSetExpr::Origin(_) => 200,
            SquareSetExpr::Union(sets) | SquareSetExpr::Intersection(sets) => {
                sum_costs(sets.iter().map(SquareSetExpr::estimate_cost))
            }
            SquareSetExpr::Except(sets) => sum_costs(sets.iter().map(SquareSetExpr::estimate_cost)),
            SquareSetExpr::Attacks(sets, _)
            | SquareSetExpr::AttackedBy(sets, _)
            | SquareSetExpr::AttacksAtLeast(sets, ..)
            | SquareSetExpr::AttackedByAtLeast(sets, ..) => {
                60 + sum_costs(sets.iter().map(SquareSetExpr::estimate_cost))
            }
            SquareSetExpr::AttacksThrough(sets, _) | SquareSetExpr::AttackedThrough(sets, _) => {
                60 + sum_costs(sets.iter().map(SquareSetExpr::estimate_cost))
            }
            SquareSetExpr::CastlingRights => 60,
            SquareSetExpr::MoveSquare(_) => 15,
            SquareSetExpr::Shifted(set, _) => 10 + set.estimate_cost(),
            SquareSetExpr::Between(sets) => 30 + sum_costs(sets.iter().map(SquareSetExpr::estimate_cost)),
            SquareSetExpr::ByValue(set, _) => 20 + set.estimate_cost(),
            SquareSetExpr::Safety(_) => 250,
            SquareSetExpr::Ray(sets) => sum_costs(sets.iter().map(|set| 60 + set.estimate_cost())),
        }
    }
}

impl NumericExpr {
    fn estimate_cost(&self) -> u64 {
        sum_costs(self.terms.iter().map(|(_, term)| match term {
            Term::Header(_) | Term::Game(_) => 5,
            Term::Binary(_, operands) => 10 + sum_costs(operands.iter().map(NumericExpr::estimate_cost)),
            Term::PieceSquareSum(_) | Term::Turn(_) => 20,
            Term::Count(set) => BOARD_COST + set.estimate_cost(),
            Term::Abs(operand) => 10 + operand.estimate_cost(),
            Term::Measure(measure) => measure.get_properties().cost,
            Term::Aggregate(aggregate) => {
                10 + aggregate.has_inputs.estimate_cost()
                    + aggregate.filter.estimate_cost()
                    + aggregate.value.estimate_cost()
            }
        }))
    }
}
