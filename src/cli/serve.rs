//! `aixq serve`.

use std::{
    io,
    net::SocketAddr,
    num::{NonZeroU64, NonZeroUsize},
    path::PathBuf,
    time::Duration,
};

use bytesize::ByteSize;
use tempfile::TempDir;
use tokio::{net::TcpListener, runtime};

use super::{
    error::{CliError, CliResult, build_reporting_options, print_stderr},
    index::parse_memory_size,
    index_args::TablebaseArgs,
};
use crate::{
    Error, Index, Options,
    indexer::{IndexWriter, WriteOptions},
    output::temporary::Registration,
    server::{self, Config},
    source::Input,
};

const EXAMPLES: &str = "Examples:
  aixq serve games.aixq                      Then open http://127.0.0.1:9002
  aixq serve games.aixq --listen 0.0.0.0:80 --allow-host chess.example.org
  curl 'localhost:9002/api/search?q=smothered_mate&limit=3'
  curl 'localhost:9002/masters?play=e2e4,c7c5'";

/// Serve the web page, the JSON API and Lichess's opening explorer API
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// The index, or a Parquet or PGN file to index temporarily
    index: PathBuf,
    /// The address and port; port 0 picks a free one
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:9002", value_parser = parse_address)]
    listen: SocketAddr,
    /// Also accept requests for this host name, or with * for any
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
    /// Also accept requests from this origin, such as `https://example.org`, or with * from any
    #[arg(long, value_name = "ORIGIN", value_parser = parse_origin)]
    allow_origin: Vec<String>,
    #[command(flatten)]
    tablebase_args: TablebaseArgs,
    /// Maximum threads per query, and maximum concurrent slow queries [default: all cores]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Time limit for a query
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = parse_seconds)]
    deadline: Duration,
    /// Maximum number of queued slow queries; further ones get status 503
    #[arg(long, value_name = "N", default_value = "32")]
    queue: usize,
    /// Memory for the matches of recent queries; 0 disables the cache
    #[arg(long, value_name = "SIZE", default_value = "128MiB")]
    cache_size: ByteSize,
    /// Maximum number of rows or games in a response
    #[arg(long, value_name = "N", default_value = "10000")]
    max_rows: NonZeroU64,
    /// Maximum number of groups in a response
    #[arg(long, value_name = "N", default_value = "10000")]
    max_groups: NonZeroU64,
    /// Maximum size of a response, such as 16MiB
    #[arg(long, value_name = "SIZE", default_value = "128MiB", value_parser = parse_memory_size)]
    max_response: u64,
}

fn parse_address(text: &str) -> Result<SocketAddr, &'static str> {
    text.replace("localhost:", "127.0.0.1:")
        .parse()
        .map_err(|_| "expected an IP address and a port, as in 127.0.0.1:9002")
}

fn parse_origin(text: &str) -> Result<String, &'static str> {
    let is_origin = text.trim_end_matches('/').split_once("://").is_some_and(|(_, authority)| !authority.contains('/'));
    if is_origin || text == "*" {
        Ok(text.into())
    } else {
        Err("expected a scheme and a host, as in https://example.org")
    }
}

fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.filter(|seconds| !seconds.is_zero()).ok_or("expected a number of seconds above 0")
}

impl Args {
    pub fn run(self) -> CliResult {
        let tablebase = self.tablebase_args.open_tablebase()?;
        let (index, _temp_directory) = self.open_index()?;
        let defaults = Config::default();
        let config = Config {
            threads: self.threads.unwrap_or(defaults.threads),
            deadline: self.deadline,
            queue: self.queue,
            max_rows: self.max_rows.get(),
            max_groups: self.max_groups.get(),
            hosts: self.allow_host,
            origins: self.allow_origin,
            max_response_bytes: usize::try_from(self.max_response).unwrap_or(usize::MAX),
            tablebase,
            host_help: Some("add it with --allow-host"),
            origin_help: Some("add it with --allow-origin"),
        };
        run_server(self.listen, index, config).map_err(|cause| {
            let hint = if cause.kind() == io::ErrorKind::AddrInUse { "; --listen picks another address" } else { "" };
            CliError::Runtime(format!("cannot serve on {}: {cause}{hint}", self.listen))
        })
    }

    /// Opens the index. An unindexed file is first indexed into a temporary directory, which must outlive the server.
    fn open_index(&self) -> CliResult<(Index, Option<(TempDir, Registration)>)> {
        let index = Index::open(&self.index)?;
        if index.game_count().is_some() {
            return Ok((index.with_cache_size(self.cache_size.0), None));
        }
        let temporary = Registration::create(create_private_directory, TempDir::path)
            .map_err(|cause| Error::Write { path: std::env::temp_dir(), cause })?;
        let (temp_directory, _) = &temporary;
        print_stderr("indexing the file for this run; `aixq index` builds an index that lasts");
        let options = Options { threads: self.threads, ..build_reporting_options() };
        let writer = IndexWriter::open(temp_directory, WriteOptions { options, ..WriteOptions::default() })?;
        writer.add_inputs(&[Input::Path(self.index.clone())])?.commit()?;
        Ok((Index::open(temp_directory)?.with_cache_size(self.cache_size.0), Some(temporary)))
    }
}

/// Creates a temporary directory that only its owner can access.
fn create_private_directory() -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix("aixq-").tempdir()
}

fn run_server(address: SocketAddr, index: Index, config: Config) -> io::Result<()> {
    // The async workers only do network I/O. Searches run on separate threads.
    let worker_count = config.threads.get().div_ceil(4);
    runtime::Builder::new_multi_thread().worker_threads(worker_count).enable_all().build()?.block_on(async {
        let listener = TcpListener::bind(address).await?;
        let shutdown = register_shutdown_signals()?;
        print_stderr(format_args!("listening on http://{}", listener.local_addr()?));
        server::serve(listener, index, config, shutdown).await
    })
}

/// Registers the signal handlers eagerly, so that a signal that arrives just after the "listening" message is not lost.
#[cfg(unix)]
fn register_shutdown_signals() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    super::signals::enable_graceful_shutdown();
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn register_shutdown_signals() -> io::Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}
