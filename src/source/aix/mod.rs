//! Aix files: Parquet files that store each game's moves in the `movedata` column.

mod cell_columns;
mod column_batch;
mod column_writer;
mod file_writer;
mod layout;
mod movedata;
mod panic_guard;
mod read;
mod row_groups;
mod row_reader;
mod rows;
mod schema;
mod spill;
mod storage;
mod write;

pub(crate) use cell_columns::write_table;
pub use layout::Columns;
pub use movedata::Level;
pub(crate) use movedata::encode_movedata;
pub use panic_guard::is_decoder_panic;
pub(super) use read::read_file;
pub use rows::AixRows;
pub(super) use storage::{RangeReader, Storage};
pub use write::{AixWriter, OmittedData};
