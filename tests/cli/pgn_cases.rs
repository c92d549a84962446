//! The cases of `pgn_cases.toml`: PGN as other programs export it, indexed, searched and exported again.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::support::Sandbox;

#[derive(Deserialize)]
struct CaseFile {
    case: Vec<Case>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Case {
    name: String,
    text: String,
    index_flags: Vec<String>,
    stderr: Vec<String>,
    exports: Vec<String>,
    counts: BTreeMap<String, u64>,
    variation_counts: BTreeMap<String, u64>,
}

impl Case {
    /// Returns a description of each expectation that fails.
    fn find_failures(&self) -> Vec<String> {
        let mut failures = Vec::new();
        let sandbox = Sandbox::new();
        sandbox.write_file("games.pgn", &self.text);
        let index_args: Vec<_> =
            ["index", "games.pgn"].into_iter().chain(self.index_flags.iter().map(String::as_str)).collect();
        let index_output = sandbox.run(&index_args).assert_success();
        let convert_output = sandbox.run(&["convert", "games.pgn", "-o", "-"]).assert_success();
        let unindexed_output = sandbox.run(&["search", "games.pgn", "true", "--count"]).assert_success();
        for output in [&index_output, &convert_output, &unindexed_output] {
            let missing_texts = self.stderr.iter().filter(|text| !output.stderr.contains(*text));
            failures.extend(missing_texts.map(|text| format!("{text:?} is not in {:?}", output.stderr)));
        }
        for pgn in [convert_output.stdout, sandbox.run_stdout(&["search", "games.aixq", "true", "--format", "pgn"])] {
            let pgn = pgn.split_whitespace().collect::<Vec<_>>().join(" ");
            let missing_texts = self.exports.iter().filter(|text| !pgn.contains(*text));
            failures.extend(missing_texts.map(|text| format!("{text:?} is not in {pgn:?}")));
        }
        for (counts, flags) in
            [(&self.counts, &["--count"][..]), (&self.variation_counts, &["--count", "--variations"])]
        {
            for (query, expected) in counts {
                let output = sandbox.run(&[&["search", "games.aixq", query], flags].concat());
                if output.stdout.trim() != expected.to_string() {
                    failures
                        .push(format!("`{query}` gives {:?} {}, expected {expected}", output.stdout, output.stderr));
                }
            }
        }
        failures
    }
}

#[test]
fn each_case_is_counted_and_exported_as_expected() {
    let cases = toml::from_str::<CaseFile>(include_str!("pgn_cases.toml")).unwrap().case;
    let describe_failures = |case: &Case| {
        case.find_failures().iter().map(|failure| format!("{}: {failure}", case.name)).collect::<Vec<_>>()
    };
    let failures: Vec<_> = cases.iter().flat_map(describe_failures).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn truncated_game_stops_a_strict_run() {
    let sandbox = Sandbox::new();
    sandbox.write_file("games.pgn", "1. e4 e5 *\n\n1. d4 -- 2. c4 *\n");
    for args in [&["index", "games.pgn", "--strict"][..], &["convert", "games.pgn", "-o", "-", "--strict"]] {
        sandbox.run(args).assert_exit_code(1).assert_stderr_contains("games.pgn, line 3: \"--\" is a null move");
    }
}

#[test]
fn second_export_equals_the_first() {
    let sandbox = Sandbox::new();
    sandbox.write_file("games.pgn", "1. e4 {[%clk 0:01:00.5]} e5 {Solid} (1... c5) 2. Nf3 *\n");
    let first_export = sandbox.run_stdout(&["search", "games.pgn", "ply = 1", "--format", "pgn"]);
    sandbox.write_file("export.pgn", &first_export);
    assert_eq!(sandbox.run_stdout(&["search", "export.pgn", "ply = 1", "--format", "pgn"]), first_export);
    assert_eq!(first_export.matches("match").count(), 1);
}
