//! Converts an opening tree to one game with variations.

use std::fmt::Write;

use super::{Tree, TreeMove};
use crate::game::{Chessboard, Comment, Game, Ply, TextHeader, Variation};

/// A move of the game.
struct MoveNode {
    ply: Ply,
    comment: String,
    /// The indices of the next moves. The first continues the line.
    children: Vec<usize>,
}

/// The moves of the game. The node at index 0 stands for the start position, and its ply is padding.
struct MoveNodes(Vec<MoveNode>);

impl MoveNodes {
    /// Adds `plies` as a line after the node at `parent`, and returns the index of its last node.
    fn add_line(&mut self, mut parent: usize, plies: &[Ply], final_comment: String) -> usize {
        for &ply in plies {
            let index = self.0.len();
            self.0[parent].children.push(index);
            self.0.push(MoveNode { ply, comment: String::new(), children: Vec::new() });
            parent = index;
        }
        // A brace would end the comment, and a bracket could start a command.
        self.0[parent].comment = final_comment.replace(['{', '['], "(").replace(['}', ']'], ")");
        parent
    }

    /// Appends to `lines` the line that starts with the node at `first_index`, and then its variations. `template` has
    /// its parent and its branch ply, and `board` is the position before it.
    fn append_lines(&self, first_index: usize, template: Variation, mut board: Chessboard, lines: &mut Vec<Variation>) {
        let mut line = template;
        let mut branches = Vec::new();
        let mut node = &self.0[first_index];
        loop {
            if node.ply != Ply::PAD {
                line.plies.push(node.ply);
                board.apply_ply(node.ply);
            }
            if !node.comment.is_empty() {
                line.annotations.comments.push(Comment { ply_count: line.plies.len(), content: node.comment.clone() });
            }
            let Some((&next_index, alternatives)) = node.children.split_first() else { break };
            let branch_ply = line.branch_ply + line.plies.len();
            branches.extend(alternatives.iter().map(|&index| (index, branch_ply, board.clone())));
            node = &self.0[next_index];
        }
        line.ending = board.compute_ending();
        // The main line is at index 0 of `lines`, and is not one of the game's variations.
        let parent = lines.len().checked_sub(1);
        lines.push(line);
        for (index, branch_ply, board) in branches {
            self.append_lines(index, Variation { parent, branch_ply, ..Variation::default() }, board, lines);
        }
    }
}

impl Tree {
    /// Returns the tree as one game with variations, from the moves to its root. A comment after each move has its
    /// statistics. Model games continue their lines.
    pub fn to_game(&self) -> Game {
        let mut nodes = MoveNodes(vec![MoveNode { ply: Ply::PAD, comment: String::new(), children: Vec::new() }]);
        let root_index = nodes.add_line(0, self.root.plies(), self.opening_name.unwrap_or_default().into());
        // The node and the opening name at each depth of the current line.
        let mut path = vec![(root_index, self.opening_name)];
        for tree_move in &self.moves {
            path.truncate(tree_move.depth.max(1));
            let (parent, previous_name) = path[path.len() - 1];
            let index = nodes.add_line(parent, &[tree_move.ply], self.format_comment(tree_move, previous_name));
            path.push((index, tree_move.opening_name));
            for model_game in tree_move.model_games.iter().filter(|game| !game.continuation.is_empty()) {
                nodes.add_line(index, &model_game.continuation, model_game.to_string().replace(char::is_control, " "));
            }
        }
        let start = self.root.get_custom_start();
        let mut lines = Vec::new();
        nodes.append_lines(0, Variation::default(), Chessboard::new(start), &mut lines);
        let Variation { plies, ending, annotations, .. } = lines.remove(0);
        let mut game = Game { start: start.cloned(), plies, ending, ..Game::default() };
        game.headers.text[TextHeader::Event as usize] = "Opening tree".into();
        game.annotations.main_line = annotations;
        game.annotations.variations = lines;
        game
    }

    fn format_comment(&self, tree_move: &TreeMove, previous_name: Option<&str>) -> String {
        let TreeMove { games, share, score, .. } = tree_move;
        let noun = if *games == 1 { "game" } else { "games" };
        let side = self.color().map_or("White", |color| color.fold_wb("White", "Black"));
        let mut comment = format!("{games} {noun} ({:.0}%), {side} scores {:.0}%", 100.0 * share, 100.0 * score);
        if let Some(date) = &tree_move.last_date {
            let _ = write!(comment, ", last played {date}");
        }
        if let Some(name) = tree_move.opening_name.filter(|&name| Some(name) != previous_name) {
            let _ = write!(comment, "; {name}");
        }
        if let Some(note) = tree_move.format_transposition() {
            let _ = write!(comment, "; {note}");
        }
        comment
    }
}
