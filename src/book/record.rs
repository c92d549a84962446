//! The data of a book, independent of its file format. In the sorter, a record's key is a position followed by an
//! 8-byte move key, and its value is [`Counts`].

use std::{io, ops::Add};

use shakmaty::{ByColor, Chess};

use crate::{
    game::Ply,
    sorter::{RecordBuffer, RunMerger, read_varint, write_varint},
};

/// Aggregated statistics of one move from one position.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Counts {
    pub frequency: u64,
    /// The mover's score: 2 per win and 1 per draw.
    pub half_points: u64,
    /// The number of known player ratings in `rating_sum`.
    pub rating_count: u64,
    pub rating_sum: u64,
}

impl Add for Counts {
    type Output = Counts;

    /// Saturates, because the counts of a merged input book are unbounded.
    fn add(self, other: Counts) -> Counts {
        Counts {
            frequency: self.frequency.saturating_add(other.frequency),
            half_points: self.half_points.saturating_add(other.half_points),
            rating_count: self.rating_count.saturating_add(other.rating_count),
            rating_sum: self.rating_sum.saturating_add(other.rating_sum),
        }
    }
}

impl Counts {
    /// Adds these counts for a move from the position that `write_position` appends.
    #[inline]
    pub fn add_record(self, records: &mut RecordBuffer, write_position: impl FnOnce(&mut Vec<u8>), move_key: [u8; 8]) {
        let write_key = |key: &mut Vec<u8>| {
            write_position(key);
            key.extend_from_slice(&move_key);
        };
        records.add(write_key, |value| self.encode(value));
    }

    #[inline]
    fn encode(self, out: &mut Vec<u8>) {
        for count in [self.frequency, self.half_points, self.rating_count, self.rating_sum] {
            write_varint(count, out);
        }
    }

    #[inline]
    fn decode(mut value: &[u8]) -> Counts {
        let [frequency, half_points, rating_count, rating_sum] =
            std::array::from_fn(|_| read_varint(&mut value).unwrap_or(0));
        Counts { frequency, half_points, rating_count, rating_sum }
    }

    /// Adds the encoded counts `value` to `total`.
    pub fn combine_values(total: &mut Vec<u8>, value: &[u8]) {
        let sum = Counts::decode(total) + Counts::decode(value);
        total.clear();
        sum.encode(total);
    }
}

/// The moves that one game contributes to a book.
pub(super) struct Line<'a> {
    pub start: Option<Chess>,
    pub plies: &'a [Ply],
    /// The counts to add for each move, by mover.
    pub counts: ByColor<Counts>,
}

/// All moves from one position.
#[derive(Default)]
pub(super) struct PositionEntry {
    pub position: Vec<u8>,
    /// Each move's key (zero-padded SAN, or the Polyglot encoding) and counts.
    pub moves: Vec<([u8; 8], Counts)>,
}

impl PositionEntry {
    /// Reads all records of the next position. Returns `false` if there is none.
    pub fn read_next(&mut self, records: &mut RunMerger) -> io::Result<bool> {
        self.moves.clear();
        while let Some(record) = records.get_record() {
            let (position, &move_key) = record.key.split_last_chunk().ok_or(io::ErrorKind::InvalidData)?;
            if self.moves.is_empty() {
                position.clone_into(&mut self.position);
            } else if position != self.position {
                break;
            }
            self.moves.push((move_key, Counts::decode(record.value)));
            records.advance()?;
        }
        Ok(!self.moves.is_empty())
    }

    pub fn sum_counts(&self) -> Counts {
        self.moves.iter().fold(Counts::default(), |total, (_, counts)| total + *counts)
    }
}
