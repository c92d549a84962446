//! Query semantics, mostly tested as pairs of queries that must parse to equal syntax trees.

use std::assert_matches;

use aixq_grammar::*;
use shakmaty::{Color, Position as _};

use crate::parse_pattern;

#[track_caller]
fn assert_equal_trees(pairs: &[(&str, &str)]) {
    for (left, right) in pairs {
        assert_eq!(parse_pattern(left), parse_pattern(right), "{left} and {right}");
    }
}

#[test]
fn operator_precedence_matches_explicit_parentheses() {
    assert_equal_trees(&[
        ("check and capture for 2 then mate", "((check and capture) for 2) then mate"),
        ("not check and capture or castle", "((not check) and capture) or castle"),
        ("B on b5 attacks n on c6", "(B on b5) attacks (n on c6)"),
        ("black except k attacked_by N", "(black except k) attacked_by N"),
        ("not ply + 1 > 2", "not ((ply + 1) > 2)"),
        ("check then without N on d5 mate", "check then without (N on d5) mate"),
        ("check next mate", "check then within 1 mate"),
        (r#"Q for 3 and result = "1-0""#, r#"result = "1-0" and (Q for 3)"#),
    ]);
}

#[test]
fn equivalent_syntax_parses_to_equal_trees() {
    assert_equal_trees(&[
        ("N on h-a7", "N on a-h7"),
        ("[c3, c4, d3-4]", "d-c4-3"),
        ("[Q, R, qr]", "[QRqr]"),
        ("material RPPvR", "material PKRPvKR"),
        ("material P+P?v", "material KPP*vK"),
        ("plays 0-0!?", "plays O-O and nag = 5"),
        ("ply in 2..5", "ply >= 2 and ply <= 5"),
        ("ply in (2, 5)", "ply = 2 or ply = 5"),
        ("eval > .5", "eval>+0.50"),
        ("white = 'O\\'Kelly'", r#"white = "O'Kelly""#),
        (r#"player != "A""#, r#"white != "A" and black != "A""#),
        (r#"tag("WhiteElo") > 1"#, "white_rating > 1"),
        (r#"result != "*""#, r#"result in ("1-0", "½-½", "0-1")"#),
        (r#"date = "2020.02""#, r#"date = "2020-02""#),
        ("always(check)", "never(not check)"),
        ("legal (capture and gives_check)", "legal (capture and (gives_check))"),
        ("\u{feff}-- why\r\ncheck\u{a0}and -- and how\r\n capture;\r\n", "check and capture"),
    ]);
}

#[test]
fn bare_fen_and_movetext_parse_as_positions() {
    let fen = "rnbqkbnr/pp1ppppp/8/2p5/4P3/8/PPPP1PPP/RNBQKBNR w KQkq c6 0 2";
    assert_equal_trees(&[
        (fen, "1. e4 c5"),
        (&fen.replace(' ', "_"), "1.e4! {best by test} 1...c5 $1 * -- the Sicilian"),
        (&format!("fen \"{fen}\""), r#"line "e2e4 c7c5""#),
        // Castling rights that are inconsistent with the piece placement are dropped.
        ("4k3/8/8/8/8/8/8/R4RK1 w KQkq -", "4k3/8/8/8/8/8/8/R4RK1 w - -"),
    ]);
    assert_eq!(parse_position(fen).unwrap(), parse_position("1. e4 c5").unwrap());
    assert_eq!(parse_position(" ").unwrap().turn(), Color::White);
    assert_eq!(parse_position("1. e4 e4").unwrap_err().span, 6..8);
}

#[test]
fn let_bindings_and_named_patterns_are_expanded() {
    assert_equal_trees(&[
        ("let a = check; let b = a or capture; b then a", "check or capture then check"),
        ("let centre = d-e4-5; let n = count(P on centre); n > 1", "count(P on d-e4-5) > 1"),
        ("let a = K; a on a-h7", "K on a-h7"),
        ("let fork = check; fork", "check"),
        ("let discovered_check = mate; windmill", "windmill"),
        ("any(x in N, any(y in b, x attacks y))", "any(y in N, any(x in b, y attacks x))"),
        ("black greek_gift", "black plays Bxh2+ next white plays Kxh2 next black plays Ng4+"),
        ("flipcolor(stonewall)", "stonewall"),
    ]);
    for pattern in get_named_patterns() {
        assert_equal_trees(&[(pattern.name, pattern.definition)]);
        assert!(list_words().contains(&pattern.name));
    }
}

#[test]
fn flip_colors_swaps_every_color_dependent_term() {
    for (query, flipped) in [
        ("N on light on f3 and white_to_move", "n on dark on f6 and black_to_move"),
        ("eval - balance > max(mate_in)", "-eval + balance > max(-mate_in)"),
        ("always(white_clock > loss)", "always(black_clock > loss)"),
        (r#"white ~ "Tal" and result = "1-0""#, r#"black ~ "Tal" and result = "0-1""#),
        (r#"tag("WhiteTeam") = "A" and black_rating_diff > 0"#, r#"tag("BlackTeam") = "A" and white_rating_diff > 0"#),
        ("route B f1 d3 then origin(g1) and imbalance RvB", "route b f8 d6 then origin(g8) and imbalance BvR"),
    ] {
        assert_eq!(parse_pattern(query).flip_colors(), parse_pattern(flipped));
        assert_eq!(parse_pattern(flipped).flip_colors(), parse_pattern(query));
    }
    assert_equal_trees(&[(
        "mirror(plays O-O and B on light on c1-8)",
        "plays O-O and B on light on c1-8 or plays O-O-O and B on dark on f1-8",
    )]);
}

#[test]
fn top_level_flipcolor_node_is_preserved() {
    assert_matches!(parse_pattern("flipcolor(Q)"), Pattern::FlipColor(_));
    let filtered = parse_pattern("year > 1 and flipcolor(Q)");
    assert!(matches!(filtered, Pattern::Where(pattern, _) if matches!(*pattern, Pattern::FlipColor(_))));
    assert_equal_trees(&[("flipcolor(Q) and check", "(Q or q) and check"), ("flipcolor(Q) for 2", "Q or q for 2")]);
}

#[test]
fn required_series_exclude_has_and_unused_bindings() {
    let query = "let slow = spent > 9; has(clock) and never(mate_in > 0) and blunder";
    let needs: Vec<_> =
        parse(query).unwrap().requirements.into_iter().map(|need| (need.kind, &query[need.span])).collect();
    assert_eq!(needs, [(SeriesKind::Evaluations, "mate_in"), (SeriesKind::Evaluations, "blunder")]);
    assert_eq!(parse_pattern(query).collect_measures(), [Measure::Eval, Measure::Loss]);
}

#[test]
fn keys_parse_as_keywords_numbers_conditions_or_headers() {
    let parse_valid_key = |text| parse_key(text).unwrap().key;
    assert_eq!(parse_valid_key(" move "), Key::Move);
    assert_eq!(parse_valid_key("bucket(eval, 0.29)"), Key::Bucket(Number::Measure(Measure::Eval), 29.0));
    assert_eq!(parse_valid_key("white").flip_colors(), parse_valid_key("black"));
    assert_eq!(parse_valid_key("square(empty)"), Key::Square(Set::Empty));
    assert_matches!(parse_valid_key("move from N"), Key::Condition(_));
    assert!(parse_key("bucket(ply, 0)").is_err() && parse_key("check then check").is_err());
    assert_eq!(parse_key("captued").unwrap_err().help.unwrap(), "did you mean `captured`?");
}

#[test]
fn partial_timestamp_parses_to_inclusive_range() {
    for (text, first, last) in
        [("1972", 63_072_000, 94_694_399), ("1970-02", 2_678_400, 5_097_599), ("1970-01-01T01:02Z", 3720, 3779)]
    {
        let expected = Condition::Header(HeaderPredicate::Timestamp(Comparison::Equal, first, last));
        assert_eq!(parse_pattern(&format!("utc_timestamp = \"{text}\"")), Pattern::Step(expected, 1));
    }
    assert_eq!(Date::parse("2023/02/29").unwrap().to_string(), "2023-02");
    assert_eq!(Date::parse("1998.??.16").unwrap().to_string(), "1998");
}

#[test]
fn scoutfish_json_parses_to_same_tree_as_query_text() {
    assert_equal_trees(&[
        (r#"{"material": ["KBNKP", "KQK"], "stm": "WHITE"}"#, "(material BNvP or material Qv) and white_to_move"),
        (r#"{"imbalance": "PPv", "result-type": "stalemate"}"#, "imbalance PPv and stalemate"),
        (r#"{"moved": "N", "captured": "qR"}"#, "move from [Nn] and move captures [QRqr]"),
        (r#"{"white-move": "O-O", "black-move": "Nxe4"}"#, "white plays O-O or black plays Nxe4"),
        (
            r#"{"sequence": [{"sub-fen": "k7/8/8/8/8/8/8/8"}, {"streak": [{"pass": ""}, {"result": "*"}]}]}"#,
            r#"board "k7/8/8/8/8/8/8/8" then (true next result = "*")"#,
        ),
    ]);
    let query = parse(r#"{"skip": 5, "limit": 0, "white-move": "e4"}"#).unwrap();
    assert_eq!((query.skip, query.limit), (Some(5), None));
    let Pattern::Step(Condition::Move(facts), 1) = query.pattern else { panic!() };
    assert!(!facts.contains(&MoveFact::Capture(false)));
}
