//! Selection vectors. Bitboard kernels run on chunks of selected moments, whose inputs are gathered into contiguous
//! rows, so their cost is proportional to the number of selected moments.

use std::cell::OnceCell;

use fearless_simd::{Level, prelude::*, u32x8, u64x4};
use zerocopy::IntoBytes;

use super::{
    Batch, Moments,
    bitboards::{Bitboards, MAX_LANE_COUNT, get_lane_count},
};
use crate::{
    Result,
    simd::{Buffer, count_ones, vectorized},
};

/// The maximum number of rows in a chunk. At this size its boards and operands fit in the L1 cache.
const CHUNK_ROW_COUNT: usize = 512;

/// The indices of the set bits of each byte.
static BIT_INDICES: [[u32; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut entry = 0;
    while entry < 256 * 8 {
        let byte = entry / 8;
        let bit = entry % 8;
        if byte >> bit & 1 == 1 {
            table[byte][(byte & ((1 << bit) - 1)).count_ones() as usize] = bit as u32;
        }
        entry += 1;
    }
    table
};

/// Returns the indices of the set bits in `words`. The last index is repeated to fill the last vector.
fn collect_indices(level: Level, words: &[u64]) -> Buffer<u32> {
    let mut indices = Buffer::take_from_pool(64 * words.len() + MAX_LANE_COUNT);
    let mut len = 0;
    vectorized!(level, simd => {
        let indices = &mut indices[..];
        let mut count = 0;
        for (word_index, &word) in words.iter().enumerate().filter(|(_, word)| **word != 0) {
            if word.count_ones() <= 4 {
                // Storing a fixed number of indices avoids a branch for each bit.
                let mut remaining = word;
                for index in &mut indices[count..count + 4] {
                    *index = 64 * word_index as u32 + remaining.trailing_zeros();
                    remaining &= remaining.wrapping_sub(1);
                }
                count += word.count_ones() as usize;
                continue;
            }
            let mut base = u32x8::splat(simd, 64 * word_index as u32);
            for byte in word.to_le_bytes() {
                (u32x8::load_array_ref(simd, &BIT_INDICES[usize::from(byte)]) + base).store_slice(&mut indices[count..count + 8]);
                count += byte.count_ones() as usize;
                base += 8;
            }
        }
        len = count;
    });
    indices.truncate(len.next_multiple_of(MAX_LANE_COUNT));
    if let Some(&last) = indices[..len].last() {
        indices[len..].fill(last);
    }
    indices
}

/// Some moments of a batch, one per row. The last moment may be repeated, so that the rows fill whole vectors.
pub(super) struct Chunk<'a> {
    pub batch: &'a Batch<'a>,
    /// The moment index of each row, in ascending order.
    pub indices: &'a [u32],
    planes: OnceCell<[Buffer<u64>; 4]>,
}

/// Replaces each row of the buffer `$output` with `$body`, and returns the buffer. In `$body`, `$output` and each
/// `$input` are the [`Bitboards`] of the current rows, `$boards` is their [`Boards`](super::attacks::Boards), and `$row`
/// is the index of the first. Each `$constant` is copied, so that the stores cannot alias it.
macro_rules! update_rows {
    ($chunk:expr, [$($constant:ident),*], |$output:ident $(, $input:ident)* $(; $boards:ident $(, $row:ident)?)?| $body:expr) => {{
        use $crate::eval::bitboards::{Bitboards as Vector, get_lane_count};
        $(let $boards = $chunk.get_planes();)?
        let mut output = $output;
        $crate::simd::vectorized!($chunk.batch.level, simd => {
            let output = &mut output[..];
            let len = output.len();
            $(let $constant = { $constant };)*
            $(let $input = &$input[..len];)*
            $(let $boards = [&$boards[0][..len], &$boards[1][..len], &$boards[2][..len], &$boards[3][..len]];)?
            for vector_index in 0..len / get_lane_count(simd) {
                let row = vector_index * get_lane_count(simd);
                let $output = Vector::load(simd, output, row);
                $(let $input = Vector::load(simd, $input, row);)*
                $(
                    let $boards = $crate::eval::attacks::Boards([
                        Vector::load(simd, $boards[0], row),
                        Vector::load(simd, $boards[1], row),
                        Vector::load(simd, $boards[2], row),
                        Vector::load(simd, $boards[3], row),
                    ]);
                    $(let $row = row;)?
                )?
                $body.store(output, row);
            }
        });
        output
    }};
}
pub(super) use update_rows;

impl Batch<'_> {
    /// Splits `selection` into chunks, and calls `visit` with each.
    pub(super) fn for_each_chunk(
        &self,
        selection: &Moments,
        mut visit: impl FnMut(&Chunk) -> Result<()>,
    ) -> Result<()> {
        let indices = collect_indices(self.level, selection.words());
        indices.chunks(CHUNK_ROW_COUNT).try_for_each(|indices| visit(&Chunk::new(self, indices)))
    }

    /// Returns the moments in `selection` whose row is not 0 in the buffer that `evaluate` returns for their chunk.
    pub(super) fn select_non_empty(
        &self,
        selection: &Moments,
        mut evaluate: impl FnMut(&Chunk) -> Result<Buffer<u64>>,
    ) -> Result<Moments> {
        let mut matched = self.new_empty_set();
        self.for_each_chunk(selection, |chunk| {
            let rows = chunk.find_non_empty_rows(&evaluate(chunk)?);
            matched.insert_ascending(rows.iter().map(|&row| chunk.indices[row as usize] as usize));
            Ok(())
        })?;
        Ok(matched)
    }
}

