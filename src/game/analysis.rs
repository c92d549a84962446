//! Reads and modifies the engine analysis of a game's main line: evaluations, depths and best moves.

use super::{Comment, Ending, Evaluation, Game, Ply};

impl Game {
    /// Returns the evaluation after the ply at `ply_index`.
    pub fn get_evaluation(&self, ply_index: usize) -> Option<Evaluation> {
        *self.evaluations.get(ply_index)?
    }

    /// Returns the engine's move in the position after `moment` plies.
    pub fn get_best_move(&self, moment: usize) -> Option<Ply> {
        *self.best_moves.get(moment)?
    }

    pub(crate) fn set_best_move(&mut self, moment: usize, best_move: Ply) {
        set_value(&mut self.best_moves, moment, Some(best_move));
    }

    /// Sets the evaluation after the ply at `ply_index`, and removes the `[%eval]` commands that it supersedes.
    pub(crate) fn set_evaluation(&mut self, ply_index: usize, evaluation: Evaluation, depth: Option<u16>) {
        let line = &mut self.annotations.main_line;
        if self.evaluations.get(ply_index).is_some_and(Option::is_some) {
            line.comments.retain_mut(|Comment { ply_count, content }| {
                if *ply_count == ply_index + 1 {
                    remove_evaluation_commands(content);
                }
                !content.is_empty()
            });
        }
        set_value(&mut self.evaluations, ply_index, Some(evaluation));
        set_value(&mut line.depths, ply_index, depth);
    }

    /// Copies the best moves of `source`, which has the same plies, and the evaluations of the analysed positions that
    /// have none here. Returns whether all of those positions then have the same evaluation in both games.
    pub(crate) fn copy_analysis_from(&mut self, source: &Game) -> bool {
        let mut is_complete = true;
        for ply_index in 0..source.plies.len() {
            let is_stalemate = source.ending == Ending::Stalemate && ply_index + 1 == source.plies.len();
            let is_analysed = is_stalemate || source.get_best_move(ply_index + 1).is_some();
            match (source.get_evaluation(ply_index).filter(|_| is_analysed), self.get_evaluation(ply_index)) {
                (Some(evaluation), None) => self.set_evaluation(ply_index, evaluation, source.get_depth(ply_index)),
                (Some(evaluation), Some(recorded)) => is_complete &= evaluation == recorded,
                (None, _) => {}
            }
        }
        for (moment, best_move) in source.best_moves.iter().enumerate() {
            best_move.iter().for_each(|&best_move| self.set_best_move(moment, best_move));
        }
        is_complete
    }
}

/// Sets `series[index]`, so that `series` does not end with `None`.
fn set_value<T: Copy>(series: &mut Vec<Option<T>>, index: usize, value: Option<T>) {
    series.resize(series.len().max(index + 1), None);
    series[index] = value;
    while series.pop_if(|value| value.is_none()).is_some() {}
}

fn remove_evaluation_commands(content: &mut String) {
    let mut retained = String::new();
    let mut rest = content.as_str();
    while let Some((before, command)) = rest.split_once("[%eval")
        && let Some((_, after)) = command.split_once(']')
    {
        retained.push_str(before);
        rest = after.trim_start_matches(' ');
    }
    *content = (retained + rest).trim_end_matches(' ').to_owned();
}
