//! Conversion of search results to Arrow arrays.

use std::{fmt::Write, sync::Arc};

use aixq::{
    Cell, CellKind, Key, Projection, Result, Row, Rows,
    game::{Evaluation, Game},
    source,
};
use arrow_array::{
    ArrayRef, ArrowPrimitiveType, BooleanArray, Float64Array, Int64Array, StringArray,
    builder::{BinaryBuilder, ListBuilder, PrimitiveBuilder, StringBuilder},
    types::{Int16Type, Int32Type, Int64Type, TimestampMicrosecondType, UInt16Type},
};

/// The optional columns that are not keys. Those that Aix defines have its types, so that its SQL functions accept
/// them.
pub const EXTRA_COLUMNS: [(&str, Column); 10] = [
    ("movedata", Column::Movedata),
    ("clocks_white", Column::Clocks(0)),
    ("clocks_black", Column::Clocks(1)),
    ("evals", Column::Evaluations),
    ("pgn", Column::Pgn),
    ("pgn_from_match", Column::PgnFromMatch),
    ("pgn_to_match", Column::PgnToMatch),
    ("epd", Column::Epd),
    ("_hit", Column::Hit),
    ("_order", Column::Order(Vec::new())),
];

#[derive(Clone)]
pub enum Column {
    Standard(aixq::Column),
    /// A key, identified by its index in the search's projected keys.
    Key(usize, CellKind),
    Movedata,
    /// The clocks of one side: 0 for White, 1 for Black.
    Clocks(usize),
    Evaluations,
    Pgn,
    PgnFromMatch,
    PgnToMatch,
    Epd,
    /// The whole row and its game's PGN, as a JSON pair.
    Hit,
    /// The projected keys at these indices, as a JSON array.
    Order(Vec<usize>),
}

impl Column {
    /// Returns the index of `key` in `projected_keys`, and appends it if it is absent.
    pub fn register_key(key: Key, projected_keys: &mut Vec<Key>) -> usize {
        projected_keys.iter().position(|existing| existing.name() == key.name()).unwrap_or_else(|| {
            projected_keys.push(key);
            projected_keys.len() - 1
        })
    }

    /// Returns the row data that `columns` require.
    pub fn compute_projection(columns: &[Column]) -> Projection {
        use {
            Column::*,
            aixq::Column::{Fen, Game, Move, Plies, Ply, Uci},
        };
        let is_header_free = |column: &Column| {
            matches!(column, Standard(Game | Ply | Plies | Fen | Move | Uci) | Key(..) | Movedata | Order(_))
        };
        let mut projection = Projection::MINIMAL;
        projection.plies = columns.iter().any(|column| matches!(column, Standard(Plies) | Hit));
        projection.headers = !columns.iter().all(is_header_free);
        projection.series = columns
            .iter()
            .any(|column| matches!(column, Clocks(_) | Evaluations | Pgn | PgnFromMatch | PgnToMatch | Hit));
        projection
    }

    pub fn build_array(&self, rows: &Rows) -> Result<ArrayRef> {
        match self {
            Column::Standard(column) => build_standard_array(*column, rows),
            Column::Key(key_index, kind) => {
                Ok(build_cell_array(*kind, rows.iter().map(|row| get_key_value(&row, *key_index))))
            }
            Column::Movedata => {
                let mut builder = BinaryBuilder::with_capacity(rows.len(), 0);
                rows.iter().try_for_each(|row| row.movedata().map(|moves| builder.append_option(moves)))?;
                Ok(Arc::new(builder.finish()))
            }
            Column::Clocks(side) => build_list_array::<UInt16Type>(rows, |game, list| {
                let first_ply = side ^ usize::from(game.turn_at(0).is_black());
                if game.clocks.iter().flatten().all(|&clock| clock <= u16::MAX.into()) {
                    let clocks = game.clocks.iter().skip(first_ply).step_by(2);
                    append_without_gaps(list, clocks.map(|clock| clock.map(|seconds| seconds as u16)));
                }
            }),
            Column::Evaluations => build_list_array::<Int16Type>(rows, |game, list| {
                append_without_gaps(list, game.evaluations.iter().map(|value| value.map(|Evaluation(value)| value)));
            }),
            Column::Pgn => build_string_array(rows, |row| Ok(Some(format_pgn(&row.to_game()?)))),
            Column::PgnFromMatch => build_string_array(rows, |row| {
                Ok(Some(format_pgn(&row.to_game()?.to_excerpt(row.get_start_ply() as usize..usize::MAX))))
            }),
            Column::PgnToMatch => {
                build_string_array(rows, |row| Ok(Some(format_pgn(&row.to_game()?.to_excerpt(0..row.ply() as usize)))))
            }
            Column::Epd => build_string_array(rows, |row| row.format_epd().map(Some)),
            Column::Hit => build_string_array(rows, |row| serialize_json(&(row, format_pgn(&row.to_game()?)))),
            Column::Order(keys) => build_string_array(rows, |row| {
                serialize_json(&keys.iter().map(|&key_index| get_key_value(&row, key_index)).collect::<Vec<_>>())
            }),
        }
    }
}

