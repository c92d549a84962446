//! Atomically written output files.

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
};

use tempfile::{NamedTempFile, TempPath};

use super::temporary::Registration;
use crate::{Error, Result};

/// A temporary file that is renamed to its destination by [`commit`](OutputFile::commit). If it is dropped before that,
/// it is deleted and an existing destination is unchanged. Writes are not buffered.
///
/// ```
/// use std::io::Write;
/// use aixq::output::OutputFile;
///
/// let directory = tempfile::tempdir()?;
/// let path = directory.path().join("result.txt");
/// let mut file = OutputFile::create(&path, ["sample/classics.pgn"])?;
/// writeln!(file, "42")?;
/// assert!(!path.exists());
/// file.commit()?;
/// assert!(OutputFile::create(&path, [&path]).is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct OutputFile {
    file: File,
    /// `None` for a device or a pipe, which is written directly.
    temp_path: Option<(TempPath, Registration)>,
    /// The destination with symlinks resolved, so that the rename does not replace a symlink.
    target: PathBuf,
    /// The path as the caller gave it, for error messages.
    requested_path: PathBuf,
}

impl OutputFile {
    /// Creates the file. Fails if `path` is the same file as one of `inputs`, even through a link, or is inside an
    /// input directory.
    pub fn create(path: impl AsRef<Path>, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<OutputFile> {
        let path = path.as_ref();
        OutputFile::open_output(path, inputs).map_err(|cause| Error::Write { path: path.into(), cause })
    }

    fn open_output(
        requested_path: &Path,
        inputs: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> io::Result<OutputFile> {
        let existing = fs::metadata(requested_path).ok();
        let open_directly = || {
            let file = File::options().append(true).open(requested_path)?;
            Ok(OutputFile {
                file,
                temp_path: None,
                target: requested_path.into(),
                requested_path: requested_path.into(),
            })
        };
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            return open_directly();
        }
        let target = resolve_path(requested_path)?;
        inputs.into_iter().try_for_each(|input| check_no_overlap(&target, input.as_ref()))?;
        // The shell may have redirected these to a regular file, which must not be replaced while it is open.
        if requested_path == "/dev/stdout" || requested_path == "/dev/stderr" || requested_path.starts_with("/dev/fd") {
            return open_directly();
        }
        // Use a custom open function, because `tempfile` would make the file readable only by its owner.
        let create_file = |path: &Path| File::create_new(path);
        let directory = target.parent().unwrap_or(&target);
        let create_temp_file =
            || tempfile::Builder::new().prefix(".aixq-").suffix(".part").make_in(directory, create_file);
        let (temp_file, registration) = Registration::create(create_temp_file, NamedTempFile::path)?;
        let (file, temp_path) = temp_file.into_parts();
        if let Some(existing) = existing {
            file.set_permissions(existing.permissions())?;
        }
        Ok(OutputFile {
            file,
            temp_path: Some((temp_path, registration)),
            target,
            requested_path: requested_path.into(),
        })
    }

    /// The path of the data until the commit, for a writer that opens the file itself. That writer must close it before
    /// the commit.
    pub fn path(&self) -> &Path {
        self.temp_path.as_ref().map_or(&self.target, |(temp_path, _)| temp_path)
    }

    /// Syncs the file to disk and renames it to its destination.
    pub fn commit(self) -> Result<()> {
        let OutputFile { file, temp_path: Some((temp_path, _registration)), target, requested_path } = self else {
            return Ok(());
        };
        let sync_result = file.sync_all();
        drop(file);
        sync_result
            .and_then(|()| Ok(temp_path.persist(target)?))
            .map_err(|cause| Error::Write { path: requested_path, cause })
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// Returns the canonical path of a file that may not exist yet.
fn resolve_path(path: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(path).or_else(|error| {
        let path = std::path::absolute(path)?;
        match (path.parent(), path.file_name()) {
            (Some(directory), Some(name)) => Ok(fs::canonicalize(directory)?.join(name)),
            _ => Err(error),
        }
    })
}

fn check_no_overlap(target: &Path, input: &Path) -> io::Result<()> {
    // `is_same_file` opens both paths, which would block on a named pipe.
    let is_same = |left: &Path, right: &Path| {
        (right.is_file() || right.is_dir()) && same_file::is_same_file(left, right).unwrap_or(false)
    };
    let contains_link = || {
        let mut entries = fs::read_dir(input).into_iter().flatten().flatten();
        target.exists() && entries.any(|entry| is_same(target, &entry.path()))
    };
    let relation = if is_same(target, input) {
        "is"
    } else if input.is_dir() && (target.ancestors().any(|directory| is_same(directory, input)) || contains_link()) {
        "is inside"
    } else {
        return Ok(());
    };
    let message = format!("the output {relation} the input {}; choose another path", input.display());
    Err(io::Error::new(ErrorKind::InvalidInput, message))
}
