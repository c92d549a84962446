//! The request for the opening explorer.

use serde::Deserialize;
use shakmaty::{Chess, Move, uci::UciMove};

use super::PositionsRequest;
#[cfg(feature = "cli")]
use super::parameter::reject_unknown_option;
use super::{
    PlayerRequest, Side,
    parameter::{parse_filter, parse_value},
};
use crate::{Error, Result, explorer};

/// The parameters of an opening explorer query.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ExploreRequest {
    /// A FEN, or moves from the starting position. The default is the starting position.
    #[serde(rename = "fen")]
    #[cfg_attr(feature = "cli", arg(skip))]
    #[cfg_attr(feature = "server", schema(examples("rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq - 0 1")))]
    pub position: Option<String>,
    /// Comma-separated UCI moves to play from the position.
    #[cfg_attr(feature = "cli", arg(long, value_name = "MOVES"))]
    #[cfg_attr(feature = "server", schema(examples("e7e5,g1f3")))]
    pub play: Option<String>,
    /// Use only the games in which this query matches.
    #[serde(rename = "where")]
    #[cfg_attr(feature = "cli", arg(long = "where", value_name = "QUERY"))]
    #[cfg_attr(feature = "cli", arg(allow_hyphen_values = true, value_parser = reject_unknown_option))]
    #[cfg_attr(feature = "server", schema(examples("year >= 2000")))]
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
    /// Give the scores of this side. With a player, use only the player's games with this color.
    #[cfg_attr(feature = "cli", arg(long))]
    #[cfg_attr(feature = "server", schema(value_type = Option<String>, examples("white")))]
    pub color: Option<Side>,
    /// The number of highest-rated games to list. The default is 4.
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub top_games: Option<usize>,
    /// The number of most recent games to list. The default is 4.
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub recent_games: Option<usize>,
    /// Add the results of each month to the JSON.
    #[serde(default)]
    #[cfg_attr(feature = "cli", arg(long))]
    pub history: bool,
}

impl ExploreRequest {
    /// Parses and validates the parameters.
    pub fn parse(&self) -> Result<explorer::Request> {
        self.parse_with_moves(|_, _| {})
    }

    /// Like [`parse`](ExploreRequest::parse), and calls `on_move` with each move of `play` and the position before it.
    pub fn parse_with_moves(&self, mut on_move: impl FnMut(&Chess, Move)) -> Result<explorer::Request> {
        let mut request = parse_value("fen", self.position.as_deref().unwrap_or(""), explorer::Request::parse)?;
        let tokens = self.play.iter().flat_map(|play| play.split(',')).map(str::trim);
        for (move_number, token) in (1..).zip(tokens.filter(|token| !token.is_empty())) {
            let make_error = |reason| Error::InvalidParameter {
                parameter: "play",
                message: format!("move {move_number} of `play`, {token:?}, is {reason}"),
            };
            let uci_move: UciMove = token.parse().map_err(|_| make_error("not UCI"))?;
            if let Ok(legal_move) = uci_move.to_move(request.position()) {
                on_move(request.position(), legal_move);
            }
            request.play_move(uci_move).map_err(|_| make_error("illegal"))?;
        }
        request.filter =
            self.player.apply_to_filter(self.positions.apply_to_filter(parse_filter(self.filter.as_deref())?)?)?;
        request.color = self.color.map(Into::into);
        request.top_games = self.top_games.unwrap_or(request.top_games);
        request.recent_games = self.recent_games.unwrap_or(request.recent_games);
        request.history = self.history;
        Ok(request)
    }
}
