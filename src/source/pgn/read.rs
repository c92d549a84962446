//! Reads PGN files and archives into runs of games.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::ops::ControlFlow;
use std::path::Path;

use encoding_rs::UTF_8;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::chunks::{Chunk, Chunks};
use super::lines;
use super::parser::{ParseError, ParseWarning, Parser};
use crate::source::collector::{NoGamesPolicy, RunCallback, read_with_validation};
use crate::source::format::FileFormat;
use crate::source::{
    Error, GameCollector, GameWarning, ReadOptions, Result, RunReport, SkipKind, SkippedGame, SourceLocation, pipeline,
};

/// Reads PGN from any stream, as [`read_games`](crate::source::read) does from a file. `name` identifies the
/// stream in error messages.
pub fn read_pgn<C: GameCollector, E: From<Error> + Send>(
    name: &str,
    mut pgn: impl Read + Send,
    options: &ReadOptions,
    collector: &C,
    deliver: impl FnMut(C::Run, RunReport) -> Result<ControlFlow<()>, E> + Send,
) -> Result<(), E> {
    read_with_validation(name, options, NoGamesPolicy::Fail, deliver, |deliver| {
        read_stream(name, &mut pgn, None, options, collector, deliver)
    })
}

pub(in crate::source) fn read_file<C: GameCollector>(
    name: &str,
    file: &File,
    format: FileFormat,
    options: &ReadOptions,
    collector: &C,
    deliver: RunCallback<'_, C::Run>,
) -> Result<ControlFlow<()>> {
    if format == FileFormat::Zip {
        return read_zip(name, file, options, collector, deliver);
    }
    let mut stream = format.decompress(file).map_err(|cause| Error::new_unreadable(name, cause))?;
    read_stream(name, &mut stream, Some(file), options, collector, deliver)
}

/// Reads the `.pgn` members of a zip archive in archive order, or all members if none has that extension.
fn read_zip<C: GameCollector>(
    name: &str,
    file: &File,
    options: &ReadOptions,
    collector: &C,
    deliver: RunCallback<'_, C::Run>,
) -> Result<ControlFlow<()>> {
    let to_archive_error =
        |cause| Error::new_unreadable(name, format!("the file is truncated or not a zip archive ({cause})"));
    let mut archive = zip::ZipArchive::new(io::BufReader::new(file)).map_err(to_archive_error)?;
    let mut members = Vec::new();
    for member_index in 0..archive.len() {
        let member = archive.by_index_raw(member_index).map_err(to_archive_error)?;
        let path = String::from_utf8_lossy(member.name_raw()).into_owned();
        // macOS adds a hidden AppleDouble file for each member.
        if member.is_file() && !path.rsplit('/').next().is_some_and(|name| name.starts_with('.')) {
            members.push((member_index, path));
        }
    }
    let is_pgn = |(_, path): &(usize, String)| FileFormat::from_path(Path::new(path)) == Some(FileFormat::Pgn);
    if members.iter().any(is_pgn) {
        members.retain(is_pgn);
    }
    for (member_index, path) in members {
        let name = format!("{name}/{}", path.replace(char::is_control, "?"));
        let mut member = archive.by_index(member_index).map_err(|cause| Error::new_unreadable(&name, cause))?;
        if read_stream(&name, &mut member, Some(file), options, collector, deliver)?.is_break() {
            return Ok(ControlFlow::Break(()));
        }
    }
    Ok(ControlFlow::Continue(()))
}

