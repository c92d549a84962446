//! `aixq scoutfish`.

use std::{
    ffi::OsString,
    io::{BufRead, Read, Write, stdin, stdout},
    path::Path,
    sync::Arc,
};

use super::error::{CliResult, print_stderr};
use crate::{
    Options, Result,
    grammar::sanitize_for_terminal,
    scoutfish::{MAX_LINE_BYTES, Session, format_error_response},
    source::SkippedGame,
};

const EXAMPLES: &str = r#"Examples:
  aixq scoutfish make games.pgn
  aixq scoutfish scout games.scout '{"white-move": "O-O-O"}'
  ln -s "$(command -v aixq)" scoutfish      Under that name, aixq is this command"#;

/// Run Scoutfish's protocol on stdin and stdout
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// One command to run, instead of reading commands from stdin
    #[arg(trailing_var_arg = true)]
    command: Vec<String>,
}

/// Rewrites `args` to `aixq scoutfish ...` if the program was invoked under the name `scoutfish`.
pub(super) fn resolve_program_alias(args: impl IntoIterator<Item = OsString>) -> Vec<OsString> {
    let mut args: Vec<_> = args.into_iter().collect();
    if args
        .first()
        .and_then(|name| Path::new(name).file_stem())
        .is_some_and(|stem| stem.eq_ignore_ascii_case("scoutfish"))
    {
        args.splice(..1, ["aixq".into(), "scoutfish".into()]);
    }
    args
}

impl Args {
    pub fn run(self) -> CliResult {
        // Scoutfish's wrapper merges stderr into stdout, and parses the response from the first `{`.
        let print_message = |message: String| print_stderr(sanitize_for_terminal(&message).replace('{', "("));
        let mut session = Session::new(Options {
            on_skipped: Some(Arc::new(move |game: &SkippedGame| print_message(format!("skipped {game}")))),
            on_warning: Some(Arc::new(move |warning| print_message(format!("note: {warning}")))),
            ..Options::default()
        });
        if !self.command.is_empty() {
            let result = session.execute_command(&self.command.join(" "));
            print_response(&result)?;
            return Ok(result.map(drop)?);
        }
        let mut input = stdin().lock();
        let mut line = Vec::new();
        while input.by_ref().take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', &mut line)? > 0 {
            if line.len() > MAX_LINE_BYTES && !line.ends_with(b"\n") {
                input.skip_until(b'\n')?;
            }
            match session.execute_command(&String::from_utf8_lossy(&line)) {
                Ok(None) => break,
                result => print_response(&result)?,
            }
            line.clear();
        }
        Ok(())
    }
}

fn print_response(result: &Result<Option<String>>) -> std::io::Result<()> {
    match result {
        Ok(response) => stdout().write_all(response.as_deref().unwrap_or_default().as_bytes()),
        Err(error) => stdout().write_all(format_error_response(error).as_bytes()),
    }
}
