//! Runs a program on the candidates of a task, and separates the certain matches from the games to replay.

use aixq_index_format::intervals::BLOCK_GAME_COUNT;
use fearless_simd::{Level, mask8x64, prelude::*, u8x64};

use super::{
    block::{Lanes, NO_PLY, VECTOR_COUNT},
    program::{IntervalProgram, Operator},
    seek::{Seeker, VectorMask},
};
use crate::{
    Result,
    scan::{Context, GameSlice},
    simd::vectorized,
};

/// The estimated cost in nanoseconds of replaying one isolated game.
const SPARSE_REPLAY_COST: f64 = 150.0;

/// A bit for each game of a block.
type BlockSet = [u64; VECTOR_COUNT];

/// What the caller needs to know about each game.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum MatchDetail {
    /// Only whether it can match. The caller replays every such game.
    Candidate,
    /// Whether it matches.
    Game,
    /// Also the ply of its first match, and whether the first alternative matches there.
    FirstPly,
}

/// The result for the games of a [`GameSlice`]. Each bit set has the same word range as the slice.
#[derive(Default)]
pub(crate) struct IntervalMatches {
    /// The games that certainly match.
    pub matched: Vec<u64>,
    /// The games that only replay can decide.
    pub undecided: Vec<u64>,
    /// For [`MatchDetail::FirstPly`], the games whose first match is not one of the first alternative.
    pub flipped: Vec<u64>,
    /// For [`MatchDetail::FirstPly`], the ply of the first match, indexed like the bits.
    pub first_plies: Vec<u8>,
}

/// The first match of each game of a block, under one bound.
struct BlockMatches {
    first_plies: Lanes,
    /// The first match of the first alternative alone.
    first_alternative_plies: Lanes,
}

impl IntervalProgram<'_> {
    /// Evaluates the program on `games`, which must start at a block boundary.
    pub fn scan(&self, context: &Context, games: GameSlice, detail: MatchDetail) -> Result<IntervalMatches> {
        let level = context.level;
        let mut seeker = Seeker::new(level, self);
        let mut matches = IntervalMatches::default();
        for (block_index, words) in (games.base_game_id / BLOCK_GAME_COUNT..).zip(games.words.chunks(VECTOR_COUNT)) {
            context.options.check_interrupted()?;
            seeker.block_index = block_index;
            let candidates = pad_words(words);
            let covered = find_first_matches(level, &mut seeker, &[Operator::IN_GAME], candidates)?.find_games(level);
            let upper = find_first_matches(level, &mut seeker, &self.upper_bounds, covered)?;
            let possible = upper.find_games(level);
            let flipped = upper.find_flipped_games(level);

            let mut undecided = match detail {
                MatchDetail::Candidate => possible,
                _ => {
                    let bounds_can_differ = pad_words(&self.undecided_games.words[block_index * VECTOR_COUNT..]);
                    combine(possible, bounds_can_differ, |left, right| left & right)
                }
            };
            let undecided_count = undecided.iter().map(|word| word.count_ones()).sum::<u32>();
            if detail != MatchDetail::Candidate
                && f64::from(undecided_count) * SPARSE_REPLAY_COST > self.game_cost * BLOCK_GAME_COUNT as f64
            {
                let lower = find_first_matches(level, &mut seeker, &self.lower_bounds, undecided)?;
                let decided = if detail == MatchDetail::Game {
                    lower.find_games(level)
                } else {
                    let has_equal_flip =
                        combine(flipped, lower.find_flipped_games(level), |left, right| !(left ^ right));
                    combine(
                        find_equal_lanes(level, &lower.first_plies, &upper.first_plies),
                        has_equal_flip,
                        |left, right| left & right,
                    )
                };
                undecided = combine(undecided, decided, |undecided, decided| undecided & !decided);
            }

            for index in 0..words.len() {
                matches.matched.push(possible[index] & !undecided[index]);
                matches.undecided.push(undecided[index] | candidates[index] & !covered[index]);
            }
            if detail == MatchDetail::FirstPly {
                matches.flipped.extend_from_slice(&flipped[..words.len()]);
                matches.first_plies.extend_from_slice(upper.first_plies.0[..words.len()].as_flattened());
            }
        }
        Ok(matches)
    }
}

impl BlockMatches {
    fn find_games(&self, level: Level) -> BlockSet {
        find_equal_lanes(level, &self.first_plies, &Lanes::EMPTY).map(|word| !word)
    }

    fn find_flipped_games(&self, level: Level) -> BlockSet {
        find_equal_lanes(level, &self.first_plies, &self.first_alternative_plies).map(|word| !word)
    }
}

fn find_first_matches(
    level: Level,
    seeker: &mut Seeker,
    alternatives: &[Operator],
    games: BlockSet,
) -> Result<BlockMatches> {
    let mut initial_plies = Lanes::EMPTY;
    let mut selection: VectorMask = 0;
    vectorized!(level, simd => {
        for (index, word) in games.into_iter().enumerate() {
            let is_selected = mask8x64::from_bitmask(simd, word);
            is_selected.select(u8x64::splat(simd, 0), u8x64::splat(simd, NO_PLY)).store_array(&mut initial_plies.0[index]);
            selection |= VectorMask::from(word != 0) << index;
        }
    });
    let mut matches = BlockMatches { first_plies: Lanes::EMPTY, first_alternative_plies: Lanes::EMPTY };
    // The first alternative is evaluated last, so that its lanes remain.
    for alternative in alternatives.iter().rev() {
        let plies = &mut matches.first_alternative_plies;
        plies.clone_from(&initial_plies);
        seeker.seek(alternative, plies, selection)?;
        vectorized!(level, {
            for (first_ply, &ply) in matches.first_plies.0.as_flattened_mut().iter_mut().zip(plies.0.as_flattened()) {
                *first_ply = ply.min(*first_ply);
            }
        });
    }
    Ok(matches)
}

fn find_equal_lanes(level: Level, left: &Lanes, right: &Lanes) -> BlockSet {
    let mut words = [0; VECTOR_COUNT];
    vectorized!(level, simd => {
        for (word, (left, right)) in words.iter_mut().zip(left.0.iter().zip(&right.0)) {
            *word = u8x64::load_array_ref(simd, left).simd_eq(u8x64::load_array_ref(simd, right)).to_bitmask();
        }
    });
    words
}

/// Returns the first block of `words`, extended with zeros.
fn pad_words(words: &[u64]) -> BlockSet {
    std::array::from_fn(|index| words.get(index).copied().unwrap_or(0))
}

fn combine(left: BlockSet, right: BlockSet, operator: impl Fn(u64, u64) -> u64) -> BlockSet {
    std::array::from_fn(|index| operator(left[index], right[index]))
}
