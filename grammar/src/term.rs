//! Parsed subexpressions, their type conversions, and the operators that combine them.

use shakmaty::Color;

use crate::mistake::{ParseResult, Span};
use crate::reflect::{Reflect, Reflection};
use crate::*;

#[derive(Clone)]
pub(crate) enum Value {
    Set(Set),
    Number(Number),
    Header(HeaderKey),
    Attribute(Attribute),
    /// `white` or `black`: a set or a header, depending on the context.
    Side(Color),
    Condition(Condition),
    /// `flipcolor(C)` and the whole-game conditions joined to it. They are kept separate because the root of a query
    /// converts them to a [`Pattern::FlipColor`].
    Flipped(Box<[Condition; 2]>, Vec<Condition>),
    Pattern(Pattern),
}

#[derive(Clone)]
pub(crate) struct Term {
    /// Boxed to keep stack frames small: every precedence level of the parser holds several terms.
    pub value: Box<Value>,
    pub span: Span,
    /// Whether the term is the expansion of a name.
    pub is_name: bool,
    /// For a name that was restricted to the chosen player, its value for either side.
    pub either_side: Option<Box<Value>>,
}

impl Term {
    pub fn new(value: Value, span: Span) -> Term {
        Term { value: Box::new(value), span, is_name: false, either_side: None }
    }

    pub fn is_pattern(&self) -> bool {
        matches!(*self.value, Value::Pattern(_))
    }

    fn is_whole_game(&self) -> bool {
        match &*self.value {
            Value::Condition(condition) => condition.is_whole_game(),
            Value::Flipped(pair, _) => pair[0].is_whole_game(),
            _ => false,
        }
    }

    #[cold]
    pub fn build_type_error(&self, expected: &str) -> Mistake {
        let found = match *self.value {
            Value::Set(_) | Value::Side(_) => "a set of squares",
            Value::Number(_) => "a number",
            Value::Header(_) => "a header",
            Value::Attribute(Attribute::Phase | Attribute::OpeningName | Attribute::Player(_)) => "text",
            Value::Attribute(_) => "an annotation",
            Value::Condition(_) | Value::Flipped(..) => "a condition",
            Value::Pattern(_) => "a pattern over several moments",
        };
        Mistake::new(format!("expected {expected}, found {found}"), self.span.clone())
    }

    pub fn into_set(self) -> ParseResult<Set> {
        match *self.value {
            Value::Set(set) => Ok(set),
            Value::Side(color) => Ok(Set::Pieces(Pieces::from_color(color))),
            _ => Err(self.build_type_error("a set of squares")),
        }
    }

    pub fn into_number(self) -> ParseResult<Number> {
        match *self.value {
            Value::Number(number) => Ok(number),
            Value::Set(_) | Value::Side(_) => {
                Err(self.build_type_error("a number").with_help("`count(…)` gives the number of squares in a set"))
            }
            Value::Condition(_) => Err(self
                .build_type_error("a number")
                .with_help("`times(…)` gives the number of moments at which a condition is true")),
            _ => Err(self.build_type_error("a number")),
        }
    }

    pub fn into_condition(self) -> ParseResult<Condition> {
        let help = match *self.value {
            Value::Condition(condition) => return Ok(condition),
            Value::Set(_) | Value::Side(_) => return self.into_set().map(build_non_empty_condition),
            Value::Flipped(pair, whole_game_conditions) => {
                return Ok(all_of(std::iter::once(any_of(*pair)).chain(whole_game_conditions)));
            }
            Value::Number(_) => "compare it, as in `… >= 2` or `… in 1..3`",
            Value::Attribute(Attribute::Nag) => "test it, as in `nag = 4` or `has(nag)`",
            Value::Attribute(Attribute::Variation) => "write `has(variation)`",
            Value::Header(_) | Value::Attribute(_) => "test it, as in `… = \"text\"` or `has(…)`",
            Value::Pattern(_) => "`ever(…)` tests that a pattern occurs in the game, and `never(…)` that it does not",
        };
        Err(self.build_type_error("a condition").with_help(help))
    }

    pub fn into_pattern(self) -> ParseResult<Pattern> {
        match *self.value {
            Value::Pattern(pattern) => Ok(pattern),
            _ => Ok(Pattern::Step(self.into_condition()?, 1)),
        }
    }

    /// Converts the root term of a query.
    pub fn into_query_pattern(self) -> ParseResult<Pattern> {
        let Value::Flipped(pair, whole_game_conditions) = *self.value else { return self.into_pattern() };
        Ok(add_whole_game_conditions(
            Pattern::FlipColor(Box::new(pair.map(|condition| Pattern::Step(condition, 1)))),
            whole_game_conditions,
        ))
    }

