//! Tokenizes movetext, normalizing typographic characters to ASCII.

use encoding_rs::WINDOWS_1252;

/// Longer tokens are split. Every valid move is much shorter.
pub(super) const MAX_TOKEN_BYTES: usize = 32;

/// Decodes the character at `offset`, and returns it or its ASCII equivalent with its encoded length in bytes.
#[inline]
pub(super) fn decode_normalized_char(text: &[u8], offset: usize) -> Option<(char, usize)> {
    match *text.get(offset)? {
        byte @ ..0x80 => Some((byte.into(), 1)),
        _ => Some(decode_non_ascii_char(&text[offset..text.len().min(offset + 4)])),
    }
}

#[cold]
fn decode_non_ascii_char(bytes: &[u8]) -> (char, usize) {
    let utf8_char = bytes.utf8_chunks().next().and_then(|chunk| chunk.valid().chars().next());
    // All Windows code pages encode the spaces, dashes and ellipses that occur in movetext identically.
    let decode_single_byte = || WINDOWS_1252.decode_without_bom_handling(&bytes[..1]).0.chars().next().unwrap_or(' ');
    let (character, length) =
        utf8_char.map_or_else(|| (decode_single_byte(), 1), |character| (character, character.len_utf8()));
    let normalized = match character {
        '\u{feff}' | '\u{200b}' => ' ',
        '‐'..='―' | '−' => '-',
        '…' => '.',
        '×' => 'x',
        '♔'..='♟' => ['K', 'Q', 'R', 'B', 'N', 'P'][(character as usize - '♔' as usize) % 6],
        _ if character.is_whitespace() => ' ',
        _ => character,
    };
    (normalized, length)
}

/// Returns the first offset at or after `offset` whose character is not a space or a tab.
#[inline]
pub(super) fn skip_blanks(text: &[u8], offset: usize) -> usize {
    skip_while(text, offset, |character| character == ' ' || character == '\t')
}

/// Returns the first offset at or after `offset` whose character is not whitespace or a control character.
#[inline]
pub(super) fn skip_whitespace(text: &[u8], offset: usize) -> usize {
    skip_while(text, offset, |character| character <= ' ')
}

#[inline]
pub(super) fn skip_while(text: &[u8], mut offset: usize, predicate: impl Fn(char) -> bool) -> usize {
    while let Some((_, length)) = decode_normalized_char(text, offset).filter(|&(character, _)| predicate(character)) {
        offset += length;
    }
    offset
}

/// Whether `character` is irrelevant to move parsing, such as whitespace, a dot, a check suffix or a mark.
#[inline]
pub(super) fn is_ignorable(character: char) -> bool {
    character <= ' ' || matches!(character, '.' | ',' | '+' | '#' | '!' | '?' | ')' | ']' | '}' | '<' | '>')
}

/// Reads the token at `offset` into `token`, without trailing punctuation, and returns the offset after it.
pub(super) fn read_token(text: &[u8], mut offset: usize, token: &mut String) -> usize {
    token.clear();
    while let Some((character, length)) = decode_normalized_char(text, offset) {
        if let [b'(', piece @ (b'Q' | b'R' | b'B' | b'N'), b')', ..] = text[offset..]
            && token.ends_with(['1', '8', '='])
        {
            token.push(piece.into());
            return offset + 3;
        }
        let is_delimiter =
            is_ignorable(character) && character != '.' || matches!(character, '(' | '[' | '{' | ';' | '$' | '*' | '%');
        if !token.is_empty() && (is_delimiter || token.len() >= MAX_TOKEN_BYTES) {
            break;
        }
        token.push(character);
        offset += length;
    }
    let length = token.trim_end_matches(|character: char| !character.is_alphanumeric()).len();
    if length > 0 {
        token.truncate(length);
    }
    offset
}

/// Like [`read_token`], but stops before a result that directly follows a move, as in `Qd61-0`.
pub(super) fn read_move_token(text: &[u8], offset: usize, token: &mut String) -> usize {
    let end = read_token(text, offset, token);
    let chess_move =
        ["1-0", "0-1", "1/2-1/2", "½-½", "1:0", "0:1"].iter().find_map(|result| token.strip_suffix(result));
    let Some(chess_move) = chess_move.filter(|chess_move| is_move_like(chess_move)) else { return end };
    let skip_char = |offset, _| offset + decode_normalized_char(text, offset).map_or(0, |(_, length)| length);
    let move_end = chess_move.chars().fold(offset, skip_char);
    token.truncate(chess_move.len());
    move_end
}

/// Whether `token` resembles a move in any language: it contains a square or is castling notation.
pub(super) fn is_move_like(token: &str) -> bool {
    let has_square = token.as_bytes().windows(2).any(|pair| matches!(pair, [b'a'..=b'h', b'1'..=b'8']));
    token.len() <= 10 && (has_square || token.starts_with("O-O") || token.starts_with("0-0"))
}
