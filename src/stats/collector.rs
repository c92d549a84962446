//! The collector for grouped statistics. Sums are independent of order, so counters are pooled and reused across tasks.

use std::{
    num::NonZeroUsize,
    ops::ControlFlow,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU64, AtomicUsize, Ordering},
    },
};

use super::{
    Request, aggregation::Aggregation, group_counter::GroupCounter, partitions::PartitionSorters,
    record::PartitionedRecords, table::SearchSummary,
};
use crate::{
    Options, Player, Result, Search,
    exec::{Collector, CollectorInput, FirstMatches, MatchBatch, MatchedGames, scheduler::run_tasks},
    key::{Match, Matches, Perspectives},
    plan::QueryPlan,
    scan::Context,
    segment::{GameId, SegmentReader},
    source::Field,
};

/// The chunk size for games that need no replay. It keeps the scratch arrays in the L1 cache.
const GAMES_PER_CHUNK: usize = 1024;
/// Fewer records are not worth starting a thread for.
const MIN_PARALLEL_RECORD_COUNT: usize = 4096;

/// The groups of a search, before they are filtered and sorted.
pub(super) struct CollectedGroups {
    /// The request, with the player of the query.
    pub request: Request,
    pub summary: SearchSummary,
    pub sorters: PartitionSorters,
    /// The number of records in `sorters`, or more.
    pub record_count: usize,
}

/// Returns the options for processing `record_count` records.
pub(super) fn limit_threads(options: &Options, record_count: usize) -> Options {
    let threads = if record_count < MIN_PARALLEL_RECORD_COUNT { Some(NonZeroUsize::MIN) } else { options.threads };
    Options { threads, ..options.clone() }
}

pub(super) fn collect_groups(search: &Search, request: &Request) -> Result<CollectedGroups> {
    let named_player = request.player.as_ref().filter(|_| search.query.player().is_none());
    let named_player = named_player.map(|name| Player::new([name])).transpose()?;
    let player_query = named_player.map(|player| search.query.clone().with_player(player));
    let mut search: Search = search.clone();
    search.query = player_query.as_ref().unwrap_or(search.query);
    let request = Request { player: search.query.player().map(Player::to_string), ..request.clone() };
    request.validate(search.each)?;
    let mut plan = search.build_plan()?;
    plan.lowering.require_field(Field::Result);
    let perspectives = Perspectives::new(&plan);
    let mut aggregations = Vec::new();
    for perspective in perspectives.list_all() {
        aggregations.extend(Aggregation::compile_all(&request, &mut plan, perspective)?);
    }
    // The rest of the limit is for read buffers and for the fragmentation of the heap.
    let sorter_memory = request.memory / 4;
    let counter_memory = request.memory / 4;
    let collector = GroupCollector {
        flush_threshold: counter_memory / search.options.thread_count() as u64,
        aggregations,
        perspective_count: perspectives.list_all().len(),
        perspectives,
        counter_pool: Mutex::default(),
        sorters: PartitionSorters::new(sorter_memory, request.max_groups),
        record_count: AtomicUsize::new(0),
        match_count: AtomicU64::new(0),
    };
    plan.execute(search.index, &search.options, &collector, |_| Ok(ControlFlow::Continue(())))?;
    collector.flush_pool(&search.options)?;
    let match_count = collector.match_count.into_inner();
    Ok(CollectedGroups {
        request,
        summary: SearchSummary { match_count, each: search.each, flips: plan.is_flipcolor },
        sorters: collector.sorters,
        record_count: collector.record_count.into_inner(),
    })
}

fn lock_ignoring_poison<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Unflushed counts for one segment. At most one thread uses them at a time.
struct SegmentCounters {
    segment: Arc<SegmentReader>,
    base_game_id: u64,
    match_count: u64,
    by_aggregation: Vec<GroupCounter>,
}

impl SegmentCounters {
    fn count_records(&self) -> usize {
        self.by_aggregation.iter().map(GroupCounter::count_records).sum()
    }
}

struct GroupCollector {
    /// The same number for each of `perspectives`, in their order.
    aggregations: Vec<Aggregation>,
    perspectives: Perspectives,
    perspective_count: usize,
    /// The counters that no task is using.
    counter_pool: Mutex<Vec<SegmentCounters>>,
    /// The bytes that the counters of one thread may use.
    flush_threshold: u64,
    /// The flushed groups.
    sorters: PartitionSorters,
    record_count: AtomicUsize,
    match_count: AtomicU64,
}

