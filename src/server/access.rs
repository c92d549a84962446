//! Validation of the `Host` and `Origin` headers, and CORS.
//!
//! Any site that a user visits can make the browser send requests to loopback: cross-origin, or under its own `Host` by
//! DNS rebinding.

use std::{net::IpAddr, sync::Arc};

use axum::{
    extract::{Request, State},
    http::{HeaderMap, HeaderValue, Method, StatusCode, header::*, uri::Authority},
    middleware::Next,
    response::{IntoResponse, Response},
};

use super::{config::Config, error::ApiError};

pub(super) struct AccessPolicy {
    config: Config,
    /// Whether any IP address is accepted as the `Host`. An IP literal is not subject to DNS rebinding.
    allow_any_ip: bool,
}

fn is_in_allowlist(allowlist: &[String], value: &str) -> bool {
    allowlist.iter().any(|allowed| allowed == "*" || allowed.trim_end_matches('/').eq_ignore_ascii_case(value))
}

impl AccessPolicy {
    pub fn new(config: &Config) -> AccessPolicy {
        AccessPolicy { config: config.clone(), allow_any_ip: false }
    }

    pub fn allow_any_ip(self, allow_any_ip: bool) -> AccessPolicy {
        AccessPolicy { allow_any_ip, ..self }
    }

    fn is_host_allowed(&self, host: &str) -> bool {
        let Ok(authority) = host.parse::<Authority>() else { return false };
        let name = authority.host();
        let address = name.trim_matches(['[', ']']).parse::<IpAddr>();
        address.is_ok_and(|address| self.allow_any_ip || address.is_loopback())
            || name.eq_ignore_ascii_case("localhost")
            || is_in_allowlist(&self.config.hosts, name)
            || is_in_allowlist(&self.config.hosts, host)
    }

    fn check_headers(&self, headers: &HeaderMap) -> Result<(), ApiError> {
        let get_header = |name| headers.get(name).map(|value| String::from_utf8_lossy(value.as_bytes()));
        let reject = |cause: String, help| Err(ApiError::new(StatusCode::FORBIDDEN, cause).with_help(help));
        let host = get_header("host").unwrap_or_default();
        if !self.is_host_allowed(&host) {
            return reject(format!("host `{host}` is not allowed"), self.config.host_help);
        }
        let fetch_site = get_header("sec-fetch-site");
        let cross_origin = match get_header("origin") {
            // Behind a proxy that rewrites `Host`, only `Sec-Fetch-Site` identifies a same-origin request.
            Some(_) if fetch_site.as_deref() == Some("same-origin") => None,
            Some(origin) => Some(origin)
                .filter(|origin| origin.split_once("://").is_none_or(|(_, origin_host)| origin_host != host)),
            // Cross-site image and frame requests have no `Origin`. Top-level navigation is allowed.
            None => fetch_site.filter(|fetch_site| {
                fetch_site.ends_with("-site") && get_header("sec-fetch-dest").as_deref() != Some("document")
            }),
        };
        match cross_origin.filter(|origin| !is_in_allowlist(&self.config.origins, origin)) {
            Some(origin) => reject(format!("origin `{origin}` is not allowed"), self.config.origin_help),
            None => Ok(()),
        }
    }
}

pub(super) async fn enforce_access_policy(
    State(access): State<Arc<AccessPolicy>>,
    request: Request,
    next: Next,
) -> Response {
    if let Err(error) = access.check_headers(request.headers()) {
        return error.into_response();
    }
    let origin = request.headers().get(ORIGIN).cloned();
    let mut response = if request.method() == Method::OPTIONS {
        // Lichess clients send `Authorization` and `X-Requested-With`. Both are allowed and ignored.
        let allowed = [
            (ACCESS_CONTROL_ALLOW_METHODS, "GET, POST"),
            (ACCESS_CONTROL_ALLOW_HEADERS, "*, authorization"),
            (ACCESS_CONTROL_MAX_AGE, "3600"),
        ];
        (StatusCode::NO_CONTENT, allowed).into_response()
    } else {
        next.run(request).await
    };
    let headers = response.headers_mut();
    headers.insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.insert(VARY, HeaderValue::from_static("origin"));
    if let Some(origin) = origin {
        headers.insert(ACCESS_CONTROL_ALLOW_ORIGIN, origin);
        headers.insert(ACCESS_CONTROL_EXPOSE_HEADERS, HeaderValue::from_static("*"));
    }
    response
}
