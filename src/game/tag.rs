//! Classification of PGN tag names and Aix column names.

use std::borrow::Cow;

use shakmaty::Color;

use super::TextHeader;

/// The kind of a tag, as identified by its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tag {
    Text(TextHeader),
    Rating(Color),
    RatingDiff(Color),
    Result,
    Date,
    UtcDate,
    UtcTime,
    Timestamp,
    TimeControl,
    TimeInitial,
    TimeIncrement,
    Fen,
    SetUp,
    Variant,
    Other,
}

/// The tags that [`Headers`](super::Headers) has fields for, in output order, starting with the Seven Tag Roster.
pub(crate) const STANDARD_TAGS: [(&str, Tag); 21] = [
    ("Event", Tag::Text(TextHeader::Event)),
    ("Site", Tag::Text(TextHeader::Site)),
    ("Date", Tag::Date),
    ("Round", Tag::Text(TextHeader::Round)),
    ("White", Tag::Text(TextHeader::White)),
    ("Black", Tag::Text(TextHeader::Black)),
    ("Result", Tag::Result),
    ("WhiteElo", Tag::Rating(Color::White)),
    ("BlackElo", Tag::Rating(Color::Black)),
    ("ECO", Tag::Text(TextHeader::Eco)),
    ("UTCDate", Tag::UtcDate),
    ("UTCTime", Tag::UtcTime),
    ("WhiteRatingDiff", Tag::RatingDiff(Color::White)),
    ("BlackRatingDiff", Tag::RatingDiff(Color::Black)),
    ("WhiteTitle", Tag::Text(TextHeader::WhiteTitle)),
    ("BlackTitle", Tag::Text(TextHeader::BlackTitle)),
    ("TimeControl", Tag::TimeControl),
    ("Opening", Tag::Text(TextHeader::Opening)),
    ("Termination", Tag::Text(TextHeader::Termination)),
    ("Tournament", Tag::Text(TextHeader::Tournament)),
    ("LichessId", Tag::Text(TextHeader::LichessId)),
];

/// The number of leading entries of [`STANDARD_TAGS`] that PGN requires in every game.
pub(crate) const ROSTER_TAG_COUNT: usize = 7;

const ADDITIONAL_TAG_NAMES: [(&str, Tag); 13] = [
    ("Variant", Tag::Variant),
    ("FEN", Tag::Fen),
    ("SetUp", Tag::SetUp),
    ("white_rating", Tag::Rating(Color::White)),
    ("black_rating", Tag::Rating(Color::Black)),
    ("white_rating_diff", Tag::RatingDiff(Color::White)),
    ("black_rating_diff", Tag::RatingDiff(Color::Black)),
    ("white_title", Tag::Text(TextHeader::WhiteTitle)),
    ("black_title", Tag::Text(TextHeader::BlackTitle)),
    ("lichess_id", Tag::Text(TextHeader::LichessId)),
    ("time_initial", Tag::TimeInitial),
    ("time_increment", Tag::TimeIncrement),
    ("utc_timestamp", Tag::Timestamp),
];

impl Tag {
    /// Looks up `name` case-insensitively. Unknown names give [`Tag::Other`].
    pub(crate) fn from_name(name: &[u8]) -> Tag {
        let mut known_tags = STANDARD_TAGS.iter().chain(&ADDITIONAL_TAG_NAMES);
        known_tags
            .find(|(known_name, _)| known_name.as_bytes().eq_ignore_ascii_case(name))
            .map_or(Tag::Other, |&(_, tag)| tag)
    }

    /// Whether PGN allows `byte` in a tag name.
    #[inline]
    pub(crate) fn is_name_byte(byte: u8) -> bool {
        byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'+' | b'#' | b'=' | b':' | b'-')
    }

    /// Converts the name of a custom tag to one that PGN reads back as a custom tag. Each character that PGN does not
    /// allow becomes `_`, and a name that is then empty or standard gets a leading `_`.
    pub(crate) fn sanitize_name(name: &str) -> Cow<'_, str> {
        if !name.is_empty() && name.bytes().all(Tag::is_name_byte) {
            return name.into();
        }
        let name = name.replace(|character: char| !u8::try_from(character).is_ok_and(Tag::is_name_byte), "_");
        match name.is_empty() || Tag::from_name(name.as_bytes()) != Tag::Other {
            true => format!("_{name}").into(),
            false => name.into(),
        }
    }
}
