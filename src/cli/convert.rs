//! `aixq convert`.

use std::{
    io::{self, Write},
    num::NonZeroUsize,
    path::PathBuf,
    time::Instant,
};

use super::{
    error::{CliError, CliResult, print_stderr},
    progress::with_progress_bar,
};
use crate::{
    Error, Options,
    indexer::{Progress, WriteOptions},
    output::{OutputFile, format_count},
    request::{PositionsRequest, reject_unknown_option},
    source::{self, ConversionOptions, ConversionSummary, Input, InputOptions, Level, RunReport, Target},
};

const EXAMPLES: &str = "Examples:
  aixq convert games.pgn.zst -o games.parquet               PGN to Aix
  aixq convert games.parquet -o small.parquet --level high  Aix to another level
  aixq convert games.parquet -o games.pgn                   Back to PGN
  aixq convert lichess:USER -o mates.pgn --where mate       Download, and keep the matching games";

/// Convert PGN to Aix Parquet, Aix to another level, or either to PGN
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// Aix or PGN files (plain, .zst, .gz, .bz2, .zip), directories of them, - for PGN on stdin, URLs, lichess:USER,
    /// chesscom:USER, or aix:YYYY-MM[:LEVEL] for a month of Lichess games
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// A .parquet or .pgn file, or - for PGN on stdout
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Keep only the games that match this query
    #[arg(long = "where", value_name = "QUERY", allow_hyphen_values = true, value_parser = reject_unknown_option)]
    filter: Option<String>,
    #[command(flatten)]
    positions: PositionsRequest,
    /// Aix compression level for moves. Higher is slower to read [default: low]
    #[arg(long, value_enum, ignore_case = true)]
    level: Option<Level>,
    /// Stop at the first game that cannot be read, or that Aix cannot represent
    #[arg(long)]
    strict: bool,
    /// Threads to use [default: all cores]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

impl Args {
    pub fn run(self) -> CliResult {
        let start_time = Instant::now();
        let target = self.resolve_target()?;
        let inputs = source::resolve_inputs(&self.inputs).map_err(Error::from)?;
        let converted = if self.is_stdout_output() {
            self.convert_inputs(&inputs, target, io::stdout(), Error::Output)?
        } else {
            let mut file = OutputFile::create(
                &self.output,
                self.inputs.iter().map(PathBuf::as_path).chain(self.positions.iter_paths()),
            )?;
            let converted = self.convert_inputs(&inputs, target, &mut file, |cause| Error::Write {
                path: self.output.clone(),
                cause,
            })?;
            file.commit()?;
            converted
        };
        self.print_summary(converted, start_time);
        Ok(())
    }

    fn is_stdout_output(&self) -> bool {
        self.output.as_os_str() == "-"
    }

    fn resolve_target(&self) -> CliResult<Target> {
        match (Target::from_path(&self.output).or(self.is_stdout_output().then_some(Target::Pgn)), self.level) {
            (Some(Target::Aix(_)), Some(level)) => Ok(Target::Aix(level)),
            (Some(target), None) => Ok(target),
            (Some(Target::Pgn), Some(_)) => {
                Err(CliError::Usage("--level requires a .parquet output; PGN has no compression levels".into()))
            }
            (None, _) => {
                Err(CliError::Usage("the -o path must end in .parquet or .pgn, which selects the format".into()))
            }
        }
    }

    fn convert_inputs(
        &self,
        inputs: &[Input],
        target: Target,
        writer: impl Write + Send,
        map_write_error: impl FnOnce(io::Error) -> Error,
    ) -> CliResult<ConversionSummary> {
        let pool = Options { threads: self.threads, ..Options::default() }.get_or_create_pool()?;
        let WriteOptions { options, on_progress, on_download, .. } = with_progress_bar(WriteOptions::default());
        let filter = self.positions.parse_input_filter(self.filter.as_deref())?;
        let conversion = ConversionOptions { strict: self.strict, input: InputOptions { filter, on_download } };
        let mut progress =
            Progress { total_bytes: inputs.iter().map(Input::get_file_size).sum(), ..Progress::default() };
        let mut bytes_read = vec![0; inputs.len()];
        let on_run = |input_index: usize, run: &RunReport| {
            progress.bytes_read +=
                run.bytes_read.saturating_sub(std::mem::replace(&mut bytes_read[input_index], run.bytes_read));
            progress.game_count += run.game_count;
            options.report_skipped(run);
            on_progress.iter().for_each(|callback| callback(progress));
        };
        Ok(pool.install(|| source::convert(inputs, target, &conversion, writer, on_run)).map_err(
            |error| match error {
                source::Error::Write(cause) => map_write_error(cause),
                error => error.into(),
            },
        )?)
    }

    fn print_summary(&self, converted: ConversionSummary, start_time: Instant) {
        let name = if self.is_stdout_output() {
            "standard output".into()
        } else {
            crate::output::sanitize_for_terminal(&self.output.to_string_lossy())
        };
        let skipped = (converted.skipped_count > 0)
            .then(|| format!(", skipped {}", format_count(converted.skipped_count, "game")));
        let unmatched = (converted.unmatched_count > 0)
            .then(|| format!(", filtered out {}", format_count(converted.unmatched_count, "game")));
        let omissions: String = skipped.into_iter().chain(unmatched).collect();
        let games = format_count(converted.game_count, "game");
        let seconds = start_time.elapsed().as_secs_f64();
        print_stderr(format_args!("wrote {games} to {name} in {seconds:.2} s{omissions}"));
    }
}
