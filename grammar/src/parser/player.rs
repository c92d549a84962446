//! The words that are relative to a chosen player, and the selection of one side of a name.

use shakmaty::Color;

use super::headers::{build_text_predicate, select_variants};
use super::state::Parser;
use crate::mistake::{ParseResult, Span};
use crate::player_terms::match_for_player;
use crate::term::{Term, Value, any_of};
use crate::*;

/// One of the two sides, relative to the chosen player.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum RelativeSide {
    Own,
    Opponent,
}

impl Parser<'_> {
    /// Records what the built-in `word`, whose meaning is `value`, implies for a chosen player.
    pub(super) fn record_player_usage(&mut self, word: &str, value: &Value) {
        self.names_side |= word == "opponent_move" || matches!(value, Value::Condition(Condition::Turn(_)));
        let requires_player = match value {
            Value::Number(Number::Game(number)) => number.get_properties().requires_player,
            Value::Number(Number::Measure(Measure::Player(_))) | Value::Attribute(Attribute::Player(_)) => true,
            _ => matches!(word, "my" | "opponent" | "my_move" | "opponent_move"),
        };
        if requires_player {
            self.player_word.get_or_insert_with(|| word.into());
        }
    }

    /// Whether a `let` name or a named pattern is next.
    pub(super) fn is_at_name(&self) -> bool {
        self.definitions.contains_key(self.peek_word()) || patterns::find_pattern(self.peek_word()).is_some()
    }

    /// Parses the name after `word`, which is `white` or `black`, and selects its form for `side`.
    pub(super) fn parse_name_for_side(&mut self, word: &str, side: Color) -> ParseResult<Value> {
        let value = self.parse_atom()?.split_sides(word)?.select_color(side);
        // The side may be the opponent's, whose `loss` or `clock` the definition must then be able to read.
        self.names_side |= match &value {
            Value::Condition(condition) => condition.describes_mover(),
            Value::Pattern(pattern) => pattern.describes_mover(),
            _ => false,
        };
        Ok(value)
    }

    /// Parses the name after `word`, which is `my` or `opponent`.
    pub(super) fn parse_relative_name(&mut self, word: &str, side: RelativeSide) -> ParseResult<Value> {
        if !self.is_at_name() {
            let help = "write it as in `my fork`; numbers are one word, as in `my_rating`";
            return Err(self.build_expected_error("a named pattern").with_help(help));
        }
        let value = self.parse_atom()?.split_sides(word)?.select_relative(side);
        self.names_side |= side == RelativeSide::Opponent;
        self.record_player_usage(word, &value);
        Ok(value)
    }

    /// If there is a player, restricts `name`, which is the expansion of a name, to the player's side.
    pub(super) fn restrict_name_to_player(&mut self, name: Term) -> ParseResult<Term> {
        self.has_two_sided_name |= name.is_flip_color();
        if !(self.has_player && name.is_flip_color()) {
            return Ok(name);
        }
        let value = Box::new(name.clone().split_sides("my")?.select_relative(RelativeSide::Own));
        Ok(Term { value, either_side: Some(name.value), ..name })
    }

    /// Parses the operator and the operands after `attribute`.
    pub(super) fn parse_player_predicate(
        &mut self,
        attribute: PlayerAttribute,
        operator_span: Span,
    ) -> ParseResult<Condition> {
        let operation = self.parse_header_operation()?;
        let select_outcomes = |operation, span| select_variants(operation, span, &Outcome::ALL, Outcome::name);
        Ok(match attribute {
            PlayerAttribute::Color => {
                let sides = select_variants(operation, operator_span, &Color::ALL, get_color_name)?;
                any_of(sides.into_iter().map(Condition::PlayerSide))
            }
            PlayerAttribute::Opponent => match_opponent(&build_text_predicate(operation, operator_span)?),
            PlayerAttribute::Outcome => Outcome::match_current(&select_outcomes(operation, operator_span)?),
            PlayerAttribute::PreviousOutcome => Outcome::match_previous(&select_outcomes(operation, operator_span)?),
        })
    }
}

fn get_color_name(side: Color) -> &'static str {
    side.fold_wb("white", "black")
}

fn match_opponent(predicate: &TextPredicate) -> Condition {
    match_for_player(|side| {
        let field = TextField::Header(side.fold_wb(TextHeader::Black, TextHeader::White));
        Condition::Header(HeaderPredicate::Text(field, predicate.clone()))
    })
}

/// Builds the condition for `has(attribute)`.
pub(super) fn build_presence_condition(attribute: PlayerAttribute) -> Condition {
    match attribute {
        PlayerAttribute::Color => Condition::Constant(true),
        PlayerAttribute::Opponent => match_opponent(&TextPredicate::Present),
        PlayerAttribute::Outcome => Outcome::match_current(&Outcome::ALL),
        PlayerAttribute::PreviousOutcome => Outcome::match_previous(&Outcome::ALL),
    }
}

/// The two forms of a `flipcolor`: the original, which is White's, and the flipped copy.
enum SideForms {
    Conditions(Box<[Condition; 2]>),
    Patterns(Box<[Pattern; 2]>),
}

impl Term {
    /// Returns the two forms of a `flipcolor`, of which `word` selects one.
    fn split_sides(self, word: &str) -> ParseResult<SideForms> {
        match *self.either_side.unwrap_or(self.value) {
            Value::Pattern(Pattern::FlipColor(pair)) => Ok(SideForms::Patterns(pair)),
            Value::Flipped(pair, whole_game_conditions) if whole_game_conditions.is_empty() => {
                Ok(SideForms::Conditions(pair))
            }
            _ => Err(Mistake::new(
                format!("`{word}` selects one side of a `flipcolor`, but this expression is not a `flipcolor`"),
                self.span,
            )
            .with_help(format!("leave out `{word}`"))),
        }
    }
}

impl SideForms {
    fn select_color(self, side: Color) -> Value {
        fn select_form<T>([white, black]: [T; 2], side: Color) -> T {
            side.fold_wb(white, black)
        }
        match self {
            SideForms::Conditions(pair) => Value::Condition(select_form(*pair, side)),
            SideForms::Patterns(pair) => Value::Pattern(select_form(*pair, side)),
        }
    }

    fn select_relative(self, side: RelativeSide) -> Value {
        let player_sides = Color::ALL.map(|color| Condition::PlayerSide(color ^ (side == RelativeSide::Opponent)));
        match self {
            SideForms::Conditions(pair) => {
                Value::Condition(any_of(player_sides.into_iter().zip(*pair).map(|pair| term::all_of([pair.0, pair.1]))))
            }
            SideForms::Patterns(pair) => {
                let restrict = |(player_side, pattern)| Pattern::Where(Box::new(pattern), player_side);
                Value::Pattern(Pattern::Either(player_sides.into_iter().zip(*pair).map(restrict).collect()))
            }
        }
    }
}
