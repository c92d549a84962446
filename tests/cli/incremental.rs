//! Incremental `aixq index` runs, and `aixq remove`.

use std::{fs, io::Write};

use aixq::{
    Index,
    game::{Game, Ply},
    indexer::{IndexWriter, WriteOptions},
};
use flate2::{Compression, write::GzEncoder};

use crate::support::{CommandOutput, Sandbox, encode_pgn, generate_games};

pub fn compress_gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

impl Sandbox {
    /// Writes a file and indexes it.
    pub fn index_file(&self, name: &str, bytes: impl AsRef<[u8]>, flags: &[&str]) -> CommandOutput {
        self.write_file(name, bytes);
        self.run(&[&["index", name], flags].concat())
    }

    /// Reads the plies of every game in `games.aixq`.
    pub fn read_indexed_plies(&self) -> aixq::Result<Vec<Vec<Ply>>> {
        let index = Index::open(self.resolve_path("games.aixq"))?;
        (0..index.game_count().unwrap()).map(|game_id| Ok(index.read_game(game_id)?.unwrap().plies)).collect()
    }

    #[track_caller]
    fn assert_index_equals(&self, game_slices: &[&[Game]]) {
        let expected: Vec<_> = game_slices.concat().into_iter().map(|game| game.plies).collect();
        let actual = self.read_indexed_plies().unwrap();
        assert!(
            actual == expected,
            "the {} indexed games differ from the {} expected games",
            actual.len(),
            expected.len()
        );
    }
}

#[test]
fn unchanged_copied_moved_or_compressed_source_is_skipped() {
    let sandbox = Sandbox::new();
    let games = generate_games(1, 30);
    sandbox.write_file("a.pgn", encode_pgn(&games));
    sandbox
        .run(&["index", "a.pgn", "./a.pgn"])
        .assert_success()
        .assert_stderr_contains("added 30 games, 1 source unchanged");
    sandbox
        .index_file("b.pgn", encode_pgn(&games), &[])
        .assert_success()
        .assert_stderr_contains("b.pgn is already indexed, as");
    fs::remove_file(sandbox.resolve_path("a.pgn")).unwrap();
    sandbox.run(&["index", "b.pgn"]).assert_success().assert_stderr_contains("has moved from");
    fs::remove_file(sandbox.resolve_path("b.pgn")).unwrap();
    sandbox
        .index_file("b.pgn.gz", compress_gzip(&encode_pgn(&games)), &[])
        .assert_success()
        .assert_stderr_contains("has moved from")
        .assert_stderr_contains("added 0 games");
    sandbox
        .run_with_stdin(&["index", "-"], encode_pgn(&games))
        .assert_success()
        .assert_stderr_contains("added 0 games");
    sandbox.assert_index_equals(&[&games]);
    sandbox.run(&["remove", "games.aixq", "b.pgn.gz"]).assert_success().assert_stderr_contains("removed 30 games");
}

#[test]
fn appended_source_adds_only_its_new_games() {
    let games = generate_games(1, 30);
    let other_games = generate_games(2, 5);
    let encode_parquet = |games: &[Game]| {
        let mut bytes = Vec::new();
        let scratch = Sandbox::new();
        let level = aixq::source::Target::Aix(aixq::source::Level::Low);
        scratch.write_file("a.pgn", encode_pgn(games));
        aixq::source::convert(
            &[aixq::source::Input::Path(scratch.resolve_path("a.pgn"))],
            level,
            &aixq::source::ConversionOptions::default(),
            &mut bytes,
            |_, _| {},
        )
        .map(|_| bytes)
        .unwrap()
    };
    let games: Vec<_> = games.into_iter().filter(|game| game.start.is_none()).collect();
    let (old, new) = games.split_at(10);
    for (name, before, after) in [
        ("a.pgn", encode_pgn(old), encode_pgn(&games)),
        ("a.pgn.gz", compress_gzip(&encode_pgn(old)), compress_gzip(&encode_pgn(&games))),
        ("a.parquet", encode_parquet(old), encode_parquet(&games)),
    ] {
        let sandbox = Sandbox::new();
        sandbox.index_file(name, before, &[]).assert_success();
        sandbox.index_file("other.pgn", encode_pgn(&other_games), &[]).assert_success();
        sandbox
            .index_file(name, after, &[])
            .assert_success()
            .assert_stderr_contains(&format!("has grown by {} games", new.len()));
        sandbox.assert_index_equals(&[old, &other_games, new]);
        sandbox.run(&["remove", "games.aixq", name]).assert_success();
        sandbox.assert_index_equals(&[&other_games]);
    }
}

