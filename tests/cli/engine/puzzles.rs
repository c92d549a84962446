//! The solutions that `aixq puzzles` accepts, and its output formats.

use serde_json::{Value, json};

use super::MOCK_ENGINE;
use crate::support::{CLASSICS, CommandOutput, Sandbox};

/// After `1... Qa8`, White misses a knight fork.
const FORK_GAME: &str = "[White \"A \\\"B\\\"; C\"]\n[Black \"Other\"]\n[Site \"https://lichess.org/abcdefgh\"]\n\
                         [FEN \"q3k3/7p/8/1N6/8/8/7P/4K3 w - - 0 1\"]\n\n1. h3 h6 2. h4 1-0\n";
const FORK_POSITION: &str = "q3k3/8/7p/1N6/8/7P/8/4K3 w - -";

/// Sets the scores of the two best moves at the start and at the end of the fork.
fn create_fork_sandbox([first_scores, last_scores]: [[&str; 2]; 2]) -> Sandbox {
    let sandbox = Sandbox::with_mock_engine(FORK_GAME);
    let format_reply = |(position, scores, [best_move, second_move]): (&str, [&str; 2], [&str; 2])| {
        format!(
            "{position}|info depth 9 multipv 1 score {} pv {best_move}\n\
             {position}|info depth 9 multipv 2 score {} pv {second_move}\n{position}|bestmove {best_move}\n",
            scores[0], scores[1]
        )
    };
    let replies = [
        (FORK_POSITION, first_scores, ["b5c7", "h3h4"]),
        ("q3k3/2N5/7p/8/8/7P/8/4K3 b - -", ["cp -300"; 2], ["e8d7", "e8e7"]),
        ("q7/2Nk4/7p/8/8/7P/8/4K3 w - -", last_scores, ["c7a8", "h3h4"]),
        ("N7/3k4/7p/8/8/7P/8/4K3 b - -", ["cp -300"; 2], ["d7c6", "h6h5"]),
        ("N7/8/2k4p/8/8/7P/8/4K3 w - -", ["cp 300"; 2], ["e1e2", "h3h4"]),
    ];
    sandbox.write_file("replies", String::from_iter(replies.map(format_reply)));
    sandbox
}

const UNIQUE: [&str; 2] = ["cp 300", "cp -500"];

impl Sandbox {
    fn run_puzzles(&self, args: &[&str]) -> CommandOutput {
        self.run(&[&["puzzles", "games.aixq", "--engine", MOCK_ENGINE], args].concat())
    }
}

