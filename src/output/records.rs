//! Writes typed rows with fixed columns in the tabular formats.

use std::io::{BufWriter, Write};

use serde::Serialize;

use super::{
    Format, Style,
    csv::CsvBuffer,
    grid::{EmptyColumns, Grid, format_cell},
    rows::BUFFER_SIZE,
    write_json,
};
use crate::{Cell, CellKind, Error, Result, source::write_table};

/// The columns of a report.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct RecordSchema {
    /// The name and the type of each column.
    pub columns: &'static [(&'static str, CellKind)],
    /// The columns that the text table omits.
    pub hidden_columns: &'static [&'static str],
}

/// A row of a report. Its JSON is one line of the JSON lines format.
pub trait Record: Serialize {
    /// Returns a cell for each column of the report's [`RecordSchema`].
    fn to_cells(&self) -> Vec<Cell<'static>>;
}

impl<R: Record> Record for &R {
    fn to_cells(&self) -> Vec<Cell<'static>> {
        R::to_cells(self)
    }
}

/// Writes `records` as a table, JSON lines, CSV or Parquet. JSON lines and CSV are streamed.
pub fn write_records(
    schema: RecordSchema,
    records: impl IntoIterator<Item = Result<impl Record>>,
    format: Format,
    style: Style,
    out: impl Write + Send,
) -> Result<()> {
    let mut out = BufWriter::with_capacity(BUFFER_SIZE, out);
    let mut records = records.into_iter();
    let mut collect_rows = || {
        let rows = records.by_ref().map(|record| Ok(record?.to_cells())).collect::<Result<Vec<_>>>()?;
        match rows.iter().all(|row| row.len() == schema.columns.len()) {
            true => Ok(rows),
            false => Err(Error::Request("a record does not have one cell for each column of `schema`".into())),
        }
    };
    match format {
        Format::Table => write_text_table(schema, &collect_rows()?, style, &mut out).map_err(Error::Output)?,
        Format::Parquet => {
            write_table(schema.columns.iter().copied(), &collect_rows()?, &mut out).map_err(Error::Output)?
        }
        Format::Jsonl => records.try_for_each(|record| write_json(&record?, style, &mut out).map_err(Error::Output))?,
        Format::Csv => write_csv(schema, records, style, &mut out)?,
        _ => return Err(Error::Request("this report can be written as table, jsonl, csv or parquet".into())),
    }
    out.flush().map_err(Error::Output)
}

fn write_csv(
    schema: RecordSchema,
    records: impl Iterator<Item = Result<impl Record>>,
    style: Style,
    out: &mut impl Write,
) -> Result<()> {
    let mut write_buffer =
        |buffer: CsvBuffer| out.write_all(&style.sanitize_lines(buffer.into_bytes()?)).map_err(Error::Output);
    let mut buffer = CsvBuffer::new();
    buffer.write_header(schema.columns.iter().map(|&(name, _)| name))?;
    for record in records {
        record?.to_cells().iter().try_for_each(|cell| buffer.write_cell(cell))?;
        buffer.end_record()?;
        if buffer.flushed_len() >= BUFFER_SIZE {
            write_buffer(std::mem::replace(&mut buffer, CsvBuffer::new()))?;
        }
    }
    write_buffer(buffer)
}

fn write_text_table(
    schema: RecordSchema,
    rows: &[Vec<Cell>],
    style: Style,
    out: &mut impl Write,
) -> std::io::Result<()> {
    let format_column = |(cell, &(name, kind)): (&Cell, &(&str, CellKind))| match cell {
        _ if schema.hidden_columns.contains(&name) => String::new(),
        Cell::Missing => String::new(),
        _ => format_cell(cell, kind, 3),
    };
    let lines: Vec<Vec<String>> =
        rows.iter().map(|row| row.iter().zip(schema.columns).map(format_column).collect()).collect();
    if lines.is_empty() {
        return writeln!(out, "no rows");
    }
    let grid = Grid::new(schema.columns.iter().map(|&(name, kind)| (name.into(), kind)), &lines, EmptyColumns::Hide);
    writeln!(out, "{}", grid.format_header(style))?;
    lines.iter().try_for_each(|line| writeln!(out, "{}", grid.format_line(line)))
}
