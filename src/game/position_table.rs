//! A set of distinct positions, with an incremental hash that a scan of a game maintains without a board.

use std::{
    hash::BuildHasher,
    sync::{
        LazyLock,
        atomic::{AtomicU64, Ordering},
    },
};

use aixq_grammar::Pieces;
use foldhash::{HashMap, quality::RandomState};
use shakmaty::{Color, Piece, Rank, Role, Square};

use super::{Chessboard, Ply};

/// The index of a position in a [`PositionTable`], in order of insertion.
pub(crate) type PositionId = u32;

/// The placement and the turn of a position as bit fields: a bit for each pawn on its initial square, the piece count,
/// and a hash. It is the wrapping sum of a value for each piece, so that one addition applies a move.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct PositionHash(pub u64);

/// The value of each piece on each square. The hashes differ between processes, so no input collides systematically.
static PIECE_VALUES: LazyLock<[[[u64; 64]; 6]; 2]> = LazyLock::new(|| {
    let hasher = RandomState::default();
    let compute_value = |piece: Piece, square: Square| {
        let is_home_pawn = piece.role == Role::Pawn && square.rank() == piece.color.relative_rank(Rank::Second);
        let home_bit = u64::from(is_home_pawn) << (8 * piece.color as u32 + square.file() as u32);
        home_bit | 1 << PositionHash::COUNT_OFFSET | hasher.hash_one((piece, square)) << PositionHash::HASH_OFFSET
    };
    [Color::Black, Color::White]
        .map(|color| Role::ALL.map(|role| Square::ALL.map(|square| compute_value(role.of(color), square))))
});

/// The value that each ply of each side adds, or 0 if it has not been computed. Games use few of the encodings, so
/// filling the table lazily is faster than building it.
static PLY_DELTAS: [[AtomicU64; 1 << 16]; 2] = [const { [const { AtomicU64::new(0) }; 1 << 16] }; 2];

fn get_piece_value(piece: Piece, square: Square) -> u64 {
    PIECE_VALUES[piece.color as usize][piece.role as usize - 1][square as usize]
}

#[cold]
fn compute_delta(ply: Ply, side: Color) -> u64 {
    let mut delta = side.fold_wb(PositionHash::BLACK_TO_MOVE, PositionHash::BLACK_TO_MOVE.wrapping_neg());
    ply.for_each_change(side, |piece, square, is_added| {
        let value = get_piece_value(piece, square);
        delta = delta.wrapping_add(if is_added { value } else { value.wrapping_neg() });
    });
    PLY_DELTAS[side as usize][usize::from(ply.bits())].store(delta, Ordering::Relaxed);
    delta
}

impl PositionHash {
    const COUNT_OFFSET: u32 = 16;
    const HASH_OFFSET: u32 = 22;
    const BLACK_TO_MOVE: u64 = 0x9e37_79b9_7f4a_7c15 << Self::HASH_OFFSET;

    pub fn from_board(board: &Chessboard) -> PositionHash {
        let get_values = |piece| board.by_piece(piece).into_iter().map(move |square| get_piece_value(piece, square));
        let turn_value = board.turn().fold_wb(0, Self::BLACK_TO_MOVE);
        PositionHash(Pieces::ALL.iter().flat_map(get_values).fold(turn_value, u64::wrapping_add))
    }

    #[inline(always)]
    pub fn apply_ply(&mut self, ply: Ply, side: Color) {
        let delta = PLY_DELTAS[side as usize][usize::from(ply.bits())].load(Ordering::Relaxed);
        self.0 = self.0.wrapping_add(if delta == 0 { compute_delta(ply, side) } else { delta });
    }

    /// A bit for each pawn on its initial square. No move sets one.
    #[inline(always)]
    pub fn home_pawns(self) -> u16 {
        self.0 as u16
    }

    #[inline(always)]
    pub fn piece_count(self) -> u8 {
        (self.0 >> Self::COUNT_OFFSET) as u8 & 63
    }
}

/// Distinct positions. Placement, turn, castling rights and a legal en passant capture distinguish them.
#[derive(Clone, Default)]
pub(crate) struct PositionTable {
    boards: Vec<Chessboard>,
    /// The last position that was inserted with each hash.
    pub(super) last_ids: HashMap<PositionHash, PositionId>,
    /// For a position whose hash is not unique, the one that was inserted before it with the same hash.
    previous_ids: HashMap<PositionId, PositionId>,
}

impl PositionTable {
    /// The positions, indexed by [`PositionId`].
    pub fn boards(&self) -> &[Chessboard] {
        &self.boards
    }

    pub fn len(&self) -> usize {
        self.boards.len()
    }

    /// Returns the ID of the position of `board`, which is the previous length of the table if the position is new.
    pub fn insert(&mut self, board: &Chessboard) -> PositionId {
        let hash = PositionHash::from_board(board);
        self.find_with_hash(hash, board).unwrap_or_else(|| {
            let id = self.boards.len() as PositionId;
            self.boards.push(board.clone());
            self.previous_ids.extend(self.last_ids.insert(hash, id).map(|previous_id| (id, previous_id)));
            id
        })
    }

    pub fn find(&self, board: &Chessboard) -> Option<PositionId> {
        self.find_with_hash(PositionHash::from_board(board), board)
    }

    #[inline]
    pub(super) fn find_with_hash(&self, hash: PositionHash, board: &Chessboard) -> Option<PositionId> {
        let mut id = *self.last_ids.get(&hash)?;
        while !self.boards[id as usize].is_same_position(board) {
            id = *self.previous_ids.get(&id)?;
        }
        Some(id)
    }
}

impl<'a> FromIterator<&'a Chessboard> for PositionTable {
    fn from_iter<I: IntoIterator<Item = &'a Chessboard>>(boards: I) -> PositionTable {
        let mut table = PositionTable::default();
        for board in boards {
            table.insert(board);
        }
        table
    }
}
