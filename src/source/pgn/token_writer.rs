//! Formats the tokens of movetext, and wraps its lines.

use std::fmt::NumBuffer;

use shakmaty::{Role, san::San};

use super::commands::{RecordedValues, Score};
use crate::game::{Chessboard, GameResult, Milliseconds};

/// The PGN standard limits lines to fewer than 80 characters. A comment is never wrapped, since that would change it.
const LINE_WIDTH: usize = 79;

/// Writes tokens with line wrapping. The space after a token becomes a line break if the next exceeds `LINE_WIDTH`.
pub(super) struct TokenWriter<'a> {
    output: &'a mut Vec<u8>,
    line_start: usize,
    /// Whether the next move needs a move number even if it is Black's.
    needs_move_number: bool,
    /// The number of opening parentheses that belong in front of the next token.
    pending_parenthesis_count: usize,
}

impl TokenWriter<'_> {
    pub(super) fn new(output: &mut Vec<u8>) -> TokenWriter<'_> {
        TokenWriter { line_start: output.len(), output, needs_move_number: true, pending_parenthesis_count: 0 }
    }

    #[inline(always)]
    fn write_token(&mut self, write: impl FnOnce(&mut Vec<u8>)) {
        let start = self.output.len();
        if self.pending_parenthesis_count > 0 {
            self.output.resize(start + std::mem::take(&mut self.pending_parenthesis_count), b'(');
        }
        write(self.output);
        if self.output.len() - self.line_start > LINE_WIDTH && start > self.line_start {
            self.output[start - 1] = b'\n';
            self.line_start = start;
        }
        self.output.push(b' ');
    }

    #[inline(always)]
    pub(super) fn write_ply(&mut self, board: &Chessboard, san: San, suffix: Option<u8>) {
        let has_move_number = std::mem::take(&mut self.needs_move_number) || board.turn().is_white();
        self.write_token(|output| {
            if has_move_number {
                write_number(board.fullmoves(), output);
                output.extend_from_slice(b"... ");
                if board.turn().is_white() {
                    output.truncate(output.len() - 3);
                    output.push(b' ');
                }
            }
            write_san(san, suffix, output);
        });
    }

    pub(super) fn write_nag(&mut self, code: u8) {
        self.write_token(|output| {
            output.push(b'$');
            write_number(code, output);
        });
    }

    /// Writes one comment with `values` as commands, followed by `text`. Writes nothing if all are absent.
    #[inline(always)]
    pub(super) fn write_values(&mut self, values: RecordedValues, text: Option<&str>) {
        if values.score.is_none() && values.clock.is_none() && values.move_time.is_none() && text.is_none() {
            return;
        }
        self.needs_move_number = true;
        self.write_token(|output| {
            output.push(b'{');
            values.score.into_iter().for_each(|score| write_score(score, output));
            values.clock.into_iter().for_each(|clock| write_duration(b"[%clk ", clock, output));
            values.move_time.into_iter().for_each(|move_time| write_duration(b"[%emt ", move_time, output));
            match text {
                Some(text) => {
                    output.extend_from_slice(text.replace('}', ")").replace(char::is_control, " ").as_bytes())
                }
                None => _ = output.pop(),
            }
            output.push(b'}');
        });
    }

    /// Writes a stored comment: after a `;` if `content` ends with a line break, and otherwise in braces.
    pub(super) fn write_comment(&mut self, content: &str) {
        self.needs_move_number = true;
        if let Some(line) = content.strip_suffix('\n') {
            return self.write_text(&format!("; {}\n", line.replace(char::is_control, " ")));
        }
        // A line of tags inside a comment would start the next game.
        let keeps_line_breaks =
            !content.contains('"') || !content.lines().skip(1).any(|line| line.trim_start().starts_with('['));
        let is_forbidden =
            |character: char| character.is_control() && !(keeps_line_breaks && matches!(character, '\n' | '\t'));
        self.write_text(&format!("{{{}}}", content.replace('}', ")").replace(is_forbidden, " ")));
    }

    /// Writes a token that may have line breaks.
    pub(super) fn write_text(&mut self, text: &str) {
        let (first_line, rest) = text.split_at(text.find('\n').unwrap_or(text.len()));
        self.write_token(|output| output.extend_from_slice(first_line.as_bytes()));
        if let Some(last_line_break) = rest.rfind('\n') {
            self.output.pop();
            self.line_start = self.output.len() + last_line_break + 1;
            self.output.extend_from_slice(rest.as_bytes());
            self.output.extend((!rest.ends_with('\n')).then_some(b' '));
        }
    }

    pub(super) fn open_variation(&mut self) {
        self.needs_move_number = true;
        self.pending_parenthesis_count += 1;
    }

    pub(super) fn close_variation(&mut self) {
        self.needs_move_number = true;
        if self.pending_parenthesis_count == 0 && self.output.len() - self.line_start <= LINE_WIDTH {
            self.output.pop_if(|byte| *byte == b' ');
            self.output.extend_from_slice(b") ");
        } else {
            self.write_token(|output| output.push(b')'));
        }
    }

    /// Writes `result` and the blank line that ends a game.
    pub(super) fn finish(mut self, result: GameResult) {
        self.write_token(|output| output.extend_from_slice(result.name().as_bytes()));
        self.output.pop();
        self.output.extend_from_slice(b"\n\n");
    }
}

