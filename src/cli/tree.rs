//! `aixq tree`.

use std::path::PathBuf;

use super::{
    destination::{Destination, build_format_parser},
    error::{CliResult, WithQueryText},
    index_args::IndexArgs,
    query_args::print_notes,
};
use crate::{
    output::{Format, write_tree},
    request::TreeRequest,
};

/// Show the tree of the moves played from a position, or build a repertoire from it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    #[command(flatten)]
    index_args: IndexArgs,
    /// Moves from the starting position, or a FEN [default: the starting position]
    #[arg(value_name = "MOVES | FEN")]
    position_words: Vec<String>,
    #[command(flatten)]
    request: TreeRequest,
    /// Output format; PGN is one game with variations [default: table]
    #[arg(long, value_parser = build_format_parser(&["table", "jsonl", "csv", "pgn", "parquet"]))]
    format: Option<Format>,
    /// Write to a file, in the format of its extension
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

const EXAMPLES: &str = r#"Examples:
  aixq tree games.aixq '1. e4 c5' --depth 6 --min-games 100
  aixq tree games.aixq --as Carlsen --color black --depth 12 --min-games 5 -o carlsen.pgn
  aixq tree games.aixq d4 --color white --own-moves 1 --min-share 0.1 --depth 16 --model-games 1 -o repertoire.pgn"#;

impl Args {
    pub fn run(mut self) -> CliResult {
        self.request.position = Some(self.position_words.join(" "));
        self.index_args.run(|index, options| {
            let tree_options = self.request.parse()?;
            let destination = Destination::new(self.output.as_deref());
            let format = destination.resolve_format(self.format)?;
            let index = index.load_into_memory(&options)?;
            let inputs = self.request.positions.iter_paths().chain([self.index_args.index.as_path()]);
            let game_count = destination.write_output(inputs, |writer| {
                let filter_text = self.request.filter.as_deref().unwrap_or_default();
                let tree = index.build_tree(&tree_options, &options).with_query_text(filter_text)?;
                write_tree(&tree, format, destination.detect_style(), writer)?;
                Ok(tree.games)
            })?;
            print_notes(index.collect_filter_findings(tree_options.root.filter.as_ref(), game_count, &options)?);
            Ok(())
        })
    }
}
