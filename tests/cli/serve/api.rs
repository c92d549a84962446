use serde_json::{Value, json};

use super::{Response, Server, extract_column};
use crate::support::{encode_pgn, generate_games};

/// Fetches all rows in pages of seven.
fn fetch_all_pages(server: &Server, mut params: Value) -> Vec<Value> {
    let mut rows = Vec::new();
    params["skip"] = 0.into();
    params["limit"] = 7.into();
    while !params["skip"].is_null() {
        let page = server.post("/api/search", params.clone()).expect_json(200);
        rows.extend_from_slice(page["rows"].as_array().unwrap());
        params["skip"] = page["next"].clone();
    }
    rows
}

#[test]
fn pages_and_counts_agree_with_the_command_line() {
    let server = Server::with_classics(&[]);
    let scoutfish = r#"{"captured": "Q", "skip": 2, "limit": 9}"#;
    for (query, each) in [("true", false), ("capture next check", true), ("stalemate", false), (scoutfish, false)] {
        let flags = &["--each"][..usize::from(each)];
        let params = json!({ "q": query, "each": each });
        let ids = server.sandbox.run_stdout(&[&["search", "games.aixq", query, "--format", "ids"], flags].concat());
        let rows = fetch_all_pages(&server, params.clone());
        assert_eq!(rows.iter().map(|row| format!("{}\t{}\n", row["game"], row["ply"])).collect::<String>(), ids);
        assert_eq!(server.post("/api/count", params).expect_json(200)["count"], rows.len());
    }
}

#[test]
fn rows_are_sorted_and_show_keys() {
    let server = Server::with_classics(&[]);
    let page =
        server.get("/api/search?q=gives_mate&sort=year:desc&sort=white&show=year&distinct=year").expect_json(200);
    let years: Vec<u64> = serde_json::from_value(extract_column(&page["rows"], "year")).unwrap();
    assert!(years.len() > 3 && years.is_sorted_by(|left, right| left > right), "{years:?}");
}

#[test]
fn statistics_agree_with_the_command_line_and_are_capped() {
    let server = Server::with_classics(&["--max-groups", "6"]);
    let flags = ["--each", "--by", "piece", "--avg", "ply", "--rate", "check", "--sort", "score", "--format", "jsonl"];
    let lines = server.sandbox.run_stdout(&[&["stats", "games.aixq", "capture"], &flags[..]].concat());
    let groups: Value = lines.lines().map(|line| line.parse::<Value>().unwrap()).collect();
    let response = server.get("/api/stats?q=capture&each=true&by=piece&avg=ply&rate=check&sort=score").expect_json(200);
    assert_eq!((&response["groups"], &response["more"]), (&groups, &json!(false)));
    assert_eq!(server.get("/api/stats?q=true&by=white").expect_json(200)["more"], true);
    assert_eq!(server.get("/api/stats?q=true&limit=7").expect_json(400)["parameter"], "limit");
    assert_eq!(server.get("/api/stats?q=true&avg=check").expect_json(400)["parameter"], "avg");
    assert!(
        server.get("/api/stats?q=true&by=fen&each=true").expect_json(400)["error"].to_string().contains("60 groups")
    );
}

#[test]
fn query_error_has_a_span_and_help() {
    let server = Server::with_classics(&[]);
    let error = server.post("/api/search", json!({ "q": "white ~ \"é\" and mat" })).expect_json(400);
    let expected = json!({
        "error": "unknown name `mat`", "parameter": "q", "span": { "start": 17, "end": 20 }, "help": "did you mean `mate`?"
    });
    assert_eq!(error, expected);
    assert_eq!(server.get("/api/count?q=eval%3E3").expect_json(400)["span"], json!({ "start": 0, "end": 4 }));
}

