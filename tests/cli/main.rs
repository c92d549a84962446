//! Tests of the `aixq` command, run as a user runs it.
#![cfg(feature = "cli")]

mod alias;
mod convert;
mod duplicates;
#[cfg(target_os = "linux")]
mod engine;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod faults;
mod filter;
mod incremental;
mod index;
mod index_docs;
mod migrate;
mod openings;
mod pgn_cases;
mod preparation;
mod remote;
mod scoutfish;
mod search;
mod serve;
#[cfg(unix)]
mod signals;
mod stats;
mod support;
#[path = "../support/syzygy.rs"]
mod syzygy;
