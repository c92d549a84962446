//! SIMD helpers. Loops are compiled for each instruction set and dispatched at run time.

mod buffer;

use fearless_simd::{Level, prelude::*, u8x64};

pub(crate) use buffer::{Buffer, Element};

/// Runs a block with the target features of a SIMD level enabled. Every function that it calls in a loop must be
/// inlined.
macro_rules! vectorized {
    ($level:expr, $simd:pat => $body:expr) => {
        fearless_simd::dispatch!($level, $simd => $body)
    };
    ($level:expr, $body:expr) => {
        fearless_simd::dispatch!($level, _ => $body)
    };
}
pub(crate) use vectorized;

/// Returns a mask whose bit `i` is `predicate(values[i])`. `N` must be at most 64.
#[inline(always)]
pub(crate) fn build_bitmask<T: Copy, const N: usize>(values: &[T; N], predicate: impl Fn(T) -> bool) -> u64 {
    let mut bits = 0;
    for (lane, &value) in values.iter().enumerate() {
        bits |= u64::from(predicate(value)) << lane;
    }
    bits
}

pub(crate) fn count_ones(level: Level, words: &[u64]) -> usize {
    vectorized!(level, {
        let mut count = 0;
        for word in words {
            count += word.count_ones() as usize;
        }
        count
    })
}

/// Iterates over the indices of the set bits in `words`, in ascending order.
#[inline(always)]
pub(crate) fn iter_set_bits(words: &[u64]) -> impl Iterator<Item = usize> {
    let mut word_index = 0;
    let mut word = words.first().copied().unwrap_or(0);
    std::iter::from_fn(move || {
        while word == 0 {
            word_index += 1;
            word = *words.get(word_index)?;
        }
        let index = 64 * word_index + word.trailing_zeros() as usize;
        word &= word - 1;
        Some(index)
    })
}

/// Returns a vector with `white` in the even lanes and `black` in the odd lanes.
#[inline(always)]
pub(crate) fn splat_by_side<S: Simd>(simd: S, white: u8, black: u8) -> u8x64<S> {
    fearless_simd::u16x32::splat(simd, u16::from_le_bytes([white, black])).bitcast()
}

/// Returns a vector with `byte` in the lanes whose bit is set in `bits`, and 0 in the others.
#[inline(always)]
pub(crate) fn expand_bitmask<S: Simd>(simd: S, bits: u64, byte: u8) -> u8x64<S> {
    fearless_simd::mask8x64::from_bitmask(simd, bits).select(u8x64::splat(simd, byte), u8x64::splat(simd, 0))
}

/// Returns a mask of the lanes in which `left & right` is not zero.
#[inline(always)]
pub(crate) fn test_common_bits<S: Simd>(left: u8x64<S>, right: u8x64<S>) -> u64 {
    (left & right).simd_ne(0).to_bitmask()
}
