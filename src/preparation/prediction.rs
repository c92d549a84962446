//! Predicts the positions of a tree from a sample of the games, so that one scan can serve most of its levels.
//!
//! The prediction only decides which positions are computed early. It never changes the tree.

use std::cmp::Reverse;

use super::TreeOptions;
use crate::{
    Options, Result,
    explorer::SelectedSegment,
    game::{Chessboard, Ply, PositionMatcher, PositionTable},
};

/// The expected number of sampled games for a move that exactly `min_games` games played.
const EXPECTED_SAMPLE_COUNT: usize = 12;
const MAX_SAMPLED_GAME_COUNT: usize = 1 << 15;
const MAX_POSITION_COUNT: usize = 1 << 15;

/// The plies of a sampled game from the current position on. It is never empty.
type Continuation<'a> = &'a [Ply];

/// Returns positions that the tree at `root` probably expands.
pub(super) fn predict_positions(
    selection: &[SelectedSegment],
    root: &Chessboard,
    tree_options: &TreeOptions,
    options: &Options,
) -> Result<PositionTable> {
    let (continuations, sample_interval) = sample_games(selection, root, tree_options.min_games, options)?;
    // All limits are relaxed, because a position that is missed costs more than one that is not needed.
    let min_count = (tree_options.min_games as usize / sample_interval / 2).max(2);
    let mut positions = PositionTable::from_iter([root]);
    let mut level = vec![(root.clone(), continuations)];
    for _ in 1..tree_options.depth {
        options.check_interrupted()?;
        let mut successors = PositionTable::default();
        let mut successor_games: Vec<Vec<Continuation>> = Vec::new();
        for (board, mut games) in level {
            games.sort_unstable_by_key(|plies| plies[0].bits());
            let mut moves = Vec::from_iter(games.chunk_by(|left, right| left[0] == right[0]));
            moves.retain(|move_games| move_games.len() as f64 >= games.len() as f64 * tree_options.min_share / 2.0);
            moves.sort_by_key(|move_games| Reverse(move_games.len()));
            for move_games in moves.into_iter().take(tree_options.get_branch_limit(board.turn()).saturating_add(1)) {
                let id = successors.insert(&board.with_ply(move_games[0][0]));
                successor_games.resize(successors.len(), Vec::new());
                let tails = move_games.iter().map(|plies| &plies[1..]);
                successor_games[id as usize].extend(tails.filter(|plies| !plies.is_empty()));
            }
        }
        level = successors.boards().iter().cloned().zip(successor_games).collect();
        level.retain(|(_, games)| games.len() >= min_count);
        if level.is_empty() || positions.len() + level.len() > MAX_POSITION_COUNT {
            break;
        }
        for (board, _) in &level {
            positions.insert(board);
        }
    }
    Ok(positions)
}

/// Returns the continuations from `root` of every nth selected game, and n.
fn sample_games<'a>(
    selection: &'a [SelectedSegment],
    root: &Chessboard,
    min_games: u64,
    options: &Options,
) -> Result<(Vec<Continuation<'a>>, usize)> {
    let level = options.simd_level.detect_level();
    let matcher = PositionMatcher::new(PositionTable::from_iter([root]));
    let find_candidates = |selected: &SelectedSegment| selected.find_candidates(matcher.table(), options);
    let candidate_sets = selection.iter().map(find_candidates).collect::<Result<Vec<_>>>()?;
    let candidate_count: usize = candidate_sets.iter().map(|games| games.count_games(level)).sum();
    let interval = (min_games as usize / EXPECTED_SAMPLE_COUNT).max(candidate_count / MAX_SAMPLED_GAME_COUNT).max(1);
    let mut continuations = Vec::new();
    for (selected, games) in selection.iter().zip(candidate_sets) {
        options.check_interrupted()?;
        let moves = selected.segment.open_moves()?;
        for game_id in games.get_slice(0..games.words.len()).to_vec(level).into_iter().step_by(interval) {
            let (plies, _) = moves.read_plies(game_id)?;
            let mut continuation = &plies[..0];
            let start = moves.read_start_position(game_id)?;
            matcher.for_each_match(start.as_ref(), plies, |ply_index, _| continuation = &plies[ply_index..]);
            continuations.extend(Some(continuation).filter(|plies| !plies.is_empty()));
        }
    }
    Ok((continuations, interval))
}
