//! Range partitioning of the first sort key. A search for the first rows visits the games in bands of that key, best
//! first, and stops once it has enough rows.

use crate::{
    Index, Result, Search,
    key::KeyReader,
    plan::{GamePredicate, Predicate},
    segment::columns::Column,
};

/// Number of games from which the quantiles of the key are estimated.
const SAMPLE_SIZE: u64 = 256;
/// The rank in the sample at which each band but the last ends. The bands then add little to a search that needs all.
const BAND_END_RANKS: [usize; 2] = [1, 16];

/// Returns the column whose stored values have the order of the key that `readers` read, if there is one.
fn find_sort_column(readers: &[KeyReader]) -> Option<Column> {
    let &KeyReader::Column(column) = readers.first()? else { return None };
    let reads_column = |reader: &KeyReader| matches!(reader, KeyReader::Column(other) if *other == column);
    (readers.iter().all(reads_column) && !matches!(column, Column::Result | Column::Speed)).then_some(column)
}

impl Search<'_> {
    /// Returns game-level predicates that partition the games, such that the rows of each sort before those of the next.
    /// `readers` are those of the first sort key.
    pub(super) fn build_sort_bands(&self, readers: &[KeyReader]) -> Result<Vec<Predicate>> {
        let Some(column) = find_sort_column(readers) else { return Ok(vec![Predicate::Constant(true)]) };
        let index = self.index;
        let is_descending = self.sort_keys[0].descending;
        let row_count = self.skip.saturating_add(self.limit);
        let mut sample = sample_column(index, column)?;
        sample.sort_unstable_by(|left, right| if is_descending { right.cmp(left) } else { left.cmp(right) });
        let games_per_rank = index.game_count().unwrap_or(0) / SAMPLE_SIZE + 1;
        let ranks = BAND_END_RANKS.into_iter().filter(|&rank| rank as u64 * games_per_rank >= row_count);
        let mut bounds = Vec::from_iter(ranks.filter_map(|rank| sample.get(rank).copied()));
        bounds.dedup();
        let mut bands = Vec::new();
        let mut is_unvisited = Predicate::Constant(true);
        for bound in bounds {
            let range = if is_descending { bound..=i64::MAX } else { i64::MIN..=bound };
            let is_within_bound = Predicate::Header(GamePredicate::Ranges(column, vec![range]));
            bands.push(Predicate::and([is_within_bound.clone(), is_unvisited]));
            is_unvisited = !is_within_bound;
        }
        bands.push(is_unvisited);
        Ok(bands)
    }
}

/// Reads `column` in evenly spaced games, and omits the missing values.
fn sample_column(index: &Index, column: Column) -> Result<Vec<i64>> {
    let stride = index.game_count().unwrap_or(0).div_ceil(SAMPLE_SIZE).max(1) as usize;
    let mut sample = Vec::new();
    let mut first_row = 0;
    for (_, segment) in index.list_segments() {
        let values = segment.open_integer_column(column)?;
        while first_row < segment.game_count() {
            sample.extend(values.get(first_row)?);
            first_row += stride;
        }
        first_row -= segment.game_count();
    }
    Ok(sample)
}
