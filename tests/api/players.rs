//! Searches and statistics with a chosen player.

use std::sync::Arc;

use aixq::{
    Error, Index, Options, Player, PlayerHistory, Query, Search,
    game::{Game, random::RandomGames},
    stats::{AggregateExpr, Groups, Request, Table},
};

use crate::{keys::build_index, pgn::parse_pgn};

/// Ann plays, in time order, games 2, 0, 3, 4 and 5. In game 4 she has both sides.
const PGN: &str = r#"
[White "Ann"] [Black "Bob"] [WhiteElo "2000"] [BlackElo "1900"] [UTCDate "2024.01.02"] [UTCTime "10:00:00"]
[Result "1-0"]

1. e4 {[%eval 0.3] [%clk 0:01:00]} e5 {[%eval 3.3] [%clk 0:00:50]} 2. Nf3 {[%eval 3.2] [%clk 0:00:40]}
Nc6 {[%eval 3.2] [%clk 0:00:09]} 1-0

[White "Bob"] [Black "Cy"] [Date "2024.01.02"] [Result "0-1"]

1. d4 0-1

[White "Cy"] [Black "Ann"] [WhiteElo "2100"] [BlackElo "1990"] [UTCDate "2024.01.02"] [UTCTime "09:55:00"]
[Result "0-1"]

1. e4 {[%eval 0.3]} d5 {[%eval 2.8]} 2. exd5 {[%eval 2.8]} 0-1

[White "Bob"] [Black "Annie"] [Date "2024.01.03"] [Result "1-0"]

1. c4 1-0

[White "Annie"] [Black "Ann"] [Date "2024.01.03"] [Result "1/2-1/2"]

1. g3 1/2-1/2

[White "Ann"] [Black "Cy"] [Date "2025.??.??"] [Result "*"]

1. b3 *
"#;

fn parse_player_query(text: &str, names: &[&str]) -> Query {
    Query::parse(text).unwrap().with_player(Player::new(names.iter().copied()).unwrap())
}

/// Formats each row as its game, its ply and the values of `keys`.
fn format_rows(search: Search, keys: &[&str]) -> Vec<String> {
    let format_row = |row: aixq::Row| {
        let cells: String = row.iter_shown_keys().map(|(_, cell)| format!("|{cell}")).collect();
        format!("{}:{}{cells}", row.game(), row.ply())
    };
    keys.iter()
        .map(|key| key.parse().unwrap())
        .fold(search, Search::show)
        .rows()
        .unwrap()
        .iter()
        .map(format_row)
        .collect()
}

fn list_example_rows(text: &str, keys: &[&str]) -> Vec<String> {
    let index = build_index(&parse_pgn(PGN), 2);
    format_rows(index.search(&parse_player_query(text, &["Ann", "Annie"])).each(true), keys)
}

fn format_table(table: &Table) -> Vec<String> {
    table.rows.iter().map(|row| Vec::from_iter(row.iter().map(ToString::to_string)).join("|")).collect()
}

