//! Evaluates a hash table of exact placements.

use std::collections::BTreeMap;

use shakmaty::Bitboard;

use super::{Evaluator, Moments, boards::decode_board};
use crate::{Result, plan::PlacementTable};

impl Evaluator<'_> {
    /// Returns the moments in `selection` whose board is in `table` and satisfies one of its conditions there.
    pub(super) fn evaluate_placement_table(&self, table: &PlacementTable, selection: &Moments) -> Result<Moments> {
        let batch = self.batch;
        let boards = batch.get_boards();
        let mut moments_by_condition = BTreeMap::new();
        for index in selection.iter() {
            let [_, plane_1, plane_2, plane_3] = boards[index];
            if table.may_contain(Bitboard(plane_1 | plane_2 | plane_3))
                && let Some(condition_indices) =
                    decode_board(boards[index]).and_then(|board| table.conditions_by_board.get(&board))
            {
                for &condition_index in condition_indices {
                    moments_by_condition
                        .entry(condition_index)
                        .or_insert_with(|| batch.new_empty_set())
                        .insert_if(index, true);
                }
            }
        }
        moments_by_condition.into_iter().try_fold(batch.new_empty_set(), |matched, (condition_index, moments)| {
            Ok(matched | &self.evaluate_predicate(&table.conditions[condition_index], &moments)?)
        })
    }
}
