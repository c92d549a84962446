//! Finds a solution that is winning and unique, with the thresholds of Lichess's puzzle generator.

use shakmaty::{Chess, Color, Move, Position};

use crate::{
    Result,
    engine::Engine,
    game::{Chessboard, Evaluation},
};

/// The evaluation from which a position is winning.
const MIN_WINNING_CENTIPAWNS: f64 = 200.0;
/// The winning chances by which the best move must exceed every other, on a scale from -1 to 1.
const MIN_CHANCE_MARGIN: f64 = 0.7;
/// The winning chances that an alternative to a mate in one may have.
const MAX_CHANCES_WITHOUT_MATE: f64 = 0.6;
/// The maximum number of the solver's moves.
const MAX_MOVE_COUNT: usize = 15;

/// The moves of both sides, of which the first and the last are the solver's.
#[derive(Clone)]
pub(super) struct Solution {
    pub moves: Vec<Move>,
    /// The evaluation of the start position for a mate, and otherwise that of the last move.
    pub evaluation: Evaluation,
}

/// The verdict on a position in which the solver is to move.
enum Verdict {
    /// The only legal move.
    Forced(Move),
    Unique(Move, Evaluation),
    Ambiguous,
    NotWinning,
}

/// Returns the winning chances of `side`, from -1 to 1.
fn compute_chances(evaluation: Evaluation, side: Color) -> f64 {
    let white_chances = match evaluation.to_mate_distance() {
        Some(move_count) => move_count.signum().into(),
        None => Evaluation::compute_win_chance(evaluation.0.into(), 2.0) - 1.0,
    };
    side.fold_wb(white_chances, -white_chances)
}

fn play_move(position: &Chess, legal_move: Move) -> Chess {
    let mut next_position = position.clone();
    next_position.play_unchecked(legal_move);
    next_position
}

fn list_mating_moves(position: &Chess) -> Vec<Move> {
    position.legal_moves().into_iter().filter(|&candidate| play_move(position, candidate).is_checkmate()).collect()
}

fn judge_position(engine: &mut Engine, position: &Chess) -> Result<Verdict> {
    let solver = position.turn();
    let legal_moves = position.legal_moves();
    let mating_moves = list_mating_moves(position);
    if let Some(&mating_move) = mating_moves.first() {
        // Every mate in one solves a puzzle, so the mate is compared with the best move that does not mate.
        let mut is_unique = legal_moves.len() == mating_moves.len();
        if !is_unique {
            let alternatives = engine.search_position(position, mating_moves.len() + 1)?.alternatives;
            let alternative = alternatives.get(mating_moves.len() - 1);
            is_unique = alternative.is_some_and(|&other| compute_chances(other, solver) <= MAX_CHANCES_WITHOUT_MATE);
        }
        let evaluation = Evaluation::from_mate_distance(solver.fold_wb(1, -1)).filter(|_| is_unique);
        return Ok(evaluation.map_or(Verdict::Ambiguous, |evaluation| Verdict::Unique(mating_move, evaluation)));
    }
    if let [forced_move] = legal_moves[..] {
        return Ok(Verdict::Forced(forced_move));
    }
    let result = engine.search_position(position, 2)?;
    let is_winning =
        |evaluation: &Evaluation| f64::from(evaluation.0) * solver.fold_wb(1.0, -1.0) >= MIN_WINNING_CENTIPAWNS;
    let Some(evaluation) = result.evaluation.filter(is_winning) else { return Ok(Verdict::NotWinning) };
    let max_chances = compute_chances(evaluation, solver) - MIN_CHANCE_MARGIN;
    let is_unique = result.alternatives.first().is_some_and(|&second| compute_chances(second, solver) < max_chances);
    Ok(if is_unique { Verdict::Unique(result.best_move, evaluation) } else { Verdict::Ambiguous })
}

/// Plays the engine's moves from `start` for as long as those of the side to move are unique. A forced mate must be
/// unique to its end, and the first move must have no equal.
pub(super) fn find_solution(engine: &mut Engine, start: &Chess) -> Result<Option<Solution>> {
    if start.legal_moves().len() < 2 || list_mating_moves(start).len() > 1 {
        return Ok(None);
    }
    let mut position = start.clone();
    let mut moves = Vec::new();
    let mut visited_boards: Vec<Chessboard> = Vec::new();
    let mut solution = None;
    for move_count in 1..=MAX_MOVE_COUNT as i16 {
        let board = Chessboard::new(Some(&position));
        if visited_boards.iter().any(|visited| visited.is_same_position(&board)) {
            return Ok(None);
        }
        visited_boards.push(board);
        match judge_position(engine, &position)? {
            Verdict::NotWinning => return Ok(None),
            Verdict::Ambiguous => break,
            Verdict::Forced(forced_move) => moves.push(forced_move),
            Verdict::Unique(best_move, evaluation) => {
                moves.push(best_move);
                solution = Some(Solution { moves: moves.clone(), evaluation });
            }
        }
        position.play_unchecked(moves[moves.len() - 1]);
        if position.is_game_over() {
            let mate = Evaluation::from_mate_distance(start.turn().fold_wb(move_count, -move_count));
            return Ok(mate.filter(|_| position.is_checkmate()).map(|evaluation| Solution { moves, evaluation }));
        }
        let reply = engine.search_position(&position, 1)?.best_move;
        moves.push(reply);
        position.play_unchecked(reply);
        if position.is_game_over() {
            return Ok(None);
        }
    }
    Ok(solution.filter(|solution| solution.evaluation.to_mate_distance().is_none()))
}
