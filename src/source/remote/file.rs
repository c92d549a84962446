//! A file on an HTTP server, read as a stream that resumes after a broken connection.

use std::{
    io::{self, Read},
    ops::Range,
    path::Path,
};

use super::{
    client::{Client, RetryCount},
    event::DownloadEvent,
    message::{Failure, Request, Response},
};
use crate::source::format::{FileFormat, MAGIC_BYTES};

/// What a response says about the whole file.
#[derive(PartialEq)]
struct FileIdentity {
    /// A strong entity tag, or else the modification time.
    validator: Option<String>,
    byte_count: Option<u64>,
}

/// The body of a response, and the offset in the file of its next byte.
struct Transfer {
    body: Box<dyn Read + Send>,
    offset: u64,
    /// The offset after the body, if the response is partial.
    end_offset: Option<u64>,
}

/// Requests `range` of a file, or all of it. The server may send the whole file in either case.
fn start_transfer(
    client: &Client,
    request: &Request,
    range: Option<Range<u64>>,
) -> Result<(FileIdentity, Transfer), Failure> {
    let mut request = request.clone().with_header("accept-encoding", "identity");
    if let Some(Range { start, end }) = range {
        let last_offset = if end == u64::MAX { String::new() } else { (end - 1).to_string() };
        request = request.with_header("range", format!("bytes={start}-{last_offset}"));
    }
    let response = client.send(&request)?;
    if response.status == 416 {
        return Err(Failure::Permanent("the file is empty, or was truncated on the server during the download".into()));
    }
    let response = response.require_success()?;
    let (body_range, byte_count) = match response.status {
        206 => parse_content_range(&response)
            .map(|(body_range, byte_count)| (Some(body_range), byte_count))
            .ok_or_else(|| Failure::Permanent("the server's reply has no valid Content-Range header".into()))?,
        _ => (None, response.get_header("content-length").and_then(|length| length.parse().ok())),
    };
    let entity_tag = response.get_header("etag").filter(|tag| !tag.starts_with("W/"));
    let validator = entity_tag.or(response.get_header("last-modified")).map(String::from);
    let offset = body_range.as_ref().map_or(0, |range| range.start);
    let transfer = Transfer { body: response.body, offset, end_offset: body_range.map(|range| range.end) };
    Ok((FileIdentity { validator, byte_count }, transfer))
}

/// Returns the range of the body and the size of the file.
fn parse_content_range(response: &Response) -> Option<(Range<u64>, Option<u64>)> {
    let (range, byte_count) = response.get_header("content-range")?.strip_prefix("bytes ")?.split_once('/')?;
    let (first, last) = range.split_once('-')?;
    let range = first.parse().ok()?..last.parse::<u64>().ok()?.checked_add(1)?;
    (!range.is_empty()).then(|| (range, byte_count.parse().ok()))
}

/// One version of a file. A read fails if the server has replaced it.
pub(super) struct RemoteFile {
    client: Client,
    request: Request,
    identity: FileIdentity,
    has_ranges: bool,
    /// The response to the first request, until it is read.
    first_transfer: Option<Transfer>,
}

impl RemoteFile {
    /// Sends the first request, which determines the version of the file and whether the server supports ranges.
    pub fn open(client: Client, request: Request) -> Result<RemoteFile, Failure> {
        // Parquet is read from its end, so only the bytes that confirm the format are needed here.
        let path = Path::new(request.url.split('?').next().unwrap_or_default());
        let initial_byte_count =
            if FileFormat::from_path(path) == Some(FileFormat::Aix) { MAGIC_BYTES } else { u64::MAX };
        let (mut identity, mut transfer) =
            client.retry(|| start_transfer(&client, &request, Some(0..initial_byte_count)))?;
        let is_partial = transfer.end_offset.is_some();
        // Without a validator, the responses to two requests could be from different versions.
        let has_ranges = is_partial && identity.validator.is_some() && identity.byte_count.is_some();
        if is_partial && !has_ranges {
            drop(transfer);
            (identity, transfer) = client.retry(|| start_transfer(&client, &request, None))?;
        }
        Ok(RemoteFile { client, request, identity, has_ranges, first_transfer: Some(transfer) })
    }

