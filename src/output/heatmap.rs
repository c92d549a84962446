//! Heatmaps: one value per square, rendered as a board.

use std::collections::BTreeSet;

use anstyle::RgbColor;
use shakmaty::{File, Rank, Square};

use super::{
    Style,
    format::{BLACK, WHITE},
    grid::{format_cell, sanitize_for_xml},
    row_table::render_with_coordinates,
    sanitize_for_terminal,
    stats::format_match_count,
};
use crate::{
    Cell, CellKind, Error, Result,
    stats::{ColumnSchema, Table},
};

/// The colour stops from the minimum value to the maximum. Lightness decreases monotonically, so the order is preserved
/// in greyscale and with colour vision deficiency.
const COLOR_STOPS: [[u8; 3]; 5] = [[255, 250, 225], [250, 208, 120], [238, 135, 65], [190, 55, 65], [90, 15, 70]];
/// The colour stops of a difference, which are symmetric around 0.
const DIVERGING_COLOR_STOPS: [[u8; 3]; 5] =
    [[30, 80, 150], [135, 185, 220], [255, 255, 255], [245, 160, 125], [165, 20, 40]];
const MISSING_COLOR: [u8; 3] = [225, 225, 225];

/// Statistics by square, renderable as text or SVG.
///
/// ```
/// use aixq::{output::Heatmap, stats::Request};
///
/// let index = aixq::Index::open("sample/classics.parquet")?;
/// let query = "move from [Kk]".parse()?;
/// let table = index.search(&query).each(true).stats(&Request { by: vec!["to".parse()?], ..Request::default() })?;
/// assert!(Heatmap::new(&table)?.to_svg().starts_with("<svg"));
/// # Ok::<(), aixq::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Heatmap {
    /// The title, such as `count by to, over 3,771 moments`.
    pub title: String,
    /// The value of each square, from a1 to h8 in rank-major order.
    pub values: [Option<f64>; 64],
    kind: CellKind,
    is_difference: bool,
}

/// Returns the value of each square in `rows`. A square without a row has `default`.
fn read_square_values<'a>(
    rows: impl Iterator<Item = &'a Vec<Cell<'static>>>,
    square_key_index: usize,
    column_index: usize,
    default: Option<f64>,
) -> [Option<f64>; 64] {
    let mut values = [default; 64];
    for row in rows {
        if let Some(square) = row[square_key_index].as_str().and_then(|name| name.parse::<Square>().ok()) {
            values[square as usize] = row[column_index].as_f64();
        }
    }
    values
}

/// Returns the two values of the key at `key_index`, as minuend and subtrahend. Missing values are ignored.
fn find_compared_groups(table: &Table, key_index: usize) -> Result<[&Cell<'static>; 2]> {
    let values =
        BTreeSet::from_iter(table.rows.iter().map(|row| &row[key_index]).filter(|cell| **cell != Cell::Missing));
    Vec::from_iter(values.into_iter().rev()).try_into().map_err(|values: Vec<_>| {
        let name = &table.columns[key_index].name;
        let count = values.len();
        Error::Request(format!("a heatmap compares exactly two groups, and `{name}` has {count}; narrow the query"))
    })
}

impl Heatmap {
    /// Uses the first aggregate column of `table`, or else its `count` column. One key must be a square.
    ///
    /// A second key must have exactly two values, and the heatmap is then the later one minus the earlier one, such as
    /// `true` minus `false`. Without an aggregate, it compares each square's percentage of its group.
    pub fn new(table: &Table) -> Result<Heatmap> {
        Heatmap::for_column(table, None)
    }

