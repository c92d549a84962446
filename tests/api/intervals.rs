//! Differential test of the positional posting lists, on enough games for every block encoding. The baseline is replay,
//! which `language` compares with the reference evaluator.

use aixq::game::{Game, random::RandomGames};
use aixq::{Index, Options, Projection, Query, SegmentOptions, SimdLevel, stats};
use rayon::prelude::*;

use crate::random_queries::RandomQueries;
use crate::reference::{Replay, position_sets::bind_sets};

/// More than one block, and not a whole number of blocks.
const GAME_COUNT: usize = 1300;
const QUERY_COUNT: usize = 600;

/// Returns the game and ply of each first match, the count, and statistics that depend on which color matched.
fn summarize(index: &Index, query: &Query, simd_level: SimdLevel) -> (Vec<(u64, u32)>, u64, String) {
    let search = index.search(query).options(Options { simd_level, ..Options::default() });
    let rows = search.clone().with_projection(Projection::MINIMAL).rows().unwrap();
    let table = search.stats(&stats::Request::default()).unwrap();
    let hits = rows.iter().map(|row| (row.game(), row.ply())).collect();
    (hits, search.count().unwrap(), serde_json::to_string(&table).unwrap())
}

/// Compares `indexed` with a replay of `games` on random queries about structure. Returns how many of them it answered
/// mostly from its lists.
pub fn compare_with_replay(indexed: &Index, games: &[Game], query_count: usize) -> usize {
    let unindexed = Index::from_games(games, SegmentOptions { build_posting_lists: false, ..Default::default() });
    let unindexed = unindexed.unwrap();
    let replays: Vec<_> = games.iter().take(50).map(Replay::new).collect();
    let mut generator = RandomQueries::new(5, &replays);
    let texts: Vec<_> = (0..query_count).map(|index| generator.expand_rule("structure_query", 1 + index % 4)).collect();

    let is_answered_from_lists = |(query_index, text): (usize, &String)| {
        // The games have no engine analysis, so a search refuses this word.
        if text.contains("best_move") {
            return None;
        }
        let query = bind_sets(Query::parse(text).ok()?);
        let simd_level = SimdLevel::ALL[query_index / 4 % 4];
        let actual = summarize(indexed, &query, simd_level);
        assert!(actual == summarize(&unindexed, &query, simd_level), "results differ on {simd_level:?} for {text}");
        let explanation = indexed.search(&query).explain(true).unwrap();
        Some(explanation.replayed_game_count < explanation.match_count)
    };
    texts.par_iter().enumerate().filter_map(is_answered_from_lists).filter(|&is_answered| is_answered).count()
}

#[test]
fn positional_lists_agree_with_replay() {
    let games: Vec<Game> = RandomGames::new(5).take(GAME_COUNT).collect();
    let indexed = Index::from_games(&games, SegmentOptions::default()).unwrap();
    let answered_count = compare_with_replay(&indexed, &games, QUERY_COUNT);
    assert!(answered_count > QUERY_COUNT / 10, "only {answered_count} queries were answered without replay");
}
