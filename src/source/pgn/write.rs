//! Serializes a game as PGN.

use super::write_movetext::write_movetext;
use crate::game::{Chessboard, Game, ROSTER_TAG_COUNT, STANDARD_TAGS, Tag};

/// Appends `game` to `output` with its tags, clocks, evaluations and annotations, followed by a blank line.
///
/// `comment_at` is `(moment, text)`: a comment to insert after `moment` plies. The text `match`, with which a search
/// marks its matches, replaces such marks from earlier exports.
///
/// ```
/// let mut pgn = Vec::new();
/// aixq::source::write_pgn(&aixq::game::Game::default(), Some((0, "here")), &mut pgn);
/// assert!(pgn.ends_with(b"[Result \"*\"]\n\n{here} *\n\n"));
/// ```
pub fn write_pgn(game: &Game, comment_at: Option<(usize, &str)>, output: &mut Vec<u8>) {
    write_tags(game, output);
    write_movetext(game, comment_at, output);
}

fn write_tags(game: &Game, output: &mut Vec<u8>) {
    let mut buffer = String::new();
    for (tag_index, (name, tag)) in STANDARD_TAGS.into_iter().enumerate() {
        let placeholder = (tag_index < ROSTER_TAG_COUNT).then_some(if tag == Tag::Date { "????.??.??" } else { "?" });
        if let Some(value) = game.format_tag(tag, name, &mut buffer).or(placeholder) {
            write_tag(name, value, output);
        }
    }
    game.headers.iter_other_tags().for_each(|(name, value)| write_tag(&Tag::sanitize_name(name), value, output));
    if let Some(position) = &game.start {
        if shakmaty::Position::castles(position).mode().is_chess960() && game.headers.get_raw_tag("Variant").is_none() {
            write_tag("Variant", "Chess960", output);
        }
        output.extend_from_slice(b"[SetUp \"1\"]\n[FEN \"");
        Chessboard::new(Some(position)).write_fen(output);
        output.extend_from_slice(b"\"]\n");
    }
    output.push(b'\n');
}

fn write_tag(name: &str, value: &str, output: &mut Vec<u8>) {
    output.push(b'[');
    output.extend_from_slice(name.as_bytes());
    output.extend_from_slice(b" \"");
    if value
        .bytes()
        .fold(true, |needs_no_escaping, byte| needs_no_escaping & (byte >= b' ') & (byte != b'"') & (byte != b'\\'))
    {
        output.extend_from_slice(value.as_bytes());
    } else {
        output.extend_from_slice(
            value.replace('\\', "\\\\").replace('"', "\\\"").replace(char::is_control, " ").as_bytes(),
        );
    }
    output.extend_from_slice(b"\"]\n");
}
