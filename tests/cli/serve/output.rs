//! The content and the limits of response bodies.

use serde_json::json;

use super::{Server, extract_column};
use crate::support::Sandbox;

/// Indexes a game of 20,000 plies.
fn index_long_game() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_file("games.pgn", "Nf3 Nf6 Ng1 Ng8 ".repeat(5000) + "*");
    sandbox.run(&["index", "games.pgn"]).assert_success();
    sandbox
}

#[test]
fn responses_over_the_size_limit_are_refused() {
    let server = Server::start(index_long_game(), "games.aixq", &["--max-response", "1MB"]);
    for path in [
        "/api/search?q=true&each=true&limit=10000".to_owned(),
        "/api/stats?q=true&each=true&by=ply&by=fen&limit=10000".into(),
        "/api/games/0".into(),
        format!("/api/position?play={}", "g1f3,g8f6,f3g1,f6g8,".repeat(3000)),
    ] {
        assert_eq!(server.get(&path).expect_json(400)["error"], "the response exceeds 1000000 bytes", "{path:.30}");
    }
    assert_eq!(server.get("/api/pgn?q=true&each=true&limit=20").expect_json(400)["help"], "request a lower `limit`");
    assert_eq!(server.get("/api/pgn?q=true&each=true&limit=2").status, 200);
}

#[test]
fn deadline_covers_encoding() {
    // The whole response would have more than 1 GB.
    let flags = ["--deadline", "0.2", "--max-response", "100G"];
    let server = Server::start(index_long_game(), "games.aixq", &flags);
    server.get("/api/pgn?q=true&each=true&limit=10000").expect_json(504);
}

#[test]
fn exports_keep_comments_variations_and_fractional_clocks() {
    let server = Server::from_pgn("1. e4 $1 {[%clk 0:00:59.9] Best} (1. d4 {Solid} d5) 1... e5 {[%clk 0:00:58]} *");
    for path in ["/api/pgn?q=true", "/api/games/0/pgn", "/masters/pgn/0"] {
        let pgn = server.get(path).body;
        for expected in ["$1", "0:00:59.9", "Best", "1. d4", "Solid"] {
            assert!(pgn.contains(expected), "{path} lacks {expected}: {pgn}");
        }
    }
    assert_eq!(extract_column(&server.get("/api/games/0").expect_json(200)["moves"], "clock"), json!([59.9, 58]));
}