#[test]
fn bad_requests_name_their_parameter() {
    let server = Server::with_classics(&["--max-rows", "5"]);
    for (path, parameter) in [
        ("/api/search?q=mate&limit=6", "limit"),
        ("/api/search?q=mate&limit=-1", "limit"),
        ("/api/search?q=mate&each=perhaps", "each"),
        ("/api/search?q=mate&limt=1", "limt"),
        ("/api/search?q=mate&sort=yaer", "sort"),
        ("/api/pgn?q=mate&sort=year&skip=51", "skip"),
        (&format!("/api/search?q=mate{}", "&show=ply".repeat(17)), "show"),
        ("/api/count?q=%FF", "q"),
        ("/api/explore?where=mat", "where"),
        ("/api/explore?fen=8/8/8", "fen"),
        ("/api/position?play=e2e4,e2e4", "play"),
        ("/api/position?play=0000", "play"),
        ("/api/games/%FF", "id"),
    ] {
        assert_eq!(server.get(path).expect_json(400)["parameter"], parameter, "{path}");
    }
    assert!(server.get("/api/search").expect_json(400)["error"].as_str().unwrap().contains("`q`"));
    assert_eq!(server.get("/api/search?q=true").expect_json(200)["next"], 5);
    assert_eq!(server.get("/api/search?q=true&skip=18446744073709551615").expect_json(200)["rows"], json!([]));
    Response::read(server.send("POST /api/count", &[], "mate")).expect_json(400);
    server.post("/api/count", json!({ "q": " ".repeat(70_000) + "mate" })).expect_json(413);
    server.post("/api/count", json!({ "q": "(".repeat(60_000) })).expect_json(400);
    server.post("/api/count", json!({ "q": "after(".repeat(190) + "mate" + &")".repeat(190) })).expect_json(200);
}

#[test]
fn game_has_tags_positions_clocks_and_evaluations() {
    let server = Server::from_pgn("[White \"Réti\"]\n\n1. e4 {[%eval 0.25] [%clk 0:01:00]} e5 {[%eval #-3]} *");
    let game = server.get("/api/games/0").expect_json(200);
    assert_eq!(game["tags"]["White"], "Réti");
    assert_eq!(game["moves"][1]["fen"], "rnbqkbnr/pppp1ppp/8/4p3/4P3/8/PPPP1PPP/RNBQKBNR w KQkq - 0 2");
    let columns = ["san", "clock", "eval", "mate_in"].map(|name| extract_column(&game["moves"], name));
    assert_eq!(json!(columns), json!([["e4", "e5"], [60, null], [0.25, null], [null, -3]]));
    for id in ["1", "-1", "x", "abcdefgh", "99999999999999999999999"] {
        server.get(&format!("/api/games/{id}")).expect_json(404);
    }
}

#[test]
fn game_has_comments_nags_variations_and_remainder() {
    let server =
        Server::from_pgn("[WhiteElo \"1500?\"]\n\n{Intro} 1. e4! {[%clk 0:00:01.5]} e5 (1... c5 {Sharp}) 2. Ke3 *");
    let game = server.get("/api/games/0").expect_json(200);
    let first_move = &game["moves"][0];
    assert_eq!(
        json!([game["tags"]["WhiteElo"], game["comments"], first_move["nags"], first_move["clock"], game["remainder"]]),
        json!(["1500?", ["Intro"], [1], 1.5, "2. Ke3"])
    );
    let variation = &game["variations"][0];
    assert_eq!(
        json!([variation["parent"], variation["ply"], variation["moves"][0]["san"], variation["moves"][0]["comments"]]),
        json!([null, 1, "c5", ["Sharp"]])
    );
}

#[test]
fn a_position_has_its_legal_moves() {
    let position =
        Server::with_classics(&[]).get("/api/position?fen=k7/8/8/8/8/8/8/4K2R_w_K_-_3_9&play=e1g1").expect_json(200);
    assert_eq!(position["moves"], json!([{ "uci": "e1h1", "san": "O-O", "fen": "k7/8/8/8/8/8/8/5RK1 b - - 4 9" }]));
    assert_eq!(position["legal"].as_array().unwrap().len(), 3);
}

#[test]
fn empty_parameter_is_treated_as_absent() {
    let server = Server::with_classics(&[]);
    for (path, empty_params) in [
        ("/api/search?q=mate", "&distinct=&sort=&limit="),
        ("/api/stats?q=result=%221-0%22", "&as=&by="),
        ("/lichess?play=e2e4", "&variant=&since=&until=&history="),
    ] {
        assert_eq!(server.get(&format!("{path}{empty_params}")).expect_json(200), server.get(path).expect_json(200));
    }
}

#[test]
fn excerpts_and_epd_equal_those_of_the_command() {
    let server = Server::from_pgn("1. e4 e5 2. Nf3 Nc6 *");
    for (path, format) in [("pgn/from-match", "pgn-from-match"), ("pgn/to-match", "pgn-to-match"), ("epd", "epd")] {
        let expected = server.sandbox.run_stdout(&["search", "games.aixq", "ply=2", "--format", format]);
        assert_eq!(server.get(&format!("/api/{path}?q=ply%3D2")).body, expected);
    }
}

