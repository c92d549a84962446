//! The parsed query.

use std::{collections::BTreeMap, str::FromStr, sync::OnceLock};

use aixq_grammar::{Condition, Mistake, Pattern};
use shakmaty::Color;

use crate::PositionSet;
use crate::player::{Player, match_name};

/// A parsed query, from the query language or Scoutfish JSON. It is independent of any index.
#[derive(Clone, Debug)]
pub struct Query {
    /// If there is a player, the root of the pattern is a `Where` that selects the player's games.
    pub(crate) tree: aixq_grammar::Query,
    player: Option<Player>,
    /// The sets that `position in NAME` can name, in the query and in the keys of its search.
    pub(crate) position_sets: BTreeMap<String, PositionSet>,
    /// Whether the query has a text predicate. Set when it is first compiled.
    pub(crate) has_text_predicate: OnceLock<bool>,
}

impl Query {
    /// Parses `text`. [`Mistake::render`] formats a parse error for display.
    pub fn parse(text: &str) -> Result<Query, Mistake> {
        aixq_grammar::parse(text).map(Query::from)
    }

    /// Creates the query `player ~ name`.
    pub fn for_player(name: &str) -> Query {
        let pattern = Pattern::Step(Condition::Or(Color::ALL.map(|side| match_name(name, side)).into()), 1);
        aixq_grammar::Query::from(pattern).into()
    }

    /// Creates the query `true`.
    pub fn for_all_games() -> Query {
        Query::from_condition(Condition::Constant(true), None)
    }

    /// Restricts the query to the games of `player`, in place of any previous player. Statistics then give the player's
    /// outcomes, and the query and the keys of its search may be relative to the player. No move or FEN is flipped.
    ///
    /// ```
    /// use aixq::{Index, Player, Query};
    ///
    /// let index = Index::open("sample/classics.parquet")?;
    /// let query = Query::parse("mate")?.with_player(Player::new(["Morphy"])?);
    /// assert_eq!(index.search(&query).show("opponent".parse()?).rows()?.len(), 1);
    /// # Ok::<(), aixq::Error>(())
    /// ```
    #[must_use]
    pub fn with_player(mut self, player: Player) -> Query {
        let pattern = match self.tree.pattern {
            Pattern::Where(pattern, _) if self.player.is_some() => *pattern,
            pattern => self.tree.player_usage.own_tree.take().map_or(pattern, |own_pattern| *own_pattern),
        };
        self.tree.pattern = Pattern::Where(Box::new(pattern), player.build_name_condition(&Color::ALL));
        self.player = Some(player);
        self.has_text_predicate = OnceLock::new();
        self
    }

    /// Binds `name` to `set`, for `position in NAME` in the query and in the keys of its search.
    #[must_use]
    pub fn with_positions(mut self, name: impl Into<String>, set: PositionSet) -> Query {
        self.position_sets.insert(name.into(), set);
        self
    }

    /// The player set by [`with_player`](Query::with_player).
    pub fn player(&self) -> Option<&Player> {
        self.player.as_ref()
    }

    /// Creates a query for `condition`, restricted to the games in which `filter` matches at any moment. It has the
    /// player of `filter`.
    pub(crate) fn from_condition(condition: Condition, filter: Option<&Query>) -> Query {
        let pattern = Pattern::Step(condition, 1);
        let Some(filter) = filter else {
            return aixq_grammar::Query::from(pattern).into();
        };
        let restrict = |filter| Pattern::Where(Box::new(pattern.clone()), Condition::Ever(filter));
        let mut query = Query { has_text_predicate: OnceLock::new(), ..filter.clone() };
        query.tree.skip = None;
        query.tree.limit = None;
        query.tree.player_usage.own_tree = query.tree.player_usage.own_tree.map(restrict).map(Box::new);
        query.tree.pattern = match query.tree.pattern {
            Pattern::Where(filter, player_filter) if query.player.is_some() => {
                Pattern::Where(Box::new(restrict(filter)), player_filter)
            }
            filter => restrict(Box::new(filter)),
        };
        query
    }
}

#[doc(hidden)]
impl From<aixq_grammar::Query> for Query {
    fn from(tree: aixq_grammar::Query) -> Query {
        Query { tree, player: None, position_sets: BTreeMap::new(), has_text_predicate: OnceLock::new() }
    }
}

impl FromStr for Query {
    type Err = Mistake;
    fn from_str(text: &str) -> Result<Query, Mistake> {
        Query::parse(text)
    }
}
