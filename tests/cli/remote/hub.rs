//! `aix:YYYY-MM`, and the checkpoints of interrupted months.

use serde_json::json;

use super::*;
use crate::support::CLASSICS;

const RESOLVE_PATH: &str = "/datasets/thomasd1/aix-lichess-database/resolve/main";
const MONTH: &str = "aix:2025-12";

#[test]
fn month_is_read_from_the_redirect_target_without_the_token() {
    let storage = MockServer::start(serve_file(encode_parquet(0..25)));
    let storage_url = storage.url.clone();
    let fixture = Fixture::new(move |request| match request.target.strip_prefix(RESOLVE_PATH) {
        Some(
            "/low_compression/aix_lichess_2025-12_low.parquet" | "/high_compression/aix_lichess_2025-12_high.parquet",
        ) => Reply::new(302, "").with_header("Location", format!("{storage_url}/blob?signature={TOKEN}")),
        _ => Reply::new(404, ""),
    });
    for input in [MONTH, "aix:2025-12:high"] {
        fixture.run(&["index", input]).assert_success();
        fixture.assert_games(0..25);
    }
    let token = format!("Bearer {TOKEN}-HF_TOKEN");
    assert!(fixture.server.take_requests().iter().all(|request| request.get_header("authorization") == Some(&token)));
    assert!(storage.take_requests().iter().all(|request| request.get_header("authorization").is_none()));
    fixture.run(&["index", "aix:2001-01"]).assert_exit_code(1).assert_stderr_contains("no such month at level low");
    fixture.run(&["index", "aix:december"]).assert_exit_code(1).assert_stderr_contains("expected aix:YYYY-MM");
}

#[test]
fn medium_level_is_found_in_the_paged_listing() {
    let fixture = Fixture::new(|request| {
        let list_file = |path: &str| Reply::new(200, json!([{ "type": "file", "path": path }]).to_string());
        match (request.get_path(), request.get_parameter("cursor")) {
            ("/api/datasets/thomasd1/aix-lichess-database/tree/main", None) => {
                let host = request.get_header("host").unwrap();
                let link = format!("<http://{host}{}&cursor=2>; rel=\"next\"", request.target);
                list_file("README.md").with_header("Link", link)
            }
            (_, Some(_)) => list_file("other/aix_lichess_2025-12_medium.parquet"),
            (path, _) if path == format!("{RESOLVE_PATH}/other/aix_lichess_2025-12_medium.parquet") => {
                Reply::from_file(request, &encode_parquet(0..5))
            }
            _ => Reply::new(404, ""),
        }
    });
    fixture.run(&["index", "aix:2025-12:medium"]).assert_success();
    fixture.assert_games(0..5);
    fixture.run(&["index", "aix:2025-11:medium"]).assert_exit_code(1).assert_stderr_contains("no such month");
}

#[test]
fn interrupted_month_continues_at_its_next_row_group() {
    let fixture = Fixture::new(serve_row_groups(encode_parquet(0..55), 2));
    fixture.run(&["index", MONTH]).assert_exit_code(1).assert_stderr_contains("saved for the next run");
    fixture.assert_no_index();

    // The checkpoint survives another transaction, and is invisible until the month is complete.
    fixture.sandbox.write_file("a.pgn", format_game(100));
    fixture.run(&["index", "a.pgn"]).assert_success();
    fixture.server.set_handler(serve_row_groups(encode_parquet(0..55), 3));
    fixture.run(&["index", MONTH]).assert_exit_code(1).assert_stderr_contains("saved games: 20");
    fixture.assert_games([100]);

    fixture.server.set_handler(serve_row_groups(encode_parquet(0..55), 1));
    fixture.run(&["index", MONTH]).assert_success().assert_stderr_contains("added 55 games");
    fixture.assert_games([100].into_iter().chain(0..55));
    fixture.run(&["verify", "games.aixq"]).assert_success();
    let segment_count = fixture.sandbox.run_json(&["info", "games.aixq", "--format", "json"])["segments"].clone();
    let file_count = fixture.sandbox.resolve_path("games.aixq").read_dir().unwrap().count();
    assert_eq!(segment_count, file_count - ["manifest", "writer.lock"].len());
}

