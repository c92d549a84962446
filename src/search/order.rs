//! Sorting and deduplication of rows by their key values, within one index or across shards.

use std::{cmp::Ordering, hash::Hash};

use foldhash::HashSet;

use crate::{Cell, Key, Search, Sort};

/// Accepts only the first occurrence of each value.
pub(super) struct DistinctFilter<V>(HashSet<V>);

impl<V: Eq + Hash> DistinctFilter<V> {
    pub fn new() -> DistinctFilter<V> {
        DistinctFilter(HashSet::default())
    }

    /// Returns, for each of `values`, whether it has not occurred before, in this call or an earlier one.
    pub fn mark_first_occurrences(&mut self, values: impl Iterator<Item = V>) -> Vec<bool> {
        values.map(|value| self.0.insert(value)).collect()
    }
}

/// A row with one value for each sort key, followed by the value of the distinct key if there is one.
pub(super) trait OrderValues {
    fn get_value(&self, key_index: usize) -> &Cell<'_>;
}

/// Sorts `rows` stably by `sort_keys`, then keeps the first row for each value of `distinct_key`.
pub(super) fn sort_and_deduplicate(rows: &mut Vec<impl OrderValues>, sort_keys: &[Sort], distinct_key: Option<&Key>) {
    rows.sort_by(|left, right| {
        let mut orderings = sort_keys.iter().enumerate().map(|(key_index, sort_key)| {
            left.get_value(key_index).compare_missing_last(right.get_value(key_index), sort_key.descending)
        });
        orderings.find(|ordering| ordering.is_ne()).unwrap_or(Ordering::Equal)
    });
    if distinct_key.is_some() {
        let values = rows.iter().map(|row| row.get_value(sort_keys.len()));
        let mut first_flags = DistinctFilter::new().mark_first_occurrences(values).into_iter();
        rows.retain(|_| first_flags.next() == Some(true));
    }
}

struct IndexedValues<'a> {
    row_index: usize,
    values: &'a [Cell<'a>],
}

impl OrderValues for IndexedValues<'_> {
    fn get_value(&self, key_index: usize) -> &Cell<'_> {
        self.values.get(key_index).unwrap_or(&Cell::Missing)
    }
}

impl Search<'_> {
    /// Sorts and deduplicates the rows of several shards as a search of one index would, and returns the indices of the
    /// retained rows in result order.
    ///
    /// `rows` is the concatenation of the shards' results, in shard order. Each has the value of each of `sort_keys`,
    /// followed by that of `distinct_key`. An absent value counts as [`Cell::Missing`].
    ///
    /// ```
    /// use aixq::{Cell, Search};
    ///
    /// let rows = [(2700, "Tal"), (2800, "Fischer"), (2750, "Tal")];
    /// let rows = rows.map(|(rating, name): (u64, &str)| vec![Cell::from(rating), Cell::from(name)]);
    /// let row_indices = Search::arrange_rows(&rows, &["white_rating:desc".parse()?], Some(&"white".parse()?));
    /// assert_eq!(row_indices, [1, 2]);
    /// # Ok::<(), aixq::Mistake>(())
    /// ```
    pub fn arrange_rows(rows: &[Vec<Cell>], sort_keys: &[Sort], distinct_key: Option<&Key>) -> Vec<usize> {
        let mut rows: Vec<_> =
            rows.iter().enumerate().map(|(row_index, values)| IndexedValues { row_index, values }).collect();
        sort_and_deduplicate(&mut rows, sort_keys, distinct_key);
        rows.into_iter().map(|row| row.row_index).collect()
    }
}
