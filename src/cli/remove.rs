//! `aixq remove`.

use std::{path::PathBuf, time::Instant};

use super::{
    error::CliResult,
    index::{WriterArgs, print_summary},
};
use crate::indexer::IndexWriter;

const EXAMPLES: &str = "Examples:
  aixq remove games.aixq blitz.pgn
  aixq remove games.aixq 3fa9c2d47b10      The source with this id in `aixq info`";

/// Remove the games of a source from an index; later games are renumbered
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// The index directory
    #[arg(value_name = "DIR")]
    index: PathBuf,
    /// Files or directories as they were indexed, even if deleted since; ids from `aixq info`; or - for all from stdin
    #[arg(required = true, value_name = "SOURCE")]
    sources: Vec<PathBuf>,
    #[command(flatten)]
    writer_args: WriterArgs,
}

impl Args {
    pub fn run(self) -> CliResult {
        let start_time = Instant::now();
        let writer = IndexWriter::open_existing(&self.index, self.writer_args.to_write_options())?;
        let summary = self.sources.iter().try_fold(writer, IndexWriter::remove_sources)?.commit()?;
        print_summary(&summary, &self.index, start_time);
        Ok(())
    }
}
