//! Charts, and heatmaps of the difference between two groups.

use aixq::{
    Index,
    output::{Chart, Heatmap},
};
use serde_json::{Value, json};
use shakmaty::Square;

use crate::{
    aggregates::compute_table,
    keys::{build_index, generate_games},
    pgn::parse_pgn,
};

fn render_chart(index: &Index, request: Value, column_name: Option<&str>) -> String {
    Chart::new(&compute_table(index, request).unwrap(), column_name).unwrap().to_svg()
}

/// Returns the attribute `name` of each `element` that has the color of the first series.
fn list_attributes(svg: &str, element: &str, name: &str) -> Vec<f64> {
    let lines = svg.lines().filter(|line| line.starts_with(&format!("<{element} ")) && line.contains("#0072B2"));
    lines
        .map(|line| line.split(&format!(" {name}=\"")).nth(1).unwrap().split('"').next().unwrap().parse().unwrap())
        .collect()
}

fn build_small_index() -> Index {
    let pgn = "[White \"<a> & \u{ffff}b\"]\n[Date \"2000.01.01\"]\n1. e4 e5 2. Ke2 1-0\n\n\
               [White \"c\"]\n[Date \"2004.??.??\"]\n1. e4 e5 0-1\n\n\
               [White \"c\"]\n[Date \"2001.01.01\"]\n1. d4 1/2-1/2\n\n\
               1. d4 *\n";
    build_index(&parse_pgn(pgn), 1000)
}

#[test]
fn bars_are_proportional_and_their_labels_stay_text() {
    let svg = render_chart(&build_small_index(), json!({ "q": "true", "by": ["white"] }), Some("count"));
    let [first, second, third] = list_attributes(&svg, "rect", "width")[..] else { panic!("{svg}") };
    assert!((first - 2.0 * second).abs() <= 2.0 && second == third, "{svg}");
    assert!(svg.contains("&lt;a&gt; &amp; \u{fffd}b") && svg.contains("\nnull\n") && !svg.contains("margins"));
}

#[test]
fn lines_are_in_key_order_and_report_omitted_groups() {
    for key in ["year", "date"] {
        let svg = render_chart(&build_small_index(), json!({ "q": "true", "by": [key], "sort": ["key:desc"] }), None);
        assert!(svg.contains("4 games; 95% margins; 3 of 4 groups drawn"), "{svg}");
        let [first, second, third] = list_attributes(&svg, "circle", "cx")[3..] else { panic!("{svg}") };
        assert!((4.0 * (second - first) - (third - first)).abs() <= 5.0, "{svg}");
        assert!(list_attributes(&svg, "circle", "cy")[3..].is_sorted());
    }
}

#[test]
fn every_shape_of_table_can_be_drawn() {
    let index = build_index(&generate_games()[..10], 1000);
    let huge_number = ["1000000000"; 40].join(" * ");
    for query in ["true", "ply > 5000"] {
        for keys in
            [&[][..], &["line"], &["ply", "to"], &["check", "piece", "eco"], &["1"], &[&format!("ply * {huge_number}")]]
        {
            let request = json!({ "q": query, "each": true, "by": keys, "avg": ["eval"], "max": [huge_number] });
            let table = compute_table(&index, request).unwrap();
            for column in &table.columns[table.key_count..] {
                let svg = Chart::new(&table, Some(&column.name)).unwrap().to_svg();
                assert!(svg.trim_end().ends_with("</svg>") && svg.len() < 1 << 20 && !svg.contains("NaN"), "{keys:?}");
            }
        }
    }
}

#[test]
fn a_second_key_makes_a_heatmap_of_a_difference() {
    let index = build_small_index();
    let build_heatmap = |keys: [&str; 2], column_name, min_count: u64| {
        let request = json!({ "q": "move", "each": true, "by": keys, "min_count": min_count });
        Heatmap::for_column(&compute_table(&index, request).unwrap(), column_name)
    };
    let get_values =
        |heatmap: Heatmap| [Square::E4, Square::E5, Square::A1].map(|square| heatmap.values[square as usize]);
    let percentages = build_heatmap(["white_to_move", "to"], None, 0).unwrap();
    assert_eq!(percentages.title, "% by to, white_to_move: true minus false, over 7 moments");
    assert_eq!(get_values(percentages), [40.0, -100.0, 0.0].map(Some));
    assert_eq!(
        get_values(build_heatmap(["to", "white_to_move"], Some("count"), 0).unwrap()),
        [2.0, -2.0, 0.0].map(Some)
    );
    assert!(build_heatmap(["to", "ply"], None, 0).unwrap_err().to_string().contains("`ply` has 3"));
    assert!(build_heatmap(["to", "white_to_move"], None, 2).unwrap_err().to_string().contains("need all groups"));
}

#[test]
fn a_line_is_interrupted_where_only_another_series_has_a_group() {
    let svg =
        render_chart(&build_small_index(), json!({ "q": "true", "by": ["year", "ply_count = 1"] }), Some("count"));
    let lines = Vec::from_iter(svg.lines().filter(|line| line.starts_with("<polyline") && line.contains("#0072B2")));
    assert_eq!(Vec::from_iter(lines.iter().map(|line| line.matches(',').count())), [1, 1], "{svg}");
}
