//! Hashes that identify a file, a sequence of games or one game. Manifests store them, so they must remain stable.

use std::{
    fs::File,
    io::{BufRead, BufReader, Read},
    path::Path,
};

use aixq_index_format::Fingerprint;
use shakmaty::{EnPassantMode, fen::Fen};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64, xxh3_64_with_seed};
use zerocopy::IntoBytes;

use crate::{
    Options, Result,
    game::Game,
    segment::columns::{encode_date, encode_result},
    source,
};

/// Hashes at most `max_byte_count` bytes of `path`.
pub(super) fn compute_fingerprint(path: &Path, max_byte_count: u64, options: &Options) -> Result<Fingerprint> {
    let to_read_error = |cause| source::Error::new_unreadable(path.display(), cause);
    let file = File::open(path).map_err(to_read_error)?.take(max_byte_count);
    let mut reader = BufReader::with_capacity(max_byte_count.min(1 << 18) as usize, file);
    let mut hasher = Xxh3Default::new();
    while let chunk @ [_, ..] = reader.fill_buf().map_err(to_read_error)? {
        options.check_interrupted()?;
        let chunk_len = chunk.len();
        hasher.update(chunk);
        reader.consume(chunk_len);
    }
    Ok(Fingerprint { byte_count: max_byte_count - reader.get_ref().limit(), hash: hasher.digest() })
}

/// Whether the file at `path` starts with the bytes that `fingerprint` covers.
pub(super) fn has_prefix(path: &Path, fingerprint: Fingerprint, options: &Options) -> Result<bool> {
    Ok(compute_fingerprint(path, fingerprint.byte_count, options)? == fingerprint)
}

/// Extends the hash chain `digest` by `hash`, normally a result of [`ContentHasher::hash_content`].
pub(super) fn extend_digest(digest: u64, hash: u64) -> u64 {
    xxh3_64_with_seed(hash.as_bytes(), digest)
}

/// Hashes games, reusing its scratch buffer.
#[derive(Default)]
pub(super) struct ContentHasher {
    buffer: Vec<u8>,
}

impl ContentHasher {
    /// Hashes all data that an index stores for `game`.
    pub fn hash_content(&mut self, game: &Game) -> u64 {
        self.serialize_format_1_fields(game);
        self.buffer.push(game.headers.is_untimed.into());
        game.annotations.encode_into(&mut self.buffer);
        xxh3_64(&self.buffer)
    }

    /// Hashes the data that format 1 stored for `game`. Returns `None` if format 1 skipped the game.
    pub fn hash_format_1_content(&mut self, game: &Game) -> Option<u64> {
        self.serialize_format_1_fields(game);
        (!game.is_truncated()).then(|| xxh3_64(&self.buffer))
    }

    fn serialize_format_1_fields(&mut self, game: &Game) {
        let headers = &game.headers;
        self.buffer.clear();
        self.buffer.push(encode_result(headers.result) as u8);
        self.buffer.extend((game.plies.len() as u32).to_le_bytes());
        self.buffer.extend_from_slice(game.plies.as_bytes());
        let start_fen = game.start.as_ref().map(|start| Fen::from_position(start, EnPassantMode::Legal).to_string());
        self.push_text(&start_fen.unwrap_or_default());
        let tags = headers.tags.iter().flat_map(|(name, value)| [name, value]);
        headers.text.iter().chain(tags).for_each(|text| self.push_text(text));
        let ratings = headers.rating.into_iter().chain(headers.rating_diff).map(|rating| rating.map(i64::from));
        let time_control = [headers.time_initial, headers.time_increment].map(|seconds| seconds.map(i64::from));
        let extra_values = [headers.date.map(encode_date), headers.utc_timestamp, game.offset.map(u64::cast_signed)];
        for value in ratings.chain(time_control).chain(extra_values) {
            self.buffer.extend(value.unwrap_or(i64::MIN).to_le_bytes());
        }
        self.buffer.extend(game.clocks.iter().flat_map(|clock| clock.unwrap_or(u32::MAX).to_le_bytes()));
        let evaluations = game.evaluations.iter().map(|evaluation| evaluation.map_or(i32::MIN, |value| value.0.into()));
        self.buffer.extend(evaluations.flat_map(i32::to_le_bytes));
    }

    fn push_text(&mut self, text: &str) {
        self.buffer.extend_from_slice(text.as_bytes());
        // The terminator 0xff never occurs in UTF-8.
        self.buffer.push(0xff);
    }
}
