//! `aixq tree` and `aixq repertoire`.

use std::fs;

use serde_json::{Value, json};

use crate::support::Sandbox;

pub const GAMES: &str = r#"
[White "Ann"] [Black "Bo"] [WhiteElo "2000"] [Date "2020.03.04"] [Result "1-0"] 1. e4 e5 2. Nf3 Nc6 3. Bb5 1-0
[White "=Cy"] [Black "Ann"] [Result "0-1"] 1. e4 c5 2. Nf3 d6 0-1
[White "Bo"] [Black "Ann"] [Result "1/2-1/2"] 1. Nf3 Nc6 2. e4 e5 3. Bc4 1/2-1/2
"#;

fn create_sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_file("games.pgn", GAMES);
    sandbox.write_file("white.pgn", "1. e4 e5 2. Nf3 *\n");
    sandbox.run(&["index", "games.pgn"]).assert_success();
    sandbox
}

fn run_json_lines(sandbox: &Sandbox, args: &[&str]) -> Vec<Value> {
    let output = sandbox.run_stdout(&[args, &["--format", "jsonl"]].concat());
    output.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn tree_is_written_in_every_format() {
    let sandbox = create_sandbox();
    let rows = run_json_lines(&sandbox, &["tree", "games.aixq", "e4", "--depth", "2"]);
    assert_eq!(rows, run_json_lines(&sandbox, &["tree", "games.pgn", "1. e4", "--depth", "2"]));
    let row = rows.iter().find(|row| row["line"] == "1. e4 e5").unwrap();
    let expected_row = json!({
        "line": "1. e4 e5", "depth": 1, "move": "e5", "uci": "e7e5",
        "fen": "rnbqkbnr/pppp1ppp/8/4p3/4P3/8/PPPP1PPP/RNBQKBNR w KQkq - 0 2",
        "games": 1, "white": 1, "draws": 0, "black": 0, "score": 1.0, "share": 0.5, "average_rating": null,
        "eco": "C20", "opening_name": "King's Pawn Game", "last_date": "2020-03-04",
        "transposition": false, "transposes_to": null, "model_games": [],
    });
    assert_eq!(*row, expected_row);

    let table = sandbox.run_stdout(&["tree", "games.aixq", "--as", "Ann", "--color", "black", "--model-games", "1"]);
    let words = table.split_whitespace().collect::<Vec<_>>().join(" ");
    for text in ["2 games, 8 moves", "wins draws losses", "1... c5 1 100% 100% 0% 0% █", "game 2: Bo - Ann, 1/2-1/2"]
    {
        assert!(words.contains(text), "expected {text:?} in {table}");
    }
    assert!(sandbox.run_stdout(&["tree", "games.aixq"]).contains("transposes to 1. "));

    for file in ["tree.csv", "tree.pgn", "tree.parquet"] {
        sandbox.run(&["tree", "games.aixq", "--depth", "5", "-o", file]).assert_success();
    }
    let csv = fs::read_to_string(sandbox.resolve_path("tree.csv")).unwrap();
    let mut column_names = Vec::from_iter(csv.lines().next().unwrap().split(','));
    column_names.sort_unstable();
    let mut field_names = Vec::from_iter(expected_row.as_object().unwrap().keys());
    field_names.sort_unstable();
    assert_eq!(column_names, field_names);
    // The tree of all games has every move of them.
    let gaps = ["repertoire", "games.aixq", "tree.pgn", "--color", "black"];
    assert_eq!(run_json_lines(&sandbox, &gaps), [Value::Null; 0]);
}

#[test]
fn invalid_tree_options_name_their_flags() {
    let sandbox = create_sandbox();
    for (flags, expected) in [
        (["--depth", "0"], "--depth must be from 1 to 600"),
        (["--min-share", "5"], "--min-share must be a fraction"),
        (["--own-moves", "1"], "--own-moves requires --color"),
        (["--model-games", "11"], "--model-games must be at most 10"),
        (["--limit", "3"], "--limit of 3 moves"),
    ] {
        sandbox
            .run(&[&["tree", "games.aixq"], &flags[..]].concat())
            .assert_exit_code(2)
            .assert_stderr_contains(expected);
    }
}

#[test]
fn repertoire_reports_read_any_encoding_and_protect_their_input() {
    let sandbox = create_sandbox();
    let text = "\u{feff}{Réti}\r\n1. e4 e5 2. Nf3 *\r\n";
    sandbox.write_file("utf16.pgn", Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)));
    sandbox.write_file("latin1.pgn", b"{R\xe9ti} 1. e4 e5 2. Nf3 *");
    for file in ["white.pgn", "utf16.pgn", "latin1.pgn"] {
        let args = ["repertoire", "games.aixq", file, "--color", "white", "--report", "deviations"];
        let rows = run_json_lines(&sandbox, &args);
        let summary =
            Value::from_iter(rows.iter().map(|row| json!([row["ply"], row["cause"], row["move"], row["expected"]])));
        let expected = json!([
            [3, "repertoire_ends", "Nc6", []],
            [1, "opponent_move", "c5", ["e5"]],
            [0, "own_move", "Nf3", ["e4"]]
        ]);
        assert_eq!(summary, expected);
        assert_eq!(run_json_lines(&sandbox, &[&args[..], &["--as", "Ann"]].concat()), rows[..1]);
        assert_eq!(run_json_lines(&sandbox, &[&args[..], &["--skip", "1", "--limit", "1"]].concat()), rows[1..2]);
    }
    let run =
        |flags: &[&str]| sandbox.run(&[&["repertoire", "games.aixq", "white.pgn", "--color", "white"], flags].concat());
    assert!(run(&[]).assert_success().stdout.contains("1. e4 c5"));
    assert!(run(&["--report", "deviations", "--format", "csv"]).assert_success().stdout.contains(",'=Cy,Ann,"));
    run(&["--format", "csv", "-o", "white.pgn"]).assert_exit_code(1).assert_stderr_contains("is the input");
    sandbox.write_file("white.pgn", "1. e4 e5\n2. Ke3 *");
    run(&[]).assert_exit_code(2).assert_stderr_contains("the repertoire, line 2");
}

