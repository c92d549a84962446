//! Predicates on attributes.

use super::headers::{build_text_predicate, select_variants};
use super::state::Parser;
use crate::mistake::{ParseResult, Span};
use crate::{Attribute, AttributePredicate, Comparison, Condition, Mistake, Number, Phase, TextPredicate};

impl Parser<'_> {
    /// Parses the operator and the operands after `attribute`, whose name is at `span`.
    pub(super) fn parse_attribute_predicate(&mut self, attribute: Attribute, span: Span) -> ParseResult<Condition> {
        let operator_span = self.get_offset()..self.get_offset() + 1;
        Ok(Condition::Attribute(match attribute {
            Attribute::Comment => {
                AttributePredicate::Comment(build_text_predicate(self.parse_header_operation()?, operator_span)?)
            }
            Attribute::OpeningName => {
                AttributePredicate::OpeningName(build_text_predicate(self.parse_header_operation()?, operator_span)?)
            }
            Attribute::Phase => {
                let operation = self.parse_header_operation()?;
                AttributePredicate::Phase(select_variants(operation, operator_span, &Phase::ALL, Phase::name)?)
            }
            Attribute::Player(attribute) => return self.parse_player_predicate(attribute, operator_span),
            Attribute::Nag => return self.parse_nag_predicate(span.start),
            Attribute::Variation => {
                return Err(Mistake::new("`variation` cannot be compared", span).with_help("write `has(variation)`"));
            }
        }))
    }

    fn parse_nag_predicate(&mut self, start: usize) -> ParseResult<Condition> {
        let mut is_negated = false;
        let codes: Vec<u8> = if !self.consume_keyword("in") {
            let operator = self
                .consume_comparison_operator()
                .ok_or_else(|| self.build_expected_error("`=`, `!=`, `<`, `<=`, `>`, `>=` or `in`"))?;
            let code = self.parse_nag()?;
            is_negated = operator == Comparison::NotEqual;
            match operator {
                Comparison::Equal | Comparison::NotEqual => vec![code],
                Comparison::Less => (0..code).collect(),
                Comparison::AtMost => (0..=code).collect(),
                Comparison::Greater => (code..=u8::MAX).skip(1).collect(),
                Comparison::AtLeast => (code..=u8::MAX).collect(),
            }
        } else if self.rest.starts_with('(') {
            self.parse_parenthesized(|parser| parser.parse_list(Parser::parse_nag))?
        } else {
            let first = self.parse_nag()?;
            self.expect_symbol("..")?;
            (first..=self.parse_nag()?).collect()
        };
        if codes.is_empty() {
            return Err(Mistake::new("no NAG is in this range", start..self.end));
        }
        let condition = Condition::Attribute(AttributePredicate::Nag(codes));
        Ok(if is_negated { Condition::Not(Box::new(condition)) } else { condition })
    }

    fn parse_nag(&mut self) -> ParseResult<u8> {
        let help = "`!`, `?`, `!!`, `??`, `!?` and `?!` are 1 to 6";
        if self.rest.starts_with(['$', '!', '?', '"', '\'']) {
            return Err(self.build_expected_error("a number").with_help(help));
        }
        let term = self.parse_nested(Parser::parse_atom)?;
        let span = term.span.clone();
        match term.into_number() {
            Ok(Number::Hundredths(value @ 0.0..=25_500.0)) if value % 100.0 == 0.0 => Ok((value / 100.0) as u8),
            _ => Err(Mistake::new("a NAG is an integer from 0 to 255", span).with_help(help)),
        }
    }
}

/// Builds the condition for `has(attribute)`.
pub(super) fn build_presence_condition(attribute: Attribute) -> Condition {
    Condition::Attribute(match attribute {
        Attribute::Player(attribute) => return super::player::build_presence_condition(attribute),
        Attribute::Comment => AttributePredicate::Comment(TextPredicate::Present),
        Attribute::Nag => AttributePredicate::Nag((0..=u8::MAX).collect()),
        Attribute::Variation => AttributePredicate::Variation,
        Attribute::Phase => AttributePredicate::Phase(Phase::ALL.to_vec()),
        Attribute::OpeningName => AttributePredicate::OpeningName(TextPredicate::Present),
    })
}
