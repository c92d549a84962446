//! `/api/tree`, `/api/repertoire`, and the move details of `/api/explore`.

use serde_json::json;

use super::{Server, extract_column};
use crate::preparation::GAMES;

#[test]
fn tree_has_json_and_pgn_and_a_size_limit() {
    let server = Server::from_pgn(GAMES);
    let tree = server.get("/api/tree?fen=e4&depth=2&as=Ann&color=black").expect_json(200);
    assert_eq!([&tree["line"], &tree["games"], &tree["notes"]], [&json!("1. e4"), &json!(1), &json!([])]);
    assert_eq!(extract_column(&tree["moves"], "line"), json!(["1. e4 c5", "1. e4 c5 2. Nf3"]));
    let pgn = server.get("/api/tree/pgn?depth=1").body.replace('\n', " ");
    assert!(pgn.contains("1. e4 {2 games (67%), White scores 50%"));
    for (query, parameter) in
        [("limit=2", "limit"), ("limit=10001", "limit"), ("depth=601", "depth"), ("color=red", "color")]
    {
        assert_eq!(server.get(&format!("/api/tree?{query}")).expect_json(400)["parameter"], parameter);
    }
}

#[test]
fn repertoire_is_text_in_the_request() {
    let server = Server::from_pgn(GAMES);
    let request = |pgn: &str| json!({"pgn": pgn, "color": "white", "report": "deviations", "limit": 2});
    let long_pgn = format!("1. e4 {{{}}} e5 *", "comment ".repeat(20_000));
    let report = server.post("/api/repertoire", request(&long_pgn)).expect_json(200);
    assert_eq!(extract_column(&report["rows"], "cause"), json!(["repertoire_ends", "opponent_move"]));
    assert_eq!(report["more"], true);
    assert_eq!(server.post("/api/repertoire", request("games.pgn")).expect_json(400)["parameter"], "pgn");
    let oversized_pgn = " ".repeat(aixq::server::MAX_BODY_BYTES + aixq::server::MAX_TEXT_BYTES);
    server.post("/api/repertoire", request(&oversized_pgn)).expect_json(413);
}

#[test]
fn only_the_api_explorer_has_move_details() {
    let server = Server::from_pgn(GAMES);
    let play = "play=e2e4,e7e5,g1f3";
    let response = server.get(&format!("/api/explore?{play}")).expect_json(200);
    assert_eq!(
        [&response["moves"][0]["reached"], &response["moves"][0]["lastDate"]],
        [&json!(2), &json!("2020-03-04")]
    );
    for path in ["masters", "lichess"] {
        let body = server.get(&format!("/{path}?{play}")).body;
        assert!(body.contains("Nc6") && !body.contains("reached") && !body.contains("lastDate"), "{body}");
    }
}

#[test]
fn position_set_is_text_in_the_request() {
    let server = Server::from_pgn(GAMES);
    let query = "position in book and ply = 1";
    assert_eq!(server.get("/api/count?q=position+in+book+and+ply=1&positions=book=1.+e4").expect_json(200)["count"], 2);
    let fens = "rnbqkbnr/pppppppp/8/8/8/5N2/PPPPPPPP/RNBQKB1R b KQkq -\n".repeat(2000);
    let response = server.post("/api/count", json!({"q": query, "positions": {"book": fens}}));
    assert_eq!(response.expect_json(200)["count"], 1);
    // The server's working directory has this file, but the value is parsed as PGN.
    for positions in [json!({"book": "games.pgn"}), json!(["book"]), json!(null)] {
        let response = server.post("/api/count", json!({"q": query, "positions": positions}));
        assert_eq!(response.expect_json(400)["parameter"], "positions");
    }
}
