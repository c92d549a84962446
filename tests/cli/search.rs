//! `aixq search` and `aixq patterns`.

use std::{fs, io::Read, process::Stdio};

use serde_json::{Value, json};

use crate::support::{CLASSICS, CommandOutput, Sandbox, encode_pgn, generate_games};

pub fn parse_jsonl(jsonl: &str) -> Vec<Value> {
    jsonl.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// A game whose player names contain a spreadsheet formula and terminal control characters.
pub const INJECTION_PGN: &str = "[White \"=1+1\"]\n[Black \"a\u{202e}b\u{9b}2J\"]\n[Annotator \"x\"]\n[Result \"0-1\"]\n\n1. f3 e5 2. g4 Qh4# 0-1\n";

#[test]
fn jsonl_row_has_the_match_and_the_headers() {
    let sandbox = Sandbox::new();
    sandbox.write_file("a.pgn", INJECTION_PGN);
    let args = [
        "search",
        "a.pgn",
        "white plays f3 then gives_mate",
        "--format",
        "jsonl",
        "--show",
        "balance + 0.5",
        "--show",
        "fen",
    ];
    let text = sandbox.run_stdout(&args);
    let row = sandbox.run_json(&args);
    let expected = json!({
        "game": 0, "ply": 3, "plies": [0, 3], "move": "Qh4#", "uci": "d8h4", "white": "=1+1", "white_rating": null,
        "fen": "rnbqkbnr/pppp1ppp/8/4p3/6P1/5P2/PPPPP2P/RNBQKBNR b KQkq - 0 2", "result": "0-1", "ply_count": 4,
        "tags": {"Annotator": "x"}, "balance + 0.5": 0.5,
    });
    expected.as_object().unwrap().iter().for_each(|(name, value)| assert_eq!(&row[name], value, "{name}"));
    assert_eq!(text.matches("\"fen\"").count(), 1);
}

#[test]
fn csv_has_the_columns_of_json_and_no_formulas() {
    let sandbox = Sandbox::new();
    sandbox.write_file("a.pgn", [INJECTION_PGN.as_bytes(), b"\n", &encode_pgn(&generate_games(4, 30))].concat());
    let run_search =
        |query, format| sandbox.run_stdout(&["search", "a.pgn", query, "--show", "-ply", "--format", format]);
    let rows = parse_jsonl(&run_search("ply = 2", "jsonl"));
    let text = run_search("ply = 2", "csv");
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let names = reader.headers().unwrap().clone();
    let records = Vec::from_iter(reader.records().map(Result::unwrap));
    assert_eq!(records.len(), rows.len());
    for (record, row) in records.iter().zip(&rows) {
        assert_eq!(record.len(), row.as_object().unwrap().len());
        for (name, field) in names.iter().zip(record) {
            match &row[name.trim_start_matches('\'')] {
                Value::String(text) if text == "=1+1" => assert_eq!(field, "'=1+1"),
                Value::String(text) => assert_eq!(field, text),
                value if value.is_null() || *value == json!({}) => assert_eq!(field, ""),
                value => assert_eq!(field, value.to_string()),
            }
        }
    }
    assert_eq!((names.iter().next_back(), records[0].iter().next_back()), (Some("'-ply"), Some("-2")));
    assert_eq!(run_search("ply = 9000", "csv").lines().count(), 1);
}

#[test]
fn table_sanitizes_names_and_renders_boards_for_few_rows() {
    let sandbox = Sandbox::with_classics();
    sandbox.write_file("a.pgn", INJECTION_PGN);
    let table = sandbox.run_stdout(&["search", "a.pgn", "gives_mate", "--show", "black"]);
    assert!(
        table.contains("2... Qh4#") && table.contains("1  R N B Q K B N R") && !table.contains(['\u{202e}', '\u{9b}']),
        "{table}"
    );
    let table = sandbox.run_stdout(&["search", "games.aixq", "true", "--each"]);
    let count = sandbox.run_stdout(&["search", "games.aixq", "true", "--each", "-c"]);
    assert_eq!(table.lines().count() - 1, count.trim().parse::<usize>().unwrap());
}

#[test]
fn pgn_and_parquet_output_round_trips() {
    let sandbox = Sandbox::new();
    let games = generate_games(5, 60);
    sandbox.write_file("all.pgn", encode_pgn(&games));
    let query = r#"ply = 6 and ever(line "" and start)"#;
    let read_rows = |file: &str, query| {
        let mut rows = parse_jsonl(
            &sandbox.run_stdout(&["search", file, query, "--show", "clock", "--show", "eval", "--format", "jsonl"]),
        );
        // An Aix file stores the headers that a Lichess URL implies, and the games are renumbered.
        rows.iter_mut().for_each(|row| ["game", "tags", "site"].into_iter().for_each(|name| row[name] = Value::Null));
        rows
    };
    for file in ["some.pgn", "some.parquet"] {
        sandbox.run(&["search", "all.pgn", query, "--show", "loss", "--show", "check", "-o", file]).assert_success();
        let expected = read_rows("all.pgn", query);
        assert_eq!(read_rows(file, "ply = 6"), expected, "{file}");
    }
    assert!(fs::read_to_string(sandbox.resolve_path("some.pgn")).unwrap().contains("match, check: false}"));
    assert_eq!(
        parse_jsonl(&sandbox.run_stdout(&["search", "some.parquet", "true", "--format", "jsonl"]))[0]["tags"]["ply"],
        Value::Null
    );
    sandbox.run(&["search", "some.parquet", "true", "-o", "again.parquet"]).assert_success();
    sandbox
        .run(&["search", "all.pgn", "true", "-o", "all.parquet"])
        .assert_success()
        .assert_stderr_contains("from a set-up position");
    sandbox.run(&["search", "all.pgn", "ply = 9000", "-o", "none.parquet"]).assert_success();
}

#[test]
fn output_is_atomic_and_never_overwrites_an_input() {
    let sandbox = Sandbox::with_classics();
    sandbox.write_file("a.pgn", INJECTION_PGN);
    sandbox.write_file("query.txt", "mate");
    fs::hard_link(sandbox.resolve_path("a.pgn"), sandbox.resolve_path("link.pgn")).unwrap();
    sandbox
        .run(&["search", "a.pgn", "mate", "-o", "link.pgn"])
        .assert_exit_code(1)
        .assert_stderr_contains("is the input a.pgn");
    sandbox
        .run(&["search", "games.aixq", "mate", "-o", "games.aixq/../games.aixq/x.csv"])
        .assert_exit_code(1)
        .assert_stderr_contains("inside");
    sandbox
        .run(&["search", "games.aixq", "-f", "query.txt", "-o", "query.txt"])
        .assert_exit_code(1)
        .assert_stderr_contains("is the input");
    sandbox
        .run(&["search", "games.aixq", "eval > 1", "-o", "a.pgn"])
        .assert_exit_code(2)
        .assert_stderr_contains("no evaluations");
    sandbox
        .run(&["search", "games.aixq", "mate", "-o", "a.xlsx"])
        .assert_exit_code(2)
        .assert_stderr_contains("--format");
    sandbox
        .run(&["search", "games.aixq", "mate", "-o", "nowhere/a.csv"])
        .assert_exit_code(1)
        .assert_stderr_contains("nowhere/a.csv");
    assert_eq!(fs::read_to_string(sandbox.resolve_path("a.pgn")).unwrap(), INJECTION_PGN);
    assert_eq!(fs::read_dir(sandbox.resolve_path(".")).unwrap().count(), 4);
}

#[cfg(unix)]
#[test]
fn dev_stdout_appends_to_a_redirected_file() {
    let sandbox = Sandbox::with_classics();
    sandbox.write_file("log", "before\n");
    let log = fs::File::options().append(true).open(sandbox.resolve_path("log")).unwrap();
    let args = ["search", "games.aixq", "start", "--limit", "1", "--format", "ids", "-o", "/dev/stdout"];
    assert!(sandbox.build_command(&args).stdout(log).status().unwrap().success());
    assert_eq!(fs::read_to_string(sandbox.resolve_path("log")).unwrap(), "before\n0\t0\n");
}

#[test]
fn a_query_may_come_from_a_file_or_start_with_a_minus() {
    let sandbox = Sandbox::with_classics();
    let run_count = |args: &[&str]| sandbox.run_stdout(&[&["search", "games.aixq", "--count"], args].concat());
    let expected = run_count(&["balance < -8"]);
    let text = "\u{feff}-- Black is well ahead\r\n-balance > 8\r\n";
    sandbox.write_file("utf8", text);
    sandbox.write_file("utf16", Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)));
    for args in [&["-balance > 8"][..], &[&text[3..]], &["-f", "utf8"], &["-f", "utf16"]] {
        assert_eq!(run_count(args), expected, "{args:?}");
    }
    assert_eq!(
        sandbox.run_with_stdin(&["search", CLASSICS, "-f", "-", "--count"], text).assert_success().stdout,
        expected
    );
    sandbox.run(&["search", "games.aixq", "--cuont", "mate"]).assert_exit_code(2).assert_stderr_contains("--cuont");
    sandbox
        .run(&["stats", "games.aixq", "check", "and", "capture"])
        .assert_exit_code(2)
        .assert_stderr_contains("single quotes");
    sandbox.run(&["search", "games.aixq", "-f", "absent"]).assert_exit_code(2).assert_stderr_contains("absent");
}

