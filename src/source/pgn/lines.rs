//! Line boundaries in PGN text. A line ends in LF, CR LF or a lone CR.

use memchr::{memchr_iter, memchr2, memrchr2};

/// Returns the end of the line that contains `offset`, excluding the line break.
pub(super) fn find_line_end(text: &[u8], offset: usize) -> usize {
    memchr2(b'\n', b'\r', &text[offset..]).map_or(text.len(), |length| offset + length)
}

/// Returns the start of the line that contains `offset`.
pub(super) fn find_line_start(text: &[u8], offset: usize) -> usize {
    memrchr2(b'\n', b'\r', &text[..offset]).map_or(0, |line_break| line_break + 1)
}

/// Returns the start of the line after the one that contains `offset`.
pub(super) fn find_next_line(text: &[u8], offset: usize) -> usize {
    let end = find_line_end(text, offset);
    text.len().min(end + 1 + usize::from(text[end..].starts_with(b"\r\n")))
}

/// Counts the line breaks in `text`. CR LF counts as one.
pub(super) fn count_line_breaks(text: &[u8]) -> u64 {
    let lone_carriage_returns = memchr_iter(b'\r', text).filter(|&offset| text.get(offset + 1) != Some(&b'\n'));
    (memchr_iter(b'\n', text).count() + lone_carriage_returns.count()) as u64
}

/// Scans backward from `offset` over whitespace and byte order marks. Returns `(start_offset, line_break_count)`.
pub(super) fn scan_whitespace_before(text: &[u8], offset: usize) -> (usize, u64) {
    let mut prefix = &text[..offset];
    while let [rest @ .., 0xef, 0xbb, 0xbf] | [rest @ .., 0xc2, 0xa0] | [rest @ .., ..=b' '] = prefix {
        prefix = rest;
    }
    (prefix.len(), count_line_breaks(&text[prefix.len()..offset]))
}

/// Whether `offset` is in the first column.
pub(super) fn is_line_start(text: &[u8], offset: usize) -> bool {
    matches!(text[..offset], [] | [.., b'\n' | b'\r'] | [.., 0xef, 0xbb, 0xbf])
}
