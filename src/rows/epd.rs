//! Extended Position Description (EPD), as section 16.2 of the PGN standard defines it.

use std::fmt::Display;

use super::Row;
use crate::{
    Cell, Result,
    game::{Chessboard, Headers, TextHeader},
};

/// The standard limits a string operand to this length.
const MAX_STRING_BYTES: usize = 255;

/// Builds one EPD record. The standard orders the operations by opcode.
pub(crate) struct EpdRecord<'a> {
    board: &'a Chessboard,
    operations: Vec<String>,
}

impl EpdRecord<'_> {
    /// Creates a record with the move counters, the `id` `GAME-PLY`, and a description of the game in `c0`.
    pub fn new<'a>(board: &'a Chessboard, game_id: u64, ply: u32, headers: &Headers) -> EpdRecord<'a> {
        let [white, black] = [TextHeader::White, TextHeader::Black].map(|player| headers.get(player).unwrap_or("?"));
        let details = [headers.get(TextHeader::Event).map(String::from), headers.date.map(|date| date.to_string())];
        let details = String::from_iter(details.into_iter().flatten().map(|detail| format!(", {detail}")));
        let mut record = EpdRecord { board, operations: Vec::new() };
        record.add_operation("hmvc", board.halfmoves());
        record.add_operation("fmvn", board.fullmoves());
        record.add_string("id", &format!("{game_id}-{ply}"));
        record.add_string("c0", &format!("{white} - {black}{details}, {}", headers.result.name()));
        record
    }

    pub fn add_operation(&mut self, opcode: &str, operands: impl Display) {
        self.operations.push(format!(" {opcode} {operands};"));
    }

    /// EPD has no escape sequences, so the characters that could end the string or the operation are replaced.
    pub fn add_string(&mut self, opcode: &str, text: &str) {
        let text = text.replace('"', "'").replace(';', ",").replace('\\', "/").replace(char::is_control, " ");
        self.add_operation(opcode, format_args!("\"{}\"", &text[..text.floor_char_boundary(MAX_STRING_BYTES)]));
    }

    /// Returns the record without a line break.
    pub fn into_line(mut self) -> String {
        let mut position = Vec::new();
        self.board.write_epd(&mut position);
        self.operations.sort_unstable();
        String::from_utf8_lossy(&position).into_owned() + &self.operations.concat()
    }
}

impl Row<'_> {
    /// The position as an EPD record. `id` is `GAME-PLY`, `sm` is the move played, `c0` describes the game, and `c1`
    /// has the shown keys.
    pub fn format_epd(&self) -> Result<String> {
        let board = self.position()?;
        let mut record = EpdRecord::new(&board, self.game(), self.ply(), &self.headers()?);
        self.san()?.into_iter().for_each(|san| record.add_operation("sm", san));
        let present_cells = self.iter_shown_keys().filter(|(_, cell)| **cell != Cell::Missing);
        let cells = Vec::from_iter(present_cells.map(|(name, cell)| format!("{name}: {cell}")));
        if !cells.is_empty() {
            record.add_string("c1", &cells.join(", "));
        }
        Ok(record.into_line())
    }
}
