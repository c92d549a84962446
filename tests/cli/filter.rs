//! `--where` on `index` and `convert`.

use crate::support::{CLASSICS, Sandbox, encode_pgn, generate_games};

fn export_games(sandbox: &Sandbox, index: &str) -> String {
    sandbox.run_stdout(&["search", index, "ply = 0", "--format", "pgn"])
}

fn count_games(sandbox: &Sandbox) -> u64 {
    sandbox.run_json(&["info", "games.aixq", "--format", "json"])["games"].as_u64().unwrap()
}

fn format_rated_games(ratings: impl IntoIterator<Item = u32>) -> String {
    ratings
        .into_iter()
        .map(|rating| format!("[White \"p{rating}\"]\n[WhiteElo \"{rating}\"]\n\n1. e4 e5 *\n\n"))
        .collect()
}

#[test]
fn filter_keeps_the_games_that_a_search_finds() {
    let sandbox = Sandbox::new();
    let annotated = include_bytes!("../fixtures/annotated.pgn");
    sandbox.write_file(
        "all.pgn",
        [&std::fs::read(CLASSICS).unwrap()[..], &encode_pgn(&generate_games(1, 100)), annotated].concat(),
    );
    let all_games = sandbox.run_stdout(&["convert", "all.pgn", "-o", "-"]);
    let all_games: Vec<_> = all_games.split("[Event ").skip(1).map(|game| format!("[Event {game}")).collect();
    for query in ["mate", "white ~ \"morphy\"", "check then check", "eval > 0", "ply = 0", "ply_count > 5000"] {
        let ids = sandbox.run_stdout(&["search", "all.pgn", query, "--format", "ids"]);
        let get_game = |line: &str| all_games[line.split('\t').next().unwrap().parse::<usize>().unwrap()].as_str();
        let expected: String = ids.lines().map(get_game).collect();
        assert_eq!(sandbox.run_stdout(&["convert", "all.pgn", "-o", "-", "--where", query]), expected, "{query}");
        sandbox.run(&["index", "all.pgn", "--where", query, "--replace"]).assert_success();
        assert_eq!(count_games(&sandbox), ids.lines().count() as u64, "{query}");
        if !expected.is_empty() {
            sandbox.write_file("expected.pgn", expected);
            assert_eq!(export_games(&sandbox, "games.aixq"), export_games(&sandbox, "expected.pgn"), "{query}");
        }
    }
}

#[test]
fn same_filter_continues_a_source_and_another_needs_a_decision() {
    let sandbox = Sandbox::new();
    let index = |options: &[&str]| sandbox.run(&[&["index", "a.pgn"], options].concat());
    let strong = ["--where", "white_rating >= 2200"];
    sandbox.write_file("a.pgn", format_rated_games([1500, 2300, 1600]));
    index(&strong).assert_success().assert_stderr_contains("added 1 game, filtered out 2 games");
    index(&strong).assert_success().assert_stderr_contains("1 source unchanged");
    sandbox.write_file("a.pgn", format_rated_games([1500, 2300, 1600, 2400, 1700]));
    index(&strong).assert_success().assert_stderr_contains("has grown by 1 game");
    assert!(sandbox.run_stdout(&["info", "games.aixq"]).contains("a.pgn where white_rating >= 2200"));

    index(&[]).assert_exit_code(1).assert_stderr_contains("was indexed with the filter \"white_rating >= 2200\"");
    std::fs::copy(sandbox.resolve_path("a.pgn"), sandbox.resolve_path("copy.pgn")).unwrap();
    sandbox.run(&["index", "copy.pgn"]).assert_exit_code(1);
    assert_eq!(count_games(&sandbox), 2);

    let weak = ["--where", "white_rating < 1600"];
    index(&[&weak[..], &["--keep-both"]].concat()).assert_success().assert_stderr_contains("added 1 game");
    for filter in [strong, weak] {
        index(&filter).assert_success().assert_stderr_contains("1 source unchanged");
    }
    index(&["--replace"]).assert_success().assert_stderr_contains("5 games in place of 3");
    index(&strong).assert_exit_code(1).assert_stderr_contains("was indexed without a filter");
}

#[test]
fn only_matching_games_have_their_defects_reported() {
    let sandbox = Sandbox::new();
    sandbox.write_file("a.pgn", "1. e4 Ke4 *\n\n1. e4 e5 *\n\n1. d4 Kd4 *\n");
    let output = sandbox.run(&["index", "a.pgn", "--where", "line \"1. d4\""]).assert_success();
    assert!(output.stderr.contains("line 5") && !output.stderr.contains("line 1"), "{output:#?}");
    sandbox
        .run(&["convert", "a.pgn", "-o", "b.parquet", "--where", "eval > 1"])
        .assert_success()
        .assert_stderr_contains("wrote 0 games");
}

#[test]
fn invalid_filter_is_a_query_error() {
    let sandbox = Sandbox::new();
    for command in ["index", "convert"] {
        sandbox
            .run(&[command, CLASSICS, "-o", "out.pgn", "--where", "chekc"])
            .assert_exit_code(2)
            .assert_stderr_contains("check");
        for query in ["my_rating > 2000", "wdl = 1"] {
            sandbox
                .run(&[command, CLASSICS, "-o", "out.pgn", "--where", query])
                .assert_exit_code(2)
                .assert_stderr_contains("a filter of inputs has no");
        }
        assert!(!sandbox.resolve_path("out.pgn").exists());
    }
}
