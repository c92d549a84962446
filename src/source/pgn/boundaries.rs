//! Recognizes the start of a game without parsing the text before it.

use super::lines::{find_line_start, find_next_line, scan_whitespace_before};
use super::tag_pair;
use crate::game::parse_result;

/// Whether `text[..end]` ends with a game result on a movetext line.
fn has_trailing_result(text: &[u8], end: usize) -> bool {
    let line = text[find_line_start(text, end)..end].trim_ascii_start();
    let last_token = line.rsplit(u8::is_ascii_whitespace).next().and_then(|token| str::from_utf8(token).ok());
    !matches!(line.first(), Some(b'[' | b'%' | b';')) && last_token.and_then(parse_result).is_some()
}

/// Whether the `[` at `bracket_offset` starts a line of well-formed tags that follows a result or a blank line.
/// Such a line terminates an unclosed comment.
pub(super) fn is_comment_terminator(text: &[u8], bracket_offset: usize) -> bool {
    let (end, line_break_count) = scan_whitespace_before(text, bracket_offset);
    line_break_count > 0
        && tag_pair::is_tag_line(text, bracket_offset)
        && (line_break_count > 1 || has_trailing_result(text, end))
}

/// If the `[` at `bracket_offset` starts a game in any parser state, returns the offset after the previous game's
/// last line.
pub(super) fn find_game_boundary(text: &[u8], bracket_offset: usize) -> Option<usize> {
    let (end, line_break_count) = scan_whitespace_before(text, bracket_offset);
    (line_break_count > 0 && has_trailing_result(text, end) && tag_pair::is_tag_line(text, bracket_offset))
        .then(|| find_next_line(text, end))
}
