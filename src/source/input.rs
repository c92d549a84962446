//! Inputs, and their resolution from paths and addresses.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::format::{FileFormat, is_game_file};
use super::{Error, RemoteInput, Result};

/// One source of games.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Input {
    /// A file. Its extension determines the format, and an unknown extension means PGN.
    Path(PathBuf),
    /// PGN on standard input.
    Stdin,
    /// A file or an account on a server.
    Remote(RemoteInput),
}

impl Input {
    /// Opens the PGN text in the first `byte_count` bytes of the file. Returns `None` unless it is a PGN stream.
    pub(crate) fn open_pgn_prefix(&self, byte_count: u64) -> Result<Option<Box<dyn Read + Send>>> {
        let Input::Path(path) = self else { return Ok(None) };
        let format = FileFormat::from_path(path).unwrap_or(FileFormat::Pgn);
        if matches!(format, FileFormat::Aix | FileFormat::Zip) {
            return Ok(None);
        }
        let stream = File::open(path).and_then(|file| format.decompress(file.take(byte_count)));
        stream.map(Some).map_err(|cause| Error::new_unreadable(self, cause))
    }

    /// Returns the file size in bytes: the final value of [`RunReport::bytes_read`](super::RunReport::bytes_read).
    pub fn get_file_size(&self) -> Option<u64> {
        match self {
            Input::Path(path) => {
                path.metadata().ok().filter(|metadata| metadata.is_file()).map(|metadata| metadata.len())
            }
            Input::Stdin | Input::Remote(_) => None,
        }
    }
}

impl fmt::Display for Input {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Input::Path(path) => path.display().fmt(formatter),
            Input::Stdin => formatter.write_str("standard input"),
            Input::Remote(remote) => remote.fmt(formatter),
        }
    }
}

/// Resolves `paths` to inputs. `-` is standard input, and a directory is searched recursively for game files, sorted
/// by name. Hidden files and subdirectories are excluded.
pub fn expand_inputs(paths: &[PathBuf]) -> Result<Vec<Input>> {
    let mut inputs = Vec::new();
    for path in paths {
        if path.as_os_str() == "-" {
            inputs.push(Input::Stdin);
        } else if path.metadata().map_err(|cause| Error::new_unreadable(path.display(), cause))?.is_dir() {
            inputs.extend(find_game_files(path)?);
        } else {
            inputs.push(Input::Path(path.clone()));
        }
    }
    Ok(inputs)
}

/// Like [`expand_inputs`], but also accepts the syntax of a [`RemoteInput`]. An existing file takes precedence.
pub fn resolve_inputs(arguments: &[PathBuf]) -> Result<Vec<Input>> {
    let mut inputs = Vec::new();
    for argument in arguments {
        match argument.to_str().and_then(RemoteInput::parse).filter(|_| !argument.exists()) {
            Some(remote) => inputs.push(Input::Remote(remote?)),
            None => inputs.extend(expand_inputs(std::slice::from_ref(argument))?),
        }
    }
    Ok(inputs)
}

fn find_game_files(directory: &Path) -> Result<Vec<Input>> {
    let entries = walkdir::WalkDir::new(directory).follow_links(true).sort_by_file_name().into_iter();
    let mut files = Vec::new();
    for entry in
        entries.filter_entry(|entry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b"."))
    {
        let entry = entry.map_err(|cause| Error::new_unreadable(directory.display(), cause))?;
        if entry.file_type().is_file() && is_game_file(entry.path()) {
            files.push(Input::Path(entry.into_path()));
        }
    }
    if files.is_empty() { Err(Error::EmptyDirectory(directory.display().to_string())) } else { Ok(files) }
}