#[test]
fn game_values_are_from_the_side_of_the_player() {
    assert_eq!(
        list_example_rows("start", &["color", "opponent", "outcome", "my_rating - opponent_rating"]),
        [
            "0:0|white|Bob|win|100",
            "2:0|black|Cy|win|-110",
            "3:0|black|Bob|loss|",
            "4:0|white|Ann|draw|",
            "5:0|white|Cy||"
        ]
    );
    assert_eq!(list_example_rows(r#"start and outcome != "win" and opponent ~ "bob""#, &[]), ["3:0"]);
}

#[test]
fn previous_game_is_in_time_order_whether_it_matches_or_not() {
    let keys = ["previous_outcome", "seconds_since_previous_game", "streak"];
    assert_eq!(
        list_example_rows("start", &keys),
        ["0:0|win|300|1", "2:0|||0", "3:0|win||2", "4:0|loss||-1", "5:0|draw||0"]
    );
    assert_eq!(list_example_rows("plays c4 and streak = 2", &keys), ["3:0|win||2"]);
}

#[test]
fn moment_values_are_from_the_side_of_the_player() {
    let keys = ["my_move", "my_eval", "my_balance", "my_clock", "opponent_clock", "move"];
    assert_eq!(list_example_rows("ply = 3", &keys), ["0:3|false|3.2|0|40|50|Nc6", "2:3|true|-2.8|-1|||"]);
}

#[test]
fn mover_measures_describe_the_player_unless_a_side_is_named() {
    for (text, keys, expected) in [
        ("loss >= 2", &[][..], &["2:1"][..]),
        ("loss >= 2 and opponent_move", &["loss"], &["0:1|3"]),
        ("loss >= 2 and black_to_move", &[], &["0:1", "2:1"]),
        ("before(loss >= 2)", &["loss"], &["0:2|0.1", "2:2|"]),
        ("start and never(loss >= 1)", &["max(loss)", "max(loss, opponent_move)"], &["0:0|0.1|3"]),
        ("start and always(loss < 1)", &[], &["0:0"]),
        ("start and always(mover_rating = 1990)", &[], &["2:0"]),
        ("clock < 55", &["clock", "opponent_move"], &["0:4|40|false"]),
        ("ply = 1 and has(eval)", &["mover_rating", "loss"], &["0:1||", "2:1|1990|2.5"]),
        ("blunder", &["move"], &["2:1|d5"]),
        ("my blunder", &[], &["2:1"]),
        ("opponent blunder", &["loss"], &["0:1|3"]),
        ("black blunder", &[], &["0:1", "2:1"]),
        ("let error = blunder; opponent error", &[], &["0:1"]),
        ("let push = flipcolor(white plays e4); push", &[], &["0:0"]),
    ] {
        assert_eq!(list_example_rows(text, keys), expected, "{text}");
    }
}

#[test]
fn rate_is_among_the_moves_of_the_player() {
    let index = build_index(&parse_pgn(PGN), 2);
    let rates = ["loss >= 2", "blunder", "opponent blunder"].map(|text| AggregateExpr::rate(text).unwrap());
    let aggregates = rates.into_iter().chain([AggregateExpr::avg("loss").unwrap()]).collect();
    let query = parse_player_query("move", &["Ann"]);
    let table = index.search(&query).each(true).stats(&Request { aggregates, ..Request::default() }).unwrap();
    let values = table.rows[0][table.columns.len() - 4..].iter().map(|cell| cell.as_f64().unwrap());
    assert_eq!(Vec::from_iter(values), [0.5, 0.5, 0.2, 1.3]);
}

#[test]
fn each_player_has_own_outcomes() {
    let index = build_index(&parse_pgn(PGN), 2);
    let request = Request { by: vec!["player".parse().unwrap()], ..Request::default() };
    let list_groups = |query: Query| format_table(&index.search(&query).stats(&request).unwrap());
    let expected =
        ["Ann|4|2|1|0|0.8333333333333334", "Bob|3|1|0|2|0.3333333333333333", "Cy|3|1|0|1|0.5", "Annie|2|0|1|1|0.25"];
    assert_eq!(list_groups(Query::for_all_games()), expected);
    assert_eq!(list_groups("flipcolor(black_to_move)".parse().unwrap()), expected);
    assert_eq!(list_groups("flipcolor(start and black_to_move)".parse().unwrap()), expected);
    assert_eq!(list_groups(parse_player_query("plays e5", &["Bob"])), ["Ann|1|1|0|0|1|2300", "Bob|1|0|0|1|0|1600"]);
}

#[test]
fn player_words_require_a_player_and_remain_valid_names() {
    let index = build_index(&parse_pgn(PGN), 10);
    let all_games = Query::for_all_games();
    for (text, word) in [
        ("check or my_move", "my_move"),
        ("opponent_move", "opponent_move"),
        ("my blunder", "my"),
        ("opponent blunder", "opponent"),
        ("my_balance > 0", "my_balance"),
        ("opponent_rating > 0", "opponent_rating"),
        ("has(outcome)", "outcome"),
        (r#"previous_outcome = "win""#, "previous_outcome"),
        ("streak > 1", "streak"),
    ] {
        let in_query = index.search(&text.parse().unwrap()).count();
        let in_key = index.search(&all_games).show(text.parse().unwrap()).rows().map(drop);
        for error in [in_query.unwrap_err(), in_key.unwrap_err()] {
            assert!(matches!(&error, Error::PlayerRequired(found) if found == word), "{text}: {error}");
        }
        let definition = Query::parse(&format!("let {word} = plays c4; {word}")).unwrap();
        assert_eq!(index.search(&definition).count().unwrap(), 1);
    }
    for text in ["my", "my rating > 1", "my rook_ending", r#"outcome = "1-0""#, "outcome"] {
        assert!(Query::parse(text).is_err(), "{text}");
    }
    assert!(Player::new(["Ann", "?"]).is_err());
}

#[test]
fn posting_lists_serve_a_query_that_depends_on_the_side() {
    let index = build_index(&Vec::from_iter(RandomGames::new(2).take(300)), 1000);
    let query = parse_player_query(r#"outcome = "win" and my_rating > 1500"#, &["tal"]);
    let explanation = index.search(&query).explain(false).unwrap();
    assert!(explanation.match_count > 0);
    assert_eq!(explanation.replayed_game_count, 0);
}

#[test]
fn segments_and_shards_give_the_results_of_one_segment() {
    let games: Vec<Game> = RandomGames::new(5).take(200).collect();
    let query = parse_player_query("capture and (streak != 0 or opponent_move)", &["tal", "reti"]);
    let keys = ["previous_outcome", "streak", "bucket(seconds_since_previous_game, 5000000)", "outcome"];
    let request = Request { by: keys.map(|key| key.parse().unwrap()).into(), ..Request::default() };
    let expected = build_index(&games, 1000).search(&query).stats(&request).unwrap();
    assert!(expected.rows.len() > 10);
    assert_eq!(format_table(&build_index(&games, 7).search(&query).stats(&request).unwrap()), format_table(&expected));

    let build_shard = |(index, games): (u64, &[Game])| build_index(games, 1000).with_base_game_id(70 * index);
    let shards: Vec<Index> = (0..).zip(games.chunks(70)).map(build_shard).collect();
    let list_games = |shard: &Index| shard.list_player_games(query.player().unwrap(), &Options::default()).unwrap();
    let history = PlayerHistory::new(shards.iter().flat_map(list_games).collect());
    let options = Options { player_history: Some(Arc::new(history)), ..Options::default() };
    let partials =
        shards.iter().map(|shard| shard.search(&query).options(options.clone()).collect_groups(&request).unwrap());
    let merge = |mut merged: Groups, partial| merged.merge(partial).map(|()| merged).unwrap();
    assert_eq!(format_table(&partials.reduce(merge).unwrap().into_table(&request).unwrap()), format_table(&expected));
}
