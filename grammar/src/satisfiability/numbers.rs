//! Interval analysis of numeric expressions and piece counts.

use shakmaty::{ByColor, ByRole, Piece, Role};

use super::conflict::ConflictKind;
use super::interval::Interval;
use super::squares::SquareContents;
use crate::{Comparison, Condition, CountRange, Fold, Material, Measure, Number, Pieces, Set};

/// Intersects the count ranges of all `material` conditions. Also checks that the `imbalance` conditions are consistent
/// with each other.
pub(super) fn intersect_material(conditions: &[&Condition]) -> Result<Material, ConflictKind> {
    let build_unbounded = || ByColor::new_with(|_| ByRole::new_with(|_| 0..=u8::MAX));
    let mut material = build_unbounded();
    let mut imbalance = build_unbounded();
    for condition in conditions {
        let (allowed, required): (&mut Material, _) = match condition {
            Condition::Material(required) => (&mut material, required),
            Condition::Imbalance(required) => (&mut imbalance, required),
            _ => continue,
        };
        for (allowed, required) in
            allowed.iter_mut().flat_map(ByRole::iter_mut).zip(required.iter().flat_map(ByRole::iter))
        {
            *allowed = *allowed.start().max(required.start())..=*allowed.end().min(required.end());
            if CountRange::is_empty(allowed) {
                return Err(ConflictKind::Material);
            }
        }
    }
    Ok(material)
}

pub(super) fn check_comparisons(
    conditions: &[&Condition],
    material: &Material,
    board: &SquareContents,
) -> Result<(), ConflictKind> {
    static PLY: Number = Number::Measure(Measure::Ply);
    static ZERO: Number = Number::Hundredths(0.0);
    let mut analysis = IntervalAnalysis { material, board, intervals: Vec::new() };
    conditions.iter().try_for_each(|condition| match condition {
        Condition::Compare(left, comparison, right) => {
            analysis.assume_comparison(left, *comparison, right)?;
            analysis.assume_comparison(right, comparison.swap_operands(), left)
        }
        Condition::Start => analysis.assume_comparison(&PLY, Comparison::Equal, &ZERO),
        Condition::Before(_) | Condition::Earlier(_) => analysis.assume_comparison(&PLY, Comparison::Greater, &ZERO),
        _ => Ok(()),
    })
}

struct IntervalAnalysis<'a> {
    material: &'a Material,
    board: &'a SquareContents,
    /// The interval of each expression in the comparisons applied so far. A later entry overrides an earlier one.
    intervals: Vec<(&'a Number, Interval)>,
}

impl<'a> IntervalAnalysis<'a> {
    fn assume_comparison(
        &mut self,
        number: &'a Number,
        comparison: Comparison,
        rhs: &Number,
    ) -> Result<(), ConflictKind> {
        let lhs_interval = self.get_interval(number);
        let rhs_interval = self.get_interval(rhs);
        let is_literal = matches!(number, Number::Hundredths(_));
        let narrowed = lhs_interval
            .narrow(comparison, rhs_interval)
            .ok_or(ConflictKind::OutOfRange(if is_literal { rhs_interval } else { lhs_interval }))?;
        self.intervals.push((number, narrowed));
        Ok(())
    }

    fn get_interval(&self, number: &Number) -> Interval {
        let latest = self.intervals.iter().rfind(|(expression, _)| *expression == number);
        match (latest, number) {
            (Some(&(_, interval)), _) => interval,
            (None, Number::Count(set)) => self.compute_count_interval(set),
            (None, _) => compute_interval(number, &|operand| self.get_interval(operand)),
        }
    }

    fn compute_count_interval(&self, set: &Set) -> Interval {
        let contents = SquareContents::from_set(set).intersect(self.board);
        let get_count_range = |piece: Piece| match piece.role {
            Role::King => 1..=1,
            role => self.material.get(piece.color).get(role).clone(),
        };
        let sum_bounds = |pieces: Pieces, end: fn(&CountRange) -> &u8| -> f64 {
            pieces.iter().map(|piece| f64::from(*end(&get_count_range(piece)))).sum()
        };
        let min = if let Set::Pieces(pieces) = set { sum_bounds(*pieces, CountRange::start) } else { 0.0 };
        let max = sum_bounds(contents.get_pieces(), CountRange::end) + contents.get_squares(None).count() as f64;
        Interval::from_integer_bounds(min, max.min(contents.get_all_squares().count() as f64))
    }
}

/// Returns the interval of `number` at any moment. `get_operand_interval` gives the intervals of its operands.
fn compute_interval(number: &Number, get_operand_interval: &dyn Fn(&Number) -> Interval) -> Interval {
    fn compute_unconstrained_interval(number: &Number) -> Interval {
        compute_interval(number, &compute_unconstrained_interval)
    }
    match number {
        &Number::Hundredths(value) => Interval { min: value, max: value, is_integer: value % 100.0 == 0.0 },
        Number::Sum(terms) => {
            terms.iter().map(get_operand_interval).fold(Interval::from_integer_bounds(0.0, 0.0), |sum, term| Interval {
                min: sum.min + term.min,
                max: sum.max + term.max,
                is_integer: sum.is_integer && term.is_integer,
            })
        }
        Number::Negate(inner) => {
            let inner = get_operand_interval(inner);
            Interval { min: -inner.max, max: -inner.min, ..inner }
        }
        Number::Abs(inner) => {
            let inner = get_operand_interval(inner);
            Interval { min: 0.0, max: inner.max.max(-inner.min), ..inner }
        }
        Number::Product(_) | Number::Quotient(_) => Interval::UNBOUNDED,
        Number::Points(_) => Interval::from_integer_min(0.0),
        Number::Game(number) => Interval::from_domain(number.get_properties().domain),
        Number::Count(_) | Number::Distance(_) => Interval::from_integer_bounds(0.0, 64.0),
        Number::Measure(measure) => Interval::from_domain(measure.get_properties().domain),
        Number::Header(header) => Interval::from_domain(header.get_properties().domain),
        Number::Aggregate(aggregate) => match &aggregate.fold {
            Fold::Times | Fold::Longest => Interval::from_integer_min(0.0),
            Fold::Min(inner) | Fold::Max(inner) => compute_unconstrained_interval(inner),
            Fold::Avg(inner) => Interval { is_integer: false, ..compute_unconstrained_interval(inner) },
            Fold::Sum(_) => Interval::UNBOUNDED,
        },
    }
}
