//! The `aixq` command. Each subcommand has a module that parses its arguments, calls the library and prints the result.

mod alias;
mod analyze;
mod book;
mod convert;
mod destination;
mod error;
mod explore;
mod index;
mod index_args;
mod info;
mod materialize;
mod migrate;
mod novelty;
mod patterns;
mod player;
mod progress;
mod puzzles;
mod query_args;
mod remove;
mod repertoire;
mod scoutfish;
mod search;
mod serve;
#[cfg(unix)]
mod signals;
mod stats;
mod term_help;
mod tree;
mod verify;
#[cfg(windows)]
mod windows;

use std::{ffi::OsString, io::Write};

use clap::{CommandFactory, Parser, Subcommand};

use error::CliResult;

/// A chess game search engine: index games once, then ask exact questions in milliseconds.
#[derive(Parser)]
#[command(name = "aixq", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = r#"Examples:
  aixq index games.pgn -o games.aixq
  aixq search games.aixq 'material KRP*vKRP* for 10 and result = "1-0"'"#;

#[derive(Subcommand)]
enum Command {
    Index(index::Args),
    Search(search::Args),
    Stats(stats::Args),
    Patterns(patterns::Args),
    Explore(explore::Args),
    Tree(tree::Args),
    Repertoire(repertoire::Args),
    Player(player::Args),
    Convert(convert::Args),
    Book(book::Args),
    Novelty(novelty::Args),
    Analyze(analyze::Args),
    Puzzles(puzzles::Args),
    Serve(serve::Args),
    Alias(alias::Args),
    Remove(remove::Args),
    Materialize(materialize::Args),
    Migrate(migrate::Args),
    Info(info::Args),
    Verify(verify::Args),
    Scoutfish(scoutfish::Args),
    /// Print shell completions
    #[command(after_help = "Example:\n  source <(aixq completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// Runs the command line `args`, which starts with the program name. Returns the exit status: 0 on success, 1 on a
/// runtime error, 2 on a usage error. It installs process-wide signal handlers.
pub fn run(args: impl IntoIterator<Item = OsString>) -> u8 {
    #[cfg(unix)]
    signals::install_handlers();
    #[cfg(windows)]
    return windows::run_in_console(args.into_iter().collect(), run_command);
    #[cfg(not(windows))]
    run_command(args.into_iter().collect())
}

fn run_command(args: Vec<OsString>) -> u8 {
    match Cli::try_parse_from(scoutfish::resolve_program_alias(args)) {
        Ok(cli) => cli.command.run().map_or_else(|error| error.report(), |()| 0),
        Err(usage_error) => {
            drop(usage_error.print());
            usage_error.exit_code() as u8
        }
    }
}

impl Command {
    fn run(self) -> CliResult {
        match self {
            Command::Index(args) => args.run(),
            Command::Search(args) => args.run(),
            Command::Stats(args) => args.run(),
            Command::Patterns(args) => args.run(),
            Command::Explore(args) => args.run(),
            Command::Tree(args) => args.run(),
            Command::Repertoire(args) => args.run(),
            Command::Player(args) => args.run(),
            Command::Convert(args) => args.run(),
            Command::Book(args) => args.run(),
            Command::Novelty(args) => args.run(),
            Command::Analyze(args) => args.run(),
            Command::Puzzles(args) => args.run(),
            Command::Serve(args) => args.run(),
            Command::Alias(args) => args.run(),
            Command::Remove(args) => args.run(),
            Command::Materialize(args) => args.run(),
            Command::Migrate(args) => args.run(),
            Command::Info(args) => args.run(),
            Command::Verify(args) => args.run(),
            Command::Scoutfish(args) => args.run(),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "aixq", &mut script);
                Ok(std::io::stdout().write_all(&script)?)
            }
        }
    }
}
