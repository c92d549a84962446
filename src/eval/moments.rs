//! A bit set of the moments of a batch.

use std::ops::{BitAnd, BitOr, Range, Sub};

use crate::simd::{Buffer, iter_set_bits};

#[derive(Clone)]
pub(crate) struct Moments(pub(super) Buffer<u64>);

impl Moments {
    pub fn words(&self) -> &[u64] {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|&word| word == 0)
    }

    #[inline]
    pub fn contains(&self, index: usize) -> bool {
        self.0[index / 64] >> (index % 64) & 1 != 0
    }

    #[inline]
    pub(super) fn insert_if(&mut self, index: usize, condition: bool) {
        self.0[index / 64] |= u64::from(condition) << (index % 64);
    }

    /// Inserts `indices`, which must be sorted and not less than any index in the set.
    #[inline]
    pub(super) fn insert_ascending(&mut self, indices: impl Iterator<Item = usize>) {
        // The current word stays in a register, so that an insertion does not wait for the previous store.
        let words = &mut self.0[..];
        let mut indices = indices.peekable();
        let Some(mut word_index) = indices.peek().map(|index| index / 64) else { return };
        let mut word = words[word_index];
        for index in indices {
            word = std::hint::select_unpredictable(index / 64 == word_index, word, 0) | 1 << (index % 64);
            word_index = index / 64;
            words[word_index] = word;
        }
    }

    /// Iterates over the moment indices in ascending order.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        iter_set_bits(&self.0)
    }

    /// Iterates over the words that cover `range`, each masked to `range` and paired with the index of its bit 0.
    #[inline(always)]
    pub(super) fn iter_words_in(&self, range: Range<usize>) -> impl DoubleEndedIterator<Item = (usize, u64)> {
        (range.start / 64..range.end.div_ceil(64)).map(move |word_index| {
            let low = range.start.saturating_sub(64 * word_index);
            let high = (64 * word_index + 64).saturating_sub(range.end);
            (64 * word_index, self.0[word_index] & u64::MAX << low & u64::MAX >> high)
        })
    }

    pub(super) fn find_first_in(&self, range: Range<usize>) -> Option<usize> {
        self.iter_words_in(range)
            .find(|&(_, word)| word != 0)
            .map(|(base_index, word)| base_index + word.trailing_zeros() as usize)
    }

    pub(super) fn find_last_in(&self, range: Range<usize>) -> Option<usize> {
        self.iter_words_in(range)
            .rfind(|&(_, word)| word != 0)
            .map(|(base_index, word)| base_index + word.ilog2() as usize)
    }

    /// Returns the moments whose index satisfies `predicate`.
    #[inline]
    pub fn filter(&self, mut predicate: impl FnMut(usize) -> bool) -> Moments {
        let mut filtered = Moments(Buffer::filled(self.0.len(), 0));
        self.iter().for_each(|index| filtered.insert_if(index, predicate(index)));
        filtered
    }

    /// Adds `distance` to each index, ignoring game boundaries.
    pub(super) fn shift_left(&self, distance: usize) -> Moments {
        let mut shifted = Buffer::take_from_pool(self.0.len());
        let word_shift = (distance / 64).min(self.0.len());
        let bit_shift = distance % 64;
        let (skipped, rest) = shifted.split_at_mut(word_shift);
        skipped.fill(0);
        if let Some((first, rest)) = rest.split_first_mut() {
            *first = self.0[0] << bit_shift;
            for ((word, low), high) in rest.iter_mut().zip(self.0.iter()).zip(&self.0[1..]) {
                *word = high << bit_shift | low >> 1 >> (63 - bit_shift);
            }
        }
        Moments(shifted)
    }

    /// Subtracts 1 from each index, ignoring game boundaries.
    pub(super) fn shift_right_one(mut self) -> Moments {
        let mut carry = 0;
        for word in self.0.iter_mut().rev() {
            (*word, carry) = (*word >> 1 | carry, *word << 63);
        }
        self
    }

    #[inline]
    fn combine_words(mut self, rhs: &Moments, combine: impl Fn(u64, u64) -> u64) -> Moments {
        self.0.iter_mut().zip(rhs.words()).for_each(|(word, &rhs)| *word = combine(*word, rhs));
        self
    }
}

impl BitAnd<&Moments> for Moments {
    type Output = Moments;
    fn bitand(self, rhs: &Moments) -> Moments {
        self.combine_words(rhs, |left, right| left & right)
    }
}

impl BitOr<&Moments> for Moments {
    type Output = Moments;
    fn bitor(self, rhs: &Moments) -> Moments {
        self.combine_words(rhs, |left, right| left | right)
    }
}

impl Sub<&Moments> for Moments {
    type Output = Moments;
    fn sub(self, rhs: &Moments) -> Moments {
        self.combine_words(rhs, |left, right| left & !right)
    }
}
