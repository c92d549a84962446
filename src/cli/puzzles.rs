//! `aixq puzzles`.

use std::{io::Write, time::Instant};

use super::{
    analyze::create_progress_bar,
    error::{CliResult, WithQueryText, print_stderr},
    index_args::IndexArgs,
    query_args::{QueryArgs, print_notes},
};
use crate::{
    Result, Search,
    engine::EngineSettings,
    output::{Format, format_count},
    puzzles::PuzzleWriter,
    request::{EngineRequest, SearchRequest},
};

const EXAMPLES: &str = r#"Examples:
  aixq puzzles games.aixq fork --engine stockfish --limit 20 -o forks.pgn
  aixq puzzles games.aixq blunder --as "Tal" --each --engine stockfish -o mistakes.csv"#;

/// Turn matches into exercises whose solution an engine finds winning and unique
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("limit", |arg| arg.help("Stop after this many puzzles")), mut_arg("show", |arg| arg.hide(true)))]
pub(super) struct Args {
    #[command(flatten)]
    index_args: IndexArgs,
    #[command(flatten)]
    query_args: QueryArgs,
    #[command(flatten)]
    engine_request: EngineRequest,
    #[command(flatten)]
    request: SearchRequest,
    /// Output format: pgn, epd, csv (as in Lichess's puzzle database) or jsonl [default: pgn]
    #[arg(long, hide_possible_values = true)]
    format: Option<Format>,
}

impl Args {
    pub fn run(mut self) -> CliResult {
        self.request.query = self.query_args.read_query()?;
        self.query_args.other_inputs.extend(self.request.positions.iter_paths().map(Into::into));
        let settings = self.engine_request.parse()?;
        let format = match self.query_args.resolve_format(self.format)? {
            Format::Table if self.format.is_none() => Format::Pgn,
            format => format,
        };
        self.index_args.run(|index, options| {
            let parsed = self.request.parse()?;
            let search = parsed.to_search(index).options(options);
            print_notes(search.collect_findings(u64::MAX)?);
            let search_result = self.query_args.write_output(&self.index_args.index, |output| {
                self.write_puzzles(&search, &settings, format, output).with_query_text(&self.request.query)
            })?;
            Ok(search_result?)
        })
    }

    /// A failure after the first puzzle is returned as the inner error, so that the output file is committed.
    fn write_puzzles(
        &self,
        search: &Search,
        settings: &EngineSettings,
        format: Format,
        output: impl Write,
    ) -> Result<Result<()>> {
        let start_time = Instant::now();
        let mut writer = PuzzleWriter::new(output, format, self.query_args.detect_style())?;
        let bar = create_progress_bar("matches");
        if !bar.is_hidden() {
            bar.set_length(search.clone().limit(u64::MAX).count()?);
        }
        let mut puzzle_count = 0;
        let search_result = search.find_puzzles(settings, |puzzle| {
            bar.inc(1);
            puzzle_count += u64::from(puzzle.is_some());
            puzzle.map_or(Ok(()), |puzzle| bar.suspend(|| writer.write_puzzle(&puzzle)))
        });
        let match_count = bar.position();
        bar.finish_and_clear();
        let search_result = match search_result {
            Err(error) if puzzle_count == 0 || matches!(error, crate::Error::Output(_)) => return Err(error),
            result => result,
        };
        let omitted_count = writer.finish()?;
        if omitted_count > 0 {
            let puzzles = format_count(omitted_count, "puzzle");
            print_stderr(format_args!(
                "note: left out {puzzles} at the start of a game, which Lichess's CSV cannot hold"
            ));
        }
        print_stderr(format_args!(
            "found {} in {} in {:.2} s",
            format_count(puzzle_count, "puzzle"),
            format_count(match_count, "position"),
            start_time.elapsed().as_secs_f64()
        ));
        Ok(search_result)
    }
}
