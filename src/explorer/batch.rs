//! The explorer for many positions at once: one scan of the games serves all those whose totals are not stored.

use std::{
    ops::{ControlFlow, Range},
    sync::Arc,
};

use aixq_index_format::Feature;
use foldhash::HashMap;

use super::selection::SelectedSegment;
use crate::{
    Options, Result,
    exec::scheduler::run_tasks,
    game::{Chessboard, GameResult, Ply, PositionId, PositionMatcher, PositionTable},
    scan::GameSet,
    segment::{
        GameId,
        hot::can_be_hot,
        stored_totals::{STORED_GAME_LIMITS, TotalsMerger},
        totals::{MoveTotals, Totals},
    },
};

/// The number of games in a task, unless there are more positions. Each task has its own totals for every position.
const MIN_GAMES_PER_TASK: usize = 1 << 10;
/// The number of tasks of a segment with many candidates.
const MAX_TASKS_PER_SEGMENT: usize = 16;
/// The number of games whose metadata is read at once.
const GAMES_PER_CHUNK: usize = 1 << 10;
/// The prefetch distance, in games.
const PREFETCH_DISTANCE: usize = 8;

/// What the games did in one position.
#[derive(Clone)]
pub(crate) struct PositionTotals {
    /// The number of games that reach the position, including unfinished games and games that end in it.
    pub game_count: u64,
    pub totals: Totals,
}

/// Computes the totals of positions in the selected games.
pub(crate) struct BatchExplorer<'a> {
    pub selection: &'a [SelectedSegment],
    pub options: &'a Options,
    /// The number of top games to rank in each position.
    pub top_game_count: usize,
    /// The number of games that all calls so far have scanned.
    pub scanned_game_count: usize,
}

/// The positions that must be found in the games of one segment.
struct SegmentScan<'a> {
    selected: &'a SelectedSegment,
    matcher: PositionMatcher,
    /// For each position of `matcher`, its ID in the caller's table.
    ids: Vec<PositionId>,
    candidates: GameSet,
}

enum Task<'a> {
    Stored(Vec<(PositionId, PositionTotals)>),
    Scan(Arc<SegmentScan<'a>>, Range<usize>),
}

struct TaskOutput {
    positions: Vec<(PositionId, PositionTotals)>,
    scanned_game_count: usize,
}

