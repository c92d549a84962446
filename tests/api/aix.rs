//! Aix Parquet files: round trips, schemas of other writers, and corrupt input.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::{assert_matches, path::PathBuf};

use aixq::game::{Evaluation, Game, NumberHeader, Speed, TextHeader, random::RandomGames};
use aixq::source::{
    self, AixRows, AixWriter, Columns, Error, Field, Input, Level, ReadOptions, SourceLocation, VecCollector,
    WarningKind,
};
use parquet::column::writer::ColumnWriter;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::file::writer::SerializedFileWriter;
use parquet::record::{ListAccessor, RowAccessor};
use shakmaty::{Chess, Position, san::San};

use crate::sources::{assert_same_games, read_games, read_games_with_options, to_pgn, write_file};

fn to_aix(games: &[Game], level: Level, columns: Columns) -> Vec<u8> {
    let mut file = Vec::new();
    let mut writer = AixWriter::new(&mut file, columns);
    for run in games.chunks(1000) {
        let mut rows = AixRows::new(level);
        run.iter().for_each(|game| rows.push(game));
        writer.append(rows).unwrap();
    }
    writer.finish().unwrap();
    file
}

fn get_column_names(file: Vec<u8>) -> String {
    let reader = SerializedFileReader::new(bytes::Bytes::from(file)).unwrap();
    reader
        .metadata()
        .file_metadata()
        .schema()
        .get_fields()
        .iter()
        .map(|field| field.name())
        .collect::<Vec<_>>()
        .join(" ")
}

fn generate_games(seed: u64, game_count: usize) -> Vec<Game> {
    RandomGames::new(seed).standard_start_only().take(game_count).collect()
}

fn parse_pgn_file(text: &str) -> Vec<Game> {
    read_games(&write_file(&tempfile::tempdir().unwrap(), "a.pgn", text.as_bytes())).unwrap().0
}

