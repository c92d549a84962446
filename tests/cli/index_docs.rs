//! Runs the shell examples in the docs on indexing, openings and Scoutfish.
#![cfg(unix)]

use std::{fs, path::Path, process::Command};

use crate::support::{CLASSICS, CommandOutput, Sandbox, encode_pgn, generate_games};

#[test]
fn documented_shell_examples_succeed() {
    let binary_directory = Path::new(env!("CARGO_BIN_EXE_aixq")).parent().unwrap();
    let path = format!("{}:{}", binary_directory.display(), std::env::var("PATH").unwrap());
    for page in [
        include_str!("../../docs/indexing.md"),
        include_str!("../../docs/openings.md"),
        include_str!("../../docs/preparation.md"),
        include_str!("../../docs/scoutfish.md"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write_file("games.pgn", fs::read(CLASSICS).unwrap());
        for (seed, name) in (0..).zip(["twic/1.pgn", "club.pgn", "blitz.pgn"]) {
            sandbox.write_file(name, encode_pgn(&generate_games(seed, 5)));
        }
        let script: String = page.split("```sh").skip(1).flat_map(|block| block.split("```").next()).collect();
        let mut shell = Command::new("sh");
        let output = shell.args(["-exc", &script]).env("PATH", &path).current_dir(sandbox.resolve_path("")).output();
        CommandOutput::from(output.unwrap()).assert_success().assert_stderr_contains("+ aixq");
    }
}
