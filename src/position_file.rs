//! Reads the texts that define position sets and repertoires: PGN with variations, or a FEN or EPD on each line.

use std::{io::Read, ops::ControlFlow, path::Path};

use shakmaty::Chess;

use crate::{
    Error, Result,
    game::{Game, quote_for_message},
    source::{self, Input, ReadOptions, VecCollector, text::decode_text},
};

/// The maximum size in bytes of the text of a position set or a repertoire.
pub const MAX_POSITION_TEXT_BYTES: usize = 64 << 20;
/// The maximum number of positions in a position set, and of moves in a repertoire.
pub const MAX_POSITION_COUNT: usize = 1_000_000;

/// The spellings of a null move, with which an annotator passes the turn.
const NULL_MOVES: [&str; 4] = ["--", "Z0", "0000", "@@@@"];

/// Reads the text of a position set or a repertoire from `path`, which may be compressed. The encoding is that of a byte
/// order mark, else UTF-8, else the most probable legacy encoding.
pub fn read_position_file(path: impl AsRef<Path>) -> Result<String> {
    let path = path.as_ref();
    let to_error = |cause: &dyn std::fmt::Display| Error::from(source::Error::new_unreadable(path.display(), cause));
    let stream = Input::Path(path.into()).open_pgn_prefix(u64::MAX)?;
    let stream = stream.ok_or_else(|| to_error(&"expected a text file with PGN, FENs or EPD lines"))?;
    let mut bytes = Vec::new();
    stream.take(MAX_POSITION_TEXT_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(|cause| to_error(&cause))?;
    if bytes.len() > MAX_POSITION_TEXT_BYTES {
        return Err(to_error(&format_args!("the file exceeds {} MiB", MAX_POSITION_TEXT_BYTES >> 20)));
    }
    Ok(decode_text(&bytes).into_owned())
}

/// The text of a position set or a repertoire.
#[derive(Clone, Copy)]
pub(crate) struct PositionText<'a> {
    /// Identifies the text in error messages.
    name: &'a str,
    text: &'a str,
}

/// Whether `line` starts with a piece placement.
fn is_fen_line(line: &str) -> bool {
    let placement = line.split(|character: char| !character.is_ascii_alphanumeric() && character != '/').next();
    placement.is_some_and(|placement| placement.matches('/').count() > 1)
}

impl<'a> PositionText<'a> {
    /// Fails if `text` exceeds [`MAX_POSITION_TEXT_BYTES`].
    pub fn new(name: &'a str, text: &'a str) -> Result<PositionText<'a>> {
        if text.len() > MAX_POSITION_TEXT_BYTES {
            return Err(Error::Request(format!("{name} exceeds {} MiB", MAX_POSITION_TEXT_BYTES >> 20)));
        }
        Ok(PositionText { name, text: text.trim_start_matches('\u{feff}') })
    }

    /// Iterates over the lines that are neither blank nor comments, each with its number.
    fn iter_lines(self) -> impl Iterator<Item = (usize, &'a str)> {
        let lines = (1..).zip(self.text.split(if self.text.contains('\n') { '\n' } else { '\r' }).map(str::trim));
        lines.filter(|(_, line)| !line.is_empty() && !line.starts_with(['#', ';']))
    }

    /// Whether the text is a list of FENs or EPD lines, which may be empty, as opposed to PGN.
    pub fn is_fen_list(self) -> bool {
        self.iter_lines().next().is_none_or(|(_, line)| is_fen_line(line))
    }

    /// Parses the first four fields of each line.
    pub fn iter_fens(self) -> impl Iterator<Item = Result<Chess>> {
        self.iter_lines().map(move |(line_number, line)| {
            let to_error = |cause: &str| Error::Request(format!("{}, line {line_number}: {cause}", self.name));
            let fields = line.split([' ', '\t', '_', ';', ',']).filter(|field| !field.is_empty());
            let fields: Vec<&str> = fields.take(4).collect();
            if fields.len() < 4 || !is_fen_line(line) {
                return Err(to_error(
                    "expected a FEN or EPD with placement, turn, castling rights and en passant square",
                ));
            }
            aixq_grammar::parse_position(&fields.join(" ")).map_err(|mistake| to_error(&mistake.message))
        })
    }

    /// Calls `visit` with each game of the PGN. A null move ends its line. Any other move that cannot be played is an
    /// error, because the positions after it would be lost.
    pub fn for_each_game(self, mut visit: impl FnMut(&Game) -> Result<()> + Send) -> Result<()> {
        let mut game_number = 0;
        let read_options = ReadOptions { headers: Some(Vec::new()), ..ReadOptions::default() };
        let result =
            source::read_pgn(self.name, self.text.as_bytes(), &read_options, &VecCollector, |games, report| {
                if let Some(skipped) = report.skipped.first() {
                    return Err(Error::Request(skipped.to_string()));
                }
                for (game_index, game) in (0..).zip(&games) {
                    game_number += 1;
                    if let Some(token) = find_invalid_move(game) {
                        let mut warnings = report.warnings.iter().filter(|warning| warning.game_index == game_index);
                        let located =
                            warnings.find_map(|warning| warning.to_strict_error()).filter(|_| game.is_truncated());
                        return Err(Error::Request(located.map(|error| error.to_string()).unwrap_or_else(|| {
                            let token = quote_for_message(token);
                            format!("{}, game {game_number}: {token} in a variation is illegal or ambiguous", self.name)
                        })));
                    }
                    visit(game)?;
                }
                Ok(ControlFlow::Continue(()))
            });
        result.map_err(|error| if let Error::Source(cause) = error { Error::Request(cause.to_string()) } else { error })
    }
}

/// Returns the first token that ends a line of `game` and is not a null move.
fn find_invalid_move(game: &Game) -> Option<&str> {
    let variations = game.annotations.variations.iter().map(|variation| &variation.annotations);
    let first_tokens = [&game.annotations.main_line].into_iter().chain(variations).filter_map(|line| {
        let is_move_number = |token: &str| token.len() < 4 && token.bytes().all(|byte| byte.is_ascii_digit());
        line.remainder.split([' ', '\n', '.', '!', '?']).find(|token| !is_move_number(token))
    });
    first_tokens.into_iter().find(|token| !NULL_MOVES.contains(token))
}
