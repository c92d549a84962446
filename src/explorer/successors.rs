//! Counts the games that reach the position after each legal move, by any move order.

use std::collections::BTreeMap;

use aixq_grammar::Condition;

use super::{batch::BatchExplorer, selection::SelectedSegment};
use crate::{
    Index, Options, PositionSet, Query, Result,
    game::{Chessboard, Ply, PositionTable},
    plan::{Lookup, QueryPlan},
    scan::GameSet,
    segment::hot::can_be_hot,
};

/// The name under which the successors are bound as a position set. No query text can use it.
const SET_NAME: &str = "the successors";

/// Maps the bits of a ply without its check bit to a game count. A count of 0 may be omitted.
pub(super) type SuccessorCounts = BTreeMap<u16, u64>;

/// Counts the successors of one position, a segment at a time.
struct SuccessorCounter<'a> {
    board: &'a Chessboard,
    options: &'a Options,
    counts: SuccessorCounts,
}

impl SuccessorCounter<'_> {
    fn add_count(&mut self, ply_bits: u16, game_count: u64) {
        *self.counts.entry(ply_bits).or_default() += game_count;
    }

    /// Adds the stored counts of an unfiltered segment. Returns `false` if it has none.
    fn try_add_stored_counts(&mut self, selected: &SelectedSegment) -> Result<bool> {
        if selected.games.is_some() || !can_be_hot(&self.board.to_board()) {
            return Ok(false);
        }
        let Some(position) = selected.segment.find_hot_position(self.board.to_position_key())? else {
            return Ok(false);
        };
        Ok(position.read_successors(|ply_bits, game_count| self.add_count(ply_bits, game_count))?)
    }

    /// Adds the counts for which the segment stores a list of games. Returns the remaining moves and their positions.
    fn add_listed_games(&mut self, selected: &SelectedSegment) -> Result<(Vec<Ply>, PositionTable)> {
        let mut plies = Vec::new();
        let mut positions = PositionTable::default();
        for (ply, successor) in self.board.iter_successors() {
            let is_applicable = selected.games.is_some() && can_be_hot(&successor.to_board());
            let position =
                if is_applicable { selected.segment.find_hot_position(successor.to_position_key())? } else { None };
            match position.map_or(Ok(None), |position| position.read_games())?.zip(selected.games.as_ref()) {
                Some((hot_games, selected_games)) => {
                    let mut games = GameSet { words: hot_games.words };
                    games.combine_with(selected_games, |left, right| left & right);
                    self.add_count(ply.bits(), games.count_games(self.options.simd_level.detect_level()) as u64);
                }
                None => {
                    plies.push(ply);
                    positions.insert(&successor);
                }
            }
        }
        Ok((plies, positions))
    }

    fn add_segment(&mut self, selected: SelectedSegment) -> Result<()> {
        if !self.try_add_stored_counts(&selected)? {
            let (plies, positions) = self.add_listed_games(&selected)?;
            let results = BatchExplorer::new(&[selected], self.options).explore_positions(&positions)?;
            plies.iter().zip(results).for_each(|(ply, result)| self.add_count(ply.bits(), result.game_count));
        }
        Ok(())
    }
}

impl Index {
    /// Counts, for each legal move on `board`, the games that match `filter` and reach the resulting position.
    pub(super) fn count_successors(
        &self,
        board: &Chessboard,
        filter: Option<&Query>,
        options: &Options,
    ) -> Result<SuccessorCounts> {
        let mut counter = SuccessorCounter { board, options, counts: SuccessorCounts::new() };
        if filter.is_none() && self.segment_set().is_some() {
            self.select_games(None, options)?.into_iter().try_for_each(|selected| counter.add_segment(selected))?;
        } else {
            // The explorer has already reported the defective games of an unindexed file.
            let options = Options { on_skipped: None, on_warning: None, ..options.clone() };
            let mut plan = QueryPlan::from_game_filter(filter, self, &options)?;
            if !Lookup::from_pattern(&plan.pattern).is_exact() {
                // The filter needs a replay, so it is evaluated only on the candidates for a successor.
                let successors = Vec::from_iter(board.iter_successors().map(|(_, successor)| successor));
                let query = Query::from_condition(Condition::InSet(SET_NAME.into(), Default::default()), filter);
                let query = query.with_positions(SET_NAME, PositionSet::from_table(successors.iter().collect()));
                plan = QueryPlan::new(&query, false, self, &options)?;
            }
            self.for_each_selected_segment(&plan, &options, |selected| counter.add_segment(selected))?;
        }
        Ok(counter.counts)
    }
}
