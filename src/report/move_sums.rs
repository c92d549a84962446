//! Sums over the player's moves that have evaluations or clocks.

use serde::{Deserialize, Serialize};

/// The resolution of a sum. Integer sums are associative, so a mean does not depend on the order of merges.
const UNITS_PER_HUNDREDTH: f64 = 1000.0;

/// A fixed-point sum and the number of its terms.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Mean {
    units: i64,
    pub count: u64,
}

impl Mean {
    /// Adds a value given in hundredths. NaN is ignored.
    pub fn add_hundredths(&mut self, hundredths: f64) {
        if !hundredths.is_nan() {
            self.merge(Mean { units: (hundredths * UNITS_PER_HUNDREDTH).round() as i64, count: 1 });
        }
    }

    pub fn merge(&mut self, other: Mean) {
        self.units = self.units.saturating_add(other.units);
        self.count += other.count;
    }

    pub fn get_value(self) -> Option<f64> {
        (self.count > 0).then(|| self.units as f64 / (100.0 * UNITS_PER_HUNDREDTH * self.count as f64))
    }
}

/// The sums for one phase.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct QualitySums {
    pub accuracy: Mean,
    pub loss: Mean,
    pub blunder_count: u64,
}

impl QualitySums {
    pub fn merge(&mut self, other: QualitySums) {
        self.accuracy.merge(other.accuracy);
        self.loss.merge(other.loss);
        self.blunder_count += other.blunder_count;
    }
}
