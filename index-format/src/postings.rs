//! Posting lists: a set of game IDs for each key from 0. Dense lists are roaring bitmaps, sparse ones Elias-Fano codes.

use std::io::{self, Write};

use roaring::RoaringBitmap;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, little_endian as le};

use crate::{
    FORMAT_VERSION, Part, PartId, Result, SegmentFile, SegmentWriter, part_id::Suffix, writer::check_offset_overflow,
};

/// Zero bytes after the last posting list, so that any list can be read in 64-bit words.
const PADDING_SIZE: usize = 8;

/// The first four bytes of a portable roaring bitmap without run containers.
const ROARING_COOKIE: u32 = 12346;

/// The end offset and the cardinality of a posting list.
#[derive(Clone, Copy, Default, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
struct Slot {
    end_offset: u32,
    game_count: u32,
}

/// Whether a list of `len` games is a roaring bitmap in format `version`. A bitmap is faster to decode than an Elias-Fano
/// code, but at a density of 1/32 it is more than twice as large.
fn is_dense(len: usize, segment_game_count: usize, version: u32) -> bool {
    len >= 64 && len >= segment_game_count / if version == 1 { 32 } else { 7 }
}

/// The dimensions of an Elias-Fano code.
struct EliasFanoLayout {
    /// Bits in the low part of each game ID.
    low_width: u32,
    low_byte_count: usize,
    high_byte_count: usize,
}

impl EliasFanoLayout {
    #[inline]
    fn new(len: usize, segment_game_count: usize) -> EliasFanoLayout {
        let low_width = (segment_game_count / len).max(1).ilog2();
        EliasFanoLayout {
            low_width,
            low_byte_count: (len * low_width as usize).div_ceil(8),
            high_byte_count: (len + (segment_game_count >> low_width)).div_ceil(8),
        }
    }
}

/// The posting lists of one inverted index in a segment.
#[derive(Clone, Copy)]
pub struct PostingLists<'a> {
    slots: Part<'a>,
    bytes: Part<'a>,
    segment_game_count: usize,
    version: u32,
}

/// A handle to a posting list that has not been decoded.
#[derive(Clone, Copy)]
pub struct PostingList {
    start_offset: u32,
    slot: Slot,
}

impl PostingList {
    /// Number of games in the posting list.
    pub fn game_count(&self) -> usize {
        self.slot.game_count as usize
    }

    /// Encoded size in bytes.
    pub fn byte_count(&self) -> usize {
        self.slot.end_offset.saturating_sub(self.start_offset) as usize
    }
}

