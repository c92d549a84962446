//! Read options: strictness and field projection.

use shakmaty::Color;

use crate::game::{NumberHeader, Tag, TextHeader};

/// Options for reading games. The default reads all fields and skips invalid games.
#[derive(Clone, Debug)]
pub struct ReadOptions {
    /// Whether an invalid game is an error instead of being skipped or truncated.
    pub strict: bool,
    /// The required headers, or `None` for all. The reader may omit any other header.
    pub headers: Option<Vec<Field>>,
    /// Whether clocks are required.
    pub clocks: bool,
    /// Whether evaluations are required.
    pub evaluations: bool,
}

impl Default for ReadOptions {
    fn default() -> ReadOptions {
        ReadOptions { strict: false, headers: None, clocks: true, evaluations: true }
    }
}

/// A header that [`ReadOptions::headers`] can select.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Field {
    /// A text header.
    Text(TextHeader),
    /// A numeric header, including the tags that it is derived from.
    Number(NumberHeader),
    /// The result.
    Result,
    /// The tags that the speed is derived from.
    Speed,
    /// The date.
    Date,
    /// The timestamp.
    Timestamp,
    /// All tags that have no dedicated field.
    Tags,
}

impl ReadOptions {
    /// Whether `tag` must be parsed. `FEN` and `Variant` always must, since they determine whether a game is valid.
    pub(super) fn requires_tag(&self, tag: Tag) -> bool {
        matches!(tag, Tag::Fen | Tag::Variant)
            || self.headers.as_ref().is_none_or(|fields| fields.iter().any(|field| field.depends_on(tag)))
    }
}

impl Field {
    fn depends_on(self, tag: Tag) -> bool {
        use NumberHeader::*;
        let is_lichess_tag = matches!(tag, Tag::Text(TextHeader::LichessId | TextHeader::Site));
        let is_timestamp_tag = matches!(tag, Tag::UtcDate | Tag::UtcTime | Tag::Timestamp);
        let is_time_control_tag = matches!(tag, Tag::TimeControl | Tag::TimeInitial | Tag::TimeIncrement);
        match self {
            Field::Text(TextHeader::LichessId) => is_lichess_tag,
            Field::Text(TextHeader::Tournament) => matches!(tag, Tag::Text(TextHeader::Tournament | TextHeader::Event)),
            Field::Text(header) => tag == Tag::Text(header),
            Field::Number(WhiteRating) => tag == Tag::Rating(Color::White),
            Field::Number(BlackRating) => tag == Tag::Rating(Color::Black),
            Field::Number(AverageRating) => matches!(tag, Tag::Rating(_)),
            Field::Number(WhiteRatingDiff | BlackRatingDiff) => matches!(tag, Tag::RatingDiff(_)),
            Field::Number(TimeInitial | TimeIncrement) => is_time_control_tag,
            Field::Number(PlyCount) => false,
            Field::Number(Year) | Field::Date => tag == Tag::Date || is_timestamp_tag || is_lichess_tag,
            Field::Number(Hour | Weekday) | Field::Timestamp => is_timestamp_tag,
            Field::Result => tag == Tag::Result,
            Field::Speed => is_time_control_tag || is_lichess_tag,
            Field::Tags => matches!(tag, Tag::Other | Tag::Date | Tag::TimeControl) || is_timestamp_tag,
        }
    }
}
