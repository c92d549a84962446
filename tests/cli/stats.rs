//! `aixq stats`, and the examples in README.md, docs/search.md and docs/stats.md.

use std::fs;

use parquet::file::reader::{FileReader, SerializedFileReader};
use serde_json::json;

use crate::{
    search::{INJECTION_PGN, parse_jsonl},
    support::Sandbox,
};

#[test]
fn every_format_has_the_same_groups() {
    let sandbox = Sandbox::new();
    sandbox.write_file("a.pgn", INJECTION_PGN);
    let run_stats = |extra_args: &[&str]| {
        let args = [
            "stats",
            "a.pgn",
            "move",
            "--each",
            "--by",
            "white",
            "--by",
            "eco",
            "--rate",
            "gives_check",
            "--sum",
            "ply",
        ];
        sandbox.run_stdout(&[&args, extra_args].concat())
    };
    let expected = json!({
        "white": "=1+1", "eco": null, "count": 4, "wins": 0, "draws": 0, "losses": 4, "score": 0,
        "rate(gives_check)": 0.25, "sum(ply)": 6,
    });
    assert_eq!(parse_jsonl(&run_stats(&["--format", "jsonl"])), [expected]);
    let csv = "white,eco,count,wins,draws,losses,score,rate(gives_check),sum(ply)\n'=1+1,,4,0,0,4,0,0.25,6\n";
    assert_eq!(run_stats(&["--format", "csv"]), csv);
    assert!(run_stats(&[]).starts_with("4 moments in 1 group;") && run_stats(&[]).contains(&"░".repeat(20)));
    run_stats(&["-o", "groups.parquet"]);
    let file = SerializedFileReader::new(fs::File::open(sandbox.resolve_path("groups.parquet")).unwrap()).unwrap();
    assert_eq!(
        file.get_row_iter(None).unwrap().next().unwrap().unwrap().to_string(),
        r#"{white: "=1+1", eco: null, count: 4, wins: 0, draws: 0, losses: 4, score: 0E0, rate(gives_check): 0.25, sum(ply): 6}"#
    );
}

#[test]
fn heatmap_renders_the_first_aggregate_or_the_count() {
    let sandbox = Sandbox::new();
    sandbox.write_file("a.pgn", INJECTION_PGN);
    let run_stats = |extra_args: &[&str]| sandbox.run(&[&["stats", "a.pgn", "move", "--each"], extra_args].concat());
    assert!(
        run_stats(&["--by", "to", "--heatmap"]).assert_success().stdout.contains("\n  4  0  0  0  0  0  0  1  1\n")
    );
    run_stats(&["--by", "to", "--rate", "ply < 2", "--avg", "ply", "--heatmap", "map.svg"]).assert_success();
    let svg = fs::read_to_string(sandbox.resolve_path("map.svg")).unwrap();
    for text in ["rate(ply &lt; 2) by to", "<title>f3: 1.00</title>", "<title>h4: 0.00</title>", "<title>a1: -</title>"]
    {
        assert!(svg.contains(text), "{text}");
    }
    run_stats(&["--by", "eco", "--heatmap"]).assert_exit_code(2).assert_stderr_contains("a square");
    run_stats(&["--by", "to", "--heatmap", "map.png"]).assert_exit_code(2).assert_stderr_contains("FILE.svg");
}

#[test]
fn chart_is_written_only_if_the_request_succeeds() {
    let sandbox = Sandbox::with_classics();
    let run_stats =
        |extra_args: &[&str]| sandbox.run(&[&["stats", "games.aixq", "true", "--by", "year"], extra_args].concat());
    run_stats(&["--chart", "a.png"]).assert_exit_code(2).assert_stderr_contains("--chart FILE.svg");
    run_stats(&["--chart", "a.svg", "--heatmap"]).assert_exit_code(2);
    run_stats(&["--plot", "count"]).assert_exit_code(2);
    run_stats(&["--chart", "a.svg", "--plot", "size"]).assert_exit_code(2).assert_stderr_contains("there are count,");
    assert!(!sandbox.resolve_path("a.svg").exists());
    run_stats(&["--chart", "a.svg", "--plot", "wins", "-o", "a.csv"]).assert_success();
    assert!(fs::read_to_string(sandbox.resolve_path("a.svg")).unwrap().contains("wins by year"));
    assert!(fs::read_to_string(sandbox.resolve_path("a.csv")).unwrap().starts_with("year,count,"));
}

