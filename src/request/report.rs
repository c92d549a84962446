//! The request for the report on a player.

use serde::Deserialize;

#[cfg(feature = "cli")]
use super::parameter::reject_unknown_option;
use super::{PlayerRequest, parameter::parse_filter};
use crate::{Error, Result, report};

/// The maximum of `lines`.
const MAX_LINE_COUNT: usize = 1000;

/// The parameters of the report on a player.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ReportRequest {
    /// The player's name. Repeat it for other names.
    #[serde(rename = "name")]
    #[cfg_attr(feature = "cli", command(flatten))]
    #[cfg_attr(feature = "server", schema(value_type = Vec<String>, examples("Morphy")))]
    pub player: PlayerRequest,
    /// Use only the games in which this query matches.
    #[serde(rename = "where")]
    #[cfg_attr(feature = "cli", arg(long = "where", value_name = "QUERY"))]
    #[cfg_attr(feature = "cli", arg(allow_hyphen_values = true, value_parser = reject_unknown_option))]
    #[cfg_attr(feature = "server", schema(examples("year >= 1850")))]
    pub filter: Option<String>,
    /// The number of main lines with each color. The default is 15, and the maximum 1,000.
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub lines: Option<usize>,
}

impl ReportRequest {
    /// Parses and validates the parameters.
    pub fn parse(&self) -> Result<report::Request> {
        let make_error = |parameter, message| Error::InvalidParameter { parameter, message };
        let player = self.player.parse()?.ok_or_else(|| make_error("name", "`name` is required".into()))?;
        let mut request = report::Request::new(player, parse_filter(self.filter.as_deref())?);
        request.max_lines = self.lines.unwrap_or(request.max_lines);
        if request.max_lines > MAX_LINE_COUNT {
            return Err(make_error("lines", format!("`lines` must be at most {MAX_LINE_COUNT}")));
        }
        Ok(request)
    }
}
