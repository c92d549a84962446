//! The Aix move encoding. The two most significant bits of the last byte give the compression level.
//!
//! At the low level a move is two bytes. The first has the origin square, bit 6 for a promotion and bit 7 for a
//! capture. The second has the destination square (the rook's for castling) and the promotion role in bits 6 and 7.

use aix_chess_compression::{CompressionLevel, Decode, Decoder, Encode, EncodedGame, Encoder};
use shakmaty::{Chess, Color, Position, Role, Square};

use super::panic_guard::catch_decoder_panic;
use crate::game::{Chessboard, Game, MAX_PLIES, Ply};

/// The compression level of the moves in an Aix file. Higher levels are slower to decode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Level {
    /// Two bytes a ply.
    #[default]
    Low,
    /// About seven bits a ply.
    Medium,
    /// About four and a half bits a ply.
    High,
}

impl Level {
    pub(crate) const ALL: [Level; 3] = [Level::Low, Level::Medium, Level::High];

    pub(crate) fn name(self) -> &'static str {
        ["low", "medium", "high"][self as usize]
    }
}

const PROMOTION_ROLES: [Role; 4] = [Role::Queen, Role::Rook, Role::Bishop, Role::Knight];

/// Replays `movedata` from `game.start`, and sets `game.plies` and `game.ending`.
///
/// A table of search results often has a `fen` column with a position from the middle of each game. `game.start` is
/// therefore cleared if the moves reach it from the standard starting position.
pub(super) fn decode_movedata(movedata: &[u8], game: &mut Game) -> Result<(), String> {
    if let Some(start) = game.start.take() {
        if replay_movedata(movedata, game).is_ok() && reaches_position(&game.plies, &start) {
            return Ok(());
        }
        game.plies.clear();
        game.start = Some(start);
    }
    replay_movedata(movedata, game)
}

/// Whether one of `plies`, played from the standard starting position, results in the placement and turn of `target`.
fn reaches_position(plies: &[Ply], target: &Chess) -> bool {
    let mut position = Chess::new();
    plies.iter().any(|ply| {
        position.play_unchecked(ply.to_move(position.turn()));
        position.turn() == target.turn() && position.board() == target.board()
    })
}

fn replay_movedata(movedata: &[u8], game: &mut Game) -> Result<(), String> {
    let mut board = Chessboard::new(game.start.as_ref());
    match movedata {
        [] => return Err("movedata is empty".to_owned()),
        [moves @ .., ..64] => decode_low_level(moves, &mut board, &mut game.plies)?,
        _ => catch_decoder_panic(|| decode_compressed(movedata, &mut board, &mut game.plies))?,
    }
    game.ending = board.compute_ending();
    Ok(())
}

fn decode_low_level(moves: &[u8], board: &mut Chessboard, plies: &mut Vec<Ply>) -> Result<(), String> {
    let (moves, []) = moves.as_chunks() else { return Err("movedata ends in the middle of a move".to_owned()) };
    if moves.len() > MAX_PLIES {
        return Err(crate::game::format_ply_limit_error());
    }
    plies.resize(moves.len(), Ply::PAD);
    for (ply_index, (ply, &[from_byte, to_byte])) in plies.iter_mut().zip(moves).enumerate() {
        let from = Square::ALL[usize::from(from_byte & 63)];
        let to = Square::ALL[usize::from(to_byte & 63)];
        let promotion = (from_byte & 64 != 0).then(|| PROMOTION_ROLES[usize::from(to_byte >> 6)]);
        *ply = board.play_move(from, to, promotion).ok_or_else(|| format_illegal_move_error(from, to, ply_index))?;
    }
    Ok(())
}

fn decode_compressed(movedata: &[u8], board: &mut Chessboard, plies: &mut Vec<Ply>) -> Result<(), String> {
    let encoded = EncodedGame::from_bytes(movedata).map_err(|_| "movedata has an invalid Aix compression level")?;
    for chess_move in Decoder::new(&encoded).into_iter_moves() {
        let ply_index = plies.len();
        if ply_index == MAX_PLIES {
            return Err(crate::game::format_ply_limit_error());
        }
        let chess_move = chess_move.map_err(|_| format!("movedata has no legal move at ply {}", ply_index + 1))?;
        let to = chess_move.to();
        let from = chess_move.from().unwrap_or(to);
        plies.push(
            board
                .play_move(from, to, chess_move.promotion())
                .ok_or_else(|| format_illegal_move_error(from, to, ply_index))?,
        );
    }
    Ok(())
}

#[cold]
fn format_illegal_move_error(from: Square, to: Square, ply_index: usize) -> String {
    format!("movedata has the illegal move {from}{to} at ply {}", ply_index + 1)
}

/// Encodes `plies`, played from the standard starting position. Returns `None` only if a ply is illegal.
pub(crate) fn encode_movedata(plies: &[Ply], level: Level) -> Option<Vec<u8>> {
    let mut moves = plies.iter().enumerate().map(|(ply_index, &ply)| (ply, Color::from_white(ply_index % 2 == 0)));
    let mut encoder = Encoder::new(match level {
        Level::Low => {
            let mut movedata = Vec::with_capacity(2 * plies.len() + 1);
            moves.for_each(|(ply, color)| movedata.extend_from_slice(&encode_low_level(ply, color)));
            movedata.push(0);
            return Some(movedata);
        }
        Level::Medium => CompressionLevel::Medium,
        Level::High => CompressionLevel::High,
    });
    catch_decoder_panic(|| {
        moves
            .try_for_each(|(ply, color)| encoder.encode_move(ply.to_move(color)))
            .map_err(|error| error.to_string())?;
        Ok(encoder.finish().into_bytes())
    })
    .ok()
}

#[inline]
fn encode_low_level(ply: Ply, color: Color) -> [u8; 2] {
    let (from, to) = ply.decode_squares(color);
    let from_byte = from as u8 | u8::from(ply.decode_action().captured.is_some()) << 7;
    let to_byte = to as u8;
    match (ply.promotion(), ply.decode_castling_rook(color)) {
        (Some(role), _) => [from_byte | 64, to_byte | (Role::Queen as u8 - role as u8) << 6],
        (_, Some((rook, _))) => [from_byte, rook as u8],
        _ => [from_byte, to_byte],
    }
}
