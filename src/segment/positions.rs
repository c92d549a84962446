//! The position index: posting lists keyed by a Zobrist hash of the position at every ply.
//!
//! The hash covers the whole placement only in the opening. After that it covers the pawns, which change at one ply in
//! four, and the material index excludes most of the games that have the same pawns with other pieces. With few pawns
//! left, it covers the kings too. The key is a prefix of the hash, so a posting list also has false positives, about one
//! game in a thousand, which replay eliminates.

use std::sync::LazyLock;

use aixq_index_format::{Feature, PartId, PostingList, PostingLists, PostingListsBuilder, Result};
use rayon::prelude::*;
use shakmaty::{
    Board, Piece, Position, Rank, Role, Square,
    zobrist::{Zobrist64, ZobristValue},
};

use super::{
    GameId, SegmentReader,
    counting_sort::Buckets,
    index_input::{IndexInput, PendingParts},
    moves::GamePlies,
    ply_table::PlyTable,
};
use crate::game::PositionTable;

/// From this [opening phase](compute_opening_phase), the hash covers the whole placement. Part of the index format.
const MIN_PLACEMENT_PHASE: u32 = 39;
/// The most that the pieces other than pawns add to the opening phase. The value is part of the index format.
const MAX_NON_PAWN_PHASE: u32 = 16;
/// Up to this number of pawns, the hash covers the kings too. The value is part of the index format.
const MAX_ENDGAME_PAWN_COUNT: u32 = 3;
/// Each additional key bit halves the false positives and costs one bit for every posting.
const MAX_KEY_BITS: u32 = 16;
/// Postings are radix-sorted in two passes, so that each pass fits in the cache: by this many high key bits (the
/// prefix), then by the remaining bits (the suffix).
const PREFIX_BITS: u32 = 8;
/// Games in a block. Between the passes, a posting is two bytes: its key suffix and its game's index in the block.
const GAMES_PER_BLOCK: usize = 256;
/// Number of blocks that one task of the first pass sorts.
const BLOCKS_PER_CHUNK: usize = 16;

/// Returns the high 32 bits of the Polyglot key of `piece` on `square`.
pub(super) fn hash_piece(piece: Piece, square: Square) -> u32 {
    (Zobrist64::zobrist_for_piece(square, piece).0 >> 32) as u32
}

pub(super) fn hash_placement(board: &Board) -> u32 {
    board.iter().fold(0, |hash, (square, piece)| hash ^ hash_piece(piece, square))
}

/// Returns the contribution of `piece` on `square` to the opening phase.
pub(super) fn get_phase_weight(piece: Piece, square: Square) -> u32 {
    1 + u32::from(piece.role == Role::Pawn && square.rank() == piece.color.relative_rank(Rank::Second))
}

/// Scores 1 for each piece, and 1 more for each pawn on its initial rank: 48 in the standard start position.
pub(super) fn compute_opening_phase(board: &Board) -> u32 {
    board.iter().map(|(square, piece)| get_phase_weight(piece, square)).sum()
}

/// The counters and hashes of a placement as bit fields. It is the wrapping sum of a value for each piece, so that one
/// addition applies a move. Carries only reach higher fields, so the first three fields depend on the pawns alone.
#[derive(Clone, Copy)]
struct PackedHashes(u64);

impl PackedHashes {
    const PAWN_COUNT_OFFSET: u32 = 0;
    const PAWN_PHASE_OFFSET: u32 = 5;
    const PAWN_HASH_OFFSET: u32 = 11;
    const NON_PAWN_COUNT_OFFSET: u32 = 27;
    const ENDGAME_HASH_OFFSET: u32 = 32;
    const PLACEMENT_HASH_OFFSET: u32 = 48;

    fn from_piece(piece: Piece, square: Square) -> PackedHashes {
        let hash = u64::from(hash_piece(piece, square) >> 16);
        let role_fields = match piece.role {
            Role::Pawn => {
                1 << Self::PAWN_COUNT_OFFSET
                    | u64::from(get_phase_weight(piece, square)) << Self::PAWN_PHASE_OFFSET
                    | hash << Self::PAWN_HASH_OFFSET
                    | hash << Self::ENDGAME_HASH_OFFSET
            }
            Role::King => 1 << Self::NON_PAWN_COUNT_OFFSET | hash << Self::ENDGAME_HASH_OFFSET,
            _ => 1 << Self::NON_PAWN_COUNT_OFFSET,
        };
        PackedHashes(role_fields | hash << Self::PLACEMENT_HASH_OFFSET)
    }

    fn from_board(board: &Board) -> PackedHashes {
        let values = board.iter().map(|(square, piece)| PackedHashes::from_piece(piece, square).0);
        PackedHashes(values.fold(0, u64::wrapping_add))
    }

