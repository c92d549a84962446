//! Compares trees, the explorer's move details and repertoire reports with naive reference implementations.

use std::collections::{BTreeMap, BTreeSet};

use aixq::{
    Index, Options, Player, Query, SegmentOptions,
    explorer::Request,
    game::{Game, GameResult, TextHeader},
    output::{Format, Style, write_tree},
    preparation::{MoveChoice, Repertoire, Report, ReportRow, Tree, TreeOptions},
};
use shakmaty::{CastlingMode, Chess, Color, Position};

use crate::openings::{collect_continuations, format_epd, generate_opening_games, replay_moves};

/// Builds indexes of `games` without stored totals, and with them in one segment and in several.
fn build_indexes(games: &[Game]) -> [Index; 3] {
    [(1000, usize::MAX), (1000, 8), (70, 3)].map(|(max_game_count, min_hot_game_count)| {
        let options = SegmentOptions { max_game_count, min_hot_game_count, ..SegmentOptions::default() };
        Index::from_games(games, options).unwrap()
    })
}

fn parse_games(pgn: &str) -> Vec<Game> {
    let mut games = Vec::new();
    aixq::source::read_pgn("test", pgn.as_bytes(), &Default::default(), &aixq::source::VecCollector, |run, _| {
        games.extend(run);
        aixq::source::Result::<_>::Ok(std::ops::ControlFlow::Continue(()))
    })
    .unwrap();
    games
}

fn build_index(pgn: &str) -> Index {
    Index::from_games(&parse_games(pgn), SegmentOptions::default()).unwrap()
}

fn build_tree(index: &Index, line: &str, configure: impl FnOnce(&mut TreeOptions)) -> Tree {
    let mut tree_options = TreeOptions::new(Request::parse(line).unwrap());
    configure(&mut tree_options);
    index.build_tree(&tree_options, &Options::default()).unwrap()
}

fn list_lines(tree: &Tree) -> Vec<&str> {
    tree.moves.iter().map(|tree_move| tree_move.line.as_str()).collect()
}

/// Returns every position of `game`, including the final one.
pub fn list_positions(game: &Game) -> Vec<Chess> {
    let moves = replay_moves(game);
    let last = moves.last().map(|(position, chess_move)| position.clone().play(*chess_move).unwrap());
    let last = last.unwrap_or_else(|| game.start.clone().unwrap_or_default());
    moves.into_iter().map(|(position, _)| position).chain([last]).collect()
}

type ReferenceFilter = fn(&Game) -> bool;

/// The filters of the differential tests, each with its reference implementation.
const FILTERS: [(Option<&str>, ReferenceFilter); 3] = [
    (None, |_| true),
    (Some("white_rating > 1200"), |game| game.headers.rating.white.is_some_and(|rating| rating > 1200)),
    (Some("ply = 5"), |game| game.plies.len() >= 5),
];

#[test]
fn tree_matches_reference() {
    let games = generate_opening_games(11, 200);
    let indexes = build_indexes(&games);
    for (filter, is_selected) in FILTERS {
        let selected_games = Vec::from_iter(games.iter().filter(|game| is_selected(game)).cloned());
        let continuations = collect_continuations(&selected_games);
        for (root_line, depth, min_games) in [("", 12, 2), ("1. e4", 3, 1)] {
            let trees = indexes.each_ref().map(|index| {
                build_tree(index, root_line, |tree_options| {
                    tree_options.root.filter = filter.map(|filter| filter.parse().unwrap());
                    tree_options.depth = depth;
                    tree_options.min_games = min_games;
                })
            });
            trees[1..].iter().for_each(|tree| assert_eq!(tree.moves, trees[0].moves, "{filter:?}"));

            // A breadth-first search gives the moves of the tree, each with its depth and its games.
            let mut expected = BTreeMap::new();
            let mut level = vec![Request::parse(root_line).unwrap().position().clone()];
            let mut reached = BTreeSet::from([format_epd(&level[0])]);
            for level_depth in 1..=depth {
                for position in std::mem::take(&mut level) {
                    let Some((_, played)) = continuations.get(&format_epd(&position)) else { continue };
                    for chess_move in position.legal_moves() {
                        let game_ids = played.iter().filter(|(_, other)| **other == chess_move);
                        let headers = Vec::from_iter(game_ids.map(|(&game_id, _)| &selected_games[game_id].headers));
                        if headers.len() as u64 >= min_games {
                            let white_wins = headers.iter().filter(|headers| headers.result == GameResult::WhiteWins);
                            let last_date = headers.iter().filter_map(|headers| headers.date).max();
                            let share = headers.len() as f64 / played.len() as f64;
                            expected.insert(
                                (format_epd(&position), chess_move.to_uci(CastlingMode::Chess960).to_string()),
                                (
                                    level_depth,
                                    headers.len(),
                                    white_wins.count(),
                                    share,
                                    last_date.map(|date| date.to_string()),
                                ),
                            );
                            let next = position.clone().play(chess_move).unwrap();
                            level.extend(reached.insert(format_epd(&next)).then_some(next));
                        }
                    }
                }
            }
            let actual = trees[0].moves.iter().map(|tree_move| {
                let previous_line = tree_move.line.rsplit_once(' ').unwrap().0;
                let previous = format_epd(Request::parse(previous_line).unwrap().position());
                assert!(tree_move.fen.starts_with(&format_epd(Request::parse(&tree_move.line).unwrap().position())));
                let white_wins = tree_move.results.white as usize;
                let values = (
                    tree_move.depth,
                    tree_move.games as usize,
                    white_wins,
                    tree_move.share,
                    tree_move.last_date.clone(),
                );
                ((previous, tree_move.uci.clone()), values)
            });
            assert_eq!(BTreeMap::from_iter(actual), expected, "{filter:?} at {root_line:?}");
            let transposition_count = trees[0].moves.iter().filter(|tree_move| tree_move.transposition).count();
            assert_eq!(
                (trees[0].moves.len(), transposition_count),
                (expected.len(), expected.len() + 1 - reached.len())
            );
            assert!(expected.len() > 5);
        }
    }
}

