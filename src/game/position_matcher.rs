//! Finds the moments of a game whose position is in a [`PositionTable`], at a cost that does not grow with its size.
//!
//! A scan adds one table entry to a hash for each ply, and tests the hash against a bit filter. A board is replayed only
//! to verify a hit, so a collision never changes a result. The scan ends once the pawns and the piece count exclude every
//! position of the table.

use std::{
    collections::BTreeMap,
    ops::ControlFlow,
    sync::atomic::{AtomicU64, Ordering},
};

use shakmaty::{Chess, Color, Position};

use super::{
    Chessboard, Ply,
    position_table::{PositionHash, PositionId, PositionTable},
};

/// The number of bits in the filter for each position, before rounding up to a power of two.
const FILTER_BITS_PER_POSITION: usize = 64;
/// The width of a position ID in an entry of [`PositionMatcher::transitions`].
const ID_BITS: u32 = 24;

pub(crate) struct PositionMatcher {
    table: PositionTable,
    /// A bit set of the high bits of the hashes.
    filter: Vec<u64>,
    filter_shift: u32,
    /// For each set of home pawns, the least piece count of a position whose home pawns are a subset.
    min_piece_counts: Box<[u8; 1 << 16]>,
    /// A direct-mapped cache of verified moves between positions of the table: source ID, ply and target ID. All
    /// threads share it. An entry is written in one operation, so it is valid whenever it is read.
    transitions: Vec<AtomicU64>,
    standard_hash: PositionHash,
    standard_id: Option<PositionId>,
}

/// A board that follows a game lazily.
struct LazyBoard<'a> {
    start: Option<&'a Chess>,
    board: Option<Chessboard>,
    played_count: usize,
}

fn iter_supersets(mask: u8) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(mask), move |superset| Some(superset.checked_add(1)? | mask)).map(usize::from)
}

/// Computes [`PositionMatcher::min_piece_counts`] one side at a time, so that whole rows are merged with vectors.
fn compute_min_piece_counts(hashes: impl Iterator<Item = PositionHash>) -> Box<[u8; 1 << 16]> {
    let mut rows = BTreeMap::new();
    for hash in hashes {
        let [white_pawns, black_pawns] = hash.home_pawns().to_be_bytes();
        let row = rows.entry(white_pawns).or_insert([u8::MAX; 256]);
        if hash.piece_count() < row[usize::from(black_pawns)] {
            iter_supersets(black_pawns).for_each(|index| row[index] = row[index].min(hash.piece_count()));
        }
    }
    let mut min_counts = Box::new([u8::MAX; 1 << 16]);
    for (white_pawns, row) in rows {
        for index in iter_supersets(white_pawns) {
            let target = &mut min_counts[256 * index..][..256];
            target.iter_mut().zip(row).for_each(|(target, count)| *target = count.min(*target));
        }
    }
    min_counts
}

impl PositionMatcher {
    pub fn new(table: PositionTable) -> PositionMatcher {
        let bit_count = (FILTER_BITS_PER_POSITION * table.len().max(1024)).next_power_of_two();
        // The greatest ID marks an empty entry. Greater IDs do not fit, so the cache is disabled for them.
        let transition_count = if table.len() < 1 << ID_BITS { (8 * table.len()).next_power_of_two() } else { 0 };
        let standard_start = Chessboard::new(None);
        let filter_shift = 64 - bit_count.ilog2();
        let mut filter = vec![0; bit_count / 64];
        for bit in table.last_ids.keys().map(|hash| (hash.0 >> filter_shift) as usize) {
            filter[bit / 64] |= 1 << (bit % 64);
        }
        PositionMatcher {
            filter,
            filter_shift,
            min_piece_counts: compute_min_piece_counts(table.last_ids.keys().copied()),
            transitions: (0..transition_count.min(1 << 20)).map(|_| AtomicU64::new(u64::MAX)).collect(),
            standard_hash: PositionHash::from_board(&standard_start),
            standard_id: table.find(&standard_start),
            table,
        }
    }

    pub fn table(&self) -> &PositionTable {
        &self.table
    }

    /// Calls `visit(ply_count, id)` in order for each position of the table in the game that plays `plies` from `start`,
    /// including its final position.
    #[inline(always)]
    pub fn for_each_match(&self, start: Option<&Chess>, plies: &[Ply], mut visit: impl FnMut(usize, PositionId)) {
        let ControlFlow::Continue(()) = self.try_for_each_match::<!>(start, plies, |ply_count, id| {
            visit(ply_count, id);
            ControlFlow::Continue(())
        });
    }

    /// Like [`for_each_match`](Self::for_each_match), but stops once `visit` returns `Break`.
    #[inline(always)]
    pub fn try_for_each_match<B>(
        &self,
        start: Option<&Chess>,
        plies: &[Ply],
        mut visit: impl FnMut(usize, PositionId) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let mut board = LazyBoard { start, board: None, played_count: 0 };
        let mut side = start.map_or(Color::White, Position::turn);
        let mut hash =
            start.map_or(self.standard_hash, |start| PositionHash::from_board(&Chessboard::new(Some(start))));
        let mut current_id = if start.is_none() { self.standard_id } else { self.verify_hit(hash, &mut board, &[]) };
        current_id.into_iter().try_for_each(|id| visit(0, id))?;
        for (ply_count, &ply) in (1..).zip(plies) {
            hash.apply_ply(ply, side);
            side = !side;
            let bit = (hash.0 >> self.filter_shift) as usize;
            if self.filter[bit / 64] >> (bit % 64) & 1 == 0 {
                if hash.piece_count() < self.min_piece_counts[usize::from(hash.home_pawns())] {
                    break;
                }
                current_id = None;
                continue;
            }
            let edge = current_id.map(|id| u64::from(id) << 16 | u64::from(ply.bits()));
            let cached = edge.and_then(|edge| Some((edge, self.get_transition(edge)?)));
            current_id = match cached.map(|(edge, entry)| entry.load(Ordering::Relaxed) ^ edge << ID_BITS) {
                Some(id) if id < 1 << ID_BITS => Some(id as PositionId),
                _ => self.verify_hit(hash, &mut board, &plies[..ply_count]).inspect(|&id| {
                    if let Some((edge, entry)) = cached {
                        entry.store(edge << ID_BITS | u64::from(id), Ordering::Relaxed);
                    }
                }),
            };
            current_id.into_iter().try_for_each(|id| visit(ply_count, id))?;
        }
        ControlFlow::Continue(())
    }

    /// Returns the cache entry for `edge`, which is a source ID and a ply.
    #[inline(always)]
    fn get_transition(&self, edge: u64) -> Option<&AtomicU64> {
        let hash = edge.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40;
        self.transitions.get(hash as usize & self.transitions.len().wrapping_sub(1))
    }

    /// Looks up the position after `plies`, whose hash is `hash`.
    #[inline(never)]
    fn verify_hit(&self, hash: PositionHash, lazy_board: &mut LazyBoard, plies: &[Ply]) -> Option<PositionId> {
        self.table.last_ids.get(&hash)?;
        let board = lazy_board.board.get_or_insert_with(|| Chessboard::new(lazy_board.start));
        plies[lazy_board.played_count..].iter().for_each(|&ply| board.apply_ply(ply));
        lazy_board.played_count = plies.len();
        self.table.find_with_hash(hash, board)
    }
}
