//! For each legal move of a hot position, the number of games that reach the resulting position by any move order.
//!
//! They are encoded as pairs of LEB128 integers: the ply without its check bit, and a count above 0.

use aixq_index_format::Result;
use rayon::prelude::*;

use super::{
    EncodedBatch,
    stored_totals::{VarintReader, push_varints},
};
use crate::game::{Chessboard, Ply, PositionMatcher, PositionTable};

/// The maximum number of tasks. Each has a counter for every position.
const MAX_TASK_COUNT: usize = 16;

/// Counts the successors of each of `boards` in `batches`, and returns their encodings in the same order.
pub(super) fn encode_successors<'a>(
    boards: impl Iterator<Item = &'a Chessboard>,
    batches: &[EncodedBatch],
) -> Vec<Vec<u8>> {
    let mut table = PositionTable::default();
    let insert_successors = |board: &Chessboard| {
        Vec::from_iter(board.iter_successors().map(|(ply, successor)| (ply, table.insert(&successor))))
    };
    let successor_ids: Vec<_> = boards.map(insert_successors).collect();
    let position_count = table.len();
    let matcher = PositionMatcher::new(table);
    let count_games = |batches: &[EncodedBatch]| {
        let mut counts = vec![0u32; position_count];
        let mut last_game_numbers = vec![0u32; position_count];
        let mut game_number = 0;
        for moves in batches.iter().map(|batch| &batch.moves) {
            for (row, game) in moves.iter_games().enumerate() {
                game_number += 1;
                matcher.for_each_match(game.start, moves.get_plies(row), |_, id| {
                    let previous_number = std::mem::replace(&mut last_game_numbers[id as usize], game_number);
                    counts[id as usize] += u32::from(previous_number != game_number);
                });
            }
        }
        counts
    };
    let add_counts =
        |left: Vec<u32>, right: Vec<u32>| left.iter().zip(right).map(|(left, right)| left + right).collect();
    let tasks = batches.par_chunks(batches.len() / MAX_TASK_COUNT + 1);
    let counts = tasks.map(count_games).reduce_with(add_counts).unwrap_or_default();
    let encode_position = |successors: Vec<(Ply, u32)>| {
        let pairs = successors.into_iter().map(|(ply, id)| [ply.bits().into(), counts[id as usize].into()]);
        let mut encoded = Vec::new();
        push_varints(pairs.filter(|&[_, count]| count > 0).flatten(), &mut encoded);
        encoded
    };
    successor_ids.into_iter().map(encode_position).collect()
}

/// Calls `visit(ply_bits, game_count)` for each successor in `reader`.
pub(super) fn read_successors(mut reader: VarintReader, mut visit: impl FnMut(u16, u64)) -> Result<()> {
    while !reader.is_empty() {
        let [ply, game_count] = reader.read_varints()?;
        visit(ply as u16, game_count);
    }
    Ok(())
}
