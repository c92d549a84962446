//! Parses raw tags into [`Headers`] and a starting position. The PGN and Aix readers both use it.

use foldhash::HashSet;
use jiff::civil::{self, DateTime, Time};
use shakmaty::{Chess, Position, PositionErrorKinds, fen::Fen};

use super::headers::{EPOCH, LICHESS_URL_PREFIX, to_date};
use super::time_control::{Period, TimeControl};
use super::year_last_date::{DateOrder, YearLastDate};
use super::{Date, Game, GameResult, Headers, Milliseconds, STANDARD_TAGS, Tag, TextHeader};

/// The maximum number of a game's tags that have no field in [`Headers`].
pub const MAX_TAGS: usize = 1000;

/// Names of the variants that [`Chessboard`](super::Chessboard) supports, in lowercase, without punctuation and
/// without the word "chess".
const SUPPORTED_VARIANTS: &str = "standard classic classical normal orthodox regular illegal fromposition setup position \
    thematic odds oddsgame handicap blindfold armageddon untimed rapid blitz bullet lightning correspondence daily \
    960 9lx 324 frc dfrc double960 fischer fischerandom fischerrandom fisherrandom doublefischerrandom freestyle shuffle \
    wildfr wild2 wild3 wild4 wild5 wild8 wild8a";

/// Fills in the headers and starting position of consecutive games, reusing their string buffers.
#[derive(Default)]
pub(crate) struct TagReader {
    /// The order in which ambiguous dates are read.
    pub date_order: Option<DateOrder>,
    /// Set when a date keeps only its year, because it is ambiguous and `date_order` is unknown.
    pub has_unresolved_date: bool,
    /// Set by a null in Aix's `time_initial` column, which for a Lichess game means that it has no clock.
    pub has_null_time_initial: bool,
    other_tag_count: usize,
    /// The hashes of the lowercase names in [`Headers::tags`]. It is empty while there are only a few.
    name_hashes: HashSet<u64>,
    buffer_pool: Vec<(String, String)>,
    /// Raw `UTCDate` and `UTCTime` values, buffered because a timestamp requires both.
    utc_date: String,
    utc_time: String,
    error: Option<String>,
}

impl TagReader {
    /// Clears `game` and the reader's state, retaining their allocations.
    pub(crate) fn begin_game(&mut self, game: &mut Game) {
        let mut text = std::mem::take(&mut game.headers.text);
        text.iter_mut().for_each(String::clear);
        self.buffer_pool.append(&mut game.headers.tags);
        game.headers = Headers { text, tags: std::mem::take(&mut game.headers.tags), ..Headers::default() };
        game.start = None;
        game.plies.clear();
        game.clocks.clear();
        game.evaluations.clear();
        game.annotations.clear();
        self.name_hashes.clear();
        self.utc_date.clear();
        self.utc_time.clear();
        self.has_null_time_initial = false;
        self.other_tag_count = 0;
        self.error = None;
    }

