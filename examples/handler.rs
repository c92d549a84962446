//! Embeds aixq in an axum server: `cargo run --example handler games.aixq`, then `curl localhost:3000/count -d
//! 'smothered_mate'`.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use aixq::{Error, Index, Options, Query};
use axum::{Json, Router, extract::State, http::StatusCode, routing::post};

/// Sets the cancel flag on drop. axum drops a handler's future when the client disconnects, which cancels the search.
#[derive(Default)]
struct CancelOnDrop(Arc<AtomicBool>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

async fn count_matches(State(index): State<Index>, query_text: String) -> Result<Json<u64>, (StatusCode, String)> {
    let cancel = CancelOnDrop::default();
    let deadline = Instant::now() + Duration::from_secs(2);
    let options = Options { cancel: Some(cancel.0.clone()), deadline: Some(deadline), ..Options::default() };
    // A search blocks its thread, so it must not run on an async worker thread.
    let task = tokio::task::spawn_blocking(move || {
        let run_search = || index.search(&Query::parse(&query_text)?).options(options).count();
        run_search().map(Json).map_err(|error| match error {
            Error::Query(mistake) => (StatusCode::BAD_REQUEST, mistake.render(&query_text)),
            Error::Deadline => (StatusCode::GATEWAY_TIMEOUT, error.to_string()),
            _ => (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()),
        })
    });
    task.await.map_err(|error| (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()))?
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let index = Index::open(std::env::args().nth(1).ok_or("usage: handler INDEX")?)?;
    let app = Router::new().route("/count", post(count_matches)).with_state(index);
    Ok(axum::serve(tokio::net::TcpListener::bind("127.0.0.1:3000").await?, app).await?)
}

#[tokio::test]
async fn handler_returns_count_or_rendered_query_error() {
    let index = State(Index::open("sample/classics.parquet").unwrap());
    assert_eq!(count_matches(index.clone(), r#"white ~ "Morphy""#.into()).await.unwrap().0, 1);
    assert!(count_matches(index, "mat".into()).await.unwrap_err().1.contains("did you mean `mate`?"));
}
