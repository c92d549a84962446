//! Text normalization, for comparisons that ignore case and diacritics.

use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

const COMBINING_DIAERESIS: char = '\u{308}';

/// The ASCII spelling of `ä`, `ö` and `ü`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum UmlautSpelling {
    /// `a`, `o` and `u`.
    Stripped,
    /// `ae`, `oe` and `ue`.
    Expanded,
}

impl UmlautSpelling {
    pub const ALL: [UmlautSpelling; 2] = [UmlautSpelling::Stripped, UmlautSpelling::Expanded];
}

/// Overwrites `output` with `text` in lower case and without diacritics.
pub(crate) fn normalize_text_into(text: &str, output: &mut String) {
    output.clear();
    append_normalized(text, UmlautSpelling::Stripped, output);
}

/// Appends `text` to `output` in lower case and without diacritics, with umlauts in `spelling`.
pub(crate) fn append_normalized(text: &str, spelling: UmlautSpelling, output: &mut String) {
    let start = output.len();
    if text.is_ascii() {
        output.push_str(text);
        return output[start..].make_ascii_lowercase();
    }
    for character in text.nfkd().flat_map(char::to_lowercase) {
        match character {
            COMBINING_DIAERESIS
                if spelling == UmlautSpelling::Expanded && output[start..].ends_with(['a', 'o', 'u']) =>
            {
                output.push('e');
            }
            _ if is_combining_mark(character) => {}
            // NFKD does not decompose these characters, but users type them as their base letters.
            'ł' => output.push('l'),
            'ø' => output.push('o'),
            'đ' => output.push('d'),
            'ı' => output.push('i'),
            'ς' => output.push('σ'),
            'ß' => output.push_str("ss"),
            _ => output.push(character),
        }
    }
}

pub(crate) fn normalize_text(text: &str) -> String {
    normalize_spelling(text, UmlautSpelling::Stripped)
}

pub(crate) fn normalize_spelling(text: &str, spelling: UmlautSpelling) -> String {
    let mut normalized = String::new();
    append_normalized(text, spelling, &mut normalized);
    normalized
}

pub(crate) fn split_words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty())
}
