//! Merges the alternatives of an `or` that each require an exact placement into one hash table, so that the cost of a
//! moment does not grow with their number.

use shakmaty::{Bitboard, Board};

use crate::plan::{PlacementTable, Predicate};

/// Below this number of placements, evaluating each is faster than building boards.
const MIN_PLACEMENT_COUNT: usize = 4;
/// The number of conditions that a new one is compared with, which keeps planning linear.
const MAX_SHARED_CONDITIONS: usize = 64;

/// Replaces the `alternatives` that require a placement with one [`Predicate::Placements`], if there are enough.
pub(super) fn merge_placements(alternatives: &mut Vec<Predicate>) {
    if alternatives.iter().filter_map(split_placement).count() >= MIN_PLACEMENT_COUNT {
        let merged = alternatives.extract_if(.., |alternative| split_placement(alternative).is_some()).collect();
        alternatives.push(Predicate::Placements(Box::new(PlacementTable::new(merged))));
    }
}

/// Returns the placement that `predicate` requires, and its other conjuncts.
fn split_placement(predicate: &Predicate) -> Option<(&Board, impl Iterator<Item = &Predicate>)> {
    let conjuncts = predicate.get_conjuncts();
    conjuncts.iter().enumerate().find_map(|(index, conjunct)| match conjunct {
        Predicate::Placement(board, _) => Some((&**board, conjuncts[..index].iter().chain(&conjuncts[index + 1..]))),
        _ => None,
    })
}

impl PlacementTable {
    fn new(alternatives: Vec<Predicate>) -> PlacementTable {
        let mut table = PlacementTable {
            conditions: Vec::new(),
            conditions_by_board: Default::default(),
            occupancy_filter: vec![0; 4 * alternatives.len().next_power_of_two()],
            source: Predicate::Constant(false),
        };
        for (board, conjuncts) in alternatives.iter().filter_map(split_placement) {
            let condition = Predicate::and(conjuncts.cloned());
            let shared_index =
                table.conditions.iter().take(MAX_SHARED_CONDITIONS).position(|known| *known == condition);
            let condition_index = shared_index.unwrap_or(table.conditions.len());
            table.conditions.extend(shared_index.is_none().then_some(condition));
            let condition_indices = table.conditions_by_board.entry(board.clone()).or_default();
            if shared_index.is_none() || !condition_indices.contains(&condition_index) {
                condition_indices.push(condition_index);
            }
            let bit = table.hash_occupancy(board.occupied());
            table.occupancy_filter[bit / 64] |= 1 << (bit % 64);
        }
        PlacementTable { source: Predicate::Or(alternatives), ..table }
    }

    /// Returns the index of a bit in `occupancy_filter`.
    #[inline]
    fn hash_occupancy(&self, occupied: Bitboard) -> usize {
        let hash = (occupied.0 ^ occupied.0 >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (hash >> (58 - self.occupancy_filter.len().trailing_zeros())) as usize
    }

    /// Whether the table may have a board whose occupied squares are `occupied`.
    #[inline]
    pub fn may_contain(&self, occupied: Bitboard) -> bool {
        let bit = self.hash_occupancy(occupied);
        self.occupancy_filter[bit / 64] >> (bit % 64) & 1 == 1
    }
}
