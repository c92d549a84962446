//! Static detection of unsatisfiable queries, which no game can match.
//!
//! This is abstract interpretation: each submodule over-approximates one aspect of a moment, and a query is rejected
//! only if an over-approximation is empty. A game may start from any position, with either side to move, any material
//! and Chess960 castling, so nothing is inferred from the standard initial position.

mod conflict;
mod explain;
mod headers;
mod interval;
mod moves;
mod numbers;
mod squares;
mod states;

use conflict::{Conflict, ConflictKind, get_conjuncts};
pub(crate) use explain::SpanMap;
use squares::SquareContents;
use states::MomentStates;

use crate::{Condition, Gap, Pattern, Set};

/// A query with more nodes is assumed to be generated, and is not checked. Both limits bound the time of the check.
const MAX_CHECKED_NODE_COUNT: usize = 1000;
const MAX_CHECKED_CONDITION_COUNT: usize = 32;

type CheckResult<'a, T = ()> = Result<T, Conflict<'a>>;

pub(crate) fn check_query(pattern: &Pattern, node_count: usize) -> CheckResult<'_> {
    if node_count > MAX_CHECKED_NODE_COUNT { Ok(()) } else { check_pattern(pattern) }
}

/// Whether `set` can contain only empty squares.
pub(crate) fn excludes_pieces(set: &Set) -> bool {
    let contents = SquareContents::from_set(set);
    contents.get_pieces() == crate::Pieces::NONE && contents.get_squares(None).any()
}

fn check_pattern(pattern: &Pattern) -> CheckResult<'_> {
    propagate_pattern(pattern, PatternState::default())?;
    let mut whole_game = Vec::new();
    if !matches!(pattern, Pattern::Step(..)) {
        collect_whole_game_conditions(pattern, &mut whole_game);
    }
    if whole_game.len() > 1 { check_conjunction(&whole_game) } else { Ok(()) }
}

/// The abstract state at a moment of a pattern, and the step that constrained it.
#[derive(Clone, Copy)]
struct PatternState<'a> {
    states: MomentStates,
    step: Option<&'a Condition>,
    /// Whether a step precedes this moment.
    has_previous_step: bool,
}

impl Default for PatternState<'_> {
    fn default() -> Self {
        PatternState { states: MomentStates::ALL, step: None, has_previous_step: false }
    }
}

/// Propagates the abstract state from the start of `pattern` to its end.
fn propagate_pattern<'a>(pattern: &'a Pattern, start: PatternState<'a>) -> CheckResult<'a, PatternState<'a>> {
    let check_alternatives = |patterns: &'a [Pattern]| {
        let end_states = patterns.iter().map(|pattern| propagate_pattern(pattern, start));
        let union = end_states.reduce(|first, second| match (first, second) {
            (Ok(first), Ok(second)) => Ok(PatternState { states: first.states | second.states, ..first }),
            (Ok(end), Err(_)) | (Err(_), Ok(end)) => Ok(end),
            (Err(first), Err(_)) => Err(first),
        });
        union.unwrap_or(Ok(start))
    };
    match pattern {
        Pattern::Step(condition, moments) => propagate_step(condition, *moments, start),
        Pattern::Sequence(first, rest) => rest.iter().try_fold(propagate_pattern(first, start)?, |end, (gap, next)| {
            propagate_pattern(next, propagate_gap(gap, end)?)
        }),
        Pattern::Either(patterns) => check_alternatives(patterns),
        Pattern::FlipColor(patterns) => check_alternatives(&patterns[..]),
        Pattern::Where(pattern, condition) => {
            check_condition(condition, &[]).and_then(|()| propagate_pattern(pattern, start))
        }
    }
}

fn propagate_step<'a>(
    condition: &'a Condition,
    moment_count: u32,
    start: PatternState<'a>,
) -> CheckResult<'a, PatternState<'a>> {
    check_condition(condition, &[])?;
    let reject = |kind, previous_step: Option<&'a Condition>| {
        Err(Conflict { kind, conditions: previous_step.into_iter().chain([condition]).collect() })
    };
    if (start.has_previous_step || moment_count > 1) && get_conjuncts(condition).contains(&Condition::Start) {
        return reject(
            if start.has_previous_step { ConflictKind::StepBeforeStart } else { ConflictKind::NotRepeatable },
            None,
        );
    }
    let step_states = MomentStates::from_condition(condition);
    if step_states.is_empty() {
        return reject(ConflictKind::MomentState, None);
    }
    let mut states = step_states & start.states;
    if states.is_empty() {
        if start.states.is_terminal() {
            return Err(Conflict { kind: ConflictKind::StepAfterEnd, conditions: start.step.into_iter().collect() });
        }
        let conflicting_turn = start.states.get_turn().filter(|&turn| step_states.get_turn() == Some(!turn));
        return reject(conflicting_turn.map_or(ConflictKind::StateAfterNext, ConflictKind::TurnAfterNext), start.step);
    }
    if moment_count > 1 {
        if (states.get_successors() & step_states).is_empty() {
            return reject(ConflictKind::NotRepeatable, None);
        }
        states = step_states
            & states
                .get_turn()
                .map_or(MomentStates::ALL, |turn| MomentStates::from_turn(turn ^ moment_count.is_multiple_of(2)));
    }
    // An unconstrained step such as `true` only propagates the side to move that an earlier step determined.
    let is_unconstrained = start.step.is_some() && step_states == MomentStates::ALL;
    Ok(PatternState {
        states,
        step: if is_unconstrained { start.step } else { Some(condition) },
        has_previous_step: true,
    })
}

