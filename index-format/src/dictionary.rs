//! Dictionary encoding: distinct byte strings, indexed from 0 in insertion order.

use std::{
    hash::BuildHasher,
    io::{self, Write},
};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::{Offsets, Part, PartId, Result, SegmentFile, SegmentWriter, part_id::Suffix};

/// Reads the byte strings of a stored dictionary.
#[derive(Clone, Copy)]
pub struct Dictionary<'a> {
    offsets: Offsets<'a>,
    bytes: Part<'a>,
}

impl<'a> Dictionary<'a> {
    /// Opens the dictionary `id` of `file`. A dictionary that was not written is empty.
    pub fn new(file: &'a SegmentFile, id: PartId) -> Result<Dictionary<'a>> {
        Ok(Dictionary {
            offsets: Offsets(file.get_suffixed_part(id, Suffix::Offsets)?),
            bytes: file.get_suffixed_part(id, Suffix::Entries)?,
        })
    }

    /// Number of entries.
    pub fn entry_count(&self) -> usize {
        self.offsets.row_count()
    }

    /// Returns the bytes of the entry at `index`.
    #[inline]
    pub fn get(&self, index: usize) -> Result<&'a [u8]> {
        self.bytes.get(self.offsets.get_range(index)?)
    }

    /// Returns the entry at `index`, validated as UTF-8.
    #[inline]
    pub fn get_text(&self, index: usize) -> Result<&'a str> {
        str::from_utf8(self.get(index)?).map_err(|cause| self.bytes.make_corruption_error(cause))
    }

    /// Iterates over all entries as text. Checksums and UTF-8 are validated once, for the whole dictionary.
    pub fn iter_texts(&self) -> Result<impl Iterator<Item = &'a str> + use<'a>> {
        let text = str::from_utf8(self.bytes.get_all()?).map_err(|cause| self.bytes.make_corruption_error(cause))?;
        let bounds = self.offsets.0.get_all::<u32>()?.windows(2);
        Ok(bounds.map(|bounds| text.get(bounds[0] as usize..bounds[1] as usize).unwrap_or_default()))
    }
}

/// Deduplicates byte strings in memory to build a [`Dictionary`].
#[derive(Default)]
pub struct Interner {
    bytes: Vec<u8>,
    end_offsets: Vec<usize>,
    table: HashTable<u32>,
    hasher: RandomState,
}

fn get_entry<'a>(bytes: &'a [u8], end_offsets: &[usize], index: u32) -> &'a [u8] {
    &bytes[index.checked_sub(1).map_or(0, |previous| end_offsets[previous as usize])..end_offsets[index as usize]]
}

impl Interner {
    /// Returns the index of `entry`, inserting the entry if it is new.
    pub fn intern(&mut self, entry: &[u8]) -> u32 {
        let Interner { bytes, end_offsets, table, hasher } = self;
        let hash = hasher.hash_one(entry);
        if let Some(&index) = table.find(hash, |&index| get_entry(bytes, end_offsets, index) == entry) {
            return index;
        }
        let new_index = end_offsets.len() as u32;
        bytes.extend_from_slice(entry);
        end_offsets.push(bytes.len());
        table.insert_unique(hash, new_index, |&index| hasher.hash_one(get_entry(bytes, end_offsets, index)));
        new_index
    }

    /// Returns the entry at `index`, which must come from [`intern`](Interner::intern).
    pub fn get(&self, index: u32) -> &[u8] {
        get_entry(&self.bytes, &self.end_offsets, index)
    }

    /// Iterates over the entries in insertion order.
    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.end_offsets.len() as u32).map(|index| get_entry(&self.bytes, &self.end_offsets, index))
    }

    /// Estimates the heap usage in bytes.
    pub fn estimate_memory(&self) -> usize {
        self.bytes.capacity() + 8 * self.end_offsets.capacity() + 5 * self.table.capacity()
    }
}

impl<W: Write> SegmentWriter<W> {
    /// Writes `entries` as the [`Dictionary`] `id`. Writes nothing if `entries` is empty.
    pub fn write_dictionary(&mut self, id: PartId, entries: &Interner) -> io::Result<()> {
        if entries.end_offsets.is_empty() {
            return Ok(());
        }
        self.write_suffixed_offsets(id, Suffix::Offsets, entries.iter().map(<[u8]>::len))?;
        self.write_suffixed_part(id, Suffix::Entries, |part| part.push(&entries.bytes[..]))
    }
}
