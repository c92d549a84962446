//! Typed request parameters, from the query string of a GET or the JSON body of a POST.

use std::{collections::HashMap, fmt::Display, time::Duration};

use axum::{
    body::Bytes,
    extract::{FromRequest, FromRequestParts, Request},
    http::{Method, StatusCode, Uri, request::Parts},
};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value, value::RawValue};

use super::{
    config::{MAX_BODY_BYTES, MAX_TEXT_BYTES},
    error::{ApiError, ApiResult},
};

/// The maximum number of values of a repeatable parameter.
const MAX_REPEATED_VALUES: usize = 16;

/// The timeout for reading the request headers, and separately for reading the body.
pub(super) const READ_TIMEOUT: Duration = Duration::from_secs(30);

/// Parameters from the query string.
pub(super) struct QueryParams<T>(pub T);

impl<S: Sync, T: DeserializeOwned> FromRequestParts<S> for QueryParams<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> ApiResult<QueryParams<T>> {
        parse_query_string(&parts.uri).map(QueryParams)
    }
}

fn parse_query_string<T: DeserializeOwned>(uri: &Uri) -> ApiResult<T> {
    // HTML forms also submit empty fields, which are treated as absent.
    let is_non_empty = |pair: &&str| pair.split_once('=').is_none_or(|(_, value)| !value.is_empty());
    let query_string = uri.query().unwrap_or("").split('&').filter(is_non_empty).collect::<Vec<_>>().join("&");
    let pairs: Vec<(String, String)> = serde_html_form::from_str(&query_string)
        .map_err(|error| ApiError::new(StatusCode::BAD_REQUEST, format!("invalid query string: {error}")))?;
    let mut value_counts = HashMap::new();
    for (name, _) in &pairs {
        check_value_count(name, *value_counts.entry(name).and_modify(|count| *count += 1).or_insert(1))?;
    }
    let form = serde_html_form::Deserializer::from_bytes(query_string.as_bytes());
    serde_path_to_error::deserialize(form).map_err(convert_deserialize_error)
}

/// Parameters from the query string of a GET, or from the JSON body of a POST.
pub(super) struct Params<T>(pub T);

impl<S: Sync, T: DeserializeOwned> FromRequest<S> for Params<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &S) -> ApiResult<Params<T>> {
        if request.method() != Method::POST {
            return parse_query_string(request.uri()).map(Params);
        }
        let body = tokio::time::timeout(READ_TIMEOUT, Bytes::from_request(request, &()))
            .await
            .map_err(|_| ApiError::new(StatusCode::REQUEST_TIMEOUT, "timed out reading the request body"))?
            .map_err(|rejection| match rejection.status() {
                StatusCode::PAYLOAD_TOO_LARGE => make_size_error(),
                status => ApiError::new(status, rejection.body_text()),
            })?;
        if body.len() > MAX_BODY_BYTES && !is_within_limit_apart_from_texts(&body) {
            return Err(make_size_error());
        }
        let json: Map<String, Value> = serde_json::from_slice(&body).map_err(|error| {
            ApiError::new(StatusCode::BAD_REQUEST, format!("the request body is not a JSON object: {error}"))
        })?;
        json.iter().try_for_each(|(name, value)| check_value_count(name, value.as_array().map_or(1, Vec::len)))?;
        serde_path_to_error::deserialize(json).map(Params).map_err(convert_deserialize_error)
    }
}

fn make_size_error() -> ApiError {
    let message = format!("the request body exceeds {MAX_BODY_BYTES} bytes");
    let help = format!("only a repertoire and `positions` may add to that, up to {MAX_TEXT_BYTES} bytes");
    ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, message).with_help(Some(&help))
}

/// Whether `body` is a JSON object that has at most [`MAX_BODY_BYTES`] besides its repertoire and its position sets.
fn is_within_limit_apart_from_texts(body: &[u8]) -> bool {
    #[derive(Deserialize)]
    struct Texts<'a> {
        #[serde(borrow)]
        pgn: Option<&'a RawValue>,
        positions: Option<&'a RawValue>,
    }
    serde_json::from_slice(body).is_ok_and(|Texts { pgn, positions }| {
        let text_bytes: usize = [pgn, positions].into_iter().flatten().map(|text| text.get().len()).sum();
        body.len() - text_bytes <= MAX_BODY_BYTES
    })
}

fn convert_deserialize_error(error: serde_path_to_error::Error<impl Display>) -> ApiError {
    match error.path().iter().next() {
        Some(parameter) => ApiError::invalid_parameter(&parameter.to_string(), &error),
        None => ApiError::new(StatusCode::BAD_REQUEST, error),
    }
}

fn check_value_count(parameter: &str, value_count: usize) -> ApiResult<()> {
    if value_count > MAX_REPEATED_VALUES {
        let message = format!("`{parameter}` accepts at most {MAX_REPEATED_VALUES} values");
        return Err(ApiError::invalid_parameter(parameter, message));
    }
    Ok(())
}

/// Validates the `limit` in `parameter`, or applies `default_limit`. A value above `max_limit` is rejected instead of
/// clamped, because a silently truncated result would look complete.
pub(super) fn resolve_limit(parameter: &str, limit: Option<u64>, default_limit: u64, max_limit: u64) -> ApiResult<u64> {
    match limit {
        Some(limit) if limit > max_limit => {
            let message = format!("`{parameter}` is {limit}, but the maximum is {max_limit}");
            Err(ApiError::invalid_parameter(parameter, message))
        }
        _ => Ok(limit.unwrap_or(default_limit.min(max_limit))),
    }
}
