//! Alias tables as CSV: rows of an alias and its name, or columns that a header row identifies.

use ::csv::{ReaderBuilder, StringRecord, Trim};

use super::table::{AliasLine, Aliases, OnConflict};

/// In order of precedence. A comma is last because it also occurs in names.
const DELIMITERS: [char; 3] = ['\t', ';', ','];
const NAME_HEADINGS: [&str; 4] = ["name", "canonical", "canonical name", "player"];

/// The meaning of the columns.
struct Layout {
    name_index: usize,
    alias_indices: Vec<usize>,
    column_count: usize,
}

impl Layout {
    /// Returns `None` unless `record` is a header row.
    fn from_header(record: &StringRecord) -> Option<Layout> {
        let headings = Vec::from_iter(record.iter().map(|heading| heading.to_lowercase().replace('_', " ")));
        let name_index = headings.iter().position(|heading| NAME_HEADINGS.contains(&heading.as_str()))?;
        let alias_indices = Vec::from_iter((0..headings.len()).filter(|&index| headings[index].starts_with("alias")));
        (!alias_indices.is_empty()).then_some(Layout { name_index, alias_indices, column_count: record.len() })
    }
}

/// Returns the first of [`DELIMITERS`] that occurs outside quotes in `line`.
fn detect_delimiter(line: &str) -> char {
    let unquoted = String::from_iter(line.split('"').step_by(2));
    DELIMITERS.into_iter().find(|&delimiter| unquoted.contains(delimiter)).unwrap_or(',')
}

/// Removes the apostrophe with which aixq's CSV output protects a spreadsheet from a formula.
fn unescape_cell(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|text| text.starts_with(['=', '+', '-', '@'])).unwrap_or(cell)
}

pub(super) fn parse_aliases(text: &str) -> Result<Aliases, String> {
    let first_line = text.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    let mut reader = ReaderBuilder::new()
        .delimiter(detect_delimiter(first_line) as u8)
        .has_headers(false)
        .flexible(true)
        .trim(Trim::All)
        .from_reader(text.as_bytes());
    let default_layout = Layout { name_index: 1, alias_indices: vec![0], column_count: 2 };
    let mut layout = None;
    let mut lines = Vec::new();
    for record in reader.records() {
        let record = record.map_err(|cause| cause.to_string())?;
        // The position of a record includes the empty lines before it.
        let line_number = record.position().map_or(1, |position| {
            position.line()
                + text.as_bytes()[position.byte() as usize..].iter().take_while(|&&byte| byte == b'\n').count() as u64
        });
        let cell_count =
            record.iter().enumerate().filter(|(_, cell)| !cell.is_empty()).last().map_or(0, |(index, _)| index + 1);
        let is_first_row = layout.is_none() && lines.is_empty();
        // Excel reads a first line such as `sep=;` as the delimiter.
        if cell_count == 0 || is_first_row && &record[0] == "sep=" {
            continue;
        }
        if is_first_row && let Some(header) = Layout::from_header(&record) {
            layout = Some(header);
            continue;
        }
        let Layout { name_index, alias_indices, column_count } = layout.as_ref().unwrap_or(&default_layout);
        let get_cell = |index: usize| unescape_cell(record.get(index).unwrap_or_default());
        let name = get_cell(*name_index);
        let aliases =
            Vec::from_iter(alias_indices.iter().map(|&index| get_cell(index)).filter(|alias| !alias.is_empty()));
        if cell_count > *column_count {
            return Err(format!(
                "line {line_number}: expected {column_count} columns, found {cell_count}; quote a name that has a comma"
            ));
        }
        if name.is_empty() || layout.is_none() && aliases.is_empty() {
            return Err(format!("line {line_number}: expected an alias and the name that it stands for"));
        }
        if aliases.iter().chain([&name]).any(|cell| cell.contains('\n')) {
            return Err(format!("line {line_number}: a name has a line break, or its quote is not closed"));
        }
        lines.extend(aliases.into_iter().map(|alias| AliasLine {
            line_number,
            alias: alias.into(),
            name: name.into(),
        }));
    }
    Aliases::new(&lines, String::new(), OnConflict::Fail)
}
