//! The schema of a result table.

use serde::Serialize;

use crate::CellKind;

/// The name and type of a column.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ColumnSchema {
    /// The column name. For a key column, the alias or the text of the key.
    pub name: String,
    /// The type of the column's cells.
    pub kind: CellKind,
}

/// The columns that follow the key columns in every table.
pub(super) const OUTCOME_COLUMNS: [&str; 5] = ["count", "wins", "draws", "losses", "score"];
pub(super) const PERFORMANCE_COLUMN: &str = "performance";
