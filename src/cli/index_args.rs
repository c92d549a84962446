//! Arguments shared by the commands that read an index.

use std::{num::NonZeroUsize, path::PathBuf, sync::Arc, time::Instant};

use super::error::{CliResult, build_reporting_options, print_stderr};
use crate::{Index, Options, Result, Tablebase};

#[derive(clap::Args)]
pub(super) struct TablebaseArgs {
    /// A directory of Syzygy tables, for `wdl` and `dtz`; may be repeated
    #[arg(long, value_name = "DIRECTORY")]
    syzygy: Vec<PathBuf>,
}

impl TablebaseArgs {
    /// Returns `None` if no directory is given.
    pub fn open_tablebase(&self) -> Result<Option<Arc<Tablebase>>> {
        (!self.syzygy.is_empty()).then(|| Tablebase::open(&self.syzygy).map(Arc::new)).transpose()
    }
}

#[derive(clap::Args)]
pub(super) struct IndexArgs {
    /// The index, or a Parquet or PGN file to read without one
    pub index: PathBuf,
    #[command(flatten)]
    tablebase_args: TablebaseArgs,
    /// Threads to use [default: all cores]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Print the elapsed time, from opening the index to the last byte written
    #[arg(long)]
    timing: bool,
}

impl IndexArgs {
    /// Opens the index and runs `command`, which must flush its output so that `--timing` includes the writes.
    pub fn run(&self, command: impl FnOnce(&Index, Options) -> CliResult) -> CliResult {
        let start_time = Instant::now();
        let index = Index::open(&self.index)?.with_cache_size(0);
        let tablebase = self.tablebase_args.open_tablebase()?;
        command(&index, Options { threads: self.threads, tablebase, ..build_reporting_options() })?;
        self.print_elapsed_time(start_time);
        Ok(())
    }

    pub fn print_elapsed_time(&self, start_time: Instant) {
        if self.timing {
            print_stderr(format_args!("time: {:.3} ms", start_time.elapsed().as_secs_f64() * 1e3));
        }
    }
}
