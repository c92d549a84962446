//! Positional posting lists: for each key, the ply intervals during which it is true in each game.
//!
//! A list is cut into blocks of [`BLOCK_GAME_COUNT`] games, so that a reader can expand one block to a byte per game
//! and intersect intervals with vector instructions. The crate documentation has the layout.

use std::io::{self, Write};

use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, little_endian as le};

use crate::{IntervalKey, Offsets, Part, PartId, Result, SegmentFile, SegmentWriter, layout::BLOCK_SIZE};

/// Number of games in a block. The index of a game in its block is its lane.
pub const BLOCK_GAME_COUNT: usize = 1024;
/// The most plies in a game that the lists cover. Every interval end then fits in a byte other than `u8::MAX`.
pub const MAX_COVERED_PLY_COUNT: usize = 253;
/// Number of layers in a block. Layer `i` has interval `i` of each game.
pub const LAYER_COUNT: usize = 2;
/// Number of bytes that can be read past the last value of a [`Layer::Packed`].
const PADDING_SIZE: usize = 64;
/// The slot of a key whose list is not stored.
const NO_SLOT: u16 = u16::MAX;

/// The header of a sparse layer is its interval count, which is below this. A packed interval is one byte smaller than a
/// sparse one, which from this count pays for the presence bitmap.
const MIN_DENSE_COUNT: u8 = (BLOCK_GAME_COUNT / 8) as u8;
const INITIAL_HEADER: u8 = MIN_DENSE_COUNT;
const PACKED_HEADER: u8 = MIN_DENSE_COUNT + 1;

/// The plies `start..end` of the game in `lane`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs, reason = "the documentation of the struct describes its fields")]
pub struct LaneInterval {
    pub lane: u16,
    pub start: u8,
    pub end: u8,
}

/// A [`LaneInterval`] of at most `MAX_LENGTH` plies, in three bytes.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct SparseInterval {
    /// The lane in bits 0 to 9, and the length minus 1 above them.
    lane_and_length: le::U16,
    start: u8,
}

impl SparseInterval {
    const MAX_LENGTH: u8 = 64;

    /// Encodes the first plies of `interval`, and removes them from it.
    fn split_from(interval: &mut LaneInterval) -> SparseInterval {
        let length = interval.end.saturating_sub(interval.start).clamp(1, SparseInterval::MAX_LENGTH);
        interval.start += length;
        let lane_and_length = (interval.lane | u16::from(length - 1) << 10).into();
        SparseInterval { lane_and_length, start: interval.start - length }
    }

    /// Unpacks the interval. Its lane is below [`BLOCK_GAME_COUNT`] whatever the bytes are.
    #[inline(always)]
    pub fn decode(self) -> LaneInterval {
        let bits = self.lane_and_length.get();
        let end = self.start.saturating_add((bits >> 10) as u8 + 1);
        LaneInterval { lane: bits % BLOCK_GAME_COUNT as u16, start: self.start, end }
    }
}

