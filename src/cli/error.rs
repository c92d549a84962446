//! CLI errors, their messages and their exit statuses.

use crate::Options;
use std::io::{self, IsTerminal, Write};
use std::sync::Arc;

use miette::{GraphicalReportHandler, GraphicalTheme, LabeledSpan};

use crate::{
    Error, Mistake,
    output::sanitize_for_terminal,
    source::{GameWarning, SkippedGame},
};

pub(super) type CliResult<T = ()> = Result<T, CliError>;

pub(super) enum CliError {
    /// An invalid query, with its source text.
    Query(String, Box<Mistake>),
    /// Invalid arguments.
    Usage(String),
    /// A runtime error that does not come from the library.
    Runtime(String),
    Library(Error),
}

impl From<Error> for CliError {
    fn from(error: Error) -> CliError {
        match error {
            Error::InvalidExpression { text, mistake, .. } => CliError::Query(text, mistake),
            Error::InvalidParameter { message, .. } => CliError::Usage(replace_parameters_with_flags(&message)),
            error => CliError::Library(error),
        }
    }
}

impl From<io::Error> for CliError {
    fn from(error: io::Error) -> CliError {
        CliError::Library(Error::Output(error))
    }
}

/// Attaches the source text to a [`Mistake`], so that its span can be rendered.
pub(super) trait WithQueryText<T> {
    fn with_query_text(self, text: &str) -> CliResult<T>;
}

impl<T, E: Into<Error>> WithQueryText<T> for Result<T, E> {
    fn with_query_text(self, text: &str) -> CliResult<T> {
        self.map_err(|error| match error.into() {
            Error::Query(mistake) => CliError::Query(text.into(), mistake),
            error => error.into(),
        })
    }
}

/// Writes `line` to stderr. Write errors are ignored, so that a closed stderr does not abort the command.
pub(super) fn print_stderr(line: impl std::fmt::Display) {
    drop(io::stderr().write_all(format!("{line}\n").as_bytes()));
}

/// Reports a skipped game on stderr. Its description quotes the input, so it is sanitized.
pub(super) fn print_skipped_game(game: &SkippedGame) {
    print_stderr(sanitize_for_terminal(&format!("skipped {game}")));
}

pub(super) fn print_game_warning(warning: &GameWarning) {
    print_stderr(sanitize_for_terminal(&format!("note: {warning}")));
}

/// Returns options that print skipped games and game warnings to stderr.
pub(super) fn build_reporting_options() -> Options {
    Options {
        on_skipped: Some(Arc::new(print_skipped_game)),
        on_warning: Some(Arc::new(print_game_warning)),
        ..Options::default()
    }
}

/// Rewrites each parameter name in backticks, such as `max_moves`, as its flag.
fn replace_parameters_with_flags(message: &str) -> String {
    let rewrite = |(index, text): (usize, &str)| match index % 2 {
        0 => text.to_owned(),
        _ => format!("--{}", text.replace('_', "-")),
    };
    message.split('`').enumerate().map(rewrite).collect()
}

/// Returns the flag or command that resolves `error`.
fn get_hint(error: &Error) -> Option<&'static str> {
    Some(match error {
        Error::NoIndex(_) => "`aixq index` builds one",
        Error::NotAnIndex(_) => "choose another path with -o",
        Error::SourceChanged(_) => "--replace removes them, and --keep-both keeps them",
        Error::FilterChanged { .. } => {
            "repeat that, or use --replace to remove its old games or --keep-both to keep them"
        }
        Error::NoSuchSource { .. } => "`aixq info` lists its sources",
        Error::DedupeLimitExceeded(_) => "increase --memory",
        Error::TablebaseRequired(_) => "name their directory with `--syzygy`",
        Error::PlayerRequired(_) => "name the player with `--as`",
        _ => return None,
    })
}

impl CliError {
    /// Prints the error to stderr and returns the exit status.
    pub fn report(self) -> u8 {
        let (message, exit_status) = match self {
            CliError::Library(Error::Output(cause)) if cause.kind() == io::ErrorKind::BrokenPipe => return 0,
            CliError::Query(text, mistake) => (render_query_error(&text, &add_shell_hint(*mistake)), 2),
            CliError::Usage(message) => (format!("error: {message}"), 2),
            CliError::Runtime(message) => (format!("error: {message}"), 1),
            CliError::Library(error) => {
                let hint = get_hint(&error).map(|hint| format!("; {hint}")).unwrap_or_default();
                (format!("error: {error}{hint}"), if error.is_invalid_request() { 2 } else { 1 })
            }
        };
        print_stderr(message);
        exit_status
    }
}

/// Extends the help for missing quotes, which a shell removes from an unquoted argument.
fn add_shell_hint(mut mistake: Mistake) -> Mistake {
    if let ("text needs quotes", Some(help)) = (mistake.message.as_str(), &mut mistake.help) {
        help.push_str("; in a shell, put the whole query in single quotes");
    }
    mistake
}

/// Renders `mistake` with its span underlined, in colour on a terminal. Text with long lines or control characters uses
/// the plain renderer, which truncates and sanitizes it.
fn render_query_error(text: &str, mistake: &Mistake) -> String {
    let is_printable = text.lines().all(|line| line.len() < 200 && !line.contains(char::is_control));
    if !is_printable || !io::stderr().is_terminal() {
        return mistake.render(text);
    }
    let mut diagnostic =
        miette::MietteDiagnostic::new(&mistake.message).with_label(LabeledSpan::underline(mistake.span.clone()));
    diagnostic.help.clone_from(&mistake.help);
    let report = miette::Report::new(diagnostic).with_source_code(text.to_owned());
    let mut rendered = String::new();
    let handler = GraphicalReportHandler::new_themed(GraphicalTheme::default()).with_wrap_lines(false);
    handler
        .render_report(&mut rendered, report.as_ref())
        .map_or_else(|_| mistake.render(text), |()| rendered.trim_end().into())
}
