//! `lichess:USER`, against the export endpoints of the Lichess API description.

use std::{
    io::{BufRead, BufReader},
    process::Stdio,
};

use serde_json::json;

use super::*;

const INDEX_ARGS: [&str; 2] = ["index", "lichess:Alice"];
const FIRST_TIMESTAMP: usize = 1_700_000_000_000;

#[derive(Clone, Copy)]
struct ExportedGame {
    number: usize,
    status: &'static str,
}

impl ExportedGame {
    /// Each two consecutive games have the same creation time.
    fn get_creation_time(self) -> usize {
        FIRST_TIMESTAMP + self.number / 2 * 1000
    }

    fn format_line(self) -> String {
        let variant_tag = if self.status == "variantEnd" { "[Variant \"Atomic\"]\n" } else { "" };
        let pgn = variant_tag.to_owned() + &format_game(self.number);
        let id = format!("{:08}", self.number);
        format!("{}\n", json!({ "id": id, "createdAt": self.get_creation_time(), "status": self.status, "pgn": pgn }))
    }
}

fn build_games(numbers: impl IntoIterator<Item = usize>, get_status: fn(usize) -> &'static str) -> Vec<ExportedGame> {
    numbers.into_iter().map(|number| ExportedGame { number, status: get_status(number) }).collect()
}

/// Replies with at most `max_game_count` of `games`.
fn export_games(request: &Request, games: &[ExportedGame], max_game_count: usize) -> Reply {
    assert_eq!(request.get_header("accept"), Some("application/x-ndjson"));
    for name in ["pgnInJson", "clocks", "evals", "opening"] {
        assert_eq!(request.get_parameter(name), Some("true"));
    }
    let mut games = games.to_vec();
    match (request.method.as_str(), request.get_path()) {
        ("GET", "/api/games/user/alice") => {
            let since = request.get_parameter("since").map_or(FIRST_TIMESTAMP, |since| since.parse().unwrap());
            assert!(since >= 1_356_998_400_070);
            let includes_ongoing = request.get_parameter("ongoing") == Some("true");
            games.retain(|game| game.get_creation_time() >= since && (includes_ongoing || game.status != "started"));
        }
        ("POST", "/api/games/export/_ids") => {
            let numbers: Vec<usize> = request.body.split(',').take(300).map(|id| id.parse().unwrap()).collect();
            games.retain(|game| numbers.contains(&game.number));
        }
        _ => return Reply::new(404, r#"{"error":"Not found"}"#),
    }
    if request.get_parameter("sort") != Some("dateAsc") {
        games.reverse();
    }
    let lines: String = games.into_iter().take(max_game_count).map(ExportedGame::format_line).collect();
    Reply::new(200, lines).with_chunked_encoding()
}

fn serve_account(games: Vec<ExportedGame>) -> impl FnMut(&Request) -> Reply + Send + 'static {
    move |request| export_games(request, &games, usize::MAX)
}

#[test]
fn second_run_requests_only_new_games() {
    let fixture = Fixture::new(serve_account(build_games(0..5, |_| "mate")));
    fixture.run(&INDEX_ARGS).assert_success();
    let token = format!("Bearer {TOKEN}-LICHESS_TOKEN");
    assert_eq!(fixture.server.take_requests()[0].get_header("authorization"), Some(token.as_str()));
    assert_eq!(fixture.sandbox.run_stdout(&["search", "games.aixq", "has(clock) and has(eval)", "--count"]), "5\n");
    fixture.run(&["index", "lichess:ALICE"]).assert_success().assert_stderr_contains("1 source unchanged");

    fixture.server.set_handler(serve_account(build_games(0..9, |_| "mate")));
    fixture.run(&INDEX_ARGS).assert_success().assert_stderr_contains("lichess:alice has grown by 4 games");
    assert_eq!(fixture.server.take_requests()[0].get_parameter("since"), Some("1700000002000"));
    fixture.assert_games(0..9);

    fixture.run(&["remove", "games.aixq", "lichess:Alice"]).assert_success();
    fixture.run(&INDEX_ARGS).assert_success().assert_stderr_contains("added 9 games");
}

