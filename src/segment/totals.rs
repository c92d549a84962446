//! Aggregates of the moves played from one position. The explorer computes them, and segments store them for hot
//! positions.

use std::{cmp::Reverse, collections::BinaryHeap};

use aixq_index_format::{IntegerColumn, Result, with_codes};
use serde::{Deserialize, Serialize};
use shakmaty::{ByColor, Color};

use super::{
    GameId, SegmentReader,
    columns::{Column, decode_result, encode_result},
};
use crate::game::{GameResult, NumberHeader, Ply};

const SECONDS_PER_DAY: i64 = 86_400;

/// The header values that [`Totals`] aggregates and ranks by.
#[derive(Clone, Copy)]
pub(crate) struct GameMetadata {
    pub result: GameResult,
    /// 0 for an unknown rating.
    pub ratings: ByColor<u16>,
    /// A value of [`encode_date`](super::columns::encode_date), or 0 for an unknown date.
    pub date: i64,
    second_of_day: i64,
}

impl GameMetadata {
    pub(super) const COLUMNS: [Column; 5] = [
        Column::Result,
        Column::Header(NumberHeader::WhiteRating),
        Column::Header(NumberHeader::BlackRating),
        Column::Date,
        Column::Timestamp,
    ];

    #[inline(always)]
    pub(super) fn new([result, white, black, date, timestamp]: [Option<i64>; 5]) -> GameMetadata {
        GameMetadata {
            result: decode_result(result),
            ratings: ByColor { white, black }.map(|rating| rating.unwrap_or(0) as u16),
            date: date.unwrap_or(0),
            second_of_day: timestamp.map_or(0, |timestamp| timestamp.rem_euclid(SECONDS_PER_DAY)),
        }
    }

    /// Returns the game's scores in the top games ranking (rating sum) and in the recent games ranking (date and time).
    #[inline(always)]
    pub fn compute_scores(&self) -> [i64; 2] {
        let rating_sum = i64::from(self.ratings.white) + i64::from(self.ratings.black);
        [rating_sum, self.date.wrapping_mul(SECONDS_PER_DAY) + self.second_of_day]
    }
}

/// Reads the columns of [`GameMetadata`].
pub(crate) struct MetadataReader<'a>([IntegerColumn<'a>; 5]);

impl SegmentReader {
    pub fn open_metadata(&self) -> Result<MetadataReader<'_>> {
        let [result, white, black, date, timestamp] =
            GameMetadata::COLUMNS.map(|column| self.open_integer_column(column));
        Ok(MetadataReader([result?, white?, black?, date?, timestamp?]))
    }
}

impl MetadataReader<'_> {
    #[inline(always)]
    pub fn read(&self, game_id: GameId) -> Result<GameMetadata> {
        let [result, white, black, date, timestamp] = &self.0;
        let row = game_id as usize;
        Ok(GameMetadata::new([result.get(row)?, white.get(row)?, black.get(row)?, date.get(row)?, timestamp.get(row)?]))
    }

    /// Reads the metadata of `game_ids`, which must be ascending. Nearby IDs are coalesced into one range read.
    #[inline(always)]
    pub fn read_batch(
        &self,
        game_ids: &[GameId],
        scratch: &mut Vec<[u64; 5]>,
    ) -> Result<impl DoubleEndedIterator<Item = GameMetadata> + ExactSizeIterator> {
        scratch.clear();
        scratch.resize(game_ids.len(), [0; 5]);
        let mut read_count = 0;
        for cluster in game_ids.chunk_by(|previous, next| next - previous <= 128) {
            let first_row = cluster[0] as usize;
            let end_row = cluster[cluster.len() - 1] as usize + 1;
            for (index, column) in self.0.iter().enumerate().filter(|(_, column)| !column.is_empty()) {
                with_codes!(column.get_codes(first_row..end_row)?, stored => {
                    for (codes, &game_id) in scratch[read_count..].iter_mut().zip(cluster) {
                        codes[index] = u64::from(stored[game_id as usize - first_row]);
                    }
                });
            }
            read_count += cluster.len();
        }
        let [result, white, black, date, timestamp] = &self.0;
        Ok(scratch.iter().map(|codes| {
            GameMetadata::new([
                result.decode_value(codes[0]),
                white.decode_value(codes[1]),
                black.decode_value(codes[2]),
                date.decode_value(codes[3]),
                timestamp.decode_value(codes[4]),
            ])
        }))
    }
}

/// Aggregates of the games in which one move was played.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct MoveTotals {
    /// The move, as [`Ply::bits`].
    pub ply: u16,
    /// The counts of White wins, draws and Black wins.
    #[serde(rename = "results")]
    pub result_counts: [u64; 3],
    /// Number of games in which the mover's rating is known.
    #[serde(rename = "rated")]
    pub rated_count: u64,
    /// Sum of the mover's ratings.
    pub rating_sum: u64,
    /// The maximum game ID.
    #[serde(rename = "game")]
    pub last_game_id: u64,
    /// The maximum of [`GameMetadata::date`].
    pub last_date: u32,
}

impl MoveTotals {
    /// Adds a game, which must be finished.
    #[inline(always)]
    pub fn add_game(&mut self, game_id: u64, metadata: &GameMetadata, mover: Color) {
        self.result_counts[encode_result(metadata.result) as usize] += 1;
        self.rated_count += u64::from(metadata.ratings[mover] > 0);
        self.rating_sum += u64::from(metadata.ratings[mover]);
        self.last_game_id = self.last_game_id.max(game_id);
        self.last_date = self.last_date.max(metadata.date as u32);
    }

    pub fn to_ply(self) -> Ply {
        zerocopy::transmute!(self.ply)
    }

