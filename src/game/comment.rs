//! Splits the content of a comment into `[%…]` commands, an engine report and text.

use std::borrow::Cow;

use super::engine_report::EngineReport;

/// A part of a comment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CommentPart<'a> {
    /// `[%name arguments]`.
    Command { name: &'a str, arguments: &'a str },
    /// Nonempty text between commands, without surrounding whitespace.
    Text(&'a str),
}

/// Iterates over the commands of `content` and the text between them.
pub(crate) fn split_comment(content: &str) -> impl Iterator<Item = CommentPart<'_>> {
    let mut rest = content;
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        if let Some(unclosed) = rest.strip_prefix("[%") {
            let Some((command, after)) = unclosed.split_once(']') else {
                return Some(CommentPart::Text(std::mem::take(&mut rest).trim_end()));
            };
            rest = after;
            let name_length = command.find(|character: char| !character.is_ascii_alphabetic() && character != '_');
            let (name, arguments) = command.split_at(name_length.unwrap_or(command.len()));
            return Some(CommentPart::Command { name, arguments: arguments.trim() });
        }
        let (text, after) = rest.split_at(rest.find("[%").unwrap_or(rest.len()));
        rest = after;
        (!text.is_empty()).then(|| CommentPart::Text(text.trim_end()))
    })
}

/// Returns `content` without commands, engine reports and surrounding whitespace.
pub(super) fn extract_comment_text(content: &str) -> Cow<'_, str> {
    let texts = split_comment(content).filter_map(|part| match part {
        CommentPart::Text(text) => Some(EngineReport::parse(text).map_or(text, |report| report.remaining_text)),
        CommentPart::Command { .. } => None,
    });
    texts.filter(|text| !text.is_empty()).map(Cow::from).reduce(|joined, text| joined + " " + text).unwrap_or_default()
}
