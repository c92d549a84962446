//! The lowest precedence levels: `then` and `next`, `for`, `or`, `and`, `not`.

use super::state::Parser;
use crate::mistake::ParseResult;
use crate::term::{self, Term, Value};
use crate::{Condition, Gap, Mistake, Pattern};

impl Parser<'_> {
    pub(super) fn parse_sequence(&mut self) -> ParseResult<Term> {
        let first = self.parse_step()?;
        let mut rest = Vec::new();
        while let Some(gap) = self.parse_gap()? {
            rest.push((gap, self.parse_step()?));
        }
        term::build_sequence(first, rest)
    }

    fn parse_gap(&mut self) -> ParseResult<Option<Gap>> {
        if self.consume_keyword("next") {
            return Ok(Some(Gap::NEXT));
        }
        if !self.consume_keyword("then") {
            return Ok(None);
        }
        let mut gap = Gap::THEN;
        loop {
            if gap.within.is_none() && self.consume_keyword("within") {
                gap.within = Some(self.parse_moment_count("within")?);
            } else if gap.without.is_none() && self.consume_keyword("without") {
                gap.without = Some(self.parse_negation()?.into_condition()?);
            } else if gap.without.is_some() && matches!(self.peek_word(), "and" | "or") {
                return Err(self
                    .build_expected_error("the next step")
                    .with_help("put the condition after `without` in parentheses"));
            } else {
                return Ok(Some(gap));
            }
        }
    }

    fn parse_step(&mut self) -> ParseResult<Term> {
        let term = self.parse_disjunction()?;
        if self.consume_keyword("for") { self.parse_duration(term) } else { Ok(term) }
    }

    /// Parses the duration after `for`, and any conditions joined to it by `and`.
    fn parse_duration(&mut self, term: Term) -> ParseResult<Term> {
        let start = term.span.start;
        let step = Pattern::Step(term.into_condition()?, self.parse_moment_count("for")?);
        let step = self.build_term(start, Value::Pattern(step));
        let joined = self.parse_chain(step, "and", Parser::parse_negation, term::build_conjunction)?;
        if self.peek_word() == "or" {
            return Err(Mistake::new(
                "after `for`, an `or` needs parentheses",
                self.get_offset()..self.get_offset() + 2,
            )
            .with_help("write `(A for 10) or (B)`, or `A for 10 and (B or C)`"));
        }
        Ok(joined)
    }

    fn parse_disjunction(&mut self) -> ParseResult<Term> {
        let first = self.parse_conjunction()?;
        self.parse_chain(first, "or", Parser::parse_conjunction, term::build_disjunction)
    }

    fn parse_conjunction(&mut self) -> ParseResult<Term> {
        let initial_node_count = self.node_count;
        let first = self.parse_negation()?;
        if self.peek_word() == "and" { self.parse_conjunction_tail(first, initial_node_count) } else { Ok(first) }
    }

    fn parse_conjunction_tail(&mut self, first: Term, initial_node_count: usize) -> ParseResult<Term> {
        let mut pattern_node_count = if first.is_pattern() { self.node_count - initial_node_count } else { 0 };
        let mut terms = vec![first];
        while self.consume_keyword("and") {
            let previous_node_count = self.node_count;
            let term = self.parse_negation()?;
            pattern_node_count += if term.is_pattern() { self.node_count - previous_node_count } else { 0 };
            terms.push(term);
        }
        if let Some(copy_count) = term::count_end_condition_copies(&terms) {
            // The pattern's own last steps may be copied once too.
            let condition_node_count = self.node_count - initial_node_count - pattern_node_count;
            self.add_nodes(pattern_node_count + condition_node_count.saturating_mul(copy_count))?;
        }
        term::build_conjunction(terms)
    }

    /// Parses the operands that `keyword` joins to `first`, and combines them with `join`.
    pub(super) fn parse_chain(
        &mut self,
        first: Term,
        keyword: &str,
        parse_operand: fn(&mut Self) -> ParseResult<Term>,
        join: fn(Vec<Term>) -> ParseResult<Term>,
    ) -> ParseResult<Term> {
        if self.peek_word() != keyword {
            return Ok(first);
        }
        let mut terms = vec![first];
        while self.consume_keyword(keyword) {
            terms.push(parse_operand(self)?);
        }
        join(terms)
    }

    fn parse_negation(&mut self) -> ParseResult<Term> {
        let start = self.get_offset();
        let term = if self.consume_keyword("not") { self.parse_not_operand(start) } else { self.parse_comparison() }?;
        if let Some(span_map) = &mut self.span_map {
            span_map.record_term(&term);
        }
        Ok(term)
    }

    fn parse_not_operand(&mut self, start: usize) -> ParseResult<Term> {
        self.add_nodes(1)?;
        // `not (…)` counts as one nesting level, not two.
        let inner =
            if self.rest.starts_with('(') { self.parse_negation() } else { self.parse_nested(Parser::parse_negation) };
        let negated = Condition::Not(Box::new(inner?.into_condition()?));
        Ok(self.build_term(start, Value::Condition(negated)))
    }
}
