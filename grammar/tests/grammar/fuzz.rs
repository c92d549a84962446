//! Mutation fuzzing: no input makes the parser panic or report an invalid span.

use aixq_grammar::{get_named_patterns, list_words, parse, parse_key, parse_position};
use fastrand::Rng;

const QUERIES: [&str; 8] = [
    r#"let a = ray(B, n, q); a then within 4 without (check or castle) plays exd8=N+ -- é"#,
    r#"player ~ "Ré*" and date in "1990".."2001-02-03" and utc_timestamp < "2020-01-01 10:20:30""#,
    r#"fen "r3k2r/8/8/3pP3/8/8/8/R3K2R w KQkq d6 0 9" for 1 and tag("WhiteTeam") in ('a', "b")"#,
    r#"{"sequence": [{"material": "KRKP", "moved": "K"}, {"streak": [{"white-move": ["e4", "O-O"]}]}], "skip": 1}"#,
    "1. e4 e5 2. Nf3 {é} Nc6 3. f1b5",
    "r3k2r/8/8/3pP3/8/8/8/R3K2R w KQkq d6 0 9",
    "bucket(avg(abs(eval - 0.25), route N b1 d2 f1), 10)",
    "white plays Nd5 and N on d5 and imbalance QP*vRR next ply in 9..1",
];
const SPECIAL_CHARACTERS: &str = "()[]{}\"'\\,;.-+*?#=<>!~/_09aKv \n\r\0é王“½\u{feff}\u{1b}";

fn generate_mutated_query(rng: &mut Rng, corpus: &[&str], words: &[&str]) -> String {
    let mut text: Vec<char> = rng.choice(corpus).unwrap().chars().collect();
    for _ in 0..rng.usize(1..4) {
        let start = rng.usize(..=text.len());
        let end = text.len().min(start + rng.choice([0, 0, 1, 1, 5, 200]).unwrap());
        let replacement: String = match rng.usize(..4) {
            0 => String::new(),
            1 => rng.choice(SPECIAL_CHARACTERS.chars().collect::<Vec<_>>()).unwrap().to_string(),
            2 => format!(" {} ", rng.choice(words).unwrap()),
            _ => rng.choice(corpus).unwrap().chars().skip(rng.usize(..60)).take(rng.usize(..30)).collect(),
        };
        text.splice(start..end, replacement.chars());
    }
    text.into_iter().collect()
}

#[test]
fn fuzzed_queries_parse_or_return_error_with_valid_span() {
    let corpus: Vec<_> = [QUERIES; 4]
        .concat()
        .into_iter()
        .chain(get_named_patterns().iter().map(|pattern| pattern.definition))
        .collect();
    let mut rng = Rng::with_seed(1);
    let words = list_words();
    let mut parsed_count = 0;
    for _ in 0..30_000 {
        let text = generate_mutated_query(&mut rng, &corpus, &words);
        let mistakes = [parse(&text).err(), parse_key(&text).err(), parse_position(&text).err()];
        parsed_count += usize::from(mistakes[0].is_none());
        for mistake in mistakes.into_iter().flatten() {
            assert!(text.get(mistake.span.clone()).is_some(), "{text:?}: {mistake:?}");
            assert!(!mistake.render(&text).contains(|c: char| c.is_control() && c != '\n'), "{text:?}");
        }
    }
    assert!(parsed_count > 1000, "only {parsed_count} mutated queries parsed");
}
