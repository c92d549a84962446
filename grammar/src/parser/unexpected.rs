//! Syntax errors, with hints for the syntax of other query languages.

use super::lexer::is_word_character;
use super::state::Parser;
use crate::mistake::{format_excerpt, get_span};
use crate::words::{self, RESERVED_WORDS};
use crate::{Mistake, Pieces, notation};

const TYPOGRAPHIC_QUOTES: [char; 8] = ['“', '”', '„', '‘', '’', '«', '»', '`'];

/// Unsupported operators and their help texts. An operator precedes those that are a prefix of it.
const OPERATOR_HINTS: [(&str, &str); 16] = [
    ("==", "write `=`"),
    ("=>", "write `>=`"),
    ("≥", "write `>=`"),
    ("=<", "write `<=`"),
    ("≤", "write `<=`"),
    ("<>", "write `!=`"),
    ("≠", "write `!=`"),
    ("&", "write `and`"),
    ("|", "write `or`"),
    ("!~", "write `not … ~ …`"),
    ("!", "write `not`"),
    ("−", "write `-`"),
    ("–", "write `-`"),
    ("#", "a comment starts with `--`"),
    ("//", "a comment starts with `--`"),
    (":", "compare with `=`; a time is written in seconds"),
];

/// Returns the help text for a chess term or a keyword of another language that has a different name here.
fn get_synonym_help(word: &str) -> Option<&'static str> {
    Some(match word.to_lowercase().as_str() {
        "checkmate" => "write `mate`",
        "castles" | "castling" => "write `castle`, or `plays O-O`",
        "elo" | "rating" => "write `white_rating`, `black_rating`, `average_rating` or `mover_rating`",
        "title" => "write `white_title` or `black_title`",
        "wtm" => "write `white_to_move`",
        "btm" => "write `black_to_move`",
        "false" => "write `not true`",
        "draw" | "win" | "wins" | "winner" => "test `result`, as in `result = \"1/2-1/2\"`",
        "like" | "contains" => "`~` searches for words, as in `white ~ \"Tal\"`",
        "between" => "write a range, as in `in 2000..2200`",
        "timecontrol" | "time_control" => "write `time_initial`, `time_increment` or `speed`",
        "moves" | "plies" => "`for` and `within` count plies and take no unit; a game's length is `ply_count`",
        "king" | "queen" | "rook" | "bishop" | "knight" | "pawn" => "pieces are `KQRBNP` for White, `kqrbnp` for Black",
        _ => return None,
    })
}

