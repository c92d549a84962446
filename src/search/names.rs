//! The names of players with their game counts, and the completion of a partly typed name.

use std::{cmp::Reverse, collections::BTreeMap, ops::ControlFlow};

use aixq_grammar::{TextField, TextHeader, TextPredicate};
use serde::{Deserialize, Serialize};

use crate::{
    Index, Options, Result,
    exec::{scheduler, unindexed},
    index::Store,
    plan::text::TextMatcher,
    segment::SegmentReader,
    source::{Field, ReadOptions},
};

const NAME_HEADERS: [TextHeader; 2] = [TextHeader::White, TextHeader::Black];

/// One spelling of a player's name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct NameCount {
    /// The name.
    pub name: String,
    /// The number of games with this name.
    pub games: u64,
}

/// Game counts by name.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct NameCounts(pub BTreeMap<String, u64>);

impl NameCounts {
    pub fn add(&mut self, name: &str, game_count: u64) {
        match self.0.get_mut(name) {
            Some(sum) => *sum += game_count,
            None => drop(self.0.insert(name.into(), game_count)),
        }
    }

    /// Adds the dictionary entries of `field` at `entry_indices`, under their canonical names.
    pub fn add_entries(&mut self, segment: &SegmentReader, field: &TextField, entry_indices: &[usize]) -> Result<()> {
        let column = segment.open_field_column(field)?;
        let resolve_name = segment.create_name_resolver(field)?;
        for (&index, game_count) in entry_indices.iter().zip(segment.count_entry_games(&column, entry_indices)?) {
            self.add(resolve_name(column.dictionary.get_text(index)?)?, game_count);
        }
        Ok(())
    }

    pub fn merge(&mut self, other: NameCounts) {
        other.0.into_iter().for_each(|(name, game_count)| *self.0.entry(name).or_default() += game_count);
    }

    /// Returns at most `limit` names, in descending order of game count and then in ascending order of name.
    pub fn list_most_frequent(&self, limit: usize) -> Vec<NameCount> {
        let mut entries = Vec::from_iter(&self.0);
        entries.sort_by_key(|&(_, game_count)| Reverse(game_count));
        entries.into_iter().take(limit).map(|(name, &games)| NameCount { name: name.clone(), games }).collect()
    }
}

impl Index {
    /// Returns the `limit` names with the most games among those that match `prefix` as `player ~` does, with its last
    /// word possibly incomplete.
    ///
    /// ```
    /// let index = aixq::Index::open("sample/classics.parquet")?;
    /// assert_eq!(index.complete_name("paul mor", 10, &Default::default())?[0].name, "Morphy, Paul");
    /// # Ok::<(), aixq::Error>(())
    /// ```
    pub fn complete_name(&self, prefix: &str, limit: usize, options: &Options) -> Result<Vec<NameCount>> {
        // An abbreviated first name stands only for a word without `*`.
        let has_several_words = prefix.contains(|character: char| !character.is_alphanumeric());
        let patterns = [format!("{prefix}*")].into_iter().chain(has_several_words.then(|| prefix.into()));
        let conditions = Vec::from_iter(patterns.map(TextPredicate::Words));
        let count_names = |segment: &SegmentReader| {
            options.check_interrupted()?;
            let mut counts = NameCounts::default();
            for field in NAME_HEADERS.map(TextField::Header) {
                let column = segment.open_field_column(&field)?;
                let mut entry_indices = Vec::new();
                for condition in &conditions {
                    entry_indices.extend(segment.find_matching_entries(&TextMatcher::new(&field, condition), &column)?);
                }
                entry_indices.sort_unstable();
                entry_indices.dedup();
                counts.add_entries(segment, &field, &entry_indices)?;
            }
            Ok(counts)
        };
        let headers = Some(NAME_HEADERS.map(Field::Text).into());
        let read_options = ReadOptions { headers, clocks: false, evaluations: false, strict: false };
        let mut counts = NameCounts::default();
        self.map_segments(&read_options, options, count_names, |segment_counts| counts.merge(segment_counts))?;
        Ok(counts.list_most_frequent(limit))
    }

    /// Calls `map` with each segment, on any thread, and `consume` with the outputs in order. An unindexed file is read
    /// with `read_options`, and its invalid games are not reported.
    pub(super) fn map_segments<T: Send>(
        &self,
        read_options: &ReadOptions,
        options: &Options,
        map: impl Fn(&SegmentReader) -> Result<T> + Sync,
        mut consume: impl FnMut(T),
    ) -> Result<()> {
        let mut consume = |output| {
            consume(output);
            Ok(ControlFlow::Continue(()))
        };
        let flow = match &self.0 {
            Store::Segments(set) => {
                let run_task = |index: usize| map(&set.segments[index].1);
                scheduler::run_tasks(options, set.segments.len(), &|index| Ok(vec![index]), &run_task, &mut consume)
            }
            Store::File(input) => {
                let options = Options { on_skipped: None, on_warning: None, ..options.clone() };
                unindexed::for_each_segment(input, read_options, &options, |_, segment| consume(map(&segment)?))
            }
        };
        flow.map(drop)
    }
}
