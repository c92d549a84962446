//! [`Search`]: the builder and the entry points for running one query on one index.

mod count;
mod explain;
mod game_filter;
mod names;
mod notes;
mod order;
mod precomputed;
mod row_collector;
mod sort_bands;
mod sorted;
mod stream;

use std::{
    ops::ControlFlow,
    sync::{Mutex, PoisonError},
};

pub use explain::Explanation;
pub use names::NameCount;
pub(crate) use names::NameCounts;
pub use notes::{Findings, Note, NoteKind};

use crate::{
    Index, Key, Options, Query, Result, Sort,
    plan::{QueryPlan, TreeNode},
    search::{count::CountCollector, explain::ExplainCollector},
};

/// The data that the caller will read from the rows of a search. Omitting unused data makes the search faster. Start
/// from [`Projection::MINIMAL`] or [`Projection::ALL`] and set fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Projection {
    /// The ply of each step. If `false`, [`Row::plies`](crate::Row::plies) has only that of the last step.
    pub plies: bool,
    /// The headers. If `false`, they may be missing in an unindexed search.
    pub headers: bool,
    /// Clocks and evaluations. If `false`, they may be missing in an unindexed search.
    pub series: bool,
}

impl Projection {
    /// All data. This is the default of a search.
    pub const ALL: Projection = Projection { plies: true, headers: true, series: true };
    /// Only the game ID, the ply, the moves and the keys added with [`Search::show`].
    pub const MINIMAL: Projection = Projection { plies: false, headers: false, series: false };
}

/// A builder for a search. Each method that returns a result executes the search again.
///
/// Its rows are sampled, sorted, deduplicated, skipped and limited, in that order.
#[derive(Clone)]
#[must_use]
pub struct Search<'a> {
    pub(crate) index: &'a Index,
    pub(crate) query: &'a Query,
    pub(crate) options: Options,
    pub(crate) each: bool,
    pub(crate) variations: bool,
    skip: u64,
    limit: u64,
    projection: Projection,
    shown_keys: Vec<Key>,
    sort_keys: Vec<Sort>,
    distinct_key: Option<Key>,
    sample_size: Option<u32>,
}

impl Index {
    /// Creates a search for `query`. No data is read until a result is requested.
    pub fn search<'a>(&'a self, query: &'a Query) -> Search<'a> {
        Search::new(self, query)
    }
}

