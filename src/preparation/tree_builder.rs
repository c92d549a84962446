//! Builds an opening tree breadth first, with at most one scan of the games for each level.

use std::ops::Range;

use shakmaty::Color;

use super::{Tree, TreeMove, TreeOptions, model_games::find_model_games, prediction::predict_positions};
use crate::{
    Error, Index, Options, Result,
    explorer::{BatchExplorer, Opening, ResultCounts, SelectedSegment, format_last_date, restrict_to_color},
    game::{Chessboard, PositionTable},
    segment::totals::MoveTotals,
};

/// The root, or a move with its resulting position.
struct Node {
    board: Chessboard,
    /// The index of the previous node. The root is its own parent.
    parent: usize,
    totals: MoveTotals,
    share: f64,
    /// The product of the shares from the root.
    probability: f64,
    children: Range<usize>,
    /// The index of the node that expands this position, if that is another one.
    transposition: Option<usize>,
}

struct TreeBuilder<'a> {
    tree_options: &'a TreeOptions,
    explorer: BatchExplorer<'a>,
    /// In breadth-first order.
    nodes: Vec<Node>,
    /// The positions whose moves have been computed, with `known_moves` indexed by their IDs.
    known_positions: PositionTable,
    known_moves: Vec<Vec<MoveTotals>>,
}

impl Index {
    /// Builds the tree of the moves that were played from a position. An unindexed file is loaded into memory.
    pub fn build_tree(&self, tree_options: &TreeOptions, options: &Options) -> Result<Tree> {
        tree_options.validate()?;
        let root = &tree_options.root;
        let filter = restrict_to_color(root.filter.as_ref(), root.color);
        let selection = self.load_into_memory(options)?.select_games(filter.as_ref(), options)?;
        let root_node = Node {
            board: root.to_board(),
            parent: 0,
            totals: MoveTotals::default(),
            share: 1.0,
            probability: 1.0,
            children: 0..0,
            transposition: None,
        };
        let mut builder = TreeBuilder {
            tree_options,
            explorer: BatchExplorer::new(&selection, options),
            nodes: vec![root_node],
            known_positions: PositionTable::default(),
            known_moves: Vec::new(),
        };
        builder.expand_levels()?;
        builder.finish(&selection, options)
    }
}

