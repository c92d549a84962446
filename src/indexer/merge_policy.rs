//! The merge policy, which selects the segments to rewrite as one.
//!
//! Only adjacent segments are merged, which preserves game order. A group is merged if its largest segment has at most
//! two thirds of its games. Each rewrite therefore grows a game's segment by a factor of at least 1.5, and few
//! segments remain below the size limit.

use std::ops::Range;

use aixq_index_format::SegmentEntry;

use crate::SegmentOptions;

/// The game count and the builder memory that rewriting a segment requires.
#[derive(Clone, Copy, Default)]
pub(super) struct SegmentSize {
    game_count: u64,
    build_memory: u64,
}

impl SegmentSize {
    /// Scales the size of `entry` to its `live_game_count` remaining games.
    pub fn from_entry(entry: &SegmentEntry, live_game_count: u64) -> SegmentSize {
        let build_memory = entry.build_memory.saturating_mul(live_game_count) / u64::from(entry.game_count).max(1);
        SegmentSize { game_count: live_game_count, build_memory }
    }

    fn saturating_add(self, size: SegmentSize) -> SegmentSize {
        SegmentSize {
            game_count: self.game_count + size.game_count,
            build_memory: self.build_memory.saturating_add(size.build_memory),
        }
    }

    /// Reserves a 10% margin, because re-encoded games can use slightly more memory. A segment that they fill to the
    /// limit then exceeds this bound and is not merged again.
    fn is_within(self, limits: SegmentOptions) -> bool {
        self.game_count <= limits.max_game_count as u64 && self.build_memory <= limits.get_buffer_limit() / 10 * 9
    }
}

/// Partitions the indexes of `sizes` into consecutive ranges, each of which becomes one segment.
pub(super) fn plan_merges(sizes: &[SegmentSize], limits: SegmentOptions) -> Vec<Range<usize>> {
    let mut groups: Vec<(Range<usize>, SegmentSize)> = Vec::new();
    for (segment_index, &size) in sizes.iter().enumerate() {
        let mut total_size = size;
        let mut max_game_count = size.game_count;
        let mut retained_group_count = groups.len();
        let mut new_group = (segment_index..segment_index + 1, size);
        for (group_index, (members, group_size)) in groups.iter().enumerate().rev() {
            total_size = total_size.saturating_add(*group_size);
            max_game_count = max_game_count.max(group_size.game_count);
            if !total_size.is_within(limits) {
                break;
            }
            if 3 * max_game_count <= 2 * total_size.game_count {
                retained_group_count = group_index;
                new_group = (members.start..segment_index + 1, total_size);
            }
        }
        groups.truncate(retained_group_count);
        groups.push(new_group);
    }
    groups.into_iter().map(|(members, _)| members).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the game count of each segment after merging segments with `game_counts`.
    fn merge_segments(game_counts: &[u64], memory_per_game: u64) -> Vec<u64> {
        let to_size = |&game_count: &u64| SegmentSize { game_count, build_memory: game_count * memory_per_game };
        let limits = SegmentOptions { memory_limit: 1 << 20, max_game_count: 1000, ..SegmentOptions::default() };
        let groups = plan_merges(&Vec::from_iter(game_counts.iter().map(to_size)), limits);
        assert!(groups.iter().cloned().flatten().eq(0..game_counts.len()));
        groups.into_iter().map(|group| game_counts[group].iter().sum()).collect()
    }

    #[test]
    fn segments_merge_if_the_largest_is_at_most_two_thirds() {
        assert!(merge_segments(&[], 1).is_empty());
        assert_eq!(merge_segments(&[100, 50], 1), [150]);
        assert_eq!(merge_segments(&[100, 49], 1), [100, 49]);
        assert_eq!(merge_segments(&[100, 40, 10], 1), [150]);
        assert_eq!(merge_segments(&[800, 10, 10], 1), [800, 20]);
    }

    #[test]
    fn merged_segments_stay_within_the_limits() {
        assert_eq!(merge_segments(&[500, 500], 1), [1000]);
        assert_eq!(merge_segments(&[500, 501], 1), [500, 501]);
        assert_eq!(merge_segments(&[10, 1000, 10], 1), [10, 1000, 10]);
        assert_eq!(merge_segments(&[100, 100], 3000), [200]);
        assert_eq!(merge_segments(&[100, 100], 3800), [100, 100]);
    }

    #[test]
    fn repeated_appends_keep_segment_count_and_rewrites_logarithmic() {
        let mut game_counts = Vec::new();
        let mut written_count = 0;
        for _ in 0..1000 {
            game_counts.push(1);
            let merged = merge_segments(&game_counts, 1);
            let kept_count = merged.iter().zip(&game_counts).take_while(|(new, old)| new == old).count();
            written_count += merged[kept_count..].iter().sum::<u64>();
            game_counts = merged;
            assert!(game_counts.len() <= 10, "{game_counts:?}");
        }
        // 1.5 to the power of 18 exceeds 1000.
        assert!(written_count <= 18 * 1000, "{written_count}");
    }
}
