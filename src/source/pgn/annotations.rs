//! Parses comments, NAGs and free text, and attaches them to the last ply of the current line.

use memchr::memchr2;

use super::commands::{self, PlainCommand, RecordedValues, Score};
use super::parser::Parser;
use super::{MAX_COMMENT_BYTES, boundaries, lines, tokens};
use crate::game::{Comment, Milliseconds, Nag};

/// The symbols that stand for a NAG, with its code.
const NAG_SYMBOLS: [(&str, u8); 16] = [
    ("□", 7),
    ("=", 10),
    ("∞", 13),
    ("+=", 14),
    ("+/=", 14),
    ("⩲", 14),
    ("=+", 15),
    ("=/+", 15),
    ("⩱", 15),
    ("+/-", 16),
    ("±", 16),
    ("-/+", 17),
    ("∓", 17),
    ("+-", 18),
    ("-+", 19),
    ("N", 146),
];

impl Parser<'_> {
    /// Parses the comment that starts at `self.offset`. Its text is stored unless it has only plain commands.
    #[inline]
    pub(super) fn parse_comment(&mut self) {
        let text = self.text;
        let mut offset = self.offset + 1;
        while let Some(ply_index) = self.game.plies.len().checked_sub(1) {
            match text.get(offset) {
                Some(b'}') if offset - self.offset < MAX_COMMENT_BYTES => {
                    self.offset = offset + 1;
                    return;
                }
                Some(..=b' ') => offset += 1,
                Some(b'[') if let Some((command, length)) = commands::parse_plain_command(&text[offset..]) => {
                    match command {
                        PlainCommand::Clock(clock) => self.set_clock(ply_index, clock),
                        PlainCommand::Score(score) => self.set_score(ply_index, score),
                    }
                    offset += length;
                }
                _ => break,
            }
        }
        self.parse_text_comment();
    }

    #[inline(never)]
    fn parse_text_comment(&mut self) {
        let content = self.skip_comment();
        let content = self.decode_text(content);
        self.add_comment(content);
    }

    /// Parses the `;` comment that starts at `self.offset`.
    pub(super) fn parse_line_comment(&mut self) {
        let start = self.offset + 1;
        self.skip_line();
        self.validate_comment_length(start);
        let content = self.decode_text(&self.text[start..self.offset]);
        if !content.is_empty() {
            self.add_comment(content + "\n");
        }
    }

    /// Stores the text from `start` to `self.offset`, which is neither a move nor a comment, as a comment. Adjacent words
    /// form one comment.
    pub(super) fn add_free_text(&mut self, start: usize) {
        let content = self.decode_text(&self.text[start..self.offset]).replace('}', ")");
        let adjacent_start =
            self.find_adjacent_free_text(start).filter(|&first| self.offset - first < MAX_COMMENT_BYTES / 4);
        self.movetext.free_text = Some(adjacent_start.unwrap_or(start)..self.offset);
        let ply_count = self.game.plies.len();
        let comments = &mut self.game.annotations.main_line.comments;
        match comments.last_mut().filter(|_| adjacent_start.is_some()) {
            Some(last) => last.content.extend([" ", &content]),
            None => comments.push(Comment { ply_count, content }),
        }
    }

    /// Returns the start of the free text that only blanks separate from `offset`.
    fn find_adjacent_free_text(&self, offset: usize) -> Option<usize> {
        let range = self.movetext.free_text.as_ref()?;
        (tokens::skip_blanks(self.text, range.end) == offset).then_some(range.start)
    }

    /// Removes the comment of the free text that only blanks separate from `offset`, and returns the text's start.
    pub(super) fn remove_adjacent_free_text(&mut self, offset: usize) -> Option<usize> {
        let start = self.find_adjacent_free_text(offset)?;
        self.game.annotations.main_line.comments.pop();
        Some(start)
    }

    fn add_comment(&mut self, content: String) {
        let ply_count = self.game.plies.len();
        if let Some(ply_index) = ply_count.checked_sub(1) {
            let mut values = RecordedValues::default();
            values.read_comment(&content, self.game.turn_at(self.get_branch_ply() + ply_index));
            values.clock.into_iter().for_each(|clock| self.set_clock(ply_index, clock));
            values.score.into_iter().for_each(|score| self.set_score(ply_index, score));
            if let Some(move_time) = values.move_time {
                set_series_value(&mut self.game.annotations.main_line.move_times, ply_index, move_time);
            }
        }
        if !content.is_empty() {
            self.game.annotations.main_line.comments.push(Comment { ply_count, content });
        }
    }

    #[inline]
    fn set_clock(&mut self, ply_index: usize, clock: Milliseconds) {
        set_series_value(&mut self.game.clocks, ply_index, clock.to_whole_seconds());
        let fraction = clock.has_fraction().then_some((clock.0 % 1000) as u16);
        replace_last_value(&mut self.game.annotations.main_line.clock_fractions, ply_index, fraction);
    }

    #[inline]
    fn set_score(&mut self, ply_index: usize, score: Score) {
        set_series_value(&mut self.game.evaluations, ply_index, score.evaluation);
        replace_last_value(&mut self.game.annotations.main_line.depths, ply_index, score.depth);
    }

    /// Fills in the evaluations that only a `[%evp]` command of the main line gives.
    pub(super) fn apply_evaluation_profile(&mut self) {
        let game = &mut self.game;
        let contents = game.annotations.main_line.comments.iter().map(|comment| comment.content.as_str());
        for (ply_index, evaluation) in
            commands::read_evaluation_profile(contents, game.plies.len()).into_iter().enumerate()
        {
            if let Some(evaluation) = game.evaluations.get(ply_index).copied().flatten().or(evaluation) {
                set_series_value(&mut game.evaluations, ply_index, evaluation);
            }
        }
    }

    /// Parses the `$n` at `self.offset`. A number above 255 is no NAG, and is kept as free text.
    pub(super) fn parse_numeric_nag(&mut self) {
        let start = self.offset;
        self.offset += 1 + self.count_digits(start + 1);
        match str::from_utf8(&self.text[start + 1..self.offset]).unwrap_or_default() {
            "" => {}
            digits if let Ok(code) = digits.parse() => self.add_nag(code),
            _ => self.add_free_text(start),
        }
    }

    /// Parses the move mark, such as `!?`, at `self.offset`.
    pub(super) fn parse_mark(&mut self) {
        let rest = &self.text[self.offset..];
        let mark = &rest[..1 + usize::from(matches!(rest.get(1), Some(b'!' | b'?')))];
        self.offset += mark.len();
        if let Some(mark_index) = Nag::MARKS.iter().position(|candidate| candidate.as_bytes() == mark) {
            self.add_nag(mark_index as u8 + 1);
        }
    }

    /// Parses a symbol such as `+/-` if one stands alone at `self.offset` after a move. Returns whether it did.
    pub(super) fn parse_nag_symbol(&mut self) -> bool {
        let (before, rest) = self.text.split_at(self.offset);
        let is_whole_word = |&&(symbol, _): &&(&str, u8)| {
            rest.strip_prefix(symbol.as_bytes()).is_some_and(|after| matches!(after, [] | [..=b' ' | b')' | b'{', ..]))
        };
        let is_after_move = !self.game.plies.is_empty() && matches!(before.last(), Some(..=b' ' | b'!' | b'?'));
        let Some(&(symbol, code)) = NAG_SYMBOLS.iter().take_while(|_| is_after_move).find(is_whole_word) else {
            return false;
        };
        self.offset += symbol.len();
        self.add_nag(code);
        true
    }

    fn add_nag(&mut self, code: u8) {
        self.game.annotations.main_line.nags.push(Nag { ply_count: self.game.plies.len(), code });
    }
}

