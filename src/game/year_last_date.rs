//! Parses dates that end with the year, such as `25.03.2024`, `3/25/2024` and `25 March 2024`.

use jiff::civil;

use super::Date;

const MONTH_NAMES: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// The order of the two numbers before the year.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DateOrder {
    DayFirst,
    MonthFirst,
}

/// A date with the year last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum YearLastDate {
    /// A date that is valid in one order only, and so shows it.
    Ordered(Date, DateOrder),
    /// A date that does not depend on the order. It may be partial.
    Unordered(Date),
    /// A date that differs between the orders.
    Ambiguous { day_first: Date, month_first: Date },
}

impl YearLastDate {
    pub(crate) fn parse(text: &str) -> Option<YearLastDate> {
        let fields: Vec<_> = text.split(['.', '/', '-', ' ', ',']).filter(|field| !field.is_empty()).take(3).collect();
        let is_year = |field: &&str| field.len() == 4 && field.bytes().all(|byte| byte.is_ascii_digit());
        let year_index = fields.iter().position(is_year)?;
        let year: u16 = fields[year_index].parse().ok().filter(|&year| year > 0)?;
        let build_date = |month: u8, day: u8| {
            let is_valid = civil::Date::new(year as i16, month.try_into().ok()?, day.max(1).try_into().ok()?).is_ok();
            is_valid.then_some(Date { year, month, day })
        };
        let (first, second) = match fields[..year_index] {
            [month] => return build_date(parse_month_name(month).or(parse_number(month))?, 0).map(Self::Unordered),
            [first, second] => (first, second),
            _ => return None,
        };
        for (month, day) in [(first, second), (second, first)] {
            if let Some(month) = parse_month_name(month) {
                return build_date(month, parse_number(day)?).map(Self::Unordered);
            }
        }
        let first = parse_number(first)?;
        let second = parse_number(second)?;
        Some(match (build_date(second, first), build_date(first, second)) {
            (Some(day_first), Some(month_first)) if first != second => Self::Ambiguous { day_first, month_first },
            (Some(date), None) if first > 0 => Self::Ordered(date, DateOrder::DayFirst),
            (None, Some(date)) if second > 0 => Self::Ordered(date, DateOrder::MonthFirst),
            (Some(date), _) | (_, Some(date)) => Self::Unordered(date),
            (None, None) => Self::Unordered(Date { year, month: 0, day: 0 }),
        })
    }

    /// Returns the date, reading an ambiguous one in `order`. Without an order, that keeps only its year.
    pub(crate) fn resolve(self, order: Option<DateOrder>) -> Date {
        match (self, order) {
            (Self::Ordered(date, _) | Self::Unordered(date), _) => date,
            (Self::Ambiguous { day_first, .. }, Some(DateOrder::DayFirst)) => day_first,
            (Self::Ambiguous { month_first, .. }, Some(DateOrder::MonthFirst)) => month_first,
            (Self::Ambiguous { day_first, .. }, None) => Date { month: 0, day: 0, ..day_first },
        }
    }
}

/// Parses a day or a month. Question marks give 0.
fn parse_number(field: &str) -> Option<u8> {
    match field {
        "?" | "??" => Some(0),
        _ => {
            ["st", "nd", "rd", "th"].iter().find_map(|suffix| field.strip_suffix(suffix)).unwrap_or(field).parse().ok()
        }
    }
}

/// Parses an English month name, or at least its first three letters.
fn parse_month_name(field: &str) -> Option<u8> {
    let field = field.to_ascii_lowercase();
    MONTH_NAMES.iter().position(|name| field.len() >= 3 && name.starts_with(&field)).map(|index| index as u8 + 1)
}
