//! Checks that the examples in the query language documentation parse and run.

use std::sync::Arc;

use aixq::game::random::RandomGames;
use aixq::{Index, Options, Player, Query, SegmentOptions, Tablebase};
use aixq_grammar::{get_named_patterns, list_words, parse, parse_key};

const LANGUAGE: &str = include_str!("../../docs/language.md");
const COOKBOOK: &str = include_str!("../../docs/cookbook.md");
const PATTERNS: &str = include_str!("../../docs/patterns.md");
const PLAYERS: &str = include_str!("../../docs/players.md");
const README: &str = include_str!("../../README.md");
const HELP: &str = include_str!("../../src/cli/search-help.txt");

/// Yields the queries in the `aixq` code blocks of `page`, one per line.
fn extract_examples(page: &str) -> impl Iterator<Item = &str> {
    page.split("```aixq").skip(1).flat_map(|block| block.split("```").next().unwrap().trim().lines())
}

fn extract_code_spans(text: &str) -> impl Iterator<Item = &str> {
    text.split('`').skip(1).step_by(2)
}

#[test]
fn documented_queries_execute() {
    let games: Vec<_> = RandomGames::new(3).take(50).collect();
    let index = Index::from_games(&games, SegmentOptions::default()).unwrap();
    let directory = tempfile::tempdir().unwrap();
    crate::syzygy::write_tables(directory.path());
    let options =
        Options { tablebase: Some(Arc::new(Tablebase::open([directory.path()]).unwrap())), ..Options::default() };
    let help_queries: Vec<_> = HELP.lines().filter(|line| line.starts_with("  ")).collect();
    assert!(
        extract_examples(COOKBOOK).count() >= 25 && extract_examples(LANGUAGE).count() > 15 && help_queries.len() > 10
    );
    let question_table = README.split("| Question | Query |").nth(1).unwrap().split("\n\n").next().unwrap();
    for text in extract_examples(LANGUAGE)
        .chain(extract_examples(COOKBOOK))
        .chain(extract_examples(PATTERNS))
        .chain(extract_examples(PLAYERS))
        .chain(help_queries)
        .chain(extract_code_spans(question_table))
    {
        let tree = parse(text).unwrap_or_else(|mistake| panic!("{}", mistake.render(text)));
        let player = tree.player_usage.first_word.as_ref().map(|_| Player::new(["Tal"]).unwrap());
        let query = player.into_iter().fold(Query::from(tree), Query::with_player);
        let search = index.search(&query).options(options.clone());
        assert_eq!(search.count().unwrap(), search.hits().unwrap().len() as u64);
    }
}

#[test]
fn documented_syntax_forms_and_cookbook_keys_parse() {
    let (tables, _) = LANGUAGE.split_once("## Headers").unwrap();
    let first_cells = tables.lines().filter_map(|line| line.strip_prefix("| ")?.split(" | ").next());
    let flags = ["--by ", "--sort ", "--show ", "--avg ", "--rate ", "--distinct "];
    let flag_values = flags.into_iter().flat_map(|flag| COOKBOOK.split(flag).skip(1));
    let keys = flag_values.map(|rest| {
        rest.strip_prefix('\'').map_or(rest.split([' ', '`']).next(), |rest| rest.split(['\'', ':']).next()).unwrap()
    });
    for text in first_cells.flat_map(extract_code_spans).chain(keys) {
        parse_key(text).unwrap_or_else(|mistake| panic!("{}", mistake.render(text)));
    }
}

#[test]
fn language_reference_documents_every_keyword() {
    let documented_words: Vec<_> = LANGUAGE.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
    let documented_elsewhere =
        ["bucket", "captured_origin", "start_ply", "color", "opponent", "opponent_rating", "promoted", "random", "san"];
    let is_documented = |word: &&str| {
        documented_words.contains(word)
            || documented_elsewhere.contains(word)
            || get_named_patterns().iter().any(|pattern| pattern.name == *word)
    };
    assert_eq!(list_words().into_iter().filter(|word| !is_documented(word)).collect::<Vec<_>>(), [""; 0]);
}
