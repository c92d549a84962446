//! The parameters of a statistics request.

use serde::{Deserialize, Serialize};

use super::AggregateExpr;
use crate::{Key, Sort};

/// The maximum number of rows of a table, unless [`Request::max_groups`] is set. This many use about 2 GB.
pub const MAX_LISTED_GROUPS: usize = 10_000_000;

/// The grouping keys, the aggregates to compute, and the order and limit of the groups.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Request {
    /// The keys to group by. If empty, all matches form one group.
    pub by: Vec<Key>,
    /// The name of a player. It has the effect of [`Query::with_player`](crate::Query::with_player) on a query that has
    /// no player.
    pub player: Option<String>,
    /// Additional aggregate columns.
    #[serde(rename = "figures")]
    pub aggregates: Vec<AggregateExpr>,
    /// The names of the columns to sort by, where `key` stands for all keys. Ties are ordered by descending count.
    pub sort: Vec<Sort<String>>,
    /// Omits groups with fewer matches.
    pub min_count: u64,
    /// Keeps the groups whose columns satisfy this condition, such as `count >= 50 and score > 0.55`.
    pub having: Option<String>,
    /// The number of leading rows to omit.
    pub skip: usize,
    /// The maximum number of rows.
    pub limit: Option<usize>,
    /// With more groups than this, listed or not, the search fails with [`Error::TooManyGroups`](crate::Error).
    /// If `None`, only the rows are limited, to [`MAX_LISTED_GROUPS`].
    pub max_groups: Option<usize>,
    /// The memory limit in bytes for the groups and for the values of medians and distinct counts. Beyond it they
    /// spill to the system's temporary directory. The rows of the table are not counted. The default is 1 GiB.
    pub memory: u64,
}

impl Default for Request {
    fn default() -> Request {
        Request {
            by: Vec::new(),
            player: None,
            aggregates: Vec::new(),
            sort: Vec::new(),
            min_count: 0,
            having: None,
            skip: 0,
            limit: None,
            max_groups: None,
            memory: 1 << 30,
        }
    }
}
