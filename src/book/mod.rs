//! Opening books: GambitFlow's database in SQLite, and Polyglot's format for engines.
//!
//! ```
//! use aixq::{Index, Options, book::BookOptions};
//!
//! let directory = tempfile::tempdir()?;
//! let index = Index::open("sample/classics.parquet")?;
//! let book = BookOptions { min_rating: 0, max_moves: 10, ..BookOptions::default() };
//! let summary = index.book(directory.path().join("classics.db"), &book, &Options::default())?;
//! assert!(summary.position_count > 100);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Every move of every game becomes a record keyed by its position. The records go through an external merge sort, and
//! the book is written in one pass over them.

mod collector;
mod format;
mod gambitflow;
mod polyglot;
mod reader;
mod record;
mod request;

use std::{ops::ControlFlow, path::Path};

use serde::Serialize;

use crate::{
    Error, Index, Options, Result, game::NumberHeader, output::OutputFile, plan::QueryPlan, sorter::ExternalSorter,
    source::Field,
};
pub use format::Format;
use format::make_book_error;
use record::{Counts, PositionEntry};
pub use request::BookOptions;

/// The size of a book that was written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct BookSummary {
    /// The number of source games. `None` after a merge, because books do not store it.
    #[serde(rename = "games")]
    pub game_count: Option<u64>,
    /// The number of positions.
    #[serde(rename = "positions")]
    pub position_count: u64,
    /// The number of distinct pairs of position and move.
    #[serde(rename = "moves")]
    pub move_count: u64,
}

impl Index {
    /// Atomically writes a book of the finished games, in the [`Format`] that the extension of `path` selects.
    pub fn book(&self, path: impl AsRef<Path>, book_options: &BookOptions, options: &Options) -> Result<BookSummary> {
        let mut builder = BookBuilder::new(path.as_ref(), self.path(), book_options)?;
        let mut game_count = 0;
        let mut plan = QueryPlan::from_game_filter(book_options.filter.as_ref(), self, options)?;
        let rating_fields = [NumberHeader::WhiteRating, NumberHeader::BlackRating].map(Field::Number);
        rating_fields.into_iter().chain([Field::Result]).for_each(|field| plan.lowering.require_field(field));
        plan.execute(
            self,
            options,
            &collector::BookCollector { format: builder.format, options: book_options },
            |partial| {
                game_count += partial.game_count;
                builder.add_run(partial.run).map(ControlFlow::Continue)
            },
        )?;
        Ok(BookSummary { game_count: Some(game_count), ..builder.finish(book_options.min_games, options)? })
    }
}

/// Merges SQLite books by summing their counts. Of `book_options`, only `min_games` and `memory` apply.
///
/// Books that were each built with a `min_games` of 1 merge to exactly the book of all their games.
pub fn merge(
    inputs: &[impl AsRef<Path>],
    path: impl AsRef<Path>,
    book_options: &BookOptions,
    options: &Options,
) -> Result<BookSummary> {
    let mut builder = BookBuilder::new(path.as_ref(), inputs, book_options)?;
    let options = Options { pool: Some(options.get_or_create_pool()?), ..options.clone() };
    for input in inputs.iter().map(AsRef::as_ref) {
        if Format::from_path(input).is_ok_and(|format| format == Format::Polyglot) {
            return Err(make_book_error(
                input,
                "a Polyglot book stores no counts to merge: inputs must be .db books, though the output may be .bin",
            ));
        }
        reader::read_runs(input, builder.format, &options, |run| builder.add_run(run))?;
    }
    builder.finish(book_options.min_games, &options)
}

/// Accumulates sorted runs, then merges them into the output file.
struct BookBuilder<'a> {
    path: &'a Path,
    format: Format,
    file: OutputFile,
    sorter: ExternalSorter,
}

impl<'a> BookBuilder<'a> {
    fn new(
        path: &'a Path,
        inputs: impl IntoIterator<Item = impl AsRef<Path>>,
        book_options: &BookOptions,
    ) -> Result<Self> {
        let format = Format::from_path(path)?;
        let file = OutputFile::create(path, inputs)?;
        // The system's temporary directory is often a tmpfs, which would use memory.
        let sorter =
            ExternalSorter::new(Counts::combine_values, file.path().parent().unwrap_or(path), book_options.memory);
        Ok(BookBuilder { path, format, file, sorter })
    }

    fn add_run(&mut self, run: Vec<u8>) -> Result<()> {
        self.sorter.add_run(run).map_err(|cause| Error::Write { path: self.path.into(), cause })
    }

    fn finish(mut self, min_games: u64, options: &Options) -> Result<BookSummary> {
        let to_write_error = |cause| Error::Write { path: self.path.into(), cause };
        let mut records = self.sorter.take_merger().map_err(to_write_error)?;
        let mut summary = BookSummary::default();
        // The format writers stop at the end of the entries, so a cancellation or timeout is signalled as an early end.
        let read_entry = |entry: &mut PositionEntry| loop {
            if (summary.position_count % 1024 == 0 && options.check_interrupted().is_err())
                || !entry.read_next(&mut records)?
            {
                return Ok(false);
            }
            if entry.sum_counts().frequency >= min_games {
                summary.position_count += 1;
                summary.move_count += entry.moves.len() as u64;
                return Ok(true);
            }
        };
        match self.format {
            Format::GambitFlow => gambitflow::write_book(self.file.path(), &*options.get_or_create_pool()?, read_entry),
            Format::Polyglot => polyglot::write_book(&mut self.file, read_entry),
        }
        .map_err(to_write_error)?;
        options.check_interrupted()?;
        self.file.commit()?;
        Ok(summary)
    }
}
