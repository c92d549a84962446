//! The lexer: words, symbols, numbers, squares and string literals.

use nom::branch::alt;
use nom::bytes::complete::{tag, take_till, take_while, take_while1};
use nom::character::complete::{anychar, char, digit0, digit1, satisfy};
use nom::combinator::{map_opt, not, opt, recognize};
use nom::multi::many0_count;
use nom::sequence::{delimited, preceded, terminated};
use nom::{IResult, Parser as _};
use shakmaty::{Bitboard, File, Rank};

pub(super) type LexResult<'a, T> = IResult<&'a str, T, ()>;

pub(super) fn is_word_character(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Skips whitespace, comments, and the byte order mark that some editors write.
pub(super) fn skip_whitespace(text: &str) -> &str {
    let space = take_while1::<_, _, ()>(|c: char| c.is_whitespace() || c == '\u{feff}');
    let comment = preceded(tag("--"), take_till(|c| c == '\n' || c == '\r'));
    many0_count(alt((space, comment))).parse(text).map_or(text, |(rest, _)| rest)
}

pub(super) fn lex_word(text: &str) -> LexResult<'_, &str> {
    recognize((satisfy(|c| c.is_alphabetic() || c == '_'), take_while(is_word_character))).parse(text)
}

/// Lexes a square or a rectangle: `e4`, `a-h7`, `d1-8` or `c-f3-6`.
pub(super) fn lex_squares(text: &str) -> LexResult<'_, Bitboard> {
    fn lex_line_range<T: Copy + Ord + Into<Bitboard>>(
        text: &str,
        from_char: fn(char) -> Option<T>,
        all_lines: [T; 8],
    ) -> LexResult<'_, Bitboard> {
        let (rest, (first, last)) =
            (map_opt(anychar, from_char), opt(preceded(char('-'), map_opt(anychar, from_char)))).parse(text)?;
        let last = last.unwrap_or(first);
        let selected_lines = all_lines.into_iter().filter(|line| (first.min(last)..=first.max(last)).contains(line));
        Ok((rest, selected_lines.fold(Bitboard::EMPTY, |squares, line| squares | line.into())))
    }
    let files = |text| lex_line_range(text, File::from_char, File::ALL);
    let ranks = |text| lex_line_range(text, Rank::from_char, Rank::ALL);
    terminated((files, ranks), not(satisfy(is_word_character))).map(|(files, ranks)| files & ranks).parse(text)
}

/// Lexes a decimal number and returns it in hundredths. The result is exact for up to two decimals.
pub(super) fn lex_hundredths(text: &str) -> LexResult<'_, f64> {
    let (rest, (integer_part, fraction)) =
        alt(((digit0, preceded(char('.'), digit1)), digit1.map(|integer_part| (integer_part, "")))).parse(text)?;
    let fraction = &fraction[..fraction.len().min(12)];
    let digits =
        integer_part.bytes().chain(fraction.bytes()).fold(0.0, |sum, digit| sum * 10.0 + f64::from(digit - b'0'));
    Ok((rest, digits * 100.0 / 10u64.pow(fraction.len() as u32) as f64))
}

/// Lexes a string literal and returns its content, with escape sequences unchanged.
pub(super) fn lex_string(text: &str) -> LexResult<'_, &str> {
    let (_, quote) = satisfy(|c| c == '"' || c == '\'').parse(text)?;
    let unescaped_run = take_while1(move |c| c != quote && c != '\\');
    let content = recognize(many0_count(alt((unescaped_run, recognize((char('\\'), anychar))))));
    delimited(char(quote), content, char(quote)).parse(text)
}

/// Removes the backslash before a quote or another backslash.
pub(super) fn unescape_string(text: &str) -> String {
    let mut characters = text.chars().peekable();
    std::iter::from_fn(|| match characters.next()? {
        '\\' => characters.next_if(|next| matches!(next, '"' | '\'' | '\\')).or(Some('\\')),
        c => Some(c),
    })
    .collect()
}
