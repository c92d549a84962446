//! Name resolution: `let` definitions, variables of `any` and `all`, and built-in named patterns.

use std::mem;

use super::state::{Definition, Parser};
use crate::limits::{DEFINITION_LIMIT_FACTOR, MAX_NODE_COUNT, build_too_large_error};
use crate::mistake::{ParseResult, get_span};
use crate::term::{Term, Value};
use crate::words::RESERVED_WORDS;
use crate::{Mistake, SeriesKind, SeriesRequirement, Set, patterns};

impl<'a> Parser<'a> {
    /// Parses definitions and an expression, up to the end of the text.
    pub(super) fn parse_to_end(&mut self) -> ParseResult<Term> {
        self.parse_definitions()?;
        let term = self.parse_sequence()?;
        self.expect_end()?;
        Ok(term)
    }

    pub(super) fn expect_end(&mut self) -> ParseResult<()> {
        self.consume_symbol(";");
        if self.rest.is_empty() {
            Ok(())
        } else {
            Err(self.build_expected_error("`and`, `or`, `then`, `next` or the end"))
        }
    }

    fn parse_definitions(&mut self) -> ParseResult<()> {
        while self.consume_keyword("let") {
            let name = self.parse_new_name()?;
            self.expect_symbol("=")?;
            let term = self.parse_sequence()?;
            self.expect_symbol(";")?;
            let definition = self.take_definition(term);
            self.defined_node_count += definition.node_count;
            if self.defined_node_count > DEFINITION_LIMIT_FACTOR * MAX_NODE_COUNT {
                return Err(build_too_large_error(get_span(self.text, name)));
            }
            self.definitions.insert(name, definition);
        }
        Ok(())
    }

    /// Builds the definition of `term`. Moves the accumulated requirements, depth and node count into it, and resets
    /// them.
    fn take_definition(&mut self, term: Term) -> Definition {
        let find_first = |kind| self.requirements.iter().find(|requirement| requirement.kind == kind).cloned();
        let requirements = [SeriesKind::Clocks, SeriesKind::Evaluations, SeriesKind::BestMoves]
            .into_iter()
            .filter_map(find_first)
            .collect();
        self.requirements.clear();
        Definition {
            term,
            requirements,
            depth: mem::take(&mut self.max_depth),
            node_count: mem::take(&mut self.node_count),
        }
    }

    pub(super) fn parse_new_name(&mut self) -> ParseResult<&'a str> {
        let name = self.peek_word();
        if name.is_empty() {
            return Err(self.build_expected_error("a name"));
        }
        if RESERVED_WORDS.contains(&name) {
            return Err(Mistake::new(format!("`{name}` is a keyword and cannot be a name"), get_span(self.text, name)));
        }
        self.advance(name.len());
        Ok(name)
    }

    pub(super) fn is_user_defined(&self, word: &str) -> bool {
        self.variables.contains(&word) || self.definitions.contains_key(word)
    }

    /// Consumes `name`, a variable or a `let` definition, and returns its value.
    pub(super) fn expand_user_name(&mut self, name: &'a str) -> ParseResult<Term> {
        let span = get_span(self.text, name);
        self.advance(name.len());
        if let Some(index) = self.variables.iter().rev().position(|&variable| variable == name) {
            return Ok(Term::new(Value::Set(Set::Variable(index)), span));
        }
        let &Definition { depth, node_count, .. } = &self.definitions[name];
        self.record_expansion(depth, node_count)?;
        let definition = &self.definitions[name];
        self.requirements.extend_from_slice(&definition.requirements);
        Ok(Term { span, is_name: true, ..definition.term.clone() })
    }

    /// Expands the built-in pattern `name`, which has been consumed. The query's own names are not in scope in its
    /// definition.
    pub(super) fn expand_named_pattern(&mut self, name: &'a str) -> ParseResult<Term> {
        let span = get_span(self.text, name);
        let mut parser =
            Parser::new(patterns::find_pattern(name).ok_or_else(|| self.build_unknown_name_error(name))?.definition);
        let term = parser.parse_to_end().map_err(|mistake| Mistake { span: span.clone(), ..mistake })?;
        let definition = parser.take_definition(term);
        self.record_expansion(definition.depth, definition.node_count)?;
        self.requirements.extend(
            definition
                .requirements
                .into_iter()
                .map(|requirement| SeriesRequirement { span: span.clone(), ..requirement }),
        );
        Ok(Term { span, is_name: true, ..definition.term })
    }

    /// Accounts for the depth and node count of an expanded name. The name itself has already been counted as one node.
    fn record_expansion(&mut self, depth: usize, node_count: usize) -> ParseResult<()> {
        self.record_depth(self.depth + 1 + depth)?;
        self.add_nodes(node_count - 1)
    }
}
