//! Parses the value of a `TimeControl` tag, in the PGN standard's syntax or in words.

use super::Milliseconds;

const SECOND: Milliseconds = Milliseconds::from_seconds(1);
const MINUTE: Milliseconds = Milliseconds::from_seconds(60);
const HOUR: Milliseconds = Milliseconds::from_seconds(3600);
const DAY: Milliseconds = Milliseconds::from_seconds(86_400);

/// The maximum length in bytes of a value that is parsed.
const MAX_TEXT_BYTES: usize = 256;

/// One period of a time control.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Period {
    /// The number of moves that ends the period, or `None` if it lasts for the rest of the game.
    pub move_count: Option<u32>,
    /// The time that each player receives at the start of the period.
    pub duration: Milliseconds,
    pub increment: Milliseconds,
}

/// A time control with at least one period.
#[derive(Clone, Debug)]
pub(super) struct TimeControl {
    pub periods: Vec<Period>,
    /// Whether the text has no units, so that the durations were read as seconds but may mean minutes.
    pub is_unitless: bool,
}

impl TimeControl {
    pub(super) fn parse(text: &str) -> Option<TimeControl> {
        if text.len() > MAX_TEXT_BYTES {
            return None;
        }
        match text.split(':').map(parse_standard_period).collect() {
            Some(periods) => Some(TimeControl { periods, is_unitless: true }),
            None => parse_words(text).map(|periods| TimeControl { periods, is_unitless: false }).or_else(|| {
                let first_period = parse_standard_period(text.split(':').next()?)?;
                Some(TimeControl { periods: vec![first_period], is_unitless: true })
            }),
        }
    }

    /// Reinterprets the durations, but not the increments, as minutes.
    pub(super) fn convert_to_minutes(&mut self) {
        self.periods.iter_mut().for_each(|period| period.duration.0 *= 60);
    }
}

/// Parses a period such as `40/5400+30`, `10+0.1` or the sandglass `*180`.
fn parse_standard_period(text: &str) -> Option<Period> {
    let (move_count, text) = match text.split_once('/') {
        Some((move_count, rest)) => (Some(move_count.trim().parse().ok()?).filter(|&count| count > 0), rest),
        None => (None, text.trim_start_matches('*')),
    };
    let (duration, increment) = text.split_once('+').unwrap_or((text, "0"));
    Some(Period { move_count, duration: parse_number(duration, SECOND)?, increment: parse_number(increment, SECOND)? })
}

/// Parses a number of `unit`s. A comma is a decimal separator unless it could separate thousands.
fn parse_number(text: &str, unit: Milliseconds) -> Option<Milliseconds> {
    match text.trim().split_once(',') {
        Some((_, fraction)) if fraction.len() == 3 => None,
        _ => Milliseconds::parse_decimal(&text.trim().replace(',', "."), unit),
    }
}

/// A number in a time control in words, with the lowercase text around it up to the adjacent numbers.
struct Quantity<'a> {
    prefix: &'a str,
    number: &'a str,
    suffix: &'a str,
}

fn split_quantities(text: &str) -> Vec<Quantity<'_>> {
    let is_digit = |character: char| character.is_ascii_digit();
    let find_number = |text: &str| text.find(is_digit).unwrap_or(text.len());
    let mut quantities = Vec::new();
    let (mut prefix, mut rest) = text.split_at(find_number(text));
    while !rest.is_empty() {
        let length = rest.find(|character| !is_digit(character) && !matches!(character, '.' | ','));
        let number = rest[..length.unwrap_or(rest.len())].trim_end_matches(['.', ',']);
        let (suffix, next) = rest[number.len()..].split_at(find_number(&rest[number.len()..]));
        quantities.push(Quantity { prefix: prefix.trim(), number, suffix: suffix.trim() });
        prefix = suffix;
        rest = next;
    }
    quantities
}

