//! Recursive descent parser from query text to a syntax tree. Tokens are lexed with nom.
//!
//! Tokens are context-dependent (`b4` is a square, a move or a name), so there is no separate lexing pass. Every
//! precedence level returns a [`Term`], which the caller converts to the type that it requires.

mod atoms;
mod attributes;
mod calls;
mod headers;
mod lexer;
mod moves;
mod names;
mod numbers;
mod player;
mod sets;
mod state;
mod temporal;
mod tokens;
mod unexpected;

pub(crate) use headers::parse_variant;
use state::Parser;

use crate::limits::DEFINITION_LIMIT_FACTOR;
use crate::mistake::{ParseResult, get_span};
use crate::satisfiability::{self, SpanMap};
use crate::term::{Term, Value};
use crate::*;

/// Parses a query: the query language, Scoutfish JSON, a bare FEN or bare movetext.
pub fn parse(text: &str) -> Result<Query, Mistake> {
    let mut parser = Parser::new(text);
    if parser.rest.starts_with('{') {
        return scoutfish::parse_and_check(parser.rest).map_err(|mistake| mistake.with_offset(parser.get_offset()));
    }
    let term = if let Some(bare_term) = parser.parse_bare_notation() { bare_term? } else { parser.parse_to_end()? };
    let pattern = term.into_query_pattern()?;
    parser.check_satisfiability(&pattern)?;
    let player_usage = parser.build_player_usage(|parser| parser.parse_to_end()?.into_query_pattern())?;
    Ok(Query { requirements: parser.requirements, player_usage, ..pattern.into() })
}

/// Parses the argument of `--by`, `--sort`, `--show` and similar options.
pub fn parse_key(text: &str) -> Result<ParsedKey, Mistake> {
    if let Some(key) = table::lookup_key(text.trim()) {
        let requirement = SeriesRequirement { kind: SeriesKind::BestMoves, span: 0..text.len() };
        let requirements = Vec::from_iter((key == Key::BestMove).then_some(requirement));
        return Ok(ParsedKey { key, requirements, player_usage: PlayerUsage::default(), node_count: 1 });
    }
    let mut parser = Parser::new(text);
    let is_one_word = parser.peek_word() == text.trim();
    let key = parser.parse_key().map_err(|mistake| {
        if is_one_word { mistake.with_suggestion(text.trim(), words::iter_key_words()) } else { mistake }
    })?;
    if let Key::Condition(condition) = &key {
        parser.check_satisfiability(&Pattern::Step(condition.clone(), 1))?;
    }
    let node_count = parser.node_count.max(parser.defined_node_count / DEFINITION_LIMIT_FACTOR);
    let player_usage = parser.build_player_usage(Parser::parse_key)?;
    Ok(ParsedKey { key, requirements: parser.requirements, player_usage, node_count })
}

impl<'a> Parser<'a> {
    /// Describes the text that has been parsed. If its tree depends on whether there is a player, `parse_tree` parses it
    /// again for that case.
    fn build_player_usage<T>(
        &self,
        parse_tree: impl FnOnce(&mut Self) -> ParseResult<T>,
    ) -> ParseResult<PlayerUsage<T>> {
        let parse_own_tree = || parse_tree(&mut Parser { has_player: true, ..Parser::new(self.text) }).map(Box::new);
        let own_tree = self.has_two_sided_name.then(parse_own_tree).transpose()?;
        Ok(PlayerUsage { first_word: self.player_word.clone(), names_side: self.names_side, own_tree })
    }

    fn parse_bare_notation(&self) -> Option<ParseResult<Term>> {
        let parse_notation = match self.rest {
            rest if notation::is_movetext_like(rest) => notation::parse_movetext,
            rest if notation::is_fen_like(rest) && words::lookup_value(self.peek_word()).is_none() => {
                notation::parse_fen
            }
            _ => return None,
        };
        // Replacing comments with spaces preserves the byte offsets.
        let blank_comment = |line: &str| {
            let code = line.split("--").next().unwrap_or(line);
            code.to_owned() + &" ".repeat(line.len() - code.len())
        };
        let condition = parse_notation(&self.rest.split_inclusive('\n').map(blank_comment).collect::<String>());
        let term = condition.map(|condition| Term::new(Value::Condition(condition), get_span(self.text, self.rest)));
        Some(term.map_err(|mistake| mistake.with_offset(self.get_offset())))
    }

    /// Checks that `pattern` is satisfiable. The tree stores no spans, so on a conflict, which is rare, the text is
    /// parsed again to record them.
    fn check_satisfiability(&self, pattern: &Pattern) -> ParseResult<()> {
        satisfiability::check_query(pattern, self.node_count).map_err(|conflict| {
            let mut parser = Parser { span_map: Some(SpanMap::default()), ..Parser::new(self.text) };
            parser
                .parse_to_end()
                .err()
                .unwrap_or_else(|| conflict.explain(self.text, &parser.span_map.unwrap_or_default()))
        })
    }

    fn parse_key(&mut self) -> ParseResult<Key> {
        let key = if self.consume_keyword("bucket") {
            self.parse_parenthesized(Parser::parse_bucket)?
        } else if self.consume_keyword("random") {
            Key::Random(if self.rest.is_empty() { 0 } else { self.parse_parenthesized(Parser::parse_seed)? })
        } else if self.consume_keyword("square") {
            Key::Square(self.parse_parenthesized(Parser::parse_sequence)?.into_set()?)
        } else {
            let term = self.parse_to_end()?;
            match *term.value {
                Value::Number(number) => Key::Number(number),
                Value::Header(header) => Key::Header(header),
                Value::Attribute(attribute) => Key::Attribute(attribute),
                Value::Side(color) => Key::Header(headers::get_player_header(color)),
                _ => Key::Condition(term.into_condition()?),
            }
        };
        self.expect_end()?;
        Ok(key)
    }

    fn parse_seed(&mut self) -> ParseResult<u64> {
        let seed = self.consume_token(nom::character::complete::u64);
        seed.ok_or_else(|| self.build_expected_error("a seed, which is an integer from 0 to 2^64 - 1"))
    }

    fn parse_bucket(&mut self) -> ParseResult<Key> {
        let number = self.parse_sequence()?.into_number()?;
        self.expect_symbol(",")?;
        let width = self.parse_sequence()?;
        match *width.value {
            Value::Number(Number::Hundredths(width)) if width > 0.0 => Ok(Key::Bucket(number, width)),
            _ => Err(Mistake::new("the bucket width must be a number above 0", width.span)),
        }
    }
}
