//! The `having` condition, which selects groups by their columns.

use std::cmp::Ordering;

use aixq_grammar::Mistake;

use super::columns::{Column, format_column_names, strip_column_name};
use crate::{Cell, CellKind};

/// The maximum number of operands, parentheses and prefix operators. It bounds the recursion.
const MAX_OPERAND_COUNT: usize = 200;

#[derive(Clone, Copy)]
enum Operator {
    Or,
    And,
    Compare(fn(Ordering) -> bool),
    Arithmetic(fn(f64, f64) -> f64),
}

const COMPARISON_PRECEDENCE: u8 = 3;
const PREFIX_PRECEDENCE: u8 = 6;

/// The binary operators with their precedence. A token precedes those that are its prefixes.
const OPERATORS: [(&str, u8, Operator); 12] = [
    ("or", 1, Operator::Or),
    ("and", 2, Operator::And),
    ("!=", COMPARISON_PRECEDENCE, Operator::Compare(Ordering::is_ne)),
    ("<=", COMPARISON_PRECEDENCE, Operator::Compare(Ordering::is_le)),
    (">=", COMPARISON_PRECEDENCE, Operator::Compare(Ordering::is_ge)),
    ("=", COMPARISON_PRECEDENCE, Operator::Compare(Ordering::is_eq)),
    ("<", COMPARISON_PRECEDENCE, Operator::Compare(Ordering::is_lt)),
    (">", COMPARISON_PRECEDENCE, Operator::Compare(Ordering::is_gt)),
    ("+", 4, Operator::Arithmetic(|left, right| left + right)),
    ("-", 4, Operator::Arithmetic(|left, right| left - right)),
    ("*", 5, Operator::Arithmetic(|left, right| left * right)),
    ("/", 5, Operator::Arithmetic(|left, right| if right == 0.0 { f64::NAN } else { left / right })),
];

pub(super) struct Having(Expr);

