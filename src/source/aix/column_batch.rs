//! A batch of rows of one Parquet column, of any physical type.

use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{ByteArray, DataType, Int96};
use parquet::errors::ParquetError;

use crate::source::MAX_TAG_BYTES;

/// Represents a null list element, or an integer that does not fit in `i32`. It is not a valid clock or evaluation.
const NULL_SENTINEL: i32 = i32::MIN;

/// A single non-null value.
#[derive(Clone, Copy)]
pub(super) enum Value<'a> {
    Text(&'a str),
    Bytes(&'a [u8]),
    Integer(i64),
    Float(f64),
    Bool(bool),
}

impl Value<'_> {
    /// Converts to an integer. Floats are accepted because pandas stores an integer column with nulls as floats.
    #[inline]
    fn to_integer(self) -> Option<i64> {
        match self {
            Value::Integer(number) => Some(number),
            Value::Float(number) if number.is_finite() => Some(number as i64),
            _ => None,
        }
    }
}

/// The non-null values of a batch. A batch uses only the fields for its column's [`Storage`].
#[derive(Default)]
struct ValueBuffers {
    /// Value `i` is `concatenated[offsets[i]..offsets[i + 1]]`.
    concatenated: Vec<u8>,
    offsets: Vec<usize>,
    byte_arrays: Vec<ByteArray>,
    int32s: Vec<i32>,
    int64s: Vec<i64>,
    floats: Vec<f64>,
    bools: Vec<bool>,
}

/// Identifies the field of [`ValueBuffers`] that a column uses.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Storage {
    #[default]
    Concatenated,
    ByteArrays,
    Int32s,
    Int64s,
    Floats,
    Bools,
}

/// Parquet definition levels, which encode nulls, and repetition levels, which encode list boundaries.
#[derive(Default)]
pub(super) struct Levels {
    pub definition_levels: Vec<i16>,
    pub repetition_levels: Vec<i16>,
}

impl Levels {
    /// Appends the levels of the next `row_count` rows to `self`, and their non-null values to `values`.
    pub(super) fn read_into<T: DataType>(
        &mut self,
        reader: &mut ColumnReaderImpl<T>,
        row_count: usize,
        values: &mut Vec<T::T>,
    ) -> Result<(), ParquetError> {
        let (read_count, ..) = reader.read_records(
            row_count,
            Some(&mut self.definition_levels),
            Some(&mut self.repetition_levels),
            values,
        )?;
        if read_count == row_count {
            Ok(())
        } else {
            Err(ParquetError::EOF(format!("expected {row_count} rows in a column, found {read_count}")))
        }
    }

    fn read_values<T: DataType>(
        &mut self,
        reader: &mut ColumnReaderImpl<T>,
        row_count: usize,
    ) -> Result<Vec<T::T>, ParquetError> {
        let mut values = Vec::with_capacity(row_count);
        self.read_into(reader, row_count, &mut values)?;
        Ok(values)
    }
}

/// A reader for one column of one row group.
pub(super) struct ColumnChunkReader {
    pub reader: ColumnReader,
    /// The definition level of a non-null value.
    pub max_definition_level: i16,
    pub is_tag: bool,
    /// The number of bytes that a game needs for each value in addition to the value itself, such as a tag's name.
    pub bytes_per_value: usize,
}

/// The values and levels of consecutive rows of one column.
#[derive(Default)]
pub(super) struct ColumnBatch {
    storage: Storage,
    values: ValueBuffers,
    levels: Levels,
    max_definition_level: i16,
}

