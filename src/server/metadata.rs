//! Metadata endpoints: index size, server limits and the vocabulary of the query language.

use std::{collections::BTreeSet, sync::Arc};

use axum::{Json, extract::State};
use serde::Serialize;
use utoipa::ToSchema;

use super::{config::MAX_BODY_BYTES, context::TaskContext, error::ApiResult, service::Service};
use crate::{eval::Opening, grammar};

/// The size of the index, the limits and the load. The index fields are null for an unindexed file.
#[derive(Serialize, ToSchema)]
pub(super) struct InfoResponse {
    /// The version of aixq.
    version: &'static str,
    games: Option<u64>,
    plies: Option<u64>,
    bytes: Option<u64>,
    /// The columns that have a value for at least one game.
    columns: Option<Vec<&'static str>>,
    limits: Limits,
    slow: SlowQueries,
}

#[derive(Serialize, ToSchema)]
struct Limits {
    /// The maximum `limit` for rows.
    rows: u64,
    /// The maximum `limit` for groups.
    groups: u64,
    /// The maximum size of a request body, in bytes.
    body: usize,
    /// The maximum size of a response body, in bytes.
    response: usize,
    /// The deadline of a query.
    milliseconds: u64,
    /// The maximum number of queued slow queries.
    queue: usize,
}

#[derive(Serialize, ToSchema)]
struct SlowQueries {
    running: usize,
    waiting: usize,
}

/// Source paths are omitted so that the server's file system layout is not disclosed.
pub(super) async fn get_info(State(service): State<Arc<Service>>) -> ApiResult {
    let slow_queue = service.slow_queue.clone();
    let task = move |context: &TaskContext| {
        let TaskContext { index, config, .. } = context;
        let info = index.game_count().map(|_| index.get_info()).transpose()?;
        context.encode_json(&InfoResponse {
            version: env!("CARGO_PKG_VERSION"),
            games: index.game_count(),
            plies: info.as_ref().map(|info| info.ply_count),
            bytes: info.as_ref().map(|info| info.byte_count),
            columns: info.map(|info| info.columns),
            limits: Limits {
                rows: config.max_rows,
                groups: config.max_groups,
                body: MAX_BODY_BYTES,
                response: config.max_response_bytes,
                milliseconds: config.deadline.as_millis() as u64,
                queue: config.queue,
            },
            slow: SlowQueries { running: slow_queue.running_count(), waiting: slow_queue.waiting_count() },
        })
    };
    service.run_task(task).await
}

#[derive(Serialize, ToSchema)]
pub(super) struct LanguageResponse {
    words: Vec<&'static str>,
    terms: Vec<Term>,
    patterns: Vec<NamedPattern>,
    /// The values of `opening_name` up to the first comma, in alphabetical order.
    openings: BTreeSet<&'static str>,
}

#[derive(Serialize, ToSchema)]
struct Term {
    name: &'static str,
    /// The syntax that follows the name, such as `(SET)`.
    arguments: &'static str,
    /// The role of the term, such as `condition`, `number` or `key`.
    category: String,
    /// A description of the term.
    about: &'static str,
}

#[derive(Serialize, ToSchema)]
struct NamedPattern {
    name: &'static str,
    group: &'static str,
    /// A description of the pattern.
    about: &'static str,
    /// The query that the name expands to.
    definition: &'static str,
}

pub(super) async fn get_language() -> Json<LanguageResponse> {
    let patterns = grammar::get_named_patterns().iter().map(|pattern| NamedPattern {
        name: pattern.name,
        group: pattern.group,
        about: pattern.description,
        definition: pattern.definition,
    });
    let terms = grammar::TERMS.iter().map(|term| Term {
        name: term.name,
        arguments: term.arguments,
        category: format!("{:?}", term.category).to_lowercase(),
        about: term.help,
    });
    Json(LanguageResponse {
        words: grammar::list_words(),
        terms: terms.collect(),
        patterns: patterns.collect(),
        openings: Opening::iter_names().filter_map(|name| name.split(',').next()).collect(),
    })
}
