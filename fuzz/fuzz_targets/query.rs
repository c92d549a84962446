//! Any text is parsed as a query or a key without a panic. An error has a valid span, and a valid query or key runs.

#![no_main]

use std::num::NonZeroUsize;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use aixq::game::random::RandomGames;
use aixq::{Index, Key, Options, Query, SegmentOptions};

static INDEX: LazyLock<Index> = LazyLock::new(|| {
    let games: Vec<_> = RandomGames::new(1).take(4).collect();
    Index::from_games(&games, SegmentOptions::default()).expect("random games are valid")
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    let deadline = Some(Instant::now() + Duration::from_secs(1));
    let options = Options { threads: NonZeroUsize::new(1), deadline, ..Options::default() };
    match Query::parse(text) {
        Ok(query) => {
            let search = INDEX.search(&query).options(options.clone());
            if let (Ok(count), Ok(hits)) = (search.count(), search.hits()) {
                assert_eq!(count, hits.len() as u64);
            }
        }
        Err(mistake) => {
            assert!(text.get(mistake.span.clone()).is_some(), "{mistake:?}");
            mistake.render(text);
        }
    }
    if let Ok(key) = text.parse::<Key>() {
        let query = Query::parse("ply = 9").expect("the query is valid");
        _ = INDEX.search(&query).options(options).show(key).hits();
    }
});
