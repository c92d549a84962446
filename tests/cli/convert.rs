//! `aixq convert`.

use std::fs;

use parquet::file::reader::{FileReader, SerializedFileReader};

use crate::support::{CLASSICS, Sandbox};

#[test]
fn documented_commands_round_trip_the_games() {
    let sandbox = Sandbox::new();
    sandbox.write_file("sample/classics.pgn", fs::read(CLASSICS).unwrap());
    for command in include_str!("../../docs/sources.md").lines().filter_map(|line| line.strip_prefix("aixq ")) {
        sandbox.run(&command.split(' ').collect::<Vec<_>>()).assert_success().assert_stderr_contains("wrote 31 games");
    }
    let get_file_size = |name| fs::metadata(sandbox.resolve_path(name)).unwrap().len();
    assert!(get_file_size("small.parquet") < get_file_size("classics.parquet"));
    let expected =
        sandbox.run_with_stdin(&["convert", "-", "-o", "-"], fs::read(CLASSICS).unwrap()).assert_success().stdout;
    assert_eq!(fs::read_to_string(sandbox.resolve_path("classics.pgn")).unwrap(), expected);
}

#[test]
fn skipped_and_truncated_games_are_reported() {
    let sandbox = Sandbox::new();
    sandbox.write_file(
        "a.pgn",
        "1. e4 {[%clk 30:00:00] slow} *\n1. e5 *\n[FEN \"4k3/8/8/8/8/8/8/R3K3 w - -\"]\n1. Ra8+ *",
    );
    let output = sandbox.run(&["convert", "a.pgn", "-o", "a.parquet"]).assert_success();
    let output = output
        .assert_stderr_contains("a.pgn, line 2: \"e5\" is illegal")
        .assert_stderr_contains("a.pgn, line 3: Aix cannot hold");
    output.assert_stderr_contains("wrote 2 games").assert_stderr_contains("skipped 1 game");
}

#[test]
fn failure_preserves_existing_output_and_inputs() {
    let sandbox = Sandbox::new();
    sandbox.write_file("a.pgn", "1. e4 *\n1. e5 *");
    sandbox.write_file("old.parquet", "old");
    sandbox
        .run(&["convert", "a.pgn", "-o", "old.parquet", "--strict"])
        .assert_exit_code(1)
        .assert_stderr_contains("line 2");
    sandbox.run(&["convert", "a.pgn", "-o", "./a.pgn"]).assert_exit_code(1).assert_stderr_contains("is the input");
    sandbox.run(&["convert", "a.pgn", "-o", "a.csv"]).assert_exit_code(2).assert_stderr_contains(".parquet or .pgn");
    sandbox
        .run(&["convert", "a.pgn", "-o", "b.pgn", "--level", "high"])
        .assert_exit_code(2)
        .assert_stderr_contains("--level");
    assert_eq!(fs::read(sandbox.resolve_path("old.parquet")).unwrap(), b"old");
    assert_eq!(fs::read_dir(sandbox.resolve_path("")).unwrap().count(), 2);
}

#[test]
fn match_columns_neither_replace_tags_nor_become_game_data() {
    let sandbox = Sandbox::new();
    sandbox.write_file("a.pgn", "[Balance \"even\"]\n[Game \"7\"]\n[Ply \"many\"]\n\n1. e4 e5 2. Nf3 *");
    let expected = sandbox.run_stdout(&["convert", "a.pgn", "-o", "-"]);
    for [input, output] in [["a.pgn", "a.parquet"], ["a.parquet", "b.parquet"]] {
        sandbox.run(&["search", input, "ply = 2", "--show", "fen", "--show", "balance", "-o", output]).assert_success();
        assert_eq!(sandbox.run_stdout(&["convert", output, "-o", "-"]), expected);
        let file = SerializedFileReader::new(fs::File::open(sandbox.resolve_path(output)).unwrap()).unwrap();
        let fields = file.metadata().file_metadata().schema().get_fields();
        let names = fields.iter().map(|field| field.name()).collect::<Vec<_>>().join(" ");
        assert!(
            names
                .ends_with("Result movedata clocks_white clocks_black evals ply_count other_tags game ply fen balance")
        );
    }
}
