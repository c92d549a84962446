//! The program, the options and the limits of an engine.

use std::{
    fmt,
    num::{NonZeroU16, NonZeroU64},
    path::PathBuf,
    time::Duration,
};

use crate::Error;

/// The node limit of a [`SearchLimit`] that has no field set.
const DEFAULT_NODE_COUNT: u64 = 100_000;
/// The default timeout, apart from the allowance for the search limit.
const BASE_TIMEOUT: Duration = Duration::from_secs(30);

/// The limits of the search of one position, which ends at the first that it reaches. The default is 100,000 nodes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SearchLimit {
    /// The number of nodes.
    pub nodes: Option<NonZeroU64>,
    /// The depth in plies.
    pub depth: Option<NonZeroU16>,
    /// The time in milliseconds.
    pub movetime: Option<NonZeroU64>,
}

impl SearchLimit {
    /// Estimates how long a search on a slow machine can run without output.
    fn estimate_max_duration(self) -> Duration {
        let seconds = [
            self.nodes.map(|node_count| node_count.get() as f64 / 10_000.0),
            self.depth.map(|depth| (f64::from(depth.get().min(80)) / 2.0).exp2() / 100.0),
            self.movetime.map(|milliseconds| milliseconds.get() as f64 / 1000.0),
        ];
        Duration::from_secs(seconds.into_iter().flatten().reduce(f64::min).unwrap_or(0.0) as u64)
    }
}

/// Formats the arguments of the command `go`.
impl fmt::Display for SearchLimit {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let nodes = if *self == SearchLimit::default() { NonZeroU64::new(DEFAULT_NODE_COUNT) } else { self.nodes };
        let limits = [("nodes", nodes), ("depth", self.depth.map(NonZeroU64::from)), ("movetime", self.movetime)];
        let arguments = limits.into_iter().filter_map(|(name, limit)| Some(format!("{name} {}", limit?)));
        formatter.write_str(&Vec::from_iter(arguments).join(" "))
    }
}

/// The value of one UCI option.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EngineOption {
    /// The name, which is not case-sensitive.
    pub name: String,
    /// The value. It is empty for an option of the type `button`.
    pub value: String,
}

/// The configuration of a UCI engine.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct EngineSettings {
    /// The executable. A name without a directory is looked up in `PATH`.
    pub path: PathBuf,
    /// The options to set, in order. `MultiPV` and `UCI_Chess960` are set automatically.
    pub options: Vec<EngineOption>,
    /// The limits of each search.
    pub limit: SearchLimit,
    /// How long the engine may go without replying or reporting progress. The default is 30 seconds, plus an allowance
    /// that grows with `limit`.
    pub timeout: Option<Duration>,
}

impl EngineSettings {
    /// Creates the default settings for the executable at `path`.
    pub fn new(path: impl Into<PathBuf>) -> EngineSettings {
        EngineSettings { path: path.into(), options: Vec::new(), limit: SearchLimit::default(), timeout: None }
    }

    pub(super) fn get_reply_timeout(&self) -> Duration {
        self.timeout.unwrap_or(BASE_TIMEOUT)
    }

    pub(super) fn get_search_timeout(&self) -> Duration {
        self.timeout.unwrap_or_else(|| BASE_TIMEOUT + self.limit.estimate_max_duration())
    }

    /// Returns the number of threads of one engine process.
    pub(super) fn get_thread_count(&self) -> usize {
        let option = self.options.iter().rfind(|option| option.name.eq_ignore_ascii_case("Threads"));
        option.and_then(|option| option.value.parse().ok()).unwrap_or(1).max(1)
    }

    pub(crate) fn make_error(&self, cause: impl fmt::Display) -> Error {
        Error::Engine { path: self.path.clone(), cause: cause.to_string() }
    }
}
