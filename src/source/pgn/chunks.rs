//! Splits a PGN stream at game boundaries into chunks that can be parsed in parallel.

use std::io::{self, Read, Seek, Write};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, WINDOWS_1252};

use super::date_order::DateEvidence;
use super::parser::Parser;
use super::{MAX_GAME_BYTES, boundaries, lines};
use crate::game::DateOrder;
use crate::source::ReadOptions;

/// Small enough for a chunk to stay in the CPU cache between reading and parsing.
const CHUNK_BYTES: usize = 1 << 20;

/// The maximum amount of non-UTF-8 text to feed to the encoding detector. More would not change its result.
const MAX_SAMPLE_BYTES: usize = 64 << 10;

/// Complete games, including the text that precedes each.
pub(super) struct Chunk {
    pub text: Vec<u8>,
    /// The byte offset of the chunk in the stream.
    pub start_offset: u64,
    /// The stream offset after the last line of the game that precedes this chunk.
    pub previous_game_end: u64,
    /// The encoding of tags and comments that are not UTF-8.
    pub encoding: &'static Encoding,
    /// The order that all dates of the stream show. It is determined only once an ambiguous date needs it.
    pub date_order: Option<DateOrder>,
}

type Reader<'a> = Box<dyn Read + Send + 'a>;

pub(super) struct Chunks<'a> {
    /// `None` after end of file or an error.
    reader: Option<Reader<'a>>,
    remainder: Vec<u8>,
    start_offset: u64,
    previous_game_end: u64,
    detector: EncodingDetector,
    sampled_byte_count: usize,
    encoding: &'static Encoding,
    /// Covers the chunks read so far, and the whole stream once it has an ambiguous date.
    dates: DateEvidence,
}

impl<'a> Chunks<'a> {
    pub(super) fn new(reader: impl Read + Send + 'a) -> Chunks<'a> {
        let detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        Chunks {
            reader: Some(Box::new(reader)),
            remainder: Vec::new(),
            start_offset: 0,
            previous_game_end: 0,
            detector,
            sampled_byte_count: 0,
            encoding: WINDOWS_1252,
            dates: DateEvidence::default(),
        }
    }

    fn read_chunk(&mut self, mut reader: Reader<'a>) -> io::Result<Chunk> {
        let mut text = std::mem::take(&mut self.remainder);
        let split = loop {
            if text.len() >= MAX_GAME_BYTES + 2 * LOOKAHEAD_BYTES {
                return Err(io::Error::other(format!("a game exceeds the limit of {MAX_GAME_BYTES} bytes of text")));
            }
            let read_size = text.len().min(MAX_GAME_BYTES + 2 * LOOKAHEAD_BYTES - text.len()).max(CHUNK_BYTES);
            text.reserve_exact(read_size);
            if reader.by_ref().take(read_size as u64).read_to_end(&mut text)? < read_size {
                break SplitPoint { offset: text.len(), previous_game_end: text.len() };
            }
            if let Some(split) = find_split_after_result(&text).or_else(|| find_split_by_parsing(&text)) {
                self.reader = Some(reader);
                break split;
            }
        };
        self.remainder = text.split_off(split.offset);
        self.update_encoding(&text);
        let chunk = Chunk {
            text,
            start_offset: self.start_offset,
            previous_game_end: self.previous_game_end,
            encoding: self.encoding,
            date_order: None,
        };
        self.start_offset = chunk.start_offset + split.offset as u64;
        self.previous_game_end = chunk.start_offset + split.previous_game_end as u64;
        Ok(chunk)
    }

    /// Adds the dates of the unread text to `dates`. A stream cannot be read twice, so the text is compressed into an
    /// anonymous temporary file, which then replaces the reader.
    #[cold]
    fn scan_remaining_dates(&mut self) -> io::Result<()> {
        let Some(reader) = self.reader.take() else { return Ok(()) };
        let mut encoder = zstd::Encoder::new(tempfile::tempfile()?, 1)?;
        let mut chunks = Chunks::new(io::Cursor::new(std::mem::take(&mut self.remainder)).chain(reader));
        while let Some(reader) = chunks.reader.take() {
            let chunk = chunks.read_chunk(reader)?;
            self.dates.add_text(&chunk.text);
            encoder.write_all(&chunk.text)?;
        }
        let mut file = encoder.finish()?;
        file.rewind()?;
        self.reader = Some(Box::new(zstd::Decoder::new(file)?));
        Ok(())
    }

    /// Feeds the non-UTF-8 lines of `text` to the detector. It accumulates across chunks, because a single name is
    /// too short a sample to identify an encoding.
    fn update_encoding(&mut self, mut text: &[u8]) {
        let previous_byte_count = self.sampled_byte_count;
        while self.sampled_byte_count < MAX_SAMPLE_BYTES {
            let valid_length = Encoding::utf8_valid_up_to(text);
            if valid_length == text.len() {
                break;
            }
            let (line, rest) = text.split_at(lines::find_next_line(text, valid_length));
            let line = line[lines::find_line_start(text, valid_length)..].trim_ascii_start();
            self.detector.feed(&line[..line.len().min(MAX_SAMPLE_BYTES)], false);
            self.sampled_byte_count += line.len();
            text = rest;
        }
        if self.sampled_byte_count > previous_byte_count {
            self.encoding = self.detector.guess(None, Utf8Detection::Deny);
        }
    }
}

impl Iterator for Chunks<'_> {
    type Item = io::Result<Chunk>;

    fn next(&mut self) -> Option<io::Result<Chunk>> {
        let reader = self.reader.take()?;
        Some(self.read_chunk(reader).and_then(|chunk| {
            if !self.dates.has_ambiguous_date {
                self.dates.add_text(&chunk.text);
                if self.dates.has_ambiguous_date {
                    self.scan_remaining_dates()?;
                }
            }
            Ok(Chunk { date_order: self.dates.get_order(), ..chunk })
        }))
    }
}

struct SplitPoint {
    offset: usize,
    previous_game_end: usize,
}

/// Finds the last tag line that follows a game result. In nearly every file one is within a few lines of any offset.
fn find_split_after_result(text: &[u8]) -> Option<SplitPoint> {
    let complete_lines = &text[..lines::find_line_start(text, text.len())];
    let offset = memchr::memrchr_iter(b'[', complete_lines)
        .find_map(|bracket_offset| boundaries::find_game_boundary(complete_lines, bracket_offset))?;
    Some(SplitPoint { offset, previous_game_end: offset })
}

/// The parse of this many bytes at the end of a buffer may depend on bytes that have not been read yet.
const LOOKAHEAD_BYTES: usize = 128 << 10;

/// Fallback for files without tags or results: parses `text` to find the last game start before the lookahead region.
fn find_split_by_parsing(text: &[u8]) -> Option<SplitPoint> {
    let options = ReadOptions { headers: Some(Vec::new()), ..ReadOptions::default() };
    let mut parser = Parser::new(text, WINDOWS_1252, &options);
    let games = std::iter::from_fn(|| parser.next_game()).take_while(|game| game.start + LOOKAHEAD_BYTES < text.len());
    games.filter_map(|game| Some(SplitPoint { offset: game.start, previous_game_end: game.previous_game_end? })).last()
}
