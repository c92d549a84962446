//! Parses the comments that engine match runners write: cutechess, fastchess, XBoard, Arena and TCEC.

use shakmaty::Color;

use super::{Evaluation, Milliseconds};

/// The values at the start of an engine match comment.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct EngineReport<'a> {
    score: Option<Score>,
    is_from_white_side: bool,
    pub depth: Option<u16>,
    pub move_time: Option<Milliseconds>,
    pub clock: Option<Milliseconds>,
    /// The text after the values, such as the reason for an adjudication.
    pub remaining_text: &'a str,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Score {
    Pawns(f64),
    /// The signed number of plies to mate, counted from before the commented move.
    MatePlies(i16),
}

impl<'a> EngineReport<'a> {
    /// Parses `+0.31/18 1.2s`, optionally followed by `key=value` fields, or such fields alone. Returns `None` if
    /// `text` starts with neither.
    pub(crate) fn parse(text: &'a str) -> Option<EngineReport<'a>> {
        let mut report = EngineReport { remaining_text: text, ..EngineReport::default() };
        let has_score = report.parse_score_and_time().is_some();
        let field_count = std::iter::from_fn(|| report.parse_field()).count();
        let has_values = report.score.is_some() || report.move_time.is_some();
        (has_score || field_count > 1 && has_values).then_some(report)
    }

    /// Returns the score from White's side, for a comment on a move of `mover`.
    pub(crate) fn get_evaluation(&self, mover: Color) -> Option<Evaluation> {
        let sign = if self.is_from_white_side { 1 } else { mover.fold_wb(1, -1) };
        match self.score? {
            Score::Pawns(pawns) => Evaluation::from_pawns(pawns * f64::from(sign)),
            Score::MatePlies(ply_count) => Evaluation::from_mate_distance(ply_count / 2 * sign),
        }
    }

    fn parse_score_and_time(&mut self) -> Option<()> {
        // Arena writes the principal variation first, in parentheses.
        let after_variation = self.remaining_text.strip_prefix('(').and_then(|text| text.split_once(") "));
        let (word, rest) = split_word(after_variation.map_or(self.remaining_text, |(_, rest)| rest));
        let Some((score, depth)) = word.split_once('/') else {
            // cutechess omits the score if the engine reported none.
            let is_decade = word.len() == 5 && !word.contains('.');
            self.move_time = Some(parse_time_with_unit(word).filter(|_| rest.is_empty() && !is_decade)?);
            self.remaining_text = rest;
            return Some(());
        };
        // A bare integer would also match a score such as 7/9.
        let score = parse_score(score).filter(|_| {
            score.starts_with(['+', '-', 'M']) || score.split_once('.').is_some_and(|(_, fraction)| fraction.len() > 1)
        })?;
        self.depth = Some(depth.parse().ok()?);
        self.score = Some(score);
        let (word, after_time) = split_word(rest);
        self.move_time =
            parse_time_with_unit(word).or_else(|| Milliseconds::parse_clock(word).filter(|_| !word.ends_with('.')));
        self.remaining_text = if self.move_time.is_some() { after_time } else { rest };
        Some(())
    }

    /// Consumes one `key=value` field.
    fn parse_field(&mut self) -> Option<()> {
        let key_length = self.remaining_text.find(|character: char| !character.is_ascii_alphanumeric())?;
        let (key, rest) = self.remaining_text.split_at(key_length);
        let rest = rest.strip_prefix('=').filter(|_| !key.is_empty())?;
        let (value, rest) = rest.split_once(',').unwrap_or((rest, ""));
        let value = value.trim();
        let parse_time = || match value.contains(':') {
            true => Milliseconds::parse_clock(value),
            false => parse_time_with_unit(value).or_else(|| Milliseconds::parse_decimal(value, Milliseconds(1))),
        };
        match key {
            "d" => self.depth = value.parse().ok(),
            "mt" => self.move_time = parse_time(),
            "tl" => self.clock = parse_time(),
            "wv" | "ev" if !self.is_from_white_side => {
                self.score = parse_score(value);
                self.is_from_white_side = key == "wv";
            }
            _ => {}
        }
        self.remaining_text = rest.trim_start();
        Some(())
    }
}

/// Splits `text` at its first whitespace or comma, and removes those characters.
fn split_word(text: &str) -> (&str, &str) {
    let is_separator = |character: char| character.is_whitespace() || character == ',';
    let (word, rest) = text.split_once(is_separator).unwrap_or((text, ""));
    (word, rest.trim_start_matches(is_separator))
}

fn parse_score(text: &str) -> Option<Score> {
    let magnitude = text.strip_prefix(['+', '-']).unwrap_or(text);
    let sign = if text.starts_with('-') { -1 } else { 1 };
    match magnitude.strip_prefix('M') {
        Some(ply_count) => {
            Some(Score::MatePlies(ply_count.trim_start_matches('#').parse::<i16>().ok()?.checked_mul(sign)?))
        }
        None => text.parse().ok().filter(|pawns: &f64| pawns.is_finite()).map(Score::Pawns),
    }
}

fn parse_time_with_unit(text: &str) -> Option<Milliseconds> {
    match text.strip_suffix("ms") {
        Some(number) => Milliseconds::parse_decimal(number, Milliseconds(1)),
        None => Milliseconds::parse_decimal(text.strip_suffix('s')?, Milliseconds::from_seconds(1)),
    }
}
