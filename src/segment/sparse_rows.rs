//! Variable-length rows that only some games have. A game without a row uses no memory.

use std::io::{self, Write};

use aixq_index_format::{IntegerColumn, PartId, Result, SegmentWriter, SparseOffsets, with_codes};

use super::{GameId, SegmentReader};

/// The rows of a batch of games.
#[derive(Clone)]
pub(super) struct SparseRowBuffer<T> {
    values: Vec<T>,
    /// The index in the batch and the length of each non-empty row.
    rows: Vec<(usize, usize)>,
    row_count: usize,
}

impl<T> Default for SparseRowBuffer<T> {
    fn default() -> SparseRowBuffer<T> {
        SparseRowBuffer { values: Vec::new(), rows: Vec::new(), row_count: 0 }
    }
}

impl<T> SparseRowBuffer<T> {
    /// Adds the row of the next game, with the values that `append_values` appends to its argument.
    #[inline]
    pub fn push_row(&mut self, append_values: impl FnOnce(&mut Vec<T>)) {
        let start = self.values.len();
        append_values(&mut self.values);
        if self.values.len() > start {
            self.rows.push((self.row_count, self.values.len() - start));
        }
        self.row_count += 1;
    }

    pub fn values(&self) -> &[T] {
        &self.values
    }

    pub fn estimate_memory(&self) -> usize {
        size_of::<T>() * self.values.capacity() + 16 * self.rows.capacity()
    }
}

/// Iterates over the game ID and the length of each non-empty row of a segment's `buffers`.
pub(super) fn iter_rows<'a, T: 'a>(
    buffers: impl Iterator<Item = &'a SparseRowBuffer<T>> + Clone,
) -> impl Iterator<Item = (usize, usize)> + Clone {
    let batches = buffers.scan(0, |next_game_id, buffer| {
        Some((std::mem::replace(next_game_id, *next_game_id + buffer.row_count), buffer))
    });
    batches.flat_map(|(first_game_id, buffer)| buffer.rows.iter().map(move |&(row, len)| (first_game_id + row, len)))
}

/// Writes `buffers` as the [`SparseSeries`] `id`. `to_integer` converts each value.
pub(super) fn write_series<'a, T: Copy + 'a>(
    id: PartId,
    buffers: impl Iterator<Item = &'a SparseRowBuffer<T>> + Clone,
    to_integer: impl Fn(T) -> Option<i64> + Clone,
    writer: &mut SegmentWriter<impl Write>,
) -> io::Result<()> {
    writer.write_sparse_offsets(id, iter_rows(buffers.clone()))?;
    writer.write_integer_column(id, buffers.flat_map(SparseRowBuffer::values).copied().map(to_integer))
}

/// A stored nullable integer for each ply of some games.
#[derive(Clone, Copy)]
pub(crate) struct SparseSeries<'a> {
    offsets: SparseOffsets<'a>,
    values: IntegerColumn<'a>,
}

impl SegmentReader {
    pub(super) fn open_sparse_series(&self, id: PartId) -> Result<SparseSeries<'_>> {
        Ok(SparseSeries {
            offsets: SparseOffsets::new(&self.file, id)?,
            values: IntegerColumn::new(self.file.get_part(id)?)?,
        })
    }
}

impl SparseSeries<'_> {
    /// Whether no game has a row.
    pub fn is_empty(&self) -> bool {
        self.offsets.is_empty()
    }

    pub fn has_row(&self, game_id: GameId) -> Result<bool> {
        Ok(!self.offsets.get_range(game_id as usize)?.is_empty())
    }

    /// Lists the games that have a row, in ascending order.
    pub fn list_games(&self) -> Result<Vec<usize>> {
        self.offsets.list_present_rows()
    }

    /// Returns the number of values of game `game_id`, which is capped at the maximum number of moments.
    pub fn get_row_len(&self, game_id: GameId) -> Result<usize> {
        Ok(self.offsets.get_range(game_id as usize)?.len().min(crate::game::MAX_PLIES + 1))
    }

    /// Calls `update` with each element of `targets` and the value at the same index in the row of `game_id`, up to the
    /// end of the shorter of the two.
    #[inline]
    pub fn zip_row<T>(
        &self,
        game_id: GameId,
        targets: &mut [T],
        mut update: impl FnMut(&mut T, Option<i64>),
    ) -> Result<()> {
        let range = self.offsets.get_range(game_id as usize)?;
        if range.is_empty() || self.values.is_empty() {
            targets.iter_mut().take(range.len()).for_each(|target| update(target, None));
            return Ok(());
        }
        with_codes!(self.values.get_codes(range)?, codes => {
            targets.iter_mut().zip(codes).for_each(|(target, &code)| update(target, self.values.decode_value(code.into())));
        });
        Ok(())
    }
}