    /// Applies `flipcolor` or `mirror`: the result matches the term or its reflection.
    pub fn union_with_reflection(self, reflection: Reflection) -> ParseResult<Value> {
        fn pair_with_reflection<T: Reflect + Clone>(tree: T, reflection: Reflection) -> [T; 2] {
            let reflected = tree.to_reflected(reflection);
            [tree, reflected]
        }
        Ok(match (reflection, self.is_pattern()) {
            (Reflection::Colors, _) if self.is_flip_color() => *self.value,
            (Reflection::Colors, true) => {
                Value::Pattern(Pattern::FlipColor(Box::new(pair_with_reflection(self.into_pattern()?, reflection))))
            }
            (Reflection::Colors, false) => {
                Value::Flipped(Box::new(pair_with_reflection(self.into_condition()?, reflection)), Vec::new())
            }
            (Reflection::Files, true) => {
                Value::Pattern(Pattern::Either(pair_with_reflection(self.into_pattern()?, reflection).into()))
            }
            (Reflection::Files, false) => {
                Value::Condition(any_of(pair_with_reflection(self.into_condition()?, reflection)))
            }
        })
    }

    pub fn is_flip_color(&self) -> bool {
        matches!(&*self.value, Value::Pattern(Pattern::FlipColor(_)))
            || matches!(&*self.value, Value::Flipped(_, whole_game_conditions) if whole_game_conditions.is_empty())
    }
}

/// Builds the condition that `set` is not empty. Outer shifts apply to the condition, which posting lists can answer.
fn build_non_empty_condition(set: Set) -> Condition {
    match set {
        Set::After(set) => Condition::After(Box::new(build_non_empty_condition(*set))),
        Set::Before(set) => Condition::Before(Box::new(build_non_empty_condition(*set))),
        set => Condition::NotEmpty(set),
    }
}

/// Builds a flattened `and`. A single operand is returned unchanged.
pub(crate) fn all_of(conditions: impl IntoIterator<Item = Condition>) -> Condition {
    let mut operands = Vec::new();
    for condition in conditions {
        if let Condition::And(inner) = condition { operands.extend(inner) } else { operands.push(condition) }
    }
    unwrap_single_or(operands, Condition::And)
}

/// Builds a flattened `or`. A single operand is returned unchanged.
pub(crate) fn any_of(conditions: impl IntoIterator<Item = Condition>) -> Condition {
    let mut operands = Vec::new();
    for condition in conditions {
        if let Condition::Or(inner) = condition { operands.extend(inner) } else { operands.push(condition) }
    }
    unwrap_single_or(operands, Condition::Or)
}

pub(crate) fn unwrap_single_or<T>(mut items: Vec<T>, combine: fn(Vec<T>) -> T) -> T {
    if items.len() == 1 { items.remove(0) } else { combine(items) }
}

fn add_whole_game_conditions(pattern: Pattern, whole_game_conditions: Vec<Condition>) -> Pattern {
    match pattern {
        _ if whole_game_conditions.is_empty() => pattern,
        Pattern::Where(pattern, first) => {
            Pattern::Where(pattern, all_of(std::iter::once(first).chain(whole_game_conditions)))
        }
        _ => Pattern::Where(Box::new(pattern), all_of(whole_game_conditions)),
    }
}

/// Restricts `pattern` to the matches at whose last moment `condition` is true.
fn add_end_condition(pattern: Pattern, condition: &Condition) -> Pattern {
    let restrict_alternatives = |patterns: Vec<Pattern>| {
        Pattern::Either(patterns.into_iter().map(|pattern| add_end_condition(pattern, condition)).collect())
    };
    match pattern {
        Pattern::Step(step, 1) => Pattern::Step(all_of([step, condition.clone()]), 1),
        Pattern::Step(step, moment_count) => {
            let last_moment = add_end_condition(Pattern::Step(step.clone(), 1), condition);
            Pattern::Sequence(Box::new(Pattern::Step(step, moment_count - 1)), vec![(Gap::NEXT, last_moment)])
        }
        Pattern::Sequence(first, mut rest) => {
            let Some((gap, last)) = rest.pop() else { return add_end_condition(*first, condition) };
            rest.push((gap, add_end_condition(last, condition)));
            Pattern::Sequence(first, rest)
        }
        Pattern::Either(patterns) => restrict_alternatives(patterns),
        Pattern::FlipColor(patterns) => restrict_alternatives((*patterns).into()),
        Pattern::Where(pattern, filter) => Pattern::Where(Box::new(add_end_condition(*pattern, condition)), filter),
    }
}

/// Counts the steps at which a match of `pattern` can end. [`add_end_condition`] copies its condition to each.
fn count_last_steps(pattern: &Pattern) -> usize {
    match pattern {
        Pattern::Step(..) => 1,
        Pattern::Sequence(first, rest) => count_last_steps(rest.last().map_or(first, |(_, last)| last)),
        Pattern::Either(patterns) => patterns.iter().map(count_last_steps).sum(),
        Pattern::FlipColor(patterns) => patterns.iter().map(count_last_steps).sum(),
        Pattern::Where(pattern, _) => count_last_steps(pattern),
    }
}

