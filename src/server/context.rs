//! The environment of a request's task, and the encoding of its response within the server's limits.

use std::io::{self, Write};

use axum::{
    http::{StatusCode, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
};
use serde::Serialize;

use super::{
    config::Config,
    error::{ApiError, ApiResult},
};
use crate::{Error, Index, Options};

pub(super) const JSON_MEDIA_TYPE: &str = "application/json";
pub(super) const PGN_MEDIA_TYPE: &str = "application/x-chess-pgn";
pub(super) const TEXT_MEDIA_TYPE: &str = "text/plain";

/// The number of bytes of a response between two checks of the deadline and the cancellation flag.
const CHECK_INTERVAL_BYTES: usize = 4 << 10;

/// The index snapshot, the execution options and the limits for one task.
pub(super) struct TaskContext<'a> {
    pub index: &'a Index,
    pub options: Options,
    pub config: &'a Config,
}

impl TaskContext<'_> {
    /// Returns the bytes that `write` writes. Fails once they exceed `max_response_bytes` or the task is interrupted.
    fn encode_body(&self, write: impl FnOnce(&mut BoundedBody) -> ApiResult<()>) -> ApiResult<Vec<u8>> {
        let mut body = BoundedBody { context: self, bytes: Vec::new(), next_check_len: 0, error: None };
        let result = write(&mut body);
        body.error.map_or(result, Err).map(|()| body.bytes)
    }

    pub fn encode_json(&self, value: &impl Serialize) -> ApiResult {
        let body = self.encode_body(|body| {
            serde_json::to_writer(body, value).map_err(|cause| Error::Output(cause.into()).into())
        })?;
        Ok(([(CONTENT_TYPE, JSON_MEDIA_TYPE)], body).into_response())
    }

    pub fn encode_pgn(&self, write: impl FnOnce(&mut BoundedBody) -> ApiResult<()>) -> ApiResult<Response> {
        self.encode_text(PGN_MEDIA_TYPE, write)
    }

    pub fn encode_text(&self, media_type: &str, write: impl FnOnce(&mut BoundedBody) -> ApiResult<()>) -> ApiResult {
        Ok(([(CONTENT_TYPE, format!("{media_type}; charset=utf-8"))], self.encode_body(write)?).into_response())
    }
}

/// A response body under construction.
pub(super) struct BoundedBody<'a> {
    context: &'a TaskContext<'a>,
    bytes: Vec<u8>,
    /// The length above which the limits are checked again.
    next_check_len: usize,
    /// The cause of a failed write. Encoders do not preserve the type of an I/O error.
    error: Option<ApiError>,
}

impl BoundedBody<'_> {
    #[cold]
    fn check_limits(&mut self, new_len: usize) -> io::Result<()> {
        let max_bytes = self.context.config.max_response_bytes;
        let result = if new_len > max_bytes {
            let message = format!("the response exceeds {max_bytes} bytes");
            Err(ApiError::new(StatusCode::BAD_REQUEST, message).with_help(Some("request a lower `limit`")))
        } else {
            self.context.options.check_interrupted().map_err(ApiError::from)
        };
        self.next_check_len = (new_len + CHECK_INTERVAL_BYTES).min(max_bytes);
        result.map_err(|error| {
            self.error.get_or_insert(error);
            io::ErrorKind::Other.into()
        })
    }
}

impl Write for BoundedBody<'_> {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        let new_len = self.bytes.len() + bytes.len();
        if new_len > self.next_check_len {
            self.check_limits(new_len)?;
        }
        self.bytes.extend_from_slice(bytes);
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
