//! Compiled predicates on headers. They are evaluated without reading any plies.

#![expect(clippy::single_range_in_vec_init, reason = "the elements of these vectors are ranges")]

use std::ops::RangeInclusive;

use aixq_grammar::{Comparison, Date};

use super::GamePredicate;
use crate::segment::columns::{Column, decode_date, encode_date};

impl GamePredicate {
    /// Matches the values of `column` outside `range`.
    pub fn from_excluded_range(column: Column, range: RangeInclusive<i64>) -> GamePredicate {
        let ranges = vec![i64::MIN..=range.start().saturating_sub(1), range.end().saturating_add(1)..=i64::MAX];
        GamePredicate::Ranges(column, ranges)
    }

    pub fn from_values(column: Column, values: impl Iterator<Item = i64>) -> GamePredicate {
        GamePredicate::Ranges(column, values.map(|value| value..=value).collect())
    }

    /// Compares the timestamp with the period `first..=last`.
    pub fn from_timestamp(comparison: Comparison, first: i64, last: i64) -> GamePredicate {
        let ranges = build_period_ranges(comparison, |bound| vec![i64::MIN..=bound], first, last);
        GamePredicate::Ranges(Column::Timestamp, ranges)
    }

    /// A game with a partial date (unknown day or month) matches only if every day that it may denote matches.
    pub fn from_date(comparison: Comparison, date: Date) -> GamePredicate {
        let last = encode_date(Date {
            year: date.year,
            month: if date.month == 0 { 12 } else { date.month },
            day: if date.day == 0 { 31 } else { date.day },
        });
        let first = encode_date(match date {
            Date { month: 1, day: 0 | 1, .. } => Date { month: 0, day: 0, ..date },
            Date { day: 1, .. } => Date { day: 0, ..date },
            _ => date,
        });
        let mut ranges = build_period_ranges(comparison, build_date_ranges_up_to, first, last);
        ranges.retain(|range| !range.is_empty());
        GamePredicate::Ranges(Column::Date, ranges)
    }
}

/// Builds the ranges of encoded dates that cannot be later than `bound`. The partial dates for the year and the month
/// of `bound` are excluded, unless `bound` is the last day of that year or month.
fn build_date_ranges_up_to(bound: i64) -> Vec<RangeInclusive<i64>> {
    let Date { year, month, day } = decode_date(bound);
    let days_in_month =
        jiff::civil::Date::new(year as i16, month as i8, 1).map_or(31, jiff::civil::Date::days_in_month);
    let year_only = bound - bound % (13 * 32);
    let month_only = bound - i64::from(day);
    match (month, day as i8 >= days_in_month) {
        (12, true) => vec![i64::MIN..=bound],
        (_, true) => vec![i64::MIN..=year_only - 1, year_only + 1..=bound],
        (_, false) => vec![i64::MIN..=year_only - 1, year_only + 1..=month_only - 1, month_only + 1..=bound],
    }
}

/// Builds the ranges of values that satisfy `comparison` with the period `first..=last`.
/// `build_ranges_up_to(bound)` returns the values that are not later than `bound`.
fn build_period_ranges(
    comparison: Comparison,
    build_ranges_up_to: impl Fn(i64) -> Vec<RangeInclusive<i64>>,
    first: i64,
    last: i64,
) -> Vec<RangeInclusive<i64>> {
    match comparison {
        Comparison::Less => build_ranges_up_to(first - 1),
        Comparison::AtMost => build_ranges_up_to(last),
        Comparison::Greater => vec![last + 1..=i64::MAX],
        Comparison::AtLeast => vec![first..=i64::MAX],
        Comparison::Equal => {
            build_ranges_up_to(last).into_iter().map(|range| first.max(*range.start())..=*range.end()).collect()
        }
        Comparison::NotEqual => build_ranges_up_to(first - 1).into_iter().chain([last + 1..=i64::MAX]).collect(),
    }
}
