//! Data cubes of the most frequent hot positions: explorer totals for each cell of rating, speed and date.
//!
//! A cell stores the least and the greatest value of each dimension among its games, so a reader can tell whether a
//! filter accepts all of them or none without knowing how the writer chose the cells. A cube is a sequence of cells, each
//! of them LEB128 integers:
//!
//! | Repetition | Integers |
//! |---|---|
//! | For each of [`DIMENSIONS`] | 0 for null. Otherwise the least value plus 1, and the greatest minus the least. |
//! | Once | The best score of a top game and of a recent game, and the size of the rest in bytes. |
//! | Once | The encoded [`Totals`]. |

use std::{
    io::{self, Write},
    ops::RangeInclusive,
};

use aixq_index_format::{Feature, Offsets, PartId, Result, SegmentWriter};
use foldhash::HashMap;
use shakmaty::Color;

use super::{
    EncodedBatch, SegmentReader,
    columns::{Column, truncate_to_month},
    hot_games::Visit,
    stored_totals::{STORED_GAME_LIMITS, VarintReader, encode_totals, push_varints},
    totals::{GameMetadata, Totals},
};
use crate::game::{NumberHeader, Ply};

/// The columns by which cells are bounded. Their order is part of the index format.
pub(crate) const DIMENSIONS: [Column; 4] =
    [Column::Date, Column::Header(NumberHeader::Year), Column::Header(NumberHeader::AverageRating), Column::Speed];

/// The index of [`Column::Date`] in [`DIMENSIONS`].
pub(crate) const DATE_DIMENSION: usize = 0;

/// The inclusive lower bound of each of Lichess's groups of average ratings. The last group has no upper bound.
pub(crate) const RATING_GROUP_STARTS: [u16; 9] = [0, 1000, 1200, 1400, 1600, 1800, 2000, 2200, 2500];

/// Number of cubes of a position, which is part of the index format. The first has a cell for each speed and 100 rating
/// points, the second for each speed, rating group and year, and the third for each speed, rating group and month.
const LEVEL_COUNT: usize = 3;

/// A position has cubes if at least one in this many games of the segment reaches it.
const MAX_GAME_INTERVAL: usize = 32;

/// The value of each of [`DIMENSIONS`] for one game.
type Coordinates = [Option<i64>; DIMENSIONS.len()];

/// The range of each of [`DIMENSIONS`] in a cell, or `None` if it is null in all games of the cell.
pub(crate) type CellBounds = [Option<RangeInclusive<i64>>; DIMENSIONS.len()];

/// Returns the cell of a game at each level. A null value never shares a cell with another value.
fn compute_cell_keys([date, year, rating, speed]: Coordinates) -> [Coordinates; LEVEL_COUNT] {
    let rating_group =
        rating.map(|rating| RATING_GROUP_STARTS.partition_point(|&start| i64::from(start) <= rating) as i64);
    let month = date.map(truncate_to_month);
    [
        [date.and(Some(0)), year.and(Some(0)), rating.map(|rating| rating / 100), speed],
        [date.and(Some(0)), year, rating_group, speed],
        [month, year, rating_group, speed],
    ]
}

/// The cells of one level in a segment. All positions share them.
#[derive(Default)]
struct Level {
    bounds: Vec<CellBounds>,
    /// For each game, an index into `bounds`.
    cell_indices: Vec<u32>,
    indices_by_key: HashMap<Coordinates, u32>,
}

impl Level {
    fn add_game(&mut self, key: Coordinates, coordinates: Coordinates) {
        let cell_index = *self.indices_by_key.entry(key).or_insert_with(|| {
            self.bounds.push(coordinates.map(|value| value.map(|value| value..=value)));
            self.bounds.len() as u32 - 1
        });
        for (range, value) in self.bounds[cell_index as usize].iter_mut().zip(coordinates) {
            if let (Some(range), Some(value)) = (range, value) {
                *range = value.min(*range.start())..=value.max(*range.end());
            }
        }
        self.cell_indices.push(cell_index);
    }
}

/// The cube of each level for one position. A cube that is not stored is empty.
pub(super) type EncodedCubes = [Vec<u8>; LEVEL_COUNT];

/// Encodes the cubes of the positions of one segment.
pub(super) struct CubeEncoder<'a> {
    levels: [Level; LEVEL_COUNT],
    /// Indexed by game ID.
    metadata: &'a [GameMetadata],
    /// A cube is stored only if its cells have at least this many games on average, which bounds its size.
    min_games_per_cell: usize,
}

