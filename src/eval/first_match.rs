//! Early termination for searches that need only the first match of each game.

use super::{Evaluator, Trace};
use crate::{
    Result,
    plan::{PatternExpr, Predicate},
};

/// The ply at which each window but the last ends.
const WINDOW_ENDS: [usize; 3] = [28, 44, 68];
/// Below this estimated cost, the fixed cost of each window outweighs the skipped moments.
const MIN_PATTERN_COST: u64 = 150;

/// Traces a pattern in consecutive batches. While most games match, it evaluates windows of plies in turn, and skips
/// the rest of each game that has matched.
pub(crate) struct FirstMatchTracer<'a> {
    pattern: &'a PatternExpr,
    allows_windows: bool,
    /// Whether at least half of the games in the previous batch matched.
    is_match_frequent: bool,
}

impl<'a> FirstMatchTracer<'a> {
    pub fn new(pattern: &'a PatternExpr) -> FirstMatchTracer<'a> {
        let is_local =
            pattern.is_single_step(&|predicate, moment_count| moment_count == 1 && !predicate.has_unbounded_offset());
        let allows_windows = is_local && pattern.estimate_cost() >= MIN_PATTERN_COST;
        FirstMatchTracer { pattern, allows_windows, is_match_frequent: false }
    }

    /// Returns a trace in which `ends` is the end of the first match of each game.
    pub fn trace_batch(&mut self, evaluator: &Evaluator) -> Result<Trace> {
        let batch = evaluator.batch;
        let mut trace = if let PatternExpr::Step(Predicate::InSet(set), 1) = self.pattern {
            Trace::from_single_step(batch.select_first_positions(set.matcher()))
        } else if self.allows_windows && self.is_match_frequent {
            let mut matched = batch.new_empty_set();
            let mut remaining = batch.all_moments.clone();
            for window_end in WINDOW_ENDS {
                let window =
                    batch.first_moments.clone().fill_forward_bounded(batch.non_first_moments.clone(), window_end - 1);
                matched = matched | &evaluator.trace_pattern(self.pattern, &(window.clone() & &remaining))?.ends;
                remaining = remaining - &window - &batch.select_after_any(&matched);
            }
            matched = matched | &evaluator.trace_pattern(self.pattern, &remaining)?.ends;
            evaluator.trace_pattern(self.pattern, &batch.select_first_per_game(&matched))?
        } else {
            evaluator.trace_pattern(self.pattern, &batch.all_moments)?
        };
        trace.ends = batch.select_first_per_game(&trace.ends);
        self.is_match_frequent = 2 * batch.count_moments(&trace.ends) >= batch.game_ids.len();
        Ok(trace)
    }
}
