//! Errors from reading an index.

use std::{io, path::PathBuf};

use crate::{FORMAT_VERSION, READABLE_VERSIONS};

/// An index file is unreadable, corrupt or in an unsupported format version.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An I/O operation failed.
    #[error("cannot read {}: {cause}", path.display())]
    Io {
        /// Path of the file.
        path: PathBuf,
        /// The operating system's error.
        cause: io::Error,
    },
    /// The file failed a checksum or a structural check.
    #[error("{} is corrupt: {cause}", path.display())]
    Corrupt {
        /// Path of the file.
        path: PathBuf,
        /// The failed check, with the expected and actual values.
        cause: String,
    },
    /// The file's format version is not in [`READABLE_VERSIONS`].
    #[error("{} has format version {found}, and this aixq reads versions 1 to {FORMAT_VERSION}; upgrade aixq", path.display())]
    Version {
        /// Path of the file.
        path: PathBuf,
        /// The file's format version.
        found: u32,
    },
    /// A segment has a feature that this crate does not implement, so that rewriting the segment would drop it.
    #[error("{} has the feature {name:?}, which this aixq cannot write; upgrade aixq", path.display())]
    UnknownFeature {
        /// Path of the segment file.
        path: PathBuf,
        /// The name of the feature.
        name: String,
    },
}

/// The error is boxed to keep results in registers on the hot path.
pub type Result<T> = std::result::Result<T, Box<Error>>;

impl Error {
    pub(crate) fn from_io(path: impl Into<PathBuf>, cause: io::Error) -> Box<Error> {
        Box::new(Error::Io { path: path.into(), cause })
    }

    #[cold]
    pub(crate) fn from_corruption(path: impl Into<PathBuf>, cause: impl ToString) -> Box<Error> {
        Box::new(Error::Corrupt { path: path.into(), cause: cause.to_string() })
    }

    pub(crate) fn check_version(path: impl Into<PathBuf>, found: u32) -> Result<()> {
        if READABLE_VERSIONS.contains(&found) {
            Ok(())
        } else {
            Err(Box::new(Error::Version { path: path.into(), found }))
        }
    }
}