    /// Parses `value` into the field for `tag`. A value that the field cannot represent fully is also stored verbatim.
    pub(crate) fn set_tag(&mut self, game: &mut Game, tag: Tag, name: &str, value: &str) {
        let headers = &mut game.headers;
        let value = trim_padding(value);
        self.has_null_time_initial &= tag != Tag::TimeControl;
        if matches!(value, "" | "?") {
            return;
        }
        match tag {
            Tag::Text(header) => value.clone_into(&mut headers.text[header as usize]),
            Tag::Rating(color) => {
                let rating = value.parse().ok().filter(|&rating| rating >= 0);
                headers.rating[color] = rating.or_else(|| parse_integer_part(value)).filter(|&rating| rating > 0);
                set_spelling(game, tag, rating.is_none().then_some(value));
            }
            Tag::RatingDiff(color) => {
                let diff = value.parse().ok();
                headers.rating_diff[color] = diff.or_else(|| parse_integer_part(value));
                set_spelling(game, tag, diff.is_none().then_some(value));
            }
            Tag::Result => {
                let result = parse_result(value);
                headers.result = result.unwrap_or_default();
                set_spelling(game, tag, result.is_none().then_some(value));
            }
            Tag::Date => {
                headers.tags.retain(|(name, _)| name != "Date");
                headers.date = Date::parse(value).or_else(|| self.parse_year_last_date(value));
                if has_unparsed_components(value, headers.date) {
                    self.store_raw_tag(headers, "Date", value);
                }
            }
            Tag::UtcDate => value.clone_into(&mut self.utc_date),
            Tag::UtcTime => value.clone_into(&mut self.utc_time),
            Tag::Timestamp => {
                headers.utc_timestamp = parse_timestamp(value).filter(|seconds| TIMESTAMP_RANGE.contains(seconds))
            }
            Tag::TimeControl if value == "-" => headers.is_untimed = true,
            Tag::TimeControl => {
                headers.tags.retain(|(name, _)| name != "TimeControl");
                let first_period = parse_simple_time_control(value).or_else(|| {
                    self.store_raw_tag(headers, "TimeControl", value);
                    Some(TimeControl::parse(value)?.periods[0])
                });
                headers.time_initial = first_period.map(|period| period.duration.to_whole_seconds());
                headers.time_increment = first_period.map(|period| period.increment.to_whole_seconds());
            }
            Tag::TimeInitial => headers.time_initial = parse_integer_part(value),
            Tag::TimeIncrement => headers.time_increment = parse_integer_part(value),
            Tag::Fen => match parse_start(value) {
                Ok(start) => game.start = start,
                Err(cause) => _ = self.error.get_or_insert(format!("the FEN {} {cause}", quote_for_message(value))),
            },
            Tag::SetUp => {}
            Tag::Variant if !is_supported_variant(value) => {
                self.error =
                    Some(format!("the variant {} is neither standard chess nor Chess960", quote_for_message(value)));
            }
            Tag::Variant => self.store_raw_tag(headers, name, value),
            Tag::Other if self.other_tag_count == MAX_TAGS => _ = self.error.get_or_insert_with(format_tag_limit_error),
            Tag::Other => {
                self.other_tag_count += 1;
                self.store_raw_tag(headers, name, value);
            }
        }
    }

    fn parse_year_last_date(&mut self, value: &str) -> Option<Date> {
        let date = YearLastDate::parse(value).filter(|_| !value.starts_with("????"))?;
        self.has_unresolved_date = self.date_order.is_none() && matches!(date, YearLastDate::Ambiguous { .. });
        Some(date.resolve(self.date_order))
    }

    /// Records `name`, and returns whether `tags` may have it already. This keeps a game with many tags linear.
    fn record_name(&mut self, tags: &[(String, String)], name: &str) -> bool {
        const MAX_LINEAR_SEARCH_LENGTH: usize = 16;
        let hash_name = |name: &str| {
            name.bytes()
                .fold(0, |hash: u64, byte| hash.wrapping_mul(257).wrapping_add(byte.to_ascii_lowercase().into()))
        };
        if self.name_hashes.is_empty() {
            if tags.len() < MAX_LINEAR_SEARCH_LENGTH {
                return true;
            }
            self.name_hashes.extend(tags.iter().map(|(name, _)| hash_name(name)));
        }
        !self.name_hashes.insert(hash_name(name))
    }

    fn store_raw_tag(&mut self, headers: &mut Headers, name: &str, value: &str) {
        if self.record_name(&headers.tags, name)
            && let Some((_, stored_value)) =
                headers.tags.iter_mut().find(|(stored_name, _)| stored_name.eq_ignore_ascii_case(name))
        {
            value.clone_into(stored_value);
        } else {
            let mut pair = self.buffer_pool.pop().unwrap_or_default();
            name.clone_into(&mut pair.0);
            value.clone_into(&mut pair.1);
            headers.tags.push(pair);
        }
    }

    /// Combines `UTCDate` and `UTCTime` into a timestamp, or stores them verbatim if that fails. Returns the date.
    fn set_timestamp(&mut self, headers: &mut Headers) -> Option<Date> {
        let date = Date::parse(&self.utc_date);
        if let (Some(date), Some(time)) = (date.and_then(to_civil_date), parse_time(&self.utc_time)) {
            headers.utc_timestamp = Some(to_unix_seconds(date.to_datetime(time)));
        } else {
            for (name, text) in [("UTCDate", self.utc_date.clone()), ("UTCTime", self.utc_time.clone())] {
                if !text.is_empty() {
                    self.store_raw_tag(headers, name, &text);
                }
            }
        }
        date
    }

