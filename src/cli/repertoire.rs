//! `aixq repertoire`.

use std::path::PathBuf;

use super::{
    destination::{Destination, build_format_parser},
    error::{CliResult, WithQueryText},
    index_args::IndexArgs,
    query_args::print_notes,
};
use crate::{
    output::{Format, get_report_schema, write_records},
    read_position_file,
    request::RepertoireRequest,
};

/// Compare a repertoire with the games: deviations, gaps, lines or conflicts
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    #[command(flatten)]
    index_args: IndexArgs,
    /// The repertoire: PGN, in which every game and every variation is a line
    file: PathBuf,
    #[command(flatten)]
    request: RepertoireRequest,
    /// Output format [default: table]
    #[arg(long, value_parser = build_format_parser(&["table", "jsonl", "csv", "parquet"]))]
    format: Option<Format>,
    /// Write to a file, in the format of its extension
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

const EXAMPLES: &str = r#"Examples:
  aixq repertoire games.aixq white.pgn --color white --report gaps --where 'average_rating in 1800..2200' --limit 20
  aixq repertoire mine.aixq black.pgn --color black --report deviations --as Morphy -o deviations.csv"#;

impl Args {
    pub fn run(mut self) -> CliResult {
        self.request.pgn = read_position_file(&self.file)?;
        self.index_args.run(|index, options| {
            let parsed = self.request.parse()?;
            let destination = Destination::new(self.output.as_deref());
            let format = destination.resolve_format(self.format)?;
            let index = index.load_into_memory(&options)?;
            let inputs =
                [self.index_args.index.as_path(), &self.file].into_iter().chain(self.request.positions.iter_paths());
            let mut row_count = 0;
            destination.write_output(inputs, |writer| {
                let filter_text = self.request.filter.as_deref().unwrap_or_default();
                let rows =
                    parsed.compute_rows(&index, &options).with_query_text(filter_text)?.inspect(|_| row_count += 1);
                Ok(write_records(get_report_schema(parsed.report), rows, format, destination.detect_style(), writer)?)
            })?;
            print_notes(index.collect_filter_findings(parsed.filter.as_ref(), row_count, &options)?);
            Ok(())
        })
    }
}
