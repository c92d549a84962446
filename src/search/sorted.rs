//! Top-k sorting of rows, where k is `skip + limit`. Rows that cannot be among the first k are discarded early.

use std::{cmp::Ordering, mem::take, sync::Arc};

use super::order::{OrderValues, sort_and_deduplicate};
use crate::{
    Cell, Index, Result, Rows, Search, SegmentOptions,
    game::Game,
    rows::RowEntry,
    segment::{GameId, SegmentReader},
};

const ROWS_PER_CHUNK: usize = 1024;

/// The game of a row.
enum GameRef {
    Indexed(Arc<SegmentReader>, GameId),
    /// A copy from an unindexed search, so that one game does not keep its temporary segment in memory.
    Owned(Box<Game>),
}

struct SortEntry {
    /// The value of the first sort key. It is stored inline because it decides nearly all comparisons.
    primary_value: Cell<'static>,
    game_id: u64,
    ply: u32,
    game: GameRef,
    step_plies: Vec<u32>,
    /// The values of the remaining sort keys, of the distinct key and of the shown keys, in that order.
    cells: Vec<Cell<'static>>,
}

impl OrderValues for SortEntry {
    #[inline]
    fn get_value(&self, key_index: usize) -> &Cell<'_> {
        key_index.checked_sub(1).map_or(&self.primary_value, |cell_index| &self.cells[cell_index])
    }
}

pub(super) struct TopKSorter<'a> {
    search: &'a Search<'a>,
    entries: Vec<SortEntry>,
    /// `skip + limit`.
    capacity: usize,
    /// The `primary_value` of the last entry, once pruning has left `capacity` entries.
    threshold: Option<Cell<'static>>,
    len_after_pruning: usize,
    shown_key_names: Option<Arc<[String]>>,
}

impl<'a> TopKSorter<'a> {
    pub fn new(search: &'a Search<'a>) -> TopKSorter<'a> {
        let capacity = usize::try_from(search.skip.saturating_add(search.limit)).unwrap_or(usize::MAX);
        TopKSorter {
            search,
            entries: Vec::new(),
            capacity,
            threshold: None,
            len_after_pruning: 0,
            shown_key_names: None,
        }
    }

    /// Adds a chunk of rows. Chunks must be added in game order.
    pub fn add_rows(&mut self, mut rows: Rows) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        let mut columns = take(&mut rows.key_columns);
        columns.rotate_left(self.search.shown_keys.len());
        let primary_values = columns.remove(0);
        let sort_keys = &self.search.sort_keys;
        // A row that ties with `threshold` sorts after the earlier row, unless another sort key can break the tie.
        let min_rejected_order = if sort_keys.len() == 1 { Ordering::Equal } else { Ordering::Greater };
        for (row_index, (row, primary_value)) in rows.iter().zip(primary_values).enumerate() {
            if let Some(threshold) = &self.threshold
                && primary_value.compare_missing_last(threshold, sort_keys[0].descending) >= min_rejected_order
            {
                continue;
            }
            let game = match self.search.index.segment_set() {
                Some(_) => GameRef::Indexed(rows.segments[0].segment.clone(), rows.entries[row_index].game_id),
                None => GameRef::Owned(Box::new(row.to_game()?)),
            };
            let step_plies = rows.step_plies.get(row_index).cloned().unwrap_or_default();
            let cells = columns.iter_mut().map(|column| take(&mut column[row_index])).collect();
            self.entries.push(SortEntry {
                primary_value,
                game_id: row.game(),
                ply: row.ply(),
                game,
                step_plies,
                cells,
            });
            let can_prune = self.entries.len() > self.capacity || self.search.distinct_key.is_some();
            if can_prune && self.entries.len() >= 2 * self.len_after_pruning + 64 {
                self.prune_entries();
            }
        }
        self.shown_key_names = rows.shown_key_names;
        Ok(())
    }

    /// Sorts and deduplicates the entries, truncates them to `capacity`, and updates `threshold`.
    fn prune_entries(&mut self) {
        sort_and_deduplicate(&mut self.entries, &self.search.sort_keys, self.search.distinct_key.as_ref());
        self.entries.truncate(self.capacity);
        self.len_after_pruning = self.entries.len();
        let is_full = self.entries.len() == self.capacity;
        self.threshold = self.entries.last().filter(|_| is_full).map(|entry| entry.primary_value.clone());
    }

    /// Whether the rows so far fill the result, so that rows that sort after all of them are not needed.
    pub fn is_full(&mut self) -> bool {
        self.prune_entries();
        self.entries.len() == self.capacity
    }

    pub fn into_sorted_rows(mut self) -> SortedRows {
        self.prune_entries();
        self.entries.drain(..self.search.skip.min(self.entries.len() as u64) as usize);
        SortedRows { entries: self.entries, shown_key_names: self.shown_key_names }
    }
}

/// The final rows, after `skip` and `limit` have been applied.
pub(super) struct SortedRows {
    entries: Vec<SortEntry>,
    shown_key_names: Option<Arc<[String]>>,
}

impl SortedRows {
    pub fn chunk_count(&self) -> usize {
        self.entries.len().div_ceil(ROWS_PER_CHUNK)
    }

    pub fn build_chunk(&self, chunk_index: usize) -> Result<Rows> {
        let start = ROWS_PER_CHUNK * chunk_index;
        let entries = &self.entries[start..self.entries.len().min(start + ROWS_PER_CHUNK)];
        // Rows refer to segments, so the owned games are written to a temporary in-memory index.
        let owned_games = entries
            .iter()
            .filter_map(|entry| if let GameRef::Owned(game) = &entry.game { Some(&**game) } else { None });
        let temporary_index =
            Index::from_games(owned_games, SegmentOptions { build_posting_lists: false, ..SegmentOptions::default() })?;
        let mut owned_locations = temporary_index
            .segment_set()
            .into_iter()
            .flat_map(|segments| &segments.segments)
            .flat_map(|(_, segment)| (0..segment.game_count() as GameId).map(move |id| (segment, id)));
        let mut rows = Rows::default();
        for entry in entries {
            let location = match &entry.game {
                GameRef::Indexed(segment, id) => Some((segment, *id)),
                GameRef::Owned(_) => owned_locations.next(),
            };
            let row_entry = location.map(|(segment, id)| RowEntry {
                segment_index: rows.register_segment(0, segment),
                game_id: id,
                ply: entry.ply,
            });
            rows.entries.extend(row_entry);
        }
        rows.game_ids = entries.iter().map(|entry| entry.game_id).collect();
        rows.step_plies =
            entries.iter().map(|entry| entry.step_plies.clone()).filter(|plies| !plies.is_empty()).collect();
        let shown_key_count = self.shown_key_names.as_deref().unwrap_or_default().len();
        rows.key_columns = (0..shown_key_count)
            .map(|key_index| {
                entries
                    .iter()
                    .map(|entry| entry.cells[entry.cells.len() - shown_key_count + key_index].clone())
                    .collect()
            })
            .collect();
        rows.shown_key_names.clone_from(&self.shown_key_names);
        Ok(rows)
    }
}