#[test]
fn invalid_keys_and_unknown_names_are_reported() {
    let sandbox = Sandbox::with_classics();
    let run_search = |args: &[&str]| sandbox.run(&[&["search", "games.aixq"], args].concat());
    run_search(&["mate", "--sort", "yaer:desc"]).assert_exit_code(2).assert_stderr_contains("did you mean `year`?");
    assert_eq!(
        run_search(&["mate", "--show", "loss", "--format", "csv"])
            .assert_exit_code(2)
            .assert_stderr_contains("cannot read `loss`")
            .stdout,
        ""
    );
    run_search(&["mate", "--sample", "2"]).assert_exit_code(2).assert_stderr_contains("--each");
    run_search(&[r#"player ~ "Morhpy""#]).assert_success().assert_stderr_contains(r#"did you mean "Morphy, Paul"?"#);
    assert_eq!(run_search(&[r#"player ~ "Marshall""#]).assert_success().stderr, "");
    run_search(&["mate", "--explain", "--timing"])
        .assert_success()
        .assert_stderr_contains("games replayed")
        .assert_stderr_contains("time: ");
}

#[test]
fn broken_pipe_exits_without_an_error() {
    let sandbox = Sandbox::new();
    sandbox.write_file("a.pgn", encode_pgn(&generate_games(6, 400)));
    for format in ["table", "ids", "jsonl", "csv", "pgn", "parquet"] {
        let mut command = sandbox.build_command(&["search", "a.pgn", "true", "--each", "--format", format]);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
        assert_eq!(CommandOutput::from(child.wait_with_output().unwrap()).assert_success().stderr, "", "{format}");
    }
}

#[test]
fn patterns_are_listed_with_their_definitions() {
    let sandbox = Sandbox::new();
    let full_list = sandbox.run_stdout(&["patterns"]);
    assert!(
        aixq::grammar::get_named_patterns()
            .iter()
            .all(|pattern| full_list.contains(&format!("  {}: {}", pattern.name, pattern.description)))
    );
    assert!(sandbox.run_stdout(&["patterns", "FORK"]).len() < full_list.len() / 4);
    assert!(sandbox.run_stdout(&["search", "--help"]).contains("Queries, by example"));
}
