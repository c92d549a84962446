//! What `aixq analyze` sends to an engine and stores in the index.

use aixq::Index;
use serde_json::{Value, json};

use super::{GAMES, MOCK_ENGINE};
use crate::support::{CLASSICS, CommandOutput, Sandbox};

#[test]
fn each_distinct_position_is_searched_once() {
    let sandbox = Sandbox::with_mock_engine(GAMES);
    let snapshot = Index::open(sandbox.resolve_path("games.aixq")).unwrap();
    sandbox
        .run_analyze(&["--threads", "3", "--depth", "7", "--option", "hash=4"])
        .assert_success()
        .assert_stderr_contains("searched 8 positions, reused 3 and updated 2 games");
    sandbox.assert_analysed(2);
    assert_eq!(sandbox.list_commands("go"), ["go depth 7"; 8]);
    assert_eq!(sandbox.list_commands("setoption name Hash")[0], "setoption name Hash value 4");
    assert_eq!(sandbox.list_moments("has(loss) and has(accuracy) and depth = 7"), "0:1 0:2 0:3 0:4 0:5 1:1 1:2");

    assert!(snapshot.read_game(0).unwrap().unwrap().evaluations.is_empty());
    assert!(!snapshot.refreshed().unwrap().read_game(0).unwrap().unwrap().evaluations.is_empty());
    sandbox.run_analyze(&["--nodes", "5"]).assert_stderr_contains("searched 0 positions, reused 0 and updated 0 games");
}

#[test]
fn query_selects_games_or_moments() {
    let sandbox = Sandbox::with_mock_engine(GAMES);
    sandbox.run_analyze(&["white plays Ng1", "--each"]).assert_success();
    assert_eq!(sandbox.list_moments("has(eval)"), "0:2 0:3");
    assert_eq!(sandbox.list_moments("has(loss)"), "0:2");
    assert_eq!(sandbox.list_commands("go"), ["go nodes 100000"; 2]);
    sandbox.run_analyze(&["white ~ \"A\"", "--movetime", "5"]).assert_success();
    sandbox.assert_analysed(1);
}

#[test]
fn best_move_is_a_condition_and_a_key() {
    let sandbox = Sandbox::with_mock_engine("1. a3 e5 *\n\n1. d4 *\n\n[FEN \"7k/8/8/8/8/8/8/N1N4K w - - 0 1\"]\n\n*\n");
    for args in [&["best_move"][..], &["true", "--show", "best_move"]] {
        let output = sandbox.run(&[&["search", "games.aixq"], args].concat());
        output.assert_exit_code(2).assert_stderr_contains("these games have no best moves");
    }
    sandbox.run_analyze(&["game != 1"]).assert_success();
    assert_eq!(sandbox.list_moments("best_move"), "0:0");
    assert_eq!(sandbox.list_moments("has(best_move) and not best_move"), "0:1");
    assert_eq!(sandbox.list_moments("start and never(best_move)"), "");
    assert_eq!(sandbox.list_moments("let best_move = plays d4; best_move"), "1:0");

    let read_column = |args: &[&str], name: &str| {
        let lines = sandbox.run_stdout(&[args, &["--each", "--format", "jsonl"]].concat());
        Value::from_iter(lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()[name].take()))
    };
    let best_moves = read_column(&["search", "games.aixq", "true", "--show", "best_move"], "best_move");
    assert_eq!(best_moves, json!(["a3", "a6", "b3", null, null, "Nc2"]));
    assert_eq!(read_column(&["stats", "games.aixq", "true", "--rate", "best_move"], "rate(best_move)"), json!([0.5]));
}

#[test]
fn recorded_evaluations_are_overwritten_only_on_request() {
    let sandbox = Sandbox::with_mock_engine("1. e4 {[%eval 3.00,30] Strong} e5 *");
    let export_pgn = || sandbox.run_stdout(&["search", "games.aixq", "end", "--format", "pgn"]);
    sandbox.run_analyze(&[]).assert_success();
    assert!(export_pgn().contains("e4 {[%eval 3.00,30] Strong} 1... e5 {[%eval 0.29,7] match}"), "{}", export_pgn());
    sandbox.run_analyze(&["--overwrite"]).assert_success();
    sandbox.assert_analysed(1);
    assert!(export_pgn().contains("e4 {Strong} {[%eval -0.20,7]}"), "{}", export_pgn());
}

