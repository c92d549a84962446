//! `aixq explore`.

use std::io::{BufWriter, Write, stdout};

use super::{
    error::{CliResult, WithQueryText},
    index_args::IndexArgs,
    query_args::{detect_stdout_style, print_notes},
};
use crate::{
    output::{write_explorer_response, write_json},
    request::ExploreRequest,
};

/// Show what was played from a position, and how it scored
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    #[command(flatten)]
    index_args: IndexArgs,
    /// Moves from the starting position, or a FEN [default: the starting position]
    #[arg(value_name = "MOVES | FEN")]
    position_words: Vec<String>,
    #[command(flatten)]
    request: ExploreRequest,
    /// Output format: a table, or the JSON of Lichess's explorer
    #[arg(long, value_parser = ["table", "json"], default_value = "table")]
    format: String,
}

const EXAMPLES: &str = r#"Examples:
  aixq explore games.aixq '1. e4 c5 2. Nf3'
  aixq explore games.aixq '1. d4' --where 'white ~ "Carlsen" and year >= 2020'
  aixq explore games.aixq '8/8/8/4k3/8/8/4P3/4K3 w - -' --format json"#;

impl Args {
    pub fn run(mut self) -> CliResult {
        self.request.position = Some(self.position_words.join(" "));
        self.index_args.run(|index, options| {
            let request = self.request.parse()?;
            let filter_text = self.request.filter.as_deref().unwrap_or_default();
            let response = index.explore(&request, &options).with_query_text(filter_text)?;
            let mut writer = BufWriter::new(stdout());
            match &*self.format {
                "json" => write_json(&response, detect_stdout_style(), &mut writer)?,
                _ => write_explorer_response(&request, &response, detect_stdout_style(), &mut writer)?,
            }
            writer.flush()?;
            print_notes(index.collect_filter_findings(
                request.filter.as_ref(),
                response.results.game_count(),
                &options,
            )?);
            Ok(())
        })
    }
}
