//! The chosen player of a search.

use std::fmt;

use aixq_grammar::{Condition, HeaderPredicate, TextField, TextHeader, TextPredicate};
use shakmaty::Color;

use crate::{Error, Result};

/// The player that a search is about, under one or more names. See [`Query::with_player`](crate::Query::with_player).
///
/// Each name matches as it does in `player ~ "NAME"`. In a game in which both sides match, the player is White.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Player {
    names: Vec<String>,
}

impl Player {
    /// Creates the player who has any of `names`. Fails if there is none, or if one has no letter or digit.
    pub fn new(names: impl IntoIterator<Item = impl Into<String>>) -> Result<Player> {
        let names: Vec<String> = names.into_iter().map(Into::into).collect();
        if names.is_empty() || names.iter().any(|name| !name.contains(char::is_alphanumeric)) {
            return Err(Error::Request("the player name must contain a letter or digit".into()));
        }
        Ok(Player { names })
    }

    /// The names, as they were given.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Builds the condition that the name of one of `sides` matches.
    pub(crate) fn build_name_condition(&self, sides: &[Color]) -> Condition {
        let conditions = sides.iter().flat_map(|&side| self.names.iter().map(move |name| match_name(name, side)));
        Condition::Or(conditions.collect())
    }
}

/// Builds the condition that the name of `side` matches `name`.
pub(crate) fn match_name(name: &str, side: Color) -> Condition {
    let field = TextField::Header(side.fold_wb(TextHeader::White, TextHeader::Black));
    Condition::Header(HeaderPredicate::Text(field, TextPredicate::Words(name.into())))
}

/// Joins the names with `or`.
impl fmt::Display for Player {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.names.join(" or ").fmt(formatter)
    }
}
