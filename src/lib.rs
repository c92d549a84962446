//! A chess game search engine.
//!
//! Open an [`Index`], parse a [`Query`], and run the [`Search`] to get a count or rows.
//!
//! ```
//! use aixq::{Index, Query};
//!
//! let index = Index::open("sample/classics.parquet")?;
//! let query = Query::parse(r#"white ~ "Morphy" and mate"#)?;
//! assert!(index.search(&query).count()? > 0);
//! # Ok::<(), aixq::Error>(())
//! ```

#[cfg(feature = "engine")]
pub mod analysis;
#[cfg(feature = "book")]
pub mod book;
mod cell;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "engine")]
pub mod engine;
mod error;
mod eval;
mod exec;
pub mod explorer;
pub mod game;
mod index;
pub mod indexer;
mod key;
mod materialized;
mod options;
pub mod output;
mod plan;
mod player;
mod player_history;
mod position_file;
mod position_set;
pub mod preparation;
#[cfg(feature = "engine")]
pub mod puzzles;
mod query;
pub mod report;
pub mod request;
mod result_cache;
mod rows;
mod scan;
pub mod scoutfish;
mod search;
mod segment;
#[cfg(feature = "server")]
pub mod server;
mod simd;
mod sorter;
pub mod source;
pub mod stats;
mod tablebase;

#[doc(hidden)]
pub use aixq_grammar as grammar;
pub use aixq_grammar::Mistake;
pub use cell::{Cell, CellKind};
pub use error::{Error, Result};
pub use index::Index;
pub use key::{Key, Sort};
#[doc(hidden)]
pub use options::SimdLevel;
pub use options::{OnSkipped, Options};
pub use player::Player;
pub use player_history::{PlayerGame, PlayerHistory};
pub use position_file::{MAX_POSITION_COUNT, MAX_POSITION_TEXT_BYTES, read_position_file};
pub use position_set::PositionSet;
pub use query::Query;
pub use result_cache::DEFAULT_CACHE_SIZE;
pub use rows::{Column, Hit, Row, Rows};
pub use scan::PlanStep;
pub use search::{Explanation, Findings, NameCount, Note, NoteKind, Projection, Search};
pub use segment::SegmentOptions;
pub use shakmaty;
pub use tablebase::Tablebase;

/// Runs the examples in `docs/library.md` as doctests.
#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct LibraryDoctests;
