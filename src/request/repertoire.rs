//! The request for a comparison of a repertoire with the games.

use serde::Deserialize;

use super::PositionsRequest;
#[cfg(feature = "cli")]
use super::parameter::reject_unknown_option;
use super::{
    PlayerRequest, Side,
    parameter::{parse_filter, to_parameter_error},
};
use crate::{
    Index, Options, Query, Result,
    preparation::{Repertoire, Report, ReportRows},
};

/// The parameters of a repertoire report.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct RepertoireRequest {
    /// The repertoire as PGN text. Every game and every variation is a line.
    #[cfg_attr(feature = "cli", arg(skip))]
    #[cfg_attr(feature = "server", schema(examples("1. e4 e5 (1... c5 2. Nf3) 2. Nf3 *")))]
    pub pgn: String,
    /// The side that plays the repertoire. With a player, use only the player's games with this color.
    #[cfg_attr(feature = "cli", arg(long))]
    #[cfg_attr(feature = "server", schema(value_type = String, examples("white")))]
    pub color: Side,
    /// The report: `deviations`, `gaps`, `lines` or `conflicts`. The default is `gaps`.
    #[cfg_attr(feature = "cli", arg(long))]
    #[cfg_attr(feature = "server", schema(value_type = Option<String>, examples("deviations")))]
    pub report: Option<Report>,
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
    /// Skip this many rows.
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub skip: Option<usize>,
    /// List only this many rows.
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub limit: Option<usize>,
}

impl RepertoireRequest {
    /// Creates a request for the gaps of the repertoire in `pgn`.
    pub fn new(pgn: impl Into<String>, color: Side) -> RepertoireRequest {
        RepertoireRequest {
            pgn: pgn.into(),
            color,
            report: None,
            filter: None,
            player: PlayerRequest::default(),
            positions: PositionsRequest::default(),
            skip: None,
            limit: None,
        }
    }

    /// Parses and validates the parameters.
    pub fn parse(&self) -> Result<ParsedRepertoire> {
        let filter = self.positions.apply_to_filter(parse_filter(self.filter.as_deref())?)?;
        let repertoire = Repertoire::parse("the repertoire", &self.pgn, self.color.into());
        Ok(ParsedRepertoire {
            repertoire: repertoire.map_err(|error| to_parameter_error("pgn", error))?,
            report: self.report.unwrap_or_default(),
            filter: self.player.apply_to_filter(filter)?,
            skip: self.skip.unwrap_or(0),
            limit: self.limit.unwrap_or(usize::MAX),
        })
    }
}

/// A parsed [`RepertoireRequest`]. It is independent of any index.
#[non_exhaustive]
pub struct ParsedRepertoire {
    /// The lines.
    pub repertoire: Repertoire,
    /// The report.
    pub report: Report,
    /// The query that selects the games.
    pub filter: Option<Query>,
    /// The number of leading rows to skip.
    pub skip: usize,
    /// The maximum number of rows.
    pub limit: usize,
}

impl ParsedRepertoire {
    /// Runs the report on `index`.
    pub fn compute_rows<'a>(&'a self, index: &Index, options: &'a Options) -> Result<ReportRows<'a>> {
        let mut rows = index.compare_repertoire(&self.repertoire, self.report, self.filter.as_ref(), options)?;
        rows.by_ref().take(self.skip).try_for_each(|row| row.map(drop))?;
        Ok(Box::new(rows.take(self.limit)))
    }
}
