//! Inputs on HTTP servers: files, months of the Aix Lichess database, and accounts on Lichess and Chess.com.

mod address;
mod chesscom;
mod client;
mod download;
mod event;
mod file;
mod hub;
mod lichess;
mod message;
mod page;
mod transport;

pub use address::RemoteInput;
pub(super) use download::Download;
pub use event::{DownloadCallback, DownloadEvent};
