//! The concatenated plies of several games. A moment's index in the batch is its bit in a mask and its lane in an
//! array.

use std::{
    cell::{OnceCell, RefCell},
    collections::BTreeMap,
    ops::Range,
};

use fearless_simd::Level;
use shakmaty::{Chess, Color, Square};

use super::{
    Moments,
    decode::{self, MoveEffects, MovePaths},
    prefix_sum::SegmentedPrefixSum,
};
use crate::{
    game::Ply,
    segment::{GameId, moves::get_turn},
    simd::{Buffer, count_ones, vectorized},
};

pub(crate) struct Batch<'a> {
    pub level: Level,
    pub game_ids: &'a [GameId],
    /// The offset of each game in `stream`, followed by the end offset of the last game.
    game_offsets: &'a [u32],
    /// Padded to a multiple of 64 plies.
    pub stream: Buffer<Ply>,
    /// The start position of each game that has a non-standard one, with its index in `game_ids`. Sorted by index.
    pub(super) custom_starts: Vec<(usize, Chess)>,
    /// Every index that is not padding.
    pub all_moments: Moments,
    /// The first moment of each game.
    pub first_moments: Moments,
    /// Every moment that has a predecessor in its game.
    pub(super) non_first_moments: Moments,
    /// The last moment of each game.
    pub last_moments: Moments,
    /// The moments whose move gives check.
    pub(super) check_moments: Moments,
    pub(super) paths: OnceCell<MovePaths>,
    pub(super) effects: OnceCell<MoveEffects>,
    pub(super) prefix_sum: OnceCell<SegmentedPrefixSum>,
    pub(super) material_intervals: OnceCell<MaterialIntervals>,
    pub(super) boards: OnceCell<Buffer<QuadBitboard>>,
    pub(super) rights: OnceCell<Buffer<u64>>,
    /// The square at each moment of the pieces that started on the squares in the keys.
    pub(super) tracked_pieces: RefCell<BTreeMap<Square, Buffer<u8>>>,
    pub(super) clocks: OnceCell<Buffer<f64>>,
    pub(super) evaluations: OnceCell<Buffer<i16>>,
}

/// A board in four bit planes: White's pieces, then three planes that together encode the role on each square.
pub(super) type QuadBitboard = [u64; 4];

pub(super) struct MaterialIntervals {
    /// The first moment of each interval.
    pub starts: Moments,
    /// One byte per interval that describes the ply that ends it.
    pub terminators: Buffer<u8>,
    /// The interval index and moment index of each promotion.
    pub promotions: Vec<(usize, usize)>,
    /// A bit for the first interval of each game, plus a sentinel after the last game.
    pub first_intervals: Moments,
    pub prefix_sum: SegmentedPrefixSum,
}

impl<'a> Batch<'a> {
    pub(super) fn new(
        level: Level,
        games: &'a [GameId],
        game_offsets: &'a [u32],
        stream: Buffer<Ply>,
        custom_starts: Vec<(usize, Chess)>,
    ) -> Self {
        let [live, last_moments, check_moments] = decode::decode_markers(level, &stream);
        let non_first_moments = (live.clone() - &last_moments).shift_left(1);
        let first_moments = live.clone() - &non_first_moments;

        Batch {
            level,
            game_ids: games,
            game_offsets,
            stream,
            custom_starts,
            all_moments: live,
            first_moments,
            non_first_moments,
            last_moments,
            check_moments,
            paths: OnceCell::new(),
            effects: OnceCell::new(),
            prefix_sum: OnceCell::new(),
            material_intervals: OnceCell::new(),
            boards: OnceCell::new(),
            rights: OnceCell::new(),
            tracked_pieces: RefCell::default(),
            clocks: OnceCell::new(),
            evaluations: OnceCell::new(),
        }
    }

    /// Whether each game is one contiguous range of moments with exactly one end marker. All code that reads a batch
    /// relies on this invariant.
    pub(super) fn has_valid_boundaries(&self) -> bool {
        let has_markers =
            |span: Range<usize>| self.first_moments.contains(span.start) && self.last_moments.contains(span.end - 1);
        [&self.first_moments, &self.last_moments]
            .iter()
            .all(|markers| self.count_moments(markers) == self.game_ids.len())
            && self.iter_spans().all(|(_, span)| !span.is_empty() && has_markers(span))
    }

