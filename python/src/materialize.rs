//! Adding and dropping materialized queries.

use std::path::PathBuf;

use aixq::indexer::{IndexWriter, WriteOptions};
use pyo3::prelude::*;

use crate::signals::{self, RunOn};

/// Stores the matches of `query` in the index in `directory`, or deletes them if `is_dropped` is set.
#[pyfunction]
pub fn update_materialized(py: Python, directory: PathBuf, query: &str, is_dropped: bool) -> PyResult<()> {
    signals::run_interruptible(py, RunOn::WorkerThread, None, query, |options| {
        let writer = IndexWriter::open_existing(directory, WriteOptions { options, ..WriteOptions::default() })?;
        if is_dropped { writer.drop_materialized(query) } else { writer.materialize(query) }?.commit().map(drop)
    })
}
