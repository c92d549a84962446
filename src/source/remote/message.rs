//! HTTP requests and responses, independent of the client library.

use std::io::{BufReader, Read};

use serde::de::DeserializeOwned;

/// The size limit of a JSON document.
pub(super) const MAX_JSON_BYTES: u64 = 256 << 20;

/// A `GET` request, or a `POST` request if it has a body. It is not `Debug`, because it can have credentials.
#[derive(Clone)]
#[cfg_attr(not(feature = "remote"), expect(dead_code))]
pub(super) struct Request {
    pub url: String,
    pub headers: Vec<(&'static str, String)>,
    pub body: Option<String>,
}

impl Request {
    pub fn new(url: String) -> Request {
        Request { url, headers: Vec::new(), body: None }
    }

    /// Creates a request for `target` on a service. The environment variable `url_variable` overrides `default_url`.
    pub fn for_service(url_variable: &str, default_url: &str, target: &str) -> Request {
        let base_url = read_variable(url_variable).unwrap_or_else(|| default_url.into());
        Request::new(format!("{}{target}", base_url.trim_end_matches('/')))
    }

    pub fn with_header(mut self, name: &'static str, value: impl Into<String>) -> Request {
        self.headers.push((name, value.into()));
        self
    }

    /// Adds the bearer token in the environment variable `token_variable`, if it is set.
    pub fn with_token(mut self, token_variable: &str) -> Request {
        self.headers.extend(read_variable(token_variable).map(|token| ("authorization", format!("Bearer {token}"))));
        self
    }
}

/// Returns the trimmed value of an environment variable, unless it is empty.
pub(super) fn read_variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// The response after all redirects.
pub(super) struct Response {
    pub status: u16,
    /// The reason phrase that the standard defines for `status`.
    pub reason: &'static str,
    /// Lowercase names with their values.
    pub headers: Vec<(String, String)>,
    /// Fails if the connection ends before the announced end of the body.
    pub body: Box<dyn Read + Send>,
}

impl Response {
    pub fn get_header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(candidate, _)| candidate == name).map(|(_, value)| value.as_str())
    }

    /// Fails unless the status is 200 or 206.
    pub fn require_success(self) -> Result<Response, Failure> {
        match self.status {
            200 | 206 => Ok(self),
            404 => Err(Failure::NotFound),
            _ => Err(Failure::Permanent(self.describe_status())),
        }
    }

    /// Parses the body of a successful response.
    pub fn read_json<T: DeserializeOwned>(self) -> Result<T, Failure> {
        let body = self.require_success()?.body.take(MAX_JSON_BYTES);
        Ok(serde_json::from_reader(BufReader::new(body))?)
    }

    pub fn describe_status(&self) -> String {
        format!("the server replied {} {}", self.status, self.reason).trim_end().into()
    }
}

/// A failed request. No message has a URL, which could contain credentials.
#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    /// A retry can succeed.
    #[error("{0}")]
    Transient(String),
    #[error("{0}")]
    Permanent(String),
    #[error("the server replied 404 Not Found")]
    NotFound,
}

impl Failure {
    /// Creates the failure for an error while reading a body.
    pub fn from_body_error(cause: impl std::fmt::Display) -> Failure {
        Failure::Transient(format!("the connection was interrupted ({cause})"))
    }
}

impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Failure {
        if error.is_io() || error.is_eof() {
            Failure::from_body_error(error)
        } else {
            Failure::Permanent(format!("the server's reply is not the expected JSON ({error})"))
        }
    }
}
