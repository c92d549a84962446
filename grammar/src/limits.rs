//! Limits on the size of a query.

use crate::mistake::{Mistake, Span};

/// The maximum nesting depth of a query. Parentheses, calls, `not`, names and left-associative set operators add
/// levels.
pub const MAX_NESTING: usize = 200;
/// The maximum number of nodes in a query after names, `flipcolor` and `mirror` are expanded. Messages call them parts.
pub const MAX_NODE_COUNT: usize = 100_000;
/// All definitions together, used or not, may have this many times [`MAX_NODE_COUNT`] nodes. In a chain of definitions
/// that each double the previous one, the total stays below twice the size of the last.
pub(crate) const DEFINITION_LIMIT_FACTOR: usize = 3;

#[cold]
pub(crate) fn build_too_large_error(span: Span) -> Mistake {
    Mistake::new("the query is too large: it has more than 100,000 parts after its names are expanded", span)
}
