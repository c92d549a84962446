//! Materialized queries and the result cache never change an answer, and they do replace replay.

use std::{fs, path::Path};

use aixq::{
    Error, Index, Options, Query, SegmentOptions, explorer,
    game::{Game, random::RandomGames},
    indexer::{Aliases, IndexWriter, WriteOptions},
    source::Input,
};

use crate::random_queries::RandomQueries;
use crate::reference::Replay;
use crate::writer::{add_and_commit, write_games};

const PIN: &str = "flipcolor([nbrq] on pinned)";
const SEQUENCE: &str = "flipcolor([nbrq] on pinned then within 3 white_to_move and capture)";

fn create_options() -> WriteOptions {
    WriteOptions { segments: SegmentOptions { max_game_count: 70, ..Default::default() }, ..Default::default() }
}

fn add_games(index_path: &Path, seed: u64) -> Vec<Game> {
    let games: Vec<Game> = RandomGames::new(seed).take(100).collect();
    add_and_commit(
        index_path,
        &write_games(&index_path.with_extension(format!("{seed}.pgn")), &games),
        &create_options(),
    );
    games
}

fn open_writer(index_path: &Path) -> IndexWriter {
    IndexWriter::open_existing(index_path, create_options()).unwrap()
}

fn open_uncached(index_path: &Path) -> Index {
    Index::open(index_path).unwrap().with_cache_size(0)
}

fn count_replayed_games(index: &Index, text: &str) -> u64 {
    index.search(&text.parse().unwrap()).explain(false).unwrap().replayed_game_count
}

/// Returns the count, the first matches, all matches, and statistics that depend on which color matched.
fn summarize(index: &Index, query: &Query) -> String {
    let search = index.search(query);
    let table = serde_json::to_string(&search.stats(&Default::default()).unwrap()).unwrap();
    format!(
        "{:?} {:?} {:?} {table}",
        search.count().unwrap(),
        search.hits().unwrap(),
        search.each(true).hits().unwrap()
    )
}

#[test]
fn materialized_queries_and_cached_results_agree_with_evaluation() {
    let directory = tempfile::tempdir().unwrap();
    let index_path = directory.path().join("index");
    let replays: Vec<_> = add_games(&index_path, 1)[..30].iter().map(Replay::new).collect();
    let baseline = open_uncached(&index_path);
    let cached = Index::open(&index_path).unwrap();
    let texts = RandomQueries::new(1, &replays).filter(|text| !text.contains([';', '{'])).take(60);
    let mut checked_count = 0;
    for text in [PIN, SEQUENCE].map(String::from).into_iter().chain(texts) {
        let Ok(writer) = open_writer(&index_path).materialize(&text) else { continue };
        writer.commit().unwrap();
        let materialized = open_uncached(&index_path);
        let uses =
            ["it", "white it", "it and ply > 9", "it or mate", "not it", "after(it)", "never(it)", "check then it"];
        for query in uses.iter().filter_map(|usage| Query::parse(&format!("let it = {text}; {usage}")).ok()) {
            let expected = summarize(&baseline, &query);
            // A search that stops early must not leave a partial result in the cache.
            cached.search(&query).limit(1).rows().unwrap();
            assert!(summarize(&materialized, &query) == expected, "materializing {text} changes {query:?}");
            assert!(summarize(&cached, &query) == expected, "the cache changes {query:?}");
            checked_count += 1;
        }
        open_writer(&index_path).drop_materialized(&text).unwrap().commit().unwrap();
    }
    assert!(checked_count > 150, "only {checked_count} queries were checked");
}