impl GroupCollector {
    /// Takes counters for the segment of `context` from the pool. If there are none, evicts and flushes one entry for
    /// another segment, and creates new counters.
    fn acquire_counters(&self, context: &Context) -> Result<SegmentCounters> {
        let mut pool = lock_ignoring_poison(&self.counter_pool);
        if let Some(index) = pool.iter().rposition(|counters| Arc::ptr_eq(&counters.segment, context.segment)) {
            return Ok(pool.swap_remove(index));
        }
        let evicted = pool.pop();
        drop(pool);
        evicted.map_or(Ok(()), |counters| self.flush_counters(counters))?;
        Ok(SegmentCounters {
            segment: context.segment.clone(),
            base_game_id: context.base_game_id,
            match_count: 0,
            by_aggregation: self.aggregations.iter().map(|_| GroupCounter::default()).collect(),
        })
    }

    /// Converts `counters` to records, and adds them to `sorters`.
    fn flush_counters(&self, counters: SegmentCounters) -> Result<()> {
        self.match_count.fetch_add(counters.match_count, Ordering::Relaxed);
        self.record_count.fetch_add(counters.count_records(), Ordering::Relaxed);
        let mut records = PartitionedRecords::default();
        for (aggregation, counter) in self.aggregations.iter().zip(counters.by_aggregation) {
            let value_readers = aggregation.iter_value_readers();
            counter.write_records(
                &aggregation.keys,
                value_readers,
                &counters.segment,
                counters.base_game_id,
                &mut records,
            )?;
        }
        self.sorters.add_records(records)
    }

    /// Flushes the counters that are left after the search, in parallel.
    fn flush_pool(&self, options: &Options) -> Result<()> {
        let pool = lock_ignoring_poison(&self.counter_pool);
        let options = limit_threads(options, pool.iter().map(SegmentCounters::count_records).sum());
        // The scheduler starts no thread for fewer tasks. The surplus tasks find the pool empty.
        let task_count = pool.len().max(4);
        drop(pool);
        let flush_next = |()| {
            let counters = lock_ignoring_poison(&self.counter_pool).pop();
            counters.map_or(Ok(()), |counters| self.flush_counters(counters))
        };
        run_tasks(&options, task_count, &|_| Ok(vec![()]), &flush_next, &mut |()| Ok(ControlFlow::Continue(())))
            .map(drop)
    }

    /// See [`Aggregation::count_matches`]. `is_flipped` takes an index into `matches.locations`.
    fn count_matches(
        &self,
        lease: &mut CounterLease,
        matches: Matches,
        game_weights: Option<&[u32]>,
        is_flipped: &dyn Fn(usize) -> bool,
    ) -> Result<()> {
        let mut counters = lease.0.take().map_or_else(|| self.acquire_counters(matches.context), Ok)?;
        counters.match_count +=
            game_weights.map_or(matches.locations.len() as u64, |weights| weights.iter().copied().map(u64::from).sum());
        let perspective_indices = (self.perspective_count > 1)
            .then(|| self.perspectives.classify_matches(matches, is_flipped))
            .transpose()?;
        let side_count = self.aggregations.len() / self.perspective_count;
        for (index, (aggregation, counter)) in self.aggregations.iter().zip(&mut counters.by_aggregation).enumerate() {
            let subset =
                perspective_indices.as_ref().map(|indices| matches.select_locations(indices, index / side_count));
            let locations = subset.as_deref().unwrap_or(matches.locations);
            if !locations.is_empty() {
                aggregation.count_matches(Matches { locations, ..matches }, game_weights, counter)?;
            }
        }
        if counters.by_aggregation.iter().map(GroupCounter::estimate_memory).sum::<usize>() as u64
            > self.flush_threshold
        {
            return self.flush_counters(counters);
        }
        lease.0 = Some(counters);
        Ok(())
    }

