//! `aixq migrate`.

use std::{path::PathBuf, time::Instant};

use aixq_index_format::FORMAT_VERSION;
use indicatif::HumanBytes;

use super::{
    error::{CliResult, print_stderr},
    index::WriterArgs,
};
use crate::{indexer::IndexWriter, output::format_count};

/// Rewrite an index from an earlier aixq in the current format, without its sources
#[derive(clap::Args)]
#[command(after_help = "Example:\n  aixq migrate games.aixq")]
pub(super) struct Args {
    /// The index directory
    #[arg(value_name = "DIR")]
    index: PathBuf,
    #[command(flatten)]
    writer_args: WriterArgs,
}

impl Args {
    pub fn run(self) -> CliResult {
        let start_time = Instant::now();
        let summary =
            IndexWriter::open_existing(&self.index, self.writer_args.to_write_options())?.migrate().commit()?;
        print_stderr(format_args!(
            "rebuilt {} in {:.2} s; {} has format {FORMAT_VERSION}, with {} in {}",
            format_count(summary.migrated_segment_count as u64, "segment"),
            start_time.elapsed().as_secs_f64(),
            self.index.display(),
            format_count(summary.game_count, "game"),
            HumanBytes(summary.byte_count)
        ));
        Ok(())
    }
}
