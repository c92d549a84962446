//! The key `random(SEED)`: a hash of the seed and the row, so that no order depends on threads, segments or shards.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::matches::{Match, Matches};

/// The values have few enough bits to be exact in hundredths.
const BIT_COUNT: u32 = 46;

#[derive(Clone, Copy)]
pub(crate) struct RandomKey {
    pub seed: u64,
    /// Whether a row is a moment of a line instead of a game.
    pub is_per_moment: bool,
}

impl RandomKey {
    /// Returns the value at each match, in hundredths.
    pub(super) fn read_numbers(self, matches: Matches) -> Vec<f64> {
        let context = matches.context;
        let hash_number = |number: u64, seed| xxh3_64_with_seed(&number.to_le_bytes(), seed);
        // Without this, nearby seeds would give permutations of the same values.
        let seed = hash_number(self.seed, 0);
        let compute_value = |location: &Match| {
            let game_id = matches.game_ids[location.game_index as usize];
            let mut hash = hash_number(context.base_game_id + context.get_source_game_id(game_id), seed);
            if self.is_per_moment {
                let span = matches.expect_replay().0.batch.get_span(location.game_index as usize);
                hash = hash_number(u64::from(location.moment_index) - span.start as u64, hash);
                hash = xxh3_64_with_seed(context.get_line_name(game_id).as_bytes(), hash);
            }
            100.0 * (hash >> (u64::BITS - BIT_COUNT)) as f64
        };
        matches.locations.iter().map(compute_value).collect()
    }
}
