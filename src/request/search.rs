//! The request for the rows of a search, or for their count.

use serde::Deserialize;

use super::PositionsRequest;
#[cfg(feature = "cli")]
use super::parameter::reject_unknown_option;
use super::{
    PlayerRequest,
    parameter::{KeyParser, parse_value},
};
use crate::{Column, Error, Index, Key, Query, Result, Search, Sort};

/// The parameters of a search or a count.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct SearchRequest {
    /// The query, in the query language or as Scoutfish JSON.
    #[serde(rename = "q")]
    #[cfg_attr(feature = "cli", arg(skip))]
    #[cfg_attr(feature = "server", schema(examples("check")))]
    pub query: String,
    /// Use every moment at which a match ends, not only the first of each game.
    #[serde(default)]
    #[cfg_attr(feature = "cli", arg(long))]
    pub each: bool,
    /// Search every line of each game tree, not only the main line. Adds the column `variation`.
    #[serde(default)]
    #[cfg_attr(feature = "cli", arg(long))]
    pub variations: bool,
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
    /// Skip this many rows, after any that a Scoutfish query skips.
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub skip: Option<u64>,
    /// Stop after this many rows.
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub limit: Option<u64>,
    /// Sort by a key, in descending order with the suffix `:desc`. `random(SEED)` shuffles the rows reproducibly.
    #[serde(default)]
    #[cfg_attr(feature = "cli", arg(long, value_name = "KEY[:desc]"))]
    #[cfg_attr(feature = "cli", arg(allow_hyphen_values = true, value_parser = reject_unknown_option))]
    #[cfg_attr(feature = "server", schema(examples("year:desc", "white")))]
    pub sort: Vec<String>,
    /// Add a column with the value of a key. The suffix `as NAME` names it, also for `sort` and `distinct`.
    #[serde(default)]
    #[cfg_attr(feature = "cli", arg(long, value_name = "KEY"))]
    #[cfg_attr(feature = "cli", arg(allow_hyphen_values = true, value_parser = reject_unknown_option))]
    #[cfg_attr(feature = "server", schema(examples("balance")))]
    pub show: Vec<String>,
    /// Keep the first row for each value of a key.
    #[cfg_attr(feature = "cli", arg(long, value_name = "KEY"))]
    #[cfg_attr(feature = "cli", arg(allow_hyphen_values = true, value_parser = reject_unknown_option))]
    #[cfg_attr(feature = "server", schema(examples("material")))]
    pub distinct: Option<String>,
    /// Keep at most this many moments of a game, the same in every run. Requires `each`.
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub sample: Option<u32>,
}

impl SearchRequest {
    /// Creates a request for `query`, with default values for the other parameters.
    pub fn new(query: impl Into<String>) -> SearchRequest {
        SearchRequest { query: query.into(), ..SearchRequest::default() }
    }

    /// Parses and validates the parameters.
    pub fn parse(&self) -> Result<ParsedSearch> {
        if self.sample.is_some() && !self.each {
            return Err(Error::InvalidParameter { parameter: "sample", message: "`sample` requires `each`".into() });
        }
        let mut query = self.player.apply_to_query(self.positions.apply_to_query(parse_value(
            "q",
            &self.query,
            Query::parse,
        )?)?)?;
        // `skip` and `limit` select a page of the rows that a Scoutfish query's own `skip` and `limit` select.
        let page_start = self.skip.unwrap_or(0);
        let skip = page_start.saturating_add(query.tree.skip.take().unwrap_or(0));
        let remaining_count = query.tree.limit.take().map(|query_limit| query_limit.saturating_sub(page_start));
        let mut key_parser = KeyParser::default();
        let mut show = key_parser.parse_keys("show", &self.show)?;
        if self.variations && !show.iter().any(|key| key.name() == "variation") {
            show.insert(0, Key::new_variation());
        }
        check_aliases(&show)?;
        let find_aliased = |name: &str| show.iter().find(|key| key.alias() == Some(name.trim())).cloned();
        let parse_key = |text: &str| find_aliased(text).map_or_else(|| Key::parse(text), Ok);
        let parse_sort = |text: &str| {
            let Ok(Sort::<String> { by, descending }) = text.parse();
            Ok(Sort { by: parse_key(&by)?, descending })
        };
        Ok(ParsedSearch {
            query,
            skip,
            limit: self.limit.into_iter().chain(remaining_count).min(),
            sort: key_parser.parse_values("sort", &self.sort, parse_sort, |sort| sort.by.node_count)?,
            distinct: key_parser
                .parse_values("distinct", self.distinct.as_slice(), parse_key, |key| key.node_count)?
                .pop(),
            show,
            request: self.clone(),
        })
    }
}

/// Fails if an alias is the name of another column, which would hide one of the two.
fn check_aliases(shown_keys: &[Key]) -> Result<()> {
    let mut expressions = foldhash::HashMap::default();
    for key in shown_keys {
        let is_standard = key.name() != key.expression() && Column::is_standard(key.name());
        if is_standard || *expressions.entry(key.name()).or_insert(key.expression()) != key.expression() {
            return Err(Error::Request(format!("duplicate column `{key}`; choose another name after `as`")));
        }
    }
    Ok(())
}

/// A valid [`SearchRequest`]. It is independent of any index.
#[derive(Clone, Debug)]
pub struct ParsedSearch {
    request: SearchRequest,
    query: Query,
    /// The total number of rows to skip, including those that a Scoutfish query skips.
    pub skip: u64,
    /// The maximum number of rows, from both the request and a Scoutfish query.
    pub limit: Option<u64>,
    /// The sort keys.
    pub sort: Vec<Sort>,
    /// The keys to add to each row.
    pub show: Vec<Key>,
    /// The key whose values must be distinct.
    pub distinct: Option<Key>,
}

impl ParsedSearch {
    /// The request that was parsed.
    pub fn request(&self) -> &SearchRequest {
        &self.request
    }

    /// Creates the search of `index`.
    pub fn to_search<'a>(&'a self, index: &'a Index) -> Search<'a> {
        let mut search = index.search(&self.query).each(self.request.each).skip(self.skip);
        search = self.limit.into_iter().fold(search, Search::limit);
        search = self.show.iter().cloned().fold(search, Search::show);
        search = self.sort.iter().cloned().fold(search, Search::sort);
        search = self.distinct.iter().cloned().fold(search, Search::distinct);
        search = search.variations(self.request.variations);
        self.request.sample.into_iter().fold(search, Search::sample)
    }
}