/// Branchless: each byte is always written, and `length` advances only if that component is present.
#[inline(always)]
fn write_san(san: San, suffix: Option<u8>, output: &mut Vec<u8>) {
    let San::Normal { role, file, rank, capture, to, promotion: None } = san else {
        san.append_ascii_to(output);
        return output.extend(suffix);
    };
    let mut text = [0; 8];
    let mut length = 0;
    for (byte, is_present) in [
        (b" PNBRQK"[role as usize], role != Role::Pawn),
        (b'a' + file.map_or(0, |file| file as u8), file.is_some()),
        (b'1' + rank.map_or(0, |rank| rank as u8), rank.is_some()),
        (b'x', capture),
        (b'a' + to.file() as u8, true),
        (b'1' + to.rank() as u8, true),
        (suffix.unwrap_or(0), suffix.is_some()),
    ] {
        text[length & 7] = byte;
        length += usize::from(is_present);
    }
    output.extend_from_slice(&text);
    output.truncate(output.len() - text.len() + length);
}

#[inline]
fn write_number(number: impl Into<i64>, output: &mut Vec<u8>) {
    output.extend(number.into().format_into(&mut NumBuffer::new()).bytes());
}

fn write_two_digits(prefix: u8, number: u32, output: &mut Vec<u8>) {
    output.extend_from_slice(&[prefix, b'0' + (number / 10) as u8, b'0' + (number % 10) as u8]);
}

fn write_score(Score { evaluation, depth }: Score, output: &mut Vec<u8>) {
    output.extend_from_slice(b"[%eval ");
    if let Some(moves) = evaluation.to_mate_distance() {
        output.push(b'#');
        write_number(moves, output);
    } else {
        output.extend((evaluation.0 < 0).then_some(b'-'));
        write_number(evaluation.0.unsigned_abs() / 100, output);
        write_two_digits(b'.', (evaluation.0.unsigned_abs() % 100).into(), output);
    }
    if let Some(depth) = depth {
        output.push(b',');
        write_number(depth, output);
    }
    output.extend_from_slice(b"] ");
}

fn write_duration(command: &[u8; 6], duration: Milliseconds, output: &mut Vec<u8>) {
    let seconds = duration.to_whole_seconds();
    output.extend_from_slice(command);
    write_number(seconds / 3600, output);
    write_two_digits(b':', seconds / 60 % 60, output);
    write_two_digits(b':', seconds % 60, output);
    if duration.has_fraction() {
        output.extend_from_slice(format!(".{:03}", duration.0 % 1000).trim_end_matches('0').as_bytes());
    }
    output.extend_from_slice(b"] ");
}
