//! `aixq player`.

use std::io::{BufWriter, Write, stdout};

use super::{
    error::{CliResult, WithQueryText},
    index_args::IndexArgs,
    query_args::{detect_stdout_style, print_notes},
};
use crate::{
    output::{write_json, write_player_report},
    request::ReportRequest,
};

/// Report on a player: ratings, results, repertoire, accuracy and use of the clock
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("as", |arg| arg.help("Another name of the same player")))]
pub(super) struct Args {
    #[command(flatten)]
    index_args: IndexArgs,
    /// The player's name, or words of it
    #[arg(value_name = "NAME", required = true)]
    name_words: Vec<String>,
    #[command(flatten)]
    request: ReportRequest,
    /// Output format
    #[arg(long, value_parser = ["table", "json"], default_value = "table")]
    format: String,
}

const EXAMPLES: &str = r#"Examples:
  aixq player games.aixq 'Magnus Carlsen'
  aixq player games.aixq Carlsen --as DrNykterstein --where 'year >= 2020' --format json"#;

impl Args {
    pub fn run(mut self) -> CliResult {
        self.request.player.names.insert(0, self.name_words.join(" "));
        self.index_args.run(|index, options| {
            let request = self.request.parse()?;
            let filter_text = self.request.filter.as_deref().unwrap_or_default();
            let report = index.report_player(&request, &options).with_query_text(filter_text)?;
            let mut writer = BufWriter::new(stdout());
            match &*self.format {
                "json" => write_json(&report, detect_stdout_style(), &mut writer)?,
                _ => write_player_report(&report, detect_stdout_style(), &mut writer)?,
            }
            writer.flush()?;
            print_notes(index.collect_report_findings(&request, report.results.games, &options)?);
            Ok(())
        })
    }
}
