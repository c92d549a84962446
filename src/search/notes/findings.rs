//! The mergeable facts from which notes are built, and the wording of the notes.

use std::collections::BTreeSet;

use aixq_grammar::sanitize_for_terminal;
use serde::{Deserialize, Serialize};

use super::{
    coverage::DataName,
    note::{Note, NoteKind},
    values::ValueFindings,
};
use crate::{cell::format_count, search::names::NameCount};

/// The maximum number of values that get a note of one kind.
pub(super) const MAX_NOTES_PER_KIND: usize = 5;
const MAX_SUGGESTION_COUNT: usize = 3;
const MAX_LISTED_SPELLING_COUNT: usize = 5;

/// The facts from which the [`Note`]s on one search are built. It can be serialized between machines that run the same
/// version.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Findings {
    /// One for each distinct text value of the query, in the same order for every index.
    pub(super) values: Vec<ValueFindings>,
    /// The data that was looked for in all games.
    pub(super) required_data: Vec<DataName>,
    /// The data that was looked for in the games of each player.
    pub(super) required_player_data: Vec<DataName>,
    pub(super) available_data: BTreeSet<DataName>,
    pub(super) has_games: bool,
}

impl Findings {
    /// Adds the findings of the same search in another index.
    pub fn merge(&mut self, other: Findings) {
        self.values.iter_mut().zip(other.values).for_each(|(value, other_value)| value.merge(other_value));
        self.available_data.extend(other.available_data);
        self.has_games |= other.has_games;
    }

    /// Builds the notes.
    pub fn into_notes(self) -> Vec<Note> {
        let is_missing = |data: &DataName| self.required_data.contains(data) && !self.available_data.contains(data);
        let missing_data = self.required_data.iter().filter(|data| self.has_games && is_missing(data));
        let mut notes = Vec::from_iter(missing_data.map(|data| describe_missing_data("no game", data)));

        // The absence of a whole header already explains that of its values.
        let has_field = |field: &String| !self.has_games || !is_missing(&DataName::Header(field.clone()));
        let unknown_values = self.values.iter().filter(|value| !value.is_found && value.fields.iter().any(has_field));
        notes.extend(unknown_values.take(MAX_NOTES_PER_KIND).map(describe_unknown_value));

        let players = self.values.iter().filter(|value| !value.spellings.0.is_empty());
        for player in players.take(MAX_NOTES_PER_KIND) {
            notes.extend((player.spellings.0.len() > 1).then(|| describe_spellings(player)));
            let subject = format!("no game with {} as {}", quote_text(&player.value), player.fields.join(" or "));
            let required_data = self.required_player_data.iter();
            let missing_data = required_data.filter(|data| !is_missing(data) && !player.available_data.contains(data));
            notes.extend(missing_data.map(|data| describe_missing_data(&subject, data)));
        }
        notes
    }
}

fn quote_text(text: &str) -> String {
    format!("\"{text}\"")
}

fn build_note(kind: NoteKind, message: &str, names: Vec<NameCount>) -> Note {
    Note { kind, message: sanitize_for_terminal(message), names }
}

/// `subject` is the start of the sentence, such as "no game".
fn describe_missing_data(subject: &str, data: &DataName) -> Note {
    let message = match data {
        DataName::Clocks => format!("{subject} has clocks; add a source that records them, such as Lichess games"),
        DataName::Evaluations => {
            format!("{subject} has evaluations; analyze the games with an engine, or add a source that records them")
        }
        DataName::Header(name) => {
            let remedy = match name.as_str() {
                "opening" | "eco" => "use `opening_name`, which is derived from the moves",
                "tournament" => "`event` names the tournament of a game that is not from Lichess",
                "utc_timestamp" | "hour" | "weekday" => "it needs a time of day, which `date` and `year` do not",
                "speed" | "time_initial" | "time_increment" => "it needs games with a TimeControl tag",
                _ => "remove it from the request, or add games that have it",
            };
            format!("{subject} has `{name}`; {remedy}")
        }
    };
    build_note(NoteKind::MissingData, &message, Vec::new())
}

fn describe_unknown_value(value: &ValueFindings) -> Note {
    let mut message = format!("no game has {} as {}", quote_text(&value.value), value.fields.join(" or "));
    let mut suggestions = value.suggestions.values.list_most_frequent(usize::MAX);
    suggestions.sort_by_key(|suggestion| (std::cmp::Reverse(suggestion.games), suggestion.name.len()));
    suggestions.truncate(MAX_SUGGESTION_COUNT);
    if !value.is_word_match && value.suggestions.edit_distance == Some(0) {
        message += "; `=` compares the whole text, so use `~` to match its words";
    }
    if !suggestions.is_empty() {
        let texts = Vec::from_iter(suggestions.iter().map(|suggestion| quote_text(&suggestion.name)));
        message += &format!("; did you mean {}?", texts.join(" or "));
    }
    suggestions.retain(|_| value.is_name);
    build_note(NoteKind::UnknownValue, &message, suggestions)
}

fn describe_spellings(player: &ValueFindings) -> Note {
    let names = player.spellings.list_most_frequent(MAX_LISTED_SPELLING_COUNT);
    let name_count = player.spellings.0.len();
    let format_name = |name: &NameCount| format!("{} ({})", quote_text(&name.name), format_count(name.games, "game"));
    let mut items = Vec::from_iter(names.iter().map(format_name));
    items.extend((name_count > names.len()).then(|| format!("and {} more", name_count - names.len())));
    let message = format!(
        "{} as {} matches {}: {}",
        quote_text(&player.value),
        player.fields.join(" or "),
        format_count(name_count as u64, "name"),
        items.join(", ")
    );
    build_note(NoteKind::Spellings, &message, names)
}
