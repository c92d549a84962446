//! An engine's child process, as a stream of lines.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    path::Path,
    process::{Child, Command, ExitStatus, Stdio},
    sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender},
    thread,
    time::{Duration, Instant},
};

/// A longer line is split.
const MAX_LINE_BYTES: usize = 1 << 16;
const MAX_BUFFERED_LINES: usize = 256;
/// The time that an exiting process has to close its output before it is killed.
const EXIT_TIMEOUT: Duration = Duration::from_secs(1);

enum Event {
    StdoutLine(String),
    StderrLine(String),
    StdoutClosed,
}

/// The result of [`EngineProcess::read_line`].
pub(super) enum Output {
    Line(String),
    /// No line has arrived on stdout yet.
    Pending,
    Closed,
}

/// A child process. Dropping it kills the process, and on Unix its process group.
pub(super) struct EngineProcess {
    child: Child,
    events: Receiver<Event>,
    exit_status: Option<ExitStatus>,
    /// The last line on stderr that is not blank.
    pub last_stderr_line: Option<String>,
}

impl EngineProcess {
    /// Starts the executable at `path`. On Linux, the process is killed when the calling thread ends.
    pub fn spawn(path: &Path) -> io::Result<EngineProcess> {
        let mut command = Command::new(path);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // The group includes the children of a wrapper script, and does not receive the terminal's `SIGINT`.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        #[cfg(target_os = "linux")]
        // SAFETY: the closure only calls `prctl`, which is async-signal-safe.
        unsafe {
            std::os::unix::process::CommandExt::pre_exec(&mut command, || {
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong);
                Ok(())
            });
        }
        let (sender, events) = mpsc::sync_channel(MAX_BUFFERED_LINES);
        let mut process = EngineProcess { child: command.spawn()?, events, exit_status: None, last_stderr_line: None };
        let stdout = process.child.stdout.take().expect("stdout is piped");
        let stderr = process.child.stderr.take().expect("stderr is piped");
        let stderr_sender = sender.clone();
        thread::Builder::new().spawn(move || forward_lines(stderr, Event::StderrLine, &stderr_sender))?;
        thread::Builder::new().spawn(move || {
            forward_lines(stdout, Event::StdoutLine, &sender);
            drop(sender.send(Event::StdoutClosed));
        })?;
        Ok(process)
    }

    /// Writes `line` to stdin. A write error is ignored, because the next read detects that the process has exited.
    pub fn write_line(&mut self, line: &str) {
        if let Some(stdin) = &mut self.child.stdin {
            drop(stdin.write_all(format!("{line}\n").as_bytes()));
        }
    }

    /// Waits for a line on stdout for at most `timeout`.
    pub fn read_line(&mut self, timeout: Duration) -> Output {
        match self.events.recv_timeout(timeout) {
            Ok(Event::StdoutLine(line)) => Output::Line(line),
            Ok(Event::StderrLine(line)) => {
                self.last_stderr_line = Some(line);
                Output::Pending
            }
            Err(RecvTimeoutError::Timeout) => Output::Pending,
            Ok(Event::StdoutClosed) | Err(RecvTimeoutError::Disconnected) => Output::Closed,
        }
    }

    /// Closes stdin and waits for the process to exit. Kills it after [`EXIT_TIMEOUT`].
    pub fn wait_for_exit(&mut self) -> io::Result<ExitStatus> {
        self.child.stdin = None;
        let deadline = Instant::now() + EXIT_TIMEOUT;
        while let Some(timeout) = deadline.checked_duration_since(Instant::now())
            && let Ok(event) = self.events.recv_timeout(timeout)
        {
            if let Event::StderrLine(line) = event {
                self.last_stderr_line = Some(line);
            }
        }
        self.kill()
    }

    fn kill(&mut self) -> io::Result<ExitStatus> {
        if let Some(exit_status) = self.exit_status {
            return Ok(exit_status);
        }
        #[cfg(unix)]
        // SAFETY: the call has no memory effects. The child has not been reaped, so its ID still names its own group.
        unsafe {
            libc::killpg(self.child.id().cast_signed(), libc::SIGKILL);
        }
        self.child.kill()?;
        Ok(*self.exit_status.insert(self.child.wait()?))
    }
}

impl Drop for EngineProcess {
    fn drop(&mut self) {
        drop(self.kill());
    }
}

/// Sends each line of `pipe` that is not blank, until either end is closed. A line ends with CR, LF or both.
fn forward_lines(pipe: impl Read, to_event: fn(String) -> Event, sender: &SyncSender<Event>) {
    let mut reader = BufReader::new(pipe);
    let mut line = Vec::new();
    while let Ok(buffer @ [_, ..]) = reader.fill_buf() {
        let line_end = memchr::memchr2(b'\r', b'\n', buffer);
        let length = line_end.map_or(buffer.len(), |index| index + 1);
        line.extend_from_slice(&buffer[..length]);
        reader.consume(length);
        if line_end.is_some() || line.len() >= MAX_LINE_BYTES {
            let text = String::from_utf8_lossy(line.trim_ascii()).into_owned();
            if !text.is_empty() && sender.send(to_event(text)).is_err() {
                return;
            }
            line.clear();
        }
    }
}
