//! A bit set of the blocks whose checksums have been verified. A lost update only causes a repeated verification.

use std::{
    ops::Range,
    sync::{
        OnceLock,
        atomic::{AtomicU32, AtomicU64, Ordering::Relaxed},
    },
};

use zerocopy::FromZeros;

/// Number of inserts that are discarded before the bit set is allocated. Each page of the bit set costs two page
/// faults, and a small search rereads few blocks.
const ALLOCATION_THRESHOLD: u32 = 256;

#[derive(Default)]
pub(crate) struct VerifiedBlocks {
    discarded_count: AtomicU32,
    bits: OnceLock<Box<[AtomicU64]>>,
}

impl VerifiedBlocks {
    /// Whether all of `blocks` are verified. Returns `false` if they span several words of the bit set.
    #[inline(always)]
    pub fn contains_short_range(&self, blocks: Range<usize>) -> bool {
        let word = self.bits.get().and_then(|bits| bits.get(blocks.start / 64)).map_or(0, |word| word.load(Relaxed));
        (word >> (blocks.start % 64)).trailing_ones() as usize >= blocks.len()
    }

    /// Calls `verify` with ranges that cover the `blocks` that are not in the set, and inserts them. The file has `block_count` blocks.
    #[inline(always)]
    pub fn insert_range<E>(
        &self,
        mut blocks: Range<usize>,
        block_count: usize,
        verify: impl Fn(Range<usize>) -> Result<(), E>,
    ) -> Result<(), E> {
        let Some(bits) = self.bits.get() else {
            verify(blocks)?;
            self.count_discarded_insert(block_count);
            return Ok(());
        };
        while !blocks.is_empty() {
            // Threads read adjacent ranges, so a word is stored once, and without a slower atomic read-modify-write.
            let base = blocks.start / 64 * 64;
            let word_end = blocks.end.min(base + 64);
            let word = bits[base / 64].load(Relaxed);
            let requested = u64::MAX << (blocks.start - base) & u64::MAX >> (base + 64 - word_end);
            if let (Some(first), Some(last)) = ((requested & !word).lowest_one(), (requested & !word).highest_one()) {
                verify(base + first as usize..base + last as usize + 1)?;
                bits[base / 64].store(word | requested, Relaxed);
            }
            blocks.start = word_end;
        }
        Ok(())
    }

    #[cold]
    fn count_discarded_insert(&self, block_count: usize) {
        // Zeroed by the allocator, so pages that cover only unread blocks are never faulted in.
        if self.discarded_count.fetch_add(1, Relaxed) == ALLOCATION_THRESHOLD
            && let Ok(bits) = <[AtomicU64]>::new_box_zeroed_with_elems(block_count.div_ceil(64))
        {
            self.bits.get_or_init(|| bits);
        }
    }
}
