//! Opening trees and repertoire reports.

use std::sync::Arc;

use axum::extract::State;
use serde::Serialize;
use utoipa::ToSchema;

use super::{
    context::TaskContext,
    error::{ApiResult, WithParameter},
    params::{Params, resolve_limit},
    service::Service,
};
use crate::{
    Note, Result,
    output::{Format, Style, write_tree},
    preparation::{ReportRow, Tree},
    request::{RepertoireRequest, TreeRequest},
};

const DEFAULT_ROW_LIMIT: u64 = 100;

#[derive(Serialize, ToSchema)]
pub(super) struct TreeResponse {
    #[serde(flatten)]
    tree: Tree,
    /// Remarks that explain the result.
    notes: Vec<Note>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct RepertoireResponse {
    /// The rows of the requested report.
    rows: Vec<ReportRow>,
    /// Whether `limit` truncated `rows`.
    more: bool,
    /// Remarks that explain the result.
    notes: Vec<Note>,
}

fn build_tree(request: &TreeRequest, context: &TaskContext) -> ApiResult<TreeResponse> {
    let TaskContext { index, options, config } = context;
    let mut request = request.clone();
    request.filter.take_if(|filter| filter.is_empty());
    let limit = resolve_limit("limit", request.limit.map(|limit| limit as u64), config.max_rows, config.max_rows)?;
    request.limit = usize::try_from(limit).ok();
    let tree_options = request.parse()?;
    let tree = index.build_tree(&tree_options, options).with_parameter("where")?;
    let findings = index.collect_filter_findings(tree_options.root.filter.as_ref(), tree.games, options)?;
    Ok(TreeResponse { tree, notes: findings.into_notes() })
}

pub(super) async fn get_tree(State(service): State<Arc<Service>>, Params(request): Params<TreeRequest>) -> ApiResult {
    service.run_task(move |context: &TaskContext| context.encode_json(&build_tree(&request, context)?)).await
}

pub(super) async fn get_tree_pgn(
    State(service): State<Arc<Service>>,
    Params(request): Params<TreeRequest>,
) -> ApiResult {
    let task = move |context: &TaskContext| {
        let response = build_tree(&request, context)?;
        context.encode_pgn(|body| Ok(write_tree(&response.tree, Format::Pgn, Style::default(), body)?))
    };
    service.run_task(task).await
}

pub(super) async fn get_repertoire_report(
    State(service): State<Arc<Service>>,
    Params(mut request): Params<RepertoireRequest>,
) -> ApiResult {
    request.filter.take_if(|filter| filter.is_empty());
    let requested_limit = request.limit.map(|limit| limit as u64);
    let limit = resolve_limit("limit", requested_limit, DEFAULT_ROW_LIMIT, service.config.max_rows)? as usize;
    // One more row shows whether the report continues.
    request.limit = Some(limit.saturating_add(1));
    let task = move |context: &TaskContext| {
        let TaskContext { index, options, .. } = context;
        let parsed = request.parse()?;
        let mut rows = parsed.compute_rows(index, options).with_parameter("where")?.collect::<Result<Vec<_>>>()?;
        let findings = index.collect_filter_findings(parsed.filter.as_ref(), rows.len() as u64, options)?;
        let more = rows.len() > limit;
        rows.truncate(limit);
        context.encode_json(&RepertoireResponse { rows, more, notes: findings.into_notes() })
    };
    service.run_task(task).await
}
