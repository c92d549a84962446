//! Response formatting. The line layout matches Scoutfish's.

use std::{fmt::NumBuffer, time::Duration};

use serde_json::Value;

use super::database::BuildSummary;
use crate::{Error, Result, Rows};

const MATCH_SEPARATOR: &str = ", ";

pub(super) fn format_uci_response(thread_count: usize) -> String {
    let version = env!("CARGO_PKG_VERSION");
    format!("id name aixq {version}\n\noption name Threads type spin default {thread_count} min 1 max 128\nuciok\n")
}

/// Formats the response to a failed command. The object has only an `error` field, so a client cannot misread it as an
/// empty result.
pub fn format_error_response(error: &Error) -> String {
    let message = match error {
        Error::Query(mistake) => {
            [&mistake.message].into_iter().chain(&mistake.help).cloned().collect::<Vec<_>>().join("; ")
        }
        error => error.to_string(),
    };
    // Scoutfish's wrapper truncates the response to `make` at its second `{`, so that character is escaped.
    format!("{{\n    \"error\": {}\n}}\n", Value::from(message).to_string().replace('{', "\\u007b"))
}

/// Rounds up to at least 1 ms, so that the result is a valid divisor for rates.
fn round_up_to_millis(elapsed: Duration) -> u64 {
    elapsed.as_millis() as u64 + 1
}

pub(super) fn format_make_response(
    BuildSummary { database, pgn_bytes, info }: &BuildSummary,
    elapsed: Duration,
) -> String {
    let elapsed_ms = round_up_to_millis(elapsed);
    let skipped_count = info.sources.iter().map(|source| source.skipped_count).sum::<u64>();
    let fields: [(&str, Value); 9] = [
        ("Games", info.game_count.into()),
        ("Moves", info.ply_count.into()),
        ("Incorrect moves", skipped_count.into()),
        ("Games/second", (1000 * info.game_count / elapsed_ms).into()),
        ("Moves/second", (1000 * info.ply_count / elapsed_ms).into()),
        ("MBytes/second", ((pgn_bytes / elapsed_ms) as f64 / 1000.0).into()),
        ("DB file", database.to_string_lossy().into()),
        ("DB file size", info.byte_count.into()),
        ("Processing time (ms)", elapsed_ms.into()),
    ];
    format!("{{\n{}\n}}\n", fields.map(|(name, value)| format!("    \"{name}\": {value}")).join(",\n"))
}

/// Formats `rows` as elements of the `matches` array, each preceded by `MATCH_SEPARATOR`. A game without a PGN offset
/// has a null `ofs` and a `game` field with its ID.
pub(super) fn format_matches(rows: &Rows, base_offset: u64) -> Result<String> {
    let mut text = String::with_capacity(56 * rows.len());
    let mut digits = NumBuffer::new();
    for row in rows.iter() {
        text.extend([MATCH_SEPARATOR, "\n        { \"ofs\": "]);
        match row.pgn_offset()? {
            Some(pgn_offset) => text.push_str(pgn_offset.saturating_add(base_offset).format_into(&mut digits)),
            None => text.extend(["null, \"game\": ", row.game().format_into(&mut digits)]),
        }
        for (step_index, &ply) in row.plies().iter().enumerate() {
            text.extend([if step_index == 0 { ", \"ply\": [" } else { ", " }, u64::from(ply).format_into(&mut digits)]);
        }
        text.push_str("] }");
    }
    Ok(text)
}

pub(super) fn format_scout_response(ply_count: u64, match_count: usize, matches: &str, elapsed: Duration) -> String {
    let elapsed_ms = round_up_to_millis(elapsed);
    let matches = matches.strip_prefix(MATCH_SEPARATOR).unwrap_or_default();
    let plies_per_second = ply_count.saturating_mul(1000) / elapsed_ms;
    format!(
        "{{\n    \"moves\": {ply_count},\n    \"match count\": {match_count},\n    \"moves/second\": {plies_per_second},\n    \
         \"processing time (ms)\": {elapsed_ms},\n    \"matches\":\n    [{matches}\n    ]\n}}\n"
    )
}
