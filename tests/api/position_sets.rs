//! Position sets: their texts, and `position in NAME` compared with a replay.

use std::collections::BTreeSet;

use aixq::{Index, PositionSet, Query, SegmentOptions};
use shakmaty::Chess;

use crate::openings::{format_epd, generate_opening_games};
use crate::preparation::list_positions;

#[test]
fn search_finds_exactly_the_positions_of_random_sets() {
    let games = generate_opening_games(21, 90);
    let game_positions = Vec::from_iter(games.iter().map(list_positions));
    let game_epds =
        Vec::from_iter(game_positions.iter().map(|positions| Vec::from_iter(positions.iter().map(format_epd))));
    let colliding = SegmentOptions { position_bits: Some(1), max_game_count: 40, ..SegmentOptions::default() };
    let indexes = [SegmentOptions::default(), colliding].map(|options| Index::from_games(&games, options).unwrap());
    let mut rng = fastrand::Rng::with_seed(1);
    for (size, max_ply) in [(0, 1), (1, 3), (1, 500), (5, 8), (20, 30), (40, 10), (300, 12), (2000, 500)] {
        let mut sample_position = || {
            let positions = rng.choice(&game_positions).unwrap();
            positions[rng.usize(..positions.len().min(max_ply))].clone()
        };
        let members = Vec::from_iter((0..size).map(|_| sample_position()));
        let member_epds = BTreeSet::from_iter(members.iter().map(format_epd));
        let set = PositionSet::from_iter(members);
        assert_eq!(set.len(), member_epds.len());
        let moments =
            (0..).zip(&game_epds).flat_map(|(game, epds)| (0..).zip(epds).map(move |(ply, epd)| (game, ply, epd)));
        let moments = moments.filter(|(_, _, epd)| member_epds.contains(*epd));
        let expected: Vec<(u64, u32)> = moments.map(|(game, ply, _)| (game, ply)).collect();
        let query = Query::parse("position in sample").unwrap().with_positions("sample", set);
        for index in &indexes {
            let hits = index.search(&query).each(true).hits().unwrap();
            assert_eq!(Vec::from_iter(hits.iter().map(|hit| (hit.game, hit.ply))), expected, "{size} positions");
            let game_count = BTreeSet::from_iter(expected.iter().map(|&(game, _)| game)).len();
            assert_eq!(index.search(&query).count().unwrap(), game_count as u64);
        }
    }
}

fn parse_line(line: &str) -> Chess {
    aixq_grammar::parse_position(line).unwrap()
}

#[test]
fn text_is_pgn_with_variations_or_a_list_of_fens() {
    let pgn =
        PositionSet::parse("test", "[Event \"a/b/c\"]\n\n1. e4 e5 (1... c5 2. Nf3 (2. c3)) *\n\n1. d4 *").unwrap();
    assert_eq!(pgn.len(), 7);
    assert!(pgn.contains(&parse_line("e4 c5 c3")) && pgn.contains(&Chess::new()));

    let list = "\u{feff}# A comment\r\n\
                rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq e3 0 1\r\n\r\n\
                rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq - bm c5; id \"duplicate\";\r\n\
                rnbqkbnr/ppp2ppp/4p3/3pP3/8/8/PPPP1PPP/RNBQKBNR w KQkq d6;\r\n";
    let list = PositionSet::parse("test", list).unwrap();
    assert_eq!(list.len(), 2);
    assert!(list.contains(&parse_line("e4")) && list.contains(&parse_line("e4 e6 e5 d5")));
    assert!(!list.contains(&parse_line("e4 e6 e5 d5 Nf3 Nf6 Ng1 Ng8")));
    assert!(PositionSet::parse("test", "\n").unwrap().is_empty());
}

#[test]
fn invalid_text_names_the_line() {
    let valid = "4k3/8/8/8/8/8/8/4K3 w - -\n";
    for (text, expected) in [
        (format!("{valid}4k3/8/8/8/8/8/4K3 w - -"), "set.epd, line 2: a piece placement must have 8 ranks"),
        (format!("{valid}\n4k3/8/8/8/8/8/8/4K3 w"), "set.epd, line 3: expected a FEN or EPD"),
        (format!("{valid}e4 e5 Nf3 Nc6"), "set.epd, line 2: expected a FEN or EPD"),
        ("1. e4\ne4 *".into(), "set.epd, line 2"),
    ] {
        let error = PositionSet::parse("set.epd", &text).unwrap_err();
        assert!(error.to_string().contains(expected) && error.is_invalid_request(), "{error}");
    }
}

#[test]
fn set_must_be_bound_and_position_remains_a_valid_name() {
    let index = Index::from_games(&generate_opening_games(22, 6), SegmentOptions::default()).unwrap();
    let count = |text: &str| index.search(&Query::parse(text).unwrap()).count();
    assert!(count("position in book").unwrap_err().to_string().contains("\"book\""));
    assert_eq!(count("let position = ply; position in 3..4").unwrap(), count("ply = 3").unwrap());
    assert!(Query::parse("position").is_err() && Query::parse("position in").is_err());
}

#[test]
fn sets_of_equal_size_do_not_share_cached_results() {
    let index =
        Index::from_games(&generate_opening_games(23, 36), SegmentOptions::default()).unwrap().with_cache_size(1 << 20);
    for line in ["1. e4", "1. Nf3", "1. e4", "1. f3"] {
        let set = PositionSet::from_iter([parse_line(line)]);
        let query = Query::parse("position in sample").unwrap().with_positions("sample", set);
        assert_eq!(
            index.search(&query).count().unwrap(),
            index.search(&line.parse().unwrap()).count().unwrap(),
            "{line}"
        );
    }
}
