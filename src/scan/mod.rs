//! Candidate selection: evaluates lookups on the posting lists and header columns of one segment.

mod candidates;
mod context;
mod dictionary;
mod game_set;
mod intervals;
mod lines;
mod signatures;

pub use candidates::PlanStep;
pub(crate) use candidates::{CandidateOptions, Candidates, RANDOM_ACCESS_COST};
pub(crate) use context::{Context, TextCache};
pub(crate) use game_set::{GameSet, GameSlice};
pub(crate) use intervals::{IntervalMatches, IntervalProgram, MatchDetail};
pub(crate) use lines::{LineInfo, LineSegmentBuilder};
