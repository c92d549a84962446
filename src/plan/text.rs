//! Case-insensitive and accent-insensitive text matching.
//!
//! Two texts are equal if they are equal in either [`UmlautSpelling`]. So `ü` equals both `u` and `ue`, although those
//! two differ.

use aixq_grammar::{TextField, TextPredicate};

use crate::{
    game::text::{UmlautSpelling, append_normalized, normalize_spelling, normalize_text_into, split_words},
    segment::{columns::TagReader, is_player_field, tokens::TOKEN_PREFIX_LENGTH},
};

/// The maximum number of letters in an abbreviated first name.
const MAX_ABBREVIATION_LENGTH: usize = 2;

/// A compiled [`TextPredicate`].
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TextTest {
    condition: TextPredicate,
    /// The normalized operands of `condition`: sorted for `OneOf`, and split into word patterns for `Words`.
    stripped_values: Vec<String>,
    /// The same with expanded umlauts, or `None` if the operands have none.
    expanded_values: Option<Vec<String>>,
    /// Whether the texts are names of players, whose first name may be abbreviated.
    is_player_name: bool,
}

impl TextTest {
    pub fn new(condition: &TextPredicate) -> TextTest {
        let [stripped_values, expanded_values] =
            UmlautSpelling::ALL.map(|spelling| normalize_operands(condition, spelling));
        let expanded_values = (expanded_values != stripped_values).then_some(expanded_values);
        TextTest { condition: condition.clone(), stripped_values, expanded_values, is_player_name: false }
    }

    /// `buffer` is scratch space for the normalized spellings of `text`.
    pub fn matches(&self, text: &str, buffer: &mut String) -> bool {
        normalize_text_into(text, buffer);
        let stripped_len = buffer.len();
        let expanded_start = if text.is_ascii() { 0 } else { stripped_len };
        if !text.is_ascii() {
            append_normalized(text, UmlautSpelling::Expanded, buffer);
        }
        let stripped = &buffer[..stripped_len];
        let expanded = &buffer[expanded_start..];
        let values = &self.stripped_values;
        let expanded_values = self.expanded_values.as_ref().unwrap_or(values);
        let has_umlauts = self.expanded_values.is_some() || expanded.len() != stripped.len();
        let contains = |values: &[String], text: &str| values.binary_search_by(|value| (**value).cmp(text)).is_ok();
        let is_listed = || contains(values, stripped) || has_umlauts && contains(expanded_values, expanded);
        match self.condition {
            TextPredicate::Present => true,
            TextPredicate::OneOf(_) => is_listed(),
            TextPredicate::Differs(_) => !is_listed(),
            TextPredicate::Between(..) => (values[0].as_str()..=values[1].as_str()).contains(&stripped),
            TextPredicate::Words(_) => {
                let mut patterns = values.iter().zip(expanded_values);
                let occurs_in = |[text, expanded_text]: [&str; 2], (pattern, expanded_pattern): (&String, &String)| {
                    has_word(text, pattern) || has_umlauts && has_word(expanded_text, expanded_pattern)
                };
                let match_count = patterns.clone().filter(|&pattern| occurs_in([stripped, expanded], pattern)).count();
                // An abbreviation can only complete a partial match.
                if match_count == values.len() || match_count == 0 || !self.is_player_name {
                    return match_count == values.len();
                }
                let name = AbbreviatedName::parse([stripped, expanded]);
                let name = name.filter(|name| patterns.clone().any(|pattern| occurs_in(name.surname, pattern)));
                patterns.all(|pattern| {
                    occurs_in([stripped, expanded], pattern)
                        || name.as_ref().is_some_and(|name| name.abbreviates([pattern.0, pattern.1]))
                })
            }
        }
    }
}

