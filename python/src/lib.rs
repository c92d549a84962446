//! `aixq._aixq`, the compiled part of the Python package. `python/aixq/_aixq.pyi` has its types.
//!
//! Requests arrive as the JSON of the types in `aixq::request`. They are parsed independently of any index, so that one
//! request can run on many shards. Small results are returned as JSON.

mod book;
mod columns;
mod engine;
mod errors;
mod explorer;
mod index;
mod materialize;
mod notes;
mod preparation;
mod report;
mod search;
mod signals;
mod stats;
mod stream;

use pyo3::prelude::*;

#[pymodule]
mod _aixq {
    use std::{ffi::OsString, io::Write};

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        book::Book,
        engine::EngineTask,
        explorer::Explore,
        index::{Index, build_index, store_aliases},
        materialize::update_materialized,
        notes::build_notes,
        preparation::{Report, Tree, read_position_file},
        report::PlayerReport,
        search::Search,
        stats::{Stats, Table},
        stream::TextBatches,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the command line `args` and returns its exit status.
    #[pyfunction]
    fn run_cli(py: Python, args: Vec<OsString>) -> u8 {
        let exit_status = py.detach(|| aixq::cli::run(args));
        // Rust flushes stdout only when a Rust `main` returns, which does not happen in a Python process.
        drop(std::io::stdout().flush());
        exit_status
    }
}
