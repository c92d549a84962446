//! Parser for Scoutfish's JSON queries.

use std::cell::Cell;

use serde_json::{Map, Value as Json};
use shakmaty::{Color, Role};

use crate::limits::build_too_large_error;
use crate::mistake::{ParseResult, Span, format_excerpt};
use crate::notation::{self, CaptureMatching};
use crate::parser::parse_variant;
use crate::term::{self, Term, Value, any_of};
use crate::*;

const RULES: [&str; 15] = [
    "sub-fen",
    "material",
    "imbalance",
    "white-move",
    "black-move",
    "moved",
    "captured",
    "stm",
    "result",
    "result-type",
    "pass",
    "sequence",
    "streak",
    "skip",
    "limit",
];

/// Parses Scoutfish JSON. Unlike [`parse`](crate::parse), it accepts an unsatisfiable query, as Scoutfish does.
pub fn parse_scoutfish(text: &str) -> Result<Query, Mistake> {
    parse_json(text).map(|(query, _)| query)
}

pub(crate) fn parse_and_check(text: &str) -> ParseResult<Query> {
    let (query, node_count) = parse_json(text)?;
    // The help texts use the syntax of the query language, which does not apply to JSON.
    satisfiability::check_query(&query.pattern, node_count)
        .map_err(|conflict| Mistake { help: None, ..conflict.explain(text, &Default::default()) })?;
    Ok(query)
}

/// Returns the query and its node count.
fn parse_json(text: &str) -> ParseResult<(Query, usize)> {
    let mut rules: Map<String, Json> = serde_json::from_str(text).map_err(|error| build_json_error(text, &error))?;
    let parser = JsonParser { text, offset: Cell::new(0), node_count: Cell::new(0) };
    let mut take_count = |rule: &str| {
        let count = rules.shift_remove(rule).map(|value| value.as_u64());
        count
            .map(|count| {
                count.ok_or_else(|| {
                    Mistake::new(format!("`{rule}` must be a non-negative integer"), parser.find_string_span(rule, 0))
                })
            })
            .transpose()
    };
    let skip = take_count("skip")?;
    // In Scoutfish, a limit of 0 means unlimited.
    let limit = take_count("limit")?.filter(|&limit| limit > 0);
    let pattern = parser.parse_object(&rules)?.into_query_pattern()?;
    Ok((Query { skip, limit, ..pattern.into() }, parser.node_count.get()))
}

fn build_json_error(text: &str, error: &serde_json::Error) -> Mistake {
    let line_start: usize = text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    let start = text.floor_char_boundary(line_start + error.column().saturating_sub(1));
    Mistake::new(
        format!("a query that starts with `{{` is Scoutfish JSON: {error}"),
        start..text.ceil_char_boundary(start + 1),
    )
}

/// Traverses the JSON in text order to recover the span of each string, which serde_json does not keep.
struct JsonParser<'a> {
    text: &'a str,
    offset: Cell<usize>,
    node_count: Cell<usize>,
}

