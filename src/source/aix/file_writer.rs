//! Assembles a Parquet file from column chunks that are encoded in parallel.
//!
//! The schema is stored in the footer, so a column that turns out to be unnecessary can be left out at the end. The
//! `parquet` crate's own file writer cannot do that.

use std::io::{self, Write};
use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::{Compression, Encoding, ZstdLevel};
use parquet::column::writer::{ColumnWriter, get_column_writer};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::{FileMetaData, KeyValue, ParquetMetaData, ParquetMetaDataWriter, RowGroupMetaData};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::{SerializedPageWriter, SerializedRowGroupWriter, TrackedWrite};
use parquet::schema::types::{SchemaDescPtr, SchemaDescriptor, Type, TypePtr};
use rayon::prelude::*;

use super::schema::MOVETEXT_COLUMN;

/// Writes a Parquet file in which every field has exactly one leaf column.
pub(super) struct FileWriter<W: Write> {
    output: TrackedWrite<W>,
    schema: SchemaDescPtr,
    properties: Arc<WriterProperties>,
    row_groups: Vec<RowGroupMetaData>,
}

impl<W: Write + Send> FileWriter<W> {
    pub(super) fn new(output: W, schema_name: &str, fields: Vec<TypePtr>) -> Result<FileWriter<W>> {
        let mut output = TrackedWrite::new(output);
        output.write_all(b"PAR1")?;
        let schema = build_schema(schema_name, fields)?;
        Ok(FileWriter { output, schema, properties: Arc::new(build_writer_properties()?), row_groups: Vec::new() })
    }

    /// Writes a row group. `write_column` is called on the current rayon pool with the index of each column.
    pub(super) fn write_row_group(
        &mut self,
        write_column: impl Fn(usize, &mut ColumnWriter<'_>) -> Result<()> + Sync,
    ) -> Result<()> {
        let FileWriter { output, schema, properties, row_groups } = self;
        let encode_column = |column_index| {
            let mut chunk = TrackedWrite::new(Vec::new());
            let pages = Box::new(SerializedPageWriter::new(&mut chunk));
            let mut column = get_column_writer(schema.column(column_index), properties.clone(), pages);
            write_column(column_index, &mut column)?;
            let close_result = column.close()?;
            Ok((Bytes::from(chunk.into_inner()?), close_result))
        };
        let chunks: Vec<_> =
            (0..schema.num_columns()).into_par_iter().with_max_len(1).map(encode_column).collect::<Result<_>>()?;
        let group_index = row_groups.len().try_into()?;
        let mut group = SerializedRowGroupWriter::new(schema.clone(), properties.clone(), output, group_index, None);
        chunks.into_iter().try_for_each(|(chunk, close_result)| group.append_column(&chunk, close_result))?;
        row_groups.push(Arc::unwrap_or_clone(group.close()?));
        Ok(())
    }

    /// Writes the footer. Each of `optional_column_indices` is left out of the schema if all its values are null.
    pub(super) fn finish(self, optional_column_indices: &[usize], key_values: Option<Vec<KeyValue>>) -> Result<()> {
        let is_all_null = |column_index: usize| {
            self.row_groups.iter().map(|group| group.column(column_index)).all(|chunk| {
                chunk.statistics().and_then(|statistics| statistics.null_count_opt()) == Some(chunk.num_values() as u64)
            })
        };
        let kept_indices: Vec<_> = (0..self.schema.num_columns())
            .filter(|column_index| !(optional_column_indices.contains(column_index) && is_all_null(*column_index)))
            .collect();
        let fields = kept_indices.iter().map(|&column_index| self.schema.get_column_root_ptr(column_index));
        let schema = build_schema(self.schema.name(), fields.collect())?;
        let project_group = |group: &RowGroupMetaData| {
            RowGroupMetaData::builder(schema.clone())
                .set_column_metadata(kept_indices.iter().map(|&index| group.column(index).clone()).collect())
                .set_num_rows(group.num_rows())
                .set_total_byte_size(group.total_byte_size())
                .build()
        };
        let row_groups = self.row_groups.iter().map(project_group).collect::<Result<Vec<_>>>()?;
        let metadata = FileMetaData::new(
            self.properties.writer_version().as_num(),
            row_groups.iter().map(RowGroupMetaData::num_rows).sum(),
            Some(self.properties.created_by().to_owned()),
            key_values,
            schema,
            None,
        );
        let mut output = self.output;
        ParquetMetaDataWriter::new(&mut output, &ParquetMetaData::new(metadata, row_groups)).finish()?;
        Ok(output.flush()?)
    }
}

fn build_schema(name: &str, fields: Vec<TypePtr>) -> Result<SchemaDescPtr> {
    let root = Type::group_type_builder(name).with_fields(fields).build()?;
    Ok(Arc::new(SchemaDescriptor::new(Arc::new(root))))
}

/// Uses Zstandard level 2, which compresses moves three times as fast as level 3 for 3% more output.
fn build_writer_properties() -> Result<WriterProperties> {
    Ok(WriterProperties::builder()
        .set_created_by(concat!("aixq version ", env!("CARGO_PKG_VERSION")).to_owned())
        .set_compression(Compression::ZSTD(ZstdLevel::try_new(2)?))
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_column_statistics_enabled("movedata".into(), EnabledStatistics::None)
        .set_column_dictionary_enabled("movedata".into(), false)
        .set_column_encoding("movedata".into(), Encoding::DELTA_LENGTH_BYTE_ARRAY)
        .set_column_dictionary_enabled(MOVETEXT_COLUMN.into(), false)
        .build())
}

/// Preserves the `io::ErrorKind` of a failed write, so that callers can detect a broken pipe or a full disk.
pub(super) fn to_io_error(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(cause) => cause.downcast().map_or_else(io::Error::other, |cause| *cause),
        error => io::Error::other(error),
    }
}
