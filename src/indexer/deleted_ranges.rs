//! The games that are marked for deletion, and the renumbering of the remaining (live) games.

use std::{collections::BTreeMap, ops::Range};

/// Disjoint ranges of game IDs, as a map from the end of each to its start.
#[derive(Default)]
pub(super) struct DeletedRanges(BTreeMap<u64, u64>);

impl DeletedRanges {
    /// Marks `game_ids` as deleted. Some of them may be deleted already.
    pub fn insert(&mut self, game_ids: Range<u64>) {
        let live_ranges = self.get_live_ranges(game_ids);
        self.0.extend(live_ranges.into_iter().map(|range| (range.end, range.start)));
    }

    /// Iterates over the deleted ranges that end after `game_id`.
    fn iter_from(&self, game_id: u64) -> impl Iterator<Item = Range<u64>> {
        self.0.range(game_id + 1..).map(|(&end, &start)| start..end)
    }

    pub fn contains(&self, game_id: u64) -> bool {
        self.iter_from(game_id).next().is_some_and(|deleted| deleted.contains(&game_id))
    }

    /// Returns the subranges of `game_ids` that are not deleted.
    pub fn get_live_ranges(&self, game_ids: Range<u64>) -> Vec<Range<u64>> {
        let mut live_ranges = Vec::new();
        let mut start = game_ids.start;
        for deleted in self.iter_from(start).take_while(|deleted| deleted.start < game_ids.end) {
            live_ranges.push(start..deleted.start);
            start = deleted.end;
        }
        live_ranges.push(start..game_ids.end);
        live_ranges.retain(|range| !range.is_empty());
        live_ranges
    }

    pub fn count_live_games(&self, game_ids: &Range<u64>) -> u64 {
        self.get_live_ranges(game_ids.clone()).iter().map(|range| range.end - range.start).sum()
    }

    pub fn count_deleted_games(&self, game_ids: &Range<u64>) -> u64 {
        game_ids.end - game_ids.start - self.count_live_games(game_ids)
    }

    /// Returns a function that maps ascending ranges to the game IDs after compaction, and coalesces ranges that become
    /// adjacent.
    pub fn build_renumbering(&self) -> impl Fn(&[Range<u64>]) -> Vec<Range<u64>> + use<> {
        // Each deleted range, with the number of live games before it.
        let mut deleted_count = 0;
        let accumulate = |deleted: Range<u64>| {
            deleted_count += deleted.end - deleted.start;
            (deleted.end - deleted_count, deleted)
        };
        let prefix_counts: Vec<_> = self.iter_from(0).map(accumulate).collect();
        let renumber = move |game_id: u64| {
            let preceding = &prefix_counts[..prefix_counts.partition_point(|(_, deleted)| deleted.start < game_id)];
            preceding.last().map_or(game_id, |(live_count, deleted)| live_count + game_id.saturating_sub(deleted.end))
        };
        move |ranges| {
            let mut renumbered: Vec<Range<u64>> = Vec::new();
            for range in ranges.iter().map(|range| renumber(range.start)..renumber(range.end)) {
                match renumbered.last_mut() {
                    Some(last) if last.end == range.start => last.end = range.end,
                    _ => renumbered.extend(Some(range).filter(|range| !range.is_empty())),
                }
            }
            renumbered
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlapping_deletions_agree_with_a_bit_set() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut deleted = DeletedRanges::default();
        let mut is_deleted = [false; 100];
        for _ in 0..30 {
            let start = rng.usize(..90);
            let end = start + rng.usize(..10);
            deleted.insert(start as u64..end as u64);
            is_deleted[start..end].fill(true);
            assert!((0..).zip(is_deleted).all(|(game_id, expected)| deleted.contains(game_id) == expected));

            let game_ids = rng.u64(..50)..rng.u64(50..100);
            let count_live =
                |end: u64| is_deleted[..end as usize].iter().filter(|&&is_deleted| !is_deleted).count() as u64;
            let renumbered = deleted.build_renumbering()(std::slice::from_ref(&game_ids));
            assert!(renumbered.into_iter().flatten().eq(count_live(game_ids.start)..count_live(game_ids.end)));
        }
    }
}
