//! Benchmarks index construction and each query in `queries.toml` through the library API.
//!
//!     cargo bench                                  # on seeded random games
//!     AIXQ_BENCH_INDEX=games.aixq cargo bench      # on an existing index

use std::{hint::black_box, time::Duration};

use aixq::{
    Error, Index, Query, SegmentOptions,
    game::{Game, random::RandomGames},
};
use criterion::{Criterion, Throughput};
use rayon::prelude::*;
use serde::Deserialize;
use shakmaty::Position;

#[derive(Deserialize)]
struct QueryFile {
    query: Vec<QueryEntry>,
}

#[derive(Deserialize)]
struct QueryEntry {
    family: String,
    name: String,
    query: String,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let criterion = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(100));
    let mut criterion = criterion.measurement_time(Duration::from_millis(400)).configure_from_args();
    let games: Vec<_> = RandomGames::new(1).standard_start_only().take(20_000).collect();
    let build_index = || Index::from_games(&games, SegmentOptions::default());
    let mut group = criterion.benchmark_group("build");
    group
        .throughput(Throughput::Elements(games.len() as u64))
        .bench_function("in memory", |bencher| bencher.iter(build_index));
    group.finish();

    let index = std::env::var_os("AIXQ_BENCH_INDEX").map_or_else(build_index, Index::open)?.with_cache_size(0);
    for QueryEntry { family, name, query } in toml::from_str::<QueryFile>(include_str!("queries.toml"))?.query {
        let query = Query::parse(&query)?;
        let search = index.search(&query);
        // A query on clocks fails with `Error::Query` if the index has none; skip it.
        if !matches!(search.count(), Err(Error::Query(_))) {
            criterion.bench_function(&format!("{family}/{name}"), |bencher| bencher.iter(|| black_box(search.count())));
        }
    }
    let loaded_games = (0..index.game_count().unwrap_or(0)).filter_map(|game_id| index.read_game(game_id).transpose());
    let games = loaded_games.collect::<Result<Vec<_>, _>>()?;
    criterion.bench_function("legal/bare shakmaty", |bencher| {
        bencher.iter(|| games.par_iter().map(count_legal_moves).sum::<usize>())
    });
    criterion.final_summary();
    Ok(())
}

/// Generates the legal moves at every moment of `game` with shakmaty: the baseline for the `legal` query family.
fn count_legal_moves(game: &Game) -> usize {
    let mut position = game.start.clone().unwrap_or_default();
    let mut move_count = 0;
    for ply in &game.plies {
        move_count += black_box(&position.legal_moves()).len();
        position.play_unchecked(ply.to_move(position.turn()));
    }
    move_count + position.legal_moves().len()
}
