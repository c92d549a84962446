//! The explorer's partial result for one index, before merging and formatting.

use std::{collections::BTreeMap, ops::ControlFlow, sync::Arc};

use aixq_index_format::Feature;
use serde::{Deserialize, Serialize};
use shakmaty::Position;

use super::{
    GameSummary, Request,
    cell_filter::CellFilter,
    collector::{ExplorerCollector, MonthlyResults, build_move_query, to_month_index},
    game_summary::SummaryReader,
    selection::restrict_to_color,
    successors::SuccessorCounts,
};
use crate::{
    Index, Options, Result,
    game::{NumberHeader, TextHeader},
    index::{MAX_BASE_GAME_ID, SegmentSet},
    plan::QueryPlan,
    segment::{
        GameId, SegmentReader,
        columns::truncate_to_month,
        hot::{HotPosition, can_be_hot},
        hot_cube::{CellBounds, DATE_DIMENSION},
        stored_totals::{STORED_GAME_LIMITS, TotalsMerger},
        totals::Totals,
    },
    source::Field,
};

/// The header fields that a search of an unindexed file must read.
const REQUIRED_FIELDS: [Field; 10] = [
    Field::Result,
    Field::Date,
    Field::Timestamp,
    Field::Speed,
    Field::Number(NumberHeader::WhiteRating),
    Field::Number(NumberHeader::BlackRating),
    Field::Text(TextHeader::White),
    Field::Text(TextHeader::Black),
    Field::Text(TextHeader::Event),
    Field::Text(TextHeader::LichessId),
];

/// The aggregates from which an [`ExplorerResponse`](super::ExplorerResponse) is built. For one request, the partial
/// results of several indexes merge to exactly that of one index over all their games. It can be serialized between
/// machines that run the same version.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Part {
    pub(super) totals: Totals,
    pub(super) months: MonthlyResults,
    /// It covers every legal move, because another index may have games with a move that this one lacks.
    pub(super) successors: SuccessorCounts,
    /// Summaries of the games that `totals` references, by game id.
    pub(super) games: BTreeMap<u64, GameSummary>,
}

impl Part {
    /// Creates a partial result with no games.
    pub fn empty(request: &Request) -> Part {
        let totals = Totals::new([request.top_games, request.recent_games]);
        Part { totals, months: MonthlyResults::new(), successors: SuccessorCounts::new(), games: BTreeMap::new() }
    }

    /// Merges the partial result of another index, whose game ids start at `base_game_id`. The merge order has no
    /// effect.
    pub fn merge(&mut self, other: Part, base_game_id: u64) {
        let base_game_id = base_game_id.min(MAX_BASE_GAME_ID);
        self.add_totals(&other.totals, other.months, base_game_id);
        other.successors.into_iter().for_each(|(ply, count)| *self.successors.entry(ply).or_default() += count);
        self.games.extend(
            other.games.into_values().map(|game| game.with_base_game_id(base_game_id)).map(|game| (game.game, game)),
        );
        self.games =
            self.totals.iter_referenced_games().filter_map(|game_id| self.games.remove_entry(&game_id)).collect();
    }

    /// Adds the stored totals of `position`. Returns `false` and changes nothing if they cannot answer `request`.
    fn try_add_hot_position(
        &mut self,
        position: HotPosition,
        base_game_id: u64,
        request: &Request,
        filter: &CellFilter,
    ) -> Result<bool> {
        if request.move_details && !position.segment.has_feature(Feature::HotMoves) {
            return Ok(false);
        }
        let mut merger = TotalsMerger::new(&mut self.totals, position.segment, base_game_id)?;
        if request.filter.is_none() && !request.history {
            merger.merge_position(position)?;
            return Ok(true);
        }
        let is_within_month = |bounds: &CellBounds| {
            bounds[DATE_DIMENSION]
                .as_ref()
                .is_none_or(|dates| truncate_to_month(*dates.start()) == truncate_to_month(*dates.end()))
        };
        let evaluate_filter = |bounds: &CellBounds| {
            filter.evaluate(bounds).filter(|&is_accepted| !is_accepted || !request.history || is_within_month(bounds))
        };
        let Some(cells) = position.select_cells(&evaluate_filter)? else { return Ok(false) };
        for cell in &cells {
            let result_counts = merger.merge_cell(cell)?;
            let dates = cell.bounds[DATE_DIMENSION].as_ref().filter(|_| request.history);
            if let Some(month) = dates.and_then(|dates| to_month_index(*dates.start())) {
                add_month(&mut self.months, month, result_counts);
            }
        }
        Ok(true)
    }

    fn add_totals(&mut self, totals: &Totals, months: MonthlyResults, base_game_id: u64) {
        self.totals.merge(totals, base_game_id);
        months.into_iter().for_each(|(month, result_counts)| add_month(&mut self.months, month, result_counts));
    }
}

