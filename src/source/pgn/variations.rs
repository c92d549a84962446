//! Opens and closes variations, and collects the remainder of a truncated line.

use std::{borrow::Cow, mem};

use super::MAX_NESTING;
use super::movetext_state::{BranchPoint, SuspendedLine};
use super::parser::Parser;
use crate::game::{Chessboard, Variation};
use crate::source::WarningKind;

impl Parser<'_> {
    /// Returns the number of plies from the start of the game to the start of the current line.
    pub(super) fn get_branch_ply(&self) -> usize {
        let open_line = self.movetext.suspended_lines.last();
        open_line.map_or(0, |line| self.game.annotations.variations[line.variation_index].branch_ply)
    }

    /// Returns the number of open parentheses.
    pub(super) fn get_nesting_depth(&self) -> usize {
        self.movetext.suspended_lines.len() + self.movetext.skipped_depth
    }

    /// Whether moves are replayed and annotations are stored. After an error, or in a remainder, they are skipped.
    #[inline]
    pub(super) fn is_replaying(&self) -> bool {
        self.error.is_none() && self.movetext.remainder.is_none()
    }

    /// Handles the `(` at `self.offset`, which starts an alternative to the current line's last ply.
    pub(super) fn open_variation(&mut self, board: &mut Chessboard) {
        let offset = self.offset;
        self.offset += 1;
        if self.get_nesting_depth() >= MAX_NESTING {
            self.record_error(offset, || format!("variations exceed the nesting limit of {MAX_NESTING}"));
        }
        if !self.is_replaying() {
            self.movetext.skipped_depth += 1;
            return;
        }
        let create_start =
            || Box::new(BranchPoint { board: Chessboard::new(self.game.start.as_ref()), played_count: 0 });
        let mut branch_point = self.movetext.branch_point.take().unwrap_or_else(create_start);
        let shared_count = self.game.plies.len().saturating_sub(1);
        self.game.plies[branch_point.played_count..shared_count]
            .iter()
            .for_each(|&ply| branch_point.board.apply_ply(ply));
        branch_point.played_count = shared_count;
        let parent = self.movetext.suspended_lines.last().map(|line| line.variation_index);
        let branch_ply = self.get_branch_ply() + shared_count;
        let variation_index = self.game.annotations.variations.len();
        self.game.annotations.variations.push(Variation { parent, branch_ply, ..Variation::default() });
        let mut contents = Variation::default();
        self.swap_current_line(&mut contents);
        let board = mem::replace(board, branch_point.board.clone());
        self.movetext.branch_point = Some(Box::new(BranchPoint { board: branch_point.board.clone(), played_count: 0 }));
        self.movetext.suspended_lines.push(SuspendedLine { contents, board, branch_point, variation_index, offset });
    }

    /// Ends the current line, and resumes the one around it. Does nothing in the main line.
    pub(super) fn close_variation(&mut self, board: &mut Chessboard) {
        let Some(mut line) = self.movetext.suspended_lines.pop() else { return };
        self.finish_remainder();
        self.swap_current_line(&mut line.contents);
        let variations = &mut self.game.annotations.variations;
        let Variation { parent, branch_ply, .. } = variations[line.variation_index];
        variations[line.variation_index] =
            Variation { parent, branch_ply, ending: board.compute_ending(), ..line.contents };
        if variations.len() == line.variation_index + 1 {
            variations.pop_if(|variation| variation.plies.is_empty() && variation.annotations.is_empty());
        }
        *board = line.board;
        self.movetext.branch_point = Some(line.branch_point);
    }

    /// Closes all lines at the end of the movetext.
    pub(super) fn close_all_lines(&mut self, board: &mut Chessboard) {
        if let Some(line) = self.movetext.suspended_lines.first() {
            self.record_warning(line.offset, WarningKind::UnclosedVariation, "a variation is not closed".to_owned());
        }
        while !self.movetext.suspended_lines.is_empty() {
            self.close_variation(board);
        }
        self.finish_remainder();
    }

    fn swap_current_line(&mut self, line: &mut Variation) {
        mem::swap(&mut self.game.plies, &mut line.plies);
        mem::swap(&mut self.game.clocks, &mut line.clocks);
        mem::swap(&mut self.game.evaluations, &mut line.evaluations);
        mem::swap(&mut self.game.annotations.main_line, &mut line.annotations);
    }

    /// Ends the replay of the current line at the move from `start` to `self.offset`.
    pub(super) fn truncate_line(&mut self, start: usize, cause: String) {
        if self.movetext.suspended_lines.is_empty() {
            self.record_warning(start, WarningKind::Truncated, cause);
        }
        let include_number = |text, offset| find_move_number_before(text, offset).unwrap_or(offset);
        let number_start = include_number(self.text, start);
        // A word that resembles a move does not split a sentence.
        let text_start = self.remove_adjacent_free_text(number_start).map(|offset| include_number(self.text, offset));
        self.movetext.remainder = Some(String::new());
        self.extend_remainder(&self.text[text_start.unwrap_or(number_start)..start]);
        self.extend_remainder(&self.text[start..self.offset]);
    }

    /// Appends `bytes` to the remainder, if the current line is truncated.
    pub(super) fn extend_remainder(&mut self, bytes: &[u8]) {
        let decode_padded = || {
            let text = self.decode_text(bytes);
            let needs_space = text.is_empty() || bytes.last().is_some_and(u8::is_ascii_whitespace);
            Cow::from(text + if needs_space { " " } else { "" })
        };
        let text = str::from_utf8(bytes).map_or_else(|_| decode_padded(), Cow::from);
        self.movetext.remainder.iter_mut().for_each(|remainder| remainder.push_str(&text));
    }

    #[inline]
    fn finish_remainder(&mut self) {
        let Some(text) = self.movetext.remainder.take() else { return };
        // A `;` comment, or a quote left open inside brackets, extends to the line break, so that is retained.
        let last_line = text.trim_ascii_end().rsplit(['\n', '\r']).next().unwrap_or_default();
        let needs_line_break = last_line.contains(';') || last_line.contains('[') && last_line.contains('"');
        let line_break = if needs_line_break { "\n" } else { "" };
        let parentheses = ")".repeat(mem::take(&mut self.movetext.skipped_depth));
        self.game.annotations.main_line.remainder = self.decode_text(text.as_bytes()) + line_break + &parentheses;
    }
}

/// Returns the offset of the move number, such as `12...`, that directly precedes `offset`.
pub(super) fn find_move_number_before(text: &[u8], offset: usize) -> Option<usize> {
    let before = text[..offset].trim_ascii_end().strip_suffix(b".")?;
    let digits_end = before.iter().rposition(|byte| !matches!(byte, b'.' | b' '))? + 1;
    let start = before[..digits_end].iter().rposition(|byte| !byte.is_ascii_digit()).map_or(0, |index| index + 1);
    (start < digits_end && !before[..start].last().is_some_and(u8::is_ascii_alphabetic)).then_some(start)
}
