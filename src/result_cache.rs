//! A bounded cache of the games that recent queries matched in each segment.

use std::sync::{Arc, OnceLock};

use quick_cache::{Weighter, sync::Cache};

/// The size of the cache of a newly opened index, in bytes. An entry takes one bit for each game.
pub const DEFAULT_CACHE_SIZE: u64 = 128 << 20;
/// The estimated size of an entry besides its bit set, in bytes.
const ENTRY_OVERHEAD: u64 = 128;

/// Identifies the result of one compiled pattern in one segment of a snapshot.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct CacheKey {
    pub pattern_hash: u128,
    pub base_game_id: u64,
}

/// A bit for each game of a segment.
pub(crate) type CachedGames = Arc<[u64]>;

#[derive(Clone)]
struct ByteWeighter;

impl Weighter<CacheKey, CachedGames> for ByteWeighter {
    fn weight(&self, _: &CacheKey, games: &CachedGames) -> u64 {
        ENTRY_OVERHEAD + size_of_val(&**games) as u64
    }
}

#[derive(Default)]
pub(crate) struct ResultCache {
    /// In bytes.
    pub capacity: u64,
    /// Allocated by the first insertion, so that opening an index stays cheap.
    entries: OnceLock<Cache<CacheKey, CachedGames, ByteWeighter>>,
}

impl ResultCache {
    pub fn new(capacity: u64) -> ResultCache {
        ResultCache { capacity, entries: OnceLock::new() }
    }

    pub fn get(&self, key: CacheKey) -> Option<CachedGames> {
        self.entries.get()?.get(&key)
    }

    pub fn insert(&self, key: CacheKey, games: CachedGames) {
        const ESTIMATED_ENTRY_COUNT: usize = 1024;
        let create_cache = || Cache::with_weighter(ESTIMATED_ENTRY_COUNT, self.capacity, ByteWeighter);
        self.entries.get_or_init(create_cache).insert(key, games);
    }
}
