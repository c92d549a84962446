//! The request for an opening tree.

use serde::Deserialize;

use super::PositionsRequest;
#[cfg(feature = "cli")]
use super::parameter::reject_unknown_option;
use super::{ExploreRequest, PlayerRequest, Side};
use crate::{
    Result,
    preparation::{MoveChoice, TreeOptions},
};

/// The parameters of an opening tree.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct TreeRequest {
    /// A FEN, or moves from the starting position. The default is the starting position.
    #[serde(rename = "fen")]
    #[cfg_attr(feature = "cli", arg(skip))]
    #[cfg_attr(feature = "server", schema(examples("1. e4")))]
    pub position: Option<String>,
    /// Comma-separated UCI moves to play from the position.
    #[cfg_attr(feature = "cli", arg(long, value_name = "MOVES"))]
    #[cfg_attr(feature = "server", schema(examples("e7e5,g1f3")))]
    pub play: Option<String>,
    /// The number of plies to follow from the position. The default is 4.
    #[cfg_attr(feature = "cli", arg(long, value_name = "PLIES"))]
    pub depth: Option<usize>,
    /// Omit the moves that fewer games played.
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub min_games: Option<u64>,
    /// Omit the moves with a lower share of their position's games, from 0 to 1.
    #[cfg_attr(feature = "cli", arg(long, value_name = "FRACTION"))]
    pub min_share: Option<f64>,
    /// Follow at most this many moves in each position.
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub max_branches: Option<usize>,
    /// Use only the games in which this query matches.
    #[serde(rename = "where")]
    #[cfg_attr(feature = "cli", arg(long = "where", value_name = "QUERY"))]
    #[cfg_attr(feature = "cli", arg(allow_hyphen_values = true, value_parser = reject_unknown_option))]
    #[cfg_attr(feature = "server", schema(examples("year >= 1800")))]
    pub filter: Option<String>,
    /// Use only this player's games. Repeat it for other names.
    #[serde(rename = "as", default)]
    #[cfg_attr(feature = "cli", command(flatten))]
    #[cfg_attr(feature = "server", schema(value_type = Vec<String>, examples("Morphy")))]
    pub player: PlayerRequest,
    /// Bind a set for `position in NAME`, as `NAME=TEXT`. The text is PGN, or a FEN or an EPD on each line.
    #[serde(default)]
    #[cfg_attr(feature = "cli", command(flatten))]
    #[cfg_attr(feature = "server", schema(value_type = Vec<String>, examples("book=1. e4 e5 *")))]
    pub positions: PositionsRequest,
    /// One's own side, which the scores are for. With a player, use only the player's games with this color.
    #[cfg_attr(feature = "cli", arg(long))]
    #[cfg_attr(feature = "server", schema(value_type = Option<String>, examples("white")))]
    pub color: Option<Side>,
    /// Follow at most this many moves where one's own side is to move. 1 makes the tree a repertoire.
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub own_moves: Option<usize>,
    /// Choose the moves of one's own side by `games`, which is the default, or by `score`.
    #[cfg_attr(feature = "cli", arg(long, value_name = "CRITERION"))]
    #[cfg_attr(feature = "server", schema(value_type = Option<String>, examples("score")))]
    pub choose: Option<MoveChoice>,
    /// List this many highest-rated games at the end of each line, at most 10.
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub model_games: Option<usize>,
    /// Fail if the tree has more moves. The default is 1,000,000, or a server's own maximum.
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    #[cfg_attr(feature = "server", schema(examples(1000)))]
    pub limit: Option<usize>,
}

impl TreeRequest {
    /// Parses and validates the parameters.
    pub fn parse(&self) -> Result<TreeOptions> {
        let root = ExploreRequest {
            position: self.position.clone(),
            play: self.play.clone(),
            filter: self.filter.clone(),
            player: self.player.clone(),
            positions: self.positions.clone(),
            color: self.color,
            ..ExploreRequest::default()
        };
        let defaults = TreeOptions::new(root.parse()?);
        let tree_options = TreeOptions {
            depth: self.depth.unwrap_or(defaults.depth),
            min_games: self.min_games.unwrap_or(defaults.min_games),
            min_share: self.min_share.unwrap_or(defaults.min_share),
            max_branches: self.max_branches.unwrap_or(defaults.max_branches),
            own_moves: self.own_moves,
            choose: self.choose.unwrap_or(defaults.choose),
            model_games: self.model_games.unwrap_or(defaults.model_games),
            limit: self.limit.unwrap_or(defaults.limit),
            ..defaults
        };
        tree_options.validate().map(|()| tree_options)
    }
}
