//! Sends one HTTP request. Only this file depends on the Cargo feature `remote`.

use super::message::{Failure, Request, Response};

/// A connection pool.
pub(super) struct Transport(#[cfg(feature = "remote")] ureq::Agent);

#[cfg(feature = "remote")]
impl Transport {
    pub fn new() -> Transport {
        use ureq::tls::{RootCerts, TlsConfig};

        const TIMEOUT: Option<std::time::Duration> = Some(std::time::Duration::from_mins(1));
        let contact = super::message::read_variable("AIXQ_CONTACT").map(|contact| format!("; contact: {contact}"));
        let user_agent =
            format!("aixq/{} (chess game search engine{})", env!("CARGO_PKG_VERSION"), contact.unwrap_or_default());
        #[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds much faster than aws-lc")]
        let provider = rustls::crypto::ring::default_provider();
        let tls_config = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(provider.into());
        let config = ureq::Agent::config_builder()
            .tls_config(tls_config.build())
            .user_agent(user_agent)
            .http_status_as_error(false)
            // The alternative, `SameHost`, would send a token to any port of the host.
            .redirect_auth_headers(ureq::config::RedirectAuthHeaders::Never)
            .timeout_connect(TIMEOUT)
            .timeout_per_read(TIMEOUT);
        Transport(config.build().into())
    }

    pub fn send(&self, request: &Request) -> Result<Response, Failure> {
        let builder = ureq::http::Request::builder().uri(&request.url);
        let builder = request.headers.iter().fold(builder, |builder, (name, value)| builder.header(*name, value));
        let result = match &request.body {
            Some(body) => builder.method("POST").body(body.as_str()).map(|request| self.0.run(request)),
            None => builder.body(()).map(|request| self.0.run(request)),
        };
        let (head, body) = result.map_err(ureq::Error::from).flatten().map_err(convert_error)?.into_parts();
        let headers =
            head.headers.iter().filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.into())));
        Ok(Response {
            status: head.status.as_u16(),
            reason: head.status.canonical_reason().unwrap_or_default(),
            headers: headers.collect(),
            body: Box::new(body.into_reader()),
        })
    }
}

#[cfg(feature = "remote")]
fn convert_error(error: ureq::Error) -> Failure {
    use ureq::Error::*;
    match error {
        Io(cause) => Failure::Transient(format!("the connection failed ({cause})")),
        Timeout(_) | HostNotFound | ConnectionFailed => Failure::Transient(format!("the connection failed ({error})")),
        // The messages of these two can quote a URL.
        BadUri(_) => Failure::Permanent("the URL, or the target of a redirect, is invalid".into()),
        Protocol(_) => Failure::Permanent("the server's reply is not valid HTTP".into()),
        error => Failure::Permanent(error.to_string()),
    }
}

#[cfg(not(feature = "remote"))]
impl Transport {
    pub fn new() -> Transport {
        Transport()
    }

    pub fn send(&self, _request: &Request) -> Result<Response, Failure> {
        Err(Failure::Permanent("aixq was built without the Cargo feature `remote`".into()))
    }
}
