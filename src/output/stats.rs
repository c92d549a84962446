//! Writes statistics in the tabular formats.

use std::io::{BufWriter, Write};

use super::{
    Format, Style,
    csv::CsvBuffer,
    format_count,
    grid::{EmptyColumns, Grid, format_cell, render_outcome_bar},
    rows::BUFFER_SIZE,
    sanitize_for_terminal, write_json,
};
use crate::{Cell, Error, Result, source::write_table, stats::Table};

/// Writes a table of statistics. `out` is buffered internally.
pub fn write_stats(table: &Table, format: Format, style: Style, out: impl Write + Send) -> Result<()> {
    table.check_shape()?;
    let mut out = BufWriter::with_capacity(BUFFER_SIZE, out);
    let names = table.columns.iter().map(|column| column.name.as_str());
    let result = match format {
        Format::Table => write_text_table(table, style, &mut out),
        Format::Jsonl => table.iter_objects().try_for_each(|object| write_json(&object, style, &mut out)),
        Format::Csv => {
            let mut records = CsvBuffer::new();
            records.write_header(names)?;
            for row in &table.rows {
                row.iter().try_for_each(|cell| records.write_cell(cell))?;
                records.end_record()?;
            }
            out.write_all(&style.sanitize_lines(records.into_bytes()?))
        }
        Format::Parquet => {
            write_table(names.zip(table.columns.iter().map(|column| column.kind)), &table.rows, &mut out)
        }
        Format::Ids | Format::Pgn | Format::PgnFromMatch | Format::PgnToMatch | Format::Epd => {
            return Err(Error::Request("statistics can be written as table, jsonl, csv or parquet".into()));
        }
    };
    result.and_then(|()| out.flush()).map_err(Error::Output)
}

/// Formats the match count with its unit, such as `3,771 games`.
pub(super) fn format_match_count(table: &Table) -> String {
    format_count(table.matches, if table.each { "moment" } else { "game" })
}

fn write_text_table(table: &Table, style: Style, out: &mut impl Write) -> std::io::Result<()> {
    let groups = match (table.key_count, format_count(table.group_count as u64, "group")) {
        (0, _) => String::new(),
        (_, groups) if table.rows.len() < table.group_count => {
            format!(" in {groups}, of which {} shown", table.rows.len())
        }
        (_, groups) => format!(" in {groups}"),
    };
    let side = match &table.player {
        _ if table.by_player => "each player's own side".into(),
        Some(player) => format!("the side of {}", sanitize_for_terminal(player)),
        None if table.flips => "White's side, with flipped matches turned over".into(),
        None => "White's side".into(),
    };
    writeln!(out, "{}{groups}; outcomes from {side}", format_match_count(table))?;
    // Durations are usually whole seconds, and then need no fractional digits.
    let has_fraction = |column_index: usize| {
        table.rows.iter().any(|row| row[column_index].as_f64().is_some_and(|value| value.fract() != 0.0))
    };
    let key_decimals: Vec<_> =
        (0..table.key_count).map(|column_index| if has_fraction(column_index) { 2 } else { 0 }).collect();
    let format_column = |(column_index, cell): (usize, &Cell)| match cell {
        Cell::Missing => if column_index < table.key_count { "null" } else { "-" }.into(),
        _ => format_cell(cell, table.columns[column_index].kind, key_decimals.get(column_index).copied().unwrap_or(3)),
    };
    let lines: Vec<Vec<String>> =
        table.rows.iter().map(|row| row.iter().enumerate().map(format_column).collect()).collect();
    let grid =
        Grid::new(table.columns.iter().map(|column| (column.name.clone(), column.kind)), &lines, EmptyColumns::Show);
    if !lines.is_empty() {
        writeln!(out, "\n{}", grid.format_header(style))?;
    }
    for (row, line) in table.rows.iter().zip(&lines) {
        let bar = render_outcome_bar(
            [1, 2, 3].map(|offset| row[table.key_count + offset].as_i64().unwrap_or(0) as u64),
            style,
        );
        writeln!(out, "{}{}{bar}", grid.format_line(line), if bar.is_empty() { "" } else { "  " })?;
    }
    Ok(())
}
