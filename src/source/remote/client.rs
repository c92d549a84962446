//! The retry policy for rate limits, server errors and broken connections.

use std::{
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::{Duration, Instant},
};

use super::{
    event::{DownloadCallback, DownloadEvent},
    message::{Failure, Request, Response},
    transport::Transport,
};

/// The delay in seconds before each retry of a transfer that makes no progress.
const RETRY_DELAYS: [u64; 6] = [0, 1, 2, 4, 8, 16];
/// The delay in seconds after a 429 response without `Retry-After`, as Lichess specifies it.
const RATE_LIMIT_DELAY: u64 = 60;
/// A longer `Retry-After` in seconds is an error.
const MAX_RATE_LIMIT_DELAY: u64 = 900;
/// Covers the five-minute window of the Hugging Face Hub.
const MAX_RATE_LIMIT_RETRIES: usize = 6;
const HEARTBEAT_INTERVAL: Duration = Duration::from_millis(100);

/// The HTTP client of one input. Its users send one request at a time.
pub(super) struct Client {
    input_name: String,
    transport: Transport,
    on_event: Option<DownloadCallback>,
    /// Until the first response, a failed connection is most likely a mistyped host or an offline machine.
    has_connected: AtomicBool,
}

/// The number of retries since a transfer last made progress.
#[derive(Default)]
pub(super) struct RetryCount(usize);

impl Client {
    pub fn new(input_name: String, on_event: Option<DownloadCallback>) -> Client {
        Client { input_name, transport: Transport::new(), on_event, has_connected: AtomicBool::new(false) }
    }

    /// Fails if the callback cancels the download.
    pub fn report_event(&self, event: DownloadEvent<'_>) -> Result<(), Failure> {
        match &self.on_event {
            Some(callback) if callback(event).is_break() => {
                Err(Failure::Permanent("the download was cancelled".into()))
            }
            _ => Ok(()),
        }
    }

    /// Sends `request`, and repeats it while the server applies a rate limit.
    pub fn send(&self, request: &Request) -> Result<Response, Failure> {
        let mut retry_count = 0;
        loop {
            self.report_event(DownloadEvent::Heartbeat)?;
            let response = self.transport.send(request)?;
            self.has_connected.store(true, Ordering::Relaxed);
            let cause = response.describe_status();
            let retry_after = response.get_header("retry-after").and_then(|seconds| seconds.parse().ok());
            let seconds = match (response.status, retry_after) {
                (429 | 503, Some(seconds)) => seconds,
                (429, None) => RATE_LIMIT_DELAY,
                (408 | 500 | 502..=504, _) => return Err(Failure::Transient(cause)),
                _ => return Ok(response),
            };
            if seconds > MAX_RATE_LIMIT_DELAY || retry_count == MAX_RATE_LIMIT_RETRIES {
                return Err(Failure::Permanent(format!("{cause}; try again in {seconds} s or later")));
            }
            drop(response);
            retry_count += 1;
            self.wait_seconds(seconds, &cause)?;
        }
    }

    /// Calls `attempt` until it succeeds, fails permanently or has no retries left.
    pub fn retry<T>(&self, mut attempt: impl FnMut() -> Result<T, Failure>) -> Result<T, Failure> {
        let mut retry_count = RetryCount::default();
        loop {
            match attempt() {
                Ok(value) => return Ok(value),
                Err(failure) => self.wait_for_retry(failure, &mut retry_count)?,
            }
        }
    }

    /// Waits until the attempt that ended with `failure` may be repeated, or returns `failure` if it may not.
    pub fn wait_for_retry(&self, failure: Failure, retry_count: &mut RetryCount) -> Result<(), Failure> {
        match (failure, RETRY_DELAYS.get(retry_count.0)) {
            (Failure::Transient(cause), Some(&seconds)) if self.has_connected.load(Ordering::Relaxed) => {
                retry_count.0 += 1;
                self.wait_seconds(seconds, &cause)
            }
            (failure, _) => Err(failure),
        }
    }

    fn wait_seconds(&self, seconds: u64, cause: &str) -> Result<(), Failure> {
        let delay = if seconds > 0 { format!(" in {seconds} s") } else { String::new() };
        self.report_event(DownloadEvent::Notice(&format!("{}: {cause}; retrying{delay}", self.input_name)))?;
        let deadline = Instant::now() + Duration::from_secs(seconds);
        while Instant::now() < deadline {
            thread::sleep(HEARTBEAT_INTERVAL);
            self.report_event(DownloadEvent::Heartbeat)?;
        }
        Ok(())
    }
}
