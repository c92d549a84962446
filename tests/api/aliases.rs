//! Alias tables: their file formats, and their effect on queries, keys and exports.

use std::path::Path;

use aixq::{
    Error, Index, Options, Player, Query,
    game::{Game, TextHeader},
    indexer::{Aliases, IndexWriter, WriteOptions},
    report,
    request::StatsRequest,
};
use serde_json::{Value, json};

use crate::writer::{add_and_commit, write_games};

const SPELLING_FILE: &[u8] = b"# Players\r\n@PLAYER \"., -_*\"\r\n%Prefix \"Dr \" \"\"\r\n\
    Van Wely, Loek  #GM NED [2714] 1972\r\n  = Wely, Loek van\r\n  = KingLoek\r\n  %Elo 1990:2400\r\n\
    H\xfcbner, Robert\r\n  = Huebner,R\r\n  = Smith,J\r\n  > A biography\r\n\
    Smith, John\r\n  = Smith, J.\r\n@SITE \"., -\"\r\nAmsterdam NED\r\n  = Amsterdam\r\n";

fn list_groups(bytes: &[u8]) -> Vec<String> {
    let aliases = Aliases::parse(bytes).unwrap();
    aliases.groups().iter().map(|group| format!("{}: {}", group.name, group.aliases.join("|"))).collect()
}

#[test]
fn csv_is_read_as_spreadsheets_save_it() {
    let text = "\"Hübner,R\",\"Hübner, Robert\"\nHuebner,\"Hübner, Robert\"\n";
    let utf_16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    for bytes in [
        text.as_bytes(),
        &utf_16,
        format!("\u{feff}Alias,Name\r\n\r\n{},,\r\n", text.replace('\n', ",\r\n")).as_bytes(),
        b"sep=;\r\nH\xfcbner,R;H\xfcbner, Robert\r\nHuebner ; H\xfcbner, Robert\r\n",
        "Hübner,R\tHübner, Robert\rHuebner\tHubner, Robert".as_bytes(),
        "Rating;Name;Alias 1;Alias 2\n2600;Hübner, Robert;Hübner,R;Huebner\n2500;Nobody;;\n".as_bytes(),
    ] {
        assert_eq!(list_groups(bytes), ["Hübner, Robert: Hübner,R|Huebner"], "{}", bytes.escape_ascii());
    }
}

#[test]
fn scid_spelling_file_is_read_without_ambiguous_aliases() {
    let expected = ["Van Wely, Loek: Wely, Loek van|KingLoek", "Hübner, Robert: Huebner,R", "Smith, John: "];
    assert_eq!(list_groups(SPELLING_FILE), expected);
    assert_eq!(Aliases::parse(SPELLING_FILE).unwrap().ambiguous_count(), 1);
}

