//! Opening trees and repertoire reports.

use std::{path::PathBuf, sync::Arc};

use aixq::{
    Note,
    output::{self, Format, Record, RecordSchema, Style},
    preparation::{self, ReportRow},
    request::{RepertoireRequest, TreeRequest},
};
use arrow_array::RecordBatch;
use pyo3::{prelude::*, types::PyCapsule};

use crate::{
    columns::build_cell_array,
    errors::{convert_error, deserialize_arguments, to_generic_error, to_json},
    index::Index,
    stream::export_stream,
};

/// Returns the decoded text of the position set or repertoire at `path`.
#[pyfunction]
pub fn read_position_file(py: Python, path: PathBuf) -> PyResult<String> {
    py.detach(|| aixq::read_position_file(path)).map_err(convert_error)
}

fn export_records<'py>(
    py: Python<'py>,
    schema: RecordSchema,
    records: &[impl Record + Sync],
) -> PyResult<Bound<'py, PyCapsule>> {
    let build_batch = || {
        let rows = Vec::from_iter(records.iter().map(Record::to_cells));
        RecordBatch::try_from_iter_with_nullable((0..).zip(schema.columns).map(|(column_index, &(name, kind))| {
            (name, build_cell_array(kind, rows.iter().map(|row| &row[column_index])), true)
        }))
    };
    let batch = py.detach(build_batch).map_err(to_generic_error)?;
    export_stream(py, Arc::clone(batch.schema_ref()), std::iter::once(Ok(batch)))
}

fn collect_text(write: impl FnOnce(&mut Vec<u8>) -> aixq::Result<()>) -> PyResult<String> {
    let mut text = Vec::new();
    write(&mut text).map_err(convert_error)?;
    Ok(String::from_utf8_lossy_owned(text))
}

/// An opening tree.
#[pyclass(frozen, module = "aixq._aixq")]
pub struct Tree {
    tree: preparation::Tree,
    notes: Vec<Note>,
}

#[pymethods]
impl Tree {
    #[new]
    fn new(py: Python, index: &Index, request_json: &str) -> PyResult<Tree> {
        let request: TreeRequest = deserialize_arguments(request_json)?;
        index.run_task(py, request.filter.as_deref().unwrap_or_default(), |index, options| {
            let tree_options = request.parse()?;
            let index = index.load_into_memory(&options)?;
            let tree = index.build_tree(&tree_options, &options)?;
            let findings = index.collect_filter_findings(tree_options.root.filter.as_ref(), tree.games, &options)?;
            Ok(Tree { tree, notes: findings.into_notes() })
        })
    }

    fn __len__(&self) -> usize {
        self.tree.moves.len()
    }

    /// Returns one move as JSON.
    fn get_row(&self, row_index: usize) -> PyResult<String> {
        to_json(&self.tree.moves.get(row_index))
    }

    fn get_notes(&self) -> PyResult<String> {
        to_json(&self.notes)
    }

    /// Formats the first `max_row_count` moves as the CLI's text table.
    fn format_text(&self, max_row_count: usize) -> PyResult<String> {
        let mut truncated = self.tree.clone();
        truncated.moves.truncate(max_row_count);
        collect_text(|text| output::write_tree(&truncated, Format::Table, Style::default(), text))
    }

    fn format_pgn(&self) -> PyResult<String> {
        collect_text(|text| output::write_tree(&self.tree, Format::Pgn, Style::default(), text))
    }

    fn open_stream<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        export_records(py, output::TREE_SCHEMA, &self.tree.moves)
    }
}

/// The rows of a repertoire report.
#[pyclass(frozen, module = "aixq._aixq")]
pub struct Report {
    schema: RecordSchema,
    rows: Vec<ReportRow>,
    notes: Vec<Note>,
}

#[pymethods]
impl Report {
    #[new]
    fn new(py: Python, index: &Index, request_json: &str) -> PyResult<Report> {
        let request: RepertoireRequest = deserialize_arguments(request_json)?;
        index.run_task(py, request.filter.as_deref().unwrap_or_default(), |index, options| {
            let parsed = request.parse()?;
            let index = index.load_into_memory(&options)?;
            let rows = parsed.compute_rows(&index, &options)?.collect::<aixq::Result<Vec<_>>>()?;
            let findings = index.collect_filter_findings(parsed.filter.as_ref(), rows.len() as u64, &options)?;
            Ok(Report { schema: output::get_report_schema(parsed.report), rows, notes: findings.into_notes() })
        })
    }

    fn __len__(&self) -> usize {
        self.rows.len()
    }

    /// Returns one row as JSON.
    fn get_row(&self, row_index: usize) -> PyResult<String> {
        to_json(&self.rows.get(row_index))
    }

    fn get_notes(&self) -> PyResult<String> {
        to_json(&self.notes)
    }

    /// Formats the first `max_row_count` rows as the CLI's text table.
    fn format_text(&self, max_row_count: usize) -> PyResult<String> {
        let rows = self.rows.iter().take(max_row_count).map(Ok);
        collect_text(|text| output::write_records(self.schema, rows, Format::Table, Style::default(), text))
    }

    fn open_stream<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        export_records(py, self.schema, &self.rows)
    }
}
