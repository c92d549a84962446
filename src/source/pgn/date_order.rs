//! Determines from all dates of a stream whether those with the year last start with the day or with the month.

use memchr::memmem;

use super::tag_pair;
use crate::game::{DateOrder, YearLastDate};

/// What the `Date` tags seen so far show.
#[derive(Clone, Copy, Default)]
pub(super) struct DateEvidence {
    has_day_first: bool,
    has_month_first: bool,
    pub has_ambiguous_date: bool,
}

impl DateEvidence {
    pub(super) fn add_text(&mut self, text: &[u8]) {
        for offset in memmem::find_iter(text, b"[Date") {
            // Nearly every date starts with its year, or with question marks in its place.
            if matches!(text[offset + 5..], [b' ', b'"', _, b'0'..=b'9' | b'?', b'0'..=b'9' | b'?', ..]) {
                continue;
            }
            let window = &text[offset..text.len().min(offset + 64)];
            let pair = tag_pair::parse_tag_pair(window, 0).filter(|pair| pair.name == b"Date");
            match pair.and_then(|pair| YearLastDate::parse(&pair.decode_value(encoding_rs::UTF_8))) {
                Some(YearLastDate::Ordered(_, DateOrder::DayFirst)) => self.has_day_first = true,
                Some(YearLastDate::Ordered(_, DateOrder::MonthFirst)) => self.has_month_first = true,
                Some(YearLastDate::Ambiguous { .. }) => self.has_ambiguous_date = true,
                Some(YearLastDate::Unordered(_)) | None => {}
            }
        }
    }

    /// Returns the order that the dates show, unless they show none or both.
    pub(super) fn get_order(self) -> Option<DateOrder> {
        match (self.has_day_first, self.has_month_first) {
            (true, false) => Some(DateOrder::DayFirst),
            (false, true) => Some(DateOrder::MonthFirst),
            _ => None,
        }
    }
}
