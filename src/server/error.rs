//! JSON error responses.

use axum::{
    Json,
    http::{StatusCode, header::RETRY_AFTER},
    response::{IntoResponse, Response},
};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{Error, Mistake};

pub(super) type ApiResult<T = Response> = Result<T, ApiError>;

/// The response to a failed request.
#[derive(Debug, Serialize, ToSchema)]
pub(super) struct ApiError {
    #[serde(skip)]
    status: StatusCode,
    /// The cause.
    error: String,
    /// The invalid parameter.
    #[serde(skip_serializing_if = "Option::is_none")]
    parameter: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    span: Option<Span>,
    /// A suggested fix.
    #[serde(skip_serializing_if = "Option::is_none")]
    help: Option<String>,
}

/// The byte range of an error in the UTF-8 of the parameter's value. `end` is exclusive.
#[derive(Debug, Serialize, ToSchema)]
struct Span {
    start: usize,
    end: usize,
}

impl ApiError {
    pub fn new(status: StatusCode, error: impl ToString) -> ApiError {
        ApiError { status, error: error.to_string(), parameter: None, span: None, help: None }
    }

    /// Creates a 400 error for an invalid value of `parameter`.
    pub fn invalid_parameter(parameter: &str, error: impl ToString) -> ApiError {
        ApiError { parameter: Some(parameter.into()), ..ApiError::new(StatusCode::BAD_REQUEST, error) }
    }

    fn invalid_expression(parameter: &str, Mistake { message, span, help }: Mistake) -> ApiError {
        let span = Some(Span { start: span.start, end: span.end });
        ApiError { span, help, ..ApiError::invalid_parameter(parameter, message) }
    }

    pub fn with_help(self, help: Option<&str>) -> ApiError {
        ApiError { help: help.map(String::from), ..self }
    }

    pub fn overloaded() -> ApiError {
        ApiError::new(StatusCode::SERVICE_UNAVAILABLE, "the server is overloaded; retry later")
    }
}

impl From<Error> for ApiError {
    fn from(error: Error) -> ApiError {
        match error {
            Error::InvalidExpression { parameter, mistake, .. } => ApiError::invalid_expression(parameter, *mistake),
            Error::InvalidParameter { parameter, message } => ApiError::invalid_parameter(parameter, message),
            Error::PlayerRequired(_) => {
                ApiError::new(StatusCode::BAD_REQUEST, error).with_help(Some("name the player with `as`"))
            }
            Error::TablebaseRequired(_) => {
                ApiError::new(StatusCode::BAD_REQUEST, error).with_help(Some("this server was started without them"))
            }
            Error::TooManyGroups(_) => ApiError::new(StatusCode::BAD_REQUEST, error),
            Error::Deadline => ApiError::new(StatusCode::GATEWAY_TIMEOUT, error),
            _ if error.is_invalid_request() => ApiError::new(StatusCode::BAD_REQUEST, error),
            _ => ApiError::new(StatusCode::INTERNAL_SERVER_ERROR, error),
        }
    }
}

/// Attaches the name of the request parameter to a [`Mistake`].
pub(super) trait WithParameter<T> {
    fn with_parameter(self, parameter: &str) -> ApiResult<T>;
}

impl<T, E: Into<Error>> WithParameter<T> for Result<T, E> {
    fn with_parameter(self, parameter: &str) -> ApiResult<T> {
        self.map_err(|error| match error.into() {
            Error::Query(mistake) => ApiError::invalid_expression(parameter, *mistake),
            error => error.into(),
        })
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let retry_after = (self.status == StatusCode::SERVICE_UNAVAILABLE).then_some([(RETRY_AFTER, "1")]);
        (self.status, retry_after, Json(self)).into_response()
    }
}
