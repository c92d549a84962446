//! Column alignment and number formatting for human-readable tables.

use anstyle::AnsiColor;
use unicode_width::UnicodeWidthStr;

use super::{Style, format::BOLD, sanitize_for_terminal};
use crate::{Cell, CellKind};

/// The width of an outcome bar, in characters.
const BAR_WIDTH: u128 = 20;

/// Whether to show a column whose cells are all empty.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum EmptyColumns {
    Show,
    Hide,
}

struct GridColumn {
    name: String,
    /// The display width. A column of width 0 is hidden.
    width: usize,
    is_numeric: bool,
}

/// The column layout of a table.
pub(super) struct Grid {
    columns: Vec<GridColumn>,
}

impl Grid {
    /// Computes column widths that fit the column names and all of `lines`.
    pub fn new(
        columns: impl Iterator<Item = (String, CellKind)>,
        lines: &[Vec<String>],
        empty_columns: EmptyColumns,
    ) -> Grid {
        let measure_column = |(column_index, (name, kind)): (usize, (String, CellKind))| {
            let name = sanitize_for_terminal(&name);
            let max_cell_width = lines.iter().map(|line| measure_width(&line[column_index])).max().unwrap_or(0);
            let is_hidden = empty_columns == EmptyColumns::Hide && max_cell_width == 0;
            let width = if is_hidden { 0 } else { max_cell_width.max(measure_width(&name)) };
            GridColumn { name, width, is_numeric: matches!(kind, CellKind::Integer | CellKind::Decimal) }
        };
        Grid { columns: columns.enumerate().map(measure_column).collect() }
    }

    pub fn format_header(&self, style: Style) -> String {
        style
            .apply_ansi(BOLD, &self.format_line(&Vec::from_iter(self.columns.iter().map(|column| column.name.clone()))))
    }

    /// Pads and joins `texts`, without a trailing newline. Numeric columns are right-aligned.
    pub fn format_line(&self, texts: &[String]) -> String {
        let mut line = String::with_capacity(128);
        for (&GridColumn { width, is_numeric, .. }, text) in
            self.columns.iter().zip(texts).filter(|(column, _)| column.width > 0)
        {
            let padding = std::iter::repeat_n(' ', width.saturating_sub(measure_width(text)));
            line.extend(padding.clone().filter(|_| is_numeric));
            line.push_str(text);
            line.extend(padding.filter(|_| !is_numeric).chain([' '; 2]));
        }
        line.truncate(line.trim_end().len());
        line
    }
}

fn measure_width(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.width() }
}

/// Formats `cell` for display. A cell of kind `Decimal` gets `decimals` fractional digits.
pub(super) fn format_cell(cell: &Cell, kind: CellKind, decimals: usize) -> String {
    match cell {
        Cell::Number(number) if kind == CellKind::Decimal => format!("{number:.decimals$}"),
        Cell::Text(text) => sanitize_for_terminal(text),
        _ => cell.to_string(),
    }
}

/// Replaces the characters that an XML document cannot contain. It does not escape markup.
pub(super) fn sanitize_for_xml(text: &str) -> String {
    sanitize_for_terminal(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

/// Renders wins, draws and losses as a stacked bar. Returns an empty string if all three are 0.
///
/// ```
/// assert_eq!(aixq::output::render_outcome_bar([2, 1, 1], Default::default()), "██████████▒▒▒▒▒░░░░░");
/// ```
pub fn render_outcome_bar(outcome_counts: [u64; 3], style: Style) -> String {
    let [wins, draws, losses] = outcome_counts.map(u128::from);
    let total = wins + draws + losses;
    let scale = |count: u128| (BAR_WIDTH * count + total / 2).checked_div(total).unwrap_or(0) as usize;
    let [win_width, draw_width, loss_width] =
        [scale(wins), scale(wins + draws) - scale(wins), scale(total) - scale(wins + draws)];
    let sections = [
        (AnsiColor::Green, "█", win_width),
        (AnsiColor::BrightBlack, "▒", draw_width),
        (AnsiColor::Red, "░", loss_width),
    ];
    sections.map(|(color, block, width)| style.apply_ansi(color.on_default(), &block.repeat(width))).concat()
}