fn propagate_gap<'a>(gap: &Gap, end: PatternState<'a>) -> CheckResult<'a, PatternState<'a>> {
    match end.states.get_successors() {
        states if states.is_empty() => {
            Err(Conflict { kind: ConflictKind::StepAfterEnd, conditions: end.step.into_iter().collect() })
        }
        states if gap.within == Some(1) || states.is_terminal() => Ok(PatternState { states, ..end }),
        _ => Ok(PatternState { has_previous_step: true, ..PatternState::default() }),
    }
}

/// Appends the whole-game conditions that every match requires, from all steps of `pattern`.
fn collect_whole_game_conditions<'a>(pattern: &'a Pattern, conditions: &mut Vec<&'a Condition>) {
    let mut append_conjuncts =
        |condition| conditions.extend(get_conjuncts(condition).iter().filter(|operand| operand.is_whole_game()));
    match pattern {
        Pattern::Step(condition, _) => append_conjuncts(condition),
        Pattern::Where(pattern, condition) => {
            append_conjuncts(condition);
            collect_whole_game_conditions(pattern, conditions);
        }
        Pattern::Sequence(first, rest) => {
            collect_whole_game_conditions(first, conditions);
            rest.iter().for_each(|(_, pattern)| collect_whole_game_conditions(pattern, conditions));
        }
        Pattern::Either(_) | Pattern::FlipColor(_) => {}
    }
}

/// Checks `condition` at a moment at which the conditions in `context` are true.
fn check_condition<'a>(condition: &'a Condition, context: &[&'a Condition]) -> CheckResult<'a> {
    let mut conjunction: Vec<_> =
        context.iter().copied().chain(get_conjuncts(condition)).take(MAX_CHECKED_CONDITION_COUNT).collect();
    check_conjunction(&conjunction)?;
    conjunction.retain(|operand| !matches!(operand, Condition::Or(_)));
    get_conjuncts(condition).iter().try_for_each(|operand| match operand {
        Condition::Or(branches) => {
            let mut results = branches.iter().map(|branch| check_condition(branch, &conjunction));
            results.next().unwrap_or(Ok(())).or_else(|first| results.find(Result::is_ok).unwrap_or(Err(first)))
        }
        Condition::After(inner) | Condition::Before(inner) | Condition::Later(inner) | Condition::Earlier(inner) => {
            check_condition(inner, &[])
        }
        Condition::Any(_, inner) => check_condition(inner, &[]),
        Condition::Ever(pattern) => check_pattern(pattern),
        _ => Ok(()),
    })
}

/// Checks that `conditions` can be true at one moment. On a conflict, removes each condition that is not needed for it.
fn check_conjunction<'a>(conditions: &[&'a Condition]) -> CheckResult<'a> {
    let conditions = &conditions[..conditions.len().min(MAX_CHECKED_CONDITION_COUNT)];
    let Err(mut kind) = check_consistency(conditions) else { return Ok(()) };
    let mut conditions = conditions.to_vec();
    for index in (0..conditions.len()).rev() {
        let removed = conditions.remove(index);
        match check_consistency(&conditions) {
            Ok(()) => conditions.insert(index, removed),
            Err(remaining_kind) => kind = remaining_kind,
        }
    }
    Err(Conflict { kind, conditions })
}

fn check_consistency(conditions: &[&Condition]) -> Result<(), ConflictKind> {
    if conditions.iter().any(|negation| conditions.iter().any(|condition| is_negation_of(negation, condition))) {
        return Err(ConflictKind::Negation);
    }
    let material = numbers::intersect_material(conditions)?;
    let board = SquareContents::from_conditions(conditions, &material)?;
    let states = MomentStates::intersect_conditions(conditions)?;
    moves::check_moves(conditions, states, &board)?;
    numbers::check_comparisons(conditions, &material, &board)?;
    headers::check_headers(conditions)
}

fn is_negation_of(negation: &Condition, condition: &Condition) -> bool {
    match (negation, condition) {
        (Condition::Not(negated), _) => **negated == *condition,
        // A `never` that uses clocks or evaluations skips the moments without them, so it is not a negation.
        (Condition::Never(negated, required_measures), Condition::Ever(pattern)) => {
            required_measures.is_empty() && negated == pattern
        }
        (Condition::Never(negated, required_measures), _) => {
            required_measures.is_empty() && matches!(&**negated, Pattern::Step(negated, 1) if negated == condition)
        }
        _ => false,
    }
}
