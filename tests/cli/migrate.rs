//! `aixq migrate`, and `aixq index` on sources that format 1 indexed.
//!
//! The first release built `format-1-club.aixq` from `club.pgn`. It skipped the games with an illegal move, among them
//! the last one, which is cut off within a move.

use std::{fs, path::Path};

use aixq::{Index, game::TextHeader};
use aixq_index_format::Manifest;

use crate::{incremental::compress_gzip, support::Sandbox};

const FIXTURE_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");
const CLUB_PGN: &str = include_str!("../fixtures/club.pgn");
/// Completes the last game of `club.pgn` and adds another.
const APPENDED_PGN: &str = "3 *\n\n[Event \"new\"]\n\n1. c4 {English} *\n";
const INDEXED_EVENTS: [&str; 3] = ["annotated", "timed", "centipawns"];

/// Creates a sandbox with the fixture as `games.aixq`, and its source as `club.pgn`.
fn create_format_1_sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    for entry in fs::read_dir(Path::new(FIXTURE_DIRECTORY).join("format-1-club.aixq")).unwrap().map(Result::unwrap) {
        sandbox.write_file(&format!("games.aixq/{}", entry.file_name().display()), fs::read(entry.path()).unwrap());
    }
    sandbox.write_file("club.pgn", CLUB_PGN);
    let directory = sandbox.resolve_path("games.aixq");
    let mut manifest = Manifest::read(&directory).unwrap();
    let mut sources = manifest.parse_sources(&directory).unwrap();
    sources[0].path = sandbox.resolve_path("club.pgn").canonicalize().unwrap().to_str().map(str::to_owned);
    manifest.set_sources(&sources);
    sandbox.write_file("games.aixq/manifest", manifest.to_bytes());
    sandbox
}

impl Sandbox {
    fn read_events(&self) -> Vec<String> {
        let index = Index::open(self.resolve_path("games.aixq")).unwrap();
        let read_event =
            |game_id| index.read_game(game_id).unwrap().unwrap().headers.get(TextHeader::Event).unwrap().to_owned();
        (0..index.game_count().unwrap()).map(read_event).collect()
    }

    fn read_format_version(&self) -> serde_json::Value {
        self.run_json(&["info", "games.aixq", "--format", "json"])["format"].take()
    }
}

#[test]
fn migration_needs_no_source_and_is_idempotent() {
    let sandbox = create_format_1_sandbox();
    let export_games = || sandbox.run_stdout(&["search", "games.aixq", "true", "--format", "pgn"]);
    let expected_pgn = export_games();
    fs::remove_file(sandbox.resolve_path("club.pgn")).unwrap();
    assert_eq!(sandbox.read_format_version(), 1);
    sandbox.run(&["migrate", "games.aixq"]).assert_success().assert_stderr_contains("rebuilt 1 segment ");
    assert_eq!(sandbox.read_format_version(), 2);
    assert_eq!(export_games(), expected_pgn);
    sandbox.run(&["migrate", "games.aixq"]).assert_success().assert_stderr_contains("rebuilt 0 segments");
    sandbox.index_file("club.pgn", CLUB_PGN, &[]).assert_success().assert_stderr_contains("annotations are missing");
    sandbox.run(&["migrate", "absent.aixq"]).assert_exit_code(1).assert_stderr_contains("no index");
}

#[test]
fn format_1_segment_keeps_its_berserk_rule_until_migrated() {
    let sandbox = create_format_1_sandbox();
    let count_games = |query| sandbox.run_stdout(&["search", "games.aixq", query, "--count"]);
    assert_eq!(count_games("ply = 2 and spent = 10"), "1\n");
    sandbox.run(&["migrate", "games.aixq"]).assert_success();
    assert_eq!(count_games("ply = 2 and spent = 12"), "1\n");
}

#[test]
fn unchanged_source_is_reread_only_with_replace() {
    let sandbox = create_format_1_sandbox();
    sandbox
        .run(&["index", "club.pgn"])
        .assert_stderr_contains("annotations are missing")
        .assert_stderr_contains("added 0 games");
    assert_eq!(sandbox.read_format_version(), 1);
    let output = sandbox.run(&["index", "club.pgn", "--replace"]).assert_stderr_contains("in place of 3");
    assert!(!output.stderr.contains("missing"));
    assert_eq!(sandbox.read_events(), ["annotated", "illegal", "timed", "centipawns", "incomplete"]);
    assert!(sandbox.run_stdout(&["search", "games.aixq", "true", "--format", "pgn"]).contains("Best by test"));
    sandbox.run(&["index", "club.pgn", "--replace"]).assert_stderr_contains("1 source unchanged");
}

#[test]
fn appended_source_grows_by_its_new_games_only() {
    let sandbox = create_format_1_sandbox();
    let mut text = [CLUB_PGN, APPENDED_PGN].concat();
    sandbox.index_file("club.pgn", &text, &[]).assert_success().assert_stderr_contains("grown by 2 games");
    text += "\n[Event \"newer\"]\n\n1. f4 *\n";
    sandbox
        .index_file("club.pgn", &text, &[])
        .assert_stderr_contains("grown by 1 game")
        .assert_stderr_contains("annotations are missing");
    assert_eq!(sandbox.read_events(), [&INDEXED_EVENTS[..], &["incomplete", "new", "newer"]].concat());
}

#[test]
fn edited_source_is_a_change() {
    let sandbox = create_format_1_sandbox();
    sandbox
        .index_file("club.pgn", CLUB_PGN.replace("timed", "rated"), &[])
        .assert_exit_code(1)
        .assert_stderr_contains("has changed");
    assert_eq!(sandbox.read_events(), INDEXED_EVENTS);
}

#[test]
fn recompressed_source_is_recognized_by_its_games() {
    let sandbox = Sandbox::new();
    for entry in fs::read_dir(Path::new(FIXTURE_DIRECTORY).join("format-1.aixq")).unwrap().map(Result::unwrap) {
        sandbox.write_file(&format!("games.aixq/{}", entry.file_name().display()), fs::read(entry.path()).unwrap());
    }
    let mut text = zstd::decode_all(&include_bytes!("../fixtures/games.pgn.zst")[..]).unwrap();
    text.extend(b"\n[Event \"new\"]\n\n1. c4 *\n");
    sandbox
        .index_file("games.pgn.gz", compress_gzip(&text), &[])
        .assert_success()
        .assert_stderr_contains("grown by 1 game");
}

#[test]
fn writer_refuses_an_unknown_feature_that_a_reader_ignores() {
    let sandbox = Sandbox::with_classics();
    let expected_count = sandbox.run_stdout(&["search", "games.aixq", "mate", "--count"]);
    let mut manifest = Manifest::read(&sandbox.resolve_path("games.aixq")).unwrap();
    manifest.segments[0].features = Some(vec!["later".to_owned()].into());
    sandbox.write_file("games.aixq/manifest", manifest.to_bytes());
    assert_eq!(sandbox.run_stdout(&["search", "games.aixq", "mate", "--count"]), expected_count);
    for args in [&["migrate", "games.aixq"][..], &["index", "-"], &["remove", "games.aixq", "-"]] {
        sandbox.run(args).assert_exit_code(1).assert_stderr_contains("has the feature \"later\"");
    }
}
