//! Streams the rows of a search in ordered chunks.

use std::{
    ops::ControlFlow,
    sync::atomic::{AtomicU64, Ordering},
};

use super::{
    order::DistinctFilter,
    row_collector::{MapChunk, RowCollector},
    sorted::TopKSorter,
};
use crate::{
    Hit, Projection, Result, Row, Rows, Search,
    exec::scheduler,
    key::{KeyReader, Perspectives},
    plan::QueryPlan,
};

/// The estimated cost of a row, in nanoseconds.
const ROW_COST: u64 = 8;
/// The additional cost of the headers of a row.
const HEADERS_COST: u64 = 100;
/// The additional cost of each key of a row.
const KEY_COST: u64 = 20;

/// Receives a chunk and its mapped value, if there is one, on the calling thread.
type ConsumeChunk<'a, T> = &'a mut dyn FnMut(Rows, Option<T>) -> Result<ControlFlow<()>>;

struct RowPlan {
    plan: QueryPlan,
    /// For each key, a reader for each perspective.
    key_readers: Vec<Vec<KeyReader>>,
}

impl Search<'_> {
    /// Returns all rows. A row holds no game data, but reads it lazily from the index.
    ///
    /// ```
    /// use aixq::{Index, Query, game::TextHeader};
    ///
    /// let index = Index::open("sample/classics.parquet")?;
    /// let query = Query::parse("gives_mate")?;
    /// for row in index.search(&query).limit(5).rows()?.iter() {
    ///     println!("{:?} mates with {:?} in {}", row.text(TextHeader::White)?, row.san()?, row.fen()?);
    /// }
    /// # Ok::<(), aixq::Error>(())
    /// ```
    pub fn rows(&self) -> Result<Rows> {
        let mut rows = Rows::default();
        self.chunks(|chunk| {
            rows.append(chunk);
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(rows)
    }

    /// Returns only the game ID and the plies of each match.
    pub fn hits(&self) -> Result<Vec<Hit>> {
        let mut hits = Vec::new();
        self.clone().with_projection(Projection { plies: true, ..Projection::MINIMAL }).for_each(|row| {
            hits.push(row.to_hit());
            Ok(())
        })?;
        Ok(hits)
    }

    /// Calls `visit` with each row on the calling thread, as soon as the row is available.
    pub fn for_each(&self, mut visit: impl FnMut(Row) -> Result<()>) -> Result<()> {
        self.chunks(|rows| rows.iter().try_for_each(&mut visit).map(ControlFlow::Continue))
    }

    /// Calls `consume` with non-empty chunks of rows, on the calling thread and in order, until it returns `Break`.
    pub fn chunks(&self, mut consume: impl FnMut(Rows) -> Result<ControlFlow<()>>) -> Result<()> {
        self.stream_chunks::<()>(&|_| Ok(None), &mut |rows, _| consume(rows))
    }

    /// Like [`chunks`](Search::chunks), but first transforms each chunk with `map`, on any thread of the search.
    ///
    /// The number of buffered chunks is bounded, so a slow `consume` applies backpressure to the search. `map` may also
    /// be called on rows beyond the limit; those results are discarded.
    ///
    /// ```
    /// use std::ops::ControlFlow;
    ///
    /// let index = aixq::Index::open("sample/classics.parquet")?;
    /// let query = "check".parse()?;
    /// let mut fens = Vec::new();
    /// index.search(&query).each(true).limit(7).map_chunks(
    ///     |rows| rows.iter().map(|row| row.fen()).collect::<aixq::Result<Vec<_>>>(),
    ///     |chunk| Ok(ControlFlow::Continue(fens.extend(chunk))),
    /// )?;
    /// assert_eq!(fens.len(), 7);
    /// # Ok::<(), aixq::Error>(())
    /// ```
    pub fn map_chunks<T: Send>(
        &self,
        map: impl Fn(&Rows) -> Result<T> + Sync,
        mut consume: impl FnMut(T) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        self.stream_chunks(&|rows| map(rows).map(Some), &mut |rows, mapped| {
            consume(mapped.map_or_else(|| map(&rows), Ok)?)
        })
    }

    /// Applies sorting, `distinct`, `skip` and `limit`. A chunk from which rows were removed has no mapped value.
    pub(crate) fn stream_chunks<T: Send>(&self, map: MapChunk<T>, consume: ConsumeChunk<T>) -> Result<()> {
        if !self.sort_keys.is_empty() {
            return self.stream_sorted_chunks(map, consume);
        }
        let mut rows_to_skip = self.skip;
        let mut remaining_limit = self.limit;
        let mut distinct_filter = DistinctFilter::new();
        // The maximum length of a chunk that can be consumed unmodified. Workers do not map longer chunks.
        let compute_max_len = |skip, limit| if skip > 0 || self.distinct_key.is_some() { 0 } else { limit };
        let max_mapped_len = AtomicU64::new(compute_max_len(rows_to_skip, remaining_limit));
        let map_if_unmodified = |rows: &Rows| {
            if rows.len() as u64 <= max_mapped_len.load(Ordering::Relaxed) { map(rows) } else { Ok(None) }
        };
        self.stream_matches(&self.plan_rows()?, &map_if_unmodified, &mut |mut rows, mut mapped| {
            if let Some(values) = rows.key_columns.last_mut().filter(|_| self.distinct_key.is_some()) {
                let is_first = distinct_filter.mark_first_occurrences(values.drain(..));
                rows.retain(|row_index| is_first[row_index]);
            }
            let skipped_count = rows_to_skip.min(rows.len() as u64);
            let retained_count = remaining_limit.min(rows.len() as u64 - skipped_count);
            if retained_count < rows.len() as u64 {
                rows.retain(|row_index| (skipped_count..skipped_count + retained_count).contains(&(row_index as u64)));
                mapped = None;
            }
            rows_to_skip -= skipped_count;
            remaining_limit -= retained_count;
            max_mapped_len.store(compute_max_len(rows_to_skip, remaining_limit), Ordering::Relaxed);
            let flow = if retained_count > 0 { consume(rows, mapped)? } else { ControlFlow::Continue(()) };
            Ok(if remaining_limit == 0 { ControlFlow::Break(()) } else { flow })
        })
    }

    fn stream_sorted_chunks<T: Send>(&self, map: MapChunk<T>, consume: ConsumeChunk<T>) -> Result<()> {
        let mut sorter = TopKSorter::new(self);
        let mut row_plan = self.plan_rows()?;
        let pattern = row_plan.plan.pattern.clone();
        let hot_query = row_plan.plan.hot_query.clone();
        for band in self.build_sort_bands(&row_plan.key_readers[self.shown_keys.len()])? {
            row_plan.plan.pattern = pattern.clone().restrict_games(band.clone());
            row_plan.plan.hot_query = hot_query.clone().map(|query| query.restrict_games(band));
            let mut add_rows = |rows, _| sorter.add_rows(rows).map(ControlFlow::Continue);
            self.stream_matches::<()>(&row_plan, &|_| Ok(None), &mut add_rows)?;
            if sorter.is_full() {
                break;
            }
        }
        let sorted_rows = sorter.into_sorted_rows();
        let list_chunks = |_| Ok((0..sorted_rows.chunk_count()).collect());
        let build_chunk = |chunk_index| sorted_rows.build_chunk(chunk_index).and_then(|rows| Ok((map(&rows)?, rows)));
        let mut consume = |(mapped, rows)| self.options.check_interrupted().and_then(|()| consume(rows, mapped));
        scheduler::run_tasks(&self.options, 1, &list_chunks, &build_chunk, &mut consume).map(drop)
    }

    /// Compiles the query, the shown keys, the sort keys and the distinct key.
    fn plan_rows(&self) -> Result<RowPlan> {
        let mut plan = self.build_plan()?;
        let projection = self.projection;
        let perspectives = Perspectives::new(&plan);
        let mut key_readers = Vec::new();
        for key in self.iter_keys() {
            let readers =
                perspectives.list_all().into_iter().map(|perspective| key.compile_reader(&mut plan, perspective));
            key_readers.push(readers.collect::<Result<Vec<_>>>()?);
        }
        let read_options = &mut plan.lowering.read_options;
        read_options.headers.take_if(|_| projection.headers);
        read_options.clocks |= projection.series;
        read_options.evaluations |= projection.series;
        Ok(RowPlan { plan, key_readers })
    }

    /// Streams all matches in game order, with the value of each key.
    fn stream_matches<T: Send>(&self, row_plan: &RowPlan, map: MapChunk<T>, consume: ConsumeChunk<T>) -> Result<()> {
        let RowPlan { plan, key_readers } = row_plan;
        let projection = self.projection;
        let collector = RowCollector {
            key_readers,
            perspectives: Perspectives::new(plan),
            shown_key_names: (!self.shown_keys.is_empty())
                .then(|| self.shown_keys.iter().map(|key| key.name().to_owned()).collect()),
            needs_step_plies: projection.plies && !plan.pattern.is_single_step(&|_, _| true),
            sample_size: self.sample_size,
            cost_per_row: ROW_COST + HEADERS_COST * u64::from(projection.headers) + KEY_COST * key_readers.len() as u64,
            map,
        };
        plan.execute(self.index, &self.options, &collector, |(rows, mapped)| consume(rows, mapped))
    }
}