#[test]
fn game_in_progress_is_added_once_it_has_ended() {
    let get_first_status = |number| if number == 2 { "mate" } else { "started" };
    let fixture = Fixture::new(serve_account(build_games(0..310, get_first_status)));
    fixture.run(&INDEX_ARGS).assert_success();
    fixture.assert_games([2]);

    // Game 0 is still in progress, game 1 was deleted and game 3 was aborted.
    let get_second_status = |number| ["started", "", "mate", "aborted"].get(number).copied().unwrap_or("resign");
    fixture.server.set_handler(serve_account(build_games([0].into_iter().chain(2..311), get_second_status)));
    fixture.run(&INDEX_ARGS).assert_success();
    fixture.assert_games([2].into_iter().chain(4..311));

    fixture.server.set_handler(serve_account(build_games(0..311, |_| "draw")));
    fixture.run(&INDEX_ARGS).assert_success();
    fixture.run(&INDEX_ARGS).assert_success();
    fixture.assert_games([2].into_iter().chain(4..311).chain([0]));
    let requests = fixture.server.take_requests();
    assert_eq!(
        Vec::from_iter(requests.iter().map(|request| &request.body).filter(|ids| !ids.is_empty())),
        ["00000000"]
    );
}

#[test]
fn short_and_cut_replies_are_continued() {
    let games = build_games(0..30, |_| "mate");
    let fixture = Fixture::new(move |request| match request.index % 2 {
        0 => export_games(request, &games, 4),
        _ => export_games(request, &games, usize::MAX).cut_after(1500),
    });
    fixture.run(&INDEX_ARGS).assert_success().assert_stderr_contains("the connection was interrupted");
    fixture.assert_games(0..30);
}

#[test]
fn failed_download_is_continued_by_the_next_run() {
    let games = build_games(0..30, |_| "mate");
    let first_games = games.clone();
    let fixture = Fixture::new(move |request| match request.index {
        0 => export_games(request, &first_games, usize::MAX).cut_after(3000),
        _ => Reply::new(401, ""),
    });
    fixture.run(&INDEX_ARGS).assert_exit_code(1).assert_stderr_contains("rejected the token in LICHESS_TOKEN");
    fixture.assert_no_index();
    fixture.server.set_handler(serve_account(games));
    fixture.run(&INDEX_ARGS).assert_success().assert_stderr_contains("added 30 games");
    assert!(fixture.server.take_requests()[0].get_parameter("since").is_some());
    fixture.assert_games(0..30);
}

#[test]
fn rate_limit_delays_the_next_request_by_a_minute() {
    let fixture = Fixture::new(|_| Reply::new(429, ""));
    let mut child = fixture.build_command(&INDEX_ARGS).stderr(Stdio::piped()).spawn().unwrap();
    let notice = BufReader::new(child.stderr.take().unwrap()).lines().next().unwrap().unwrap();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(notice, "note: lichess:alice: the server replied 429 Too Many Requests; retrying in 60 s");
    assert_eq!(fixture.server.take_requests().len(), 1);
}

#[test]
fn token_does_not_follow_a_redirect() {
    let other_host = MockServer::start(serve_account(build_games(0..3, |_| "mate")));
    let other_url = other_host.url.clone();
    let fixture = Fixture::new(move |request| {
        Reply::new(301, "").with_header("Location", format!("{other_url}{}", request.target))
    });
    fixture.run(&INDEX_ARGS).assert_success();
    fixture.assert_games(0..3);
    assert!(other_host.take_requests().iter().all(|request| request.get_header("authorization").is_none()));
}

#[test]
fn unknown_user_is_an_error_and_an_empty_account_is_not() {
    let fixture = Fixture::new(serve_account(Vec::new()));
    fixture
        .run(&["index", "lichess:bob"])
        .assert_exit_code(1)
        .assert_stderr_contains("lichess:bob: Lichess has no such user");
    assert!(!fixture.sandbox.resolve_path("games.aixq").exists());
    fixture.run(&INDEX_ARGS).assert_success().assert_stderr_contains("added 0 games");
    fixture.run(&["convert", "lichess:alice", "-o", "empty.parquet"]).assert_success();

    fixture
        .server
        .set_handler(serve_account(build_games(0..3, |number| if number == 1 { "variantEnd" } else { "mate" })));
    let output = fixture.run(&["convert", "lichess:alice", "-o", "-"]).assert_success();
    assert_eq!(parse_game_numbers(&output.stdout), [0, 2]);
    fixture.run(&INDEX_ARGS).assert_success().assert_stderr_contains("skipped https://lichess.org/00000001");
    fixture.assert_games([0, 2]);

    fixture.server.set_handler(|_| Reply::new(200, "<html>"));
    fixture.run(&INDEX_ARGS).assert_exit_code(1).assert_stderr_contains("not the expected JSON");
}
