//! Opens the column chunks of a row group in bounded memory.
//!
//! A column reader holds a decompressed page and a dictionary, often of 1 MiB each, and rows are assembled from all
//! columns at once. The chunks of a very wide row group are therefore copied, one at a time, to a temporary file with
//! small pages.

use std::fs::File;
use std::sync::Arc;

use parquet::basic::Compression;
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::column::writer::{ColumnWriter, get_column_writer, get_typed_column_writer_mut};
use parquet::data_type::DataType;
use parquet::errors::Result;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::reader::ChunkReader;
use parquet::file::serialized_reader::SerializedPageReader;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};

use super::column_batch::Levels;

/// A row group with at most this number of selected columns is always read directly. A large chunk usually has many
/// pages, so its size overestimates the memory of its reader.
const MAX_DIRECT_COLUMN_COUNT: usize = 48;

/// A wider row group is read directly if its decompressed chunks and their readers need at most this much memory.
const MAX_DIRECT_BYTES: u64 = 40 << 20;

/// The approximate memory of a column reader without its pages, mostly for the decompression context.
const READER_BYTES: u64 = 32 << 10;

const SPILLED_PAGE_BYTES: usize = 8 << 10;
const ROWS_PER_COPY: usize = 64;

/// Returns a reader for each of `chunks`, which have `row_count` rows each.
pub(super) fn open_column_readers(
    file: &Arc<impl ChunkReader + 'static>,
    chunks: &[&ColumnChunkMetaData],
    row_count: usize,
) -> Result<Vec<ColumnReader>> {
    let chunk_sizes = chunks.iter().map(|chunk| chunk.uncompressed_size().unsigned_abs() + READER_BYTES);
    if chunks.len() <= MAX_DIRECT_COLUMN_COUNT || chunk_sizes.fold(0, u64::saturating_add) <= MAX_DIRECT_BYTES {
        return chunks.iter().map(|chunk| open_column_reader(file, chunk, row_count)).collect();
    }
    let properties = WriterProperties::builder()
        .set_compression(Compression::LZ4_RAW)
        .set_dictionary_enabled(false)
        .set_statistics_enabled(EnabledStatistics::None)
        .set_offset_index_disabled(true)
        .set_data_page_size_limit(SPILLED_PAGE_BYTES)
        .build();
    let properties = Arc::new(properties);
    let mut output = TrackedWrite::new(tempfile::tempfile()?);
    let mut spilled_chunks = Vec::new();
    for chunk in chunks {
        let pages = Box::new(SerializedPageWriter::new(&mut output));
        let mut writer = get_column_writer(chunk.column_descr_ptr(), properties.clone(), pages);
        match open_column_reader(file, chunk, row_count)? {
            ColumnReader::BoolColumnReader(reader) => copy_rows(reader, &mut writer, row_count),
            ColumnReader::Int32ColumnReader(reader) => copy_rows(reader, &mut writer, row_count),
            ColumnReader::Int64ColumnReader(reader) => copy_rows(reader, &mut writer, row_count),
            ColumnReader::Int96ColumnReader(reader) => copy_rows(reader, &mut writer, row_count),
            ColumnReader::FloatColumnReader(reader) => copy_rows(reader, &mut writer, row_count),
            ColumnReader::DoubleColumnReader(reader) => copy_rows(reader, &mut writer, row_count),
            ColumnReader::ByteArrayColumnReader(reader) => copy_rows(reader, &mut writer, row_count),
            ColumnReader::FixedLenByteArrayColumnReader(reader) => copy_rows(reader, &mut writer, row_count),
        }?;
        spilled_chunks.push(writer.close()?.metadata);
    }
    let spill_file: Arc<File> = Arc::new(output.into_inner()?);
    spilled_chunks.iter().map(|chunk| open_column_reader(&spill_file, chunk, row_count)).collect()
}

fn open_column_reader(
    file: &Arc<impl ChunkReader + 'static>,
    chunk: &ColumnChunkMetaData,
    row_count: usize,
) -> Result<ColumnReader> {
    let pages = SerializedPageReader::new(file.clone(), chunk, row_count, None)?;
    Ok(get_column_reader(chunk.column_descr_ptr(), Box::new(pages)))
}

fn copy_rows<T: DataType>(
    mut reader: ColumnReaderImpl<T>,
    writer: &mut ColumnWriter<'_>,
    row_count: usize,
) -> Result<()> {
    let writer = get_typed_column_writer_mut::<T>(writer);
    let mut levels = Levels::default();
    let mut values = Vec::new();
    for first_row in (0..row_count).step_by(ROWS_PER_COPY) {
        levels.read_into(&mut reader, ROWS_PER_COPY.min(row_count - first_row), &mut values)?;
        let [definition_levels, repetition_levels] = [&levels.definition_levels, &levels.repetition_levels]
            .map(|levels| Some(&levels[..]).filter(|levels| !levels.is_empty()));
        writer.write_batch(&values, definition_levels, repetition_levels)?;
        levels.definition_levels.clear();
        levels.repetition_levels.clear();
        values.clear();
    }
    Ok(())
}
