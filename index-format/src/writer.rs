//! Writes a segment file sequentially.

use std::io::{self, Write};

use crc_fast::crc32_iscsi;
use zerocopy::{Immutable, IntoBytes};

use crate::{
    FORMAT_VERSION, FileChecksum, PartId, RawPart,
    layout::{BLOCK_SIZE, DirectoryEntry, Footer, MAGIC},
    part_id::Suffix,
};

/// Writes of exactly this size create huge pages in Linux's page cache, which a search maps with one fault each.
const HUGE_PAGE_SIZE: usize = 2 << 20;

/// Writes the parts of a segment file, one at a time.
pub struct SegmentWriter<W> {
    output: W,
    buffer: Vec<u8>,
    block_checksums: Vec<u32>,
    directory: Vec<DirectoryEntry>,
}

impl<W: Write> SegmentWriter<W> {
    /// Creates a writer. It buffers internally, so `output` can be unbuffered.
    pub fn new(output: W) -> SegmentWriter<W> {
        let buffer = [&MAGIC[..], &FORMAT_VERSION.to_le_bytes()].concat();
        SegmentWriter { output, buffer, block_checksums: Vec::new(), directory: Vec::new() }
    }

    fn get_offset(&self) -> u64 {
        (self.block_checksums.len() * BLOCK_SIZE + self.buffer.len()) as u64
    }

    fn align_to_block(&mut self) {
        self.buffer.resize(self.buffer.len().next_multiple_of(BLOCK_SIZE), 0);
    }

    fn checksum_buffer(&mut self) {
        self.block_checksums.extend(self.buffer.chunks(BLOCK_SIZE).map(crc32_iscsi));
    }

    /// Writes the part `id` with the values that `write_values` pushes.
    pub fn write_part(&mut self, id: PartId, write_values: impl FnOnce(&mut Self) -> io::Result<()>) -> io::Result<()> {
        self.write_suffixed_part(id, Suffix::None, write_values)
    }

    pub(crate) fn write_suffixed_part(
        &mut self,
        id: PartId,
        suffix: Suffix,
        write_values: impl FnOnce(&mut Self) -> io::Result<()>,
    ) -> io::Result<()> {
        self.align_to_block();
        let offset = self.get_offset();
        write_values(self)?;
        let len = self.get_offset() - offset;
        self.directory.push(DirectoryEntry { name: id.encode_name(suffix), offset, len });
        Ok(())
    }

    /// Writes a part of another segment file.
    pub fn write_raw_part(&mut self, part: &RawPart) -> io::Result<()> {
        self.align_to_block();
        self.directory.push(DirectoryEntry {
            name: part.name,
            offset: self.get_offset(),
            len: part.bytes.len() as u64,
        });
        self.push(part.bytes)
    }

    /// Appends the bytes of `values` to the current part.
    pub fn push<T: IntoBytes + Immutable + ?Sized>(&mut self, values: &T) -> io::Result<()> {
        let mut bytes = values.as_bytes();
        while let Some((head, rest)) = bytes.split_at_checked(HUGE_PAGE_SIZE - self.buffer.len()) {
            self.buffer.extend_from_slice(head);
            self.checksum_buffer();
            self.output.write_all(&self.buffer)?;
            self.buffer.clear();
            bytes = rest;
        }
        self.buffer.extend_from_slice(bytes);
        Ok(())
    }

    /// Appends each item of `values` to the current part.
    pub fn push_each<T: IntoBytes + Immutable>(&mut self, mut values: impl Iterator<Item = T>) -> io::Result<()> {
        let mut chunk = Vec::new();
        loop {
            chunk.extend(values.by_ref().take(4096));
            if chunk.is_empty() {
                return Ok(());
            }
            self.push(&chunk[..])?;
            chunk.clear();
        }
    }

    /// Writes the directory, the checksum table and the footer. Returns the output and the file's checksum.
    pub fn finish(mut self) -> io::Result<(W, FileChecksum)> {
        self.align_to_block();
        let directory_offset = self.get_offset();
        let entries = std::mem::take(&mut self.directory);
        self.push(&entries[..])?;
        self.align_to_block();
        let flushed_size = self.block_checksums.len() * BLOCK_SIZE;
        self.checksum_buffer();

        let table_start = self.buffer.len();
        self.buffer.extend_from_slice(self.block_checksums.as_bytes());
        // A large file is padded to complete its last huge page, which contains the data that every search reads first.
        let alignment = if flushed_size >= 16 * HUGE_PAGE_SIZE { HUGE_PAGE_SIZE } else { 8 };
        let padded_size = (self.buffer.len() + size_of::<Footer>()).next_multiple_of(alignment);
        self.buffer.resize(padded_size - size_of::<Footer>(), 0);
        let footer = Footer {
            directory_offset,
            part_count: entries.len() as u64,
            block_count: self.block_checksums.len() as u64,
            table_checksum: crc32_iscsi(&self.buffer[table_start..]),
            version: FORMAT_VERSION,
            magic: MAGIC,
        };
        self.buffer.extend_from_slice(footer.as_bytes());
        self.output.write_all(&self.buffer)?;
        let file_size = (flushed_size + self.buffer.len()) as u64;
        Ok((self.output, FileChecksum { byte_count: file_size, checksum: crc32_iscsi(footer.as_bytes()) }))
    }
}

/// Fails if `end_offset` of the part `id` does not fit in 32 bits.
pub(crate) fn check_offset_overflow(id: PartId, end_offset: usize) -> io::Result<()> {
    let name = id.name();
    u32::try_from(end_offset)
        .map(drop)
        .map_err(|_| io::Error::other(format!("part `{name}` is too large: offset {end_offset} exceeds 32 bits")))
}
