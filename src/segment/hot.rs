//! Precomputed results for hot positions: those that many games of a segment reach.
//!
//! The part is a dictionary sorted by bytes. An entry is a [`PositionKey`], the number of games that reach the position
//! as a LEB128 integer, the byte count and the bytes of its [successors](super::hot_successors) if the segment has the
//! feature `hot_moves`, and its [encoded totals](super::stored_totals). The index of an entry also locates the position's
//! [games](super::hot_games) and [cubes](super::hot_cube).
//!
//! The choice of stored positions does not affect results, because all other positions are computed by replay.

use std::{
    cmp::Ordering,
    io::{self, Write},
};

use aixq_index_format::{Dictionary, Feature, Interner, PartId, Result, SegmentWriter};
use shakmaty::Board;
use zerocopy::IntoBytes;

use super::{
    SegmentReader,
    hot_cube::{self, CellBounds, CubeCell, EncodedCubes},
    hot_games::{self, EncodedGroups, HotGames},
    hot_successors::read_successors,
    positions::compute_opening_phase,
    stored_totals::{TotalsMerger, VarintReader, encode_totals, push_varints},
    totals::Totals,
};
use crate::game::PositionKey;

/// Only a position with at least this [opening phase](compute_opening_phase) is stored. No move increases the phase, so
/// a scan of a game can stop below this value.
pub(super) const MIN_OPENING_PHASE: u32 = 37;

/// Whether a position with the placement `board` can be hot. If not, searching a segment for it only costs time.
pub(crate) fn can_be_hot(board: &Board) -> bool {
    compute_opening_phase(board) >= MIN_OPENING_PHASE
}

/// Everything that a segment stores for one hot position.
pub(super) struct EncodedPosition {
    pub entry: Vec<u8>,
    pub groups: EncodedGroups,
    pub cubes: EncodedCubes,
}

/// Encodes the entry of the position `key`, which `game_count` games reach.
pub(super) fn encode_entry(key: PositionKey, game_count: usize, successors: &[u8], totals: &Totals) -> Vec<u8> {
    let mut entry = key.as_bytes().to_vec();
    push_varints([game_count as u64, successors.len() as u64], &mut entry);
    entry.extend_from_slice(successors);
    encode_totals(totals, &mut entry);
    entry
}

pub(super) fn write_positions(
    mut positions: Vec<EncodedPosition>,
    writer: &mut SegmentWriter<impl Write>,
) -> io::Result<()> {
    if positions.is_empty() {
        return Ok(());
    }
    positions.sort_unstable_by(|left, right| left.entry.cmp(&right.entry));
    let mut dictionary = Interner::default();
    for position in &positions {
        dictionary.intern(&position.entry);
    }
    writer.write_dictionary(PartId::HotPositions, &dictionary)?;
    let (groups, cubes): (Vec<_>, Vec<_>) =
        positions.into_iter().map(|position| (position.groups, position.cubes)).unzip();
    hot_games::write_groups(groups, writer)?;
    hot_cube::write_cubes(&cubes, writer)
}

/// Reads what a segment stores for one hot position.
pub(crate) struct HotPosition<'a> {
    pub segment: &'a SegmentReader,
    entry_index: usize,
    successors: Option<VarintReader<'a>>,
    totals: VarintReader<'a>,
    /// Number of games that reach the position, including unfinished games and games that end in it.
    pub game_count: u64,
}

impl SegmentReader {
    /// Finds the entry of `key` by binary search. `None` implies nothing about how many games reach the position.
    pub fn find_hot_position(&self, key: PositionKey) -> Result<Option<HotPosition<'_>>> {
        let entries = Dictionary::new(&self.file, PartId::HotPositions)?;
        let mut low = 0;
        let mut high = entries.entry_count();
        while low < high {
            let middle = low.midpoint(high);
            let (stored_key, remaining) =
                entries.get(middle)?.split_at_checked(size_of::<PositionKey>()).unwrap_or_default();
            match stored_key.cmp(key.as_bytes()) {
                Ordering::Less => low = middle + 1,
                Ordering::Greater => high = middle,
                Ordering::Equal => {
                    let mut reader = VarintReader::new(self, PartId::HotPositions, remaining);
                    let [game_count] = reader.read_varints()?;
                    let mut successors = None;
                    if self.has_feature(Feature::HotMoves) {
                        let [byte_count] = reader.read_varints()?;
                        successors = Some(reader.split_off_bytes(byte_count as usize)?);
                    }
                    return Ok(Some(HotPosition {
                        segment: self,
                        entry_index: middle,
                        successors,
                        totals: reader,
                        game_count,
                    }));
                }
            }
        }
        Ok(None)
    }
}

impl<'a> HotPosition<'a> {
    /// Reads the games that reach the position. Returns `None` if they are not stored.
    pub fn read_games(&self) -> Result<Option<HotGames>> {
        self.segment.read_hot_games(self.entry_index)
    }

    /// Calls `visit(ply_bits, game_count)` for each legal move whose resulting position some game reaches. The ply has
    /// no check bit. Returns `false` if the counts are not stored.
    pub fn read_successors(&self, visit: impl FnMut(u16, u64)) -> Result<bool> {
        self.successors.clone().map_or(Ok(false), |reader| read_successors(reader, visit).map(|()| true))
    }

    /// Returns the cells that have exactly the games that pass a filter, or `None` if no stored cube has such cells.
    /// `evaluate_filter` returns whether the games within some bounds pass, or `None` if that depends on the game.
    pub fn select_cells(
        &self,
        evaluate_filter: &dyn Fn(&CellBounds) -> Option<bool>,
    ) -> Result<Option<Vec<CubeCell<'a>>>> {
        self.segment.select_cube_cells(self.entry_index, evaluate_filter)
    }
}

impl TotalsMerger<'_> {
    /// Merges the totals of all games of `position`.
    pub fn merge_position(&mut self, position: HotPosition) -> Result<()> {
        self.merge_encoded(position.totals, [i64::MAX; 2]).map(drop)
    }

    /// Merges the totals of `cell`, and returns its counts of White wins, draws and Black wins.
    pub fn merge_cell(&mut self, cell: &CubeCell) -> Result<[u64; 3]> {
        self.merge_encoded(cell.totals.clone(), cell.best_scores)
    }
}
