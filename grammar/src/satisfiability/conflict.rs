//! The result of a failed satisfiability check.

use super::interval::Interval;
use crate::Condition;

/// The reason why a query is unsatisfiable, and a minimal subset of its conditions that conflict.
pub(crate) struct Conflict<'a> {
    pub(super) kind: ConflictKind,
    pub(super) conditions: Vec<&'a Condition>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ConflictKind {
    /// One condition is the negation of another.
    Negation,
    /// The conditions require different sides to move.
    SideToMove,
    /// One condition requires a move, and another the end of the game.
    NoMove,
    /// The conditions require mutually exclusive kinds of move or position.
    MomentState,
    Placement,
    Material,
    Move,
    /// A comparison requires a value outside this interval of possible values.
    OutOfRange(Interval),
    /// The predicates on a header exclude all of its values.
    HeaderValues,
    /// The step after `next` requires the opposite of this side, which is the side to move.
    TurnAfterNext(shakmaty::Color),
    /// The step after `next` is incompatible with the preceding move.
    StateAfterNext,
    StepAfterEnd,
    StepBeforeStart,
    /// A condition with `for` cannot be true at two consecutive moments.
    NotRepeatable,
}

pub(super) fn get_conjuncts(condition: &Condition) -> &[Condition] {
    if let Condition::And(operands) = condition { operands } else { std::slice::from_ref(condition) }
}
