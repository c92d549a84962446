//! Maps the columns of an Aix file to game fields.

use foldhash::{HashMap, HashSet};
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::file::metadata::FileMetaData;
use parquet::schema::types::ColumnDescriptor;
use shakmaty::Color;

use crate::game::{Tag, quote_for_message};
use crate::source::ReadOptions;

/// The column with the PGN movetext of each game that Aix's own columns cannot hold completely.
pub(super) const MOVETEXT_COLUMN: &str = "aixq_movetext";

/// The column with the tags that have no column of their own.
pub(super) const OTHER_TAGS_COLUMN: &str = "other_tags";

/// The footer key whose value is a JSON array of the names of the columns that describe a match instead of its game.
pub(super) const MATCH_COLUMNS_KEY: &str = "aixq.match_columns";

/// The standard columns of a search result that are not game data, for files without [`MATCH_COLUMNS_KEY`].
const STANDARD_MATCH_COLUMNS: [&str; 7] = ["game", "ply", "fen", "move", "uci", "speed", "pgn"];

/// The game field that a column stores.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ColumnKind {
    Movedata,
    Clocks(Color),
    Evaluations,
    PlyCount,
    /// PGN movetext that takes the place of `movedata`, as in Lichess's own data set.
    Movetext,
    /// PGN movetext that adds to `movedata`.
    Annotations,
    /// A JSON object of the tags that have no column.
    OtherTags,
    Tag(Tag),
}

impl ColumnKind {
    pub(super) fn from_name(name: &str) -> ColumnKind {
        match name.to_ascii_lowercase().as_str() {
            "movedata" => ColumnKind::Movedata,
            "clocks_white" => ColumnKind::Clocks(Color::White),
            "clocks_black" => ColumnKind::Clocks(Color::Black),
            "evals" => ColumnKind::Evaluations,
            "ply_count" => ColumnKind::PlyCount,
            MOVETEXT_COLUMN => ColumnKind::Annotations,
            OTHER_TAGS_COLUMN => ColumnKind::OtherTags,
            _ => ColumnKind::Tag(Tag::from_name(name.as_bytes())),
        }
    }
}

/// The unit of an integer column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Unit {
    Plain,
    /// Days since the Unix epoch.
    Days,
    /// Ticks since the Unix epoch. The field is the number of ticks per second.
    Timestamp(i64),
    /// Ticks since midnight. The field is the number of ticks per second.
    TimeOfDay(i64),
}

impl Unit {
    fn from_descriptor(column: &ColumnDescriptor) -> Unit {
        let get_ticks_per_second = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 1_000,
            TimeUnit::MICROS => 1_000_000,
            TimeUnit::NANOS => 1_000_000_000,
        };
        match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Timestamp(timestamp)), _) => Unit::Timestamp(get_ticks_per_second(&timestamp.unit)),
            (Some(LogicalType::Time(time)), _) => Unit::TimeOfDay(get_ticks_per_second(&time.unit)),
            (_, ConvertedType::TIMESTAMP_MILLIS) => Unit::Timestamp(1_000),
            (_, ConvertedType::TIMESTAMP_MICROS) => Unit::Timestamp(1_000_000),
            (_, ConvertedType::TIME_MILLIS) => Unit::TimeOfDay(1_000),
            (_, ConvertedType::TIME_MICROS) => Unit::TimeOfDay(1_000_000),
            (Some(LogicalType::Date), _) | (_, ConvertedType::DATE) => Unit::Days,
            _ if column.physical_type() == Type::INT96 => Unit::Timestamp(1),
            _ => Unit::Plain,
        }
    }
}

/// A column to read.
#[derive(Debug)]
pub(super) struct Column {
    /// The index among the leaf columns of the Parquet schema.
    pub leaf_index: usize,
    /// The column name, sanitized for use as a tag name.
    pub name: String,
    pub kind: ColumnKind,
    pub unit: Unit,
}

/// Assigns column names that are unique even if case is ignored, as DuckDB and tag lookups require.
#[derive(Default)]
pub(super) struct UniqueNames {
    /// The last suffix that was tried for each lowercase name in use.
    suffixes: HashMap<String, usize>,
}

impl UniqueNames {
    /// Returns `name`, with a suffix such as `_1` if it is already in use.
    pub(super) fn assign_name(&mut self, name: &str) -> String {
        let key = name.to_ascii_lowercase();
        let mut unique_name = name.to_owned();
        while self.suffixes.contains_key(&unique_name.to_ascii_lowercase()) {
            let suffix = self.suffixes.entry(key.clone()).or_default();
            *suffix += 1;
            unique_name = format!("{name}_{suffix}");
        }
        self.suffixes.insert(unique_name.to_ascii_lowercase(), 0);
        unique_name
    }
}