    /// Like [`new`](Heatmap::new), for the numeric column `column_name` if there is one.
    pub fn for_column(table: &Table, column_name: Option<&str>) -> Result<Heatmap> {
        table.check_shape()?;
        let square_key_index = table.square_key_index.filter(|&index| index < table.key_count && table.key_count <= 2);
        let square_key_index = square_key_index.ok_or_else(Heatmap::make_key_error)?;
        let column_name = column_name.or(table.first_aggregate_index().map(|index| table.columns[index].name.as_str()));
        let column_index = column_name.map_or(Ok(table.key_count), |name| table.find_numeric_column(name))?;
        // A square without a row has a count of 0, unless rows were omitted.
        let default = (column_index < table.get_score_index() && table.is_complete).then_some(0.0);
        let ColumnSchema { name: value_name, kind } = &table.columns[column_index];
        let key_name = &table.columns[square_key_index].name;
        let match_count = format_match_count(table);
        if table.key_count == 1 {
            let title = sanitize_for_terminal(&format!("{value_name} by {key_name}, over {match_count}"));
            let values = read_square_values(table.rows.iter(), square_key_index, column_index, default);
            return Ok(Heatmap { title, values, kind: *kind, is_difference: false });
        }
        if column_name.is_none() && !table.is_complete {
            return Err(Error::Request("percentages need all groups; select the two groups in the query".into()));
        }
        let group_key_index = 1 - square_key_index;
        let groups = find_compared_groups(table, group_key_index)?;
        let [minuends, subtrahends] = groups.map(|group| {
            let rows = table.rows.iter().filter(|row| row[group_key_index] == *group);
            let values = read_square_values(rows, square_key_index, column_index, default);
            let total: f64 = values.iter().flatten().sum();
            if column_name.is_some() { values } else { values.map(|count| Some(100.0 * count? / total)) }
        });
        let (value_name, kind) =
            if column_name.is_some() { (value_name.as_str(), *kind) } else { ("%", CellKind::Decimal) };
        let group_key_name = &table.columns[group_key_index].name;
        let [minuend, subtrahend] = groups;
        let title =
            format!("{value_name} by {key_name}, {group_key_name}: {minuend} minus {subtrahend}, over {match_count}");
        let subtract = |index: usize| Some(minuends[index]? - subtrahends[index]?).filter(|value| !value.is_nan());
        Ok(Heatmap {
            title: sanitize_for_terminal(&title),
            values: std::array::from_fn(subtract),
            kind,
            is_difference: true,
        })
    }

    /// The error for a table that is not grouped by a square key, and at most one other.
    pub fn make_key_error() -> Error {
        let squares = "to, from, origin or square(SET)";
        Error::Request(format!("a heatmap needs a key that is a square ({squares}), and at most one other key"))
    }

    /// Returns the ends of the colour scale.
    fn compute_range(&self) -> (f64, f64) {
        let values = self.values.iter().flatten().copied();
        let min = values.clone().reduce(f64::min).unwrap_or(0.0);
        let max = values.reduce(f64::max).unwrap_or(0.0);
        if self.is_difference { (-max.max(-min), max.max(-min)) } else { (min, max) }
    }

