//! Evaluates `position in NAME`.

use std::ops::ControlFlow;

use super::{Batch, Moments};
use crate::game::PositionMatcher;

impl Batch<'_> {
    /// Returns the moments whose position `matcher` has, up to the last moment of each game in `selection`.
    pub(super) fn select_positions(&self, matcher: &PositionMatcher, selection: &Moments) -> Moments {
        let mut matched = self.new_empty_set();
        for (game_index, span) in self.iter_spans() {
            let Some(last_index) = selection.find_last_in(span.clone()) else { continue };
            let plies = &self.stream[span.start..last_index];
            matcher.for_each_match(self.get_custom_start(game_index), plies, |ply_count, _| {
                matched.insert_if(span.start + ply_count, true)
            });
        }
        matched
    }

    /// Returns the first moment of each game whose position `matcher` has.
    pub(super) fn select_first_positions(&self, matcher: &PositionMatcher) -> Moments {
        let mut matched = self.new_empty_set();
        for (game_index, span) in self.iter_spans() {
            let plies = &self.stream[span.start..span.end - 1];
            let start = self.get_custom_start(game_index);
            let first_match = matcher.try_for_each_match(start, plies, |ply_count, _| ControlFlow::Break(ply_count));
            if let ControlFlow::Break(ply_count) = first_match {
                matched.insert_if(span.start + ply_count, true);
            }
        }
        matched
    }
}
