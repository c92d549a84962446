//! The completion of players' names.

use std::sync::Arc;

use axum::extract::State;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    context::TaskContext,
    error::{ApiError, ApiResult},
    params::{Params, resolve_limit},
    service::Service,
};
use crate::NameCount;

const DEFAULT_NAME_LIMIT: u64 = 10;
const MAX_PREFIX_BYTES: usize = 256;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NamesParams {
    /// Words of a name, of which the last may be incomplete.
    #[serde(default)]
    #[schema(examples("Paul Mor"))]
    prefix: String,
    /// The maximum number of names.
    limit: Option<u64>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct NamesResponse {
    /// In descending order of game count.
    names: Vec<NameCount>,
}

pub(super) async fn get_names(State(service): State<Arc<Service>>, Params(params): Params<NamesParams>) -> ApiResult {
    let limit = resolve_limit("limit", params.limit, DEFAULT_NAME_LIMIT, service.config.max_rows)?;
    if params.prefix.len() > MAX_PREFIX_BYTES {
        return Err(ApiError::invalid_parameter("prefix", format!("`prefix` exceeds {MAX_PREFIX_BYTES} bytes")));
    }
    let task = move |context: &TaskContext| {
        let names = context.index.complete_name(&params.prefix, limit as usize, &context.options)?;
        context.encode_json(&NamesResponse { names })
    };
    service.run_task(task).await
}