    /// Returns the offset of the hash that keys this placement, if it has `non_pawn_count` pieces other than pawns.
    #[inline(always)]
    fn select_hash_offset(self, non_pawn_count: u32) -> u32 {
        let pawn_count = (self.0 >> Self::PAWN_COUNT_OFFSET) as u32 & 31;
        let pawn_phase = (self.0 >> Self::PAWN_PHASE_OFFSET) as u32 & 63;
        let is_endgame = pawn_count <= MAX_ENDGAME_PAWN_COUNT;
        let is_opening = pawn_phase + non_pawn_count.min(MAX_NON_PAWN_PHASE) >= MIN_PLACEMENT_PHASE;
        let later_offset = if is_endgame { Self::ENDGAME_HASH_OFFSET } else { Self::PAWN_HASH_OFFSET };
        if is_opening { Self::PLACEMENT_HASH_OFFSET } else { later_offset }
    }

    /// Returns the hash that keys this placement, in the high 16 bits.
    #[inline(always)]
    fn select_hash(self) -> u32 {
        let non_pawn_count = (self.0 >> Self::NON_PAWN_COUNT_OFFSET) as u32 & 31;
        ((self.0 >> self.select_hash_offset(non_pawn_count)) as u32) << 16
    }
}

/// The number of high hash bits that form a key.
#[derive(Clone, Copy)]
struct KeyWidth(u32);

impl KeyWidth {
    fn new(game_count: usize, requested_bits: Option<u32>) -> KeyWidth {
        // The last bit is spent only where the lists would otherwise have more than about 600 false positives.
        let game_bits = game_count.max(1).ilog2();
        let default_bits = game_bits.min(MAX_KEY_BITS - 1).max(game_bits.saturating_sub(3));
        KeyWidth(requested_bits.unwrap_or(default_bits).clamp(1, MAX_KEY_BITS))
    }

    #[inline(always)]
    fn extract_key(self, hash: u32) -> usize {
        (hash >> (32 - self.0)) as usize
    }

    fn to_prefix_width(self) -> KeyWidth {
        KeyWidth(self.0.min(PREFIX_BITS))
    }

    /// Number of keys that share a prefix.
    fn suffix_count(self) -> usize {
        1 << (self.0 - self.to_prefix_width().0)
    }
}

/// The value that each ply adds to a [`PackedHashes`]: 0 for a marker or padding.
static HASH_DELTAS: LazyLock<PlyTable<u64>> = LazyLock::new(|| {
    PlyTable::new(|ply, side| {
        let mut delta = 0u64;
        if ply.is_move() {
            ply.for_each_change(side, |piece, square, is_added| {
                let PackedHashes(value) = PackedHashes::from_piece(piece, square);
                delta = delta.wrapping_add(if is_added { value } else { value.wrapping_neg() });
            });
        }
        delta
    })
});

/// The first pass: sorts the postings of one chunk of `games` by key prefix and then by block.
fn partition_by_prefix(games: &[GamePlies], key_width: KeyWidth, scratch: &mut Vec<[u16; 2]>) -> Buckets<u16> {
    let standard_hashes = PackedHashes::from_board(&Board::new());
    let prefix_width = key_width.to_prefix_width();
    let suffix_count = key_width.suffix_count();
    let mut hash_buffer = Vec::new();
    scratch.clear();
    for (index, game) in games.iter().enumerate() {
        let mut packed = game.start.map_or(standard_hashes, |start| PackedHashes::from_board(start.board()));
        hash_buffer.resize(hash_buffer.len().max(game.stream.len()), 0);
        let hashes = &mut hash_buffer[..];
        let mut hash_count = 0;
        let mut previous_hash = u32::MAX;
        // Branchless compaction: every hash is written, and `hash_count` advances only if it differs from the previous.
        HASH_DELTAS.lookup_pairs(game.stream).flatten().for_each(|delta| {
            let hash = packed.select_hash();
            hashes[hash_count] = hash;
            hash_count += usize::from(std::mem::replace(&mut previous_hash, hash) != hash);
            packed.0 = packed.0.wrapping_add(delta);
        });
        scratch.extend(hashes[..hash_count].iter().map(|&hash| {
            let bucket = prefix_width.extract_key(hash) * BLOCKS_PER_CHUNK + index / GAMES_PER_BLOCK;
            let suffix = key_width.extract_key(hash) & (suffix_count - 1);
            [bucket as u16, (suffix * GAMES_PER_BLOCK + index % GAMES_PER_BLOCK) as u16]
        }));
    }
    let mut buckets = Buckets::default();
    let items = scratch.iter().map(|&[bucket, posting]| (bucket.into(), posting));
    buckets.sort_items(BLOCKS_PER_CHUNK << prefix_width.0, items);
    buckets
}

pub(super) fn build_index(input: &IndexInput) -> PendingParts<'static> {
    let lists = build_posting_lists(input.games, input.options.position_bits);
    Box::new(move |writer| writer.write_posting_lists(PartId::PhasedPositions, &lists))
}

