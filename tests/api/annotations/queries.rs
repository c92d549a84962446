//! Queries and keys on annotations, and searches of variations.

use std::collections::BTreeSet;

use aixq::{
    Index, Options, Query, Search, SegmentOptions,
    game::{Game, random::RandomGames},
    stats::Request,
};

use super::generate_annotated_games;
use crate::{
    keys::{build_index, build_thread_options},
    pgn::parse_pgn,
    reference::Replay,
};

const PGN: &str = "[White \"Plain\"]\n\n1. e4 e5 2. Nf3 *\n\n\
    [White \"Annotated\"]\n\n{A model game.} 1. e4 e5 (1... c5 {The Sicilian} 2. Nf3 (2. c3 d5!?) 2... d6) \
    2. Nf3! {[%csl Ge5] Attacks the pawn} 2... f6?? $18 3. Nxe5 {[%eval 2.1,24]} Ke9 *\n\n\
    [White \"Last\"]\n\n1. e4 c5 *\n";

fn build_example_index() -> Index {
    let (games, ..) = crate::pgn::try_parse_pgn(PGN.as_bytes());
    Index::from_games(&games, SegmentOptions::default()).unwrap()
}

/// Formats each row as its game, its ply and its shown keys.
fn format_rows(search: &Search) -> Vec<String> {
    let format_row = |row: aixq::Row| {
        let cells: String = row.iter_shown_keys().map(|(_, cell)| format!("|{cell}")).collect();
        format!("{}:{}{cells}", row.game(), row.ply())
    };
    search.rows().unwrap().iter().map(format_row).collect()
}

#[test]
fn annotation_belongs_to_the_moment_of_its_move() {
    let index = build_example_index();
    for (text, expected) in [
        ("has(comment)", &["1:0", "1:2"][..]),
        ("comment ~ \"pawn attack*\"", &["1:2"]),
        ("comment ~ \"csl\" or comment ~ \"sicilian\"", &[]),
        ("plays Nf3!", &["1:2"]),
        ("plays Nf3!! or plays f6?", &[]),
        ("nag = 4 and nag = 18", &["1:3"]),
        ("has(nag) and nag != 4", &["1:2"]),
        ("flipcolor(nag = 19 and white_to_move)", &["1:3"]),
        ("has(variation)", &["1:1"]),
        ("depth = 24 and eval = 2.1", &["1:5"]),
        ("truncated and end", &["1:5"]),
        ("let depth = ply; let nag = 2; let comment = depth = nag; comment and plays Nf3!", &["1:2"]),
    ] {
        assert_eq!(format_rows(&index.search(&Query::parse(text).unwrap()).each(true)), expected, "{text}");
    }
    for text in ["nag = 256", "nag = !", "plays e4!!!", "legal plays e4!", "variation = \"a\"", "comment", "nag > 255"]
    {
        assert!(Query::parse(text).is_err(), "{text}");
    }
}

#[test]
fn annotations_are_keys() {
    let index = build_example_index();
    let query = Query::parse("has(nag)").unwrap();
    let search = index.search(&query).each(true);
    let keys = ["comment", "nag", "truncated"].map(|text| text.parse().unwrap());
    let rows = format_rows(&keys.into_iter().fold(search.clone(), Search::show));
    assert_eq!(rows, ["1:2|Attacks the pawn|1|true", "1:3||4 18|true"]);
    let table = search.stats(&Request { by: vec!["nag".parse().unwrap()], ..Request::default() }).unwrap();
    assert_eq!(
        BTreeSet::from_iter(table.rows.iter().map(|row| row[0].to_string())),
        ["1", "4", "18"].map(String::from).into()
    );
}

