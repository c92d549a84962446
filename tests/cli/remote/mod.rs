//! Remote inputs, against mock servers that follow the published descriptions of the services.

mod chesscom;
mod docs;
mod files;
mod hub;
mod lichess;
mod server;

use std::{ops::Range, process::Command, sync::Arc};

use parquet::{
    data_type::{ByteArray, ByteArrayType},
    file::writer::SerializedFileWriter,
    schema::parser::parse_message_type,
};

use crate::support::{CommandOutput, Sandbox};
use server::{MockServer, Reply, Request};

const TOKEN: &str = "secret-token";
const MOVETEXT: &str = "1. e4 { [%eval 0.2] [%clk 0:03:00] } 1... e5 { [%eval 0.3] [%clk 0:02:59] } 1-0";

/// A sandbox whose commands have one mock server in place of every service.
struct Fixture {
    sandbox: Sandbox,
    server: MockServer,
}

impl Fixture {
    fn new(handler: impl FnMut(&Request) -> Reply + Send + 'static) -> Fixture {
        Fixture { sandbox: Sandbox::new(), server: MockServer::start(handler) }
    }

    fn build_command(&self, args: &[&str]) -> Command {
        let mut command = self.sandbox.build_command(args);
        command.envs(["AIXQ_LICHESS_URL", "AIXQ_CHESSCOM_URL", "HF_ENDPOINT"].map(|name| (name, &self.server.url)));
        command.envs(["LICHESS_TOKEN", "HF_TOKEN"].map(|name| (name, format!("{TOKEN}-{name}"))));
        command.env("NO_PROXY", "*").env("AIXQ_CONTACT", "me@example.org");
        command
    }

    /// Runs the command, and asserts that no credential is in its output or in the index.
    #[track_caller]
    fn run(&self, args: &[&str]) -> CommandOutput {
        let output = CommandOutput::from(self.build_command(args).output().unwrap());
        assert!(!output.stdout.contains(TOKEN) && !output.stderr.contains(TOKEN), "{output:#?}");
        for entry in self.sandbox.resolve_path("games.aixq").read_dir().into_iter().flatten() {
            assert!(!String::from_utf8_lossy(&std::fs::read(entry.unwrap().path()).unwrap()).contains(TOKEN));
        }
        output
    }

    /// Returns the number of each indexed game, in index order.
    #[track_caller]
    fn list_games(&self) -> Vec<usize> {
        parse_game_numbers(&self.sandbox.run_stdout(&["search", "games.aixq", "ply = 0", "--format", "pgn"]))
    }

    #[track_caller]
    fn assert_games(&self, expected: impl IntoIterator<Item = usize>) {
        assert_eq!(self.list_games(), Vec::from_iter(expected));
    }

    #[track_caller]
    fn assert_no_index(&self) {
        self.sandbox.run(&["info", "games.aixq"]).assert_stderr_contains("there is no index");
    }
}

/// The name of White identifies a game by its number.
fn format_game(number: usize) -> String {
    format!(
        "[White \"player{number}\"]\n[Black \"opponent\"]\n[Result \"1-0\"]\n[WhiteElo \"{}\"]\n\n{MOVETEXT}\n\n",
        1000 + number
    )
}

fn format_games(numbers: Range<usize>) -> Vec<u8> {
    numbers.map(format_game).collect::<String>().into()
}

fn parse_game_numbers(pgn: &str) -> Vec<usize> {
    pgn.lines().filter_map(|line| line.strip_prefix("[White \"player")?.strip_suffix("\"]")?.parse().ok()).collect()
}

/// Encodes games with the column names of Lichess's own Parquet data set, in row groups of 10.
fn encode_parquet(numbers: Range<usize>) -> Vec<u8> {
    let fields = ["White", "Result", "WhiteElo", "movetext"].map(|name| format!("required binary {name} (UTF8);"));
    let schema = parse_message_type(&format!("message games {{ {} }}", fields.concat())).unwrap();
    let mut writer = SerializedFileWriter::new(Vec::new(), Arc::new(schema), Arc::default()).unwrap();
    let build_row =
        |number: &usize| [format!("player{number}"), "1-0".into(), (1000 + number).to_string(), MOVETEXT.into()];
    for group_numbers in Vec::from_iter(numbers).chunks(10) {
        let mut group = writer.next_row_group().unwrap();
        for column_index in 0..fields.len() {
            let values = group_numbers.iter().map(|number| ByteArray::from(build_row(number)[column_index].as_str()));
            let mut column = group.next_column().unwrap().unwrap();
            column.typed::<ByteArrayType>().write_batch(&Vec::from_iter(values), None, None).unwrap();
            column.close().unwrap();
        }
        group.close().unwrap();
    }
    writer.into_inner().unwrap()
}

fn serve_file(file: Vec<u8>) -> impl FnMut(&Request) -> Reply + Send + 'static {
    move |request| Reply::from_file(request, &file)
}

/// Serves a Parquet file, and denies the requests after that for its first `group_count` row groups.
fn serve_row_groups(file: Vec<u8>, group_count: usize) -> impl FnMut(&Request) -> Reply + Send + 'static {
    // The first three requests are for the magic number, the length of the metadata, and the metadata.
    move |request| if request.index < 3 + group_count { Reply::from_file(request, &file) } else { Reply::new(403, "") }
}