/// Returns how often [`build_conjunction`] copies the other `terms` into a named pattern, if it does so.
pub(crate) fn count_end_condition_copies(terms: &[Term]) -> Option<usize> {
    let has_moment_condition = terms.iter().any(|term| !term.is_pattern() && !term.is_whole_game());
    terms.iter().filter(|term| term.is_name && has_moment_condition).find_map(|term| match &*term.value {
        Value::Pattern(pattern) => Some(count_last_steps(pattern)),
        _ => None,
    })
}

fn convert_to_conditions(terms: Vec<Term>) -> ParseResult<Vec<Condition>> {
    terms.into_iter().map(Term::into_condition).collect()
}

fn get_covering_span(terms: &[Term]) -> Span {
    let starts = terms.iter().map(|term| term.span.start);
    let ends = terms.iter().map(|term| term.span.end);
    starts.min().unwrap_or(0)..ends.max().unwrap_or(0)
}

/// Joins `terms` with `and`.
pub(crate) fn build_conjunction(mut terms: Vec<Term>) -> ParseResult<Term> {
    let span = get_covering_span(&terms);
    let is_flipped = |term: &Term| matches!(*term.value, Value::Flipped(..));
    let main_index = (terms.iter().position(Term::is_pattern))
        .or_else(|| terms.iter().position(|term| is_flipped(term) && !term.is_whole_game()))
        .or_else(|| terms.iter().position(is_flipped));
    let per_moment_index = main_index
        .and_then(|main_index| (0..terms.len()).find(|&index| index != main_index && !terms[index].is_whole_game()));
    let value = match (main_index, per_moment_index) {
        (Some(main_index), None) => match *terms.remove(main_index).value {
            Value::Flipped(pair, mut whole_game_conditions) => {
                whole_game_conditions.extend(convert_to_conditions(terms)?);
                Value::Flipped(pair, whole_game_conditions)
            }
            value => Value::Pattern(add_whole_game_conditions(
                Term::new(value, span.clone()).into_pattern()?,
                convert_to_conditions(terms)?,
            )),
        },
        (Some(main_index), Some(_))
            if terms[main_index].is_name && terms.iter().filter(|term| term.is_pattern()).count() == 1 =>
        {
            let pattern = terms.remove(main_index).into_pattern()?;
            Value::Pattern(add_end_condition(pattern, &all_of(convert_to_conditions(terms)?)))
        }
        (Some(main_index), Some(index)) if terms[main_index].is_pattern() => {
            return Err(build_conjunction_error(terms.remove(index)));
        }
        _ => Value::Condition(all_of(convert_to_conditions(terms)?)),
    };
    Ok(Term::new(value, span))
}

#[cold]
fn build_conjunction_error(term: Term) -> Mistake {
    let span = term.span.clone();
    if term.is_pattern() {
        return Mistake::new("`and` cannot join two patterns that span several moments", span)
            .with_help("to require both in one game, write `ever(…) and ever(…)`");
    }
    term.into_condition().err().unwrap_or_else(|| {
        Mistake::new(
            "`and` can join a pattern only to a condition on the whole game, but this one depends on the moment",
            span,
        )
        .with_help("move the condition into a step of the pattern, join it with `then`, or write `ever(…)`")
    })
}

/// Joins `terms` with `or`.
pub(crate) fn build_disjunction(terms: Vec<Term>) -> ParseResult<Term> {
    let span = get_covering_span(&terms);
    let value = if terms.iter().any(Term::is_pattern) {
        Value::Pattern(Pattern::Either(terms.into_iter().map(Term::into_pattern).collect::<ParseResult<_>>()?))
    } else {
        Value::Condition(any_of(convert_to_conditions(terms)?))
    };
    Ok(Term::new(value, span))
}

/// Joins terms with `next` and `then`.
pub(crate) fn build_sequence(first: Term, rest: Vec<(Gap, Term)>) -> ParseResult<Term> {
    let Some((_, last)) = rest.last() else { return Ok(first) };
    let span = first.span.start.min(last.span.start)..last.span.end.max(first.span.end);
    let first = Box::new(first.into_pattern()?);
    let rest = rest.into_iter().map(|(gap, term)| Ok((gap, term.into_pattern()?))).collect::<ParseResult<_>>()?;
    Ok(Term::new(Value::Pattern(Pattern::Sequence(first, rest)), span))
}

impl Gap {
    /// `next`.
    pub const NEXT: Gap = Gap { within: Some(1), without: None };
    /// `then` without constraints.
    pub const THEN: Gap = Gap { within: None, without: None };
}