/// Returns the names of the columns that a search added to the games.
///
/// Programs that rewrite a file may drop the footer key. The integer columns `game` and `ply` then identify a search
/// result, since a tag column is text.
fn find_match_columns(metadata: &FileMetaData) -> HashSet<String> {
    let entry = metadata.key_value_metadata().into_iter().flatten().find(|entry| entry.key == MATCH_COLUMNS_KEY);
    if let Some(names) = entry.and_then(|entry| serde_json::from_str(entry.value.as_ref()?).ok()) {
        return names;
    }
    let has_integer_column = |name| {
        let mut columns = metadata.schema_descr().columns().iter();
        columns.any(|column| column.name() == name && matches!(column.physical_type(), Type::INT32 | Type::INT64))
    };
    let is_search_result = has_integer_column("game") && has_integer_column("ply");
    STANDARD_MATCH_COLUMNS.into_iter().filter(|_| is_search_result).map(str::to_owned).collect()
}

/// Selects the columns that `options` requires, in decoding order: tags, `other_tags`, the moves, list columns and
/// the annotations.
pub(super) fn select_columns(metadata: &FileMetaData, options: &ReadOptions) -> Result<Vec<Column>, String> {
    let schema = metadata.schema_descr();
    let match_columns = find_match_columns(metadata);
    let mut names = UniqueNames::default();
    let has_column =
        |kind| schema.root_schema().get_fields().iter().any(|field| ColumnKind::from_name(field.name()) == kind);
    let has_movedata = has_column(ColumnKind::Movedata);
    // The first clocks decide whether a `TimeControl` is in minutes.
    let may_infer_time_unit = options.requires_tag(Tag::TimeControl)
        && (has_column(ColumnKind::Tag(Tag::TimeControl)) || !has_column(ColumnKind::Tag(Tag::TimeInitial)));
    let mut has_moves = false;
    let mut columns = Vec::new();
    for (leaf_index, column) in schema.columns().iter().enumerate() {
        let name = schema.get_column_root(leaf_index).name();
        let is_movetext = !has_movedata && name.eq_ignore_ascii_case("movetext");
        let kind = if is_movetext { ColumnKind::Movetext } else { ColumnKind::from_name(name) };
        let is_flat = column.max_rep_level() == 0 && column.path().parts().len() == 1;
        let is_binary = matches!(column.physical_type(), Type::BYTE_ARRAY | Type::FIXED_LEN_BYTE_ARRAY);
        let is_selected = match kind {
            _ if match_columns.contains(name) => false,
            ColumnKind::Movedata | ColumnKind::Movetext if !(is_flat && is_binary) => {
                return Err(format!("column {name} is not of a binary or text type"));
            }
            ColumnKind::Movedata | ColumnKind::Movetext => !std::mem::replace(&mut has_moves, true),
            ColumnKind::Clocks(_) | ColumnKind::Evaluations if is_binary => {
                return Err(format!("column {} is not a list of numbers", quote_for_message(name)));
            }
            ColumnKind::Clocks(_) => (options.clocks || may_infer_time_unit) && column.max_rep_level() == 1,
            ColumnKind::Evaluations => options.evaluations && column.max_rep_level() == 1,
            ColumnKind::PlyCount => false,
            ColumnKind::Annotations => is_flat && is_binary,
            ColumnKind::OtherTags => is_flat && options.headers.as_ref().is_none_or(|fields| !fields.is_empty()),
            // pandas adds `__index_level_0__`.
            ColumnKind::Tag(tag) => is_flat && options.requires_tag(tag) && !name.is_empty() && !name.starts_with("__"),
        };
        if is_selected {
            let name = Tag::sanitize_name(name);
            let name = if kind == ColumnKind::Tag(Tag::Other) { names.assign_name(&name) } else { name.into_owned() };
            columns.push(Column { leaf_index, name, kind, unit: Unit::from_descriptor(column) });
        }
    }
    columns.sort_by_key(|column| match column.kind {
        ColumnKind::Tag(_) | ColumnKind::PlyCount => 0,
        ColumnKind::OtherTags => 1,
        ColumnKind::Movedata | ColumnKind::Movetext => 2,
        ColumnKind::Clocks(_) | ColumnKind::Evaluations => 3,
        ColumnKind::Annotations => 4,
    });
    if has_moves { Ok(columns) } else { Err("missing column movedata or movetext".to_owned()) }
}
