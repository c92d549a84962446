//! The Polyglot book format: 16-byte entries of Zobrist key, move and weight, sorted by key.

use std::{
    cmp::Reverse,
    io::{self, BufWriter, Write},
};

use shakmaty::{EnPassantMode, Move, Position, fen::Fen, san::SanPlus, zobrist::Zobrist64};

use super::record::{Counts, Line, PositionEntry};
use crate::sorter::RecordBuffer;

/// Polyglot hashes the en passant square whenever a pawn stands next to the pushed one.
const EN_PASSANT_MODE: EnPassantMode = EnPassantMode::PseudoLegal;

fn add_move(records: &mut RecordBuffer, Zobrist64(key): Zobrist64, chess_move: Move, counts: Counts) {
    // Polyglot, like shakmaty, encodes castling as the king's move onto its rook.
    let from = chess_move.from().map_or(0, u64::from);
    let promotion = chess_move.promotion().map_or(0, |role| role as u64 - 1);
    let move_key = (promotion << 12 | from << 6 | u64::from(chess_move.to())) << 48;
    // The format has no ratings, and zeros take the least memory.
    Counts { rating_count: 0, rating_sum: 0, ..counts }.add_record(
        records,
        |buffer| buffer.extend_from_slice(&key.to_be_bytes()),
        move_key.to_be_bytes(),
    );
}

pub(super) fn add_line(records: &mut RecordBuffer, line: Line) {
    let mut position = line.start.unwrap_or_default();
    let mut next_key = None;
    for ply in line.plies {
        let key = next_key.unwrap_or_else(|| position.zobrist_hash(EN_PASSANT_MODE));
        let chess_move = ply.to_move(position.turn());
        add_move(records, key, chess_move, line.counts[position.turn()]);
        next_key = position.update_zobrist_hash(key, chess_move, EN_PASSANT_MODE);
        position.play_unchecked(chess_move);
    }
}

/// Adds a move that was read from an SQLite book. Returns `None` if `fen` is invalid or `san` is illegal there.
pub(super) fn add_san_move(records: &mut RecordBuffer, fen: &str, san: &str, counts: Counts) -> Option<()> {
    let position = crate::game::build_position(fen.parse::<Fen>().ok()?.into_setup()).ok()?;
    let chess_move = san.parse::<SanPlus>().ok()?.san.to_move(&position).ok()?;
    add_move(records, position.zobrist_hash(EN_PASSANT_MODE), chess_move, counts);
    Some(())
}

/// Writes the entries that `read_entry` yields. A move's weight is its `half_points`. If a weight exceeds `u16::MAX`,
/// all weights of that position are scaled down.
pub(super) fn write_book(
    out: impl Write,
    mut read_entry: impl FnMut(&mut PositionEntry) -> io::Result<bool>,
) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    let mut entry = PositionEntry::default();
    while read_entry(&mut entry)? {
        entry.moves.sort_by_key(|(_, counts)| Reverse(counts.half_points));
        let max_half_points = u128::from(entry.moves[0].1.half_points);
        for (move_key, counts) in &entry.moves {
            let weight = match max_half_points {
                0..=0xffff => counts.half_points as u16,
                _ => (u128::from(counts.half_points) * u128::from(u16::MAX)).div_ceil(max_half_points) as u16,
            };
            // The last four bytes are the unused `learn` field.
            let mut record = [0; 16];
            record[..8].copy_from_slice(&entry.position);
            record[8..10].copy_from_slice(&move_key[..2]);
            record[10..12].copy_from_slice(&weight.to_be_bytes());
            out.write_all(&record)?;
        }
    }
    out.flush()
}
