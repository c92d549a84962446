//! Looks up the text values of a query in the dictionaries of a segment.

use std::collections::BTreeSet;

use aixq_grammar::{TextField, TextPredicate};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::{
    coverage::{DataKind, DataName, format_field},
    suggestions::Suggestions,
};
use crate::{
    Options, Result,
    game::text::{UmlautSpelling, append_normalized, normalize_spelling},
    plan::text::TextMatcher,
    search::names::NameCounts,
    segment::{SegmentReader, is_player_field},
};

/// This many values get a lookup of their own. For the rest, only their existence is checked.
const MAX_INSPECTED_VALUE_COUNT: usize = 8;

/// What is known about one text value of a query.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct ValueFindings {
    /// The value as written in the query.
    pub value: String,
    /// The headers or tags that it is compared with.
    pub fields: Vec<String>,
    pub is_word_match: bool,
    /// Whether the value is compared with the names of players.
    pub is_name: bool,
    pub is_found: bool,
    /// The matching names. Empty unless the value selects one player.
    pub spellings: NameCounts,
    /// The data that some game of `spellings` has.
    pub available_data: BTreeSet<DataName>,
    pub suggestions: Suggestions,
}

impl ValueFindings {
    pub fn merge(&mut self, other: ValueFindings) {
        self.is_found |= other.is_found;
        self.spellings.merge(other.spellings);
        self.available_data.extend(other.available_data);
        self.suggestions.merge(other.suggestions);
    }
}

/// One query value, with a matcher for each field. `player` and `flipcolor` look up one value in two fields.
struct ValueLookup {
    value: String,
    is_word_match: bool,
    /// Whether the value occurs other than after `!=`, and has no wildcard.
    is_selection: bool,
    matchers: Vec<TextMatcher>,
}

/// The distinct text values of a query.
pub(super) struct ValueLookups(Vec<ValueLookup>);

impl ValueLookups {
    pub fn new(text_matchers: &[TextMatcher]) -> ValueLookups {
        let mut lookups = Vec::new();
        let mut lookup_indices = HashMap::default();
        for matcher @ TextMatcher { field, condition, .. } in text_matchers {
            let is_word_match = matches!(condition, TextPredicate::Words(_));
            for value in matcher.list_operands() {
                let index = *lookup_indices.entry((value, is_word_match)).or_insert_with(|| {
                    let value = value.clone();
                    lookups.push(ValueLookup { value, is_word_match, is_selection: false, matchers: Vec::new() });
                    lookups.len() - 1
                });
                let lookup = &mut lookups[index];
                lookup.is_selection |= !matches!(condition, TextPredicate::Differs(_)) && !value.contains('*');
                if lookup.matchers.iter().all(|matcher| matcher.field != *field) {
                    let condition =
                        if is_word_match { condition.clone() } else { TextPredicate::OneOf(vec![value.clone()]) };
                    lookup.matchers.push(TextMatcher::new(field, &condition));
                }
            }
        }
        ValueLookups(lookups)
    }

    /// Returns the findings for an index without games.
    pub fn list_empty_findings(&self) -> Vec<ValueFindings> {
        let describe_lookup = |lookup: &ValueLookup| ValueFindings {
            value: lookup.value.clone(),
            fields: lookup.matchers.iter().map(|matcher| format_field(&matcher.field)).collect(),
            is_word_match: lookup.is_word_match,
            is_name: lookup.matchers.iter().all(|matcher| is_player_field(&matcher.field)),
            ..ValueFindings::default()
        };
        self.0.iter().map(describe_lookup).collect()
    }

    /// Returns the findings for each value. Those for a player include which of `data_kinds` their games have.
    pub fn inspect_segment(
        &self,
        segment: &SegmentReader,
        data_kinds: &[&DataKind],
        options: &Options,
    ) -> Result<Vec<ValueFindings>> {
        let mut findings = vec![ValueFindings::default(); self.0.len()];
        let mut exact_values = HashMap::<&TextField, HashMap<String, Vec<usize>>>::default();
        for (index, lookup) in self.0.iter().enumerate() {
            options.check_interrupted()?;
            let is_inspected = index < MAX_INSPECTED_VALUE_COUNT;
            for matcher in &lookup.matchers {
                if !is_inspected && !lookup.is_word_match && segment.open_aliases(&matcher.field)?.is_none() {
                    let field_values = exact_values.entry(&matcher.field).or_default();
                    for spelling in UmlautSpelling::ALL {
                        field_values.entry(normalize_spelling(&lookup.value, spelling)).or_default().push(index);
                    }
                    continue;
                }
                let column = segment.open_field_column(&matcher.field)?;
                let entry_indices = segment.find_matching_entries(matcher, &column)?;
                let findings = &mut findings[index];
                findings.is_found |= !entry_indices.is_empty();
                if is_inspected && lookup.is_selection && is_player_field(&matcher.field) {
                    findings.spellings.add_entries(segment, &matcher.field, &entry_indices)?;
                    for kind in data_kinds.iter().filter(|_| !entry_indices.is_empty()) {
                        let name = kind.to_name();
                        if !findings.available_data.contains(&name)
                            && kind.occurs_with(segment, &column, &entry_indices)?
                        {
                            findings.available_data.insert(name);
                        }
                    }
                }
            }
        }
        for (field, values) in exact_values {
            find_exact_values(segment, field, values, |index| findings[index].is_found = true)?;
        }
        Ok(findings)
    }

    /// Returns the values in `segment` that are nearest to the value at `index`.
    pub fn suggest_values(&self, index: usize, segment: &SegmentReader) -> Result<Suggestions> {
        let mut suggestions = Suggestions::default();
        for matcher in &self.0[index].matchers {
            suggestions.merge(Suggestions::new(&self.0[index].value, matcher, segment)?);
        }
        Ok(suggestions)
    }
}

/// Scans the dictionary of `field` once for all of `pending_values`, which maps a normalized value to lookup indices.
/// Calls `on_found` with the indices of the values that occur.
fn find_exact_values(
    segment: &SegmentReader,
    field: &TextField,
    mut pending_values: HashMap<String, Vec<usize>>,
    mut on_found: impl FnMut(usize),
) -> Result<()> {
    let matcher = TextMatcher::new(field, &TextPredicate::Present);
    let entries = segment.open_field_column(field)?.dictionary.iter_texts()?;
    let mut texts = entries.filter_map(|entry| matcher.extract_value(entry));
    let mut buffer = String::new();
    while let Some(text) = texts.next().filter(|_| !pending_values.is_empty()) {
        for &spelling in &UmlautSpelling::ALL[..1 + usize::from(!text.is_ascii())] {
            buffer.clear();
            append_normalized(text, spelling, &mut buffer);
            pending_values.remove(&buffer).into_iter().flatten().for_each(&mut on_found);
        }
    }
    Ok(())
}
