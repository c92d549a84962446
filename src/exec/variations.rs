//! Searches every line of the game trees of a segment.
//!
//! A task expands the lines of its games with variations to a temporary segment, and replays them with the same plan.
//! The other games stay in their segment and use its posting lists.

use std::{
    ops::{ControlFlow, Range},
    sync::Arc,
};

use super::{
    Collector, scheduler,
    segment_scan::{Scan, ScanTask},
};
use crate::{
    Options, Result, SegmentOptions,
    game::Game,
    scan::LineSegmentBuilder,
    segment::{GameId, SegmentReader},
};

/// The maximum number of annotated games in one task.
const ANNOTATED_GAMES_PER_TASK: usize = 64;
/// A task starts a new temporary segment when its current one exceeds this size.
const MAX_LINE_SEGMENT_BYTES: u64 = 16 << 20;

/// A range of the games of one segment.
struct VariationTask<'a> {
    base_game_id: u64,
    segment: &'a Arc<SegmentReader>,
    game_range: Range<usize>,
    /// The games in `game_range` that may have variations.
    annotated_game_ids: Vec<GameId>,
    /// The search of the main lines, which covers at least `game_range`. `None` if that has no candidates.
    main_task: Option<ScanTask<'a>>,
}

/// Consecutive games of a task.
enum GameRun {
    /// Games without variations, by their IDs in the source segment.
    Plain(Range<usize>),
    /// The lines of games with variations, by their IDs in the temporary segment.
    Lines(Range<usize>),
}

impl<C: Collector> Scan<'_, C> {
    /// Calls `consume` with the partial results for all lines of `segments`, in game order, until it returns `Break`.
    pub(super) fn scan_variations(
        &self,
        segments: &[(u64, Arc<SegmentReader>)],
        options: &Options,
        consume: &mut dyn FnMut(C::Partial) -> Result<ControlFlow<()>>,
    ) -> Result<ControlFlow<()>> {
        let plan_segment = |index: usize| self.plan_variation_tasks(segments[index].0, &segments[index].1);
        let run_task = |task| self.run_variation_task(&task, options);
        scheduler::run_tasks(options, segments.len(), &plan_segment, &run_task, &mut |partials| {
            let mut flows = partials.into_iter().map(&mut *consume);
            flows.find(|flow| !matches!(flow, Ok(ControlFlow::Continue(())))).unwrap_or(Ok(ControlFlow::Continue(())))
        })
    }

    fn plan_variation_tasks<'a>(
        &self,
        base_game_id: u64,
        segment: &'a Arc<SegmentReader>,
    ) -> Result<Vec<VariationTask<'a>>> {
        let annotated_game_ids = segment.open_annotations()?.list_annotated_games()?;
        let mut remaining_ids = &annotated_game_ids[..];
        let mut tasks = Vec::new();
        let mut start = 0;
        let mut add_tasks_until = |end: usize, main_task: Option<ScanTask<'a>>| {
            while start < end {
                let id_count = remaining_ids.partition_point(|&game_id| (game_id as usize) < end);
                let (game_ids, rest) = remaining_ids.split_at(id_count.min(ANNOTATED_GAMES_PER_TASK));
                remaining_ids = rest;
                let task_end = rest.first().map_or(end, |&game_id| end.min(game_id as usize));
                let game_range = std::mem::replace(&mut start, task_end)..task_end;
                if main_task.is_some() || !game_ids.is_empty() {
                    let annotated_game_ids = game_ids.to_vec();
                    let main_task = main_task.clone();
                    tasks.push(VariationTask { base_game_id, segment, game_range, annotated_game_ids, main_task });
                }
            }
        };
        for main_task in self.plan_segment(base_game_id, segment)? {
            let game_range = main_task.get_game_range();
            add_tasks_until(game_range.start, None);
            add_tasks_until(game_range.end, Some(main_task));
        }
        add_tasks_until(segment.game_count(), None);
        Ok(tasks)
    }

    /// Returns partial results in game order.
    fn run_variation_task(&self, task: &VariationTask, options: &Options) -> Result<Vec<C::Partial>> {
        let mut partials = Vec::new();
        let mut builder = LineSegmentBuilder::default();
        let mut runs = Vec::new();
        let mut plain_start = task.game_range.start;
        let mut game = Game::default();
        let reader = (!task.annotated_game_ids.is_empty()).then(|| task.segment.open_game_reader()).transpose()?;
        for (reader, &game_id) in reader.iter().cycle().zip(&task.annotated_game_ids) {
            if reader.annotations.read_unvalidated(game_id)?.variations.is_empty() {
                continue;
            }
            reader.read(game_id, &mut game)?;
            let line_range = builder.add_game(game_id, &game, options)?;
            let plain_range = std::mem::replace(&mut plain_start, game_id as usize + 1)..game_id as usize;
            runs.extend((!plain_range.is_empty()).then_some(GameRun::Plain(plain_range)));
            match runs.last_mut() {
                Some(GameRun::Lines(previous_range)) => previous_range.end = line_range.end,
                _ => runs.push(GameRun::Lines(line_range)),
            }
            if builder.estimate_memory() > MAX_LINE_SEGMENT_BYTES {
                self.scan_runs(task, std::mem::take(&mut builder), &std::mem::take(&mut runs), &mut partials)?;
            }
        }
        runs.push(GameRun::Plain(plain_start..task.game_range.end));
        self.scan_runs(task, builder, &runs, &mut partials)?;
        Ok(partials)
    }

    fn scan_runs(
        &self,
        task: &VariationTask,
        builder: LineSegmentBuilder,
        runs: &[GameRun],
        partials: &mut Vec<C::Partial>,
    ) -> Result<()> {
        let mut line_segment = None;
        if runs.iter().any(|run| matches!(run, GameRun::Lines(_))) {
            let (segment, lines) =
                builder.finish(SegmentOptions { build_posting_lists: false, ..SegmentOptions::default() })?;
            line_segment =
                Some((Arc::new(segment.with_aliases(task.segment.aliases.clone())), lines, self.create_text_cache()));
        }
        for run in runs {
            match (run, &task.main_task, &line_segment) {
                (GameRun::Plain(game_range), Some(main_task), _) if !game_range.is_empty() => {
                    partials.extend(self.run_task_within(main_task, game_range.clone())?);
                }
                (GameRun::Lines(line_range), _, Some((segment, lines, text_cache))) => {
                    let mut context = self.create_context(task.base_game_id, segment, text_cache);
                    context.lines = Some(lines);
                    partials.push(self.replay_range(&context, line_range.clone())?);
                }
                _ => {}
            }
        }
        Ok(())
    }
}