    /// The number of lanes, including padding.
    pub fn len(&self) -> usize {
        self.stream.len()
    }

    /// Returns the index range of the moments of the game at `game_index` in `game_ids`, without padding.
    #[inline(always)]
    pub fn get_span(&self, game_index: usize) -> Range<usize> {
        let start = self.game_offsets[game_index] as usize;
        let end = self.game_offsets[game_index + 1] as usize;
        start + usize::from(self.stream[start] == Ply::PAD)..end - usize::from(self.stream[end - 1] == Ply::PAD)
    }

    #[inline(always)]
    pub fn iter_spans(&self) -> impl Iterator<Item = (usize, Range<usize>)> {
        (0..self.game_ids.len()).map(|game_index| (game_index, self.get_span(game_index)))
    }

    /// Returns the start position of the game at `game_index`, or `None` for the standard one.
    pub fn get_custom_start(&self, game_index: usize) -> Option<&Chess> {
        let entry_index = self.custom_starts.binary_search_by_key(&game_index, |(game_index, _)| *game_index);
        entry_index.ok().map(|entry_index| &self.custom_starts[entry_index].1)
    }

    /// Calls `visit(game_index, moment_index)` for each of `moments` in order, and stops at the first error.
    #[inline(always)]
    pub fn try_for_each_moment<E>(
        &self,
        moments: &Moments,
        mut visit: impl FnMut(usize, usize) -> Result<(), E>,
    ) -> Result<(), E> {
        vectorized!(self.level, {
            let mut preceding_game_count = 0;
            for (word_index, (mut word, first_bits)) in
                moments.words().iter().copied().zip(self.first_moments.words()).enumerate()
            {
                while word != 0 {
                    let game_index =
                        preceding_game_count + (first_bits & (word ^ (word - 1))).count_ones() as usize - 1;
                    visit(game_index, 64 * word_index + word.trailing_zeros() as usize)?;
                    word &= word - 1;
                }
                preceding_game_count += first_bits.count_ones() as usize;
            }
            Ok(())
        })
    }

    pub(super) fn get_paths(&self) -> &MovePaths {
        self.paths.get_or_init(|| {
            let mut paths = MovePaths::decode(self.level, &self.stream);
            // Chess960 castling has a different bit layout, and occurs only in games with a custom start position.
            if !self.custom_starts.is_empty() {
                for &index in &self.get_effects().irregular_indices {
                    let (from, to) = self.stream[index].decode_squares(get_turn(index));
                    (paths.from[index], paths.to[index]) = (from as u8, to as u8);
                }
            }
            paths
        })
    }

    pub(super) fn get_effects(&self) -> &MoveEffects {
        self.effects.get_or_init(|| MoveEffects::decode(self.level, &self.stream))
    }

    /// Returns the `[from, to]` squares at each index, and the mover's role bit, which is 0 only where there is no
    /// move.
    pub fn get_move_squares(&self) -> ([&[u8]; 2], &[u8]) {
        let MovePaths { from, to, mover } = self.get_paths();
        ([from, to], mover)
    }

    pub fn count_moments(&self, moments: &Moments) -> usize {
        count_ones(self.level, moments.words())
    }

    pub fn new_empty_set(&self) -> Moments {
        Moments(Buffer::filled(self.len() / 64, 0))
    }

    /// Returns the indices at which `side` is to move.
    pub fn select_turn(&self, side: Color) -> Moments {
        Moments(Buffer::filled(self.len() / 64, (u64::MAX / 3) << side.fold_wb(0, 1)))
    }

    /// Returns all moments of the games whose index satisfies `predicate`.
    pub(super) fn select_games(&self, predicate: impl Fn(usize) -> bool) -> Moments {
        let mut game_starts = self.new_empty_set();
        self.iter_spans().for_each(|(game_index, span)| game_starts.insert_if(span.start, predicate(game_index)));
        game_starts.fill_forward(&self.non_first_moments)
    }
}
