//! The request for statistics.

use serde::Deserialize;

use super::PositionsRequest;
#[cfg(feature = "cli")]
use super::parameter::reject_unknown_option;
use super::{
    PlayerRequest,
    parameter::{KeyParser, parse_value},
};
use crate::{
    Findings, Index, Mistake, Options, Player, Query, Result, Search,
    stats::{self, AggregateExpr},
};

/// The parameters of a statistics query.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct StatsRequest {
    /// The query, in the query language or as Scoutfish JSON.
    #[serde(rename = "q")]
    #[cfg_attr(feature = "cli", arg(skip))]
    #[cfg_attr(feature = "server", schema(examples("check")))]
    pub query: String,
    /// Use every moment at which a match ends, not only the first of each game.
    #[serde(default)]
    #[cfg_attr(feature = "cli", arg(long))]
    pub each: bool,
    /// Search every line of each game tree, not only the main line.
    #[serde(default)]
    #[cfg_attr(feature = "cli", arg(long))]
    pub variations: bool,
    /// Group by a key. The suffix `as NAME` names it, or any added column.
    #[serde(default)]
    #[cfg_attr(feature = "cli", arg(long, value_name = "KEY"))]
    #[cfg_attr(feature = "cli", arg(allow_hyphen_values = true, value_parser = reject_unknown_option))]
    #[cfg_attr(feature = "server", schema(examples("piece", "result")))]
    pub by: Vec<String>,
    /// Use only this player's games, and describe them from the player's side. Repeat it for other names.
    #[serde(rename = "as", default)]
    #[cfg_attr(feature = "cli", command(flatten))]
    #[cfg_attr(feature = "server", schema(value_type = Vec<String>, examples("Morphy")))]
    pub player: PlayerRequest,
    /// Bind a set for `position in NAME`, as `NAME=TEXT`. The text is PGN, or a FEN or an EPD on each line.
    #[serde(default)]
    #[cfg_attr(feature = "cli", command(flatten))]
    #[cfg_attr(feature = "server", schema(value_type = Vec<String>, examples("book=1. e4 e5 *")))]
    pub positions: PositionsRequest,
    /// Add the mean of a number, where it is not missing.
    #[serde(default)]
    #[cfg_attr(feature = "cli", arg(long, value_name = "NUMBER"))]
    #[cfg_attr(feature = "cli", arg(allow_hyphen_values = true, value_parser = reject_unknown_option))]
    #[cfg_attr(feature = "server", schema(examples("ply")))]
    pub avg: Vec<String>,
    /// Add the sum of a number.
    #[serde(default)]
    #[cfg_attr(feature = "cli", arg(long, value_name = "NUMBER"))]
    #[cfg_attr(feature = "cli", arg(allow_hyphen_values = true, value_parser = reject_unknown_option))]
    #[cfg_attr(feature = "server", schema(examples("balance")))]
    pub sum: Vec<String>,
    /// Add the fraction of matches at which a condition is true.
    #[serde(default)]
    #[cfg_attr(feature = "cli", arg(long, value_name = "CONDITION"))]
    #[cfg_attr(feature = "cli", arg(allow_hyphen_values = true, value_parser = reject_unknown_option))]
    #[cfg_attr(feature = "server", schema(examples("capture")))]
    pub rate: Vec<String>,
    /// Add the least value of a key.
    #[serde(default)]
    #[cfg_attr(feature = "cli", arg(long, value_name = "KEY"))]
    #[cfg_attr(feature = "cli", arg(allow_hyphen_values = true, value_parser = reject_unknown_option))]
    #[cfg_attr(feature = "server", schema(examples("ply")))]
    pub min: Vec<String>,
    /// Add the greatest value of a key.
    #[serde(default)]
    #[cfg_attr(feature = "cli", arg(long, value_name = "KEY"))]
    #[cfg_attr(feature = "cli", arg(allow_hyphen_values = true, value_parser = reject_unknown_option))]
    #[cfg_attr(feature = "server", schema(examples("date")))]
    pub max: Vec<String>,
    /// Add the median of a number.
    #[serde(default)]
    #[cfg_attr(feature = "cli", arg(long, value_name = "NUMBER"))]
    #[cfg_attr(feature = "cli", arg(allow_hyphen_values = true, value_parser = reject_unknown_option))]
    #[cfg_attr(feature = "server", schema(examples("ply_count")))]
    pub median: Vec<String>,
    /// Add the number of distinct values of a key.
    #[serde(default)]
    #[cfg_attr(feature = "cli", arg(long, value_name = "KEY"))]
    #[cfg_attr(feature = "cli", arg(allow_hyphen_values = true, value_parser = reject_unknown_option))]
    #[cfg_attr(feature = "server", schema(examples("eco")))]
    pub count_distinct: Vec<String>,
    /// Add the column `share`, `margin` or `expected_score`.
    #[serde(default)]
    #[cfg_attr(feature = "cli", arg(long, value_name = "COLUMN"))]
    #[cfg_attr(feature = "cli", arg(allow_hyphen_values = true, value_parser = reject_unknown_option))]
    #[cfg_attr(feature = "server", schema(examples("share")))]
    pub show: Vec<String>,
    /// Keep the groups whose columns satisfy a condition, such as `count >= 50 and score > 0.55`.
    #[cfg_attr(feature = "cli", arg(long, value_name = "CONDITION"))]
    #[cfg_attr(feature = "cli", arg(allow_hyphen_values = true, value_parser = reject_unknown_option))]
    #[cfg_attr(feature = "server", schema(examples("count >= 2")))]
    pub having: Option<String>,
    /// Sort by a column, or with `key` by all keys; descending with the suffix `:desc`. The default is `count:desc`.
    #[serde(default)]
    #[cfg_attr(feature = "cli", arg(long, value_name = "COLUMN[:desc]", allow_hyphen_values = true))]
    #[cfg_attr(feature = "server", schema(examples("score:desc")))]
    pub sort: Vec<String>,
    /// Omit groups with a lower count.
    #[serde(default)]
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = 0, hide_default_value = true))]
    pub min_count: u64,
    /// Skip this many groups.
    #[serde(default)]
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = 0, hide_default_value = true))]
    pub skip: usize,
    /// List only this many groups.
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub limit: Option<usize>,
    /// Fail if there are more groups, listed or not. By default 10,000,000 may be listed, and a server has its own maximum.
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    #[cfg_attr(feature = "server", schema(examples(1000)))]
    pub max_groups: Option<usize>,
    /// The memory limit in bytes, beyond which groups spill to temporary files. The default is 1 GiB, or a server's own maximum.
    #[cfg_attr(feature = "cli", arg(skip))]
    #[cfg_attr(feature = "server", schema(examples(64_000_000)))]
    pub memory: Option<u64>,
}