/// Builds the posting list of each key. `requested_bits` overrides the key width derived from the game count.
fn build_posting_lists(games: &[GamePlies], requested_bits: Option<u32>) -> Vec<PostingListsBuilder> {
    let key_width = KeyWidth::new(games.len(), requested_bits);
    let chunks: Vec<_> = games
        .par_chunks(BLOCKS_PER_CHUNK * GAMES_PER_BLOCK)
        .map_init(Vec::new, |scratch, games| partition_by_prefix(games, key_width, scratch))
        .collect();
    let encode_prefix = |(by_suffix, game_ids): &mut (Buckets<GameId>, Vec<GameId>), prefix: usize| {
        let postings = (0..chunks.len() * BLOCKS_PER_CHUNK).flat_map(|block| {
            let bucket = prefix * BLOCKS_PER_CHUNK + block % BLOCKS_PER_CHUNK;
            chunks[block / BLOCKS_PER_CHUNK].get(bucket).iter().map(move |&posting| {
                let posting = usize::from(posting);
                (posting / GAMES_PER_BLOCK, (block * GAMES_PER_BLOCK + posting % GAMES_PER_BLOCK) as GameId)
            })
        });
        by_suffix.sort_items(key_width.suffix_count(), postings);
        let mut builder = PostingListsBuilder::new(games.len());
        for suffix in 0..key_width.suffix_count() {
            by_suffix.get(suffix).clone_into(game_ids);
            game_ids.dedup();
            builder.push(game_ids);
        }
        builder.to_compact()
    };
    (0..1 << key_width.to_prefix_width().0).into_par_iter().map_init(Default::default, encode_prefix).collect()
}

impl SegmentReader {
    /// Returns the position index, if the segment has one, and the posting list for `board`, which can contain false
    /// positives.
    pub fn find_position_list(&self, board: &Board) -> Result<Option<(PostingLists<'_>, PostingList)>> {
        let hash = self.hash_position(board);
        if self.has_feature(Feature::PhasedPositionIndex) {
            self.find_hash_list(Feature::PhasedPositionIndex, PartId::PhasedPositions, hash)
        } else {
            self.find_hash_list(Feature::PositionIndex, PartId::Positions, hash)
        }
    }

    /// Like [`find_position_list`](Self::find_position_list), for all of `positions`. Returns `None` also if the lists
    /// together have more than `max_posting_count` entries.
    pub fn find_position_lists(
        &self,
        positions: &PositionTable,
        max_posting_count: usize,
    ) -> Result<Option<(PostingLists<'_>, Vec<PostingList>)>> {
        let mut result = None;
        let mut posting_count = 0;
        // The positions after the opening share a list if they have the same pawns.
        let mut keys = foldhash::HashSet::default();
        for board in positions.boards().iter().map(|board| board.to_board()) {
            if !keys.insert(self.hash_position(&board)) {
                continue;
            }
            let Some((table, list)) = self.find_position_list(&board)? else { return Ok(None) };
            posting_count += list.game_count() + 1;
            if posting_count > max_posting_count {
                return Ok(None);
            }
            result.get_or_insert((table, Vec::new())).1.push(list);
        }
        Ok(result)
    }

    /// Returns the hash of `board` by which the position index of this segment is keyed.
    fn hash_position(&self, board: &Board) -> u32 {
        match self.has_feature(Feature::PhasedPositionIndex) {
            true => PackedHashes::from_board(board).select_hash(),
            false => hash_placement(board),
        }
    }

    /// Like [`find_position_list`](Self::find_position_list), for the positions with exactly the pawns of `pawns` and
    /// any other pieces. Returns `None` if the key of such a position can depend on those pieces.
    pub fn find_pawn_list(&self, pawns: &Board) -> Result<Option<(PostingLists<'_>, PostingList)>> {
        let packed = PackedHashes::from_board(pawns);
        if packed.select_hash_offset(MAX_NON_PAWN_PHASE) != PackedHashes::PAWN_HASH_OFFSET {
            return Ok(None);
        }
        self.find_hash_list(Feature::PhasedPositionIndex, PartId::PhasedPositions, packed.select_hash())
    }

    fn find_hash_list(
        &self,
        feature: Feature,
        part: PartId,
        hash: u32,
    ) -> Result<Option<(PostingLists<'_>, PostingList)>> {
        let Some(posting_lists) = self.open_posting_lists(feature, part)? else { return Ok(None) };
        let key = KeyWidth(posting_lists.key_count().max(2).ilog2()).extract_key(hash);
        Ok(Some((posting_lists, posting_lists.get_list(key)?)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hashes_of_the_index_format_do_not_change() {
        for (placement, expected_offset, expected_hash) in [
            ("rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR", PackedHashes::PLACEMENT_HASH_OFFSET, 0x3cab),
            ("r4rk1/pp3ppp/2p5/3p4/3P4/4P3/PP3PPP/R4RK1", PackedHashes::PAWN_HASH_OFFSET, 0x87fe),
            ("1K1k4/1P6/8/8/8/8/r7/2R5", PackedHashes::ENDGAME_HASH_OFFSET, 0xc6b8),
        ] {
            let board: Board = placement.parse().unwrap();
            let packed = PackedHashes::from_board(&board);
            assert_eq!(packed.select_hash_offset((board.occupied() ^ board.pawns()).count() as u32), expected_offset);
            assert_eq!(packed.select_hash() >> 16, expected_hash, "{placement}");
        }
    }
}
