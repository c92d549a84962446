//! Compares the aggregate columns of statistics with values that are computed from the rows of the search.

use std::{
    assert_matches,
    collections::{BTreeMap, BTreeSet},
};

use aixq::{
    Cell, Error, Index, Key, Result, Search,
    request::{SearchRequest, StatsRequest},
    stats::{Groups, Table},
};
use serde_json::{Value, json};

use crate::keys::{build_index, build_thread_options, generate_games};

pub fn compute_table(index: &Index, request: Value) -> Result<Table> {
    let parsed = serde_json::from_value::<StatsRequest>(request).unwrap().parse()?;
    parsed.to_search(index).stats(&parsed.grouping)
}

/// Returns the values of `keys` in each row of `search`.
fn read_rows(search: Search, keys: &[&str]) -> Vec<Vec<Cell<'static>>> {
    let keys = keys.iter().enumerate().map(|(index, key)| Key::parse(&format!("{key} as column{index}")).unwrap());
    let rows = keys.fold(search, Search::show).rows().unwrap();
    rows.iter().map(|row| row.iter_shown_keys().map(|(_, cell)| cell.clone()).collect()).collect()
}

fn assert_close(actual: &Cell, expected: f64) {
    let is_close = actual.as_f64().map_or(expected.is_nan(), |actual| (actual - expected).abs() < 1e-8);
    assert!(is_close, "{actual:?} is not {expected}");
}

#[test]
fn order_statistics_and_distinct_counts_match_the_rows() {
    let index = build_index(&generate_games()[..40], 25);
    let query = "capture".parse().unwrap();
    // With header keys only, each game is counted once with a weight.
    for (key, number, text) in
        [("piece", "eval", "san"), ("to", "balance / 3", "fen"), ("result", "white_rating", "date")]
    {
        let mut groups = BTreeMap::<Cell, [Vec<Cell>; 2]>::new();
        for row in read_rows(index.search(&query).each(true), &[key, number, text]) {
            for (values, cell) in groups.entry(row[0].clone()).or_default().iter_mut().zip(&row[1..]) {
                values.extend(Some(cell.clone()).filter(|cell| *cell != Cell::Missing));
            }
        }
        let arguments = [number, text];
        let request = json!({
            "q": "capture", "each": true, "by": [key], "sort": ["key"],
            "min": arguments, "max": arguments, "median": [number], "count_distinct": arguments,
        });
        let table = compute_table(&index, request).unwrap();
        assert_eq!(table.rows.len(), groups.len());
        for (row, (key_value, mut values)) in table.rows.iter().zip(groups) {
            values.iter_mut().for_each(|values| values.sort());
            assert_eq!(row[0], key_value);
            assert_eq!(row[6..8], values.each_ref().map(|values| Cell::from(values.first().cloned())));
            assert_eq!(row[8..10], values.each_ref().map(|values| Cell::from(values.last().cloned())));
            let get_number = |index: usize| values[0].get(index).and_then(Cell::as_f64).unwrap_or(f64::NAN);
            let count = values[0].len();
            assert_close(&row[10], (get_number(count.saturating_sub(1) / 2) + get_number(count / 2)) / 2.0);
            assert_eq!(row[11..], values.map(|values| Cell::from(BTreeSet::from_iter(values).len() as u64)));
        }
    }
}

#[test]
fn share_margin_and_expected_score_follow_their_definitions() {
    let index = build_index(&generate_games(), 40);
    for query_text in ["true", "flipcolor(white_rating > black_rating + 50)"] {
        let query = query_text.parse().unwrap();
        let rows = read_rows(index.search(&query), &["ply_count > 60", "result", "black_rating - white_rating"]);
        let request =
            json!({ "q": query_text, "by": ["ply_count > 60"], "show": ["share", "margin", "expected_score"] });
        let table = compute_table(&index, request).unwrap();
        assert_eq!(table.rows.len(), 2);
        for group in &table.rows {
            let group_rows = Vec::from_iter(rows.iter().filter(|row| row[0] == group[0]));
            let get_score = |row: &[Cell]| ["0-1", "1/2-1/2", "1-0"].iter().position(|&result| row[1] == result.into());
            let scores = Vec::from_iter(group_rows.iter().filter_map(|row| Some(get_score(row)? as f64 / 2.0)));
            let compute_mean = |values: Vec<f64>| values.iter().sum::<f64>() / values.len() as f64;
            let mean = compute_mean(scores.clone());
            let variance = compute_mean(scores.iter().map(|score| (score - mean).powi(2)).collect());
            let deficits = group_rows.iter().filter_map(|row| get_score(row).and(row[2].as_f64()));
            assert_close(&group[6], group_rows.len() as f64 / rows.len() as f64);
            assert_close(&group[7], 1.96 * variance.sqrt() / (scores.len() as f64).sqrt());
            assert_close(
                &group[8],
                compute_mean(deficits.map(|deficit| 1.0 / (1.0 + 10f64.powf(deficit / 400.0))).collect()),
            );
        }
    }
}

