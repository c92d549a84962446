//! Parsers for FENs and piece placements.

use shakmaty::fen::Fen;
use shakmaty::{
    Bitboard, Board, Castles, CastlingMode, Chess, Color, EnPassantMode, Piece, Position as _, PositionError,
    PositionErrorKinds, Rank, Setup, Square,
};

use crate::mistake::{ParseResult, format_excerpt, get_span};
use crate::{Condition, Mistake, Position};

pub(crate) fn is_fen_like(text: &str) -> bool {
    let placement = text.trim_start().split(|c: char| !c.is_ascii_alphanumeric() && c != '/').next().unwrap_or("");
    placement.bytes().filter(|&byte| byte == b'/').count() > 1
}

/// Splits a FEN into fields. Lichess URLs use `_` instead of spaces.
fn split_fields(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || c == '_').filter(|field| !field.is_empty())
}

/// Parses the piece placement, which is the first field of a FEN.
pub(crate) fn parse_placement(text: &str) -> ParseResult<Board> {
    let field = split_fields(text).next().unwrap_or(text);
    let rank_count = field.split('/').count();
    if rank_count != 8 {
        let mistake = Mistake::new(
            format!("a piece placement must have 8 ranks, but this has {rank_count}"),
            get_span(text, field),
        );
        return Err(mistake.with_help("write ranks 8 to 1 separated by `/`, as in \"8/8/p7/8/8/1B3N2/8/8\""));
    }
    let mut board = Board::empty();
    for (rank_text, rank) in field.split('/').zip(Rank::ALL.into_iter().rev()) {
        let build_error = |detail: String| Mistake::new(format!("rank {rank} {detail}"), get_span(text, rank_text));
        let mut file_count = 0;
        for c in rank_text.chars() {
            match (Piece::from_char(c), c.to_digit(10)) {
                (Some(piece), _) if file_count < 8 => {
                    board.set_piece_at(Square::new(rank.to_u32() * 8 + file_count), piece)
                }
                (None, None) => {
                    return Err(build_error(format!("contains {c:?}, which is neither a piece nor a count")));
                }
                _ => {}
            }
            file_count = file_count.saturating_add(c.to_digit(10).unwrap_or(1));
        }
        if file_count != 8 {
            return Err(build_error(format!("has {file_count} files, not 8")));
        }
        if (board.pawns() & Bitboard::BACKRANKS).any() {
            return Err(build_error("cannot contain a pawn".to_owned()));
        }
    }
    Ok(board)
}

pub(crate) fn parse_pawns(text: &str) -> ParseResult<Condition> {
    let board = parse_placement(text)?;
    Ok(Condition::Pawns { white: board.pawns() & board.white(), black: board.pawns() & board.black() })
}

pub(crate) fn parse_fen(text: &str) -> ParseResult<Condition> {
    parse_fen_position(text).map(|(position, field_count)| build_position_condition(&position, field_count))
}

/// Builds the condition that compares the first `field_count` FEN fields of `position`.
pub(super) fn build_position_condition(position: &Chess, field_count: usize) -> Condition {
    Condition::Position(Box::new(Position {
        board: position.board().clone(),
        turn: (field_count > 1).then(|| position.turn()),
        castling: (field_count > 2).then(|| position.castles().castling_rights()),
        en_passant: (field_count > 3).then(|| position.ep_square(EnPassantMode::Legal)),
    }))
}

/// Returns the position and the number of fields in `text`.
pub(super) fn parse_fen_position(text: &str) -> ParseResult<(Chess, usize)> {
    let board = parse_placement(text)?;
    let fields: Vec<&str> = split_fields(text).take(7).collect();
    let mut setup = parse_setup(text, &fields)?;
    let is_attacked = |king| board.attacks_to(king, Color::White, board.occupied()).any();
    if fields.len() == 1 && board.king_of(Color::Black).is_some_and(is_attacked) {
        setup.turn = Color::Black;
    }
    // Board editors keep `KQkq` even after the king or a rook has moved, so the rights are interpreted as Chess960
    // rights only if all of them are valid.
    let is_valid_chess960 = Castles::from_setup(&setup, CastlingMode::Chess960).is_ok();
    let mode = CastlingMode::from_chess960(is_valid_chess960 && CastlingMode::detect(&setup).is_chess960());
    let position = setup
        .position(mode)
        .or_else(PositionError::ignore_invalid_castling_rights)
        .or_else(PositionError::ignore_invalid_ep_square)
        .or_else(PositionError::ignore_too_much_material)
        .or_else(PositionError::ignore_impossible_check);
    position.map(|position| (position, fields.len())).map_err(|error| build_illegal_position_error(error.kinds(), text))
}

fn parse_setup(text: &str, fields: &[&str]) -> ParseResult<Setup> {
    const EXPECTED: [&str; 6] = [
        "the side to move, `w` or `b`",
        "castling rights such as `KQkq`, or `-`",
        "an en passant square, or `-`",
        "the halfmove clock",
        "the move number",
        "the end of the FEN",
    ];
    let parse_prefix = |field_count: usize| Fen::from_ascii(fields[..field_count].join(" ").as_bytes());
    parse_prefix(fields.len()).map(Fen::into_setup).map_err(|_| {
        let Some(invalid_index) = (1..fields.len()).find(|&index| parse_prefix(index + 1).is_err()) else {
            return Mistake::new("invalid FEN", 0..text.len());
        };
        let message =
            format!("expected {}, found `{}`", EXPECTED[invalid_index - 1], format_excerpt(fields[invalid_index]));
        Mistake::new(message, get_span(text, fields[invalid_index]))
    })
}

fn build_illegal_position_error(kinds: PositionErrorKinds, text: &str) -> Mistake {
    let span = get_span(text, text.trim());
    if kinds.contains(PositionErrorKinds::OPPOSITE_CHECK) {
        Mistake::new("illegal position: the side that is not to move is in check", span)
    } else {
        Mistake::new("illegal position: each side must have exactly one king", span)
            .with_help("to match only some of the pieces, write `board \"…\"`")
    }
}
