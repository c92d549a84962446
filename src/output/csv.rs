//! CSV output with protection against formula injection.

use std::fmt::NumBuffer;

use crate::{Cell, Error, Result};

/// An in-memory CSV writer.
pub(super) struct CsvBuffer(csv::Writer<Vec<u8>>);

impl CsvBuffer {
    pub fn new() -> CsvBuffer {
        CsvBuffer(csv::Writer::from_writer(Vec::new()))
    }

    #[inline]
    pub fn write_cell(&mut self, cell: &Cell) -> Result<()> {
        let result = match (cell, cell.as_i64()) {
            (_, Some(integer)) => self.0.write_field(integer.format_into(&mut NumBuffer::new())),
            // Prefix a quote, or a spreadsheet would evaluate the text as a formula.
            (Cell::Text(text), _) if text.len() > 1 && text.trim_start().starts_with(['=', '+', '-', '@']) => {
                self.0.write_field(format!("'{text}"))
            }
            (Cell::Text(text), _) => self.0.write_field(text.as_bytes()),
            (Cell::Missing, _) => self.0.write_field(""),
            _ => self.0.write_field(cell.to_string()),
        };
        result.map_err(|cause| Error::Output(cause.into()))
    }

    pub fn end_record(&mut self) -> Result<()> {
        self.0.write_record(None::<&[u8]>).map_err(|cause| Error::Output(cause.into()))
    }

    pub fn write_header<'a>(&mut self, names: impl IntoIterator<Item = &'a str>) -> Result<()> {
        names.into_iter().try_for_each(|name| self.write_cell(&name.into()))?;
        self.end_record()
    }

    /// The number of bytes written, except those in the writer's small internal buffer.
    pub fn flushed_len(&self) -> usize {
        self.0.get_ref().len()
    }

    pub fn into_bytes(self) -> Result<Vec<u8>> {
        self.0.into_inner().map_err(|cause| Error::Output(cause.into_error()))
    }
}
