//! Static properties of syntax trees.

use crate::{AttributePredicate, Condition, Fold, Input, Measure, Number, Pattern, SeriesKind, Set};

impl Measure {
    /// Returns the kind of series that this measure is computed from, if any.
    pub fn get_series_kind(self) -> Option<SeriesKind> {
        let mut inputs = self.get_properties().inputs.iter();
        inputs.find_map(|input| if let Input::Series(kind) = input { Some(*kind) } else { None })
    }
}

impl Fold {
    /// Returns the aggregated expression, if the function has one.
    pub const fn get_operand(&self) -> Option<&Number> {
        match self {
            Fold::Times | Fold::Longest => None,
            Fold::Sum(number) | Fold::Avg(number) | Fold::Min(number) | Fold::Max(number) => Some(number),
        }
    }
}

impl Pattern {
    /// Returns the clock and evaluation measures that the pattern uses. See [`Condition::collect_measures`].
    pub fn collect_measures(&self) -> Vec<Measure> {
        collect_into_vec(|measures| self.append_measures(measures))
    }

    /// Whether a match depends on the move played at its last moment, and not only on the way to its position.
    pub fn ends_with_move(&self) -> bool {
        match self {
            Pattern::Step(condition, _) => condition.reads_move(),
            Pattern::Sequence(first, rest) => rest.last().map_or(&**first, |(_, last)| last).ends_with_move(),
            Pattern::Either(patterns) => patterns.iter().any(Pattern::ends_with_move),
            Pattern::FlipColor(patterns) => patterns.iter().any(Pattern::ends_with_move),
            Pattern::Where(pattern, _) => pattern.ends_with_move(),
        }
    }

    fn append_measures(&self, measures: &mut Vec<Measure>) {
        match self {
            Pattern::Step(condition, _) => condition.append_measures(measures),
            Pattern::Sequence(first, rest) => {
                first.append_measures(measures);
                for (gap, pattern) in rest {
                    gap.without.iter().for_each(|condition| condition.append_measures(measures));
                    pattern.append_measures(measures);
                }
            }
            Pattern::Either(patterns) => patterns.iter().for_each(|pattern| pattern.append_measures(measures)),
            Pattern::FlipColor(patterns) => patterns.iter().for_each(|pattern| pattern.append_measures(measures)),
            Pattern::Where(pattern, condition) => {
                pattern.append_measures(measures);
                condition.append_measures(measures);
            }
        }
    }
}

impl Condition {
    /// Whether the value is constant over the moments of a game. It may still depend on the variable of an enclosing
    /// `any`.
    pub fn is_whole_game(&self) -> bool {
        match self {
            Condition::Constant(_) | Condition::Header(_) | Condition::Ever(_) | Condition::Never(..) => true,
            Condition::PlayerSide(_) => true,
            Condition::Not(condition) => condition.is_whole_game(),
            Condition::And(operands) | Condition::Or(operands) => operands.iter().all(Condition::is_whole_game),
            Condition::Compare(left, _, right) => left.is_whole_game() && right.is_whole_game(),
            Condition::Has(number) => number.is_whole_game(),
            Condition::Attribute(predicate) => predicate.is_whole_game(),
            _ => false,
        }
    }

    fn reads_move(&self) -> bool {
        use Condition::*;
        match self {
            Move(_) | Route(..) | After(_) => true,
            Attribute(predicate) => !predicate.is_whole_game() && !matches!(predicate, AttributePredicate::Phase(_)),
            Not(inner) => inner.reads_move(),
            Any(set, inner) => set.depends_on_move() || inner.reads_move(),
            NotEmpty(set) => set.depends_on_move(),
            And(operands) | Or(operands) => operands.iter().any(Condition::reads_move),
            Compare(left, _, right) => left.depends_on_move() || right.depends_on_move(),
            Has(number) => number.depends_on_move(),
            Constant(_) | Position(_) | InSet(..) | Board(_) | Pawns { .. } | Material(_) | Imbalance(_) => false,
            Turn(_) | PlayerSide(_) | Check | Mate | Stalemate | Start | End | Legal(_) | Header(_) => false,
            Before(_) | Later(_) | Earlier(_) | Ever(_) | Never(..) => false,
        }
    }

    /// Returns the distinct clock and evaluation measures that the condition uses. Uses inside `has` are excluded, and
    /// `mate_in` is reported as [`Measure::Eval`].
    pub fn collect_measures(&self) -> Vec<Measure> {
        collect_into_vec(|measures| self.append_measures(measures))
    }

    fn append_measures(&self, measures: &mut Vec<Measure>) {
        use Condition::*;
        match self {
            Not(inner) | Any(_, inner) | After(inner) | Before(inner) | Later(inner) | Earlier(inner) => {
                inner.append_measures(measures);
            }
            And(operands) | Or(operands) => operands.iter().for_each(|operand| operand.append_measures(measures)),
            Compare(left, _, right) => {
                left.append_measures(measures);
                right.append_measures(measures);
            }
            Ever(pattern) => pattern.append_measures(measures),
            Never(_, required) => required.iter().for_each(|&measure| insert_measure(measure, measures)),
            _ => {}
        }
    }
}

impl Set {
    /// Whether `predicate` is true for the set or for an operand at any depth.
    fn contains_node(&self, predicate: fn(&Set) -> bool) -> bool {
        predicate(self) || self.has_operand(|operand| operand.contains_node(predicate))
    }

