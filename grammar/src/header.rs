//! Game headers and the predicates that a query can apply to them.

use shakmaty::Color;

use crate::Comparison;

/// A free-text header.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each is the header of that name")]
pub enum TextHeader {
    White,
    Black,
    WhiteTitle,
    BlackTitle,
    Event,
    Site,
    Round,
    Eco,
    Opening,
    Termination,
    Tournament,
    LichessId,
}

/// An integer header.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each is the header of that name")]
pub enum NumberHeader {
    WhiteRating,
    BlackRating,
    WhiteRatingDiff,
    BlackRatingDiff,
    TimeInitial,
    TimeIncrement,
    PlyCount,
    AverageRating,
    Year,
    Hour,
    Weekday,
}

impl NumberHeader {
    /// Returns the rating header of `color`.
    pub const fn get_rating_header(color: Color) -> NumberHeader {
        if color.is_white() { NumberHeader::WhiteRating } else { NumberHeader::BlackRating }
    }
}

/// The result of a game.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum GameResult {
    /// `1-0`
    WhiteWins,
    /// `1/2-1/2`
    Draw,
    /// `0-1`
    BlackWins,
    /// `*`, or no result given.
    #[default]
    Unfinished,
}

impl GameResult {
    /// All variants, in discriminant order.
    pub const ALL: [GameResult; 4] =
        [GameResult::WhiteWins, GameResult::Draw, GameResult::BlackWins, GameResult::Unfinished];

    /// The result in PGN notation.
    pub const fn name(self) -> &'static str {
        ["1-0", "1/2-1/2", "0-1", "*"][self as usize]
    }

    /// The result with the sides swapped.
    pub const fn swap_colors(self) -> GameResult {
        match self {
            GameResult::WhiteWins => GameResult::BlackWins,
            GameResult::BlackWins => GameResult::WhiteWins,
            result => result,
        }
    }
}

/// A class of time controls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each is the speed of that name")]
pub enum Speed {
    UltraBullet,
    Bullet,
    Blitz,
    Rapid,
    Classical,
    Correspondence,
}

impl Speed {
    /// All variants, in discriminant order.
    pub const ALL: [Speed; 6] =
        [Speed::UltraBullet, Speed::Bullet, Speed::Blitz, Speed::Rapid, Speed::Classical, Speed::Correspondence];

    /// Classifies a time control by Lichess's rule. `initial` and `increment` are in seconds.
    pub fn from_time_control(initial: i64, increment: i64) -> Speed {
        Speed::ALL[[30, 180, 480, 1500, 21600].partition_point(|&limit| limit <= initial + 40 * increment)]
    }

    /// The name of the speed in a query.
    pub const fn name(self) -> &'static str {
        ["ultrabullet", "bullet", "blitz", "rapid", "classical", "correspondence"][self as usize]
    }
}

/// A partial date, with year, month or day precision.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Date {
    /// From 1 to 9999.
    pub year: u16,
    /// From 1 to 12, or 0 if unknown.
    pub month: u8,
    /// From 1 to 31, or 0 if the day or the month is unknown.
    pub day: u8,
}

/// The field that a [`HeaderPredicate::Text`] reads.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TextField {
    /// A built-in header. `tag("White")` also resolves to this variant.
    Header(TextHeader),
    /// Any other PGN tag. The name is case-insensitive.
    Tag(String),
}

/// A predicate on text. Values are not normalized here; the comparison ignores case and accents. Every predicate is
/// false for missing text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TextPredicate {
    /// `has`.
    Present,
    /// `=` and `in (…)`.
    OneOf(Vec<String>),
    /// `!=`.
    Differs(String),
    /// `in "A".."B"`, both ends included.
    Between(String, String),
    /// `~`.
    Words(String),
}

/// A predicate on a non-numeric header. `player` expands to predicates on `white` and `black`.
#[derive(Clone, Debug, PartialEq)]
pub enum HeaderPredicate {
    /// A predicate on a text field.
    Text(TextField, TextPredicate),
    /// The result is in the list.
    Result(Vec<GameResult>),
    /// The speed is in the list.
    Speed(Vec<Speed>),
    /// Compares `date` at the precision of the literal; false if the game's date is too imprecise to decide.
    Date(Comparison, Date),
    /// Compares `utc_timestamp` with a period, given as the Unix timestamps of its first and last second.
    Timestamp(Comparison, i64, i64),
}

/// A non-numeric header, used as a key.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum HeaderKey {
    /// A text field.
    Text(TextField),
    /// `player`: a row for each of the two players.
    Player,
    /// `result`.
    Result,
    /// `speed`.
    Speed,
    /// `date`.
    Date,
    /// `utc_timestamp`.
    Timestamp,
}
