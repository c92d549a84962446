//! Signals leave no temporary file, and a segment that is overwritten while open is reported by name.

use std::{
    fs,
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    os::unix::{
        fs::PermissionsExt,
        process::{CommandExt, ExitStatusExt},
    },
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    thread,
    time::Duration,
};

use crate::support::{CLASSICS, CommandOutput, Sandbox};

const SIGNALS: [(&str, i32); 3] = [("HUP", libc::SIGHUP), ("INT", libc::SIGINT), ("TERM", libc::SIGTERM)];

fn send_signal(child: &Child, name: &str) {
    let status = Command::new("sh").args(["-c", &format!("kill -{name} {}", child.id())]).status().unwrap();
    assert!(status.success());
}

/// Keeps `command` from inheriting ignored signals, which the tests have if they run in the background.
fn reset_signals(command: &mut Command) -> &mut Command {
    // SAFETY: `signal` is async-signal-safe.
    unsafe {
        command.pre_exec(|| {
            for (_, number) in SIGNALS {
                libc::signal(number, libc::SIG_DFL);
            }
            Ok(())
        })
    }
}

fn list_entries(directory: &Path) -> Vec<PathBuf> {
    fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()).collect()
}

/// Spawns `command`, which must block on stdin, and waits until it has created a file in `directory`.
fn spawn_until_file_exists(mut command: Command, directory: &Path) -> Child {
    let mut child = reset_signals(&mut command).stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    while list_entries(directory).is_empty() {
        assert_eq!(child.try_wait().unwrap(), None);
        thread::sleep(Duration::from_millis(2));
    }
    child
}

/// Starts a server with `tmp` as its temporary directory, and returns it with its address.
fn start_server(sandbox: &Sandbox, index: &str) -> (Child, String) {
    fs::create_dir_all(sandbox.resolve_path("tmp")).unwrap();
    let mut command = sandbox.build_command(&["serve", index, "--listen", "127.0.0.1:0"]);
    let mut child =
        reset_signals(&mut command).env("TMPDIR", sandbox.resolve_path("tmp")).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.as_mut().unwrap()).lines().map(Result::unwrap);
    let address = lines.find_map(|line| line.strip_prefix("listening on http://").map(str::to_owned)).unwrap();
    (child, address)
}

#[test]
fn interrupted_command_leaves_no_partial_file() {
    for (name, number) in SIGNALS {
        let sandbox = Sandbox::new();
        let directory = sandbox.resolve_path("");
        let mut child =
            spawn_until_file_exists(sandbox.build_command(&["convert", "-", "-o", "out.parquet"]), &directory);
        let _stdin = child.stdin.take();
        send_signal(&child, name);
        assert_eq!(child.wait().unwrap().signal(), Some(number));
        assert!(list_entries(&directory).is_empty(), "{name}");
    }
}

#[test]
fn ignored_signal_stays_ignored() {
    let sandbox = Sandbox::new();
    let mut command = Command::new("sh");
    command.args(["-c", r#"trap '' HUP; exec "$0" convert - -o out.parquet"#, env!("CARGO_BIN_EXE_aixq")]);
    command.current_dir(sandbox.resolve_path(""));
    let mut child = spawn_until_file_exists(command, &sandbox.resolve_path(""));
    send_signal(&child, "HUP");
    child.stdin.take().unwrap().write_all(b"1. e4 *").unwrap();
    assert!(child.wait().unwrap().success() && sandbox.resolve_path("out.parquet").exists());
}

#[test]
fn temporary_index_is_private_and_removed() {
    for (name, _) in SIGNALS {
        let sandbox = Sandbox::new();
        let (mut server, _) = start_server(&sandbox, CLASSICS);
        let modes = list_entries(&sandbox.resolve_path("tmp"))
            .into_iter()
            .map(|path| path.metadata().unwrap().permissions().mode() & 0o777);
        let modes = Vec::from_iter(modes);
        send_signal(&server, name);
        assert_eq!(server.wait().unwrap().success(), name != "HUP");
        assert_eq!(modes, [0o700]);
        assert!(list_entries(&sandbox.resolve_path("tmp")).is_empty(), "{name}");
    }
}

#[test]
fn truncated_open_segment_is_reported_by_name() {
    let sandbox = Sandbox::with_classics();
    let segment_path = sandbox.resolve_path("games.aixq/00000000.segment");
    assert!(segment_path.metadata().unwrap().permissions().readonly());
    let (server, address) = start_server(&sandbox, "games.aixq");
    fs::set_permissions(&segment_path, PermissionsExt::from_mode(0o644)).unwrap();
    fs::write(&segment_path, "").unwrap();
    let mut connection = TcpStream::connect(&address).unwrap();
    write!(connection, "GET /api/search?q=mate HTTP/1.0\r\nHost: {address}\r\n\r\n").unwrap();
    drop(connection.read_to_end(&mut Vec::new()));
    send_signal(&server, "TERM");
    CommandOutput::from(server.wait_with_output().unwrap())
        .assert_exit_code(1)
        .assert_stderr_contains("cannot read games.aixq/00000000.segment");
}

#[test]
fn index_is_built_in_an_unreadable_parent_directory() {
    let sandbox = Sandbox::new();
    let parent = sandbox.resolve_path("dropbox");
    fs::create_dir(&parent).unwrap();
    fs::set_permissions(&parent, PermissionsExt::from_mode(0o300)).unwrap();
    let output = sandbox.run(&["index", CLASSICS, "-o", "dropbox/games.aixq"]);
    fs::set_permissions(&parent, PermissionsExt::from_mode(0o700)).unwrap();
    output.assert_success();
}
