//! A repertoire: the lines of a PGN text, and the graph of their positions.

use foldhash::HashMap;
use shakmaty::Color;

use super::MAX_LINE_PLIES;
use crate::{
    Error, Result,
    explorer::Opening,
    game::{Chessboard, Game, Ply, PositionId, PositionMatcher, PositionTable},
    position_file::{MAX_POSITION_COUNT, PositionText},
};

/// A node of the trie of all lines: a start position, or a move.
pub(super) struct LineNode {
    /// The previous node and the move from it. `None` for a start position.
    pub edge: Option<(usize, Ply)>,
    pub position: PositionId,
    pub has_children: bool,
    ply_count: usize,
}

/// A position of a repertoire.
pub(super) struct RepertoirePosition {
    /// The first node that has the position.
    pub node: usize,
    /// The moves of all lines through the position, in file order, each with its resulting position.
    pub moves: Vec<(Ply, PositionId)>,
}

/// The lines that one side has prepared. Lines that transpose share their positions.
pub struct Repertoire {
    pub(super) color: Color,
    /// In file order, so each node follows its parent.
    pub(super) nodes: Vec<LineNode>,
    /// Indexed by the IDs of `matcher`.
    pub(super) positions: Vec<RepertoirePosition>,
    pub(super) matcher: PositionMatcher,
    /// The board of each node that is a start position, with its own move counters.
    start_boards: HashMap<usize, Chessboard>,
}

/// The moves from a start position of a repertoire to one of its nodes.
pub(super) struct Line {
    pub text: String,
    /// The position after the last move.
    pub board: Chessboard,
    pub opening_name: Option<&'static str>,
}

#[derive(Default)]
struct RepertoireBuilder {
    table: PositionTable,
    nodes: Vec<LineNode>,
    positions: Vec<RepertoirePosition>,
    start_boards: HashMap<usize, Chessboard>,
    /// Maps a parent node, or `None` for a start position, and a position to the node.
    node_indices: HashMap<(Option<usize>, PositionId), usize>,
}

impl RepertoireBuilder {
    fn get_or_insert_node(&mut self, edge: Option<(usize, Ply)>, board: &Chessboard) -> usize {
        let position = self.table.insert(board);
        let new_index = self.nodes.len();
        let index = *self.node_indices.entry((edge.map(|(parent, _)| parent), position)).or_insert(new_index);
        if index < new_index {
            return index;
        }
        let ply_count = edge.map_or(0, |(parent, _)| self.nodes[parent].ply_count + 1);
        self.nodes.push(LineNode { edge, position, has_children: false, ply_count });
        if position as usize == self.positions.len() {
            self.positions.push(RepertoirePosition { node: index, moves: Vec::new() });
        }
        match edge {
            Some((parent, ply)) => {
                self.nodes[parent].has_children = true;
                let moves = &mut self.positions[self.nodes[parent].position as usize].moves;
                if !moves.contains(&(ply, position)) {
                    moves.push((ply, position));
                }
            }
            None => drop(self.start_boards.insert(index, board.clone())),
        }
        index
    }

    fn add_game(&mut self, game: &Game, name: &str) -> Result<()> {
        // For the main line and then each variation, the node after each number of its own plies.
        let mut line_nodes: Vec<Vec<usize>> = Vec::new();
        for variation_index in [None].into_iter().chain((0..game.annotations.variations.len()).map(Some)) {
            let line = game.get_line(variation_index);
            let mut node = match variation_index.map(|index| game.annotations.variations[index].parent) {
                Some(parent) => {
                    line_nodes[parent.map_or(0, |index| index + 1)][line.branch_ply - game.get_line(parent).branch_ply]
                }
                None => self.get_or_insert_node(None, &Chessboard::new(game.start.as_ref())),
            };
            let mut nodes = vec![node];
            for &ply in line.plies {
                let board = self.table.boards()[self.nodes[node].position as usize].with_ply(ply);
                node = self.get_or_insert_node(Some((node, ply)), &board);
                nodes.push(node);
                if self.nodes[node].ply_count > MAX_LINE_PLIES {
                    return Err(Error::Request(format!("{name} has a line of more than {MAX_LINE_PLIES} plies")));
                } else if self.nodes.len() > MAX_POSITION_COUNT {
                    return Err(Error::Request(format!("{name} has more than {MAX_POSITION_COUNT} moves")));
                }
            }
            line_nodes.push(nodes);
        }
        Ok(())
    }
}

impl Repertoire {
    /// Parses the repertoire of `color` from `pgn`, in which every game and every variation is a line. `name` identifies
    /// the text in error messages. [`read_position_file`](crate::read_position_file) reads the text of a file.
    pub fn parse(name: &str, pgn: &str, color: Color) -> Result<Repertoire> {
        let text = PositionText::new(name, pgn)?;
        let mut builder = RepertoireBuilder::default();
        if !text.is_fen_list() {
            text.for_each_game(|game| builder.add_game(game, name))?;
        }
        let RepertoireBuilder { table, nodes, positions, start_boards, .. } = builder;
        if nodes.iter().all(|node| node.edge.is_none()) {
            return Err(Error::Request(format!("{name} has no moves: expected PGN")));
        }
        Ok(Repertoire { color, nodes, positions, matcher: PositionMatcher::new(table), start_boards })
    }

    pub(super) fn get_board(&self, position: PositionId) -> &Chessboard {
        &self.matcher.table().boards()[position as usize]
    }

    pub(super) fn is_own_turn(&self, position: PositionId) -> bool {
        self.get_board(position).turn() == self.color
    }

    /// Returns the SAN of each move of `position`.
    pub(super) fn format_moves(&self, position: PositionId) -> Vec<String> {
        let moves = self.positions[position as usize].moves.iter();
        moves.map(|&(ply, _)| self.get_board(position).to_san_plus(ply).to_string()).collect()
    }

    /// Returns the line to the node at `node_index`, continued by `extra_ply`.
    pub(super) fn build_line(&self, mut node_index: usize, extra_ply: Option<Ply>) -> Line {
        let mut plies = Vec::from_iter(extra_ply);
        while let Some((parent, ply)) = self.nodes[node_index].edge {
            plies.push(ply);
            node_index = parent;
        }
        plies.reverse();
        let start = &self.start_boards[&node_index];
        Line {
            text: start.format_line(&plies),
            board: plies.iter().fold(start.clone(), |board, &ply| board.with_ply(ply)),
            opening_name: Opening::find_last(start.clone(), &plies).map(|opening| opening.name),
        }
    }

    /// Returns the positions that moves lead to from `roots`, each before all that follow it, except within a cycle.
    pub(super) fn sort_positions(&self, roots: impl Iterator<Item = PositionId>) -> Vec<PositionId> {
        let mut is_visited = vec![false; self.positions.len()];
        let mut postorder = Vec::new();
        for root in roots {
            if std::mem::replace(&mut is_visited[root as usize], true) {
                continue;
            }
            let mut stack = vec![(root, self.positions[root as usize].moves.iter())];
            while let Some((position, moves)) = stack.last_mut() {
                match moves.find(|&&(_, target)| !std::mem::replace(&mut is_visited[target as usize], true)) {
                    Some(&(_, target)) => stack.push((target, self.positions[target as usize].moves.iter())),
                    None => {
                        postorder.push(*position);
                        stack.pop();
                    }
                }
            }
        }
        postorder.reverse();
        postorder
    }
}
