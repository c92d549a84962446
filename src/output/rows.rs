//! Writes the rows of a search in any format. Each chunk is encoded on the worker thread that produced it.

mod cursor;

use std::{
    io::{BufWriter, Write},
    ops::{ControlFlow, Range},
};

use super::{Format, Style, csv::CsvBuffer, ids::encode_ids, row_table::write_row_table};
use crate::{
    Cell, CellKind, Column, Error, Key, Projection, Result, Row, Rows, Search,
    game::Game,
    source::{AixRows, AixWriter, Columns, Level, OmittedData, write_pgn},
};
use cursor::RowCursor;

/// The default capacity of a Linux pipe, in bytes.
pub(super) const BUFFER_SIZE: usize = 1 << 16;

/// The result of [`write_rows`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct WriteSummary {
    /// The number of rows.
    pub row_count: u64,
    /// The data that the Parquet format could not represent.
    pub omitted: OmittedData,
}

/// Runs `search` and writes its rows. `out` is buffered internally.
///
/// ```
/// use aixq::output::{Format, Style, write_rows};
///
/// let index = aixq::Index::open("sample/classics.parquet")?;
/// let query = "start".parse()?;
/// let mut text = Vec::new();
/// write_rows(&index.search(&query).limit(2), Format::Ids, Style::default(), &mut text)?;
/// assert_eq!(text, b"0\t0\n1\t0\n");
/// # Ok::<(), aixq::Error>(())
/// ```
pub fn write_rows(search: &Search, format: Format, style: Style, out: impl Write + Send) -> Result<WriteSummary> {
    let out = &mut BufWriter::with_capacity(BUFFER_SIZE, out);
    let project = |projection| search.clone().with_projection(projection);
    let ids_only = Projection { plies: false, headers: false, series: false };
    let headers = Projection { headers: true, ..ids_only };
    let all_columns = Projection { plies: true, ..headers };
    let whole_games = Projection { series: true, ..headers };
    let mut omitted = OmittedData::default();
    let row_count = match format {
        Format::Table => write_row_table(&project(headers), style, out)?,
        Format::Ids => {
            write_text(&project(ids_only), Vec::new(), Style::default(), out, |cursor| encode_ids(cursor.take_chunk()))?
        }
        Format::Jsonl => write_text(&project(all_columns), Vec::new(), style, out, encode_jsonl)?,
        Format::Csv => {
            let mut header = CsvBuffer::new();
            header
                .write_header(Column::ALL.map(Column::name).into_iter().chain(get_extra_keys(search).map(Key::name)))?;
            write_text(&project(all_columns), header.into_bytes()?, style, out, encode_csv)?
        }
        Format::Pgn => {
            write_text(&project(whole_games), Vec::new(), style, out, |cursor| encode_pgn(cursor, |_| None))?
        }
        Format::PgnFromMatch => {
            write_text(&project(whole_games).show(Key::new_start_ply()), Vec::new(), style, out, |cursor| {
                encode_pgn(cursor, |row| Some(row.get_start_ply() as usize..usize::MAX))
            })?
        }
        Format::PgnToMatch => write_text(&project(whole_games), Vec::new(), style, out, |cursor| {
            encode_pgn(cursor, |row| Some(0..row.ply() as usize))
        })?,
        Format::Epd => write_text(&project(headers), Vec::new(), style, out, encode_epd)?,
        Format::Parquet => write_aix(&project(whole_games), out, &mut omitted)?,
    };
    out.flush().map_err(Error::Output)?;
    Ok(WriteSummary { row_count, omitted })
}

/// Returns the shown keys that are not already standard columns.
fn get_extra_keys<'a>(search: &'a Search) -> impl Iterator<Item = &'a Key> {
    search.shown_keys().iter().filter(|key| !Column::is_standard(key.name()))
}

/// Writes `header` and the encoded chunks, and returns the row count. `header` is deferred until the first chunk, so
/// that a rejected search writes nothing.
fn write_text(
    search: &Search,
    mut header: Vec<u8>,
    style: Style,
    out: &mut impl Write,
    encode: fn(&mut RowCursor) -> Result<Vec<u8>>,
) -> Result<u64> {
    let mut row_count = 0;
    let mut write_chunk = |text: &[u8]| out.write_all(&std::mem::take(&mut header)).and_then(|()| out.write_all(text));
    // Returns one buffer of text from the row at `row_index`, and the index of the row after it.
    let encode_from = |rows: &Rows, row_index| -> Result<_> {
        let mut cursor = RowCursor { rows, options: &search.options, row_index };
        let text = style.sanitize_lines(encode(&mut cursor)?);
        Ok((text, cursor.row_index))
    };
    // A worker encodes the first buffer of a chunk. Any further buffers are encoded and written one at a time.
    search.stream_chunks(&|rows| encode_from(rows, 0).map(Some), &mut |rows, mut first_buffer| {
        let mut row_index = 0;
        while row_index < rows.len() {
            let (text, next_row_index) = first_buffer.take().map_or_else(|| encode_from(&rows, row_index), Ok)?;
            write_chunk(&text).map_err(Error::Output)?;
            row_index = next_row_index;
        }
        row_count += rows.len() as u64;
        Ok(ControlFlow::Continue(()))
    })?;
    write_chunk(&[]).map_err(Error::Output)?;
    Ok(row_count)
}

