//! Comparisons and arithmetic.

use std::mem;

use super::headers;
use super::state::Parser;
use crate::mistake::ParseResult;
use crate::term::{Term, Value, all_of, any_of};
use crate::{Comparison, Condition, Number};

#[derive(Clone, Copy, PartialEq)]
enum Sign {
    Plus,
    Minus,
}

impl Parser<'_> {
    pub(super) fn parse_comparison(&mut self) -> ParseResult<Term> {
        let initial_node_count = self.node_count;
        let left = self.parse_sum()?;
        if self.rest.starts_with(['<', '>', '=', '!', '~']) || self.peek_word() == "in" {
            self.parse_comparison_tail(left, self.node_count - initial_node_count)
        } else {
            Ok(left)
        }
    }

    fn parse_comparison_tail(&mut self, left: Term, node_count: usize) -> ParseResult<Term> {
        let start = left.span.start;
        let condition = match *left.value {
            Value::Header(header) => self.parse_header_predicate(&header)?,
            Value::Attribute(attribute) => self.parse_attribute_predicate(attribute, left.span)?,
            Value::Side(color) => self.parse_header_predicate(&headers::get_player_header(color))?,
            Value::Set(_) if self.peek_word() == "in" => return Err(self.build_expected_error("`on`")),
            _ if self.consume_keyword("in") => self.parse_membership(left.into_number()?, node_count)?,
            _ => {
                let operator = self
                    .consume_comparison_operator()
                    .ok_or_else(|| self.build_expected_error("`=`, `!=`, `<`, `<=`, `>` or `>=`"))?;
                build_comparison(left.into_number()?, operator, self.parse_sum()?.into_number()?)
            }
        };
        Ok(self.build_term(start, Value::Condition(condition)))
    }

    /// Parses the range or list after `in`. Each comparison clones `number`, which has `node_count` nodes.
    fn parse_membership(&mut self, number: Number, node_count: usize) -> ParseResult<Condition> {
        let parse_item = |parser: &mut Self| parser.parse_sum()?.into_number();
        let mut items = if self.rest.starts_with('(') {
            self.parse_parenthesized(|parser| parser.parse_list(parse_item))?
        } else {
            Vec::new()
        };
        if items.len() > 1 || items.len() == 1 && !self.rest.starts_with("..") {
            self.add_nodes(node_count * (items.len() - 1))?;
            return Ok(any_of(
                items.into_iter().map(|value| build_comparison(number.clone(), Comparison::Equal, value)),
            ));
        }
        let lower_bound = items.pop().map_or_else(|| parse_item(self), Ok)?;
        if !self.consume_symbol("..") {
            return Err(self
                .build_expected_error("`..`")
                .with_help("write a range as `in 2000..2200`, a list as `in (1, 2)`"));
        }
        let upper_bound = parse_item(self)?;
        self.add_nodes(node_count)?;
        Ok(all_of([
            build_comparison(number.clone(), Comparison::AtLeast, lower_bound),
            build_comparison(number, Comparison::AtMost, upper_bound),
        ]))
    }

    fn parse_sum(&mut self) -> ParseResult<Term> {
        let first = self.parse_product()?;
        if self.rest.starts_with(['+', '-']) { self.parse_sum_tail(first) } else { Ok(first) }
    }

    fn parse_sum_tail(&mut self, first: Term) -> ParseResult<Term> {
        let start = first.span.start;
        let mut terms = vec![first.into_number()?];
        while let Some(sign) = self.consume_sign() {
            terms.push(apply_sign(self.parse_product()?.into_number()?, sign));
        }
        Ok(self.build_term(start, Value::Number(Number::Sum(terms))))
    }

    fn parse_product(&mut self) -> ParseResult<Term> {
        // The operators are left-associative: each one adds a level above its left operand.
        let outer_max_depth = mem::replace(&mut self.max_depth, self.depth);
        let mut left = self.parse_signed()?;
        while self.rest.starts_with(['*', '/']) && !self.rest.starts_with("//") {
            left = self.parse_product_operation(left)?;
        }
        self.max_depth = self.max_depth.max(outer_max_depth);
        Ok(left)
    }

    fn parse_product_operation(&mut self, left: Term) -> ParseResult<Term> {
        let start = left.span.start;
        let operator = if self.rest.starts_with('*') { Number::Product } else { Number::Quotient };
        self.advance(1);
        let number = operator(Box::new([left.into_number()?, self.parse_signed()?.into_number()?]));
        self.record_depth(self.max_depth + 1)?;
        Ok(self.build_term(start, Value::Number(number)))
    }

    fn parse_signed(&mut self) -> ParseResult<Term> {
        let start = self.get_offset();
        let Some(sign) = self.consume_sign() else { return self.parse_set_expression() };
        let number = self.parse_nested(Parser::parse_signed)?.into_number()?;
        Ok(self.build_term(start, Value::Number(apply_sign(number, sign))))
    }

    /// Consumes `+` or `-` if it is next.
    fn consume_sign(&mut self) -> Option<Sign> {
        if self.consume_symbol("-") { Some(Sign::Minus) } else { self.consume_symbol("+").then_some(Sign::Plus) }
    }
}

fn apply_sign(number: Number, sign: Sign) -> Number {
    match number {
        _ if sign == Sign::Plus => number,
        Number::Hundredths(value) => Number::Hundredths(0.0 - value),
        Number::Negate(inner) => *inner,
        _ => Number::Negate(Box::new(number)),
    }
}

fn build_comparison(left: Number, operator: Comparison, right: Number) -> Condition {
    Condition::Compare(Box::new(left), operator, Box::new(right))
}
