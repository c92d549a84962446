//! Determines which moments of a game lack analysis, and stores results in the game.

use std::num::NonZeroU32;

use shakmaty::{Chess, EnPassantMode, Position};

use super::{IfEvaluated, journal::JournalEntry};
use crate::{
    engine::is_searchable,
    game::{Chessboard, Ending, Evaluation, Game, build_position},
};

/// A lower halfmove clock is reset to 0, so that a repeated position is searched once.
const MIN_RELEVANT_HALFMOVES: u32 = 60;

/// The work for one moment.
pub(super) enum Task {
    /// A search of this position, whose move counters are normalized.
    Search(Chess),
    /// The position is stalemate, and needs no search.
    Stalemate,
    /// The position cannot arise in a game, and is not sent to the engine.
    Skip,
}

/// Returns each of the ascending `moments` that lacks analysis, with its task. As on Lichess, a mate has no evaluation.
pub(super) fn list_tasks(
    game: &Game,
    moments: impl IntoIterator<Item = usize>,
    if_evaluated: IfEvaluated,
) -> Vec<(usize, Task)> {
    let mut board = Chessboard::new(game.start.as_ref());
    let mut played_count = 0;
    let mut tasks = Vec::new();
    for moment in moments {
        game.plies[played_count..moment].iter().for_each(|&ply| board.apply_ply(ply));
        played_count = moment;
        let needs_evaluation = needs_evaluation(game, moment, if_evaluated);
        let needs_search =
            needs_evaluation || game.get_best_move(moment).is_none() || if_evaluated == IfEvaluated::Overwrite;
        let task = match if moment == game.plies.len() { game.ending } else { Ending::Open } {
            Ending::Open if needs_search => normalize_position(&board).map_or(Task::Skip, Task::Search),
            Ending::Stalemate if needs_evaluation => Task::Stalemate,
            _ => continue,
        };
        tasks.push((moment, task));
    }
    tasks
}

/// Whether to store an evaluation for `moment`. A game cannot hold one for its start position.
fn needs_evaluation(game: &Game, moment: usize, if_evaluated: IfEvaluated) -> bool {
    moment > 0 && (if_evaluated == IfEvaluated::Overwrite || game.get_evaluation(moment - 1).is_none())
}

fn normalize_position(board: &Chessboard) -> Option<Chess> {
    let mut setup = board.to_chess()?.to_setup(EnPassantMode::Legal);
    setup.halfmoves = if setup.halfmoves < MIN_RELEVANT_HALFMOVES { 0 } else { setup.halfmoves.min(100) };
    setup.fullmoves = NonZeroU32::MIN.saturating_add(setup.halfmoves);
    build_position(setup).ok().filter(is_searchable)
}

/// Stores `entry` for `moment`.
pub(super) fn store_entry(game: &mut Game, moment: usize, entry: JournalEntry, if_evaluated: IfEvaluated) {
    if if_evaluated == IfEvaluated::Overwrite || game.get_best_move(moment).is_none() {
        game.set_best_move(moment, entry.best_move);
    }
    if let Some(evaluation) = entry.evaluation.filter(|_| needs_evaluation(game, moment, if_evaluated)) {
        game.set_evaluation(moment - 1, evaluation, entry.depth);
    }
}

/// Stores the evaluation of a stalemate at `moment`.
pub(super) fn store_draw(game: &mut Game, moment: usize) {
    game.set_evaluation(moment - 1, Evaluation(0), None);
}
