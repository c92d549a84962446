//! Converts the games of any inputs into a single Aix or PGN file.

use std::io::Write;
use std::ops::ControlFlow;
use std::path::Path;

use super::format::FileFormat;
use super::{
    AixRows, AixWriter, Columns, Error, GameCollector, Input, InputOptions, InputReader, Level, ReadOptions, Result,
    RunReport, SkipKind, write_pgn,
};
use crate::game::Game;

/// The output format of a conversion.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target {
    /// Aix Parquet with the given compression level.
    Aix(Level),
    /// PGN.
    Pgn,
}

impl Target {
    /// Infers the format from the extension of `path`. Aix gets the default compression level.
    pub fn from_path(path: &Path) -> Option<Target> {
        match FileFormat::from_path(path)? {
            FileFormat::Aix => Some(Target::Aix(Level::default())),
            FileFormat::Pgn => Some(Target::Pgn),
            _ => None,
        }
    }
}

/// Options for [`convert`].
#[derive(Clone, Default)]
pub struct ConversionOptions {
    /// Whether a game that would be skipped is an error.
    pub strict: bool,
    /// The filter and the download callback.
    pub input: InputOptions,
}

/// The statistics of a conversion.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ConversionSummary {
    /// The number of games written.
    pub game_count: u64,
    /// The number of games that were invalid, or that the target format cannot represent.
    pub skipped_count: u64,
    /// The number of games that the filter excluded.
    pub unmatched_count: u64,
}

/// Writes the games of `inputs` to `output` in order.
///
/// `on_progress` is called for each run, with the index of its input in `inputs`.
///
/// ```
/// use aixq::source::{ConversionOptions, Input, Level, Target, convert};
///
/// let inputs = [Input::Path("sample/classics.pgn".into())];
/// let mut parquet = Vec::new();
/// let summary = convert(&inputs, Target::Aix(Level::High), &ConversionOptions::default(), &mut parquet, |_, _| {})?;
/// assert!(summary.game_count > 20);
/// # aixq::source::Result::<()>::Ok(())
/// ```
pub fn convert(
    inputs: &[Input],
    target: Target,
    options: &ConversionOptions,
    mut output: impl Write + Send,
    on_progress: impl FnMut(usize, &RunReport) + Send,
) -> Result<ConversionSummary> {
    match target {
        Target::Aix(level) => {
            let mut writer = AixWriter::new(output, Columns::Auto);
            let summary = copy_games(inputs, options, &AixCollector(level), |rows| writer.append(rows), on_progress)?;
            writer.finish().map_err(Error::Write)?;
            Ok(summary)
        }
        Target::Pgn => {
            let summary = copy_games(inputs, options, &PgnCollector, |text| output.write_all(&text), on_progress)?;
            output.flush().map_err(Error::Write)?;
            Ok(summary)
        }
    }
}

fn copy_games<C: GameCollector>(
    inputs: &[Input],
    options: &ConversionOptions,
    collector: &C,
    mut write_run: impl FnMut(C::Run) -> std::io::Result<()> + Send,
    mut on_progress: impl FnMut(usize, &RunReport) + Send,
) -> Result<ConversionSummary> {
    let read_options = ReadOptions { strict: options.strict, ..ReadOptions::default() };
    let mut summary = ConversionSummary::default();
    for (input_index, input) in inputs.iter().enumerate() {
        let result = InputReader::open(input, &options.input)?.read(&read_options, collector, |run, report| {
            summary.game_count += report.game_count;
            summary.skipped_count += report.skipped.len() as u64;
            summary.unmatched_count += report.unmatched_count;
            on_progress(input_index, &report);
            write_run(run).map(ControlFlow::Continue).map_err(Error::Write)
        });
        let may_have_other_games = summary.game_count > 0 || input_index + 1 < inputs.len();
        match result {
            // The file is valid, and its games have already been reported as skipped.
            Err(Error::NoGames { first_skipped: Some(game), .. })
                if game.kind == SkipKind::Rejected && may_have_other_games => {}
            result => result?,
        }
    }
    Ok(summary)
}

struct AixCollector(Level);

impl GameCollector for AixCollector {
    type Run = AixRows;

    fn start(&self) -> AixRows {
        AixRows::new(self.0)
    }

    fn accept(&self, game: &Game) -> Result<(), String> {
        match game.start {
            Some(_) => Err("Aix cannot hold a game from a set-up or Chess960 position".to_owned()),
            None => Ok(()),
        }
    }

    fn add(&self, rows: &mut AixRows, game: &Game) {
        rows.push_valid(game);
    }
}

struct PgnCollector;

impl GameCollector for PgnCollector {
    type Run = Vec<u8>;

    fn start(&self) -> Vec<u8> {
        Vec::new()
    }

    fn add(&self, text: &mut Vec<u8>, game: &Game) {
        write_pgn(game, None, text);
    }
}