    /// Returns the mover's rounded mean rating, or `None` if no game has one.
    pub fn compute_average_rating(&self) -> Option<u64> {
        (self.rating_sum + self.rated_count / 2).checked_div(self.rated_count)
    }

    pub fn game_count(&self) -> u64 {
        self.result_counts.iter().sum()
    }
}

/// An entry of a [`TopK`]. On equal scores, the greater game ID ranks higher.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct RankedGame {
    #[serde(rename = "rank")]
    pub score: i64,
    #[serde(rename = "game")]
    pub game_id: u64,
    pub ply: u16,
}

/// A bounded min-heap that retains the `capacity` highest-ranked games.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct TopK {
    #[serde(rename = "room")]
    capacity: usize,
    /// Games with a lower score are rejected without accessing the heap.
    #[serde(rename = "floor")]
    threshold: i64,
    #[serde(rename = "picks")]
    heap: BinaryHeap<Reverse<RankedGame>>,
}

impl TopK {
    fn new(capacity: usize) -> TopK {
        TopK { capacity, threshold: if capacity == 0 { i64::MAX } else { 0 }, heap: BinaryHeap::new() }
    }

    /// Returns `false` if a game with `score` would certainly be rejected.
    #[inline(always)]
    pub fn may_accept(&self, score: i64) -> bool {
        score >= self.threshold
    }

    /// Returns the highest score, or 0 if there is no game.
    pub fn find_best_score(&self) -> u64 {
        self.heap.iter().map(|Reverse(ranked)| ranked.score.max(0) as u64).max().unwrap_or(0)
    }

    /// Returns whether `candidate` was retained.
    #[inline(always)]
    pub fn insert(&mut self, candidate: RankedGame) -> bool {
        self.may_accept(candidate.score) && self.insert_into_heap(candidate)
    }

    fn insert_into_heap(&mut self, candidate: RankedGame) -> bool {
        if self.heap.len() < self.capacity {
            self.heap.push(Reverse(candidate));
            return true;
        }
        let is_inserted =
            self.heap.peek_mut().filter(|min| min.0 < candidate).map(|mut min| min.0 = candidate).is_some();
        self.threshold = self.heap.peek().map_or(self.threshold, |min| min.0.score);
        is_inserted
    }

    /// Returns the games, highest-ranked first.
    pub fn to_sorted_vec(&self) -> Vec<RankedGame> {
        self.heap.clone().into_sorted_vec().into_iter().map(|Reverse(ranked)| ranked).collect()
    }
}

/// Aggregates of the finished games that continue from a position. Each game counts once, with its last move there.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Totals {
    pub moves: Vec<MoveTotals>,
    /// The top games and the recent games.
    #[serde(rename = "best")]
    pub rankings: [TopK; 2],
}

impl Totals {
    /// `capacities` are the maximum numbers of top games and of recent games.
    pub fn new(capacities: [usize; 2]) -> Totals {
        Totals { moves: Vec::new(), rankings: capacities.map(TopK::new) }
    }

    #[inline(always)]
    fn get_or_insert_move(&mut self, ply: u16) -> &mut MoveTotals {
        let index = self.moves.iter().position(|totals| totals.ply == ply).unwrap_or_else(|| {
            self.moves.push(MoveTotals { ply, ..MoveTotals::default() });
            self.moves.len() - 1
        });
        &mut self.moves[index]
    }

    /// Adds a finished game in which `mover` played `ply`.
    #[inline(always)]
    pub fn add_game(&mut self, game_id: u64, metadata: &GameMetadata, mover: Color, ply: Ply) {
        self.get_or_insert_move(ply.bits()).add_game(game_id, metadata, mover);
        self.rank_game(game_id, metadata, ply);
    }

    /// Inserts a game into both rankings. Inserting the newest games first needs the fewest heap updates.
    #[inline(always)]
    pub fn rank_game(&mut self, game_id: u64, metadata: &GameMetadata, ply: Ply) {
        for (ranking, score) in self.rankings.iter_mut().zip(metadata.compute_scores()) {
            ranking.insert(RankedGame { score, game_id, ply: ply.bits() });
        }
    }

    /// Merges `source`, whose game ID is relative to `base_game_id`.
    pub fn merge_move(&mut self, source: &MoveTotals, base_game_id: u64) {
        let totals = self.get_or_insert_move(source.ply);
        totals.result_counts =
            std::array::from_fn(|result| totals.result_counts[result] + source.result_counts[result]);
        totals.rated_count += source.rated_count;
        totals.rating_sum += source.rating_sum;
        totals.last_date = totals.last_date.max(source.last_date);
        totals.last_game_id = totals.last_game_id.max(base_game_id + source.last_game_id);
    }

    /// Merges `source`, whose game IDs are relative to `base_game_id`.
    pub fn merge(&mut self, source: &Totals, base_game_id: u64) {
        source.moves.iter().for_each(|totals| self.merge_move(totals, base_game_id));
        for (ranking, source_ranking) in self.rankings.iter_mut().zip(&source.rankings) {
            for Reverse(ranked) in &source_ranking.heap {
                ranking.insert(RankedGame { game_id: base_game_id + ranked.game_id, ..*ranked });
            }
        }
    }

    /// Iterates over the IDs of the games that a response includes: the only game of each move that was played once,
    /// the top games and the recent games.
    pub fn iter_referenced_games(&self) -> impl Iterator<Item = u64> {
        let single_games =
            self.moves.iter().filter(|totals| totals.game_count() == 1).map(|totals| totals.last_game_id);
        single_games.chain(self.rankings.iter().flat_map(|ranking| &ranking.heap).map(|Reverse(ranked)| ranked.game_id))
    }
}
