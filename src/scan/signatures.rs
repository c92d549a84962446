//! Evaluates material predicates on the distinct material signatures of a segment instead of on its games.

use std::ops::Range;

use aixq_grammar::Pieces;
use aixq_index_format::{Part, Result};
use fearless_simd::Level;
use shakmaty::Bitboard;

use crate::{
    plan::{PieceSquareSum, Predicate},
    segment::material::Signature,
    simd::{build_bitmask, vectorized},
};

/// A [material predicate](Predicate::is_material), compiled to operate on signatures.
pub(super) enum SignatureFilter {
    And(Vec<SignatureFilter>),
    Not(Box<SignatureFilter>),
    /// The weighted sum of 4-bit piece counts is in `low..=high`.
    Sum {
        /// Pairs of the bit offset of a count and its weight.
        weights: Vec<(u32, i32)>,
        low: i32,
        high: i32,
    },
}

impl SignatureFilter {
    /// Compiles the conjunction of `predicates`.
    pub fn new<'a>(predicates: impl IntoIterator<Item = &'a Predicate>) -> SignatureFilter {
        let negate = |filter| Self::Not(Box::new(filter));
        let filters = predicates.into_iter().map(|predicate| match predicate {
            Predicate::SumInRange(sum, range) => {
                Self::from_sum(sum, range.start() - sum.constant, range.end() - sum.constant)
            }
            Predicate::Not(operand) => negate(Self::new([&**operand])),
            Predicate::Or(operands) => {
                negate(Self::And(operands.iter().map(|operand| negate(Self::new([operand]))).collect()))
            }
            Predicate::And(operands) => Self::new(operands),
            _ => Self::And(Vec::new()),
        });
        Self::And(filters.collect())
    }

    /// Matches the signatures in which [`Signature::TRANSIENT_BIT`] is clear.
    pub fn exclude_transient() -> SignatureFilter {
        Self::Sum { weights: vec![(Signature::TRANSIENT_BIT, 1)], low: 0, high: 0 }
    }

    fn from_sum(sum: &PieceSquareSum, low: i32, high: i32) -> SignatureFilter {
        let weights =
            Pieces::ALL.iter().map(|piece| (Signature::get_bit_offset(piece), sum.material[piece.color][piece.role]));
        Self::Sum { weights: weights.filter(|&(_, weight)| weight != 0).collect(), low, high }
    }

    /// Appends to `matches` the indices in `range` of the matching signatures. `signatures` is sorted, so a subrange
    /// can be pruned by its first and last elements. Stops early once there are more than `max_match_count`.
    pub fn collect_matches(
        &self,
        level: Level,
        signatures: Part,
        range: Range<usize>,
        max_match_count: usize,
        matches: &mut Vec<usize>,
    ) -> Result<()> {
        if matches.len() > max_match_count {
            return Ok(());
        }
        if range.len() <= 64 {
            let stored = signatures.get::<u64>(range.clone())?;
            let mut block = [0; 64];
            block[..stored.len()].copy_from_slice(stored);
            let mask = self.evaluate_block(level, &block, u64::MAX.unbounded_shr(64 - range.len() as u32));
            matches.extend(Bitboard(mask).into_iter().map(|bit| range.start + bit as usize));
        } else if self.evaluate_range(signatures.get_value(range.start)?, signatures.get_value(range.end - 1)?)
            != Some(false)
        {
            let middle = range.start + (range.len() / 2).next_multiple_of(64);
            self.collect_matches(level, signatures, range.start..middle, max_match_count, matches)?;
            self.collect_matches(level, signatures, middle..range.end, max_match_count, matches)?;
        }
        Ok(())
    }

    /// Returns `Some(true)` if every signature in `first..=last` matches, `Some(false)` if none does, and `None` if
    /// the common prefix of `first` and `last` does not determine the result.
    fn evaluate_range(&self, first: u64, last: u64) -> Option<bool> {
        match self {
            Self::Not(filter) => filter.evaluate_range(first, last).map(|is_match| !is_match),
            Self::And(filters) => {
                let mut conjunction = Some(true);
                for result in filters.iter().map(|filter| filter.evaluate_range(first, last)) {
                    if result == Some(false) {
                        return result;
                    }
                    conjunction = conjunction.and(result);
                }
                conjunction
            }
            Self::Sum { weights, low, high } => {
                let mut min_sum = 0;
                let mut max_sum = 0;
                for &(shift, weight) in weights {
                    let is_bounded = (first ^ last) >> shift < 16;
                    let counts = if is_bounded { [first, last].map(|end| (end >> shift) as i32 & 15) } else { [0, 15] };
                    let [first_term, last_term] = counts.map(|count| count * weight);
                    min_sum += first_term.min(last_term);
                    max_sum += first_term.max(last_term);
                }
                let is_inside = *low <= min_sum && max_sum <= *high;
                (is_inside || max_sum < *low || *high < min_sum).then_some(is_inside)
            }
        }
    }

    /// Returns the bits of `selection` whose signatures match.
    fn evaluate_block(&self, level: Level, signatures: &[u64; 64], selection: u64) -> u64 {
        match self {
            _ if selection == 0 => 0,
            Self::Not(filter) => selection & !filter.evaluate_block(level, signatures, selection),
            Self::And(filters) => {
                filters.iter().fold(selection, |selection, filter| filter.evaluate_block(level, signatures, selection))
            }
            Self::Sum { weights, low, high } => vectorized!(level, {
                let mut values = [-low; 64];
                for &(shift, weight) in weights {
                    for (value, signature) in values.iter_mut().zip(signatures) {
                        *value += ((signature >> shift) as i32 & 15) * weight;
                    }
                }
                selection & build_bitmask(&values, |value| value as u32 <= low.abs_diff(*high))
            }),
        }
    }
}
