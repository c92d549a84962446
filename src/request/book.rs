//! The request for an opening book.

use serde::Deserialize;

use super::PositionsRequest;
use super::parameter::parse_filter;
#[cfg(feature = "cli")]
use super::parameter::reject_unknown_option;
use crate::{Error, Result, book::BookOptions};

/// The parameters that select the games and moves of an opening book.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct BookRequest {
    /// Use only the games in which this query matches.
    #[serde(rename = "where")]
    #[cfg_attr(feature = "cli", arg(long = "where", value_name = "QUERY"))]
    #[cfg_attr(feature = "cli", arg(allow_hyphen_values = true, value_parser = reject_unknown_option))]
    pub filter: Option<String>,
    /// Bind a set for `position in NAME`, as `NAME=TEXT`. The text is PGN, or a FEN or an EPD on each line.
    #[serde(default)]
    #[cfg_attr(feature = "cli", command(flatten))]
    pub positions: PositionsRequest,
    /// The minimum rating of both players. 0 also includes unrated games.
    #[cfg_attr(feature = "cli", arg(long, value_name = "RATING", default_value_t = BookRequest::default().min_rating))]
    pub min_rating: u16,
    /// The number of full moves to use from each game.
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = BookRequest::default().max_moves))]
    pub max_moves: u32,
    /// Omit positions from which fewer moves were played in total.
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = BookRequest::default().min_games))]
    pub min_games: u64,
}

impl Default for BookRequest {
    fn default() -> BookRequest {
        let BookOptions { min_rating, max_moves, min_games, .. } = BookOptions::default();
        BookRequest { filter: None, positions: PositionsRequest::default(), min_rating, max_moves, min_games }
    }
}

impl BookRequest {
    /// Parses and validates the parameters.
    pub fn parse(&self) -> Result<BookOptions> {
        if self.max_moves == 0 {
            let message = "`max_moves` must be at least 1".into();
            return Err(Error::InvalidParameter { parameter: "max_moves", message });
        }
        Ok(BookOptions {
            filter: self.positions.apply_to_filter(parse_filter(self.filter.as_deref())?)?,
            min_rating: self.min_rating,
            max_moves: self.max_moves,
            min_games: self.min_games,
            ..BookOptions::default()
        })
    }
}