impl Quantity<'_> {
    fn get_first_word(&self) -> &str {
        self.suffix.split(|character: char| !character.is_alphabetic()).next().unwrap_or_default()
    }

    fn get_unit(&self) -> Option<Milliseconds> {
        match self.get_first_word() {
            "" if self.suffix.starts_with(['"', '″', '”']) || self.suffix.starts_with("''") => Some(SECOND),
            "" if self.suffix.starts_with(['\'', '′', '’']) => Some(MINUTE),
            "s" | "seg" | "sek" | "spm" => Some(SECOND),
            "m" | "mn" => Some(MINUTE),
            "h" | "hr" | "hrs" | "std" => Some(HOUR),
            word if word.starts_with("sec") || word.starts_with("seku") || word.starts_with("segu") => Some(SECOND),
            word if word.starts_with("min") => Some(MINUTE),
            word if word.starts_with("hour") => Some(HOUR),
            word if word.starts_with("day") => Some(DAY),
            _ => None,
        }
    }

    fn is_move_count(&self) -> bool {
        let word = self.get_first_word();
        ["move", "züge", "coups", "jugadas"].iter().any(|name| word.starts_with(name))
            || self.suffix == "/"
            || self.get_unit().is_none()
                && self.prefix.len() > 1
                && self.prefix.ends_with('/')
                && !self.has_game_prefix()
    }

    /// Whether the number follows the US abbreviation for "game in" or "sudden death", which implies minutes.
    fn has_game_prefix(&self) -> bool {
        let prefix = self.prefix.trim_end_matches(['/', ' ']);
        matches!(prefix.rsplit(|character: char| !character.is_alphabetic()).next(), Some("g" | "sd" | "game"))
            || prefix.ends_with("game in")
    }

    fn is_per_move(&self) -> bool {
        ["/move", "/ move", "per move", "a move", "each move"].iter().any(|phrase| self.suffix.contains(phrase))
    }

    fn is_delay(&self) -> bool {
        self.suffix.contains("delay")
            || matches!(self.prefix.trim_end_matches(['/', ' ']).rsplit([' ', ';', ',']).next(), Some("d" | "delay"))
    }
}

/// Parses a time control such as `10 min + 5 sec/move`, `90'/40+30'+30"`, `G/90+30` or `3 days per move`.
fn parse_words(text: &str) -> Option<Vec<Period>> {
    let text = text.to_lowercase();
    let mut periods: Vec<Period> = Vec::new();
    let mut pending_move_count = None;
    let mut previous_unit = None;
    for quantity in split_quantities(&text) {
        let unit = quantity.get_unit().or(quantity.has_game_prefix().then_some(MINUTE));
        if quantity.is_delay() || quantity.prefix.ends_with("move") && unit.is_none() && !periods.is_empty() {
            // A delay is no increment, and the number in "from move 1" is no duration.
        } else if quantity.is_move_count() {
            let move_count = Some(quantity.number.parse().ok().filter(|&count| count > 0)?);
            let is_postfix = quantity.suffix != "/" && !quantity.suffix.ends_with(" in");
            match periods.last_mut().filter(|period| is_postfix && period.move_count.is_none()) {
                Some(period) => period.move_count = move_count,
                None => pending_move_count = move_count,
            }
        } else if unit.is_none_or(|unit| unit == SECOND) && pending_move_count.is_none() && !periods.is_empty() {
            let increment = parse_number(quantity.number, SECOND)?;
            let periods_without_increment = periods.iter_mut().filter(|period| period.increment.0 == 0);
            periods_without_increment.for_each(|period| period.increment = increment);
        } else {
            // The US notation `40/120` is in minutes.
            let duration = parse_number(quantity.number, unit.or(pending_move_count.and(Some(MINUTE)))?)?;
            let continues_hours =
                previous_unit == Some(HOUR) && unit == Some(MINUTE) && !quantity.prefix.contains(['+', ',', ':', ' ']);
            match periods.last_mut().filter(|_| continues_hours) {
                Some(period) => period.duration = Milliseconds(period.duration.0 + duration.0).min(Milliseconds::MAX),
                None => {
                    let move_count =
                        pending_move_count.take().or((periods.is_empty() && quantity.is_per_move()).then_some(1));
                    periods.push(Period { move_count, duration, ..Period::default() });
                }
            }
        }
        previous_unit = unit;
    }
    Some(periods).filter(|periods| !periods.is_empty())
}