#[test]
fn explorer_counts_the_games_that_reach_each_successor() {
    let games = generate_opening_games(12, 200);
    let indexes = build_indexes(&games);
    let game_epds =
        Vec::from_iter(games.iter().map(|game| BTreeSet::from_iter(list_positions(game).iter().map(format_epd))));
    for (filter, is_selected) in FILTERS {
        for line in ["", "1. e4", "1. Nf3 Nf6 2. Ng1", "1. e3 e6 2. e4", "1. e4 e6 2. e5", "1. f3 e5 2. g4"] {
            let mut request = Request::parse(line).unwrap();
            request.filter = filter.map(|filter| filter.parse().unwrap());
            for summary in indexes.iter().flat_map(|index| index.explore(&request, &Options::default()).unwrap().moves)
            {
                let epd = format_epd(Request::parse(&format!("{line} {}", summary.san)).unwrap().position());
                let reaching =
                    games.iter().zip(&game_epds).filter(|(game, epds)| is_selected(game) && epds.contains(&epd));
                assert_eq!(summary.reached, Some(reaching.count() as u64), "{line} {} in {filter:?}", summary.san);
            }
        }
    }
}

const GAMES: &str = r#"
[White "Ann"] [Black "Bo"] [WhiteElo "2000"] [Date "2020.03.04"] [Result "1-0"] 1. e4 e5 2. Nf3 Nc6 3. Bb5 a6 1-0
[White "Ann"] [Black "C}y"] [WhiteElo "2700"] [Date "2021.??.??"] [Result "0-1"] 1. e4 e5 2. Nf3 Nc6 3. Bc4 Bc5 0-1
[White "Bo"] [Black "Ann"] [Result "0-1"] 1. e4 c5 2. Nf3 d6 0-1
[White "Bo"] [Black "Ann"] [Result "1/2-1/2"] 1. e4 e6 2. d4 d5 1/2-1/2
[White "Cy"] [Black "Bo"] [Result "1-0"] 1. Nf3 Nc6 2. e4 e5 3. Bb5 Nf6 1-0
[White "Cy"] [Black "Bo"] [Result "*"] 1. e4 *
"#;

#[test]
fn tree_expands_the_most_probable_line_to_a_position() {
    let tree = build_tree(&build_index(GAMES), "", |tree_options| tree_options.depth = 5);
    let transpositions = Vec::from_iter(tree.moves.iter().filter(|tree_move| tree_move.transposition));
    assert_eq!(Vec::from_iter(transpositions.iter().map(|tree_move| &tree_move.line)), ["1. Nf3 Nc6 2. e4 e5"]);
    assert_eq!(transpositions[0].transposes_to.as_deref(), Some("1. e4 e5 2. Nf3 Nc6"));
    let spanish = &tree.moves[4];
    assert_eq!(
        (&*spanish.line, spanish.games, spanish.opening_name),
        ("1. e4 e5 2. Nf3 Nc6 3. Bb5", 2, Some("Ruy Lopez"))
    );
    assert_eq!(
        [&tree.moves[0].last_date, &spanish.last_date].map(Option::as_deref),
        [Some("2021"), Some("2020-03-04")]
    );
}

