//! Behaviour common to all source formats: ordering, thread pools, archives, directories and conversion.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::{assert_matches, io::Write};

use aixq::game::{Game, random::RandomGames};
use aixq::source::{self, ConversionOptions, Error, Input, Level, ReadOptions, RunReport, Target, VecCollector};
use rayon::prelude::*;

/// Returns the games in `path` with `offset` cleared, and the merged report of all runs.
pub fn read_games_with_options(path: &Path, options: &ReadOptions) -> source::Result<(Vec<Game>, RunReport)> {
    let mut games = Vec::new();
    let mut merged_report = RunReport::default();
    source::read(&Input::Path(path.to_owned()), options, &VecCollector, |run, report| {
        assert_eq!(run.len() as u64, report.game_count);
        games.extend(run.into_iter().map(|game| Game { offset: None, ..game }));
        merged_report.skipped.extend(report.skipped);
        merged_report.warnings.extend(report.warnings);
        merged_report.bytes_read = report.bytes_read;
        source::Result::<_>::Ok(ControlFlow::Continue(()))
    })?;
    Ok((games, merged_report))
}

pub fn read_games(path: &Path) -> source::Result<(Vec<Game>, RunReport)> {
    read_games_with_options(path, &ReadOptions::default())
}

pub fn write_file(directory: &tempfile::TempDir, name: &str, bytes: &[u8]) -> PathBuf {
    let path = directory.path().join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(&path, bytes).unwrap();
    path
}

pub fn to_pgn(games: &[Game]) -> Vec<u8> {
    let mut pgn = Vec::new();
    games.iter().for_each(|game| source::write_pgn(game, None, &mut pgn));
    pgn
}

pub fn assert_same_games(actual: &[Game], expected: &[Game]) {
    actual.iter().zip(expected).for_each(|(actual, expected)| assert_eq!(actual, expected));
    assert_eq!(actual.len(), expected.len());
}

fn convert_file(input: &Path, target: Target) -> Vec<u8> {
    let mut output = Vec::new();
    source::convert(&[Input::Path(input.to_owned())], target, &build_strict_options(), &mut output, |_, _| {}).unwrap();
    output
}

fn build_strict_options() -> ConversionOptions {
    ConversionOptions { strict: true, ..ConversionOptions::default() }
}

fn build_archives(pgn: &[u8]) -> [(&'static str, Vec<u8>); 4] {
    // Each archive has two members, like concatenated files and the output of parallel compressors.
    let parts = pgn.split_at(pgn.windows(3).rposition(|bytes| bytes == b"\n\n[").unwrap() + 2);
    let mut zst = Vec::new();
    let mut gz = Vec::new();
    let mut bz2 = Vec::new();
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, part) in [("b.pgn", parts.0), ("deep/A.PGN", parts.1)] {
        zstd::stream::copy_encode(part, &mut zst, 1).unwrap();
        flate2::write::GzEncoder::new(&mut gz, Default::default()).write_all(part).unwrap();
        bzip2::write::BzEncoder::new(&mut bz2, Default::default()).write_all(part).unwrap();
        for name in [name.to_owned(), format!("{name}.txt"), format!("__MACOSX/._{}.pgn", part.len())] {
            zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
            zip.write_all(part).unwrap();
        }
    }
    [("a.pgn.zst", zst), ("a.pgn.gz", gz), ("a.pgn.bz2", bz2), ("a.ZIP", zip.finish().unwrap().into_inner())]
}

#[test]
fn archives_are_decompressed_and_truncated_archives_are_rejected() {
    let directory = tempfile::tempdir().unwrap();
    let games = RandomGames::new(1).take(60).collect::<Vec<_>>();
    for (name, bytes) in build_archives(&to_pgn(&games)) {
        assert_same_games(&read_games(&write_file(&directory, name, &bytes)).unwrap().0, &games);
        for length in [0, 5, bytes.len() / 2, bytes.len() - 3] {
            let message = read_games(&write_file(&directory, name, &bytes[..length])).unwrap_err().to_string();
            assert!(message.contains(name), "{message}");
        }
    }
}

