//! Finds the hot positions of a segment and aggregates their games.
//!
//! A sample of the games builds a bit filter of frequent placement hashes. The opening of every game is then scanned
//! with incremental hashes only. Each hash that passes the filter is resolved to its exact position, usually through
//! the cached target of an edge in the position graph and otherwise by replay.

use std::sync::LazyLock;

use foldhash::HashMap;
use rayon::prelude::*;
use shakmaty::{Board, Position};

use super::{
    EncodedBatch, GameId,
    hot::{self, EncodedPosition, MIN_OPENING_PHASE},
    hot_cube::CubeEncoder,
    hot_games::{EncodedGroups, Visit},
    hot_successors::encode_successors,
    index_input::{IndexInput, PendingParts},
    moves::{GamePlies, get_turn},
    ply_table::PlyTable,
    positions::{compute_opening_phase, get_phase_weight, hash_piece, hash_placement},
    stored_totals::STORED_GAME_LIMITS,
    totals::{GameMetadata, Totals},
};
use crate::game::{Chessboard, GameResult, Ply, PositionKey};

/// Expected number of sampled occurrences of a position that exactly `min_game_count` games reach.
const EXPECTED_SAMPLE_COUNT: usize = 16;
/// Number of high hash bits that index the filter.
const FILTER_BITS: u32 = 18;

/// For each move, the hash delta in the high 30 bits and the decrease of the opening phase in the low 2 bits.
static STATE_DELTAS: LazyLock<PlyTable<u32>> = LazyLock::new(|| {
    PlyTable::new(|ply, side| {
        let mut phase_decrease = 0;
        let mut hash_delta = 0;
        ply.for_each_change(side, |piece, square, is_added| {
            let weight = get_phase_weight(piece, square) as i32;
            phase_decrease += if is_added { -weight } else { weight };
            hash_delta ^= hash_piece(piece, square);
        });
        hash_delta & !3 | phase_decrease as u32 & 3
    })
});

pub(super) fn build_index(input: &IndexInput) -> PendingParts<'static> {
    let positions = build_hot_positions(input);
    Box::new(move |writer| hot::write_positions(positions, writer))
}

/// Encodes the positions that at least `min_hot_game_count` games reach. Sampling can miss a few positions near that
/// threshold.
fn build_hot_positions(&IndexInput { batches, games, options, .. }: &IndexInput) -> Vec<EncodedPosition> {
    let min_game_count = options.min_hot_game_count;
    if games.len() < min_game_count {
        return Vec::new();
    }
    let mut metadata = Vec::with_capacity(games.len());
    for batch in batches {
        let getters = GameMetadata::COLUMNS.map(|column| batch.headers.make_column_getter(column));
        let read_row = |row| GameMetadata::new(getters.each_ref().map(|get_value| get_value(row)));
        metadata.extend((0..batch.game_count).map(read_row));
    }
    let mut counter = HotPositionCounter::new(batches, min_game_count);
    for (game_id, (&game, metadata)) in (0..).zip(games.iter().zip(&metadata)) {
        counter.add_game(game, game_id, metadata.result);
    }
    let cube_encoder = CubeEncoder::new(batches, &metadata, min_game_count / 4);
    let encode_position = |((visits, board), successors): ((Vec<Visit>, Chessboard), Vec<u8>)| {
        let mover = board.turn();
        let mut totals = Totals::new(STORED_GAME_LIMITS);
        // In reverse, because the last games are likely to be the most recent.
        for visit in visits.iter().rev().filter(|visit| visit.last_move != Ply::PAD) {
            totals.add_game(visit.game_id.into(), &metadata[visit.game_id as usize], mover, visit.last_move);
        }
        EncodedPosition {
            entry: hot::encode_entry(board.to_position_key(), visits.len(), &successors, &totals),
            groups: EncodedGroups::new(&visits, games.len()),
            cubes: cube_encoder.encode_cubes(&visits, mover),
        }
    };
    let nodes = counter.visits.into_iter().zip(counter.boards);
    let hot_nodes = Vec::from_iter(nodes.filter(|(visits, _)| visits.len() >= min_game_count));
    let successors = encode_successors(hot_nodes.iter().map(|(_, board)| board), batches);
    hot_nodes.into_par_iter().zip(successors).with_max_len(16).map(encode_position).collect()
}