#[test]
fn pgn_is_paginated() {
    let server = Server::with_classics(&[]);
    let response = server.get("/api/pgn?q=gives_mate&limit=2");
    assert_eq!((response.body.matches("[Event ").count(), response.get_header("next-skip")), (2, Some("2")));
    assert_eq!(server.get("/api/pgn?q=gives_mate&limit=100").get_header("next-skip"), None);
}

#[test]
#[cfg_attr(windows, ignore = "Windows may refuse to delete a mapped file")]
fn updated_index_is_reloaded_and_deleted_index_is_still_served() {
    let server = Server::with_classics(&[]);
    let game_count = server.get("/api/info").expect_json(200)["games"].as_u64().unwrap();
    server.sandbox.write_file("more.pgn", encode_pgn(&generate_games(1, 5)));
    server.sandbox.run(&["index", "more.pgn"]).assert_success();
    server.wait_until("/games", game_count + 5);
    std::fs::remove_dir_all(server.sandbox.resolve_path("games.aixq")).unwrap();
    std::thread::sleep(std::time::Duration::from_millis(200));
    assert_eq!(server.get("/api/count?q=true").expect_json(200)["count"], game_count + 5);
    server.sandbox.run(&["index", "more.pgn"]).assert_success();
    server.wait_until("/games", 5);
}

#[test]
fn documented_requests_succeed() {
    let server = Server::with_classics(&[]);
    let examples = include_str!("../../../docs/server.md").lines().filter(|line| line.starts_with("curl"));
    let mut request_count = 0;
    for example in examples {
        let quoted: Vec<_> = example.split('\'').skip(1).step_by(2).collect();
        let path = quoted[0].trim_start_matches("localhost:9002");
        quoted
            .get(1)
            .map_or_else(|| server.get(path), |body| server.post(path, body.parse().unwrap()))
            .expect_json(200);
        request_count += 1;
    }
    assert!(request_count > 0);
}

#[test]
fn replies_have_the_notes_of_the_command_line() {
    let server = Server::with_classics(&[]);
    let query = r#"white = "Morphy""#;
    let notes = server.post("/api/count", json!({ "q": query })).expect_json(200)["notes"].clone();
    assert_eq!((&notes[0]["kind"], &notes[0]["names"][0]["name"]), (&json!("unknown_value"), &json!("Morphy, Paul")));
    let line = format!("note: {}", notes[0]["message"].as_str().unwrap());
    server.sandbox.run(&["search", "games.aixq", query]).assert_success().assert_stderr_contains(&line);
    for (path, parameter) in [("/api/search", "q"), ("/api/stats", "q"), ("/api/explore", "where")] {
        assert_eq!(server.post(path, json!({ parameter: query })).expect_json(200)["notes"], notes, "{path}");
        assert_eq!(server.post(path, json!({ parameter: "mate" })).expect_json(200)["notes"], json!([]), "{path}");
    }
}

#[test]
fn names_are_completed() {
    let server = Server::with_classics(&[]);
    let count = &server.post("/api/count", json!({ "q": r#"player ~ "Morphy""# })).expect_json(200)["count"];
    let expected = json!({ "names": [{ "name": "Morphy, Paul", "games": count }] });
    assert_eq!(server.get("/api/names?prefix=paul+mo").expect_json(200), expected);
    assert_eq!(server.get("/api/names?limit=3").expect_json(200)["names"].as_array().unwrap().len(), 3);
    assert_eq!(server.get(&format!("/api/names?prefix={}", "a".repeat(300))).expect_json(400)["parameter"], "prefix");
}

#[test]
fn player_report_agrees_with_the_command_line() {
    let server = Server::with_classics(&[]);
    let mut expected = server.sandbox.run_json(&["player", "games.aixq", "Emanuel Lasker", "--format", "json"]);
    expected["notes"] = json!([]);
    assert_eq!(expected["results"]["games"], 4);
    assert_eq!(server.get("/api/player?name=Emanuel+Lasker").expect_json(200), expected);
    assert_eq!(server.post("/api/player", json!({ "name": "Emanuel Lasker" })).expect_json(200), expected);
    assert_eq!(server.get("/api/player?name=Laskr").expect_json(200)["notes"][0]["kind"], "unknown_value");
    for (parameters, parameter) in [("name=Tal&where=mat", "where"), ("name=Tal&lines=1001", "lines")] {
        assert_eq!(server.get(&format!("/api/player?{parameters}")).expect_json(400)["parameter"], parameter);
    }
}
