//! `aixq explore`, `aixq book` and `aixq novelty`.

use std::fs;

use serde_json::json;

use crate::support::{CLASSICS, Sandbox, encode_pgn, generate_games};

const GAMES: &str = r#"
[White "Ann"] [Black "Bo"] [WhiteElo "2700"] [BlackElo "2651"] [Date "2020.03.??"] [Result "1-0"]
1. e4 e5 2. Nf3 Nc6 3. Bc4 Bc5 4. O-O Nf6 1-0

[Event "Casual Blitz game"] [Site "https://lichess.org/abcd1234"] [White "Cy"] [WhiteElo "1501"] [TimeControl "15+0"]
[Result "1/2-1/2"]
1. Nf3 Nc6 2. e4 e5 3. Bc4 Bc5 4. O-O d6 1/2-1/2

[Result "0-1"]
1. e4 e5 2. Bc4 Bc5 3. Nf3 Nc6 4. Bxf7+ 0-1

[Result "*"]
1. e4 e5 2. Nf3 Nc6 3. Bc4 Bc5 4. b4 *
"#;

const ITALIAN: &str = "1. e4 e5 2. Nf3 Nc6 3. Bc4 Bc5";

fn create_sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_file("games.pgn", GAMES.replace("Cy", "Cy\u{9b}2J"));
    sandbox.run(&["index", "games.pgn"]).assert_success();
    sandbox
}

#[test]
fn json_matches_the_lichess_explorer_schema() {
    let sandbox = create_sandbox();
    let response = sandbox.run_json(&["explore", "games.aixq", ITALIAN, "--format", "json", "--recent-games", "1"]);
    assert_eq!([&response["white"], &response["draws"], &response["black"]], [1, 1, 1]);
    assert_eq!(response["opening"], json!({"eco": "C50", "name": "Italian Game: Giuoco Piano"}));
    let expected_castling = json!({"uci": "e1h1", "san": "O-O", "averageRating": 2101, "white": 1, "draws": 1, "black": 0,
        "reached": 2, "lastDate": "2020-03", "game": null, "opening": null});
    assert_eq!(response["moves"][0], expected_castling);
    assert_eq!([&response["moves"][1]["san"], &response["moves"][1]["game"]["id"]], ["Bxf7+", "2"]);
    let expected_recent = json!([{"uci": "e1h1", "san": "O-O", "id": "0", "game": 0, "winner": "white", "speed": null, "mode": null,
        "white": {"name": "Ann", "rating": 2700}, "black": {"name": "Bo", "rating": 2651}, "year": 2020, "month": "2020-03"}]);
    assert_eq!(response["recentGames"], expected_recent);
    assert_eq!(
        ["id", "speed", "mode"].map(|name| &response["topGames"][1][name]),
        ["abcd1234", "ultraBullet", "casual"]
    );
}

#[test]
fn table_shows_moves_and_sanitized_games() {
    let table = create_sandbox().run_stdout(&["explore", "games.aixq", "e4", "e5", "Nf3", "Nc6", "Bc4", "Bc5"]);
    let words = table.split_whitespace().collect::<Vec<_>>().join(" ");
    for text in
        ["C50 Italian Game", "3 games, White to move", "O-O 2 67% 2 2020 2101 50% 50% 0% █", "Ann (2700) Bo (2651) 1-0"]
    {
        assert!(words.contains(text), "expected {text:?} in {table}");
    }
    assert!(table.contains("https://lichess.org/abcd1234") && !table.contains('\u{9b}'));
}

#[test]
fn unindexed_file_gives_the_same_output_as_its_index() {
    let sandbox = Sandbox::new();
    sandbox.write_file("many.pgn", encode_pgn(&generate_games(1, 60)).repeat(300));
    sandbox.write_file("mine.pgn", encode_pgn(&generate_games(2, 10)));
    sandbox.run(&["index", "many.pgn"]).assert_success();
    let collect_outputs = |source| {
        let explorer_json = sandbox.run_stdout(&["explore", source, "--format", "json"]);
        sandbox.run(&["book", source, "-o", "book.db", "--min-rating", "1000", "--max-moves", "3"]).assert_success();
        (
            explorer_json,
            sandbox.run_stdout(&["novelty", source, "mine.pgn"]),
            fs::read(sandbox.resolve_path("book.db")).unwrap(),
        )
    };
    assert!(collect_outputs("many.pgn") == collect_outputs("games.aixq"));
}

