//! One block of a positional posting list, expanded to a lane per game.

use aixq_index_format::intervals::{
    BLOCK_GAME_COUNT, IntervalBlock, IntervalLists, IntervalSlot, LAYER_COUNT, LaneInterval, Layer,
};
use fearless_simd::{Level, prelude::*, u8x16, u8x64, u64x2};
use zerocopy::{IntoBytes, transmute_ref};

use crate::{Result, simd::vectorized};

/// Number of 64-lane vectors in a block.
pub(super) const VECTOR_COUNT: usize = BLOCK_GAME_COUNT / 64;
/// The ply in a lane whose game has no match.
pub(super) const NO_PLY: u8 = u8::MAX;

/// A ply for each game of a block.
#[derive(Clone)]
#[repr(C, align(64))]
pub(super) struct Lanes(pub [[u8; 64]; VECTOR_COUNT]);

impl Lanes {
    pub const EMPTY: Lanes = Lanes([[NO_PLY; 64]; VECTOR_COUNT]);

    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S, vector_index: usize) -> u8x64<S> {
        u8x64::load_array_ref(simd, &self.0[vector_index])
    }
}

/// A ply for each game of a block, in memory of any alignment.
type PlyArray = [u8; BLOCK_GAME_COUNT];

/// At most one interval for each game. The end is 0 if the game has none.
#[derive(Clone, Copy)]
pub(super) struct LayerView<'a> {
    starts: &'a PlyArray,
    ends: &'a PlyArray,
}

impl LayerView<'_> {
    /// Loads the starts and the ends of one vector of games.
    #[inline(always)]
    pub fn load<S: Simd>(self, simd: S, vector_index: usize) -> [u8x64<S>; 2] {
        let starts = u8x64::load_array_ref(simd, &self.starts.as_chunks().0[vector_index]);
        [starts, u8x64::load_array_ref(simd, &self.ends.as_chunks().0[vector_index])]
    }
}

/// The starts and the ends of an expanded layer.
type LayerBuffer = [Lanes; 2];

/// A block is expanded once and read by many seeks, so all but a few intervals are in a form for vector code.
pub(super) struct ExpandedBlock<'a> {
    /// The index of the block that `encoded` and `buffers` hold.
    block_index: Option<usize>,
    encoded: IntervalBlock<'a>,
    /// Allocated on first use. A layer that is empty or [`Layer::Initial`] needs none.
    buffers: [Option<Box<LayerBuffer>>; LAYER_COUNT],
}

impl<'a> ExpandedBlock<'a> {
    pub fn new() -> ExpandedBlock<'a> {
        let encoded = IntervalBlock { layers: [Layer::Sparse(&[]); LAYER_COUNT], overflow: &[] };
        ExpandedBlock { block_index: None, encoded, buffers: Default::default() }
    }

    /// Reads and expands the block `block_index` of the list in `slot`, unless it is the current one.
    pub fn load(
        &mut self,
        level: Level,
        lists: &IntervalLists<'a>,
        slot: IntervalSlot,
        block_index: usize,
    ) -> Result<()> {
        if self.block_index == Some(block_index) {
            return Ok(());
        }
        vectorized!(level, simd => {
            self.encoded = lists.read_block(slot, block_index)?;
            self.block_index = Some(block_index);
            for (&layer, buffer) in self.encoded.layers.iter().zip(&mut self.buffers) {
                if !matches!(layer, Layer::Sparse([]) | Layer::Initial(_)) {
                    expand_layer(simd, layer, buffer.get_or_insert_with(|| Box::new([Lanes::EMPTY; 2])));
                }
            }
            Ok(())
        })
    }

    /// Whether a game has more than one interval.
    #[inline(always)]
    pub fn has_later_intervals(&self) -> bool {
        !matches!(self.encoded.layers[1], Layer::Sparse([]))
    }

    #[inline(always)]
    pub fn get_layer(&self, layer_index: usize) -> LayerView<'_> {
        static ZEROS: PlyArray = [0; BLOCK_GAME_COUNT];
        match (self.encoded.layers[layer_index], self.buffers[layer_index].as_deref()) {
            (Layer::Initial(ends), _) => LayerView { starts: &ZEROS, ends },
            (Layer::Sparse([]), _) | (_, None) => LayerView { starts: &ZEROS, ends: &ZEROS },
            (_, Some([starts, ends])) => LayerView { starts: transmute_ref!(&starts.0), ends: transmute_ref!(&ends.0) },
        }
    }

    /// Iterates over the intervals that are in no layer, by lane and then by ply.
    #[inline(always)]
    pub fn iter_overflow(&self) -> impl DoubleEndedIterator<Item = LaneInterval> {
        self.encoded.overflow.iter().map(|interval| interval.decode())
    }
}

#[inline(always)]
fn expand_layer<S: Simd>(simd: S, layer: Layer, [start_lanes, end_lanes]: &mut LayerBuffer) {
    match layer {
        Layer::Initial(_) => {}
        Layer::Sparse(intervals) => {
            end_lanes.0.as_flattened_mut().fill(0);
            for interval in intervals {
                let LaneInterval { lane, start, end } = interval.decode();
                start_lanes.0.as_flattened_mut()[usize::from(lane)] = start;
                end_lanes.0.as_flattened_mut()[usize::from(lane)] = end;
            }
        }
        Layer::Packed { presence, starts, ends } => {
            let mut rank = 0;
            let masks = presence.as_bytes().as_chunks::<2>().0;
            let start_vectors = start_lanes.0.as_flattened_mut().as_chunks_mut().0;
            let vectors = start_vectors.iter_mut().zip(end_lanes.0.as_flattened_mut().as_chunks_mut().0);
            // The starts and the ends share one shuffle, which the library's `expand` would compute twice.
            for (&[low_mask, high_mask], (start_vector, end_vector)) in masks.iter().zip(vectors) {
                let low_count = low_mask.count_ones();
                let high_indices = EXPANSIONS[usize::from(high_mask)] + u64::from(low_count) * (u64::MAX / 255);
                let indices: u8x16<S> =
                    u64x2::load_array(simd, [EXPANSIONS[usize::from(low_mask)], high_indices]).bitcast();
                u8x16::from_slice(simd, &starts[rank..][..16]).swizzle_dyn(indices).store_array(start_vector);
                let packed_ends = u8x16::from_slice(simd, &ends[rank..][..16]);
                packed_ends.swizzle_dyn_precise(indices).store_array(end_vector);
                rank += (low_count + high_mask.count_ones()) as usize;
            }
        }
    }
}

/// For each mask of 8 lanes, a byte for each lane: the rank of its bit, or 128 if the bit is clear.
static EXPANSIONS: [u64; 256] = {
    let mut table = [0; 256];
    let mut entry = 0;
    while entry < 256 * 8 {
        let mask = entry / 8;
        let lane = entry % 8;
        let index = if mask >> lane & 1 == 1 { (mask & ((1usize << lane) - 1)).count_ones() } else { 128 };
        table[mask] |= (index as u64) << (8 * lane);
        entry += 1;
    }
    table
};
