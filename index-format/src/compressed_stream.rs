//! A byte stream with random access, stored as independently compressed blocks.

use std::{
    io::{self, Write},
    ops::Range,
};

use crate::{Offsets, Part, PartId, Result, SegmentFile, SegmentWriter, part_id::Suffix};

/// Uncompressed size of every block but the last. Larger blocks compress better, and make a random read slower.
const UNCOMPRESSED_BLOCK_SIZE: usize = 32 << 10;

/// Reads ranges of a compressed byte stream.
#[derive(Clone, Copy)]
pub struct CompressedStream<'a> {
    /// A Zstandard frame for each block.
    frames: Part<'a>,
    frame_offsets: Offsets<'a>,
}

/// The most recently decompressed block of one [`CompressedStream`].
#[derive(Default)]
pub struct BlockCache {
    block_index: Option<usize>,
    bytes: Vec<u8>,
}

impl<'a> CompressedStream<'a> {
    /// Opens the stream `id` of `file`. A stream that was not written is empty.
    pub fn new(file: &'a SegmentFile, id: PartId) -> Result<CompressedStream<'a>> {
        let frame_offsets = Offsets(file.get_suffixed_part(id, Suffix::Frames)?);
        Ok(CompressedStream { frames: file.get_part(id)?, frame_offsets })
    }

    /// Returns the uncompressed bytes in `range`.
    pub fn read(&self, mut range: Range<usize>, cache: &mut BlockCache) -> Result<Vec<u8>> {
        let mut output = Vec::new();
        while !range.is_empty() {
            let block = self.load_block(range.start / UNCOMPRESSED_BLOCK_SIZE, cache)?;
            let Some(available @ [_, ..]) = block.get(range.start % UNCOMPRESSED_BLOCK_SIZE..) else {
                let cause = format!("range {range:?} is out of bounds for a compressed stream");
                return Err(self.frames.make_corruption_error(cause));
            };
            let len = available.len().min(range.len());
            output.extend_from_slice(&available[..len]);
            range.start += len;
        }
        Ok(output)
    }

    fn load_block<'c>(&self, block_index: usize, cache: &'c mut BlockCache) -> Result<&'c [u8]> {
        if cache.block_index != Some(block_index) {
            let frame = self.frames.get(self.frame_offsets.get_range(block_index)?)?;
            cache.bytes = zstd::bulk::decompress(frame, UNCOMPRESSED_BLOCK_SIZE).map_err(|cause| {
                self.frames.make_corruption_error(format_args!("invalid compressed block {block_index}: {cause}"))
            })?;
            cache.block_index = Some(block_index);
        }
        Ok(&cache.bytes)
    }
}

impl<W: Write> SegmentWriter<W> {
    /// Writes the concatenation of `chunks` as the [`CompressedStream`] `id`, at the Zstandard `compression_level`.
    pub fn write_compressed_stream<'c>(
        &mut self,
        id: PartId,
        chunks: impl Iterator<Item = &'c [u8]>,
        compression_level: i32,
    ) -> io::Result<()> {
        let mut compressor = zstd::bulk::Compressor::new(compression_level)?;
        let mut frame_lengths = Vec::new();
        self.write_part(id, |part| {
            let mut write_block = |block: &[u8]| {
                let frame = compressor.compress(block)?;
                frame_lengths.push(frame.len());
                part.push(&frame[..])
            };
            let mut block = Vec::with_capacity(UNCOMPRESSED_BLOCK_SIZE);
            for mut chunk in chunks {
                while let Some(head) = chunk.split_off(..UNCOMPRESSED_BLOCK_SIZE - block.len()) {
                    block.extend_from_slice(head);
                    write_block(&block)?;
                    block.clear();
                }
                block.extend_from_slice(chunk);
            }
            if block.is_empty() { Ok(()) } else { write_block(&block) }
        })?;
        self.write_suffixed_offsets(id, Suffix::Frames, frame_lengths.into_iter())
    }
}
