//! Reads the row groups of a Parquet file as a single stream of batches.

use std::collections::VecDeque;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use parquet::errors::ParquetError;
use parquet::file::FOOTER_SIZE;
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader, RowGroupMetaData};

use super::column_batch::{ColumnBatch, ColumnChunkReader};
use super::panic_guard::catch_decoder_panic;
use super::schema::{self, Column, ColumnKind};
use super::spill;
use super::storage::Storage;
use crate::game::Tag;
use crate::source::ReadOptions;

/// A batch ends once it has this number of rows, or needs `BATCH_BYTES` of memory.
const BATCH_ROW_COUNT: usize = 4096;
const BATCH_BYTES: usize = 4 << 20;

/// The size of a batch is checked after at most this number of rows, and at most `VALUES_PER_READ` values.
const ROWS_PER_READ: usize = 256;
const VALUES_PER_READ: usize = 32_768;

/// The approximate size of a value's offset and levels, or of a list element with its levels.
const BYTES_PER_VALUE: usize = 8;

/// With more selected columns than this, only one row group is open at a time.
const MAX_PREFETCH_COLUMN_COUNT: usize = 48;

/// An Aix file whose footer has been parsed.
pub(super) struct AixFile<'a> {
    storage: Storage<'a>,
    metadata: ParquetMetaData,
    pub columns: Vec<Column>,
    pub byte_size: u64,
}

impl<'a> AixFile<'a> {
    pub(super) fn open(storage: Storage<'a>, options: &ReadOptions) -> Result<AixFile<'a>, String> {
        let byte_size = storage.get_size().map_err(|error| error.to_string())?;
        let metadata = read_metadata(storage, byte_size)?;
        let columns = schema::select_columns(metadata.file_metadata(), options)
            .map_err(|cause| format!("invalid Aix schema: {cause}"))?;
        Ok(AixFile { storage, metadata, columns, byte_size })
    }

    pub(super) fn count_rows(&self) -> u64 {
        self.metadata.row_groups().iter().map(|group| get_group_row_count(group) as u64).fold(0, u64::saturating_add)
    }

    /// Iterates over the rows in batches of bounded size, from the row group that contains `start_row`.
    pub(super) fn iter_batches(&self, start_row: u64) -> Batches<'_> {
        let mut group_index = 0;
        let mut first_row = 0;
        for row_count in self.metadata.row_groups().iter().map(|group| get_group_row_count(group) as u64) {
            if row_count > start_row - first_row {
                break;
            }
            group_index += 1;
            first_row += row_count;
        }
        Batches {
            file: self,
            current_group: None,
            queued_groups: self.create_lazy_group(group_index).into_iter().collect(),
            next_group_index: group_index + 1,
            next_row: first_row,
        }
    }

    fn create_lazy_group(&self, group_index: usize) -> Option<LazyGroup<'_>> {
        let group = self.metadata.row_groups().get(group_index)?;
        Some(Arc::new(LazyLock::new(Box::new(move || {
            Mutex::new(Some(catch_decoder_panic(|| self.open_group(group))))
        }))))
    }

    fn open_group(&self, group: &RowGroupMetaData) -> Result<(RowGroupReader, RowBatch), String> {
        let row_count = get_group_row_count(group);
        let chunks = self.columns.iter().map(|column| group.columns().get(column.leaf_index));
        let chunks = chunks.collect::<Option<Vec<_>>>().ok_or("a column is missing from the row group")?;
        let byte_ranges = chunks.iter().map(|chunk| chunk.byte_range()).map(|(start, length)| start..start + length);
        let byte_range = byte_ranges.reduce(|left, right| left.start.min(right.start)..left.end.max(right.end));
        let file =
            Arc::new(self.storage.open_window(byte_range.unwrap_or_default()).map_err(|error| error.to_string())?);
        let readers = spill::open_column_readers(&file, &chunks, row_count).map_err(|error| error.to_string())?;
        let readers = readers.into_iter().zip(&chunks).zip(&self.columns).map(|((reader, chunk), column)| {
            let name_length = if column.kind == ColumnKind::Tag(Tag::Other) { column.name.len() } else { 0 };
            ColumnChunkReader {
                reader,
                max_definition_level: chunk.column_descr().max_def_level(),
                is_tag: matches!(column.kind, ColumnKind::Tag(_)),
                bytes_per_value: BYTES_PER_VALUE + name_length,
            }
        });
        let mut group = RowGroupReader { readers: readers.collect(), remaining_row_count: row_count };
        let rows = group.read_batch()?;
        Ok((group, rows))
    }
}

