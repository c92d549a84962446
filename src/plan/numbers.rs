//! Compiled numeric expressions, and the lowering of a comparison to the cheapest equivalent predicate.

use std::ops::RangeInclusive;

use aixq_grammar::Comparison;

use super::{
    BinaryOperator, Fold, GamePredicate, Interval, MomentFlag, NumericExpr, PatternExpr, PieceSquareSum, Predicate,
    Term,
};
use crate::segment::columns::Column;

impl Interval {
    pub const ALL: Interval = Interval { low: f64::NEG_INFINITY, high: f64::INFINITY, inside: true };

    fn new(comparison: Comparison, bound: f64) -> Interval {
        match comparison {
            Comparison::Equal => Interval { low: bound, high: bound, inside: true },
            Comparison::NotEqual => Interval { low: bound, high: bound, inside: false },
            Comparison::Less => Interval { high: bound.next_down(), ..Interval::ALL },
            Comparison::AtMost => Interval { high: bound, ..Interval::ALL },
            Comparison::Greater => Interval { low: bound.next_up(), ..Interval::ALL },
            Comparison::AtLeast => Interval { low: bound, ..Interval::ALL },
        }
    }

    #[inline(always)]
    pub fn contains(self, value: f64) -> bool {
        if self.inside { (value >= self.low) & (value <= self.high) } else { (value < self.low) | (value > self.high) }
    }

    /// Negates both bounds.
    fn negate(self) -> Interval {
        Interval { low: -self.high, high: -self.low, ..self }
    }

    /// Converts `low..=high` from hundredths to the range of integers that it contains.
    pub fn to_integer_range(self) -> RangeInclusive<i64> {
        self.to_scaled_range(1.0)
    }

    /// Like [`to_integer_range`](Interval::to_integer_range), for integers that count units of `1 / scale`.
    fn to_scaled_range(self, scale: f64) -> RangeInclusive<i64> {
        let round_up = |bound: f64| {
            let rounded = (bound * scale / 100.0).round().clamp(-1e15, 1e15);
            rounded as i64 + i64::from(rounded * 100.0 / scale < bound)
        };
        round_up(self.low)..=-round_up(-self.high)
    }
}

impl From<Term> for NumericExpr {
    fn from(term: Term) -> NumericExpr {
        NumericExpr { constant: 0.0, terms: vec![(1.0, term)] }
    }
}

impl NumericExpr {
    pub fn negate(self) -> NumericExpr {
        let negate_term = |(sign, term): (f64, Term)| match term {
            Term::PieceSquareSum(sum) => (sign, Term::PieceSquareSum(Box::new(sum.negate()))),
            term => (-sign, term),
        };
        NumericExpr { constant: -self.constant, terms: self.terms.into_iter().map(negate_term).collect() }
    }

    /// Adds `addend`. The sign of a `PieceSquareSum` term is always 1, so adjacent ones can be merged.
    pub fn add_expr(mut self, addend: NumericExpr) -> NumericExpr {
        self.constant += addend.constant;
        for (sign, term) in addend.terms {
            if let (Some((_, Term::PieceSquareSum(last_sum))), Term::PieceSquareSum(sum)) =
                (self.terms.last_mut(), &term)
                && last_sum.try_add(sum)
            {
                continue;
            }
            self.terms.push((sign, term));
        }
        self
    }

    /// Applies `operator`, and folds constant operands unless the result is missing.
    pub fn combine(self, operator: BinaryOperator, right: NumericExpr) -> NumericExpr {
        let constant = operator.apply(self.constant, right.constant);
        if self.terms.is_empty() && right.terms.is_empty() && !constant.is_nan() {
            return NumericExpr { constant, terms: Vec::new() };
        }
        Term::Binary(operator, Box::new([self, right])).into()
    }

    /// Whether `accepts` is true for every term, including the operands of `Abs` and `Binary`.
    pub fn has_only_terms(&self, accepts: &impl Fn(&Term) -> bool) -> bool {
        self.terms.iter().all(|(_, term)| match term {
            Term::Abs(operand) => operand.has_only_terms(accepts),
            Term::Binary(_, operands) => operands.iter().all(|operand| operand.has_only_terms(accepts)),
            _ => accepts(term),
        })
    }

