//! The storage of a batch of rows.

use std::sync::{Arc, Mutex, OnceLock};

use crate::{
    Cell, Result,
    game::Chessboard,
    segment::{GameId, GameReader, SegmentReader},
};

/// A batch of result rows, in result order. It keeps their segments alive, even if the index is modified or dropped.
///
/// It serializes as a list of [`Row`](crate::Row)s.
#[derive(Default)]
pub struct Rows {
    pub(crate) entries: Vec<RowEntry>,
    pub(crate) segments: Vec<LazyGameReader>,
    /// The plies of each row's steps. Empty if each row has a single step, at its own ply.
    pub(crate) step_plies: Vec<Vec<u32>>,
    /// The index-wide game ID of each row. Empty if it is the segment's base game ID plus the entry's `game_id`.
    pub(crate) game_ids: Vec<u64>,
    /// For each key, its value in each row: first the shown keys, then the keys that are only used for sorting.
    pub(crate) key_columns: Vec<Vec<Cell<'static>>>,
    pub(crate) shown_key_names: Option<Arc<[String]>>,
    /// The most recently computed position, from which a later row of the same game resumes the replay.
    pub(super) cursor: Mutex<Option<(RowEntry, Chessboard)>>,
}

#[derive(Clone, Copy)]
pub(crate) struct RowEntry {
    pub segment_index: u32,
    pub game_id: GameId,
    pub ply: u32,
}

/// A segment whose columns are opened lazily, on the first read.
pub(crate) struct LazyGameReader {
    pub base_game_id: u64,
    pub segment: Arc<SegmentReader>,
    game_reader: OnceLock<Box<OwnedGameReader>>,
}

self_cell::self_cell! {
    struct OwnedGameReader {
        owner: Arc<SegmentReader>,
        #[covariant]
        dependent: GameReader,
    }
}

impl LazyGameReader {
    #[inline]
    pub(super) fn get_game_reader(&self) -> Result<&GameReader<'_>> {
        self.game_reader.get().map_or_else(|| self.open_game_reader(), |game_reader| Ok(game_reader.borrow_dependent()))
    }

    #[cold]
    fn open_game_reader(&self) -> Result<&GameReader<'_>> {
        let game_reader = OwnedGameReader::try_new(self.segment.clone(), |segment| segment.open_game_reader())?;
        Ok(self.game_reader.get_or_init(|| Box::new(game_reader)).borrow_dependent())
    }
}

impl Rows {
    /// The number of rows.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Returns the index of `segment` in `segments`, appending it if it is absent.
    pub(crate) fn register_segment(&mut self, base_game_id: u64, segment: &Arc<SegmentReader>) -> u32 {
        let existing_index = self.segments.iter().rposition(|reader| Arc::ptr_eq(&reader.segment, segment));
        existing_index.unwrap_or_else(|| {
            self.segments.push(LazyGameReader { base_game_id, segment: segment.clone(), game_reader: OnceLock::new() });
            self.segments.len() - 1
        }) as u32
    }

    /// Keeps the rows whose index satisfies `predicate`.
    pub(crate) fn retain(&mut self, predicate: impl Fn(usize) -> bool) {
        fn retain_by_index<T>(values: &mut Vec<T>, predicate: &impl Fn(usize) -> bool) {
            let mut indices = 0..;
            values.retain(|_| indices.next().is_some_and(predicate));
        }
        retain_by_index(&mut self.entries, &predicate);
        retain_by_index(&mut self.step_plies, &predicate);
        retain_by_index(&mut self.game_ids, &predicate);
        self.key_columns.iter_mut().for_each(|cells| retain_by_index(cells, &predicate));
    }

    /// Fills `game_ids` if it is empty.
    fn store_game_ids(&mut self) {
        let get_game_id =
            |entry: &RowEntry| self.segments[entry.segment_index as usize].base_game_id + u64::from(entry.game_id);
        if self.game_ids.is_empty() {
            self.game_ids = self.entries.iter().map(get_game_id).collect();
        }
    }

    /// Appends `next_rows`, which must be the following rows of the same result.
    pub(crate) fn append(&mut self, mut next_rows: Rows) {
        if !self.game_ids.is_empty() || !next_rows.game_ids.is_empty() {
            self.store_game_ids();
            next_rows.store_game_ids();
        }
        let segment_indices: Vec<_> = next_rows
            .segments
            .iter()
            .map(|reader| self.register_segment(reader.base_game_id, &reader.segment))
            .collect();
        self.entries.extend(
            next_rows
                .entries
                .into_iter()
                .map(|entry| RowEntry { segment_index: segment_indices[entry.segment_index as usize], ..entry }),
        );
        self.step_plies.extend(next_rows.step_plies);
        self.game_ids.extend(next_rows.game_ids);
        self.key_columns.resize(next_rows.key_columns.len(), Vec::new());
        self.key_columns.iter_mut().zip(next_rows.key_columns).for_each(|(cells, next_cells)| cells.extend(next_cells));
        self.shown_key_names = next_rows.shown_key_names;
    }
}
