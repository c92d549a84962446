//! Finds the first matching ply of each game from the positional posting lists, without replay.
//!
//! The games of a block are evaluated together, each in one byte lane that holds a ply. Every operator has one
//! operation, as a posting list iterator has `seek`: advance each lane to the first ply, at or after its current one, at
//! which the operator is true. A conjunction advances its operands in turn until no lane changes.

mod block;
mod program;
mod scanner;
mod seek;

pub(crate) use program::IntervalProgram;
pub(crate) use scanner::{IntervalMatches, MatchDetail};
