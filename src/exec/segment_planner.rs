//! Plans the scan of one segment: selects its candidates, chooses how to decide them, and splits them into tasks.

use std::sync::Arc;

use aixq_index_format::{Feature, intervals::BLOCK_GAME_COUNT};

use super::{
    Collector, PlanReport,
    segment_scan::{Scan, ScanTask, SegmentPlan},
};
use crate::{
    Result,
    plan::{IntervalQuery, Lookup},
    scan::{
        CandidateOptions, Candidates, Context, GameSet, IntervalProgram, MatchDetail, PlanStep, RANDOM_ACCESS_COST,
    },
    segment::{
        SegmentReader,
        hot_games::{FirstPlies, HotGames},
    },
};

/// The target duration of one task, in nanoseconds.
const TARGET_TASK_COST: u64 = 70_000;

impl<'a, C: Collector> Scan<'a, C> {
    /// Selects the candidates of `segment` and splits them into tasks of about [`TARGET_TASK_COST`].
    pub fn plan_segment<'b>(&self, base_game_id: u64, segment: &'b Arc<SegmentReader>) -> Result<Vec<ScanTask<'b>>> {
        let text_cache = self.create_text_cache();
        let context = self.create_context(base_game_id, segment, &text_cache);
        let replay_cost = self.plan.pattern.estimate_replay_cost();
        let games = GameSet::new_full(segment.game_count());
        let needs_moments = self.get_match_detail() != MatchDetail::Game;
        let options = CandidateOptions {
            replay_cost,
            interval_cost: self.estimate_interval_cost(segment),
            needs_moments,
            records_steps: self.collector.needs_plan_steps(),
        };
        let (mut candidates, first_plies) = match self.select_hot_games(&context, &games)? {
            Some((candidates, first_plies)) => (candidates, Some(first_plies)),
            None => (Candidates::new(&context, games, &self.lookup, options)?, None),
        };
        let cached_results = self.cached_results.as_ref().filter(|_| !candidates.is_exact);
        if let Some(cached_results) = cached_results {
            cached_results.narrow_candidates(&context, &mut candidates);
        }
        self.report(|| PlanReport {
            game_count: segment.game_count(),
            steps: candidates.steps.clone(),
            replayed_game_count: 0,
        });

        let needs_replay = first_plies.is_none() && (!candidates.is_exact || needs_moments);
        let can_use_intervals =
            needs_replay && (!candidates.is_exact || self.get_match_detail() == MatchDetail::FirstPly);
        let interval_program =
            if can_use_intervals { self.compile_intervals(&context, segment, &candidates.games)? } else { None };
        let matches_per_game = if self.plan.reports_each_moment { 16 } else { 1 };
        let candidate_cost =
            self.collector.estimate_cost() * matches_per_game + if needs_replay { replay_cost } else { 0 };
        let word_ranges = match &interval_program {
            Some(program) => {
                // Assumes that a tenth of the games reach replay or the collector.
                let block_cost = BLOCK_GAME_COUNT as f64 * (program.game_cost + 0.1 * candidate_cost as f64);
                let words_per_task =
                    (2.0 * TARGET_TASK_COST as f64 / block_cost).ceil() as usize * BLOCK_GAME_COUNT / 64;
                candidates.games.split_evenly(words_per_task)
            }
            None => {
                // A long scan has longer tasks, which fill their batches.
                let total_cost = candidate_cost.saturating_mul(candidates.games.count_games(self.level) as u64);
                let task_cost = (total_cost / 256).clamp(TARGET_TASK_COST, 8 * TARGET_TASK_COST);
                let games_per_task = task_cost.checked_div(candidate_cost).unwrap_or(u64::MAX) as usize;
                candidates.games.split_into_ranges(self.level, games_per_task)
            }
        };
        let recorder = cached_results
            .filter(|_| !candidates.is_exact)
            .and_then(|cached_results| cached_results.create_recorder(&context, word_ranges.len()));
        let segment_plan = Arc::new(SegmentPlan {
            base_game_id,
            segment,
            text_cache,
            candidates,
            interval_program,
            first_plies,
            recorder,
        });
        Ok(word_ranges
            .into_iter()
            .map(|word_range| ScanTask { segment_plan: segment_plan.clone(), word_range })
            .collect())
    }

    /// Returns the exact matches among `games` and their first plies, if the query is for a position whose games the
    /// segment stores.
    fn select_hot_games(&self, context: &Context, games: &GameSet) -> Result<Option<(Candidates, FirstPlies)>> {
        let is_applicable = self.get_match_detail() != MatchDetail::Candidate && self.plan.tree_node.is_none();
        let Some(query) = self.plan.hot_query.as_ref().filter(|_| is_applicable) else { return Ok(None) };
        let filter = Lookup::from_pattern(&query.game_filter);
        let position = if filter.is_exact() { context.segment.find_hot_position(query.key)? } else { None };
        let Some(HotGames { words, first_plies }) = position.map_or(Ok(None), |position| position.read_games())? else {
            return Ok(None);
        };
        let mut hot_games = GameSet { words };
        hot_games.combine_with(games, |left, right| left & right);
        let records_steps = self.collector.needs_plan_steps();
        let step = records_steps.then(|| PlanStep {
            description: "the position's stored games".into(),
            remaining_game_count: Some(hot_games.count_games(self.level) as u64),
        });
        let replay_cost = self.plan.pattern.estimate_replay_cost();
        let options = CandidateOptions { replay_cost, interval_cost: None, needs_moments: false, records_steps };
        let mut candidates = Candidates::new(context, hot_games, &filter, options)?;
        candidates.steps.splice(..0, step);
        Ok(candidates.is_exact.then_some((candidates, first_plies)))
    }

    /// Returns a program for the positional posting lists of `segment`, unless replaying `candidates` is cheaper.
    fn compile_intervals<'b>(
        &self,
        context: &Context,
        segment: &'b SegmentReader,
        candidates: &GameSet,
    ) -> Result<Option<IntervalProgram<'b>>> {
        let candidate_count = candidates.count_games(self.level) as f64;
        let sparseness = 1.0 - candidate_count / segment.game_count() as f64;
        let game_cost = self.plan.pattern.estimate_replay_cost() as f64 + sparseness * RANDOM_ACCESS_COST as f64;
        let replay_cost = candidate_count * game_cost;
        let lane_count = candidates.split_evenly(BLOCK_GAME_COUNT / 64).len() * BLOCK_GAME_COUNT;
        // No program costs much less than a nanosecond for each lane.
        if replay_cost <= lane_count as f64 {
            return Ok(None);
        }
        let Some(lists) = segment.open_interval_lists()? else { return Ok(None) };
        let query = self.get_interval_query();
        let interval_cost = query.game_cost * lane_count as f64;
        // A program that only prunes leaves some of the replay to do.
        let is_worth_pruning = query.has_piece_key && interval_cost < 0.3 * replay_cost;
        let can_decide = query.is_complete && self.get_match_detail() != MatchDetail::Candidate;
        if !(is_worth_pruning || (can_decide && interval_cost < replay_cost)) {
            return Ok(None);
        }
        let program = IntervalProgram::new(context, lists, query, candidates)?;
        // If every candidate has a key whose list is not stored, the program can only prune.
        let decides_some = program.undecided_games.count_games(self.level) < candidates.count_games(self.level);
        Ok((is_worth_pruning || decides_some).then_some(program))
    }

    /// Estimates the cost in nanoseconds of deciding a game by positional posting lists. Returns `None` if they cannot
    /// decide it, or if an exact lookup makes them unnecessary.
    fn estimate_interval_cost(&self, segment: &SegmentReader) -> Option<f64> {
        let can_decide =
            self.get_match_detail() != MatchDetail::Candidate && segment.has_feature(Feature::IntervalIndex);
        let query = (can_decide && !self.lookup.is_exact()).then(|| self.get_interval_query())?;
        let is_cheaper = query.game_cost < self.plan.pattern.estimate_replay_cost() as f64;
        (query.is_complete && is_cheaper).then_some(query.game_cost)
    }

    fn get_interval_query(&self) -> &IntervalQuery<'a> {
        self.interval_query.get_or_init(|| IntervalQuery::new(&self.plan.pattern))
    }
}