/// At most one interval for each game of a block.
#[derive(Clone, Copy)]
pub enum Layer<'a> {
    /// The intervals in lane order.
    Sparse(&'a [SparseInterval]),
    /// Every interval starts at ply 0. Holds the end for each lane, or 0 if its game has no interval.
    Initial(&'a [u8; BLOCK_GAME_COUNT]),
    /// One start and one end for each set bit of `presence`, in lane order. Both slices extend at least 64 bytes past
    /// their last value.
    #[allow(missing_docs, reason = "the documentation of the variant describes its fields")]
    Packed { presence: &'a [le::U64; BLOCK_GAME_COUNT / 64], starts: &'a [u8], ends: &'a [u8] },
}

/// The intervals of one key in one block.
pub struct IntervalBlock<'a> {
    /// The first intervals of each game, which expand to one lane per game.
    pub layers: [Layer<'a>; LAYER_COUNT],
    /// All later intervals, by lane and then by ply.
    pub overflow: &'a [SparseInterval],
}

/// Locates the list of a key in one segment.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct IntervalSlot(u16);

/// The positional posting lists of a segment.
#[derive(Clone, Copy)]
pub struct IntervalLists<'a> {
    slots: Part<'a>,
    offsets: Offsets<'a>,
    bytes: Part<'a>,
    game_count: usize,
}

impl<'a> IntervalLists<'a> {
    /// Opens the lists of a segment with `game_count` games.
    pub fn new(file: &'a SegmentFile, game_count: usize) -> Result<IntervalLists<'a>> {
        Ok(IntervalLists {
            slots: file.get_part(PartId::IntervalSlots)?,
            offsets: Offsets(file.get_part(PartId::IntervalOffsets)?),
            bytes: file.get_part(PartId::Intervals)?,
            game_count,
        })
    }

    /// Returns the slot of `key`, or `None` if its list is not stored, so that its intervals are unknown.
    pub fn find_slot(&self, key: IntervalKey) -> Result<Option<IntervalSlot>> {
        let slot = self.slots.get_value::<u16>(key.to_index())?;
        Ok((slot != NO_SLOT).then_some(IntervalSlot(slot)))
    }

    /// Reads the block `block_index` of the list in `slot`, and prefetches the next one.
    #[inline(always)]
    pub fn read_block(&self, slot: IntervalSlot, block_index: usize) -> Result<IntervalBlock<'a>> {
        let block_count = self.game_count.div_ceil(BLOCK_GAME_COUNT);
        let range = self.offsets.get_range(usize::from(slot.0) * block_count + block_index)?;
        let padded_bytes = self.bytes.get::<u8>(range.start..range.end + PADDING_SIZE)?;
        // The next block has about the same size. The hardware prefetcher does not follow this many short streams.
        (range.end..range.end + range.len()).step_by(BLOCK_SIZE).for_each(|offset| {
            self.bytes.prefetch::<u8>(offset + BLOCK_SIZE);
        });
        decode_block(padded_bytes).ok_or_else(|| {
            self.bytes.make_corruption_error(format_args!("invalid interval block at offset {}", range.start))
        })
    }
}

#[inline(always)]
fn decode_block(padded_bytes: &[u8]) -> Option<IntervalBlock<'_>> {
    let (first_layer, rest) = decode_layer(padded_bytes)?;
    let (second_layer, rest) = decode_layer(rest)?;
    let overflow = <[SparseInterval]>::ref_from_bytes(&rest[..rest.len().checked_sub(PADDING_SIZE)?]).ok()?;
    Some(IntervalBlock { layers: [first_layer, second_layer], overflow })
}

/// Returns the layer at the start of `bytes`, and the bytes after it.
#[inline(always)]
fn decode_layer(bytes: &[u8]) -> Option<(Layer<'_>, &[u8])> {
    let (&header, body) = bytes.split_first()?;
    match header {
        ..MIN_DENSE_COUNT => {
            let (intervals, rest) = <[SparseInterval]>::ref_from_prefix_with_elems(body, header.into()).ok()?;
            Some((Layer::Sparse(intervals), rest))
        }
        INITIAL_HEADER => body.split_first_chunk().map(|(ends, rest)| (Layer::Initial(ends), rest)),
        PACKED_HEADER => {
            let (presence, starts) = <[le::U64; BLOCK_GAME_COUNT / 64]>::ref_from_prefix(body).ok()?;
            let mut value_count = 0;
            for word in presence {
                value_count += word.get().count_ones() as usize;
            }
            let ends = starts.get(value_count..)?;
            Some((Layer::Packed { presence, starts, ends }, ends.get(value_count..)?))
        }
        _ => None,
    }
}

/// The encoded blocks of all stored keys for one block of games.
#[derive(Clone, Default)]
pub struct EncodedBlocks {
    bytes: Vec<u8>,
    /// The end offset in `bytes` of the block of each slot.
    end_offsets: Vec<usize>,
}

impl EncodedBlocks {
    /// Appends the block of the next slot. `intervals` is ordered by lane and then by ply, and is overwritten.
    pub fn push(&mut self, mut intervals: &mut [LaneInterval]) {
        for _ in 0..LAYER_COUNT {
            let lane_changes = intervals.array_windows().filter(|[left, right]| left.lane != right.lane);
            let lane_count = usize::from(!intervals.is_empty()) + lane_changes.count();
            let remaining_count = match u8::try_from(lane_count).unwrap_or(u8::MAX) {
                MIN_DENSE_COUNT.. => self.push_dense_layer(intervals),
                header => self.push_sparse_layer(header, intervals),
            };
            intervals = &mut intervals[..remaining_count];
        }
        for interval in intervals {
            while interval.start < interval.end {
                self.bytes.extend_from_slice(SparseInterval::split_from(interval).as_bytes());
            }
        }
        self.end_offsets.push(self.bytes.len());
    }

