//! Zero-copy access to the named parts of a segment file. Each block's checksum is verified on first read.

use std::{
    ops::Range,
    path::{Path, PathBuf},
};

use crc_fast::crc32_iscsi;
use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes};

use crate::{
    Error, FileChecksum, PartId, Result,
    block_run::matches_checksums,
    layout::{BLOCK_SIZE, DirectoryEntry, Footer, MAGIC},
    mapping::Mapping,
    part_id::{NAME_SIZE, Suffix},
    verified_blocks::VerifiedBlocks,
};

enum Storage {
    Mapped(Mapping),
    Owned(Vec<u64>),
}

/// An open segment file.
pub struct SegmentFile {
    path: PathBuf,
    storage: Storage,
    footer: Footer,
    verified_blocks: VerifiedBlocks,
}

impl SegmentFile {
    /// Memory-maps `path` and checks its length and footer against `expected`. Reads only the footer.
    pub fn open(path: &Path, expected: FileChecksum) -> Result<SegmentFile> {
        let map = Mapping::open(path).map_err(|cause| Error::from_io(path, cause))?;
        SegmentFile::new(path, Storage::Mapped(map), expected)
    }

    /// Memory-maps `path`, which no manifest lists, and returns its checksum too. Reads only the footer.
    pub fn open_standalone(path: &Path) -> Result<(SegmentFile, FileChecksum)> {
        let map = Mapping::open(path).map_err(|cause| Error::from_io(path, cause))?;
        let footer = &map[map.len().saturating_sub(size_of::<Footer>())..];
        let checksum = FileChecksum { byte_count: map.len() as u64, checksum: crc32_iscsi(footer) };
        Ok((SegmentFile::new(path, Storage::Mapped(map), checksum)?, checksum))
    }

    /// Opens an in-memory segment from a copy of `bytes`. `path` is only used in error messages.
    pub fn from_bytes(path: &Path, bytes: &[u8], expected: FileChecksum) -> Result<SegmentFile> {
        let mut words = vec![0; bytes.len().div_ceil(8)];
        words.as_mut_bytes()[..bytes.len()].copy_from_slice(bytes);
        SegmentFile::new(path, Storage::Owned(words), expected)
    }

    fn new(path: &Path, storage: Storage, expected: FileChecksum) -> Result<SegmentFile> {
        let verified_blocks = VerifiedBlocks::default();
        let mut file = SegmentFile { path: path.into(), storage, footer: Footer::new_zeroed(), verified_blocks };
        let len = file.as_bytes().len() as u64;
        if len != expected.byte_count {
            let cause = format!("file size mismatch: expected {} bytes, found {len}", expected.byte_count);
            return Err(file.make_corruption_error(cause));
        }
        let footer = Footer::read_from_suffix(file.as_bytes()).ok().map(|(_, footer)| footer);
        file.footer = footer
            .filter(|footer| crc32_iscsi(footer.as_bytes()) == expected.checksum && footer.magic == MAGIC)
            .filter(|footer| footer.block_count <= len / (BLOCK_SIZE as u64 + 4))
            .ok_or_else(|| {
                let checksum = expected.checksum;
                file.make_corruption_error(format_args!("invalid footer: expected CRC-32C {checksum:08x}"))
            })?;
        Error::check_version(path, file.footer.version)?;
        Ok(file)
    }

    #[inline]
    fn as_bytes(&self) -> &[u8] {
        match &self.storage {
            Storage::Mapped(map) => map,
            Storage::Owned(words) => words.as_bytes(),
        }
    }

