//! Runs library calls with the GIL released, while keeping them interruptible by Ctrl-C.
//!
//! Python runs signal handlers only on its main thread, and in native code only from `PyErr_CheckSignals`. The calling
//! thread therefore polls for signals.

use std::{
    fmt::Display,
    num::NonZeroUsize,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering},
        mpsc::{self, Receiver, RecvTimeoutError},
    },
    thread::{self, ThreadId},
    time::{Duration, Instant},
};

use aixq::{Options, output::sanitize_for_terminal};
use pyo3::prelude::*;

use crate::errors::{SkippedGamesWarning, to_generic_error, to_py_error};

/// The interval at which the calling thread acquires the GIL to check for signals.
const SIGNAL_POLL_INTERVAL: Duration = Duration::from_millis(50);
/// The maximum number of games listed in a warning.
const MAX_REPORTED_GAMES: usize = 10;

/// Polls for signals and records skipped and defective games during one task.
pub struct SignalMonitor {
    calling_thread: ThreadId,
    cancel: Arc<AtomicBool>,
    state: Mutex<State>,
}

struct State {
    last_poll_time: Instant,
    exception: Option<PyErr>,
    skipped_games: MessageLog,
    game_defects: MessageLog,
}

/// Counts messages, and keeps the first `MAX_REPORTED_GAMES`.
#[derive(Default)]
struct MessageLog {
    count: u64,
    messages: Vec<String>,
}

impl MessageLog {
    fn add_message(&mut self, message: &impl Display) {
        self.count += 1;
        if self.messages.len() < MAX_REPORTED_GAMES {
            self.messages.push(sanitize_for_terminal(&message.to_string()));
        }
    }

    /// Formats the only message, or the count of `plural_noun` and the first messages.
    fn format_summary(&self, plural_noun: &str) -> Option<String> {
        match self.count {
            0 | 1 => self.messages.first().cloned(),
            count => Some(format!("{count} {plural_noun}, starting with:\n{}", self.messages.join("\n"))),
        }
    }
}

impl SignalMonitor {
    pub fn new() -> Arc<SignalMonitor> {
        let state = State {
            last_poll_time: Instant::now(),
            exception: None,
            skipped_games: MessageLog::default(),
            game_defects: MessageLog::default(),
        };
        Arc::new(SignalMonitor {
            calling_thread: thread::current().id(),
            cancel: Arc::default(),
            state: Mutex::new(state),
        })
    }

    fn lock_state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn build_options(self: &Arc<SignalMonitor>, threads: Option<NonZeroUsize>) -> Options {
        let check_monitor = self.clone();
        let skip_monitor = self.clone();
        let warning_monitor = self.clone();
        Options {
            threads,
            cancel: Some(self.cancel.clone()),
            on_check: Some(Arc::new(move || check_monitor.poll_signals())),
            on_skipped: Some(Arc::new(move |game| skip_monitor.lock_state().skipped_games.add_message(game))),
            on_warning: Some(Arc::new(move |defect| warning_monitor.lock_state().game_defects.add_message(defect))),
            ..Options::default()
        }
    }

    pub fn cancel(&self) {
        self.cancel.store(true, Ordering::Relaxed);
    }

    /// Only the calling thread may block on the GIL. Another thread could deadlock with a GIL holder that waits for it.
    pub fn is_calling_thread(&self) -> bool {
        thread::current().id() == self.calling_thread
    }

    /// Runs pending signal handlers, and cancels the task if one raises an exception.
    fn poll_signals(&self) {
        if !self.is_calling_thread() || self.lock_state().last_poll_time.elapsed() < SIGNAL_POLL_INTERVAL {
            return;
        }
        if let Err(exception) = Python::attach(|py| py.check_signals()) {
            self.lock_state().exception = Some(exception);
            self.cancel();
        }
        self.lock_state().last_poll_time = Instant::now();
    }

    /// Waits for the next message while polling for signals. Returns `None` once the sender is dropped.
    pub fn receive_message<T>(&self, receiver: &Receiver<T>) -> Option<T> {
        loop {
            match receiver.recv_timeout(SIGNAL_POLL_INTERVAL) {
                Err(RecvTimeoutError::Timeout) => self.poll_signals(),
                received => return received.ok(),
            }
        }
    }

    /// Returns the exception that a signal handler raised, if any, and clears it.
    pub fn check_interrupted(&self) -> PyResult<()> {
        self.lock_state().exception.take().map_or(Ok(()), Err)
    }

    /// Emits a `SkippedGamesWarning` if any games were skipped, or read despite a defect such as an illegal move.
    pub fn emit_warnings(&self) -> PyResult<()> {
        let state = self.lock_state();
        let skipped_summary = state.skipped_games.format_summary("games").map(|summary| format!("skipped {summary}"));
        let defect_summary = state.game_defects.format_summary("defects in games that were kept");
        drop(state);
        let message = Vec::from_iter(skipped_summary.into_iter().chain(defect_summary)).join("\n");
        if message.is_empty() {
            return Ok(());
        }
        let emit_warning = |py: Python| {
            py.import("warnings")?.call_method1("warn", (SkippedGamesWarning::new_err(message),)).map(drop)
        };
        Python::try_attach(emit_warning).unwrap_or(Ok(()))
    }
}

/// The thread on which a task runs.
#[derive(Clone, Copy)]
pub enum RunOn {
    /// The calling thread, without spawning one. The task must call `on_check` on that thread to be interruptible.
    CallingThread,
    /// A new thread, for tasks that would block the calling thread on a thread pool and so prevent polling.
    WorkerThread,
}

/// Runs `task` with the GIL released. `query` is the source text for rendering a query error.
pub fn run_interruptible<T: Send>(
    py: Python,
    run_on: RunOn,
    threads: Option<NonZeroUsize>,
    query: &str,
    task: impl FnOnce(Options) -> aixq::Result<T> + Send,
) -> PyResult<T> {
    let monitor = SignalMonitor::new();
    let options = monitor.build_options(threads);
    let result = py.detach(|| match run_on {
        RunOn::CallingThread => Some(task(options)),
        RunOn::WorkerThread => thread::scope(|scope| {
            let (sender, receiver) = mpsc::channel();
            scope.spawn(move || drop(sender.send(task(options))));
            monitor.receive_message(&receiver)
        }),
    });
    monitor.check_interrupted()?;
    monitor.emit_warnings()?;
    result
        .ok_or_else(|| to_generic_error("the worker thread exited without a result"))?
        .map_err(|error| to_py_error(error, query))
}
