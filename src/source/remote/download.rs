//! Reads the games of a remote input.

use std::{
    fs::File,
    io::{self, BufWriter, Read, Seek, SeekFrom},
    ops::{ControlFlow, Range},
    sync::{Mutex, PoisonError},
};

use aixq_index_format::{Cursor, LichessCursor, RemoteState};

use super::{
    address::{Address, RemoteInput},
    chesscom,
    client::Client,
    event::DownloadCallback,
    file::RemoteFile,
    hub, lichess,
    message::Request,
    page::AccountGame,
};
use crate::source::{
    Error, GameCollector, ReadOptions, Result, RunReport, SkipKind, SkippedGame, SourceLocation,
    aix::{self, RangeReader, Storage},
    collector::RunCallback,
    format::{FileFormat, MAGIC_BYTES},
    pgn,
};

const COPY_BUFFER_BYTES: usize = 128 << 10;

enum Resource {
    File(RemoteFile),
    Lichess { client: Client, user: String },
    ChessCom { client: Client, user: String },
}

/// An opened remote input.
pub(in crate::source) struct Download {
    resource: Resource,
    /// The position of the first game to read.
    start: Cursor,
}

impl Download {
    pub fn open(input: &RemoteInput, on_event: Option<DownloadCallback>) -> io::Result<Download> {
        let client = Client::new(input.to_string(), on_event);
        let resource = match input.0.clone() {
            Address::Lichess(user) => Ok(Resource::Lichess { client, user }),
            Address::ChessCom(user) => Ok(Resource::ChessCom { client, user }),
            Address::AixMonth { month, level } => hub::open_month(client, &month, level).map(Resource::File),
            Address::Url(url) => RemoteFile::open(client, Request::new(url)).map(Resource::File),
        };
        Ok(Download { resource: resource.map_err(io::Error::other)?, start: Cursor::Start })
    }

    pub fn is_account(&self) -> bool {
        !matches!(self.resource, Resource::File(_))
    }

    pub fn get_version(&self) -> Option<String> {
        if let Resource::File(file) = &self.resource { file.get_version() } else { None }
    }

    pub fn is_continuation_of(&self, state: &RemoteState) -> bool {
        self.is_account() || (state.version.is_some() && state.version == self.get_version())
    }

    pub fn try_seek(&mut self, state: &RemoteState) -> bool {
        let is_seekable = self.is_continuation_of(state) && (self.is_account() || state.cursor != Cursor::Start);
        if is_seekable {
            self.start = state.cursor.clone();
        }
        is_seekable
    }

    pub fn read<C: GameCollector>(
        self,
        name: &str,
        options: &ReadOptions,
        collector: &C,
        deliver: RunCallback<'_, C::Run>,
    ) -> Result<ControlFlow<()>> {
        let mut deliver_page = |games: Vec<AccountGame>, cursor| {
            let (run, report) = parse_games(games, options, collector);
            deliver(Ok((run, RunReport { cursor, ..report })))
        };
        let result = match (self.resource, self.start) {
            (Resource::File(_), Cursor::End) => Ok(ControlFlow::Continue(())),
            (Resource::File(file), start) => {
                let first_row = if let Cursor::Row(row) = start { row } else { 0 };
                return read_file(name, file, first_row, options, collector, deliver);
            }
            (Resource::Lichess { client, user }, start) => {
                let cursor = if let Cursor::Lichess(cursor) = start { cursor } else { LichessCursor::default() };
                lichess::fetch_games(&client, &user, cursor, &mut deliver_page)
            }
            (Resource::ChessCom { client, user }, start) => {
                let archives = if let Cursor::ChessCom(archives) = start { archives } else { Vec::new() };
                chesscom::fetch_games(&client, &user, archives, &mut deliver_page)
            }
        };
        result.map_err(|cause| Error::new_unreadable(name, cause))
    }
}

/// Parses each game on its own, so that a defect is reported with the game's URL.
fn parse_games<C: GameCollector>(games: Vec<AccountGame>, options: &ReadOptions, collector: &C) -> (C::Run, RunReport) {
    let mut run = collector.start();
    let mut report = RunReport::default();
    for AccountGame { url, pgn } in games {
        match pgn {
            Some(text) => pgn::append_games(&url, text, options, collector, &mut run, &mut report),
            None => report.skipped.push(SkippedGame {
                file: url,
                location: SourceLocation::Line(1),
                kind: SkipKind::Invalid,
                cause: "the service has no PGN for this game".into(),
            }),
        }
    }
    collector.finish(&mut run);
    (run, report)
}

/// Reads a file in the format that its first bytes show, since a URL need not have an extension.
fn read_file<C: GameCollector>(
    name: &str,
    mut file: RemoteFile,
    first_row: u64,
    options: &ReadOptions,
    collector: &C,
    deliver: RunCallback<'_, C::Run>,
) -> Result<ControlFlow<()>> {
    let to_read_error = |cause: io::Error| Error::new_unreadable(name, cause);
    let seekable_size = file.get_seekable_size();
    let mut stream = file.open_stream();
    let mut magic = Vec::new();
    stream.by_ref().take(MAGIC_BYTES).read_to_end(&mut magic).map_err(to_read_error)?;
    let mut stream = magic.as_slice().chain(stream);
    match (FileFormat::from_magic(&magic), seekable_size) {
        (FileFormat::Aix, Some(byte_count)) => {
            drop(stream);
            let storage = Storage::Ranges { reader: &Mutex::new(file), byte_count };
            aix::read_file(name, storage, first_row, options, collector, deliver)
        }
        (FileFormat::Aix, None) => {
            let copy = copy_to_temp_file(stream).map_err(to_read_error)?;
            let byte_count = copy.metadata().map_err(to_read_error)?.len();
            let storage = Storage::Ranges { reader: &Mutex::new(copy), byte_count };
            aix::read_file(name, storage, first_row, options, collector, deliver)
        }
        (FileFormat::Zip, _) => {
            let copy = copy_to_temp_file(stream).map_err(to_read_error)?;
            pgn::read_file(name, &copy, FileFormat::Zip, options, collector, deliver)
        }
        (format, _) => {
            let mut text = format.decompress(&mut stream).map_err(to_read_error)?;
            pgn::read_stream(name, &mut text, None, options, collector, deliver)
        }
    }
}

/// Returns an anonymous file, which the operating system deletes even if the process is killed.
fn copy_to_temp_file(mut stream: impl Read) -> io::Result<File> {
    let mut writer = BufWriter::with_capacity(COPY_BUFFER_BYTES, tempfile::tempfile()?);
    io::copy(&mut stream, &mut writer)?;
    let mut file = writer.into_inner()?;
    file.rewind()?;
    Ok(file)
}

/// The lock limits the requests to one at a time.
impl RangeReader for Mutex<RemoteFile> {
    fn copy_range(&self, range: Range<u64>) -> io::Result<File> {
        copy_to_temp_file(self.lock().unwrap_or_else(PoisonError::into_inner).open_range(range))
    }
}

impl RangeReader for Mutex<File> {
    fn copy_range(&self, range: Range<u64>) -> io::Result<File> {
        let mut file = self.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(range.start))?;
        copy_to_temp_file(Read::take(&*file, range.end - range.start))
    }
}
