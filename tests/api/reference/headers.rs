//! Evaluates predicates on non-numeric headers.

use aixq::game::Headers;
use aixq_grammar::{Comparison, Date, HeaderPredicate, TextField, TextHeader, TextPredicate};

use super::numbers::compare;

pub fn matches_headers(headers: &Headers, predicate: &HeaderPredicate) -> bool {
    match predicate {
        HeaderPredicate::Text(TextField::Header(header @ (TextHeader::White | TextHeader::Black)), predicate) => {
            headers.get(*header).is_some_and(|name| matches_name(name, predicate))
        }
        HeaderPredicate::Text(TextField::Header(header), predicate) => {
            headers.get(*header).is_some_and(|text| matches_text(text, predicate))
        }
        HeaderPredicate::Text(TextField::Tag(tag_name), predicate) => {
            headers.tags.iter().any(|(name, text)| name.eq_ignore_ascii_case(tag_name) && matches_text(text, predicate))
        }
        HeaderPredicate::Result(results) => results.contains(&headers.result),
        HeaderPredicate::Speed(speeds) => headers.get_speed().is_some_and(|speed| speeds.contains(&speed)),
        HeaderPredicate::Date(comparison, operand) => {
            headers.date.is_some_and(|date| matches_date(date, *comparison, *operand))
        }
        HeaderPredicate::Timestamp(comparison, first, last) => {
            headers.utc_timestamp.is_some_and(|time| compare(time, *comparison, time.clamp(*first, *last)))
        }
    }
}

/// Returns whether `comparison` holds for every day that `date` can denote. A month or day of 0 is unknown.
fn matches_date(date: Date, comparison: Comparison, operand: Date) -> bool {
    let get_candidates = |component: u8, last: u8| if component == 0 { 1..=last } else { component..=component };
    let truncate_to_operand = |month: u8, day: u8| Date {
        year: date.year,
        month: month * operand.month.min(1),
        day: day * operand.day.min(1),
    };
    get_candidates(date.month, 12).all(|month| {
        let day_count = jiff::civil::date(date.year as i16, month as i8, 1).days_in_month() as u8;
        get_candidates(date.day, day_count).all(|day| compare(truncate_to_operand(month, day), comparison, operand))
    })
}

/// The replacements of `ü`: two texts are equal if they are equal with either.
const UMLAUT_SPELLINGS: [&str; 2] = ["u", "ue"];

/// Lowercases `text` and strips diacritics. Handles only the diacritics that `RandomGames` generates.
fn normalize_text(text: &str, umlaut: &str) -> String {
    text.to_lowercase().replace('é', "e").replace('ü', umlaut).replace('ã', "a")
}

pub fn matches_text(text: &str, predicate: &TextPredicate) -> bool {
    let equals = |value| UMLAUT_SPELLINGS.iter().any(|u| normalize_text(value, u) == normalize_text(text, u));
    match predicate {
        TextPredicate::Present => true,
        TextPredicate::OneOf(values) => values.iter().any(|value| equals(value)),
        TextPredicate::Differs(value) => !equals(value),
        TextPredicate::Between(first, last) => {
            (normalize_text(first, "u")..=normalize_text(last, "u")).contains(&normalize_text(text, "u"))
        }
        TextPredicate::Words(pattern) => split_words(pattern).iter().all(|glob| has_word(text, glob)),
    }
}

/// Like [`matches_text`], for a name whose first name may be abbreviated to one or two letters.
fn matches_name(name: &str, predicate: &TextPredicate) -> bool {
    let (TextPredicate::Words(pattern), Some((surname, first_names))) = (predicate, name.split_once(',')) else {
        return matches_text(name, predicate);
    };
    let globs = split_words(pattern);
    let abbreviation = split_words(first_names).into_iter().next().filter(|word| {
        word.chars().count() <= 2
            && word.chars().all(char::is_alphabetic)
            && globs.iter().any(|glob| has_word(surname, glob))
    });
    let is_abbreviated = |glob: &str| {
        let is_prefix =
            |word| UMLAUT_SPELLINGS.iter().any(|u| normalize_text(glob, u).starts_with(&normalize_text(word, u)));
        !glob.contains('*') && abbreviation.is_some_and(is_prefix)
    };
    globs.iter().all(|glob| has_word(name, glob) || is_abbreviated(glob))
}

fn has_word(text: &str, glob: &str) -> bool {
    let to_characters = |word, umlaut| Vec::from_iter(normalize_text(word, umlaut).chars());
    split_words(text).iter().any(|word| {
        UMLAUT_SPELLINGS.iter().any(|umlaut| matches_glob(&to_characters(glob, umlaut), &to_characters(word, umlaut)))
    })
}

fn split_words(text: &str) -> Vec<&str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '*').filter(|word| !word.is_empty()).collect()
}

fn matches_glob(glob: &[char], word: &[char]) -> bool {
    match glob {
        [] => word.is_empty(),
        ['*', rest @ ..] => (0..=word.len()).any(|skip_count| matches_glob(rest, &word[skip_count..])),
        [first, rest @ ..] => word.first() == Some(first) && matches_glob(rest, &word[1..]),
    }
}
