//! An engine failure or a signal must lose no finished work, and leave no engine process.

use std::{
    fs,
    process::{Command, Stdio},
    thread,
    time::Duration,
};

use super::{GAMES, MOCK_ENGINE};
use crate::support::{CommandOutput, Sandbox};

#[track_caller]
fn wait_until(condition: impl Fn() -> bool) {
    let is_satisfied = (0..6000).any(|_| {
        thread::sleep(Duration::from_millis(10));
        condition()
    });
    assert!(is_satisfied, "the condition is still false after 60 s");
}

fn wait_for_engines_to_exit(sandbox: &Sandbox) {
    for process_id in fs::read_to_string(sandbox.resolve_path("processes")).unwrap().lines() {
        // An orphan stays a zombie if the init process does not reap it.
        wait_until(|| {
            fs::read_to_string(format!("/proc/{process_id}/stat")).ok().is_none_or(|stat| stat.contains(") Z "))
        });
    }
}

/// Asserts that a rerun searches only the five positions that were not finished.
fn assert_resumes(sandbox: &Sandbox) {
    wait_for_engines_to_exit(sandbox);
    fs::remove_file(sandbox.resolve_path("fault")).unwrap();
    sandbox.run_analyze(&[]).assert_success().assert_stderr_contains("searched 5 positions");
    sandbox.assert_analysed(2);
}

#[test]
fn engine_failure_keeps_the_finished_positions() {
    for (fault, timeout, message) in [
        ("crash", "60", "exited (exit status: 3) before it sent bestmove; its last output was \"out of memory\""),
        ("hang", "4", "sent no bestmove within the timeout of 4s"),
        ("junk", "60", "lines that are not UCI; its last output was \"no such command\""),
        ("illegal", "60", "sent the bestmove \"a1a1\", which is not a legal move"),
        ("unscored", "60", "sent a bestmove without a valid score"),
    ] {
        let sandbox = Sandbox::with_mock_engine(GAMES);
        sandbox.write_file("fault", format!("{fault} 3\n"));
        let output = sandbox.run_analyze(&["--threads", "1", "--timeout", timeout]).assert_exit_code(1);
        output.assert_stderr_contains(message).assert_stderr_contains("the position was rnbqkb1r/pppppppp/5n2/8/8/8/");
        assert_eq!(sandbox.list_moments("has(eval)"), "0:1 0:2 0:4 0:5");
        assert_resumes(&sandbox);
    }
}

#[test]
fn signal_keeps_the_finished_positions() {
    for (signal, exit_code) in [("INT", Some(1)), ("TERM", Some(1)), ("KILL", None)] {
        let sandbox = Sandbox::with_mock_engine(GAMES);
        sandbox.write_file("fault", "hang 3\n");
        let mut command = sandbox.build_command(&["analyze", "games.aixq", "--engine", MOCK_ENGINE, "--threads", "1"]);
        // A test runner that was started in the background passes on an ignored `SIGINT`.
        // SAFETY: the closure only calls `signal`, which is async-signal-safe.
        unsafe {
            std::os::unix::process::CommandExt::pre_exec(&mut command, || {
                libc::signal(libc::SIGINT, libc::SIG_DFL);
                Ok(())
            });
        }
        let child = command.stderr(Stdio::piped()).spawn().unwrap();
        wait_until(|| sandbox.list_commands("go").len() == 4);
        sandbox.run(&["index", "games.pgn"]).assert_exit_code(1).assert_stderr_contains("another aixq is writing");
        assert!(Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).status().unwrap().success());
        assert_eq!(CommandOutput::from(child.wait_with_output().unwrap()).exit_code, exit_code);
        assert_eq!(sandbox.list_moments("has(eval)").is_empty(), exit_code.is_none());
        assert_resumes(&sandbox);
    }
}

#[test]
fn program_that_is_no_engine_is_reported() {
    let sandbox = Sandbox::with_mock_engine(GAMES);
    for (path, timeout, message) in [
        ("./missing", "60", "the engine ./missing cannot be started: No such file"),
        ("./games.pgn", "60", "cannot be started: Permission denied"),
        ("true", "60", "exited (exit status: 0) before it sent uciok"),
        ("cat", "0.2", "sent no uciok within the timeout of 200ms"),
    ] {
        let args = ["analyze", "games.aixq", "--engine", path, "--timeout", timeout];
        sandbox.run(&args).assert_exit_code(1).assert_stderr_contains(message);
    }
}