#[test]
fn appended_pipe_or_moved_file_is_recognized_by_content() {
    let sandbox = Sandbox::new();
    let games = generate_games(1, 30);
    for count in [10, 10, 20] {
        sandbox.run_with_stdin(&["index", "-"], encode_pgn(&games[..count])).assert_success();
    }
    sandbox.index_file("a.pgn", encode_pgn(&games[..25]), &[]).assert_success().assert_stderr_contains("grown by 5");
    fs::remove_file(sandbox.resolve_path("a.pgn")).unwrap();
    sandbox.index_file("b.pgn", encode_pgn(&games), &[]).assert_success().assert_stderr_contains("grown by 5");
    sandbox.assert_index_equals(&[&games]);
}

#[test]
fn indexing_partial_writes_equals_indexing_once() {
    let games = generate_games(3, 6);
    let text = encode_pgn(&games);
    let mut random = fastrand::Rng::with_seed(3);
    for flags in [&[][..], &["--dedupe"]] {
        let sandbox = Sandbox::new();
        let mut end = encode_pgn(&games[..1]).len();
        while end < text.len() {
            end = text.len().min(end + random.usize(1..text.len() / 25));
            sandbox.index_file("live.pgn", &text[..end], flags).assert_success();
        }
        sandbox.assert_index_equals(&[&games]);
    }
}

#[test]
fn invalid_game_is_reported_once() {
    let sandbox = Sandbox::new();
    let bad = "[Event \"bad\"]\n\n1. e5 *\n\n";
    let good = "[Event \"good\"]\n\n1. e4 *\n\n";
    sandbox.index_file("a.pgn", [good, bad].concat(), &[]).assert_success().assert_stderr_contains("line 7");
    sandbox.index_file("a.pgn", [good, bad, good].concat(), &["--strict"]).assert_success();
    let output = sandbox
        .index_file("a.pgn", [good, bad, good, bad].concat(), &[])
        .assert_success()
        .assert_stderr_contains("line 15");
    assert!(!output.stderr.contains("line 7"));
}

#[test]
fn modified_file_requires_replace_or_keep_both() {
    let weeks = [generate_games(1, 10), generate_games(2, 20), generate_games(3, 5)];
    let sandbox = Sandbox::new();
    sandbox.index_file("week.pgn", encode_pgn(&weeks[0]), &[]).assert_success();
    let mut edited = weeks[0].clone();
    edited[9].headers.text[0] = "Another".into();
    for games in [&weeks[1][..], &weeks[2], &weeks[0][..9], &weeks[0][1..], &edited] {
        sandbox
            .index_file("week.pgn", encode_pgn(games), &[])
            .assert_exit_code(1)
            .assert_stderr_contains("--replace")
            .assert_stderr_contains("--keep-both");
        sandbox.assert_index_equals(&[&weeks[0]]);
    }
    sandbox.index_file("week.pgn", encode_pgn(&weeks[1]), &["--keep-both"]).assert_success();
    sandbox
        .index_file("week.pgn", encode_pgn(&weeks[2]), &["--replace"])
        .assert_success()
        .assert_stderr_contains("5 games in place of 20");
    sandbox.assert_index_equals(&[&weeks[0], &weeks[2]]);
    sandbox.run(&["index", "week.pgn", "--replace", "--keep-both"]).assert_exit_code(2);

    let info = sandbox.run_json(&["info", "games.aixq", "--format", "json"]);
    sandbox.run(&["remove", "games.aixq", info["sources"][0]["id"].as_str().unwrap()]).assert_success();
    sandbox.assert_index_equals(&[&weeks[2]]);
}

#[test]
fn modified_annotation_is_a_change() {
    let sandbox = Sandbox::new();
    sandbox.index_file("a.pgn", "1. e4 $1 {good} (1. d4) {[%clk 0:01:00.1]} *", &[]).assert_success();
    for text in [
        "1. e4 $1 {poor} (1. d4) {[%clk 0:01:00.1]} *",
        "1. e4 $2 {good} (1. d4) {[%clk 0:01:00.1]} *",
        "1. e4 $1 {good} (1. c4) {[%clk 0:01:00.1]} *",
        "1. e4 $1 {good} (1. d4) {[%clk 0:01:00.2]} *",
    ] {
        sandbox.index_file("a.pgn", text, &[]).assert_exit_code(1).assert_stderr_contains("has changed");
    }
}