impl<'a> Parser<'a> {
    /// Skips the comment that starts at `self.offset`, and returns its content.
    pub(super) fn skip_comment(&mut self) -> &'a [u8] {
        let text = self.text;
        let start = self.offset + 1;
        let mut end = start;
        loop {
            end = memchr2(b'}', b'[', &text[end..]).map_or(text.len(), |length| end + length);
            if text.get(end) != Some(&b'[') || boundaries::is_comment_terminator(text, end) {
                break;
            }
            end += 1;
        }
        self.offset = end + usize::from(text.get(end) == Some(&b'}'));
        self.validate_comment_length(start - 1);
        &text[start..end]
    }

    pub(super) fn skip_line(&mut self) {
        self.offset = lines::find_line_end(self.text, self.offset);
    }

    fn validate_comment_length(&mut self, start: usize) {
        if self.offset - start > MAX_COMMENT_BYTES {
            self.record_error(start, || format!("a comment exceeds the limit of {MAX_COMMENT_BYTES} bytes"));
        }
    }
}

/// Sets `values[ply_index]` to `value`, extending `values` with `None` as needed.
#[inline]
fn set_series_value<T: Copy>(values: &mut Vec<Option<T>>, ply_index: usize, value: T) {
    while values.len() <= ply_index {
        values.push(None);
    }
    values[ply_index] = Some(value);
}

/// Sets or clears the value of the last ply, which is at `ply_index`, so that `values` does not end with `None`.
#[inline]
fn replace_last_value<T: Copy>(values: &mut Vec<Option<T>>, ply_index: usize, value: Option<T>) {
    match value {
        Some(value) => set_series_value(values, ply_index, value),
        None if values.len() > ply_index => {
            values.truncate(ply_index);
            while values.pop_if(|value| value.is_none()).is_some() {}
        }
        None => {}
    }
}
