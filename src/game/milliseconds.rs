//! Durations on a chess clock.

use std::fmt;

/// A duration in milliseconds. It is displayed in seconds, without trailing zeros: `180` or `0.125`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Milliseconds(pub u64);

impl Milliseconds {
    /// The longest duration that a reader accepts, so that whole seconds fit a `u32` and sums cannot overflow.
    pub const MAX: Milliseconds = Milliseconds::from_seconds(u32::MAX - 1);

    /// Converts from whole seconds.
    pub const fn from_seconds(seconds: u32) -> Milliseconds {
        Milliseconds(seconds as u64 * 1000)
    }

    /// Converts to whole seconds, rounding down.
    pub fn to_whole_seconds(self) -> u32 {
        (self.0 / 1000).try_into().unwrap_or(u32::MAX)
    }

    /// Converts to seconds.
    pub fn to_seconds(self) -> f64 {
        self.0 as f64 / 1000.0
    }

    /// Whether the duration is not a whole number of seconds.
    pub fn has_fraction(self) -> bool {
        !self.0.is_multiple_of(1000)
    }

    /// Parses an unsigned decimal number of `unit`s, and rounds it to a millisecond.
    pub(crate) fn parse_decimal(text: &str, unit: Milliseconds) -> Option<Milliseconds> {
        let is_decimal = text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
        let milliseconds = (text.parse::<f64>().ok().filter(|_| is_decimal)? * unit.0 as f64).round();
        Some(Milliseconds(milliseconds as u64)).filter(|&duration| duration <= Milliseconds::MAX)
    }

    /// Parses `h:mm:ss`, `mm:ss` or seconds, with an optional fraction after a point or a comma.
    pub(crate) fn parse_clock(text: &str) -> Option<Milliseconds> {
        let text = text.replace(',', ".");
        let mut fields = text.rsplit(':');
        let mut total = 0;
        for (unit, field) in [1, 60, 3600].into_iter().zip(&mut fields) {
            total += Milliseconds::parse_decimal(field.trim(), Milliseconds::from_seconds(unit))?.0;
        }
        Some(Milliseconds(total)).filter(|&duration| duration <= Milliseconds::MAX && fields.next().is_none())
    }
}

impl fmt::Display for Milliseconds {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_seconds().fmt(formatter)
    }
}