fn add_month(months: &mut MonthlyResults, month: u32, result_counts: [u64; 3]) {
    months.entry(month).or_default().iter_mut().zip(result_counts).for_each(|(sum, count)| *sum += count);
}

/// Builds a partial result, and retains the segments of the games that it references, keyed by base game id.
struct PartialBuilder {
    partial: Part,
    segments: BTreeMap<u64, Arc<SegmentReader>>,
}

impl PartialBuilder {
    /// Adds the precomputed totals of the segments that have them, and returns the remaining segments. `filter` must be
    /// equivalent to the filter of `request`.
    fn add_hot_segments(
        &mut self,
        segments: &SegmentSet,
        request: &Request,
        filter: &CellFilter,
    ) -> Result<SegmentSet> {
        let key = request.to_board().to_position_key();
        let mut cold_segments = Vec::new();
        // Iterate in reverse: the last segment probably has the most recent games.
        for (base_game_id, segment) in segments.segments.iter().rev() {
            if let Some(position) = segment.find_hot_position(key)?
                && self.partial.try_add_hot_position(position, *base_game_id, request, filter)?
            {
                self.segments.insert(*base_game_id, segment.clone());
            } else {
                cold_segments.push((*base_game_id, segment.clone()));
            }
        }
        cold_segments.reverse();
        Ok(SegmentSet { on_disk: None, segments: cold_segments, ..segments.clone() })
    }

    fn replay_games(&mut self, index: &Index, request: &Request, options: &Options) -> Result<()> {
        let board = request.to_board();
        let mut plan =
            QueryPlan::new(&build_move_query(&board, Vec::new(), request.filter.as_ref()), true, index, options)?;
        REQUIRED_FIELDS.into_iter().for_each(|field| plan.lowering.require_field(field));
        let collector = ExplorerCollector {
            mover: board.turn(),
            game_limits: [request.top_games, request.recent_games],
            collects_history: request.history,
        };
        plan.execute(index, options, &collector, |task_partial| {
            self.partial.add_totals(&task_partial.totals, task_partial.months, 0);
            // For an unindexed file, drop unreferenced segments to bound memory use.
            if task_partial.segment.is_some_and(|(base_id, segment)| self.segments.insert(base_id, segment).is_none())
                && index.segment_set().is_none()
            {
                let last_segment = self.segments.pop_last();
                self.segments.retain(|base_id, segment| {
                    self.partial
                        .totals
                        .iter_referenced_games()
                        .any(|game_id| (*base_id..base_id + segment.game_count() as u64).contains(&game_id))
                });
                self.segments.extend(last_segment);
            }
            Ok(ControlFlow::Continue(()))
        })
    }

    /// Reads the headers of the referenced games.
    fn finish(mut self) -> Result<Part> {
        let mut referenced_ids: Vec<u64> = self.partial.totals.iter_referenced_games().collect();
        referenced_ids.sort_unstable();
        referenced_ids.dedup();
        for (&base_game_id, segment) in self.segments.iter().rev() {
            let game_ids = referenced_ids.split_off(referenced_ids.partition_point(|&game_id| game_id < base_game_id));
            if !game_ids.is_empty() {
                let reader = SummaryReader::new(segment)?;
                for game_id in game_ids {
                    self.partial
                        .games
                        .insert(game_id, reader.read_summary((game_id - base_game_id) as GameId, game_id)?);
                }
            }
        }
        Ok(self.partial)
    }
}

impl Index {
    /// Computes this index's partial result, to be merged with those of other indexes.
    pub fn explore_part(&self, request: &Request, options: &Options) -> Result<Part> {
        options.check_interrupted()?;
        let mut restricted_request = request.clone();
        restricted_request.filter = restrict_to_color(request.filter.as_ref(), request.color);
        let request = &restricted_request;
        let mut builder = PartialBuilder { partial: Part::empty(request), segments: BTreeMap::new() };
        let can_use_hot_totals = request.top_games <= STORED_GAME_LIMITS[0]
            && request.recent_games <= STORED_GAME_LIMITS[1]
            && can_be_hot(request.position().board());
        let filter_plan =
            can_use_hot_totals.then(|| QueryPlan::from_game_filter(request.filter.as_ref(), self, options));
        let cell_filter = filter_plan.transpose()?.and_then(|plan| CellFilter::from_pattern(&plan.pattern));
        match self.segment_set().zip(cell_filter) {
            Some((segments, filter)) => {
                let cold = builder.add_hot_segments(segments, request, &filter)?;
                if !cold.segments.is_empty() {
                    builder.replay_games(&cold.into(), request, options)?;
                }
            }
            None => builder.replay_games(self, request, options)?,
        }
        if request.move_details {
            builder.partial.successors =
                self.count_successors(&request.to_board(), request.filter.as_ref(), options)?;
        }
        builder.finish()
    }
}
