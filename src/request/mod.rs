//! One request type for each operation, with its parameters as text. The CLI, the HTTP server, Python and Ray all build
//! these types, and each type's `parse` method is the only place that validates them.
//!
//! A field's doc comment is also its `--help` text and its OpenAPI description.
//!
//! ```
//! use aixq::{Index, request::SearchRequest};
//!
//! let index = Index::open("sample/classics.parquet")?;
//! let request: SearchRequest = serde_json::from_str(r#"{"q": "check", "sort": ["year:desc"], "limit": 3}"#)?;
//! assert_eq!(request.parse()?.to_search(&index).rows()?.len(), 3);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(feature = "book")]
mod book;
#[cfg(feature = "engine")]
mod engine;
mod explore;
mod novelty;
mod parameter;
mod player;
mod positions;
mod repertoire;
mod report;
mod search;
mod side;
mod stats;
mod tree;

#[cfg(feature = "book")]
pub use book::BookRequest;
#[cfg(feature = "engine")]
pub use engine::EngineRequest;
pub use explore::ExploreRequest;
pub use novelty::{NoveltyRequest, ParsedNovelty};
#[cfg(feature = "cli")]
pub(crate) use parameter::reject_unknown_option;
pub use player::PlayerRequest;
pub use positions::{NamedPositions, PositionsRequest};
pub use repertoire::{ParsedRepertoire, RepertoireRequest};
pub use report::ReportRequest;
pub use search::{ParsedSearch, SearchRequest};
pub use side::Side;
pub use stats::{ParsedStats, StatsRequest};
pub use tree::TreeRequest;
