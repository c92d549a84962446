//! Arranges the rows of a table as the series of a chart.

use std::{cmp::Reverse, collections::BTreeMap};

use jiff::civil::Date;

use crate::{
    Cell, CellKind,
    output::{format_count, stats::format_match_count},
    stats::{Table, compute_margin},
};

/// As many as there are colors that can be told apart.
pub(super) const MAX_SERIES_COUNT: usize = 8;
const MAX_CATEGORY_COUNT: usize = 40;

/// The origin of a date axis, whose unit is a day.
pub(super) const EPOCH: Date = Date::constant(2000, 1, 1);

#[derive(Clone, Debug)]
pub(super) enum KeyAxis {
    /// A point's position is an index into these labels.
    Categories(Vec<String>),
    Numbers(CellKind),
    Dates,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Point {
    pub position: f64,
    /// `None` interrupts a line.
    pub value: Option<f64>,
    /// The lower and upper end of the 95% interval.
    pub interval: Option<[f64; 2]>,
}

#[derive(Clone, Debug)]
pub(super) struct Series {
    pub label: String,
    /// In ascending order of position.
    pub points: Vec<Point>,
}

#[derive(Clone, Debug)]
pub(super) struct ChartData {
    pub title: String,
    /// What was counted, and what is not drawn.
    pub subtitle: String,
    pub key_name: String,
    pub key_axis: KeyAxis,
    pub value_name: String,
    pub value_kind: CellKind,
    /// The names of the keys after the first. Without such keys there is no legend.
    pub legend_title: Option<String>,
    pub series: Vec<Series>,
}

fn format_key_values(cells: &[Cell]) -> String {
    let format = |cell: &Cell| if *cell == Cell::Missing { "null".into() } else { cell.to_string() };
    Vec::from_iter(cells.iter().map(format)).join(", ")
}

/// Returns the days from [`EPOCH`] to a value of the key `date`, whose month and day may be absent.
fn parse_day_number(text: &str) -> Option<f64> {
    let suffix = "0000-01-01".get(text.len()..)?;
    let date: Date = format!("{text}{suffix}").parse().ok().filter(|_| text.len() >= 4)?;
    Some(date.duration_since(EPOCH).as_hours() as f64 / 24.0)
}

fn select_key_axis(table: &Table) -> KeyAxis {
    let mut texts = table.rows.iter().filter_map(|row| row[0].as_str());
    match table.columns[0].kind {
        kind @ (CellKind::Integer | CellKind::Decimal) if table.key_count > 0 => KeyAxis::Numbers(kind),
        _ if texts.clone().any(|text| text.len() > 4) && texts.all(|text| parse_day_number(text).is_some()) => {
            KeyAxis::Dates
        }
        _ => KeyAxis::Categories(Vec::new()),
    }
}

/// Returns the values of the keys after the first for the series with the most matches, in key order.
fn select_series(table: &Table) -> Vec<&[Cell<'static>]> {
    let mut match_counts = BTreeMap::<_, i64>::new();
    for row in &table.rows {
        let total = match_counts.entry(&row[table.key_count.min(1)..table.key_count]).or_default();
        *total = total.saturating_add(row[table.key_count].as_i64().unwrap_or(0));
    }
    let mut series_keys = Vec::from_iter(match_counts.keys().copied());
    series_keys.sort_by_key(|key| Reverse(match_counts[key]));
    series_keys.truncate(MAX_SERIES_COUNT);
    series_keys.sort();
    series_keys
}

/// Sorts the points of each series, and interrupts it where it lacks a position that another series has.
fn sort_points(series: &mut [Series]) {
    let mut positions = Vec::from_iter(series.iter().flat_map(|series| &series.points).map(|point| point.position));
    positions.sort_by(f64::total_cmp);
    for Series { points, .. } in series {
        let gaps = Vec::from_iter(points.iter().filter_map(|point| {
            let position = *positions.get(positions.partition_point(|&position| position <= point.position))?;
            Some(Point { position, value: None, interval: None })
        }));
        // The sort is stable, so a gap is dropped if the series has a point at its position.
        points.extend(gaps);
        points.sort_by(|left, right| left.position.total_cmp(&right.position));
        points.dedup_by_key(|point| point.position);
    }
}

impl KeyAxis {
    /// Returns the position of the first key of a row, which may add a category. `None` if it cannot be drawn.
    fn assign_position(&mut self, key: &[Cell]) -> Option<f64> {
        match self {
            KeyAxis::Numbers(_) => key[0].as_f64().filter(|number| number.is_finite()),
            KeyAxis::Dates => parse_day_number(key[0].as_str()?),
            KeyAxis::Categories(labels) => {
                let label = if key.is_empty() { "all".into() } else { format_key_values(key) };
                if labels.len() < MAX_CATEGORY_COUNT && !labels.contains(&label) {
                    labels.push(label.clone());
                }
                labels.iter().position(|existing| *existing == label).map(|index| index as f64)
            }
        }
    }
}

impl ChartData {
    pub fn new(table: &Table, column_index: usize) -> ChartData {
        let has_margins = column_index == table.get_score_index() && !table.each;
        let mut key_axis = select_key_axis(table);
        let series_keys = select_series(table);
        let mut series =
            Vec::from_iter(series_keys.iter().map(|key| Series { label: format_key_values(key), points: Vec::new() }));
        for row in &table.rows {
            let (first_key, series_key) = row[..table.key_count].split_at(table.key_count.min(1));
            if let Some(series_index) = series_keys.iter().position(|key| *key == series_key)
                && let Some(position) = key_axis.assign_position(first_key)
            {
                let value = row[column_index].as_f64().filter(|value| value.is_finite());
                let margin =
                    compute_margin([1, 2, 3].map(|index| row[table.key_count + index].as_f64().unwrap_or(0.0)));
                let interval = value.filter(|_| has_margins && margin.is_finite());
                let interval = interval.map(|score| [score - margin, score + margin].map(|end| end.clamp(0.0, 1.0)));
                series[series_index].points.push(Point { position, value, interval });
            }
        }
        let drawn_count: usize = series.iter().map(|series| series.points.len()).sum();
        sort_points(&mut series);
        let mut remarks = vec![format_match_count(table)];
        remarks.extend(table.player.iter().map(|player| format!("as {player}")));
        remarks.extend(has_margins.then(|| "95% margins".into()));
        if drawn_count < table.group_count {
            remarks.push(format!("{drawn_count} of {} drawn", format_count(table.group_count as u64, "group")));
        }
        let key_names = Vec::from_iter(table.columns[..table.key_count].iter().map(|column| column.name.as_str()));
        let value_column = &table.columns[column_index];
        let separator = if key_names.is_empty() { "" } else { " by " };
        ChartData {
            title: format!("{}{separator}{}", value_column.name, key_names.join(" and ")),
            subtitle: remarks.join("; "),
            key_name: key_names.first().copied().unwrap_or_default().into(),
            key_axis,
            value_name: value_column.name.clone(),
            value_kind: value_column.kind,
            legend_title: (key_names.len() > 1).then(|| key_names[1..].join(", ")),
            series,
        }
    }

    pub fn iter_points(&self) -> impl Iterator<Item = &Point> + Clone {
        self.series.iter().flat_map(|series| &series.points)
    }
}
