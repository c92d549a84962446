//! The collector that counts matches.

use crate::{
    Result,
    exec::{Collector, CollectorInput, MatchBatch, MatchedGames},
    plan::QueryPlan,
    scan::Context,
};

pub(crate) struct CountCollector;

/// Adds the number of `games` to `match_count`.
pub(super) fn count_games<C>(_: &C, match_count: &mut u64, context: &Context, games: MatchedGames) -> Result<()> {
    *match_count += games.count_games(context) as u64;
    Ok(())
}

/// Adds the number of matching moments in `match_batch` to `match_count`.
pub(super) fn count_moments<C>(_: &C, match_count: &mut u64, match_batch: &MatchBatch) -> Result<()> {
    *match_count += match_batch.evaluator.batch.count_moments(&match_batch.moments) as u64;
    Ok(())
}

impl Collector for CountCollector {
    type Partial = u64;

    fn start(&self) -> u64 {
        0
    }

    fn select_input(&self, plan: &QueryPlan) -> CollectorInput<Self> {
        if plan.reports_each_moment { CollectorInput::Batch(count_moments) } else { CollectorInput::Games(count_games) }
    }

    fn needs_lookahead(&self) -> bool {
        false
    }
}
