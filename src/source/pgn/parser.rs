//! Parses a chunk of PGN into games. This module handles tags and the text between games.

use std::borrow::Cow;

use encoding_rs::Encoding;
use memchr::memchr3;

use super::movetext_state::MovetextState;
use super::{MAX_TAG_BYTES, lines, tag_pair, tokens};
use crate::game::{
    Chessboard, DateOrder, Game, MAX_TAGS, Tag, TagReader, format_tag_limit_error, parse_result, quote_for_message,
};
use crate::source::{ReadOptions, WarningKind};

/// A defect of a game that is kept, and its byte offset.
pub(in crate::source) struct ParseWarning {
    pub offset: usize,
    pub kind: WarningKind,
    pub cause: String,
}

/// The reason why a game is invalid, and the byte offset of the error.
pub(super) struct ParseError {
    pub offset: usize,
    pub cause: String,
}

/// The location of a game in the text, and its first error.
pub(super) struct ParsedGame {
    /// The offset after the last line of the previous game, if there is one.
    pub previous_game_end: Option<usize>,
    /// The offset of the game's first byte.
    pub start: usize,
    pub error: Option<ParseError>,
}

/// The section that a game starts with.
enum GameStart {
    Tags,
    Movetext { first_move_offset: usize },
}

/// Parses consecutive games into one reused [`Game`]. Only `offset` affects how the next game is parsed.
pub(super) struct Parser<'a> {
    pub game: Game,
    /// The defects of `game`.
    pub warnings: Vec<ParseWarning>,
    pub(super) movetext: MovetextState,
    /// The value of the game's `Result` tag if that is none of the standard results, and otherwise empty.
    pub(super) nonstandard_result: &'a [u8],
    pub(super) text: &'a [u8],
    pub(super) offset: usize,
    pub(super) error: Option<ParseError>,
    pub(super) token: String,
    encoding: &'static Encoding,
    options: &'a ReadOptions,
    tag_reader: TagReader,
    seen_tags: Vec<Tag>,
    tag_name_cache: [(&'a [u8], Tag); 24],
}

impl<'a> Parser<'a> {
    pub(super) fn new(text: &'a [u8], encoding: &'static Encoding, options: &'a ReadOptions) -> Parser<'a> {
        Parser {
            game: Game::default(),
            warnings: Vec::new(),
            movetext: MovetextState::default(),
            nonstandard_result: b"",
            text,
            offset: 0,
            error: None,
            token: String::new(),
            encoding,
            options,
            tag_reader: TagReader::default(),
            seen_tags: Vec::new(),
            tag_name_cache: [(b"", Tag::Other); 24],
        }
    }

    /// Sets the order in which ambiguous dates are read.
    pub(super) fn set_date_order(&mut self, order: Option<DateOrder>) {
        self.tag_reader.date_order = order;
    }

    pub(super) fn next_game(&mut self) -> Option<ParsedGame> {
        // Software prefetch: these independent loads overlap the cache misses for the upcoming games.
        let prefetch_range = self.text.get(self.offset + 1024..self.offset + 2048).unwrap_or_default();
        std::hint::black_box(prefetch_range.iter().step_by(64).fold(0, |accumulator, byte| accumulator | byte));
        let previous_end = (self.offset > 0).then(|| lines::scan_whitespace_before(self.text, self.offset).0);
        let game_start = self.seek_game_start()?;
        let start = self.offset;
        self.error = None;
        self.warnings.clear();
        self.nonstandard_result = b"";
        self.movetext.free_text = None;
        self.tag_reader.begin_game(&mut self.game);
        let has_moves = match game_start {
            GameStart::Tags => self.parse_tag_section(),
            GameStart::Movetext { first_move_offset } => {
                self.validate_first_move_number(first_move_offset);
                true
            }
        };
        if let Err(cause) = self.tag_reader.finish_headers(&mut self.game) {
            self.record_error(start, || cause);
        }
        if has_moves {
            self.parse_movetext();
        } else {
            self.game.ending = Chessboard::new(self.game.start.as_ref()).compute_ending();
        }
        self.game.infer_time_control_unit();
        let previous_game_end = previous_end.map(|end| lines::find_next_line(&self.text[..start], end));
        Some(ParsedGame { previous_game_end, start, error: self.error.take() })
    }

    /// Records the first error of a game. Parsing continues in order to find the end of the game.
    #[cold]
    pub(super) fn record_error(&mut self, offset: usize, cause: impl FnOnce() -> String) {
        self.error.get_or_insert_with(|| ParseError { offset, cause: cause() });
    }

    #[cold]
    pub(super) fn record_warning(&mut self, offset: usize, kind: WarningKind, cause: String) {
        self.warnings.push(ParseWarning { offset, kind, cause });
    }

    /// Skips titles and comments up to the next game. Returns `None` at the end of the text.
    fn seek_game_start(&mut self) -> Option<GameStart> {
        let mut comment_offset = None;
        loop {
            self.offset = tokens::skip_whitespace(self.text, self.offset);
            match *self.text.get(self.offset)? {
                b'{' => {
                    comment_offset.get_or_insert(self.offset);
                    self.skip_comment();
                }
                b'%' | b';' => self.skip_line(),
                b'[' if tag_pair::is_game_start(self.text, self.offset) => return Some(GameStart::Tags),
                _ if self.is_movetext_start() => {
                    let first_move_offset = self.offset;
                    self.offset = comment_offset.unwrap_or(first_move_offset);
                    return Some(GameStart::Movetext { first_move_offset });
                }
                first_byte => {
                    comment_offset = None;
                    // Skip everything that was parsed as a tag pair, so that scanning stays linear.
                    let pair = (first_byte == b'[').then(|| tag_pair::parse_tag_pair(self.text, self.offset)).flatten();
                    let search_start = pair.map_or(self.offset + 1, |pair| pair.end);
                    self.offset = memchr3(b'\n', b'\r', b'[', &self.text[search_start..])
                        .map_or(self.text.len(), |length| search_start + length);
                }
            }
        }
    }

    /// Parses the comments among the tags, which precede the first move, and returns the next byte.
    #[inline]
    fn parse_leading_comments(&mut self) -> Option<u8> {
        loop {
            self.offset = tokens::skip_whitespace(self.text, self.offset);
            match *self.text.get(self.offset)? {
                b'{' => self.parse_comment(),
                b';' => self.parse_line_comment(),
                b'%' if lines::is_line_start(self.text, self.offset) => self.skip_line(),
                byte => return Some(byte),
            }
        }
    }

    /// Whether movetext starts at `self.offset`: a number followed by a move, or a move followed by more movetext.
    fn is_movetext_start(&mut self) -> bool {
        let text = self.text;
        let digit_count = self.count_digits(self.offset);
        let first_token_start = if digit_count > 0 {
            tokens::skip_while(text, self.offset + digit_count, tokens::is_ignorable)
        } else {
            self.offset
        };
        let end = tokens::read_token(text, first_token_start, &mut self.token);
        if !tokens::is_move_like(&self.token) {
            return false;
        }
        let second_token_start = tokens::skip_while(text, end, tokens::is_ignorable);
        digit_count > 0
            || matches!(text.get(second_token_start), None | Some(b'{' | b'(' | b'$'))
            || self.scan_token(second_token_start).1
    }

    /// Reads the token at `offset`. Returns its end offset, and whether it is a move or a result.
    fn scan_token(&mut self, offset: usize) -> (usize, bool) {
        let end = tokens::read_token(self.text, offset, &mut self.token);
        (end, tokens::is_move_like(&self.token) || parse_result(&self.token).is_some())
    }

    pub(super) fn count_digits(&self, offset: usize) -> usize {
        self.text[offset..].iter().take(tokens::MAX_TOKEN_BYTES).take_while(|byte| byte.is_ascii_digit()).count()
    }

    /// Skips a line of other text between two tags, such as a value wrapped by an email client. Returns whether it did.
    fn skip_non_tag_line(&mut self) -> bool {
        let text = self.text;
        let mut offset = self.offset;
        while let Some(byte) = text.get(offset).filter(|byte| !b"[{\n\r".contains(byte)) {
            let (end, is_movetext) = self.scan_token(offset);
            if is_movetext || *byte == b'1' && text.get(offset + 1) == Some(&b'.') {
                return false;
            }
            offset = tokens::skip_while(text, end, |character| {
                tokens::is_ignorable(character) && !matches!(character, '\n' | '\r')
            });
        }
        let next_offset = tokens::skip_whitespace(text, offset);
        let is_between_tags = text.get(next_offset) == Some(&b'[')
            && lines::scan_whitespace_before(text, next_offset).1 < 2
            && tag_pair::parse_tag_pair(text, next_offset)
                .is_some_and(|pair| !self.seen_tags.contains(&Tag::from_name(pair.name)));
        if is_between_tags {
            let start = std::mem::replace(&mut self.offset, next_offset);
            self.add_free_text(start);
        }
        is_between_tags
    }

    /// Records an error if a game without tags does not start at move 1.
    fn validate_first_move_number(&mut self, offset: usize) {
        if matches!(self.text[offset..], [b'2'..=b'9', ..] | [b'1', b'0'..=b'9', ..]) {
            self.record_error(offset, || {
                "the moves do not start at move 1, and no FEN tag gives their position".to_owned()
            });
        }
    }

    /// Parses the tag section. Returns whether movetext may follow, which is false if the next game's tags follow.
    fn parse_tag_section(&mut self) -> bool {
        self.seen_tags.clear();
        let mut tag_index = 0;
        let mut other_tag_count = 0;
        while self.parse_leading_comments().is_some_and(|byte| byte == b'[' || self.skip_non_tag_line())
            && let Some(pair) = tag_pair::parse_tag_pair(self.text, self.offset)
        {
            // The games of a file usually have the same tags in the same order.
            let tag = match self.tag_name_cache.get(tag_index) {
                Some(&(name, tag)) if name == pair.name => tag,
                _ => Tag::from_name(pair.name),
            };
            if let Some(cache_entry) = self.tag_name_cache.get_mut(tag_index) {
                *cache_entry = (pair.name, tag);
            }
            tag_index += 1;
            if tag != Tag::Other && !self.seen_tags.contains(&tag) {
                self.seen_tags.push(tag);
            } else if tag != Tag::Other
                && lines::scan_whitespace_before(self.text, self.offset).1 > 1
                && tag_pair::is_game_start(self.text, self.offset)
            {
                return false;
            }
            let decode_name = || str::from_utf8(pair.name).unwrap_or_default();
            // Whatever decides which games and moves there are must not depend on which tags are required.
            other_tag_count += usize::from(tag == Tag::Other);
            if tag == Tag::Result {
                let is_standard = matches!(pair.value, b"1-0" | b"0-1" | b"1/2-1/2" | b"*" | b"?")
                    || pair.value.len() > tokens::MAX_TOKEN_BYTES
                    || parse_result(&pair.decode_value(self.encoding)).is_some();
                self.nonstandard_result = if is_standard { b"" } else { pair.value };
            }
            if other_tag_count > MAX_TAGS {
                self.record_error(self.offset, format_tag_limit_error);
            } else if pair.name.len().max(pair.value.len()) > MAX_TAG_BYTES {
                self.record_error(self.offset, || format!("a tag exceeds the limit of {MAX_TAG_BYTES} bytes"));
            } else if self.error.is_none() && self.options.requires_tag(tag) {
                let name = if matches!(tag, Tag::Other | Tag::Variant) { decode_name() } else { "" };
                self.tag_reader.set_tag(&mut self.game, tag, name, &pair.decode_value(self.encoding));
                if std::mem::take(&mut self.tag_reader.has_unresolved_date) {
                    let date = quote_for_message(&pair.decode_value(self.encoding));
                    let cause = format!(
                        "the date {date} can be day first or month first, and the other dates do not decide it"
                    );
                    self.record_warning(self.offset, WarningKind::AmbiguousDate, cause);
                }
            }
            self.offset = pair.end;
        }
        true
    }

    /// Decodes and trims text that is stored. Line breaks become LF, and other control characters but tabs spaces.
    pub(super) fn decode_text(&self, bytes: &[u8]) -> String {
        let text = str::from_utf8(bytes).map_or_else(|_| self.encoding.decode_without_bom_handling(bytes).0, Cow::from);
        let is_replaced = |character: char| character.is_control() && !matches!(character, '\n' | '\t');
        match text.contains(is_replaced) {
            true => text.replace("\r\n", "\n").replace('\r', "\n").replace(is_replaced, " ").trim().to_owned(),
            false => text.trim().to_owned(),
        }
    }
}
