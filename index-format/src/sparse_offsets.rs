//! Offsets for rows of which most can be empty. An empty row costs two bits, and a lookup takes constant time.

use std::{
    io::{self, Write},
    ops::Range,
};

use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::{Offsets, Part, PartId, Result, SegmentFile, SegmentWriter, part_id::Suffix};

/// Describes 64 consecutive rows.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct RankEntry {
    /// A bit for each non-empty row.
    present_rows: u64,
    /// Number of non-empty rows before these 64.
    rank: u64,
}

/// Locates variable-length rows in another part. If it was not written, every row is empty.
#[derive(Clone, Copy)]
pub struct SparseOffsets<'a> {
    ranks: Part<'a>,
    /// The offsets of the non-empty rows.
    offsets: Offsets<'a>,
}

impl<'a> SparseOffsets<'a> {
    /// Opens the offsets into the part `id` of `file`.
    pub fn new(file: &'a SegmentFile, id: PartId) -> Result<SparseOffsets<'a>> {
        Ok(SparseOffsets {
            ranks: file.get_suffixed_part(id, Suffix::Ranks)?,
            offsets: Offsets(file.get_suffixed_part(id, Suffix::Offsets)?),
        })
    }

    /// Whether every row is empty.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.ranks.is_empty()
    }

    /// Number of non-empty rows.
    pub fn count_present_rows(&self) -> usize {
        self.offsets.row_count()
    }

    /// Lists the non-empty rows in ascending order.
    pub fn list_present_rows(&self) -> Result<Vec<usize>> {
        let mut rows = Vec::new();
        for entry_index in 0..self.ranks.value_count::<RankEntry>() {
            let RankEntry { mut present_rows, .. } = self.ranks.get_value(entry_index)?;
            while present_rows != 0 {
                rows.push(64 * entry_index + present_rows.trailing_zeros() as usize);
                present_rows &= present_rows - 1;
            }
        }
        Ok(rows)
    }

    /// Clears the bit of each empty row in the bit set `words`.
    pub fn retain_present_rows(&self, words: &mut [u64]) -> Result<()> {
        let present_words = self.ranks.get_all::<RankEntry>()?.iter().map(|entry| entry.present_rows);
        words.iter_mut().zip(present_words.chain(std::iter::repeat(0))).for_each(|(word, present)| *word &= present);
        Ok(())
    }

    /// Returns the offset range of `row`.
    #[inline]
    pub fn get_range(&self, row: usize) -> Result<Range<usize>> {
        if row / 64 >= self.ranks.value_count::<RankEntry>() {
            return Ok(0..0);
        }
        let RankEntry { present_rows, rank } = self.ranks.get_value(row / 64)?;
        let row_bit = 1 << (row % 64);
        if present_rows & row_bit == 0 {
            return Ok(0..0);
        }
        self.offsets.get_range((rank as usize).wrapping_add((present_rows & (row_bit - 1)).count_ones() as usize))
    }
}

impl<W: Write> SegmentWriter<W> {
    /// Writes the [`SparseOffsets`] into the part `id`. `rows` yields the index and the length of each non-empty row, in
    /// ascending order. Writes nothing if there is none.
    pub fn write_sparse_offsets(
        &mut self,
        id: PartId,
        rows: impl Iterator<Item = (usize, usize)> + Clone,
    ) -> io::Result<()> {
        let mut ranks = Vec::new();
        for (rank, (row, _)) in (0..).zip(rows.clone()) {
            ranks.resize(row / 64 + 1, RankEntry { present_rows: 0, rank });
            ranks[row / 64].present_rows |= 1 << (row % 64);
        }
        if ranks.is_empty() {
            return Ok(());
        }
        self.write_suffixed_part(id, Suffix::Ranks, |part| part.push(&ranks[..]))?;
        self.write_suffixed_offsets(id, Suffix::Offsets, rows.map(|(_, len)| len))
    }
}