    /// Computes the derived headers. Returns an error if the variant, the FEN or the number of tags is invalid.
    pub(crate) fn finish_headers(&mut self, game: &mut Game) -> Result<(), String> {
        let headers = &mut game.headers;
        for (source, derived, parse_id) in [
            (TextHeader::Site, TextHeader::LichessId, parse_lichess_id as fn(&str) -> Option<&str>),
            (TextHeader::Event, TextHeader::Tournament, parse_lichess_tournament),
        ] {
            if let Ok([source, derived]) = headers.text.get_disjoint_mut([source as usize, derived as usize])
                && derived.is_empty()
            {
                derived.push_str(parse_id(source).unwrap_or_default());
            }
        }
        let has_utc_tags = !self.utc_date.is_empty() || !self.utc_time.is_empty();
        let utc_date = has_utc_tags.then(|| self.set_timestamp(headers)).flatten();
        let stated_date = headers.date;
        if headers.date.is_none() || headers.get(TextHeader::LichessId).is_some() {
            headers.date = headers.to_utc_datetime().map(to_date).or(headers.date).or(utc_date);
        }
        headers.time_increment = headers.time_initial.map(|_| headers.time_increment.unwrap_or(0));
        headers.is_untimed |= self.has_null_time_initial && headers.get(TextHeader::LichessId).is_some();
        headers.is_untimed &= headers.time_initial.is_none();
        if headers.is_untimed && headers.get(TextHeader::LichessId).is_none() {
            headers.is_untimed = false;
            set_spelling(game, Tag::TimeControl, Some("-"));
        }
        let headers = &game.headers;
        if stated_date.is_some() && stated_date != headers.date && headers.get_raw_tag("Date").is_none() {
            let stated_headers = Headers { date: stated_date, ..Headers::default() };
            set_spelling(game, Tag::Date, stated_headers.format_tag(Tag::Date, "Date", &mut String::new()));
        }
        self.error.take().map_or(Ok(()), Err)
    }
}

/// Sets or removes the source spelling of the standard tag `tag`. Spellings are kept in the order of their names.
#[inline]
fn set_spelling(game: &mut Game, tag: Tag, value: Option<&str>) {
    let spellings = &mut game.annotations.tag_spellings;
    if (value.is_some() || !spellings.is_empty())
        && let Some(&(name, _)) = STANDARD_TAGS.iter().find(|&&(_, standard_tag)| standard_tag == tag)
    {
        spellings.retain(|(spelled_name, _)| spelled_name != name);
        spellings.extend(value.map(|value| (name.to_owned(), value.to_owned())));
        spellings.sort();
    }
}

/// Formats the error message for a game that exceeds [`MAX_TAGS`].
#[cold]
pub(crate) fn format_tag_limit_error() -> String {
    format!("the game exceeds the limit of {MAX_TAGS} tags")
}

/// Trims leading and trailing spaces and control characters, such as the NULs that pad database fields.
#[inline]
fn trim_padding(text: &str) -> &str {
    match text.as_bytes() {
        [b'!'..=0xff, .., b'!'..=0xff] => text,
        _ => text.trim_matches(|character| character <= ' '),
    }
}

/// Quotes untrusted `text` for an error message: truncates it to 100 characters and escapes control characters.
pub(crate) fn quote_for_message(text: &str) -> String {
    let prefix: String = text.chars().take(100).collect();
    format!("{prefix:?}{}", if prefix.len() < text.len() { "…" } else { "" })
}

/// Parses the value of a `Result` tag or a game termination marker.
pub(crate) fn parse_result(text: &str) -> Option<GameResult> {
    let (white, black) = match text {
        "*" => return Some(GameResult::Unfinished),
        "1-0" => return Some(GameResult::WhiteWins),
        "0-1" => return Some(GameResult::BlackWins),
        "1/2-1/2" | "1/2" | "½" | "=" => return Some(GameResult::Draw),
        _ => text.split_once(['-', ':', '‐', '‑', '‒', '–', '—', '−'])?,
    };
    match (white.trim(), black.trim()) {
        ("1", "0" | "O") => Some(GameResult::WhiteWins),
        ("0" | "O", "1") => Some(GameResult::BlackWins),
        ("1/2" | "½" | "0.5" | "0,5" | "=", black_score) if black_score == white.trim() => Some(GameResult::Draw),
        _ => None,
    }
}

/// Parses a decimal number and discards its fractional part.
fn parse_integer_part<T: std::str::FromStr>(text: &str) -> Option<T> {
    text.parse().ok().or_else(|| {
        let (integer_part, fraction) = text.split_once(['.', ','])?;
        // Reject exactly three digits, because the separator could be a thousands separator.
        (fraction.len() != 3 && fraction.bytes().all(|byte| byte.is_ascii_digit()))
            .then(|| integer_part.parse().ok())?
    })
}

