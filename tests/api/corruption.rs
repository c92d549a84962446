//! A corrupt index returns either an error that contains the file's path or the correct result. If the checksums are
//! recomputed after the corruption, any result is allowed, but a panic is not.

use std::{fs, path::Path};

use aixq::{
    Error, Hit, Index, Options, Query, Result, explorer,
    game::{Game, random::RandomGames},
    indexer::WriteOptions,
    stats,
};

use crate::writer::{add_and_commit, load_all_games, write_games};

const QUERIES: [&str; 7] = [
    "line \"1. e4\"",
    "N on f3 and check",
    "material KQ*R*B*N*P*vKP*",
    "white_rating > 1500 and result = \"1-0\"",
    "white ~ \"a*\" or year > 2000",
    "clock < 30",
    "eval > 1",
];

#[derive(PartialEq)]
enum OperationOutput {
    Hits(Vec<Hit>),
    Count(u64),
    Games(Vec<Game>),
    Info(aixq::indexer::IndexInfo),
}

fn run_operations(index: &Index, queries: &[Query]) -> Vec<Result<OperationOutput>> {
    let searches = queries.iter().map(|query| index.search(query));
    let search_results = searches
        .flat_map(|search| [search.hits().map(OperationOutput::Hits), search.count().map(OperationOutput::Count)]);
    search_results
        .chain([load_all_games(index).map(OperationOutput::Games), index.get_info().map(OperationOutput::Info)])
        .collect()
}

/// Segment files are read-only, so they are removed first.
fn replace_file(path: &Path, bytes: &[u8]) {
    fs::remove_file(path).unwrap();
    fs::write(path, bytes).unwrap();
}

/// Overwrites the index file `file_name` with each variant that `corrupt` returns, and asserts that `verify` fails and
/// that no operation returns a wrong result.
fn assert_detects_corruption(file_name: &str, corrupt: impl Fn(&[u8]) -> Vec<Vec<u8>>) {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("index");
    let games = RandomGames::new(6).take(40).collect::<Vec<_>>();
    add_and_commit(&path, &write_games(&directory.path().join("a.pgn"), &games), &WriteOptions::default());
    let queries = QUERIES.map(|text| Query::parse(text).unwrap());
    let expected_outputs =
        run_operations(&Index::open(&path).unwrap(), &queries).into_iter().collect::<Result<Vec<_>>>().unwrap();
    let assert_contains_path =
        |error: Error| assert!(error.to_string().contains(&*path.join(file_name).to_string_lossy()), "{error}");

    for bytes in corrupt(&fs::read(path.join(file_name)).unwrap()) {
        replace_file(&path.join(file_name), &bytes);
        let Ok(index) = Index::open(&path).map_err(assert_contains_path) else { continue };
        for (result, expected) in run_operations(&index, &queries).into_iter().zip(&expected_outputs) {
            result.map_or_else(assert_contains_path, |output| assert!(output == *expected));
        }
        assert_contains_path(index.verify_checksums(&Options::default()).unwrap_err());
    }
}

/// Returns two variants of `bytes` for every `stride` bytes: one with a bit flipped at a seeded random offset, and one
/// truncated at that offset.
fn generate_corruptions(bytes: &[u8], stride: usize) -> Vec<Vec<u8>> {
    let mut rng = fastrand::Rng::with_seed(7);
    let mut variants = Vec::new();
    for start in (0..bytes.len()).step_by(stride) {
        let offset = rng.usize(start..bytes.len().min(start + stride));
        let mut flipped = bytes.to_vec();
        flipped[offset] ^= 1 << rng.u8(..8);
        variants.extend([flipped, bytes[..offset].to_vec()]);
    }
    variants
}

#[test]
fn manifest_corruption_is_detected_at_every_byte() {
    assert_detects_corruption("manifest", |bytes| generate_corruptions(bytes, 1));
}

#[test]
fn segment_corruption_is_detected_in_every_block() {
    // Parts are aligned to 256-byte blocks, so this stride corrupts every part.
    let file_name = aixq_index_format::SegmentEntry::build_path(Path::new(""), 0);
    assert_detects_corruption(file_name.to_str().unwrap(), |bytes| generate_corruptions(bytes, 256));
}

/// Runs the operations that decode index data and rely on its integrity, and returns their errors.
fn collect_read_errors(index: &Index, queries: &[Query]) -> Vec<Error> {
    let keys = ["white", "move", "material", "ply", "fen"].map(|key| key.parse().unwrap()).into();
    let request = stats::Request { by: keys, ..stats::Request::default() };
    let mut errors = Vec::new();
    for search in queries.iter().map(|query| index.search(query)) {
        errors.extend(search.for_each(|row| row.san().and(row.fen()).map(drop)).err());
        errors.extend(search.stats(&request).err());
    }
    errors.extend(index.explore(&explorer::Request::parse("").unwrap(), &Options::default()).err());
    errors.into_iter().chain(run_operations(index, queries).into_iter().filter_map(Result::err)).collect()
}

#[test]
fn corruption_with_valid_checksums_does_not_panic() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("index");
    let games = RandomGames::new(6).take(12).collect::<Vec<_>>();
    add_and_commit(&path, &write_games(&directory.path().join("a.pgn"), &games), &WriteOptions::default());
    let extra_queries = ["legal gives_mate", "legal_moves < 9", "spent > 3", "[Nn] attacks [Qq]", "route N g1 f3"];
    let queries: Vec<_> = QUERIES.iter().chain(&extra_queries).map(|text| Query::parse(text).unwrap()).collect();

    let segment_path = aixq_index_format::SegmentEntry::build_path(&path, 0);
    let original_bytes = fs::read(&segment_path).unwrap();
    let mut rng = fastrand::Rng::with_seed(8);
    let read_u64 = |offset: usize| u64::from_le_bytes(*original_bytes[offset..].first_chunk().unwrap()) as usize;
    let [directory_offset, part_count, block_count] =
        [40, 32, 24].map(|offset_from_end| read_u64(original_bytes.len() - offset_from_end));
    let part_ranges = (0..part_count)
        .map(|part_index| directory_offset + 48 * part_index)
        .map(|entry_offset| (read_u64(entry_offset + 32), read_u64(entry_offset + 40)));
    let mut error_count = 0;
    for (start, len) in part_ranges.filter(|&(_, len)| len > 0) {
        for _ in 0..30 {
            let offset = start + rng.usize(..len);
            let mut bytes = original_bytes.clone();
            bytes[offset] = [0, 0xc0, 0xc1, 0xff, bytes[offset] ^ 1 << rng.u8(..8), rng.u8(..)][rng.usize(..6)];
            let checksum = crc_fast::crc32_iscsi(&bytes[offset & !255..][..256]);
            bytes[256 * block_count + offset / 256 * 4..][..4].copy_from_slice(&checksum.to_le_bytes());
            replace_file(&segment_path, &bytes);
            for error in collect_read_errors(&Index::open(&path).unwrap(), &queries) {
                assert!(error.to_string().contains(&*segment_path.to_string_lossy()), "{error}");
                error_count += 1;
            }
        }
    }
    assert!(error_count > 0);
}
