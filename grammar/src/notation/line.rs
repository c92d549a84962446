//! Parser for move sequences from the standard initial position.

use shakmaty::san::{SanError, SanPlus};
use shakmaty::uci::UciMove;
use shakmaty::{Chess, Move, Position};

use crate::mistake::{ParseResult, format_excerpt, get_span};
use crate::words::RESERVED_WORDS;
use crate::{Condition, GameResult, Mistake};

pub(crate) fn is_movetext_like(text: &str) -> bool {
    text.strip_prefix("1.").is_some_and(|rest| !rest.starts_with(|c: char| c.is_ascii_digit() || c == '.'))
}

pub(crate) fn parse_movetext(text: &str) -> ParseResult<Condition> {
    play_moves(text, |_, _| ()).map(|position| super::fen::build_position_condition(&position, 4))
}

pub(super) fn play_moves(text: &str, mut visit_move: impl FnMut(&Chess, Move)) -> ParseResult<Chess> {
    let mut position = Chess::new();
    for token in split_moves(text) {
        let chess_move =
            parse_legal_move(&position, token).map_err(|mistake| mistake.with_offset(get_span(text, token).start))?;
        visit_move(&position, chess_move);
        position.play_unchecked(chess_move);
    }
    Ok(position)
}

/// Splits PGN movetext into moves, skipping move numbers, annotation glyphs, `{comments}` and the result.
fn split_moves(text: &str) -> impl Iterator<Item = &str> {
    let outside_comments = text.split('}').filter_map(|section| section.split('{').next());
    let tokens = outside_comments.flat_map(|section| section.split(|c: char| c.is_whitespace() || ".,…!?".contains(c)));
    let is_number = |token: &str| token.trim_start_matches('$').bytes().all(|byte| byte.is_ascii_digit());
    tokens.filter(move |&token| !is_number(token) && GameResult::ALL.iter().all(|result| result.name() != token))
}

fn parse_legal_move(position: &Chess, token: &str) -> ParseResult<Move> {
    let uci = UciMove::from_ascii(token.as_bytes()).ok().and_then(|uci| uci.to_move(position).ok());
    let detail = match uci
        .map(Ok)
        .or_else(|| super::san::parse_san_token(token).map(|SanPlus { san, .. }| san.to_move(position)))
    {
        Some(Ok(chess_move)) => return Ok(chess_move),
        Some(Err(SanError::AmbiguousSan)) => "matches more than one legal move",
        Some(Err(SanError::IllegalSan)) => "is not a legal move",
        None => "is not a move",
    };
    let move_number = position.fullmoves();
    let side = position.turn().fold_wb("White", "Black");
    let mistake =
        Mistake::new(format!("`{}` {detail} for {side} at move {move_number}", format_excerpt(token)), 0..token.len());
    if RESERVED_WORDS.contains(&token) {
        return Err(mistake.with_help("to add conditions, put the moves in quotes: `line \"1. e4 c5\" and …`"));
    }
    let legal_sans: Vec<_> =
        position.legal_moves().iter().map(|&chess_move| SanPlus::from_move(position.clone(), chess_move).san).collect();
    let legal_sans: Vec<_> = legal_sans.iter().map(ToString::to_string).collect();
    Err(mistake.with_suggestion(token, legal_sans.iter().map(String::as_str)))
}
