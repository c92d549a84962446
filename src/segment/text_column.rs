//! Dictionary-encoded columns of byte strings.

use std::io::{self, Write};

use aixq_index_format::{Dictionary, Feature, IntegerColumn, Interner, PartId, Result, SegmentFile, SegmentWriter};

use super::{
    GameId, SegmentReader,
    tokens::{get_token_part, read_token_entries},
};

/// An in-memory column of byte strings. Unset rows are empty, and trailing unset rows use no memory.
#[derive(Clone, Default)]
pub(super) struct TextBuffer {
    bytes: Vec<u8>,
    end_offsets: Vec<usize>,
}

impl TextBuffer {
    /// Sets `row`, which must be greater than every row that is already set.
    pub fn set_row(&mut self, row: usize, text: &[u8]) {
        if !text.is_empty() {
            self.end_offsets.resize(row, self.bytes.len());
            self.bytes.extend_from_slice(text);
            self.end_offsets.push(self.bytes.len());
        }
    }

    /// Appends a row with the concatenation of `pieces`.
    pub fn push_row(&mut self, pieces: &[&[u8]]) {
        pieces.iter().for_each(|piece| self.bytes.extend_from_slice(piece));
        self.end_offsets.push(self.bytes.len());
    }

    /// Number of rows up to the last one that is set.
    pub fn row_count(&self) -> usize {
        self.end_offsets.len()
    }

    fn iter_rows(&self, row_count: usize) -> impl Iterator<Item = &[u8]> {
        let mut start = 0;
        let end_offsets = self.end_offsets.iter().copied().chain(std::iter::repeat(self.bytes.len()));
        end_offsets.take(row_count).map(move |end| &self.bytes[std::mem::replace(&mut start, end)..end])
    }

    pub fn estimate_memory(&self) -> usize {
        self.bytes.capacity() + self.bytes.len() + 12 * self.end_offsets.capacity()
    }
}

/// A dictionary-encoded column that is ready to be written.
pub(super) struct EncodedTextColumn {
    pub id: PartId,
    pub entries: Interner,
    pub codes: Vec<Option<u32>>,
}

impl EncodedTextColumn {
    /// Encodes the concatenation of `chunks`. A chunk is one batch's buffer with its row count.
    pub fn new(id: PartId, chunks: &[(&TextBuffer, usize)]) -> EncodedTextColumn {
        let mut entries = Interner::default();
        let mut codes = Vec::new();
        if chunks.iter().any(|(buffer, _)| buffer.row_count() > 0) {
            codes.reserve_exact(chunks.iter().map(|&(_, row_count)| row_count).sum());
            for &(buffer, row_count) in chunks {
                codes.extend(buffer.iter_rows(row_count).map(|text| (!text.is_empty()).then(|| entries.intern(text))));
            }
        }
        EncodedTextColumn { id, entries, codes }
    }

    /// Writes nothing if all rows are empty.
    pub fn write(&self, writer: &mut SegmentWriter<impl Write>) -> io::Result<()> {
        writer.write_integer_column(self.id, self.codes.iter().map(|code| code.map(i64::from)))?;
        writer.write_dictionary(self.id, &self.entries)
    }
}

/// A stored dictionary-encoded column. Code 0 is null, and code `n + 1` is dictionary entry `n`.
#[derive(Clone, Copy)]
pub(crate) struct TextColumn<'a> {
    pub(super) part: PartId,
    pub codes: IntegerColumn<'a>,
    pub dictionary: Dictionary<'a>,
}

impl<'a> TextColumn<'a> {
    pub(super) fn new(file: &'a SegmentFile, id: PartId) -> Result<TextColumn<'a>> {
        Ok(TextColumn {
            part: id,
            codes: IntegerColumn::new(file.get_part(id)?)?,
            dictionary: Dictionary::new(file, id)?,
        })
    }

    #[inline]
    pub(super) fn get_bytes(&self, row: GameId) -> Result<Option<&'a [u8]>> {
        self.codes.get(row as usize)?.map(|index| self.dictionary.get(index as usize)).transpose()
    }

    #[inline]
    pub fn get_text(&self, row: GameId) -> Result<Option<&'a str>> {
        self.codes.get(row as usize)?.map(|index| self.dictionary.get_text(index as usize)).transpose()
    }
}

impl SegmentReader {
    /// Returns a bit set that includes each dictionary entry of `column` that has one of the normalized `tokens` as a
    /// word, in either umlaut spelling. A token of at least `TOKEN_PREFIX_LENGTH` bytes also stands for the words that
    /// start with it. Returns `None` if the column has no token index.
    pub fn find_token_entries(&self, column: &TextColumn, tokens: &[&str]) -> Result<Option<Vec<u64>>> {
        let Some(part) = get_token_part(column.part).filter(|_| self.has_feature(Feature::TokenIndex)) else {
            return Ok(None);
        };
        read_token_entries(&self.file, part, column.dictionary.entry_count(), tokens).map(Some)
    }
}