/// The placement hash and the opening phase of a start position.
#[derive(Clone, Copy)]
struct InitialState {
    hash: u32,
    opening_phase: u32,
}

impl InitialState {
    fn from_board(board: &Board) -> InitialState {
        InitialState { hash: hash_placement(board), opening_phase: compute_opening_phase(board) }
    }

    /// Calls `visit(stream_offset, filter_index)` for each moment of `game` whose opening phase is at least
    /// [`MIN_OPENING_PHASE`]. `self` applies unless `game` has a custom start position.
    #[inline(always)]
    fn scan_opening(self, game: GamePlies, mut visit: impl FnMut(usize, usize)) {
        let InitialState { mut hash, mut opening_phase } =
            game.start.map_or(self, |start| InitialState::from_board(start.board()));
        let first_offset = get_first_offset(game);
        let turn = get_turn(first_offset);
        let end_offset = game.stream.len() - usize::from(game.stream.last() == Some(&Ply::PAD));
        let mut mover_deltas = STATE_DELTAS.for_side(turn);
        let mut opponent_deltas = STATE_DELTAS.for_side(!turn);
        for (offset, ply) in (first_offset..).zip(&game.stream[first_offset..end_offset]) {
            if opening_phase < MIN_OPENING_PHASE {
                return;
            }
            visit(offset, (hash >> (32 - FILTER_BITS)) as usize);
            let delta = mover_deltas[usize::from(ply.bits())];
            hash ^= delta;
            opening_phase -= delta & 3;
            std::mem::swap(&mut mover_deltas, &mut opponent_deltas);
        }
    }
}

/// Returns the stream offset of the first moment: 1 if Black moves first, otherwise 0.
fn get_first_offset(game: GamePlies) -> usize {
    game.start.map_or(0, |start| start.turn().fold_wb(0, 1))
}

/// A move or an end-of-game marker at the node `source`. A node is a position whose hash passes the filter.
struct Edge {
    source: u32,
    /// The resulting node, resolved lazily.
    target: Option<u32>,
}

struct HotPositionCounter {
    standard_state: InitialState,
    filter: Box<[u64; 1 << (FILTER_BITS - 6)]>,
    /// The games that reach each node, in ascending order. Node 0 is the standard start position.
    visits: Vec<Vec<Visit>>,
    boards: Vec<Chessboard>,
    edges: Vec<Edge>,
    node_ids: HashMap<PositionKey, u32>,
    edge_ids: HashMap<u64, u32>,
    /// The stream offsets of the current game that pass the filter. Only the first `path_edges.len()` are valid.
    path_offsets: Vec<usize>,
    /// The edge at each of `path_offsets`.
    path_edges: Vec<u32>,
}

impl HotPositionCounter {
    fn new(batches: &[EncodedBatch], min_game_count: usize) -> HotPositionCounter {
        let standard_state = InitialState::from_board(&Board::new());
        let sample_interval = (min_game_count / EXPECTED_SAMPLE_COUNT).max(1);
        let mut sample_counts = vec![0u8; 1 << FILTER_BITS];
        let mut moment_count = 0;
        for game in batches.iter().flat_map(|batch| batch.moves.iter_games()).step_by(sample_interval) {
            standard_state.scan_opening(game, |_, index| {
                sample_counts[index] = sample_counts[index].saturating_add(1);
                moment_count += 1;
            });
        }
        // Above the mean count from hash collisions, and low enough that sampling error loses few positions.
        let threshold = (moment_count >> FILTER_BITS) + (3 * min_game_count).div_ceil(4 * sample_interval).max(1);
        let mut filter = Box::new([0; _]);
        for (index, _) in sample_counts.into_iter().enumerate().filter(|&(_, count)| usize::from(count) >= threshold) {
            filter[index / 64] |= 1 << (index % 64);
        }
        let mut counter = HotPositionCounter {
            standard_state,
            filter,
            visits: Vec::new(),
            boards: Vec::new(),
            edges: Vec::new(),
            node_ids: HashMap::default(),
            edge_ids: HashMap::default(),
            path_offsets: Vec::new(),
            path_edges: Vec::new(),
        };
        counter.get_or_insert_node(Chessboard::new(None));
        counter
    }

