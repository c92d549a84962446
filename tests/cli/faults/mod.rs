//! Fault injection: an I/O error, a full disk or a SIGKILL at any write, fsync, rename or unlink must leave either the
//! old index or the new one.
//!
//! `preload.rs` injects the faults by intercepting libc calls, so the binary under test is unmodified.

use std::{fs, path::PathBuf, process::Command, sync::LazyLock};

use aixq::{Error, Index, Options, game::Ply};

use crate::support::{CommandOutput, Sandbox, encode_pgn, generate_games};

static PRELOAD_LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| {
    let library = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("libfaults.so");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/faults/preload.rs");
    let mut rustc = Command::new("rustc");
    CommandOutput::from(
        rustc.args(["--edition=2024", "--crate-type=cdylib", source, "-o"]).arg(&library).output().unwrap(),
    )
    .assert_success();
    library
});

/// Creates a sandbox with three PGN files, and indexes those in `indexed`.
fn create_sandbox(indexed: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (seed, name, game_count) in [(1, "a.pgn", 8), (2, "b.pgn", 3), (3, "c.pgn", 6)] {
        sandbox.write_file(name, encode_pgn(&generate_games(seed, game_count)));
    }
    indexed.iter().for_each(|name| drop(sandbox.run(&["index", name]).assert_success()));
    sandbox
}

fn run_with_fault(sandbox: &Sandbox, args: &[&str], fault: &str, call_index: usize) -> CommandOutput {
    let mut command = sandbox.build_command(args);
    command.env("LD_PRELOAD", &*PRELOAD_LIBRARY).env("FAULT", fault).env("FAULT_AT", call_index.to_string());
    command.output().unwrap().into()
}

fn parse_calls(output: &CommandOutput) -> Vec<&str> {
    output.stderr.lines().filter_map(|line| line.strip_prefix("call: ")).collect()
}

/// Verifies the index and returns the plies of its games, or `None` if there is no index.
fn read_index_state(sandbox: &Sandbox) -> Option<Vec<Vec<Ply>>> {
    match Index::open(sandbox.resolve_path("games.aixq")) {
        Err(Error::NoIndex(_)) => return None,
        index => index.unwrap().verify_checksums(&Options::default()).unwrap(),
    }
    Some(sandbox.read_indexed_plies().unwrap())
}

fn count_index_files(sandbox: &Sandbox) -> usize {
    fs::read_dir(sandbox.resolve_path("games.aixq")).map_or(0, Iterator::count)
}

fn assert_atomic_under_faults(indexed: &[&str], args: &[&str]) {
    let sandbox = create_sandbox(indexed);
    let old_state = read_index_state(&sandbox);
    let old_file_count = count_index_files(&sandbox);
    let baseline = run_with_fault(&sandbox, args, "none", 0).assert_success();
    let new_state = read_index_state(&sandbox);
    let new_file_count = count_index_files(&sandbox);
    let calls = parse_calls(&baseline);
    let rename_index = calls.iter().position(|&call| call == "rename").unwrap();
    // The segment, the temporary manifest and their directory are synced before the rename, which precedes every
    // unlink.
    assert_eq!(
        calls[rename_index - 5..=rename_index + 1],
        ["write", "fsync", "write", "fsync", "fsync", "rename", "fsync"]
    );
    assert!(old_state != new_state && !calls[..rename_index].contains(&"unlink"));

    for (call_index, &call) in calls.iter().enumerate() {
        for fault in ["error", "kill", "full"].into_iter().filter(|&fault| fault != "full" || call == "write") {
            let sandbox = create_sandbox(indexed);
            let output = run_with_fault(&sandbox, args, fault, call_index);
            assert!(
                read_index_state(&sandbox) == *if call_index > rename_index { &new_state } else { &old_state },
                "{fault} at {call_index}: {output:#?}"
            );
            match fault {
                "kill" => assert_eq!(output.exit_code, None),
                // Failing to remove an obsolete file does not fail the command.
                _ if call_index > rename_index + 1 => drop(output.assert_success()),
                _ => drop(output.assert_exit_code(1).assert_stderr_contains("error: cannot write games.aixq")),
            }
            if fault == "full" {
                assert_eq!(
                    count_index_files(&sandbox),
                    old_file_count,
                    "temporary files must be deleted when the disk is full"
                );
            }
            // Rerun, ignoring the exit code: removing a source twice fails, but still deletes orphaned files.
            sandbox.run(args);
            assert!(
                read_index_state(&sandbox) == new_state && count_index_files(&sandbox) == new_file_count,
                "after {fault} at {call_index}"
            );
        }
    }
}

#[test]
fn index_creation_is_atomic() {
    assert_atomic_under_faults(&[], &["index", "a.pgn"]);
}

#[test]
fn append_with_merge_is_atomic() {
    assert_atomic_under_faults(&["a.pgn", "b.pgn"], &["index", "c.pgn"]);
}

#[test]
fn source_removal_is_atomic() {
    assert_atomic_under_faults(&["a.pgn", "c.pgn"], &["remove", "games.aixq", "a.pgn"]);
}
