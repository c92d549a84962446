//! Resolves move text to a ply. Text that matches exactly one legal move is accepted even if its `x` or `+` is wrong.

use shakmaty::{Bitboard, CastlingSide, File, Rank, Role, Square, attacks};

use super::swar::ByteBlock;
use crate::game::{Chessboard, Ply, quote_for_message};

/// For each byte that can precede the destination square in SAN, the origin squares that it allows. Index 0 represents
/// an absent byte.
static ORIGIN_MASKS: [u64; 256] = {
    let mut origins = [0; 256];
    let mut index = 0;
    while index < 8 {
        origins[b'a' as usize + index] = Bitboard::from_file(File::ALL[index]).0;
        origins[b'1' as usize + index] = Bitboard::from_rank(Rank::ALL[index]).0;
        index += 1;
    }
    origins[0] = !0;
    origins[b'x' as usize] = !0;
    origins
};

/// Maps the first byte of a SAN move to its role.
static ROLES: [Role; 256] = {
    let mut roles = [Role::Pawn; 256];
    let mut role = 1;
    while role < 6 {
        roles[b"PNBRQK"[role] as usize] = Role::ALL[role];
        role += 1;
    }
    roles
};

/// Fast path: plays the move at the start of `bytes` if it is simple SAN that matches one piece, and returns the ply
/// and its text length. It covers nearly all moves without branching on their form. [`play_move`] handles the rest.
#[inline(always)]
pub(super) fn play_simple_san(board: &mut Chessboard, bytes: [u8; 8]) -> Option<(Ply, usize)> {
    let word = u64::from_le_bytes(bytes);
    // Spaces, check suffixes and parentheses all precede `0` in ASCII.
    let length = ByteBlock(word).mask_below(b'0').trailing_zeros() as usize / 8;
    let prefix_bits = (8 * length).wrapping_sub(16);
    let [file, rank, next_byte, ..] = (word >> (prefix_bits & 63)).to_le_bytes();
    let file = file.wrapping_sub(b'a');
    let rank = rank.wrapping_sub(b'1');
    if (prefix_bits > 24) | (file | rank > 7) | (next_byte == b'-') {
        return play_castling(board, bytes);
    }
    let to = Square::ALL[usize::from(8 * rank + file) & 63];
    let role = ROLES[usize::from(bytes[0])];
    let prefix = (word & ((1 << prefix_bits) - 1)) >> (8 * u32::from(role != Role::Pawn));
    let get_origin_mask = |byte_index: u32| ORIGIN_MASKS[(prefix >> (8 * byte_index)) as usize & 255];
    let pawn_push_mask = std::hint::select_unpredictable(length == 2, Bitboard::from_file(to.file()).0, !0);
    let from = board
        .find_candidate_origins(
            role,
            Bitboard(get_origin_mask(0) & get_origin_mask(1) & get_origin_mask(2) & pawn_push_mask),
            to,
        )
        .single_square()?;
    // Reject a king move onto its own rook, which `Chessboard::play_move` would interpret as castling.
    if board.by_color(board.turn()).contains(to) {
        return None;
    }
    Some((board.play_move(from, to, None)?, length))
}

fn play_castling(board: &mut Chessboard, bytes: [u8; 8]) -> Option<(Ply, usize)> {
    let (side, length) = match bytes {
        [b'O', b'-', b'O', ..=b' ', ..] => (CastlingSide::KingSide, 3),
        [b'O', b'-', b'O', b'-', b'O', ..=b' ', ..] => (CastlingSide::QueenSide, 5),
        _ => return None,
    };
    let MovePattern { origins, to, .. } = build_castling_pattern(board, side);
    Some((board.play_move(origins.first()?, to.first()?, None)?, length))
}

/// The constraints that move text puts on a move: possible origins, possible destinations and the promotion role.
#[derive(Clone, Copy)]
struct MovePattern {
    origins: Bitboard,
    to: Bitboard,
    promotion: Option<Role>,
}

/// Plays `token`, a move in SAN, long algebraic or UCI notation. Fails if it is malformed, illegal or ambiguous.
pub(super) fn play_move(board: &mut Chessboard, token: &str) -> Result<Ply, String> {
    play_translated_move(board, token, token)
}

/// Plays `translation`, which has English piece letters. Error messages quote the original `token`.
pub(super) fn play_translated_move(board: &mut Chessboard, translation: &str, token: &str) -> Result<Ply, String> {
    let text =
        ["e.p", "ep"].iter().find_map(|suffix| translation.strip_suffix(suffix)).unwrap_or(translation).as_bytes();
    let pattern = parse_castling(board, text).or_else(|| parse_move_pattern(board, text));
    let mut pattern = pattern.ok_or_else(|| match token {
        "--" | "Z0" | "0000" | "@@@@" => format!("{} is a null move", quote_for_message(token)),
        _ => format!("{} is not a move", quote_for_message(token)),
    })?;
    if let ([b'b', rest @ ..], None) = (text, iter_matching_plies(board, pattern).next()) {
        pattern = parse_move_pattern(board, &[b"B", rest].concat()).unwrap_or(pattern);
    }
    let mut matching_plies = iter_matching_plies(board, pattern);
    let first = matching_plies.next();
    let second = matching_plies.next();
    drop(matching_plies);
    let format_move_number = || format!("at move {} of {}", board.fullmoves(), board.turn().fold_wb("White", "Black"));
    match (first, second) {
        (Some(ply), None) => {
            board.apply_ply(ply);
            Ok(ply)
        }
        (None, _) => Err(format!("{} is illegal {}", quote_for_message(token), format_move_number())),
        _ => {
            let alternatives: Vec<_> =
                iter_matching_plies(board, pattern).map(|ply| board.to_san(ply).to_string()).collect();
            Err(format!(
                "{} is ambiguous {}: it matches {}",
                quote_for_message(token),
                format_move_number(),
                alternatives.join(", ")
            ))
        }
    }
}