#[test]
fn terminal_and_impossible_positions_are_not_searched() {
    let pgn = "[FEN \"7k/8/5K2/6Q1/8/8/8/8 w - - 0 1\"]\n\n1. Qg6 1/2-1/2\n\n\
               [FEN \"7k/8/8/8/8/8/PPPPPPPP/NNN4K w - - 0 1\"]\n\n1. a3 *\n";
    let sandbox = Sandbox::with_mock_engine(pgn);
    sandbox.run_analyze(&[]).assert_success().assert_stderr_contains("skipped 2 positions");
    assert_eq!(sandbox.list_commands("go").len(), 1);
    assert_eq!(sandbox.list_moments("has(eval)"), sandbox.list_moments("stalemate and eval = 0"));
    assert_eq!(sandbox.list_moments("has(eval)"), "0:1");
}

#[test]
fn chess960_option_follows_the_castling_rights() {
    let sandbox = Sandbox::with_mock_engine("[FEN \"6k1/8/8/8/8/8/8/1R4K1 w Q - 0 1\"]\n\n1. O-O-O Kg7 *\n");
    sandbox.run_analyze(&["--threads", "1"]).assert_success();
    sandbox.assert_analysed(1);
    let expected = ["true", "false"].map(|value| format!("setoption name UCI_Chess960 value {value}"));
    assert_eq!(sandbox.list_commands("setoption name UCI_Chess960"), expected);
}

#[test]
fn halfmove_clock_is_sent_near_the_fifty_move_rule() {
    let sandbox = Sandbox::with_mock_engine("[FEN \"6k1/8/8/8/8/8/8/1R4K1 w - - 59 70\"]\n\n70. Ra1 *\n");
    sandbox.run_analyze(&["--threads", "1"]).assert_success();
    let commands = sandbox.list_commands("position");
    assert!(commands[0].ends_with("w - - 0 1") && commands[1].ends_with("b - - 60 61"), "{commands:?}");
}

#[test]
fn invalid_arguments_are_usage_errors() {
    let sandbox = Sandbox::with_mock_engine(GAMES);
    for (args, message) in [
        (&["--option", "Hush=1"][..], "has no option \"Hush\"; its options are [\"Hash\", "),
        (&["--option", "Hash=65"], "expects an integer from 1 to 64 for the option \"Hash\", found \"65\""),
        (&["--option", "MultiPV=2"], "is set automatically"),
        (&["--timeout", "0"], "--timeout must be a positive number"),
        (&["--nodes", "0"], "--nodes"),
        (&["--variations"], "only main lines"),
        (&["blunder"], "these games have no evaluations"),
    ] {
        sandbox.run_analyze(args).assert_exit_code(2).assert_stderr_contains(message);
    }
    let args = ["analyze", CLASSICS, "--engine", MOCK_ENGINE];
    sandbox.run(&args).assert_exit_code(2).assert_stderr_contains("index the games first");
    sandbox.assert_analysed(0);
}

#[test]
#[ignore = "needs `stockfish` in PATH"]
fn documented_examples_succeed_with_stockfish() {
    let sandbox = Sandbox::new();
    sandbox.write_file("sample/classics.pgn", std::fs::read(CLASSICS).unwrap());
    let example = include_str!("../../../docs/engine.md").split("```").nth(1).unwrap().strip_prefix("sh").unwrap();
    let script = format!("aixq() {{ \"$0\" \"$@\"; }}{example}");
    let mut shell = std::process::Command::new("sh");
    shell.args(["-ec", &script, env!("CARGO_BIN_EXE_aixq")]).current_dir(sandbox.resolve_path(""));
    CommandOutput::from(shell.output().unwrap()).assert_success().assert_stderr_contains("found 3 puzzles");
}

#[test]
#[ignore = "needs `stockfish` in PATH"]
fn stockfish_finds_the_blunder_and_the_mate() {
    let pgn = format!("{GAMES}[FEN \"1r4k1/8/8/8/8/8/5PPP/1R4K1 w Qq - 0 1\"]\n\n1. O-O-O Rb7 *\n");
    let sandbox = Sandbox::with_mock_engine(&pgn);
    sandbox.run(&["analyze", "games.aixq", "--engine", "stockfish", "--depth", "8"]).assert_success();
    assert_eq!(sandbox.list_moments("blunder and game < 2"), "1:2");
    assert_eq!(sandbox.list_moments("mate_in = -1"), "1:3");
    assert_eq!(sandbox.list_moments("game = 2 and has(eval)"), "2:1 2:2");
}