    fn get_color_stops(&self) -> &'static [[u8; 3]; 5] {
        if self.is_difference { &DIVERGING_COLOR_STOPS } else { &COLOR_STOPS }
    }

    fn format_label(&self, value: f64) -> String {
        let (min, max) = self.compute_range();
        let decimals = [1000.0, 100.0, 1.0].iter().take_while(|&&limit| max.max(-min) < limit).count();
        let magnitude = format_cell(&Cell::Number(value.abs()), self.kind, decimals);
        let sign = match value {
            _ if magnitude.chars().all(|c| matches!(c, '0' | '.')) => "",
            ..0.0 => "-",
            _ if self.is_difference => "+",
            _ => "",
        };
        format!("{sign}{magnitude}")
    }

    /// Returns the colour and label of `square`.
    fn get_color_and_label(&self, square: Square) -> ([u8; 3], String) {
        let (min, max) = self.compute_range();
        let normalize =
            |value: f64| if max > min { (value - min) / (max - min) } else { 0.5 * f64::from(self.is_difference) };
        self.values[square as usize].map_or((MISSING_COLOR, "-".into()), |value| {
            (interpolate_color(self.get_color_stops(), normalize(value)), self.format_label(value))
        })
    }

    /// Renders the values as text. With `style.color`, adds background colours and a legend.
    pub fn to_text(&self, style: Style) -> String {
        let width = Square::ALL.iter().map(|&square| self.get_color_and_label(square).1.len()).max().unwrap_or(0) + 2;
        let apply_background = |color @ [red, green, blue]: [u8; 3], text: &str| {
            let text_color = if is_dark(color) { WHITE } else { BLACK };
            style.apply_ansi(text_color.on(RgbColor(red, green, blue)), text)
        };
        let board = render_with_coordinates(width, |square| {
            let (color, label) = self.get_color_and_label(square);
            apply_background(color, &format!("{label:>0$} ", width - 1))
        });
        let mut text = format!("{}\n\n{board}", self.title);
        if style.color {
            let scale: String = (0..=20)
                .map(|step| apply_background(interpolate_color(self.get_color_stops(), f64::from(step) / 20.0), " "))
                .collect();
            text += &format!(
                "\n    {} {scale} {}\n",
                self.format_label(self.compute_range().0),
                self.format_label(self.compute_range().1)
            );
        }
        text.lines().flat_map(|line| [line.trim_end(), "\n"]).collect()
    }

    /// Renders an SVG image with a title and a legend.
    pub fn to_svg(&self) -> String {
        let title = sanitize_for_xml(&self.title).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        let font_size = (880 / self.title.chars().count().max(1)).clamp(6, 18);
        let mut elements = vec![
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="580" height="664" viewBox="0 0 580 664" font-family="sans-serif" font-size="13" text-anchor="middle">"#.to_owned(),
            format!(r#"<title>{title}</title><rect width="580" height="664" fill="white"/>"#),
            format!(r#"<text x="296" y="30" font-size="{font_size}" font-weight="bold">{title}</text>"#),
        ];
        let get_x = |file: File| 40 + 64 * file as u32;
        let get_y = |rank: Rank| 48 + 64 * (7 - rank as u32);
        for square in Square::ALL {
            let (color, label) = self.get_color_and_label(square);
            let x = get_x(square.file());
            let y = get_y(square.rank());
            let fill = format_hex_color(color);
            let text_color = if is_dark(color) { "white" } else { "black" };
            let font_size = (96 / label.len()).min(14);
            elements.push(format!(
                r#"<g><title>{square}: {label}</title><rect x="{x}" y="{y}" width="64" height="64" fill="{fill}" stroke="white"/><text x="{}" y="{}" font-size="{font_size}" fill="{text_color}">{label}</text></g>"#,
                x + 32,
                y + 37
            ));
        }
        elements.extend(File::ALL.map(|file| format!(r#"<text x="{}" y="578">{file}</text>"#, get_x(file) + 32)));
        elements.extend(Rank::ALL.map(|rank| format!(r#"<text x="26" y="{}">{rank}</text>"#, get_y(rank) + 37)));
        elements.extend(self.render_legend());
        elements.join("\n") + "\n</svg>\n"
    }

    fn render_legend(&self) -> Vec<String> {
        let format_stop = |(index, color): (usize, [u8; 3])| {
            format!(r#"<stop offset="{}%" stop-color="{}"/>"#, 25 * index, format_hex_color(color))
        };
        let stops: String = self.get_color_stops().iter().copied().enumerate().map(format_stop).collect();
        let mut elements = vec![
            format!(r#"<linearGradient id="aixq-scale">{stops}</linearGradient>"#),
            r#"<rect x="72" y="604" width="448" height="16" fill="url(#aixq-scale)" stroke="gray" stroke-width="0.5"/>"#.into(),
        ];
        let (min, max) = self.compute_range();
        for step in [0, 1, 2, 3, 4]
            .into_iter()
            .filter(|step| step % 4 == 0 || self.kind != CellKind::Integer || max - min >= 20.0)
        {
            let value = min + (max - min) * f64::from(step) / 4.0;
            let label = self.format_label(if self.kind == CellKind::Integer { value.round() } else { value });
            elements.push(format!(r#"<text x="{}" y="640">{label}</text>"#, 72 + 112 * step));
        }
        elements
    }
}

/// Interpolates `stops` linearly at `fraction`, which is clamped to 0..=1.
fn interpolate_color(stops: &[[u8; 3]], fraction: f64) -> [u8; 3] {
    let position = fraction.clamp(0.0, 1.0) * (stops.len() - 1) as f64;
    let low = stops[position as usize];
    let high = stops[position.ceil() as usize];
    std::array::from_fn(|channel| {
        (f64::from(low[channel]) + (f64::from(high[channel]) - f64::from(low[channel])) * position.fract()).round()
            as u8
    })
}

fn is_dark([red, green, blue]: [u8; 3]) -> bool {
    299 * u32::from(red) + 587 * u32::from(green) + 114 * u32::from(blue) < 130_000
}

fn format_hex_color([red, green, blue]: [u8; 3]) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}
