//! The games that pass a filter, evaluated once for any number of scans for positions.

use std::{ops::ControlFlow, sync::Arc};

use aixq_grammar::Condition;
use shakmaty::Color;

use crate::{
    Index, Options, Query, Result,
    exec::{Collector, CollectorInput},
    game::PositionTable,
    plan::QueryPlan,
    scan::{Context, GameSet},
    segment::{GameId, SegmentReader},
};

/// Restricts `filter` to the games in which its player has `color`. Without a player or a color, it is unchanged.
pub(crate) fn restrict_to_color(filter: Option<&Query>, color: Option<Color>) -> Option<Query> {
    let Some((player, color)) = filter.and_then(Query::player).zip(color) else { return filter.cloned() };
    let is_white = player.build_name_condition(&[Color::White]);
    Some(Query::from_condition(if color.is_white() { is_white } else { Condition::Not(Box::new(is_white)) }, filter))
}

/// The selected games of one segment.
pub(crate) struct SelectedSegment {
    pub base_game_id: u64,
    pub segment: Arc<SegmentReader>,
    /// `None` if there is no filter.
    pub games: Option<GameSet>,
}

/// Collects the IDs of the matching games of a task.
struct GameIdCollector;

#[derive(Default)]
struct TaskGames {
    segment: Option<(u64, Arc<SegmentReader>)>,
    game_ids: Vec<GameId>,
}

impl Collector for GameIdCollector {
    type Partial = TaskGames;

    fn start(&self) -> TaskGames {
        TaskGames::default()
    }

    fn select_input(&self, _: &QueryPlan) -> CollectorInput<Self> {
        CollectorInput::Games(|_, partial: &mut TaskGames, context, games| {
            partial.game_ids.extend(games.list_game_ids(context));
            Ok(())
        })
    }

    fn finish(&self, partial: &mut TaskGames, context: &Context) -> Result<()> {
        partial.segment = Some((context.base_game_id, context.segment.clone()));
        Ok(())
    }
}

impl Index {
    /// Calls `visit` in game order with each segment that may have a game in which `plan` matches.
    pub(crate) fn for_each_selected_segment(
        &self,
        plan: &QueryPlan,
        options: &Options,
        mut visit: impl FnMut(SelectedSegment) -> Result<()>,
    ) -> Result<()> {
        let mut current: Option<SelectedSegment> = None;
        plan.execute(self, options, &GameIdCollector, |TaskGames { segment, game_ids }| {
            if let Some((base_game_id, segment)) = segment {
                current.take_if(|current| current.base_game_id != base_game_id).map_or(Ok(()), &mut visit)?;
                let game_count = segment.game_count();
                let selected = current.get_or_insert(SelectedSegment { base_game_id, segment, games: None });
                let games = selected.games.get_or_insert_with(|| GameSet::new_empty(game_count));
                game_ids.into_iter().for_each(|game_id| games.words[game_id as usize / 64] |= 1 << (game_id % 64));
            }
            Ok(ControlFlow::Continue(()))
        })?;
        current.map_or(Ok(()), visit)
    }

    /// Selects the games in which `filter` matches. An unindexed file must be [loaded](Index::load_into_memory) first.
    pub(crate) fn select_games(&self, filter: Option<&Query>, options: &Options) -> Result<Vec<SelectedSegment>> {
        let mut selection = Vec::new();
        match self.segment_set().filter(|_| filter.is_none()) {
            Some(segment_set) => {
                for (base_game_id, segment) in segment_set.segments.iter().cloned() {
                    selection.push(SelectedSegment { base_game_id, segment, games: None });
                }
            }
            None => self.for_each_selected_segment(
                &QueryPlan::from_game_filter(filter, self, options)?,
                options,
                |selected| {
                    selection.push(selected);
                    Ok(())
                },
            )?,
        }
        Ok(selection)
    }
}

impl SelectedSegment {
    pub fn count_games(&self, options: &Options) -> usize {
        let level = options.simd_level.detect_level();
        self.games.as_ref().map_or(self.segment.game_count(), |games| games.count_games(level))
    }

    /// Returns a superset of the selected games that reach one of `positions`.
    pub fn find_candidates(&self, positions: &PositionTable, options: &Options) -> Result<GameSet> {
        let game_count = self.segment.game_count();
        let mut candidates = self.games.clone().unwrap_or_else(|| GameSet::new_full(game_count));
        // Decoding a posting costs about a fiftieth of scanning a game.
        let max_posting_count = (2 * game_count).min(50 * self.count_games(options));
        if let Some((table, lists)) = self.segment.find_position_lists(positions, max_posting_count)? {
            let mut union = GameSet::new_empty(game_count);
            lists.into_iter().try_for_each(|list| table.union_into(list, &mut union.words))?;
            candidates.combine_with(&union, |left, right| left & right);
        }
        Ok(candidates)
    }
}
