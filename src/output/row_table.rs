//! Search rows as a human-readable table.

use std::{io::Write, ops::ControlFlow};

use anstyle::Ansi256Color;
use shakmaty::{Color, File, Rank, Square};

use super::{
    Style,
    format::{BLACK, WHITE},
    grid::{EmptyColumns, Grid, format_cell},
    sanitize_for_terminal,
};
use crate::{
    CellKind, Column, Error, Result, Row, Rows, Search,
    game::{Chessboard, NumberHeader, TextHeader},
};

/// The number of rows that are buffered to compute column widths. Later rows are streamed.
const WIDTH_SAMPLE_ROWS: usize = 2000;
/// If there are at most this many rows, each is followed by a board diagram.
const MAX_DIAGRAM_ROWS: usize = 3;

const COLUMNS: [(&str, CellKind); 9] = [
    ("game", CellKind::Integer),
    ("white", CellKind::Text),
    ("elo", CellKind::Integer),
    ("black", CellKind::Text),
    ("elo", CellKind::Integer),
    ("result", CellKind::Text),
    ("date", CellKind::Text),
    ("ply", CellKind::Integer),
    ("move", CellKind::Text),
];

/// Writes the table and returns its row count.
pub(super) fn write_row_table(search: &Search, style: Style, out: &mut impl Write) -> Result<u64> {
    let keys = search.shown_keys().iter().map(|key| (key.name(), key.kind()));
    let columns = COLUMNS.into_iter().chain(keys).chain([("link", CellKind::Text)]);
    let build_grid = |lines: &[_], empty_columns| {
        Grid::new(columns.clone().map(|(name, kind)| (name.into(), kind)), lines, empty_columns)
    };
    let mut grid = None;
    let mut buffered = Vec::new();
    let mut boards = Vec::new();
    let mut row_count = 0;
    let mut write_line = |line: &str| writeln!(out, "{line}").map_err(Error::Output);
    let format_chunk = |rows: &Rows| {
        let boards = rows.iter().take(MAX_DIAGRAM_ROWS).map(|row| Ok((row.position()?, row.fen()?)));
        let lines = rows.iter().map(|row| format_row(search, row));
        Ok((lines.collect::<Result<Vec<_>>>()?, boards.collect::<Result<Vec<_>>>()?))
    };
    search.map_chunks(format_chunk, |(lines, first_boards)| {
        row_count += lines.len() as u64;
        buffered.extend(lines);
        boards.extend(first_boards.into_iter().take(MAX_DIAGRAM_ROWS - boards.len()));
        if grid.is_none() && buffered.len() > WIDTH_SAMPLE_ROWS {
            write_line(
                &grid.insert(build_grid(&buffered[..WIDTH_SAMPLE_ROWS], EmptyColumns::Show)).format_header(style),
            )?;
        }
        if let Some(grid) = &grid {
            buffered.drain(..).try_for_each(|line| write_line(&grid.format_line(&line)))?;
        }
        Ok(ControlFlow::Continue(()))
    })?;
    if !buffered.is_empty() {
        let grid = build_grid(&buffered, EmptyColumns::Hide);
        write_line(&grid.format_header(style))?;
        for (row_index, line) in buffered.iter().enumerate() {
            write_line(&grid.format_line(line))?;
            if let Some((board, fen)) = boards.get(row_index).filter(|_| buffered.len() <= MAX_DIAGRAM_ROWS) {
                write_line(&format!("\n{}  {fen}\n", render_board(board, style)))?;
            }
        }
    }
    Ok(row_count)
}

fn format_row(search: &Search, row: Row) -> Result<Vec<String>> {
    let mut texts = Vec::with_capacity(COLUMNS.len() + search.shown_keys().len() + 1);
    for column in [
        Column::Game,
        Column::Text(TextHeader::White),
        Column::Number(NumberHeader::WhiteRating),
        Column::Text(TextHeader::Black),
        Column::Number(NumberHeader::BlackRating),
        Column::Result,
        Column::Date,
        Column::Ply,
    ] {
        texts.push(format_cell(&row.read_cell(column)?, CellKind::Text, 0));
    }
    let board = row.position()?;
    let dots = board.turn().fold_wb(". ", "... ");
    texts.push(row.san()?.map_or_else(|| "(end)".into(), |san| format!("{}{dots}{san}", board.fullmoves())));
    texts.extend(
        row.iter_shown_keys().zip(search.shown_keys()).map(|((_, cell), key)| format_cell(cell, key.kind(), 2)),
    );
    texts.push(sanitize_for_terminal(&row.lichess_url()?.unwrap_or_default()));
    Ok(texts)
}

/// Renders `board` from White's side as newline-terminated lines: letters, or Unicode pieces on coloured squares if
/// `style.color` is set.
pub fn render_board(board: &Chessboard, style: Style) -> String {
    let render_square = |square: Square| {
        let piece = board.piece_at(square);
        if !style.color {
            return format!(" {}", piece.map_or('.', |piece| piece.char()));
        }
        let glyph = piece.map_or(" ", |piece| ["♟\u{fe0e}", "♞", "♝", "♜", "♛", "♚"][piece.role as usize - 1]);
        let text_color = if piece.is_some_and(|piece| piece.color == Color::White) { WHITE } else { BLACK };
        let square_color = Ansi256Color(if square.is_light() { 180 } else { 137 });
        style.apply_ansi(text_color.on(square_color), &format!(" {glyph} "))
    };
    render_with_coordinates(if style.color { 3 } else { 2 }, render_square)
}

/// Lays out the squares, each `width` characters wide, with rank labels on the left and file labels below.
pub(super) fn render_with_coordinates(width: usize, render_square: impl Fn(Square) -> String) -> String {
    let render_rank =
        |rank| format!("  {rank} {}\n", File::ALL.map(|file| render_square(Square::from_coords(file, rank))).concat());
    let files = File::ALL.map(|file| format!("{:>1$} ", file.char(), width - 1)).concat();
    let indent = if width == 2 { " " } else { "" };
    Rank::ALL.into_iter().rev().map(render_rank).collect::<String>() + &format!("    {indent}{}\n", files.trim_end())
}
