//! The table of endpoints, and the router that serves them.

use std::sync::Arc;

use axum::{Router, extract::DefaultBodyLimit, http::StatusCode, middleware, routing::get};

use super::{
    access::{self, AccessPolicy},
    config::{Config, MAX_BODY_BYTES, MAX_TEXT_BYTES},
    context::TEXT_MEDIA_TYPE,
    endpoint::{self, Endpoint},
    error::ApiError,
    explore, games,
    lichess::{self, LichessParams, MastersParams, MastersResponse},
    metadata, names, page, player, positions, preparation, search,
    service::Service,
    stats,
};
use crate::{
    Index,
    explorer::ExplorerResponse,
    output::Format,
    request::{ExploreRequest, RepertoireRequest, ReportRequest, SearchRequest, StatsRequest, TreeRequest},
};

/// Builds the router for the API and the web page, to serve or nest in another application. The tokio runtime must have
/// timers enabled.
pub fn router(index: Index, config: Config) -> Router {
    build_router(AccessPolicy::new(&config), Service::new(index, config))
}

pub(super) fn build_router(access: AccessPolicy, service: Service) -> Router {
    endpoint::build_routes(list_endpoints())
        .merge(page::build_routes())
        // Legacy paths, which Lichess still serves and clients still use.
        .route("/master", get(lichess::explore_masters))
        .route("/master/pgn/{id}", get(games::get_game_pgn))
        .fallback(async || ApiError::new(StatusCode::NOT_FOUND, "path not found; /openapi.json lists the valid paths"))
        .method_not_allowed_fallback(async || {
            ApiError::new(StatusCode::METHOD_NOT_ALLOWED, "method not allowed: the API is read-only")
        })
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES + MAX_TEXT_BYTES))
        .layer(middleware::from_fn_with_state(Arc::new(access), access::enforce_access_policy))
        .with_state(Arc::new(service))
}

fn list_endpoints() -> Vec<Endpoint> {
    vec![
        Endpoint::get_or_post("/api/search", search::get_rows)
            .with_description("search", "A page of matches. The default `limit` is 20.")
            .with_parameters::<SearchRequest>()
            .with_json_response::<search::SearchResponse>(),
        Endpoint::get_or_post("/api/count", search::get_count)
            .with_description("count", "The number of matches.")
            .with_parameters::<SearchRequest>()
            .with_json_response::<search::CountResponse>(),
        build_export_endpoint("/api/pgn", Format::Pgn)
            .with_description("searchPgn", "A page of matches as whole games. The default `limit` is 20.")
            .with_pgn_response(),
        build_export_endpoint("/api/pgn/from-match", Format::PgnFromMatch)
            .with_description("searchPgnFromMatch", "Like `/api/pgn`, with each game from the start of its match.")
            .with_pgn_response(),
        build_export_endpoint("/api/pgn/to-match", Format::PgnToMatch)
            .with_description("searchPgnToMatch", "Like `/api/pgn`, with each game up to the end of its match.")
            .with_pgn_response(),
        build_export_endpoint("/api/epd", Format::Epd)
            .with_description("searchEpd", "A page of matches as EPD. The default `limit` is 20.")
            .with_text_response(TEXT_MEDIA_TYPE),
        Endpoint::get_or_post("/api/stats", stats::get_stats)
            .with_description("stats", "Matches by group, with their score. The default `limit` is 100.")
            .with_parameters::<StatsRequest>()
            .with_json_response::<stats::StatsResponse>(),
        Endpoint::get_or_post("/api/explore", explore::explore_position)
            .with_description("explore", "The moves played from a position. Each list has at most 100 games.")
            .with_parameters::<ExploreRequest>()
            .with_json_response::<explore::ExploreResponse>(),
        Endpoint::get_or_post("/api/tree", preparation::get_tree)
            .with_description("tree", "The tree of the moves played from a position.")
            .with_parameters::<TreeRequest>()
            .with_json_response::<preparation::TreeResponse>(),
        Endpoint::get_or_post("/api/tree/pgn", preparation::get_tree_pgn)
            .with_description("treePgn", "The tree as one game with variations.")
            .with_parameters::<TreeRequest>()
            .with_pgn_response(),
        Endpoint::get_or_post("/api/repertoire", preparation::get_repertoire_report)
            .with_description("repertoire", "A page of a report on a repertoire. The default `limit` is 100.")
            .with_parameters::<RepertoireRequest>()
            .with_json_response::<preparation::RepertoireResponse>(),
        Endpoint::get_or_post("/api/player", player::get_report)
            .with_description("player", "The ratings, results, repertoire, accuracy and use of the clock of a player.")
            .with_parameters::<ReportRequest>()
            .with_json_response::<player::PlayerResponse>(),
        Endpoint::get_or_post("/api/names", names::get_names)
            .with_description("names", "The players whose name matches a prefix. The default `limit` is 10.")
            .with_parameters::<names::NamesParams>()
            .with_json_response::<names::NamesResponse>(),
        Endpoint::get_or_post("/api/position", positions::get_position)
            .with_description("position", "The positions along a line, and the legal moves at its end.")
            .with_parameters::<positions::PositionParams>()
            .with_json_response::<positions::PositionResponse>(),
        Endpoint::get_or_post("/api/line", positions::get_line)
            .with_description("line", "The main line of the first game of a PGN text.")
            .with_parameters::<positions::LineParams>()
            .with_json_response::<positions::LineResponse>(),
        Endpoint::get("/api/games/{id}", games::get_game)
            .with_description("game", "One game.")
            .with_json_response::<games::GameResponse>(),
        Endpoint::get("/api/games/{id}/pgn", games::get_game_pgn)
            .with_description("gamePgn", "One game as PGN.")
            .with_pgn_response(),
        Endpoint::get("/api/info", metadata::get_info)
            .with_description("info", "The size of the index, the limits and the load.")
            .with_json_response::<metadata::InfoResponse>(),
        Endpoint::get("/api/language", metadata::get_language)
            .with_description("language", "The words, named patterns and opening names of the query language.")
            .with_json_response::<metadata::LanguageResponse>(),
        Endpoint::get("/masters", lichess::explore_masters)
            .with_description("masters", "Lichess's masters explorer.")
            .with_parameters::<MastersParams>()
            .with_json_response::<MastersResponse>(),
        Endpoint::get("/masters/pgn/{id}", games::get_game_pgn)
            .with_description("mastersPgn", "A game of the explorer as PGN.")
            .with_pgn_response(),
        Endpoint::get("/lichess", lichess::explore_lichess)
            .with_description("lichess", "Lichess's explorer of its own games.")
            .with_parameters::<MastersParams>()
            .with_parameters::<LichessParams>()
            .with_json_response::<ExplorerResponse>(),
        Endpoint::get("/lichess/history", lichess::explore_history)
            .with_description("lichessHistory", "The response of /lichess with `history`, and no moves or games.")
            .with_parameters::<MastersParams>()
            .with_parameters::<LichessParams>()
            .with_json_response::<ExplorerResponse>(),
    ]
}

fn build_export_endpoint(path: &'static str, format: Format) -> Endpoint {
    Endpoint::get_or_post(path, move |service, request| search::get_export(format, service, request))
        .with_parameters::<SearchRequest>()
        .with_integer_header("Next-Skip", "The `skip` of the next page, if there is one.")
}
