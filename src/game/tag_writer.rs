//! Formats [`Headers`] as PGN tags.

use std::fmt::NumBuffer;

use super::headers::LICHESS_URL_PREFIX;
use super::tag::STANDARD_TAGS;
use super::tag_reader::{parse_lichess_id, parse_lichess_tournament};
use super::{Date, Game, Headers, Tag, TextHeader};

impl Game {
    /// Like [`Headers::for_each_tag`], but with the source spelling of each tag that its typed header cannot hold.
    pub fn for_each_tag(&self, mut callback: impl FnMut(&str, &str)) {
        let mut buffer = String::new();
        for (name, tag) in STANDARD_TAGS {
            if let Some(value) = self.format_tag(tag, name, &mut buffer) {
                callback(name, value);
            }
        }
        self.headers.iter_other_tags().for_each(|(name, value)| callback(name, value));
    }

    /// Returns the source spelling of the standard tag `name` if there is one, or else its header in PGN syntax.
    pub(crate) fn format_tag<'a>(&'a self, tag: Tag, name: &str, buffer: &'a mut String) -> Option<&'a str> {
        match self.annotations.tag_spellings.iter().find(|(spelled_name, _)| spelled_name == name) {
            Some((_, value)) => Some(value),
            None => self.headers.format_tag(tag, name, buffer),
        }
    }
}

impl Headers {
    /// Calls `callback` with the name and value of every non-empty PGN tag, starting with the Seven Tag Roster.
    ///
    /// ```
    /// let mut headers = aixq::game::Headers::default();
    /// headers.rating.white = Some(2700);
    /// let mut tags = Vec::new();
    /// headers.for_each_tag(|name, value| tags.push(format!("{name}={value}")));
    /// assert_eq!(tags, ["Result=*", "WhiteElo=2700"]);
    /// ```
    pub fn for_each_tag(&self, mut callback: impl FnMut(&str, &str)) {
        let mut buffer = String::new();
        for (name, tag) in STANDARD_TAGS {
            if let Some(value) = self.format_tag(tag, name, &mut buffer) {
                callback(name, value);
            }
        }
        self.iter_other_tags().for_each(|(name, value)| callback(name, value));
    }

    /// Iterates over the tags that are not in [`STANDARD_TAGS`].
    pub(crate) fn iter_other_tags(&self) -> impl Iterator<Item = (&str, &str)> {
        let tags = self.tags.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        tags.filter(|(name, _)| !matches!(*name, "Date" | "TimeControl" | "UTCDate" | "UTCTime"))
    }

    /// Returns the value of `tag` in PGN syntax. Values that need formatting are written to `buffer`.
    pub(crate) fn format_tag<'a>(&'a self, tag: Tag, name: &str, buffer: &'a mut String) -> Option<&'a str> {
        let id = self.get(TextHeader::LichessId);
        buffer.clear();
        match tag {
            Tag::Text(TextHeader::Site) if self.get(TextHeader::Site).is_none() => {
                buffer.extend([LICHESS_URL_PREFIX, id?])
            }
            Tag::Text(TextHeader::Event) if self.get(TextHeader::Event).is_none() => {
                buffer.extend([LICHESS_URL_PREFIX, "tournament/", id.and(self.get(TextHeader::Tournament))?]);
            }
            Tag::Text(TextHeader::LichessId) => {
                let id = id?;
                let site = self.format_tag(Tag::Text(TextHeader::Site), name, buffer);
                return Some(id).filter(|&id| site.and_then(parse_lichess_id) != Some(id));
            }
            Tag::Text(TextHeader::Tournament) => {
                let tournament = self.get(TextHeader::Tournament)?;
                let event = self.format_tag(Tag::Text(TextHeader::Event), name, buffer);
                return Some(tournament)
                    .filter(|&tournament| event.and_then(parse_lichess_tournament) != Some(tournament));
            }
            Tag::Text(header) => return self.get(header),
            Tag::Rating(color) => push_number(buffer, "", self.rating[color]?),
            Tag::RatingDiff(color) => {
                let diff = self.rating_diff[color]?;
                push_number(buffer, if diff < 0 { "" } else { "+" }, diff);
            }
            Tag::Result => return Some(self.result.name()),
            Tag::Date | Tag::TimeControl | Tag::UtcDate | Tag::UtcTime if self.get_raw_tag(name).is_some() => {
                return self.get_raw_tag(name);
            }
            Tag::Date => push_date(buffer, self.date?),
            Tag::UtcDate => push_date(buffer, super::headers::to_date(self.to_utc_datetime()?)),
            Tag::UtcTime => {
                let second_of_day = self.utc_timestamp?.rem_euclid(86_400) as u32;
                push_two_digit_fields(
                    buffer,
                    [("", second_of_day / 3600), (":", second_of_day / 60 % 60), (":", second_of_day % 60)],
                );
            }
            Tag::TimeControl if self.time_initial.is_none() => return self.is_untimed.then_some("-"),
            Tag::TimeControl => {
                push_number(buffer, "", self.time_initial?);
                push_number(buffer, "+", self.time_increment.unwrap_or_default());
            }
            _ => return self.get_raw_tag(name),
        }
        Some(buffer)
    }
}

fn push_number(buffer: &mut String, prefix: &str, number: impl Into<i64>) {
    buffer.extend([prefix, number.into().format_into(&mut NumBuffer::new())]);
}

/// Appends each `(prefix, number)` of `fields`, with `number` zero-padded to two digits. It must be below 100.
fn push_two_digit_fields<const N: usize>(buffer: &mut String, fields: [(&str, u32); N]) {
    for (prefix, number) in fields {
        buffer.push_str(prefix);
        buffer.extend([number / 10 % 10, number % 10].map(|digit| char::from(b'0' + digit as u8)));
    }
}

fn push_date(buffer: &mut String, date: Date) {
    push_two_digit_fields(buffer, [("", u32::from(date.year / 100)), ("", u32::from(date.year % 100))]);
    for component in [date.month, date.day] {
        match component {
            0 => buffer.push_str(".??"),
            _ => push_two_digit_fields(buffer, [(".", component.into())]),
        }
    }
}