impl Parser<'_> {
    /// Builds the error for a next token that is not `expected`.
    #[cold]
    pub(super) fn build_expected_error(&self, expected: &str) -> Mistake {
        let Some(first_char) = self.rest.chars().next() else {
            let message = if self.end == 0 {
                "the query is empty".to_owned()
            } else {
                format!("expected {expected}, but the query ends")
            };
            let mistake = Mistake::new(message, self.end..self.end);
            return if self.end == 0 { mistake.with_help("`true` matches every game") } else { mistake };
        };
        let is_same_token =
            |c| if is_word_character(first_char) { is_word_character(c) } else { "=<>&|!~".contains(c) };
        let length = self.rest.find(|c| !is_same_token(c)).unwrap_or(self.rest.len()).max(first_char.len_utf8());
        let found = &self.rest[..length];
        let mistake =
            Mistake::new(format!("expected {expected}, found `{}`", format_excerpt(found)), get_span(self.text, found));
        let help = match found {
            _ if TYPOGRAPHIC_QUOTES.contains(&first_char) => Some("use plain quotes: \"…\""),
            "\"" | "'" => Some("text follows a header, as in `white ~ \"Tal\"`, or `fen`, `line` or `board`"),
            "on" | "except" | "attacks" | "attacked_by" => Some("this operator joins two sets, as in `N on d5`"),
            "within" | "without" => Some("this keyword must follow `then`, as in `A then within 6 without capture B`"),
            "to" if self.rest.starts_with("to move") => Some("write `white_to_move` or `black_to_move`"),
            "move" | "moves" | "played" | "castles" if self.is_after_side() => {
                Some("write `white plays O-O`, `white_to_move and castle`, or `move from N` (upper case is White)")
            }
            "from" | "to" | "captures" | "promotes" => {
                Some("this keyword must follow `move`, as in `move from N captures q`")
            }
            "plays" => Some("write `white plays …`, `black plays …` or just `plays …`"),
            "not" => Some("`not` must precede a whole condition, as in `check and not eco in (\"B20\", \"B21\")`"),
            "let" => Some("definitions come first, and each ends with `;`"),
            "<" | "<=" | ">" | ">=" | "=" => Some("comparisons cannot be chained; for a range write `… in 1..3`"),
            _ => OPERATOR_HINTS
                .iter()
                .find(|(operator, _)| self.rest.starts_with(operator))
                .map(|&(_, help)| help)
                .or(get_synonym_help(found)),
        };
        match help {
            Some(help) => mistake.with_help(help),
            None if RESERVED_WORDS.contains(&found) => mistake,
            None => mistake.with_suggestion(found, RESERVED_WORDS),
        }
    }

    fn is_after_side(&self) -> bool {
        ["white", "black"].iter().any(|side| self.text[..self.end].ends_with(side))
    }

    /// Builds the error for a missing or unterminated string literal.
    #[cold]
    pub(super) fn build_string_error(&self) -> Mistake {
        if self.rest.starts_with(['"', '\'']) {
            return Mistake::new("this quote is never closed", self.get_offset()..self.text.len())
                .with_help(format!("end the text with a plain {}", &self.rest[..1]));
        }
        let line = self.rest.split([')', ',', ';', '\n']).next().unwrap_or("");
        let last_word = line.split_whitespace().take_while(|word| !RESERVED_WORDS.contains(word)).last();
        match last_word.filter(|_| self.rest.starts_with(|c| is_word_character(c) || c == '*')) {
            Some(last_word) => {
                let text = &line[..get_span(line, last_word).end];
                let help = format!("write `\"{}\"`", format_excerpt(text));
                Mistake::new("text needs quotes", get_span(self.text, text)).with_help(help)
            }
            None => self.build_expected_error("text in quotes"),
        }
    }

    /// Builds the error for the unknown name `word`, which has been consumed.
    #[cold]
    pub(super) fn build_unknown_name_error(&self, word: &str) -> Mistake {
        let span = get_span(self.text, word);
        let token = self.text[span.start..].split([' ', '\n', ')', ',']).next().unwrap_or(word);
        let lowercase = word.to_lowercase();
        let mistake = Mistake::new(format!("unknown name `{}`", format_excerpt(word)), span);
        if let Some(help) = get_synonym_help(word) {
            mistake.with_help(help)
        } else if let Some(name) = words::get_header_name_for_tag(word) {
            mistake.with_help(format!("did you mean `{name}`?"))
        } else if notation::is_fen_like(token) {
            mistake.with_help("inside a query a FEN is written `fen \"…\"`")
        } else if super::lexer::lex_squares(&lowercase).is_ok() {
            mistake.with_help(format!("squares are in lower case: `{lowercase}`"))
        } else if notation::parse_san(token, None, notation::CaptureMatching::NonCaptures).is_ok() {
            mistake.with_help(format!("a move is written `plays {token}`, and a piece on a square `N on f3`"))
        } else if Pieces::from_letters(word).is_some() {
            mistake.with_help(format!("any of several pieces is `[{}]`", format_excerpt(word)))
        } else if token.contains('v') && notation::parse_material(token).is_ok() {
            mistake.with_help(format!("write `material {0}` or `imbalance {0}`", format_excerpt(token)))
        } else if lowercase.len() <= 3
            && lowercase.starts_with(char::is_alphabetic)
            && lowercase.ends_with(char::is_numeric)
        {
            mistake.with_help("squares run from `a1` to `h8`")
        } else {
            let user_names = self.variables.iter().chain(self.definitions.keys()).copied();
            mistake.with_suggestion(word, user_names.chain(words::iter_query_words().map(|word| -> &str { word })))
        }
    }
}
