//! Parquet columns of [`Cell`]s: the extra columns of a search result, and standalone tables.

use std::{
    io::{self, Write},
    sync::Arc,
};

use parquet::{
    basic::{LogicalType, Type as PhysicalType},
    column::writer::ColumnWriter,
    data_type::{BoolType, DoubleType, Int64Type},
    errors::ParquetError,
    schema::types::Type,
};

use super::column_writer::{write_nullable, write_text_column};
use super::file_writer::{FileWriter, to_io_error};
use crate::{Cell, CellKind};

/// The maximum number of rows in a row group of a table.
const ROW_GROUP_ROW_COUNT: usize = 1 << 17;

pub(super) fn build_field(name: &str, kind: CellKind) -> Result<Arc<Type>, ParquetError> {
    let (physical_type, logical_type) = match kind {
        CellKind::Bool => (PhysicalType::BOOLEAN, None),
        CellKind::Integer => (PhysicalType::INT64, None),
        CellKind::Decimal => (PhysicalType::DOUBLE, None),
        CellKind::Text => (PhysicalType::BYTE_ARRAY, Some(LogicalType::String)),
    };
    Type::primitive_type_builder(name, physical_type).with_logical_type(logical_type).build().map(Arc::new)
}

pub(super) fn write_cells<'a>(
    column: &mut ColumnWriter<'_>,
    kind: CellKind,
    cells: impl Iterator<Item = &'a Cell<'static>>,
) -> Result<(), ParquetError> {
    match kind {
        CellKind::Bool => write_nullable::<BoolType>(
            column,
            cells.map(|cell| (*cell != Cell::Missing).then(|| *cell == Cell::Bool(true))),
        ),
        CellKind::Integer => write_nullable::<Int64Type>(column, cells.map(Cell::as_i64)),
        CellKind::Decimal => write_nullable::<DoubleType>(column, cells.map(Cell::as_f64)),
        CellKind::Text => write_text_column(column, cells, |cell, text| text.extend(cell.as_str())),
    }
}

/// Writes `rows` to `output` as a Parquet file. `columns` gives the name and type of each column.
pub(crate) fn write_table<'a>(
    columns: impl Iterator<Item = (&'a str, CellKind)> + Clone,
    rows: &[Vec<Cell<'static>>],
    output: impl Write + Send,
) -> io::Result<()> {
    let write_file = || {
        let fields = columns.clone().map(|(name, kind)| build_field(name, kind)).collect::<Result<_, _>>()?;
        let kinds: Vec<_> = columns.clone().map(|(_, kind)| kind).collect();
        let mut file = FileWriter::new(output, "groups", fields)?;
        for rows in rows.chunks(ROW_GROUP_ROW_COUNT) {
            file.write_row_group(|column_index, column| {
                write_cells(column, kinds[column_index], rows.iter().map(|row| &row[column_index]))
            })?;
        }
        file.finish(&[], None)
    };
    write_file().map_err(to_io_error)
}
