//! The syntax of remote inputs.

use std::fmt;

use xxhash_rust::xxh3::xxh3_64;

use crate::source::{Error, Result, aix::Level};

/// `lichess:USER`, `chesscom:USER`, `aix:YYYY-MM[:LEVEL]`, or an `http` or `https` URL.
///
/// Its `Display` and `Debug` forms are its name in an index, and have no credentials.
#[derive(Clone, PartialEq, Eq)]
pub struct RemoteInput(pub(super) Address);

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Address {
    /// A lowercase user name.
    Lichess(String),
    /// A lowercase user name.
    ChessCom(String),
    AixMonth {
        month: String,
        level: Level,
    },
    /// A percent-encoded URL without a fragment.
    Url(String),
}

impl RemoteInput {
    /// Parses `text`. Returns `None` unless it starts with the scheme of a remote input.
    pub fn parse(text: &str) -> Option<Result<RemoteInput>> {
        let (scheme, value) = text.split_once(':')?;
        let address = match scheme.to_ascii_lowercase().as_str() {
            "lichess" => parse_user_name(value).map(Address::Lichess),
            "chesscom" | "chess.com" => parse_user_name(value).map(Address::ChessCom),
            "aix" => parse_month(value),
            scheme @ ("http" | "https") => Ok(Address::Url(encode_url(scheme, value.strip_prefix("//")?))),
            _ => return None,
        };
        Some(address.map(RemoteInput).map_err(|cause| Error::new_unreadable(text, cause)))
    }
}

fn parse_user_name(name: &str) -> Result<String, &'static str> {
    let is_valid = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    is_valid.then(|| name.to_ascii_lowercase()).ok_or("expected a user name of letters, digits, `_` and `-`")
}

fn parse_month(text: &str) -> Result<Address, &'static str> {
    let (month, level) = text.split_once(':').unwrap_or((text, "low"));
    let is_valid = month.len() == "YYYY-MM".len() && format!("{month}-01").parse::<jiff::civil::Date>().is_ok();
    let level = Level::ALL.into_iter().find(|candidate| candidate.name().eq_ignore_ascii_case(level));
    match level.filter(|_| is_valid) {
        Some(level) => Ok(Address::AixMonth { month: month.into(), level }),
        None => Err("expected aix:YYYY-MM, optionally followed by :low, :medium or :high"),
    }
}

/// Removes the fragment, and percent-encodes the characters that a browser's address bar shows unencoded.
fn encode_url(scheme: &str, location: &str) -> String {
    let mut url = format!("{scheme}://");
    for byte in location.bytes().take_while(|&byte| byte != b'#') {
        if byte.is_ascii_graphic() && !b"\"<>`".contains(&byte) {
            url.push(byte.into());
        } else {
            url += &format!("%{byte:02X}");
        }
    }
    url
}

/// Returns `url` without its user information and its query, either of which can be a credential. A hash of the query
/// distinguishes the files of one path.
fn redact_url(url: &str) -> String {
    let (scheme, location) = url.split_once("://").unwrap_or(("", url));
    let (authority, target) = location.split_at(location.find(['/', '?']).unwrap_or(location.len()));
    let host = authority.rsplit('@').next().unwrap_or_default();
    // An unescaped `/` or `?` in a password ends the authority early, and leaves a part of the password as the port.
    let port = host.rsplit(']').next().and_then(|suffix| suffix.split_once(':')).map(|(_, port)| port);
    if port.is_some_and(|port| port.parse::<u16>().is_err()) {
        return format!("{scheme}://(invalid host)");
    }
    match target.split_once('?') {
        Some((path, query)) => format!("{scheme}://{host}{path} (query {:08x})", xxh3_64(query.as_bytes()) >> 32),
        None => format!("{scheme}://{host}{target}"),
    }
}

impl fmt::Display for RemoteInput {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Address::Lichess(user) => write!(formatter, "lichess:{user}"),
            Address::ChessCom(user) => write!(formatter, "chesscom:{user}"),
            // All levels have the same games.
            Address::AixMonth { month, .. } => write!(formatter, "aix:{month}"),
            Address::Url(url) => formatter.write_str(&redact_url(url)),
        }
    }
}

impl fmt::Debug for RemoteInput {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_canonical_and_have_no_credentials() {
        for (text, expected) in [
            ("Lichess:DrNykterstein", "lichess:drnykterstein"),
            ("chess.com:Hikaru", "chesscom:hikaru"),
            ("aix:2025-12:HIGH", "aix:2025-12"),
            ("HTTP://localhost/my games.pgn#top", "http://localhost/my%20games.pgn"),
            ("https://me:se@cret@[::1]:8/@/a.pgn", "https://[::1]:8/@/a.pgn"),
            ("https://me:se/cret@localhost/a.pgn", "https://(invalid host)"),
        ] {
            assert_eq!(RemoteInput::parse(text).unwrap().unwrap().to_string(), expected);
        }
        let [first, second] = ["secret1", "secret2"].map(|key| redact_url(&format!("http://localhost/a?key={key}")));
        assert!(first != second && first.starts_with("http://localhost/a (query ") && !first.contains("secret"));
    }

    #[test]
    fn invalid_addresses_are_rejected_and_paths_are_not_addresses() {
        for text in ["lichess:", "lichess:../a", "chesscom:a b", "aix:2025-13", "aix:2025-1", "aix:2025-12:max"] {
            assert!(RemoteInput::parse(text).unwrap().is_err(), "{text}");
        }
        for text in [r"C:\games.pgn", "games.pgn", "http:games.pgn", "a/lichess:b"] {
            assert!(RemoteInput::parse(text).is_none(), "{text}");
        }
    }
}