    /// Whether the value depends only on headers.
    pub fn is_header_only(&self) -> bool {
        self.has_only_terms(&|term| matches!(term, Term::Header(_) | Term::Game(_)))
    }

    /// Whether the value is the same at every moment of a game.
    pub fn is_game_level(&self) -> bool {
        self.has_only_terms(&|term| matches!(term, Term::Header(_) | Term::Game(_) | Term::Aggregate(_)))
    }

    pub fn has_aggregate(&self) -> bool {
        !self.has_only_terms(&|term| !matches!(term, Term::Aggregate(_)))
    }

    /// Builds the predicate `self <comparison> 0`.
    pub fn compare_with_zero(self, comparison: Comparison) -> Predicate {
        let interval = Interval::new(comparison, -self.constant);
        NumericExpr { constant: 0.0, ..self }.into_predicate(interval)
    }

    /// Builds the predicate that is true where `interval` contains the value.
    pub fn into_predicate(mut self, interval: Interval) -> Predicate {
        if let Some((_, Term::Turn(side))) = self.terms.iter().find(|(_, term)| matches!(term, Term::Turn(_))) {
            let side = *side;
            self.terms.retain(|(_, term)| *term != Term::Turn(side));
            return Predicate::and([Predicate::Flag(MomentFlag::Turn(side)), self.into_predicate(interval)]);
        }
        match &self.terms[..] {
            [] => Predicate::Constant(interval.contains(self.constant)),
            [(sign, term)] if self.constant == 0.0 && *sign < 0.0 => {
                NumericExpr::from(term.clone()).into_predicate(interval.negate())
            }
            [(_, term)] if self.constant == 0.0 => term.to_predicate(interval),
            _ if self.is_header_only() => Predicate::Header(GamePredicate::Formula(self, interval)),
            _ => Predicate::InInterval(self, interval),
        }
    }
}

impl Term {
    fn to_predicate(&self, interval: Interval) -> Predicate {
        let integers = interval.to_integer_range();
        let value = NumericExpr::from(self.clone());
        let is_at_least_one = interval.inside && *integers.start() >= 1;
        match self {
            Term::PieceSquareSum(sum) => {
                let [low, high] =
                    [integers.start(), integers.end()].map(|&bound| bound.clamp(-1 << 20, 1 << 20) as i32);
                let predicate = Predicate::from_sum((**sum).clone(), low..=high);
                if interval.inside { predicate } else { !predicate }
            }
            Term::Header(header) => {
                let column = Column::from_header(*header);
                let values = interval.to_scaled_range(column.get_scale());
                Predicate::Header(match interval.inside {
                    true => GamePredicate::Ranges(column, vec![values]),
                    false => GamePredicate::from_excluded_range(column, values),
                })
            }
            // Two range checks are faster than an absolute value, and the material posting lists can answer them.
            Term::Abs(operand @ NumericExpr { constant: 0.0, terms })
                if interval.inside && matches!(terms[..], [(_, Term::PieceSquareSum(_))]) =>
            {
                let non_negative = Interval { low: interval.low.max(0.0), ..interval };
                Predicate::or([non_negative, non_negative.negate()].map(|half| operand.clone().into_predicate(half)))
            }
            Term::Count(set) if is_at_least_one => {
                let superset_size = NumericExpr::from(Term::PieceSquareSum(Box::new(PieceSquareSum::from_set(
                    &set.compute_superset(),
                ))));
                let size_check = superset_size.into_predicate(Interval { high: f64::INFINITY, ..interval });
                Predicate::and([
                    size_check.into_prefilter(),
                    set.build_prefilter(),
                    Predicate::InInterval(value, interval),
                ])
            }
            Term::Aggregate(aggregate)
                if aggregate.fold == Fold::Longest && is_at_least_one && interval.high == f64::INFINITY =>
            {
                let moment_count = u32::try_from(*integers.start()).unwrap_or(u32::MAX);
                let predicate = Predicate::and([aggregate.has_inputs.clone(), aggregate.filter.clone()]);
                Predicate::Ever(Box::new(PatternExpr::Step(predicate, moment_count)))
            }
            _ if value.is_header_only() => Predicate::Header(GamePredicate::Formula(value, interval)),
            _ => Predicate::InInterval(value, interval),
        }
    }
}
