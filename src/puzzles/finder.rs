//! Sends the start position of each match to the engines, and builds the puzzles.

use std::ops::ControlFlow;

use foldhash::HashSet;
use shakmaty::Position;

use super::{
    Puzzle,
    solver::find_solution,
    themes::{ThemeTagger, list_outcome_themes},
};
use crate::{
    Key, Projection, Result, Row, Search,
    engine::{Engine, EnginePool, EngineSettings, is_searchable},
    game::{Annotations, Chessboard, Ending, Game, Ply},
};

/// The start of a match.
struct Candidate {
    game_id: u64,
    ply: u32,
    /// The opponent's last move, if there is one, with the headers of the game.
    line: Game,
    played_move: Option<Ply>,
    /// The position after `line`.
    board: Chessboard,
}

impl Candidate {
    fn from_row(row: Row) -> Result<Candidate> {
        let game = row.to_game()?;
        // A match that starts at a mate stands for the move that gives it.
        let last_ply = game.plies.len().saturating_sub(usize::from(game.ending == Ending::Mate));
        let ply = (row.get_start_ply() as usize).min(last_ply);
        let Game { headers, start, plies, .. } = game.to_excerpt(ply.saturating_sub(1)..ply);
        let mut board = Chessboard::new(start.as_ref());
        plies.iter().for_each(|&ply| board.apply_ply(ply));
        let annotations = Annotations { tag_spellings: game.annotations.tag_spellings, ..Annotations::default() };
        let mut line = Game { headers, start, plies, annotations, ..Game::default() };
        line.headers.tags.retain(|(name, _)| name != "PlyCount");
        Ok(Candidate { game_id: row.game(), ply: ply as u32, line, played_move: game.plies.get(ply).copied(), board })
    }

    fn solve_with(self, engine: &mut Engine, tagger: &ThemeTagger) -> Result<Option<Puzzle>> {
        let Candidate { game_id, ply, mut line, played_move, board } = self;
        let Some(mut position) = board.to_chess().filter(is_searchable) else { return Ok(None) };
        let Some(solution) = find_solution(engine, &position)? else { return Ok(None) };
        for &legal_move in &solution.moves {
            let ply = Ply::new(position.turn(), legal_move);
            position.play_unchecked(legal_move);
            line.plies.push(ply.with_check(position.is_check()));
        }
        line.ending = if position.is_checkmate() { Ending::Mate } else { Ending::Open };
        let mut themes = tagger.list_pattern_themes(&line, board.turn())?;
        themes.extend(list_outcome_themes(solution.evaluation, solution.moves.len().div_ceil(2)));
        themes.sort_unstable();
        Ok(Some(Puzzle { game_id, ply, line, played_move, evaluation: solution.evaluation, themes }))
    }
}

impl Search<'_> {
    /// Calls `consume` for each match in order: with the puzzle at the position where the match starts, or with `None`
    /// if it has no winning and unique solution or repeats an earlier position.
    ///
    /// The [`limit`](Search::limit) counts puzzles instead of matches.
    pub fn find_puzzles(
        &self,
        settings: &EngineSettings,
        mut consume: impl FnMut(Option<Puzzle>) -> Result<()>,
    ) -> Result<()> {
        let search = self.clone().limit(u64::MAX).with_projection(Projection::ALL).show(Key::new_start_ply());
        let tagger = ThemeTagger::new()?;
        let engine = Engine::start(settings, &self.options)?;
        let mut remaining_count = self.row_limit();
        if remaining_count == 0 {
            return Ok(());
        }
        let mut report_result = |puzzle: Option<Puzzle>| -> Result<ControlFlow<()>> {
            remaining_count -= u64::from(puzzle.is_some());
            consume(puzzle)?;
            Ok(if remaining_count == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        };
        let run_job = |engine: &mut Engine, candidate: Option<Candidate>| {
            candidate.map_or(Ok(None), |candidate| candidate.solve_with(engine, &tagger))
        };
        EnginePool::run(engine, run_job, |pool| {
            let mut visited_positions = HashSet::default();
            let mut flow = ControlFlow::Continue(());
            search.chunks(|rows| {
                for row in rows.iter() {
                    let candidate = Candidate::from_row(row)?;
                    let is_new = visited_positions.insert(candidate.board.to_position_key());
                    flow = pool.submit_job(is_new.then_some(candidate))?.map_or(Ok(flow), &mut report_result)?;
                    if flow.is_break() {
                        break;
                    }
                }
                Ok(flow)
            })?;
            while flow.is_continue()
                && let Some(result) = pool.wait_for_output()?
            {
                flow = report_result(result)?;
            }
            Ok(())
        })
    }
}
