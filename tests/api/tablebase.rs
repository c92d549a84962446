//! `wdl` and `dtz`.

use std::{fs, path::Path, sync::Arc};

use aixq::{
    Error, Index, Options, Query, Search, Tablebase,
    game::{Game, Ply},
};
use shakmaty::{CastlingMode, Chess, Position, Setup, fen::Fen};

use crate::{
    keys::build_index,
    language::{find_mismatch, find_reference_hits},
    pgn::parse_pgn,
    random_queries::RandomQueries,
    reference::{Replay, position_sets::bind_sets},
    syzygy::write_tables,
};

fn open_options(directory: &Path) -> aixq::Result<Options> {
    Ok(Options { tablebase: Some(Arc::new(Tablebase::open([directory])?)), ..Options::default() })
}

/// Builds an index with a game without moves for each of `fens`.
fn build_position_index(fens: &[&str]) -> Index {
    build_index(&parse_pgn(String::from_iter(fens.iter().map(|fen| format!("[FEN \"{fen}\"]\n\n*\n\n")))), 100)
}

fn count_games(index: &Index, text: &str, options: Options) -> aixq::Result<u64> {
    index.search(&text.parse()?).options(options).count()
}

#[test]
fn values_are_from_the_side_of_white_and_missing_without_a_table() {
    let directory = tempfile::tempdir().unwrap();
    write_tables(directory.path());
    let cases = [
        ("4k3/8/8/8/8/8/8/Q3K3 w - - 99 80", "1 1"),
        ("4k3/8/8/8/8/8/8/Q3K3 b - - 0 1", "1 2"),
        ("q3k3/8/8/8/8/8/8/4K3 b - - 0 1", "-1 -1"),
        // The king captures the queen.
        ("4k3/4Q3/8/8/8/8/8/4K3 b - - 0 1", "0 0"),
        ("4k3/8/8/8/8/8/8/4K3 w - - 0 1", "0 0"),
        // The fifty-move rule prevents the win.
        ("4k1n1/8/8/8/8/8/8/R3K3 w - - 0 1", "0 0"),
        ("4k3/8/8/8/8/8/8/R3K3 w - - 0 1", "1 1"),
        ("4k3/8/8/8/8/8/8/R3K3 w Q - 0 1", " "),
        ("4k3/8/8/8/8/8/4P3/4K3 w - - 0 1", " "),
        ("r3k3/8/8/8/8/8/8/QQ2K3 w - - 0 1", " "),
    ];
    let index = build_position_index(&cases.map(|(fen, _)| fen));
    let query = Query::for_all_games();
    let search = index.search(&query).options(open_options(directory.path()).unwrap());
    let rows = ["wdl", "dtz"].into_iter().map(|key| key.parse().unwrap()).fold(search, Search::show).rows().unwrap();
    for (row, (fen, expected)) in rows.iter().zip(cases) {
        assert_eq!(
            Vec::from_iter(row.iter_shown_keys().map(|(_, cell)| cell.to_string())).join(" "),
            expected,
            "{fen}"
        );
    }
    assert_eq!(rows.len(), cases.len());
}

/// Plays random moves from endings with five pieces, so that captures lead into the tables.
fn generate_endings(game_count: usize) -> Vec<Game> {
    let fens = ["r3k3/8/8/3n4/8/8/8/1Q2K3 w q -", "4k3/8/2b5/3n4/8/8/8/R3K3 b Q -", "r3k3/8/8/8/8/8/P7/1Q2K3 w - -"];
    let setups = fens.map(|fen| Setup::from(fen.parse::<Fen>().unwrap()));
    let mut rng = fastrand::Rng::with_seed(1);
    let play_game = |setup: Setup| {
        let start: Chess = setup.position(CastlingMode::Standard).unwrap();
        let mut position = start.clone();
        let plies = std::iter::from_fn(|| {
            let moves = position.legal_moves();
            let capture = moves.iter().find(|legal_move| legal_move.is_capture()).filter(|_| rng.bool());
            let chess_move = *capture.or_else(|| rng.choice(moves.iter()))?;
            let ply = Ply::new(position.turn(), chess_move);
            position.play_unchecked(chess_move);
            // The generated tables have no exception for a stalemate.
            (!position.legal_moves().is_empty()).then(|| ply.with_check(position.is_check()))
        });
        Game { plies: plies.take(40).collect(), start: Some(start), ..Game::default() }
    };
    let setups = setups.into_iter().flat_map(|setup| [setup.clone(), setup.into_mirrored()]);
    setups.cycle().take(game_count).map(play_game).collect()
}

