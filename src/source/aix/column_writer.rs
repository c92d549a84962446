//! Writes the values of one Parquet column chunk.

use bytes::Bytes;
use parquet::column::writer::{ColumnWriter, get_typed_column_writer_mut};
use parquet::data_type::{ByteArrayType, DataType, Int32Type};
use parquet::errors::Result;

/// A list column as Parquet values, definition levels and repetition levels. No element is null.
#[derive(Debug, Default)]
pub(super) struct ListColumn {
    values: Vec<i32>,
    definition_levels: Vec<i16>,
    repetition_levels: Vec<i16>,
}

impl ListColumn {
    const NULL_LIST: i16 = 0;
    const VALUE: i16 = 3;

    /// Appends a row with the elements of `list`, or null if it has no value. Aix's functions do not expect null
    /// elements, so a gap repeats the previous value, initially 0, as in Aix's own converter.
    ///
    /// Returns whether `list` has a gap before its last value.
    pub(super) fn push(&mut self, list: impl Iterator<Item = Option<i32>>) -> bool {
        let first_index = self.values.len();
        let mut previous_value = 0;
        let mut has_gap = false;
        for (element_index, value) in list.enumerate() {
            let Some(value) = value else { continue };
            if self.values.len() < first_index + element_index {
                self.values.resize(first_index + element_index, previous_value);
                has_gap = true;
            }
            self.values.push(value);
            previous_value = value;
        }
        match self.values.len() - first_index {
            0 => self.definition_levels.push(ListColumn::NULL_LIST),
            length => self.definition_levels.extend(std::iter::repeat_n(ListColumn::VALUE, length)),
        }
        self.repetition_levels.push(0);
        self.repetition_levels.resize(self.definition_levels.len(), 1);
        has_gap
    }

    pub(super) fn write(&self, column: &mut ColumnWriter<'_>) -> Result<()> {
        let column = get_typed_column_writer_mut::<Int32Type>(column);
        column.write_batch(&self.values, Some(&self.definition_levels), Some(&self.repetition_levels)).map(drop)
    }
}

pub(super) fn write_non_null<T: DataType>(column: &mut ColumnWriter<'_>, values: &[T::T]) -> Result<()> {
    get_typed_column_writer_mut::<T>(column).write_batch(values, Some(&vec![1; values.len()]), None).map(drop)
}

pub(super) fn write_nullable<T: DataType>(
    column: &mut ColumnWriter<'_>,
    cells: impl Iterator<Item = Option<T::T>>,
) -> Result<()> {
    let mut definition_levels = Vec::new();
    let values: Vec<_> = cells.inspect(|cell| definition_levels.push(cell.is_some().into())).flatten().collect();
    get_typed_column_writer_mut::<T>(column).write_batch(&values, Some(&definition_levels), None).map(drop)
}

/// Writes the text that `append` produces for each row, or null if it is empty. All values share one buffer.
pub(super) fn write_text_column<Row>(
    column: &mut ColumnWriter<'_>,
    rows: impl Iterator<Item = Row>,
    mut append: impl FnMut(Row, &mut String),
) -> Result<()> {
    let mut text = String::new();
    let mut ranges = Vec::new();
    for row in rows {
        let start = text.len();
        append(row, &mut text);
        ranges.push(start..text.len());
    }
    let text = Bytes::from(text);
    write_nullable::<ByteArrayType>(
        column,
        ranges.into_iter().map(|range| (!range.is_empty()).then(|| text.slice(range).into())),
    )
}
