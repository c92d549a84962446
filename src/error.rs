//! The library's error type.

use std::{io, path::PathBuf};

use aixq_grammar::Mistake;

/// An error returned by the library. Its message names no flag or command: each interface adds its own hints.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The query is invalid, or requires data that the index does not have.
    #[error(transparent)]
    Query(#[from] Box<Mistake>),
    /// A request parameter other than the query is invalid, such as a key or a sort column.
    #[error("{0}")]
    Request(String),
    /// A query, key or position in a [request](crate::request) cannot be parsed.
    #[error("invalid `{parameter}`: {mistake}")]
    InvalidExpression {
        /// The serialized name of the parameter.
        parameter: &'static str,
        /// The invalid value, to which the span of `mistake` refers.
        text: String,
        /// The cause.
        mistake: Box<Mistake>,
    },
    /// A parameter of a [request](crate::request) is out of range, or conflicts with another.
    #[error("{message}")]
    InvalidParameter {
        /// The serialized name of the parameter.
        parameter: &'static str,
        /// The cause. It has parameter names, and nothing else, in backticks.
        message: String,
    },
    /// This word of a query or a key is relative to a player, and the query has no player.
    #[error("`{0}` is relative to a player, but no player is chosen")]
    PlayerRequired(String),
    /// This word of a query or a key reads a tablebase, and the search has none.
    #[error("`{0}` needs Syzygy tables")]
    TablebaseRequired(&'static str),
    /// A Syzygy table or directory is missing, unreadable or corrupt.
    #[error("cannot read Syzygy tables from {}: {cause}", path.display())]
    Tablebase {
        /// The path of the file or the directory.
        path: PathBuf,
        /// A description of the error.
        cause: String,
    },
    /// The number of groups exceeds the request's `max_groups`, or that of rows the default. The value is the limit.
    #[error("there are more than {0} groups; narrow the query, or use fewer keys or wider buckets")]
    TooManyGroups(usize),
    /// Partial statistics, which cannot spill to disk, exceed the request's `memory`, which is the value.
    #[error("the partial statistics exceed `memory`, which is {0} bytes; increase it, or narrow the query")]
    GroupMemoryExceeded(u64),
    /// An index file is missing, corrupt or in a newer format version.
    #[error(transparent)]
    Index(#[from] Box<aixq_index_format::Error>),
    /// A source file cannot be read.
    #[error(transparent)]
    Source(#[from] Box<crate::source::Error>),
    /// The thread pool could not be created.
    #[error("cannot start threads: {0}")]
    Threads(#[from] rayon::ThreadPoolBuildError),
    /// There is no index at this path.
    #[error("there is no index at {}", .0.display())]
    NoIndex(PathBuf),
    /// The output path exists and is neither an index nor an empty directory.
    #[error("{} is neither an index nor an empty directory, and was not modified", .0.display())]
    NotAnIndex(PathBuf),
    /// Another writer holds the lock on the index.
    #[error("another aixq is writing to {}; try again when it has finished", .0.display())]
    Locked(PathBuf),
    /// An indexed source file was modified other than by appending.
    #[error("{0} has changed since it was indexed, and the index may hold the only copy of its old games")]
    SourceChanged(String),
    /// A source is indexed already, but with another filter.
    #[error("{name} was indexed {}", filter.as_ref().map_or("without a filter".into(), |text| format!("with the filter {text:?}")))]
    FilterChanged {
        /// The name of the input.
        name: String,
        /// The filter of the indexed source.
        filter: Option<String>,
    },
    /// The source to remove is not in the index.
    #[error("{} has no source {}", index.display(), name.display())]
    NoSuchSource {
        /// The index directory.
        index: PathBuf,
        /// The source path or ID that the caller passed.
        name: PathBuf,
    },
    /// Deduplication exceeds the memory limit. The value is the maximum number of games that fits.
    #[error("deduplication is limited to {0} games by the memory limit")]
    DedupeLimitExceeded(u64),
    /// A book has an unsupported file extension, or a book to merge cannot be read.
    #[error("{}: {cause}", path.display())]
    Book {
        /// The path of the book.
        path: PathBuf,
        /// A description of the error.
        cause: String,
    },
    /// A UCI engine cannot be started, or has failed.
    #[error("the engine {} {cause}", path.display())]
    Engine {
        /// The path of the executable.
        path: PathBuf,
        /// A description of the failure, which continues the sentence.
        cause: String,
    },
    /// A file could not be written.
    #[error("cannot write {}: {cause}", path.display())]
    Write {
        /// The path of the file.
        path: PathBuf,
        /// The underlying I/O error.
        cause: io::Error,
    },
    /// Writing results to the caller's writer failed.
    #[error("cannot write the results: {0}")]
    Output(#[source] io::Error),
    /// The deadline was exceeded.
    #[error("the search exceeded its deadline")]
    Deadline,
    /// The cancel flag was set.
    #[error("the search was cancelled")]
    Cancelled,
}

impl Error {
    /// Whether the cause is an invalid query or parameter, as opposed to a failure during execution.
    pub fn is_invalid_request(&self) -> bool {
        use Error::*;
        matches!(
            self,
            Query(_)
                | Request(_)
                | InvalidExpression { .. }
                | InvalidParameter { .. }
                | PlayerRequired(_)
                | TablebaseRequired(_)
        )
    }
}

impl From<Mistake> for Error {
    fn from(mistake: Mistake) -> Error {
        Error::Query(Box::new(mistake))
    }
}

impl From<crate::source::Error> for Error {
    fn from(error: crate::source::Error) -> Error {
        Error::Source(Box::new(error))
    }
}

/// The result of a fallible library operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;
