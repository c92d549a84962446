//! The opening explorer, for any subset of the games.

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
use crate::{Note, explorer::ExplorerResponse, request::ExploreRequest};

/// The maximum of `top_games` and of `recent_games`.
const MAX_LISTED_GAMES: usize = 100;

#[derive(Serialize, ToSchema)]
pub(super) struct ExploreResponse {
    #[serde(flatten)]
    position: ExplorerResponse,
    /// Remarks that explain the result.
    notes: Vec<Note>,
}

pub(super) async fn explore_position(
    State(service): State<Arc<Service>>,
    Params(mut request): Params<ExploreRequest>,
) -> ApiResult {
    request.filter.take_if(|filter| filter.is_empty());
    let task = move |context: &TaskContext| {
        let mut parsed = request.parse()?;
        parsed.top_games = parsed.top_games.min(MAX_LISTED_GAMES);
        parsed.recent_games = parsed.recent_games.min(MAX_LISTED_GAMES);
        let TaskContext { index, options, .. } = context;
        let position = index.explore(&parsed, options).with_parameter("where")?;
        let findings = index.collect_filter_findings(parsed.filter.as_ref(), position.results.game_count(), options)?;
        context.encode_json(&ExploreResponse { position, notes: findings.into_notes() })
    };
    service.run_task(task).await
}
