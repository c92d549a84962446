//! The meaning of the terms that are relative to a chosen player, in terms of White and Black.

use shakmaty::Color;

use crate::term::{all_of, any_of};
use crate::*;

/// Builds the condition that `build_condition(side)` is true, where `side` is that of the chosen player.
pub(crate) fn match_for_player(mut build_condition: impl FnMut(Color) -> Condition) -> Condition {
    any_of(Color::ALL.map(|side| all_of([Condition::PlayerSide(side), build_condition(side)])))
}

impl PlayerMeasure {
    /// Returns the equivalent number for a player who has `side`.
    pub fn to_number(self, side: Color) -> Number {
        let orient = |measure| side.fold_wb(Number::Measure(measure), Number::Measure(measure).flip_colors());
        match self {
            PlayerMeasure::MyClock => Number::Measure(Measure::ClockOf(side)),
            PlayerMeasure::OpponentClock => Number::Measure(Measure::ClockOf(!side)),
            PlayerMeasure::MyEval => orient(Measure::Eval),
            PlayerMeasure::MyBalance => orient(Measure::Balance),
        }
    }
}

impl Outcome {
    /// Builds the condition that the chosen player has one of `outcomes` in this game.
    pub fn match_current(outcomes: &[Outcome]) -> Condition {
        let list_results = |side| outcomes.iter().map(|outcome| outcome.to_result(side)).collect();
        match_for_player(|side| Condition::Header(HeaderPredicate::Result(list_results(side))))
    }

    /// Builds the condition that the chosen player had one of `outcomes` in the previous game.
    pub fn match_previous(outcomes: &[Outcome]) -> Condition {
        any_of(outcomes.iter().map(|outcome| {
            let score = Box::new(Number::Hundredths(100.0 * outcome.score()));
            Condition::Compare(Box::new(Number::Game(GameNumber::PreviousScore)), Comparison::Equal, score)
        }))
    }
}

impl Measure {
    /// Whether the measure describes the side to move. With a chosen player it is missing on the opponent's moves.
    pub const fn describes_mover(self) -> bool {
        matches!(self, Measure::Loss | Measure::Spent | Measure::Clock | Measure::Accuracy | Measure::MoverRating)
    }
}

impl Number {
    /// Whether the value at a moment uses a measure that [describes the mover](Measure::describes_mover) there.
    pub fn describes_mover(&self) -> bool {
        match self {
            Number::Measure(measure) => measure.describes_mover(),
            Number::Sum(terms) => terms.iter().any(Number::describes_mover),
            Number::Product(operands) | Number::Quotient(operands) => operands.iter().any(Number::describes_mover),
            Number::Negate(number) | Number::Abs(number) => number.describes_mover(),
            _ => false,
        }
    }
}

impl Condition {
    /// Like [`Number::describes_mover`]. Uses inside `has` are excluded.
    pub fn describes_mover(&self) -> bool {
        match self {
            Condition::Not(inner) | Condition::Any(_, inner) => inner.describes_mover(),
            Condition::And(operands) | Condition::Or(operands) => operands.iter().any(Condition::describes_mover),
            Condition::Compare(left, _, right) => left.describes_mover() || right.describes_mover(),
            _ => false,
        }
    }
}

impl Pattern {
    /// Whether one of the steps [describes the mover](Condition::describes_mover).
    pub fn describes_mover(&self) -> bool {
        match self {
            Pattern::Step(condition, _) => condition.describes_mover(),
            Pattern::Sequence(first, rest) => {
                first.describes_mover() || rest.iter().any(|(_, pattern)| pattern.describes_mover())
            }
            Pattern::Either(patterns) => patterns.iter().any(Pattern::describes_mover),
            Pattern::FlipColor(patterns) => patterns.iter().any(Pattern::describes_mover),
            Pattern::Where(pattern, _) => pattern.describes_mover(),
        }
    }
}