#[test]
fn invalid_files_are_rejected_with_the_line() {
    for (text, expected) in [
        ("a,b\n\nCarlsen,M,Carlsen, Magnus", "line 3: expected 2 columns, found 4"),
        ("a,b\nc\n", "line 2: expected an alias and the name"),
        ("a,b\nc,\"d\ne,f", "line 2: a name has a line break"),
        ("a,b\nA,c", r#"line 2: "A" is an alias of "c", but an alias of "b" in line 1"#),
        ("a,b\nb,c", r#"line 2: "b" is an alias of "c", but a name in line 1"#),
        ("@PLAYER\n = a", r#"line 2: the alias "a" follows no name"#),
        ("@PLAYER\na\n@OTHER", "line 3: expected the section"),
    ] {
        let message = Aliases::parse(text.as_bytes()).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

fn add_players(index_path: &Path, names: &[&str]) {
    let games = Vec::from_iter(names.iter().map(|&name| {
        let mut game = Game::default();
        game.headers.text[TextHeader::White as usize] = name.into();
        game.headers.text[TextHeader::Black as usize] = "Opponent".into();
        game.headers.text[TextHeader::Event as usize] = name.into();
        game
    }));
    let inputs = write_games(&index_path.with_file_name(format!("{}.pgn", names.len())), &games);
    add_and_commit(index_path, &inputs, &WriteOptions::default());
}

fn count_games(index: &Index, query: &str) -> u64 {
    index.search(&Query::parse(query).unwrap()).count().unwrap()
}

fn count_groups(index: &Index, request: Value) -> Vec<String> {
    let parsed = serde_json::from_value::<StatsRequest>(request).unwrap().parse().unwrap();
    let table = parsed.to_search(index).stats(&parsed.grouping).unwrap();
    table.rows.iter().take(2).map(|row| format!("{} {}", row[0], row[1])).collect()
}

#[test]
fn queries_and_keys_use_canonical_names_and_games_keep_theirs() {
    let directory = tempfile::tempdir().unwrap();
    let path = &directory.path().join("games.aixq");
    let other_names = Vec::from_iter((0..300).map(|number| format!("{}x, Player", number * 7919)));
    let names = ["VanWely,Loek", "Wely, Loek van", "king_loek", "Huebner, R.", "Smith,J"].into_iter();
    add_players(path, &Vec::from_iter(names.chain(other_names.iter().map(String::as_str))));
    let old_index = Index::open(path).unwrap();
    let aliases = Aliases::parse(SPELLING_FILE).unwrap();
    aliases.store(path).unwrap();
    add_players(path, &["Van-Wely, Loek"]);
    assert_eq!((old_index.alias_fingerprint(), count_games(&old_index, r#"white = "Van Wely, Loek""#)), (None, 0));

    let index = old_index.refreshed().unwrap();
    assert_eq!(index.read_aliases().unwrap().groups(), aliases.groups());
    for (query, expected_count) in [
        (r#"white = "Van Wely, Loek""#, 4),
        (r#"player ~ "loek van wely""#, 4),
        (r#"player ~ "we*""#, 4),
        (r#"player ~ "KingLoek""#, 4),
        (r#"white in ("Wely, Loek van", "Hübner, Robert")"#, 5),
        (r#"white != "KingLoek""#, 302),
        (r#"white ~ "king""#, 0),
        (r#"event ~ "king""#, 1),
        (r#"white = "Smith,J""#, 1),
    ] {
        assert_eq!(count_games(&index, query), expected_count, "{query}");
    }
    assert_eq!(count_groups(&index, json!({ "q": "true", "by": ["player"] })), ["Opponent 306", "Van Wely, Loek 4"]);
    assert_eq!(
        count_groups(&index, json!({ "q": "true", "by": ["opponent"], "as": "Opponent" }))[0],
        "Van Wely, Loek 4"
    );
    let query = Query::parse("game < 4").unwrap();
    assert_eq!(index.search(&query).distinct("white".parse().unwrap()).count().unwrap(), 2);
    let request = report::Request::new(Player::new(["Wely"]).unwrap(), None);
    let names = index.report_player(&request, &Options::default()).unwrap().names;
    assert_eq!(json!(names), json!([{ "name": "Van Wely, Loek", "games": 4 }]));
    assert_eq!(index.complete_name("van w", 5, &Options::default()).unwrap(), names);
    assert_eq!(
        index.search(&r#"white ~ "king""#.parse().unwrap()).find_notes(0).unwrap()[0].names[0].name,
        names[0].name
    );
    assert_eq!(index.read_game(2).unwrap().unwrap().headers.get(TextHeader::White), Some("king_loek"));

    Aliases::parse(b"king_loek,Loek").unwrap().store(path).unwrap();
    let replaced_index = index.refreshed().unwrap();
    assert!(
        replaced_index.alias_fingerprint().is_some_and(|fingerprint| Some(fingerprint) != index.alias_fingerprint())
    );
    assert_eq!([&index, &replaced_index].map(|index| count_games(index, r#"white = "Loek""#)), [0, 1]);
    Aliases::default().store(path).unwrap();
    assert_eq!(replaced_index.refreshed().unwrap().alias_fingerprint(), None);
    assert!(matches!(aliases.store(directory.path()), Err(Error::NoIndex(_))));
}

#[test]
fn aliases_apply_to_format_1_and_survive_migration() {
    let directory = tempfile::tempdir().unwrap();
    for entry in std::fs::read_dir("tests/fixtures/format-1.aixq").unwrap().map(Result::unwrap) {
        std::fs::copy(entry.path(), directory.path().join(entry.file_name())).unwrap();
    }
    let expected_count = count_games(&Index::open(&directory).unwrap(), r#"player = "Tal,M""#);
    assert!(expected_count > 0);
    Aliases::parse(b"Tal,M;Magician").unwrap().store(&directory).unwrap();
    let index = Index::open(&directory).unwrap();
    assert_eq!(
        (index.get_info().unwrap().format_version, count_games(&index, r#"player ~ "Magician""#)),
        (1, expected_count)
    );
    IndexWriter::open_existing(&directory, WriteOptions::default()).unwrap().migrate().commit().unwrap();
    assert_eq!(count_games(&index.refreshed().unwrap(), r#"player ~ "Magician""#), expected_count);
}

#[test]
fn aliases_apply_to_variations() {
    let directory = tempfile::tempdir().unwrap();
    let source = directory.path().join("game.pgn");
    std::fs::write(&source, "[White \"Nickname\"]\n\n1. e4 (1. d4 d5) e5 *\n").unwrap();
    let path = directory.path().join("games.aixq");
    add_and_commit(&path, &[aixq::source::Input::Path(source)], &WriteOptions::default());
    Aliases::parse(b"Nickname,Canonical").unwrap().store(&path).unwrap();
    let request = json!({ "q": r#"line "1. d4" and white = "Canonical""#, "variations": true, "by": ["white"] });
    assert_eq!(count_groups(&Index::open(path).unwrap(), request), ["Canonical 1"]);
}