enum Expr {
    Constant(Cell<'static>),
    Column(usize),
    Has(Box<Expr>),
    Not(Box<Expr>),
    Binary(Operator, Box<[Expr; 2]>),
}

impl Expr {
    /// As in a query, a comparison with a missing value is false.
    fn evaluate<'a>(&'a self, get_cell: &impl Fn(usize) -> Cell<'a>) -> Cell<'a> {
        let evaluate = |expr: &'a Expr| expr.evaluate(get_cell);
        let is_true = |expr| matches!(evaluate(expr), Cell::Bool(true));
        match self {
            Expr::Constant(Cell::Text(text)) => text.as_ref().into(),
            Expr::Constant(cell) => cell.clone(),
            Expr::Column(index) => get_cell(*index),
            Expr::Has(operand) => Cell::Bool(evaluate(operand) != Cell::Missing),
            Expr::Not(operand) => Cell::Bool(!is_true(operand)),
            Expr::Binary(Operator::Or, operands) => Cell::Bool(operands.iter().any(is_true)),
            Expr::Binary(Operator::And, operands) => Cell::Bool(operands.iter().all(is_true)),
            Expr::Binary(Operator::Compare(accepts), operands) => match operands.each_ref().map(evaluate) {
                [Cell::Missing, _] | [_, Cell::Missing] => Cell::Bool(false),
                [left, right] => Cell::Bool(accepts(left.cmp(&right))),
            },
            Expr::Binary(Operator::Arithmetic(apply), operands) => {
                let [left, right] = operands.each_ref().map(|operand| evaluate(operand).as_f64().unwrap_or(f64::NAN));
                apply(left, right).into()
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum ValueType {
    Condition,
    Number,
    Text,
}

struct TypedExpr {
    expr: Expr,
    value_type: ValueType,
    span: std::ops::Range<usize>,
}

impl TypedExpr {
    fn expect_type(self, expected: ValueType) -> Result<Expr, Mistake> {
        let [expected_name, actual_name] =
            [expected, self.value_type].map(|value_type| ["a condition", "a number", "text"][value_type as usize]);
        if self.value_type == expected {
            return Ok(self.expr);
        }
        Err(Mistake::new(format!("expected {expected_name}, found {actual_name}"), self.span))
    }
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
    columns: &'a [Column<'a>],
    operand_count: usize,
}

fn is_word_character(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

impl Parser<'_> {
    fn get_offset(&self) -> usize {
        self.text.len() - self.rest.len()
    }

    /// Consumes `token`, unless it is only the start of a longer word.
    fn consume_token(&mut self, token: &str) -> bool {
        let rest = self.rest.trim_start().strip_prefix(token);
        let rest = rest.filter(|rest| !(token.ends_with(is_word_character) && rest.starts_with(is_word_character)));
        rest.map(|rest| self.rest = rest).is_some()
    }

    /// Returns an error whose span is the next word or character.
    fn make_error(&mut self, message: &str) -> Mistake {
        self.rest = self.rest.trim_start();
        let word_len = self.rest.find(|c| !is_word_character(c)).unwrap_or(self.rest.len());
        Mistake::new(message, self.get_offset()..self.get_offset() + self.rest.ceil_char_boundary(word_len.max(1)))
    }

    fn parse_binary(&mut self, min_precedence: u8) -> Result<TypedExpr, Mistake> {
        let mut left = self.parse_operand()?;
        while let Some((_, precedence, operator)) = OPERATORS
            .into_iter()
            .find(|&(token, precedence, _)| precedence >= min_precedence && self.consume_token(token))
        {
            let right = self.parse_binary(precedence + 1)?;
            let (operand_type, value_type) = match operator {
                Operator::Or | Operator::And => (ValueType::Condition, ValueType::Condition),
                Operator::Compare(_) => (left.value_type, ValueType::Condition),
                Operator::Arithmetic(_) => (ValueType::Number, ValueType::Number),
            };
            let span = left.span.start..right.span.end;
            let operands = [left.expect_type(operand_type)?, right.expect_type(operand_type)?];
            left = TypedExpr { expr: Expr::Binary(operator, operands.into()), value_type, span };
        }
        Ok(left)
    }

    fn parse_until_closing_parenthesis(&mut self) -> Result<TypedExpr, Mistake> {
        let inner = self.parse_binary(0)?;
        if self.consume_token(")") { Ok(inner) } else { Err(self.make_error("expected an operator or `)`")) }
    }

    fn parse_operand(&mut self) -> Result<TypedExpr, Mistake> {
        self.operand_count += 1;
        if self.operand_count > MAX_OPERAND_COUNT {
            return Err(self.make_error(&format!("the condition has more than {MAX_OPERAND_COUNT} operands")));
        }
        self.rest = self.rest.trim_start();
        let start = self.get_offset();
        let (expr, value_type) = if let Some((index, rest)) = strip_column_name(self.rest, self.columns) {
            self.rest = rest;
            let value_type = match self.columns[index].kind {
                CellKind::Bool => ValueType::Condition,
                CellKind::Integer | CellKind::Decimal => ValueType::Number,
                CellKind::Text => ValueType::Text,
            };
            (Expr::Column(index), value_type)
        } else if self.consume_token("not") {
            let operand = self.parse_binary(COMPARISON_PRECEDENCE)?.expect_type(ValueType::Condition)?;
            (Expr::Not(operand.into()), ValueType::Condition)
        } else if self.consume_token("has(") {
            (Expr::Has(self.parse_until_closing_parenthesis()?.expr.into()), ValueType::Condition)
        } else if self.consume_token("-") {
            let operand = self.parse_binary(PREFIX_PRECEDENCE)?.expect_type(ValueType::Number)?;
            let negate = Operator::Arithmetic(|_, value| -value);
            (Expr::Binary(negate, [Expr::Constant(Cell::Missing), operand].into()), ValueType::Number)
        } else if self.consume_token("(") {
            let inner = self.parse_until_closing_parenthesis()?;
            (inner.expr, inner.value_type)
        } else {
            self.parse_literal()?
        };
        Ok(TypedExpr { expr, value_type, span: start..self.get_offset() })
    }

    fn parse_literal(&mut self) -> Result<(Expr, ValueType), Mistake> {
        let rest = self.rest;
        if let Some(quote) = rest.chars().next().filter(|c| matches!(c, '"' | '\'')) {
            let (text, rest) = rest[1..].split_once(quote).ok_or_else(|| self.make_error("unclosed string"))?;
            self.rest = rest;
            return Ok((Expr::Constant(text.to_owned().into()), ValueType::Text));
        }
        if let Some(value) = [false, true].into_iter().find(|value| self.consume_token(&value.to_string())) {
            return Ok((Expr::Constant(Cell::Bool(value)), ValueType::Condition));
        }
        let (digits, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(rest.len()));
        let Ok(number) = digits.parse::<f64>() else {
            let help = format!("the columns are {}", format_column_names(self.columns));
            return Err(self.make_error("expected a column, a number or a string").with_help(help));
        };
        self.rest = rest;
        Ok((Expr::Constant(number.into()), ValueType::Number))
    }
}

impl Having {
    pub fn parse(text: &str, columns: &[Column]) -> Result<Having, Mistake> {
        let mut parser = Parser { text, rest: text, columns, operand_count: 0 };
        let condition = parser.parse_binary(0)?;
        if !parser.rest.trim_start().is_empty() {
            return Err(parser.make_error("expected an operator"));
        }
        condition.expect_type(ValueType::Condition).map(Having)
    }

    /// `get_cell` returns the group's cell for a column index.
    pub fn accepts_group<'a>(&'a self, get_cell: impl Fn(usize) -> Cell<'a>) -> bool {
        matches!(self.0.evaluate(&get_cell), Cell::Bool(true))
    }
}
