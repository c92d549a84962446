//! Statistics.

use std::sync::Arc;

use aixq::{
    output::{self, Chart, Format, Heatmap, Style},
    request::{ParsedStats, StatsRequest},
    stats::{self, Groups},
};
use arrow_array::RecordBatch;
use pyo3::{prelude::*, types::PyCapsule};

use crate::{
    columns::build_cell_array,
    errors::{convert_error, deserialize_arguments, from_json, to_generic_error, to_json},
    index::Index,
    stream::export_stream,
};

/// A parsed statistics request, independent of any index.
#[pyclass(frozen, module = "aixq._aixq")]
pub struct Stats(ParsedStats);

#[pymethods]
impl Stats {
    #[new]
    fn new(request_json: &str) -> PyResult<Stats> {
        deserialize_arguments::<StatsRequest>(request_json)?.parse().map(Stats).map_err(convert_error)
    }

    fn compute_table(&self, py: Python, index: &Index) -> PyResult<Table> {
        index.run_task(py, &self.0.request().query, |index, options| {
            self.0.to_search(index).options(options).stats(&self.0.grouping).map(Table)
        })
    }

    /// Computes the partial result for `index`, as JSON.
    fn compute_partial(&self, py: Python, index: &Index) -> PyResult<String> {
        to_json(&index.run_task(py, &self.0.request().query, |index, options| {
            self.0.to_search(index).options(options).collect_groups(&self.0.grouping)
        })?)
    }

    /// Returns the findings for `index` as JSON, given that all indexes together have `match_count` matches.
    fn collect_findings(&self, py: Python, index: &Index, match_count: u64) -> PyResult<String> {
        let query = &self.0.request().query;
        to_json(&index.run_task(py, query, |index, options| self.0.collect_findings(index, match_count, &options))?)
    }

    /// Merges the partial results of one or more indexes with disjoint game ID ranges into a table.
    fn merge_partials(&self, py: Python, partials: &Bound<PyAny>) -> PyResult<Table> {
        let mut partials = partials.try_iter()?.map(|partial| {
            let json: String = partial?.extract()?;
            py.detach(|| from_json::<Groups>(&json))
        });
        let mut merged = partials.next().ok_or_else(|| to_generic_error("there are no statistics to merge"))??;
        for partial in partials {
            let partial = partial?;
            py.detach(|| merged.merge(partial)).map_err(to_generic_error)?;
        }
        py.detach(|| merged.into_table(&self.0.grouping)).map(Table).map_err(convert_error)
    }
}

/// The result table, with one row per group.
#[pyclass(frozen, module = "aixq._aixq")]
pub struct Table(stats::Table);

#[pymethods]
impl Table {
    #[getter]
    fn column_names(&self) -> Vec<&str> {
        self.0.columns.iter().map(|column| column.name.as_str()).collect()
    }

    #[getter]
    fn match_count(&self) -> u64 {
        self.0.matches
    }

    #[getter]
    fn is_by_square(&self) -> bool {
        self.0.by_square
    }

    fn __len__(&self) -> usize {
        self.0.rows.len()
    }

    /// Returns the cells of one row as JSON.
    fn get_row(&self, row_index: usize) -> PyResult<String> {
        to_json(&self.0.rows.get(row_index))
    }

    /// Formats the first `max_row_count` rows as the CLI's text table.
    fn format_text(&self, max_row_count: usize) -> PyResult<String> {
        let truncated = self.0.take_rows(max_row_count);
        let mut text = Vec::new();
        output::write_stats(&truncated, Format::Table, Style::default(), &mut text).map_err(to_generic_error)?;
        Ok(String::from_utf8_lossy_owned(text))
    }

    /// Renders the heatmap, and returns `(svg, text)`.
    fn render_heatmap(&self, column_name: Option<&str>) -> PyResult<(String, String)> {
        let heatmap = Heatmap::for_column(&self.0, column_name).map_err(convert_error)?;
        Ok((heatmap.to_svg(), heatmap.to_text(Style::default())))
    }

    /// Renders the chart as SVG.
    fn render_chart(&self, py: Python, column_name: Option<&str>) -> PyResult<String> {
        py.detach(|| Chart::new(&self.0, column_name).map(|chart| chart.to_svg())).map_err(convert_error)
    }

    fn open_stream<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        let stats::Table { columns, rows, .. } = &self.0;
        let arrays = (0..).zip(columns).map(|(column_index, column)| {
            (&column.name, build_cell_array(column.kind, rows.iter().map(|row| &row[column_index])), true)
        });
        let batch = py.detach(|| RecordBatch::try_from_iter_with_nullable(arrays)).map_err(to_generic_error)?;
        export_stream(py, Arc::clone(batch.schema_ref()), std::iter::once(Ok(batch)))
    }
}