#[test]
fn finished_month_survives_the_failure_of_a_later_one() {
    let serve_months = |available_count: usize| {
        move |request: &Request| match ["2025-11", "2025-12"][..available_count]
            .iter()
            .position(|month| request.target.contains(month))
        {
            Some(index) => Reply::from_file(request, &encode_parquet(20 * index..20 * index + 20)),
            None => Reply::new(403, ""),
        }
    };
    let fixture = Fixture::new(serve_months(1));
    fixture.run(&["index", "aix:2025-11", MONTH]).assert_exit_code(1);
    fixture.server.set_handler(serve_months(2));
    fixture.run(&["index", "aix:2025-11", MONTH]).assert_success();
    fixture.assert_games(0..40);
    assert_eq!(fixture.server.take_requests().iter().filter(|request| request.target.contains("2025-11")).count(), 1);
}

#[test]
fn killed_process_leaves_a_checkpoint_for_each_full_segment() {
    let (sender, receiver) = std::sync::mpsc::channel();
    let file = encode_parquet(0..3000);
    let first_file = file.clone();
    let fixture = Fixture::new(move |request| match request.index {
        ..290 => Reply::from_file(request, &first_file),
        _ => {
            sender.send(()).unwrap();
            Reply::new(429, "")
        }
    });
    let mut command = fixture.build_command(&["index", MONTH, "--memory", "2MB", "--threads", "1"]);
    let mut child = command.stderr(std::process::Stdio::null()).spawn().unwrap();
    let result = receiver.recv_timeout(std::time::Duration::from_mins(1));
    child.kill().and_then(|()| child.wait()).unwrap();
    result.unwrap();
    fixture.server.set_handler(serve_file(file));
    fixture.run(&["index", MONTH]).assert_success().assert_stderr_contains("continuing an interrupted download");
    fixture.assert_games(0..3000);
}

#[test]
fn checkpoint_applies_only_to_the_same_file_and_filter() {
    let filter = ["--where", "white_rating >= 1015"];
    for (numbers, options, expected) in [(0..35, &filter[..], 15..35), (0..35, &[], 0..35), (16..40, &filter, 16..40)] {
        let fixture = Fixture::new(serve_row_groups(encode_parquet(0..35), 2));
        fixture.run(&[&["index", MONTH], &filter[..]].concat()).assert_exit_code(1);
        let is_continued = numbers == (0..35) && options == filter;
        fixture.server.set_handler(serve_file(encode_parquet(numbers)));
        let output = fixture.run(&[&["index", MONTH], options].concat()).assert_success();
        assert_eq!(output.stderr.contains("saved games: 5"), is_continued, "{output:#?}");
        fixture.assert_games(expected);
    }
}

#[test]
fn restored_games_are_deduplicated_against_the_current_index() {
    let fixture = Fixture::new(serve_row_groups(encode_parquet(0..30), 2));
    fixture.run(&["index", MONTH, "--dedupe"]).assert_exit_code(1);
    fixture.sandbox.write_file("a.parquet", encode_parquet(15..25));
    fixture.run(&["index", "a.parquet"]).assert_success();
    fixture.server.set_handler(serve_row_groups(encode_parquet(0..30), 1));
    fixture.run(&["index", MONTH, "--dedupe"]).assert_success().assert_stderr_contains("added 20 games, left out 10");
    fixture.assert_games((15..25).chain(0..15).chain(25..30));
}

#[test]
fn remove_discards_a_checkpoint() {
    let fixture = Fixture::new(serve_row_groups(encode_parquet(0..30), 1));
    fixture.run(&["index", CLASSICS]).assert_success();
    let count_files = || fixture.sandbox.resolve_path("games.aixq").read_dir().unwrap().count();
    let original_file_count = count_files();
    fixture.run(&["index", MONTH]).assert_exit_code(1);
    assert!(count_files() > original_file_count);
    fixture.run(&["remove", "games.aixq", MONTH]).assert_success();
    assert_eq!(count_files(), original_file_count);
}