    /// Returns a part that spans all checksummed blocks.
    fn as_part(&self) -> Part<'_> {
        let (data, trailer) = self.as_bytes().split_at(self.footer.block_count as usize * BLOCK_SIZE);
        let (checksums, _) = trailer.as_chunks();
        Part { file: self, data, checksums, start: 0, len: data.len() }
    }

    fn read_directory(&self) -> Result<&[DirectoryEntry]> {
        self.as_part().skip_bytes(self.footer.directory_offset as usize)?.get(0..self.footer.part_count as usize)
    }

    fn locate_part(&self, entry: &DirectoryEntry) -> Result<Part<'_>> {
        self.as_part().skip_bytes(entry.offset as usize)?.take_bytes(entry.len as usize)
    }

    /// The format version of the file.
    pub fn version(&self) -> u32 {
        self.footer.version
    }

    /// Returns the part `id`. A part that was not written is empty.
    pub fn get_part(&self, id: PartId) -> Result<Part<'_>> {
        self.get_suffixed_part(id, Suffix::None)
    }

    pub(crate) fn get_suffixed_part(&self, id: PartId, suffix: Suffix) -> Result<Part<'_>> {
        let name = id.encode_name(suffix);
        match self.read_directory()?.iter().find(|entry| entry.name == name) {
            Some(entry) => self.locate_part(entry),
            None => self.as_part().take_bytes(0),
        }
    }

    /// Iterates over the name and the size in bytes of each part.
    pub fn iter_part_sizes(&self) -> Result<impl Iterator<Item = (&str, u64)>> {
        let entries = self.read_directory()?.iter();
        Ok(entries.map(|entry| (str::from_utf8(&entry.name).unwrap_or("").trim_end_matches('\0'), entry.len)))
    }

    /// Reads and verifies every part that does not belong to one of `excluded_ids`.
    pub fn read_parts_except(&self, excluded_ids: &[PartId]) -> Result<Vec<RawPart<'_>>> {
        let excluded_names = excluded_ids.iter().flat_map(|id| Suffix::ALL.map(|suffix| id.encode_name(suffix)));
        let excluded_names = Vec::from_iter(excluded_names);
        let entries = self.read_directory()?.iter().filter(|entry| !excluded_names.contains(&entry.name));
        entries.map(|entry| Ok(RawPart { name: entry.name, bytes: self.locate_part(entry)?.get_all()? })).collect()
    }

    /// Verifies the checksum of every block and of the checksum table.
    pub fn verify_checksums(&self) -> Result<()> {
        let blocks = self.as_part();
        (0..self.footer.block_count as usize).try_for_each(|block| blocks.verify_block(block))?;
        let table = self.as_bytes().get(blocks.len..self.as_bytes().len().saturating_sub(size_of::<Footer>()));
        let expected = self.footer.table_checksum;
        if table.map(crc32_iscsi) == Some(expected) {
            return Ok(());
        }
        Err(self.make_corruption_error(format_args!("CRC-32C mismatch in the checksum table: expected {expected:08x}")))
    }

    /// Returns an [`Error::Corrupt`] with this file's path.
    pub fn make_corruption_error(&self, cause: impl ToString) -> Box<Error> {
        Error::from_corruption(&self.path, cause)
    }
}

/// The name and the bytes of a part, for [`SegmentWriter::write_raw_part`](crate::SegmentWriter::write_raw_part).
pub struct RawPart<'a> {
    pub(crate) name: [u8; NAME_SIZE],
    pub(crate) bytes: &'a [u8],
}

/// A byte range of a segment file.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    file: &'a SegmentFile,
    /// All blocks of the file, not only those of this part.
    data: &'a [u8],
    /// The CRC-32C of each block of `data`.
    checksums: &'a [[u8; 4]],
    start: usize,
    len: usize,
}

impl<'a> Part<'a> {
    /// Number of values of type `T` in the part.
    pub fn value_count<T>(&self) -> usize {
        self.len / size_of::<T>()
    }

