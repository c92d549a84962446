//! The columns of a request, and the computation of their cells from the state of a group.

use super::{
    ColumnSchema, Request,
    aggregate::Statistic,
    fixed_point::FixedPointSum,
    record::{Accumulator, ValueKey, decode_cells},
    schema::{OUTCOME_COLUMNS, PERFORMANCE_COLUMN},
};
use crate::{Cell, CellKind};

/// Where the cells of a column come from.
#[derive(Clone, Copy)]
enum Source<'a> {
    Key(usize),
    Count,
    /// An index into [`GroupState::outcomes`].
    Outcome(usize),
    Score,
    /// Its accumulator is the first.
    Performance,
    Aggregate {
        statistic: &'a Statistic,
        accumulator_index: usize,
    },
}

pub(super) struct Column<'a> {
    pub name: &'a str,
    /// The name that the column would have without an alias.
    pub expression: &'a str,
    pub kind: CellKind,
    source: Source<'a>,
}

impl Request {
    /// The columns of the result table.
    pub fn columns(&self) -> Vec<ColumnSchema> {
        self.list_columns().iter().map(|column| ColumnSchema { name: column.name.into(), kind: column.kind }).collect()
    }

    pub(super) fn list_columns(&self) -> Vec<Column<'_>> {
        let make_column = |name, kind, source| Column { name, expression: name, kind, source };
        let mut columns = Vec::from_iter(self.by.iter().enumerate().map(|(index, key)| Column {
            expression: key.expression(),
            ..make_column(key.name(), key.kind(), Source::Key(index))
        }));
        let [count, wins, draws, losses, score] = OUTCOME_COLUMNS;
        columns.push(make_column(count, CellKind::Integer, Source::Count));
        for (index, name) in [wins, draws, losses].into_iter().enumerate() {
            columns.push(make_column(name, CellKind::Integer, Source::Outcome(index)));
        }
        columns.push(make_column(score, CellKind::Decimal, Source::Score));
        let mut accumulator_index = 0;
        if self.player.is_some() {
            columns.push(make_column(PERFORMANCE_COLUMN, CellKind::Integer, Source::Performance));
            accumulator_index += 1;
        }
        for aggregate in &self.aggregates {
            let source = Source::Aggregate { statistic: &aggregate.statistic, accumulator_index };
            let expression = &aggregate.expression;
            columns.push(Column { expression, ..make_column(aggregate.name(), aggregate.kind(), source) });
            accumulator_index += usize::from(aggregate.statistic.has_accumulator());
        }
        columns
    }
}

/// The fraction of the points in the finished games, or NaN if there is none.
fn compute_score([wins, draws, losses]: [f64; 3]) -> f64 {
    (wins + draws / 2.0) / (wins + draws + losses)
}

/// The half-width of the 95% confidence interval of the score for these wins, draws and losses.
pub(crate) fn compute_margin(outcomes @ [wins, draws, losses]: [f64; 3]) -> f64 {
    let score = compute_score(outcomes);
    let squared_deviations = wins * (1.0 - score).powi(2) + draws * (0.5 - score).powi(2) + losses * score.powi(2);
    1.96 * squared_deviations.sqrt() / (wins + draws + losses)
}

/// What the value records of one accumulator amount to so far.
#[derive(Clone, Default)]
struct ValueSummary {
    distinct_count: u64,
    match_count: u64,
    /// The median, minimum or maximum.
    value: Cell<'static>,
}

/// One group while its records are read. The buffers are reused for the next group.
#[derive(Default)]
pub(super) struct GroupState {
    pub key: Vec<u8>,
    /// The counts of wins, draws, losses and unfinished games.
    pub outcomes: [u64; 4],
    pub match_count: u64,
    pub accumulators: Vec<Accumulator>,
    /// Indexed like `accumulators`, up to the last that has a value record.
    summaries: Vec<ValueSummary>,
}

impl GroupState {
    pub fn clear_values(&mut self) {
        self.summaries.clear();
    }

    fn get_sum(&self, accumulator_index: usize) -> FixedPointSum {
        match self.accumulators.get(accumulator_index) {
            Some(Accumulator::Sum(sum)) => *sum,
            _ => FixedPointSum::default(),
        }
    }

