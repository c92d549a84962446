//! Nullable integer columns in frame-of-reference encoding, with the smallest byte width that fits the value range.

use std::{
    io::{self, Write},
    ops::{Range, RangeInclusive},
};

use zerocopy::{FromBytes, Immutable};

use crate::{Part, PartId, Result, SegmentWriter};

/// A stored integer column. Each row has a code: 0 for null, otherwise the value minus `base`, so 1 for the minimum.
#[derive(Clone, Copy)]
pub struct IntegerColumn<'a> {
    codes: Part<'a>,
    /// The minimum value minus 1.
    base: i64,
    max_code: u64,
    /// The factor from a stored value to a returned one.
    scale: i64,
}

/// A slice of codes in the column's stored width. [`with_codes!`](crate::with_codes) dispatches on the width.
#[allow(missing_docs, reason = "each variant is named after its integer type")]
pub enum Codes<'a> {
    U8(&'a [u8]),
    U16(&'a [u16]),
    U32(&'a [u32]),
    U64(&'a [u64]),
}

/// Evaluates `$body` with `$slice` bound to the slice in a [`Codes`]. The body is compiled once for each width.
#[macro_export]
macro_rules! with_codes {
    ($codes:expr, $slice:ident => $body:expr) => {
        match $codes {
            $crate::Codes::U8($slice) => $body,
            $crate::Codes::U16($slice) => $body,
            $crate::Codes::U32($slice) => $body,
            #[allow(clippy::useless_conversion, reason = "the narrower widths need the conversion")]
            $crate::Codes::U64($slice) => $body,
        }
    };
}

impl<'a> IntegerColumn<'a> {
    /// Reads the column header from `part`. If `part` is empty, every row is null.
    pub fn new(part: Part<'a>) -> Result<IntegerColumn<'a>> {
        if part.is_empty() {
            return Ok(IntegerColumn { codes: part, base: 0, max_code: 0, scale: 1 });
        }
        Ok(IntegerColumn {
            codes: part.skip_bytes(16)?,
            base: part.get_value(0)?,
            max_code: part.get_value(1)?,
            scale: 1,
        })
    }

    /// Returns a view of the column in which every value is multiplied by `scale`, which must be positive.
    #[must_use]
    pub fn with_scale(self, scale: i64) -> IntegerColumn<'a> {
        IntegerColumn { scale, ..self }
    }

    /// Whether every row is null. Such a column stores no codes.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.max_code == 0
    }

    /// The code of the maximum value.
    pub fn max_code(&self) -> u64 {
        self.max_code
    }

    /// Converts `code` to its value, or to `None` if it is 0.
    #[inline(always)]
    pub fn decode_value(&self, code: u64) -> Option<i64> {
        (code != 0).then_some(self.base.wrapping_add_unsigned(code).wrapping_mul(self.scale))
    }

    /// Converts `values` to a range of codes, clamped to `1..=max_code`.
    pub fn encode_range(&self, values: RangeInclusive<i64>) -> RangeInclusive<u64> {
        let encode_stored = |stored: i64| stored.saturating_sub(self.base).max(0) as u64;
        let low = values.start().div_euclid(self.scale) + i64::from(values.start() % self.scale != 0);
        encode_stored(low).max(1)..=encode_stored(values.end().div_euclid(self.scale)).min(self.max_code)
    }

    /// Returns the codes of `rows`. The column must not be empty.
    #[inline(always)]
    pub fn get_codes(&self, rows: Range<usize>) -> Result<Codes<'a>> {
        Ok(match self.max_code {
            ..=0xff => Codes::U8(self.codes.get(rows)?),
            0x100..=0xffff => Codes::U16(self.codes.get(rows)?),
            0x1_0000..=0xffff_ffff => Codes::U32(self.codes.get(rows)?),
            _ => Codes::U64(self.codes.get(rows)?),
        })
    }

    /// Returns the codes of `rows`. `T` must be the type that [`get_codes`](Self::get_codes) returns for this column.
    #[inline(always)]
    pub fn get_codes_as<T: FromBytes + Immutable>(&self, rows: Range<usize>) -> Result<&'a [T]> {
        self.codes.get(rows)
    }

    /// Applies `convert` to the code of each of `rows`, which must be in non-decreasing order.
    pub fn map_codes<T>(
        &self,
        rows: impl DoubleEndedIterator<Item = usize> + ExactSizeIterator + Clone,
        convert: impl Fn(u64) -> T,
    ) -> Result<Vec<T>> {
        let first_row = rows.clone().next().unwrap_or(0);
        let last_row = rows.clone().next_back().unwrap_or(0);
        // One range read is fastest, unless `rows` is so sparse that most blocks would be verified and not used.
        if self.is_empty() || last_row - first_row >= 256 * rows.len() {
            return rows.map(|row| Ok(convert(self.get_code(row)?))).collect();
        }
        let codes = self.get_codes(first_row..last_row + 1)?;
        Ok(with_codes!(codes, codes => rows.map(|row| convert(codes[row - first_row].into())).collect()))
    }

    /// Returns the code of `row`.
    #[inline(always)]
    pub fn get_code(&self, row: usize) -> Result<u64> {
        if self.is_empty() {
            return Ok(0);
        }
        Ok(with_codes!(self.get_codes(row..row + 1)?, codes => u64::from(codes[0])))
    }

    /// Returns the value of `row`, or `None` if it is null.
    #[inline(always)]
    pub fn get(&self, row: usize) -> Result<Option<i64>> {
        Ok(self.decode_value(self.get_code(row)?))
    }
}

impl<W: Write> SegmentWriter<W> {
    /// Writes `values` as the [`IntegerColumn`] `id`. Writes nothing if all values are `None`.
    pub fn write_integer_column(
        &mut self,
        id: PartId,
        values: impl Iterator<Item = Option<i64>> + Clone,
    ) -> io::Result<()> {
        let extend_bounds = |(min, max): (i64, i64), value: i64| (min.min(value), max.max(value));
        let (min, max) = values.clone().flatten().fold((i64::MAX, i64::MIN), extend_bounds);
        if min > max {
            return Ok(());
        }
        let base = min - 1;
        let codes = values.map(|value| value.map_or(0, |value| value.abs_diff(base)));
        self.write_part(id, |part| {
            part.push(&[base, max - base])?;
            match max - base {
                ..=0xff => part.push_each(codes.map(|code| code as u8)),
                0x100..=0xffff => part.push_each(codes.map(|code| code as u16)),
                0x1_0000..=0xffff_ffff => part.push_each(codes.map(|code| code as u32)),
                _ => part.push_each(codes),
            }
        })
    }
}
