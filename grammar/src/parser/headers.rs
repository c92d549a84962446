//! Predicates on non-numeric headers.

use shakmaty::Color;

use super::lexer;
use super::state::Parser;
use crate::mistake::{ParseResult, Span, format_excerpt};
use crate::term::{all_of, any_of};
use crate::*;

/// An unescaped string literal.
pub(super) struct Literal {
    text: String,
    span: Span,
}

/// The operator and operands that follow a header name.
pub(super) enum HeaderOperation {
    Compare(Comparison, Literal),
    Words(Literal),
    OneOf(Vec<Literal>),
    Between(Literal, Literal),
}

impl Parser<'_> {
    pub(super) fn parse_header_predicate(&mut self, header: &HeaderKey) -> ParseResult<Condition> {
        let operator_span = self.get_offset()..self.get_offset() + 1;
        let operation = self.parse_header_operation()?;
        match header {
            HeaderKey::Text(field) => {
                Ok(build_text_condition(field.clone(), build_text_predicate(operation, operator_span)?))
            }
            HeaderKey::Player => build_text_predicate(operation, operator_span).map(build_player_condition),
            HeaderKey::Result => select_variants(operation, operator_span, &GameResult::ALL, GameResult::name)
                .map(HeaderPredicate::Result)
                .map(Condition::Header),
            HeaderKey::Speed => select_variants(operation, operator_span, &Speed::ALL, Speed::name)
                .map(HeaderPredicate::Speed)
                .map(Condition::Header),
            HeaderKey::Date => build_date_condition(operation, operator_span, "\"2024-03-15\"", |comparison, text| {
                Date::parse_strict(text).map(|date| HeaderPredicate::Date(comparison, date))
            }),
            HeaderKey::Timestamp => {
                build_date_condition(operation, operator_span, "\"2024-03-15 18:30:00\"", |comparison, text| {
                    date::parse_period(text).map(|(first, last)| HeaderPredicate::Timestamp(comparison, first, last))
                })
            }
        }
    }

    pub(super) fn parse_header_operation(&mut self) -> ParseResult<HeaderOperation> {
        if self.consume_symbol("~") {
            return self.parse_text_literal().map(HeaderOperation::Words);
        }
        if !self.consume_keyword("in") {
            return match self
                .consume_comparison_operator()
                .ok_or_else(|| self.build_expected_error("`=`, `!=`, `~` or `in`"))?
            {
                Comparison::Equal => Ok(HeaderOperation::OneOf(vec![self.parse_text_literal()?])),
                comparison => Ok(HeaderOperation::Compare(comparison, self.parse_text_literal()?)),
            };
        }
        if self.rest.starts_with('(') {
            return self
                .parse_parenthesized(|parser| parser.parse_list(Parser::parse_text_literal))
                .map(HeaderOperation::OneOf);
        }
        let first = self.parse_text_literal();
        if first.is_err() && self.rest.starts_with('[') || first.is_ok() && !self.consume_symbol("..") {
            let help = "write a range as `in \"B20\"..\"B99\"`, a list as `in (\"GM\", \"IM\")`";
            return Err(self.build_expected_error("a range or a list").with_help(help));
        }
        Ok(HeaderOperation::Between(first?, self.parse_text_literal()?))
    }

    fn parse_text_literal(&mut self) -> ParseResult<Literal> {
        let start = self.get_offset();
        let text = lexer::unescape_string(self.parse_string()?);
        self.add_nodes(1)?;
        Ok(Literal { text, span: start..self.end })
    }
}

pub(super) fn get_player_header(color: Color) -> HeaderKey {
    HeaderKey::Text(TextField::Header(color.fold_wb(TextHeader::White, TextHeader::Black)))
}

/// Builds the condition for `has(header)`.
pub(super) fn build_presence_condition(header: &HeaderKey) -> Condition {
    /// The Unix timestamp of 0001-01-01.
    const MIN_TIMESTAMP: i64 = -62_135_596_800;
    Condition::Header(match header {
        HeaderKey::Text(field) => HeaderPredicate::Text(field.clone(), TextPredicate::Present),
        HeaderKey::Player => return build_player_condition(TextPredicate::Present),
        HeaderKey::Result => HeaderPredicate::Result(GameResult::ALL.to_vec()),
        HeaderKey::Speed => HeaderPredicate::Speed(Speed::ALL.to_vec()),
        HeaderKey::Date => HeaderPredicate::Date(Comparison::AtLeast, Date { year: 1, month: 0, day: 0 }),
        HeaderKey::Timestamp => HeaderPredicate::Timestamp(Comparison::AtLeast, MIN_TIMESTAMP, MIN_TIMESTAMP),
    })
}

