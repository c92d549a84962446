//! Access to the bytes of a Parquet file, which is either local or read by ranges.

use std::{
    fs::File,
    io::{self, BufReader},
    ops::Range,
    path::Path,
};

use bytes::Bytes;
use parquet::{
    errors::{ParquetError, Result},
    file::reader::{ChunkReader, Length},
};

/// A file that has no path, such as one on an HTTP server.
pub(in crate::source) trait RangeReader: Sync {
    /// Copies `range` to a temporary file, so that memory usage does not depend on the size of a row group.
    fn copy_range(&self, range: Range<u64>) -> io::Result<File>;
}

/// The location of a Parquet file.
#[derive(Clone, Copy)]
pub(in crate::source) enum Storage<'a> {
    Path(&'a Path),
    Ranges { reader: &'a dyn RangeReader, byte_count: u64 },
}

impl Storage<'_> {
    pub(super) fn get_size(self) -> io::Result<u64> {
        match self {
            Storage::Path(path) => Ok(path.metadata()?.len()),
            Storage::Ranges { byte_count, .. } => Ok(byte_count),
        }
    }

    /// Opens at least `range`. Each window has its own file offset, so that windows can be read concurrently.
    pub(super) fn open_window(self, range: Range<u64>) -> io::Result<Window> {
        Ok(match self {
            Storage::Path(path) => Window { file: File::open(path)?, start_offset: 0 },
            Storage::Ranges { reader, byte_count } => {
                let end = range.end.min(byte_count);
                Window { file: reader.copy_range(range.start.min(end)..end)?, start_offset: range.start }
            }
        })
    }
}

/// A part of a Parquet file, which is addressed by the offsets of the whole file.
pub(super) struct Window {
    pub file: File,
    start_offset: u64,
}

impl Window {
    fn to_local_offset(&self, offset: u64) -> Result<u64> {
        let make_error = || ParquetError::General(format!("offset {offset} precedes the row group"));
        offset.checked_sub(self.start_offset).ok_or_else(make_error)
    }
}

impl Length for Window {
    fn len(&self) -> u64 {
        self.start_offset + self.file.len()
    }
}

impl ChunkReader for Window {
    type T = BufReader<File>;

    fn get_read(&self, offset: u64) -> Result<BufReader<File>> {
        self.file.get_read(self.to_local_offset(offset)?)
    }

    fn get_bytes(&self, offset: u64, byte_count: usize) -> Result<Bytes> {
        self.file.get_bytes(self.to_local_offset(offset)?, byte_count)
    }
}
