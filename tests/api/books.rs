//! Compares opening books with a naive reference implementation.
#![cfg(feature = "book")]

use std::{assert_matches, collections::BTreeMap, fs, path::Path};

use aixq::{
    Error, Index, Options, SegmentOptions,
    book::{self, BookOptions},
    game::{Game, GameResult},
};
use rusqlite::Connection;
use serde_json::{Value, json};
use shakmaty::{CastlingMode, Chess, EnPassantMode, Move, Position, Square, san::SanPlus, zobrist::Zobrist64};

use crate::openings::{format_epd, generate_opening_games, replay_moves};

/// Maps the `fen` column to `(move_data, total_games, avg_elo)`.
type BookRows = BTreeMap<String, (Value, u64, Option<u64>)>;

fn get_unfiltered_options() -> BookOptions {
    BookOptions { min_rating: 0, max_moves: 12, ..BookOptions::default() }
}

fn build_book(games: &[Game], path: &Path, book_options: &BookOptions) {
    let index = Index::from_games(games, SegmentOptions { max_game_count: 4, ..SegmentOptions::default() }).unwrap();
    index.book(path, book_options, &Options::default()).unwrap();
}

fn read_book_rows(path: &Path) -> BookRows {
    let connection = Connection::open(path).unwrap();
    let mut statement = connection.prepare("SELECT fen, move_data, total_games, avg_elo FROM openings").unwrap();
    let rows = statement.query_map([], |row| {
        Ok((row.get(0)?, (serde_json::from_str(&row.get::<_, String>(1)?).unwrap(), row.get(2)?, row.get(3)?)))
    });
    rows.unwrap().map(Result::unwrap).collect()
}

/// Yields each move occurrence that `book_options` selects: the position, the move, the mover's score in half points,
/// and the game.
fn iter_move_occurrences<'a>(
    games: &'a [Game],
    book_options: &BookOptions,
) -> impl Iterator<Item = (Chess, Move, u64, &'a Game)> {
    let meets_min_rating = |rating: Option<i16>| rating.unwrap_or(0) as u16 >= book_options.min_rating;
    let games = games.iter().filter(move |game| game.headers.rating.into_iter().all(meets_min_rating));
    games.filter(|game| game.headers.result != GameResult::Unfinished).flat_map(|game| {
        replay_moves(game).into_iter().take(2 * book_options.max_moves as usize).map(move |(position, chess_move)| {
            let half_points = match (game.headers.result, position.turn().is_white()) {
                (GameResult::Draw, _) => 1,
                (GameResult::WhiteWins, true) | (GameResult::BlackWins, false) => 2,
                _ => 0,
            };
            (position, chess_move, half_points, game)
        })
    })
}

fn compute_expected_rows(games: &[Game], book_options: &BookOptions) -> BookRows {
    type ScoresByMove = BTreeMap<String, Vec<u64>>;
    let mut positions: BTreeMap<String, (ScoresByMove, Vec<i16>)> = BTreeMap::new();
    for (position, chess_move, half_points, game) in iter_move_occurrences(games, book_options) {
        let (moves, ratings) = positions.entry(format_epd(&position)).or_default();
        moves.entry(SanPlus::from_move(position, chess_move).to_string()).or_default().push(half_points);
        ratings.extend(game.headers.rating.into_iter().flatten());
    }
    let to_json_number = |value: f64| if value.fract() == 0.0 { json!(value as u64) } else { json!(value) };
    let rows = positions.into_iter().map(|(fen, (moves, ratings))| {
        let total_games = moves.values().map(|scores| scores.len() as u64).sum();
        let move_data = moves.into_iter().map(|(san, scores)| {
            let frequency = scores.len();
            let score_sum = scores.iter().sum::<u64>() as f64 / 2.0;
            let mean = to_json_number((1e4 * score_sum / frequency as f64).round() / 1e4);
            (san, json!({"frequency": frequency, "score_sum": to_json_number(score_sum), "avg_score": mean}))
        });
        let mean = ratings.iter().copied().map(f64::from).sum::<f64>() / ratings.len() as f64;
        (fen, (Value::Object(move_data.collect()), total_games, (!ratings.is_empty()).then_some(mean.round() as u64)))
    });
    rows.filter(|(_, (_, total_games, _))| *total_games >= book_options.min_games).collect()
}