#[test]
fn tree_is_narrow_for_the_own_side() {
    let index = build_index(GAMES);
    let build_repertoire = |color, choose| {
        build_tree(&index, "", |tree_options| {
            tree_options.root.color = Some(color);
            tree_options.own_moves = Some(1);
            tree_options.choose = choose;
            tree_options.depth = 2;
        })
    };
    assert_eq!(build_repertoire(Color::White, MoveChoice::Games).moves.len(), 4);
    assert_eq!(list_lines(&build_repertoire(Color::White, MoveChoice::Score)), ["1. Nf3", "1. Nf3 Nc6"]);
    assert_eq!(
        list_lines(&build_repertoire(Color::Black, MoveChoice::Score)),
        ["1. e4", "1. e4 c5", "1. Nf3", "1. Nf3 Nc6"]
    );
    let frequent = build_tree(&index, "", |tree_options| tree_options.min_share = 0.5);
    assert_eq!(list_lines(&frequent), ["1. e4", "1. e4 e5", "1. e4 e5 2. Nf3", "1. e4 e5 2. Nf3 Nc6"]);
}

#[test]
fn player_and_color_select_the_games_and_the_score() {
    let index = build_index(GAMES);
    for (color, expected_count, expected_score) in
        [(Some(Color::White), 2, 0.5), (Some(Color::Black), 2, 0.75), (None, 4, 0.375)]
    {
        let mut request = Request::parse("").unwrap();
        request.filter = Some(Query::for_all_games().with_player(Player::new(["Ann"]).unwrap()));
        request.color = color;
        let response = index.explore(&request, &Options::default()).unwrap();
        assert_eq!((response.moves[0].reached, response.score), (Some(expected_count), color.map(|_| expected_score)));
        let tree = index.build_tree(&TreeOptions::new(request), &Options::default()).unwrap();
        assert_eq!((tree.games, tree.moves[0].score), (expected_count, expected_score));
    }
}

#[test]
fn tree_pgn_has_every_line_and_the_model_games() {
    let index = build_index(GAMES);
    let after_e4 = "rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq - 0 1";
    for root in ["", "1. e4", after_e4] {
        let tree = build_tree(&index, root, |tree_options| {
            tree_options.depth = 2;
            tree_options.model_games = 2;
        });
        let mut pgn = Vec::new();
        write_tree(&tree, Format::Pgn, Style::default(), &mut pgn).unwrap();
        let [game] = &parse_games(str::from_utf8(&pgn).unwrap())[..] else { panic!("expected one game") };
        assert_eq!(game.headers.get(TextHeader::Event), Some("Opening tree"));
        let epds = BTreeSet::from_iter(
            game.iter_lines().flat_map(|line| list_positions(&line.game)).map(|position| format_epd(&position)),
        );
        assert!(tree.moves.iter().all(|tree_move| epds.iter().any(|epd| tree_move.fen.starts_with(epd))));
        // The highest-rated game continues the main line.
        let last_position = list_positions(game).pop().unwrap();
        assert_eq!(&last_position, Request::parse("1. e4 e5 2. Nf3 Nc6 3. Bc4 Bc5").unwrap().position());
        assert_eq!(game.annotations.main_line.comments.last().unwrap().content, "Ann (2700) - C)y, 2021, 0-1");
    }
}

fn run_report(index: &Index, pgn: &str, color: Color, report: Report) -> Vec<serde_json::Value> {
    let repertoire = Repertoire::parse("test", pgn, color).unwrap();
    let options = Options::default();
    let rows = index.compare_repertoire(&repertoire, report, None, &options).unwrap();
    rows.map(|row| serde_json::to_value(row.unwrap()).unwrap()).collect()
}

fn select_columns(rows: &[serde_json::Value], names: &[&str]) -> serde_json::Value {
    rows.iter().map(|row| serde_json::Value::from_iter(names.iter().map(|&name| row[name].clone()))).collect()
}

