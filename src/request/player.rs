//! The part of a request that chooses a player.

use serde::Deserialize;

use crate::{Player, Query, Result};

/// The parameter `as`, which several requests share. It deserializes from one name or from a list of names.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(from = "Option<SerializedNames>")]
pub struct PlayerRequest {
    /// Use only this player's games, and describe them from the player's side. Repeat it for other names.
    #[cfg_attr(feature = "cli", arg(id = "as", long, value_name = "PLAYER"))]
    pub names: Vec<String>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a name or a list of names")]
enum SerializedNames {
    One(String),
    Many(Vec<String>),
}

impl From<Option<SerializedNames>> for PlayerRequest {
    fn from(names: Option<SerializedNames>) -> PlayerRequest {
        match names {
            None => PlayerRequest::default(),
            Some(SerializedNames::One(name)) => PlayerRequest { names: vec![name] },
            Some(SerializedNames::Many(names)) => PlayerRequest { names },
        }
    }
}

impl PlayerRequest {
    /// Validates the names. Returns `None` if there are none.
    pub fn parse(&self) -> Result<Option<Player>> {
        (!self.names.is_empty()).then(|| Player::new(&self.names)).transpose()
    }

    /// Returns `query` [with the player](Query::with_player), or unchanged if the request names none.
    pub fn apply_to_query(&self, query: Query) -> Result<Query> {
        Ok(self.parse()?.into_iter().fold(query, Query::with_player))
    }

    /// Like [`apply_to_query`](PlayerRequest::apply_to_query), for a game filter, where `None` selects all games.
    pub fn apply_to_filter(&self, filter: Option<Query>) -> Result<Option<Query>> {
        let Some(player) = self.parse()? else { return Ok(filter) };
        Ok(Some(filter.unwrap_or_else(Query::for_all_games).with_player(player)))
    }
}
