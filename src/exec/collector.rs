//! Collectors turn matches into results. Each task produces a partial result, and the calling thread merges the partial
//! results in game order.

use crate::{
    Result,
    eval::{Evaluator, Moments, Trace},
    key::{Match, Matches},
    plan::QueryPlan,
    scan::{Context, GameSlice, PlanStep},
    segment::GameId,
};

/// The matches in one batch of games.
pub(crate) struct MatchBatch<'a> {
    /// Evaluates additional predicates and expressions on the batch.
    pub evaluator: &'a Evaluator<'a>,
    pub trace: Trace,
    /// The moments at which matches end: all of them, or the first of each game.
    pub moments: Moments,
}

impl MatchBatch<'_> {
    /// Lists the matches at `selection`, which is a subset of `self.moments`, in order.
    #[inline]
    pub fn list_matches(&self, selection: &Moments) -> Vec<Match> {
        let mut matches = Vec::with_capacity(self.evaluator.batch.count_moments(selection));
        let Ok(()) = self.evaluator.batch.try_for_each_moment(
            selection,
            #[inline(always)]
            |game_index, moment_index| {
                matches.push(Match { game_index: game_index as u32, moment_index: moment_index as u32 });
                Ok::<_, !>(())
            },
        );
        matches
    }

    /// Combines `matches` of this batch with the state that key readers need.
    pub fn bind_matches<'a>(&'a self, matches: &'a [Match]) -> Matches<'a> {
        let evaluator = self.evaluator;
        Matches {
            context: evaluator.context,
            game_ids: evaluator.batch.game_ids,
            replay: Some((evaluator, &self.moments)),
            locations: matches,
        }
    }

    /// Appends the matches to `first_matches`. The batch must have at most one match for each game.
    pub fn append_first_matches(&self, first_matches: &mut FirstMatches) {
        let batch = self.evaluator.batch;
        let Ok(()) = batch.try_for_each_moment::<!>(
            &self.moments,
            #[inline(always)]
            |game_index, moment_index| {
                first_matches.game_ids.push(batch.game_ids[game_index]);
                first_matches.plies.push((moment_index - batch.get_span(game_index).start) as u32);
                first_matches.flip_flags.push(self.trace.is_second_alternative(moment_index));
                Ok(())
            },
        );
    }
}

/// Games of one segment that match, in ascending order.
#[derive(Clone, Copy)]
pub(crate) enum MatchedGames<'a> {
    /// Exact candidates.
    Set(GameSlice<'a>),
    /// The games that matched in a replay, with one match each.
    Replayed(&'a MatchBatch<'a>),
}

impl MatchedGames<'_> {
    pub fn count_games(self, context: &Context) -> usize {
        match self {
            MatchedGames::Set(games) => games.count_games(context.level),
            MatchedGames::Replayed(match_batch) => match_batch.evaluator.batch.count_moments(&match_batch.moments),
        }
    }

    pub fn list_game_ids(self, context: &Context) -> Vec<GameId> {
        match self {
            MatchedGames::Set(games) => games.to_vec(context.level),
            MatchedGames::Replayed(MatchBatch { evaluator, moments, .. }) => {
                let mut game_ids = Vec::with_capacity(self.count_games(context));
                let Ok(()) = evaluator.batch.try_for_each_moment::<!>(moments, |game_index, _| {
                    game_ids.push(evaluator.batch.game_ids[game_index]);
                    Ok(())
                });
                game_ids
            }
        }
    }
}

/// The first match of each matching game of a task, as parallel arrays in ascending game order.
#[derive(Default)]
pub(crate) struct FirstMatches {
    pub game_ids: Vec<GameId>,
    /// The moment at which each match ends.
    pub plies: Vec<u32>,
    /// Whether only the second alternative of a `flipcolor` matches at that moment. Meaningful only if
    /// [`QueryPlan::is_flipcolor`] is set.
    pub flip_flags: Vec<bool>,
}

/// The form in which a collector receives matches, together with the function that adds them to a partial result. A
/// task may call the function any number of times, in game order.
///
/// The variants are in ascending order of cost. Only `Batch` can carry several matches of one game, so it is required
/// if [`QueryPlan::reports_each_moment`] is set.
pub(crate) enum CollectorInput<C: Collector> {
    /// Only the games. Exact candidates are not replayed.
    Games(fn(&C, &mut C::Partial, &Context, MatchedGames) -> Result<()>),
    /// The games, and the location of the first match in each.
    FirstMatches(fn(&C, &mut C::Partial, &Context, &FirstMatches) -> Result<()>),
    /// The replayed games, on which the collector can evaluate further expressions.
    Batch(fn(&C, &mut C::Partial, &MatchBatch) -> Result<()>),
}

/// Accumulates matches into partial results, one for each task. A task covers a range of candidates in one segment.
///
/// The default of each optional method is correct for every collector; overriding it only saves work.
pub(crate) trait Collector: Sync + Sized {
    type Partial: Send;

    /// Creates an empty partial result.
    fn start(&self) -> Self::Partial;

    /// Selects the cheapest input that is sufficient for collecting the matches of `plan`.
    fn select_input(&self, plan: &QueryPlan) -> CollectorInput<Self>;

    /// Whether the collector reads plies of the batch after the one played at a match. If not, a `ScanCutoff` may
    /// truncate the games. Consulted only for [`CollectorInput::Batch`].
    fn needs_lookahead(&self) -> bool {
        true
    }

    /// Finalizes a partial result, on the thread that ran its task.
    fn finish(&self, _partial: &mut Self::Partial, _context: &Context) -> Result<()> {
        Ok(())
    }

    /// The estimated cost of one match in nanoseconds. It determines the size of the tasks.
    fn estimate_cost(&self) -> u64 {
        0
    }

    /// Whether [`observe_plan`](Collector::observe_plan) must be called.
    fn needs_plan_steps(&self) -> bool {
        false
    }

    /// Receives a part of the executed plan. The parts of all segments and tasks add up to the whole.
    fn observe_plan(&self, _report: PlanReport) {}
}

/// The work done for one segment or task.
#[derive(Default)]
pub(crate) struct PlanReport {
    pub game_count: usize,
    pub steps: Vec<PlanStep>,
    pub replayed_game_count: usize,
}