#[test]
fn segments_threads_shards_and_spilling_do_not_change_the_table() {
    let games = &generate_games()[..60];
    for keys in [&[][..], &["piece", "player"], &["pawns"]] {
        let request = json!({
            "q": "capture", "each": true, "by": keys, "avg": ["eval"], "min": ["clock", "white"], "max": ["eval"],
            "median": ["eval", "ply"], "count_distinct": ["fen", "player", "game"], "show": ["share", "expected_score"],
        });
        let expected = compute_table(&build_index(games, 1000), request.clone()).unwrap();
        let mut parsed = serde_json::from_value::<StatsRequest>(request).unwrap().parse().unwrap();
        let collect_shard = |start: usize, end: usize| {
            let index = build_index(&games[start..end], 17).with_base_game_id(start as u64);
            let groups = parsed.to_search(&index).collect_groups(&parsed.grouping).unwrap();
            serde_json::from_str::<Groups>(&serde_json::to_string(&groups).unwrap()).unwrap()
        };
        let mut merged = collect_shard(25, 60);
        merged.merge(collect_shard(0, 25)).unwrap();
        assert_eq!(merged.into_table(&parsed.grouping).unwrap(), expected);

        let index = build_index(games, 7);
        for memory in [1 << 30, 20_000] {
            parsed.grouping.memory = memory;
            let search = parsed.to_search(&index).options(build_thread_options(3));
            assert_eq!(search.stats(&parsed.grouping).unwrap(), expected, "{keys:?} in {memory} bytes");
        }
        let partial = parsed.to_search(&index).collect_groups(&parsed.grouping);
        assert_matches!(partial, Err(Error::GroupMemoryExceeded(20_000)));
    }
}

#[test]
fn a_group_without_values_has_missing_statistics() {
    let index = build_index(&generate_games()[..5], 1000);
    let request = json!({
        "q": "ply > 5000", "min": ["ply"], "max": ["date"], "median": ["ply"], "show": ["share", "margin"],
        "count_distinct": ["eco"],
    });
    let table = compute_table(&index, request).unwrap();
    assert_eq!(json!(table.rows), json!([[0, 0, 0, 0, null, null, null, null, 0, null, null]]));
}

#[test]
fn having_selects_groups_by_their_columns() {
    let index = build_index(&generate_games()[..30], 1000);
    let compute_rows = |having: Option<&str>| {
        let request = json!({
            "q": "move", "each": true, "by": ["captured", "bucket(ply, 40) as stage", "check"], "avg": ["eval"],
            "having": having,
        });
        compute_table(&index, request).map(|table| table.rows)
    };
    let all_rows = compute_rows(None).unwrap();
    type RowPredicate = fn(&[Cell], [f64; 9]) -> bool;
    let cases: [(&str, RowPredicate); 7] = [
        ("count >= 10 and score > 0.45", |_, numbers| numbers[3] >= 10.0 && numbers[7] > 0.45),
        ("check or stage = 0 and not captured = \"P\"", |row, numbers| {
            row[2] == Cell::Bool(true) || numbers[1] == 0.0 && row[0] != "P".into()
        }),
        ("bucket( ply,40 )>=40", |_, numbers| numbers[1] >= 40.0),
        ("captured != 'Q'", |row, _| row[0] != Cell::Missing && row[0] != "Q".into()),
        ("not has(captured) and check = false", |row, _| row[0] == Cell::Missing && row[2] == Cell::Bool(false)),
        ("-avg(eval) * 2 - 1 > (wins - losses) / count", |_, numbers| {
            -numbers[8] * 2.0 - 1.0 > (numbers[4] - numbers[6]) / numbers[3]
        }),
        ("wins / draws >= 0", |_, numbers| numbers[5] > 0.0),
    ];
    for (having, predicate) in cases {
        let mut expected = all_rows.clone();
        expected.retain(|row| predicate(row, std::array::from_fn(|index| row[index].as_f64().unwrap_or(f64::NAN))));
        assert!(!expected.is_empty() && expected.len() < all_rows.len(), "{having}");
        assert_eq!(compute_rows(Some(having)).unwrap(), expected, "{having}");
    }
    for (having, expected_message, expected_excerpt) in [
        ("counts > 1", "expected a column", "counts"),
        ("count", "expected a condition, found a number", "count"),
        ("captured > 1", "expected text, found a number", "1"),
        ("count > 1 é", "expected an operator", "é"),
        ("(count > 1", "or `)`", ""),
        ("captured = \"P", "unclosed string", "\""),
        (&"(".repeat(100_000), "more than 200 operands", "("),
    ] {
        let Err(Error::InvalidExpression { parameter: "having", mistake, .. }) = compute_rows(Some(having)) else {
            panic!("{having} is accepted");
        };
        assert!(mistake.message.contains(expected_message), "{mistake}");
        assert_eq!(&having[mistake.span], expected_excerpt);
    }
}

