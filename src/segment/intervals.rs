//! Builds the positional posting lists: when each piece is on each square, and when each class of pieces has each count.

use aixq_index_format::{
    Feature, IntervalKey, Result,
    intervals::{BLOCK_GAME_COUNT, EncodedBlocks, IntervalLists, LaneInterval},
};
use rayon::prelude::*;
use shakmaty::{Board, Color, Rank, Role, Square};

use super::{
    SegmentReader,
    index_input::{IndexInput, PendingParts},
    interval_finder::{IntervalFinder, KeyInterval, iter_all_classes},
    moves::GamePlies,
};
use crate::game::Ply;

/// The fraction of games in which a square key must occur to count as frequent.
const MIN_STORED_FREQUENCY: f64 = 0.125;

/// Accumulates the intervals of the games in one block.
struct BlockBuilder {
    finder: IntervalFinder,
    /// Indexed by key.
    intervals: Vec<Vec<LaneInterval>>,
    encoded_blocks: EncodedBlocks,
}

impl BlockBuilder {
    fn new(keys: impl IntoIterator<Item = usize>) -> BlockBuilder {
        BlockBuilder {
            finder: IntervalFinder::new(keys),
            intervals: vec![Vec::new(); IntervalKey::COUNT],
            encoded_blocks: EncodedBlocks::default(),
        }
    }

    /// Replaces `self.intervals` with the intervals of `games`.
    fn collect_intervals<'a>(&mut self, games: impl Iterator<Item = &'a GamePlies<'a>>) {
        self.intervals.iter_mut().for_each(Vec::clear);
        for (lane, game) in (0..).zip(games).filter(|(_, game)| game.start.is_none()) {
            let plies = game.stream.trim_suffix(&[Ply::PAD]).split_last().map_or(&[][..], |(_, plies)| plies);
            for &KeyInterval { key, start, end } in self.finder.find_intervals(plies) {
                self.intervals[usize::from(key)].push(LaneInterval { lane, start, end });
            }
        }
    }
}

/// Returns the indices of the keys to store. Frequencies come from an evenly spaced sample of `games`.
///
/// Storing every square key would take about 100 more bytes for each game. Rooks and queens have the most intervals,
/// and a question about structure seldom names their squares. For a rare key, the fact index excludes most games.
fn select_stored_keys(games: &[GamePlies]) -> Vec<usize> {
    let sample = games.iter().step_by(games.len().div_ceil(4 * BLOCK_GAME_COUNT).max(1));
    let min_game_count = MIN_STORED_FREQUENCY * sample.len() as f64;
    let mut builder = BlockBuilder::new(0..IntervalKey::COUNT);
    builder.collect_intervals(sample);
    let is_frequent = |key: IntervalKey| {
        builder.intervals[key.to_index()].chunk_by(|left, right| left.lane == right.lane).count() as f64
            >= min_game_count
    };
    let standard_board = Board::new();
    let mut keys = vec![IntervalKey::InGame];
    for (color, class) in iter_all_classes() {
        keys.extend((1..=class.max_count()).map(|count| IntervalKey::AtLeast(color, class, count)));
    }
    for piece in Color::ALL.into_iter().flat_map(|color| Role::ALL.map(|role| role.of(color))) {
        let stored_squares = Square::ALL.into_iter().filter(|&square| {
            let rank = piece.color.relative_rank(square.rank());
            match piece.role {
                Role::Pawn | Role::Knight => true,
                Role::Bishop => is_frequent(IntervalKey::Square(piece, square)),
                Role::King => rank == Rank::First || is_frequent(IntervalKey::Square(piece, square)),
                Role::Rook if rank == Rank::Seventh => true,
                Role::Rook | Role::Queen => standard_board.piece_at(square) == Some(piece),
            }
        });
        keys.extend(stored_squares.map(|square| IntervalKey::Square(piece, square)));
    }
    keys.into_iter().map(IntervalKey::to_index).collect()
}

pub(super) fn build_index(input: &IndexInput) -> PendingParts<'static> {
    let stored_keys = select_stored_keys(input.games);
    let encode_block = |builder: &mut BlockBuilder, games: &[GamePlies]| {
        builder.collect_intervals(games.iter());
        builder.encoded_blocks.clear();
        for &key_index in &stored_keys {
            builder.encoded_blocks.push(&mut builder.intervals[key_index]);
        }
        builder.encoded_blocks.clone()
    };
    let chunks = input.games.par_chunks(BLOCK_GAME_COUNT).with_min_len(8);
    let blocks: Vec<_> = chunks.map_init(|| BlockBuilder::new(stored_keys.iter().copied()), encode_block).collect();
    Box::new(move |writer| writer.write_interval_lists(&stored_keys, &blocks))
}

impl SegmentReader {
    /// Opens the positional posting lists, or returns `None` if the segment has none.
    pub fn open_interval_lists(&self) -> Result<Option<IntervalLists<'_>>> {
        self.has_feature(Feature::IntervalIndex).then(|| IntervalLists::new(&self.file, self.game_count())).transpose()
    }
}
