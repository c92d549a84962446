//! Runs the tasks of a segment: positional posting lists, then replay, then the collector.

use std::{
    ops::Range,
    sync::{Arc, OnceLock},
};

use aixq_index_format::intervals::BLOCK_GAME_COUNT;
use fearless_simd::Level;

use super::{
    Collector, CollectorInput, FirstMatches, MatchBatch, MatchedGames, PlanReport,
    cached_results::{CachedResults, MatchRecorder},
    node_filter::NodeFilter,
};
use crate::{
    Options, Result,
    eval::{FirstMatchTracer, for_each_batch},
    plan::{IntervalQuery, Lookup, QueryPlan, ScanCutoff},
    scan::{
        Candidates, Context, GameSet, GameSlice, IntervalMatches, IntervalProgram, MatchDetail, PlanStep, TextCache,
    },
    segment::{SegmentReader, hot_games::FirstPlies},
};

/// One execution of a query plan.
pub(super) struct Scan<'a, C: Collector> {
    pub plan: &'a QueryPlan,
    pub lookup: Lookup<'a>,
    /// The pattern in terms of positional posting lists. It is built for the first segment that can use it.
    pub interval_query: OnceLock<IntervalQuery<'a>>,
    pub options: &'a Options,
    pub level: Level,
    pub cutoff: ScanCutoff,
    pub collector: &'a C,
    pub input: CollectorInput<C>,
    pub cached_results: Option<CachedResults<'a>>,
}

/// The state shared by the tasks of one segment.
pub(super) struct SegmentPlan<'a> {
    pub base_game_id: u64,
    pub segment: &'a Arc<SegmentReader>,
    pub text_cache: TextCache,
    pub candidates: Candidates,
    pub interval_program: Option<IntervalProgram<'a>>,
    /// If set, the candidates are exact and have their first matches at these plies.
    pub first_plies: Option<FirstPlies>,
    /// Set if the matches are to be cached.
    pub recorder: Option<MatchRecorder>,
}

/// A unit of work: the candidates of a segment in one word range of their bit set.
#[derive(Clone)]
pub(super) struct ScanTask<'a> {
    pub segment_plan: Arc<SegmentPlan<'a>>,
    pub word_range: Range<usize>,
}

impl ScanTask<'_> {
    pub fn get_game_range(&self) -> Range<usize> {
        64 * self.word_range.start..self.segment_plan.segment.game_count().min(64 * self.word_range.end)
    }
}