impl ColumnBatch {
    /// Appends the next `row_count` rows of `column`, and returns an estimate of the bytes of memory that they need.
    pub(super) fn append_rows(
        &mut self,
        column: &mut ColumnChunkReader,
        row_count: usize,
    ) -> Result<usize, ParquetError> {
        let ColumnBatch { values, levels, .. } = self;
        let previous_level_count = levels.definition_levels.len();
        let mut byte_count = 0;
        self.storage = match &mut column.reader {
            // Short values are scattered across a dictionary page. Copying them in one loop overlaps the cache misses,
            // which would be serialized if each game fetched its own value.
            ColumnReader::ByteArrayColumnReader(reader) if column.is_tag => {
                let previous_length = values.concatenated.len();
                values.offsets.extend(values.offsets.is_empty().then_some(0));
                for value in levels.read_values(reader, row_count)? {
                    // One byte beyond `MAX_TAG_BYTES` is enough for the row reader to reject the value.
                    values.concatenated.extend_from_slice(&value.data()[..value.len().min(MAX_TAG_BYTES + 1)]);
                    values.offsets.push(values.concatenated.len());
                }
                byte_count = values.concatenated.len() - previous_length;
                Storage::Concatenated
            }
            ColumnReader::ByteArrayColumnReader(reader) => {
                let new_values = levels.read_values(reader, row_count)?.into_iter();
                values.byte_arrays.extend(new_values.inspect(|value| byte_count += value.len()));
                Storage::ByteArrays
            }
            ColumnReader::FixedLenByteArrayColumnReader(reader) => {
                let new_values = levels.read_values(reader, row_count)?.into_iter().map(ByteArray::from);
                values.byte_arrays.extend(new_values.inspect(|value| byte_count += value.len()));
                Storage::ByteArrays
            }
            ColumnReader::Int32ColumnReader(reader) => {
                levels.read_into(reader, row_count, &mut values.int32s)?;
                Storage::Int32s
            }
            ColumnReader::Int64ColumnReader(reader) => {
                levels.read_into(reader, row_count, &mut values.int64s)?;
                Storage::Int64s
            }
            ColumnReader::Int96ColumnReader(reader) => {
                values.int64s.extend(levels.read_values(reader, row_count)?.iter().map(Int96::to_seconds));
                Storage::Int64s
            }
            ColumnReader::FloatColumnReader(reader) => {
                values.floats.extend(levels.read_values(reader, row_count)?.into_iter().map(f64::from));
                Storage::Floats
            }
            ColumnReader::DoubleColumnReader(reader) => {
                levels.read_into(reader, row_count, &mut values.floats)?;
                Storage::Floats
            }
            ColumnReader::BoolColumnReader(reader) => {
                levels.read_into(reader, row_count, &mut values.bools)?;
                Storage::Bools
            }
        };
        self.max_definition_level = column.max_definition_level;
        let entry_count = row_count.max(levels.definition_levels.len() - previous_level_count);
        Ok(byte_count + entry_count * column.bytes_per_value)
    }

    /// Creates a cursor at the first row.
    pub(super) fn create_cursor(&self) -> Cursor<'_> {
        let text = str::from_utf8(&self.values.concatenated).unwrap_or_default();
        Cursor { batch: self, text, level_index: 0, value_index: 0 }
    }
}

/// A read position in a [`ColumnBatch`].
pub(super) struct Cursor<'a> {
    batch: &'a ColumnBatch,
    /// The concatenated values if they are all valid UTF-8, and otherwise empty.
    text: &'a str,
    level_index: usize,
    value_index: usize,
}

impl<'a> Cursor<'a> {
    /// Advances by one entry and returns its value, or `None` if it is null.
    #[inline(always)]
    pub(super) fn next_value(&mut self) -> Option<Value<'a>> {
        self.level_index += 1;
        // A required column has no definition levels.
        if self
            .batch
            .levels
            .definition_levels
            .get(self.level_index - 1)
            .is_some_and(|&level| level != self.batch.max_definition_level)
        {
            return None;
        }
        let value_index = self.value_index;
        self.value_index += 1;
        let values = &self.batch.values;
        Some(match self.batch.storage {
            Storage::Concatenated => {
                let range = *values.offsets.get(value_index)?..*values.offsets.get(value_index + 1)?;
                self.text.get(range.clone()).map_or_else(|| Value::Bytes(&values.concatenated[range]), Value::Text)
            }
            Storage::ByteArrays => Value::Bytes(values.byte_arrays.get(value_index)?.data()),
            Storage::Int32s => Value::Integer((*values.int32s.get(value_index)?).into()),
            Storage::Int64s => Value::Integer(*values.int64s.get(value_index)?),
            Storage::Floats => Value::Float(*values.floats.get(value_index)?),
            Storage::Bools => Value::Bool(*values.bools.get(value_index)?),
        })
    }

    /// Returns the list in the next row, with [`NULL_SENTINEL`] for each null. `buffer` is used if a copy is needed.
    #[inline]
    pub(super) fn next_list<'b>(&mut self, buffer: &'b mut Vec<i32>) -> &'b [i32]
    where
        'a: 'b,
    {
        let ColumnBatch { values, levels, max_definition_level, .. } = self.batch;
        let remaining_levels = levels.repetition_levels.get(self.level_index + 1..).unwrap_or_default();
        let length = 1 + remaining_levels.iter().position(|&level| level == 0).unwrap_or(remaining_levels.len());
        let definition_levels =
            levels.definition_levels.get(self.level_index..self.level_index + length).unwrap_or(&[-1]);
        if definition_levels.iter().fold(true, |all_defined, level| all_defined & (level == max_definition_level))
            && let Some(list) = values.int32s.get(self.value_index..self.value_index + length)
        {
            self.level_index += length;
            self.value_index += length;
            return list;
        }
        buffer.clear();
        let mut next_integer = || self.next_value()?.to_integer()?.try_into().ok();
        buffer.extend((0..length).map(|_| next_integer().unwrap_or(NULL_SENTINEL)));
        buffer
    }
}