fn encode_jsonl(cursor: &mut RowCursor) -> Result<Vec<u8>> {
    let mut text = Vec::with_capacity(cursor.estimate_capacity(768));
    while let Some(row) = cursor.next_row(text.len())? {
        // Serde preserves only the message of an error. Reading the game again recovers the typed corruption error.
        serde_json::to_writer(&mut text, &row)
            .map_err(|cause| row.to_game().err().unwrap_or(Error::Output(cause.into())))?;
        text.push(b'\n');
    }
    Ok(text)
}

fn encode_csv(cursor: &mut RowCursor) -> Result<Vec<u8>> {
    let mut records = CsvBuffer::new();
    while let Some(row) = cursor.next_row(records.flushed_len())? {
        Column::ALL.into_iter().try_for_each(|column| records.write_cell(&row.read_cell(column)?))?;
        row.iter_extra_columns().try_for_each(|(_, cell)| records.write_cell(cell))?;
        records.end_record()?;
    }
    records.into_bytes()
}

fn encode_epd(cursor: &mut RowCursor) -> Result<Vec<u8>> {
    let mut text = Vec::with_capacity(cursor.estimate_capacity(192));
    while let Some(row) = cursor.next_row(text.len())? {
        text.extend_from_slice(row.format_epd()?.as_bytes());
        text.push(b'\n');
    }
    Ok(text)
}

/// `select_plies` returns the plies to write for a row, or `None` for its whole game.
fn encode_pgn(cursor: &mut RowCursor, select_plies: fn(&Row) -> Option<Range<usize>>) -> Result<Vec<u8>> {
    let mut text = Vec::with_capacity(cursor.estimate_capacity(1024));
    let mut game = Game::default();
    let mut comment = String::new();
    while let Some(row) = cursor.next_row(text.len())? {
        row.read_game(&mut game)?;
        "match".clone_into(&mut comment);
        let present_cells = row.iter_shown_keys().filter(|(_, cell)| **cell != Cell::Missing);
        // `[%` would be parsed as a PGN command, such as a clock.
        comment.extend(present_cells.map(|(name, cell)| format!(", {name}: {cell}").replace("[%", "[ %")));
        let mut moment = row.ply() as usize;
        if let Some(plies) = select_plies(&row) {
            moment -= plies.start;
            game = game.to_excerpt(plies);
        }
        write_pgn(&game, Some((moment, &comment)), &mut text);
    }
    Ok(text)
}

/// Whether the shown key `name` is neither a header, which the game columns hold, nor `game` or `ply`.
fn needs_match_column(name: &str) -> bool {
    let has_name = |column: &Column| column.name() == name;
    !Column::is_standard(name) || [Column::Fen, Column::Move, Column::Uci, Column::Speed].iter().any(has_name)
}

fn write_aix(search: &Search, out: &mut (impl Write + Send), omitted: &mut OmittedData) -> Result<u64> {
    let location_columns = [Column::Game, Column::Ply].map(|column| (column.name().to_owned(), CellKind::Integer));
    let shown_keys = search.shown_keys().iter().filter(|key| needs_match_column(key.name()));
    let columns = location_columns.into_iter().chain(shown_keys.map(|key| (key.name().into(), key.kind()))).collect();
    let encode_chunk = |rows: &Rows| {
        let mut aix_rows = AixRows::new(Level::Low);
        let mut game = Game::default();
        for row in rows.iter() {
            row.read_game(&mut game)?;
            let location_cells = [row.game(), row.ply().into()].map(Cell::from);
            let shown_cells = row.iter_shown_keys().filter(|(name, _)| needs_match_column(name));
            aix_rows
                .push_with_cells(&game, location_cells.into_iter().chain(shown_cells.map(|(_, cell)| cell.clone())));
        }
        Ok((rows.len(), aix_rows))
    };
    let pool = search.options.get_or_create_pool()?;
    let mut row_count = 0;
    let mut writer = AixWriter::new(out, Columns::Auto).with_match_columns(columns);
    search.map_chunks(encode_chunk, |(chunk_len, aix_rows)| {
        row_count += chunk_len as u64;
        // Enter the pool only when the writer is full: waking it for every chunk would cost more than the chunk.
        let result = if writer.is_full() { pool.install(|| writer.append(aix_rows)) } else { writer.append(aix_rows) };
        result.map(ControlFlow::Continue).map_err(Error::Output)
    })?;
    *omitted = pool.install(|| writer.finish()).map_err(Error::Output)?;
    Ok(row_count)
}
