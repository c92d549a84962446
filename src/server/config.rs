//! The server's configuration and fixed limits.

use std::{num::NonZeroUsize, sync::Arc, time::Duration};

use crate::Tablebase;

/// The maximum size of a request body, apart from its repertoire and its position sets.
pub const MAX_BODY_BYTES: usize = 64 << 10;
/// The size by which a repertoire and position sets may extend a request body.
pub const MAX_TEXT_BYTES: usize = 2 << 20;

/// For sorting or deduplication, a request may buffer this multiple of `max_rows` or `max_groups`.
pub(super) const BUFFER_LIMIT_FACTOR: u64 = 10;

/// The server's resource limits and access policy.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Config {
    /// The maximum number of threads per query, and of concurrent slow queries. Default: all cores.
    pub threads: NonZeroUsize,
    /// The execution timeout of a query, and also its queueing timeout. Default: 10 seconds.
    pub deadline: Duration,
    /// The maximum number of queued slow queries. Default: 32.
    pub queue: usize,
    /// The maximum number of rows or games in a response. Default: 10,000.
    pub max_rows: u64,
    /// The maximum number of groups in a response. Default: 10,000.
    pub max_groups: u64,
    /// The maximum size of a response body. Default: 128 MiB.
    pub max_response_bytes: usize,
    /// The allowed `Host` header values in addition to loopback. `*` allows any.
    pub hosts: Vec<String>,
    /// The allowed CORS origins, such as `https://example.org`. `*` allows any.
    pub origins: Vec<String>,
    /// The tables for `wdl` and `dtz`. A request cannot name others. Default: none.
    pub tablebase: Option<Arc<Tablebase>>,
    /// The `help` text of the response to a request for another host.
    pub host_help: Option<&'static str>,
    /// The `help` text of the response to a request from another origin.
    pub origin_help: Option<&'static str>,
}

impl Default for Config {
    fn default() -> Config {
        Config {
            threads: std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
            deadline: Duration::from_secs(10),
            queue: 32,
            max_rows: 10_000,
            max_groups: 10_000,
            max_response_bytes: 128 << 20,
            hosts: Vec::new(),
            origins: Vec::new(),
            tablebase: None,
            host_help: None,
            origin_help: None,
        }
    }
}
