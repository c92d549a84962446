//! `aixq alias`.

use std::{io::stdout, path::PathBuf};

use super::{
    error::{CliResult, print_stderr},
    query_args::detect_stdout_style,
};
use crate::{
    Index,
    indexer::Aliases,
    output::{format_count, write_aliases},
};

const EXAMPLES: &str = "Examples:
  aixq alias games.aixq aliases.csv      Rows such as: DrNykterstein,\"Carlsen, Magnus\"
  aixq alias games.aixq spelling.ssp
  aixq alias games.aixq > aliases.csv    List the table";

/// Store, list or remove the aliases of players' names in an index
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// The index directory
    index: PathBuf,
    /// CSV with an alias and its name in each row, or a Scid spelling file. It replaces the stored table
    file: Option<PathBuf>,
    /// Remove the stored table
    #[arg(long, conflicts_with = "file")]
    clear: bool,
}

impl Args {
    pub fn run(self) -> CliResult {
        if self.clear {
            return Ok(Aliases::default().store(&self.index)?);
        }
        let Some(file) = &self.file else {
            return Ok(write_aliases(
                &Index::open(&self.index)?.read_aliases()?,
                detect_stdout_style(),
                &mut stdout(),
            )?);
        };
        let aliases = Aliases::read(file)?;
        aliases.store(&self.index)?;
        let names = format_count(aliases.groups().len() as u64, "name");
        print_stderr(format_args!(
            "stored {names} with {}",
            format_count(aliases.count_aliases() as u64, "other spelling")
        ));
        if aliases.ambiguous_count() > 0 {
            let spellings = format_count(aliases.ambiguous_count() as u64, "spelling");
            print_stderr(format_args!("note: left out {spellings} that the file gives to several players"));
        }
        Ok(())
    }
}
