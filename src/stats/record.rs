//! The encoding of groups as records of the sorter.
//!
//! The key of a *group record* is the group's key values. The key of a *value record* continues with the index of an
//! accumulator and one value of its argument, and its totals count the matches that have this value. A group record
//! therefore sorts directly before its value records, and those of one accumulator are in numeric order. Medians and
//! distinct counts are computed from them in one pass, in constant memory.

use aixq_index_format::Interner;
use xxhash_rust::xxh3::xxh3_64;
use zerocopy::{FromBytes, IntoBytes};

use super::fixed_point::FixedPointSum;
use crate::{
    Cell, Result,
    key::{KeyReader, PackedPlacement},
    segment::SegmentReader,
    sorter::{RecordBuffer, read_varint, write_varint},
};

/// Groups are partitioned by hash, so that several threads can merge and spill at once.
pub(super) const PARTITION_COUNT: usize = 32;

const MISSING_TAG: u8 = 0;
const FALSE_TAG: u8 = 1;
const TRUE_TAG: u8 = 2;
/// Followed by 8 bytes whose order is that of the numbers.
const NUMBER_TAG: u8 = 3;
/// Followed by a length in LEB128 and that many bytes of UTF-8.
const TEXT_TAG: u8 = 4;
/// This tag and the next are followed by the content of a [`PackedPlacement`].
const PAWNS_TAG: u8 = 5;
const POSITION_TAG: u8 = 6;

const SUM_TAG: u8 = 0;
const MAXIMUM_TAG: u8 = 1;

const SIGN_BIT: u64 = 1 << 63;

/// Appends the encoding of one key value to `key`. Equal cells have equal encodings, and none is a prefix of another.
#[inline]
fn encode_cell(cell: &Cell, key: &mut Vec<u8>) {
    match cell {
        Cell::Missing => key.push(MISSING_TAG),
        Cell::Bool(flag) => key.push(if *flag { TRUE_TAG } else { FALSE_TAG }),
        Cell::Number(number) => {
            let bits = if number.is_sign_negative() { !number.to_bits() } else { number.to_bits() | SIGN_BIT };
            key.push(NUMBER_TAG);
            key.extend_from_slice(&bits.to_be_bytes());
        }
        Cell::Text(text) => {
            key.push(TEXT_TAG);
            write_varint(text.len() as u64, key);
            key.extend_from_slice(text.as_bytes());
        }
    }
}

/// Appends the encoding of the value of a code to a key.
pub(super) type KeyEncoder<'a> = Box<dyn Fn(u64, &mut Vec<u8>) -> Result<()> + 'a>;

/// Creates an encoder for the codes that `reader` read from `segment` with `interner`.
pub(super) fn create_key_encoder<'a>(
    reader: &'a KeyReader,
    segment: &'a SegmentReader,
    base_game_id: u64,
    interner: &'a Interner,
) -> Result<KeyEncoder<'a>> {
    let decode = reader.create_decoder(segment, base_game_id, interner)?;
    Ok(Box::new(move |code, key| {
        let placement = match reader {
            KeyReader::Position(attribute, flipped) => attribute.decode_placement(code, *flipped, interner),
            _ => None,
        };
        let (tag, bytes) = match &placement {
            Some(PackedPlacement::Pawns(pawns)) => (PAWNS_TAG, pawns.as_bytes()),
            Some(PackedPlacement::Position(position)) => (POSITION_TAG, position.as_bytes()),
            None => return decode(code).map(|cell| encode_cell(&cell, key)),
        };
        key.push(tag);
        key.extend_from_slice(bytes);
        Ok(())
    }))
}

fn read_packed<T: FromBytes>(bytes: &mut &[u8]) -> Option<T> {
    T::read_from_bytes(bytes.split_off(..size_of::<T>())?).ok()
}

/// Decodes the values that a [`KeyEncoder`] appended to `key`.
pub(super) fn decode_cells(mut key: &[u8]) -> impl Iterator<Item = Cell<'_>> {
    std::iter::from_fn(move || {
        Some(match *key.split_off_first()? {
            NUMBER_TAG => {
                let bits = u64::from_be_bytes(read_packed(&mut key)?);
                f64::from_bits(if bits & SIGN_BIT == 0 { !bits } else { bits & !SIGN_BIT }).into()
            }
            TEXT_TAG => {
                let len = read_varint(&mut key)?;
                str::from_utf8(key.split_off(..len as usize)?).ok()?.into()
            }
            PAWNS_TAG => PackedPlacement::Pawns(read_packed(&mut key)?).to_text().into(),
            POSITION_TAG => PackedPlacement::Position(read_packed(&mut key)?).to_text().into(),
            MISSING_TAG => Cell::Missing,
            tag => Cell::Bool(tag == TRUE_TAG),
        })
    })
}

/// The mergeable state of one aggregate in one group.
#[derive(Clone, Copy)]
pub(super) enum Accumulator {
    Sum(FixedPointSum),
    /// In hundredths, or NaN if there is no value. A minimum is the maximum of the negated values.
    Maximum(f64),
}

impl Accumulator {
    #[inline]
    fn encode(self, out: &mut Vec<u8>) {
        match self {
            Accumulator::Sum(FixedPointSum { units, count }) => {
                let zigzag = (units << 1 ^ units >> 127) as u128;
                out.push(SUM_TAG);
                [count, zigzag as u64, (zigzag >> 64) as u64].into_iter().for_each(|word| write_varint(word, out));
            }
            Accumulator::Maximum(value) => {
                out.push(MAXIMUM_TAG);
                out.extend_from_slice(&value.to_le_bytes());
            }
        }
    }

