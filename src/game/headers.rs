//! The tags of a game, under the names that queries use.

use aixq_grammar::{Date, GameResult, NumberHeader, Speed, TextHeader};
use jiff::{SignedDuration, civil::DateTime};
use shakmaty::ByColor;

use super::Milliseconds;
use super::time_control::{Period, TimeControl};

/// The headers of a game, normalized across source formats.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Headers {
    /// Text values, indexed by [`TextHeader`]. An empty string means that the header is missing.
    pub text: [String; TextHeader::ALL.len()],
    /// The players' ratings, above 0.
    pub rating: ByColor<Option<i16>>,
    /// The rating changes that resulted from the game.
    pub rating_diff: ByColor<Option<i16>>,
    /// The initial time on each clock, in whole seconds. [`get_time_initial`](Headers::get_time_initial) is exact.
    pub time_initial: Option<u32>,
    /// The increment per move, in whole seconds. [`get_time_increment`](Headers::get_time_increment) is exact.
    pub time_increment: Option<u32>,
    /// Whether this is a Lichess game without a clock: its `TimeControl` is `-`, or null in Aix's Lichess columns.
    pub is_untimed: bool,
    /// The result.
    pub result: GameResult,
    /// The date. For Lichess games it is derived from `utc_timestamp`.
    pub date: Option<Date>,
    /// The start of the game as a Unix timestamp in seconds, within the years 1 to 9999.
    pub utc_timestamp: Option<i64>,
    /// All other non-empty tags as `(name, value)` pairs, in source order. Names contain no NUL.
    /// Dates, times and `TimeControl` are also stored here verbatim if their typed fields cannot represent them fully.
    pub tags: Vec<(String, String)>,
}

/// The prefix of a Lichess game URL.
pub(crate) const LICHESS_URL_PREFIX: &str = "https://lichess.org/";

/// The Unix epoch.
pub(crate) const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);

impl Headers {
    /// Returns the value of `header`, or `None` if it is missing.
    pub fn get(&self, header: TextHeader) -> Option<&str> {
        Some(self.text[header as usize].as_str()).filter(|text| !text.is_empty())
    }

    /// Returns the stored or derived value of `header`. `PlyCount` is not stored in `Headers`, so it gives `None`.
    pub fn get_number(&self, header: NumberHeader) -> Option<i64> {
        Some(match header {
            NumberHeader::WhiteRating => self.rating.white?.into(),
            NumberHeader::BlackRating => self.rating.black?.into(),
            NumberHeader::WhiteRatingDiff => self.rating_diff.white?.into(),
            NumberHeader::BlackRatingDiff => self.rating_diff.black?.into(),
            NumberHeader::TimeInitial => self.time_initial?.into(),
            NumberHeader::TimeIncrement => self.time_increment?.into(),
            NumberHeader::PlyCount => return None,
            NumberHeader::AverageRating => (i64::from(self.rating.white?) + i64::from(self.rating.black?)) / 2,
            NumberHeader::Year => self.date?.year.into(),
            NumberHeader::Hour => self.utc_timestamp?.rem_euclid(86_400) / 3600,
            // 1 January 1970 was a Thursday.
            NumberHeader::Weekday => (self.utc_timestamp?.div_euclid(86_400) + 3).rem_euclid(7) + 1,
        })
    }

    /// Returns the initial time on each clock, including any fraction of a second.
    pub fn get_time_initial(&self) -> Option<Milliseconds> {
        Some(self.get_first_period()?.duration)
    }

    /// Returns the increment per move, including any fraction of a second.
    pub fn get_time_increment(&self) -> Option<Milliseconds> {
        Some(self.get_first_period()?.increment)
    }

    /// Returns the first period of the time control, or `None` if `time_initial` is missing.
    pub(super) fn get_first_period(&self) -> Option<Period> {
        let duration = Milliseconds::from_seconds(self.time_initial?);
        let increment = Milliseconds::from_seconds(self.time_increment.unwrap_or(0));
        let simple_period = Period { move_count: None, duration, increment };
        Some(self.parse_raw_time_control().map_or(simple_period, |control| control.periods[0]))
    }

    /// Parses the verbatim `TimeControl`, in the unit that `time_initial` has settled. Returns `None` if there is none,
    /// or if it disagrees with `time_initial`.
    pub(super) fn parse_raw_time_control(&self) -> Option<TimeControl> {
        let mut control = TimeControl::parse(self.get_raw_tag("TimeControl")?)?;
        let matches_initial =
            |control: &TimeControl| self.time_initial == Some(control.periods[0].duration.to_whole_seconds());
        if !matches_initial(&control) {
            control.convert_to_minutes();
        }
        Some(control).filter(matches_initial)
    }

    /// Converts `time_initial` from minutes if both `first_clocks`, in seconds, fit only that reading.
    pub(super) fn infer_time_control_unit(&mut self, first_clocks: [u32; 2]) {
        let initial = u64::from(self.time_initial.unwrap_or(0));
        let increment = u64::from(self.time_increment.unwrap_or(0));
        // A clock may show the increment of the next move too, and a late player may have lost most of the time.
        let minimum = (initial + 2 * increment).max(15 * initial) + 1;
        let maximum = 60 * (initial + 1) + 2 * increment;
        if initial == 0 || !first_clocks.iter().all(|&clock| (minimum..=maximum).contains(&clock.into())) {
            return;
        }
        let text = self.get_raw_tag("TimeControl").map_or_else(|| format!("{initial}+{increment}"), str::to_owned);
        let Some(mut control) = TimeControl::parse(&text).filter(|control| control.is_unitless) else { return };
        control.convert_to_minutes();
        self.time_initial = Some(control.periods[0].duration.to_whole_seconds());
        if self.get_raw_tag("TimeControl").is_none() {
            self.tags.push(("TimeControl".to_owned(), text));
        }
    }

    /// Returns the value of the entry of `tags` whose name equals `name`, ignoring case.
    pub(crate) fn get_raw_tag(&self, name: &str) -> Option<&str> {
        self.tags
            .iter()
            .find(|(stored_name, _)| stored_name.eq_ignore_ascii_case(name))
            .map(|(_, value)| value.as_str())
    }

    /// Classifies the time control.
    pub fn get_speed(&self) -> Option<Speed> {
        match self.get_first_period() {
            Some(period) => {
                let estimated_duration = Milliseconds(period.duration.0 + 40 * period.increment.0);
                Some(Speed::from_time_control(estimated_duration.to_whole_seconds().into(), 0))
            }
            None => self.is_untimed.then_some(Speed::Correspondence),
        }
    }

    /// Converts `utc_timestamp` to a date and time in UTC.
    pub fn to_utc_datetime(&self) -> Option<DateTime> {
        EPOCH.checked_add(SignedDuration::from_secs(self.utc_timestamp?)).ok()
    }
}

/// Returns the date of `datetime`, whose year must be in `1..=9999`.
pub(crate) fn to_date(datetime: DateTime) -> Date {
    Date { year: datetime.year() as u16, month: datetime.month() as u8, day: datetime.day() as u8 }
}
