//! Statistics: matches grouped by keys, with game outcomes and aggregates per group.
//!
//! ```
//! use aixq::{Index, Query, stats::Request};
//!
//! let index = Index::open("sample/classics.parquet")?;
//! let query = Query::parse("gives_mate")?;
//! let table = index.search(&query).stats(&Request { by: vec!["piece".parse()?], ..Request::default() })?;
//! assert_eq!(table.columns[0].name, "piece");
//! assert_eq!(table.rows.iter().filter_map(|row| row[1].as_i64()).sum::<i64>(), table.matches as i64);
//! # Ok::<(), aixq::Error>(())
//! ```

mod aggregate;
mod aggregation;
mod collector;
mod columns;
mod fixed_point;
mod group_counter;
mod group_ids;
mod groups;
mod having;
mod partitions;
mod record;
mod request;
mod schema;
mod selection;
mod table;

pub use aggregate::AggregateExpr;
pub(crate) use columns::compute_margin;
pub use groups::Groups;
pub use request::{MAX_LISTED_GROUPS, Request};
pub use schema::ColumnSchema;
pub use table::Table;

use crate::{Result, Search};

impl Search<'_> {
    /// Counts the matches in groups: games, or moments with [`each`](Search::each).
    ///
    /// All matches are included. The row options of the search, such as its sort order and limit, are ignored.
    pub fn stats(&self, request: &Request) -> Result<Table> {
        let collected = collector::collect_groups(self, request)?;
        let options = collector::limit_threads(&self.options, collected.record_count);
        let open_partition = |index| collected.sorters.take_partition(index);
        table::build_table(&collected.request, collected.summary, &open_partition, &options)
    }

    /// Like [`stats`](Search::stats), but returns a partial result to be [merged](Groups::merge) with those of other
    /// indexes.
    pub fn collect_groups(&self, request: &Request) -> Result<Groups> {
        let collected = collector::collect_groups(self, request)?;
        Groups::new(&collected.request, collected.summary, |index| collected.sorters.take_partition(index))
    }
}