impl<'a, C: Collector> Scan<'a, C> {
    pub fn new(
        plan: &'a QueryPlan,
        options: &'a Options,
        collector: &'a C,
        cached_results: Option<CachedResults<'a>>,
    ) -> Scan<'a, C> {
        let input = collector.select_input(plan);
        let reads_batch = matches!(input, CollectorInput::Batch(_));
        assert!(reads_batch || !plan.reports_each_moment, "only `CollectorInput::Batch` can report each moment");
        let cutoff = if plan.lowering.needs_lookahead || (reads_batch && collector.needs_lookahead()) {
            ScanCutoff::NONE
        } else if !plan.reports_each_moment && plan.pattern.ends_at_start() {
            ScanCutoff::START
        } else {
            plan.pattern.compute_cutoff()
        };
        Scan {
            plan,
            lookup: Lookup::from_pattern(&plan.pattern),
            interval_query: OnceLock::new(),
            options,
            level: options.simd_level.detect_level(),
            cutoff,
            collector,
            input,
            cached_results,
        }
    }

    pub fn create_text_cache(&self) -> TextCache {
        self.plan.lowering.text_matchers.iter().map(|_| OnceLock::new()).collect()
    }

    pub fn create_context<'b>(
        &'b self,
        base_game_id: u64,
        segment: &'b Arc<SegmentReader>,
        text_cache: &'b TextCache,
    ) -> Context<'b> {
        Context {
            level: self.level,
            options: self.options,
            segment,
            base_game_id,
            scan_cutoff: self.cutoff,
            text_matchers: &self.plan.lowering.text_matchers,
            text_cache,
            lines: None,
        }
    }

    pub fn get_match_detail(&self) -> MatchDetail {
        match self.input {
            CollectorInput::Games(_) => MatchDetail::Game,
            CollectorInput::FirstMatches(_) => MatchDetail::FirstPly,
            CollectorInput::Batch(_) => MatchDetail::Candidate,
        }
    }

    pub fn report(&self, build_report: impl FnOnce() -> PlanReport) {
        if self.collector.needs_plan_steps() {
            self.collector.observe_plan(build_report());
        }
    }

    pub fn run_task(&self, ScanTask { segment_plan, word_range }: ScanTask) -> Result<C::Partial> {
        let partial = self.collect_games(&segment_plan, segment_plan.candidates.games.get_slice(word_range))?;
        if let Some((cached_results, recorder)) = self.cached_results.as_ref().zip(segment_plan.recorder.as_ref()) {
            cached_results.finish_task(recorder);
        }
        Ok(partial)
    }

    /// Runs `task` on its games in `game_range`. Returns `None` if none of them is a candidate.
    pub fn run_task_within(&self, task: &ScanTask, game_range: Range<usize>) -> Result<Option<C::Partial>> {
        // Positional posting lists are read in whole blocks.
        let first_word = task.word_range.start.max(game_range.start / BLOCK_GAME_COUNT * BLOCK_GAME_COUNT / 64);
        let candidates = task.segment_plan.candidates.games.get_slice(first_word..game_range.end.div_ceil(64));
        let words = candidates.mask_range(game_range);
        let games = GameSlice { words: &words, ..candidates };
        words.iter().any(|&word| word != 0).then(|| self.collect_games(&task.segment_plan, games)).transpose()
    }

    /// Replays every game in `game_range`.
    pub fn replay_range(&self, context: &Context, game_range: Range<usize>) -> Result<C::Partial> {
        let all_games = GameSet::new_full(game_range.end);
        let games = all_games.get_slice(game_range.start / 64..all_games.words.len());
        let mut partial = self.collector.start();
        self.collect_by_replay(
            context,
            GameSlice { words: &games.mask_range(game_range), ..games },
            None,
            &mut partial,
        )?;
        self.collector.finish(&mut partial, context)?;
        Ok(partial)
    }

    fn collect_games(&self, segment_plan: &SegmentPlan, games: GameSlice) -> Result<C::Partial> {
        self.options.check_interrupted()?;
        let SegmentPlan { base_game_id, segment, text_cache, candidates, interval_program, first_plies, recorder } =
            segment_plan;
        let recorder = recorder.as_ref();
        let context = self.create_context(*base_game_id, segment, text_cache);
        let mut partial = self.collector.start();
        match (interval_program, &self.input) {
            (Some(program), _) => {
                let matches = program.scan(&context, games, self.get_match_detail())?;
                recorder.inspect(|recorder| recorder.add_games(GameSlice { words: &matches.matched, ..games }));
                self.collect_interval_matches(&context, games, matches, recorder, &mut partial)?;
            }
            (None, CollectorInput::Games(add_games)) if candidates.is_exact => {
                add_games(self.collector, &mut partial, &context, MatchedGames::Set(games))?;
            }
            (None, CollectorInput::FirstMatches(add_first_matches)) if let Some(first_plies) = first_plies => {
                let game_ids = games.to_vec(self.level);
                let plies = first_plies.list_plies(&game_ids);
                let flip_flags = vec![false; game_ids.len()];
                add_first_matches(
                    self.collector,
                    &mut partial,
                    &context,
                    &FirstMatches { game_ids, plies, flip_flags },
                )?;
            }
            (None, _) => self.collect_by_replay(&context, games, recorder, &mut partial)?,
        }
        self.collector.finish(&mut partial, &context)?;
        Ok(partial)
    }

    fn collect_by_replay(
        &self,
        context: &Context,
        games: GameSlice,
        recorder: Option<&MatchRecorder>,
        partial: &mut C::Partial,
    ) -> Result<()> {
        match self.input {
            CollectorInput::Games(add_games) => self.replay_games(context, games, recorder, &mut |match_batch| {
                add_games(self.collector, partial, context, MatchedGames::Replayed(match_batch))
            }),
            CollectorInput::FirstMatches(add_first_matches) => add_first_matches(
                self.collector,
                partial,
                context,
                &self.replay_first_matches(context, games, recorder)?,
            ),
            CollectorInput::Batch(add_batch) => self.replay_games(context, games, recorder, &mut |match_batch| {
                add_batch(self.collector, partial, match_batch)
            }),
        }
    }

    /// Replays the undecided games of `matches`, and collects them together with its certain matches, in game order.
    fn collect_interval_matches(
        &self,
        context: &Context,
        games: GameSlice,
        mut matches: IntervalMatches,
        recorder: Option<&MatchRecorder>,
        partial: &mut C::Partial,
    ) -> Result<()> {
        let undecided_games = GameSlice { words: &matches.undecided, ..games };
        self.report(|| {
            let matched_count = GameSlice { words: &matches.matched, ..games }.count_games(self.level);
            let remaining_game_count = Some((matched_count + undecided_games.count_games(self.level)) as u64);
            let step =
                PlanStep { description: "the plies at which pieces are in position".into(), remaining_game_count };
            PlanReport { steps: vec![step], ..PlanReport::default() }
        });
        if self.get_match_detail() == MatchDetail::Candidate {
            return self.collect_by_replay(context, undecided_games, recorder, partial);
        }
        let replayed = self.replay_first_matches(context, undecided_games, recorder)?;
        for &game_id in &replayed.game_ids {
            matches.matched[(game_id as usize - games.base_game_id) / 64] |= 1 << (game_id % 64);
        }
        let matched_games = GameSlice { words: &matches.matched, ..games };
        match self.input {
            CollectorInput::Games(add_games) => {
                add_games(self.collector, partial, context, MatchedGames::Set(matched_games))
            }
            CollectorInput::FirstMatches(add_first_matches) => {
                let game_ids = matched_games.to_vec(self.level);
                let iter_indices = || game_ids.iter().map(|&game_id| game_id as usize - games.base_game_id);
                let mut plies: Vec<u32> = iter_indices().map(|index| matches.first_plies[index].into()).collect();
                let mut flip_flags: Vec<bool> =
                    iter_indices().map(|index| matches.flipped[index / 64] >> (index % 64) & 1 == 1).collect();
                for (replay_index, game_id) in replayed.game_ids.iter().enumerate() {
                    let index = game_ids.partition_point(|matched_id| matched_id < game_id);
                    plies[index] = replayed.plies[replay_index];
                    flip_flags[index] = replayed.flip_flags[replay_index];
                }
                add_first_matches(self.collector, partial, context, &FirstMatches { game_ids, plies, flip_flags })
            }
            CollectorInput::Batch(_) => unreachable!("a batch collector gets `MatchDetail::Candidate`"),
        }
    }

    fn replay_first_matches(
        &self,
        context: &Context,
        games: GameSlice,
        recorder: Option<&MatchRecorder>,
    ) -> Result<FirstMatches> {
        let mut first_matches = FirstMatches::default();
        self.replay_games(context, games, recorder, &mut |match_batch| {
            match_batch.append_first_matches(&mut first_matches);
            Ok(())
        })?;
        Ok(first_matches)
    }

    /// Evaluates the pattern on `games`, and calls `visit` with each batch that has a match.
    fn replay_games(
        &self,
        context: &Context,
        games: GameSlice,
        recorder: Option<&MatchRecorder>,
        visit: &mut dyn FnMut(&MatchBatch) -> Result<()>,
    ) -> Result<()> {
        let game_ids = games.to_vec(self.level);
        self.report(|| PlanReport { replayed_game_count: game_ids.len(), ..PlanReport::default() });
        let mut node_filter = context.lines.map(|lines| NodeFilter::new(self.plan, lines));
        let mut first_match_tracer = FirstMatchTracer::new(&self.plan.pattern);
        for_each_batch(context, &game_ids, |evaluator| {
            let trace = if self.plan.reports_each_moment {
                evaluator.trace_pattern(&self.plan.pattern, &evaluator.batch.all_moments)?
            } else {
                first_match_tracer.trace_batch(evaluator)?
            };
            let moments = match &mut node_filter {
                Some(node_filter) => node_filter.retain_new(evaluator.batch, &trace.ends),
                None => trace.ends.clone(),
            };
            recorder.inspect(|recorder| recorder.add_moments(evaluator.batch, &moments));
            if moments.is_empty() { Ok(()) } else { visit(&MatchBatch { evaluator, trace, moments }) }
        })
    }
}
