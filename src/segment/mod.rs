//! The chess-specific parts of a segment, on top of `aixq-index-format`. Each part's module has its writer and reader.

pub(crate) mod annotations;
mod batch;
mod builder;
pub(crate) mod columns;
mod counting_sort;
pub(crate) mod facts;
pub(crate) mod flags;
mod game_reader;
pub(crate) mod hot;
mod hot_counter;
pub(crate) mod hot_cube;
pub(crate) mod hot_games;
mod hot_successors;
mod index_input;
mod interval_finder;
mod intervals;
pub(crate) mod material;
pub(crate) mod moves;
mod name_counts;
mod options;
mod patch;
mod ply_table;
pub(crate) mod positions;
mod reader;
pub(crate) mod series;
pub(crate) mod sparse_rows;
pub(crate) mod stored_totals;
mod text_column;
pub(crate) mod tokens;
pub(crate) mod totals;

pub(crate) use batch::{BatchEncoder, EncodedBatch};
pub(crate) use builder::SegmentBuilder;
pub(crate) use game_reader::GameReader;
pub use options::SegmentOptions;
pub(crate) use patch::{PatchBatch, SegmentPatch};
pub(crate) use reader::{GameId, SegmentReader};
