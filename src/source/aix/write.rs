//! Writes games to an Aix file.

use std::io::{self, Write};

use parquet::column::writer::ColumnWriter;
use parquet::data_type::{ByteArrayType, Int32Type, Int64Type};
use parquet::errors::ParquetError;

use super::cell_columns::write_cells;
use super::column_writer::{write_non_null, write_nullable, write_text_column};
use super::file_writer::{FileWriter, to_io_error};
use super::layout::{ColumnSource, Columns, Layout, RowTags};
use super::rows::AixRows;
use crate::CellKind;
use crate::game::Headers;

/// A row group is flushed once it reaches this number of games, or `ROW_GROUP_BYTES` of moves and text.
const ROW_GROUP_GAME_COUNT: usize = 32_768;
const ROW_GROUP_BYTES: usize = 32 << 20;

/// The data that was omitted because Aix cannot represent it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct OmittedData {
    /// The 0-based input indices of the games with a non-standard starting position.
    pub custom_start_game_indices: Vec<u64>,
}

/// Writes an Aix file one row group at a time, compressing the columns in parallel on the current rayon pool.
///
/// ```
/// use aixq::source::{AixRows, AixWriter, Columns, Level};
///
/// let mut file = Vec::new();
/// let mut rows = AixRows::new(Level::Low);
/// rows.push(&aixq::game::Game::default());
/// let mut writer = AixWriter::new(&mut file, Columns::Auto);
/// writer.append(rows)?;
/// writer.finish()?;
/// assert!(file.ends_with(b"PAR1"));
/// # std::io::Result::Ok(())
/// ```
pub struct AixWriter<W: Write + Send> {
    /// The output and base columns. It is `Some` until the first row group determines the schema.
    pending_output: Option<(W, Columns)>,
    match_columns: Vec<(String, CellKind)>,
    file: Option<(FileWriter<W>, Layout)>,
    /// The tags of all rows in `runs`.
    tags: Vec<RowTags>,
    runs: Vec<AixRows>,
    input_game_count: u64,
    omitted: OmittedData,
}

impl<W: Write + Send> AixWriter<W> {
    /// Creates a writer. Nothing is written to `output` until the first row group is flushed.
    pub fn new(output: W, columns: Columns) -> AixWriter<W> {
        AixWriter {
            pending_output: Some((output, columns)),
            match_columns: Vec::new(),
            file: None,
            tags: Vec::new(),
            runs: Vec::new(),
            input_game_count: 0,
            omitted: OmittedData::default(),
        }
    }

    /// Adds `match_columns` after the game columns. They describe a search result, and are not read back as tags.
    pub(crate) fn with_match_columns(self, match_columns: Vec<(String, CellKind)>) -> AixWriter<W> {
        AixWriter { match_columns, ..self }
    }

    /// Whether the next call to [`AixWriter::append`] flushes a row group.
    pub(crate) fn is_full(&self) -> bool {
        self.tags.len() >= ROW_GROUP_GAME_COUNT
            || self.runs.iter().map(|rows| rows.byte_count).sum::<usize>() >= ROW_GROUP_BYTES
    }

    /// Appends `rows`, after flushing the buffered row group if it is full.
    pub fn append(&mut self, mut rows: AixRows) -> io::Result<()> {
        if let Some(error) = rows.error.take() {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, error));
        }
        if self.is_full() {
            self.write_row_group().map_err(to_io_error)?;
        }
        let game_indices = rows.custom_start_game_indices.iter().map(|game_index| self.input_game_count + game_index);
        self.omitted.custom_start_game_indices.extend(game_indices);
        self.input_game_count += rows.count_pushed_games();
        if !rows.tags.is_empty() {
            self.tags.append(&mut rows.tags);
            self.runs.push(rows);
        }
        Ok(())
    }

    /// Writes the last row group and the footer, and returns what was omitted.
    pub fn finish(mut self) -> io::Result<OmittedData> {
        let has_earlier_groups = self.file.is_some();
        self.write_row_group().map_err(to_io_error)?;
        if let Some((file, layout)) = self.file {
            let is_optional = |source| match source {
                ColumnSource::Movetext => true,
                ColumnSource::OtherTags => !has_earlier_groups,
                _ => false,
            };
            let optional_indices: Vec<_> =
                (0..layout.columns.len()).filter(|&index| is_optional(layout.columns[index].1)).collect();
            file.finish(&optional_indices, layout.build_key_values()).map_err(to_io_error)?;
        }
        Ok(self.omitted)
    }

    fn write_row_group(&mut self) -> Result<(), ParquetError> {
        if let Some((output, columns)) = self.pending_output.take() {
            let layout = Layout::new(columns, &self.tags, &self.match_columns);
            self.file = Some((FileWriter::new(output, "games", layout.build_fields()?)?, layout));
        }
        let Some((file, layout)) = self.file.as_mut().filter(|_| !self.tags.is_empty()) else { return Ok(()) };
        let group = RowGroup { layout, tags: &self.tags, runs: &self.runs };
        file.write_row_group(|column_index, column| group.write_column(column_index, column))?;
        self.tags.clear();
        self.runs.clear();
        Ok(())
    }
}

/// The games of one row group.
struct RowGroup<'a> {
    layout: &'a Layout,
    tags: &'a [RowTags],
    runs: &'a [AixRows],
}

impl RowGroup<'_> {
    fn write_column(&self, column_index: usize, column: &mut ColumnWriter<'_>) -> Result<(), ParquetError> {
        let (name, source) = &self.layout.columns[column_index];
        let headers = self.tags.iter().map(|tags| &tags.headers);
        let mut runs = self.runs.iter();
        let mut buffer = String::new();
        match *source {
            ColumnSource::Movedata => runs.try_for_each(|run| write_non_null::<ByteArrayType>(column, &run.movedata)),
            ColumnSource::PlyCount => runs.try_for_each(|run| write_non_null::<Int32Type>(column, &run.ply_counts)),
            ColumnSource::Clocks(color) => runs.try_for_each(|run| run.clocks[color].write(column)),
            ColumnSource::Evaluations => runs.try_for_each(|run| run.evaluations.write(column)),
            ColumnSource::Movetext => {
                write_nullable::<ByteArrayType>(column, runs.flat_map(|run| run.movetexts.iter().cloned()))
            }
            ColumnSource::Number(header, _, max_value) => {
                let get_number = |game: &Headers| game.get_number(header).filter(|&number| number <= max_value);
                write_nullable::<Int32Type>(column, headers.map(|game| get_number(game).map(|number| number as i32)))
            }
            ColumnSource::Timestamp => {
                write_nullable::<Int64Type>(column, headers.map(|game| game.utc_timestamp?.checked_mul(1_000_000)))
            }
            ColumnSource::Text(header) => {
                write_text_column(column, headers, |game, text| text.push_str(game.get(header).unwrap_or_default()))
            }
            ColumnSource::Tag(tag) => write_text_column(column, headers, |game, text| {
                text.push_str(game.format_tag(tag, name, &mut buffer).unwrap_or_default())
            }),
            ColumnSource::Match(match_index, kind) => {
                write_cells(column, kind, runs.flat_map(|run| &run.match_columns[match_index]))
            }
            ColumnSource::OtherTags => {
                write_text_column(column, self.layout.serialize_other_tags(self.tags), |json, text| text.extend(json))
            }
        }
    }
}
