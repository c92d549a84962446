//! `aixq verify`.

use std::io::{Write, stdout};

use indicatif::HumanBytes;

use super::{error::CliResult, index_args::IndexArgs};
use crate::output::format_count;

/// Verify the checksums of a whole index
#[derive(clap::Args)]
#[command(after_help = "Example:\n  aixq verify games.aixq", mut_arg("index", |index| index.help("The index")))]
pub(super) struct Args {
    #[command(flatten)]
    index_args: IndexArgs,
}

impl Args {
    pub fn run(self) -> CliResult {
        self.index_args.run(|index, options| {
            index.verify_checksums(&options)?;
            let info = index.get_info()?;
            let name = self.index_args.index.display();
            Ok(writeln!(
                stdout(),
                "{name} is ok: {} in {}",
                format_count(info.game_count, "game"),
                HumanBytes(info.byte_count)
            )?)
        })
    }
}
