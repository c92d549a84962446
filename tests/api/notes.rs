//! Notes on results, and the completion of names.

use aixq::{
    Index, Options, Query,
    game::{Game, TextHeader},
    request::{SearchRequest, StatsRequest},
};
use serde_json::json;

use crate::{keys::build_index, rows::open_indexed_and_unindexed};

/// Only the first game has a title, and only the last has clocks.
fn create_games() -> Vec<Game> {
    let pairings = [("Tal, Mihail", "Lasker, Emanuel"), ("Tal,M", "Lasker, Edward"), ("Lasker, Emanuel", "Tal,M")];
    let pairings = pairings.into_iter().cycle().take(90).chain([("Talbot, Henry", "Réti\u{202e}")]);
    let mut games = Vec::from_iter(pairings.map(|(white, black)| {
        let mut game = Game::default();
        game.headers.text[TextHeader::White as usize] = white.into();
        game.headers.text[TextHeader::Black as usize] = black.into();
        game
    }));
    games[0].headers.text[TextHeader::WhiteTitle as usize] = "GM".into();
    let has_moves = |game: &Game| game.start.is_none() && !game.plies.is_empty();
    games[90].plies = vec![aixq::game::random::RandomGames::new(1).find(has_moves).unwrap().plies[0]];
    games[90].clocks = vec![Some(60)];
    games
}

fn list_messages(index: &Index, request: serde_json::Value) -> Vec<String> {
    let parsed = serde_json::from_value::<SearchRequest>(request).unwrap().parse().unwrap();
    let search = parsed.to_search(index);
    search.find_notes(search.count().unwrap()).unwrap().into_iter().map(|note| note.message).collect()
}

#[test]
fn an_empty_result_is_explained() {
    let unknown_names = Vec::from_iter((0..4).map(|number| format!("\"Zzyzx {number}\"")));
    let spellings = ["Tal,M", "TAL,M", "tal,M", "TAl,M"].map(|name| format!("black != \"{name}\""));
    let long_list =
        format!(r#"{} and white in ({}, "tal,m") and ply > 9"#, spellings.join(" and "), unknown_names.join(", "));
    let cases: [(_, &[&str]); 9] = [
        (json!({ "q": r#"white ~ "Morphy""# }), &[r#"no game has "Morphy" as white"#]),
        (
            json!({ "q": r#"player ~ "Talbto""# }),
            &[r#"no game has "Talbto" as white or black; did you mean "Talbot, Henry"?"#],
        ),
        (
            json!({ "q": r#"black = "Lasker""# }),
            &[concat!(
                r#"no game has "Lasker" as black; `=` compares the whole text, so use `~` to match its words; "#,
                r#"did you mean "Lasker, Edward" or "Lasker, Emanuel"?"#
            )],
        ),
        (json!({ "q": r#"black ~ "Retti""# }), &["no game has \"Retti\" as black; did you mean \"Réti\u{fffd}\"?"]),
        (
            json!({ "q": r#"opening ~ "Sicilian""# }),
            &["no game has `opening`; use `opening_name`, which is derived from the moves"],
        ),
        (
            json!({ "q": r#"tag("Annotator") ~ "Tal""# }),
            &[r#"no game has `tag("Annotator")`; remove it from the request, or add games that have it"#],
        ),
        (
            json!({ "q": "clock < 5", "as": "Emanuel Lasker" }),
            &[
                r#"no game with "Emanuel Lasker" as white or black has clocks; add a source that records them, such as Lichess games"#,
            ],
        ),
        (
            json!({ "q": r#"white_title = "GM""#, "as": "Talbot" }),
            &[
                r#"no game with "Talbot" as white or black has `white_title`; remove it from the request, or add games that have it"#,
            ],
        ),
        (json!({ "q": "clock > 100", "as": "Talbot" }), &[]),
    ];
    let directory = tempfile::tempdir().unwrap();
    for index in open_indexed_and_unindexed(&create_games(), &directory) {
        for (request, expected_messages) in &cases {
            assert_eq!(list_messages(&index, request.clone()), *expected_messages, "{request}");
        }
        // The last value is beyond those that get a lookup of their own, and it exists.
        let expected_messages = unknown_names.iter().map(|name| format!("no game has {name} as white"));
        assert_eq!(list_messages(&index, json!({ "q": long_list })), Vec::from_iter(expected_messages));
    }
}

#[test]
fn spellings_are_listed_with_their_game_counts() {
    let games = create_games();
    let index = build_index(&games, 40);
    let expected_message =
        r#""Mihail Tal" as white or black matches 2 names: "Tal,M" (60 games), "Tal, Mihail" (30 games)"#;
    assert_eq!(list_messages(&index, json!({ "q": r#"player ~ "Mihail Tal""# })), [expected_message]);
    assert_eq!(list_messages(&index, json!({ "q": "true", "as": "Mihail Tal" })), [expected_message]);
    assert_eq!(list_messages(&index, json!({ "q": r#"player ~ "Tal*" or white ~ "Talbot""# })), [""; 0]);

    let query = Query::parse(r#"player ~ "Mihail Tal" or white ~ "Talbot" or black = "Laskr""#).unwrap();
    let [mut merged, other] = [&games[..1], &games[1..]].map(|games| {
        let findings = build_index(games, 40).search(&query).collect_findings(1).unwrap();
        serde_json::from_value::<aixq::Findings>(json!(findings)).unwrap()
    });
    merged.merge(other);
    assert_eq!(merged.into_notes(), index.search(&query).find_notes(1).unwrap());
}

#[test]
fn a_key_that_no_game_has_is_noted() {
    let parsed =
        serde_json::from_value::<StatsRequest>(json!({ "q": "true", "by": ["year"] })).unwrap().parse().unwrap();
    let notes =
        parsed.collect_findings(&build_index(&create_games(), 40), 91, &Options::default()).unwrap().into_notes();
    assert!(matches!(&notes[..], [note] if note.message.starts_with("no game has `year`")), "{notes:?}");
}

#[test]
fn names_are_completed_with_and_without_stored_counts() {
    let complete = |index: &Index, prefix: &str| {
        let names = index.complete_name(prefix, 3, &Options::default()).unwrap();
        Vec::from_iter(names.iter().map(|name| format!("{} {}", name.name, name.games)))
    };
    let directory = tempfile::tempdir().unwrap();
    for index in open_indexed_and_unindexed(&create_games(), &directory) {
        assert_eq!(complete(&index, "ta"), ["Tal,M 60", "Tal, Mihail 30", "Talbot, Henry 1"]);
        assert_eq!(complete(&index, "Tal, Mih"), ["Tal,M 60", "Tal, Mihail 30"]);
        assert_eq!(complete(&index, "emanuel lask"), ["Lasker, Emanuel 60"]);
    }
    let format_1_index = Index::open("tests/fixtures/format-1.aixq").unwrap();
    let games = (0..format_1_index.game_count().unwrap()).map(|id| format_1_index.read_game(id).unwrap().unwrap());
    assert_eq!(complete(&format_1_index, ""), complete(&build_index(&Vec::from_iter(games), 1000), ""));
}
