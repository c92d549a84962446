//! The file formats of books.

use std::path::Path;

use crate::{Error, Result};

/// The file format of a book.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// `.db`, `.sqlite` or `.sqlite3`.
    GambitFlow,
    /// `.bin`.
    Polyglot,
}

impl Format {
    /// Infers the format from the extension of `path`.
    pub fn from_path(path: &Path) -> Result<Format> {
        match &path.extension().unwrap_or_default().as_encoded_bytes().to_ascii_lowercase()[..] {
            b"db" | b"sqlite" | b"sqlite3" => Ok(Format::GambitFlow),
            b"bin" => Ok(Format::Polyglot),
            _ => Err(make_book_error(path, "unknown book extension: expected .db for SQLite or .bin for Polyglot")),
        }
    }
}

pub(super) fn make_book_error(path: &Path, cause: impl ToString) -> Error {
    Error::Book { path: path.into(), cause: cause.to_string() }
}
