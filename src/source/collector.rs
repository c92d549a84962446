//! The interface between the readers of all formats and the consumers of games.

use std::ops::ControlFlow;

use aixq_index_format::Cursor;

use super::{Error, GameWarning, ReadOptions, Result, SkippedGame};
use crate::game::Game;

/// Collects games into runs. A run is a few thousand consecutive games, processed on a single thread.
pub trait GameCollector: Sync {
    /// The data accumulated for one run.
    type Run: Send;

    /// Creates an empty run.
    fn start(&self) -> Self::Run;

    /// Validates a game. On `Err`, the game is skipped and reported with that message, like an invalid game.
    fn accept(&self, _game: &Game) -> Result<(), String> {
        Ok(())
    }

    /// Appends `game` to `run`.
    fn add(&self, run: &mut Self::Run, game: &Game);

    /// Called after the last game of the run, on the same thread.
    fn finish(&self, _run: &mut Self::Run) {}
}

/// A collector that clones each game into a `Vec`.
#[derive(Clone, Copy, Debug)]
pub struct VecCollector;

impl GameCollector for VecCollector {
    type Run = Vec<Game>;

    fn start(&self) -> Vec<Game> {
        Vec::new()
    }

    fn add(&self, run: &mut Vec<Game>, game: &Game) {
        run.push(game.clone());
    }
}

/// The statistics and errors of reading one run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RunReport {
    /// The number of games added to the run, which may be 0.
    pub game_count: u64,
    /// The number of valid games that a filter excluded.
    pub unmatched_count: u64,
    /// The games that were skipped.
    pub skipped: Vec<SkippedGame>,
    /// The defects of games that were added to the run.
    pub warnings: Vec<GameWarning>,
    /// The approximate cumulative number of bytes read from the file, including this run.
    pub bytes_read: u64,
    /// The position from which a later download can continue after this run.
    pub(crate) cursor: Cursor,
}

/// A callback that receives each run of a file, or the error that ends it, and returns whether to continue.
pub(super) type RunCallback<'a, Run> = &'a mut (dyn FnMut(Result<(Run, RunReport)>) -> ControlFlow<()> + Send);

/// Whether an input without a valid game is an error.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum NoGamesPolicy {
    Fail,
    Allow,
}

/// Runs `reader` with the checks common to all formats: `options.strict` and `no_games_policy`.
pub(super) fn read_with_validation<Run, E: From<Error> + Send>(
    file_name: &str,
    options: &ReadOptions,
    no_games_policy: NoGamesPolicy,
    mut deliver: impl FnMut(Run, RunReport) -> Result<ControlFlow<()>, E> + Send,
    reader: impl FnOnce(RunCallback<'_, Run>) -> Result<ControlFlow<()>>,
) -> Result<(), E> {
    let mut game_count = 0;
    let mut first_skipped = None;
    let mut result = Ok(());
    let mut handle_run = |run_result: Result<(Run, RunReport)>| {
        let (run, report) = run_result?;
        if options.strict {
            let errors =
                report.warnings.iter().filter_map(GameWarning::to_strict_error).chain(report.skipped.first().cloned());
            if let Some(error) = errors.min_by_key(|error| error.location) {
                return Err(Error::InvalidGame(error).into());
            }
        }
        if let Some(skipped) = report.skipped.first() {
            first_skipped.get_or_insert_with(|| skipped.clone());
        }
        game_count += report.game_count;
        deliver(run, report)
    };
    let flow = reader(&mut |run_result| {
        handle_run(run_result).unwrap_or_else(|error| {
            result = Err(error);
            ControlFlow::Break(())
        })
    })?;
    if flow.is_continue() && game_count == 0 && no_games_policy == NoGamesPolicy::Fail {
        return Err(Error::NoGames { file: file_name.to_owned(), first_skipped }.into());
    }
    result
}