    /// Whether `predicate` is true for a direct operand.
    fn has_operand(&self, predicate: impl Fn(&Set) -> bool) -> bool {
        use Set::*;
        match self {
            Union(sets) | Intersection(sets) | Ray(sets) => sets.iter().any(predicate),
            Except(left, right) | Attacks(left, right) | AttackedBy(left, right) => predicate(left) || predicate(right),
            AttacksThrough(sets) | AttackedThrough(sets) => sets.iter().any(predicate),
            Between(sets) => sets.iter().any(predicate),
            After(set) | Before(set) | WorthMore(set) | WorthLess(set) => predicate(set),
            Squares(_) | Pieces(_) | Empty | CastlingRights | Passed | Isolated | Doubled | Pinned => false,
            Origin(_) | Variable(_) | FromSquare | ToSquare | Safety(_) => false,
        }
    }

    /// Whether the set may read a later moment.
    pub fn needs_lookahead(&self) -> bool {
        self.contains_node(|set| matches!(set, Set::After(_)))
    }

    fn depends_on_move(&self) -> bool {
        match self {
            Set::FromSquare | Set::ToSquare | Set::After(_) => true,
            Set::Before(_) => false,
            _ => self.has_operand(Set::depends_on_move),
        }
    }
}

impl Number {
    /// Whether the value is constant over the moments of a game. It may still depend on the variable of an enclosing
    /// `any`.
    pub fn is_whole_game(&self) -> bool {
        match self {
            Number::Hundredths(_) | Number::Header(_) | Number::Game(_) | Number::Aggregate(_) => true,
            Number::Product(operands) | Number::Quotient(operands) => operands.iter().all(Number::is_whole_game),
            Number::Sum(terms) => terms.iter().all(Number::is_whole_game),
            Number::Negate(number) | Number::Abs(number) => number.is_whole_game(),
            Number::Count(_) | Number::Points(_) | Number::Distance(_) | Number::Measure(_) => false,
        }
    }

    /// Whether the expression is missing where no move is played.
    pub(crate) fn reads_move(&self) -> bool {
        match self {
            Number::Measure(measure) => measure.get_properties().inputs.contains(&Input::Move),
            Number::Sum(terms) => terms.iter().any(Number::reads_move),
            Number::Product(operands) | Number::Quotient(operands) => operands.iter().any(Number::reads_move),
            Number::Negate(number) | Number::Abs(number) => number.reads_move(),
            Number::Hundredths(_) | Number::Count(_) | Number::Points(_) | Number::Distance(_) => false,
            Number::Header(_) | Number::Game(_) | Number::Aggregate(_) => false,
        }
    }

    fn depends_on_move(&self) -> bool {
        match self {
            Number::Count(set) | Number::Points(set) => set.depends_on_move(),
            Number::Sum(terms) => terms.iter().any(Number::depends_on_move),
            Number::Product(operands) | Number::Quotient(operands) => operands.iter().any(Number::depends_on_move),
            Number::Negate(number) | Number::Abs(number) => number.depends_on_move(),
            _ => self.reads_move(),
        }
    }

    /// Whether every value of the expression is an integer.
    pub fn is_integer(&self) -> bool {
        match self {
            Number::Hundredths(constant) => constant % 100.0 == 0.0,
            Number::Sum(terms) => terms.iter().all(Number::is_integer),
            Number::Negate(number) | Number::Abs(number) => number.is_integer(),
            Number::Product(factors) => factors.iter().all(Number::is_integer),
            Number::Quotient(_) => false,
            Number::Count(_) | Number::Points(_) | Number::Distance(_) => true,
            Number::Game(number) => number.get_properties().domain.is_integer,
            Number::Measure(measure) => measure.get_properties().domain.is_integer,
            Number::Header(header) => header.get_properties().domain.is_integer,
            Number::Aggregate(aggregate) => match &aggregate.fold {
                Fold::Times | Fold::Longest => true,
                Fold::Avg(_) => false,
                Fold::Sum(number) | Fold::Min(number) | Fold::Max(number) => number.is_integer(),
            },
        }
    }

    /// Returns the clock and evaluation measures that the expression uses. See [`Condition::collect_measures`].
    pub fn collect_measures(&self) -> Vec<Measure> {
        collect_into_vec(|measures| self.append_measures(measures))
    }

    pub(crate) fn append_measures(&self, measures: &mut Vec<Measure>) {
        match self {
            Number::Sum(terms) => terms.iter().for_each(|term| term.append_measures(measures)),
            Number::Negate(number) | Number::Abs(number) => number.append_measures(measures),
            Number::Measure(measure) => insert_measure(*measure, measures),
            Number::Aggregate(aggregate) => {
                aggregate.required_measures.iter().for_each(|&measure| insert_measure(measure, measures))
            }
            Number::Product(operands) | Number::Quotient(operands) => {
                operands.iter().for_each(|operand| operand.append_measures(measures))
            }
            Number::Hundredths(_) | Number::Count(_) | Number::Points(_) | Number::Distance(_) => {}
            Number::Header(_) | Number::Game(_) => {}
        }
    }
}

fn collect_into_vec(append: impl FnOnce(&mut Vec<Measure>)) -> Vec<Measure> {
    let mut measures = Vec::new();
    append(&mut measures);
    measures
}

fn insert_measure(measure: Measure, measures: &mut Vec<Measure>) {
    measures.extend(measure.get_properties().skips_without.filter(|required| !measures.contains(required)));
}