fn build_standard_array(column: aixq::Column, rows: &Rows) -> Result<ArrayRef> {
    use aixq::Column::*;
    match column {
        Game => build_primitive_array::<Int64Type>(rows, |row| Ok(Some(row.game() as i64))),
        // Aix's functions take a ply as an INTEGER.
        Ply => build_primitive_array::<Int32Type>(rows, |row| Ok(Some(row.ply() as i32))),
        Plies => {
            let mut builder = ListBuilder::with_capacity(PrimitiveBuilder::<Int32Type>::new(), rows.len());
            rows.iter().for_each(|row| builder.append_value(row.plies().iter().map(|&ply| Some(ply as i32))));
            Ok(Arc::new(builder.finish()))
        }
        Number(header) => build_primitive_array::<Int64Type>(rows, |row| row.number(header)),
        Timestamp => build_primitive_array::<TimestampMicrosecondType>(rows, |row| {
            Ok(row.utc_timestamp()?.and_then(|seconds| seconds.checked_mul(1_000_000)))
        }),
        Text(header) => build_string_array(rows, |row| row.text(header)),
        Fen => build_string_array(rows, |row| row.fen().map(Some)),
        Move => build_display_array(rows, |row| row.san()),
        Uci => build_display_array(rows, |row| row.uci()),
        Result | Date | Speed | Tags => build_string_array(rows, |row| {
            Ok(if let Cell::Text(text) = row.read_cell(column)? { Some(text) } else { None })
        }),
    }
}

/// Builds an array of type `kind` from the values of a key.
pub fn build_cell_array<'a>(kind: CellKind, cells: impl Iterator<Item = &'a Cell<'static>>) -> ArrayRef {
    match kind {
        CellKind::Bool => Arc::new(BooleanArray::from(
            cells.map(|cell| if let Cell::Bool(value) = cell { Some(*value) } else { None }).collect::<Vec<_>>(),
        )),
        CellKind::Integer => Arc::new(cells.map(Cell::as_i64).collect::<Int64Array>()),
        CellKind::Decimal => Arc::new(cells.map(Cell::as_f64).collect::<Float64Array>()),
        CellKind::Text => Arc::new(cells.map(Cell::as_str).collect::<StringArray>()),
    }
}

fn get_key_value<'a>(row: &Row<'a>, key_index: usize) -> &'a Cell<'static> {
    row.iter_shown_keys().nth(key_index).map_or(&Cell::Missing, |(_, cell)| cell)
}

fn format_pgn(game: &Game) -> String {
    let mut text = Vec::new();
    source::write_pgn(game, None, &mut text);
    String::from_utf8_lossy_owned(text)
}

fn serialize_json(value: &impl serde::Serialize) -> Result<Option<String>> {
    serde_json::to_string(value).map(Some).map_err(|cause| aixq::Error::Output(cause.into()))
}

fn build_primitive_array<T: ArrowPrimitiveType>(
    rows: &Rows,
    read: impl Fn(Row) -> Result<Option<T::Native>>,
) -> Result<ArrayRef> {
    let mut builder = PrimitiveBuilder::<T>::with_capacity(rows.len());
    rows.iter().try_for_each(|row| read(row).map(|number| builder.append_option(number)))?;
    Ok(Arc::new(builder.finish()))
}

fn build_string_array<'a, T: AsRef<str>>(
    rows: &'a Rows,
    read: impl Fn(Row<'a>) -> Result<Option<T>>,
) -> Result<ArrayRef> {
    let mut builder = StringBuilder::with_capacity(rows.len(), 16 * rows.len());
    rows.iter().try_for_each(|row| read(row).map(|text| builder.append_option(text)))?;
    Ok(Arc::new(builder.finish()))
}

fn build_display_array<T: std::fmt::Display>(rows: &Rows, read: impl Fn(Row) -> Result<Option<T>>) -> Result<ArrayRef> {
    let mut builder = StringBuilder::with_capacity(rows.len(), 5 * rows.len());
    for row in rows.iter() {
        // `write!` appends to the pending value, and `append_option` completes it.
        let is_valid = read(row)?.is_some_and(|value| write!(builder, "{value}").is_ok());
        builder.append_option(is_valid.then_some(""));
    }
    Ok(Arc::new(builder.finish()))
}

/// Appends `values` as an Aix file stores them. Its functions do not expect null elements, so a gap repeats the
/// previous value, initially 0, and a trailing gap is omitted.
fn append_without_gaps<T: ArrowPrimitiveType>(
    list: &mut PrimitiveBuilder<T>,
    values: impl Iterator<Item = Option<T::Native>>,
) {
    let mut previous_value = T::default_value();
    let mut appended_count = 0;
    for (index, value) in values.enumerate().filter_map(|(index, value)| Some((index, value?))) {
        list.append_value_n(previous_value, index - appended_count);
        list.append_value(value);
        previous_value = value;
        appended_count = index + 1;
    }
}

/// Builds one list per row from the row's game. As in Aix, an empty list is null.
fn build_list_array<T: ArrowPrimitiveType>(
    rows: &Rows,
    fill: impl Fn(&Game, &mut PrimitiveBuilder<T>),
) -> Result<ArrayRef> {
    let mut builder = ListBuilder::with_capacity(PrimitiveBuilder::new(), rows.len());
    let mut game = Game::default();
    for row in rows.iter() {
        row.read_game(&mut game)?;
        let previous_len = builder.values().values_slice().len();
        fill(&game, builder.values());
        let is_valid = builder.values().values_slice().len() > previous_len;
        builder.append(is_valid);
    }
    Ok(Arc::new(builder.finish()))
}
