//! Reads SQLite books as sorted runs. One thread copies rows out of SQLite while the others parse and sort them.

use std::{borrow::Cow, cmp::Ordering, fmt, ops::Range, path::Path};

use rayon::prelude::*;
use rusqlite::{Connection, OpenFlags, Row, Rows, fallible_streaming_iterator::FallibleStreamingIterator};
use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor},
};

use super::{
    format::{Format, make_book_error},
    gambitflow, polyglot,
    record::Counts,
};
use crate::{Error, Options, Result, sorter::RecordBuffer};

/// The approximate size of the text of one chunk, which becomes one run.
const CHUNK_BYTES: usize = 4 << 20;

/// One row of `openings`, with its text fields as ranges of [`RowChunk::text`].
struct RawRow {
    fen: Range<usize>,
    move_data: Range<usize>,
    avg_elo: Option<u64>,
    /// The count and the sum from `rating_sums`.
    rating_sums: Option<(u64, u64)>,
}

#[derive(Default)]
struct RowChunk {
    text: String,
    rows: Vec<RawRow>,
}

#[derive(Deserialize)]
struct MoveData {
    frequency: u64,
    score_sum: f64,
}

#[derive(Deserialize)]
struct San<'a>(#[serde(borrow)] Cow<'a, str>);

/// Deserializes `move_data` into a reused vector.
struct MoveVisitor<'a, 'de>(&'a mut Vec<(San<'de>, MoveData)>);

impl<'de> Visitor<'de> for MoveVisitor<'_, 'de> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a map from SAN to move statistics")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        self.0.clear();
        while let Some(entry) = entries.next_entry()? {
            self.0.push(entry);
        }
        Ok(())
    }
}

fn make_read_error(path: &Path, cause: impl fmt::Display) -> Error {
    make_book_error(path, format_args!("cannot read the file as a book: {cause}"))
}

impl RowChunk {
    fn push_row(&mut self, row: &Row, rating_sums: Option<(u64, u64)>) -> rusqlite::Result<()> {
        let mut push_text = |column_index| -> rusqlite::Result<Range<usize>> {
            let start = self.text.len();
            self.text.push_str(row.get_ref(column_index)?.as_str()?);
            Ok(start..self.text.len())
        };
        self.rows.push(RawRow {
            fen: push_text(0)?,
            move_data: push_text(1)?,
            avg_elo: row.get::<_, Option<f64>>(2)?.map(|rating| rating.round() as u64),
            rating_sums,
        });
        Ok(())
    }

    /// Converts the rows to a sorted run for a book of `format`. `path` is only used in error messages.
    fn build_run(&self, path: &Path, format: Format) -> Result<Vec<u8>> {
        let mut records = RecordBuffer::default();
        let mut moves = Vec::new();
        for row in &self.rows {
            let fen = &self.text[row.fen.clone()];
            let mut deserializer = serde_json::Deserializer::from_str(&self.text[row.move_data.clone()]);
            deserializer.deserialize_map(MoveVisitor(&mut moves)).and_then(|()| deserializer.end()).map_err(
                |cause| make_read_error(path, format_args!("invalid `move_data` for position {fen:?}: {cause}")),
            )?;
            let total_frequency = moves.iter().fold(0, |total, (_, data)| data.frequency.saturating_add(total));
            // The rating sums belong to the position, and are attributed to its first move.
            let mut sums =
                row.rating_sums.unwrap_or_else(|| gambitflow::estimate_rating_sums(total_frequency, row.avg_elo));
            for (San(san), MoveData { frequency, score_sum }) in &moves {
                let (rating_count, rating_sum) = std::mem::take(&mut sums);
                let half_points = (2.0 * score_sum).round() as u64;
                let counts = Counts { frequency: *frequency, half_points, rating_count, rating_sum };
                match format {
                    Format::GambitFlow => gambitflow::add_san_move(&mut records, fen, san, counts),
                    Format::Polyglot => polyglot::add_san_move(&mut records, fen, san, counts),
                }
                .ok_or_else(|| make_book_error(path, format_args!("invalid move {san:?} in position {fen:?}")))?;
            }
        }
        Ok(records.take_run(Counts::combine_values))
    }
}