    fn get_or_insert_node(&mut self, board: Chessboard) -> u32 {
        *self.node_ids.entry(board.to_position_key()).or_insert_with(|| {
            self.boards.push(board);
            self.visits.push(Vec::new());
            self.visits.len() as u32 - 1
        })
    }

    /// Returns the node at `offset` of `game` by replaying from the last node of the path.
    #[cold]
    fn replay_to_node(&mut self, game: GamePlies, offset: usize) -> u32 {
        let last_step =
            self.path_edges.last().map(|&edge_id| (self.path_offsets[self.path_edges.len() - 1], edge_id as usize));
        let (start_offset, mut board) = match last_step {
            Some((last_offset, edge_id)) => (last_offset, self.boards[self.edges[edge_id].source as usize].clone()),
            None => (get_first_offset(game), Chessboard::new(game.start)),
        };
        game.stream[start_offset..offset].iter().for_each(|&ply| board.apply_ply(ply));
        let node_id = self.get_or_insert_node(board);
        if let Some((_, edge_id)) = last_step.filter(|_| start_offset + 1 == offset) {
            self.edges[edge_id].target = Some(node_id);
        }
        node_id
    }

    #[inline(always)]
    fn get_or_insert_edge(&mut self, source: u32, ply: Ply) -> u32 {
        let key = u64::from(source) << 16 | u64::from(ply.bits());
        self.edge_ids.get(&key).copied().unwrap_or_else(|| {
            self.edge_ids.insert(key, self.edges.len() as u32);
            self.edges.push(Edge { source, target: None });
            self.edges.len() as u32 - 1
        })
    }

    /// Fills `path_offsets` and `path_edges` for `game`.
    fn trace_path(&mut self, game: GamePlies) {
        self.path_offsets.resize(self.path_offsets.len().max(game.stream.len()), 0);
        let offsets = &mut self.path_offsets[..];
        let filter = &*self.filter;
        let mut path_len = 0;
        // Branchless compaction: every offset is written, and `path_len` advances only if the filter bit is set.
        self.standard_state.scan_opening(game, |offset, index| {
            offsets[path_len] = offset;
            path_len += (filter[index / 64] >> (index % 64) & 1) as usize;
        });
        self.path_edges.clear();
        let mut next_offset = 0;
        let mut next_node_id = game.start.is_none().then_some(0);
        for step in 0..path_len {
            let offset = self.path_offsets[step];
            let node_id =
                next_node_id.filter(|_| offset == next_offset).unwrap_or_else(|| self.replay_to_node(game, offset));
            let edge_id = self.get_or_insert_edge(node_id, game.stream[offset]);
            self.path_edges.push(edge_id);
            next_offset = offset + 1;
            next_node_id = self.edges[edge_id as usize].target;
        }
    }

    /// Records the visits of `game`. Games must be added in ascending order of `game_id`.
    fn add_game(&mut self, game: GamePlies, game_id: GameId, result: GameResult) {
        self.trace_path(game);
        for (&offset, &edge_id) in self.path_offsets.iter().zip(&self.path_edges) {
            let visits = &mut self.visits[self.edges[edge_id as usize].source as usize];
            let ply = game.stream[offset];
            let last_move = if result != GameResult::Unfinished && ply.is_move() { ply } else { Ply::PAD };
            match visits.last_mut().filter(|visit| visit.game_id == game_id) {
                // A game that repeats a position counts only with its last move from that position.
                Some(visit) if last_move != Ply::PAD => visit.last_move = last_move,
                Some(_) => {}
                None => {
                    let first_ply = u16::try_from(offset - get_first_offset(game)).unwrap_or(u16::MAX);
                    visits.push(Visit { game_id, first_ply, last_move });
                }
            }
        }
    }
}