#[test]
fn pages_in_key_order_add_up_to_the_series() {
    let index = build_index(&generate_games(), 40);
    let compute_page = |skip: usize, limit: Option<usize>| {
        let request =
            json!({ "q": "true", "by": ["result", "ply_count"], "sort": ["key:desc"], "skip": skip, "limit": limit });
        compute_table(&index, request).unwrap().rows
    };
    let series = compute_page(0, None);
    assert!(series.len() > 60 && series.is_sorted_by(|left, right| left[..2] > right[..2]));
    assert_eq!(Vec::from_iter((0..series.len()).step_by(30).flat_map(|skip| compute_page(skip, Some(30)))), series);
}

#[test]
fn aliases_name_keys_and_columns() {
    for (text, name, expression) in [
        ("line as moves", "moves", "line"),
        (" bucket(clock, 10)\nas \"Time left\" ", "Time left", "bucket(clock, 10)"),
        ("event ~ \"x as y\"", "event ~ \"x as y\"", "event ~ \"x as y\""),
        ("let as = check; as -- as x", "let as = check; as -- as x", "let as = check; as -- as x"),
        ("let as = check; as -- comment\n as as", "as", "let as = check; as -- comment"),
    ] {
        let key: Key = serde_json::from_value(json!(Key::parse(text).unwrap())).unwrap();
        assert_eq!([key.name(), key.expression()], [name, expression]);
    }
    assert!(Key::parse("ply as two words").unwrap_err().help.unwrap().contains("double quotes"));

    let index = build_index(&generate_games()[..20], 1000);
    let request = json!({ "q": "true", "by": ["result as r"], "rate": ["move as m"], "show": ["share as s"], "sort": ["result"] });
    let columns = compute_table(&index, request).unwrap().columns;
    assert_eq!([0, 6, 7].map(|index| &columns[index].name), ["r", "m", "s"]);
    assert_matches!(compute_table(&index, json!({ "q": "true", "avg": ["ply as count"] })), Err(Error::Request(_)));

    let parse_search = |request| serde_json::from_value::<SearchRequest>(request).unwrap().parse();
    let parsed = parse_search(json!({ "q": "true", "show": ["ply_count * 2 as n"], "sort": ["n:desc"] })).unwrap();
    let rows = parsed.to_search(&index).rows().unwrap();
    let values = Vec::from_iter(rows.iter().map(|row| json!(row)["n"].as_i64().unwrap()));
    assert!(values.len() == 20 && values.iter().rev().is_sorted());
    assert_matches!(
        parse_search(json!({ "q": "true", "show": ["balance as n", "year as n"] })),
        Err(Error::Request(_))
    );
}

#[test]
fn too_many_groups_fail_before_the_merge() {
    let index = build_index(&generate_games()[..20], 1000);
    let request = json!({ "q": "true", "each": true, "by": ["fen"], "max_groups": 100 });
    let parsed = serde_json::from_value::<StatsRequest>(request).unwrap().parse().unwrap();
    assert_matches!(parsed.to_search(&index).collect_groups(&parsed.grouping), Err(Error::TooManyGroups(100)));
}

#[test]
fn rate_of_a_condition_on_other_moments_needs_no_value_at_the_match() {
    let index = build_index(&generate_games(), 25);
    let count_games = |text: &str| index.search(&text.parse().unwrap()).count().unwrap() as f64;
    let expected = count_games("loss > 1") / count_games("has(loss)");
    assert!(expected > 0.0);
    for rate in ["ever(loss > 1)", "times(loss > 1) > 0", "later(loss > 1)"] {
        let table = compute_table(&index, json!({ "q": "true", "rate": [rate] })).unwrap();
        assert_close(table.rows[0].last().unwrap(), expected);
    }
}
