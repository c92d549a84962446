//! Turns the matches of a search into exercises, with a UCI engine.
//!
//! ```no_run
//! use aixq::{Index, engine::EngineSettings, output::{Format, Style}, puzzles::PuzzleWriter};
//!
//! let index = Index::open("sample/classics.pgn")?;
//! let mut writer = PuzzleWriter::new(std::io::stdout(), Format::Pgn, Style::default())?;
//! index.search(&"fork".parse()?).limit(10).find_puzzles(&EngineSettings::new("stockfish"), |puzzle| {
//!     puzzle.map_or(Ok(()), |puzzle| writer.write_puzzle(&puzzle))
//! })?;
//! writer.finish()?;
//! # Ok::<(), aixq::Error>(())
//! ```

mod finder;
mod puzzle;
mod solver;
mod themes;
mod writer;

pub use puzzle::Puzzle;
pub use writer::PuzzleWriter;