impl<'a> CubeEncoder<'a> {
    pub fn new(batches: &[EncodedBatch], metadata: &'a [GameMetadata], min_games_per_cell: usize) -> CubeEncoder<'a> {
        let mut levels: [Level; LEVEL_COUNT] = Default::default();
        for batch in batches {
            let getters = DIMENSIONS.map(|column| batch.headers.make_column_getter(column));
            for row in 0..batch.game_count {
                let coordinates = getters.each_ref().map(|get_value| get_value(row));
                let keys = compute_cell_keys(coordinates);
                levels.iter_mut().zip(keys).for_each(|(level, key)| level.add_game(key, coordinates));
            }
        }
        CubeEncoder { levels, metadata, min_games_per_cell }
    }

    /// `visits` are the games that reach a position in which `mover` is to move, in ascending order.
    pub fn encode_cubes(&self, visits: &[Visit], mover: Color) -> EncodedCubes {
        let is_frequent = visits.len() * MAX_GAME_INTERVAL >= self.metadata.len();
        let encode_level = |level| is_frequent.then(|| self.encode_cube(level, visits, mover)).flatten();
        self.levels.each_ref().map(|level| encode_level(level).unwrap_or_default())
    }

    /// Returns `None` if the cube would have too many cells, or a negative bound.
    fn encode_cube(&self, level: &Level, visits: &[Visit], mover: Color) -> Option<Vec<u8>> {
        let max_cell_count = visits.len() / self.min_games_per_cell.max(1);
        let mut cells: Vec<(&CellBounds, Totals)> = Vec::new();
        let mut slots = vec![u32::MAX; level.bounds.len()];
        // In reverse, because the last games are likely to be the most recent.
        for visit in visits.iter().rev().filter(|visit| visit.last_move != Ply::PAD) {
            let cell_index = level.cell_indices[visit.game_id as usize] as usize;
            if slots[cell_index] == u32::MAX {
                if cells.len() == max_cell_count {
                    return None;
                }
                slots[cell_index] = cells.len() as u32;
                cells.push((&level.bounds[cell_index], Totals::new(STORED_GAME_LIMITS)));
            }
            let (_, totals) = &mut cells[slots[cell_index] as usize];
            totals.add_game(visit.game_id.into(), &self.metadata[visit.game_id as usize], mover, visit.last_move);
        }
        let mut cube = Vec::new();
        for (bounds, totals) in cells {
            for range in bounds {
                match range {
                    Some(range) => {
                        let start = u64::try_from(*range.start()).ok()?;
                        push_varints([start + 1, range.end().abs_diff(*range.start())], &mut cube);
                    }
                    None => push_varints([0], &mut cube),
                }
            }
            let mut encoded_totals = Vec::new();
            encode_totals(&totals, &mut encoded_totals);
            let [top_score, recent_score] = totals.rankings.each_ref().map(|ranking| ranking.find_best_score());
            push_varints([top_score, recent_score, encoded_totals.len() as u64], &mut cube);
            cube.extend(encoded_totals);
        }
        Some(cube)
    }
}

/// Writes the cubes of each hot position, in the order of their entries.
pub(super) fn write_cubes(positions: &[EncodedCubes], writer: &mut SegmentWriter<impl Write>) -> io::Result<()> {
    let cubes = positions.as_flattened();
    writer.write_offsets(PartId::HotCubeOffsets, cubes.iter().map(Vec::len))?;
    writer.write_part(PartId::HotCubes, |part| cubes.iter().try_for_each(|cube| part.push(&cube[..])))
}

/// One cell of a cube, with its totals still encoded.
pub(crate) struct CubeCell<'a> {
    pub bounds: CellBounds,
    pub(super) best_scores: [i64; 2],
    pub(super) totals: VarintReader<'a>,
}

impl<'a> CubeCell<'a> {
    fn read(reader: &mut VarintReader<'a>) -> Result<CubeCell<'a>> {
        let mut bounds = CellBounds::default();
        for range in &mut bounds {
            if let [start_code @ (1..)] = reader.read_varints()? {
                let [length] = reader.read_varints()?;
                *range = Some(start_code as i64 - 1..=(start_code - 1 + length) as i64);
            }
        }
        let [top_score, recent_score, byte_count] = reader.read_varints()?;
        let totals = reader.split_off_bytes(byte_count as usize)?;
        Ok(CubeCell { bounds, best_scores: [top_score as i64, recent_score as i64], totals })
    }
}

impl SegmentReader {
    /// Implements [`HotPosition::select_cells`](super::hot::HotPosition::select_cells) for the entry at `entry_index`.
    pub(super) fn select_cube_cells(
        &self,
        entry_index: usize,
        evaluate_filter: &dyn Fn(&CellBounds) -> Option<bool>,
    ) -> Result<Option<Vec<CubeCell<'_>>>> {
        if !self.has_feature(Feature::HotCubes) {
            return Ok(None);
        }
        let offsets = Offsets(self.file.get_part(PartId::HotCubeOffsets)?);
        let cubes = self.file.get_part(PartId::HotCubes)?;
        'levels: for level in 0..LEVEL_COUNT {
            let cube = cubes.get(offsets.get_range(entry_index * LEVEL_COUNT + level)?)?;
            let mut reader = VarintReader::new(self, PartId::HotCubes, cube);
            let mut cells = Vec::new();
            while !reader.is_empty() {
                let cell = CubeCell::read(&mut reader)?;
                let Some(is_accepted) = evaluate_filter(&cell.bounds) else { continue 'levels };
                cells.extend(is_accepted.then_some(cell));
            }
            if !cube.is_empty() {
                return Ok(Some(cells));
            }
        }
        Ok(None)
    }
}
