//! Search endpoints, which return the matches of a query as a count, as rows, or as PGN or EPD.

use std::sync::Arc;

use axum::{extract::State, response::IntoResponse};
use serde::Serialize;
use utoipa::ToSchema;

use super::{
    config::{BUFFER_LIMIT_FACTOR, Config},
    context::{PGN_MEDIA_TYPE, TEXT_MEDIA_TYPE, TaskContext},
    error::{ApiError, ApiResult, WithParameter},
    params::{Params, resolve_limit},
    schemas::RowSchema,
    service::Service,
};
use crate::{
    Note, Row,
    output::{Format, Style, write_rows},
    request::{ParsedSearch, SearchRequest},
};

const DEFAULT_ROW_LIMIT: u64 = 20;

/// Parses `request` for the `limit` rows after the first `skip`.
fn parse_page(request: &SearchRequest, skip: u64, limit: u64, config: &Config) -> ApiResult<ParsedSearch> {
    let mut request = request.clone();
    request.skip = Some(skip);
    request.limit = Some(limit);
    parse_request(&request, config)
}

/// Parses `request`, and bounds the skipped rows that the search buffers.
fn parse_request(request: &SearchRequest, config: &Config) -> ApiResult<ParsedSearch> {
    let parsed = request.parse()?;
    let max_skip = config.max_rows.saturating_mul(BUFFER_LIMIT_FACTOR);
    if parsed.skip > max_skip && (parsed.distinct.is_some() || !parsed.sort.is_empty()) {
        let message = format!("with `sort` or `distinct`, `skip` must be at most {max_skip}");
        return Err(ApiError::invalid_parameter("skip", message));
    }
    Ok(parsed)
}

#[derive(Serialize, ToSchema)]
pub(super) struct CountResponse {
    /// The number of games, or of moments with `each`.
    count: u64,
    /// Remarks that explain the result.
    notes: Vec<Note>,
}

pub(super) async fn get_count(
    State(service): State<Arc<Service>>,
    Params(request): Params<SearchRequest>,
) -> ApiResult {
    let task = move |context: &TaskContext| {
        let mut parsed = parse_request(&request, context.config)?;
        // `distinct` buffers a value for each row.
        let max_value_count = context.config.max_rows.saturating_mul(BUFFER_LIMIT_FACTOR);
        let max_count = if parsed.distinct.is_some() { max_value_count } else { u64::MAX };
        parsed.limit = parsed.limit.into_iter().chain(max_count.checked_add(1)).min();
        let search = parsed.to_search(context.index).options(context.options.clone());
        let count = search.count().with_parameter("q")?;
        if count > max_count {
            return Err(ApiError::invalid_parameter(
                "distinct",
                format!("`distinct` has more than {max_count} values"),
            ));
        }
        context.encode_json(&CountResponse { count, notes: search.find_notes(count)? })
    };
    service.run_task(task).await
}

#[derive(Serialize, ToSchema)]
pub(super) struct SearchResponse<'a> {
    #[schema(value_type = Vec<RowSchema>)]
    rows: Vec<Row<'a>>,
    /// The `skip` of the next page, or null on the last page.
    #[schema(required)]
    next: Option<u64>,
    /// Remarks that explain the result.
    notes: Vec<Note>,
}

pub(super) async fn get_rows(State(service): State<Arc<Service>>, Params(request): Params<SearchRequest>) -> ApiResult {
    let limit = resolve_limit("limit", request.limit, DEFAULT_ROW_LIMIT, service.config.max_rows)?;
    let skip = request.skip.unwrap_or(0);
    let task = move |context: &TaskContext| {
        let parsed = parse_page(&request, skip, limit.saturating_add(1), context.config)?;
        let search = parsed.to_search(context.index).options(context.options.clone());
        let rows = search.rows().with_parameter("q")?;
        let notes = search.find_notes(rows.len() as u64)?;
        let next = (rows.len() as u64 > limit).then(|| skip + limit);
        context.encode_json(&SearchResponse { rows: rows.iter().take(limit as usize).collect(), next, notes })
    };
    service.run_task(task).await
}

/// Returns a page of matches in `format`, which is a form of PGN, or EPD.
pub(super) async fn get_export(
    format: Format,
    State(service): State<Arc<Service>>,
    Params(request): Params<SearchRequest>,
) -> ApiResult {
    let limit = resolve_limit("limit", request.limit, DEFAULT_ROW_LIMIT, service.config.max_rows)?;
    let skip = request.skip.unwrap_or(0);
    let task = move |context: &TaskContext| {
        let mut parsed = parse_page(&request, skip, limit.saturating_add(1), context.config)?;
        // The extra row only determines whether there is a next page.
        let lookahead_limit = parsed.limit;
        parsed.limit = lookahead_limit.min(Some(limit));
        let search = parsed.to_search(context.index).options(context.options.clone());
        let mut row_count = 0;
        let media_type = if format == Format::Epd { TEXT_MEDIA_TYPE } else { PGN_MEDIA_TYPE };
        let response = context.encode_text(media_type, |body| {
            row_count = write_rows(&search, format, Style::default(), body).with_parameter("q")?.row_count;
            Ok(())
        })?;
        let has_next_page = row_count == limit
            && lookahead_limit > Some(limit)
            && search.skip(parsed.skip.saturating_add(limit)).limit(1).count()? > 0;
        Ok((has_next_page.then(|| [("next-skip", (skip + limit).to_string())]), response).into_response())
    };
    service.run_task(task).await
}
