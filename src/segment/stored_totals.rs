//! The encoding of [`Totals`] in a segment, as LEB128 integers:
//!
//! | Repetition | Integers |
//! |---|---|
//! | Once | The counts of moves, of top games and of recent games. |
//! | For each move | Ply, White wins, draws, Black wins, rated game count, sum of mover ratings, last game ID. With the feature `hot_moves`, the last date. |
//! | For each top game and then each recent game, best first | Game ID, index of its move in these totals. |

use aixq_index_format::{Feature, PartId, Result};

use super::{
    GameId, SegmentReader,
    totals::{MetadataReader, MoveTotals, RankedGame, Totals},
};

/// Numbers of stored top games and recent games: the maximums that Lichess's explorer returns.
pub(crate) const STORED_GAME_LIMITS: [usize; 2] = [15, 8];

pub(super) fn push_varints(values: impl IntoIterator<Item = u64>, output: &mut Vec<u8>) {
    for value in values {
        leb128::write::unsigned(output, value).expect("writing to a Vec cannot fail");
    }
}

/// Appends the encoding of `totals` to `output`.
pub(super) fn encode_totals(totals: &Totals, output: &mut Vec<u8>) {
    let [top, recent] = totals.rankings.each_ref().map(|ranking| ranking.to_sorted_vec());
    let counts = [totals.moves.len(), top.len(), recent.len()].map(|count| count as u64);
    let moves = totals.moves.iter().flat_map(|totals| {
        let [white_wins, draws, black_wins] = totals.result_counts;
        let MoveTotals { ply, rated_count, rating_sum, last_game_id, last_date, .. } = *totals;
        [ply.into(), white_wins, draws, black_wins, rated_count, rating_sum, last_game_id, last_date.into()]
    });
    let find_move_index =
        |ranked: &RankedGame| totals.moves.iter().take_while(|totals| totals.ply != ranked.ply).count() as u64;
    let ranked_games = top.iter().chain(&recent).flat_map(|ranked| [ranked.game_id, find_move_index(ranked)]);
    push_varints(counts.into_iter().chain(moves).chain(ranked_games), output);
}

/// Reads LEB128 integers from some bytes of one part.
#[derive(Clone)]
pub(super) struct VarintReader<'a> {
    segment: &'a SegmentReader,
    part: PartId,
    remaining: &'a [u8],
}

impl<'a> VarintReader<'a> {
    pub fn new(segment: &'a SegmentReader, part: PartId, bytes: &'a [u8]) -> VarintReader<'a> {
        VarintReader { segment, part, remaining: bytes }
    }

    pub fn is_empty(&self) -> bool {
        self.remaining.is_empty()
    }

    #[cold]
    fn make_corruption_error(&self) -> Box<aixq_index_format::Error> {
        self.segment.file.make_corruption_error(format_args!("malformed entry in part `{}`", self.part.name()))
    }

    #[inline]
    pub fn read_varints<const N: usize>(&mut self) -> Result<[u64; N]> {
        let mut values = [0; N];
        for value in &mut values {
            // The bound keeps sums of stored values from overflowing.
            let decoded = leb128::read::unsigned(&mut self.remaining).ok().filter(|&value| value < 1 << 56);
            *value = decoded.ok_or_else(|| self.make_corruption_error())?;
        }
        Ok(values)
    }

    /// Skips the next `byte_count` bytes, and returns a reader for them.
    pub fn split_off_bytes(&mut self, byte_count: usize) -> Result<VarintReader<'a>> {
        let bytes = self.remaining.split_off(..byte_count).ok_or_else(|| self.make_corruption_error())?;
        Ok(VarintReader::new(self.segment, self.part, bytes))
    }
}

/// Merges the stored totals of one segment into `totals`, whose ranking capacities must not exceed
/// [`STORED_GAME_LIMITS`].
pub(crate) struct TotalsMerger<'a> {
    totals: &'a mut Totals,
    metadata_reader: MetadataReader<'a>,
    /// Added to the stored game IDs.
    base_game_id: u64,
    /// Scratch space for the moves of the stored totals.
    plies: Vec<u16>,
}

impl<'a> TotalsMerger<'a> {
    pub fn new(totals: &'a mut Totals, segment: &'a SegmentReader, base_game_id: u64) -> Result<TotalsMerger<'a>> {
        Ok(TotalsMerger { totals, metadata_reader: segment.open_metadata()?, base_game_id, plies: Vec::new() })
    }

    /// Merges the totals in `reader`, whose scores in the two rankings are at most `max_scores`. Returns their counts of
    /// White wins, draws and Black wins.
    pub(super) fn merge_encoded(&mut self, mut reader: VarintReader, max_scores: [i64; 2]) -> Result<[u64; 3]> {
        let [move_count, top_count, recent_count] = reader.read_varints()?;
        let mut result_sums = [0; 3];
        let has_dates = reader.segment.has_feature(Feature::HotMoves);
        self.plies.clear();
        for _ in 0..move_count {
            let [ply, white_wins, draws, black_wins, rated_count, rating_sum, last_game_id] = reader.read_varints()?;
            let result_counts = [white_wins, draws, black_wins];
            let last_date = if has_dates { reader.read_varints::<1>()?[0] as u32 } else { 0 };
            let move_totals =
                MoveTotals { ply: ply as u16, result_counts, rated_count, rating_sum, last_game_id, last_date };
            self.totals.merge_move(&move_totals, self.base_game_id);
            self.plies.push(move_totals.ply);
            result_sums.iter_mut().zip(result_counts).for_each(|(sum, count)| *sum += count);
        }
        for (index, stored_count) in [top_count, recent_count].into_iter().enumerate() {
            let ranking = &mut self.totals.rankings[index];
            // Games are stored best first, so no metadata is read after the first rejected game.
            let mut is_accepted = ranking.may_accept(max_scores[index]);
            for _ in 0..stored_count {
                let [game_id, move_index] = reader.read_varints()?;
                let ply = *self.plies.get(move_index as usize).ok_or_else(|| reader.make_corruption_error())?;
                if is_accepted {
                    let score = self.metadata_reader.read(game_id as GameId)?.compute_scores()[index];
                    is_accepted = ranking.insert(RankedGame { score, game_id: self.base_game_id + game_id, ply });
                }
            }
        }
        Ok(result_sums)
    }
}
