//! Runs the same requests through the library, the CLI and HTTP.

use aixq::{
    Index, Options,
    request::{ExploreRequest, SearchRequest, StatsRequest},
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Server, extract_column};

const SCOUTFISH_QUERY: &str = r#"{"white-move": "e4", "skip": 2, "limit": 3}"#;

/// Converts `request` to the command line of `command`: each parameter is the flag of the same name.
fn build_args(command: &str, request: &Value, extra_args: &[&str]) -> Vec<String> {
    let mut args = vec![command.to_owned(), "games.aixq".into()];
    for (name, values) in request.as_object().unwrap() {
        let flag = format!("--{}", name.replace('_', "-"));
        for value in values.as_array().unwrap_or(&vec![values.clone()]) {
            match value {
                Value::String(text) if name == "q" || name == "fen" => args.push(text.clone()),
                Value::String(text) => args.extend([flag.clone(), text.clone()]),
                Value::Bool(_) => args.push(flag.clone()),
                number => args.extend([flag.clone(), number.to_string()]),
            }
        }
    }
    args.extend(extra_args.iter().map(|&arg| arg.into()));
    args
}

/// Runs `request` through the CLI, and returns the JSON values of its output as an array.
fn run_command(server: &Server, command: &str, request: &Value, extra_args: &[&str]) -> Value {
    let args = build_args(command, request, extra_args);
    let output = server.sandbox.run_stdout(&Vec::from_iter(args.iter().map(String::as_str)));
    serde_json::Deserializer::from_str(&output).into_iter::<Value>().map(Result::unwrap).collect()
}

fn deserialize_request<T: DeserializeOwned>(request: &Value) -> T {
    serde_json::from_value(request.clone()).unwrap()
}

fn open_index(server: &Server) -> Index {
    Index::open(server.sandbox.resolve_path("games.aixq")).unwrap()
}

#[test]
fn searches_agree() {
    let server = Server::with_classics(&[]);
    let index = open_index(&server);
    for request in [
        json!({ "q": "gives_mate", "skip": 1, "limit": 4 }),
        json!({ "q": "check", "each": true, "sample": 2, "limit": 9, "show": ["balance", "piece"] }),
        json!({ "q": "capture", "each": true, "sort": ["ply:desc", "white"], "distinct": "piece", "skip": 1 }),
        json!({ "q": "check", "as": ["Morphy", "Anderssen"], "show": ["color", "opponent"] }),
        json!({ "q": SCOUTFISH_QUERY }),
        json!({ "q": SCOUTFISH_QUERY, "skip": 1 }),
        json!({ "q": SCOUTFISH_QUERY, "limit": 5, "sort": ["year:desc"] }),
    ] {
        let parsed = deserialize_request::<SearchRequest>(&request).parse().unwrap();
        let rows = json!(parsed.to_search(&index).rows().unwrap());
        let count = rows.as_array().unwrap().len();
        assert!(count > 0, "{request}");
        assert_eq!(run_command(&server, "search", &request, &["--format", "jsonl"]), rows, "{request}");
        assert_eq!(server.post("/api/search", request.clone()).expect_json(200)["rows"], rows, "{request}");
        assert_eq!(run_command(&server, "search", &request, &["--count"]), json!([count]), "{request}");
        assert_eq!(server.post("/api/count", request.clone()).expect_json(200)["count"], count, "{request}");
        let args = build_args("search", &request, &["--format", "pgn"]);
        let pgn = server.sandbox.run_stdout(&Vec::from_iter(args.iter().map(String::as_str)));
        assert_eq!(server.post("/api/pgn", request.clone()).body, pgn, "{request}");
    }
}

