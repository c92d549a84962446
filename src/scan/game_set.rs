//! Bit sets over the game IDs of one segment.

use std::ops::Range;

use fearless_simd::Level;

use crate::{
    segment::GameId,
    simd::{count_ones, iter_set_bits},
};

#[derive(Clone)]
pub(crate) struct GameSet {
    pub words: Vec<u64>,
}

impl GameSet {
    pub fn new_empty(game_count: usize) -> GameSet {
        GameSet { words: vec![0; game_count.div_ceil(64)] }
    }

    pub fn new_full(game_count: usize) -> GameSet {
        let mut words = vec![u64::MAX; game_count.div_ceil(64)];
        words.iter_mut().skip(game_count / 64).for_each(|last_word| *last_word = (1 << (game_count % 64)) - 1);
        GameSet { words }
    }

    pub fn count_games(&self, level: Level) -> usize {
        count_ones(level, &self.words)
    }

    /// Replaces each word with the result of `operator` on that word and the corresponding word of `rhs`.
    pub fn combine_with(&mut self, rhs: &GameSet, operator: impl Fn(u64, u64) -> u64) {
        self.words.iter_mut().zip(&rhs.words).for_each(|(word, &rhs_word)| *word = operator(*word, rhs_word));
    }

    /// Splits the set into word ranges of about `games_per_range` games each. Zero words between ranges are skipped.
    pub fn split_into_ranges(&self, level: Level, games_per_range: usize) -> Vec<Range<usize>> {
        // Large ranges and sparse sets allow a coarse step.
        let words_per_range = games_per_range.saturating_mul(self.words.len()) / self.count_games(level).max(1);
        let step = (games_per_range / 256).max(words_per_range / 64).clamp(1, 64);
        let mut ranges = Vec::new();
        let mut start = 0;
        let mut game_count = 0;
        for (offset, words) in (0..).step_by(step).zip(self.words.chunks(step)) {
            game_count += count_ones(level, words);
            let end = offset + words.len();
            if game_count == 0 {
                start = end;
            } else if game_count >= games_per_range || end == self.words.len() {
                ranges.push(std::mem::replace(&mut start, end)..end);
                game_count = 0;
            }
        }
        ranges
    }

    /// Splits the set at the multiples of `words_per_range`, and omits the ranges without games.
    pub fn split_evenly(&self, words_per_range: usize) -> Vec<Range<usize>> {
        let chunks = (0..).step_by(words_per_range).zip(self.words.chunks(words_per_range));
        let non_empty_chunks = chunks.filter(|(_, words)| words.iter().any(|&word| word != 0));
        non_empty_chunks.map(|(start, words)| start..start + words.len()).collect()
    }

    pub fn get_slice(&self, word_range: Range<usize>) -> GameSlice<'_> {
        GameSlice { base_game_id: 64 * word_range.start, words: &self.words[word_range] }
    }
}

/// A view of a word range of a [`GameSet`].
#[derive(Clone, Copy)]
pub(crate) struct GameSlice<'a> {
    /// The ID of the game at bit 0 of `words`.
    pub base_game_id: usize,
    pub words: &'a [u64],
}

impl GameSlice<'_> {
    pub fn count_games(&self, level: Level) -> usize {
        count_ones(level, self.words)
    }

    /// Returns a copy of `words` without the games outside `game_range`.
    pub fn mask_range(self, game_range: Range<usize>) -> Vec<u64> {
        let mask_word = |(&word, first_game_id): (&u64, usize)| {
            let select_from = |game_id: usize| u64::MAX.unbounded_shl(game_id.saturating_sub(first_game_id) as u32);
            word & select_from(game_range.start) & !select_from(game_range.end)
        };
        self.words.iter().zip((self.base_game_id..).step_by(64)).map(mask_word).collect()
    }

    pub fn to_vec(self, level: Level) -> Vec<GameId> {
        let mut game_ids = Vec::with_capacity(self.count_games(level));
        game_ids.extend(iter_set_bits(self.words).map(|bit_index| (self.base_game_id + bit_index) as GameId));
        game_ids
    }
}
