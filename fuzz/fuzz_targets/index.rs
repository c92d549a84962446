//! A corrupt segment with valid checksums may give any result or error, but no panic.
//!
//! The input is a sequence of edits to the segment of a small index, each of four bytes: the index of a part, an offset
//! in that part (little-endian, 16 bits) and the new byte.

#![no_main]

use std::fs;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::LazyLock;

use aixq::game::random::RandomGames;
use aixq::indexer::{IndexWriter, WriteOptions};
use aixq::source::{self, Input};
use aixq::{Index, Options, Query, explorer, stats};
use aixq_index_format::SegmentEntry;
use tempfile::TempDir;

const QUERIES: [&str; 12] = [
    "line \"1. e4\"",
    "N on f3 and check",
    "material KQ*R*B*N*P*vKP*",
    "white_rating > 1500 and result = \"1-0\"",
    "white ~ \"a*\" or year > 2000",
    "clock < 30",
    "eval > 1",
    "legal gives_mate",
    "legal_moves < 9",
    "spent > 3",
    "[Nn] attacks [Qq]",
    "route N g1 f3",
];

const ANNOTATED_GAME: &str = "[WhiteElo \"1500?\"]\n\n\
    {Start} 1. e4! {[%eval 0.2,18] [%clk 0:00:59.5] best} e5 (1... c5 $1 2. Nf3 (2. c3)) 2. Nf3 -- 3. Bb5 *";

/// The number of bytes that one checksum covers.
const BLOCK_BYTES: usize = 256;
const DIRECTORY_ENTRY_BYTES: usize = 48;

struct Fixture {
    directory: TempDir,
    segment_path: PathBuf,
    segment: Vec<u8>,
    /// The byte range of each non-empty part.
    parts: Vec<Range<usize>>,
    checksums_offset: usize,
    queries: Vec<Query>,
}

static FIXTURE: LazyLock<Fixture> = LazyLock::new(|| {
    let directory = TempDir::new().unwrap();
    let mut pgn = Vec::new();
    RandomGames::new(6).take(8).for_each(|game| source::write_pgn(&game, None, &mut pgn));
    pgn.extend(ANNOTATED_GAME.bytes());
    let pgn_path = directory.path().join("games.pgn");
    fs::write(&pgn_path, pgn).unwrap();
    let index_path = directory.path().join("index");
    let writer = IndexWriter::open(&index_path, WriteOptions::default()).unwrap();
    writer.add_inputs(&[Input::Path(pgn_path)]).unwrap().commit().unwrap();

    let segment_path = SegmentEntry::build_path(&index_path, 0);
    let segment = fs::read(&segment_path).unwrap();
    let read_u64 = |offset: usize| u64::from_le_bytes(*segment[offset..].first_chunk().unwrap()) as usize;
    let [directory_offset, part_count, block_count] = [40, 32, 24].map(|distance| read_u64(segment.len() - distance));
    let parts = (0..part_count)
        .map(|part_index| directory_offset + DIRECTORY_ENTRY_BYTES * part_index)
        .map(|entry_offset| read_u64(entry_offset + 32)..read_u64(entry_offset + 32) + read_u64(entry_offset + 40))
        .filter(|range| !range.is_empty())
        .collect();
    let queries = QUERIES.map(|text| Query::parse(text).unwrap()).into();
    Fixture { directory, segment_path, segment, parts, checksums_offset: BLOCK_BYTES * block_count, queries }
});

fn apply_edits(fixture: &Fixture, edits: &[[u8; 4]]) -> Vec<u8> {
    let mut bytes = fixture.segment.clone();
    for &[part_index, offset_low, offset_high, value] in edits {
        let part = &fixture.parts[usize::from(part_index) % fixture.parts.len()];
        let offset = part.start + usize::from(u16::from_le_bytes([offset_low, offset_high])) % part.len();
        bytes[offset] = value;
        let block_index = offset / BLOCK_BYTES;
        let checksum = crc_fast::crc32_iscsi(&bytes[BLOCK_BYTES * block_index..][..BLOCK_BYTES]);
        bytes[fixture.checksums_offset + 4 * block_index..][..4].copy_from_slice(&checksum.to_le_bytes());
    }
    bytes
}

fn run_operations(index: &Index, queries: &[Query]) {
    let options = Options { threads: NonZeroUsize::new(1), ..Options::default() };
    let keys = ["white", "move", "material", "ply", "fen"].map(|key| key.parse().unwrap()).into();
    let request = stats::Request { by: keys, ..stats::Request::default() };
    for search in queries.iter().map(|query| index.search(query).options(options.clone())) {
        _ = search.count();
        _ = search.for_each(|row| row.san().and(row.fen()).map(drop));
        _ = search.stats(&request);
    }
    _ = index.explore(&explorer::Request::parse("").unwrap(), &options);
    _ = index.get_info();
    for game_id in 0..index.game_count().unwrap_or(0) {
        if let Ok(Some(game)) = index.read_game(game_id) {
            source::write_pgn(&game, None, &mut Vec::new());
        }
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let fixture = &*FIXTURE;
    // A segment file is read-only, so it is replaced instead of overwritten.
    fs::remove_file(&fixture.segment_path).unwrap();
    fs::write(&fixture.segment_path, apply_edits(fixture, input.as_chunks().0)).unwrap();
    if let Ok(index) = Index::open(fixture.directory.path().join("index")) {
        run_operations(&index, &fixture.queries);
    }
});