enum Values<'a> {
    Bytes(&'a [&'a [u8]]),
    Numbers(&'a [i64]),
    /// The elements of a list column in a single-row file.
    List(&'a [i64]),
}

/// Writes a Parquet file with the schema `fields` and no nulls, without using `AixWriter`.
fn write_external_file(directory: &tempfile::TempDir, fields: &str, columns: &[Values]) -> PathBuf {
    let schema = parquet::schema::parser::parse_message_type(&format!("message m {{ {fields} }}")).unwrap();
    let mut file = SerializedFileWriter::new(Vec::new(), Arc::new(schema), Default::default()).unwrap();
    let mut row_group = file.next_row_group().unwrap();
    for values in columns {
        let mut column = row_group.next_column().unwrap().unwrap();
        match (column.untyped(), values) {
            (ColumnWriter::ByteArrayColumnWriter(writer), Values::Bytes(values)) => {
                writer.write_batch(&values.iter().map(|&value| value.into()).collect::<Vec<_>>(), None, None)
            }
            (ColumnWriter::Int64ColumnWriter(writer), Values::Numbers(values)) => {
                writer.write_batch(values, None, None)
            }
            (ColumnWriter::Int32ColumnWriter(writer), Values::Numbers(values)) => {
                writer.write_batch(&[values[0] as i32], None, None)
            }
            (ColumnWriter::DoubleColumnWriter(writer), Values::Numbers(values)) => {
                writer.write_batch(&[values[0] as f64], None, None)
            }
            (ColumnWriter::Int64ColumnWriter(writer), Values::List(values)) => {
                let repetition_levels: Vec<_> = (0..values.len()).map(|index| i16::from(index > 0)).collect();
                writer.write_batch(values, Some(&vec![1; values.len()]), Some(&repetition_levels))
            }
            _ => unreachable!(),
        }
        .unwrap();
        column.close().unwrap();
    }
    row_group.close().unwrap();
    write_file(directory, "foreign.parquet", &file.into_inner().unwrap())
}

const E4_E5: &[u8] = &[12, 28, 52, 36, 0];

#[test]
fn all_column_layouts_round_trip_every_tag() {
    let directory = tempfile::tempdir().unwrap();
    let games = generate_games(1, 300);
    for columns in [Columns::Auto, Columns::Lichess, Columns::Tags] {
        let (actual, _) =
            read_games(&write_file(&directory, "a.parquet", &to_aix(&games, Level::Low, columns))).unwrap();
        assert_same_games(&actual, &games);
    }
}

#[test]
fn tags_first_seen_after_first_row_group_are_preserved() {
    let directory = tempfile::tempdir().unwrap();
    let games_with_unusual_tags =
        parse_pgn_file("[evals \"many\"]\n[Date \"1998.??.16\"]\n[TimeControl \"1/259200\"]\n1. e4 *");
    let games = [vec![Game::default(); 40_000], generate_games(2, 100), games_with_unusual_tags].concat();
    for columns in [Columns::Lichess, Columns::Tags] {
        let (actual, _) =
            read_games(&write_file(&directory, "a.parquet", &to_aix(&games, Level::Low, columns))).unwrap();
        assert!(to_pgn(&actual) == to_pgn(&games));
    }
}

#[test]
fn auto_columns_selects_layout_from_headers() {
    let lichess_games = parse_pgn_file(
        "[Site \"https://lichess.org/abcd1234\"]\n[UTCDate \"2020.01.02\"]\n[UTCTime \"03:04:05\"]\n\
         [TimeControl \"-\"]\n1. e4 *",
    );
    let names = get_column_names(to_aix(&lichess_games, Level::Low, Columns::Auto));
    assert!(names.starts_with("lichess_id tournament movedata ") && names.ends_with(" utc_timestamp"), "{names}");
    assert_eq!(
        get_column_names(to_aix(
            &parse_pgn_file("[WhiteElo \"2000\"]\n[Board \"1\"]\n1. e4 *"),
            Level::Low,
            Columns::Auto
        )),
        "Event Site Date Round White Black Result WhiteElo Board movedata clocks_white clocks_black evals ply_count"
    );
}

#[test]
fn movedata_matches_aix_library_encoding() {
    use aix_chess_compression::{CompressionLevel, Encode, Encoder};
    let games = generate_games(3, 200);
    let file = SerializedFileReader::new(bytes::Bytes::from(to_aix(&games, Level::Low, Columns::Lichess))).unwrap();
    for (game, row) in games.iter().zip(file.get_row_iter(None).unwrap()) {
        let mut encoder = Encoder::new(CompressionLevel::Low);
        game.plies
            .iter()
            .enumerate()
            .for_each(|(ply_index, ply)| encoder.encode_move(ply.to_move(game.turn_at(ply_index))).unwrap());
        assert_eq!(row.unwrap().get_bytes(2).unwrap().data(), encoder.finish().into_bytes());
    }
}

#[test]
fn reader_accepts_any_column_case_width_and_unit() {
    let directory = tempfile::tempdir().unwrap();
    let fields = "required binary MoveData; required double WHITE_RATING; required int64 blackelo;
        required int64 utc_timestamp (TIMESTAMP(NANOS,true)); required int32 Time_Initial; required int32 Round;
        required group clocks_black (LIST) { repeated group list { required int64 item; } } repeated int64 Evals;
        required int64 __index_level_0__; required int32 EventDate (DATE);";
    let numbers = [2100, 1900, 86_400_000_000_001, 60, 7].map(|number| [number]);
    let mut columns = vec![Values::Bytes(&[E4_E5])];
    columns.extend(numbers.iter().map(|number| Values::Numbers(number)));
    columns.extend([
        Values::List(&[59, 58]),
        Values::List(&[20, -5, 9]),
        Values::Numbers(&[0]),
        Values::Numbers(&[365]),
    ]);
    let game = read_games(&write_external_file(&directory, fields, &columns)).unwrap().0.remove(0);
    assert_eq!(game.headers.get_number(NumberHeader::AverageRating), Some(2000));
    assert_eq!((game.headers.utc_timestamp, game.headers.get_number(NumberHeader::Weekday)), (Some(86_400), Some(5)));
    assert_eq!((game.headers.get_speed(), game.headers.get(TextHeader::Round)), (Some(Speed::Bullet), Some("7")));
    assert_eq!(game.headers.tags, [("EventDate".to_owned(), "1971-01-01".to_owned())]);
    assert_eq!(
        (game.clocks, game.evaluations),
        (vec![None, Some(59)], vec![Some(Evaluation(20)), Some(Evaluation(-5))])
    );
}

#[test]
fn fen_column_sets_start_position() {
    let directory = tempfile::tempdir().unwrap();
    let fen = "4k3/8/8/8/8/8/8/R3K3 b - - 0 1";
    let columns = [Values::Bytes(&[&[60, 61, 0]]), Values::Bytes(&[fen.as_bytes()])];
    let actual =
        read_games(&write_external_file(&directory, "required binary movedata; required binary FEN;", &columns))
            .unwrap()
            .0;
    assert_same_games(&actual, &parse_pgn_file(&format!("[FEN \"{fen}\"]\n1... Kf8 *")));
}

#[test]
fn fen_column_with_position_from_the_game_is_not_the_start_position() {
    let directory = tempfile::tempdir().unwrap();
    let after_e4 = "rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq - 0 1";
    let knight_odds = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/R1BQKBNR w KQkq - 0 1";
    let columns = [Values::Bytes(&[E4_E5, E4_E5]), Values::Bytes(&[after_e4.as_bytes(), knight_odds.as_bytes()])];
    let path = write_external_file(&directory, "required binary movedata; required binary fen;", &columns);
    let expected = parse_pgn_file(&format!("1. e4 e5 *\n\n[FEN \"{knight_odds}\"]\n1. e4 e5 *"));
    assert_same_games(&read_games(&path).unwrap().0, &expected);
}

#[test]
fn standard_match_columns_of_a_rewritten_search_result_are_not_tags() {
    let directory = tempfile::tempdir().unwrap();
    let fields = "required binary movedata; required int64 game; required int64 ply; required binary move;
        required binary note;";
    let columns = [
        Values::Bytes(&[E4_E5]),
        Values::Numbers(&[7]),
        Values::Numbers(&[1]),
        Values::Bytes(&[b"e5"]),
        Values::Bytes(&[b"kept"]),
    ];
    let game = read_games(&write_external_file(&directory, fields, &columns)).unwrap().0.remove(0);
    assert_eq!(game.headers.tags, [("note".to_owned(), "kept".to_owned())]);
}

#[test]
fn columns_with_equal_tag_names_are_all_kept() {
    let directory = tempfile::tempdir().unwrap();
    let fields = "required binary movedata; required binary a.b; required binary A/b; required binary a_b;";
    let columns = [Values::Bytes(&[E4_E5]), Values::Bytes(&[b"1"]), Values::Bytes(&[b"2"]), Values::Bytes(&[b"3"])];
    let game = read_games(&write_external_file(&directory, fields, &columns)).unwrap().0.remove(0);
    let tags: Vec<_> = game.headers.tags.iter().map(|(name, value)| format!("{name}={value}")).collect();
    assert_eq!(tags, ["a_b=1", "A_b_1=2", "a_b_2=3"]);
}

#[test]
fn lists_have_no_null_elements_and_lose_no_value() {
    let directory = tempfile::tempdir().unwrap();
    let games = parse_pgn_file(
        "1. e4 {[%clk 0:01:00]} e5 {[%eval 0.5]} 2. d4 d5 3. c4 {[%eval 1] [%clk 0:00:50]} *\n\n\
         1. e4 {[%clk 72:00:00]} e5 {[%clk 0:00:05]} *",
    );
    let file = to_aix(&games, Level::Low, Columns::Lichess);
    let reader = SerializedFileReader::new(bytes::Bytes::from(file.clone())).unwrap();
    let rows: Vec<_> = reader.get_row_iter(None).unwrap().map(Result::unwrap).collect();
    let white_clocks = rows[0].get_list(3).unwrap();
    assert!((0..white_clocks.len()).map(|index| white_clocks.get_ushort(index).unwrap()).eq([60, 60, 50]));
    let evaluations = rows[0].get_list(5).unwrap();
    assert!((0..evaluations.len()).map(|index| evaluations.get_short(index).unwrap()).eq([0, 50, 50, 50, 100]));
    let is_null_list = |row: usize, column| rows[row].get_list(column).is_err();
    assert!(is_null_list(0, 4) && is_null_list(1, 3) && is_null_list(1, 4));
    assert_same_games(&read_games(&write_file(&directory, "a.parquet", &file)).unwrap().0, &games);
}

#[test]
fn movetext_column_exists_only_if_a_game_in_any_row_group_needs_it() {
    let directory = tempfile::tempdir().unwrap();
    let mut games = vec![Game::default(); 34_000];
    assert!(get_column_names(to_aix(&games, Level::Low, Columns::Auto)).ends_with(" ply_count other_tags"));
    games.extend(parse_pgn_file("1. e4 {[%clk 72:00:00] slow} e5 $2 (1... c5) *"));
    let file = to_aix(&games, Level::Low, Columns::Auto);
    assert!(get_column_names(file.clone()).ends_with(" ply_count other_tags aixq_movetext"));
    assert_same_games(&read_games(&write_file(&directory, "a.parquet", &file)).unwrap().0, &games);
}

#[test]
fn wide_row_group_is_read_in_runs_of_bounded_size() {
    const COLUMN_COUNT: usize = 100;
    let directory = tempfile::tempdir().unwrap();
    // The decompressed columns have 50 MB in all, so they are copied to a temporary file.
    let texts: Vec<_> = (0..1000).map(|row| format!("{row:0500}")).collect();
    let values: Vec<_> = texts.iter().map(String::as_bytes).collect();
    let movedata = vec![E4_E5; texts.len()];
    let tag_fields: String = (0..COLUMN_COUNT).map(|index| format!("required binary tag{index};")).collect();
    let mut columns = vec![Values::Bytes(&movedata)];
    columns.extend((0..COLUMN_COUNT).map(|_| Values::Bytes(&values)));
    let path = write_external_file(&directory, &format!("required binary movedata; {tag_fields}"), &columns);
    let mut expected_texts = texts.iter();
    source::read(&Input::Path(path), &ReadOptions::default(), &VecCollector, |games, _| {
        assert!(games.len() < 300);
        for (game, expected) in games.iter().zip(&mut expected_texts) {
            assert_eq!(game.headers.tags.iter().filter(|(_, value)| value == expected).count(), COLUMN_COUNT);
        }
        source::Result::<_>::Ok(ControlFlow::Continue(()))
    })
    .unwrap();
    assert_eq!(expected_texts.len(), 0);
}

#[test]
fn invalid_rows_are_reported_and_skipped() {
    let directory = tempfile::tempdir().unwrap();
    let oversized_movedata = [[6, 21, 62, 45, 21, 6, 45, 62].repeat(5001), vec![0]].concat();
    let rows: &[&[u8]] =
        &[E4_E5, &[12, 28, 52, 28, 0], &[12, 0], &[], &[1, 255], &[255, 255, 64], &oversized_movedata, &[0]];
    let path = write_external_file(&directory, "required binary movedata;", &[Values::Bytes(rows)]);
    let (games, report) = read_games(&path).unwrap();
    assert_eq!(games.iter().map(|game| game.plies.len()).collect::<Vec<_>>(), [2, 0]);
    assert!(report.skipped.iter().map(|skipped| skipped.location).eq((2..=7).map(SourceLocation::Row)));
    assert!(
        report.skipped[0].to_string().ends_with("foreign.parquet, row 2: movedata has the illegal move e7e4 at ply 2")
    );
    assert!(report.skipped[5].cause.contains("20000 plies"));
    let strict_result = read_games_with_options(&path, &ReadOptions { strict: true, ..ReadOptions::default() });
    assert_matches!(strict_result, Err(Error::InvalidGame(skipped)) if skipped.location == SourceLocation::Row(2));
}

#[test]
fn truncated_empty_or_non_aix_file_is_rejected() {
    let directory = tempfile::tempdir().unwrap();
    let file = to_aix(&generate_games(4, 10), Level::Low, Columns::Tags);
    for (path, expected_cause) in [
        (write_file(&directory, "cut.parquet", &file[..file.len() / 2]), "truncated"),
        (write_file(&directory, "text.parquet", b"1. e4 e5 2. Nf3 *"), "not in Parquet format"),
        (write_file(&directory, "none.parquet", &to_aix(&[], Level::Low, Columns::Auto)), "no readable game"),
        (write_external_file(&directory, "required int64 price;", &[Values::Numbers(&[1])]), "missing column movedata"),
    ] {
        let message = read_games(&path).unwrap_err().to_string();
        assert!(message.contains(expected_cause) && message.contains(path.to_str().unwrap()), "{message}");
    }
}

#[test]
fn single_header_projection_returns_its_values() {
    let directory = tempfile::tempdir().unwrap();
    let games = generate_games(5, 100);
    let fields = TextHeader::ALL.map(Field::Text).into_iter().chain(NumberHeader::ALL.map(Field::Number));
    let paths = [
        write_file(&directory, "lichess.parquet", &to_aix(&games, Level::Low, Columns::Lichess)),
        write_file(&directory, "tags.parquet", &to_aix(&games, Level::Low, Columns::Tags)),
        write_file(&directory, "a.pgn", &to_pgn(&games)),
    ];
    for field in fields.chain([Field::Result, Field::Speed, Field::Date, Field::Timestamp, Field::Tags]) {
        let format_field = |Game { headers, .. }: &Game| match field {
            Field::Text(header) => format!("{:?}", headers.get(header)),
            Field::Number(header) => format!("{:?}", headers.get_number(header)),
            Field::Result => format!("{:?}", headers.result),
            Field::Speed => format!("{:?}", headers.get_speed()),
            Field::Date => format!("{:?}", headers.date),
            Field::Timestamp => format!("{:?}", headers.utc_timestamp),
            Field::Tags => format!("{:?}", headers.tags),
            _ => unreachable!("{field:?} is not in the list above"),
        };
        let options = ReadOptions { strict: true, headers: Some(vec![field]), clocks: false, evaluations: false };
        for path in &paths {
            let (actual, _) = read_games_with_options(path, &options).unwrap();
            assert!(actual.iter().map(format_field).eq(games.iter().map(format_field)), "{field:?} in {path:?}");
        }
    }
}

#[test]
fn fuzzed_files_yield_legal_games_or_error() {
    let directory = tempfile::tempdir().unwrap();
    let mut rng = fastrand::Rng::with_seed(6);
    let mut error_count = 0;
    for level in [Level::Low, Level::Medium, Level::High] {
        let file = to_aix(&generate_games(6, 8), level, Columns::Lichess);
        for _ in 0..300 {
            let mut mutated_file = file.clone();
            (0..rng.usize(1..4)).for_each(|_| mutated_file[rng.usize(..file.len())] = rng.u8(..));
            match read_games(&write_file(&directory, "a.parquet", &mutated_file)) {
                Ok((games, _)) => games.iter().for_each(crate::pgn::assert_legal),
                Err(error) => error_count += usize::from(error.to_string().contains("a.parquet")),
            }
        }
    }
    assert!(error_count > 50);
}

/// Appends a random line from `position` to `text`, with comments, NAGs, commands and nested variations.
fn generate_line(rng: &mut fastrand::Rng, mut position: Chess, depth: usize, text: &mut String) {
    const ANNOTATIONS: [&str; 14] = [
        "$1",
        "$14 $140",
        "{a plan, é}",
        "{first} {second\nline}",
        "; to the end } of the line\n",
        "{[%csl Ge5] [%cal Re2e4]}",
        "{[%clk 0:00:59.25]}",
        "{[%clk 0:01:00]}",
        "{[%clk 72:00:00]}",
        "{[%emt 0:00:03]}",
        "{[%eval 0.31,18]}",
        "{[%eval #-3] [%clk 0:02:00]}",
        "{+0.21/14 1.5s}",
        "{match}",
    ];
    text.extend((rng.u8(..8) == 0).then_some("{introduction} "));
    for _ in 0..rng.usize(1..12) {
        let Some(chess_move) = rng.choice(position.legal_moves()) else { return };
        let dots = position.turn().fold_wb(".", "...");
        *text += &format!("{}{dots} {} ", position.fullmoves(), San::from_move(&position, chess_move));
        while rng.u8(..3) == 0 {
            *text += &format!("{} ", rng.choice(ANNOTATIONS).unwrap());
        }
        while depth < 3 && rng.u8(..6) == 0 {
            text.push('(');
            generate_line(rng, position.clone(), depth + 1, text);
            text.push_str(") ");
        }
        position.play_unchecked(chess_move);
    }
    text.extend((rng.u8(..8) == 0).then_some("-- {a null move} Qh8 (Ka1) "));
}

#[test]
fn generated_trees_round_trip_in_every_layout() {
    const TAGS: [&str; 12] = [
        r#"[Site "https://lichess.org/abcd1234"]"#,
        r#"[WhiteElo "1500?"]"#,
        r#"[BlackElo "2100.5"]"#,
        r#"[WhiteRatingDiff "n/a"]"#,
        r#"[Result "+/-"]"#,
        r#"[Date "13.01.1999"]"#,
        r#"[Date "2020.01.01"] [UTCDate "2020.01.02"] [UTCTime "03:04:05"]"#,
        r#"[TimeControl "-"]"#,
        r#"[TimeControl "1+0"]"#,
        r#"[TimeControl "10.5+0.1"]"#,
        r#"[aixq_movetext "1. d4"]"#,
        r#"[_batch "7"]"#,
    ];
    let directory = tempfile::tempdir().unwrap();
    let mut rng = fastrand::Rng::with_seed(9);
    let mut text = String::new();
    for _ in 0..200 {
        text +=
            &format!("[Event \"Trees\"]\n{}\n{}\n\n", rng.choice(&TAGS[..3]).unwrap(), rng.choice(&TAGS[3..]).unwrap());
        generate_line(&mut rng, Chess::new(), 0, &mut text);
        text += "*\n\n";
    }
    let games = parse_pgn_file(&text);
    assert!(games.len() == 200 && games.iter().any(Game::is_truncated));
    for (level, columns) in [(Level::Low, Columns::Tags), (Level::High, Columns::Lichess)] {
        let (actual, _) = read_games(&write_file(&directory, "a.parquet", &to_aix(&games, level, columns))).unwrap();
        assert_eq!(actual.len(), games.len());
        for (actual, expected) in actual.iter().zip(&games) {
            let [actual_pgn, expected_pgn] =
                [actual, expected].map(|game| String::from_utf8(to_pgn(std::slice::from_ref(game))).unwrap());
            assert_eq!(actual_pgn, expected_pgn);
            assert_eq!(actual.annotations, expected.annotations, "{expected_pgn}");
            assert_eq!((&actual.clocks, &actual.evaluations), (&expected.clocks, &expected.evaluations));
            assert_eq!(actual.headers.get_speed(), expected.headers.get_speed(), "{expected_pgn}");
        }
    }
}

#[test]
fn only_a_null_time_initial_of_a_lichess_game_is_correspondence() {
    let directory = tempfile::tempdir().unwrap();
    let site = "[Site \"https://lichess.org/abcd1234\"]";
    let games = parse_pgn_file(&format!("{site}\n[TimeControl \"-\"]\n1. e4 *\n\n{site}\n1. e4 *"));
    let get_speeds = |path: PathBuf| -> Vec<_> {
        read_games(&path).unwrap().0.iter().map(|game| game.headers.get_speed()).collect()
    };
    for columns in [Columns::Lichess, Columns::Tags] {
        let path = write_file(&directory, "a.parquet", &to_aix(&games, Level::Low, columns));
        assert_eq!(get_speeds(path), [Some(Speed::Correspondence), None]);
    }
    let columns = [Values::Bytes(&[E4_E5]), Values::Bytes(&[b"abcd1234"])];
    let fields = "required binary movedata; required binary lichess_id;";
    assert_eq!(get_speeds(write_external_file(&directory, fields, &columns)), [None]);
}

#[test]
fn time_control_in_minutes_does_not_depend_on_the_projection() {
    let directory = tempfile::tempdir().unwrap();
    let games = parse_pgn_file("[TimeControl \"90+30\"]\n1. e4 {[%clk 1:30:20]} e5 {[%clk 1:30:10]} *");
    let path = write_file(&directory, "a.parquet", &to_aix(&games, Level::Low, Columns::Auto));
    let options = ReadOptions { headers: Some(vec![Field::Speed]), clocks: false, ..ReadOptions::default() };
    assert_eq!(read_games_with_options(&path, &options).unwrap().0[0].headers.time_initial, Some(5400));
}

#[test]
fn invalid_optional_value_is_omitted_and_its_game_is_kept() {
    let directory = tempfile::tempdir().unwrap();
    let oversized_value = vec![b'a'; source::MAX_TAG_BYTES + 1];
    let columns = [
        Values::Bytes(&[E4_E5, E4_E5]),
        Values::Bytes(&[&oversized_value, b"short"]),
        Values::Bytes(&[b"1. e4 {fine} e5", b"1. d4 {other} d5"]),
    ];
    let fields = "required binary movedata; required binary Annotator; required binary aixq_movetext;";
    let path = write_external_file(&directory, fields, &columns);
    let mut warnings = Vec::new();
    let mut games = Vec::new();
    source::read(&Input::Path(path.clone()), &ReadOptions::default(), &VecCollector, |run, report| {
        games.extend(run);
        warnings.extend(report.warnings.iter().map(|warning| (warning.location, warning.kind)));
        source::Result::<_>::Ok(ControlFlow::Continue(()))
    })
    .unwrap();
    assert_same_games(&games, &parse_pgn_file("1. e4 {fine} e5 *\n\n[Annotator \"short\"]\n1. e4 e5 *"));
    assert_eq!(warnings, [1, 2].map(|row| (SourceLocation::Row(row), WarningKind::OmittedValue)));
    let strict_options = ReadOptions { strict: true, ..ReadOptions::default() };
    assert_matches!(read_games_with_options(&path, &strict_options), Err(Error::InvalidGame(_)));
}

#[test]
fn column_names_export_as_readable_tags() {
    let directory = tempfile::tempdir().unwrap();
    let fields = "required binary movedata; required binary _batch; required binary größe; required binary -;";
    let columns = [Values::Bytes(&[E4_E5]), Values::Bytes(&[b"1"]), Values::Bytes(&[b"2"]), Values::Bytes(&[b"3"])];
    let games = read_games(&write_external_file(&directory, fields, &columns)).unwrap().0;
    assert_eq!(games[0].headers.tags.len(), 3);
    assert_same_games(&parse_pgn_file(str::from_utf8(&to_pgn(&games)).unwrap()), &games);
}

#[test]
fn lichess_data_set_with_movetext_is_read_like_pgn() {
    let directory = tempfile::tempdir().unwrap();
    let movetext = "1. e4 { [%eval 0.2] [%clk 0:03:00] } 1... f6?! { [%eval 1.0] [%clk 0:02:59] } 1-0";
    let fields = "required binary Site; required binary Result; required int32 WhiteElo (INT_16);
        required int32 UTCDate (DATE); required int32 UTCTime (TIME_MILLIS); required binary TimeControl;
        required binary movetext (UTF8);";
    let columns = [
        Values::Bytes(&[b"https://lichess.org/abcd1234"]),
        Values::Bytes(&[b"1-0"]),
        Values::Numbers(&[2000]),
        Values::Numbers(&[20_089]),
        Values::Numbers(&[3_723_000]),
        Values::Bytes(&[b"180+0"]),
        Values::Bytes(&[movetext.as_bytes()]),
    ];
    let expected = parse_pgn_file(&format!(
        r#"[Site "https://lichess.org/abcd1234"] [Result "1-0"] [WhiteElo "2000"] [UTCDate "2025.01.01"]
        [UTCTime "01:02:03"] [TimeControl "180+0"] {movetext}"#
    ));
    assert_same_games(&read_games(&write_external_file(&directory, fields, &columns)).unwrap().0, &expected);

    let rows: &[&[u8]] = &[b"1. e4 e4 *", b"1. e4 * 1. d4 *", b""];
    let path = write_external_file(&directory, "required binary movetext;", &[Values::Bytes(rows)]);
    let (games, report) = read_games(&path).unwrap();
    assert!(games[0].is_truncated() && games[1].plies.is_empty());
    assert!(report.skipped[0].to_string().ends_with("row 2: the movetext has more than one game"));
}