fn iter_matching_plies(board: &Chessboard, pattern: MovePattern) -> impl Iterator<Item = Ply> {
    pattern.origins.into_iter().flat_map(move |from| {
        pattern.to.into_iter().flat_map(move |to| {
            let is_promotion = board.by_role(Role::Pawn).contains(from) && Bitboard::BACKRANKS.contains(to);
            let promotion_roles = [Role::Queen, Role::Rook, Role::Bishop, Role::Knight];
            let promotions = if is_promotion && pattern.promotion.is_none() {
                promotion_roles.map(Some).into_iter().take(4)
            } else {
                [pattern.promotion; 4].into_iter().take(1)
            };
            promotions.filter_map(move |promotion| board.clone().play_move(from, to, promotion))
        })
    })
}

fn parse_castling(board: &Chessboard, text: &[u8]) -> Option<MovePattern> {
    let letter_o_count = text.iter().filter(|byte| matches!(byte, b'O' | b'o' | b'0')).count();
    let side = *[CastlingSide::KingSide, CastlingSide::QueenSide].get(letter_o_count.checked_sub(2)?)?;
    text.iter().all(|byte| b"Oo0-".contains(byte)).then(|| build_castling_pattern(board, side))
}

/// Builds the pattern for the king moving onto its rook on `side`. It has no destination without that castling right.
#[inline]
fn build_castling_pattern(board: &Chessboard, side: CastlingSide) -> MovePattern {
    let king = board.by_piece(board.turn().king());
    let rooks = board.castling_rights() & board.turn().backrank();
    let queenside_mask = king.0.wrapping_sub(1);
    MovePattern {
        origins: king,
        to: rooks & if side.is_king_side() { !queenside_mask } else { queenside_mask },
        promotion: None,
    }
}

fn parse_move_pattern(board: &Chessboard, text: &[u8]) -> Option<MovePattern> {
    let parse_role = |byte: u8| Role::from_char(byte.into());
    let (role, text) = match text {
        [first, rest @ ..] if *first != b'b' && parse_role(*first).is_some() => (parse_role(*first), rest),
        _ => (None, text),
    };
    let (promotion, text) = match text {
        [rest @ .., b'=' | b'/', last] => (Some(parse_role(*last)?), rest),
        [.., b'1' | b'8', last] => (Some(parse_role(*last)?), &text[..text.len() - 1]),
        _ => (None, text),
    };
    let parse_file = |byte: u8| File::from_char(byte.into());
    let (to, prefix) = match *text {
        [ref prefix @ .., file_byte, digit @ b'1'..=b'8'] => {
            (Bitboard::from(Square::from_coords(parse_file(file_byte)?, Rank::from_char(digit.into())?)), prefix)
        }
        // A pawn capture may give only the two files.
        [from, to] | [from, b'x' | b':', to] if role.is_none() && parse_file(from)?.distance(parse_file(to)?) == 1 => {
            (Bitboard::from_file(parse_file(to)?), &text[..1])
        }
        _ => return None,
    };
    let our_pieces = board.by_color(board.turn());
    let disambiguator =
        prefix.strip_suffix(b"-").or(prefix.strip_suffix(b":")).or(prefix.strip_suffix(b"x")).unwrap_or(prefix);
    let (from, has_origin_square) = match *disambiguator {
        [] if prefix.is_empty() && role.is_none_or(|role| role == Role::Pawn) => (to.first()?.file().into(), false),
        [] => (Bitboard::FULL, false),
        [coordinate @ (b'a'..=b'h' | b'1'..=b'8')] => (Bitboard(ORIGIN_MASKS[usize::from(coordinate)]), false),
        [_, _] => (Square::from_ascii(disambiguator).ok()?.into(), true),
        _ => return None,
    };
    let origins = if has_origin_square && role.is_none() {
        our_pieces
    } else {
        our_pieces & board.by_role(role.unwrap_or(Role::Pawn))
    };
    // A king move is interpreted as castling only if both its origin and its destination are given.
    let king_targets =
        board.by_piece(board.turn().king()).first().map_or(Bitboard::EMPTY, attacks::king_attacks) & !our_pieces;
    Some(MovePattern {
        origins: origins & from,
        to: if role == Some(Role::King) && !has_origin_square { to & king_targets } else { to },
        promotion,
    })
}
