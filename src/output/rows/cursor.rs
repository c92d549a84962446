//! Bounds the memory and the time that encoding one chunk of rows takes. A chunk may repeat a long game in every row.

use crate::{Options, Result, Row, Rows};

/// The size at which a buffer of encoded rows is full.
const MAX_BUFFER_BYTES: usize = 16 << 20;
/// The number of rows between two checks of the deadline and the cancellation flag.
const CHECK_INTERVAL_ROWS: usize = 64;

/// The position of an encoder in a chunk of rows.
pub(super) struct RowCursor<'a> {
    pub rows: &'a Rows,
    pub options: &'a Options,
    /// The index of the next row to encode.
    pub row_index: usize,
}

impl<'a> RowCursor<'a> {
    /// Returns the next row, or `None` at the end of the chunk or if a buffer of `buffer_len` bytes is full.
    #[inline]
    pub fn next_row(&mut self, buffer_len: usize) -> Result<Option<Row<'a>>> {
        if self.row_index.is_multiple_of(CHECK_INTERVAL_ROWS) {
            self.options.check_interrupted()?;
        }
        let row = self.rows.get(self.row_index).filter(|_| buffer_len < MAX_BUFFER_BYTES);
        self.row_index += usize::from(row.is_some());
        Ok(row)
    }

    /// Returns the whole chunk, for an encoder whose text is no larger than the rows themselves.
    pub fn take_chunk(&mut self) -> &'a Rows {
        self.row_index = self.rows.len();
        self.rows
    }

    /// Returns the capacity for a buffer whose rows are expected to have `row_bytes` bytes each.
    pub fn estimate_capacity(&self, row_bytes: usize) -> usize {
        (row_bytes * (self.rows.len() - self.row_index)).min(MAX_BUFFER_BYTES)
    }
}
