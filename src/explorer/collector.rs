//! The collector that aggregates the moves played from one position.

use std::{collections::BTreeMap, sync::Arc};

use aixq_grammar::{self as grammar, Condition, MoveFact};
use shakmaty::Color;

use crate::{
    Query, Result,
    exec::{Collector, CollectorInput, MatchBatch},
    game::{Chessboard, GameResult, Ply},
    plan::QueryPlan,
    scan::Context,
    segment::{
        SegmentReader,
        columns::decode_date,
        totals::{GameMetadata, Totals},
    },
};

/// Builds the query for a move with `facts` from exactly the position `board`, in the games that match `filter`.
pub(super) fn build_move_query(board: &Chessboard, facts: Vec<MoveFact>, filter: Option<&Query>) -> Query {
    let turn = Some(board.turn());
    let castling = Some(board.castling_rights());
    let en_passant = Some(board.find_en_passant_square());
    let position =
        Condition::Position(Box::new(grammar::Position { board: board.to_board(), turn, castling, en_passant }));
    Query::from_condition(Condition::And(vec![position, Condition::Move(facts)]), filter)
}

/// Maps a month, counted from January of year 0, to its game counts indexed by [`GameResult`].
pub(crate) type MonthlyResults = BTreeMap<u32, [u64; 3]>;

/// Returns the key in [`MonthlyResults`] of an encoded date, or `None` if its month is unknown.
#[inline]
pub(super) fn to_month_index(encoded_date: i64) -> Option<u32> {
    let date = decode_date(encoded_date);
    (date.month > 0).then(|| 12 * u32::from(date.year) + u32::from(date.month) - 1)
}

/// Receives every moment at which a move is played from the position, and records the last one of each game.
pub(crate) struct ExplorerCollector {
    /// The side to move in the position.
    pub mover: Color,
    /// The maximum numbers of top games and of recent games.
    pub game_limits: [usize; 2],
    pub collects_history: bool,
}

pub(crate) struct ExplorerPartial {
    pub totals: Totals,
    pub months: MonthlyResults,
    /// The base game ID and the segment of the games in `totals`.
    pub segment: Option<(u64, Arc<SegmentReader>)>,
}

impl ExplorerCollector {
    fn add_batch(&self, partial: &mut ExplorerPartial, match_batch: &MatchBatch) -> Result<()> {
        let context = match_batch.evaluator.context;
        let batch = match_batch.evaluator.batch;
        let matches = match_batch.list_matches(&match_batch.moments);
        let matches_by_game = matches.chunk_by(|left, right| left.game_index == right.game_index);
        let mut game_ids = Vec::with_capacity(matches.len());
        let mut plies = Vec::with_capacity(matches.len());
        for last_match in matches_by_game.filter_map(<[_]>::last) {
            game_ids.push(batch.game_ids[last_match.game_index as usize]);
            plies.push(batch.stream[last_match.moment_index as usize]);
        }
        let metadata_reader = context.segment.open_metadata()?;
        let mut code_buffer = Vec::new();
        let game_metadata = metadata_reader.read_batch(&game_ids, &mut code_buffer)?;
        // Iterates in reverse, because the last games are likely to be the most recent.
        for ((&game_id, &ply), metadata) in game_ids.iter().zip(&plies).zip(game_metadata).rev() {
            self.record_game(partial, context.base_game_id + u64::from(game_id), &metadata, ply);
        }
        Ok(())
    }

    #[inline(always)]
    fn record_game(&self, partial: &mut ExplorerPartial, global_game_id: u64, metadata: &GameMetadata, ply: Ply) {
        if metadata.result == GameResult::Unfinished {
            return;
        }
        partial.totals.add_game(global_game_id, metadata, self.mover, ply);
        if let Some(month) = self.collects_history.then(|| to_month_index(metadata.date)).flatten() {
            partial.months.entry(month).or_default()[metadata.result as usize] += 1;
        }
    }
}

impl Collector for ExplorerCollector {
    type Partial = ExplorerPartial;

    fn start(&self) -> ExplorerPartial {
        ExplorerPartial { totals: Totals::new(self.game_limits), months: MonthlyResults::new(), segment: None }
    }

    fn select_input(&self, _: &QueryPlan) -> CollectorInput<Self> {
        CollectorInput::Batch(Self::add_batch)
    }

    fn needs_lookahead(&self) -> bool {
        false
    }

    fn finish(&self, partial: &mut ExplorerPartial, context: &Context) -> Result<()> {
        partial.segment = Some((context.base_game_id, context.segment.clone()));
        Ok(())
    }
}