#[test]
#[cfg(unix)]
fn groups_spill_to_the_temporary_directory_and_leave_no_file() {
    let sandbox = Sandbox::with_classics();
    let args = ["stats", "games.aixq", "true", "--each", "--by", "line", "--count-distinct", "fen", "--format", "csv"];
    let run_with_limit = || {
        let mut command = sandbox.build_command(&args);
        command.args(["--memory", "1MB"]).env("TMPDIR", sandbox.resolve_path("spill")).output().unwrap()
    };
    let message = String::from_utf8(run_with_limit().stderr).unwrap();
    assert!(message.contains("cannot write") && message.contains("spill"), "{message}");
    fs::create_dir(sandbox.resolve_path("spill")).unwrap();
    assert!(run_with_limit().stdout == sandbox.run_stdout(&args).as_bytes());
    assert_eq!(fs::read_dir(sandbox.resolve_path("spill")).unwrap().count(), 0);
}

#[test]
fn invalid_requests_report_their_cause() {
    let sandbox = Sandbox::with_classics();
    let run_stats = |extra_args: &[&str]| sandbox.run(&[&["stats", "games.aixq", "true"], extra_args].concat());
    run_stats(&["--by", "opponent"]).assert_exit_code(2).assert_stderr_contains("--as");
    run_stats(&["--by", "eco", "--sort", "size"]).assert_exit_code(2).assert_stderr_contains("there are eco, count");
    run_stats(&["--avg", "eco"]).assert_exit_code(2).assert_stderr_contains("needs a number");
    run_stats(&["--rate", "clock < 5"]).assert_exit_code(2).assert_stderr_contains("no clocks");
    run_stats(&["--by", "fen", "--each", "--max-groups", "100"])
        .assert_exit_code(1)
        .assert_stderr_contains("more than 100 groups");
    run_stats(&["-o", "groups.pgn"]).assert_exit_code(2).assert_stderr_contains(".csv");
    run_stats(&["--as", "Morhpy"]).assert_success().assert_stderr_contains("Morphy, Paul");
}

/// Each command in a `console` block must print the lines that follow it.
#[test]
fn documented_examples_print_the_expected_output() {
    let sandbox = Sandbox::with_classics();
    let mut example_count = 0;
    for page in [
        include_str!("../../README.md"),
        include_str!("../../docs/search.md"),
        include_str!("../../docs/stats.md"),
        include_str!("../../docs/players.md"),
    ] {
        let blocks = page.split("```console").skip(1).map(|block| block.split("```").next().unwrap());
        for example in blocks.flat_map(|block| block.split("\n$ aixq ").skip(1)) {
            let (command, expected) = example.split_once('\n').unwrap_or((example, ""));
            let parts = command.split('\'').zip([false, true].into_iter().cycle());
            let words = parts
                .flat_map(|(part, is_quoted)| if is_quoted { vec![part] } else { part.split_whitespace().collect() });
            let output = sandbox.run(&Vec::from_iter(words)).assert_success();
            assert_eq!((output.stdout + &output.stderr).trim_end(), expected.trim_end(), "aixq {command}");
            example_count += 1;
        }
    }
    assert!(example_count > 10);
}

#[test]
fn help_describes_every_term_and_key() {
    for command in ["search", "stats"] {
        let help = Sandbox::new().run_stdout(&[command, "--help"]);
        let words: Vec<_> = help.split_whitespace().collect();
        for term in aixq_grammar::TERMS {
            assert!(words.join(" ").contains(&format!("{}{} {}", term.name, term.arguments, term.help)), "{term:?}");
        }
    }
}

#[test]
fn variations_are_searched_with_and_without_an_index() {
    let sandbox = Sandbox::new();
    sandbox.write_file("a.pgn", "1. e4 e5 (1... c5 2. Nf3 (2. c3 d5!?)) 2. Nf3 *\n");
    sandbox.write_file("mine.pgn", "1. e4 c5 (1... e5 2. f4) 2. c3 *\n\n1. d4 *\n");
    sandbox.run(&["index", "a.pgn"]).assert_success();
    for source in ["a.pgn", "games.aixq"] {
        let row =
            sandbox.run_json(&["search", source, "nag = 5", "--variations", "--sort", "ply", "--format", "jsonl"]);
        assert_eq!(json!([row["game"], row["move"], row["variation"]]), json!([0, "d5", "1... c5 / 2. c3"]));
        let pgn = sandbox.run_stdout(&["search", source, "plays d5", "--variations", "--format", "pgn"]);
        assert!(pgn.contains("2. c3 {match, variation: 1... c5 / 2. c3}"), "{pgn}");
        let groups = sandbox.run_stdout(&["stats", source, "plays Nf3", "--each", "--variations", "--format", "jsonl"]);
        assert_eq!(parse_jsonl(&groups)[0]["count"], 2);
        let rows = parse_jsonl(&sandbox.run_stdout(&["novelty", source, "mine.pgn", "--format", "jsonl"]));
        let summaries =
            rows.iter().map(|row| json!([row["game"], row["novelty"]["move"], row["novelty"]["variation"]]));
        assert_eq!(json!(Vec::from_iter(summaries)), json!([[0, null, null], [0, "f4", "1... e5"], [1, "d4", null]]));
    }
}