fn parse_puzzles(output: CommandOutput) -> Vec<Value> {
    output.assert_success().stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn solution_ends_with_the_last_unique_winning_move() {
    for (scores, expected) in [
        ([UNIQUE, UNIQUE], Some(json!(["Nc7+", "Kd7", "Nxa8"]))),
        ([UNIQUE, ["cp 300", "cp 250"]], Some(json!(["Nc7+"]))),
        ([["cp 300", "cp -100"], UNIQUE], None),
        ([["cp 199", "mate -1"], UNIQUE], None),
        ([UNIQUE, ["cp 0", "cp -900"]], None),
        ([["mate 3", "cp 0"], ["mate 2", "mate 4"]], None),
    ] {
        let puzzles = parse_puzzles(create_fork_sandbox(scores).run_puzzles(&["ply = 2", "--format", "jsonl"]));
        assert_eq!(puzzles.first().map(|puzzle| &puzzle["solution"]), expected.as_ref(), "{scores:?}");
    }
}

#[test]
fn blunders_of_a_player_are_that_players_puzzles() {
    let sandbox = create_fork_sandbox([UNIQUE; 2]);
    sandbox.write_file("games.pgn", FORK_GAME.replace("h6 2. h4", "h6 {[%eval 3.0]} 2. h4 {[%eval -5.0]}"));
    sandbox.run(&["index", "games.pgn", "--replace"]).assert_success();
    for (player, expected_count) in [("A", 1), ("Other", 0)] {
        let puzzles = parse_puzzles(sandbox.run_puzzles(&["blunder", "--as", player, "--format", "jsonl"]));
        assert_eq!(Vec::from_iter(puzzles.iter().map(|puzzle| &puzzle["move"])), vec![&json!("h4"); expected_count]);
    }
}

#[test]
fn each_format_has_the_solution_and_its_source() {
    let sandbox = create_fork_sandbox([UNIQUE; 2]);
    let write_puzzles =
        |args: &[&str]| sandbox.run_puzzles(&[&["ply = 2 next end"], args].concat()).assert_success().stdout;
    let pgn = write_puzzles(&[]);
    let movetext = format!("[FEN \"{FORK_POSITION} 0 2\"]\n\n2. Nc7+ Kd7 3. Nxa8 *\n");
    for expected in
        ["[Themes \"advantage endgame fork short\"]", "[GameMove \"h4\"]", "[GameResult \"1-0\"]", &movetext]
    {
        assert!(pgn.contains(expected), "{pgn}");
    }
    assert_eq!(
        write_puzzles(&["--format", "epd"]),
        format!(
            "{FORK_POSITION} bm Nc7+; c0 \"A 'B', C - Other, 1-0\"; c1 \"advantage endgame fork short\"; ce 300; fmvn 2; hmvc 0; \
             id \"0-2\"; pv Nc7+ Kd7 Nxa8; sm h4;\n"
        )
    );
    assert_eq!(
        write_puzzles(&["--format", "csv"]),
        "PuzzleId,FEN,Moves,Rating,RatingDeviation,Popularity,NbPlays,Themes,GameUrl,OpeningTags\n\
         0-2,q3k3/7p/8/1N6/8/7P/8/4K3 b - - 0 1,h7h6 b5c7 e8d7 c7a8,,,,,advantage endgame fork short,\
         https://lichess.org/abcdefgh#2,\n"
    );
    sandbox.run_puzzles(&["true", "-o", "out.parquet"]).assert_exit_code(2).assert_stderr_contains("only as PGN");
}

#[test]
fn limit_counts_distinct_puzzles_and_a_failure_keeps_them() {
    let build_game =
        |file: char, rank: &str| format!("[FEN \"6k1/5ppp/8/8/8/8/8/{rank} w - - 0 1\"]\n\n1. R{file}8# 1-0\n\n");
    let sandbox = Sandbox::with_mock_engine(
        &[build_game('a', "R5K1"), build_game('a', "R5K1"), build_game('b', "1R4K1")].concat(),
    );
    let format_reply = |(file, rank): (char, &str)| {
        let position = format!("6k1/5ppp/8/8/8/8/8/{rank} w - -");
        format!(
            "{position}|info multipv 1 score mate 1 pv {file}1{file}8\n{position}|info multipv 2 score cp 90 pv g1g2\n\
             {position}|bestmove {file}1{file}8\n"
        )
    };
    sandbox.write_file("replies", [('a', "R5K1"), ('b', "1R4K1")].map(format_reply).concat());
    for (limit, expected_game_ids) in [("1", &[0][..]), ("2", &[0, 2])] {
        let puzzles = parse_puzzles(sandbox.run_puzzles(&["mate", "--format", "jsonl", "--limit", limit]));
        assert_eq!(Vec::from_iter(puzzles.iter().map(|puzzle| puzzle["game"].as_u64().unwrap())), expected_game_ids);
        assert_eq!(puzzles[0]["themes"], json!(["backRankMate", "endgame", "mate", "mateIn1", "oneMove"]));
    }
    sandbox.run_puzzles(&["mate", "--format", "csv"]).assert_stderr_contains("left out 2 puzzles at the start");

    sandbox.write_file("fault", "crash 1\n");
    sandbox.run_puzzles(&["mate", "--threads", "1", "-o", "out.epd"]).assert_exit_code(1);
    assert_eq!(std::fs::read_to_string(sandbox.resolve_path("out.epd")).unwrap().lines().count(), 1);
}

#[test]
#[ignore = "needs `stockfish` in PATH"]
fn stockfish_finds_the_mate_in_two() {
    let query = "black ~ \"Saint Brie\" and white plays Bxf7+";
    let args = ["puzzles", CLASSICS, query, "--engine", "stockfish", "--depth", "10", "--format", "jsonl"];
    assert_eq!(parse_puzzles(Sandbox::new().run(&args))[0]["solution"], json!(["Bxf7+", "Ke7", "Nd5#"]));
}