#[test]
fn tablebase_queries_match_reference_evaluator() {
    let directory = tempfile::tempdir().unwrap();
    write_tables(directory.path());
    let options = open_options(directory.path()).unwrap();
    let mut tables = shakmaty_syzygy::Tablebase::new();
    tables.add_directory(directory.path()).unwrap();
    let tables = Arc::new(tables);
    let games = generate_endings(24);
    let mut replays = Vec::from_iter(games.iter().map(Replay::new));
    replays.iter_mut().for_each(|replay| replay.tablebase = Some(tables.clone()));
    let indexes = [build_index(&games, 5), build_index(&games, 1000)];
    let mut generator = RandomQueries::new(1, &replays);
    let mut matching_query_count = 0;
    for index in indexes.iter().cycle().take(80) {
        let text = generator.expand_rule("tablebase_query", 2);
        let Ok(tree) = aixq_grammar::parse(&text) else { continue };
        let all_hits = find_reference_hits(&replays, &tree.pattern);
        matching_query_count += usize::from(!all_hits.is_empty());
        assert_eq!(find_mismatch(index, &bind_sets(tree.into()), &options, &all_hits, true), None, "{text}");
    }
    assert!(matching_query_count > 40, "only {matching_query_count} queries match");
}

#[test]
fn material_lists_exclude_games_before_any_probe() {
    let directory = tempfile::tempdir().unwrap();
    write_tables(directory.path());
    let mut games = generate_endings(6);
    games.extend(parse_pgn("1. e4 e5 *\n\n".repeat(500)));
    let index = build_index(&games, 1000);
    for text in ["wdl = 1", "abs(dtz) > 1", "times(wdl = 0) > 1", "always(wdl != 0)"] {
        let query = Query::parse(text).unwrap();
        let explanation = index.search(&query).options(open_options(directory.path()).unwrap()).explain(false).unwrap();
        assert!(explanation.replayed_game_count <= 6, "{text}: {explanation}");
    }
}

#[test]
fn missing_and_corrupt_tables_are_errors_that_name_the_file() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path();
    // The queen can capture the rook.
    let index = build_position_index(&["r3k3/8/8/8/8/8/8/Q3K3 w - - 0 1"]);
    let assert_error = |text: &str, fragments: [&str; 2]| {
        let message =
            open_options(path).and_then(|options| count_games(&index, text, options)).unwrap_err().to_string();
        assert!(fragments.iter().all(|fragment| message.contains(fragment)), "{message}");
    };
    assert!(matches!(count_games(&index, "dtz > 0", Options::default()), Err(Error::TablebaseRequired("dtz"))));
    assert_eq!(count_games(&index, "let wdl = ply; let dtz = 0; wdl = dtz", Options::default()).unwrap(), 1);
    assert!(matches!(Tablebase::open([path.join("absent")]), Err(Error::Tablebase { .. })));
    assert_error("wdl = 1", [path.to_str().unwrap(), "has no .rtbw or .rtbz file"]);
    write_tables(path);
    let table = fs::read(path.join("KQvK.rtbw")).unwrap();
    for (bytes, cause) in [(&table[..70], "size"), (&[0; 80], "magic"), (&[&table[..4], &[0; 76]].concat(), "corrupt")]
    {
        fs::write(path.join("KQvK.rtbw"), bytes).unwrap();
        assert_error("wdl = 1", ["KQvK.rtbw", cause]);
    }
    fs::remove_file(path.join("KQvK.rtbw")).unwrap();
    assert_error("wdl = 1", ["KQvKR.rtbw", "not found: K"]);
    let paths = fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().unwrap() == "rtbz").for_each(|path| fs::remove_file(path).unwrap());
    assert_error("dtz > 0", ["`dtz`", ".rtbz"]);
}
