//! Movetext that is stored apart from its tags, as in a Parquet column.

use encoding_rs::WINDOWS_1252;

use super::MAX_GAME_BYTES;
use super::parser::{ParseWarning, Parser};
use super::write_movetext::write_movetext;
use crate::game::Game;
use crate::source::ReadOptions;

/// Returns the movetext of `game` with all annotations.
pub(in crate::source) fn format_movetext(game: &Game) -> Vec<u8> {
    let mut movetext = Vec::new();
    write_movetext(game, None, &mut movetext);
    movetext.truncate(movetext.trim_ascii_end().len());
    movetext
}

/// Parses `movetext` into `game`, which must have its headers and starting position, but no moves yet.
pub(in crate::source) fn parse_movetext(movetext: &[u8], game: &mut Game) -> Result<Vec<ParseWarning>, String> {
    if movetext.len() > MAX_GAME_BYTES {
        return Err(format!("the movetext exceeds the limit of {MAX_GAME_BYTES} bytes"));
    }
    let options = ReadOptions::default();
    let mut parser = Parser::new(movetext, WINDOWS_1252, &options);
    std::mem::swap(&mut parser.game, game);
    parser.parse_movetext();
    std::mem::swap(&mut parser.game, game);
    let warnings = std::mem::take(&mut parser.warnings);
    match parser.error.take() {
        Some(error) => Err(error.cause),
        None if !movetext[parser.offset..].trim_ascii().is_empty() && parser.next_game().is_some() => {
            Err("the movetext has more than one game".to_owned())
        }
        None => Ok(warnings),
    }
}
