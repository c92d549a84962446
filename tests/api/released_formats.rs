//! Backward compatibility: an index in each format opens, verifies, returns correct results, accepts appends and
//! migrates.
//!
//! Each fixture has every part that its format defines. Never regenerate the fixture of a released format. Until format
//! 2 is released, `cargo test --test api regenerate -- --ignored` rewrites `format-2.aixq`.

use std::{
    fs,
    path::{Path, PathBuf},
};

use aixq::{
    Index, Options, Query, SegmentOptions, explorer,
    game::{Annotations, Game, random::RandomGames},
    indexer::{IndexWriter, WriteOptions},
    source::{self, Input, ReadOptions, VecCollector},
};
use aixq_index_format::{FORMAT_VERSION, Manifest};

use crate::writer::{add_and_commit, load_all_games, write_games};

struct Fixture {
    version: u32,
    source_names: &'static [&'static str],
    /// Queries on data that earlier formats lack.
    extra_queries: &'static [&'static str],
}

const FORMAT_1: Fixture = Fixture { version: 1, source_names: &["games.pgn.zst"], extra_queries: &[] };
const FORMAT_2: Fixture = Fixture {
    version: 2,
    source_names: &["games.pgn.zst", "annotated.pgn"],
    extra_queries: &[
        "clock > 10.3 and clock < 10.5",
        "spent > 1.37 and spent < 1.38",
        "spent = 10 and time_increment = 2",
    ],
};

/// Together these queries read every kind of posting list and column.
const QUERIES: [&str; 11] = [
    "fen \"rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1\"",
    "line \"1. e4 e5 2. Nf3\"",
    "N on f3 and check",
    "white plays O-O then promotion",
    "count(Q) = 0 and count(q) = 0 for 4",
    "mate",
    "white_rating > 1500 and result = \"1-0\" and date >= \"1990\"",
    "player ~ \"reti\"",
    "has(tag(\"Annotator\"))",
    "clock < 30",
    "eval > 1",
];

fn get_fixture_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

impl Fixture {
    fn get_index_path(&self) -> PathBuf {
        get_fixture_path(&format!("format-{}.aixq", self.version))
    }

    fn list_inputs(&self) -> Vec<Input> {
        self.source_names.iter().map(|name| Input::Path(get_fixture_path(name))).collect()
    }

    /// Reads the games of the sources, without the data that the format cannot store.
    fn read_source_games(&self) -> Vec<Game> {
        let mut games = Vec::new();
        for input in self.list_inputs() {
            source::read(&input, &ReadOptions::default(), &VecCollector, |run, _| {
                games.extend(run.into_iter().map(|game| Game { offset: None, ..game }));
                Ok::<_, source::Error>(std::ops::ControlFlow::Continue(()))
            })
            .unwrap();
        }
        games.iter_mut().filter(|_| self.version == 1).for_each(|game| game.annotations = Annotations::default());
        games
    }

    fn copy_index(&self, target: &Path) {
        for entry in fs::read_dir(self.get_index_path()).unwrap().map(Result::unwrap) {
            fs::copy(entry.path(), target.join(entry.file_name())).unwrap();
        }
    }
}

fn assert_index_equals(path: &Path, games: &[Game], fixture: &Fixture) {
    let index = Index::open(path).unwrap().with_cache_size(0);
    let reference_index =
        Index::from_games(games, SegmentOptions { build_posting_lists: false, ..SegmentOptions::default() }).unwrap();
    index.verify_checksums(&Options::default()).unwrap();
    assert!(load_all_games(&index).unwrap() == games);
    for query_text in QUERIES.iter().chain(fixture.extra_queries) {
        let query = Query::parse(query_text).unwrap();
        let expected_hits = reference_index.search(&query).hits().unwrap();
        assert!(!expected_hits.is_empty(), "{query_text}");
        assert_eq!(index.search(&query).count().unwrap(), expected_hits.len() as u64, "{query_text}");
        assert_eq!(index.search(&query).hits().unwrap(), expected_hits, "{query_text}");
    }
    crate::intervals::compare_with_replay(&index, games, 40);
    let explore_start_position = |index: &Index| {
        serde_json::to_value(index.explore(&explorer::Request::parse("").unwrap(), &Options::default()).unwrap())
    };
    assert_eq!(explore_start_position(&index).unwrap(), explore_start_position(&reference_index).unwrap());
}

#[test]
fn each_format_opens_and_accepts_appends() {
    for fixture in [FORMAT_1, FORMAT_2] {
        let mut games = fixture.read_source_games();
        assert_index_equals(&fixture.get_index_path(), &games, &fixture);
        assert_eq!(Index::open(fixture.get_index_path()).unwrap().get_info().unwrap().format_version, fixture.version);

        let copy = tempfile::tempdir().unwrap();
        fixture.copy_index(copy.path());
        assert_eq!(add_and_commit(copy.path(), &fixture.list_inputs(), &WriteOptions::default()).added_count(), 0);
        assert_index_equals(copy.path(), &games, &fixture);

        // Few enough games that the new segment is not merged with the old ones.
        let new_games: Vec<_> = RandomGames::new(99).take(2).collect();
        let directory = tempfile::tempdir().unwrap();
        add_and_commit(
            copy.path(),
            &write_games(&directory.path().join("more.pgn"), &new_games),
            &WriteOptions::default(),
        );
        games.extend(new_games);
        assert_index_equals(copy.path(), &games, &fixture);
    }
}

#[test]
fn each_format_migrates() {
    for fixture in [FORMAT_1, FORMAT_2] {
        let copy = tempfile::tempdir().unwrap();
        fixture.copy_index(copy.path());
        let migrate =
            || IndexWriter::open_existing(&copy, WriteOptions::default()).unwrap().migrate().commit().unwrap();
        assert!(migrate().migrated_segment_count > 0 || fixture.version == FORMAT_VERSION);
        assert_eq!(migrate().migrated_segment_count, 0);
        assert_index_equals(copy.path(), &fixture.read_source_games(), &fixture);
        let info = Index::open(&copy).unwrap().get_info().unwrap();
        assert_eq!(info.format_version, FORMAT_VERSION);
        assert!(info.sources.iter().all(|source| source.lacks_annotations == (fixture.version == 1)));
    }
}

#[test]
#[ignore = "overwrites the fixture"]
fn regenerate_format_2_fixture() {
    assert_eq!(FORMAT_VERSION, FORMAT_2.version);
    let path = FORMAT_2.get_index_path();
    drop(fs::remove_dir_all(&path));
    let segments = SegmentOptions { min_hot_game_count: 5, ..SegmentOptions::default() };
    add_and_commit(&path, &FORMAT_2.list_inputs(), &WriteOptions { segments, ..WriteOptions::default() });
    fs::remove_file(path.join("writer.lock")).unwrap();

    // The fixture must not depend on the directory of the repository.
    let mut manifest = Manifest::read(&path).unwrap();
    let mut sources = manifest.parse_sources(&path).unwrap();
    sources
        .iter_mut()
        .zip(FORMAT_2.source_names)
        .for_each(|(source, name)| source.path = Some(format!("/games/{name}")));
    manifest.set_sources(&sources);
    fs::write(Manifest::build_path(&path), manifest.to_bytes()).unwrap();
}
