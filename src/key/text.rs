//! Keys whose values are arbitrary strings, which are interned, and the NAGs of a move.

use std::fmt::Write;

use aixq_index_format::Interner;

use super::matches::{Match, Matches};
use crate::{
    Result,
    game::{Chessboard, LineAnnotations},
};

/// A string-valued key.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum TextAttribute {
    Comment,
    Line,
    OpeningName,
    Variation,
}

/// Returns 1 plus the index of `text` in `interner`, or 0 if `text` is missing.
fn encode_text(text: Option<&str>, interner: &mut Interner) -> u64 {
    text.map_or(0, |text| u64::from(interner.intern(text.as_bytes())) + 1)
}

pub(super) fn decode_text(code: u64, interner: &Interner) -> Option<String> {
    code.checked_sub(1).map(|index| String::from_utf8_lossy(interner.get(index as u32)).into_owned())
}

impl TextAttribute {
    pub(super) fn needs_moments(self) -> bool {
        matches!(self, TextAttribute::Comment | TextAttribute::Line)
    }

    pub(super) fn read_codes(self, matches: Matches, interner: &mut Interner) -> Result<Vec<u64>> {
        let context = matches.context;
        let get_game_id = |locations: &[Match]| matches.game_ids[locations[0].game_index as usize];
        let mut codes = Vec::with_capacity(matches.locations.len());
        match self {
            TextAttribute::Comment => {
                return encode_annotations(matches, |line, moment| {
                    encode_text(line.get_comment_text(moment).as_deref(), interner)
                });
            }
            TextAttribute::Line => {
                for locations in matches.iter_games() {
                    append_line_codes(matches, locations, interner, &mut codes)?;
                }
            }
            TextAttribute::OpeningName => {
                let openings = context.find_openings(matches.iter_games().map(get_game_id))?;
                for (locations, opening) in matches.iter_games().zip(openings) {
                    codes.resize(
                        codes.len() + locations.len(),
                        encode_text(opening.map(|opening| opening.name), interner),
                    );
                }
            }
            TextAttribute::Variation => {
                for locations in matches.iter_games() {
                    let code = encode_text(Some(context.get_line_name(get_game_id(locations))), interner);
                    codes.resize(codes.len() + locations.len(), code);
                }
            }
        }
        Ok(codes)
    }
}

/// Appends the code of the movetext before each of `locations`, which are in one game.
fn append_line_codes(
    matches: Matches,
    locations: &[Match],
    interner: &mut Interner,
    codes: &mut Vec<u64>,
) -> Result<()> {
    let batch = matches.expect_replay().0.batch;
    let game_index = locations[0].game_index as usize;
    let mut board = Chessboard::new(batch.get_custom_start(game_index));
    let mut index = batch.get_span(game_index).start;
    let mut movetext = String::new();
    for location in locations {
        matches.context.options.check_interrupted()?;
        for &ply in &batch.stream[index..location.moment_index as usize] {
            if board.turn().is_white() || movetext.is_empty() {
                let _ = write!(movetext, "{}{} ", board.fullmoves(), board.turn().fold_wb(".", "..."));
            }
            let _ = write!(movetext, "{} ", board.to_san_plus(ply));
            board.apply_ply(ply);
        }
        index = location.moment_index as usize;
        codes.push(encode_text(movetext.strip_suffix(' '), interner));
    }
    Ok(())
}

/// Returns `encode(annotations, moment)` for each match.
fn encode_annotations(matches: Matches, mut encode: impl FnMut(&LineAnnotations, usize) -> u64) -> Result<Vec<u64>> {
    let batch = matches.expect_replay().0.batch;
    let reader = matches.context.segment.open_annotations()?;
    let mut codes = Vec::with_capacity(matches.locations.len());
    for locations in matches.iter_games() {
        let game_index = locations[0].game_index as usize;
        let game_id = matches.game_ids[game_index];
        let line = reader.has_annotations(game_id)?.then(|| reader.read_unvalidated(game_id)).transpose()?;
        let line = line.unwrap_or_default().main_line;
        let start = batch.get_span(game_index).start;
        codes.extend(locations.iter().map(|location| encode(&line, location.moment_index as usize - start)));
    }
    Ok(codes)
}

/// Packs the first eight distinct NAGs of the move at each match, one in each byte. NAG 0 means "no annotation", so it
/// pads the code.
pub(super) fn read_nag_codes(matches: Matches) -> Result<Vec<u64>> {
    encode_annotations(matches, |line, moment| {
        let mut codes = [0; 8];
        for nag in line.get_nags(moment) {
            if let Some(slot) = codes.iter_mut().find(|code| [0, nag.code].contains(code)) {
                *slot = nag.code;
            }
        }
        u64::from_le_bytes(codes)
    })
}