impl<'a> Chunk<'a> {
    pub fn new(batch: &'a Batch<'a>, indices: &'a [u32]) -> Chunk<'a> {
        Chunk { batch, indices, planes: OnceCell::new() }
    }

    /// Returns a buffer with all squares in each row.
    pub fn new_full_rows(&self) -> Buffer<u64> {
        let mut rows = Buffer::<u64>::take_from_pool(self.indices.len());
        rows.as_mut_bytes().fill(u8::MAX);
        rows
    }

    /// Intersects each row of `squares` with `get_squares(moment_index)`.
    #[inline(always)]
    pub fn intersect_rows(&self, mut squares: Buffer<u64>, get_squares: impl Fn(usize) -> u64) -> Buffer<u64> {
        squares.iter_mut().zip(self.indices).for_each(|(squares, &index)| *squares &= get_squares(index as usize));
        squares
    }

    /// Returns the four bit planes of the board of each row.
    pub fn get_planes(&self) -> &[Buffer<u64>; 4] {
        self.planes.get_or_init(|| {
            let boards = self.batch.get_boards();
            let mut planes = std::array::from_fn(|_| Buffer::take_from_pool(self.indices.len()));
            vectorized!(self.batch.level, simd => {
                let boards = { boards };
                let [plane_0, plane_1, plane_2, plane_3] = planes.each_mut().map(Buffer::as_blocks_mut::<4>);
                let outputs = plane_0.iter_mut().zip(plane_1).zip(plane_2.iter_mut().zip(plane_3));
                for (indices, ((plane_0, plane_1), (plane_2, plane_3))) in self.indices.as_chunks::<4>().0.iter().zip(outputs) {
                    // Two rounds of interleaving transpose a 4 x 4 matrix.
                    let (low_even, high_even) = u64x4::load_array_ref(simd, &boards[indices[0] as usize])
                        .interleave(u64x4::load_array_ref(simd, &boards[indices[2] as usize]));
                    let (low_odd, high_odd) = u64x4::load_array_ref(simd, &boards[indices[1] as usize])
                        .interleave(u64x4::load_array_ref(simd, &boards[indices[3] as usize]));
                    let low = low_even.interleave(low_odd);
                    let high = high_even.interleave(high_odd);
                    low.0.store_array(plane_0);
                    low.1.store_array(plane_1);
                    high.0.store_array(plane_2);
                    high.1.store_array(plane_3);
                }
            });
            planes
        })
    }

    /// Returns a bit set of the rows at which `squares` is not empty.
    fn mask_non_empty_rows(&self, squares: &[u64]) -> [u64; CHUNK_ROW_COUNT / 64] {
        let mut mask = [0u64; CHUNK_ROW_COUNT / 64];
        vectorized!(self.batch.level, simd => {
            for (byte, squares) in mask.as_mut_bytes().iter_mut().zip(squares.as_chunks::<MAX_LANE_COUNT>().0) {
                let mut empty_bits = 0;
                for vector_index in 0..MAX_LANE_COUNT / get_lane_count(simd) {
                    let row = vector_index * get_lane_count(simd);
                    empty_bits |= Bitboards::load(simd, squares, row).0.simd_eq(0).to_bitmask() << row;
                }
                *byte = !empty_bits as u8;
            }
        });
        mask.map(u64::from_le)
    }

    /// Returns the rows at which `squares` is not empty. The last one may be repeated.
    pub fn find_non_empty_rows(&self, squares: &[u64]) -> Buffer<u32> {
        collect_indices(self.batch.level, &self.mask_non_empty_rows(squares))
    }

    /// Returns `update(self, squares, operands)`, which must leave the empty rows of `squares` empty. If most rows are
    /// empty, `update` receives a chunk of only the others.
    pub fn update_non_empty_rows(
        &self,
        mut squares: Buffer<u64>,
        operands: &[Buffer<u64>],
        update: impl FnOnce(&Chunk, Buffer<u64>, &[Buffer<u64>]) -> Result<Buffer<u64>>,
    ) -> Result<Buffer<u64>> {
        let mask = self.mask_non_empty_rows(&squares);
        match count_ones(self.batch.level, &mask) {
            0 => return Ok(squares),
            row_count if 2 * row_count.next_multiple_of(MAX_LANE_COUNT) > squares.len() => {
                return update(self, squares, operands);
            }
            _ => {}
        }
        let rows = collect_indices(self.batch.level, &mask);
        let indices = gather_rows(self.indices, &rows);
        let operands: Vec<_> = operands.iter().map(|operand| gather_rows(operand, &rows)).collect();
        let updated = update(&Chunk::new(self.batch, &indices), gather_rows(&squares, &rows), &operands)?;
        scatter_rows(&mut squares, &rows, &updated);
        Ok(squares)
    }
}

fn gather_rows<T: crate::simd::Element>(values: &[T], rows: &[u32]) -> Buffer<T> {
    let mut gathered = Buffer::take_from_pool(rows.len());
    gathered.iter_mut().zip(rows).for_each(|(value, &row)| *value = values[row as usize]);
    gathered
}

/// Stores each of `values` at its index in `output`.
pub(super) fn scatter_rows(output: &mut [u64], indices: &[u32], values: &[u64]) {
    indices.iter().zip(values).for_each(|(&index, &value)| output[index as usize] = value);
}