#[test]
fn repertoire_reports_multiply_the_shares_of_the_opponent() {
    use serde_json::json;
    let index = build_index(GAMES);
    let pgn = "1. e4 e5 (1... c5 2. Nf3 (2. c3)) 2. Nf3 Nc6 3. Bb5 a6 *\n\n1. e4 e5 2. Nf3 *";
    let gaps = run_report(&index, pgn, Color::White, Report::Gaps);
    let mut gaps = select_columns(&gaps, &["line", "probability", "cause"]);
    gaps.as_array_mut().unwrap().sort_by_key(ToString::to_string);
    let expected_gaps = json!([
        ["1. e4 c5 2. Nf3 d6", 0.25, "repertoire_ends"],
        ["1. e4 e5 2. Nf3 Nc6 3. Bb5 Nf6", 0.25, "opponent_move"],
        ["1. e4 e6", 0.25, "opponent_move"],
    ]);
    assert_eq!(gaps, expected_gaps);
    let lines = run_report(&index, pgn, Color::White, Report::Lines);
    let expected_lines = json!([
        ["1. e4 e5 2. Nf3 Nc6 3. Bb5 a6", 0.25, 1, 1.0],
        ["1. e4 c5 2. Nf3", 0.25, 1, 0.0],
        ["1. e4 c5 2. c3", 0.25, 0, null]
    ]);
    assert_eq!(select_columns(&lines, &["line", "probability", "games", "score"]), expected_lines);
    let conflicts = run_report(&index, pgn, Color::White, Report::Conflicts);
    assert_eq!(select_columns(&conflicts, &["line", "moves", "games"]), json!([["1. e4 c5", ["Nf3", "c3"], 1]]));

    // Both move orders lead to the last position, and a repetition adds nothing.
    let pgn = "1. e4 (1. Nf3 Nc6 2. e4 (2. Ng1 Nb8) e5) e5 2. Nf3 Nc6 *";
    let gaps = run_report(&index, pgn, Color::Black, Report::Gaps);
    let expected_gaps = json!([["1. e4 e5 2. Nf3 Nc6 3. Bb5", 2.0 / 3.0], ["1. e4 e5 2. Nf3 Nc6 3. Bc4", 1.0 / 3.0]]);
    assert_eq!(select_columns(&gaps, &["line", "probability"]), expected_gaps);
}

#[test]
fn deviations_match_reference() {
    let games = generate_opening_games(13, 200);
    let pgn = "1. e4 (1. Nf3 Nf6 2. Ng1 Ng8) e6 (1... e5 2. Nf3 Nc6 3. Bc4 Bc5 4. O-O Nf6) 2. e5 d5 3. exd6 *\n\n\
               1. e3 e6 2. e4 d6 *";
    let mut move_counts = BTreeMap::new();
    for line in parse_games(pgn).iter().flat_map(Game::iter_lines) {
        for (ply, position) in list_positions(&line.game).iter().enumerate() {
            *move_counts.entry(format_epd(position)).or_insert(0) += usize::from(ply < line.game.plies.len());
        }
    }
    let find_deviation = |(game_id, game): (u64, &Game)| {
        let positions = list_positions(game);
        let ply = positions.iter().rposition(|position| move_counts.contains_key(&format_epd(position)))?;
        let cause = match move_counts[&format_epd(&positions[ply])] {
            _ if ply == game.plies.len() => "game_ends",
            0 => "repertoire_ends",
            _ => positions[ply].turn().fold_wb("opponent_move", "own_move"),
        };
        Some((game_id, ply as u64, cause))
    };
    let expected = Vec::from_iter((0..).zip(&games).filter_map(find_deviation));
    assert_eq!(BTreeSet::from_iter(expected.iter().map(|(_, _, cause)| cause)).len(), 4);
    let repertoire = Repertoire::parse("test", pgn, Color::Black).unwrap();
    let options = Options::default();
    for index in build_indexes(&games) {
        let rows = index.compare_repertoire(&repertoire, Report::Deviations, None, &options).unwrap().map(|row| {
            let ReportRow::Deviation(deviation) = row.unwrap() else { panic!("expected a deviation") };
            (deviation.game, deviation.ply, deviation.cause)
        });
        assert_eq!(Vec::from_iter(rows), expected);
    }
}

#[test]
fn invalid_repertoire_names_the_location() {
    let long_line = "Nf3 Nf6 Ng1 Ng8 ".repeat(151);
    for (pgn, expected) in [
        ("1. e4 e5\n2. Ke3 *", "white.pgn, line 2"),
        ("1. d4 *\n\n1. e4 e5 (1... Ke6 2. d4) *", "white.pgn, game 2"),
        ("", "white.pgn has no moves"),
        (long_line.as_str(), "more than 600 plies"),
    ] {
        let message = Repertoire::parse("white.pgn", pgn, Color::White).err().unwrap().to_string();
        assert!(message.contains(expected), "{message}");
    }
    assert!(Repertoire::parse("white.pgn", "1. e4 e5 (1... -- 2. d4) 2. Z0 *", Color::White).is_ok());
}
