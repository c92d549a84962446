//! A dynamically typed value in a result table.

use std::{
    borrow::Cow,
    cmp::Ordering,
    fmt,
    hash::{Hash, Hasher},
};

use serde::{Deserialize, Serialize, Serializer};

/// The value of a [`Key`](crate::Key) or of a [`Column`](crate::Column).
///
/// It serializes as an untagged value, and an integral number has no fractional part. Missing values sort last. Text is
/// ordered ASCII case-insensitively, with ties broken by byte order.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(untagged)]
pub enum Cell<'a> {
    /// A null value.
    #[default]
    Missing,
    /// The value of a condition.
    Bool(bool),
    /// A number. It is never NaN.
    Number(f64),
    /// A string. Dates and timestamps are ISO 8601 strings.
    Text(Cow<'a, str>),
}

/// The type of the non-missing cells in a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CellKind {
    /// [`Cell::Bool`].
    Bool,
    /// [`Cell::Number`], always integral.
    Integer,
    /// [`Cell::Number`].
    Decimal,
    /// [`Cell::Text`].
    Text,
}

impl Cell<'_> {
    /// Returns the value of a [`Cell::Number`].
    pub fn as_f64(&self) -> Option<f64> {
        if let Cell::Number(number) = self { Some(*number) } else { None }
    }

    /// Returns the value of a [`Cell::Number`] that is integral and below 9e18 in magnitude.
    #[inline]
    pub fn as_i64(&self) -> Option<i64> {
        self.as_f64()
            .filter(|&number| number as i64 as f64 == number && number.abs() < 9e18)
            .map(|integer| integer as i64)
    }

    /// Returns the value of a [`Cell::Text`].
    pub fn as_str(&self) -> Option<&str> {
        if let Cell::Text(text) = self { Some(text) } else { None }
    }

    /// Converts to a cell that owns its text.
    pub fn into_owned(self) -> Cell<'static> {
        match self {
            Cell::Missing => Cell::Missing,
            Cell::Bool(value) => Cell::Bool(value),
            Cell::Number(number) => Cell::Number(number),
            Cell::Text(text) => Cell::Text(text.into_owned().into()),
        }
    }

    /// Compares in ascending or `descending` order. Missing values sort last in both directions.
    #[inline]
    pub fn compare_missing_last(&self, other: &Self, descending: bool) -> Ordering {
        let both_present = !matches!(self, Cell::Missing) && !matches!(other, Cell::Missing);
        if descending && both_present { other.cmp(self) } else { self.cmp(other) }
    }

    fn variant_rank(&self) -> u8 {
        match self {
            Cell::Bool(_) => 0,
            Cell::Number(_) => 1,
            Cell::Text(_) => 2,
            Cell::Missing => 3,
        }
    }
}

impl From<f64> for Cell<'_> {
    /// Maps NaN to [`Cell::Missing`], and -0.0 to 0.0.
    fn from(number: f64) -> Self {
        if number.is_nan() { Cell::Missing } else { Cell::Number(number + 0.0) }
    }
}

impl From<u64> for Cell<'_> {
    fn from(number: u64) -> Self {
        Cell::Number(number as f64)
    }
}

impl<'a> From<&'a str> for Cell<'a> {
    fn from(text: &'a str) -> Self {
        Cell::Text(text.into())
    }
}

impl From<String> for Cell<'_> {
    fn from(text: String) -> Self {
        Cell::Text(text.into())
    }
}

impl<'a, T: Into<Cell<'a>>> From<Option<T>> for Cell<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Cell::Missing, T::into)
    }
}

impl Ord for Cell<'_> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Cell::Bool(left), Cell::Bool(right)) => left.cmp(right),
            (Cell::Number(left), Cell::Number(right)) => left.total_cmp(right),
            (Cell::Text(left), Cell::Text(right)) => {
                let to_lowercase = |byte: u8| byte.to_ascii_lowercase();
                left.bytes().map(to_lowercase).cmp(right.bytes().map(to_lowercase)).then_with(|| left.cmp(right))
            }
            _ => self.variant_rank().cmp(&other.variant_rank()),
        }
    }
}

impl PartialOrd for Cell<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Cell<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.as_str().map_or_else(|| self.cmp(other).is_eq(), |text| Some(text) == other.as_str())
    }
}

impl Eq for Cell<'_> {}

impl Hash for Cell<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Cell::Missing => state.write_u8(2),
            Cell::Bool(value) => value.hash(state),
            Cell::Number(number) => number.to_bits().hash(state),
            Cell::Text(text) => text.hash(state),
        }
    }
}

impl Serialize for Cell<'_> {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match (self, self.as_i64()) {
            (_, Some(integer)) => serializer.serialize_i64(integer),
            (Cell::Missing, _) => serializer.serialize_unit(),
            (Cell::Bool(value), _) => serializer.serialize_bool(*value),
            (Cell::Number(number), _) => serializer.serialize_f64(*number),
            (Cell::Text(text), _) => serializer.serialize_str(text),
        }
    }
}

/// A missing value is formatted as the empty string.
impl fmt::Display for Cell<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Cell::Missing => Ok(()),
            Cell::Bool(value) => value.fmt(formatter),
            Cell::Number(number) => match self.as_i64() {
                Some(integer) => integer.fmt(formatter),
                None => number.fmt(formatter),
            },
            Cell::Text(text) => text.fmt(formatter),
        }
    }
}

/// Formats `count` with thousands separators and a pluralized `noun`, such as `1 game` or `12,345 moments`.
pub fn format_count(count: u64, noun: &str) -> String {
    let mut digits = count.to_string();
    (1..=(digits.len() - 1) / 3).fold(digits.len(), |end, _| {
        digits.insert(end - 3, ',');
        end - 3
    });
    format!("{digits} {noun}{}", if count == 1 { "" } else { "s" })
}
