//! Simplifying constructors for predicates. They flatten nested operators, fold constants, merge compatible operands
//! and sort operands by cost.

mod placement_table;
mod quantifier;
mod shift;

use std::ops::{Not, RangeInclusive};

use aixq_grammar::Pieces;

use super::{GamePredicate, Gap, MomentFlag, MovePredicate, PatternExpr, PieceSquareSum, Predicate, SquareSetExpr};

impl Not for Predicate {
    type Output = Predicate;
    fn not(self) -> Predicate {
        match self {
            Predicate::Constant(value) => Predicate::Constant(!value),
            Predicate::Not(operand) => *operand,
            predicate => Predicate::Not(Box::new(predicate)),
        }
    }
}

impl From<MovePredicate> for Predicate {
    fn from(predicate: MovePredicate) -> Predicate {
        Predicate::Move(Box::new(predicate))
    }
}

fn intersect_ranges<T: Ord + Copy>(left: &RangeInclusive<T>, right: &RangeInclusive<T>) -> RangeInclusive<T> {
    *left.start().max(right.start())..=*left.end().min(right.end())
}

impl Predicate {
    /// Builds the predicate that is true where `range` contains `sum`.
    pub fn from_sum(sum: PieceSquareSum, range: RangeInclusive<i32>) -> Predicate {
        let bounds = sum.min_value..=sum.max_value;
        match intersect_ranges(&range, &bounds) {
            range if range.is_empty() || range == bounds => Predicate::Constant(!range.is_empty()),
            range => Predicate::SumInRange(Box::new(sum), range),
        }
    }

    pub fn and(predicates: impl IntoIterator<Item = Predicate>) -> Predicate {
        let flattened = predicates.into_iter().flat_map(Predicate::into_conjuncts);
        let mut operands = Vec::new();
        let mut move_predicate = None;
        for predicate in flattened {
            match predicate {
                Predicate::Move(predicate) => {
                    move_predicate = Some(move_predicate.unwrap_or(MovePredicate::ANY).and(*predicate))
                }
                predicate
                    if operands.last_mut().is_some_and(|last: &mut Predicate| last.try_merge_bounds(&predicate)) => {}
                predicate => operands.push(predicate),
            }
        }
        if let Some(mut move_predicate) = move_predicate {
            for turn in operands.extract_if(.., |operand| matches!(operand, Predicate::Flag(MomentFlag::Turn(_)))) {
                if let Predicate::Flag(MomentFlag::Turn(side)) = turn {
                    move_predicate.movers = move_predicate.movers & Pieces::from_color(side);
                }
            }
            operands.push(move_predicate.into());
        }
        Predicate::combine_operands(operands, true, Predicate::And)
    }

    pub fn or(predicates: impl IntoIterator<Item = Predicate>) -> Predicate {
        let flattened = predicates
            .into_iter()
            .flat_map(|predicate| if let Predicate::Or(nested) = predicate { nested } else { vec![predicate] });
        let mut operands = flattened.collect();
        placement_table::merge_placements(&mut operands);
        Predicate::combine_operands(operands, false, Predicate::Or)
    }

    /// Folds constants and sorts by cost. `identity` is the identity element of the operator that `constructor` builds.
    fn combine_operands(
        mut operands: Vec<Predicate>,
        identity: bool,
        constructor: fn(Vec<Predicate>) -> Predicate,
    ) -> Predicate {
        operands.retain(|operand| *operand != Predicate::Constant(identity));
        if operands.contains(&Predicate::Constant(!identity)) {
            return Predicate::Constant(!identity);
        }
        operands.sort_by_cached_key(Predicate::estimate_cost);
        if operands.len() > 1 { constructor(operands) } else { operands.pop().unwrap_or(Predicate::Constant(identity)) }
    }

