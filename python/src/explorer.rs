//! The opening explorer.

use aixq::{
    explorer::{Part, Request},
    request::ExploreRequest,
};
use pyo3::prelude::*;

use crate::{
    errors::{convert_error, deserialize_arguments, from_json, to_json},
    index::Index,
};

/// A parsed explorer request, independent of any index.
#[pyclass(frozen, module = "aixq._aixq")]
pub struct Explore {
    request: Request,
    filter_text: String,
}

#[pymethods]
impl Explore {
    #[new]
    fn new(request_json: &str) -> PyResult<Explore> {
        let request: ExploreRequest = deserialize_arguments(request_json)?;
        Ok(Explore {
            request: request.parse().map_err(convert_error)?,
            filter_text: request.filter.unwrap_or_default(),
        })
    }

    /// Computes the partial result for `index`, as JSON.
    fn compute_partial(&self, py: Python, index: &Index) -> PyResult<String> {
        to_json(&index.run_task(py, &self.filter_text, |index, options| index.explore_part(&self.request, &options))?)
    }

    /// Returns the findings for `index` as JSON, given that all indexes together have `match_count` matches.
    fn collect_findings(&self, py: Python, index: &Index, match_count: u64) -> PyResult<String> {
        to_json(&index.run_task(py, &self.filter_text, |index, options| {
            index.collect_filter_findings(self.request.filter.as_ref(), match_count, &options)
        })?)
    }

    /// Whether the request selects games by a query or a player.
    #[getter]
    fn has_filter(&self) -> bool {
        self.request.filter.is_some()
    }

    /// Merges the partial results of indexes with disjoint game ID ranges, and returns the response as JSON.
    fn merge_partials(&self, partials: &Bound<PyAny>) -> PyResult<String> {
        let mut merged = Part::empty(&self.request);
        for partial in partials.try_iter()? {
            merged.merge(from_json(partial?.extract()?)?, 0);
        }
        to_json(&merged.to_response(&self.request))
    }
}
