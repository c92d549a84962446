//! Segments store annotations and exact times, and charge nothing for them to games without any.

use aixq::{
    Index, Query, SegmentOptions,
    game::{Comment, Game, Milliseconds, Nag, TextHeader, Variation, random::RandomGames},
};

use crate::writer::load_all_games;

fn build_index(games: &[Game]) -> Index {
    Index::from_games(games, SegmentOptions::default()).unwrap()
}

/// Returns a game of four plies with `clocks` in milliseconds and a time control of `180+2`.
fn build_timed_game(clocks: [u32; 4]) -> Game {
    let mut plies = RandomGames::new(1).standard_start_only().find(|game| game.plies.len() > 4).unwrap().plies;
    plies.truncate(4);
    let mut game = Game { plies, clocks: clocks.map(|clock| Some(clock / 1000)).into(), ..Game::default() };
    game.headers.time_initial = Some(180);
    game.headers.time_increment = Some(2);
    if clocks.iter().any(|clock| clock % 1000 != 0) {
        game.annotations.main_line.clock_fractions = clocks.map(|clock| Some((clock % 1000) as u16)).into();
    }
    game
}

#[track_caller]
fn assert_matching_games(index: &Index, query_text: &str, expected: &[u64]) {
    let hits = index.search(&Query::parse(query_text).unwrap()).hits().unwrap();
    assert_eq!(Vec::from_iter(hits.iter().map(|hit| hit.game)), expected, "{query_text}");
}

#[test]
fn annotations_round_trip_across_blocks() {
    let mut rng = fastrand::Rng::with_seed(5);
    let mut games: Vec<_> = RandomGames::new(5).take(150).collect();
    for game in games.iter_mut().filter(|game| game.plies.len() % 3 == 1) {
        let content = std::iter::repeat_n((), [9, 900, 40_000][rng.usize(..3)]).map(|()| rng.alphabetic()).collect();
        game.annotations.main_line.comments = vec![Comment { ply_count: 1, content }];
        game.annotations.main_line.nags = vec![Nag { ply_count: 1, code: rng.u8(..) }];
        game.annotations.main_line.depths = vec![Some(rng.u16(..))];
        game.annotations.variations = vec![Variation { plies: game.plies[..1].into(), ..Variation::default() }];
    }
    assert!(load_all_games(&build_index(&games)).unwrap() == games);
}

#[test]
fn plain_games_have_no_annotation_or_time_parts() {
    let part_sizes =
        build_index(&[build_timed_game([180_000, 180_000, 170_000, 175_000])]).get_info().unwrap().part_sizes;
    assert!(
        ["annotations", "flags", "depths", "spent"].iter().all(|name| !part_sizes.contains_key(*name)),
        "{part_sizes:?}"
    );
}

#[test]
fn queries_see_exact_clocks_and_time_spent() {
    let plain = build_timed_game([90_000, 180_000, 80_000, 175_000]);
    let fractional = build_timed_game([179_900, 180_000, 170_123, 175_000]);
    let mut berserk = plain.clone();
    berserk.headers.text[TextHeader::LichessId as usize] = "aaaaaaaa".into();
    let mut recorded = Game { plies: plain.plies.clone(), ..Game::default() };
    recorded.annotations.main_line.move_times = vec![Some(Milliseconds(1500)), None, Some(Milliseconds(12_000))];
    let index = build_index(&[plain, fractional, berserk, recorded]);
    assert_matching_games(&index, "clock = 179.9", &[1]);
    assert_matching_games(&index, "white_clock = 170.123", &[1]);
    assert_matching_games(&index, "ply = 2 and spent = 11.777", &[1]);
    assert_matching_games(&index, "ply = 2 and spent = 12", &[0, 3]);
    assert_matching_games(&index, "ply = 2 and spent = 10", &[2]);
    assert_matching_games(&index, "ply = 3 and spent = 7", &[0, 1, 2]);
    assert_matching_games(&index, "ply = 0 and spent = 1.5", &[3]);
}

#[test]
fn queries_see_exact_time_controls() {
    let whole = build_timed_game([180_000, 180_000, 170_000, 175_000]);
    let mut fractional = whole.clone();
    fractional.headers.tags.push(("TimeControl".into(), "180.5+2.1".into()));
    assert_matching_games(
        &build_index(std::slice::from_ref(&whole)),
        "time_increment > 1.5 and time_initial = 180",
        &[0],
    );
    let index = build_index(&[whole, fractional]);
    assert_matching_games(&index, "time_increment = 2", &[0]);
    assert_matching_games(&index, "time_increment != 2", &[1]);
    assert_matching_games(&index, "time_increment = 2.1 and time_initial = 180.5", &[1]);
    assert_matching_games(&index, "time_initial + time_increment > 182.5", &[1]);
    assert_matching_games(&index, "ply = 2 and spent = 12.1", &[1]);
}
