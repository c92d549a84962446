//! Keys that are attributes of the move played.

use shakmaty::{
    CastlingSide, Color, File, Move, Rank, Role, Square,
    san::{San, SanPlus, Suffix},
};

use super::{Match, Matches, cursor::Cursor};
use crate::{
    Cell, Result,
    eval::Batch,
    game::{Chessboard, Ending, Ply},
    segment::{moves::get_turn, series::decode_best_move},
};

#[derive(Clone, Copy)]
pub(crate) enum MoveAttribute {
    San { with_suffix: bool },
    Piece,
    Captured,
    Promoted,
    From,
    To,
    Origin,
    CapturedOrigin,
}

#[derive(Clone, Copy)]
pub(crate) enum MoveEndpoint {
    From,
    To,
}

/// The fields of the code of a SAN move. The common ones are in the low bits, so that most codes index a small array.
/// Above the destination square, the role is 7 for castling, whose square is 0 on the king's side and 1 on the queen's.
const ROLE_SHIFT: u32 = 6;
const CASTLING_ROLE: u64 = 7;
const CAPTURE_FLAG: u64 = 1 << 9;
const CHECK_FLAG: u64 = 1 << 10;
/// This field and the next are 1 plus the file or rank of origin, or 0 if the SAN has none.
const FILE_SHIFT: u32 = 11;
const RANK_SHIFT: u32 = 15;
const PROMOTION_SHIFT: u32 = 19;
const MATE_FLAG: u64 = 1 << 22;

/// Applies `ply` to `origins`, which maps each square to the starting square of the piece on it.
fn update_origins(origins: &mut [Square; 64], ply: Ply, side: Color) {
    let (from, to) = ply.decode_squares(side);
    let origin = origins[from as usize];
    if let Some((from, to)) = ply.decode_castling_rook(side) {
        origins[to as usize] = origins[from as usize];
    }
    origins[to as usize] = origin;
}

/// Returns `encode(location, ply, side)` for the move at each match, or 0 where there is no move.
#[inline(always)]
fn encode_moves(batch: &Batch, matches: &[Match], mut encode: impl FnMut(Match, Ply, Color) -> u64) -> Vec<u64> {
    let stream = &batch.stream[..];
    let read = |&location: &Match| {
        let ply = stream[location.moment_index as usize];
        if ply.is_move() { encode(location, ply, get_turn(location.moment_index as usize)) } else { 0 }
    };
    matches.iter().map(read).collect()
}

impl MoveAttribute {
    /// Returns the end of the move that the attribute is, if it is `from` or `to`.
    pub fn get_endpoint(self) -> Option<MoveEndpoint> {
        match self {
            MoveAttribute::From => Some(MoveEndpoint::From),
            MoveAttribute::To => Some(MoveEndpoint::To),
            _ => None,
        }
    }

    pub(super) fn read_codes(self, batch: &Batch, matches: &[Match]) -> Vec<u64> {
        let encode_role = |role: Option<Role>| role.map_or(0, u64::from);
        match self {
            MoveAttribute::San { with_suffix } => encode_san_moves(batch, matches, with_suffix),
            MoveAttribute::Piece => encode_moves(batch, matches, |_, ply, _| ply.decode_action().role.into()),
            MoveAttribute::Captured => {
                encode_moves(batch, matches, |_, ply, _| encode_role(ply.decode_action().captured))
            }
            MoveAttribute::Promoted => encode_moves(batch, matches, |_, ply, _| encode_role(ply.promotion())),
            MoveAttribute::From => encode_move_squares(batch, matches, MoveEndpoint::From),
            MoveAttribute::To => encode_move_squares(batch, matches, MoveEndpoint::To),
            MoveAttribute::Origin => {
                let mut cursor = Cursor::new(batch, Square::ALL);
                encode_moves(batch, matches, |location, ply, side| {
                    cursor.seek(location, |_| Square::ALL, update_origins)[ply.decode_squares(side).0 as usize] as u64
                        + 1
                })
            }
            MoveAttribute::CapturedOrigin => {
                let mut cursor = Cursor::new(batch, Square::ALL);
                encode_moves(batch, matches, |location, ply, side| {
                    let chess_move = ply.to_move(side);
                    let square = match chess_move {
                        Move::EnPassant { from, to } => Square::from_coords(to.file(), from.rank()),
                        _ if chess_move.is_capture() => chess_move.to(),
                        _ => return 0,
                    };
                    cursor.seek(location, |_| Square::ALL, update_origins)[square as usize] as u64 + 1
                })
            }
        }
    }

    pub(super) fn decode_cell(self, code: u64, flipped: bool) -> Cell<'static> {
        match self {
            _ if code == 0 => Cell::Missing,
            MoveAttribute::San { .. } => decode_san(code, flipped).to_string().into(),
            MoveAttribute::Piece | MoveAttribute::Captured | MoveAttribute::Promoted => {
                Role::ALL[code as usize - 1].upper_char().to_string().into()
            }
            MoveAttribute::From | MoveAttribute::To | MoveAttribute::Origin | MoveAttribute::CapturedOrigin => {
                decode_square(code - 1, flipped)
            }
        }
    }
}

impl MoveEndpoint {
    /// The number of codes: 1 plus a square, or 0 where there is no move.
    pub const CODE_COUNT: usize = 65;

