//! Notes: remarks that explain a result, such as a misspelled name or a header that no game has.

mod coverage;
mod findings;
mod note;
mod suggestions;
mod values;

use std::collections::BTreeSet;

use coverage::DataKind;
pub use findings::Findings;
use findings::MAX_NOTES_PER_KIND;
pub use note::{Note, NoteKind};
use values::ValueLookups;

use crate::{Index, Options, Query, Result, Search, key::Perspectives, segment::SegmentReader};

impl Index {
    /// Returns the findings on `filter`, the game filter of an operation whose result has `game_count` games.
    pub fn collect_filter_findings(
        &self,
        filter: Option<&Query>,
        game_count: u64,
        options: &Options,
    ) -> Result<Findings> {
        let collect = |filter| self.search(filter).options(options.clone()).collect_findings(game_count);
        filter.map_or_else(|| Ok(Findings::default()), collect)
    }
}

impl Search<'_> {
    /// Returns the notes on this search, given that it has `match_count` matches. Only whether that is 0 matters.
    ///
    /// Notes need a second pass over an unindexed file, so there a search with matches gets none.
    ///
    /// ```
    /// use aixq::{Index, NoteKind, Query};
    ///
    /// let index = Index::open("sample/classics.parquet")?;
    /// let query = Query::parse(r#"white ~ "Morhpy""#)?;
    /// let search = index.search(&query);
    /// let notes = search.find_notes(search.count()?)?;
    /// assert_eq!(notes[0].kind, NoteKind::UnknownValue);
    /// assert_eq!(notes[0].message, r#"no game has "Morhpy" as white; did you mean "Morphy, Paul"?"#);
    /// # Ok::<(), aixq::Error>(())
    /// ```
    pub fn find_notes(&self, match_count: u64) -> Result<Vec<Note>> {
        Ok(self.collect_findings(match_count)?.into_notes())
    }

    /// Like [`find_notes`](Search::find_notes), but returns a partial result to be [merged](Findings::merge) with those
    /// of other indexes. `match_count` is that of all the indexes.
    pub fn collect_findings(&self, match_count: u64) -> Result<Findings> {
        let has_matches = match_count > 0;
        let has_no_subject = self.query.has_text_predicate.get() == Some(&false) && self.iter_keys().next().is_none();
        if has_matches && (self.index.segment_set().is_none() || has_no_subject) {
            return Ok(Findings::default());
        }
        let mut plan = self.build_plan()?;
        for perspective in Perspectives::new(&plan).list_all() {
            self.iter_keys().try_for_each(|key| key.compile_reader(&mut plan, perspective).map(drop))?;
        }
        let lowering = plan.lowering;
        let lookups = ValueLookups::new(&lowering.text_matchers);
        let data_kinds = DataKind::list_required(&lowering, match_count);
        if lowering.text_matchers.is_empty() && data_kinds.is_empty() {
            return Ok(Findings::default());
        }
        // With matches, only clocks and evaluations justify a scan of a player's games.
        let player_data_kinds = Vec::from_iter(data_kinds.iter().filter(|kind| !has_matches || kind.is_series()));
        let inspect_segment = |segment: &SegmentReader| {
            self.options.check_interrupted()?;
            let mut available_data = BTreeSet::new();
            for kind in &data_kinds {
                available_data.extend(kind.occurs_in(segment)?.then(|| kind.to_name()));
            }
            let segment_data_kinds = player_data_kinds.iter().filter(|kind| available_data.contains(&kind.to_name()));
            let segment_data_kinds = Vec::from_iter(segment_data_kinds.copied());
            let values = lookups.inspect_segment(segment, &segment_data_kinds, &self.options)?;
            Ok(Findings { values, available_data, has_games: segment.game_count() > 0, ..Findings::default() })
        };
        let mut findings = Findings {
            values: lookups.list_empty_findings(),
            required_data: data_kinds.iter().map(DataKind::to_name).collect(),
            required_player_data: player_data_kinds.iter().map(|kind| kind.to_name()).collect(),
            ..Findings::default()
        };
        let read_options = &lowering.read_options;
        self.index.map_segments(read_options, &self.options, inspect_segment, |other| findings.merge(other))?;

        let unknown_indices = (0..findings.values.len()).filter(|&index| !findings.values[index].is_found);
        let unknown_indices = Vec::from_iter(unknown_indices.take(MAX_NOTES_PER_KIND));
        if !unknown_indices.is_empty() {
            let suggest_values = |segment: &SegmentReader| {
                self.options.check_interrupted()?;
                unknown_indices.iter().map(|&index| lookups.suggest_values(index, segment)).collect::<Result<Vec<_>>>()
            };
            self.index.map_segments(read_options, &self.options, suggest_values, |suggestions| {
                for (&index, suggestions) in unknown_indices.iter().zip(suggestions) {
                    findings.values[index].suggestions.merge(suggestions);
                }
            })?;
        }
        Ok(findings)
    }
}