#[test]
fn errors_quote_the_argument_that_caused_them() {
    let sandbox = create_sandbox();
    sandbox
        .run(&["explore", "games.aixq", "1. e4 e4"])
        .assert_exit_code(2)
        .assert_stderr_contains("`e4` is not a legal move for Black");
    for command in
        [&["explore", "games.aixq"][..], &["book", "games.aixq", "-o", "b.db"], &["novelty", "games.aixq", CLASSICS]]
    {
        sandbox
            .run(&[command, &["--where", "yaer > 2000"]].concat())
            .assert_exit_code(2)
            .assert_stderr_contains("`year`");
        sandbox
            .run(&[command, &["--where", "clock < 5"]].concat())
            .assert_exit_code(2)
            .assert_stderr_contains("no clocks")
            .assert_stderr_contains("clock < 5");
    }
    assert!(!sandbox.resolve_path("b.db").exists());
}

#[test]
fn book_prints_a_summary_and_rejects_invalid_arguments() {
    let sandbox = create_sandbox();
    sandbox
        .run(&["book", "games.aixq", "-o", "a.db"])
        .assert_success()
        .assert_stderr_contains("8 positions and 8 moves from 1 game");
    sandbox
        .run(&["book", "games.aixq", "-o", "b.db", "--min-rating", "2700"])
        .assert_success()
        .assert_stderr_contains("--min-rating 0");
    sandbox
        .run(&["book", "--merge", "a.db", "b.db", "-o", "c.bin", "--timing"])
        .assert_success()
        .assert_stderr_contains("8 moves")
        .assert_stderr_contains("time: ");
    sandbox.run(&["book", "games.aixq", "-o", "a.csv"]).assert_exit_code(2).assert_stderr_contains(".bin");
    sandbox
        .run(&["book", "games.aixq", "-o", "games.aixq/a.db"])
        .assert_exit_code(1)
        .assert_stderr_contains("inside the input");
    sandbox.run(&["book", "a.db", "b.db", "-o", "c.db"]).assert_exit_code(2).assert_stderr_contains("--merge");
    sandbox
        .run(&["book", "--merge", "a.db", "-o", "c.db", "--min-rating", "0"])
        .assert_exit_code(2)
        .assert_stderr_contains("--min-rating");
    for input in ["games.pgn", "missing.db"] {
        sandbox
            .run(&["book", "--merge", "a.db", input, "-o", "c.db"])
            .assert_exit_code(1)
            .assert_stderr_contains(input);
    }
    assert!(!sandbox.resolve_path("c.db").exists() && !sandbox.resolve_path("missing.db").exists());
}

#[test]
fn novelty_reports_the_move_and_its_alternatives() {
    let sandbox = create_sandbox();
    let input_pgn = format!("{ITALIAN} 4. O-O h6 *\n\n[White \"Me\"]\n{ITALIAN} 4. b4 *\n");
    let table = sandbox.run_with_stdin(&["novelty", "games.aixq", "-"], &input_pgn).assert_success().stdout;
    let lines = Vec::from_iter(table.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")));
    assert!(
        lines[1].starts_with("0 ? ? * 4... h6 ") && lines[1].contains("Nf6 (1)") && lines[1].contains("C50"),
        "{table}"
    );
    assert_eq!(lines[2], "1 Me ? * none");

    sandbox.write_file("mine.pgn", format!("{ITALIAN} 4. b4 *"));
    let row =
        sandbox.run_json(&["novelty", "games.aixq", "mine.pgn", "--where", "white = \"Ann\"", "--format", "jsonl"]);
    let novelty = &row["novelty"];
    assert_eq!(json!(["ply", "move_number", "side", "move"].map(|name| &novelty[name])), json!([6, 4, "white", "b4"]));
    assert_eq!(novelty["instead"]["moves"][0]["san"], "O-O");
}
