//! The highest precedence level: a word with its arguments, a literal, or a bracketed expression.

use shakmaty::Color;

use super::lexer;
use super::player::RelativeSide;
use super::state::Parser;
use crate::mistake::ParseResult;
use crate::term::{Term, Value};
use crate::words::{self, RESERVED_WORDS};
use crate::{Comparison, Condition, Measure, Mistake, Number, Pieces, Reflections, SeriesRequirement, Set, notation};

impl<'a> Parser<'a> {
    pub(super) fn parse_atom(&mut self) -> ParseResult<Term> {
        let start = self.get_offset();
        if self.rest.starts_with('(') {
            let inner = self.parse_parenthesized(Parser::parse_sequence)?;
            return Ok(Term { span: start..self.end, ..inner });
        }
        self.add_nodes(1)?;
        let word = self.peek_word();
        // A user-defined name shadows a square or a piece, but `a-h7` is a range even if `a` is defined.
        let range_length = lexer::lex_squares(self.rest).ok().map(|(rest, _)| self.rest.len() - rest.len());
        if range_length.is_none_or(|length| length == word.len()) && self.is_user_defined(word) {
            return self.expand_user_name(word).and_then(|name| self.restrict_name_to_player(name));
        }
        if range_length.is_some() || word.is_empty() {
            return self.parse_literal().map(|value| self.build_term(start, value));
        }
        if RESERVED_WORDS.contains(&word) && !matches!(word, "plays" | "legal") {
            return Err(self.build_expected_error("a condition, a set or a number"));
        }
        self.advance(word.len());
        match self.parse_call(word)? {
            Some(value) => Ok(self.build_term(start, value)),
            None => self.parse_word(word, start),
        }
    }

    fn parse_literal(&mut self) -> ParseResult<Value> {
        let start = self.get_offset();
        if self.rest.starts_with('[') {
            self.parse_union().map(Value::Set)
        } else if let Some(squares) = self.consume_token(lexer::lex_squares) {
            Ok(Value::Set(Set::Squares(squares)))
        } else if notation::is_movetext_like(self.rest) || self.is_at_fen() {
            Err(self
                .build_expected_error("a condition")
                .with_help("inside a query write `line \"1. e4 c5\"` or `fen \"…\"`"))
        } else {
            match self.consume_token(lexer::lex_hundredths) {
                Some(value) if value < 1e17 => Ok(Value::Number(Number::Hundredths(value))),
                Some(_) => Err(Mistake::new("this number is too large", start..self.end)),
                None if self.rest.starts_with(['"', '\'']) && self.text[..self.end].ends_with(['=', '<', '>']) => {
                    Err(self.build_expected_error("a number").with_help("write a number with no quotes"))
                }
                None => Err(self.build_expected_error("a condition, a set or a number")),
            }
        }
    }

    /// Whether a FEN is next, as opposed to a chain of divisions after an operator.
    fn is_at_fen(&self) -> bool {
        notation::is_fen_like(self.rest) && !self.text[..self.end].ends_with(['+', '-', '*', '/', '=', '<', '>'])
    }

    /// Parses the expression that starts with `word`, which has been consumed, including its unparenthesized arguments.
    fn parse_word(&mut self, word: &'a str, start: usize) -> ParseResult<Term> {
        let value = match word {
            "white" | "black" | "opponent" if self.is_at_name() => return self.parse_qualified_name(word, start),
            "my" => return self.parse_qualified_name(word, start),
            "white" => self.parse_side(Color::White)?,
            "black" => self.parse_side(Color::Black)?,
            "plays" => Value::Condition(self.parse_plays(None)?),
            "move" => Value::Condition(self.parse_move_clauses()?),
            "legal" => Value::Condition(self.parse_legal()?),
            "position" => Value::Condition(self.parse_set_membership()?),
            "route" => Value::Condition(self.parse_route()?),
            "fen" | "line" | "board" | "pawns" | "material" | "imbalance" => {
                Value::Condition(self.parse_position_condition(word)?)
            }
            _ => match self.lookup_piece_letters(word).or_else(|| words::lookup_value(word)) {
                Some(value) => value,
                None => return self.expand_named_pattern(word).and_then(|name| self.restrict_name_to_player(name)),
            },
        };
        self.record_player_usage(word, &value);
        if let Value::Number(Number::Measure(measure)) = value {
            self.requirements
                .extend(measure.get_series_kind().map(|kind| SeriesRequirement { kind, span: start..self.end }));
            if measure == Measure::BestMove {
                let [left, right] = [Number::Measure(measure), Number::Hundredths(100.0)].map(Box::new);
                return Ok(self.build_term(start, Value::Condition(Condition::Compare(left, Comparison::Equal, right))));
            }
        }
        Ok(self.build_term(start, value))
    }

    fn lookup_piece_letters(&self, word: &str) -> Option<Value> {
        let pieces = Pieces::from_letters(word).filter(|_| word.len() == 1 || self.in_union)?;
        Some(Value::Set(Set::Pieces(pieces)))
    }

    /// Parses what follows `white` or `black`, if that is not a name.
    fn parse_side(&mut self, side: Color) -> ParseResult<Value> {
        Ok(if self.consume_keyword("plays") {
            Value::Condition(self.parse_plays(Some(side))?)
        } else {
            Value::Side(side)
        })
    }

    /// Parses the name after `word`, which selects one of its sides.
    fn parse_qualified_name(&mut self, word: &str, start: usize) -> ParseResult<Term> {
        let value = match word {
            "my" => self.parse_relative_name(word, RelativeSide::Own),
            "opponent" => self.parse_relative_name(word, RelativeSide::Opponent),
            _ => self.parse_name_for_side(word, Color::from_white(word == "white")),
        }?;
        Ok(Term { is_name: true, ..self.build_term(start, value) })
    }

    /// Parses what follows `position`.
    fn parse_set_membership(&mut self) -> ParseResult<Condition> {
        if !self.consume_keyword("in") {
            return Err(self
                .build_expected_error("`in`")
                .with_help("write `position in NAME` for a position set, or `fen \"…\"` for one position"));
        }
        Ok(Condition::InSet(self.parse_new_name()?.into(), Reflections::default()))
    }

    fn parse_position_condition(&mut self, word: &str) -> ParseResult<Condition> {
        let parse_notation: fn(&str) -> ParseResult<Condition> = match word {
            "fen" => notation::parse_fen,
            "line" => notation::parse_movetext,
            "board" => |text| notation::parse_placement(text).map(|board| Condition::Board(Box::new(board))),
            "pawns" => notation::parse_pawns,
            "material" => notation::parse_material,
            _ => notation::parse_imbalance,
        };
        let is_material = matches!(word, "material" | "imbalance");
        let text =
            if is_material { self.parse_notation_token("pieces such as `KRPvKR`")? } else { self.parse_string()? };
        self.parse_notation(text, parse_notation)
    }
}
