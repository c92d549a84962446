//! `IndexWriter`: additions and removals against an in-memory model, segment merging, concurrent readers and
//! cancellation.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use aixq::{
    Error, Index, Options, Query, SegmentOptions,
    game::{Game, random::RandomGames},
    indexer::{CommitSummary, IfChanged, IndexWriter, WriteOptions},
    source::{Input, write_pgn},
};

pub fn write_games(path: &Path, games: &[Game]) -> [Input; 1] {
    let mut pgn = Vec::new();
    games.iter().for_each(|game| write_pgn(game, None, &mut pgn));
    fs::write(path, pgn).unwrap();
    [Input::Path(path.into())]
}

pub fn add_and_commit(index_path: &Path, inputs: &[Input], options: &WriteOptions) -> CommitSummary {
    IndexWriter::open(index_path, options.clone()).unwrap().add_inputs(inputs).unwrap().commit().unwrap()
}

pub fn load_all_games(index: &Index) -> aixq::Result<Vec<Game>> {
    (0..index.game_count().unwrap())
        .map(|game_id| Ok(Game { offset: None, ..index.read_game(game_id)?.unwrap() }))
        .collect()
}

#[test]
fn random_updates_preserve_game_order_and_source_ranges() {
    let query = Query::parse("check then white plays O-O").unwrap();
    for (seed, games_per_segment) in [(1, 12), (2, 60), (3, 1 << 20)] {
        let directory = tempfile::tempdir().unwrap();
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut generator = RandomGames::new(seed);
        let path = directory.path().join("index");
        let segments = SegmentOptions { max_game_count: games_per_segment, ..SegmentOptions::default() };
        let options = WriteOptions { segments, if_changed: IfChanged::Replace, ..WriteOptions::default() };
        let mut expected: Vec<(PathBuf, Game)> = Vec::new();
        for _ in 0..25 {
            let mut writer = IndexWriter::open(&path, options.clone()).unwrap();
            for _ in 0..rng.usize(1..3) {
                let source_path = directory.path().join(format!("{}.pgn", rng.u8(..6)));
                let is_indexed = expected.iter().any(|(source, _)| *source == source_path);
                let operation = rng.u8(..6);
                expected.retain(|(source, _)| *source != source_path || operation > 1);
                if is_indexed && operation == 0 {
                    writer = writer.remove_sources(&source_path).unwrap();
                    continue;
                }
                expected.extend(generator.by_ref().take(rng.usize(1..10)).map(|game| (source_path.clone(), game)));
                let source_games =
                    expected.iter().filter(|(source, _)| *source == source_path).map(|(_, game)| game.clone());
                writer = writer.add_inputs(&write_games(&source_path, &source_games.collect::<Vec<_>>())).unwrap();
            }
            assert_eq!(writer.commit().unwrap().game_count, expected.len() as u64);

            let index = Index::open(&path).unwrap();
            let reference_index =
                Index::from_games(expected.iter().map(|(_, game)| game), SegmentOptions::default()).unwrap();
            assert!(load_all_games(&index).unwrap() == load_all_games(&reference_index).unwrap());
            assert_eq!(index.search(&query).hits().unwrap(), reference_index.search(&query).hits().unwrap());
            let info = index.get_info().unwrap();
            assert_eq!(info.sources.iter().map(|source| source.game_count).sum::<u64>(), info.game_count);
            for source in info.sources {
                let file_name = Path::new(source.path.as_ref().unwrap()).file_name();
                assert!(
                    source.ranges.into_iter().flatten().all(|game| expected[game as usize].0.file_name() == file_name)
                );
            }
            assert_eq!(
                fs::read_dir(&path).unwrap().count(),
                info.segment_count + 2,
                "expected only the segments, the manifest and the lock file"
            );
        }
    }
}

#[test]
fn merge_policy_bounds_segment_count_and_write_amplification() {
    let directory = tempfile::tempdir().unwrap();
    let mut generator = RandomGames::new(4);
    let commit_count = 64;
    let path = directory.path().join("index");
    let mut previous_segments = Vec::new();
    let mut written_game_count = 0;
    for commit_number in 1..=commit_count {
        let games: Vec<_> = generator.by_ref().take(2).collect();
        add_and_commit(
            &path,
            &write_games(&directory.path().join(format!("{commit_number}.pgn")), &games),
            &WriteOptions::default(),
        );
        let segments = aixq_index_format::Manifest::read(&path).unwrap().segments;
        assert!(segments.len() as u32 <= u32::ilog2(commit_number) + 1);
        written_game_count += segments
            .iter()
            .filter(|entry| !previous_segments.contains(*entry))
            .map(|entry| entry.game_count)
            .sum::<u32>();
        previous_segments = segments;
    }
    assert!(written_game_count <= 2 * commit_count * (commit_count.ilog2() + 1), "{written_game_count}");
}

#[test]
fn concurrent_reader_sees_only_complete_commits() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("index");
    let games = RandomGames::new(5).take(120).collect::<Vec<_>>();
    let commit_prefix = |game_count| {
        add_and_commit(&path, &write_games(&directory.path().join("a.pgn"), &games[..game_count]), &Default::default())
    };
    commit_prefix(3);
    let initial_index = Index::open(&path).unwrap();
    let query = Query::parse("check").unwrap();
    let all_hits = Index::from_games(&games, SegmentOptions::default()).unwrap().search(&query).hits().unwrap();
    let assert_consistent_snapshot = |index: &Index| {
        let game_count = index.game_count().unwrap();
        assert_eq!(game_count % 3, 0);
        assert_eq!(
            index.search(&query).hits().unwrap(),
            all_hits[..all_hits.partition_point(|hit| hit.game < game_count)]
        );
    };
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| (6..=120).step_by(3).for_each(|game_count| drop(commit_prefix(game_count))));
        while !writer.is_finished() {
            assert_consistent_snapshot(&Index::open(&path).unwrap());
        }
    });
    // The segment that `initial_index` maps has since been merged and deleted.
    assert_consistent_snapshot(&initial_index);
    assert_eq!((initial_index.game_count(), initial_index.refreshed().unwrap().game_count()), (Some(3), Some(120)));
}

#[test]
fn cancelled_or_dropped_writer_leaves_no_files() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("index");
    let cancel = Arc::new(AtomicBool::new(false));
    let inputs = [Input::Path("sample/classics.pgn".into())];
    drop(IndexWriter::open(&path, WriteOptions::default()).unwrap().add_inputs(&inputs).unwrap());
    assert!(!path.exists());

    let options = WriteOptions {
        options: Options { cancel: Some(cancel.clone()), ..Options::default() },
        on_progress: Some(Arc::new(move |progress| cancel.store(progress.game_count > 0, Ordering::Relaxed))),
        ..WriteOptions::default()
    };
    let result = IndexWriter::open(&path, options).unwrap().add_inputs(&inputs).and_then(IndexWriter::commit);
    assert!(matches!(result, Err(Error::Cancelled)) && !path.exists());
}
