//! Duplicate detection. `docs/indexing.md` states the rules.

use std::cmp::Ordering;

use hashbrown::HashTable;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{
    identity::{GameIdentity, IdentityHasher},
    segment_manager::SegmentManager,
};
use crate::{
    Error, Result,
    game::{Game, Ply},
};

/// Maximum number of distinct games under one hash. It keeps the time linear if many games differ only in details.
const MAX_GAMES_PER_HASH: usize = 32;
/// Identities are stored in chunks of this many, so that growth copies none.
const CHUNK_LEN: usize = 1 << 12;

/// Access to the games that precede the one being inserted.
pub(super) trait EarlierGames {
    fn is_deleted(&self, game_id: u64) -> bool;

    fn read_plies(&mut self, game_id: u64) -> Result<Vec<Ply>>;
}

/// The result of comparing a new game with all earlier ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    Unique,
    /// An earlier copy stays.
    Duplicate,
    /// The new game is a better copy of the game with this ID, which the same transaction added.
    Supersedes(u64),
}

/// The identities of games, indexed by game ID.
#[derive(Default)]
struct IdentityStore(Vec<Vec<GameIdentity>>);

impl IdentityStore {
    fn get(&self, game_id: u32) -> &GameIdentity {
        &self.0[game_id as usize / CHUNK_LEN][game_id as usize % CHUNK_LEN]
    }

    fn get_mut(&mut self, game_id: u32) -> &mut GameIdentity {
        let chunk_index = game_id as usize / CHUNK_LEN;
        self.0.resize_with(self.0.len().max(chunk_index + 1), || vec![GameIdentity::default(); CHUNK_LEN]);
        &mut self.0[chunk_index][game_id as usize % CHUNK_LEN]
    }
}