    /// Encodes the first interval of each lane, up to its maximum length. Moves the remainders and the other intervals to
    /// the front of `intervals`, and returns their count.
    fn push_sparse_layer(&mut self, header: u8, intervals: &mut [LaneInterval]) -> usize {
        self.bytes.push(header);
        let mut remaining_count = 0;
        let mut previous_lane = u16::MAX;
        for index in 0..intervals.len() {
            let mut interval = intervals[index];
            if std::mem::replace(&mut previous_lane, interval.lane) != interval.lane {
                self.bytes.extend_from_slice(SparseInterval::split_from(&mut interval).as_bytes());
            }
            intervals[remaining_count] = interval;
            remaining_count += usize::from(interval.start < interval.end);
        }
        remaining_count
    }

    /// Encodes the first interval of each lane. Moves the others to the front of `intervals`, and returns their count.
    fn push_dense_layer(&mut self, intervals: &mut [LaneInterval]) -> usize {
        let mut lanes = [0; BLOCK_GAME_COUNT + 1];
        let mut starts = [0; BLOCK_GAME_COUNT + 1];
        let mut ends = [0; BLOCK_GAME_COUNT + 1];
        let mut first_count = 0;
        let mut previous_lane = u16::MAX;
        for index in 0..intervals.len() {
            // Both destinations are written and only one count advances, so the loop has no data-dependent branch.
            let interval = intervals[index];
            lanes[first_count] = interval.lane;
            starts[first_count] = interval.start;
            ends[first_count] = interval.end;
            intervals[index - first_count] = interval;
            first_count += usize::from(std::mem::replace(&mut previous_lane, interval.lane) != interval.lane);
        }
        let starts = &starts[..first_count];
        if starts.iter().fold(0, |bits, start| bits | start) == 0 {
            self.bytes.push(INITIAL_HEADER);
            let mut lane_ends = [0; BLOCK_GAME_COUNT];
            lanes[..first_count].iter().zip(&ends).for_each(|(&lane, &end)| lane_ends[usize::from(lane)] = end);
            self.bytes.extend_from_slice(&lane_ends);
        } else {
            let mut presence = [0u64; BLOCK_GAME_COUNT / 64];
            lanes[..first_count].iter().for_each(|&lane| presence[usize::from(lane) / 64] |= 1 << (lane % 64));
            self.bytes.push(PACKED_HEADER);
            self.bytes.extend_from_slice(presence.as_bytes());
            self.bytes.extend_from_slice(starts);
            self.bytes.extend_from_slice(&ends[..first_count]);
        }
        intervals.len() - first_count
    }

    /// Removes all blocks, and keeps the allocations.
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.end_offsets.clear();
    }

    fn get_block(&self, slot: usize) -> &[u8] {
        &self.bytes[slot.checked_sub(1).map_or(0, |previous| self.end_offsets[previous])..self.end_offsets[slot]]
    }
}

impl<W: Write> SegmentWriter<W> {
    /// Writes [`IntervalLists`]. Each of `blocks` has a block for each of `stored_keys`, which are key indices.
    pub fn write_interval_lists(&mut self, stored_keys: &[usize], blocks: &[EncodedBlocks]) -> io::Result<()> {
        let mut slots = [NO_SLOT; IntervalKey::COUNT];
        (0..).zip(stored_keys).for_each(|(slot, &key_index)| slots[key_index] = slot);
        self.write_part(PartId::IntervalSlots, |part| part.push(&slots))?;
        let iter_blocks =
            || (0..stored_keys.len()).flat_map(|slot| blocks.iter().map(move |block| block.get_block(slot)));
        self.write_offsets(PartId::IntervalOffsets, iter_blocks().map(<[u8]>::len))?;
        self.write_part(PartId::Intervals, |part| {
            iter_blocks().try_for_each(|block| part.push(block))?;
            part.push(&[0u8; PADDING_SIZE])
        })
    }
}
