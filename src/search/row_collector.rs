//! The collector that converts matches to rows.

use std::sync::Arc;

use crate::{
    Result, Rows,
    eval::Moments,
    exec::{Collector, CollectorInput, FirstMatches, MatchBatch, MatchedGames},
    key::{KeyReader, Match, Matches, Perspectives},
    plan::QueryPlan,
    rows::RowEntry,
    scan::Context,
    segment::GameId,
};

/// Transforms a chunk of rows on the thread that produced it. Returns `None` if it leaves the chunk unmapped.
pub(crate) type MapChunk<'a, T> = &'a (dyn Fn(&Rows) -> Result<Option<T>> + Sync);

/// Produces one chunk of rows for each task, together with the result of `map` on that chunk.
pub(crate) struct RowCollector<'a, T> {
    /// For each key, a reader for each of `perspectives`.
    pub key_readers: &'a [Vec<KeyReader>],
    pub perspectives: Perspectives,
    pub shown_key_names: Option<Arc<[String]>>,
    /// Whether to reconstruct the ply of each step of a match.
    pub needs_step_plies: bool,
    /// The maximum number of rows for each game.
    pub sample_size: Option<u32>,
    /// In nanoseconds.
    pub cost_per_row: u64,
    pub map: MapChunk<'a, T>,
}

impl<T> RowCollector<'_, T> {
    fn add_batch(&self, (rows, _): &mut (Rows, Option<T>), match_batch: &MatchBatch) -> Result<()> {
        let batch = match_batch.evaluator.batch;
        let trace = &match_batch.trace;
        // The lines of one game can span several batches, so `finish` samples them.
        let sample_size = self.sample_size.filter(|_| match_batch.evaluator.context.lines.is_none());
        let sample = sample_size.map(|sample_size| sample_moments(match_batch, sample_size));
        let moments = sample.as_ref().unwrap_or(&match_batch.moments);
        rows.entries.reserve(batch.count_moments(moments));
        batch.try_for_each_moment(
            moments,
            #[inline(always)]
            |game_index, moment_index| {
                rows.entries.push(RowEntry {
                    segment_index: 0,
                    game_id: batch.game_ids[game_index],
                    ply: (moment_index - batch.get_span(game_index).start) as u32,
                });
                Result::<()>::Ok(())
            },
        )?;
        if !self.needs_step_plies && self.key_readers.is_empty() {
            return Ok(());
        }
        let matches = match_batch.list_matches(moments);
        if self.needs_step_plies {
            rows.step_plies.extend(
                matches.iter().map(|hit| {
                    trace.get_step_plies(&batch.get_span(hit.game_index as usize), hit.moment_index as usize)
                }),
            );
        }
        let is_flipped = |match_index: usize| trace.is_second_alternative(matches[match_index].moment_index as usize);
        self.append_key_cells(rows, match_batch.bind_matches(&matches), is_flipped)
    }

    fn add_first_matches(
        &self,
        (rows, _): &mut (Rows, Option<T>),
        context: &Context,
        FirstMatches { game_ids, plies, flip_flags }: &FirstMatches,
    ) -> Result<()> {
        let entries = game_ids.iter().zip(plies).map(|(&game_id, &ply)| RowEntry { segment_index: 0, game_id, ply });
        rows.entries.extend(entries);
        self.append_header_cells(rows, context, game_ids, |match_index| flip_flags[match_index])
    }

    /// Adds games whose first match ends at ply 0.
    fn add_games(&self, (rows, _): &mut (Rows, Option<T>), context: &Context, games: MatchedGames) -> Result<()> {
        let game_ids = games.list_game_ids(context);
        rows.entries.extend(game_ids.iter().map(|&game_id| RowEntry { segment_index: 0, game_id, ply: 0 }));
        self.append_header_cells(rows, context, &game_ids, |_| false)
    }

    /// Like [`append_key_cells`](Self::append_key_cells), for keys that need no replay and one match for each game.
    fn append_header_cells(
        &self,
        rows: &mut Rows,
        context: &Context,
        game_ids: &[GameId],
        is_flipped: impl Fn(usize) -> bool,
    ) -> Result<()> {
        if self.key_readers.is_empty() || game_ids.is_empty() {
            return Ok(());
        }
        let locations = &Match::from_game_count(game_ids.len());
        self.append_key_cells(rows, Matches { context, game_ids, replay: None, locations }, is_flipped)
    }

    /// Appends the value of each key at each of `matches`. `is_flipped` takes an index into `matches.locations`.
    fn append_key_cells(&self, rows: &mut Rows, matches: Matches, is_flipped: impl Fn(usize) -> bool) -> Result<()> {
        rows.key_columns.resize(self.key_readers.len(), Vec::new());
        let perspective_count = self.key_readers.first().map_or(1, Vec::len);
        if perspective_count == 1 {
            let mut columns = self.key_readers.iter().zip(&mut rows.key_columns);
            return columns
                .try_for_each(|(readers, cells)| readers[0].read_cells(matches).map(|new| cells.extend(new)));
        }
        let perspective_indices = self.perspectives.classify_matches(matches, is_flipped)?;
        let subsets =
            Vec::from_iter((0..perspective_count).map(|index| matches.select_locations(&perspective_indices, index)));
        for (readers, cells) in self.key_readers.iter().zip(&mut rows.key_columns) {
            let mut values = Vec::new();
            for (reader, locations) in readers.iter().zip(&subsets) {
                values.push(reader.read_cells(Matches { locations, ..matches })?.into_iter());
            }
            cells.extend(perspective_indices.iter().flat_map(|&index| values[usize::from(index)].next()));
        }
        Ok(())
    }
}