/// Spreads a 32-bit hash over the 64 bits that a [`HashTable`] uses.
fn widen_hash(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

/// Returns the key of a game whose `moves_hash` has [`MAX_GAMES_PER_HASH`] games. Only a copy with equal details has it.
fn hash_with_details(identity: &GameIdentity) -> u64 {
    xxh3_64_with_seed(&identity.details.0, identity.moves_hash)
}

/// The identities of all games in the index. The tables have game IDs, including those of deleted games.
pub(super) struct Deduplicator {
    identities: IdentityStore,
    by_moves: HashTable<u32>,
    by_pairing: HashTable<u32>,
    /// Games below this ID were committed before the transaction, and are never superseded.
    committed_game_count: u64,
    memory_limit: u64,
}

impl Deduplicator {
    fn new(committed_game_count: u64, memory_limit: u64) -> Deduplicator {
        Deduplicator {
            identities: IdentityStore::default(),
            by_moves: HashTable::new(),
            by_pairing: HashTable::new(),
            committed_game_count,
            memory_limit,
        }
    }

    /// Reads every game in `segments`. The deduplicator may use up to `memory_limit` bytes.
    pub fn from_segments(segments: &mut SegmentManager, memory_limit: u64) -> Result<Deduplicator> {
        let mut deduplicator = Deduplicator::new(segments.game_count, memory_limit);
        let add_game = |(hasher, identities): &mut (IdentityHasher, Vec<_>), game: &Game| {
            identities.push(hasher.compute_identity(game))
        };
        let mut game_ids = segments.deleted.get_live_ranges(0..segments.game_count).into_iter().flatten();
        segments.read_games(0..segments.game_count, add_game, |(_, identities)| {
            identities
                .into_iter()
                .zip(&mut game_ids)
                .try_for_each(|(identity, game_id)| deduplicator.store_game(game_id, identity))
        })?;
        Ok(deduplicator)
    }

    /// Compares a game that has `identity` and `plies` with the earlier ones. Unless it is a [`Verdict::Duplicate`],
    /// stores it as `game_id`.
    pub fn insert(
        &mut self,
        game_id: u64,
        mut identity: GameIdentity,
        plies: &[Ply],
        earlier_games: &mut impl EarlierGames,
    ) -> Result<Verdict> {
        let mut verdict = Verdict::Unique;
        for (copy_id, length_order) in self.find_copies(&identity, plies, earlier_games)? {
            let copy = self.identities.get_mut(copy_id);
            let quality_order = length_order.then(identity.annotation_level.cmp(&copy.annotation_level));
            if quality_order.is_le() || u64::from(copy_id) < self.committed_game_count {
                // Otherwise `Lasker, E.` would be a copy of both `Lasker, Emanuel` and `Lasker, Edward`.
                copy.details = copy.details.merge(identity.details);
                return Ok(Verdict::Duplicate);
            }
            // The copies can be incompatible with each other, so only one of them is superseded.
            if verdict == Verdict::Unique {
                verdict = Verdict::Supersedes(copy_id.into());
            }
        }
        if let Verdict::Supersedes(copy_id) = verdict {
            identity.details = identity.details.merge(self.identities.get(copy_id as u32).details);
        }
        self.store_game(game_id, identity).map(|()| verdict)
    }

    /// Returns the ID of each live copy in ascending order, with the ordering of `plies` by length relative to it.
    fn find_copies(
        &self,
        identity: &GameIdentity,
        plies: &[Ply],
        earlier_games: &mut impl EarlierGames,
    ) -> Result<Vec<(u32, Ordering)>> {
        let is_compatible = |&game_id: &u32| self.identities.get(game_id).details.is_compatible_with(identity.details);
        let overflow_hash = self.is_hash_full(identity.moves_hash).then(|| hash_with_details(identity));
        let same_moves =
            [identity.moves_hash].into_iter().chain(overflow_hash).flat_map(|hash| self.iter_by_moves(hash));
        let live_ids =
            same_moves.filter(|game_id| is_compatible(game_id) && !earlier_games.is_deleted((*game_id).into()));
        let mut copies: Vec<_> = live_ids.map(|game_id| (game_id, Ordering::Equal)).collect();
        for game_id in self.iter_by_pairing(identity.pairing_hash).filter(is_compatible) {
            if !earlier_games.is_deleted(game_id.into()) && !copies.contains(&(game_id, Ordering::Equal)) {
                let earlier_plies = earlier_games.read_plies(game_id.into())?;
                let is_prefix = plies.starts_with(&earlier_plies) || earlier_plies.starts_with(plies);
                copies.extend(is_prefix.then_some((game_id, plies.len().cmp(&earlier_plies.len()))));
            }
        }
        copies.sort_unstable();
        Ok(copies)
    }

    fn iter_by_moves(&self, hash: u64) -> impl Iterator<Item = u32> {
        self.by_moves.iter_hash(hash).copied().filter(move |&game_id| self.identities.get(game_id).moves_hash == hash)
    }

    fn iter_by_pairing(&self, hash: u32) -> impl Iterator<Item = u32> {
        let candidates = self.by_pairing.iter_hash(widen_hash(hash)).copied();
        candidates.filter(move |&game_id| self.identities.get(game_id).pairing_hash == hash)
    }

    fn is_hash_full(&self, moves_hash: u64) -> bool {
        self.iter_by_moves(moves_hash).count() >= MAX_GAMES_PER_HASH
    }

    fn store_game(&mut self, game_id: u64, mut identity: GameIdentity) -> Result<()> {
        let game_id = u32::try_from(game_id)
            .ok()
            .filter(|_| self.estimate_peak_memory(game_id + 1) <= self.memory_limit)
            .ok_or(Error::DedupeLimitExceeded(game_id))?;
        if self.is_hash_full(identity.moves_hash) {
            identity.moves_hash = hash_with_details(&identity);
        }
        let GameIdentity { moves_hash, pairing_hash, .. } = identity;
        *self.identities.get_mut(game_id) = identity;
        if !self.is_hash_full(moves_hash) {
            self.by_moves.insert_unique(moves_hash, game_id, |&game_id| self.identities.get(game_id).moves_hash);
        }
        if pairing_hash != 0 && self.iter_by_pairing(pairing_hash).count() < MAX_GAMES_PER_HASH {
            let rehash = |&game_id: &u32| widen_hash(self.identities.get(game_id).pairing_hash);
            self.by_pairing.insert_unique(widen_hash(pairing_hash), game_id, rehash);
        }
        Ok(())
    }

    /// Returns the memory usage in bytes for `game_count` games. A full table is about to be copied to one of twice the
    /// size.
    fn estimate_peak_memory(&self, game_count: u64) -> u64 {
        let table_sizes = [&self.by_moves, &self.by_pairing]
            .map(|table| table.allocation_size() * if table.len() == table.capacity() { 3 } else { 1 });
        game_count * size_of::<GameIdentity>() as u64 + table_sizes.iter().sum::<usize>() as u64
    }
}

#[cfg(test)]
mod tests {
    use std::assert_matches;

    use super::*;
    use crate::indexer::identity::Details;

    struct NoPlies;

    impl EarlierGames for NoPlies {
        fn is_deleted(&self, _: u64) -> bool {
            false
        }

        fn read_plies(&mut self, _: u64) -> Result<Vec<Ply>> {
            unreachable!("no identity has a pairing hash")
        }
    }

    #[test]
    fn duplicate_is_recognized_at_the_memory_limit() {
        let build_identity =
            |seed: u64| GameIdentity { moves_hash: xxh3_64_with_seed(&[], seed), ..GameIdentity::default() };
        let mut deduplicator = Deduplicator::new(0, 10_000);
        let mut insert = |game_id, seed| deduplicator.insert(game_id, build_identity(seed), &[], &mut NoPlies);
        let game_count = (0..1000).find(|&game_id| insert(game_id, game_id).is_err()).unwrap();
        assert_matches!(insert(game_count, game_count), Err(Error::DedupeLimitExceeded(limit)) if limit == game_count);
        assert_eq!(insert(game_count, 0).unwrap(), Verdict::Duplicate);
    }

    #[test]
    fn copies_are_found_among_many_games_with_the_same_moves() {
        let mut deduplicator = Deduplicator::new(0, 1 << 20);
        for expected in [Verdict::Unique, Verdict::Duplicate] {
            for game_id in 0..200 {
                let identity = GameIdentity { details: Details([game_id + 1; 16]), ..GameIdentity::default() };
                assert_eq!(deduplicator.insert(game_id.into(), identity, &[], &mut NoPlies).unwrap(), expected);
            }
        }
    }
}
