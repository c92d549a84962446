//! Reads and fills the result cache of an index during one execution of a plan.

use std::{
    fmt::Write,
    sync::{
        OnceLock,
        atomic::{AtomicU64, AtomicUsize, Ordering},
    },
};

use xxhash_rust::xxh3::xxh3_128;

use crate::{
    eval::{Batch, Moments},
    plan::{PatternExpr, Predicate, QueryPlan},
    result_cache::{CacheKey, ResultCache},
    scan::{Candidates, Context, GameSlice, PlanStep},
};

/// A pattern with a longer description is not cached, because hashing it could take longer than evaluating it.
const MAX_DESCRIPTION_BYTES: usize = 256 << 10;

/// The result cache, as one plan uses it.
pub(super) struct CachedResults<'a> {
    cache: &'a ResultCache,
    plan: &'a QueryPlan,
    /// The hashes of the pattern and of its game filter. They are computed once a segment needs more than its lookups.
    hashes: OnceLock<[Option<u128>; 2]>,
}

impl<'a> CachedResults<'a> {
    /// Returns `None` if the cache is disabled, or if `plan` reads more than the main lines of the index.
    pub fn new(cache: &'a ResultCache, plan: &'a QueryPlan) -> Option<CachedResults<'a>> {
        (cache.capacity > 0 && plan.tree_node.is_none() && !plan.lowering.reads_external_data())
            .then(|| CachedResults { cache, plan, hashes: OnceLock::new() })
    }

    fn get_keys(&self, base_game_id: u64) -> [Option<CacheKey>; 2] {
        let hashes = self.hashes.get_or_init(|| {
            let filter = match &self.plan.pattern {
                PatternExpr::Where(_, Predicate::Ever(filter)) => self.hash_pattern(filter),
                _ => None,
            };
            [self.hash_pattern(&self.plan.pattern), filter]
        });
        hashes.map(|hash| hash.map(|pattern_hash| CacheKey { pattern_hash, base_game_id }))
    }

    /// Hashes the compiled form, which has everything that evaluation reads besides the index.
    fn hash_pattern(&self, pattern: &PatternExpr) -> Option<u128> {
        let mut description = BoundedText(String::new());
        write!(description, "{pattern:?} {:?}", self.plan.lowering.text_matchers).ok()?;
        Some(xxh3_128(description.0.as_bytes()))
    }

    /// Restricts `candidates` to the cached matches of the plan, or else to those of its game filter, as in the explorer.
    pub fn narrow_candidates(&self, context: &Context, candidates: &mut Candidates) {
        let [matches, filter_matches] = self.get_keys(context.base_game_id).map(|key| self.cache.get(key?));
        candidates.is_exact |= matches.is_some();
        if let Some(games) = matches.or(filter_matches) {
            candidates.games.words.iter_mut().zip(&*games).for_each(|(word, cached_word)| *word &= cached_word);
            let remaining_game_count = Some(candidates.games.count_games(context.level) as u64);
            candidates
                .steps
                .push(PlanStep { description: "the result of an earlier search".into(), remaining_game_count });
        }
    }

    /// Creates a recorder for the segment of `context`, which has `task_count` tasks.
    pub fn create_recorder(&self, context: &Context, task_count: usize) -> Option<MatchRecorder> {
        Some(MatchRecorder {
            key: self.get_keys(context.base_game_id)[0]?,
            words: (0..context.segment.game_count().div_ceil(64)).map(|_| AtomicU64::new(0)).collect(),
            pending_task_count: AtomicUsize::new(task_count),
        })
    }

    /// Counts a finished task, and caches the matches after the last one. A search that stops early caches nothing.
    pub fn finish_task(&self, recorder: &MatchRecorder) {
        if recorder.pending_task_count.fetch_sub(1, Ordering::AcqRel) == 1 {
            self.cache.insert(recorder.key, recorder.words.iter().map(|word| word.load(Ordering::Relaxed)).collect());
        }
    }
}

/// Accumulates the matching games of one segment, from any thread.
pub(super) struct MatchRecorder {
    key: CacheKey,
    words: Vec<AtomicU64>,
    pending_task_count: AtomicUsize,
}

impl MatchRecorder {
    pub fn add_games(&self, games: GameSlice) {
        for (word, &bits) in self.words[games.base_game_id / 64..].iter().zip(games.words) {
            word.fetch_or(bits, Ordering::Relaxed);
        }
    }

    /// Adds the games of `batch` that have one of `moments`.
    pub fn add_moments(&self, batch: &Batch, moments: &Moments) {
        let Ok(()) = batch.try_for_each_moment::<!>(&batch.select_first_per_game(moments), |game_index, _| {
            let game_id = batch.game_ids[game_index];
            self.words[game_id as usize / 64].fetch_or(1 << (game_id % 64), Ordering::Relaxed);
            Ok(())
        });
    }
}

/// A string that fails to grow beyond [`MAX_DESCRIPTION_BYTES`].
struct BoundedText(String);

impl Write for BoundedText {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.0.push_str(text);
        if self.0.len() <= MAX_DESCRIPTION_BYTES { Ok(()) } else { Err(std::fmt::Error) }
    }
}
