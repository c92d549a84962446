//! Query errors and their rendering.

use std::ops::Range;

use unicode_width::UnicodeWidthStr;

pub(crate) type ParseResult<T> = Result<T, Mistake>;
pub(crate) type Span = Range<usize>;

/// The maximum number of characters of context that are shown on each side of the span.
const CONTEXT_CHAR_COUNT: usize = 40;
/// The maximum number of characters that are shown of the span itself.
const MAX_EXCERPT_CHAR_COUNT: usize = 80;

/// An error for a query that cannot be parsed or is unsatisfiable.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Mistake {
    /// The description of the error.
    pub message: String,
    /// The byte range of the error in the query, on character boundaries. Empty if a token is missing.
    pub span: Range<usize>,
    /// A suggested fix, if there is one.
    pub help: Option<String>,
}

impl Mistake {
    /// Creates an error without help text.
    #[cold]
    pub fn new(message: impl Into<String>, span: Range<usize>) -> Mistake {
        Mistake { message: message.into(), span, help: None }
    }

    /// Sets the help text.
    #[cold]
    #[must_use]
    pub fn with_help(self, help: impl Into<String>) -> Mistake {
        Mistake { help: Some(help.into()), ..self }
    }

    /// Sets the help text to suggest the candidate that is closest to `input`, if one is close enough.
    #[cold]
    pub(crate) fn with_suggestion<'a>(self, input: &str, candidates: impl IntoIterator<Item = &'a str>) -> Mistake {
        match find_closest_match(input, candidates) {
            Some(word) => self.with_help(format!("did you mean `{word}`?")),
            None => self,
        }
    }

    /// Adds `offset` to the span, for an error in a substring that starts at that byte offset of the query.
    pub(crate) fn with_offset(self, offset: usize) -> Mistake {
        Mistake { span: self.span.start + offset..self.span.end + offset, ..self }
    }

    /// Formats the message, the line of `query` with the span underlined, and the help text, as plain text without a
    /// trailing newline.
    ///
    /// ```
    /// let query = "check and mat";
    /// let text = aixq_grammar::parse(query).unwrap_err().render(query);
    /// assert_eq!(text, "unknown name `mat`\n  | check and mat\n  |           ^^^\n  help: did you mean `mate`?");
    /// ```
    pub fn render(&self, query: &str) -> String {
        let (before, rest) = query.split_at(query.floor_char_boundary(self.span.start));
        let line = before.rsplit('\n').next().unwrap_or("");
        let rest = rest.lines().next().unwrap_or("");
        let (underlined, suffix) = rest.split_at(rest.floor_char_boundary(self.span.len()));
        let prefix = match line.char_indices().nth_back(CONTEXT_CHAR_COUNT) {
            Some((start, _)) => sanitize_for_terminal(&format!("…{}", &line[start..])),
            None => sanitize_for_terminal(line),
        };
        let underlined = truncate_text(underlined, MAX_EXCERPT_CHAR_COUNT);
        let suffix = truncate_text(suffix, CONTEXT_CHAR_COUNT);
        let is_multiline = query.trim_end().contains('\n');
        let line_number = if is_multiline { (before.matches('\n').count() + 1).to_string() } else { " ".to_owned() };
        let gutter = " ".repeat(line_number.len());
        let indent = " ".repeat(prefix.width());
        let message = sanitize_for_terminal(&self.message);
        let carets = "^".repeat(underlined.width().max(1));
        let help = self
            .help
            .as_ref()
            .map_or(String::new(), |help| format!("\n{gutter} help: {}", sanitize_for_terminal(help)));
        format!("{message}\n{line_number} | {prefix}{underlined}{suffix}\n{gutter} | {indent}{carets}{help}")
    }
}

/// Truncates and sanitizes `text` for quoting in a message.
pub(crate) fn format_excerpt(text: &str) -> String {
    truncate_text(text, MAX_EXCERPT_CHAR_COUNT)
}

fn truncate_text(text: &str, max_char_count: usize) -> String {
    match text.char_indices().nth(max_char_count) {
        Some((end, _)) => sanitize_for_terminal(&text[..end]) + "…",
        None => sanitize_for_terminal(text),
    }
}

/// Replaces the characters that a terminal would interpret: control characters and bidirectional formatting characters.
pub fn sanitize_for_terminal(text: &str) -> String {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return text.into();
    }
    let sanitize_char = |c: char| match c {
        _ if c.is_whitespace() => ' ',
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
            char::REPLACEMENT_CHARACTER
        }
        _ if c.is_control() => char::REPLACEMENT_CHARACTER,
        _ => c,
    };
    text.chars().map(sanitize_char).collect()
}

/// Returns the first candidate with the smallest edit distance to `input`, if that is at most a third of the length of
/// `input`, and at most 3.
fn find_closest_match<'a>(input: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let input = format_excerpt(input).to_lowercase();
    let max_distance = (input.len() / 3).min(3);
    let similar_length = candidates.into_iter().filter(|word| word.len().abs_diff(input.len()) <= max_distance);
    let scored = similar_length.map(|word| (strsim::osa_distance(&input, &word.to_lowercase()), word));
    scored.filter(|&(distance, _)| distance <= max_distance).min_by_key(|&(distance, _)| distance).map(|(_, word)| word)
}

/// Returns the byte range of `substring` in `text`, of which it must be a subslice.
pub(crate) fn get_span(text: &str, substring: &str) -> Span {
    let start = nom::Offset::offset(text, substring);
    start..start + substring.len()
}
