//! `/masters`, `/lichess` and `/lichess/history`, with the parameters and responses of Lichess's opening explorer.
//!
//! All query the whole index. An omitted filter matches every game. As on Lichess, unknown parameters are ignored.

use std::sync::Arc;

use axum::extract::State;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    context::TaskContext,
    error::{ApiError, ApiResult},
    params::QueryParams,
    service::Service,
};
use crate::{
    Query,
    explorer::{ListedGame, MoveSummary, Opening, Request, ResultCounts},
    grammar::{self, Comparison, Condition, Date, HeaderPredicate, Number, NumberHeader, Pattern, Speed},
    request::ExploreRequest,
    segment::hot_cube::RATING_GROUP_STARTS,
};

const DEFAULT_MOVE_COUNT: usize = 12;

/// The names that Lichess's explorer accepts for chess. It keeps Chess960 and set-up games in the same table as
/// standard games, so only `fen` distinguishes them.
const CHESS_VARIANT_NAMES: [&str; 7] =
    ["chess", "standard", "chess960", "fromPosition", "Standard", "Chess960", "From Position"];

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct MastersParams {
    /// `standard`, `chess960` or `fromPosition`. As on Lichess, all three select the same games.
    #[schema(examples("standard"))]
    variant: Option<String>,
    /// A FEN. The default is the starting position.
    #[schema(examples("rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq - 0 1"))]
    fen: Option<String>,
    /// Comma-separated UCI moves to play from the position.
    #[schema(examples("e7e5,g1f3"))]
    play: Option<String>,
    /// Use only the games of this year or month, or later.
    #[schema(examples("1800"))]
    since: Option<String>,
    /// Use only the games of this year or month, or earlier.
    #[schema(examples("2100-12"))]
    until: Option<String>,
    /// The number of most played moves to list. The default is 12.
    moves: Option<usize>,
    /// The number of highest-rated games to list. The default and maximum is 15 for /masters, and 4 for /lichess.
    top_games: Option<usize>,
}

/// The parameters that `/lichess` has in addition to those of `/masters`.
#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct LichessParams {
    /// Any of ultraBullet, bullet, blitz, rapid, classical and correspondence, repeated or comma-separated.
    #[serde(default)]
    #[schema(examples("blitz", "rapid"))]
    speeds: Vec<String>,
    /// Groups of the players' average rating by their lower bounds, repeated or comma-separated: 0, 1000, 1200, 1400,
    /// 1600, 1800, 2000, 2200 and 2500.
    #[serde(default)]
    #[schema(examples("1600", "2500"))]
    ratings: Vec<String>,
    /// The number of most recent games to list. The default is 4, and the maximum is 8.
    recent_games: Option<usize>,
    /// Add the results of each month.
    #[schema(value_type = Option<bool>)]
    history: Option<String>,
}

impl MastersParams {
    /// Builds a request for the games that also satisfy `filters`.
    fn build_request(&self, mut filters: Vec<Condition>, max_top_games: usize) -> ApiResult<Request> {
        if self.variant.as_deref().is_some_and(|variant| !CHESS_VARIANT_NAMES.contains(&variant)) {
            return Err(ApiError::invalid_parameter("variant", "`variant` must be standard, chess960 or fromPosition"));
        }
        filters.extend(parse_date_bound("since", Comparison::AtLeast, &self.since)?);
        filters.extend(parse_date_bound("until", Comparison::AtMost, &self.until)?);
        let mut request =
            ExploreRequest { position: self.fen.clone(), play: self.play.clone(), ..ExploreRequest::default() }
                .parse()?;
        request.filter = (!filters.is_empty()).then(|| {
            let pattern = Pattern::Step(Condition::And(filters), 1);
            Query::from(grammar::Query::from(pattern))
        });
        request.move_details = false;
        request.max_moves = self.moves.unwrap_or(DEFAULT_MOVE_COUNT);
        request.top_games = self.top_games.unwrap_or(max_top_games).min(max_top_games);
        request.recent_games = 0;
        Ok(request)
    }
}

impl LichessParams {
    fn build_request(&self, common_params: &MastersParams) -> ApiResult<Request> {
        let filters =
            [parse_disjunction(&self.speeds, parse_speed)?, parse_disjunction(&self.ratings, parse_rating_group)?];
        let mut request = common_params.build_request(filters.into_iter().flatten().collect(), 4)?;
        request.recent_games = self.recent_games.unwrap_or(4).min(8);
        request.history = self.parse_history()?;
        Ok(request)
    }

