//! Reads clocks, evaluations and move times from comments.

use shakmaty::Color;

use crate::game::{CommentPart, EngineReport, Evaluation, Milliseconds, split_comment};

/// An upper bound on the length of a clock or evaluation command.
const MAX_COMMAND_BYTES: usize = 48;

/// An evaluation and its search depth.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Score {
    pub evaluation: Evaluation,
    pub depth: Option<u16>,
}

/// A command that the writer reproduces from the game's typed fields, so that its text need not be stored.
pub(super) enum PlainCommand {
    Clock(Milliseconds),
    Score(Score),
}

/// Parses the command at the start of `text`, and returns it with its length in bytes if it is plain.
#[inline]
pub(super) fn parse_plain_command(text: &[u8]) -> Option<(PlainCommand, usize)> {
    if let Some(&[hours, b':', minute_tens, minutes, b':', second_tens, seconds, b']', ..]) =
        text.strip_prefix(b"[%clk ")
    {
        let digits = [hours, minute_tens, minutes, second_tens, seconds].map(|byte| u32::from(byte.wrapping_sub(b'0')));
        if digits.into_iter().fold(0, u32::max) < 10 {
            let seconds = 3600 * digits[0] + 600 * digits[1] + 60 * digits[2] + 10 * digits[3] + digits[4];
            return Some((PlainCommand::Clock(Milliseconds::from_seconds(seconds)), 14));
        }
    }
    let length = text.iter().take(MAX_COMMAND_BYTES).position(|&byte| byte == b']')?;
    let command = text[..length].strip_prefix(b"[%")?;
    let get_arguments = |name: &[u8]| str::from_utf8(command.strip_prefix(name)?).ok().map(str::trim);
    let command = match get_arguments(b"eval") {
        Some(arguments) => PlainCommand::Score(parse_plain_score(arguments)?),
        None => PlainCommand::Clock(Milliseconds::parse_clock(get_arguments(b"clk")?)?),
    };
    Some((command, length + 1))
}

/// Parses `-0.25` or `#3`, optionally with a comma and the depth, if [`Evaluation`] holds it exactly.
#[inline]
fn parse_plain_score(arguments: &str) -> Option<Score> {
    let (score, depth) = match arguments.split_once(',') {
        Some((score, depth)) if score.contains(['.', '#']) => (score, Some(depth.parse().ok()?)),
        Some(_) => return None,
        None => (arguments, None),
    };
    let evaluation = match score.strip_prefix('#') {
        Some(moves) => Evaluation::from_mate_distance(moves.parse().ok().filter(|moves| (-511..512).contains(moves))?)?,
        None => {
            let pawns = score.parse().ok()?;
            Evaluation::from_pawns(pawns).filter(|evaluation| f64::from(evaluation.0) / 100.0 == pawns)?
        }
    };
    Some(Score { evaluation, depth })
}

/// The values that comments record for a ply.
#[derive(Clone, Copy, Default)]
pub(super) struct RecordedValues {
    pub clock: Option<Milliseconds>,
    pub score: Option<Score>,
    pub move_time: Option<Milliseconds>,
}

impl RecordedValues {
    /// Overwrites the values that `content`, a comment on a move of `mover`, records. Within it, a command takes
    /// precedence over an engine report.
    pub(super) fn read_comment(&mut self, content: &str, mover: Color) {
        for part in split_comment(content) {
            if let CommentPart::Text(text) = part
                && let Some(report) = EngineReport::parse(text)
            {
                let score = report.get_evaluation(mover).map(|evaluation| Score { evaluation, depth: report.depth });
                self.score = score.or(self.score);
                self.clock = report.clock.or(self.clock);
                self.move_time = report.move_time.or(self.move_time);
            }
        }
        for part in split_comment(content) {
            let CommentPart::Command { name, arguments } = part else { continue };
            match name {
                "clk" => self.clock = Milliseconds::parse_clock(arguments).or(self.clock),
                "clkc" => self.clock = Milliseconds::parse_decimal(arguments, Milliseconds(10)).or(self.clock),
                "emt" => self.move_time = Milliseconds::parse_clock(arguments).or(self.move_time),
                "eval" => self.score = parse_score(arguments).or(self.score),
                _ => {}
            }
        }
    }
}

/// Parses the arguments of `[%eval]`. An integer followed by a comma and a depth is in centipawns, as in ChessBase.
fn parse_score(arguments: &str) -> Option<Score> {
    let (score, rest) = arguments.split_at(arguments.find([',', '/', ' ']).unwrap_or(arguments.len()));
    let depth = rest.split([',', '/', ' ']).find(|field| !field.is_empty()).and_then(|depth| depth.parse().ok());
    let evaluation = match score.split_once(['#', 'M']) {
        Some(("" | "+", moves)) => Evaluation::from_mate_distance(moves.parse().ok()?),
        Some(("-", moves)) => Evaluation::from_mate_distance(moves.parse::<i16>().ok()?.checked_neg()?),
        Some(_) => None,
        None => match score.parse() {
            Ok(centipawns) if depth.is_some() && rest.trim_start().starts_with(',') => {
                decode_chessbase_score(centipawns)
            }
            _ => Evaluation::from_pawns(score.parse().ok()?),
        },
    };
    Some(Score { evaluation: evaluation?, depth })
}

/// Converts a ChessBase score. A mate is 30,000 or 32,767 minus its distance in plies, and 32,767 itself is no score.
fn decode_chessbase_score(centipawns: i32) -> Option<Evaluation> {
    let ply_count = match centipawns.unsigned_abs() {
        magnitude @ 29_000..=30_000 => 30_000 - magnitude,
        magnitude @ 32_000..=32_767 => 32_767 - magnitude,
        _ => return Evaluation::from_pawns(f64::from(centipawns) / 100.0),
    };
    Evaluation::from_mate_distance(ply_count.div_ceil(2) as i16 * centipawns.signum() as i16)
}

/// Returns the evaluation after each of `ply_count` plies that the first `[%evp first_ply,last_ply,scores…]` in
/// `contents` gives. The result is empty if there is no such command.
pub(super) fn read_evaluation_profile<'a>(
    contents: impl Iterator<Item = &'a str>,
    ply_count: usize,
) -> Vec<Option<Evaluation>> {
    let mut parts = contents.filter(|content| content.contains("[%evp")).flat_map(split_comment);
    let arguments = parts.find_map(|part| match part {
        CommentPart::Command { name: "evp", arguments } => Some(arguments),
        _ => None,
    });
    // ChessBase wraps lines anywhere, even after a minus sign.
    let arguments = arguments.unwrap_or_default().replace(char::is_whitespace, "");
    let mut fields = arguments.split(',');
    let mut parse_ply = || fields.next()?.parse::<usize>().ok();
    let Some((first_ply, last_ply)) = parse_ply().zip(parse_ply()) else { return Vec::new() };
    let mut profile = vec![None; ply_count];
    for (ply, field) in (first_ply..=last_ply.min(ply_count)).zip(fields).filter(|&(ply, _)| ply > 0) {
        profile[ply - 1] = field.parse().ok().and_then(decode_chessbase_score);
    }
    profile
}