impl<'a> PostingLists<'a> {
    /// Opens the posting lists `id` of `file`. If they were not written, there are no keys.
    pub fn new(file: &'a SegmentFile, id: PartId, segment_game_count: usize) -> Result<PostingLists<'a>> {
        Ok(PostingLists {
            slots: file.get_suffixed_part(id, Suffix::Slots)?,
            bytes: file.get_part(id)?,
            segment_game_count,
            version: file.version(),
        })
    }

    /// Number of keys.
    pub fn key_count(&self) -> usize {
        self.slots.value_count::<Slot>().saturating_sub(1)
    }

    /// Returns the posting list of `key`.
    #[inline]
    pub fn get_list(&self, key: usize) -> Result<PostingList> {
        let slots = self.slots.get::<Slot>(key..key + 2)?;
        Ok(PostingList { start_offset: slots[0].end_offset, slot: slots[1] })
    }

    /// Whether `list` is a bitmap, which is decoded a word at a time instead of a game at a time.
    #[inline]
    pub fn is_dense(&self, list: PostingList) -> bool {
        is_dense(list.game_count(), self.segment_game_count, self.version)
    }

    /// Prefetches the first block of `list`.
    pub fn prefetch(&self, list: PostingList) {
        self.bytes.prefetch::<u8>(list.start_offset as usize);
    }

    /// Decodes `list` and sets the bit of each of its games in `bits`.
    #[inline(always)]
    pub fn union_into(&self, list: PostingList, bits: &mut [u64]) -> Result<()> {
        let bytes = self.bytes.get(list.start_offset as usize..list.slot.end_offset as usize + PADDING_SIZE)?;
        let decoded = match list.game_count() {
            0 => Some(()),
            _ if self.is_dense(list) => decode_roaring(bytes, bits),
            len => decode_elias_fano(bytes, len, self.segment_game_count, bits),
        };
        decoded.ok_or_else(|| self.bytes.make_corruption_error("malformed posting list"))
    }
}

#[inline(always)]
fn read_word(bytes: &[u8], offset: usize) -> Option<u64> {
    Some(u64::from_le_bytes(*bytes.get(offset..)?.first_chunk()?))
}

#[inline(always)]
fn decode_elias_fano(bytes: &[u8], len: usize, segment_game_count: usize, bits: &mut [u64]) -> Option<()> {
    let EliasFanoLayout { low_width, low_byte_count, .. } = EliasFanoLayout::new(len, segment_game_count);
    let mut high_bit_offset = 0;
    let mut high_word = read_word(bytes, low_byte_count)?;
    for rank in 0..len {
        while high_word == 0 {
            high_bit_offset += 64;
            high_word = read_word(bytes, low_byte_count + high_bit_offset / 8)?;
        }
        let high = high_bit_offset + high_word.trailing_zeros() as usize - rank;
        let low_bit_offset = rank * low_width as usize;
        let low = (read_word(bytes, low_bit_offset / 8)? >> (low_bit_offset % 8)) as usize & ((1 << low_width) - 1);
        let game_id = high << low_width | low;
        *bits.get_mut(game_id / 64)? |= 1 << (game_id % 64);
        high_word &= high_word - 1;
    }
    Some(())
}

/// Decodes the portable roaring format without copying, which the `roaring` crate cannot do. The builder writes no
/// run containers.
#[inline(always)]
fn decode_roaring(bytes: &[u8], bits: &mut [u64]) -> Option<()> {
    let ([cookie, container_count], rest) = <[le::U32; 2]>::read_from_prefix(bytes).ok()?;
    if cookie.get() != ROARING_COOKIE {
        return None;
    }
    let (headers, rest) = <[[le::U16; 2]]>::ref_from_prefix_with_elems(rest, container_count.get() as usize).ok()?;
    let mut rest = rest.get(4 * headers.len()..)?;
    for [key, len_minus_one] in headers {
        let bits = bits.get_mut(usize::from(key.get()) * 1024..)?;
        let len = usize::from(len_minus_one.get()) + 1;
        if len > 4096 {
            let words;
            (words, rest) = <[le::U64]>::ref_from_prefix_with_elems(rest, 1024).ok()?;
            bits.iter_mut().zip(words).for_each(|(bits, word)| *bits |= word.get());
        } else {
            let values;
            (values, rest) = <[le::U16]>::ref_from_prefix_with_elems(rest, len).ok()?;
            for value in values {
                *bits.get_mut(usize::from(value.get() / 64))? |= 1 << (value.get() % 64);
            }
        }
    }
    Some(())
}

/// Encodes the posting lists of a range of consecutive keys.
pub struct PostingListsBuilder {
    segment_game_count: usize,
    slots: Vec<Slot>,
    bytes: Vec<u8>,
    /// Scratch buffer for the high parts of an Elias-Fano code.
    high_words: Vec<u64>,
}

impl PostingListsBuilder {
    /// Creates an empty builder for game IDs below `segment_game_count`.
    pub fn new(segment_game_count: usize) -> PostingListsBuilder {
        PostingListsBuilder { segment_game_count, slots: Vec::new(), bytes: Vec::new(), high_words: Vec::new() }
    }

    /// Appends the posting list of the next key. `game_ids` must be strictly ascending.
    pub fn push(&mut self, game_ids: &[u32]) {
        if is_dense(game_ids.len(), self.segment_game_count, FORMAT_VERSION) {
            let mut bits = vec![0; self.segment_game_count.div_ceil(64)];
            game_ids.iter().for_each(|&game_id| bits[game_id as usize / 64] |= 1 << (game_id % 64));
            return self.push_bits(&bits);
        }
        if !game_ids.is_empty() {
            self.encode_elias_fano(game_ids);
        }
        self.slots.push(Slot { end_offset: self.bytes.len() as u32, game_count: game_ids.len() as u32 });
    }

    /// Appends the posting list of the next key from `bits`, a bit set of game IDs.
    pub fn push_bits(&mut self, bits: &[u64]) {
        let len = bits.iter().map(|word| word.count_ones() as usize).sum();
        if !is_dense(len, self.segment_game_count, FORMAT_VERSION) {
            let mut game_ids = Vec::with_capacity(len);
            for (base_id, mut word) in (0..).step_by(64).zip(bits.iter().copied()) {
                while word != 0 {
                    game_ids.push(base_id + word.trailing_zeros());
                    word &= word - 1;
                }
            }
            return self.push(&game_ids);
        }
        let bitmap = RoaringBitmap::from_lsb0_bytes(0, bits.as_bytes());
        bitmap.serialize_into(&mut self.bytes).expect("writing to a Vec cannot fail");
        self.slots.push(Slot { end_offset: self.bytes.len() as u32, game_count: len as u32 });
    }