    /// Whether the part has zero bytes.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Returns the whole part as a slice of `T`.
    pub fn get_all<T: FromBytes + Immutable>(&self) -> Result<&'a [T]> {
        self.get(0..self.value_count::<T>())
    }

    /// Returns the values in `range`, after verifying the checksums of their blocks.
    #[inline(always)]
    pub fn get<T: FromBytes + Immutable>(&self, range: Range<usize>) -> Result<&'a [T]> {
        if range.start > range.end || range.end > self.value_count::<T>() {
            return Err(self.make_range_error(range, self.value_count::<T>()));
        }
        let byte_range = self.start + range.start * size_of::<T>()..self.start + range.end * size_of::<T>();
        let blocks = byte_range.start / BLOCK_SIZE..byte_range.end.div_ceil(BLOCK_SIZE);
        if !self.file.verified_blocks.contains_short_range(blocks.clone()) {
            self.verify_new_blocks(blocks)?;
        }
        <[T]>::ref_from_bytes(&self.data[byte_range])
            .map_err(|_| self.make_corruption_error("part offset is misaligned for its value type"))
    }

    /// Returns the value at `index`.
    #[inline(always)]
    pub fn get_value<T: FromBytes + Immutable + Copy>(&self, index: usize) -> Result<T> {
        Ok(self.get(index..index.wrapping_add(1))?[0])
    }

    /// Verifies the `blocks` that have not been verified yet.
    fn verify_new_blocks(&self, blocks: Range<usize>) -> Result<()> {
        let block_count = self.data.len() / BLOCK_SIZE;
        self.file.verified_blocks.insert_range(blocks, block_count, |run| self.verify_blocks(run))
    }

    #[inline(always)]
    fn verify_blocks(&self, mut blocks: Range<usize>) -> Result<()> {
        const MIN_RUN_LENGTH: usize = 4;
        let bytes = &self.data[blocks.start * BLOCK_SIZE..blocks.end * BLOCK_SIZE];
        if blocks.len() >= MIN_RUN_LENGTH && matches_checksums(bytes, &self.checksums[blocks.clone()]) {
            return Ok(());
        }
        blocks.try_for_each(|block| self.verify_block(block))
    }

    #[inline(always)]
    fn verify_block(&self, block: usize) -> Result<()> {
        let actual = crc32_iscsi(&self.data[block * BLOCK_SIZE..][..BLOCK_SIZE]);
        if actual != u32::from_le_bytes(self.checksums[block]) {
            return Err(self.make_checksum_error(block, actual));
        }
        Ok(())
    }

    /// Prefetches the block that contains the value at `index`, and the block's checksum.
    #[inline(always)]
    pub fn prefetch<T>(&self, index: usize) {
        let block = (self.start + index * size_of::<T>()) / BLOCK_SIZE;
        prefetch_cache_line(self.checksums.as_ptr().wrapping_add(block).cast());
        (0..BLOCK_SIZE)
            .step_by(64)
            .for_each(|offset| prefetch_cache_line(self.data.as_ptr().wrapping_add(block * BLOCK_SIZE + offset)));
    }

    /// Returns the part without its first `byte_count` bytes.
    #[inline]
    pub(crate) fn skip_bytes(self, byte_count: usize) -> Result<Part<'a>> {
        let len = self.len.checked_sub(byte_count).ok_or_else(|| self.make_range_error(0..byte_count, self.len))?;
        Ok(Part { start: self.start + byte_count, len, ..self })
    }

    /// Returns the first `byte_count` bytes of the part.
    #[inline]
    pub(crate) fn take_bytes(self, byte_count: usize) -> Result<Part<'a>> {
        self.skip_bytes(byte_count).map(|_| Part { len: byte_count, ..self })
    }

    #[cold]
    pub(crate) fn make_corruption_error(&self, cause: impl ToString) -> Box<Error> {
        self.file.make_corruption_error(cause)
    }

    #[cold]
    fn make_range_error(&self, range: Range<usize>, len: usize) -> Box<Error> {
        self.make_corruption_error(format_args!("range {range:?} is out of bounds for a part of length {len}"))
    }

    #[cold]
    fn make_checksum_error(&self, block: usize, actual: u32) -> Box<Error> {
        let offset = block * BLOCK_SIZE;
        let expected = u32::from_le_bytes(self.checksums[block]);
        self.make_corruption_error(format_args!(
            "CRC-32C mismatch at offset {offset}: expected {expected:08x}, found {actual:08x}"
        ))
    }
}

#[inline(always)]
fn prefetch_cache_line(address: *const u8) {
    // SAFETY: a prefetch is a hint and does not fault on any address.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::x86_64::_mm_prefetch(address.cast(), std::arch::x86_64::_MM_HINT_T0);
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
}
