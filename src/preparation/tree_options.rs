//! The options of an opening tree, and the selection of its moves.

use std::cmp::Reverse;

use serde::Deserialize;
use shakmaty::Color;

use crate::{
    Error, Result,
    explorer::{self, ResultCounts},
    segment::totals::MoveTotals,
};

/// The maximum number of plies in a line of a tree or a repertoire.
pub const MAX_LINE_PLIES: usize = 600;
/// The maximum of [`TreeOptions::model_games`].
pub const MAX_MODEL_GAMES: usize = 10;

/// The criterion by which the moves of one's own side are chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum MoveChoice {
    /// The most played moves
    #[default]
    Games,
    /// The moves with the highest score
    Score,
}

/// The root of a tree, and the limits on its moves.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TreeOptions {
    /// The root position, the game filter, and the color of one's own side. Its other fields are not used.
    pub root: explorer::Request,
    /// The number of plies to follow from the root. The default is 4.
    pub depth: usize,
    /// Omits the moves that fewer games played.
    pub min_games: u64,
    /// Omits the moves with a lower share of the games of their position, from 0 to 1.
    pub min_share: f64,
    /// The maximum number of moves in a position. Unlimited by default.
    pub max_branches: usize,
    /// Replaces `max_branches` in the positions in which `root.color` is to move.
    pub own_moves: Option<usize>,
    /// The order of the moves of `root.color`.
    pub choose: MoveChoice,
    /// The number of highest-rated games to list at the end of each line.
    pub model_games: usize,
    /// A tree with more moves is an error. The default is 1,000,000.
    pub limit: usize,
}

impl TreeOptions {
    /// Creates the default options for the tree at `root`.
    pub fn new(root: explorer::Request) -> TreeOptions {
        TreeOptions {
            root,
            depth: 4,
            min_games: 1,
            min_share: 0.0,
            max_branches: usize::MAX,
            own_moves: None,
            choose: MoveChoice::Games,
            model_games: 0,
            limit: 1_000_000,
        }
    }

    /// Fails if an option is out of range or conflicts with another.
    pub fn validate(&self) -> Result<()> {
        let max_depth = MAX_LINE_PLIES.saturating_sub(self.root.plies().len());
        let has_color = self.root.color.is_some();
        let (parameter, cause) = if !(1..=max_depth).contains(&self.depth) {
            ("depth", format!("must be from 1 to {max_depth}: a line has at most {MAX_LINE_PLIES} plies"))
        } else if !(0.0..=1.0).contains(&self.min_share) {
            ("min_share", format!("must be a fraction from 0 to 1, got {}", self.min_share))
        } else if self.max_branches == 0 {
            ("max_branches", "must be at least 1".into())
        } else if self.own_moves == Some(0) {
            ("own_moves", "must be at least 1".into())
        } else if self.own_moves.is_some() && !has_color {
            ("own_moves", "requires `color`".into())
        } else if self.choose != MoveChoice::Games && !has_color {
            ("choose", "requires `color`".into())
        } else if self.model_games > MAX_MODEL_GAMES {
            ("model_games", format!("must be at most {MAX_MODEL_GAMES}, got {}", self.model_games))
        } else {
            return Ok(());
        };
        Err(Error::InvalidParameter { parameter, message: format!("`{parameter}` {cause}") })
    }

    /// Returns the maximum number of moves in a position in which `side` is to move.
    pub(super) fn get_branch_limit(&self, side: Color) -> usize {
        self.own_moves.filter(|_| self.root.color == Some(side)).unwrap_or(self.max_branches)
    }

    /// Selects the moves that the tree follows among all `moves` of `side` in one position, best first.
    pub(super) fn select_moves(&self, moves: &[MoveTotals], side: Color) -> Vec<MoveTotals> {
        let game_count: u64 = moves.iter().map(MoveTotals::game_count).sum();
        let is_frequent = |totals: &MoveTotals| {
            totals.game_count() >= self.min_games && totals.game_count() as f64 / game_count as f64 >= self.min_share
        };
        let mut selected: Vec<MoveTotals> = moves.iter().copied().filter(is_frequent).collect();
        selected.sort_unstable_by_key(|totals| (Reverse(totals.game_count()), totals.ply));
        if self.choose == MoveChoice::Score && self.root.color == Some(side) {
            let get_score = |totals: &MoveTotals| ResultCounts::new(totals.result_counts).compute_score(side);
            selected.sort_by(|left, right| get_score(right).unwrap_or(0.0).total_cmp(&get_score(left).unwrap_or(0.0)));
        }
        selected.truncate(self.get_branch_limit(side));
        selected
    }
}