#[test]
fn row_describes_its_line() {
    let index = build_example_index();
    let list_rows = |text: &str, each| format_rows(&index.search(&text.parse().unwrap()).each(each).variations(true));
    assert_eq!(list_rows("plays c5", false), ["1:1|1... c5", "2:1|main"]);
    assert_eq!(list_rows("plays Nf3", false), ["0:2|main", "1:2|main"]);
    assert_eq!(list_rows("plays Nf3", true), ["0:2|main", "1:2|main", "1:2|1... c5"]);
    assert_eq!(list_rows("line \"1. e4\"", true), ["0:1|main", "1:1|main", "2:1|main"]);
    assert_eq!(list_rows("start and later(plays d5)", true), ["1:0|1... c5 / 2. c3"]);
    assert_eq!(list_rows("plays c5 then plays Nxe5", true), [""; 0]);

    let query = Query::parse("plays d5!?").unwrap();
    let rows = index.search(&query).variations(true).show("game".parse().unwrap()).rows().unwrap();
    let row = rows.get(0).unwrap();
    assert_eq!(row.fen().unwrap(), "rnbqkbnr/pp1ppppp/8/2p5/4P3/2P5/PP1P1PPP/RNBQKBNR b KQkq - 0 2");
    assert_eq!(row.san().unwrap().unwrap().to_string(), "d5");
    assert_eq!(row.iter_shown_keys().last().unwrap().1.as_i64(), Some(1));
}

/// Interleaves games with and without variations.
fn generate_mixed_games() -> Vec<Game> {
    let mut plain_games = RandomGames::new(4).take(200);
    let interleave =
        |(game_index, game)| plain_games.by_ref().take(game_index % 3 * 4).chain([game]).collect::<Vec<_>>();
    generate_annotated_games(3, 30).into_iter().enumerate().flat_map(interleave).collect()
}

#[test]
fn variation_search_matches_reference_evaluator_on_each_line() {
    let games = generate_mixed_games();
    let lines = Vec::from_iter(
        games.iter().map(|game| Vec::from_iter(game.iter_lines().map(|line| (Replay::new(&line.game), line)))),
    );
    let indexes = [build_index(&games, 7), build_index(&games, 1000)];
    for text in ["plays O-O", "capture next check", "N on c-f5", "has(comment) and gives_check", "white_rating > 2500"]
    {
        let pattern = aixq_grammar::parse(text).unwrap().pattern;
        let find_first_match = |(game_id, lines): (usize, &Vec<(Replay, aixq::game::GameLine)>)| {
            lines.iter().find_map(|(replay, line)| {
                Some(format!("{game_id}:{}|{}", replay.find_matches(&pattern).first()?.last()?, line.name))
            })
        };
        let expected = Vec::from_iter(lines.iter().enumerate().filter_map(find_first_match));
        let query = Query::parse(text).unwrap();
        for (index, thread_count) in indexes.iter().zip([1, 3]) {
            let search = index.search(&query).options(build_thread_options(thread_count)).variations(true);
            assert_eq!(format_rows(&search), expected, "{text}");
            assert_eq!(search.count().unwrap(), expected.len() as u64, "{text}");
            assert_eq!(search.stats(&Request::default()).unwrap().matches, expected.len() as u64, "{text}");
        }
    }
}

#[test]
fn each_node_counts_once() {
    let games = generate_mixed_games();
    let index = build_index(&games, 1000);
    let count_moves =
        |game: &Game| game.plies.len() + game.annotations.variations.iter().map(|line| line.plies.len()).sum::<usize>();
    let move_count = games.iter().map(count_moves).sum::<usize>();
    for (text, expected) in [("move", move_count), ("true", move_count + games.len())] {
        assert_eq!(index.search(&text.parse().unwrap()).each(true).variations(true).count().unwrap(), expected as u64);
    }
    let query = Query::parse("true").unwrap();
    let sample_size = index.search(&query).each(true).variations(true).sample(1).count().unwrap();
    assert_eq!(sample_size, games.len() as u64);
}

#[test]
fn novelty_knows_the_variations_of_the_index() {
    let index = build_example_index();
    let games = parse_pgn("1. e4 c5 2. c3 d5 *\n\n1. e4 c5 2. c3 Nf6 *\n");
    let find_novelty = |game| index.novelty(game, None, &Options::default()).unwrap().map(|novelty| novelty.san);
    assert_eq!(Vec::from_iter(games.iter().map(find_novelty)), [None, Some("Nf6".to_owned())]);
}
