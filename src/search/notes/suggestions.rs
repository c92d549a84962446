//! Suggests existing values that are similar to a misspelled one.

use serde::{Deserialize, Serialize};

use crate::{
    Result,
    game::text::{normalize_text, normalize_text_into, split_words},
    plan::text::TextMatcher,
    search::names::NameCounts,
    segment::{SegmentReader, is_player_field},
};

const MAX_COMPARED_WORD_COUNT: usize = 8;

/// The existing values with the smallest edit distance.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Suggestions {
    /// `None` if `values` is empty.
    pub edit_distance: Option<usize>,
    /// The game counts are 0 unless the values are names of players.
    pub values: NameCounts,
}

impl Suggestions {
    /// Finds the values of the field of `matcher` in `segment` that are nearest to `value`.
    pub fn new(value: &str, matcher: &TextMatcher, segment: &SegmentReader) -> Result<Suggestions> {
        let normalized_value = normalize_text(value);
        let query_words = Vec::from_iter(split_words(&normalized_value).take(MAX_COMPARED_WORD_COUNT));
        let dictionary = segment.open_field_column(&matcher.field)?.dictionary;
        let resolve_name = segment.create_name_resolver(&matcher.field)?;
        let mut suggestions = Suggestions::default();
        let mut entry_indices = Vec::new();
        let mut buffer = String::new();
        for (index, entry) in dictionary.iter_texts()?.enumerate().take_while(|_| !query_words.is_empty()) {
            let Some(text) = matcher.extract_value(entry) else { continue };
            let name = resolve_name(text)?;
            let distances = [text].into_iter().chain((name != text).then_some(name)).filter_map(|spelling| {
                normalize_text_into(spelling, &mut buffer);
                compute_edit_distance(&query_words, &buffer)
            });
            let Some(distance) = distances.min() else { continue };
            if suggestions.edit_distance.is_none_or(|min_distance| distance < min_distance) {
                suggestions.edit_distance = Some(distance);
                entry_indices.clear();
            }
            entry_indices.extend((suggestions.edit_distance == Some(distance)).then_some(index));
        }
        if is_player_field(&matcher.field) {
            suggestions.values.add_entries(segment, &matcher.field, &entry_indices)?;
        } else {
            for index in entry_indices {
                suggestions.values.add(matcher.extract_value(dictionary.get_text(index)?).unwrap_or_default(), 0);
            }
        }
        Ok(suggestions)
    }

    pub fn merge(&mut self, other: Suggestions) {
        if other.edit_distance == self.edit_distance {
            self.values.merge(other.values);
        } else if other.edit_distance.unwrap_or(usize::MAX) < self.edit_distance.unwrap_or(usize::MAX) {
            *self = other;
        }
    }
}

/// Sums, over `query_words`, the edit distance to the closest word of `text`. Returns `None` if a distance exceeds one
/// edit for every 3 bytes of the query word, or 3 edits.
fn compute_edit_distance(query_words: &[&str], text: &str) -> Option<usize> {
    // Initials alone would make every name with that letter a suggestion.
    let has_similar_word = || query_words.iter().any(|query_word| find_min_distance(query_word, text, 2).is_some());
    let distance = query_words.iter().map(|query_word| find_min_distance(query_word, text, 1)).sum::<Option<usize>>();
    distance.filter(|&distance| distance == 0 || has_similar_word())
}

/// Returns the edit distance from `query_word` to the closest word of `text` that has at least `min_len` bytes.
fn find_min_distance(query_word: &str, text: &str, min_len: usize) -> Option<usize> {
    let max_distance = (query_word.len() / 3).min(3);
    let compute_distance = |word: &str| match word.len().abs_diff(query_word.len()) {
        // A truncated name in the query, or an initial in the text, counts as one edit.
        1.. if query_word.len() >= 3 && word.starts_with(query_word)
            || word.len() == 1 && query_word.starts_with(word) =>
        {
            1
        }
        length_difference if length_difference > max_distance => usize::MAX,
        _ => strsim::osa_distance(query_word, word),
    };
    split_words(text)
        .filter(|word| word.len() >= min_len)
        .map(compute_distance)
        .min()
        .filter(|&distance| distance <= max_distance)
}
