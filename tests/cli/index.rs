//! `aixq index`, `info` and `verify` on a first run.

use std::fs;

use crate::support::{CLASSICS, Sandbox, encode_pgn, generate_games};

const PGN_WITH_INVALID_GAME: &str =
    "[Event \"good\"]\n\n1. e4 {best} e5 *\n\n[Variant \"Atomic\"]\n\n1. e4 *\n\n[Event \"good\"]\n\n1. d4 *\n";
const INFO_ARGS: &[&str] = &["info", "games.aixq", "--format", "json"];

#[test]
fn directories_files_and_stdin_are_indexed_in_order() {
    let sandbox = Sandbox::new();
    sandbox.write_file("club/b.pgn", encode_pgn(&generate_games(1, 20)));
    sandbox.write_file("club/a/a.pgn", encode_pgn(&generate_games(2, 10)));
    sandbox.write_file("club/notes.txt", "no games");
    let output = sandbox
        .run_with_stdin(&["index", "club", "-"], encode_pgn(&generate_games(3, 5)))
        .assert_success()
        .assert_stderr_contains("added 35 games in");
    assert_eq!(
        (output.stdout.as_str(), output.stderr.lines().count()),
        ("", 1),
        "expected no progress bar without a terminal"
    );

    let info = sandbox.run_json(INFO_ARGS);
    let sources = info["sources"].as_array().unwrap();
    assert_eq!(sources.iter().map(|source| source["games"].as_u64().unwrap()).collect::<Vec<_>>(), [10, 20, 5]);
    assert!(sources[0]["path"].as_str().unwrap().ends_with("a.pgn") && sources[2]["path"].is_null());
}

#[test]
fn info_totals_are_consistent_and_verify_passes() {
    let sandbox = Sandbox::with_classics();
    let info = sandbox.run_json(INFO_ARGS);
    let game_count = fs::read_to_string(CLASSICS).unwrap().matches("[Event ").count();
    assert_eq!(info["games"], game_count);
    let total_part_bytes: u64 = info["parts"].as_object().unwrap().values().map(|bytes| bytes.as_u64().unwrap()).sum();
    assert_eq!(info["bytes"], total_part_bytes);
    assert_eq!(info["bytes"], sandbox.resolve_path("games.aixq/00000000.segment").metadata().unwrap().len());
    let columns = info["columns"].as_array().unwrap();
    assert!(columns.contains(&"white".into()) && !columns.contains(&"clocks".into()));
    assert!(sandbox.run_stdout(&["info", "games.aixq"]).contains("classics.pgn"));
    assert!(sandbox.run_stdout(&["verify", "games.aixq"]).contains(&format!("is ok: {game_count} games")));
    sandbox.run(&["info", CLASSICS]).assert_exit_code(1).assert_stderr_contains("there is no index");
}

#[test]
fn invalid_game_is_reported_and_fails_a_strict_run() {
    let sandbox = Sandbox::new();
    sandbox.write_file("bad.pgn", PGN_WITH_INVALID_GAME);
    sandbox.run(&["index", "bad.pgn", "--strict"]).assert_exit_code(1).assert_stderr_contains("bad.pgn, line 5");
    assert!(!sandbox.resolve_path("games.aixq").exists());
    let output = sandbox.run(&["index", "bad.pgn"]).assert_success().assert_stderr_contains("skipped bad.pgn, line 5");
    output.assert_stderr_contains("added 2 games, skipped 1 unreadable game");
}

#[test]
fn failed_run_leaves_the_index_unchanged() {
    let sandbox = Sandbox::with_classics();
    let before = sandbox.run_json(INFO_ARGS);
    sandbox.write_file("good.pgn", encode_pgn(&generate_games(1, 20)));
    sandbox.write_file("empty.pgn", "");
    sandbox
        .run(&["index", "good.pgn", "empty.pgn"])
        .assert_exit_code(1)
        .assert_stderr_contains("empty.pgn has no readable game");
    sandbox.run(&["index", "good.pgn", "missing.pgn"]).assert_exit_code(1).assert_stderr_contains("missing.pgn");
    assert_eq!(sandbox.run_json(INFO_ARGS), before);
}

#[test]
fn memory_size_requires_a_unit_and_warns_below_the_minimum() {
    let sandbox = Sandbox::new();
    for size in ["256M", "0.5g", "2 GiB", "200MB"] {
        sandbox.run(&["index", CLASSICS, "--memory", size]).assert_success();
    }
    sandbox
        .run(&["index", CLASSICS, "--memory", "64M"])
        .assert_success()
        .assert_stderr_contains("reading alone can take");
    sandbox
        .run(&["index", CLASSICS, "--memory", "512"])
        .assert_exit_code(2)
        .assert_stderr_contains("a number and a unit");
    sandbox
        .run(&["index", CLASSICS, "--memory", "plenty"])
        .assert_exit_code(2)
        .assert_stderr_contains("a number and a unit");
}

#[test]
fn non_index_path_is_not_modified() {
    for name in ["notes.txt", "manifest", "00000000.segment"] {
        let sandbox = Sandbox::new();
        sandbox.write_file(&format!("existing/{name}"), "user data");
        sandbox.run(&["index", CLASSICS, "-o", "existing"]).assert_exit_code(1).assert_stderr_contains("existing");
        sandbox
            .run(&["index", CLASSICS, "-o", &format!("existing/{name}")])
            .assert_exit_code(1)
            .assert_stderr_contains("neither an index");
        sandbox.run(&["remove", "existing", CLASSICS]).assert_exit_code(1).assert_stderr_contains("existing");
        assert_eq!(fs::read_dir(sandbox.resolve_path("existing")).unwrap().count(), 1);
        assert_eq!(fs::read(sandbox.resolve_path("existing").join(name)).unwrap(), b"user data");
    }
}
