//! Output formats and terminal styling.

use std::path::Path;

use anstyle::Ansi256Color;

pub(super) const BOLD: anstyle::Style = anstyle::Style::new().bold();
/// Pure black. Unlike the first 16 palette entries, it does not depend on the terminal's theme.
pub(super) const BLACK: Ansi256Color = Ansi256Color(16);
/// Pure white, likewise.
pub(super) const WHITE: Ansi256Color = Ansi256Color(231);

/// An output format for rows. Statistics support `Table`, `Jsonl`, `Csv` and `Parquet`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Format {
    /// For reading
    #[default]
    Table,
    /// The game's number, a tab and the ply
    Ids,
    /// A JSON object on each line
    Jsonl,
    /// The same columns, for spreadsheets
    Csv,
    /// Whole games, with a comment at the match
    Pgn,
    /// Games from the position where the match starts
    PgnFromMatch,
    /// Games up to the position where the match ends
    PgnToMatch,
    /// The position of each match
    Epd,
    /// Parquet; for games, an Aix file
    Parquet,
}

impl Format {
    /// Infers the format from the extension of `path`.
    pub fn from_path(path: &Path) -> Option<Format> {
        Some(match &path.extension()?.as_encoded_bytes().to_ascii_lowercase()[..] {
            b"txt" => Format::Table,
            b"ids" | b"tsv" => Format::Ids,
            b"jsonl" | b"ndjson" => Format::Jsonl,
            b"csv" => Format::Csv,
            b"epd" => Format::Epd,
            b"pgn" => Format::Pgn,
            b"parquet" | b"parq" | b"pq" => Format::Parquet,
            _ => return None,
        })
    }
}

/// The properties of the output destination. The default describes a file or a pipe.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Style {
    /// Whether the destination is a terminal, in which case control characters are sanitized in every format.
    pub terminal: bool,
    /// Whether to use ANSI colours.
    pub color: bool,
}

impl Style {
    /// Applies [`sanitize_for_terminal`](super::sanitize_for_terminal) to each line if the destination is a terminal.
    pub(crate) fn sanitize_lines(self, lines: Vec<u8>) -> Vec<u8> {
        if !self.terminal {
            return lines;
        }
        Vec::from_iter(String::from_utf8_lossy(&lines).split('\n').map(super::sanitize_for_terminal))
            .join("\n")
            .into_bytes()
    }

    /// Wraps `text` in the escape sequences of `ansi_style`, if `color` is set.
    pub(super) fn apply_ansi(self, ansi_style: anstyle::Style, text: &str) -> String {
        if self.color && !text.is_empty() { format!("{ansi_style}{text}{ansi_style:#}") } else { text.into() }
    }
}
