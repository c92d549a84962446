//! Per-game aggregates: `times`, `longest`, `sum`, `avg`, `min` and `max`.

use std::ops::Range;

use fearless_simd::{f64x8, mask64x8, prelude::*};
use zerocopy::IntoBytes;

use super::{Evaluator, Moments, NumericValues};
use crate::{
    Result,
    plan::{Aggregate, Fold, Interval},
    simd::vectorized,
};

impl Evaluator<'_> {
    /// Evaluates `aggregate` for each game that has a moment in `selection`. The other games get NaN.
    pub(super) fn evaluate_aggregate(&self, aggregate: &Aggregate, selection: &Moments) -> Result<Vec<f64>> {
        let batch = self.batch;
        let known = self.evaluate_predicate(&aggregate.has_inputs, &batch.expand_to_games(selection))?;
        let mut included = self.evaluate_predicate(&aggregate.filter, &known)?;
        let mut values = None;
        if !matches!(aggregate.fold, Fold::Times | Fold::Longest) {
            let numbers = self.evaluate_value(&aggregate.value, &included)?;
            included = included & &numbers.select_in_interval(batch, Interval::ALL);
            values = Some(NumericValues::into_per_moment(numbers, batch));
        }
        let values = values.as_ref().map_or(&[][..], |values| values.as_blocks::<8>());
        let mut folded = vec![f64::NAN; batch.game_ids.len()];
        vectorized!(batch.level, simd => {
            let known_games = batch.iter_spans().filter(|(_, span)| known.find_first_in(span.clone()).is_some());
            for (game_index, span) in known_games {
                let moment_count = included.iter_words_in(span.clone()).map(|(_, word)| word.count_ones()).sum::<u32>();
                let game_values = GameValues { simd, values, included: &included, span: span.clone() };
                folded[game_index] = match aggregate.fold {
                    Fold::Times => 100.0 * f64::from(moment_count),
                    Fold::Longest => 100.0 * f64::from(find_longest_run(&included, span)),
                    Fold::Min | Fold::Max if moment_count == 0 => f64::NAN,
                    Fold::Sum => game_values.sum(),
                    Fold::Avg => game_values.sum() / f64::from(moment_count),
                    Fold::Min => {
                        game_values.fold(f64::INFINITY, #[inline(always)] |left, right| left.min(right)).reduce_min()
                    }
                    Fold::Max => game_values
                        .fold(f64::NEG_INFINITY, #[inline(always)] |left, right| left.max(right))
                        .reduce_max(),
                };
            }
        });
        Ok(folded)
    }
}

/// The values at the included moments of one game.
struct GameValues<'a, S> {
    simd: S,
    values: &'a [[f64; 8]],
    included: &'a Moments,
    span: Range<usize>,
}

impl<S: Simd> GameValues<'_, S> {
    #[inline(always)]
    fn fold(&self, identity: f64, fold: impl Fn(f64x8<S>, f64x8<S>) -> f64x8<S>) -> f64x8<S> {
        let mut folded = f64x8::splat(self.simd, identity);
        for (base_index, word) in self.included.iter_words_in(self.span.clone()) {
            for (values, &bits) in self.values[base_index / 8..].iter().zip(word.as_bytes()) {
                let mask = mask64x8::from_bitmask(self.simd, bits.into());
                folded = mask.select(fold(folded, f64x8::load_array_ref(self.simd, values)), folded);
            }
        }
        folded
    }

    #[inline(always)]
    fn sum(&self) -> f64 {
        self.fold(
            0.0,
            #[inline(always)]
            |left, right| left + right,
        )
        .reduce_sum()
    }
}

/// Returns the length of the longest run of consecutive `moments` in `span`.
#[inline(always)]
fn find_longest_run(moments: &Moments, span: Range<usize>) -> u32 {
    let mut longest = 0;
    let mut current_run = 0;
    for (_, word) in moments.iter_words_in(span) {
        longest = longest.max(current_run + word.trailing_ones());
        current_run = if word == u64::MAX { current_run + 64 } else { word.leading_ones() };
        let mut runs = word;
        let mut len = 0;
        while runs != 0 {
            (runs, len) = (runs & runs >> 1, len + 1);
        }
        longest = longest.max(len);
    }
    longest
}