    /// Merges `rhs` into `self` if both bound the same value, as in `in A..B`. Returns `true` if it merged.
    fn try_merge_bounds(&mut self, rhs: &Predicate) -> bool {
        match (&mut *self, rhs) {
            (Predicate::SumInRange(sum, range), Predicate::SumInRange(rhs_sum, rhs_range)) if sum == rhs_sum => {
                *self = Predicate::from_sum((**sum).clone(), intersect_ranges(range, rhs_range));
            }
            (
                Predicate::Header(GamePredicate::Ranges(column, ranges)),
                Predicate::Header(GamePredicate::Ranges(rhs_column, rhs_ranges)),
            ) if column == rhs_column && rhs_ranges.len() == 1 => {
                ranges.iter_mut().for_each(|range| *range = intersect_ranges(range, &rhs_ranges[0]));
            }
            (Predicate::InInterval(value, interval), Predicate::InInterval(rhs_value, rhs_interval))
                if interval.inside && rhs_interval.inside && value == rhs_value =>
            {
                interval.low = interval.low.max(rhs_interval.low);
                interval.high = interval.high.min(rhs_interval.high);
            }
            _ => return false,
        }
        true
    }

    /// For a predicate implied by an expensive one: returns `self` if it is likely to be selective, or else `true`.
    pub fn into_prefilter(self) -> Predicate {
        match self {
            Predicate::SumInRange(sum, range)
                if sum.constant < *range.start() && sum.square_terms.iter().all(|(sign, _)| *sign > 0) =>
            {
                Predicate::SumInRange(Box::new(PieceSquareSum { is_prefilter: true, ..*sum }), range)
            }
            _ => Predicate::Constant(true),
        }
    }
}

impl PatternExpr {
    /// Adds the game-level predicate `game_filter`.
    pub fn restrict_games(self, game_filter: Predicate) -> PatternExpr {
        if game_filter == Predicate::Constant(true) { self } else { PatternExpr::Where(Box::new(self), game_filter) }
    }

    /// Concatenates patterns. A step that is repeated with `next` becomes a `Repeat`, and is evaluated only once.
    pub fn from_sequence(mut first: PatternExpr, successors: impl Iterator<Item = (Gap, PatternExpr)>) -> PatternExpr {
        let mut rest: Vec<(Gap, PatternExpr)> = Vec::new();
        for (gap, pattern) in successors {
            let last = rest.last_mut().map_or(&mut first, |(_, last)| last);
            match (&*last, pattern) {
                (
                    PatternExpr::Step(last_predicate, moment_count @ 1)
                    | PatternExpr::Repeat(last_predicate, moment_count),
                    PatternExpr::Step(predicate, 1),
                ) if gap.within == Some(1) && *last_predicate == predicate => {
                    *last = PatternExpr::Repeat(predicate, moment_count + 1);
                }
                (_, pattern) => rest.push((gap, pattern)),
            }
        }
        if rest.is_empty() { first } else { PatternExpr::Sequence(Box::new(first), rest) }
    }
}

impl SquareSetExpr {
    /// Builds a cheap predicate that is true whenever the set is non-empty, and that posting lists can answer.
    pub fn build_prefilter(&self) -> Predicate {
        let mut supersets = Vec::new();
        let mut stack = vec![self];
        while let Some(set) = stack.pop().filter(|_| supersets.len() < 4) {
            let superset = set.compute_superset();
            if supersets.iter().all(|&previous| previous & superset != previous) {
                supersets.push(superset);
            }
            stack.extend(set.get_required_operands());
        }
        Predicate::and(
            supersets
                .iter()
                .map(|superset| Predicate::from_sum(PieceSquareSum::from_set(superset), 1..=64).into_prefilter()),
        )
    }

    pub fn into_non_empty_predicate(self) -> Predicate {
        match self {
            SquareSetExpr::Fixed(set) => Predicate::from_sum(PieceSquareSum::from_set(&set), 1..=64),
            set => Predicate::and([set.build_prefilter(), Predicate::NotEmpty(set)]),
        }
    }
}