    /// Counts one match for each of `game_ids`, without a replay. `is_flipped` takes an index into `game_ids`.
    fn count_games(
        &self,
        lease: &mut CounterLease,
        context: &Context,
        game_ids: &[GameId],
        is_flipped: impl Fn(usize) -> bool,
    ) -> Result<()> {
        let locations = Match::from_game_count(GAMES_PER_CHUNK.min(game_ids.len()));
        game_ids.chunks(GAMES_PER_CHUNK).enumerate().try_for_each(|(chunk_index, game_ids)| {
            let matches = Matches { context, game_ids, replay: None, locations: &locations[..game_ids.len()] };
            self.count_matches(lease, matches, None, &|index| is_flipped(GAMES_PER_CHUNK * chunk_index + index))
        })
    }

    fn add_games(&self, lease: &mut CounterLease, context: &Context, games: MatchedGames) -> Result<()> {
        self.count_games(lease, context, &games.list_game_ids(context), |_| false)
    }

    fn add_first_matches(&self, lease: &mut CounterLease, context: &Context, matches: &FirstMatches) -> Result<()> {
        self.count_games(lease, context, &matches.game_ids, |index| matches.flip_flags[index])
    }

    fn add_batch(&self, lease: &mut CounterLease, match_batch: &MatchBatch) -> Result<()> {
        let locations = match_batch.list_matches(&match_batch.moments);
        let is_flipped = |index: usize| match_batch.trace.is_second_alternative(locations[index].moment_index as usize);
        self.count_matches(lease, match_batch.bind_matches(&locations), None, &is_flipped)
    }

    /// A fast path for one aggregation by `from` or `to`, which has at most 65 groups and so needs no flush.
    fn add_move_squares(&self, lease: &mut CounterLease, match_batch: &MatchBatch) -> Result<()> {
        let counters = match &mut lease.0 {
            Some(counters) => counters,
            None => lease.0.insert(self.acquire_counters(match_batch.evaluator.context)?),
        };
        counters.match_count += match_batch.evaluator.batch.count_moments(&match_batch.moments) as u64;
        self.aggregations[0].count_move_squares(match_batch, &mut counters.by_aggregation[0])
    }

    /// Counts each game once, weighted by its number of matches. All of them must have the same values.
    fn add_weighted_games(&self, lease: &mut CounterLease, match_batch: &MatchBatch) -> Result<()> {
        let batch = match_batch.evaluator.batch;
        let mut game_weights = vec![0; batch.game_ids.len()];
        let mut locations = Vec::new();
        for game_matches in
            match_batch.list_matches(&match_batch.moments).chunk_by(|left, right| left.game_index == right.game_index)
        {
            game_weights[game_matches[0].game_index as usize] = game_matches.len() as u32;
            locations.push(game_matches[0]);
        }
        self.count_matches(lease, match_batch.bind_matches(&locations), Some(&game_weights), &|_| false)
    }
}

/// The counters that a task is using. They are returned to the pool when the task finishes.
struct CounterLease(Option<SegmentCounters>);

impl Collector for GroupCollector {
    type Partial = CounterLease;

    fn start(&self) -> CounterLease {
        CounterLease(None)
    }

    fn select_input(&self, plan: &QueryPlan) -> CollectorInput<Self> {
        if matches!(&self.aggregations[..], [aggregation] if aggregation.get_only_endpoint().is_some()) {
            CollectorInput::Batch(Self::add_move_squares)
        } else if self.aggregations.iter().any(Aggregation::needs_moments)
            || (plan.reports_each_moment && plan.is_flipcolor)
        {
            CollectorInput::Batch(Self::add_batch)
        } else if plan.reports_each_moment {
            CollectorInput::Batch(Self::add_weighted_games)
        } else if plan.is_flipcolor {
            CollectorInput::FirstMatches(Self::add_first_matches)
        } else {
            CollectorInput::Games(Self::add_games)
        }
    }

    fn needs_lookahead(&self) -> bool {
        self.aggregations[0].needs_lookahead()
    }

    fn finish(&self, lease: &mut CounterLease, _: &Context) -> Result<()> {
        lock_ignoring_poison(&self.counter_pool).extend(lease.0.take());
        Ok(())
    }

    fn estimate_cost(&self) -> u64 {
        2 + 2 * (self.aggregations[0].count_columns() * self.aggregations.len() / self.perspective_count) as u64
    }
}