#[test]
fn skip_and_limit_select_a_page_of_a_scoutfish_query() {
    let server = Server::with_classics(&[]);
    let get_game_ids = |request| extract_column(&server.post("/api/search", request).expect_json(200)["rows"], "game");
    let game_ids = get_game_ids(json!({ "q": r#"{"white-move": "e4"}"# }));
    assert_eq!(get_game_ids(json!({ "q": SCOUTFISH_QUERY, "skip": 1 })), json!(game_ids.as_array().unwrap()[3..5]));
    assert_eq!(get_game_ids(json!({ "q": SCOUTFISH_QUERY, "skip": 4 })), json!([]));
    for (limit, expected) in [(1, Some("2")), (2, None)] {
        let response = server.post("/api/pgn", json!({ "q": SCOUTFISH_QUERY, "skip": 1, "limit": limit }));
        assert_eq!(response.get_header("next-skip"), expected);
    }
}

#[test]
fn statistics_agree() {
    let server = Server::with_classics(&[]);
    let index = open_index(&server);
    for request in [
        json!({ "q": "capture", "each": true, "by": ["piece"], "rate": ["check"], "sum": ["ply"], "avg": ["ply"] }),
        json!({ "q": "true", "as": "Anderssen", "by": ["opponent", "color"], "sort": ["score:desc"] }),
        json!({
            "q": "true", "by": ["bucket(year, 20) as period"], "min": ["date"], "max": ["ply_count"],
            "median": ["ply_count as length"], "count_distinct": ["player"], "show": ["share", "margin"],
            "having": "length > 20", "sort": ["key"], "skip": 1,
        }),
        json!({ "q": SCOUTFISH_QUERY, "by": ["result"], "min_count": 2, "limit": 1, "max_groups": 5 }),
    ] {
        let parsed = deserialize_request::<StatsRequest>(&request).parse().unwrap();
        let table = parsed.to_search(&index).stats(&parsed.grouping).unwrap();
        // Parsing JSON may change the last digit of a float, so all three results are parsed from text.
        let groups: Value = json!(Vec::from_iter(table.iter_objects())).to_string().parse().unwrap();
        assert!(!table.rows.is_empty(), "{request}");
        assert_eq!(run_command(&server, "stats", &request, &["--format", "jsonl"]), groups, "{request}");
        assert_eq!(server.post("/api/stats", request.clone()).expect_json(200)["groups"], groups, "{request}");
    }
}

#[test]
fn explorer_responses_agree() {
    let server = Server::with_classics(&[]);
    for request in [
        json!({}),
        json!({ "fen": "1. e4", "play": "e7e5", "where": "year < 1900", "top_games": 1, "recent_games": 2 }),
        json!({ "play": "d2d4", "history": true }),
    ] {
        let parsed = deserialize_request::<ExploreRequest>(&request).parse().unwrap();
        let mut response = json!(open_index(&server).explore(&parsed, &Options::default()).unwrap());
        assert_eq!(run_command(&server, "explore", &request, &["--format", "json"]), json!([response]), "{request}");
        response["notes"] = json!([]);
        assert_eq!(server.post("/api/explore", request.clone()).expect_json(200), response, "{request}");
    }
}

#[test]
fn invalid_requests_are_rejected_by_every_interface_in_its_own_terms() {
    let server = Server::with_classics(&[]);
    for (command, request, expected_in_cli, expected_in_http) in [
        ("search", json!({ "q": "check", "sample": 2 }), "--sample requires --each", "`sample` requires `each`"),
        ("search", json!({ "q": "check", "sort": ["yaer"] }), "did you mean `year`?", "did you mean `year`?"),
        ("stats", json!({ "q": "check", "by": ["opponent"] }), "with `--as`", "with `as`"),
        ("stats", json!({ "q": "check", "avg": ["check"] }), "needs a number", "needs a number"),
        ("stats", json!({ "q": "check", "each": true, "show": ["margin"] }), "with --each", "with `each`"),
        ("stats", json!({ "q": "check", "having": "size > 1" }), "the columns are count,", "the columns are count,"),
        ("search", json!({ "q": "check", "show": ["balance as white"] }), "duplicate column", "duplicate column"),
        ("explore", json!({ "play": "e2e5" }), "move 1 of --play", "move 1 of `play`"),
    ] {
        let result = match command {
            "search" => deserialize_request::<SearchRequest>(&request).parse().map(drop),
            "explore" => deserialize_request::<ExploreRequest>(&request).parse().map(drop),
            _ => deserialize_request::<StatsRequest>(&request)
                .parse()
                .and_then(|parsed| parsed.to_search(&open_index(&server)).stats(&parsed.grouping).map(drop)),
        };
        let error = result.unwrap_err();
        assert!(error.is_invalid_request() && !error.to_string().contains("--"), "{error}");
        let output = server.sandbox.build_command(&[]).args(build_args(command, &request, &[])).output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(2) && message.contains(expected_in_cli), "{message}");
        let response = server.post(&format!("/api/{command}"), request);
        assert!(response.status == 400 && response.body.contains(expected_in_http), "{response:?}");
    }
}

#[test]
fn variations_are_searched_on_request() {
    let server = Server::from_pgn("1. e4 (1. d4 d5 (1... Nf6)) 1... e5 *");
    let count_games = |request| server.post("/api/count", request).expect_json(200)["count"].clone();
    assert_eq!(count_games(json!({ "q": "black plays Nf6" })), 0);
    assert_eq!(count_games(json!({ "q": "black plays Nf6", "variations": true })), 1);
}
