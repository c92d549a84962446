//! The report on a player.

use std::sync::Arc;

use axum::extract::State;
use serde::Serialize;
use utoipa::ToSchema;

use super::{
    context::TaskContext,
    error::{ApiResult, WithParameter},
    params::Params,
    service::Service,
};
use crate::{Note, report::PlayerReport, request::ReportRequest};

#[derive(Serialize, ToSchema)]
pub(super) struct PlayerResponse {
    #[serde(flatten)]
    report: PlayerReport,
    /// Remarks that explain the result.
    notes: Vec<Note>,
}

pub(super) async fn get_report(
    State(service): State<Arc<Service>>,
    Params(mut request): Params<ReportRequest>,
) -> ApiResult {
    request.filter.take_if(|filter| filter.is_empty());
    let task = move |context: &TaskContext| {
        let TaskContext { index, options, .. } = context;
        let parsed = request.parse()?;
        let report = index.report_player(&parsed, options).with_parameter("where")?;
        let notes = index.collect_report_findings(&parsed, report.results.games, options)?.into_notes();
        context.encode_json(&PlayerResponse { report, notes })
    };
    service.run_task(task).await
}