    fn parse_history(&self) -> ApiResult<bool> {
        match self.history.as_deref() {
            None | Some("no" | "false" | "False" | "off" | "0") => Ok(false),
            Some("yes" | "true" | "True" | "on" | "1") => Ok(true),
            Some(_) => Err(ApiError::invalid_parameter("history", "`history` must be true or false")),
        }
    }
}

fn parse_date_bound(parameter: &str, comparison: Comparison, text: &Option<String>) -> ApiResult<Option<Condition>> {
    let Some(text) = text else { return Ok(None) };
    let is_year_or_month = |date: &Date| date.day == 0 && (date.month > 0 || text.len() == 4);
    let make_error = || {
        ApiError::invalid_parameter(
            parameter,
            format!("`{parameter}` must be a year or a month, as in 2024 or 2024-07"),
        )
    };
    let date = Date::parse(text).filter(is_year_or_month).ok_or_else(make_error)?;
    Ok(Some(Condition::Header(HeaderPredicate::Date(comparison, date))))
}

fn parse_speed(name: &str) -> ApiResult<Condition> {
    let speed = Speed::ALL.into_iter().find(|speed| speed.name().eq_ignore_ascii_case(name));
    let make_error = || {
        ApiError::invalid_parameter(
            "speeds",
            "each of `speeds` must be ultraBullet, bullet, blitz, rapid, classical or correspondence",
        )
    };
    Ok(Condition::Header(HeaderPredicate::Speed(vec![speed.ok_or_else(make_error)?])))
}

/// Builds the condition for the rating group that contains `rating`.
fn parse_rating_group(rating: &str) -> ApiResult<Condition> {
    let rating: u16 =
        rating.parse().map_err(|_| ApiError::invalid_parameter("ratings", format!("`{rating}` is not a rating")))?;
    let (below, above) = RATING_GROUP_STARTS.split_at(RATING_GROUP_STARTS.partition_point(|&start| start <= rating));
    let build_bound = |comparison, bound: Option<&u16>| {
        let bound = Number::Hundredths(f64::from(*bound?) * 100.0);
        Some(Condition::Compare(Box::new(Number::Header(NumberHeader::AverageRating)), comparison, Box::new(bound)))
    };
    let bounds = [build_bound(Comparison::AtLeast, below.last()), build_bound(Comparison::Less, above.first())];
    Ok(Condition::And(bounds.into_iter().flatten().collect()))
}

/// Builds the disjunction of the distinct items in the comma-separated `lists`. Returns `None` if there are no items.
fn parse_disjunction(lists: &[String], parse: fn(&str) -> ApiResult<Condition>) -> ApiResult<Option<Condition>> {
    let mut conditions = Vec::new();
    for item in lists.iter().flat_map(|list| list.split(',')).map(str::trim).filter(|item| !item.is_empty()) {
        conditions.extend(Some(parse(item)?).filter(|condition| !conditions.contains(condition)));
    }
    Ok((!conditions.is_empty()).then_some(Condition::Or(conditions)))
}

/// The response of `/masters`, which has no `recentGames`.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct MastersResponse {
    #[serde(flatten)]
    results: ResultCounts,
    moves: Vec<MoveSummary>,
    top_games: Vec<ListedGame>,
    opening: Option<Opening>,
}

pub(super) async fn explore_masters(
    State(service): State<Arc<Service>>,
    QueryParams(params): QueryParams<MastersParams>,
) -> ApiResult {
    let task = move |context: &TaskContext| {
        let response = context.index.explore(&params.build_request(Vec::new(), 15)?, &context.options)?;
        context.encode_json(&MastersResponse {
            results: response.results,
            moves: response.moves,
            top_games: response.top_games,
            opening: response.opening,
        })
    };
    service.run_task(task).await
}

pub(super) async fn explore_lichess(
    State(service): State<Arc<Service>>,
    QueryParams(common_params): QueryParams<MastersParams>,
    QueryParams(params): QueryParams<LichessParams>,
) -> ApiResult {
    let task = move |context: &TaskContext| {
        context.encode_json(&context.index.explore(&params.build_request(&common_params)?, &context.options)?)
    };
    service.run_task(task).await
}

/// Responds as `/lichess` does with `history`, and with no moves or games.
pub(super) async fn explore_history(
    service: State<Arc<Service>>,
    QueryParams(common_params): QueryParams<MastersParams>,
    QueryParams(params): QueryParams<LichessParams>,
) -> ApiResult {
    let common_params = MastersParams { moves: Some(0), top_games: Some(0), ..common_params };
    let params = LichessParams { recent_games: Some(0), history: Some("true".into()), ..params };
    explore_lichess(service, QueryParams(common_params), QueryParams(params)).await
}
