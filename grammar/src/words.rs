//! The keywords of the query language, and lookups of its built-in names.

use crate::table::{
    lookup_attribute, lookup_condition, lookup_game_number, lookup_measure, lookup_move_fact, lookup_set,
    lookup_special_header,
};
use crate::term::Value;
use crate::*;

/// Operators and clause keywords, which cannot be used as names.
pub(crate) const RESERVED_WORDS: [&str; 20] = [
    "and",
    "or",
    "not",
    "then",
    "next",
    "for",
    "within",
    "without",
    "on",
    "except",
    "attacks",
    "attacked_by",
    "in",
    "plays",
    "from",
    "to",
    "captures",
    "promotes",
    "let",
    "legal",
];

/// Looks up a built-in name that takes no arguments.
pub(crate) fn lookup_value(word: &str) -> Option<Value> {
    lookup_condition(word)
        .or_else(|| lookup_move_fact(word).map(|fact| Condition::Move(vec![fact])))
        .map(Value::Condition)
        .or_else(|| lookup_set(word).map(Value::Set))
        .or_else(|| lookup_measure(word).map(|measure| Value::Number(Number::Measure(measure))))
        .or_else(|| lookup_game_number(word).map(|number| Value::Number(Number::Game(number))))
        .or_else(|| lookup_attribute(word).map(Value::Attribute))
        .or_else(|| lookup_header(word))
}

pub(crate) fn lookup_header(word: &str) -> Option<Value> {
    let find_text_header = || TextHeader::ALL.into_iter().find(|header| header.name() == word).map(TextField::Header);
    let find_number_header = || NumberHeader::ALL.into_iter().find(|header| header.name() == word).map(Number::Header);
    lookup_special_header(word)
        .or_else(|| find_text_header().map(HeaderKey::Text))
        .map(Value::Header)
        .or_else(|| find_number_header().map(Value::Number))
}

/// Returns the name of the built-in header for the PGN tag `tag`, if there is one.
pub(crate) fn get_header_name_for_tag(tag: &str) -> Option<&'static str> {
    let tag = tag.to_lowercase().replace('_', "").replace("elo", "rating");
    let names = TextHeader::ALL.map(TextHeader::name).into_iter().chain(["result", "date"]);
    names.chain(NumberHeader::ALL.map(NumberHeader::name)).find(|name| name.replace('_', "") == tag)
}

/// Returns an example query for a tag that is converted to other fields on import, and so would never match as text.
pub(crate) fn get_tag_replacement(tag: &str) -> Option<&'static str> {
    Some(match tag.to_lowercase().as_str() {
        "timecontrol" => "time_initial = 180 and time_increment = 2",
        "utcdate" | "utctime" | "utc_timestamp" => "utc_timestamp >= \"2024-03-15 18:30\"",
        "fen" | "setup" => "start and not fen \"rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR\"",
        _ => return None,
    })
}

/// Iterates over the words that are valid in a query, which excludes the keys of `stats`.
pub(crate) fn iter_query_words() -> impl Iterator<Item = &'static str> {
    let terms = TERMS.iter().filter(|term| term.category != Category::Key).map(|term| term.name);
    terms.chain(RESERVED_WORDS).chain(get_named_patterns().iter().map(|pattern| pattern.name))
}

pub(crate) fn iter_key_words() -> impl Iterator<Item = &'static str> {
    TERMS.iter().filter(|term| term.category == Category::Key).map(|term| term.name)
}

/// Returns all words of the language, including named patterns and keys, in alphabetical order, for completion.
pub fn list_words() -> Vec<&'static str> {
    let mut words: Vec<_> = iter_query_words().chain(iter_key_words()).collect();
    words.sort_unstable();
    words.dedup();
    words
}
