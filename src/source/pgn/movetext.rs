//! Parses the movetext of a game, up to its result or the start of the next game.

use shakmaty::Role;

use super::languages::{self, DUTCH, LANGUAGES, Language};
use super::movetext_state::MovetextState;
use super::parser::Parser;
use super::variations::find_move_number_before;
use super::{boundaries, lines, san, tag_pair, tokens};
use crate::game::{Chessboard, GameResult, MAX_PLIES, Ply, format_ply_limit_error, parse_result, quote_for_message};

/// Whether the movetext continues after an element.
#[derive(PartialEq, Eq)]
enum ParseState {
    Continue,
    /// The game ends with its result, which comments may follow.
    Result,
    End,
}

impl Parser<'_> {
    /// Parses the movetext at `self.offset`, in the language in which the most plies of its main line are legal.
    pub(super) fn parse_movetext(&mut self) {
        let start = self.offset;
        let warning_count = self.warnings.len();
        let leading_comment_count = self.game.annotations.main_line.comments.len();
        self.parse_in_language(None);
        if !self.movetext.has_foreign_letter || self.error.is_some() {
            return;
        }
        let english_ply_count = self.game.plies.len();
        let pawn_move_count = self.game.plies.iter().filter(|ply| ply.decode_action().role == Role::Pawn).count();
        // `Pf3` is often legal for a pawn too, but a game that gives pawns a letter does so throughout.
        let prefers_dutch = (1..pawn_move_count).contains(&self.movetext.pawn_letter_count);
        if !self.game.is_truncated() && !prefers_dutch {
            return;
        }
        let leading_comments = self.game.annotations.main_line.comments[..leading_comment_count].to_vec();
        let mut parse_again = |language| {
            self.offset = start;
            self.error = None;
            self.warnings.truncate(warning_count);
            self.game.plies.clear();
            self.game.clocks.clear();
            self.game.evaluations.clear();
            self.game.annotations.variations.clear();
            self.game.annotations.main_line = Default::default();
            self.game.annotations.main_line.comments.clone_from(&leading_comments);
            self.parse_in_language(language);
            // Without a letter of its own, a language would only reinterpret an illegal English move.
            if self.movetext.has_played_foreign_letter { self.game.plies.len() } else { 0 }
        };
        let mut best_language = None;
        let mut best_ply_count = english_ply_count;
        for language in LANGUAGES {
            let ply_count = parse_again(Some(language));
            let wins_tie = prefers_dutch && language == DUTCH && best_language.is_none();
            if ply_count > best_ply_count || ply_count == best_ply_count && wins_tie {
                best_language = Some(language);
                best_ply_count = ply_count;
            }
        }
        parse_again(best_language);
    }

    fn parse_in_language(&mut self, language: Option<Language>) {
        self.movetext = MovetextState { language, ..MovetextState::default() };
        let mut board = Chessboard::new(self.game.start.as_ref());
        let start = self.offset;
        let mut state = ParseState::Continue;
        while state == ParseState::Continue {
            state = self.parse_next_element(&mut board, start);
        }
        if state == ParseState::Result {
            self.parse_trailing_comments(&mut board);
        }
        self.close_all_lines(&mut board);
        self.game.ending = board.compute_ending();
        if !self.game.annotations.main_line.comments.is_empty() {
            self.apply_evaluation_profile();
        }
    }

    /// Parses the comments that follow the result before any blank line.
    #[inline]
    fn parse_trailing_comments(&mut self, board: &mut Chessboard) {
        loop {
            let next_offset = self.text.len() - self.text[self.offset..].trim_ascii_start().len();
            if self.text.get(next_offset) != Some(&b'{') || lines::scan_whitespace_before(self.text, next_offset).1 > 1
            {
                return;
            }
            self.offset = next_offset;
            self.parse_element(board, next_offset);
        }
    }

    /// Fast path: parses moves, move numbers and comments for as long as they are in export format.
    #[inline(always)]
    fn parse_export_format(&mut self, board: &mut Chessboard) {
        let text = self.text;
        let mut offset = self.offset;
        while let Some(&bytes) = text.get(offset..).and_then(<[u8]>::first_chunk::<8>) {
            if bytes[0] >= b'A' && bytes[0] != b'{' {
                let Some((ply, length)) = san::play_simple_san(board, bytes) else { break };
                self.game.plies.push(ply);
                offset += length + usize::from(bytes[length & 7] == b'+');
                offset += usize::from(text.get(offset).is_some_and(|&byte| byte <= b' '));
            } else if let Some(length) = match_move_number(bytes) {
                offset += length;
            } else if bytes[0] <= b' ' {
                offset += 1;
            } else if bytes[0] == b'{' {
                self.offset = offset;
                self.parse_comment();
                offset = self.offset + usize::from(text.get(self.offset) == Some(&b' '));
            } else {
                break;
            }
        }
        self.offset = offset;
    }

    /// Runs the fast path, then parses one element that the fast path does not handle.
    fn parse_next_element(&mut self, board: &mut Chessboard, movetext_start: usize) -> ParseState {
        if self.is_replaying() && self.movetext.language.is_none() {
            self.parse_export_format(board);
        }
        if self.get_branch_ply() + self.game.plies.len() > MAX_PLIES {
            self.record_error(self.offset, format_ply_limit_error);
        }
        self.parse_element(board, movetext_start)
    }

    /// Parses one element, and appends its text to the remainder if the current line is truncated.
    fn parse_element(&mut self, board: &mut Chessboard, movetext_start: usize) -> ParseState {
        let start = self.offset;
        let Some((character, length)) = tokens::decode_normalized_char(self.text, start) else {
            return ParseState::End;
        };
        let is_replaying = self.is_replaying();
        let is_in_remainder = self.movetext.remainder.is_some();
        let is_main_line = self.get_nesting_depth() == 0;
        let mut state = ParseState::Continue;
        match character {
            _ if is_main_line && self.skip_nonstandard_result() => return ParseState::Result,
            '{' if is_replaying => self.parse_comment(),
            '{' => {
                let content = self.skip_comment();
                self.extend_remainder(&[b"{", content, b"}"].concat());
                return ParseState::Continue;
            }
            ';' if is_replaying => self.parse_line_comment(),
            ';' => self.skip_line(),
            '%' if lines::is_line_start(self.text, start) => {
                self.skip_line();
                return ParseState::Continue;
            }
            '(' => self.open_variation(board),
            ')' if self.movetext.skipped_depth > 0 => {
                self.offset += 1;
                self.movetext.skipped_depth -= 1;
            }
            ')' if !is_main_line => {
                self.offset += 1;
                self.close_variation(board);
                return ParseState::Continue;
            }
            '[' => state = self.parse_bracket(),
            '$' if is_replaying => self.parse_numeric_nag(),
            '!' | '?' if is_replaying => self.parse_mark(),
            '+' | '-' | '=' | '\u{80}'.. if is_replaying && self.parse_nag_symbol() => {}
            '*' if is_main_line => {
                self.offset += 1;
                return ParseState::Result;
            }
            _ if tokens::is_ignorable(character) || matches!(character, '%' | '$' | '*') => self.offset += length,
            '1' if is_main_line && start > movetext_start && self.is_untagged_game_start() => return ParseState::End,
            _ => state = self.parse_token(board),
        }
        if is_in_remainder && state == ParseState::Continue {
            self.extend_remainder(&self.text[start..self.offset]);
            // An open bracket would swallow the result that an export appends.
            if character == '[' && self.text[self.offset - 1] != b']' {
                self.extend_remainder(b"]");
            }
        }
        state
    }

    /// Skips the value of the `Result` tag, if it is one such as `0-0` or `+/-` and ends the movetext here.
    #[inline]
    fn skip_nonstandard_result(&mut self) -> bool {
        let end = self.offset + self.nonstandard_result.len();
        let is_result = end > self.offset
            && self.text[self.offset..].starts_with(self.nonstandard_result)
            && !matches!(self.text[..self.offset].last(), Some(b'-'))
            && self.is_movetext_end(end);
        if is_result {
            self.offset = end;
        }
        is_result
    }

    /// Whether at most one comment lies between `offset` and the next game or the end of the text.
    fn is_movetext_end(&self, offset: usize) -> bool {
        let mut rest = self.text[offset..].trim_ascii_start();
        if let Some(comment) = rest.strip_prefix(b"{") {
            rest = memchr::memchr2(b'}', b'{', comment).map_or(&[], |length| comment[length + 1..].trim_ascii_start());
        }
        rest.is_empty() || rest[0] == b'[' && tag_pair::is_game_start(self.text, self.text.len() - rest.len())
    }

    /// Whether a line starts here with White's first move of a new game, as in a file without tags or results.
    fn is_untagged_game_start(&self) -> bool {
        let ply_count = if self.is_replaying() { self.game.plies.len() } else { 2 };
        let peek_after_dot =
            || tokens::decode_normalized_char(self.text, tokens::skip_blanks(self.text, self.offset + 2));
        self.text[self.offset..].starts_with(b"1.")
            && ply_count > 0
            && peek_after_dot().is_some_and(|(character, _)| character.is_alphabetic())
            && lines::scan_whitespace_before(self.text, self.offset).1 > u64::from(ply_count == 1)
    }

    /// Handles a `[`. A tag starts the next game, and any other bracketed text is free text.
    fn parse_bracket(&mut self) -> ParseState {
        let start = self.offset;
        let starts_game = match self.get_nesting_depth() {
            0 => tag_pair::is_game_start(self.text, start),
            _ => boundaries::is_comment_terminator(self.text, start),
        };
        if starts_game {
            return ParseState::End;
        }
        let rest = &self.text[start..];
        if self.get_nesting_depth() > 0 {
            let length =
                rest[1..].iter().position(|byte| b"[](){\n\r".contains(byte)).map_or(rest.len(), |index| index + 1);
            self.offset += length + usize::from(rest.get(length) == Some(&b']'));
        } else {
            let end = start + memchr::memchr3(b']', b'\n', b'\r', rest).unwrap_or(rest.len());
            let tag_end =
                tag_pair::parse_tag_pair(self.text, start).map(|pair| pair.end).filter(|&tag_end| tag_end > end + 1);
            if tag_end.is_some() {
                self.record_error(start, || "a quote inside brackets is not closed".to_owned());
            }
            self.offset = tag_end.unwrap_or(end + usize::from(self.text.get(end) == Some(&b']')));
        }
        if self.is_replaying() {
            self.add_free_text(start);
        }
        ParseState::Continue
    }

    /// Parses a result, a move number, a move or free text.
    fn parse_token(&mut self, board: &mut Chessboard) -> ParseState {
        let start = self.offset;
        let digit_count = self.count_digits(start);
        if digit_count > 0 && self.text[start] != b'0' && self.text.get(start + digit_count) == Some(&b'.') {
            self.offset += digit_count;
            return ParseState::Continue;
        }
        self.offset = tokens::read_move_token(self.text, start, &mut self.token);
        let token = self.token.as_str();
        let is_main_line = self.get_nesting_depth() == 0;
        if let Some(result) = token.starts_with(['0', '1', '½']).then(|| parse_result(token)).flatten() {
            // A result in a variation is the game's only if the variation is never closed.
            if !is_main_line && !self.is_movetext_end(self.offset) {
                return ParseState::Continue;
            } else if self.game.headers.result == GameResult::Unfinished {
                self.game.headers.result = result;
            }
            return ParseState::Result;
        }
        if token == "0-0" && is_main_line && self.is_double_forfeit(board) {
            return ParseState::Result;
        } else if digit_count > 0 && !token.starts_with("0-0") && !token.starts_with("00") {
            self.offset = start + digit_count;
        } else if token.len() <= 4 && languages::is_piece_letter(token) && self.parse_detached_letter(board, start) {
        } else if is_move_candidate(&self.token) {
            self.play_token(board, start);
        } else if self.is_replaying()
            && !matches!(self.token.as_str(), "e.p" | "ep")
            && self.token.contains(char::is_alphabetic)
        {
            self.add_free_text(start);
        }
        ParseState::Continue
    }

    /// Whether the `0-0` before `self.offset` is a result although no `Result` tag says so: it cannot be castling.
    fn is_double_forfeit(&self, board: &Chessboard) -> bool {
        let has_no_moves = self.game.plies.is_empty() && self.game.start.is_none();
        self.is_replaying()
            && (has_no_moves || self.is_movetext_end(self.offset) && san::play_move(&mut board.clone(), "0-0").is_err())
    }

    /// Handles the piece letter at `start`, as in `N f3`, or as the novelty mark `N`. Returns whether it did.
    fn parse_detached_letter(&mut self, board: &mut Chessboard, start: usize) -> bool {
        let mut target = String::new();
        let target_end =
            tokens::read_move_token(self.text, tokens::skip_whitespace(self.text, self.offset), &mut target);
        let has_target =
            target.starts_with(|character| matches!(character, 'a'..='h' | 'x')) && tokens::is_move_like(&target);
        let joined_move = format!("{}{target}", self.token);
        let is_novelty_mark = self.token == "N"
            && self.is_replaying()
            && find_move_number_before(self.text, start).is_none()
            && !(has_target && self.resolve_move(&mut board.clone(), &joined_move).is_ok());
        if is_novelty_mark {
            let letter_end = std::mem::replace(&mut self.offset, start);
            if self.parse_nag_symbol() {
                return true;
            }
            self.offset = letter_end;
        }
        if has_target {
            self.token = joined_move;
            self.offset = target_end;
            self.play_token(board, start);
        }
        has_target
    }

    /// Plays the move in `self.token`, whose text begins at `start`, or truncates the line there.
    fn play_token(&mut self, board: &mut Chessboard, start: usize) {
        // The tokenizer assumes Windows-1252, which has the dashes of all Windows code pages but not their letters.
        if !self.token.is_ascii() && str::from_utf8(&self.text[start..self.offset]).is_err() {
            let text = self.decode_text(&self.text[start..self.offset]);
            tokens::read_token(text.as_bytes(), 0, &mut self.token);
        }
        let has_foreign_letter = languages::has_foreign_letter(&self.token);
        self.movetext.has_foreign_letter |= has_foreign_letter;
        if !self.is_replaying() {
            return;
        }
        match self.resolve_move(board, &self.token) {
            Ok(ply) => {
                self.game.plies.push(ply);
                if has_foreign_letter && self.movetext.suspended_lines.is_empty() {
                    self.movetext.has_played_foreign_letter = true;
                    self.movetext.pawn_letter_count += usize::from(self.token.starts_with('P'));
                }
            }
            Err(cause) => self.truncate_line(start, cause),
        }
    }

    fn resolve_move(&self, board: &mut Chessboard, token: &str) -> Result<Ply, String> {
        match self.movetext.language.map(|language| language.translate_move(token)) {
            None => san::play_move(board, token),
            Some(Some(translation)) => san::play_translated_move(board, &translation, token),
            Some(None) => Err(format!(
                "{} has a piece letter of another language than the moves before it",
                quote_for_message(token)
            )),
        }
    }
}

/// Returns the length of a move number including its dots and one space. Excludes 1, which may start another game.
#[inline(always)]
fn match_move_number(bytes: [u8; 8]) -> Option<usize> {
    let digit_count = match bytes {
        [b'1'..=b'9', b'0'..=b'9', b'.', ..] => 2,
        [b'2'..=b'9', b'.', ..] => 1,
        [b'1'..=b'9', b'0'..=b'9', b'0'..=b'9', b'.', ..] => 3,
        _ => return None,
    };
    let length = digit_count + if bytes[digit_count + 1..digit_count + 3] == *b".." { 3 } else { 1 };
    Some(length + usize::from(bytes[length] <= b' '))
}

/// Whether `token` could be a move, even a mistyped one. Others, such as `e.p.` and `resigns`, are not.
fn is_move_candidate(token: &str) -> bool {
    let has_only_move_characters = token.len() <= 5 && token.bytes().all(|byte| b"abcdefghxKQRBNPOo:-".contains(&byte));
    matches!(token, "--" | "@@@@")
        || token.contains(|character: char| character.is_ascii_digit())
        || has_only_move_characters && token != "N" && token.contains(char::is_alphabetic)
}
