//! Parsing and formatting of partial dates and timestamps.

use std::fmt;

use jiff::civil;

use crate::Date;

const SEPARATORS: [char; 3] = ['.', '-', '/'];

impl Date {
    /// Parses a date up to its first unknown or invalid component. Returns `None` if the year is unknown.
    ///
    /// ```
    /// # use aixq_grammar::Date;
    /// assert_eq!(Date::parse("2024.03.??").unwrap().to_string(), "2024-03");
    /// assert_eq!(Date::parse("2011.19.11").unwrap().to_string(), "2011");
    /// assert_eq!(Date::parse("????.??.??"), None);
    /// ```
    pub fn parse(text: &str) -> Option<Date> {
        let day = text.trim().split([' ', 'T']).next()?;
        let mut components = day.split(SEPARATORS);
        let year = components.next().filter(|year| year.len() == 4)?.parse().ok().filter(|&year| year > 0)?;
        let mut parse_component = || components.next()?.parse::<i8>().ok();
        let is_valid_date = |month, day| civil::Date::new(year as i16, month, day).is_ok();
        let month = parse_component().filter(|&month| is_valid_date(month, 1)).unwrap_or(0);
        let day = parse_component().filter(|&day| is_valid_date(month, day)).unwrap_or(0);
        Some(Date { year, month: month as u8, day: day as u8 })
    }

    /// Parses a date literal of a query. Returns `None` if any component of `text` is invalid.
    pub(crate) fn parse_strict(text: &str) -> Option<Date> {
        let date = Date::parse(text).filter(|_| !text.trim().contains([' ', 'T']))?;
        let component_count = text.trim().trim_end_matches(['?', '.']).split(SEPARATORS).count();
        (component_count == 1 + usize::from(date.month > 0) + usize::from(date.day > 0)).then_some(date)
    }
}

impl fmt::Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:04}", self.year)?;
        [self.month, self.day]
            .iter()
            .take_while(|&&component| component > 0)
            .try_for_each(|component| write!(f, "-{component:02}"))
    }
}

/// Parses a year, month, day, hour, minute or second, and returns the Unix timestamps of its first and last second.
pub(crate) fn parse_period(text: &str) -> Option<(i64, i64)> {
    let text = text.trim().trim_end_matches('Z');
    let (date, time) = text.split_once([' ', 'T']).map_or((text, None), |(date, time)| (date, Some(time)));
    let date = Date::parse_strict(date).filter(|date| date.day > 0 || time.is_none())?;
    let day = civil::Date::new(date.year as i16, date.month.max(1) as i8, date.day.max(1) as i8).ok()?;
    let day_count = match date {
        Date { month: 0, .. } => day.days_in_year(),
        Date { day: 0, .. } => day.days_in_month().into(),
        _ => 1,
    };
    let mut start_seconds = day.duration_since(civil::date(1970, 1, 1)).as_secs();
    let mut duration_seconds = i64::from(day_count) * 86_400;
    let mut radixes = [24, 60, 60].into_iter();
    for component in time.into_iter().flat_map(|time| time.split(':')) {
        let radix = radixes.next()?;
        duration_seconds /= radix;
        start_seconds +=
            duration_seconds * component.parse::<i64>().ok().filter(|component| (0..radix).contains(component))?;
    }
    Some((start_seconds, start_seconds + duration_seconds - 1))
}
