//! Conversion of library errors to Python exceptions, and the JSON that crosses the boundary.

use aixq::Mistake;
use pyo3::{import_exception, prelude::*};
use serde::{Serialize, de::DeserializeOwned};

import_exception!(aixq._errors, Error);
import_exception!(aixq._errors, QueryError);
import_exception!(aixq._errors, SkippedGamesWarning);

/// Converts `error` to an exception. `query` is the source text that the span of a [`Mistake`] refers to.
pub fn to_py_error(error: impl Into<aixq::Error>, query: &str) -> PyErr {
    match error.into() {
        aixq::Error::Query(mistake) => to_query_error(&mistake, query),
        aixq::Error::InvalidExpression { text, mistake, .. } => to_query_error(&mistake, &text),
        error => {
            let message = get_hint(&error).map_or_else(|| error.to_string(), |hint| format!("{error}; {hint}"));
            if error.is_invalid_request() { QueryError::new_err(message) } else { Error::new_err(message) }
        }
    }
}

/// Converts an error that refers to no query text, or that contains its own.
pub fn convert_error(error: aixq::Error) -> PyErr {
    to_py_error(error, "")
}

fn to_query_error(mistake: &Mistake, text: &str) -> PyErr {
    let to_char_offset = |byte_offset| text[..text.floor_char_boundary(byte_offset)].chars().count();
    let span = (to_char_offset(mistake.span.start), to_char_offset(mistake.span.end));
    QueryError::new_err((mistake.render(text), text.to_owned(), span))
}

/// Returns the function or argument that resolves `error`.
fn get_hint(error: &aixq::Error) -> Option<&'static str> {
    Some(match error {
        aixq::Error::NoIndex(_) => "`aixq.index` builds one",
        aixq::Error::NotAnIndex(_) => "choose another `output`",
        aixq::Error::SourceChanged(_) => "`replace=True` removes them, and `keep_both=True` keeps them",
        aixq::Error::FilterChanged { .. } => {
            "repeat that, or pass `replace=True` to remove its old games or `keep_both=True` to keep them"
        }
        aixq::Error::DedupeLimitExceeded(_) => "increase `memory`",
        aixq::Error::TablebaseRequired(_) => "name their directory with `syzygy` in `open`",
        aixq::Error::PlayerRequired(_) => "name the player with `player`",
        _ => return None,
    })
}

pub fn to_generic_error(error: impl ToString) -> PyErr {
    Error::new_err(error.to_string())
}

/// Deserializes the JSON of a call's arguments. An argument with the wrong type or range raises `QueryError`.
pub fn deserialize_arguments<T: DeserializeOwned>(json: &str) -> PyResult<T> {
    let arguments: serde_json::Value =
        serde_json::from_str(json).map_err(|cause| QueryError::new_err(format!("invalid argument: {cause}")))?;
    serde_path_to_error::deserialize(arguments).map_err(|error| {
        let path = error.path().to_string();
        let name = match &*path {
            "q" => "query",
            "as" => "player",
            "fen" => "position",
            name => name,
        };
        QueryError::new_err(format!("invalid `{name}`: {}", error.inner()))
    })
}

pub fn to_json(value: &impl Serialize) -> PyResult<String> {
    serde_json::to_string(value).map_err(to_generic_error)
}

pub fn from_json<T: DeserializeOwned>(text: &str) -> PyResult<T> {
    serde_json::from_str(text).map_err(to_generic_error)
}
