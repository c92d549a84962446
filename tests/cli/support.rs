//! Test fixtures: a temporary working directory for the command, and generated games.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
};

use aixq::{
    game::{Game, random::RandomGames},
    source::write_pgn,
};
use tempfile::TempDir;

/// The path of the sample games in the repository.
pub const CLASSICS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/sample/classics.pgn");

/// A temporary directory that is the working directory of the commands.
pub struct Sandbox(TempDir);

/// The exit code and captured output of a finished command.
#[derive(Debug)]
pub struct CommandOutput {
    /// `None` if a signal terminated the process.
    pub exit_code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for CommandOutput {
    fn from(output: Output) -> CommandOutput {
        let decode = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        CommandOutput {
            exit_code: output.status.code(),
            stdout: decode(&output.stdout),
            stderr: decode(&output.stderr),
        }
    }
}

impl CommandOutput {
    #[track_caller]
    pub fn assert_success(self) -> CommandOutput {
        self.assert_exit_code(0)
    }

    #[track_caller]
    pub fn assert_exit_code(self, expected: i32) -> CommandOutput {
        assert_eq!(self.exit_code, Some(expected), "{self:#?}");
        self
    }

    #[track_caller]
    pub fn assert_stderr_contains(self, text: &str) -> CommandOutput {
        assert!(self.stderr.contains(text), "stderr does not contain {text:?}: {self:#?}");
        self
    }
}

impl Sandbox {
    pub fn new() -> Sandbox {
        Sandbox(TempDir::new().unwrap())
    }

    /// Creates a sandbox with [`CLASSICS`] indexed as `games.aixq`.
    pub fn with_classics() -> Sandbox {
        let sandbox = Sandbox::new();
        sandbox.run(&["index", CLASSICS]).assert_success();
        sandbox
    }

    pub fn resolve_path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    /// Writes a file, creating its parent directories.
    pub fn write_file(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.resolve_path(name).parent().unwrap()).unwrap();
        fs::write(self.resolve_path(name), bytes).unwrap();
    }

    pub fn build_command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_aixq"));
        command.args(args).current_dir(self.0.path());
        command
    }

    pub fn run(&self, args: &[&str]) -> CommandOutput {
        self.build_command(args).output().unwrap().into()
    }

    pub fn run_with_stdin(&self, args: &[&str], stdin: impl AsRef<[u8]>) -> CommandOutput {
        let mut command = self.build_command(args);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut pipe = child.stdin.take().unwrap();
        let bytes = stdin.as_ref();
        std::thread::scope(|scope| {
            // Ignore a broken pipe: the command may exit before it has read all of stdin.
            scope.spawn(move || drop(pipe.write_all(bytes)));
            child.wait_with_output().unwrap().into()
        })
    }

    /// Runs the command, asserts success and returns its stdout.
    #[track_caller]
    pub fn run_stdout(&self, args: &[&str]) -> String {
        self.run(args).assert_success().stdout
    }

    #[track_caller]
    pub fn run_json(&self, args: &[&str]) -> serde_json::Value {
        serde_json::from_str(&self.run_stdout(args)).unwrap()
    }
}

/// Generates `count` random legal games, deterministically for `seed`.
pub fn generate_games(seed: u64, count: usize) -> Vec<Game> {
    RandomGames::new(seed).take(count).collect()
}

pub fn encode_pgn(games: &[Game]) -> Vec<u8> {
    let mut pgn = Vec::new();
    games.iter().for_each(|game| write_pgn(game, None, &mut pgn));
    pgn
}
