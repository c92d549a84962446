//! GambitFlow's opening database: one SQLite row per position, with its moves as JSON.
//!
//! `avg_elo` is rounded, so the `rating_sums` table stores the exact sums that a merge needs. It has a row only where
//! they differ from the estimate for a file without that table: two ratings per game, with a mean of exactly `avg_elo`.

use std::{
    cmp::Reverse,
    fmt::NumBuffer,
    io::{self, Write},
    ops::Range,
    path::Path,
};

use rayon::ThreadPool;
use rusqlite::{Connection, OpenFlags, params_from_iter, types::ValueRef};

use super::record::{Counts, Line, PositionEntry};
use crate::{game::Chessboard, sorter::RecordBuffer};

/// The maximum length of a FEN in a book that is merged.
const MAX_FEN_LEN: usize = 247;

/// The schema. Journaling and syncing are off because the file is temporary until it is committed.
const CREATE_SCHEMA: &str = "
    PRAGMA page_size = 16384; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA locking_mode = EXCLUSIVE;
    BEGIN;
    CREATE TABLE openings (fen TEXT PRIMARY KEY, move_data TEXT, total_games INTEGER, avg_elo INTEGER);
    CREATE TABLE rating_sums (fen TEXT PRIMARY KEY, ratings INTEGER, rating_sum INTEGER) WITHOUT ROWID;";

pub(super) fn add_line(records: &mut RecordBuffer, line: Line) {
    let mut board = Chessboard::new(line.start.as_ref());
    let mut san = Vec::new();
    for &ply in line.plies {
        san.clear();
        board.to_san_plus(ply).append_ascii_to(&mut san);
        line.counts[board.turn()].add_record(records, |key| board.write_epd(key), pad_san(&san));
        board.apply_ply(ply);
    }
}

/// Adds a move that was read from another book. Returns `None` if `fen` or `san` is too long or has an invalid
/// character.
pub(super) fn add_san_move(records: &mut RecordBuffer, fen: &str, san: &str, counts: Counts) -> Option<()> {
    let has_valid_characters =
        |text: &str| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b" /-+#=".contains(&byte));
    (fen.len() <= MAX_FEN_LEN && san.len() <= 8 && has_valid_characters(fen) && has_valid_characters(san))
        .then(|| counts.add_record(records, |key| key.extend_from_slice(fen.as_bytes()), pad_san(san.as_bytes())))
}

fn pad_san(san: &[u8]) -> [u8; 8] {
    std::array::from_fn(|index| san.get(index).copied().unwrap_or(0))
}

/// Estimates `(rating_count, rating_sum)` for a position that has no row in `rating_sums`.
pub(super) fn estimate_rating_sums(frequency: u64, avg_elo: Option<u64>) -> (u64, u64) {
    let rating_count = avg_elo.filter(|&rating| rating > 0).map_or(0, |_| frequency.saturating_mul(2));
    (rating_count, rating_count.saturating_mul(avg_elo.unwrap_or(0)))
}

/// Serializes the moves of `entry` as a JSON object, in descending order of frequency.
fn write_moves(entry: &mut PositionEntry, out: &mut Vec<u8>) -> io::Result<()> {
    entry.moves.sort_by_key(|(_, counts)| Reverse(counts.frequency));
    let mut digits = NumBuffer::new();
    for (index, (move_key, Counts { frequency, half_points, .. })) in entry.moves.iter().enumerate() {
        out.extend_from_slice(if index == 0 { b"{\"" } else { b", \"" });
        out.extend(move_key.iter().take_while(|&&byte| byte != 0));
        out.extend_from_slice(b"\": {\"frequency\": ");
        out.extend_from_slice(frequency.format_into(&mut digits).as_bytes());
        out.extend_from_slice(b", \"score_sum\": ");
        out.extend_from_slice((half_points / 2).format_into(&mut digits).as_bytes());
        out.extend_from_slice(if half_points % 2 == 1 { b".5" } else { b"" });
        out.extend_from_slice(b", \"avg_score\": ");
        // Fast path: most moves have a frequency of 1, and float formatting would dominate their cost.
        match (frequency, half_points) {
            (1, 0..=2) => out.extend_from_slice(["0}", "0.5}", "1}"][*half_points as usize].as_bytes()),
            _ => write!(out, "{}}}", (*half_points as f64 * 5e3 / (*frequency).max(1) as f64).round() / 1e4)?,
        }
    }
    out.write_all(b"}")
}

/// A row of `openings`, with its text fields as ranges of [`RowBatch::text`].
struct OpeningRow {
    fen: Range<usize>,
    move_data: Range<usize>,
    counts: Counts,
    avg_elo: Option<u64>,
}

