//! Notes on a result. Each index yields its findings, and the merged findings yield the notes.

use aixq::Findings;
use pyo3::prelude::*;

use crate::errors::{from_json, to_json};

/// Merges the findings of one request on several indexes, and returns the notes as JSON.
#[pyfunction]
pub fn build_notes(findings: Vec<String>) -> PyResult<String> {
    let mut findings = findings.iter().map(|json| from_json::<Findings>(json));
    let mut merged = findings.next().transpose()?.unwrap_or_default();
    findings.try_for_each(|other| other.map(|other| merged.merge(other)))?;
    to_json(&merged.into_notes())
}