#[test]
fn match_lists_follow_the_index_until_they_are_dropped() {
    let directory = tempfile::tempdir().unwrap();
    let index_path = directory.path().join("index");
    add_games(&index_path, 1);
    assert!(count_replayed_games(&open_uncached(&index_path), PIN) > 0);
    open_writer(&index_path).materialize(PIN).unwrap().materialize(SEQUENCE).unwrap().commit().unwrap();
    add_games(&index_path, 2);
    open_writer(&index_path).remove_sources(index_path.with_extension("1.pgn")).unwrap().commit().unwrap();

    let index = open_uncached(&index_path);
    for text in [PIN, SEQUENCE, &format!("never({PIN})"), &format!("let it = {PIN}; black it and year > 0")] {
        assert_eq!(count_replayed_games(&index, text), 0, "{text}");
    }
    let info = index.get_info().unwrap();
    assert_eq!(
        Vec::from_iter(info.materialized.iter().map(|info| (&*info.query, info.is_current))),
        [(PIN, true), (SEQUENCE, true)]
    );
    index.verify_checksums(&Options::default()).unwrap();

    // A snapshot outlives the files of its lists.
    let snapshot = open_uncached(&index_path);
    open_writer(&index_path)
        .drop_materialized(&format!("( {PIN} )"))
        .unwrap()
        .drop_materialized(SEQUENCE)
        .unwrap()
        .commit()
        .unwrap();
    let query = Query::parse(PIN).unwrap();
    assert_eq!(summarize(&snapshot, &query), summarize(&index, &query));
    assert_eq!(summarize(&open_uncached(&index_path), &query), summarize(&index, &query));
    let is_segment_file =
        |entry: &fs::DirEntry| entry.path().extension().is_some_and(|extension| extension == "segment");
    assert_eq!(fs::read_dir(&index_path).unwrap().flatten().filter(is_segment_file).count(), info.segment_count);
}

#[test]
fn a_changed_definition_invalidates_its_lists() {
    let directory = tempfile::tempdir().unwrap();
    let index_path = directory.path().join("index");
    add_games(&index_path, 1);
    let query = "R on pinned".parse().unwrap();
    let expected = summarize(&open_uncached(&index_path), &query);
    open_writer(&index_path).materialize("N on pinned").unwrap().commit().unwrap();
    // A new definition of a named pattern has this effect: the stored text no longer means what its lists contain.
    let mut manifest = aixq_index_format::Manifest::read(&index_path).unwrap();
    manifest.materialized_queries = vec!["R on pinned".into()];
    fs::write(index_path.join("manifest"), manifest.to_bytes()).unwrap();
    for is_current in [false, true] {
        let index = open_uncached(&index_path);
        assert_eq!(index.get_info().unwrap().materialized[0].is_current, is_current);
        assert_eq!(summarize(&index, &query), expected);
        open_writer(&index_path).commit().unwrap();
    }
}

#[test]
fn queries_that_cannot_be_stored_are_rejected() {
    let directory = tempfile::tempdir().unwrap();
    let index_path = directory.path().join("index");
    add_games(&index_path, 1);
    assert!(matches!(open_writer(&index_path).materialize("game < 5 and check"), Err(Error::Request(_))));
    assert!(open_writer(&index_path).materialize("chekc").is_err());
    assert!(matches!(open_writer(&index_path).drop_materialized("check"), Err(Error::Request(_))));
}

#[test]
fn the_cache_answers_a_repeated_query_until_the_index_changes() {
    let directory = tempfile::tempdir().unwrap();
    let index_path = directory.path().join("index");
    add_games(&index_path, 1);
    let index = Index::open(&index_path).unwrap();
    let query = Query::parse(PIN).unwrap();
    assert!(count_replayed_games(&index, PIN) > 0);
    assert_eq!(count_replayed_games(&index.refreshed().unwrap(), PIN), 0);

    let mut request = explorer::Request::parse("").unwrap();
    request.filter = Some(query.clone());
    let explore =
        |index: &Index| serde_json::to_string(&index.explore(&request, &Options::default()).unwrap()).unwrap();
    assert_eq!(explore(&index), explore(&open_uncached(&index_path)));

    add_games(&index_path, 2);
    assert_eq!(summarize(&index.refreshed().unwrap(), &query), summarize(&open_uncached(&index_path), &query));
}

#[test]
fn an_alias_table_updates_the_lists_that_read_names() {
    let directory = tempfile::tempdir().unwrap();
    let index_path = directory.path().join("index");
    add_and_commit(&index_path, &[Input::Path("sample/classics.pgn".into())], &WriteOptions::default());
    let text = r#"white = "Paul Charles Morphy" and r on pinned"#;
    let query = text.parse().unwrap();
    open_writer(&index_path).materialize(text).unwrap().commit().unwrap();
    let index = Index::open(&index_path).unwrap();
    assert_eq!(index.search(&query).count().unwrap(), 0);
    Aliases::parse(br#""Paul Charles Morphy","Morphy, Paul""#).unwrap().store(&index_path).unwrap();
    let index = index.refreshed().unwrap();
    assert!(index.search(&query).count().unwrap() > 0);
    assert!(index.get_info().unwrap().materialized[0].is_current);
}
