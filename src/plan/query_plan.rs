//! A compiled query with its data requirements.

use std::sync::Arc;

use aixq_grammar::{Mistake, Pattern, SeriesKind, SeriesRequirement};
use shakmaty::Color;

use super::{HotQuery, Lowering, PatternExpr, PlayerScope, Predicate};
use crate::{Error, Index, Options, Player, Query, Result, segment::SegmentReader};

/// What a node of a game tree is for a query. Lines that branch in a position share the position but not the move.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum TreeNode {
    Position,
    Move,
}

/// A compiled query.
pub(crate) struct QueryPlan {
    pub pattern: PatternExpr,
    /// An equivalent of `pattern` that needs no replay in a segment that stores the games of its position.
    pub hot_query: Option<HotQuery>,
    /// Also compiles the keys and other expressions of the same search.
    pub lowering: Lowering,
    /// The series (clocks or evaluations) that the query requires.
    query_requirements: Vec<SeriesRequirement>,
    /// The series that the keys require, each with the name of its key.
    pub key_requirements: Vec<(SeriesKind, String)>,
    /// Whether every moment at which a match ends is reported, instead of only the first of each game.
    pub reports_each_moment: bool,
    /// Whether the query is a `flipcolor`, so that a match of its second alternative is color-flipped.
    pub is_flipcolor: bool,
    pub player: Option<Player>,
    /// Whether the measures of the side to move are missing on the moves of the player's opponent.
    pub describes_only_player: bool,
    /// If the query has a player, the header predicate that is true in the games in which the player is White.
    pub player_is_white: Option<Predicate>,
    /// `Some` if variations are searched: the unit that is reported at most once.
    pub tree_node: Option<TreeNode>,
}

impl QueryPlan {
    pub fn new(query: &Query, reports_each_moment: bool, index: &Index, options: &Options) -> Result<QueryPlan> {
        let mut lowering = Lowering::new(index, options);
        lowering.position_sets.clone_from(&query.position_sets);
        let usage = &query.tree.player_usage;
        let player_is_white =
            query.player().map(|player| lowering.lower_condition(&player.build_name_condition(&[Color::White])));
        let scope =
            PlayerScope { side: Color::White, describes_only_player: query.player().is_some() && !usage.names_side };
        let pattern = match (&player_is_white, &usage.first_word) {
            (Some(is_white), _) => {
                lowering.lower_in_scope(scope, |lowering| lowering.lower_player_pattern(&query.tree.pattern, is_white))
            }
            (None, Some(word)) => return Err(Error::PlayerRequired(word.clone())),
            (None, None) => lowering.lower_pattern(&query.tree.pattern, &[]),
        };
        let can_be_hot = !reports_each_moment && lowering.player_side_read_count == 0;
        lowering.check_budget()?;
        let mut unfiltered_pattern = &query.tree.pattern;
        while let Pattern::Where(inner, _) = unfiltered_pattern {
            unfiltered_pattern = inner;
        }
        Ok(QueryPlan {
            pattern,
            hot_query: can_be_hot.then(|| HotQuery::new(&query.tree.pattern, &mut lowering)).flatten(),
            lowering,
            query_requirements: query.tree.requirements.clone(),
            key_requirements: Vec::new(),
            reports_each_moment,
            is_flipcolor: matches!(unfiltered_pattern, Pattern::FlipColor(_)),
            player: query.player().cloned(),
            describes_only_player: scope.describes_only_player,
            player_is_white,
            tree_node: None,
        })
    }

    /// Builds a plan that selects the games in which `filter` matches, or all games if it is `None`.
    pub fn from_game_filter(filter: Option<&Query>, index: &Index, options: &Options) -> Result<QueryPlan> {
        QueryPlan::new(&Query::from_condition(aixq_grammar::Condition::Constant(true), filter), false, index, options)
    }

    /// Fails if the query or a key requires clocks or evaluations that none of `segments` has.
    pub fn check_segment_requirements(&self, segments: &[(u64, Arc<SegmentReader>)]) -> Result<()> {
        self.check_requirements(|kind| {
            segments.iter().try_fold(segments.is_empty(), |found, (_, segment)| Ok(found || segment.has_series(kind)?))
        })
    }

    /// Fails if the query or a key requires clocks or evaluations for which `is_available` returns `false`.
    pub fn check_requirements(&self, is_available: impl Fn(SeriesKind) -> Result<bool>) -> Result<()> {
        const SERIES_NAMES: [&str; 3] = ["clocks", "evaluations", "best moves"];
        for SeriesRequirement { kind, span } in &self.query_requirements {
            if !is_available(*kind)? {
                let series = SERIES_NAMES[*kind as usize];
                let condition = ["has(clock)", "has(eval)", "has(best_move)"][*kind as usize];
                let remedy = [
                    "index games with clocks, such as Lichess games",
                    "analyse them with an engine, or index games with evaluations",
                    "analyse them with an engine",
                ][*kind as usize];
                let message = format!("these games have no {series}");
                let help = format!("{remedy}; `{condition}` tests whether a moment has one");
                return Err(Mistake::new(message, span.clone()).with_help(help).into());
            }
        }
        for (kind, key) in &self.key_requirements {
            if !is_available(*kind)? {
                let series = SERIES_NAMES[*kind as usize];
                return Err(Error::Request(format!("cannot read `{key}`: these games have no {series}")));
            }
        }
        Ok(())
    }
}
