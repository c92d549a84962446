//! `win_percent` and `accuracy`, by Lichess's formulas. Values are in hundredths of a percent.

use std::sync::LazyLock;

use super::Evaluator;
use crate::{Result, game::Evaluation, simd::Buffer};

/// Evaluations are clamped to this magnitude, in centipawns.
const MAX_CENTIPAWNS: f64 = 1000.0;
/// The evaluation that Lichess assumes before the first move.
const INITIAL_CENTIPAWNS: f64 = 15.0;

/// White's winning chance for each evaluation from `-MAX_CENTIPAWNS` to `MAX_CENTIPAWNS`.
static WIN_CHANCES: LazyLock<Vec<f64>> = LazyLock::new(|| {
    let centipawns = -MAX_CENTIPAWNS as i32..=MAX_CENTIPAWNS as i32;
    centipawns.map(|centipawns| Evaluation::compute_win_chance(centipawns.into(), 10_000.0)).collect()
});

fn get_win_chance(centipawns: f64) -> f64 {
    let index = centipawns.clamp(-MAX_CENTIPAWNS, MAX_CENTIPAWNS) + MAX_CENTIPAWNS;
    if centipawns.is_nan() { f64::NAN } else { WIN_CHANCES[index as usize] }
}

/// Returns the accuracy of a move that lowers its side's winning chance by `lost_chance`.
fn compute_accuracy(lost_chance: f64) -> f64 {
    match lost_chance {
        ..=0.0 => 10_000.0,
        _ if lost_chance.is_nan() => f64::NAN,
        _ => {
            let fitted = 103.166_810_071_164_9 * (-0.043_544_153_867_539_51 * lost_chance / 100.0).exp();
            // The last point allows for the uncertainty of the analysis.
            100.0 * (fitted - 3.166_924_740_191_411 + 1.0).clamp(0.0, 100.0)
        }
    }
}

impl Evaluator<'_> {
    pub(super) fn compute_win_chances(&self) -> Result<Buffer<f64>> {
        let mut values = self.compute_evaluations()?;
        values.iter_mut().for_each(|value| *value = get_win_chance(*value));
        Ok(values)
    }

    pub(super) fn compute_accuracies(&self) -> Result<Buffer<f64>> {
        let mut values = self.compute_win_chances()?;
        for (_, span) in self.batch.iter_spans() {
            values[span.start] = get_win_chance(INITIAL_CENTIPAWNS);
            for index in span.start..span.end - 1 {
                let white_loss = values[index] - values[index + 1];
                values[index] = compute_accuracy(if index % 2 == 0 { white_loss } else { -white_loss });
            }
            values[span.end - 1] = f64::NAN;
        }
        Ok(values)
    }
}
