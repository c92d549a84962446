//! The request for the novelties of a set of games.

use std::path::PathBuf;

use serde::Deserialize;

use super::PositionsRequest;
use super::parameter::parse_filter;
#[cfg(feature = "cli")]
use super::parameter::reject_unknown_option;
use crate::{
    Query, Result,
    source::{self, Input},
};

/// The parameters of a novelty search.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct NoveltyRequest {
    /// The games to analyse: files, directories, or - for PGN on standard input.
    #[cfg_attr(feature = "cli", arg(required = true))]
    pub games: Vec<PathBuf>,
    /// Use only the indexed games in which this query matches.
    #[serde(rename = "where")]
    #[cfg_attr(feature = "cli", arg(long = "where", value_name = "QUERY"))]
    #[cfg_attr(feature = "cli", arg(allow_hyphen_values = true, value_parser = reject_unknown_option))]
    pub filter: Option<String>,
    /// Bind a set for `position in NAME`, as `NAME=TEXT`. The text is PGN, or a FEN or an EPD on each line.
    #[serde(default)]
    #[cfg_attr(feature = "cli", command(flatten))]
    pub positions: PositionsRequest,
}

impl NoveltyRequest {
    /// Parses the filter, and lists the files of each directory in `games`.
    pub fn parse(&self) -> Result<ParsedNovelty> {
        Ok(ParsedNovelty {
            inputs: source::expand_inputs(&self.games)?,
            filter: self.positions.apply_to_filter(parse_filter(self.filter.as_deref())?)?,
        })
    }
}

/// A valid [`NoveltyRequest`]: the arguments for [`Index::find_novelties`](crate::Index::find_novelties).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ParsedNovelty {
    /// The inputs, in order.
    pub inputs: Vec<Input>,
    /// The query that selects the indexed games.
    pub filter: Option<Query>,
}
