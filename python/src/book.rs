//! Opening books.

use std::path::PathBuf;

use aixq::{
    book::{self, BookOptions, Format},
    request::BookRequest,
};
use pyo3::prelude::*;

use crate::{
    errors::{convert_error, deserialize_arguments, to_json},
    index::Index,
    signals::{self, RunOn},
};

/// A parsed book request. Its methods return the game, position and move counts as JSON.
#[pyclass(frozen, module = "aixq._aixq")]
pub struct Book {
    output_path: PathBuf,
    options: BookOptions,
    filter_text: String,
}

#[pymethods]
impl Book {
    #[new]
    fn new(request_json: &str, output_path: PathBuf) -> PyResult<Book> {
        let request: BookRequest = deserialize_arguments(request_json)?;
        Format::from_path(&output_path).map_err(convert_error)?;
        let options = request.parse().map_err(convert_error)?;
        Ok(Book { output_path, options, filter_text: request.filter.unwrap_or_default() })
    }

    fn write_file(&self, py: Python, index: &Index) -> PyResult<String> {
        let write = |options| index.index.book(&self.output_path, &self.options, &index.extend_options(options));
        to_json(&signals::run_interruptible(py, RunOn::WorkerThread, index.threads, &self.filter_text, write)?)
    }

    fn merge_files(&self, py: Python, input_paths: Vec<PathBuf>) -> PyResult<String> {
        let merge = |options| book::merge(&input_paths, &self.output_path, &self.options, &options);
        to_json(&signals::run_interruptible(py, RunOn::WorkerThread, None, "", merge)?)
    }
}