    pub fn get_version(&self) -> Option<String> {
        Some(format!("{} {}", self.identity.validator.as_ref()?, self.identity.byte_count.unwrap_or(0)))
    }

    /// Returns the size of the file if any range of it can be requested.
    pub fn get_seekable_size(&self) -> Option<u64> {
        self.identity.byte_count.filter(|_| self.has_ranges)
    }

    /// Opens the whole file.
    pub fn open_stream(&mut self) -> FileStream<'_> {
        FileStream { transfer: self.first_transfer.take(), ..self.open_range(0..u64::MAX) }
    }

    /// Opens `range`, which must be within the file unless it ends at `u64::MAX`.
    pub fn open_range(&self, range: Range<u64>) -> FileStream<'_> {
        FileStream {
            client: &self.client,
            request: &self.request,
            identity: &self.identity,
            has_ranges: self.has_ranges,
            range,
            transfer: None,
        }
    }
}

/// A range of a [`RemoteFile`]. It never ends early without an error.
pub(super) struct FileStream<'a> {
    client: &'a Client,
    request: &'a Request,
    identity: &'a FileIdentity,
    has_ranges: bool,
    /// The bytes that remain to be read.
    range: Range<u64>,
    transfer: Option<Transfer>,
}

impl FileStream<'_> {
    fn resume_transfer(&self) -> Result<Transfer, Failure> {
        let (identity, transfer) =
            start_transfer(self.client, self.request, self.has_ranges.then(|| self.range.clone()))?;
        if identity != *self.identity {
            return Err(Failure::Permanent("the file changed on the server during the download".into()));
        }
        Ok(transfer)
    }

    /// Reads from the current transfer, or from a new one. Keeps the transfer unless it fails.
    fn read_transfer(&mut self, buffer: &mut [u8]) -> Result<usize, Failure> {
        let end_offset = self.range.end.min(self.identity.byte_count.unwrap_or(u64::MAX));
        // A body with a content coding is longer than announced once it is decoded.
        let is_complete = self.range.start >= end_offset;
        let mut transfer = match self.transfer.take() {
            // A partial response can be shorter than the remaining range.
            Some(transfer) if is_complete || transfer.end_offset != Some(self.range.start) => transfer,
            Some(mut transfer) => {
                // Reaching the end of the body returns the connection to the pool.
                if transfer.body.read(buffer).map_err(Failure::from_body_error)? > 0 {
                    return Err(Failure::Permanent("the server sent more than the announced range".into()));
                }
                self.resume_transfer()?
            }
            None if self.range.start == end_offset => return Ok(0),
            None => self.resume_transfer()?,
        };
        let skip_count = self.range.start.checked_sub(transfer.offset);
        let skip_count = skip_count.ok_or_else(|| Failure::Permanent("the server sent the wrong range".into()))?;
        if skip_count > 0 {
            io::copy(&mut transfer.body.by_ref().take(skip_count), &mut io::sink())
                .and_then(|count| if count < skip_count { Err(io::ErrorKind::UnexpectedEof.into()) } else { Ok(()) })
                .map_err(Failure::from_body_error)?;
        }
        let byte_count = transfer.body.read(buffer).map_err(Failure::from_body_error)?;
        let byte_count = (byte_count as u64).min(self.range.end - self.range.start) as usize;
        if byte_count == 0 && !is_complete && self.identity.byte_count.is_some() {
            return Err(Failure::from_body_error("the reply ended early"));
        }
        self.range.start += byte_count as u64;
        self.transfer = Some(Transfer { offset: self.range.start, ..transfer });
        let progress = DownloadEvent::Progress { offset: self.range.start, total_bytes: self.identity.byte_count };
        self.client.report_event(progress).map(|()| byte_count)
    }
}

impl Read for FileStream<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut retry_count = RetryCount::default();
        while !buffer.is_empty() {
            match self.read_transfer(buffer) {
                Ok(byte_count) => return Ok(byte_count),
                Err(failure) if self.identity.validator.is_none() => return Err(io::Error::other(failure)),
                Err(failure) => self.client.wait_for_retry(failure, &mut retry_count).map_err(io::Error::other)?,
            }
        }
        Ok(0)
    }
}
