//! Writes puzzles as PGN, EPD, Lichess's CSV or JSON lines.

use std::io::Write;

use super::puzzle::{CSV_COLUMNS, Puzzle};
use crate::{
    Error, Result,
    output::{Format, Style},
};

/// Writes each puzzle at once, without buffering.
pub struct PuzzleWriter<W> {
    output: W,
    format: Format,
    style: Style,
    /// The text before the first puzzle. It is deferred so that a rejected search writes nothing.
    header: Vec<u8>,
    omitted_count: u64,
}

fn encode_csv_record(fields: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(fields).map_err(|cause| Error::Output(cause.into()))?;
    writer.into_inner().map_err(|cause| Error::Output(cause.into_error()))
}

impl<W: Write> PuzzleWriter<W> {
    /// Fails unless `format` is `Pgn`, `Epd`, `Csv` or `Jsonl`.
    pub fn new(output: W, format: Format, style: Style) -> Result<PuzzleWriter<W>> {
        let header = match format {
            Format::Csv => encode_csv_record(CSV_COLUMNS)?,
            Format::Pgn | Format::Epd | Format::Jsonl => Vec::new(),
            _ => return Err(Error::Request("puzzles can be written only as PGN, EPD, CSV or JSON lines".into())),
        };
        Ok(PuzzleWriter { output, format, style, header, omitted_count: 0 })
    }

    /// Writes `puzzle`. CSV omits a puzzle at the start of a game, because a record starts with the opponent's move.
    pub fn write_puzzle(&mut self, puzzle: &Puzzle) -> Result<()> {
        let text = match self.format {
            Format::Pgn => puzzle.encode_pgn(),
            Format::Epd => format!("{}\n", puzzle.format_epd()).into(),
            Format::Csv => puzzle.to_csv_record().map(encode_csv_record).transpose()?.unwrap_or_default(),
            _ => format!("{}\n", serde_json::json!(puzzle)).into(),
        };
        self.omitted_count += u64::from(text.is_empty());
        let text = [std::mem::take(&mut self.header), self.style.sanitize_lines(text)].concat();
        self.output.write_all(&text).map_err(Error::Output)
    }

    /// Flushes the output, and returns the number of puzzles that were omitted.
    pub fn finish(mut self) -> Result<u64> {
        self.output.write_all(&self.header).and_then(|()| self.output.flush()).map_err(Error::Output)?;
        Ok(self.omitted_count)
    }
}
