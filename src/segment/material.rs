//! The material index: for each material signature, a posting list of the games that have it at some moment.

use std::{cmp::Ordering, sync::LazyLock};

use aixq_index_format::{Feature, Part, PartId, PostingList, PostingLists, PostingListsBuilder, Result};
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use shakmaty::{Board, Piece, Position, Role};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::{
    GameId, SegmentReader,
    counting_sort::Buckets,
    index_input::{IndexInput, PendingParts},
    moves::GamePlies,
    ply_table::PlyTable,
};

/// The count of each piece except the kings, packed into 4 bits each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, FromBytes, IntoBytes, Immutable)]
#[repr(transparent)]
pub(crate) struct Signature(pub u64);

impl Signature {
    /// Index of the bit that flags a signature that lasts for one moment and directly follows an unflagged signature.
    /// At least one of any two consecutive moments is unflagged, so a predicate that must hold for two moments can skip
    /// the flagged posting lists, which are mostly intermediate states of exchanges.
    pub const TRANSIENT_BIT: u32 = 40;

    /// Returns the bit offset of the count of `piece`, which must not be a king.
    #[inline(always)]
    pub fn get_bit_offset(piece: Piece) -> u32 {
        8 * (piece.role as u32 - 1) + 4 * piece.color as u32
    }

    /// Returns the amount that one `piece` adds to a signature: 0 for a king.
    fn get_increment(piece: Piece) -> u64 {
        u64::from(piece.role != Role::King) << Signature::get_bit_offset(piece)
    }

    pub fn from_board(board: &Board) -> Signature {
        Signature(board.iter().map(|(_, piece)| Signature::get_increment(piece)).sum())
    }
}

static SIGNATURE_DELTAS: LazyLock<PlyTable<u64>> = LazyLock::new(|| {
    PlyTable::new(|ply, side| {
        let mut delta = 0u64;
        if ply.is_move() {
            ply.for_each_change(side, |piece, _, is_added| {
                let increment = Signature::get_increment(piece);
                delta = delta.wrapping_add(if is_added { increment } else { increment.wrapping_neg() });
            });
        }
        delta
    })
});

/// Iterates over the signatures of `game` in order. Material changes are irreversible, so no signature repeats.
fn iter_signatures<'a>(game: &GamePlies, scratch: &'a mut Vec<u64>) -> impl Iterator<Item = Signature> + use<'a> {
    static STANDARD_START: LazyLock<Signature> = LazyLock::new(|| Signature::from_board(&Board::new()));
    let Signature(mut material) = game.start.map_or(*STANDARD_START, |start| Signature::from_board(start.board()));
    scratch.resize(scratch.len().max(game.stream.len() + 1), 0);
    let signatures = &mut scratch[..];
    let mut last_index = 0;
    signatures[0] = material;
    SIGNATURE_DELTAS.lookup_pairs(game.stream).flatten().for_each(|delta| {
        material = material.wrapping_add(delta);
        // The transient flag is overwritten unless the next ply also changes the material.
        last_index += usize::from(delta != 0);
        signatures[last_index] = material | u64::from(delta != 0) << Signature::TRANSIENT_BIT;
    });
    signatures[..=last_index].iter().scan(0, |previous_flag, signature| {
        let signature = signature & !*previous_flag;
        *previous_flag = signature & 1 << Signature::TRANSIENT_BIT;
        Some(Signature(signature))
    })
}

/// The game IDs of each signature within a range of consecutive games.
#[derive(Default)]
struct Partition {
    bucket_indexes: HashMap<Signature, u32>,
    game_ids: Buckets<GameId>,
}

impl Partition {
    fn new(first_game_id: usize, games: &[GamePlies]) -> Partition {
        let mut partition = Partition::default();
        let mut postings = Vec::new();
        let mut scratch = Vec::new();
        for (game_id, game) in (first_game_id as GameId..).zip(games) {
            for signature in iter_signatures(game, &mut scratch) {
                let next_bucket = partition.bucket_indexes.len() as u32;
                postings.push((*partition.bucket_indexes.entry(signature).or_insert(next_bucket), game_id));
            }
        }
        let items = postings.iter().map(|&(bucket, game_id)| (bucket as usize, game_id));
        partition.game_ids.sort_items(partition.bucket_indexes.len(), items);
        partition
    }

    fn get_game_ids(&self, signature: &Signature) -> &[GameId] {
        self.bucket_indexes.get(signature).map_or(&[], |&bucket| self.game_ids.get(bucket as usize))
    }
}

pub(super) fn build_index(&IndexInput { games, .. }: &IndexInput) -> PendingParts<'static> {
    const PARTITION_SIZE: usize = 1 << 15;
    let chunks = games.par_chunks(PARTITION_SIZE).enumerate();
    let partitions: Vec<_> = chunks.map(|(index, games)| Partition::new(index * PARTITION_SIZE, games)).collect();
    let distinct: HashSet<Signature> =
        partitions.iter().flat_map(|partition| partition.bucket_indexes.keys()).copied().collect();
    let mut signatures = Vec::from_iter(distinct);
    signatures.par_sort_unstable();
    let encode_lists = |signatures: &[Signature]| {
        let mut builder = PostingListsBuilder::new(games.len());
        let mut game_ids = Vec::new();
        for signature in signatures {
            game_ids.clear();
            partitions.iter().for_each(|partition| game_ids.extend_from_slice(partition.get_game_ids(signature)));
            builder.push(&game_ids);
        }
        builder.to_compact()
    };
    let lists: Vec<_> = signatures.par_chunks(1024).map(encode_lists).collect();
    Box::new(move |writer| {
        writer.write_part(PartId::MaterialSignatures, |part| part.push(&signatures[..]))?;
        writer.write_posting_lists(PartId::Material, &lists)
    })
}

/// The signatures that occur in a segment, in ascending order, and the posting list of each.
pub(crate) struct MaterialIndex<'a> {
    pub signatures: Part<'a>,
    pub posting_lists: PostingLists<'a>,
}

impl SegmentReader {
    /// Opens the material index, if the segment has one.
    pub fn open_material_index(&self) -> Result<Option<MaterialIndex<'_>>> {
        let signatures = self.file.get_part(PartId::MaterialSignatures)?;
        let posting_lists = self.open_posting_lists(Feature::MaterialIndex, PartId::Material)?;
        Ok(posting_lists.map(|posting_lists| MaterialIndex { signatures, posting_lists }))
    }
}

impl MaterialIndex<'_> {
    /// Returns the posting lists of `signature` without and with the transient flag.
    pub fn find_posting_lists(&self, signature: Signature) -> Result<Vec<PostingList>> {
        let transient = Signature(signature.0 | 1 << Signature::TRANSIENT_BIT);
        Ok(self.find_exact_list(signature)?.into_iter().chain(self.find_exact_list(transient)?).collect())
    }

    /// A binary search that reads and verifies only the blocks that it probes.
    fn find_exact_list(&self, signature: Signature) -> Result<Option<PostingList>> {
        let (mut low, mut high) = (0, self.signatures.value_count::<Signature>());
        while low < high {
            let middle = low.midpoint(high);
            match self.signatures.get_value::<Signature>(middle)?.cmp(&signature) {
                Ordering::Less => low = middle + 1,
                Ordering::Greater => high = middle,
                Ordering::Equal => return self.posting_lists.get_list(middle).map(Some),
            }
        }
        Ok(None)
    }
}
