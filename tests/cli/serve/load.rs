use std::net::TcpStream;

use serde_json::json;

use super::{Response, Server};
use crate::support::{CLASSICS, Sandbox};

/// A query that evaluates 64^6 combinations of squares at each moment and never matches.
const EXPENSIVE_QUERY: &str = "any(s in a-h1-8, any(t in a-h1-8, any(u in a-h1-8, any(v in a-h1-8, any(w in a-h1-8, \
    any(x in a-h1-8, count([s, t, u, v, w, x] on white) + balance > 60))))))";

fn start_expensive_query(server: &Server) -> TcpStream {
    server.send("POST /api/count", &[], &json!({ "q": EXPENSIVE_QUERY }).to_string())
}

#[test]
fn query_times_out_at_the_deadline() {
    let server = Server::with_classics(&["--deadline", "0.2"]);
    assert_eq!(
        Response::read(start_expensive_query(&server)).expect_json(504)["error"],
        "the search exceeded its deadline"
    );
}

#[test]
fn slow_query_queue_is_bounded_and_disconnects_cancel_queries() {
    let server = Server::with_classics(&["--threads", "1", "--queue", "2", "--deadline", "600"]);
    let running = start_expensive_query(&server);
    server.wait_until("/slow/running", 1);
    let waiting = start_expensive_query(&server);
    server.wait_until("/slow/waiting", 1);
    assert_eq!(server.get("/api/count?q=mate").status, 200);

    let last = start_expensive_query(&server);
    server.wait_until("/slow/waiting", 2);
    let rejected = Response::read(start_expensive_query(&server));
    assert_eq!((rejected.status, rejected.get_header("retry-after")), (503, Some("1")));

    drop((running, waiting, last));
    server.wait_until("/slow/waiting", 0);
    server.wait_until("/slow/running", 0);
}

#[test]
fn queued_slow_query_completes() {
    let server = Server::with_classics(&["--threads", "1", "--deadline", "600"]);
    let blocker = start_expensive_query(&server);
    server.wait_until("/slow/running", 1);
    let slow_query = "any(s in a-h1-8, any(t in a-h1-8, any(u in a-h1-8, count([s, t, u] on white) + balance > 9)))";
    let queued = server.send("POST /api/count", &[], &json!({ "q": slow_query }).to_string());
    server.wait_until("/slow/waiting", 1);
    drop(blocker);
    assert_eq!(
        Response::read(queued).expect_json(200),
        server.post("/api/count", json!({ "q": "balance > 6" })).expect_json(200)
    );
}

#[cfg(unix)]
#[test]
fn sigterm_cancels_queries_and_removes_temporary_files() {
    let mut server = Server::start(Sandbox::new(), CLASSICS, &["--deadline", "600"]);
    let _clients = (start_expensive_query(&server), TcpStream::connect(&server.address).unwrap());
    server.wait_until("/slow/running", 1);
    let kill = format!("kill -TERM {}", server.child.id());
    assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    assert_eq!(server.child.wait().unwrap().code(), Some(0));
    assert_eq!(server.sandbox.resolve_path("").read_dir().unwrap().count(), 0);
}
