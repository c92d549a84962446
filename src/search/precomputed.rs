//! Reads the match counts that segments precompute for their most frequent positions.

use aixq_grammar::Pattern;

use crate::{Index, Result, Search, plan::to_hot_key};

impl Search<'_> {
    /// Returns the sum of the precomputed match counts, and an index of the segments that have none and must be
    /// searched. Only a query for a fully specified position can have a precomputed count.
    pub(super) fn read_precomputed_count(&self) -> Result<(u64, Index)> {
        let (Pattern::Step(condition, 1), Some(segments), false) =
            (&self.query.tree.pattern, self.index.segment_set(), self.each || self.variations)
        else {
            return Ok((0, self.index.clone()));
        };
        let Some(key) = to_hot_key(condition) else { return Ok((0, self.index.clone())) };
        let mut match_count = 0;
        let mut remaining_segments = Vec::new();
        for (base_game_id, segment) in &segments.segments {
            match segment.find_hot_position(key)? {
                Some(hot_position) => match_count += hot_position.game_count,
                None => remaining_segments.push((*base_game_id, segment.clone())),
            }
        }
        Ok((match_count, self.index.with_segments(remaining_segments)))
    }
}