#[test]
fn sqlite_book_matches_reference_at_any_memory_limit() {
    let directory = tempfile::tempdir().unwrap();
    let games = generate_opening_games(7, 300);
    let path = directory.path().join("book.db");
    let cases = [
        BookOptions { max_moves: u32::MAX, ..get_unfiltered_options() },
        BookOptions { memory: 0, ..get_unfiltered_options() },
        BookOptions { memory: 50_000, min_games: 3, ..get_unfiltered_options() },
        BookOptions { min_rating: 1500, max_moves: 1, ..get_unfiltered_options() },
    ];
    for book_options in cases {
        build_book(&games, &path, &book_options);
        assert!(
            !read_book_rows(&path).is_empty() && read_book_rows(&path) == compute_expected_rows(&games, &book_options),
            "{book_options:?}"
        );
        assert_eq!(fs::read_dir(&directory).unwrap().count(), 1);
    }
}

#[test]
fn book_includes_only_games_matching_filter() {
    let directory = tempfile::tempdir().unwrap();
    let games = generate_opening_games(8, 120);
    let path = directory.path().join("book.db");
    let index = Index::from_games(&games, Default::default()).unwrap();
    for filter in ["black_rating < 2000", "check next capture"] {
        let book_options = BookOptions { filter: Some(filter.parse().unwrap()), ..get_unfiltered_options() };
        let hits = index.search(book_options.filter.as_ref().unwrap()).hits().unwrap();
        let matching_games: Vec<Game> = hits.iter().map(|hit| games[hit.game as usize].clone()).collect();
        build_book(&games, &path, &book_options);
        assert!(
            !matching_games.is_empty()
                && read_book_rows(&path) == compute_expected_rows(&matching_games, &book_options),
            "{filter}"
        );
    }
}

#[test]
fn merged_shard_books_equal_single_build() {
    let directory = tempfile::tempdir().unwrap();
    let games = generate_opening_games(9, 240);
    let get_path = |name| directory.path().join(name);
    for (name, game_range) in
        [("a.db", 0..70), ("b.db", 70..150), ("c.db", 150..240), ("all.db", 0..240), ("all.bin", 0..240)]
    {
        build_book(&games[game_range], &get_path(name), &get_unfiltered_options());
    }
    let merge_books = |inputs: [_; 2], output| {
        book::merge(&inputs.map(get_path), get_path(output), &get_unfiltered_options(), &Options::default())
    };
    for (inputs, output) in [(["a.db", "b.db"], "ab.db"), (["c.db", "ab.db"], "abc.db"), (["c.db", "ab.db"], "abc.bin")]
    {
        merge_books(inputs, output).unwrap();
    }
    for (merged_name, expected_name) in [("abc.db", "all.db"), ("abc.bin", "all.bin")] {
        assert!(
            fs::read(get_path(merged_name)).unwrap() == fs::read(get_path(expected_name)).unwrap(),
            "{merged_name}"
        );
    }
    assert_matches!(merge_books(["a.db", "b.db"], "b.db"), Err(Error::Write { .. }));
    assert_matches!(merge_books(["a.db", "all.bin"], "d.db"), Err(Error::Book { .. }));
}

fn write_external_book(path: &Path, move_data: &str, game_count: u64, average_rating: u64) {
    let connection = Connection::open(path).unwrap();
    connection
        .execute_batch("CREATE TABLE openings (fen TEXT PRIMARY KEY, move_data TEXT, total_games, avg_elo)")
        .unwrap();
    connection
        .execute(
            "INSERT INTO openings VALUES (?, ?, ?, ?)",
            (format_epd(&Chess::new()), move_data, game_count, average_rating),
        )
        .unwrap();
}

