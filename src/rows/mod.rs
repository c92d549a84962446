//! Matches as rows. A row references its game in a segment and reads fields lazily.

mod batch;
mod column;
mod epd;
mod row;

pub(crate) use batch::RowEntry;
pub use batch::Rows;
pub use column::Column;
#[cfg(feature = "engine")]
pub(crate) use epd::EpdRecord;
pub use row::{Hit, Row};
