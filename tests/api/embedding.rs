//! Guarantees for programs that embed the library: thread safety, custom thread pools, deadlines and cancellation.

mod invalid_arguments;

use std::{
    assert_matches,
    collections::HashSet,
    ops::ControlFlow,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use aixq::{Error, Index, Options, Query, Rows, SegmentOptions, explorer::Request, game::random::RandomGames};

/// Builds an index of 16 segments, so that a search has tasks for several threads.
fn build_index() -> Index {
    let games: Vec<_> = RandomGames::new(7).take(400).collect();
    Index::from_games(&games, SegmentOptions { max_game_count: 25, ..SegmentOptions::default() }).unwrap()
}

#[test]
fn index_supports_concurrent_searches() {
    fn assert_send_sync<T: Send + Sync + 'static>() {}
    assert_send_sync::<(Index, Query, Options, Rows, Error)>();

    let index = build_index();
    let query = Query::parse("capture next check").unwrap();
    let expected_hits = index.search(&query).hits().unwrap();
    assert!(!expected_hits.is_empty());
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_eq!(index.search(&query).hits().unwrap(), expected_hits));
        }
    });
}

#[test]
fn all_operations_respect_deadline_and_cancel_flag() {
    let index = build_index();
    let query = Query::parse("check").unwrap();
    let collect_errors = |options: Options| {
        let search = index.search(&query).options(options.clone());
        [
            search.count().err(),
            search.rows().err(),
            search.clone().sort("ply".parse().unwrap()).rows().err(),
            index.explore(&Request::parse("").unwrap(), &options).err(),
        ]
    };
    let deadline_errors = collect_errors(Options { deadline: Some(Instant::now()), ..Options::default() });
    assert!(deadline_errors.iter().all(|error| matches!(error, Some(Error::Deadline))), "{deadline_errors:?}");
    let cancel_errors = collect_errors(Options { cancel: Some(Arc::new(true.into())), ..Options::default() });
    assert!(cancel_errors.iter().all(|error| matches!(error, Some(Error::Cancelled))), "{cancel_errors:?}");
    let deadline = Some(Instant::now() + Duration::from_secs(3600));
    assert!(
        collect_errors(Options { deadline, cancel: Some(Arc::default()), ..Options::default() })
            .iter()
            .all(Option::is_none)
    );
}

#[test]
fn running_search_can_be_cancelled() {
    let index = build_index();
    let query = Query::parse("true").unwrap();
    let cancel = Arc::new(AtomicBool::new(false));
    let options = Options { cancel: Some(cancel.clone()), threads: Some(2.try_into().unwrap()), ..Options::default() };
    let result = index.search(&query).options(options).for_each(|_| {
        cancel.store(true, Ordering::Relaxed);
        Ok(())
    });
    assert_matches!(result, Err(Error::Cancelled));
}

#[test]
fn search_runs_on_custom_pool_and_calling_thread() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).thread_name(|_| "custom-pool".into()).build().unwrap();
    let index = build_index();
    let query = Query::parse("true").unwrap();
    let thread_names = Mutex::new(HashSet::new());
    let map_chunk = |rows: &Rows| {
        thread_names.lock().unwrap().insert(thread::current().name().map(String::from));
        // Block until both threads have run a task, so that neither can process all segments. The timeout is 60 s.
        (0..6000)
            .take_while(|_| thread_names.lock().unwrap().len() < 2)
            .for_each(|_| thread::sleep(Duration::from_millis(10)));
        Ok(rows.len())
    };
    let search = index.search(&query).options(Options { pool: Some(pool.into()), ..Options::default() });
    let mut row_count = 0;
    let consume_chunk = |chunk_len| {
        row_count += chunk_len;
        Ok(ControlFlow::Continue(()))
    };
    search.map_chunks(map_chunk, consume_chunk).unwrap();
    let expected = HashSet::from([Some("custom-pool"), thread::current().name()].map(|name| name.map(String::from)));
    assert_eq!((row_count, thread_names.into_inner().unwrap()), (400, expected));
}

#[test]
fn no_default_features_excludes_cli_server_and_sqlite_dependencies() {
    let cargo_args =
        ["tree", "--offline", "--package=aixq", "--no-default-features", "--edges=normal", "--prefix=none"];
    let output = std::process::Command::new(env!("CARGO")).args(cargo_args).output().unwrap();
    let dependency_tree = String::from_utf8(output.stdout).unwrap();
    assert!(dependency_tree.contains("shakmaty"), "{}", String::from_utf8_lossy(&output.stderr));
    for excluded_crate in ["clap", "indicatif", "miette", "axum", "hyper", "tokio", "sqlite"] {
        assert!(
            !dependency_tree.lines().any(|line| line.split(' ').next().unwrap().contains(excluded_crate)),
            "{excluded_crate}"
        );
    }
}
