//! `chesscom:USER`, against the archive endpoints of the Published-Data API.

use std::collections::BTreeMap;

use serde_json::json;

use super::*;

const INDEX_ARGS: [&str; 2] = ["index", "chesscom:Alice"];
/// The number of a game that has no PGN.
const BUGHOUSE_GAME: usize = 99;

/// Serves an archive with the given game numbers for each month of 2025, from January on.
fn serve_account(months: &[&[usize]]) -> impl FnMut(&Request) -> Reply + Send + use<> {
    let format_archive = |numbers: &[usize]| {
        let games = numbers.iter().map(|&number| match number {
            BUGHOUSE_GAME => json!({ "url": "https://www.chess.com/game/live/99", "rules": "bughouse" }),
            _ => json!({ "url": format!("https://www.chess.com/game/live/{number}"), "pgn": format_game(number) }),
        });
        json!({ "games": Vec::from_iter(games) }).to_string()
    };
    let paths = (1..=12).map(|month| format!("/pub/player/alice/games/2025/{month:02}"));
    let archives: BTreeMap<_, _> = paths.zip(months.iter().map(|numbers| format_archive(numbers))).collect();
    move |request| {
        if !request.get_header("user-agent").unwrap().contains("contact: me@example.org") {
            return Reply::new(403, "");
        }
        assert_eq!(request.get_header("authorization"), None);
        if request.target == "/pub/player/alice/games/archives" {
            let host = request.get_header("host").unwrap();
            let urls = Vec::from_iter(archives.keys().map(|path| format!("http://{host}{path}")));
            return Reply::new(200, json!({ "archives": urls }).to_string());
        }
        let Some(archive) = archives.get(&request.target) else { return Reply::new(404, "") };
        let entity_tag = format!("W/\"{}\"", archive.len());
        match request.get_header("if-none-match") == Some(&entity_tag) {
            true => Reply::new(304, ""),
            false => Reply::new(200, archive.clone()).with_header("ETag", entity_tag),
        }
    }
}

fn take_requested_months(fixture: &Fixture) -> Vec<u8> {
    let requests = fixture.server.take_requests();
    requests.iter().filter_map(|request| request.target.rsplit('/').next()?.parse().ok()).collect()
}

#[test]
fn second_run_requests_only_the_latest_archives() {
    let fixture = Fixture::new(serve_account(&[&[0, 1], &[], &[2], &[4]]));
    fixture.run(&INDEX_ARGS).assert_success();
    assert_eq!(take_requested_months(&fixture), [1, 2, 3, 4]);
    fixture.run(&INDEX_ARGS).assert_success().assert_stderr_contains("1 source unchanged");
    assert!(fixture.server.take_requests()[1..].iter().all(|request| request.get_header("if-none-match").is_some()));

    // March was stale in a cache, and the order of April has changed.
    fixture.server.set_handler(serve_account(&[&[0, 1], &[], &[2, 3], &[5, 4], &[6]]));
    fixture.run(&INDEX_ARGS).assert_success().assert_stderr_contains("has grown by 3 games");
    assert_eq!(take_requested_months(&fixture), [3, 4, 5]);
    fixture.run(&INDEX_ARGS).assert_success();
    assert_eq!(take_requested_months(&fixture), [4, 5]);
    fixture.assert_games([0, 1, 2, 4, 3, 5, 6]);
}

#[test]
fn missing_archive_is_an_error_and_the_next_run_continues() {
    let months: [&[usize]; 5] = [&[0], &[1], &[2], &[3], &[4]];
    let mut serve = serve_account(&months);
    let fixture = Fixture::new(move |request| match request.index {
        1 => serve(request).cut_after(50),
        2 => Reply::new(429, "").with_header("Retry-After", "0"),
        _ if request.target.ends_with("04") => Reply::new(404, ""),
        _ => serve(request),
    });
    fixture.run(&INDEX_ARGS).assert_exit_code(1).assert_stderr_contains("404 Not Found for the archive of 2025/04");
    fixture.assert_no_index();
    fixture.server.set_handler(serve_account(&months));
    fixture.run(&INDEX_ARGS).assert_success();
    assert_eq!(take_requested_months(&fixture), [2, 3, 4, 5]);
    fixture.assert_games(0..5);
}

#[test]
fn unknown_user_is_an_error_and_an_empty_account_is_not() {
    let fixture = Fixture::new(serve_account(&[]));
    fixture.run(&["index", "chesscom:bob"]).assert_exit_code(1).assert_stderr_contains("Chess.com has no such user");
    let output = CommandOutput::from(fixture.build_command(&INDEX_ARGS).env_remove("AIXQ_CONTACT").output().unwrap());
    output.assert_exit_code(1).assert_stderr_contains("set AIXQ_CONTACT");
    fixture.run(&INDEX_ARGS).assert_success().assert_stderr_contains("added 0 games");

    fixture.server.set_handler(serve_account(&[&[0, BUGHOUSE_GAME, 1]]));
    fixture.run(&INDEX_ARGS).assert_success().assert_stderr_contains("skipped https://www.chess.com/game/live/99");
    fixture.assert_games([0, 1]);
}
