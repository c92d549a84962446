//! Limits on the depth and node count of syntax trees.

use aixq_grammar::{MAX_NESTING, MAX_NODE_COUNT};

use crate::{expect_parse_error, parse_pattern};

/// Nestable constructs: the prefix of each level, the innermost expression, and the suffix of each level.
const NESTING_FORMS: [(&str, &str, &str); 10] = [
    ("(", "check", ")"),
    ("not ", "check", ""),
    ("not (", "check", ")"),
    ("[", "K", ", q]"),
    ("", "K", " except q"),
    ("after(", "check", ")"),
    ("any(x in N, ", "x", ")"),
    ("ever(Q then R or B and ", "check", " for 2)"),
    ("1 + times(Q or R and ", "check", ") > 0"),
    ("legal move from (", "K", ")"),
];

fn build_nested_query((prefix, innermost, suffix): (&str, &str, &str), depth: usize) -> String {
    prefix.repeat(depth) + innermost + &suffix.repeat(depth)
}

#[test]
fn max_nesting_does_not_overflow_2_mib_stack() {
    let parse_deepest_queries = || {
        NESTING_FORMS[..9].iter().for_each(|&form| {
            assert_eq!(parse_pattern(&build_nested_query(form, MAX_NESTING)).flip_colors().collect_measures(), [])
        })
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(parse_deepest_queries).unwrap().join().unwrap();
}

#[test]
fn queries_exceeding_max_nesting_are_rejected() {
    let definitions: String = (0..300).map(|level| format!("let n{} = not n{level};", level + 1)).collect();
    let grouped = format!("({}){}", build_nested_query(NESTING_FORMS[4], 150), " except q".repeat(150));
    let queries = NESTING_FORMS
        .iter()
        .flat_map(|&form| [build_nested_query(form, MAX_NESTING + 1), build_nested_query(form, 50_000)]);
    for query in queries.chain([
        format!("let n0 = check; {definitions} n300"),
        grouped,
        "- ".repeat(9999),
        "legal ".repeat(9999),
    ]) {
        assert!(expect_parse_error(&query).message.contains("nest"), "{}", &query[..40]);
    }
    expect_parse_error(&build_nested_query((r#"{"sequence": ["#, r#"{"pass": ""}"#, "]}"), 10_000));
}

#[test]
fn operator_chains_are_limited_by_max_parts_not_nesting() {
    for operator in [" and ", " or ", " then ", " on "] {
        parse_pattern(&vec!["Q"; MAX_NODE_COUNT].join(operator));
        assert!(expect_parse_error(&vec!["Q"; MAX_NODE_COUNT + 1].join(operator)).message.contains("parts"));
    }
}

#[test]
fn exponentially_expanding_queries_are_rejected() {
    let build_doubling_query = |base: &str, step_count| {
        let definitions: String =
            (0..step_count).map(|step| format!("let a{} = a{step} or a{step};", step + 1)).collect();
        format!("let a0 = {base}; {definitions} a{step_count}")
    };
    parse_pattern(&build_doubling_query("check", 16));
    let copies: String = (0..1000).map(|copy| format!("let c{copy} = a16;")).collect();
    for query in [
        build_doubling_query("check", 60),
        build_doubling_query(&format!("event = \"{}\"", "x".repeat(100_000)), 12),
        build_doubling_query("check", 16).replace("; a16", &format!(";{copies} check")),
        build_nested_query(("mirror(", "Q", ")"), 60),
        build_nested_query(("flipcolor(check and ", "Q", ")"), 60),
        build_nested_query(("times(", "Q", ") in 1..2"), 60),
    ] {
        assert!(expect_parse_error(&query).message.contains("100,000 parts"), "{}", &query[..40]);
    }
}
