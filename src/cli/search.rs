//! `aixq search`.

use std::io::{IsTerminal, Write, stderr};

use super::{
    error::{CliResult, WithQueryText, print_stderr},
    index_args::IndexArgs,
    query_args::{QueryArgs, print_notes},
    term_help::{format_keys, format_terms},
};
use crate::{
    Result, Search,
    output::{Format, format_count, write_rows},
    request::SearchRequest,
    source::OmittedData,
};

/// The number of table rows shown on a terminal when `--limit` is not given.
const DEFAULT_TERMINAL_ROW_LIMIT: u64 = 20;

/// Find the games that match a query
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(after_long_help = [EXAMPLES, SYNTAX.trim_end(), &format_terms(), &format_keys()].join("\n\n"))]
pub(super) struct Args {
    #[command(flatten)]
    index_args: IndexArgs,
    #[command(flatten)]
    query_args: QueryArgs,
    /// Print only the number of games, or of moments with --each
    #[arg(short, long, conflicts_with = "format")]
    count: bool,
    #[command(flatten)]
    request: SearchRequest,
    /// Output format [default: table]
    #[arg(long)]
    format: Option<Format>,
    /// Show the query plan on stderr
    #[arg(long)]
    explain: bool,
}

const SYNTAX: &str = include_str!("search-help.txt");

const EXAMPLES: &str = r#"Examples:
  aixq search games.aixq 'material KRP*vKRP* for 10 and result = "1-0"'
  aixq search games.aixq 'player ~ "Tal" and greek_gift' -o tal.pgn
  aixq search games.aixq 'loss >= 3' --each --show loss --sort loss:desc --limit 10"#;

impl Args {
    pub fn run(mut self) -> CliResult {
        self.request.query = self.query_args.read_query()?;
        self.query_args.other_inputs.extend(self.request.positions.iter_paths().map(Into::into));
        self.index_args.run(|index, options| {
            let parsed = self.request.parse()?;
            let search = parsed.to_search(index).options(options);
            let format = if self.count { None } else { Some(self.query_args.resolve_format(self.format)?) };
            if self.explain {
                print_stderr(search.explain(!self.count).with_query_text(&self.request.query)?);
            }
            let row_count = self.query_args.write_output(&self.index_args.index, |writer| {
                self.write_results(&search, format, writer).with_query_text(&self.request.query)
            })?;
            print_notes(search.collect_findings(row_count)?);
            Ok(())
        })
    }

    /// Writes the rows in `format`, or only their count if `format` is `None`. Returns the row count.
    fn write_results(&self, search: &Search, format: Option<Format>, writer: &mut (dyn Write + Send)) -> Result<u64> {
        let style = self.query_args.detect_style();
        let noun = if self.request.each { "moment" } else { "game" };
        let (count, last_line) = match format {
            None => search.count().map(|count| (count, count.to_string()))?,
            Some(Format::Table) if style.terminal && self.request.limit.is_none() => {
                let first_page = search.clone().limit(search.row_limit().min(DEFAULT_TERMINAL_ROW_LIMIT));
                let shown_count = write_rows(&first_page, Format::Table, style, &mut *writer)?.row_count;
                let count = if shown_count < DEFAULT_TERMINAL_ROW_LIMIT { shown_count } else { search.count()? };
                let truncation_notice = if shown_count < count {
                    format!(", of which {shown_count} are shown; --limit N shows more")
                } else {
                    String::new()
                };
                (count, format_count(count, noun) + &truncation_notice)
            }
            Some(format) => {
                let written = write_rows(search, format, style, writer)?;
                warn_omitted_data(&written.omitted);
                if self.query_args.output.is_some() && stderr().is_terminal() {
                    print_stderr(format_args!(
                        "wrote {}",
                        format_count(written.row_count - written.omitted.custom_start_game_indices.len() as u64, noun)
                    ));
                }
                return Ok(written.row_count);
            }
        };
        writer.write_all((last_line + "\n").as_bytes()).map_err(crate::Error::Output)?;
        Ok(count)
    }
}

fn warn_omitted_data(omitted: &OmittedData) {
    if !omitted.custom_start_game_indices.is_empty() {
        let games = format_count(omitted.custom_start_game_indices.len() as u64, "game");
        print_stderr(format_args!("note: left out {games} from a set-up position, which Aix cannot hold; PGN can"));
    }
}
