//! Turns sorted records into the rows of a table: filters the groups, and keeps the first rows in sort order.

use std::{
    cmp::Ordering,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use super::{
    Request,
    aggregate::{AggregateExpr, Statistic},
    columns::{Column, GroupState, format_column_names, list_accumulator_statistics, strip_column_name},
    having::Having,
    record::{Totals, ValueKey},
    request::MAX_LISTED_GROUPS,
};
use crate::{Cell, Error, Options, Result, Sort, sorter::RunMerger};

/// The sort column that stands for all keys.
const ALL_KEYS: &str = "key";
/// The number of records between two checks for cancellation.
const CHECK_INTERVAL: usize = 1 << 12;

type Row = Vec<Cell<'static>>;

/// The columns, filter and order of a request, resolved.
pub(super) struct Selection<'a> {
    request: &'a Request,
    columns: Vec<Column<'a>>,
    accumulator_statistics: Vec<Option<&'a Statistic>>,
    having: Option<Having>,
    /// The requested order, then descending count, then the keys. It is a total order of the groups.
    order: Vec<Sort<usize>>,
    /// `skip + limit`.
    capacity: usize,
}

/// The selected rows of one partition, or of all.
#[derive(Default)]
pub(super) struct SelectedRows {
    pub rows: Vec<Row>,
    /// A row that is known to be outside the first `capacity`.
    threshold: Option<Row>,
    pub group_count: usize,
    /// The number of groups that pass `min_count` and `having`.
    pub accepted_count: usize,
}

/// The state that the threads share while they read partitions.
pub(super) struct SelectionContext<'a> {
    pub options: &'a Options,
    pub total_match_count: u64,
    /// The number of rows that are buffered.
    pub row_count: AtomicUsize,
}

fn resolve_order(request: &Request, columns: &[Column]) -> Result<Vec<Sort<usize>>> {
    let key_count = request.by.len();
    let mut order = Vec::new();
    for Sort { by: name, descending } in &request.sort {
        let column_indices = match strip_column_name(name, columns) {
            Some((index, rest)) if rest.trim().is_empty() => index..index + 1,
            _ if name.trim() == ALL_KEYS => 0..key_count,
            _ => {
                let names = format_column_names(columns);
                return Err(Error::Request(format!(
                    "there is no column `{name}` to sort by; there are {names}, and `{ALL_KEYS}` for all keys"
                )));
            }
        };
        order.extend(column_indices.map(|by| Sort { by, descending: *descending }));
    }
    order.push(Sort { by: key_count, descending: true });
    order.extend((0..key_count).map(|by| Sort { by, descending: false }));
    Ok(order)
}

impl Request {
    /// `each` is whether moments are counted instead of games.
    pub(crate) fn validate(&self, each: bool) -> Result<()> {
        let message = if self.by.iter().filter(|key| key.is_multi_valued()).count() > 2 {
            "at most two keys may have multiple values per match, as `square`, `player` and `nag` do"
        } else if each && self.aggregates.iter().any(AggregateExpr::is_margin) {
            let message = "margin cannot be combined with `each`: the moments of a game are not independent".into();
            return Err(Error::InvalidParameter { parameter: "show", message });
        } else {
            return Selection::new(self).map(drop);
        };
        Err(Error::Request(message.into()))
    }
}

