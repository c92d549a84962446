//! Compares name searches through the token index with scans of the whole dictionary.

use aixq::{
    Index, Query, SegmentOptions,
    game::{Game, TextHeader},
};

const NAMES: [&str; 12] = [
    "Carlsen, Magnus",
    "Carlsen,M",
    "Carlstedt, Jonathan",
    "Hübner, Robert",
    "Huebner, Robert",
    "Hubner, R.",
    "So, Wesley",
    "Sokolov, Ivan",
    "Vachier-Lagrave, Maxime",
    "Карпов, Анатолий",
    "?!",
    "",
];

#[test]
fn token_index_selects_the_games_of_a_dictionary_scan() {
    let generated_names = (0..500).map(|number| format!("{}x, Player", number * 7919));
    let games = Vec::from_iter(NAMES.map(String::from).into_iter().chain(generated_names).map(|name| {
        let mut game = Game::default();
        game.headers.text[TextHeader::White as usize] = name;
        game
    }));
    let [indexed, scanned] = [true, false].map(|build_posting_lists| {
        Index::from_games(&games, SegmentOptions { build_posting_lists, ..SegmentOptions::default() }).unwrap()
    });
    let patterns =
        ["Magnus Carlsen", "carl*", "car*", "*sen magnus", "so", "so*", "Hübner", "hueb*", "карп*", "player"];
    let word_queries =
        patterns.into_iter().chain(NAMES[..10].iter().copied()).map(|text| format!("player ~ \"{text}\""));
    let equality_queries = NAMES[..11].iter().map(|name| format!("white = \"{name}\""));
    for query_text in word_queries.chain(equality_queries) {
        let query = Query::parse(&query_text).unwrap();
        let expected_hits = scanned.search(&query).hits().unwrap();
        assert!(!expected_hits.is_empty(), "{query_text}");
        assert_eq!(indexed.search(&query).hits().unwrap(), expected_hits, "{query_text}");
    }
    assert_eq!(indexed.search(&Query::parse("player ~ \"Carlsson\"").unwrap()).count().unwrap(), 0);
}

#[test]
fn first_names_may_be_abbreviated_and_umlauts_expanded() {
    let names = ["Sargsyan,Anna M.", "Muzychuk,A", "Muzychuk,M", "Carlsen,Ma", "Carlsen, Mag", "Müller,Jü", "So,1"];
    let games = Vec::from_iter(NAMES.into_iter().chain(names).map(|name| {
        let mut game = Game::default();
        game.headers.text[TextHeader::Black as usize] = name.into();
        game.headers.text[TextHeader::Event as usize] = name.into();
        game
    }));
    let cases: [(&str, &[&str]); 13] = [
        (r#"player ~ "Magnus Carlsen""#, &["Carlsen, Magnus", "Carlsen,M", "Carlsen,Ma"]),
        (r#"black ~ "carl* magnus""#, &["Carlsen, Magnus", "Carlsen,M", "Carlsen,Ma"]),
        (r#"black ~ "Carlsen, Mikael""#, &["Carlsen,M"]),
        (r#"black ~ "Carlsen Magn*""#, &["Carlsen, Magnus"]),
        (r#"black ~ "Magnus""#, &["Carlsen, Magnus"]),
        (r#"black = "Carlsen, Magnus""#, &["Carlsen, Magnus"]),
        (r#"event ~ "Magnus Carlsen""#, &["Carlsen, Magnus"]),
        (r#"black ~ "Anna Muzychuk""#, &["Muzychuk,A"]),
        (r#"black ~ "So 12""#, &[]),
        (r#"black ~ "Robert Hübner""#, &["Hübner, Robert", "Huebner, Robert", "Hubner, R."]),
        (r#"black ~ "Robert Huebner""#, &["Hübner, Robert", "Huebner, Robert"]),
        (r#"black ~ "Robert Hubner""#, &["Hübner, Robert", "Hubner, R."]),
        (r#"black ~ "Juergen Mueller""#, &["Müller,Jü"]),
    ];
    for build_posting_lists in [true, false] {
        let options = SegmentOptions { build_posting_lists, ..SegmentOptions::default() };
        let index = Index::from_games(&games, options).unwrap();
        for (query_text, expected_names) in cases {
            let hits = index.search(&Query::parse(query_text).unwrap()).hits().unwrap();
            let get_name = |hit: &aixq::Hit| games[hit.game as usize].headers.get(TextHeader::Black).unwrap();
            assert_eq!(Vec::from_iter(hits.iter().map(get_name)), expected_names, "{query_text}");
        }
    }
}