impl TreeBuilder<'_> {
    fn expand_levels(&mut self) -> Result<()> {
        let BatchExplorer { selection, options, .. } = self.explorer;
        let selected_count: usize = selection.iter().map(|selected| selected.count_games(options)).sum();
        let mut has_predicted = false;
        let mut reached_positions = PositionTable::from_iter([&self.nodes[0].board]);
        // For each of `reached_positions`, the node that expands it.
        let mut expanding_nodes = vec![0];
        let mut frontier = vec![0];
        for depth in 0..self.tree_options.depth {
            // Stored totals and short posting lists are faster than a prediction, so it waits until scans add up. With
            // a filter, no totals are stored.
            let is_scan_heavy = self.tree_options.root.filter.is_some()
                || (depth > 0 && 8 * self.explorer.scanned_game_count >= selected_count);
            let mut predicted = PositionTable::default();
            if !has_predicted && is_scan_heavy && self.tree_options.depth > 1 {
                predicted = predict_positions(selection, &self.nodes[0].board, self.tree_options, options)?;
                has_predicted = true;
            }
            let boards = frontier.iter().map(|&index: &usize| &self.nodes[index].board).chain(predicted.boards());
            let missing = PositionTable::from_iter(boards.filter(|board| self.known_positions.find(board).is_none()));
            for (board, result) in missing.boards().iter().zip(self.explorer.explore_positions(&missing)?) {
                self.known_positions.insert(board);
                self.known_moves.push(result.totals.moves);
            }

            let level_start = self.nodes.len();
            frontier.drain(..).try_for_each(|index| self.add_children(index))?;
            // Among the shortest lines to a position, the most probable one expands it.
            let mut level = Vec::from_iter(level_start..self.nodes.len());
            level.sort_by(|&left, &right| self.nodes[right].probability.total_cmp(&self.nodes[left].probability));
            for index in level {
                let id = reached_positions.insert(&self.nodes[index].board);
                self.nodes[index].transposition = expanding_nodes.get(id as usize).copied();
                if self.nodes[index].transposition.is_none() {
                    expanding_nodes.push(index);
                    frontier.push(index);
                }
            }
            if frontier.is_empty() {
                break;
            }
        }
        Ok(())
    }

    fn get_known_moves(&self, board: &Chessboard) -> &[MoveTotals] {
        self.known_positions.find(board).map_or(&[], |id| &self.known_moves[id as usize])
    }

    fn add_children(&mut self, parent: usize) -> Result<()> {
        self.explorer.options.check_interrupted()?;
        let board = self.nodes[parent].board.clone();
        let moves = self.get_known_moves(&board);
        let game_count: u64 = moves.iter().map(MoveTotals::game_count).sum();
        let first_child = self.nodes.len();
        for totals in self.tree_options.select_moves(moves, board.turn()) {
            let share = totals.game_count() as f64 / game_count as f64;
            self.nodes.push(Node {
                board: board.with_ply(totals.to_ply()),
                parent,
                totals,
                share,
                probability: self.nodes[parent].probability * share,
                children: 0..0,
                transposition: None,
            });
        }
        self.nodes[parent].children = first_child..self.nodes.len();
        let limit = self.tree_options.limit;
        if self.nodes.len() - 1 > limit {
            let message = format!("the tree exceeds the `limit` of {limit} moves; lower `depth` or raise `min_games`");
            return Err(Error::InvalidParameter { parameter: "limit", message });
        }
        Ok(())
    }

    fn finish(self, selection: &[SelectedSegment], options: &Options) -> Result<Tree> {
        let TreeOptions { root, model_games: model_game_count, .. } = self.tree_options;
        let mut lines = vec![root.format_line()];
        let mut openings = vec![root.opening()];
        let mut depths = vec![0];
        for node in &self.nodes[1..] {
            options.check_interrupted()?;
            let mut line = lines[node.parent].clone();
            self.nodes[node.parent].board.append_move_text(node.totals.to_ply(), &mut line);
            lines.push(line);
            openings.push(Opening::from_board(&node.board).or(openings[node.parent]));
            depths.push(depths[node.parent] + 1);
        }
        let has_model_games =
            |node: &Node| *model_game_count > 0 && node.children.is_empty() && node.transposition.is_none();
        let line_ends = self.nodes[1..].iter().filter(|node| has_model_games(node)).map(|node| &node.board).collect();
        let mut model_games = find_model_games(selection, &line_ends, *model_game_count, options)?;

        let mut moves = Vec::with_capacity(self.nodes.len());
        let mut stack = Vec::from_iter(self.nodes[0].children.clone().rev());
        while let Some(index) = stack.pop() {
            options.check_interrupted()?;
            let node = &self.nodes[index];
            stack.extend(node.children.clone().rev());
            let ply = node.totals.to_ply();
            let previous_board = &self.nodes[node.parent].board;
            let results = ResultCounts::new(node.totals.result_counts);
            let line_end_id = has_model_games(node).then(|| line_ends.find(&node.board)).flatten();
            moves.push(TreeMove {
                line: lines[index].clone(),
                depth: depths[index],
                san: previous_board.to_san_plus(ply).to_string(),
                uci: previous_board.format_uci(ply),
                fen: node.board.format_fen(),
                games: results.game_count(),
                results,
                score: results.compute_score(root.color.unwrap_or(Color::White)).unwrap_or(0.0),
                share: node.share,
                average_rating: node.totals.compute_average_rating(),
                eco: openings[index].map(|opening| opening.eco),
                opening_name: openings[index].map(|opening| opening.name),
                last_date: format_last_date(&node.totals),
                transposition: node.transposition.is_some(),
                transposes_to: node.transposition.map(|other_index| lines[other_index].clone()),
                model_games: line_end_id.map(|id| std::mem::take(&mut model_games[id as usize])).unwrap_or_default(),
                numbered_san: previous_board.format_line(&[ply]),
                ply,
            });
        }
        let results = ResultCounts::from_moves(self.get_known_moves(&self.nodes[0].board));
        Ok(Tree {
            line: lines.swap_remove(0),
            fen: self.nodes[0].board.format_fen(),
            games: results.game_count(),
            results,
            opening_name: openings[0].map(|opening| opening.name),
            moves,
            root: root.clone(),
        })
    }
}