/// A repeatable parameter, each of whose values adds a column.
pub(crate) struct AggregateParameter<'a> {
    pub name: &'static str,
    texts: &'a [String],
    parse: fn(&str) -> Result<AggregateExpr, Mistake>,
}

impl StatsRequest {
    /// Creates a request for `query`, with default values for the other parameters.
    pub fn new(query: impl Into<String>) -> StatsRequest {
        StatsRequest { query: query.into(), ..StatsRequest::default() }
    }

    /// The parameters that add columns, in the order of their columns.
    pub(crate) fn list_aggregate_parameters(&self) -> [AggregateParameter<'_>; 8] {
        [
            AggregateParameter { name: "avg", texts: &self.avg, parse: AggregateExpr::avg },
            AggregateParameter { name: "sum", texts: &self.sum, parse: AggregateExpr::sum },
            AggregateParameter { name: "rate", texts: &self.rate, parse: AggregateExpr::rate },
            AggregateParameter { name: "min", texts: &self.min, parse: AggregateExpr::min },
            AggregateParameter { name: "max", texts: &self.max, parse: AggregateExpr::max },
            AggregateParameter { name: "median", texts: &self.median, parse: AggregateExpr::median },
            AggregateParameter {
                name: "count_distinct",
                texts: &self.count_distinct,
                parse: AggregateExpr::count_distinct,
            },
            AggregateParameter { name: "show", texts: &self.show, parse: AggregateExpr::show },
        ]
    }

    /// Parses and validates the parameters. The added columns are in the order of the fields, from `avg` to `show`.
    pub fn parse(&self) -> Result<ParsedStats> {
        let query = self.player.apply_to_query(self.positions.apply_to_query(parse_value(
            "q",
            &self.query,
            Query::parse,
        )?)?)?;
        let mut key_parser = KeyParser::default();
        let by = key_parser.parse_keys("by", &self.by)?;
        let mut aggregates = Vec::new();
        for AggregateParameter { name, texts, parse } in self.list_aggregate_parameters() {
            aggregates.extend(key_parser.parse_values(name, texts, parse, AggregateExpr::count_nodes)?);
        }
        let grouping = stats::Request {
            by,
            player: query.player().map(Player::to_string),
            aggregates,
            sort: self.sort.iter().flat_map(|column| column.parse()).collect(),
            min_count: self.min_count,
            having: self.having.clone(),
            skip: self.skip,
            limit: self.limit,
            max_groups: self.max_groups,
            memory: self.memory.unwrap_or(stats::Request::default().memory),
        };
        grouping.validate(self.each)?;
        Ok(ParsedStats { request: self.clone(), query, grouping })
    }
}

/// A parsed [`StatsRequest`]. It is independent of any index.
#[derive(Clone, Debug)]
pub struct ParsedStats {
    request: StatsRequest,
    query: Query,
    /// The argument for [`Search::stats`].
    pub grouping: stats::Request,
}

impl ParsedStats {
    /// The request that was parsed.
    pub fn request(&self) -> &StatsRequest {
        &self.request
    }

    /// Creates the search of `index` whose matches are grouped.
    pub fn to_search<'a>(&'a self, index: &'a Index) -> Search<'a> {
        index.search(&self.query).each(self.request.each).variations(self.request.variations)
    }

    /// Like [`Search::collect_findings`], and also covers the keys and the aggregates.
    pub fn collect_findings(&self, index: &Index, match_count: u64, options: &Options) -> Result<Findings> {
        let arguments = self.grouping.aggregates.iter().filter_map(AggregateExpr::get_argument);
        let search = self.grouping.by.iter().chain(arguments).cloned().fold(self.to_search(index), Search::show);
        search.options(options.clone()).collect_findings(match_count)
    }
}
