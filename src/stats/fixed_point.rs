//! Sums that do not depend on the order of their terms.

/// Fixed-point units per hundredth. Integer sums are associative, so the result does not depend on the order of
/// addition.
const UNITS_PER_HUNDREDTH: f64 = (1u64 << 24) as f64;

/// A fixed-point sum and the number of its terms.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct FixedPointSum {
    pub units: i128,
    pub count: u64,
}

impl FixedPointSum {
    /// Returns the sum of `count` terms, of which `true_count` are 1 and the others 0.
    pub fn from_rate(true_count: u64, count: u64) -> FixedPointSum {
        FixedPointSum { units: i128::from(true_count) * (100.0 * UNITS_PER_HUNDREDTH) as i128, count }
    }

    /// Adds `weight` terms of a value given in hundredths. NaN is ignored.
    pub fn add_weighted(&mut self, hundredths: f64, weight: u32) {
        let mut term = FixedPointSum::default();
        term.add(hundredths);
        self.merge(FixedPointSum {
            units: term.units.saturating_mul(weight.into()),
            count: term.count * u64::from(weight),
        });
    }

    /// Adds a value given in hundredths. NaN is ignored.
    #[inline]
    pub fn add(&mut self, hundredths: f64) {
        let units = hundredths * UNITS_PER_HUNDREDTH;
        // The conversion to `i64` is one instruction, and maps NaN to 0.
        let units = if units.abs() > 9e18 { units as i128 } else { i128::from(units as i64) };
        self.merge(FixedPointSum { units, count: u64::from(!hundredths.is_nan()) });
    }

    #[inline]
    pub fn merge(&mut self, other: FixedPointSum) {
        *self = FixedPointSum {
            units: self.units.saturating_add(other.units),
            count: self.count.saturating_add(other.count),
        };
    }

    pub fn total(self) -> f64 {
        self.units as f64 / (100.0 * UNITS_PER_HUNDREDTH)
    }

    /// Returns NaN if `count` is 0.
    pub fn mean(self) -> f64 {
        self.units as f64 / (100.0 * UNITS_PER_HUNDREDTH * self.count as f64)
    }
}