#[test]
fn runs_are_delivered_in_order_while_callback_uses_same_pool() {
    let directory = tempfile::tempdir().unwrap();
    let text: String = (0..60_000).map(|round| format!("[Round \"{round}\"]\n\n1. e4 {{{:100}}} *\n\n", "")).collect();
    let pgn_path = write_file(&directory, "rounds.pgn", text.as_bytes());
    let parquet_path = write_file(&directory, "rounds.parquet", &convert_file(&pgn_path, Target::Aix(Level::Low)));
    for (path, thread_count) in [(&pgn_path, 1), (&pgn_path, 5), (&parquet_path, 1), (&parquet_path, 5)] {
        let input = Input::Path(path.clone());
        let mut rounds = Vec::<u32>::new();
        let mut byte_counts = Vec::new();
        let consume_run = |run: Vec<Game>, report: RunReport| {
            let parse_round =
                |game: &Game| game.headers.get(aixq::game::TextHeader::Round).unwrap().parse::<u32>().unwrap();
            rounds.par_extend(run.par_iter().map(parse_round));
            byte_counts.push(report.bytes_read);
            source::Result::<_>::Ok(ControlFlow::Continue(()))
        };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count).build().unwrap();
        pool.install(|| source::read(&input, &ReadOptions::default(), &VecCollector, consume_run)).unwrap();
        assert!(rounds.into_iter().eq(0..60_000));
        assert!(
            byte_counts.len() > 5 && byte_counts.is_sorted() && byte_counts.last().copied() == input.get_file_size()
        );

        let mut callback_count = 0;
        source::read(&input, &ReadOptions::default(), &VecCollector, |_, _| {
            callback_count += 1;
            source::Result::<_>::Ok(ControlFlow::Break(()))
        })
        .unwrap();
        assert_eq!(callback_count, 1);
    }
}

#[test]
fn directory_expands_to_game_files_sorted_by_name() {
    let directory = tempfile::tempdir().unwrap();
    let expected =
        ["2024.01.gz", "a/z.PGN", "b.parquet", "c.pgn.zst"].map(|name| Input::Path(write_file(&directory, name, b"")));
    for name in ["notes.txt", "notes.txt.gz", ".hidden.pgn", ".git/a.pgn", "empty/readme.md"] {
        write_file(&directory, name, b"");
    }
    assert_eq!(
        source::expand_inputs(&[directory.path().into(), "-".into()]).unwrap(),
        [&expected[..], &[Input::Stdin]].concat()
    );
    assert_matches!(source::expand_inputs(&[directory.path().join("empty")]), Err(Error::EmptyDirectory(_)));
    assert!(source::expand_inputs(&[directory.path().join("gone.pgn")]).unwrap_err().to_string().contains("gone.pgn"));
}

#[test]
fn games_round_trip_through_all_compression_levels() {
    let directory = tempfile::tempdir().unwrap();
    let games: Vec<_> = RandomGames::new(2).standard_start_only().take(200).collect();
    let mut path = write_file(&directory, "games.pgn", &to_pgn(&games));
    for level in [Level::High, Level::Medium, Level::Low] {
        path = write_file(&directory, "games.parquet", &convert_file(&path, Target::Aix(level)));
        assert_same_games(&read_games(&path).unwrap().0, &games);
    }
    assert_eq!(convert_file(&path, Target::Pgn), to_pgn(&games));
}

#[test]
fn conversion_reports_data_unsupported_by_aix() {
    let directory = tempfile::tempdir().unwrap();
    let custom_start_path =
        write_file(&directory, "study.pgn", b"\n[FEN \"4k3/8/8/8/8/8/8/R3K3 w Q - 0 1\"]\n\n1. O-O-O *");
    let long_clock_path = write_file(&directory, "slow.pgn", b"1. e4 {[%clk 72:00:00]} e5 {[%clk 0:00:05] hm} *");
    let inputs = [custom_start_path, long_clock_path].map(Input::Path);
    let target = Target::Aix(Level::Low);
    let mut skipped_games = Vec::new();
    let converted = source::convert(&inputs, target, &ConversionOptions::default(), Vec::new(), |_, report| {
        skipped_games.extend(report.skipped.clone())
    });
    let summary = converted.unwrap();
    assert_eq!((summary.game_count, summary.skipped_count), (1, 1));
    assert!(skipped_games[0].to_string().contains("study.pgn, line 2: Aix cannot hold"), "{}", skipped_games[0]);
    assert_matches!(
        source::convert(&inputs, target, &build_strict_options(), Vec::new(), |_, _| {}),
        Err(Error::InvalidGame(_))
    );
    assert_matches!(
        source::convert(&inputs[..1], target, &ConversionOptions::default(), Vec::new(), |_, _| {}),
        Err(Error::NoGames { .. })
    );
}

#[test]
fn conversion_propagates_write_error() {
    for target in [Target::Pgn, Target::Aix(Level::Low)] {
        let result = source::convert(
            &[Input::Path("sample/classics.pgn".into())],
            target,
            &build_strict_options(),
            &mut [0; 99][..],
            |_, _| {},
        );
        assert_matches!(result, Err(Error::Write(cause)) if cause.kind() == std::io::ErrorKind::WriteZero);
    }
}

#[test]
fn pgn_and_parquet_samples_contain_equal_games() {
    let (games, report) = read_games("sample/classics.pgn".as_ref()).unwrap();
    assert!(games.len() > 25 && report.skipped.is_empty());
    assert_same_games(&read_games("sample/classics.parquet".as_ref()).unwrap().0, &games);
}
