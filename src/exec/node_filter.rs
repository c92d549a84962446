//! Removes the matches that an earlier line of the same game tree has already reported.

use foldhash::HashSet;

use crate::{
    eval::{Batch, Moments},
    plan::{QueryPlan, TreeNode},
    scan::LineInfo,
    segment::GameId,
};

/// Filters the matches in a segment of lines. It must see all lines of a game, in order.
pub(super) struct NodeFilter<'a> {
    lines: &'a [LineInfo],
    /// `None` if a game has at most one match.
    node_kind: Option<TreeNode>,
    last_source_game_id: Option<GameId>,
    /// The reported nodes of the last game, each as the first line that has it and its ply.
    reported_nodes: HashSet<(GameId, usize)>,
}

impl<'a> NodeFilter<'a> {
    pub fn new(plan: &QueryPlan, lines: &'a [LineInfo]) -> NodeFilter<'a> {
        let node_kind = plan.tree_node.filter(|_| plan.reports_each_moment);
        NodeFilter { lines, node_kind, last_source_game_id: None, reported_nodes: HashSet::default() }
    }

    /// Returns those of `moments` that are new.
    pub fn retain_new(&mut self, batch: &Batch, moments: &Moments) -> Moments {
        let mut game_index = 0;
        moments.filter(|index| {
            while batch.get_span(game_index).end <= index {
                game_index += 1;
            }
            self.try_report(batch.game_ids[game_index], index - batch.get_span(game_index).start)
        })
    }

    fn try_report(&mut self, mut line_id: GameId, ply: usize) -> bool {
        let source_game_id = self.lines[line_id as usize].source_game_id;
        let is_new_game = self.last_source_game_id.replace(source_game_id) != Some(source_game_id);
        let Some(node_kind) = self.node_kind else { return is_new_game };
        if is_new_game {
            self.reported_nodes.clear();
        }
        // A line shares the position at its branch with its parent, but not the move.
        while let LineInfo { parent: Some(parent), branch_ply, .. } = self.lines[line_id as usize]
            && ply < branch_ply + usize::from(node_kind == TreeNode::Position)
        {
            line_id = parent;
        }
        self.reported_nodes.insert((line_id, ply))
    }
}
