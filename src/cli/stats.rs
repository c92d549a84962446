//! `aixq stats`.

use std::{collections::BTreeMap, io::Write, path::PathBuf};

use clap::{ArgMatches, FromArgMatches};

use super::{
    destination::build_format_parser,
    error::{CliError, CliResult, WithQueryText},
    index::parse_memory_size,
    index_args::IndexArgs,
    query_args::{QueryArgs, print_notes},
    term_help::{format_keys, format_terms},
};
use crate::{
    Error, Key,
    output::{Chart, Format, Heatmap, write_stats},
    request::{ParsedStats, StatsRequest},
};

/// Count matches in groups, with the results of their games
#[derive(clap::Args)]
#[command(after_help = [&format_keys(), EXAMPLES].join("\n\n"))]
#[command(after_long_help = [&format_keys(), EXAMPLES, &format_terms()].join("\n\n"))]
pub(super) struct Args {
    #[command(flatten)]
    index_args: IndexArgs,
    #[command(flatten)]
    query_args: QueryArgs,
    // This field precedes `request`, whose parser removes its arguments from the matches.
    #[command(flatten)]
    aggregate_positions: AggregatePositions,
    #[command(flatten)]
    request: Box<StatsRequest>,
    /// Memory limit for groups, such as 512MiB or 4G. The rest are written to temporary files in $TMPDIR
    #[arg(long, value_name = "SIZE", default_value = "1GiB", value_parser = parse_memory_size)]
    memory: u64,
    /// Draw the groups of a square key as a board: as text, or as an SVG file. A second key compares two groups
    #[arg(long, value_name = "FILE.svg", group = "image")]
    heatmap: Option<Option<PathBuf>>,
    /// Draw a line chart if the first key is a number or a date, or else a bar chart. Further keys form the series
    #[arg(long, value_name = "FILE.svg", group = "image")]
    chart: Option<PathBuf>,
    /// The column that --chart or --heatmap draws [default: the first added column]
    #[arg(long, value_name = "COLUMN", requires = "image")]
    plot: Option<String>,
    /// Output format [default: table]
    #[arg(long, value_parser = build_format_parser(&["table", "jsonl", "csv", "parquet"]))]
    format: Option<Format>,
}

const EXAMPLES: &str = r#"Examples:
  aixq stats games.aixq '1. e4 c5' --by move
  aixq stats games.aixq true --as Carlsen --by color --by eco --min-count 20 --sort score:desc
  aixq stats games.aixq true --by year --median ply_count --show margin --having 'count >= 50' --sort key
  aixq stats games.aixq move --each --by 'bucket(clock, 10)' --rate 'loss >= 2'
  aixq stats games.aixq 'move from [Kk]' --each --by to --heatmap kings.svg
  aixq stats games.aixq '1. e4 c5' --by 'bucket(year, 10)' --by move --chart sicilian.svg"#;

/// The command-line position of each value of `--avg`, `--sum` and the like, in the order of the parsed request.
/// The positions give the order of the aggregate columns.
struct AggregatePositions(Vec<usize>);

impl clap::Args for AggregatePositions {
    fn augment_args(command: clap::Command) -> clap::Command {
        command
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        command
    }
}

impl FromArgMatches for AggregatePositions {
    fn from_arg_matches(matches: &ArgMatches) -> Result<AggregatePositions, clap::Error> {
        let names = StatsRequest::default().list_aggregate_parameters().map(|parameter| parameter.name);
        let positions = names.into_iter().filter_map(|name| matches.indices_of(name));
        Ok(AggregatePositions(positions.flatten().collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        AggregatePositions::from_arg_matches(matches).map(|positions| *self = positions)
    }
}

impl Args {
    pub fn run(mut self) -> CliResult {
        self.request.query = self.query_args.read_query()?;
        self.query_args.other_inputs.extend(self.request.positions.iter_paths().map(Into::into));
        self.request.memory = Some(self.memory);
        self.index_args.run(|index, options| {
            let parsed = self.parse_request()?;
            let format = self.resolve_format()?;
            let style = self.query_args.detect_style();
            let svg_output = self
                .get_svg_path()
                .map(|path| self.query_args.create_output_file(path, &self.index_args.index).map(|file| (path, file)))
                .transpose()?;
            let search = parsed.to_search(index).options(options.clone());
            let match_count = self.query_args.write_output(&self.index_args.index, |writer| {
                let table = search.stats(&parsed.grouping).with_query_text(&self.request.query)?;
                match svg_output {
                    Some((path, mut file)) => {
                        let svg = match self.chart {
                            Some(_) => Chart::new(&table, self.plot.as_deref())?.to_svg(),
                            None => Heatmap::for_column(&table, self.plot.as_deref())?.to_svg(),
                        };
                        let result = file.write_all(svg.as_bytes());
                        result.map_err(|cause| Error::Write { path: path.clone(), cause })?;
                        file.commit()?;
                        if self.format.is_some() || self.query_args.output.is_some() {
                            write_stats(&table, format, style, writer)?;
                        }
                    }
                    None if self.heatmap.is_some() => writer
                        .write_all(Heatmap::for_column(&table, self.plot.as_deref())?.to_text(style).as_bytes())?,
                    None => write_stats(&table, format, style, writer)?,
                }
                Ok(table.matches)
            })?;
            print_notes(parsed.collect_findings(index, match_count, &options)?);
            Ok(())
        })
    }

    fn get_svg_path(&self) -> Option<&PathBuf> {
        self.heatmap.iter().flatten().chain(&self.chart).next()
    }

    fn parse_request(&self) -> CliResult<ParsedStats> {
        let mut parsed = self.request.parse()?;
        let keys = &parsed.grouping.by;
        if self.heatmap.is_some() && !(keys.len() <= 2 && keys.iter().any(Key::is_square)) {
            return Err(Heatmap::make_key_error().into());
        }
        let by_position = BTreeMap::from_iter(self.aggregate_positions.0.iter().zip(parsed.grouping.aggregates));
        parsed.grouping.aggregates = by_position.into_values().collect();
        Ok(parsed)
    }

    fn resolve_format(&self) -> CliResult<Format> {
        let is_svg = |path: &PathBuf| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("svg"));
        let usage_error = |message: &str| Err(CliError::Usage(message.into()));
        if self.query_args.output.as_ref().is_some_and(is_svg) || self.get_svg_path().is_some_and(|path| !is_svg(path))
        {
            return usage_error("an image must be written with --chart FILE.svg or --heatmap FILE.svg");
        }
        match self.query_args.resolve_format(self.format)? {
            Format::Ids | Format::Pgn | Format::PgnFromMatch | Format::PgnToMatch | Format::Epd => {
                usage_error("statistics can be written as .txt, .jsonl, .csv or .parquet")
            }
            Format::Jsonl | Format::Csv | Format::Parquet if self.heatmap == Some(None) => {
                usage_error("a text heatmap cannot be combined with this format; use --heatmap FILE.svg")
            }
            format => Ok(format),
        }
    }
}
