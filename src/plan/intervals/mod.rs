//! Translates a pattern to an expression over the keys of the positional posting lists.
//!
//! The translation is valid for the games that those lists cover: they begin in the standard position and never exceed
//! the count limits of [`PieceClass`](aixq_index_format::PieceClass). Whatever the keys cannot express becomes
//! [`IntervalExpr::Unknown`], so the expression bounds the matches from both sides.

mod expr;
mod lower;
mod moves;
mod propagation;
mod query;
mod sets;
mod sums;

pub(crate) use expr::{IntervalExpr, PlyOffsets};
pub(crate) use query::IntervalQuery;