/// Parses a time control of the form `180+2`, in whole seconds.
fn parse_simple_time_control(text: &str) -> Option<Period> {
    let (initial, increment) = text.split_once('+')?;
    let parse_seconds = |text: &str| text.parse().ok().map(Milliseconds::from_seconds);
    Some(Period { move_count: None, duration: parse_seconds(initial)?, increment: parse_seconds(increment)? })
}

/// Whether `text` has a nonzero component that `date` does not represent, such as the day in `1998.??.16`.
fn has_unparsed_components(text: &str, date: Option<Date>) -> bool {
    let parsed_count = date.map_or(0, |date| 1 + usize::from(date.month > 0) + usize::from(date.day > 0));
    let numbers = text.split(|character: char| !character.is_alphanumeric());
    parsed_count < 3 && numbers.filter(|number| number.bytes().any(|digit| digit != b'0')).count() > parsed_count
}

/// The Unix timestamps of the years 1 to 9999.
const TIMESTAMP_RANGE: std::ops::Range<i64> = -62_135_596_800..253_402_300_800;

fn parse_timestamp(text: &str) -> Option<i64> {
    let parse_with_offset = || text.parse().ok().map(jiff::Timestamp::as_second);
    parse_integer_part(text).or_else(parse_with_offset).or_else(|| text.parse().ok().map(to_unix_seconds))
}

fn parse_time(text: &str) -> Option<Time> {
    let mut parts = text.split(':').map(parse_integer_part);
    Time::new(parts.next()??, parts.next()??, parts.next().unwrap_or(Some(0))?, 0).ok()
}

fn to_civil_date(date: Date) -> Option<civil::Date> {
    civil::Date::new(date.year as i16, date.month as i8, date.day as i8).ok()
}

fn to_unix_seconds(datetime: DateTime) -> i64 {
    datetime.duration_since(EPOCH).as_secs()
}

fn get_alphanumeric_prefix(text: &str) -> &str {
    text.split(|character: char| !character.is_ascii_alphanumeric()).next().unwrap_or_default()
}

/// Extracts the game ID from a URL such as `https://lichess.org/mG1zhgNH/black`.
pub(super) fn parse_lichess_id(site: &str) -> Option<&str> {
    let path = site
        .strip_prefix(LICHESS_URL_PREFIX)
        .or_else(|| site.trim_start_matches("http://").strip_prefix("lichess.org/"))?;
    Some(get_alphanumeric_prefix(path))
        .filter(|id| id.len() == 8 && !matches!(*id, "analysis" | "training" | "practice"))
}

pub(super) fn parse_lichess_tournament(event: &str) -> Option<&str> {
    // Few events contain a slash, and a single-byte search is much faster than a substring search.
    event.contains('/').then(|| Some(get_alphanumeric_prefix(event.split_once("lichess.org/tournament/")?.1)))?
}

fn is_supported_variant(variant: &str) -> bool {
    if variant == "Standard" {
        return true;
    }
    let name = variant.replace(|character: char| !character.is_alphanumeric(), "").to_lowercase();
    let name = name.trim_prefix("chess").trim_suffix("chess");
    name.is_empty() || SUPPORTED_VARIANTS.split(' ').any(|supported_name| supported_name == name)
}

fn parse_start(fen: &str) -> Result<Option<Chess>, String> {
    let fen = fen.split_whitespace().collect::<Vec<_>>().join(" ");
    let setup = fen.parse::<Fen>().map_err(|error| format!("cannot be parsed: {error}"))?.into_setup();
    let start = super::build_position(setup).map_err(|kinds| match kinds {
        _ if kinds.contains(PositionErrorKinds::OPPOSITE_CHECK) => "has the side that is not to move in check",
        _ if kinds.contains(PositionErrorKinds::PAWNS_ON_BACKRANK) => "has a pawn on the first or last rank",
        _ if kinds.contains(PositionErrorKinds::TOO_MUCH_MATERIAL) => {
            "gives a side over 16 pieces, or over 12 pawns and queens"
        }
        _ if kinds.contains(PositionErrorKinds::VARIANT) => "is not of standard chess",
        _ => "does not have one king of each side",
    })?;
    Ok(Some(start).filter(|start| *start != Chess::new() || (start.halfmoves(), start.fullmoves().get()) != (0, 1)))
}