/// Reads the length of the metadata from the end of the file, and then the metadata.
fn read_metadata(storage: Storage<'_>, byte_size: u64) -> Result<ParquetMetaData, String> {
    let to_format_error = |cause| format!("the file is truncated or not in Parquet format ({cause})");
    let mut tail_size = FOOTER_SIZE as u64;
    loop {
        let tail =
            storage.open_window(byte_size.saturating_sub(tail_size)..byte_size).map_err(|error| error.to_string())?;
        let mut reader = ParquetMetaDataReader::new();
        let parse = || Ok(reader.try_parse_sized(&tail.file, byte_size).and_then(|()| reader.finish()));
        match catch_decoder_panic(parse).map_err(to_format_error)? {
            Err(ParquetError::NeedMoreData(size)) if (tail_size + 1..=byte_size).contains(&(size as u64)) => {
                tail_size = size as u64;
            }
            result => return result.map_err(|error| to_format_error(error.to_string())),
        }
    }
}

fn get_group_row_count(group: &RowGroupMetaData) -> usize {
    group.num_rows().try_into().unwrap_or(0)
}

/// Consecutive rows, with one [`ColumnBatch`] for each of [`AixFile::columns`].
pub(super) struct RowBatch {
    pub row_count: usize,
    pub columns: Vec<ColumnBatch>,
}

struct RowGroupReader {
    readers: Vec<ColumnChunkReader>,
    remaining_row_count: usize,
}

impl RowGroupReader {
    fn read_batch(&mut self) -> Result<RowBatch, String> {
        let rows_per_read = (VALUES_PER_READ / self.readers.len()).clamp(1, ROWS_PER_READ);
        let columns = self.readers.iter().map(|_| ColumnBatch::default()).collect();
        let mut batch = RowBatch { row_count: 0, columns };
        let mut byte_count = 0;
        while self.remaining_row_count > 0 && batch.row_count < BATCH_ROW_COUNT && byte_count < BATCH_BYTES {
            let row_count = self.remaining_row_count.min(rows_per_read);
            for (column, reader) in batch.columns.iter_mut().zip(&mut self.readers) {
                byte_count += column.append_rows(reader, row_count).map_err(|error| error.to_string())?;
            }
            self.remaining_row_count -= row_count;
            batch.row_count += row_count;
        }
        Ok(batch)
    }
}

type OpenedGroup = Mutex<Option<Result<(RowGroupReader, RowBatch), String>>>;

/// A row group that is opened by the first thread that needs it. DuckDB writes each column chunk as a single page,
/// and all other threads would be idle if the batch producer had to decompress it.
type LazyGroup<'a> = Arc<LazyLock<OpenedGroup, Box<dyn FnOnce() -> OpenedGroup + Send + 'a>>>;

/// A pipeline job.
pub(super) struct Batch<'a> {
    /// The 0-based index in the file of the first row.
    pub first_row: u64,
    pub rows: Result<RowBatch, String>,
    group_to_prefetch: Option<LazyGroup<'a>>,
}

impl Batch<'_> {
    /// Opens and decompresses the upcoming row group assigned to this batch, if there is one.
    pub(super) fn prefetch_group(&self) {
        self.group_to_prefetch.iter().for_each(|group| _ = LazyLock::force(group));
    }
}

pub(super) struct Batches<'a> {
    file: &'a AixFile<'a>,
    current_group: Option<RowGroupReader>,
    queued_groups: VecDeque<LazyGroup<'a>>,
    next_group_index: usize,
    next_row: u64,
}

impl<'a> Batches<'a> {
    /// Queues the next row group unless the queue is full, and returns it if it is to be prefetched. More threads
    /// consume a group faster, so the queue capacity grows with the thread count.
    fn queue_next_group(&mut self) -> Option<LazyGroup<'a>> {
        let max_queued_count = (rayon::current_num_threads() / 4).clamp(1, 4);
        let group = (self.queued_groups.len() < max_queued_count)
            .then(|| self.file.create_lazy_group(self.next_group_index))??;
        self.next_group_index += 1;
        self.queued_groups.push_back(group.clone());
        (self.file.columns.len() <= MAX_PREFETCH_COLUMN_COUNT).then_some(group)
    }
}

impl<'a> Iterator for Batches<'a> {
    type Item = Batch<'a>;

    fn next(&mut self) -> Option<Batch<'a>> {
        let read_result = match self.current_group.take().filter(|group| group.remaining_row_count > 0) {
            Some(mut group) => catch_decoder_panic(|| group.read_batch()).map(|rows| (group, rows)),
            None => self.queued_groups.pop_front()?.lock().unwrap_or_else(PoisonError::into_inner).take()?,
        };
        let first_row = self.next_row;
        let rows = read_result.inspect_err(|_| self.queued_groups.clear()).map(|(group, rows)| {
            self.current_group = Some(group);
            self.next_row = first_row + rows.row_count as u64;
            rows
        });
        Some(Batch { first_row, group_to_prefetch: rows.is_ok().then(|| self.queue_next_group()).flatten(), rows })
    }
}
