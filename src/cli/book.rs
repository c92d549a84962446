//! `aixq book`.

use std::{path::PathBuf, time::Instant};

use super::{
    error::{CliError, CliResult, WithQueryText, print_stderr},
    index::parse_memory_size,
    index_args::IndexArgs,
    query_args::print_filter_notes,
};
use crate::{
    Options,
    book::{self, BookOptions, BookSummary, Format},
    output::{format_count, sanitize_for_terminal},
    request::BookRequest,
};

/// Build an opening book: GambitFlow's SQLite database, or a Polyglot book for engines
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, override_usage = USAGE)]
pub(super) struct Args {
    #[command(flatten)]
    index_args: IndexArgs,
    /// With --merge, the other books
    #[arg(value_name = "BOOK", requires = "merge")]
    additional_books: Vec<PathBuf>,
    /// The book: FILE.db for SQLite, FILE.bin for Polyglot
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Merge SQLite books, given instead of the index
    #[arg(long, conflicts_with_all = ["filter", "min_rating", "max_moves"])]
    merge: bool,
    #[command(flatten)]
    request: BookRequest,
    /// Memory limit for moves, such as 512MiB or 4G. The rest are written to temporary files
    #[arg(long, value_name = "SIZE", default_value = "1GiB", value_parser = parse_memory_size)]
    memory: u64,
}

const USAGE: &str = "aixq book [OPTIONS] <INDEX> -o <FILE>\n       aixq book [OPTIONS] --merge <BOOK>... -o <FILE>";

const EXAMPLES: &str = r#"Examples:
  aixq book games.aixq -o elite.db
  aixq book games.aixq -o tal.bin --where 'player ~ "Tal"' --min-rating 0 --max-moves 12
  aixq book --merge 2023.db 2024.db -o both.db --min-games 5"#;

impl Args {
    pub fn run(self) -> CliResult {
        Format::from_path(&self.output).map_err(|error| CliError::Usage(error.to_string()))?;
        let book_options = BookOptions { memory: self.memory, ..self.request.parse()? };
        if self.merge {
            let start_time = Instant::now();
            let inputs = Vec::from_iter([&self.index_args.index].into_iter().chain(&self.additional_books));
            self.print_summary(book::merge(&inputs, &self.output, &book_options, &Options::default())?);
            self.index_args.print_elapsed_time(start_time);
            return Ok(());
        }
        self.index_args.run(|index, options| {
            print_filter_notes(book_options.filter.as_ref(), index, &options)?;
            let filter_text = self.request.filter.as_deref().unwrap_or_default();
            self.print_summary(index.book(&self.output, &book_options, &options).with_query_text(filter_text)?);
            Ok(())
        })
    }

    fn print_summary(
        &self,
        BookSummary { game_count: games, position_count: positions, move_count: moves }: BookSummary,
    ) {
        let source_suffix = games.map(|games| format!(" from {}", format_count(games, "game"))).unwrap_or_default();
        let name = sanitize_for_terminal(&self.output.to_string_lossy());
        let positions = format_count(positions, "position");
        print_stderr(format_args!("{name} has {positions} and {}{source_suffix}", format_count(moves, "move")));
        if games == Some(0) && self.request.min_rating > 0 {
            print_stderr(format_args!(
                "note: both players must be rated {} or more; --min-rating 0 takes all",
                self.request.min_rating
            ));
        }
    }
}
