//! Set expressions.

use std::mem;

use shakmaty::{Bitboard, Square};

use super::lexer;
use super::state::Parser;
use crate::mistake::ParseResult;
use crate::term::{Term, Value, unwrap_single_or};
use crate::{Mistake, Pieces, Set};

type SetOperator = fn(Box<Set>, Box<Set>) -> Set;

impl Parser<'_> {
    pub(super) fn parse_set_expression(&mut self) -> ParseResult<Term> {
        // The operators are left-associative: each one adds a level above its left operand, so the depth of that
        // operand is tracked separately.
        let outer_max_depth = mem::replace(&mut self.max_depth, self.depth);
        let mut left = self.parse_intersection()?;
        while let Some(operator) = self.consume_set_operator() {
            left = self.parse_set_operation(left, operator)?;
        }
        self.max_depth = self.max_depth.max(outer_max_depth);
        Ok(left)
    }

    fn consume_set_operator(&mut self) -> Option<SetOperator> {
        let word = self.peek_word();
        let operator: SetOperator = match word {
            "except" => Set::Except,
            "attacks" => Set::Attacks,
            "attacked_by" => Set::AttackedBy,
            _ => return None,
        };
        self.advance(word.len());
        Some(operator)
    }

    fn parse_set_operation(&mut self, left: Term, operator: SetOperator) -> ParseResult<Term> {
        let start = left.span.start;
        let mut set = operator(Box::new(convert_set_operand(left)?), Box::new(self.parse_intersection()?.into_set()?));
        if self.peek_word() == "through" && !self.is_user_defined("through") {
            set = self.parse_through(set)?;
        }
        self.record_depth(self.max_depth + 1)?;
        Ok(self.build_term(start, Value::Set(set)))
    }

    /// Parses `through` and its set, after `attack`.
    fn parse_through(&mut self, attack: Set) -> ParseResult<Set> {
        let (operator, left, right): (fn(_) -> Set, _, _) = match attack {
            Set::Attacks(left, right) => (Set::AttacksThrough, left, right),
            Set::AttackedBy(left, right) => (Set::AttackedThrough, left, right),
            _ => return Err(self.build_expected_error("`attacks` or `attacked_by` before `through`")),
        };
        self.consume_keyword("through");
        Ok(operator(Box::new([*left, *right, self.parse_intersection()?.into_set()?])))
    }

    fn parse_intersection(&mut self) -> ParseResult<Term> {
        let first = self.parse_atom()?;
        self.parse_chain(first, "on", Parser::parse_atom, |terms| {
            let span = terms[0].span.start..terms[terms.len() - 1].span.end;
            let sets = terms.into_iter().map(convert_set_operand).collect::<ParseResult<_>>()?;
            Ok(Term::new(Value::Set(Set::Intersection(sets)), span))
        })
    }

    /// Parses `[…]`. Constant squares are merged into one member of the union, and piece kinds into another.
    pub(super) fn parse_union(&mut self) -> ParseResult<Set> {
        let open_offset = self.get_offset();
        self.expect_symbol("[")?;
        let was_in_union = mem::replace(&mut self.in_union, true);
        let members =
            self.parse_nested(|parser| parser.parse_list(|parser| parser.parse_set_expression()?.into_set()))?;
        self.in_union = was_in_union;
        if !self.rest.is_empty() && !self.rest.starts_with(']') {
            return Err(self.build_expected_error("`,` or `]`"));
        }
        self.expect_closing_bracket(open_offset, "]")?;
        let mut squares = Bitboard::EMPTY;
        let mut pieces = Pieces::NONE;
        let mut sets = Vec::new();
        for member in members {
            match member {
                Set::Squares(member_squares) => squares |= member_squares,
                Set::Pieces(member_pieces) => pieces = pieces | member_pieces,
                set => sets.push(set),
            }
        }
        sets.extend(squares.any().then_some(Set::Squares(squares)));
        sets.extend((pieces != Pieces::NONE).then_some(Set::Pieces(pieces)));
        Ok(unwrap_single_or(sets, Set::Union))
    }

    pub(super) fn parse_square(&mut self) -> ParseResult<Square> {
        let start = self.get_offset();
        let squares = self.consume_token(lexer::lex_squares).ok_or_else(|| self.build_expected_error("a square"))?;
        squares.single_square().ok_or_else(|| Mistake::new("expected one square, not a range", start..self.end))
    }

    /// Parses the piece kinds after `route` or `promotes`.
    pub(super) fn parse_pieces(&mut self) -> ParseResult<Pieces> {
        let term = self.parse_nested(Parser::parse_atom)?;
        let span = term.span.clone();
        match term.into_set() {
            Ok(Set::Pieces(pieces)) => Ok(pieces),
            _ => Err(Mistake::new("expected kinds of piece, such as `N` or `[RBN]`", span)),
        }
    }
}

fn convert_set_operand(term: Term) -> ParseResult<Set> {
    if matches!(*term.value, Value::Condition(crate::Condition::Move(_))) {
        return Err(term
            .build_type_error("a set of squares")
            .with_help("put a set inside `move` in parentheses: `move from (N on f3)`"));
    }
    term.into_set()
}
