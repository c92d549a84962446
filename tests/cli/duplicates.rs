//! `aixq index --dedupe`.

use aixq::Index;

use crate::support::Sandbox;

/// Formats a game of a tournament. Each of `overrides` replaces or adds a tag, and the value `?` removes it.
fn format_game(overrides: &[(&str, &str)], movetext: &str) -> String {
    let defaults =
        [("White", "Lasker, Emanuel"), ("Black", "Tal"), ("Event", "Open"), ("Date", "1973.06.10"), ("Round", "3")];
    let tags = defaults.iter().filter(|(name, _)| overrides.iter().all(|(other, _)| other != name)).chain(overrides);
    format!("{}\n{movetext}\n\n", String::from_iter(tags.map(|(name, value)| format!("[{name} \"{value}\"]\n"))))
}

/// Indexes `games` from one file and from a file each, and returns the indices of those that stay.
#[track_caller]
fn deduplicate(games: &[String]) -> Vec<usize> {
    let sandbox = Sandbox::new();
    let numbered: Vec<_> =
        games.iter().enumerate().map(|(index, game)| format!("[Board \"{index}\"]\n{game}")).collect();
    sandbox.write_file("all.pgn", numbered.concat());
    numbered.iter().enumerate().for_each(|(index, game)| sandbox.write_file(&format!("each/{index}.pgn"), game));
    let [from_one_file, from_each_file] = ["all.pgn", "each"].map(|input| {
        let index_name = format!("{input}.aixq");
        let output = sandbox.run(&["index", input, "-o", &index_name, "--dedupe"]).assert_success();
        let index = Index::open(sandbox.resolve_path(index_name)).unwrap();
        let info = index.get_info().unwrap();
        output.assert_stderr_contains(&format!("added {} game", info.game_count));
        assert_eq!(info.sources.iter().map(|source| source.game_count).sum::<u64>(), info.game_count);
        assert_eq!(
            info.sources.iter().map(|source| source.duplicate_count).sum::<u64>(),
            games.len() as u64 - info.game_count
        );
        let read_number = |game_id| index.read_game(game_id).unwrap().unwrap().headers.tags[0].1.parse().unwrap();
        (0..info.game_count).map(read_number).collect::<Vec<usize>>()
    });
    assert_eq!(from_one_file, from_each_file);
    from_one_file
}

#[test]
fn name_spellings_and_partial_dates_are_compatible() {
    let format_game = |white: &str, date: &str, moves: &str| {
        format!("[White \"{white}\"]\n[Black \"Tal\"]\n[Date \"{date}\"]\n\n{moves}\n\n")
    };
    let sandbox = Sandbox::new();
    sandbox.index_file("a.pgn", format_game("Hübner, Robert", "1973.06.10", "1. e4 1-0"), &[]).assert_success();
    let duplicates =
        ["Hubner,R.", "Robert HÜBNER", "Hubner R", "Hubner"].map(|name| format_game(name, "1973.??.??", "1. e4 1-0"));
    let distinct = [
        format_game("Byrne, Robert", "1973.06.10", "1. e4 1-0"),
        format_game("Hubner", "1974.06.10", "1. e4 1-0"),
        format_game("Hubner", "1973.06.10", "1. e4 0-1"),
        format_game("Hubner", "1973.06.10", "1. d4 1-0"),
        format_game("knight_1", "1973.06.10", "1. e4 1-0"),
        format_game("knight_2", "1973.06.10", "1. e4 1-0"),
    ];
    let text = [duplicates.concat(), distinct.concat(), distinct[0].clone()].concat();
    sandbox
        .index_file("b.pgn", text, &["--dedupe"])
        .assert_success()
        .assert_stderr_contains("added 6 games, left out 5 duplicates");
    sandbox
        .run(&["remove", "games.aixq", "a.pgn"])
        .assert_success()
        .assert_stderr_contains("duplicates were left out of");
}

#[test]
fn conflicting_details_distinguish_games() {
    for (name, values) in [
        ("Date", ["1973.06.10", "1973.06.11", "1973.07.??"]),
        ("White", ["Lasker, Emanuel", "Lasker, Edward", "Lasker, B."]),
        ("Site", ["https://lichess.org/aaaaaaaa", "https://lichess.org/bbbbbbbb", "https://lichess.org/cccccccc"]),
    ] {
        let games = values.map(|value| format_game(&[(name, value)], "1. e4 e5 1-0"));
        assert_eq!(deduplicate(&[games.clone(), games].concat()), [0, 1, 2], "{name}");
    }
}

#[test]
fn abbreviated_copy_does_not_join_distinct_games() {
    let games =
        ["Lasker, E.", "Lasker, Emanuel", "Lasker, Edward"].map(|name| format_game(&[("White", name)], "1. e4 1-0"));
    assert_eq!(deduplicate(&games), [0, 2]);
}

#[test]
fn forfeits_in_different_rounds_are_distinct() {
    assert_eq!(deduplicate(&["1", "2", "1"].map(|round| format_game(&[("Round", round)], "1-0"))), [0, 1]);
}

#[test]
fn longer_or_else_annotated_copy_stays() {
    let deduplicate_movetexts =
        |movetexts: &[&str]| deduplicate(&Vec::from_iter(movetexts.iter().map(|movetext| format_game(&[], movetext))));
    assert_eq!(deduplicate_movetexts(&["1. e4 1-0", "1. e4 e5 2. f4 1-0", "1. e4 {Best} e5 1-0"]), [1]);
    assert_eq!(deduplicate_movetexts(&["1. e4 1-0", "1. e4 {Best} 1-0", "1. e4 {Also} 1-0", "1. e4 1-0"]), [1]);
    assert_eq!(
        deduplicate_movetexts(&["1-0", "1. e4 e5 1-0", "1. e4 c5 2. c3 1-0", "1. e4 e5 2. f4 0-1"]),
        [0, 1, 2, 3]
    );
}

#[test]
fn prefix_is_a_copy_only_with_complete_and_equal_headers() {
    let deduplicate_pair = |short_tag, long_tag| {
        deduplicate(&[format_game(&[short_tag], "1. e4 1-0"), format_game(&[long_tag], "1. e4 e5 1-0")])
    };
    for tag in [("Round", "4"), ("Event", "Match"), ("Date", "1973.06.??"), ("White", "Lasker, Edward")] {
        assert_eq!(deduplicate_pair(tag, ("Site", "Riga")), [0, 1], "{tag:?}");
    }
    for tag in [("Round", "?"), ("Round", "-"), ("Event", "?"), ("Date", "1973.06.??")] {
        assert_eq!(deduplicate_pair(tag, tag), [0, 1], "{tag:?}");
    }
}

#[test]
fn indexed_game_stays_although_a_better_copy_arrives() {
    let sandbox = Sandbox::new();
    sandbox.index_file("a.pgn", format_game(&[], "1. e4 e5 1-0"), &[]).assert_success();
    let copies = ["1. e4 1-0", "1. e4 e5 {Solid} 1-0", "1. e4 e5 2. f4 1-0"].map(|movetext| format_game(&[], movetext));
    sandbox
        .index_file("b.pgn", copies.concat(), &["--dedupe"])
        .assert_stderr_contains("added 0 games, left out 3 duplicates");
    assert_eq!(sandbox.read_indexed_plies().unwrap()[0].len(), 2);
}
