//! The query planner. It lowers a syntax tree to predicates, and derives the lookups in posting lists and header
//! columns that reduce the set of games to replay. It does no I/O.

mod budget;
mod cost;
mod cutoff;
mod describe;
mod headers;
mod hot_query;
mod intervals;
mod lookup;
mod lower;
mod materialized;
mod moves;
mod numbers;
mod piece_square_sum;
mod placement;
mod player;
mod player_scope;
mod predicate;
mod query_plan;
mod sets;
mod simplify;
mod tablebase;
pub(crate) mod text;

pub(crate) use cutoff::ScanCutoff;
pub(crate) use hot_query::{HotQuery, to_hot_key};
pub(crate) use intervals::{IntervalExpr, IntervalQuery, PlyOffsets};
pub(crate) use lookup::{Lookup, MaterialDuration};
pub(crate) use lower::Lowering;
pub(crate) use piece_square_sum::PieceSquareSum;
pub(crate) use placement::Placement;
pub(crate) use player_scope::PlayerScope;
pub(crate) use predicate::{
    Aggregate, AttributeTest, BinaryOperator, Fold, GamePredicate, Gap, Interval, MomentFlag, MoveKinds, MovePredicate,
    MoveSquare, NumericExpr, PatternExpr, PlacementTable, Predicate, SquareSetExpr, StartFact, Term,
};
pub(crate) use query_plan::{QueryPlan, TreeNode};
