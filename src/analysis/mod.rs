//! Analyses the matches of a search with a UCI engine, and stores the results in the index.
//!
//! Each finished search is committed to a journal at once. The segments of the analysed games are rewritten at the end.
//!
//! ```no_run
//! use aixq::{Index, analysis::AnalysisOptions, engine::EngineSettings};
//!
//! let index = Index::open("games.aixq")?;
//! let query = r#"player ~ "Tal""#.parse()?;
//! index.search(&query).analyze(&EngineSettings::new("stockfish"), &AnalysisOptions::default())?;
//! let blunder_count = index.refreshed()?.search(&"blunder".parse()?).count()?;
//! # Ok::<(), aixq::Error>(())
//! ```

mod journal;
mod moments;
mod run;

use std::sync::Arc;

use serde::Serialize;

use crate::SegmentOptions;

/// The policy for a position that already has an evaluation or a best move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum IfEvaluated {
    /// Keep them, and add only what is missing.
    #[default]
    Keep,
    /// Replace them.
    Overwrite,
}

/// Options for [`Search::analyze`](crate::Search::analyze).
#[derive(Clone, Default)]
pub struct AnalysisOptions {
    /// The policy for recorded evaluations.
    pub if_evaluated: IfEvaluated,
    /// The limits for rewriting segments.
    pub segments: SegmentOptions,
    /// Called on the calling thread whenever the analysis advances.
    pub on_progress: Option<Arc<dyn Fn(AnalysisProgress) + Send + Sync>>,
}

/// The progress of an analysis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AnalysisProgress {
    /// Number of selected moments that need no more work.
    pub finished_count: u64,
    /// Number of selected moments.
    pub total_count: u64,
}

/// The result of [`Search::analyze`](crate::Search::analyze).
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct AnalysisSummary {
    /// Number of games that were updated.
    #[serde(rename = "games")]
    pub game_count: u64,
    /// Number of positions that the engine searched.
    #[serde(rename = "searched")]
    pub searched_count: u64,
    /// Number of positions that took their result from another search, of this run or of an earlier one.
    #[serde(rename = "reused")]
    pub reused_count: u64,
    /// Number of positions that cannot arise in a game, and were not sent to the engine.
    #[serde(rename = "skipped")]
    pub skipped_count: u64,
}