    /// Returns a function from a moment index of `batch` to its code.
    #[inline(always)]
    pub fn bind_batch(self, batch: &Batch) -> impl Fn(usize) -> usize {
        let (squares, movers) = batch.get_move_squares();
        let squares = squares[self as usize];
        #[inline(always)]
        move |moment_index| (usize::from(squares[moment_index]) + 1) * usize::from(movers[moment_index] != 0)
    }
}

fn encode_move_squares(batch: &Batch, matches: &[Match], endpoint: MoveEndpoint) -> Vec<u64> {
    let encode = endpoint.bind_batch(batch);
    matches.iter().map(|location| encode(location.moment_index as usize) as u64).collect()
}

pub(super) fn decode_square(square: u64, flipped: bool) -> Cell<'static> {
    let square = Square::ALL[square as usize];
    if flipped { square.flip_vertical() } else { square }.to_string().into()
}

fn encode_san_moves(batch: &Batch, matches: &[Match], with_suffix: bool) -> Vec<u64> {
    let mut cursor = Cursor::new(batch, Chessboard::new(None));
    // A pawn or king move needs no board. Where the games are replayed anyway, a branch on the role costs more.
    let is_dense = 8 * matches.len() > batch.stream.len();
    let mate_marker = Ply::from_ending(Ending::Mate);
    encode_moves(batch, matches, |location, ply, side| {
        let needs_board = is_dense || !matches!(ply.decode_action().role, Role::Pawn | Role::King);
        let board = if needs_board { Some(cursor.seek_board(location)) } else { None };
        let is_mate = with_suffix && batch.stream[location.moment_index as usize + 1] == mate_marker;
        let suffix = select_field(with_suffix & ply.gives_check(), CHECK_FLAG) | select_field(is_mate, MATE_FLAG);
        encode_san(ply, side, board) | suffix
    })
}

/// Returns `field` if `condition` is true and otherwise 0, without a branch.
#[inline(always)]
fn select_field(condition: bool, field: u64) -> u64 {
    u64::from(condition) * field
}

/// Returns the code of `ply` without a suffix. `board` is the position before it, and optional for a pawn or a king.
#[inline(always)]
fn encode_san(ply: Ply, side: Color, board: Option<&Chessboard>) -> u64 {
    let role = ply.decode_action().role;
    let is_capture = ply.decode_action().captured.is_some();
    let (from, to) = ply.decode_squares(side);
    if let Some((rook, _)) = ply.decode_castling_rook(side) {
        return CASTLING_ROLE << ROLE_SHIFT | u64::from(rook < from);
    }
    let (needs_file, needs_rank) = board.map_or((false, false), |board| board.compute_disambiguation(role, from, to));
    to as u64
        | u64::from(role) << ROLE_SHIFT
        | select_field(is_capture, CAPTURE_FLAG)
        | select_field(needs_file | (role == Role::Pawn) & is_capture, (from.file() as u64 + 1) << FILE_SHIFT)
        | select_field(needs_rank, (from.rank() as u64 + 1) << RANK_SHIFT)
        | ply.promotion().map_or(0, u64::from) << PROMOTION_SHIFT
}

/// Returns the code of the stored engine move at each match, as for the key `move`.
pub(super) fn encode_best_moves(matches: Matches) -> Result<Vec<u64>> {
    let batch = matches.expect_replay().0.batch;
    let series = matches.context.segment.open_best_moves()?;
    let mut cursor = Cursor::new(batch, Chessboard::new(None));
    let mut codes = Vec::with_capacity(matches.locations.len());
    let mut best_moves = Vec::new();
    for locations in matches.iter_games() {
        let game_index = locations[0].game_index as usize;
        let span = batch.get_span(game_index);
        best_moves.clear();
        best_moves.resize(span.len(), None);
        series.zip_row(matches.game_ids[game_index], &mut best_moves, |ply, value| *ply = decode_best_move(value))?;
        codes.extend(locations.iter().map(|&location| {
            let moment_index = location.moment_index as usize;
            best_moves[moment_index - span.start]
                .map_or(0, |ply: Ply| encode_san(ply, get_turn(moment_index), Some(cursor.seek_board(location))))
        }));
    }
    Ok(codes)
}

fn decode_san(code: u64, flipped: bool) -> SanPlus {
    let get_index = |shift: u32, mask: u64| ((code >> shift & mask) as usize).wrapping_sub(1);
    let to = Square::ALL[code as usize & 63];
    let san = match Role::ALL.get(get_index(ROLE_SHIFT, 7)) {
        None => San::Castle(CastlingSide::from_king_side(code & 1 == 0)),
        Some(&role) => San::Normal {
            role,
            file: File::ALL.get(get_index(FILE_SHIFT, 15)).copied(),
            rank: Rank::ALL
                .get(get_index(RANK_SHIFT, 15))
                .map(|&rank| if flipped { rank.flip_vertical() } else { rank }),
            capture: code & CAPTURE_FLAG != 0,
            to: if flipped { to.flip_vertical() } else { to },
            promotion: Role::ALL.get(get_index(PROMOTION_SHIFT, 7)).copied(),
        },
    };
    let suffix = if code & MATE_FLAG != 0 { Suffix::Checkmate } else { Suffix::Check };
    SanPlus { san, suffix: (code & CHECK_FLAG != 0).then_some(suffix) }
}
