//! The report on a player.

use aixq::{
    Index, Options, Player, Query,
    game::{Game, random::RandomGames},
    report::{Partial, PlayerReport, Request},
    request::StatsRequest,
};
use serde_json::{Value, json};

use crate::{keys::build_index, rows::open_indexed_and_unindexed};

fn build_report(index: &Index, name: &str) -> PlayerReport {
    index.report_player(&Request::new(Player::new([name]).unwrap(), None), &Options::default()).unwrap()
}

fn compute_groups(index: &Index, request: Value) -> Vec<Value> {
    let parsed = serde_json::from_value::<StatsRequest>(request).unwrap().parse().unwrap();
    parsed.to_search(index).stats(&parsed.grouping).unwrap().iter_objects().map(|group| json!(group)).collect()
}

fn assert_close(actual: Option<f64>, expected: &Value) {
    assert!((actual.unwrap() - expected.as_f64().unwrap()).abs() < 1e-4, "{actual:?}, {expected}");
}

#[test]
fn report_agrees_with_statistics() {
    let games: Vec<Game> = RandomGames::new(3).take(150).collect();
    let index = build_index(&games, 40);
    let report = build_report(&index, "Henry Talbot");
    for (color, part) in [("white", &report.white), ("black", &report.black)] {
        let selection = match color {
            "white" => r#"white ~ "Talbot""#,
            _ => r#"not white ~ "Talbot""#,
        };
        let expected = &compute_groups(&index, json!({ "q": selection, "as": "Talbot" }))[0];
        let results = part.results;
        let counts = ["count", "wins", "draws", "losses"].map(|name| expected[name].as_u64().unwrap());
        assert_eq!([results.games, results.wins, results.draws, results.losses], counts);
        assert!(!part.lines.is_empty());
        for line in &part.lines {
            let ply_count = line.line.line.split(' ').filter(|word| !word.ends_with('.')).count();
            let request = json!({ "q": format!("{selection} and ply = {ply_count}"), "as": "Talbot", "by": ["line"] });
            let groups = compute_groups(&index, request);
            assert_eq!(
                groups.iter().find(|group| group["line"] == line.line.line).unwrap()["count"],
                line.results.games
            );
        }
    }
    let own_move =
        r#"(white ~ "Talbot" and white_to_move or black ~ "Talbot" and not white ~ "Talbot" and black_to_move)"#;
    let request =
        json!({ "q": format!("{own_move} and has(accuracy)"), "each": true, "by": ["phase"], "avg": ["accuracy"] });
    let groups = compute_groups(&index, request);
    assert!(groups.len() > 1 && groups.len() == report.accuracy.len());
    for phase in &report.accuracy {
        let expected = groups.iter().find(|group| group["phase"] == phase.phase).unwrap();
        assert_eq!(expected["count"], phase.moves);
        assert_close(Some(phase.accuracy), &expected["avg(accuracy)"]);
    }
    let query = format!(r#"{own_move} and has(spent) and phase = "opening""#);
    let groups = compute_groups(&index, json!({ "q": query, "each": true, "by": ["speed"], "avg": ["spent"] }));
    assert!(!groups.is_empty());
    for expected in groups {
        let clock = report.clock.iter().find(|clock| json!(clock.speed) == expected["speed"]).unwrap();
        assert_close(clock.opening_seconds, &expected["avg(spent)"]);
    }
}

#[test]
fn report_does_not_depend_on_segments_or_shards() {
    let games: Vec<Game> = RandomGames::new(4).take(100).collect();
    let expected = build_report(&build_index(&games, 1000), "Mihail Tal");
    assert_eq!(expected.names.len(), 2);
    let directory = tempfile::tempdir().unwrap();
    for index in open_indexed_and_unindexed(&games, &directory) {
        assert_eq!(build_report(&index, "Mihail Tal"), expected);
    }
    let request = Request::new(Player::new(["Mihail Tal"]).unwrap(), None);
    let mut merged = Partial::default();
    for range in [30..100, 0..30] {
        let shard = build_index(&games[range.clone()], 1000).with_base_game_id(range.start as u64);
        let partial = shard.collect_player_games(&request, &Options::default()).unwrap();
        merged.merge(serde_json::from_value(json!(partial)).unwrap());
    }
    assert_eq!(merged.into_report(request.max_lines), expected);
}

#[test]
fn weak_lines_and_changes_are_found() {
    let mut pgn = String::new();
    for (year, rating, moves, result, count) in [
        (2020, 2000, "1. e4 c5 2. Nf3 d6", "1-0", 8),
        (2020, 2100, "1. e4 e6 2. d4 d5", "0-1", 5),
        (2024, 2050, "1. d4 d5", "1/2-1/2", 6),
    ] {
        let tags =
            format!("[White \"Doe, J\"]\n[Date \"{year}.03.04\"]\n[WhiteElo \"{rating}\"]\n[BlackElo \"{rating}\"]");
        pgn += &format!("{tags}\n[Result \"{result}\"]\n\n{moves} {result}\n\n").repeat(count);
    }
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("games.pgn");
    std::fs::write(&path, pgn).unwrap();
    let index = Index::open(path).unwrap();
    let report = build_report(&index, "Jane Doe");
    let lines = report.white.lines.iter().map(|line| (line.level, line.continuation.as_str(), line.results.games));
    let expected_lines =
        [(0, "1. e4", 13), (1, "1... c5 2. Nf3 d6", 8), (1, "1... e6 2. d4 d5", 5), (0, "1. d4", 6), (1, "1... d5", 6)];
    assert_eq!(Vec::from_iter(lines), expected_lines);
    let weak_lines = report.white.weak_lines.iter().map(|line| (line.line.line.as_str(), line.missing_points));
    assert_eq!(Vec::from_iter(weak_lines), [("1. e4 e6 2. d4 d5", 2.5)]);
    let mut changes =
        Vec::from_iter(report.white.changes.iter().map(|change| (&*change.line.line, change.recent_share)));
    changes.sort_by_key(|&(line, _)| line);
    assert_eq!(changes, [("1. d4", 1.0), ("1. e4", 0.0)]);
    let ratings = report.ratings.iter().map(|period| (period.period.as_str(), period.games, period.rating));
    assert_eq!(Vec::from_iter(ratings), [("2020", 13, 2100), ("2024", 6, 2050)]);
    assert_eq!((report.recent_since.as_deref(), report.black.results.games), (Some("2024-03-04"), 0));

    let request = Request::new(Player::new(["Doe"]).unwrap(), Some(Query::parse("1. e4 e6").unwrap()));
    assert_eq!(index.report_player(&request, &Options::default()).unwrap().results.losses, 5);
    assert_eq!(build_report(&index, "Nobody").results.games, 0);
}