/// Reads PGN from `stream`. `file` is the underlying file, if any, whose offset is reported as progress.
pub(in crate::source) fn read_stream<C: GameCollector>(
    name: &str,
    stream: &mut (dyn Read + Send),
    file: Option<&File>,
    options: &ReadOptions,
    collector: &C,
    deliver: RunCallback<'_, C::Run>,
) -> Result<ControlFlow<()>> {
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).build(stream);
    let jobs = Chunks::new(text).map(|chunk| Ok((chunk?, file.and_then(|mut file| file.stream_position().ok()))));
    let process_chunk = |job: io::Result<(Chunk, Option<u64>)>| {
        let (chunk, position) = job?;
        let mut run = collector.start();
        let mut report = RunReport::default();
        parse_chunk(name, &chunk, options, collector, &mut run, &mut report);
        collector.finish(&mut run);
        let bytes = position.unwrap_or(chunk.start_offset + chunk.text.len() as u64);
        Ok((run, RunReport { bytes_read: bytes, ..report }, lines::count_line_breaks(&chunk.text)))
    };
    let mut preceding_line_count = 0;
    Ok(pipeline::run_ordered(jobs, process_chunk, |result: io::Result<(C::Run, RunReport, u64)>| {
        let (run, mut report, line_count) = match result {
            Ok(parsed_chunk) => parsed_chunk,
            Err(cause) => {
                return deliver(Err(Error::new_unreadable(name, format_io_error(&cause, preceding_line_count))));
            }
        };
        let skipped_locations = report.skipped.iter_mut().map(|skipped| &mut skipped.location);
        for location in skipped_locations.chain(report.warnings.iter_mut().map(|warning| &mut warning.location)) {
            if let SourceLocation::Line(line) = location {
                *line += preceding_line_count;
            }
        }
        preceding_line_count += line_count;
        deliver(Ok((run, report)))
    }))
}

fn format_io_error(cause: &io::Error, preceding_line_count: u64) -> String {
    let prefix = if cause.kind() == io::ErrorKind::UnexpectedEof { "the file is truncated: " } else { "" };
    format!("at or after line {}: {prefix}{cause}", preceding_line_count + 1)
}

/// Appends the games of `text` to `run` and `report`, on the calling thread.
pub(in crate::source) fn append_games<C: GameCollector>(
    name: &str,
    text: String,
    options: &ReadOptions,
    collector: &C,
    run: &mut C::Run,
    report: &mut RunReport,
) {
    let chunk = Chunk { text: text.into(), start_offset: 0, previous_game_end: 0, encoding: UTF_8, date_order: None };
    parse_chunk(name, &chunk, options, collector, run, report);
}

/// Appends the games of `chunk` to `run`. Line numbers in the report are relative to the start of the chunk.
fn parse_chunk<C: GameCollector>(
    name: &str,
    chunk: &Chunk,
    options: &ReadOptions,
    collector: &C,
    run: &mut C::Run,
    report: &mut RunReport,
) {
    let mut parser = Parser::new(&chunk.text, chunk.encoding, options);
    parser.set_date_order(chunk.date_order);
    let mut counted_offset = 0;
    let mut line = 1;
    let mut locate = |offset: usize| {
        line += lines::count_line_breaks(&chunk.text[counted_offset..offset]);
        counted_offset = offset;
        SourceLocation::Line(line)
    };
    while let Some(parsed_game) = parser.next_game() {
        let get_rejection =
            || collector.accept(&parser.game).err().map(|cause| ParseError { offset: parsed_game.start, cause });
        let kind = if parsed_game.error.is_some() { SkipKind::Invalid } else { SkipKind::Rejected };
        if let Some(error) = parsed_game.error.or_else(get_rejection) {
            report.skipped.push(SkippedGame {
                file: name.to_owned(),
                location: locate(error.offset),
                kind,
                cause: error.cause,
            });
        } else {
            for ParseWarning { offset, kind, cause } in parser.warnings.drain(..) {
                let location = locate(offset);
                report.warnings.push(GameWarning {
                    file: name.to_owned(),
                    location,
                    game_index: report.game_count,
                    kind,
                    cause,
                });
            }
            parser.game.offset = Some(
                parsed_game
                    .previous_game_end
                    .map_or(chunk.previous_game_end, |offset| chunk.start_offset + offset as u64),
            );
            collector.add(run, &parser.game);
            report.game_count += 1;
        }
    }
}
