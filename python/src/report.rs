//! The report on a player.

use aixq::{
    output::{Style, write_player_report},
    report::{Partial, Request},
    request::ReportRequest,
};
use pyo3::prelude::*;

use crate::{
    errors::{convert_error, deserialize_arguments, from_json, to_generic_error, to_json},
    index::Index,
};

/// A parsed request for a report, independent of any index.
#[pyclass(frozen, module = "aixq._aixq")]
pub struct PlayerReport {
    request: Request,
    filter_text: String,
}

#[pymethods]
impl PlayerReport {
    #[new]
    fn new(request_json: &str) -> PyResult<PlayerReport> {
        let request: ReportRequest = deserialize_arguments(request_json)?;
        Ok(PlayerReport {
            request: request.parse().map_err(convert_error)?,
            filter_text: request.filter.unwrap_or_default(),
        })
    }

    /// Computes the partial result for `index`, as JSON.
    fn compute_partial(&self, py: Python, index: &Index) -> PyResult<String> {
        to_json(
            &index.run_task(py, &self.filter_text, |index, options| {
                index.collect_player_games(&self.request, &options)
            })?,
        )
    }

    /// Returns the findings for `index` as JSON, given that the report covers `match_count` games.
    fn collect_findings(&self, py: Python, index: &Index, match_count: u64) -> PyResult<String> {
        to_json(&index.run_task(py, &self.filter_text, |index, options| {
            index.collect_report_findings(&self.request, match_count, &options)
        })?)
    }

    /// Merges the partial results of indexes with disjoint game ID ranges. Returns the report as JSON and as text.
    fn merge_partials(&self, py: Python, partials: Vec<String>) -> PyResult<(String, String)> {
        py.detach(|| {
            let mut merged = Partial::default();
            partials.iter().try_for_each(|json| from_json(json).map(|partial| merged.merge(partial)))?;
            let report = merged.into_report(self.request.max_lines);
            let mut text = Vec::new();
            write_player_report(&report, Style::default(), &mut text).map_err(to_generic_error)?;
            Ok((to_json(&report)?, String::from_utf8_lossy(&text).into_owned()))
        })
    }
}
