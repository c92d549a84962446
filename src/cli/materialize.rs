//! `aixq materialize`.

use std::{path::PathBuf, time::Instant};

use indicatif::HumanBytes;

use super::{
    error::{CliResult, WithQueryText, print_stderr},
    index::WriterArgs,
};
use crate::{
    Index,
    indexer::IndexWriter,
    output::{format_count, sanitize_for_terminal},
};

const EXAMPLES: &str = "Examples:
  aixq materialize games.aixq fork
  aixq materialize games.aixq fork --drop";

/// Store the matches of a query, so that every search that contains it is fast
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// The index directory
    #[arg(value_name = "DIR")]
    index: PathBuf,
    /// The query
    query: String,
    /// Delete the stored matches instead
    #[arg(long)]
    drop: bool,
    #[command(flatten)]
    writer_args: WriterArgs,
}

impl Args {
    pub fn run(self) -> CliResult {
        let start_time = Instant::now();
        let writer = IndexWriter::open_existing(&self.index, self.writer_args.to_write_options())?;
        if self.drop {
            writer.drop_materialized(&self.query)?.commit()?;
            print_stderr(format_args!("dropped {}", sanitize_for_terminal(&self.query)));
            return Ok(());
        }
        writer.materialize(&self.query).with_query_text(&self.query)?.commit()?;
        let index = Index::open(&self.index)?;
        let stored_bytes = index.get_info()?.materialized.iter().map(|info| info.byte_count).sum();
        print_stderr(format_args!(
            "stored the matches in {} in {:.2} s; materialized queries take {}",
            format_count(index.search(&self.query.parse().map_err(crate::Error::from)?).count()?, "game"),
            start_time.elapsed().as_secs_f64(),
            HumanBytes(stored_bytes)
        ));
        Ok(())
    }
}