fn build_text_condition(field: TextField, predicate: TextPredicate) -> Condition {
    Condition::Header(HeaderPredicate::Text(field, predicate))
}

fn build_player_condition(predicate: TextPredicate) -> Condition {
    let conditions = [TextHeader::White, TextHeader::Black]
        .map(|side| build_text_condition(TextField::Header(side), predicate.clone()));
    if matches!(predicate, TextPredicate::Differs(_)) { all_of(conditions) } else { any_of(conditions) }
}

pub(super) fn build_text_predicate(operation: HeaderOperation, operator_span: Span) -> ParseResult<TextPredicate> {
    let check_not_missing = |Literal { text, span }| match text.trim() {
        "" | "?" => Err(Mistake::new("text that is empty or `?` counts as missing", span)
            .with_help("test for missing text with `has(…)` or `not has(…)`")),
        _ => Ok(text),
    };
    match operation {
        HeaderOperation::OneOf(values) => {
            values.into_iter().map(check_not_missing).collect::<ParseResult<_>>().map(TextPredicate::OneOf)
        }
        HeaderOperation::Compare(Comparison::NotEqual, value) => Ok(TextPredicate::Differs(value.text)),
        HeaderOperation::Compare(..) => Err(Mistake::new("text is tested with `=`, `!=`, `~` or `in`", operator_span)
            .with_help("for a range write `in \"B20\"..\"B99\"`")),
        HeaderOperation::Words(words) if !words.text.contains(|c: char| c.is_alphanumeric() || c == '*') => {
            Err(Mistake::new("`~` searches for words, but this text contains none", words.span))
        }
        HeaderOperation::Words(words) => Ok(TextPredicate::Words(words.text)),
        HeaderOperation::Between(first, last) => Ok(TextPredicate::Between(first.text, last.text)),
    }
}

/// Returns the element of `variants` whose name matches `text`, ignoring case.
pub(crate) fn parse_variant<T: Copy>(
    text: &str,
    span: Span,
    variants: &[T],
    get_name: fn(T) -> &'static str,
) -> ParseResult<T> {
    let normalized = text.trim().replace('½', "1/2").replace('–', "-");
    variants.iter().copied().find(|&value| get_name(value).eq_ignore_ascii_case(&normalized)).ok_or_else(|| {
        let names: Vec<_> = variants.iter().map(|&value| format!("\"{}\"", get_name(value))).collect();
        Mistake::new(format!("unknown value \"{}\"", format_excerpt(text)), span)
            .with_help(format!("the values are {}", names.join(", ")))
    })
}

pub(super) fn select_variants<T: Copy + PartialEq>(
    operation: HeaderOperation,
    operator_span: Span,
    variants: &[T],
    get_name: fn(T) -> &'static str,
) -> ParseResult<Vec<T>> {
    let (listed, is_inclusion) = match operation {
        HeaderOperation::OneOf(values) => (values, true),
        HeaderOperation::Words(value) => (vec![value], true),
        HeaderOperation::Compare(Comparison::NotEqual, value) => (vec![value], false),
        _ => return Err(Mistake::new("this value is tested with `=`, `!=` or a list, `in (…, …)`", operator_span)),
    };
    let listed = listed
        .into_iter()
        .map(|value| parse_variant(&value.text, value.span, variants, get_name))
        .collect::<ParseResult<Vec<_>>>()?;
    Ok(variants.iter().copied().filter(|value| listed.contains(value) == is_inclusion).collect())
}

fn build_date_condition(
    operation: HeaderOperation,
    operator_span: Span,
    example: &str,
    build_predicate: fn(Comparison, &str) -> Option<HeaderPredicate>,
) -> ParseResult<Condition> {
    let compare = |comparison, Literal { text, span }| {
        build_predicate(comparison, &text).map(Condition::Header).ok_or_else(|| {
            Mistake::new(format!("\"{}\" is not a date", format_excerpt(&text)), span)
                .with_help(format!("write {example}, or only its beginning, as in \"2024\""))
        })
    };
    match operation {
        HeaderOperation::Compare(comparison, value) => compare(comparison, value),
        HeaderOperation::OneOf(values) => values
            .into_iter()
            .map(|value| compare(Comparison::Equal, value))
            .collect::<ParseResult<Vec<_>>>()
            .map(any_of),
        HeaderOperation::Between(first, last) => {
            Ok(all_of([compare(Comparison::AtLeast, first)?, compare(Comparison::AtMost, last)?]))
        }
        HeaderOperation::Words(_) => Err(Mistake::new("`~` cannot be applied to a date", operator_span)
            .with_help("`date = \"2024-03\"` matches that whole month")),
    }
}
