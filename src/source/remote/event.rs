//! Notifications about a download.

use std::{ops::ControlFlow, sync::Arc};

/// An event of a download.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DownloadEvent<'a> {
    /// Data has arrived.
    Progress {
        /// The offset in the file after the data.
        offset: u64,
        /// The size of the file, if it is known.
        total_bytes: Option<u64>,
    },
    /// A message for the user, such as the reason for a delay.
    Notice(&'a str),
    /// The download is still running. This occurs several times a second during a delay.
    Heartbeat,
}

/// Receives the events of a download, on any thread. `Break` cancels the download.
pub type DownloadCallback = Arc<dyn Fn(DownloadEvent<'_>) -> ControlFlow<()> + Send + Sync>;