/// Formatted rows, which one thread inserts while another formats the next batch.
#[derive(Default)]
struct RowBatch {
    text: Vec<u8>,
    rows: Vec<OpeningRow>,
}

/// Inserts `rows` into `table`, many in one statement, which keeps SQLite's cursors at the end of the B-trees.
fn insert_rows<const COLUMN_COUNT: usize>(
    connection: &Connection,
    table: &str,
    rows: &[[ValueRef; COLUMN_COUNT]],
) -> rusqlite::Result<()> {
    const ROWS_PER_STATEMENT: usize = 128;
    let (full_chunks, remainder) = rows.split_at(rows.len() / ROWS_PER_STATEMENT * ROWS_PER_STATEMENT);
    for rows in [full_chunks, remainder].into_iter().filter(|rows| !rows.is_empty()) {
        let placeholders = vec![format!("({})", ["?"; COLUMN_COUNT].join(",")); rows.len().min(ROWS_PER_STATEMENT)];
        // With `OR FAIL`, SQLite keeps no statement journal.
        let mut insert =
            connection.prepare(&format!("INSERT OR FAIL INTO {table} VALUES {}", placeholders.join(",")))?;
        for chunk in rows.chunks(ROWS_PER_STATEMENT) {
            insert.execute(params_from_iter(chunk.as_flattened()))?;
        }
    }
    Ok(())
}

impl RowBatch {
    /// Formats the next entries. The batch is empty if there is none.
    fn read(read_entry: &mut impl FnMut(&mut PositionEntry) -> io::Result<bool>) -> io::Result<RowBatch> {
        const BATCH_BYTES: usize = 1 << 20;
        let mut batch = RowBatch::default();
        let mut entry = PositionEntry::default();
        while batch.text.len() < BATCH_BYTES && read_entry(&mut entry)? {
            let fen = batch.text.len()..batch.text.len() + entry.position.len();
            batch.text.extend_from_slice(&entry.position);
            write_moves(&mut entry, &mut batch.text)?;
            let counts = entry.sum_counts();
            let avg_elo = counts.rating_sum.saturating_add(counts.rating_count / 2).checked_div(counts.rating_count);
            batch.rows.push(OpeningRow { move_data: fen.end..batch.text.len(), fen, counts, avg_elo });
        }
        Ok(batch)
    }

    /// `connection` is exclusive because it may move to another thread, but not be shared with one.
    fn insert(&self, connection: &mut Connection) -> rusqlite::Result<()> {
        let get_text = |range: &Range<usize>| ValueRef::Text(&self.text[range.clone()]);
        let to_integer = |count: u64| {
            i64::try_from(count)
                .map(ValueRef::Integer)
                .map_err(|cause| rusqlite::Error::ToSqlConversionFailure(cause.into()))
        };
        let mut openings = Vec::with_capacity(self.rows.len());
        let mut rating_sums = Vec::new();
        for OpeningRow { fen, move_data, counts, avg_elo } in &self.rows {
            openings.push([
                get_text(fen),
                get_text(move_data),
                to_integer(counts.frequency)?,
                avg_elo.map_or(Ok(ValueRef::Null), to_integer)?,
            ]);
            if (counts.rating_count, counts.rating_sum) != estimate_rating_sums(counts.frequency, *avg_elo) {
                rating_sums.push([get_text(fen), to_integer(counts.rating_count)?, to_integer(counts.rating_sum)?]);
            }
        }
        insert_rows(connection, "openings", &openings)?;
        insert_rows(connection, "rating_sums", &rating_sums)
    }
}

/// Writes the entries that `read_entry` yields. They are sorted by FEN, so every insert appends to its B-tree.
pub(super) fn write_book(
    path: &Path,
    pool: &ThreadPool,
    mut read_entry: impl FnMut(&mut PositionEntry) -> io::Result<bool>,
) -> io::Result<()> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let mut connection = Connection::open_with_flags(path, flags).map_err(io::Error::other)?;
    connection.execute_batch(CREATE_SCHEMA).map_err(io::Error::other)?;
    let mut batch = RowBatch::read(&mut read_entry)?;
    while !batch.rows.is_empty() {
        let mut insert_result = Ok(());
        let next_batch = pool.in_place_scope(|scope| {
            scope.spawn(|_| insert_result = batch.insert(&mut connection));
            RowBatch::read(&mut read_entry)
        });
        insert_result.map_err(io::Error::other)?;
        batch = next_batch?;
    }
    connection.execute_batch("COMMIT").map_err(io::Error::other)
}