impl JsonParser<'_> {
    /// Returns the span of the first quoted occurrence of `string` at or after byte `start`. If there is none, as for a
    /// string written with escapes, returns the empty span at the end of the text.
    fn find_string_span(&self, string: &str, start: usize) -> Span {
        let quote_offset = self.text[start..].find(&format!("\"{string}\""));
        quote_offset
            .map_or(self.text.len()..self.text.len(), |offset| start + offset + 1..start + offset + 1 + string.len())
    }

    /// Returns the span of the next occurrence of `string`, advances past it and counts it as a node.
    fn consume_string(&self, string: &str) -> ParseResult<Span> {
        let span = self.find_string_span(string, self.offset.get());
        self.offset.set(span.end);
        self.node_count.set(self.node_count.get() + 1);
        if self.node_count.get() > MAX_NODE_COUNT { Err(build_too_large_error(span)) } else { Ok(span) }
    }

    /// Builds the conjunction of an object's rules, except that `white-move` and `black-move` are alternatives.
    fn parse_object(&self, rules: &Map<String, Json>) -> ParseResult<Term> {
        let mut terms = Vec::new();
        let mut moves = Vec::new();
        for (rule, value) in rules {
            let span = self.consume_string(rule)?;
            match rule.as_str() {
                "sequence" => terms.push(self.parse_steps(value, &Gap::THEN, span)?),
                "streak" => terms.push(self.parse_steps(value, &Gap::NEXT, span)?),
                "pass" => terms.push(Term::new(Value::Condition(Condition::Constant(true)), span)),
                "white-move" | "black-move" => moves.push(self.parse_rule(rule, value, span)?),
                _ => terms.push(self.parse_rule(rule, value, span)?),
            }
        }
        if !moves.is_empty() {
            terms.push(term::build_disjunction(moves)?);
        }
        if terms.is_empty() {
            let mistake =
                Mistake::new("expected at least one rule in this object", self.offset.get()..self.offset.get());
            return Err(mistake.with_help(r#"{"pass": ""} matches every position"#));
        }
        term::build_conjunction(terms)
    }

    fn parse_steps(&self, value: &Json, gap: &Gap, span: Span) -> ParseResult<Term> {
        let build_type_error = || Mistake::new("expected a list of one or more objects", span.clone());
        let mut steps = value
            .as_array()
            .ok_or_else(build_type_error)?
            .iter()
            .map(|step| self.parse_object(step.as_object().ok_or_else(build_type_error)?));
        let first = steps.next().ok_or_else(build_type_error)??;
        term::build_sequence(first, steps.map(|step| Ok((gap.clone(), step?))).collect::<ParseResult<_>>()?)
    }

    /// Parses a rule with one value or a list of alternatives.
    fn parse_rule(&self, rule: &str, value: &Json, span: Span) -> ParseResult<Term> {
        let parse_value = get_value_parser(rule).ok_or_else(|| build_unknown_rule_error(rule, span.clone()))?;
        let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        let build_type_error = || Mistake::new(format!("`{rule}` must be a string or a list of strings"), span.clone());
        let conditions = values.iter().map(|value| {
            let text = value.as_str().ok_or_else(build_type_error)?;
            let value_span = self.consume_string(text)?;
            parse_value(text).map_err(|mistake| match value_span.len() == text.len() {
                true => mistake.with_offset(value_span.start),
                false => Mistake { span: span.clone(), ..mistake },
            })
        });
        match conditions.collect::<ParseResult<Vec<_>>>()? {
            conditions if conditions.is_empty() => Err(build_type_error()),
            conditions => Ok(Term::new(Value::Condition(any_of(conditions)), span)),
        }
    }
}

fn get_value_parser(rule: &str) -> Option<fn(&str) -> ParseResult<Condition>> {
    Some(match rule {
        "sub-fen" => |text| notation::parse_placement(text).map(|board| Condition::Board(Box::new(board))),
        "material" => notation::parse_material,
        "imbalance" => notation::parse_imbalance,
        "white-move" => {
            |text| notation::parse_san(text, Some(Color::White), CaptureMatching::AllMoves).map(Condition::Move)
        }
        "black-move" => {
            |text| notation::parse_san(text, Some(Color::Black), CaptureMatching::AllMoves).map(Condition::Move)
        }
        "moved" => |text| Ok(Condition::Move(vec![MoveFact::From(parse_roles(text)?)])),
        "captured" => |text| match text {
            "" => Ok(Condition::Move(vec![MoveFact::Capture(false)])),
            _ => Ok(Condition::Move(vec![MoveFact::Captures(parse_roles(text)?)])),
        },
        "stm" => |text| {
            parse_variant(text, 0..text.len(), &Color::ALL, |side| side.fold_wb("white", "black")).map(Condition::Turn)
        },
        "result" => |text| {
            let result = parse_variant(text, 0..text.len(), &GameResult::ALL, GameResult::name)?;
            Ok(Condition::Header(HeaderPredicate::Result(vec![result])))
        },
        "result-type" => |text| {
            let ending = parse_variant(text, 0..text.len(), &["mate", "stalemate"], |name| name)?;
            Ok(if ending == "mate" { Condition::Mate } else { Condition::Stalemate })
        },
        _ => return None,
    })
}

/// Returns the set of the pieces of both sides with the roles in `letters`.
fn parse_roles(letters: &str) -> ParseResult<Set> {
    let roles = letters.chars().map(|letter| Role::from_char(letter).map(Pieces::from_role));
    let pieces = roles.reduce(|union, pieces| Some(union? | pieces?)).flatten();
    pieces.map(Set::Pieces).ok_or_else(|| Mistake::new("expected letters of `KQRBNP`", 0..letters.len()))
}

fn build_unknown_rule_error(rule: &str, span: Span) -> Mistake {
    if RULES.contains(&rule) {
        return Mistake::new(format!("`{rule}` is only valid in the top-level object"), span);
    }
    let mistake = Mistake::new(format!("unknown Scoutfish rule `{}`", format_excerpt(rule)), span);
    mistake.with_help(format!("the rules are {}", RULES.join(", "))).with_suggestion(rule, RULES)
}
