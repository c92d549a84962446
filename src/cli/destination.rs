//! The destination of a command's result: standard output or a file.

use std::{
    io::{self, IsTerminal, Write},
    path::Path,
};

use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::error::{CliError, CliResult};
use crate::{
    Error,
    output::{Format, OutputFile, Style},
};

#[derive(Clone, Copy)]
pub(super) struct Destination<'a> {
    /// `None` for standard output.
    path: Option<&'a Path>,
}

impl<'a> Destination<'a> {
    /// `output` is the value of `--output`, where `-` is standard output.
    pub fn new(output: Option<&'a Path>) -> Destination<'a> {
        Destination { path: output.filter(|path| *path != "-") }
    }

    /// Returns `requested_format`, or else the format implied by the extension of the output path.
    pub fn resolve_format(self, requested_format: Option<Format>) -> CliResult<Format> {
        let format = match (requested_format, self.path) {
            (None, Some(path)) if path.extension().is_some() => Format::from_path(path).ok_or_else(|| {
                let extensions = ".jsonl, .csv, .pgn, .epd, .parquet, .tsv or .txt";
                CliError::Usage(format!(
                    "{} does not end in {extensions}; specify the format with --format",
                    path.display()
                ))
            })?,
            _ => requested_format.unwrap_or_default(),
        };
        if format == Format::Parquet && self.detect_style().terminal {
            return Err(CliError::Usage("cannot write Parquet to a terminal; specify a file with -o".into()));
        }
        Ok(format)
    }

    pub fn detect_style(self) -> Style {
        if self.path.is_none() { detect_stdout_style() } else { Style::default() }
    }

    /// Calls `write` with stdout or the output file. The file is committed only if `write` succeeds, and it
    /// cannot be one of `inputs`.
    pub fn write_output<T>(
        self,
        inputs: impl IntoIterator<Item = &'a Path>,
        write: impl FnOnce(&mut (dyn Write + Send)) -> CliResult<T>,
    ) -> CliResult<T> {
        let Some(path) = self.path else {
            let result = write(&mut io::stdout())?;
            return Ok(io::stdout().flush().map(|()| result)?);
        };
        let mut file = OutputFile::create(path, inputs)?;
        let result = write(&mut file).map_err(|error| match error {
            CliError::Library(Error::Output(cause)) if cause.kind() != io::ErrorKind::BrokenPipe => {
                Error::Write { path: path.into(), cause }.into()
            }
            error => error,
        })?;
        Ok(file.commit().map(|()| result)?)
    }
}

/// Builds the parser of a `--format` that accepts only `names`.
pub(super) fn build_format_parser(names: &'static [&'static str]) -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(names.iter().copied()).try_map(|name| <Format as clap::ValueEnum>::from_str(&name, false))
}

pub(super) fn detect_stdout_style() -> Style {
    let terminal = io::stdout().is_terminal();
    let is_color_enabled = || {
        std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
            && std::env::var_os("TERM").is_none_or(|name| name != "dumb")
    };
    Style { terminal, color: terminal && is_color_enabled() }
}
