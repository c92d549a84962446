//! The abstract domain for numbers.

use crate::{Comparison, Domain};

/// The closed interval from `min` to `max`, in hundredths.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Interval {
    pub min: f64,
    pub max: f64,
    /// Whether the interval contains only integers.
    pub is_integer: bool,
}

impl Interval {
    pub const UNBOUNDED: Interval = Interval { min: f64::NEG_INFINITY, max: f64::INFINITY, is_integer: false };

    pub fn from_integer_bounds(min: f64, max: f64) -> Interval {
        Interval { min: 100.0 * min, max: 100.0 * max, is_integer: true }
    }

    pub fn from_integer_min(min: f64) -> Interval {
        Interval::from_integer_bounds(min, f64::INFINITY)
    }

    pub fn from_domain(Domain { range, is_integer }: Domain) -> Interval {
        Interval { is_integer, ..Interval::from_integer_bounds(*range.start(), *range.end()) }
    }

    /// Returns the subinterval whose values satisfy `comparison` with some value of `rhs`, or `None` if it is empty.
    pub fn narrow(self, comparison: Comparison, rhs: Interval) -> Option<Interval> {
        let (min, max) = match comparison {
            Comparison::Equal => (rhs.min, rhs.max),
            Comparison::NotEqual if self == rhs && self.min == self.max => return None,
            Comparison::NotEqual => return Some(self),
            Comparison::Less => (self.min, rhs.max - 1e-6),
            Comparison::AtMost => (self.min, rhs.max),
            Comparison::Greater => (rhs.min + 1e-6, self.max),
            Comparison::AtLeast => (rhs.min, self.max),
        };
        let mut min = min.max(self.min);
        let mut max = max.min(self.max);
        if self.is_integer {
            min = (min / 100.0).ceil() * 100.0;
            max = (max / 100.0).floor() * 100.0;
        }
        (min <= max).then_some(Interval { min, max, ..self })
    }
}
