//! SWAR (SIMD within a register) byte predicates, which scan short tokens without branching on their length.

const LOW_BITS: u64 = u64::from_le_bytes([1; 8]);

/// Eight bytes in little-endian order. Each `mask_*` method sets the high bit of the first matching byte and of no
/// earlier byte. Later bytes may be false positives.
#[derive(Clone, Copy)]
pub(super) struct ByteBlock(pub u64);

impl ByteBlock {
    #[inline(always)]
    pub(super) fn mask_below(self, limit: u8) -> u64 {
        self.0.wrapping_sub(LOW_BITS * u64::from(limit)) & !self.0 & (LOW_BITS * 0x80)
    }

    /// `limit` must be ASCII.
    #[inline(always)]
    pub(super) fn mask_above(self, limit: u8) -> u64 {
        (self.0.wrapping_add(LOW_BITS * u64::from(0x7f - limit)) | self.0) & (LOW_BITS * 0x80)
    }

    #[inline(always)]
    pub(super) fn mask_equal(self, byte: u8) -> u64 {
        ByteBlock(self.0 ^ (LOW_BITS * u64::from(byte))).mask_below(1)
    }

    /// Converts ASCII letters to lowercase. Other bytes may change, but never become letters.
    #[inline(always)]
    pub(super) fn to_lowercase(self) -> ByteBlock {
        ByteBlock(self.0 | (LOW_BITS * 0x20))
    }

    /// Returns the offset of the first byte that matches `predicate`. The last `text.len() % 16` bytes are ignored.
    #[inline(always)]
    pub(super) fn find_first_match(text: &[u8], predicate: impl Fn(ByteBlock) -> u64) -> Option<usize> {
        for (chunk_index, bytes) in text.as_chunks().0.iter().enumerate() {
            let bytes = u128::from_le_bytes(*bytes);
            let mask = u128::from(predicate(ByteBlock(bytes as u64)))
                | u128::from(predicate(ByteBlock((bytes >> 64) as u64))) << 64;
            if mask != 0 {
                return Some(16 * chunk_index + mask.trailing_zeros() as usize / 8);
            }
        }
        None
    }
}
