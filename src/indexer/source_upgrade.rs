//! Continues a source that format 1 indexed. Its game count and digest cannot be compared with the current reader's,
//! which accepts more games and interprets some differently.

use std::ops::ControlFlow;

use aixq_index_format::{ReaderVersion, SourceEntry};

use super::{
    fingerprint::{ContentHasher, extend_digest},
    segment_manager::SegmentManager,
};
use crate::{
    Error, Options, Result,
    game::Game,
    source::{self, GameCollector, Input, ReadOptions, SourceLocation},
};

#[derive(Default)]
struct HashedRun {
    hasher: ContentHasher,
    content_hashes: Vec<u64>,
    last_offset: Option<u64>,
}

struct HashCollector;

impl GameCollector for HashCollector {
    type Run = HashedRun;

    fn start(&self) -> HashedRun {
        HashedRun::default()
    }

    fn add(&self, run: &mut HashedRun, game: &Game) {
        run.content_hashes.push(run.hasher.hash_content(game));
        run.last_offset = game.offset;
    }
}

/// Returns `old` with the counts and the digest that the current reader gives for its fingerprinted bytes, which must be
/// a prefix of `input`. Returns `old` unchanged if `input` is not a PGN stream.
pub(super) fn upgrade_source(
    old: &SourceEntry,
    input: &Input,
    segments: &mut SegmentManager,
    options: &Options,
) -> Result<SourceEntry> {
    let byte_count = old.fingerprint.map_or(0, |fingerprint| fingerprint.byte_count);
    let Some(prefix) = input.open_pgn_prefix(byte_count)? else { return Ok(old.clone()) };
    let mut upgraded = SourceEntry {
        read_count: 0,
        digest: 0,
        skipped_count: 0,
        last_skipped_location: 0,
        digest_reader: ReaderVersion::CURRENT,
        ..old.clone()
    };
    let mut last_offset = None;
    source::read_pgn(&input.to_string(), prefix, &ReadOptions::default(), &HashCollector, |run, report| {
        options.check_interrupted()?;
        upgraded.read_count += run.content_hashes.len() as u64;
        upgraded.digest = run.content_hashes.into_iter().fold(upgraded.digest, extend_digest);
        last_offset = run.last_offset.or(last_offset);
        for skipped in &report.skipped {
            let (SourceLocation::Row(location) | SourceLocation::Line(location)) = skipped.location;
            upgraded.skipped_count += 1;
            upgraded.last_skipped_location = location;
        }
        Ok::<_, Error>(ControlFlow::Continue(()))
    })?;

    // The last game that the current reader accepts can be one that format 1 skipped.
    let mut last_indexed_offset = None;
    if let Some(range) = old.ranges.last() {
        segments.read_games(
            range.end - 1..range.end,
            |offset, game| *offset = game.offset,
            |offset| {
                last_indexed_offset = offset;
                Ok(())
            },
        )?;
    }
    upgraded.is_last_game_indexed = last_indexed_offset.is_some() && last_indexed_offset == last_offset;
    Ok(upgraded)
}
