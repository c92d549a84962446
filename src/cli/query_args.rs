//! The query and output arguments shared by `search` and `stats`.

use std::{
    io::{self, Read, Write},
    path::{Path, PathBuf},
};

use super::destination::Destination;
pub(super) use super::destination::detect_stdout_style;
use super::error::{CliError, CliResult, print_stderr};
use crate::{
    Findings, Index, Options, Query,
    output::{Format, OutputFile, Style},
    request::reject_unknown_option,
};

/// The maximum size of a query file.
const MAX_QUERY_BYTES: u64 = 16 << 20;

#[derive(clap::Args)]
pub(super) struct QueryArgs {
    /// The query
    #[arg(value_name = "QUERY", required_unless_present = "file", conflicts_with = "file")]
    #[arg(allow_hyphen_values = true, value_parser = reject_unknown_option)]
    query_text: Option<String>,
    /// Captures extra positional arguments, so that the error can name a mistyped option or explain an unquoted query.
    #[arg(hide = true, value_name = "QUERY", value_parser = reject_extra_argument)]
    _extra_args: Vec<String>,
    /// Read the query from a file, or with - from standard input
    #[arg(short, long, value_name = "FILE")]
    file: Option<PathBuf>,
    /// Write to a file, in the format of its extension
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Further files that the command reads, which an output must not replace.
    #[arg(skip)]
    pub other_inputs: Vec<PathBuf>,
}

fn reject_extra_argument(_: &str) -> Result<String, &'static str> {
    Err("the query must be one argument; enclose it in single quotes")
}

impl QueryArgs {
    /// Returns the text of the query, from the argument or the file.
    pub fn read_query(&self) -> CliResult<String> {
        let Some(path) = &self.file else { return Ok(self.query_text.clone().unwrap_or_default()) };
        read_query_file(path)
            .map_err(|cause| CliError::Usage(format!("cannot read the query in {}: {cause}", path.display())))
    }

    fn to_destination(&self) -> Destination<'_> {
        Destination::new(self.output.as_deref())
    }

    /// Iterates over the files that an output must not replace.
    fn iter_inputs<'a>(&'a self, index_path: &'a Path) -> impl Iterator<Item = &'a Path> {
        std::iter::once(index_path).chain(self.file.iter().chain(&self.other_inputs).map(PathBuf::as_path))
    }

    pub fn resolve_format(&self, requested_format: Option<Format>) -> CliResult<Format> {
        self.to_destination().resolve_format(requested_format)
    }

    pub fn detect_style(&self) -> Style {
        self.to_destination().detect_style()
    }

    /// Creates an output file at `path`. Fails if that would overwrite an input.
    pub fn create_output_file(&self, path: &Path, index_path: &Path) -> CliResult<OutputFile> {
        Ok(OutputFile::create(path, self.iter_inputs(index_path))?)
    }

    /// See [`Destination::write_output`].
    pub fn write_output<T>(
        &self,
        index_path: &Path,
        write: impl FnOnce(&mut (dyn Write + Send)) -> CliResult<T>,
    ) -> CliResult<T> {
        self.to_destination().write_output(self.iter_inputs(index_path), write)
    }
}

/// Reads `path` as UTF-8, or in the encoding of its byte order mark. `-` reads stdin.
fn read_query_file(path: &Path) -> io::Result<String> {
    let source: Box<dyn Read> = if path == "-" { Box::new(io::stdin()) } else { Box::new(std::fs::File::open(path)?) };
    let mut bytes = Vec::new();
    if source.take(MAX_QUERY_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_QUERY_BYTES {
        return Err(io::Error::other("the file exceeds 16 MiB"));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(io::Error::other("the file is not valid UTF-8")),
    }
}

pub(super) fn print_notes(findings: Findings) {
    findings.into_notes().iter().for_each(|note| print_stderr(format_args!("note: {note}")));
}

/// Prints the notes on `filter` that do not depend on the result, before an operation that may take long.
pub(super) fn print_filter_notes(filter: Option<&Query>, index: &Index, options: &Options) -> CliResult {
    print_notes(index.collect_filter_findings(filter, u64::MAX, options)?);
    Ok(())
}