/// A normalized name such as `carlsen,m`. Each array is indexed by [`UmlautSpelling`].
struct AbbreviatedName<'a> {
    /// The text before the comma.
    surname: [&'a str; 2],
    /// The first word after the comma.
    abbreviation: [&'a str; 2],
}

impl<'a> AbbreviatedName<'a> {
    /// Returns `None` unless the first word after the comma has at most [`MAX_ABBREVIATION_LENGTH`] letters.
    fn parse([stripped, expanded]: [&'a str; 2]) -> Option<AbbreviatedName<'a>> {
        let (surname, first_names) = stripped.split_once(',')?;
        let abbreviation = split_words(first_names).next()?;
        if abbreviation.chars().count() > MAX_ABBREVIATION_LENGTH || !abbreviation.chars().all(char::is_alphabetic) {
            return None;
        }
        let (expanded_surname, expanded_first_names) = expanded.split_once(',')?;
        Some(AbbreviatedName {
            surname: [surname, expanded_surname],
            abbreviation: [abbreviation, split_words(expanded_first_names).next()?],
        })
    }

    fn abbreviates(&self, pattern: [&str; 2]) -> bool {
        !pattern[0].contains('*')
            && pattern.iter().zip(self.abbreviation).any(|(word, prefix)| word.starts_with(prefix))
    }
}

fn normalize_operands(condition: &TextPredicate, spelling: UmlautSpelling) -> Vec<String> {
    let normalize = |text: &String| normalize_spelling(text, spelling);
    match condition {
        TextPredicate::Present => Vec::new(),
        TextPredicate::OneOf(values) => {
            let mut values: Vec<_> = values.iter().map(normalize).collect();
            values.sort_unstable();
            values
        }
        TextPredicate::Differs(value) => vec![normalize(value)],
        TextPredicate::Between(low, high) => vec![normalize(low), normalize(high)],
        TextPredicate::Words(text) => {
            let is_separator = |character: char| !character.is_alphanumeric() && character != '*';
            normalize(text).split(is_separator).filter(|word| !word.is_empty()).map(String::from).collect()
        }
    }
}

/// A predicate on one text header or tag.
#[derive(Clone, Debug)]
pub(crate) struct TextMatcher {
    pub field: TextField,
    /// The condition as written in the query, before normalization.
    pub condition: TextPredicate,
    test: TextTest,
}

impl TextMatcher {
    pub fn new(field: &TextField, condition: &TextPredicate) -> TextMatcher {
        let test = TextTest { is_player_name: is_player_field(field), ..TextTest::new(condition) };
        TextMatcher { field: field.clone(), condition: condition.clone(), test }
    }

    /// The values that the condition compares with, unless it is a range.
    pub fn list_operands(&self) -> &[String] {
        match &self.condition {
            TextPredicate::OneOf(values) => values,
            TextPredicate::Differs(value) | TextPredicate::Words(value) => std::slice::from_ref(value),
            TextPredicate::Present | TextPredicate::Between(..) => &[],
        }
    }

    /// Extracts the value of `field` from a dictionary entry. Returns `None` if `entry` belongs to a different tag.
    pub fn extract_value<'a>(&self, entry: &'a str) -> Option<&'a str> {
        match &self.field {
            TextField::Header(_) => Some(entry),
            TextField::Tag(expected_name) => {
                let (name, value) = TagReader::split_pair(entry);
                name.eq_ignore_ascii_case(expected_name).then_some(value)
            }
        }
    }

    /// Returns the tokens to look up in the token index: every matching text has at least one of them as a word or, for
    /// a pattern with `*`, as the start of a word. Returns `None` if there is no such list.
    pub fn list_tokens(&self) -> Option<Vec<&str>> {
        let values = self.test.stripped_values.iter().chain(self.test.expanded_values.iter().flatten());
        let tokens = values.map(|value| match (&self.condition, value.split_once('*')) {
            (TextPredicate::OneOf(_), _) => split_words(value).next(),
            (TextPredicate::Words(_), None) => Some(value.as_str()),
            (TextPredicate::Words(_), Some((prefix, _))) => (prefix.len() >= TOKEN_PREFIX_LENGTH).then_some(prefix),
            _ => None,
        });
        tokens.collect::<Option<Vec<_>>>().filter(|tokens| !tokens.is_empty())
    }

    /// Whether a dictionary entry of `field` matches.
    pub fn matches_entry(&self, entry: &str, buffer: &mut String) -> bool {
        self.extract_value(entry).is_some_and(|value| self.test.matches(value, buffer))
    }
}

/// Whether a word of `text` matches `pattern`, in which `*` is a wildcard.
fn has_word(text: &str, pattern: &str) -> bool {
    let Some((prefix, rest)) = pattern.split_once('*') else {
        return text.contains(pattern) && split_words(text).any(|word| word == pattern);
    };
    let (infixes, suffix) = rest.rsplit_once('*').unwrap_or(("", rest));
    split_words(text).any(|word| {
        word.strip_circumfix(prefix, suffix)
            .and_then(|middle| infixes.split('*').try_fold(middle, |rest, infix| Some(rest.split_once(infix)?.1)))
            .is_some()
    })
}
