//! Row sorting, deduplication, pagination and sampling.

use std::{collections::BTreeSet, ops::ControlFlow};

use aixq::{Cell, Hit, Index, Query, Search, game::Game, source::write_pgn};

use crate::keys::{build_index, build_thread_options, generate_games};

fn collect_rows(search: &Search) -> Vec<(Hit, Vec<Cell<'static>>, String)> {
    let mut collected_rows = Vec::new();
    let map_chunk = |rows: &aixq::Rows| {
        let get_cells = |row: &aixq::Row| row.iter_shown_keys().map(|(_, cell)| cell.clone()).collect();
        rows.iter().map(|row| Ok((row.to_hit(), get_cells(&row), row.fen()?))).collect::<aixq::Result<Vec<_>>>()
    };
    let consume_chunk = |chunk| {
        collected_rows.extend::<Vec<_>>(chunk);
        Ok(ControlFlow::Continue(()))
    };
    search.map_chunks(map_chunk, consume_chunk).unwrap();
    collected_rows
}

/// Returns `games` as a multi-segment index and as an unindexed PGN file.
pub fn open_indexed_and_unindexed(games: &[Game], directory: &tempfile::TempDir) -> [Index; 2] {
    let mut pgn = Vec::new();
    let path = directory.path().join("games.pgn");
    games.iter().for_each(|game| write_pgn(game, None, &mut pgn));
    std::fs::write(&path, pgn).unwrap();
    [build_index(games, 40), Index::open(path).unwrap()]
}

#[test]
fn rows_respect_sort_distinct_skip_and_limit() {
    let directory = tempfile::tempdir().unwrap();
    let query = Query::parse("check then capture").unwrap();
    let keys = ["white_rating", "captured", "material"];
    for index in open_indexed_and_unindexed(&generate_games(), &directory) {
        let search =
            keys.map(|key| key.parse().unwrap()).into_iter().fold(index.search(&query).each(true), Search::show);
        let all_rows = collect_rows(&search.clone().options(build_thread_options(1)));
        assert!(all_rows.len() > 1100 && all_rows.is_sorted_by_key(|(hit, ..)| (hit.game, hit.ply)));
        for (sort_key_count, distinct) in [(0, false), (0, true), (1, false), (1, true), (2, false), (2, true)] {
            let mut expected_rows = all_rows.clone();
            let get_rating_sort_key = |cells: &[Cell]| cells[0].as_i64().map_or(i64::MAX, |rating| -rating);
            expected_rows.sort_by_key(|(_, cells, _)| {
                (
                    (sort_key_count > 0).then(|| get_rating_sort_key(cells)),
                    (sort_key_count > 1).then(|| cells[1].clone()),
                )
            });
            let mut seen = BTreeSet::new();
            expected_rows.retain(|(_, cells, _)| !distinct || seen.insert(cells[2].clone()));
            let sort_keys =
                ["white_rating:desc", "captured"][..sort_key_count].iter().map(|sort| sort.parse().unwrap());
            let search = sort_keys.fold(search.clone().options(build_thread_options(3)), Search::sort);
            let search = if distinct { search.distinct(keys[2].parse().unwrap()) } else { search };
            for (skip, limit) in [(0, u64::MAX), (0, 0), (0, 1), (70, 130), (5, u64::MAX), (u64::MAX, 3)] {
                let expected_page =
                    Vec::from_iter(expected_rows.iter().skip(skip as usize).take(limit as usize).cloned());
                let search = search.clone().skip(skip).limit(limit);
                assert!(collect_rows(&search) == expected_page, "distinct {distinct}, skip {skip}, limit {limit}");
                assert_eq!(search.count().unwrap(), expected_page.len() as u64);
            }
        }
    }
}

#[test]
fn sample_is_independent_of_storage_and_covers_all_plies() {
    let directory = tempfile::tempdir().unwrap();
    let query = Query::parse("ply < 10").unwrap();
    let [indexed, unindexed] = open_indexed_and_unindexed(&generate_games(), &directory);
    let all_hits = indexed.search(&query).each(true).hits().unwrap();
    let sample = indexed.search(&query).each(true).sample(3).hits().unwrap();
    assert_eq!(sample, unindexed.search(&query).each(true).sample(3).options(build_thread_options(1)).hits().unwrap());
    let count_hits_per_game =
        |hits: &[Hit]| Vec::from_iter(hits.chunk_by(|left, right| left.game == right.game).map(<[_]>::len));
    assert_eq!(
        count_hits_per_game(&sample),
        Vec::from_iter(count_hits_per_game(&all_hits).into_iter().map(|hit_count| hit_count.min(3)))
    );
    assert!((0..10).all(|ply| sample.iter().filter(|hit| hit.ply == ply).count() > 15));
}

#[test]
fn random_order_depends_only_on_the_seed_and_can_be_paged() {
    let games = generate_games();
    let query = Query::parse("capture").unwrap();
    for each in [false, true] {
        let list_rows = |key: &str, games_per_segment, thread_count, page: std::ops::Range<u64>| {
            let index = build_index(&games[..60], games_per_segment);
            let search = index.search(&query).each(each).options(build_thread_options(thread_count));
            let rows = search.sort(key.parse().unwrap()).skip(page.start).limit(page.end - page.start).rows().unwrap();
            Vec::from_iter(rows.iter().map(|row| (row.game(), row.ply())))
        };
        let mut shuffled = list_rows("random(7)", 1000, 1, 0..u64::MAX);
        assert_eq!([0..10, 10..40].map(|page| list_rows("random( 7 )", 13, 3, page)).concat(), shuffled[..40]);
        assert_ne!(list_rows("random", 1000, 1, 0..40), shuffled[..40]);
        // In a random order, about half of the rows are followed by a later one.
        let ascent_count = shuffled.windows(2).filter(|pair| pair[0] < pair[1]).count();
        assert!((0.35..0.6).contains(&(ascent_count as f64 / shuffled.len() as f64)), "{ascent_count}");
        shuffled.sort_unstable();
        assert_eq!(shuffled, list_rows("game", 1000, 1, 0..u64::MAX));
    }
    assert!(aixq::Key::parse("random(-1)").unwrap_err().message.contains("a seed"));
    assert!(aixq::Key::parse("let random = 3; random").is_ok());
}

#[test]
fn a_sorted_page_equals_that_range_of_all_sorted_rows() {
    let games: Vec<_> = aixq::game::random::RandomGames::new(9).take(900).collect();
    let index =
        aixq::Index::from_games(&games, aixq::SegmentOptions { max_game_count: 400, ..Default::default() }).unwrap();
    for text in ["true", "flipcolor(white plays O-O)", "mate"] {
        let query = text.parse().unwrap();
        for sort in ["white_rating:desc", "average_rating", "date:desc", "date", "utc_timestamp:desc", "time_initial"] {
            let search = index.search(&query).sort(sort.parse().unwrap());
            let all_hits = search.hits().unwrap();
            for (skip, limit) in [(0, 1), (2, 2), (20, 30)] {
                let expected = Vec::from_iter(all_hits.iter().skip(skip).take(limit).cloned());
                assert_eq!(
                    search.clone().skip(skip as u64).limit(limit as u64).hits().unwrap(),
                    expected,
                    "{text} by {sort}"
                );
            }
        }
    }
}
