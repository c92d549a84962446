//! The web page, whose files are embedded in the binary.

use axum::{
    Router,
    http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE},
    routing::get,
};
use rust_embed::Embed;

/// The Content Security Policy, which forbids external resources and framing. `data:` is for the piece images in a
/// style sheet. The hash is that of the only style attribute that chessground sets, `color-scheme:light only`.
const CSP: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; \
    style-src-attr 'unsafe-hashes' 'sha256-SyXRxMCl6H7Kgy9uTmu1UZqVBsRmMBF4sHRiTO3FQc0='; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

#[derive(Embed)]
#[folder = "web"]
#[include = "index.html"]
#[include = "icon.svg"]
#[include = "css/*.css"]
#[include = "js/*.js"]
#[include = "vendor/*.css"]
#[include = "vendor/*.js"]
struct WebFiles;

fn get_url_path(file_path: &str) -> &str {
    if file_path == "index.html" { "" } else { file_path }
}

pub(super) fn build_routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    let files = WebFiles::iter().filter_map(|file_path| Some((WebFiles::get(&file_path)?, file_path)));
    files.fold(Router::new(), |router, (file, file_path)| {
        let content_type = [(CONTENT_TYPE, format!("{}; charset=utf-8", file.metadata.mimetype()))];
        let policies = [(CONTENT_SECURITY_POLICY, CSP), (CACHE_CONTROL, "no-cache")];
        router.route(&format!("/{}", get_url_path(&file_path)), get((content_type, policies, file.data)))
    })
}