impl<'a> BatchExplorer<'a> {
    pub fn new(selection: &'a [SelectedSegment], options: &'a Options) -> BatchExplorer<'a> {
        BatchExplorer { selection, options, top_game_count: 0, scanned_game_count: 0 }
    }

    fn create_totals(&self) -> PositionTotals {
        PositionTotals { game_count: 0, totals: Totals::new([self.top_game_count, 0]) }
    }

    /// Returns the totals of each of `positions`, indexed by its ID.
    pub fn explore_positions(&mut self, positions: &PositionTable) -> Result<Vec<PositionTotals>> {
        let mut results = vec![self.create_totals(); positions.len()];
        let mut scanned_game_count = 0;
        let segment_count = if results.is_empty() { 0 } else { self.selection.len() };
        let plan_segment = |index: usize| self.plan_segment(&self.selection[index], positions);
        let run_task = |task: Task| match task {
            Task::Stored(positions) => Ok(TaskOutput { positions, scanned_game_count: 0 }),
            Task::Scan(scan, word_range) => self.scan_games(&scan, word_range),
        };
        let mut merge_output = |output: TaskOutput| {
            scanned_game_count += output.scanned_game_count;
            for (id, source) in output.positions {
                results[id as usize].game_count += source.game_count;
                results[id as usize].totals.merge(&source.totals, 0);
            }
            Ok(ControlFlow::Continue(()))
        };
        let _completed = run_tasks(self.options, segment_count, &plan_segment, &run_task, &mut merge_output)?;
        self.scanned_game_count += scanned_game_count;
        Ok(results)
    }

    fn plan_segment(&self, selected: &'a SelectedSegment, positions: &PositionTable) -> Result<Vec<Task<'a>>> {
        let mut stored = Vec::new();
        let mut cold_positions = PositionTable::default();
        let mut ids = Vec::new();
        for (id, board) in (0..).zip(positions.boards()) {
            self.options.check_interrupted()?;
            match self.read_stored_totals(selected, board)? {
                Some(totals) => stored.push((id, totals)),
                None => {
                    cold_positions.insert(board);
                    ids.push(id);
                }
            }
        }
        let mut tasks = vec![Task::Stored(stored)];
        if !ids.is_empty() {
            let level = self.options.simd_level.detect_level();
            let candidates = selected.find_candidates(&cold_positions, self.options)?;
            let games_per_task = (candidates.count_games(level) / MAX_TASKS_PER_SEGMENT).max(ids.len());
            let word_ranges = candidates.split_into_ranges(level, games_per_task.max(MIN_GAMES_PER_TASK));
            let scan =
                Arc::new(SegmentScan { selected, matcher: PositionMatcher::new(cold_positions), ids, candidates });
            tasks.extend(word_ranges.into_iter().map(|word_range| Task::Scan(scan.clone(), word_range)));
        }
        Ok(tasks)
    }

    fn read_stored_totals(&self, selected: &SelectedSegment, board: &Chessboard) -> Result<Option<PositionTotals>> {
        let is_applicable = selected.games.is_none()
            && selected.segment.has_feature(Feature::HotMoves)
            && self.top_game_count <= STORED_GAME_LIMITS[0]
            && can_be_hot(&board.to_board());
        let position = if is_applicable { selected.segment.find_hot_position(board.to_position_key())? } else { None };
        let Some(position) = position else { return Ok(None) };
        let mut result = PositionTotals { game_count: position.game_count, ..self.create_totals() };
        TotalsMerger::new(&mut result.totals, &selected.segment, selected.base_game_id)?.merge_position(position)?;
        Ok(Some(result))
    }

    fn scan_games(&self, scan: &SegmentScan, word_range: Range<usize>) -> Result<TaskOutput> {
        let SelectedSegment { base_game_id, segment, .. } = scan.selected;
        let moves = segment.open_moves()?;
        let metadata_reader = segment.open_metadata()?;
        let game_ids = scan.candidates.get_slice(word_range).to_vec(self.options.simd_level.detect_level());
        let mut results = vec![self.create_totals(); scan.ids.len()];
        // Maps a position and a ply to an index into `move_totals`.
        let mut move_indices = HashMap::<u64, u32>::default();
        let mut move_totals: Vec<(PositionId, MoveTotals)> = Vec::new();
        let mut last_game_ids = vec![GameId::MAX; scan.ids.len()];
        // For each position, the ply index of its last move in the current game, or else its final ply.
        let mut ply_indices = vec![0; scan.ids.len()];
        let mut visited_ids = Vec::new();
        let mut code_buffer = Vec::new();
        for game_ids in game_ids.chunks(GAMES_PER_CHUNK) {
            self.options.check_interrupted()?;
            for (index, metadata) in metadata_reader.read_batch(game_ids, &mut code_buffer)?.enumerate() {
                if let Some(&upcoming_id) = game_ids.get(index + PREFETCH_DISTANCE) {
                    let range = moves.get_range(upcoming_id)?;
                    [range.start, range.end - 1].into_iter().for_each(|offset| moves.stream.prefetch::<Ply>(offset));
                }
                let game_id = game_ids[index];
                let (plies, _) = moves.read_plies(game_id)?;
                let start = if moves.has_custom_starts() { moves.read_start_position(game_id)? } else { None };
                visited_ids.clear();
                scan.matcher.for_each_match(start.as_ref(), plies, |ply_index, id| {
                    let is_new = std::mem::replace(&mut last_game_ids[id as usize], game_id) != game_id;
                    if is_new {
                        visited_ids.push(id);
                    }
                    if is_new || ply_index < plies.len() {
                        ply_indices[id as usize] = ply_index;
                    }
                });
                let global_id = base_game_id + u64::from(game_id);
                for &id in &visited_ids {
                    results[id as usize].game_count += 1;
                    let ply_index = ply_indices[id as usize];
                    let Some(&ply) = plies.get(ply_index).filter(|_| metadata.result != GameResult::Unfinished) else {
                        continue;
                    };
                    let move_index =
                        *move_indices.entry(u64::from(id) << 16 | u64::from(ply.bits())).or_insert_with(|| {
                            move_totals.push((id, MoveTotals { ply: ply.bits(), ..MoveTotals::default() }));
                            move_totals.len() as u32 - 1
                        });
                    let mover = scan.matcher.table().boards()[id as usize].turn();
                    move_totals[move_index as usize].1.add_game(global_id, &metadata, mover);
                    if self.top_game_count > 0 {
                        results[id as usize].totals.rank_game(global_id, &metadata, ply);
                    }
                }
            }
        }
        move_totals.into_iter().for_each(|(id, totals)| results[id as usize].totals.moves.push(totals));
        let positions = scan.ids.iter().copied().zip(results).filter(|(_, result)| result.game_count > 0).collect();
        Ok(TaskOutput { positions, scanned_game_count: game_ids.len() })
    }
}