    #[inline]
    fn decode(bytes: &mut &[u8]) -> Option<Accumulator> {
        if *bytes.split_off_first()? == MAXIMUM_TAG {
            return Some(Accumulator::Maximum(f64::from_le_bytes(read_packed(bytes)?)));
        }
        let count = read_varint(bytes)?;
        let zigzag = u128::from(read_varint(bytes)?) | u128::from(read_varint(bytes)?) << 64;
        Some(Accumulator::Sum(FixedPointSum { units: (zigzag >> 1) as i128 ^ -((zigzag & 1) as i128), count }))
    }

    fn merge(mut self, other: Accumulator) -> Accumulator {
        match (&mut self, other) {
            (Accumulator::Sum(total), Accumulator::Sum(sum)) => total.merge(sum),
            (Accumulator::Maximum(maximum), Accumulator::Maximum(value)) => *maximum = maximum.max(value),
            _ => {}
        }
        self
    }
}

/// The value of a record.
#[derive(Clone, Copy)]
pub(super) struct Totals<'a> {
    /// The counts of wins, draws, losses and unfinished games.
    pub outcomes: [u64; 4],
    encoded_accumulators: &'a [u8],
}

impl<'a> Totals<'a> {
    #[inline]
    fn encode(outcomes: [u64; 4], accumulators: impl IntoIterator<Item = Accumulator>, out: &mut Vec<u8>) {
        outcomes.into_iter().for_each(|count| write_varint(count, out));
        accumulators.into_iter().for_each(|accumulator| accumulator.encode(out));
    }

    #[inline]
    pub fn decode(mut value: &'a [u8]) -> Totals<'a> {
        let outcomes = std::array::from_fn(|_| read_varint(&mut value).unwrap_or(0));
        Totals { outcomes, encoded_accumulators: value }
    }

    #[inline]
    pub fn count_matches(self) -> u64 {
        self.outcomes.into_iter().fold(0, u64::saturating_add)
    }

    pub fn iter_accumulators(mut self) -> impl Iterator<Item = Accumulator> {
        std::iter::from_fn(move || Accumulator::decode(&mut self.encoded_accumulators))
    }
}

/// Adds the encoded totals `value` to `total`.
pub(super) fn combine_totals(total: &mut Vec<u8>, value: &[u8]) {
    // The sum is appended to the operand, which is then removed, so that there is no allocation.
    let old_len = total.len();
    let left = Totals::decode(total);
    let right = Totals::decode(value);
    let mut offset = old_len - left.encoded_accumulators.len();
    let outcomes = std::array::from_fn(|index| left.outcomes[index].saturating_add(right.outcomes[index]));
    Totals::encode(outcomes, [], total);
    for accumulator in right.iter_accumulators() {
        let mut rest = &total[offset..old_len];
        let Some(previous) = Accumulator::decode(&mut rest) else { break };
        offset = old_len - rest.len();
        previous.merge(accumulator).encode(total);
    }
    total.drain(..old_len);
}

/// The part of a value record's key that follows the key of its group.
#[derive(Clone, Copy)]
pub(super) struct ValueKey<'a> {
    pub accumulator_index: usize,
    encoded_value: &'a [u8],
}

impl<'a> ValueKey<'a> {
    /// Returns `None` if `record_key` is not that of a value record of the group with `group_key`.
    #[inline]
    pub fn parse(record_key: &'a [u8], group_key: &[u8]) -> Option<ValueKey<'a>> {
        let mut rest = record_key.strip_prefix(group_key)?;
        Some(ValueKey { accumulator_index: read_varint(&mut rest)? as usize, encoded_value: rest })
    }

    pub fn decode_value(self) -> Cell<'a> {
        decode_cells(self.encoded_value).next().unwrap_or_default()
    }
}

/// Unsorted records, by partition.
#[derive(Default)]
pub(super) struct PartitionedRecords {
    pub partitions: [RecordBuffer; PARTITION_COUNT],
    /// The hash of the key of each group record.
    pub group_hashes: Vec<u64>,
}

impl PartitionedRecords {
    /// The hash is the same in every process, so that the partitions of different machines can be merged.
    #[inline]
    fn get_partition(&mut self, group_hash: u64) -> &mut RecordBuffer {
        &mut self.partitions[group_hash as usize % PARTITION_COUNT]
    }

    #[inline]
    pub fn add_group(&mut self, key: &[u8], outcomes: [u64; 4], accumulators: impl Iterator<Item = Accumulator>) {
        let hash = xxh3_64(key);
        self.group_hashes.push(hash);
        self.get_partition(hash)
            .add(|out| out.extend_from_slice(key), |out| Totals::encode(outcomes, accumulators, out));
    }

    /// `encoded_value` is from a [`KeyEncoder`].
    #[inline]
    pub fn add_value(&mut self, group_key: &[u8], accumulator_index: usize, encoded_value: &[u8], match_count: u64) {
        let write_key = |out: &mut Vec<u8>| {
            out.extend_from_slice(group_key);
            write_varint(accumulator_index as u64, out);
            out.extend_from_slice(encoded_value);
        };
        self.get_partition(xxh3_64(group_key)).add(write_key, |out| Totals::encode([match_count, 0, 0, 0], [], out));
    }
}

/// Whether `key` is the encoding of [`Cell::Missing`].
pub(super) fn is_missing(key: &[u8]) -> bool {
    key == [MISSING_TAG]
}
