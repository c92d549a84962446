//! The parts of the API that the web page needs. `web/test/` tests the page itself.

use serde_json::json;

use super::Server;
use crate::support::Sandbox;

#[test]
fn pgn_is_parsed_to_its_main_line() {
    let server = Server::with_classics(&[]);
    let line = server.get("/api/line?pgn=1.e4+%7Bbest%7D+c5+(1...e5)+2.Nf3").expect_json(200);
    let moves: Vec<_> = line["moves"].as_array().unwrap().iter().map(|played_move| &played_move["uci"]).collect();
    assert_eq!(json!(moves), json!(["e2e4", "c7c5", "g1f3"]));
    let error = server.get("/api/line?pgn=1.e4+Ke3").expect_json(400);
    assert!(error["error"].as_str().unwrap().contains("Ke3"), "{error}");
}

#[test]
fn the_language_has_terms_and_opening_names() {
    let language = Server::with_classics(&[]).get("/api/language").expect_json(200);
    let term = language["terms"].as_array().unwrap().iter().find(|term| term["name"] == "count").unwrap();
    assert_eq!([&term["arguments"], &term["category"]], ["(SET)", "number"]);
    assert!(language["openings"].as_array().unwrap().contains(&json!("Sicilian Defense: Najdorf Variation")));
}

#[test]
fn statistics_report_a_flipped_perspective() {
    let server = Server::with_classics(&[]);
    assert_eq!(server.get("/api/stats?q=flipcolor(N+on+d5)").expect_json(200)["flips"], true);
    assert_eq!(server.get("/api/stats?q=N+on+d5").expect_json(200)["flips"], false);
}

#[test]
fn only_the_command_line_has_the_shell_hint() {
    let error = Server::with_classics(&[]).get("/api/count?q=white~Morphy").expect_json(400);
    assert_eq!(error["help"], "write `\"Morphy\"`");
    Sandbox::with_classics().run(&["search", "games.aixq", "white~Morphy"]).assert_stderr_contains("in a shell");
}
