//! Offset arrays, which locate variable-length rows in another part.

use std::{
    io::{self, Write},
    ops::Range,
};

use crate::{Part, PartId, Result, SegmentWriter, part_id::Suffix, writer::check_offset_overflow};

/// The start offset of each row, followed by the end offset of the last. If the part is absent, every row is empty.
#[derive(Clone, Copy)]
pub struct Offsets<'a>(pub Part<'a>);

impl Offsets<'_> {
    /// Number of rows.
    pub fn row_count(&self) -> usize {
        self.0.value_count::<u32>().saturating_sub(1)
    }

    /// Returns the offset range of `row`.
    #[inline(always)]
    pub fn get_range(&self, row: usize) -> Result<Range<usize>> {
        if self.0.is_empty() {
            return Ok(0..0);
        }
        let bounds = self.0.get::<u32>(row..row.wrapping_add(2))?;
        Ok(bounds[0] as usize..bounds[1] as usize)
    }
}

impl<W: Write> SegmentWriter<W> {
    /// Writes the prefix sums of `row_lengths` as the [`Offsets`] part `id`.
    pub fn write_offsets(&mut self, id: PartId, row_lengths: impl Iterator<Item = usize>) -> io::Result<()> {
        self.write_suffixed_offsets(id, Suffix::None, row_lengths)
    }

    pub(crate) fn write_suffixed_offsets(
        &mut self,
        id: PartId,
        suffix: Suffix,
        row_lengths: impl Iterator<Item = usize>,
    ) -> io::Result<()> {
        let mut end = 0;
        let end_offsets = row_lengths.map(|len| {
            end += len;
            end as u32
        });
        self.write_suffixed_part(id, suffix, |part| part.push_each(std::iter::once(0).chain(end_offsets)))?;
        check_offset_overflow(id, end)
    }
}