#[test]
fn every_query_can_use_a_position_set() {
    let sandbox = create_sandbox();
    sandbox.write_file("sicilian.epd", "rnbqkbnr/pp1ppppp/8/2p5/4P3/8/PPPP1PPP/RNBQKBNR w KQkq - id \"B20\";\n");
    let bindings = ["--positions", "book=white.pgn", "--positions", "sicilian=sicilian.epd"];
    let run = |args: &[&str]| sandbox.run(&[args, &bindings].concat());
    for index in ["games.aixq", "games.pgn"] {
        assert_eq!(run(&["search", index, "position in book", "--each", "--count"]).assert_success().stdout, "7\n");
    }
    let groups = run(&["stats", "games.aixq", "ply = 2", "--by", "position in sicilian", "--format", "csv"]);
    assert!(groups.assert_success().stdout.contains("true,1,"));
    let filter = ["--where", "position in sicilian"];
    for (command, expected) in [
        (&["explore", "games.aixq"][..], "1 game,"),
        (&["tree", "games.aixq"], "1 game,"),
        (&["repertoire", "games.aixq", "white.pgn", "--color", "white"], "1.000"),
        (&["novelty", "games.aixq", "white.pgn"], "1... e5"),
        (&["book", "games.aixq", "-o", "book.bin", "--min-rating", "0"], "from 1 game"),
    ] {
        let output = run(&[command, &filter].concat()).assert_success();
        assert!((output.stdout + &output.stderr).contains(expected), "{command:?}");
    }
    run(&["search", "games.aixq", "position in other"]).assert_exit_code(2).assert_stderr_contains("--positions");
    run(&["search", "games.aixq", "true", "-o", "white.pgn"])
        .assert_exit_code(1)
        .assert_stderr_contains("is the input");
    for (binding, expected) in
        [("white.pgn", "NAME=FILE"), ("a=absent.pgn", "absent.pgn"), ("a b=white.pgn", "one word")]
    {
        run(&["search", "games.aixq", "true", "--positions", binding])
            .assert_exit_code(2)
            .assert_stderr_contains(expected);
    }
}

#[test]
fn changed_position_set_is_a_changed_input_filter() {
    let sandbox = create_sandbox();
    let filter = ["--where", "position in book and ply = 2", "--positions", "book=white.pgn"];
    let run = |args: &[&str]| sandbox.run(&[args, &filter].concat());
    assert_eq!(run(&["convert", "games.pgn", "-o", "-"]).assert_success().stdout.matches("[Event").count(), 1);
    let index_args = ["index", "games.pgn", "-o", "selected.aixq"];
    run(&index_args).assert_success().assert_stderr_contains("filtered out 2 games");
    run(&index_args).assert_success().assert_stderr_contains("unchanged");
    sandbox.write_file("white.pgn", "1. e4 c5 2. Nf3 *");
    run(&index_args).assert_exit_code(1).assert_stderr_contains("filter");
}