    /// Returns a copy without spare capacity.
    pub fn to_compact(&self) -> PostingListsBuilder {
        let empty = PostingListsBuilder::new(self.segment_game_count);
        PostingListsBuilder { slots: self.slots.clone(), bytes: self.bytes.clone(), ..empty }
    }

    fn encode_elias_fano(&mut self, game_ids: &[u32]) {
        let EliasFanoLayout { low_width, low_byte_count, high_byte_count } =
            EliasFanoLayout::new(game_ids.len(), self.segment_game_count);
        let mut offset = self.bytes.len();
        let low_end = offset + low_byte_count;
        self.bytes.resize(low_end + PADDING_SIZE, 0);
        self.high_words.clear();
        self.high_words.resize(high_byte_count.div_ceil(8), 0);
        let mut pending_bits = 0u64;
        let mut pending_count = 0;
        for (rank, &game_id) in game_ids.iter().enumerate() {
            pending_bits |= u64::from(game_id & ((1 << low_width) - 1)) << pending_count;
            pending_count += low_width;
            self.bytes[offset..offset + 8].copy_from_slice(&pending_bits.to_le_bytes());
            offset += pending_count as usize / 8;
            pending_bits >>= pending_count & !7;
            pending_count %= 8;
            let high_bit = (game_id >> low_width) as usize + rank;
            self.high_words[high_bit / 64] |= 1 << (high_bit % 64);
        }
        self.bytes.truncate(low_end);
        self.bytes.extend_from_slice(&self.high_words.as_bytes()[..high_byte_count]);
    }
}

impl<W: Write> SegmentWriter<W> {
    /// Concatenates `builders`, which must be in key order, into the [`PostingLists`] `id`.
    pub fn write_posting_lists(&mut self, id: PartId, builders: &[PostingListsBuilder]) -> io::Result<()> {
        check_offset_overflow(id, builders.iter().map(|builder| builder.bytes.len()).sum())?;
        self.write_suffixed_part(id, Suffix::Slots, |part| {
            part.push(&Slot::default())?;
            let mut base_offset = 0;
            for builder in builders {
                let rebase_slot = |&slot: &Slot| Slot { end_offset: base_offset + slot.end_offset, ..slot };
                part.push_each(builder.slots.iter().map(rebase_slot))?;
                base_offset += builder.bytes.len() as u32;
            }
            Ok(())
        })?;
        self.write_part(id, |part| {
            builders.iter().try_for_each(|builder| part.push(&builder.bytes[..]))?;
            part.push(&[0u8; PADDING_SIZE])
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WORD_COUNT: usize = 4 * 1024;

    fn serialize_bitmap(bitmap: &RoaringBitmap) -> Vec<u8> {
        let mut bytes = Vec::new();
        bitmap.serialize_into(&mut bytes).unwrap();
        bytes
    }

    #[test]
    fn roaring_decoder_agrees_with_the_roaring_crate() {
        let mut rng = fastrand::Rng::with_seed(3);
        // Array containers have up to 4096 values, and bitmap containers have more.
        for container_lengths in [[1, 0, 4096, 4097], [4097, 4096, 0, 65_536], [0, 0, 0, 1], [30_000, 64, 4095, 9]] {
            let mut expected = RoaringBitmap::new();
            for (container, len) in (0..).zip(container_lengths) {
                let mut values: Vec<u32> = (container << 16..(container + 1) << 16).collect();
                rng.shuffle(&mut values);
                expected.extend(&values[..len]);
            }
            let bytes = serialize_bitmap(&expected);
            let mut bits = vec![0; WORD_COUNT];
            decode_roaring(&bytes, &mut bits).unwrap();
            assert!(RoaringBitmap::from_lsb0_bytes(0, bits.as_bytes()).iter().eq(&expected));
            assert_eq!(decode_roaring(&bytes[..bytes.len() - 1], &mut bits), None);
        }
    }

    #[test]
    fn roaring_decoder_rejects_other_cookies() {
        let mut bitmap: RoaringBitmap = (0..10_000).collect();
        let mut bits = vec![0; WORD_COUNT];
        let mut bytes = serialize_bitmap(&bitmap);
        bytes[0] ^= 4;
        assert_eq!(decode_roaring(&bytes, &mut bits), None);
        bitmap.optimize();
        assert_eq!(decode_roaring(&serialize_bitmap(&bitmap), &mut bits), None);
    }
}
