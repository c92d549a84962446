//! Executes a query plan. For each segment it selects candidates, replays them, and passes the matches to a collector.

mod cached_results;
mod collector;
mod node_filter;
mod player_games;
pub(crate) mod scheduler;
mod segment_planner;
mod segment_scan;
pub(crate) mod unindexed;
mod variations;

use std::{ops::ControlFlow, sync::Arc};

use aixq_grammar::SeriesKind;

use cached_results::CachedResults;
pub(crate) use collector::{Collector, CollectorInput, FirstMatches, MatchBatch, MatchedGames, PlanReport};
use segment_scan::Scan;

use crate::{Index, Options, PlayerHistory, Result, index::Store, plan::QueryPlan, segment::SegmentReader};

impl QueryPlan {
    /// Runs `collector` over the matches in `index`. Calls `consume` with each partial result, on the calling thread
    /// and in game order, until it returns `Break`.
    pub fn execute<C: Collector>(
        &self,
        index: &Index,
        options: &Options,
        collector: &C,
        mut consume: impl FnMut(C::Partial) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let options = &match self.player.as_ref().filter(|_| self.lowering.reads_player_history) {
            Some(player) if options.player_history.is_none() => {
                let history = PlayerHistory::new(index.list_player_games(player, options)?);
                Options { player_history: Some(Arc::new(history)), ..options.clone() }
            }
            _ => options.clone(),
        };
        let cached_results = index.segment_set().and_then(|segments| CachedResults::new(&segments.result_cache, self));
        let scan = Scan::new(self, options, collector, cached_results);
        let mut scan_segments = |segments: &[(u64, Arc<SegmentReader>)]| {
            if self.tree_node.is_some() {
                return scan.scan_variations(segments, options, &mut consume);
            }
            let plan_segment = |index: usize| scan.plan_segment(segments[index].0, &segments[index].1);
            scheduler::run_tasks(options, segments.len(), &plan_segment, &|task| scan.run_task(task), &mut consume)
        };
        match &index.0 {
            Store::Segments(segments) => {
                let segments = &segments.segments;
                self.check_segment_requirements(segments)?;
                scan_segments(segments).map(drop)
            }
            Store::File(input) => {
                let mut is_available = [false; 3];
                let read_options = &self.lowering.read_options;
                let flow = unindexed::for_each_segment(input, read_options, options, |base_game_id, segment| {
                    for kind in [SeriesKind::Clocks, SeriesKind::Evaluations] {
                        is_available[kind as usize] |= segment.has_series(kind)?;
                    }
                    scan_segments(&[(base_game_id, segment)])
                })?;
                self.check_requirements(|kind| Ok(flow.is_break() || is_available[kind as usize]))
            }
        }
    }
}