impl<'a> Selection<'a> {
    pub fn new(request: &'a Request) -> Result<Selection<'a>> {
        let columns = request.list_columns();
        let mut names = foldhash::HashSet::default();
        if let Some(duplicate) = columns.iter().find(|column| !names.insert(column.name)) {
            return Err(Error::Request(format!("duplicate column `{}`", duplicate.name)));
        }
        let parse_having = |text: &str| {
            Having::parse(text, &columns).map_err(|mistake| Error::InvalidExpression {
                parameter: "having",
                text: text.into(),
                mistake: mistake.into(),
            })
        };
        Ok(Selection {
            request,
            accumulator_statistics: list_accumulator_statistics(&columns),
            having: request.having.as_deref().map(parse_having).transpose()?,
            order: resolve_order(request, &columns)?,
            capacity: request.limit.map_or(usize::MAX, |limit| limit.saturating_add(request.skip)),
            columns,
        })
    }

    /// Returns the first difference in `order`. `compare_cells` compares one column of two rows.
    fn compare_by(&self, compare_cells: impl Fn(&Sort<usize>) -> Ordering) -> Ordering {
        self.order.iter().map(compare_cells).find(|ordering| ordering.is_ne()).unwrap_or(Ordering::Equal)
    }

    fn compare_rows(&self, left: &Row, right: &Row) -> Ordering {
        self.compare_by(|sort| left[sort.by].compare_missing_last(&right[sort.by], sort.descending))
    }

    /// Returns the first `capacity` rows of one partition, sorted.
    pub fn read_partition(&self, mut records: RunMerger, context: &SelectionContext) -> Result<SelectedRows> {
        let mut selected = SelectedRows::default();
        let mut group = GroupState::default();
        let mut record_count = 0;
        let mut advance = |records: &mut RunMerger| {
            record_count += 1;
            if record_count % CHECK_INTERVAL == 0 {
                context.options.check_interrupted()?;
            }
            records.advance().map_err(make_spill_error)
        };
        while let Some(record) = records.get_record() {
            let totals = Totals::decode(record.value);
            record.key.clone_into(&mut group.key);
            group.outcomes = totals.outcomes;
            group.match_count = totals.count_matches();
            let meets_min_count = group.match_count >= self.request.min_count;
            if meets_min_count {
                group.accumulators.clear();
                group.accumulators.extend(totals.iter_accumulators());
                group.clear_values();
            }
            advance(&mut records)?;
            while !self.accumulator_statistics.is_empty()
                && let Some(record) = records.get_record()
                && let Some(key) = ValueKey::parse(record.key, &group.key)
            {
                if meets_min_count && let Some(Some(statistic)) = self.accumulator_statistics.get(key.accumulator_index)
                {
                    group.add_value(statistic, key, Totals::decode(record.value).count_matches());
                }
                advance(&mut records)?;
            }
            selected.group_count += 1;
            if meets_min_count {
                self.add_group(&group, context, &mut selected)?;
            }
        }
        selected.rows.sort_unstable_by(|left, right| self.compare_rows(left, right));
        selected.rows.truncate(self.capacity);
        Ok(selected)
    }

    /// Adds the row of `group` to `selected`, unless `having` rejects it or it is outside the first `capacity` rows.
    pub fn add_group(&self, group: &GroupState, context: &SelectionContext, selected: &mut SelectedRows) -> Result<()> {
        let get_cell = |index: usize| self.columns[index].compute_cell(group, context.total_match_count);
        if self.having.as_ref().is_some_and(|having| !having.accepts_group(get_cell)) {
            return Ok(());
        }
        selected.accepted_count += 1;
        if let Some(threshold) = &selected.threshold
            && self
                .compare_by(|sort| get_cell(sort.by).compare_missing_last(&threshold[sort.by], sort.descending))
                .is_ge()
        {
            return Ok(());
        }
        let max_row_count = self.request.max_groups.unwrap_or(MAX_LISTED_GROUPS);
        if self.capacity > max_row_count && context.row_count.fetch_add(1, Relaxed) >= max_row_count {
            return Err(Error::TooManyGroups(max_row_count));
        }
        selected.rows.push((0..self.columns.len()).map(|index| get_cell(index).into_owned()).collect());
        if selected.rows.len() / 2 > self.capacity {
            selected.rows.select_nth_unstable_by(self.capacity, |left, right| self.compare_rows(left, right));
            selected.rows.truncate(self.capacity + 1);
            selected.threshold = selected.rows.pop();
        }
        Ok(())
    }

    /// Merges the sorted rows of the partitions, and applies `skip` and `limit`.
    pub fn merge_rows(&self, parts: Vec<SelectedRows>) -> SelectedRows {
        let mut merged = SelectedRows::default();
        for mut part in parts {
            merged.rows.append(&mut part.rows);
            merged.group_count += part.group_count;
            merged.accepted_count += part.accepted_count;
        }
        // The stable sort detects the sorted parts and only merges them.
        merged.rows.sort_by(|left, right| self.compare_rows(left, right));
        merged.rows.truncate(self.capacity);
        merged.rows.drain(..self.request.skip.min(merged.rows.len()));
        merged
    }
}

/// Converts an I/O error of a spill file, which is in the temporary directory.
pub(super) fn make_spill_error(cause: std::io::Error) -> Error {
    Error::Write { path: std::env::temp_dir(), cause }
}
