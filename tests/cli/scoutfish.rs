//! `aixq scoutfish`.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::Sandbox;

const FIRST_GAME: &str = "[Event \"a\"]\n\n1. e4 e5 2. Nf3 Nc6 3. Bc4 Nf6 4. O-O 1-0\n";
const SECOND_GAME: &str = "\n[Event \"b\"]\n\n1. d4 d5 2. Nf3 Nf6 0-1\n";
const KNIGHT_QUERY: &str = r#"{"white-move": "Nf3"}"#;

fn create_sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_file("games.pgn", [FIRST_GAME, SECOND_GAME].concat());
    sandbox
}

/// Sends `commands` on stdin and returns the JSON responses.
fn run_session(sandbox: &Sandbox, commands: &[&str]) -> Vec<Value> {
    let output = sandbox.run_with_stdin(&["scoutfish"], commands.join("\r\n")).assert_success();
    serde_json::Deserializer::from_str(&output.stdout).into_iter().map(Result::unwrap).collect()
}

fn find_matches(sandbox: &Sandbox, database: &str, query: &str) -> Value {
    let response = sandbox.run_json(&["scoutfish", "scout", database, query]);
    assert_eq!(response["match count"], response["matches"].as_array().unwrap().len());
    response["matches"].clone()
}

#[test]
fn matches_have_an_offset_and_a_ply_for_each_step() {
    let sandbox = create_sandbox();
    let make_response = sandbox.run_json(&["scoutfish", "make", "games.pgn"]);
    assert_eq!(
        json!([make_response["Games"], make_response["Moves"], make_response["DB file"]]),
        json!([2, 11, "games.scout"])
    );
    assert!(sandbox.resolve_path("games.scout").is_file());
    let sequence_query =
        r#"{"sequence": [{"white-move": "e4"}, {"streak": [{"black-move": "Nf6"}, {"white-move": "O-O"}]}]}"#;
    for (query, expected) in [
        (KNIGHT_QUERY, json!([{"ofs": 0, "ply": [2]}, {"ofs": FIRST_GAME.len(), "ply": [2]}])),
        (sequence_query, json!([{"ofs": 0, "ply": [0, 5, 6]}])),
        (r#"{"pass": "", "skip": 1, "limit": 5}"#, json!([{"ofs": FIRST_GAME.len(), "ply": [0]}])),
        (r#"{"pass": "", "skip": 9}"#, json!([])),
        (r#"{"streak": [{"white-move": "e4"}, {"white-move": "Nf3"}]}"#, json!([])),
        (r#"{"white-move": "e4", "stm": "black"}"#, json!([])),
    ] {
        assert_eq!(find_matches(&sandbox, "games.scout", query), expected, "{query}");
    }
}

#[test]
fn make_reindexes_a_modified_file_and_accepts_an_offset() {
    let sandbox = create_sandbox();
    run_session(&sandbox, &["make games.pgn"]);
    sandbox.write_file("games.pgn", SECOND_GAME);
    sandbox.write_file("games.txt", FIRST_GAME);
    sandbox.write_file("my games.pgn", FIRST_GAME);
    let scout = format!("scout games.scout {KNIGHT_QUERY}");
    let responses =
        run_session(&sandbox, &[&scout, "make games.pgn 1000", &scout, "make games.txt", "make my games.pgn"]);
    assert_eq!(
        (&responses[0]["match count"], &responses[2]["matches"]),
        (&json!(2), &json!([{"ofs": 1000, "ply": [2]}]))
    );
    assert_eq!(responses[3]["Games"], 1);
    assert_eq!(find_matches(&sandbox, "my games.scout", KNIGHT_QUERY), json!([{"ofs": 0, "ply": [2]}]));
}

#[test]
fn native_scoutfish_database_falls_back_to_its_pgn_and_is_not_modified() {
    let sandbox = create_sandbox();
    sandbox.write_file("games.scout", [0, 0, 0, 0, 0xff]);
    assert_eq!(find_matches(&sandbox, "games.scout", KNIGHT_QUERY).as_array().unwrap().len(), 2);
    assert_eq!(std::fs::read(sandbox.resolve_path("games.scout")).unwrap(), [0, 0, 0, 0, 0xff]);
}

#[test]
fn non_pgn_games_are_identified_by_game_id() {
    let parquet = concat!(env!("CARGO_MANIFEST_DIR"), "/sample/classics.parquet");
    let actual = find_matches(&Sandbox::new(), parquet, r#"{"pass": "", "skip": 3, "limit": 1}"#);
    assert_eq!(actual, json!([{"ofs": null, "game": 3, "ply": [0]}]));
}

#[test]
fn invalid_command_returns_an_error_and_the_session_continues() {
    let sandbox = create_sandbox();
    let oversized_command = format!("scout games.pgn {{{}}}", " ".repeat(aixq::scoutfish::MAX_LINE_BYTES));
    let invalid_commands = [
        (r#"scout games.pgn {"stm": "balck"}"#, "black"),
        (r#"scout games.pgn {"stm": "#, "JSON"),
        (r#"scout none.scout {"pass": ""}"#, "none.scout"),
        ("scout games.pgn", "query"),
        ("make none.pgn", "none.pgn"),
        ("make", "PGN"),
        ("setoption name Threads value 0", "1 to 128"),
        (&oversized_command, "bytes"),
    ];
    let commands =
        [&invalid_commands.map(|(command, _)| command)[..], &["make games.pgn", "quit", "make games.pgn"]].concat();
    let responses = run_session(&sandbox, &commands);
    for ((_, cause), response) in invalid_commands.iter().zip(&responses) {
        assert!(response["error"].as_str().unwrap().contains(cause), "{response}");
    }
    assert_eq!((responses.len(), &responses[invalid_commands.len()]["Games"]), (invalid_commands.len() + 1, &json!(2)));
    sandbox.run(&["scoutfish", "make", "none.pgn"]).assert_exit_code(1);
}

#[cfg(unix)]
#[test]
fn invoked_as_scoutfish_flushes_each_response() {
    use std::os::unix::process::CommandExt;

    let sandbox = Sandbox::new();
    let mut command = sandbox.build_command(&[]);
    let mut child = command.arg0("./scoutfish").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    for (command, response) in [
        ("setoption name threads value 1\nsetoption name Clear Hash\nisready", "readyok"),
        ("setoption name Colour value red", "No such option: Colour"),
        ("fly away", "Unknown command: fly away"),
    ] {
        writeln!(input, "{command}").unwrap();
        assert_eq!(lines.next().unwrap().unwrap(), response);
    }
    drop(input);
    assert!(child.wait().unwrap().success());
}
