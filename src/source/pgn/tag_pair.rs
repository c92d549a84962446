//! Parses `[Name "value"]`, tolerating extra spaces, unescaped inner quotes, and missing quotes or closing bracket.

use std::borrow::Cow;

use encoding_rs::Encoding;

use super::swar::ByteBlock;
use super::{lines, tokens};
use crate::game::Tag;

/// A tag pair as raw slices of the text.
pub(super) struct TagPair<'a> {
    pub name: &'a [u8],
    pub value: &'a [u8],
    /// The offset after the tag pair.
    pub end: usize,
    syntax: TagSyntax,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum TagSyntax {
    /// Export format: like `Plain`, and limited to printable ASCII.
    Exported,
    Plain,
    Escaped,
    /// The closing quote, or the bracket after it, is missing.
    Unclosed,
    /// The value is not enclosed in ASCII double quotes.
    Unquoted,
}

/// Parses the tag pair whose `[` is at `bracket_offset`.
#[inline]
pub(super) fn parse_tag_pair(text: &[u8], bracket_offset: usize) -> Option<TagPair<'_>> {
    parse_export_format(text, bracket_offset).or_else(|| parse_lenient(text, bracket_offset))
}

/// Fast path for export format: an alphabetic name, and a printable ASCII value without escapes.
#[inline(always)]
fn parse_export_format(text: &[u8], bracket_offset: usize) -> Option<TagPair<'_>> {
    let rest = &text[bracket_offset + 1..];
    let name_length = ByteBlock::find_first_match(rest, |block| {
        block.to_lowercase().mask_below(b'a') | block.to_lowercase().mask_above(b'z')
    })?;
    let (name @ [_, ..], [b' ', b'"', rest @ ..]) = rest.split_at(name_length) else { return None };
    let match_special_bytes = |block: ByteBlock| {
        block.mask_below(b' ') | block.mask_above(b'~') | block.mask_equal(b'"') | block.mask_equal(b'\\')
    };
    let (value, [b'"', b']', rest @ ..]) = rest.split_at(ByteBlock::find_first_match(rest, match_special_bytes)?)
    else {
        return None;
    };
    Some(TagPair { name, value, end: text.len() - rest.len(), syntax: TagSyntax::Exported })
}

fn parse_lenient(text: &[u8], bracket_offset: usize) -> Option<TagPair<'_>> {
    let start = tokens::skip_blanks(text, bracket_offset + 1);
    let name = &text[start..][..text[start..].iter().take_while(|&&byte| Tag::is_name_byte(byte)).count()];
    let value_offset = tokens::skip_blanks(text, start + name.len());
    let (value, end, syntax) = match text.get(value_offset)? {
        b'"' if !name.is_empty() => parse_quoted_value(text, value_offset + 1),
        _ if !name.first()?.is_ascii_alphanumeric() => return None,
        _ => {
            let end = memchr::memchr3(b']', b'\n', b'\r', &text[value_offset..]).map(|length| value_offset + length);
            let end = end.unwrap_or(text.len());
            (&text[value_offset..end], end + usize::from(text.get(end) == Some(&b']')), TagSyntax::Unquoted)
        }
    };
    Some(TagPair { name, value, end, syntax })
}

/// Parses from `start` to the first unescaped quote followed by `]`. Returns the value, its end offset and its syntax.
#[inline]
fn parse_quoted_value(text: &[u8], start: usize) -> (&[u8], usize, TagSyntax) {
    let mut offset = start;
    let mut syntax = TagSyntax::Plain;
    loop {
        match text[offset..] {
            [b'"', ..] => {
                let bracket_offset = tokens::skip_blanks(text, offset + 1);
                if text.get(bracket_offset) == Some(&b']') {
                    return (&text[start..offset], bracket_offset + 1, syntax);
                }
            }
            [b'\\', b'"' | b'\\', ..] => {
                offset += 1;
                syntax = TagSyntax::Escaped;
            }
            [] | [b'\n' | b'\r', ..] => break,
            _ => {}
        }
        offset += 1;
    }
    let value = text[start..offset].trim_ascii_end();
    let value = value.trim_suffix(b"]").trim_ascii_end();
    (value.trim_suffix(b"\""), offset, TagSyntax::Unclosed)
}

/// Whether the `[` at `bracket_offset` can be the first tag of a game, as opposed to a bracketed title or comment.
pub(super) fn is_game_start(text: &[u8], bracket_offset: usize) -> bool {
    parse_tag_pair(text, bracket_offset).is_some_and(|pair| {
        let is_quoted =
            pair.syntax != TagSyntax::Unquoted || pair.value.first().is_some_and(|&byte| byte == b'\'' || byte > 127);
        let precedes_tag = text[pair.end..].trim_ascii_start().starts_with(b"[")
            && lines::scan_whitespace_before(text, text.len() - text[pair.end..].trim_ascii_start().len()).1 < 2;
        matches!(pair.syntax, TagSyntax::Exported | TagSyntax::Plain | TagSyntax::Escaped)
            || (is_quoted || precedes_tag) && Tag::from_name(pair.name) != Tag::Other
    })
}

/// Whether the rest of the line, from the `[` at `offset`, consists only of well-formed tag pairs.
pub(super) fn is_tag_line(text: &[u8], mut offset: usize) -> bool {
    while let Some(TagPair { end, syntax: TagSyntax::Exported | TagSyntax::Plain | TagSyntax::Escaped, .. }) =
        parse_tag_pair(text, offset)
    {
        offset = tokens::skip_blanks(text, end);
        match text.get(offset) {
            None | Some(b'\n' | b'\r') => return true,
            Some(b'[') => {}
            Some(_) => break,
        }
    }
    false
}

impl<'a> TagPair<'a> {
    /// Decodes and unescapes the value. `encoding` is the fallback for a value that is not valid UTF-8.
    #[inline]
    pub(super) fn decode_value(&self, encoding: &'static Encoding) -> Cow<'a, str> {
        if self.syntax == TagSyntax::Exported {
            // SAFETY: `parse_export_format` accepts only values in printable ASCII, which is valid UTF-8.
            return Cow::Borrowed(unsafe { str::from_utf8_unchecked(self.value) });
        }
        self.decode_lenient(encoding)
    }

    fn decode_lenient(&self, encoding: &'static Encoding) -> Cow<'a, str> {
        let mut value =
            str::from_utf8(self.value).map_or_else(|_| encoding.decode_without_bom_handling(self.value).0, Cow::from);
        if !value.bytes().fold(true, |is_printable, byte| is_printable & (b' '..=b'~').contains(&byte)) {
            value = value
                .replace(|character: char| character.is_control() || matches!(character, '\u{a0}' | '\u{202f}'), " ")
                .into();
        }
        match self.syntax {
            TagSyntax::Exported | TagSyntax::Plain | TagSyntax::Unclosed => value,
            TagSyntax::Escaped => {
                value.split("\\\\").map(|part| part.replace("\\\"", "\"")).collect::<Vec<_>>().join("\\").into()
            }
            TagSyntax::Unquoted => {
                value.trim().trim_matches(['“', '”', '„', '«', '»', '‘', '’', '\'', '"']).to_owned().into()
            }
        }
    }
}