    /// Adds a value record of the accumulator of `statistic`. Numbers must be added in ascending order.
    #[inline]
    pub fn add_value(&mut self, statistic: &Statistic, key: ValueKey, match_count: u64) {
        let value_count = self.get_sum(key.accumulator_index).count;
        self.summaries.resize_with(self.summaries.len().max(key.accumulator_index + 1), ValueSummary::default);
        let summary = &mut self.summaries[key.accumulator_index];
        let ranks = summary.match_count..summary.match_count.saturating_add(match_count);
        summary.distinct_count += 1;
        summary.match_count = ranks.end;
        match statistic {
            Statistic::Median(_) => {
                if ranks.contains(&(value_count.saturating_sub(1) / 2)) {
                    summary.value = key.decode_value().into_owned();
                }
                if ranks.contains(&(value_count / 2)) {
                    let middle_values = summary.value.as_f64().zip(key.decode_value().as_f64());
                    summary.value = middle_values.map(|(lower, upper)| lower.midpoint(upper)).into();
                }
            }
            Statistic::Min(_) | Statistic::Max(_) => {
                let value = key.decode_value();
                if value.compare_missing_last(&summary.value, matches!(statistic, Statistic::Max(_))).is_lt() {
                    summary.value = value.into_owned();
                }
            }
            _ => {}
        }
    }
}

impl Column<'_> {
    /// Returns the group's cell in this column. `total_match_count` is that of all groups.
    pub fn compute_cell<'a>(&self, group: &'a GroupState, total_match_count: u64) -> Cell<'a> {
        let finished_outcomes = [0, 1, 2].map(|index| group.outcomes[index] as f64);
        let (statistic, accumulator_index) = match self.source {
            Source::Key(index) => return decode_cells(&group.key).nth(index).unwrap_or_default(),
            Source::Count => return group.match_count.into(),
            Source::Outcome(index) => return group.outcomes[index].into(),
            Source::Score => return compute_score(finished_outcomes).into(),
            Source::Performance => return group.get_sum(0).mean().round().into(),
            Source::Aggregate { statistic, accumulator_index } => (statistic, accumulator_index),
        };
        let summary = group.summaries.get(accumulator_index);
        match (statistic, group.accumulators.get(accumulator_index)) {
            (Statistic::Share, _) => (group.match_count as f64 / total_match_count as f64).into(),
            (Statistic::Margin, _) => compute_margin(finished_outcomes).into(),
            (Statistic::Sum(_), _) => group.get_sum(accumulator_index).total().into(),
            (Statistic::Avg(_) | Statistic::Rate(_) | Statistic::ExpectedScore, _) => {
                group.get_sum(accumulator_index).mean().into()
            }
            (Statistic::Min(_), Some(Accumulator::Maximum(hundredths))) => (-hundredths / 100.0).into(),
            (Statistic::Max(_), Some(Accumulator::Maximum(hundredths))) => (hundredths / 100.0).into(),
            (Statistic::Min(_) | Statistic::Max(_) | Statistic::Median(_), _) => {
                summary.map(|summary| summary.value.clone()).unwrap_or_default()
            }
            (Statistic::CountDistinct(_), _) => summary.map_or(0, |summary| summary.distinct_count).into(),
        }
    }
}

/// Returns the statistic of each accumulator, or `None` for that of `performance`.
pub(super) fn list_accumulator_statistics<'a>(columns: &[Column<'a>]) -> Vec<Option<&'a Statistic>> {
    let get_statistic = |column: &Column<'a>| match column.source {
        Source::Performance => Some(None),
        Source::Aggregate { statistic, .. } if statistic.has_accumulator() => Some(Some(statistic)),
        _ => None,
    };
    columns.iter().filter_map(get_statistic).collect()
}

/// Removes `name` from the start of `text`, ignoring whitespace between the tokens of either.
pub(super) fn strip_name<'a>(mut text: &'a str, name: &str) -> Option<&'a str> {
    let is_word_character = |c: char| c.is_alphanumeric() || c == '_';
    for c in name.chars().filter(|c| !c.is_whitespace()) {
        text = text.trim_start().strip_prefix(c)?;
    }
    (!(name.ends_with(is_word_character) && text.starts_with(is_word_character))).then_some(text)
}

/// Finds the column with the longest name or expression that `text` starts with. Returns its index and the rest of
/// `text`. A name takes precedence over an equal expression.
pub(super) fn strip_column_name<'a>(text: &'a str, columns: &[Column]) -> Option<(usize, &'a str)> {
    let names = columns.iter().map(|column| column.name).enumerate();
    let expressions = columns.iter().map(|column| column.expression).enumerate();
    let candidates = names.chain(expressions).filter_map(|(index, name)| Some((index, strip_name(text, name)?)));
    candidates.min_by_key(|(_, rest)| rest.len())
}

/// Lists the column names for an error message.
pub(super) fn format_column_names(columns: &[Column]) -> String {
    Vec::from_iter(columns.iter().map(|column| column.name)).join(", ")
}
