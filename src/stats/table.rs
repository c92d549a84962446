//! The result table of a statistics request.

use std::{ops::ControlFlow, sync::atomic::AtomicUsize};

use serde::{Deserialize, Serialize};

use super::{
    AggregateExpr, ColumnSchema, Request,
    columns::{GroupState, strip_name},
    record::PARTITION_COUNT,
    schema::OUTCOME_COLUMNS,
    selection::{SelectedRows, Selection, SelectionContext},
};
use crate::{Cell, CellKind, Error, Key, Options, Result, exec::scheduler::run_tasks, sorter::RunMerger};

/// Statistics with one row per group.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Table {
    /// The keys; `count`, `wins`, `draws`, `losses` and `score`; `performance` if there is a player; the aggregates.
    pub columns: Vec<ColumnSchema>,
    /// The number of leading key columns.
    #[serde(rename = "keys")]
    pub key_count: usize,
    /// Whether there is exactly one key, and its values are squares.
    pub by_square: bool,
    /// The rows, each with one cell per column.
    pub rows: Vec<Vec<Cell<'static>>>,
    /// The number of rows before `skip` and `limit` are applied.
    #[serde(rename = "groups")]
    pub group_count: usize,
    /// Whether no group was omitted by `min_count`, `having`, `skip` or `limit`.
    pub is_complete: bool,
    /// The total number of matches.
    pub matches: u64,
    /// Whether `matches` counts moments rather than games.
    pub each: bool,
    /// Whether the query is a `flipcolor`, whose flipped matches are read from the flipped game.
    pub flips: bool,
    /// The player from whose side the outcomes are given.
    pub player: Option<String>,
    /// Whether one of the keys is `player`, so that each row has the outcomes of its own player.
    pub by_player: bool,
    /// Whether one of the columns is `margin`.
    #[serde(skip)]
    pub(crate) has_margin: bool,
    /// The index of the first key whose values are squares.
    #[serde(skip)]
    pub(crate) square_key_index: Option<usize>,
}

impl Table {
    /// Fails if the public fields were modified so that the rows, the columns and `key_count` disagree.
    pub(crate) fn check_shape(&self) -> Result<()> {
        let column_count = self.columns.len();
        let message = if column_count < self.key_count.saturating_add(OUTCOME_COLUMNS.len()) {
            format!("{column_count} columns are too few for {} keys and the outcome columns", self.key_count)
        } else if let Some(row_index) = self.rows.iter().position(|row| row.len() != column_count) {
            format!("row {row_index} has {} cells, expected {column_count}", self.rows[row_index].len())
        } else {
            return Ok(());
        };
        Err(Error::Request(format!("invalid statistics table: {message}")))
    }

    /// The index of the first aggregate column, if there is one.
    pub fn first_aggregate_index(&self) -> Option<usize> {
        self.key_count
            .checked_add(OUTCOME_COLUMNS.len() + usize::from(self.player.is_some()))
            .filter(|&index| index < self.columns.len())
    }

    pub(crate) fn get_score_index(&self) -> usize {
        self.key_count + OUTCOME_COLUMNS.len() - 1
    }

    /// Returns the index of the column `name`, which must have numbers and not be a key.
    pub(crate) fn find_numeric_column(&self, name: &str) -> Result<usize> {
        let columns = self.columns.iter().enumerate().skip(self.key_count);
        let columns = columns.filter(|(_, column)| matches!(column.kind, CellKind::Integer | CellKind::Decimal));
        let has_name =
            |column: &ColumnSchema| strip_name(name, &column.name).is_some_and(|rest| rest.trim().is_empty());
        columns.clone().find(|(_, column)| has_name(column)).map(|(index, _)| index).ok_or_else(|| {
            let names = Vec::from_iter(columns.map(|(_, column)| column.name.as_str())).join(", ");
            Error::Request(format!("there is no numeric column `{name}` to plot; there are {names}"))
        })
    }

    /// Returns a copy with at most the first `row_count` rows.
    pub fn take_rows(&self, row_count: usize) -> Table {
        Table {
            columns: self.columns.clone(),
            rows: self.rows.iter().take(row_count).cloned().collect(),
            is_complete: self.is_complete && row_count >= self.rows.len(),
            player: self.player.clone(),
            ..*self
        }
    }

    /// Iterates over the rows as values that serialize to a map from column name to cell.
    pub fn iter_objects(&self) -> impl Iterator<Item = impl Serialize> {
        self.rows.iter().map(|cells| RowObject(&self.columns, cells))
    }
}

struct RowObject<'a>(&'a [ColumnSchema], &'a [Cell<'static>]);

impl Serialize for RowObject<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|column| &column.name).zip(self.1))
    }
}

/// The properties of a search that its table reports.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct SearchSummary {
    pub match_count: u64,
    pub each: bool,
    pub flips: bool,
}

/// Filters, sorts and limits the groups. `open_partition` is called once for each partition index.
pub(super) fn build_table(
    request: &Request,
    summary: SearchSummary,
    open_partition: &(dyn Fn(usize) -> Result<RunMerger> + Sync),
    options: &Options,
) -> Result<Table> {
    let selection = Selection::new(request)?;
    let context = SelectionContext { options, total_match_count: summary.match_count, row_count: AtomicUsize::new(0) };
    let mut parts = Vec::new();
    let _ = run_tasks(
        options,
        PARTITION_COUNT,
        &|index| Ok(vec![index]),
        &|index| selection.read_partition(open_partition(index)?, &context),
        &mut |part| {
            parts.push(part);
            Ok(ControlFlow::Continue(()))
        },
    )?;
    // Without keys there is always one group, even if nothing matched.
    if request.by.is_empty() && summary.match_count == 0 && request.min_count == 0 {
        let mut part = SelectedRows::default();
        part.group_count = 1;
        selection.add_group(&GroupState::default(), &context, &mut part)?;
        parts.push(part);
    }
    let selected = selection.merge_rows(parts);
    if let Some(max_groups) = request.max_groups.filter(|&max_groups| selected.group_count > max_groups) {
        return Err(Error::TooManyGroups(max_groups));
    }
    Ok(Table {
        columns: request.columns(),
        key_count: request.by.len(),
        by_square: matches!(&request.by[..], [key] if key.is_square()),
        is_complete: selected.rows.len() == selected.group_count,
        rows: selected.rows,
        group_count: selected.accepted_count,
        matches: summary.match_count,
        each: summary.each,
        flips: summary.flips,
        player: request.player.clone(),
        by_player: request.by.iter().any(Key::is_player),
        has_margin: request.aggregates.iter().any(AggregateExpr::is_margin),
        square_key_index: request.by.iter().position(Key::is_square),
    })
}