impl<'a> Search<'a> {
    pub(crate) fn new(index: &'a Index, query: &'a Query) -> Search<'a> {
        Search {
            index,
            query,
            options: Options::default(),
            each: false,
            variations: false,
            skip: query.tree.skip.unwrap_or(0),
            limit: query.tree.limit.unwrap_or(u64::MAX),
            projection: Projection::ALL,
            shown_keys: Vec::new(),
            sort_keys: Vec::new(),
            distinct_key: None,
            sample_size: None,
        }
    }

    /// Sets the threads, the deadline and the cancellation flag.
    pub fn options(self, options: Options) -> Search<'a> {
        Search { options, ..self }
    }

    /// Sets whether every moment at which a match ends is a row, instead of only the first of each game.
    pub fn each(self, each: bool) -> Search<'a> {
        Search { each, ..self }
    }

    /// Sets whether every line of each game tree is searched from the start of the game, instead of only the main line.
    ///
    /// A game still has one row, for its first line that matches, and with [`each`](Search::each) a node of the tree
    /// has one. A row describes its line as a game, and [shows](Search::show) the key `variation`, which names it.
    pub fn variations(self, variations: bool) -> Search<'a> {
        let search = Search { variations, ..self };
        if variations { search.show(Key::new_variation()) } else { search }
    }

    /// Omits the first `skip` rows.
    pub fn skip(self, skip: u64) -> Search<'a> {
        Search { skip, ..self }
    }

    /// Stops after `limit` rows.
    pub fn limit(self, limit: u64) -> Search<'a> {
        Search { limit, ..self }
    }

    /// The value set by [`limit`](Search::limit). The default is the limit of a Scoutfish query, or else `u64::MAX`.
    pub fn row_limit(&self) -> u64 {
        self.limit
    }

    /// Declares which data the caller will read from the rows.
    pub fn with_projection(self, projection: Projection) -> Search<'a> {
        Search { projection, ..self }
    }

    /// Adds the value of `key` to each row, unless a key with the same name was already added.
    pub fn show(mut self, key: Key) -> Search<'a> {
        if self.shown_keys.iter().all(|shown_key| shown_key.name() != key.name()) {
            self.shown_keys.push(key);
        }
        self
    }

    /// The keys added with [`show`](Search::show).
    pub fn shown_keys(&self) -> &[Key] {
        &self.shown_keys
    }

    /// Appends a sort key. Each key breaks the ties of the previous keys, and game order breaks the remaining ties.
    pub fn sort(mut self, sort: Sort) -> Search<'a> {
        self.sort_keys.push(sort);
        self
    }

    /// Keeps only the first row for each value of `key`.
    pub fn distinct(self, key: Key) -> Search<'a> {
        Search { distinct_key: Some(key), ..self }
    }

    /// With [`each`](Search::each), keeps at most `sample_size` moments of each game. The sample is deterministic.
    pub fn sample(self, sample_size: u32) -> Search<'a> {
        Search { sample_size: Some(sample_size), ..self }
    }

    /// Iterates over the shown keys, the sort keys and the distinct key.
    fn iter_keys(&self) -> impl Iterator<Item = &Key> {
        self.shown_keys.iter().chain(self.sort_keys.iter().map(|sort| &sort.by)).chain(&self.distinct_key)
    }

    pub(crate) fn build_plan(&self) -> Result<QueryPlan> {
        let mut plan = QueryPlan::new(self.query, self.each, self.index, &self.options)?;
        self.query.has_text_predicate.get_or_init(|| !plan.lowering.text_matchers.is_empty());
        if self.variations {
            plan.tree_node =
                Some(if self.query.tree.pattern.ends_with_move() { TreeNode::Move } else { TreeNode::Position });
        }
        Ok(plan)
    }

    /// Returns the number of rows.
    pub fn count(&self) -> Result<u64> {
        if self.distinct_key.is_some() || self.sample_size.is_some() {
            let mut row_count = 0;
            let minimal_search = Search {
                shown_keys: Vec::new(),
                sort_keys: Vec::new(),
                projection: Projection::MINIMAL,
                ..self.clone()
            };
            minimal_search.chunks(|rows| {
                row_count += rows.len() as u64;
                Ok(ControlFlow::Continue(()))
            })?;
            return Ok(row_count);
        }
        let max_match_count = self.skip.saturating_add(self.limit);
        let (mut match_count, remaining_index) = self.read_precomputed_count()?;
        self.build_plan()?.execute(&remaining_index, &self.options, &CountCollector, |partial_count| {
            match_count += partial_count;
            Ok(if match_count < max_match_count { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
        })?;
        Ok(match_count.min(max_match_count).saturating_sub(self.skip))
    }

    /// Executes the search and reports its plan: the plan for returning rows if `for_rows` is set, or else for a count.
    pub fn explain(&self, for_rows: bool) -> Result<Explanation> {
        let plan = self.build_plan()?;
        let collector = ExplainCollector { is_for_rows: for_rows, explanation: Mutex::default() };
        let (precomputed_count, remaining_index) =
            if for_rows { (0, self.index.clone()) } else { self.read_precomputed_count()? };
        let mut match_count = precomputed_count;
        plan.execute(&remaining_index, &self.options, &collector, |partial_count| {
            match_count += partial_count;
            Ok(ControlFlow::Continue(()))
        })?;
        let explanation = collector.explanation.into_inner().unwrap_or_else(PoisonError::into_inner);
        Ok(Explanation {
            game_count: self.index.game_count().unwrap_or(explanation.game_count),
            precomputed_match_count: precomputed_count,
            match_count,
            ..explanation
        })
    }
}