#[test]
fn source_id_is_unique_among_sources_with_equal_games() {
    let sandbox = Sandbox::new();
    let games = generate_games(1, 10);
    sandbox.index_file("a.pgn", encode_pgn(&games), &[]).assert_success();
    sandbox.index_file("a.pgn.gz", compress_gzip(&encode_pgn(&games)), &[]).assert_success();
    let info = sandbox.run_json(&["info", "games.aixq", "--format", "json"]);
    sandbox.run(&["remove", "games.aixq", info["sources"][1]["id"].as_str().unwrap()]).assert_success();
    sandbox.assert_index_equals(&[&games]);
}

#[test]
fn rotated_file_is_not_treated_as_modified() {
    let sandbox = Sandbox::new();
    let first = generate_games(1, 10);
    let second = generate_games(2, 10);
    sandbox.index_file("weeks/current.pgn", encode_pgn(&first), &[]).assert_success();
    sandbox.write_file("weeks/week1.pgn", encode_pgn(&first));
    sandbox.write_file("weeks/current.pgn", encode_pgn(&second));
    sandbox.run(&["index", "weeks"]).assert_success().assert_stderr_contains("added 10 games");
    sandbox.assert_index_equals(&[&first, &second]);
}

#[test]
fn dedupe_ignores_games_that_are_being_replaced() {
    let sandbox = Sandbox::new();
    let games = generate_games(1, 10);
    let other_games = generate_games(2, 3);
    sandbox.index_file("b.pgn", encode_pgn(&games), &[]).assert_success();
    sandbox.write_file("a.pgn", encode_pgn(&other_games));
    sandbox.write_file("b.pgn", encode_pgn(&games[2..]));
    sandbox.run(&["index", "a.pgn", "b.pgn", "--dedupe", "--replace"]).assert_success();
    sandbox.assert_index_equals(&[&other_games, &games[2..]]);
}

#[test]
fn removal_of_multiple_sources_is_atomic() {
    let sandbox = Sandbox::new();
    let games = generate_games(1, 30);
    for (name, games) in ["club/a.pgn", "club2.pgn", "club/c.pgn"].into_iter().zip(games.chunks(10)) {
        sandbox.index_file(name, encode_pgn(games), &[]).assert_success();
    }
    sandbox
        .run(&["remove", "games.aixq", "club2.pgn", "typo.pgn"])
        .assert_exit_code(1)
        .assert_stderr_contains("has no source typo.pgn");
    sandbox.assert_index_equals(&[&games]);
    fs::remove_dir_all(sandbox.resolve_path("club")).unwrap();
    sandbox.run(&["remove", "games.aixq", "club"]).assert_success().assert_stderr_contains("removed 20 games");
    sandbox.assert_index_equals(&[&games[10..20]]);
    sandbox.run(&["remove", "games.aixq", "club2.pgn"]).assert_success();
    assert_eq!(sandbox.run_stdout(&["search", "games.aixq", "check", "--count"]), "0\n");
    sandbox.run(&["remove", "none.aixq", "club2.pgn"]).assert_exit_code(1).assert_stderr_contains("there is no index");
}

#[test]
fn second_writer_fails_while_the_lock_is_held() {
    let sandbox = Sandbox::with_classics();
    let first = IndexWriter::open(sandbox.resolve_path("games.aixq"), WriteOptions::default()).unwrap();
    sandbox
        .index_file("a.pgn", "1. e4 *", &[])
        .assert_exit_code(1)
        .assert_stderr_contains("another aixq is writing to games.aixq");
    sandbox.run(&["verify", "games.aixq"]).assert_success();
    drop(first);
    sandbox.run(&["index", "a.pgn"]).assert_success();
}

#[test]
fn newer_format_version_is_rejected_and_not_modified() {
    let sandbox = Sandbox::with_classics();
    let manifest = fs::read_to_string(sandbox.resolve_path("games.aixq/manifest")).unwrap();
    let version = format!("aixq index {} ", aixq_index_format::FORMAT_VERSION);
    sandbox.write_file("games.aixq/manifest", manifest.replacen(&version, "aixq index 99 ", 1));
    sandbox.index_file("a.pgn", "1. e4 *", &[]).assert_exit_code(1).assert_stderr_contains("format version 99");
    sandbox.run(&["search", "games.aixq", "mate"]).assert_exit_code(1).assert_stderr_contains("format version 99");
    sandbox.write_file("games.aixq/manifest", manifest);
    sandbox.run(&["verify", "games.aixq"]).assert_success();
}
