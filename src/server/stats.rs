//! The statistics endpoint, which groups and aggregates the matches of a query.

use std::sync::Arc;

use axum::extract::State;
use serde::{Serialize, Serializer};
use utoipa::ToSchema;

use super::{
    config::BUFFER_LIMIT_FACTOR,
    context::TaskContext,
    error::{ApiResult, WithParameter},
    params::{Params, resolve_limit},
    schemas::GroupSchema,
    service::Service,
};
use crate::{Note, request::StatsRequest, stats::Table};

const DEFAULT_GROUP_LIMIT: u64 = 100;
/// The maximum and default of the parameter `memory`.
const MAX_MEMORY_BYTES: u64 = 256 << 20;

#[derive(Serialize, ToSchema)]
pub(super) struct StatsResponse<'a> {
    #[serde(serialize_with = "serialize_groups")]
    #[schema(value_type = Vec<GroupSchema>)]
    groups: &'a Table,
    /// Whether `limit` truncated `groups`. The parameter `skip` then selects the next page.
    more: bool,
    /// The number of matches in all groups, listed or not.
    matches: u64,
    /// Whether the query is a `flipcolor`, so that outcomes are those of the side that it calls White.
    flips: bool,
    /// Remarks that explain the result.
    notes: Vec<Note>,
}

fn serialize_groups<S: Serializer>(table: &Table, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(table.iter_objects())
}

pub(super) async fn get_stats(
    State(service): State<Arc<Service>>,
    Params(mut request): Params<StatsRequest>,
) -> ApiResult {
    let resolve_count = |parameter, count: Option<usize>, default_count, max_count| {
        let count = resolve_limit(parameter, count.map(|count| count as u64), default_count, max_count)?;
        ApiResult::Ok(usize::try_from(count).ok())
    };
    let max_buffered_count = service.config.max_groups.saturating_mul(BUFFER_LIMIT_FACTOR);
    request.limit = resolve_count("limit", request.limit, DEFAULT_GROUP_LIMIT, service.config.max_groups)?;
    request.max_groups = resolve_count("max_groups", request.max_groups, max_buffered_count, max_buffered_count)?;
    request.memory = Some(resolve_limit("memory", request.memory, MAX_MEMORY_BYTES, MAX_MEMORY_BYTES)?);
    let task = move |context: &TaskContext| {
        let parsed = request.parse()?;
        let search = parsed.to_search(context.index).options(context.options.clone());
        let table = search.stats(&parsed.grouping).with_parameter("q")?;
        let notes = parsed.collect_findings(context.index, table.matches, &context.options)?.into_notes();
        let more = table.group_count.saturating_sub(request.skip) > table.rows.len();
        context.encode_json(&StatsResponse { groups: &table, more, matches: table.matches, flips: table.flips, notes })
    };
    service.run_task(task).await
}
