//! Stored analysis across later changes to the index.

use std::fs;

use aixq::{Index, SegmentOptions};

use super::GAMES;
use crate::support::{Sandbox, encode_pgn, generate_games};

const LOSS_NOTE: &str = "note: removed the engine analysis of";

fn create_analysed_sandbox() -> Sandbox {
    let sandbox = Sandbox::with_mock_engine(GAMES);
    sandbox.run_analyze(&[]).assert_success();
    sandbox
}

#[test]
fn analysis_survives_appends_merges_and_deduplication() {
    let sandbox = create_analysed_sandbox();
    sandbox.write_file("other.pgn", encode_pgn(&generate_games(1, 2)));
    sandbox.write_file("copy.pgn", GAMES.replace("Nf6", "Nf6 {A comment}"));
    for args in [
        &["index", "games.pgn"][..],
        &["index", "games.pgn", "--replace"],
        &["index", "other.pgn"],
        &["index", "copy.pgn", "--dedupe"],
        &["migrate", "games.aixq"],
        &["remove", "games.aixq", "other.pgn"],
    ] {
        assert!(!sandbox.run(args).assert_success().stderr.contains(LOSS_NOTE));
        sandbox.assert_analysed(2);
    }
    sandbox.write_file("games.pgn", format!("{GAMES}1. d4 *\n"));
    sandbox.run(&["index", "games.pgn"]).assert_success().assert_stderr_contains("has grown by 1 game");
    sandbox.assert_analysed(2);
}

#[test]
fn replaced_game_with_the_same_moves_keeps_its_analysis() {
    let sandbox = create_analysed_sandbox();
    sandbox.write_file("games.pgn", format!("1. d4 *\n\n{}", GAMES.replace("\"B\"", "\"C\"")));
    assert!(!sandbox.run(&["index", "games.pgn", "--replace"]).assert_success().stderr.contains(LOSS_NOTE));
    sandbox.assert_analysed(2);
    sandbox.write_file("games.pgn", GAMES.replace(" d5", ""));
    sandbox.run(&["index", "games.pgn", "--replace"]).assert_stderr_contains(&format!("{LOSS_NOTE} 1 game;"));
    sandbox.assert_analysed(1);
}

#[test]
fn removed_analysis_is_reported_and_restored_without_a_search() {
    let sandbox = create_analysed_sandbox();
    sandbox.run(&["remove", "games.aixq", "games.pgn"]).assert_stderr_contains(&format!("{LOSS_NOTE} 2 games"));
    sandbox.run(&["index", "games.pgn"]).assert_success();
    sandbox.run_analyze(&[]).assert_stderr_contains("searched 0 positions, reused 11 and updated 2 games");
    sandbox.assert_analysed(2);
}

#[test]
fn patched_segment_equals_a_rebuilt_one() {
    let pgn = String::from_utf8(encode_pgn(&generate_games(5, 30))).unwrap() + GAMES;
    let sandbox = Sandbox::with_mock_engine(&pgn);
    let original_games = sandbox.read_games();
    sandbox.run_analyze(&["game >= 30"]).assert_success();
    let games = sandbox.read_games();
    assert_eq!(games[..30], original_games[..30]);
    assert!(!sandbox.resolve_path("games.aixq/00000000.segment").exists());

    let patched = Index::open(sandbox.resolve_path("games.aixq")).unwrap();
    let rebuilt = Index::from_games(&games, SegmentOptions::default()).unwrap();
    for text in ["eval < 0", "depth = 7", "spent > 1", "white ~ \"B\"", "plays Qh4#", "N on f3", "line \"1. f3\""] {
        let query = text.parse().unwrap();
        let expected_hits = rebuilt.search(&query).hits().unwrap();
        assert!(!expected_hits.is_empty() && patched.search(&query).hits().unwrap() == expected_hits, "{text}");
    }
}

#[test]
fn format_1_index_is_analysed() {
    let fixtures = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");
    let sandbox = Sandbox::with_mock_engine(&fs::read_to_string(format!("{fixtures}/club.pgn")).unwrap());
    fs::remove_dir_all(sandbox.resolve_path("games.aixq")).unwrap();
    for name in ["manifest", "00000000.segment"] {
        let bytes = fs::read(format!("{fixtures}/format-1-club.aixq/{name}")).unwrap();
        sandbox.write_file(&format!("games.aixq/{name}"), bytes);
    }
    let list_plies = || Vec::from_iter(sandbox.read_games().into_iter().map(|game| game.plies));
    let expected_plies = list_plies();
    sandbox.run_analyze(&["game = 0", "--overwrite"]).assert_success();
    sandbox.assert_analysed(1);
    assert_eq!(list_plies(), expected_plies);
}