impl<T: Send> Collector for RowCollector<'_, T> {
    type Partial = (Rows, Option<T>);

    fn start(&self) -> Self::Partial {
        (Rows::default(), None)
    }

    fn select_input(&self, plan: &QueryPlan) -> CollectorInput<Self> {
        let keys_need_moments = self.key_readers.iter().flatten().any(KeyReader::needs_moments);
        let has_flipped_keys = plan.is_flipcolor && !self.key_readers.is_empty();
        if plan.reports_each_moment || self.needs_step_plies || self.sample_size.is_some() || keys_need_moments {
            CollectorInput::Batch(Self::add_batch)
        } else if has_flipped_keys || !plan.pattern.ends_at_start() {
            CollectorInput::FirstMatches(Self::add_first_matches)
        } else {
            CollectorInput::Games(Self::add_games)
        }
    }

    fn finish(&self, (rows, mapped): &mut Self::Partial, context: &Context) -> Result<()> {
        if context.lines.is_some() {
            let game_ids = rows.entries.iter().map(|entry| context.get_source_game_id(entry.game_id));
            rows.game_ids = game_ids.map(|game_id| context.base_game_id + game_id).collect();
        }
        if let Some(sample_size) = self.sample_size.filter(|_| context.lines.is_some()) {
            let games = rows.game_ids.chunk_by(u64::eq);
            let is_selected =
                Vec::from_iter(games.flat_map(|game_ids| iter_sample(game_ids[0], game_ids.len(), sample_size)));
            rows.retain(|row_index| is_selected[row_index]);
        }
        if !rows.is_empty() {
            rows.register_segment(context.base_game_id, context.segment);
            rows.shown_key_names.clone_from(&self.shown_key_names);
            *mapped = (self.map)(rows)?;
        }
        Ok(())
    }

    fn needs_lookahead(&self) -> bool {
        self.key_readers.iter().flatten().any(KeyReader::needs_lookahead)
    }

    fn estimate_cost(&self) -> u64 {
        self.cost_per_row
    }
}

/// Selects a uniform sample of at most `sample_size` matches of each game. The RNG is seeded with the game ID.
fn sample_moments(match_batch: &MatchBatch, sample_size: u32) -> Moments {
    let evaluator = match_batch.evaluator;
    let matches = match_batch.list_matches(&match_batch.moments);
    let mut selected_flags = Vec::new();
    for game_matches in matches.chunk_by(|left, right| left.game_index == right.game_index) {
        let seed =
            evaluator.context.base_game_id + u64::from(evaluator.batch.game_ids[game_matches[0].game_index as usize]);
        selected_flags.extend(iter_sample(seed, game_matches.len(), sample_size));
    }
    let mut selected_flags = selected_flags.into_iter();
    match_batch.moments.filter(|_| selected_flags.next() == Some(true))
}

/// Yields, for each of `item_count` items, whether it is in a uniform sample of at most `sample_size`.
fn iter_sample(seed: u64, item_count: usize, sample_size: u32) -> impl Iterator<Item = bool> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut needed_count = sample_size;
    (1..=item_count as u32).rev().map(move |remaining_count| {
        let is_selected = rng.u32(..remaining_count) < needed_count;
        needed_count -= u32::from(is_selected);
        is_selected
    })
}
