//! Consumes tokens from the parser's input.

use nom::Parser as _;
use nom::branch::alt;
use nom::bytes::complete::tag;
use nom::character::complete::{char, satisfy};
use nom::combinator::{not, recognize};
use nom::sequence::terminated;

use super::lexer::{LexResult, is_word_character, lex_hundredths, lex_string, lex_word, skip_whitespace};
use super::state::Parser;
use crate::mistake::{ParseResult, Span, get_span};
use crate::{Comparison, Mistake};

/// A string literal counts as one node for each this many bytes, so that the node limit also bounds its copies.
const BYTES_PER_NODE: usize = 64;

impl<'a> Parser<'a> {
    /// Returns the byte offset of the next token.
    pub(super) fn get_offset(&self) -> usize {
        self.text.len() - self.rest.len()
    }

    pub(super) fn get_last_char_span(&self) -> Span {
        self.text.floor_char_boundary(self.end.saturating_sub(1))..self.end
    }

    pub(super) fn advance(&mut self, byte_count: usize) {
        self.end = self.get_offset() + byte_count;
        self.rest = skip_whitespace(&self.rest[byte_count..]);
    }

    /// Consumes the next token if `lex` accepts it.
    pub(super) fn consume_token<T>(&mut self, lex: impl FnOnce(&'a str) -> LexResult<'a, T>) -> Option<T> {
        let (rest, token) = lex(self.rest).ok()?;
        self.advance(self.rest.len() - rest.len());
        Some(token)
    }

    /// Returns the next word without consuming it, or an empty string if the next token is not a word.
    pub(super) fn peek_word(&self) -> &'a str {
        lex_word(self.rest).map_or(&self.rest[..0], |(_, word)| word)
    }

    pub(super) fn consume_keyword(&mut self, keyword: &str) -> bool {
        self.rest.strip_prefix(keyword).is_some_and(|rest| !rest.starts_with(is_word_character))
            && self.consume_symbol(keyword)
    }

    pub(super) fn consume_symbol(&mut self, symbol: &str) -> bool {
        self.consume_token(tag(symbol)).is_some()
    }

    pub(super) fn expect_symbol(&mut self, symbol: &str) -> ParseResult<()> {
        if self.consume_symbol(symbol) { Ok(()) } else { Err(self.build_expected_error(&format!("`{symbol}`"))) }
    }

    /// Consumes `bracket`, which closes the bracket at `open_offset`.
    pub(super) fn expect_closing_bracket(&mut self, open_offset: usize, bracket: &str) -> ParseResult<()> {
        if self.rest.is_empty() {
            return Err(Mistake::new("this bracket is never closed", open_offset..open_offset + 1)
                .with_help(format!("add `{bracket}`")));
        }
        self.expect_symbol(bracket)
    }

    pub(super) fn consume_comparison_operator(&mut self) -> Option<Comparison> {
        use Comparison::*;
        // Operators of other languages are not consumed, so that `build_expected_error` can suggest the replacement.
        if !self.rest.starts_with(['<', '>', '=', '!'])
            || ["==", "=>", "=<", "<>"].iter().any(|symbol| self.rest.starts_with(symbol))
        {
            return None;
        }
        let operators = [("<=", AtMost), (">=", AtLeast), ("!=", NotEqual), ("<", Less), (">", Greater), ("=", Equal)];
        operators.into_iter().find(|(symbol, _)| self.consume_symbol(symbol)).map(|(_, comparison)| comparison)
    }

    /// Parses the moment count after `keyword`, which is `for` or `within`.
    pub(super) fn parse_moment_count(&mut self, keyword: &str) -> ParseResult<u32> {
        let start = self.get_offset();
        let hundredths = self
            .consume_token(lex_hundredths)
            .ok_or_else(|| self.build_expected_error(&format!("a count of plies after `{keyword}`")))?;
        if hundredths < 100.0 || hundredths % 100.0 != 0.0 || hundredths > 1e8 {
            return Err(Mistake::new(
                format!("`{keyword}` requires a whole number from 1 to 1000000"),
                start..self.end,
            ));
        }
        Ok((hundredths / 100.0) as u32)
    }

    /// Parses a string literal and returns its content, with escape sequences unchanged.
    pub(super) fn parse_string(&mut self) -> ParseResult<&'a str> {
        let text = self.consume_token(lex_string).ok_or_else(|| self.build_string_error())?;
        self.add_nodes(text.len() / BYTES_PER_NODE)?;
        Ok(text)
    }

    /// Parses a move or a material pattern, with or without quotes.
    pub(super) fn parse_notation_token(&mut self, expected: &str) -> ParseResult<&'a str> {
        let token_char =
            alt((satisfy(|c| c.is_alphanumeric() || "=+#*?!@".contains(c)), terminated(char('-'), not(char('-')))));
        let mut token = alt((lex_string, recognize(nom::multi::many1_count(token_char))));
        self.consume_token(|text| token.parse(text)).ok_or_else(|| self.build_expected_error(expected))
    }

    /// Runs `parse_text` on `text`, a subslice of the query, and makes the span of an error relative to the query.
    pub(super) fn parse_notation<T>(
        &self,
        text: &'a str,
        parse_text: impl FnOnce(&str) -> ParseResult<T>,
    ) -> ParseResult<T> {
        parse_text(text).map_err(|mistake| mistake.with_offset(get_span(self.text, text).start))
    }
}