/// Advances `sum_rows`, which are those of `rating_sums` in FEN order, to `fen`. Returns its count and sum if it has a
/// row. This merge join is much faster than SQLite's join, which searches the B-tree for each row.
fn seek_rating_sums(sum_rows: &mut Rows, fen: &[u8]) -> rusqlite::Result<Option<(u64, u64)>> {
    while let Some(row) = sum_rows.get() {
        match row.get_ref(0)?.as_bytes()?.cmp(fen) {
            Ordering::Less => sum_rows.advance()?,
            Ordering::Equal => return Ok(row.get::<_, Option<u64>>(1)?.zip(row.get(2)?)),
            Ordering::Greater => break,
        }
    }
    Ok(None)
}

/// Calls `add_run` with sorted runs of all moves of the book at `path`, keyed for a book of `format`.
pub(super) fn read_runs(
    path: &Path,
    format: Format,
    options: &Options,
    mut add_run: impl FnMut(Vec<u8>) -> Result<()>,
) -> Result<()> {
    let from_sqlite_error = |cause: rusqlite::Error| make_read_error(path, cause);
    // `canonicalize` reports path errors more precisely than SQLite, and SQLite never parses an absolute path as a URI.
    let absolute_path = path.canonicalize().map_err(|cause| make_read_error(path, cause))?;
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(absolute_path, flags).map_err(from_sqlite_error)?;
    let has_rating_sums = connection.table_exists(None, "rating_sums").map_err(from_sqlite_error)?;
    // A Polyglot book stores no ratings, so it skips the join.
    let [select_openings, select_sums] = if has_rating_sums && format == Format::GambitFlow {
        [
            "SELECT fen, move_data, avg_elo FROM openings ORDER BY fen",
            "SELECT fen, ratings, rating_sum FROM rating_sums ORDER BY fen",
        ]
    } else {
        ["SELECT fen, move_data, avg_elo FROM openings", "SELECT NULL LIMIT 0"]
    };
    let mut select_openings = connection.prepare(select_openings).map_err(from_sqlite_error)?;
    let mut select_sums = connection.prepare(select_sums).map_err(from_sqlite_error)?;
    let mut rows = select_openings.query([]).map_err(from_sqlite_error)?;
    let mut sum_rows = select_sums.query([]).map_err(from_sqlite_error)?;
    sum_rows.advance().map_err(from_sqlite_error)?;
    let pool = options.get_or_create_pool()?;
    let mut read_chunks = || -> rusqlite::Result<Vec<RowChunk>> {
        let mut chunks: Vec<RowChunk> = Vec::new();
        let mut chunk = RowChunk::default();
        while chunks.len() < pool.current_num_threads().min(16)
            && let Some(row) = rows.next()?
        {
            chunk.push_row(row, seek_rating_sums(&mut sum_rows, row.get_ref(0)?.as_bytes()?)?)?;
            if chunk.text.len() + size_of_val(&chunk.rows[..]) >= CHUNK_BYTES {
                chunks.push(std::mem::take(&mut chunk));
            }
        }
        chunks.extend(Some(chunk).filter(|chunk| !chunk.rows.is_empty()));
        Ok(chunks)
    };
    let mut chunks = read_chunks().map_err(from_sqlite_error)?;
    while !chunks.is_empty() {
        options.check_interrupted()?;
        let mut runs = Vec::new();
        let next_chunks = pool.in_place_scope(|scope| {
            scope.spawn(|_| runs = chunks.par_iter().map(|chunk| chunk.build_run(path, format)).collect());
            read_chunks()
        });
        runs.into_iter().try_for_each(|run| add_run(run?))?;
        chunks = next_chunks.map_err(from_sqlite_error)?;
    }
    Ok(())
}
