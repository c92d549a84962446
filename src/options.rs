//! Execution options: threads, deadline, cancellation and SIMD level.

use std::{
    num::NonZeroUsize,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Instant,
};

use fearless_simd::Level;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{
    Error, PlayerHistory, Result, Tablebase,
    source::{GameWarning, RunReport, SkippedGame},
};

/// A higher [`Options::threads`] is lowered to this.
const MAX_THREAD_COUNT: usize = 1024;

/// The highest SIMD instruction set that a search may use, if the CPU supports it. Results do not depend on it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[doc(hidden)]
pub enum SimdLevel {
    /// The baseline of the target architecture: SSE2 or NEON.
    Baseline,
    /// SSE4.2.
    Sse4,
    /// AVX2.
    Avx2,
    /// The highest level that the CPU supports.
    #[default]
    Best,
}

impl SimdLevel {
    /// All levels, in ascending order.
    pub const ALL: [SimdLevel; 4] = [SimdLevel::Baseline, SimdLevel::Sse4, SimdLevel::Avx2, SimdLevel::Best];

    pub(crate) fn detect_level(self) -> Level {
        let detected = Level::new();
        match self {
            SimdLevel::Baseline => Level::baseline(),
            #[cfg(target_arch = "x86_64")]
            SimdLevel::Sse4 => detected.as_sse4_2().map_or(detected, fearless_simd::Simd::level),
            #[cfg(target_arch = "x86_64")]
            SimdLevel::Avx2 => detected.as_avx2().map_or(detected, fearless_simd::Simd::level),
            _ => detected,
        }
    }
}

/// Callback invoked for each game that cannot be read.
pub type OnSkipped = Arc<dyn Fn(&SkippedGame) + Send + Sync>;

/// Callback invoked for each defect of a game that is read nevertheless, such as an illegal move that truncates it.
pub type OnWarning = Arc<dyn Fn(&GameWarning) + Send + Sync>;

/// Threads and limits for one search. The default uses all cores and has no deadline.
///
/// The calling thread also executes tasks, and a small search spawns no worker threads.
#[derive(Clone, Default)]
pub struct Options {
    /// The maximum number of threads, including the calling thread. At most 1024 are used.
    pub threads: Option<NonZeroUsize>,
    /// The pool that runs the workers. If `None`, each search spawns its own threads.
    pub pool: Option<Arc<ThreadPool>>,
    /// The time after which the search fails with [`Error::Deadline`].
    pub deadline: Option<Instant>,
    /// Cancellation flag. Once it is set, the search fails with [`Error::Cancelled`].
    pub cancel: Option<Arc<AtomicBool>>,
    /// The tables that `wdl` and `dtz` read.
    pub tablebase: Option<Arc<Tablebase>>,
    /// The games of the query's player in a whole collection, for a search of one of its shards. If `None`, a query
    /// that refers to a previous game finds it in the searched index.
    pub player_history: Option<Arc<PlayerHistory>>,
    /// Callback invoked on a search thread before each check of `cancel`. Checks are frequent.
    #[doc(hidden)]
    pub on_check: Option<Arc<dyn Fn() + Send + Sync>>,
    /// The highest SIMD instruction set to use.
    #[doc(hidden)]
    pub simd_level: SimdLevel,
    /// Callback invoked for each game that is skipped while scanning an unindexed file.
    pub on_skipped: Option<OnSkipped>,
    /// Callback invoked for each defect of a game that is read nevertheless.
    pub on_warning: Option<OnWarning>,
}

impl Options {
    /// Returns an error if `cancel` is set or `deadline` has passed.
    #[inline]
    pub(crate) fn check_interrupted(&self) -> Result<()> {
        self.on_check.iter().for_each(|callback| callback());
        if self.cancel.as_ref().is_some_and(|cancel| cancel.load(Ordering::Relaxed)) {
            return Err(Error::Cancelled);
        }
        if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) { Err(Error::Deadline) } else { Ok(()) }
    }

    pub(crate) fn report_skipped(&self, report: &RunReport) {
        self.on_skipped.iter().for_each(|callback| report.skipped.iter().for_each(|skipped| callback(skipped)));
        self.on_warning.iter().for_each(|callback| report.warnings.iter().for_each(&**callback));
    }

    pub(crate) fn thread_count(&self) -> usize {
        let get_pool_size = || self.pool.as_ref().map(|pool| pool.current_num_threads());
        let get_core_count = || std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        self.threads.map(NonZeroUsize::get).or_else(get_pool_size).unwrap_or_else(get_core_count).min(MAX_THREAD_COUNT)
    }

    /// Returns `pool`, or creates a rayon pool of `thread_count` threads.
    pub(crate) fn get_or_create_pool(&self) -> Result<Arc<ThreadPool>> {
        let create_pool = || Ok(Arc::new(ThreadPoolBuilder::new().num_threads(self.thread_count()).build()?));
        self.pool.clone().map_or_else(create_pool, Ok)
    }
}