/// Reads the key, encoded move and weight of each entry of the Polyglot book at `path`.
fn read_polyglot_entries(path: &Path) -> Vec<(u64, u16, u16)> {
    let entries =
        fs::read(path).unwrap().as_chunks().0.iter().map(|&entry| u128::from_be_bytes(entry)).collect::<Vec<_>>();
    entries.into_iter().map(|entry| ((entry >> 64) as u64, (entry >> 48) as u16, (entry >> 32) as u16)).collect()
}

#[test]
fn merge_weights_ratings_by_game_count_and_reports_invalid_books() {
    let directory = tempfile::tempdir().unwrap();
    let get_path = |name| directory.path().join(name);
    write_external_book(
        &get_path("a.db"),
        r#"{"e4": {"frequency": 300000, "score_sum": 150000.0, "avg_score": 0.5}}"#,
        300_000,
        2600,
    );
    let move_data = r#"{"e4": {"frequency": 99999, "score_sum": 0}, "d4": {"frequency": 1, "score_sum": 0.5}}"#;
    write_external_book(&get_path("b.db"), move_data, 100_000, 2800);
    write_external_book(&get_path("bad.db"), r#"{"e4": 3}"#, 3, 2800);
    let merge_books = |inputs: [_; 2], output| {
        book::merge(&inputs.map(get_path), get_path(output), &get_unfiltered_options(), &Options::default())
    };

    merge_books(["a.db", "b.db"], "c.db").unwrap();
    let (move_data, game_count, average_rating) = &read_book_rows(&get_path("c.db"))[&format_epd(&Chess::new())];
    assert_eq!((&move_data["e4"]["avg_score"], *game_count, *average_rating), (&json!(0.375), 400_000, Some(2650)));
    // The key of the standard start position is from the Polyglot specification. Scaling to `u16` must not round a
    // weight down to 0.
    merge_books(["a.db", "b.db"], "c.bin").unwrap();
    assert_eq!(
        read_polyglot_entries(&get_path("c.bin")),
        [(0x463b_9618_1691_fc9c, 0o1434, 65535), (0x463b_9618_1691_fc9c, 0o1333, 1)]
    );

    let error = merge_books(["a.db", "bad.db"], "d.db").unwrap_err().to_string();
    assert!(error.contains("bad.db") && error.contains("RNBQKBNR") && !get_path("d.db").exists(), "{error}");
}

#[test]
fn polyglot_entries_have_expected_keys_moves_and_weights() {
    let directory = tempfile::tempdir().unwrap();
    let games = generate_opening_games(10, 200);
    let path = directory.path().join("book.bin");
    let book_options = BookOptions { max_moves: 200, memory: 200_000, ..get_unfiltered_options() };
    build_book(&games, &path, &book_options);
    let mut expected_weights: BTreeMap<(u64, String), u64> = BTreeMap::new();
    for (position, chess_move, half_points, _) in iter_move_occurrences(&games, &book_options) {
        let Zobrist64(key) = position.zobrist_hash(EnPassantMode::PseudoLegal);
        *expected_weights.entry((key, chess_move.to_uci(CastlingMode::Chess960).to_string())).or_default() +=
            half_points;
    }
    let entries = read_polyglot_entries(&path);
    assert!(entries.len() == expected_weights.len() && entries.is_sorted_by_key(|&(key, _, weight)| (key, !weight)));
    for (key, chess_move, weight) in entries {
        let [from, to] = [chess_move >> 6, chess_move].map(|square| Square::new(u32::from(square & 63)));
        let uci = format!("{from}{to}{}", ["", "n", "b", "r", "q"][usize::from(chess_move >> 12)]);
        assert_eq!(expected_weights[&(key, uci)], u64::from(weight));
    }
}
