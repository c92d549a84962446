//! The state of the parser, and the accounting of depth and node count.

use std::collections::BTreeMap;

use super::lexer;
use crate::limits::{MAX_NESTING, MAX_NODE_COUNT, build_too_large_error};
use crate::mistake::ParseResult;
use crate::satisfiability::SpanMap;
use crate::term::{Term, Value};
use crate::{Mistake, SeriesRequirement};

/// The value of a name, and what each use of it adds to the query.
pub(super) struct Definition {
    pub term: Term,
    pub requirements: Vec<SeriesRequirement>,
    pub depth: usize,
    pub node_count: usize,
}

pub(super) struct Parser<'a> {
    pub text: &'a str,
    /// The unparsed input, starting at the next token.
    pub rest: &'a str,
    /// The byte offset of the end of the last token.
    pub end: usize,
    pub definitions: BTreeMap<&'a str, Definition>,
    /// The variables of the enclosing `any` and `all` calls, innermost last.
    pub variables: Vec<&'a str>,
    pub requirements: Vec<SeriesRequirement>,
    /// Whether the parser is inside `[…]`, where `QR` means two pieces.
    pub in_union: bool,
    /// Whether a name without a side is that of the chosen player.
    pub has_player: bool,
    /// Whether a name with a form for each side was expanded, so that the tree depends on `has_player`.
    pub has_two_sided_name: bool,
    /// See [`PlayerUsage::first_word`](crate::PlayerUsage::first_word).
    pub player_word: Option<String>,
    /// See [`PlayerUsage::names_side`](crate::PlayerUsage::names_side).
    pub names_side: bool,
    pub depth: usize,
    /// The maximum tree depth of the nodes parsed so far.
    pub max_depth: usize,
    pub node_count: usize,
    /// The total node count of the `let` definitions.
    pub defined_node_count: usize,
    /// Recorded only when the text is parsed again to locate a satisfiability conflict.
    pub span_map: Option<SpanMap>,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str) -> Parser<'a> {
        Parser {
            text,
            rest: lexer::skip_whitespace(text),
            end: 0,
            definitions: BTreeMap::new(),
            variables: Vec::new(),
            requirements: Vec::new(),
            in_union: false,
            has_player: false,
            has_two_sided_name: false,
            player_word: None,
            names_side: false,
            depth: 0,
            max_depth: 0,
            node_count: 0,
            defined_node_count: 0,
            span_map: None,
        }
    }

    /// Creates a term that spans from `start` to the end of the last token.
    pub fn build_term(&self, start: usize, value: Value) -> Term {
        Term::new(value, start..self.end)
    }

    /// Runs `parse_inner` one nesting level deeper.
    pub fn parse_nested<T>(&mut self, parse_inner: impl FnOnce(&mut Self) -> ParseResult<T>) -> ParseResult<T> {
        self.depth += 1;
        self.record_depth(self.depth)?;
        let inner = parse_inner(self);
        self.depth -= 1;
        inner
    }

    /// Runs `parse_inner` between parentheses.
    pub fn parse_parenthesized<T>(&mut self, parse_inner: impl FnOnce(&mut Self) -> ParseResult<T>) -> ParseResult<T> {
        let open_offset = self.get_offset();
        self.expect_symbol("(")?;
        let inner = self.parse_nested(parse_inner)?;
        self.expect_closing_bracket(open_offset, ")")?;
        Ok(inner)
    }

    /// Parses one or more comma-separated items.
    pub fn parse_list<T>(&mut self, mut parse_item: impl FnMut(&mut Self) -> ParseResult<T>) -> ParseResult<Vec<T>> {
        let mut items = vec![parse_item(self)?];
        while self.consume_symbol(",") {
            items.push(parse_item(self)?);
        }
        Ok(items)
    }

    /// Updates `max_depth` and enforces [`MAX_NESTING`].
    pub fn record_depth(&mut self, depth: usize) -> ParseResult<()> {
        self.max_depth = self.max_depth.max(depth);
        if depth <= MAX_NESTING {
            return Ok(());
        }
        Err(Mistake::new(format!("the query is nested more than {MAX_NESTING} levels deep"), self.get_last_char_span()))
    }

    /// Adds `node_count` to the size of the tree and enforces the limit. Must be called before a term is cloned.
    pub fn add_nodes(&mut self, node_count: usize) -> ParseResult<()> {
        self.node_count += node_count;
        if self.node_count <= MAX_NODE_COUNT { Ok(()) } else { Err(build_too_large_error(self.get_last_char_span())) }
    }
}
