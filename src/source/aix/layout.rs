//! Selects the columns of an Aix file for writing.

use std::collections::BTreeMap;

use foldhash::HashSet;
use parquet::errors::ParquetError;
use parquet::file::metadata::KeyValue;
use parquet::schema::parser::parse_message_type;
use parquet::schema::types::TypePtr;
use shakmaty::Color;

use super::cell_columns::build_field;
use super::schema::{ColumnKind, MATCH_COLUMNS_KEY, MOVETEXT_COLUMN, OTHER_TAGS_COLUMN, UniqueNames};
use crate::CellKind;
use crate::game::{Headers, NumberHeader, ROSTER_TAG_COUNT, STANDARD_TAGS, Tag, TextHeader, to_date};

/// The base set of header columns of an Aix file. Tags that it does not cover get additional columns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Columns {
    /// `Lichess` if all games of the first row group are from Lichess, else `Tags`.
    #[default]
    Auto,
    /// The columns of Aix's Lichess database.
    Lichess,
    /// Text columns named after PGN tags.
    Tags,
}

/// The maximum number of columns for tags that are not in [`STANDARD_TAGS`].
const MAX_CUSTOM_TAG_COLUMNS: usize = 64;

/// The source of a column's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ColumnSource {
    Movedata,
    Clocks(Color),
    Evaluations,
    PlyCount,
    Text(TextHeader),
    /// A numeric header, its Parquet converted type and that type's maximum. Larger values are written as null.
    Number(NumberHeader, &'static str, i64),
    Timestamp,
    Tag(Tag),
    OtherTags,
    Movetext,
    /// A column of a search result, with its index among those columns.
    Match(usize, CellKind),
}

/// The tags of one row.
#[derive(Debug)]
pub(super) struct RowTags {
    pub headers: Headers,
    /// See [`Annotations::tag_spellings`](crate::game::Annotations::tag_spellings).
    pub spellings: Vec<(String, String)>,
}

const MOVE_COLUMNS: [(&str, ColumnSource); 5] = [
    ("movedata", ColumnSource::Movedata),
    ("clocks_white", ColumnSource::Clocks(Color::White)),
    ("clocks_black", ColumnSource::Clocks(Color::Black)),
    ("evals", ColumnSource::Evaluations),
    ("ply_count", ColumnSource::PlyCount),
];

fn build_lichess_columns() -> Vec<(&'static str, ColumnSource)> {
    use {NumberHeader::*, TextHeader::*};
    let text_column = |header: TextHeader| (header.name(), ColumnSource::Text(header));
    let number_column = |header: NumberHeader, converted_type, max_value| {
        (header.name(), ColumnSource::Number(header, converted_type, max_value))
    };
    let int16_column = |header| number_column(header, "INT_16", i16::MAX.into());
    let mut columns = vec![text_column(LichessId), text_column(Tournament)];
    columns.extend(MOVE_COLUMNS);
    columns.extend([text_column(White), text_column(Black), int16_column(WhiteRating), int16_column(BlackRating)]);
    columns.extend([
        number_column(TimeInitial, "UINT_16", u16::MAX.into()),
        number_column(TimeIncrement, "UINT_8", u8::MAX.into()),
    ]);
    columns.extend([("result", ColumnSource::Tag(Tag::Result)), text_column(Termination)]);
    columns.extend([
        int16_column(WhiteRatingDiff),
        int16_column(BlackRatingDiff),
        text_column(Eco),
        text_column(Opening),
    ]);
    columns.extend([text_column(WhiteTitle), text_column(BlackTitle), ("utc_timestamp", ColumnSource::Timestamp)]);
    columns
}

/// Whether the Lichess columns represent the value of the standard tag `tag` in `headers` without loss.
fn is_covered_by_lichess_columns(headers: &Headers, tag: Tag) -> bool {
    let is_lichess_url = |text: &str, path, header| {
        let id = text.strip_prefix(crate::game::LICHESS_URL_PREFIX).and_then(|id| id.strip_prefix(path));
        id.is_some() && id == headers.get(header)
    };
    match tag {
        Tag::Text(TextHeader::Site) => {
            headers.get(TextHeader::Site).is_none_or(|site| is_lichess_url(site, "", TextHeader::LichessId))
        }
        Tag::Text(TextHeader::Event) => headers
            .get(TextHeader::Event)
            .is_none_or(|event| is_lichess_url(event, "tournament/", TextHeader::Tournament)),
        Tag::Text(TextHeader::Round) => false,
        Tag::Date => headers.get_raw_tag("Date").is_none() && headers.date == headers.to_utc_datetime().map(to_date),
        Tag::UtcDate | Tag::UtcTime => headers.utc_timestamp.is_some(),
        Tag::TimeControl => {
            headers.get_raw_tag("TimeControl").is_none()
                && headers.time_initial <= Some(u16::MAX.into())
                && headers.time_increment <= Some(u8::MAX.into())
        }
        _ => true,
    }
}

/// The columns of one output file.
pub(super) struct Layout {
    pub columns: Vec<(String, ColumnSource)>,
    is_lichess: bool,
}

impl Layout {
    /// Selects columns for the tags in `rows`, followed by `match_columns`.
    pub(super) fn new(columns: Columns, rows: &[RowTags], match_columns: &[(String, CellKind)]) -> Layout {
        let games = rows.iter().map(|row| &row.headers);
        let are_all_lichess =
            || !rows.is_empty() && games.clone().all(|game| game.get(TextHeader::LichessId).is_some());
        let is_lichess = columns == Columns::Lichess || columns == Columns::Auto && are_all_lichess();
        let roster = STANDARD_TAGS[..ROSTER_TAG_COUNT].iter().map(|&(name, tag)| (name, ColumnSource::Tag(tag)));
        let base_columns = if is_lichess { build_lichess_columns() } else { roster.collect() };
        let mut layout = Layout {
            columns: base_columns.into_iter().map(|(name, source)| (name.to_owned(), source)).collect(),
            is_lichess,
        };
        for (name, tag) in STANDARD_TAGS {
            let mut buffer = String::new();
            if games.clone().any(|game| layout.get_uncovered_value(game, name, tag, &mut buffer).is_some()) {
                layout.columns.push((name.to_owned(), ColumnSource::Tag(tag)));
            }
        }
        let match_columns = name_match_columns(match_columns);
        let mut names = BTreeMap::new();
        names.extend(games.flat_map(Headers::iter_other_tags).map(|(name, _)| (name.to_ascii_lowercase(), name)));
        let is_valid_column_name = |name: &&str| {
            matches!(ColumnKind::from_name(name), ColumnKind::Tag(Tag::Other | Tag::Variant))
                && !name.starts_with("__")
                && !match_columns.iter().any(|(column, _)| column.eq_ignore_ascii_case(name))
        };
        let custom_names = names.into_values().filter(is_valid_column_name).take(MAX_CUSTOM_TAG_COLUMNS);
        layout.columns.extend(custom_names.map(|name| (name.to_owned(), ColumnSource::Tag(Tag::Other))));
        if !is_lichess {
            layout.columns.extend(MOVE_COLUMNS.map(|(name, source)| (name.to_owned(), source)));
        }
        layout.columns.push((OTHER_TAGS_COLUMN.to_owned(), ColumnSource::OtherTags));
        layout.columns.push((MOVETEXT_COLUMN.to_owned(), ColumnSource::Movetext));
        layout.columns.extend(match_columns);
        layout
    }

    /// Returns the value of the standard tag `tag` if `headers` has one and no column covers it.
    fn get_uncovered_value<'a>(
        &self,
        headers: &'a Headers,
        name: &str,
        tag: Tag,
        buffer: &'a mut String,
    ) -> Option<&'a str> {
        let is_covered = self.is_lichess && is_covered_by_lichess_columns(headers, tag) || self.has_tag_column(tag);
        (!is_covered).then(|| headers.format_tag(tag, name, buffer))?
    }

    fn has_tag_column(&self, tag: Tag) -> bool {
        self.columns.iter().any(|(_, source)| *source == ColumnSource::Tag(tag))
    }

    /// Yields, for each of `rows`, a JSON object of the tags that no column covers, or `None` if there are none.
    pub(super) fn serialize_other_tags<'a>(&'a self, rows: &'a [RowTags]) -> impl Iterator<Item = Option<String>> + 'a {
        let uncovered_tags: Vec<_> = STANDARD_TAGS.into_iter().filter(|&(_, tag)| !self.has_tag_column(tag)).collect();
        let custom_columns = self.columns.iter().filter(|(_, source)| *source == ColumnSource::Tag(Tag::Other));
        let custom_names: HashSet<_> = custom_columns.map(|(name, _)| name.as_str()).collect();
        let mut buffer = String::new();
        rows.iter().map(move |RowTags { headers, spellings }| {
            let mut tags = serde_json::Map::new();
            for &(name, tag) in &uncovered_tags {
                if !(self.is_lichess && is_covered_by_lichess_columns(headers, tag))
                    && let Some(value) = headers.format_tag(tag, name, &mut buffer)
                {
                    tags.insert(name.to_owned(), value.into());
                }
            }
            // In the Lichess columns, a null `time_initial` alone means correspondence.
            if self.is_lichess
                && headers.get(TextHeader::LichessId).is_some()
                && headers.time_initial.is_none()
                && headers.format_tag(Tag::TimeControl, "TimeControl", &mut buffer).is_none()
            {
                tags.insert("TimeControl".to_owned(), "?".into());
            }
            let has_column = |name: &str| {
                custom_names.contains(name) || custom_names.iter().any(|column| column.eq_ignore_ascii_case(name))
            };
            let tags_without_column = headers.iter_other_tags().filter(|(name, _)| !has_column(name));
            tags.extend(tags_without_column.map(|(name, value)| (name.to_owned(), value.into())));
            tags.extend(spellings.iter().map(|(name, value)| (name.clone(), value.as_str().into())));
            (!tags.is_empty()).then(|| serde_json::Value::Object(tags).to_string())
        })
    }

    /// Builds the footer's key-value metadata, which lists the match columns.
    pub(super) fn build_key_values(&self) -> Option<Vec<KeyValue>> {
        let match_columns = self.columns.iter().filter(|(_, source)| matches!(source, ColumnSource::Match(..)));
        let names: Vec<_> = match_columns.map(|(name, _)| name.as_str()).collect();
        (!names.is_empty())
            .then(|| vec![KeyValue::new(MATCH_COLUMNS_KEY.to_owned(), serde_json::Value::from(names).to_string())])
    }

    /// Builds the fields of the Parquet schema, with the same types as Aix's own converter.
    pub(super) fn build_fields(&self) -> Result<Vec<TypePtr>, ParquetError> {
        let format_list_field = |name, int_type| {
            format!("optional group {name} (LIST) {{ repeated group list {{ optional int32 element ({int_type}); }} }}")
        };
        let mut fields = Vec::new();
        for (name, source) in &self.columns {
            let field = match source {
                ColumnSource::Movedata => format!("optional binary {name};"),
                ColumnSource::Clocks(_) => format_list_field(name, "UINT_16"),
                ColumnSource::Evaluations => format_list_field(name, "INT_16"),
                ColumnSource::PlyCount => format!("optional int32 {name} (UINT_16);"),
                ColumnSource::Number(_, converted_type, _) => format!("optional int32 {name} ({converted_type});"),
                ColumnSource::Timestamp => format!("optional int64 {name} (TIMESTAMP(MICROS,false));"),
                ColumnSource::Text(_) | ColumnSource::Tag(_) | ColumnSource::OtherTags | ColumnSource::Movetext => {
                    // A tag name may contain characters that the Parquet schema parser rejects.
                    fields.push(build_field(name, CellKind::Text)?);
                    continue;
                }
                ColumnSource::Match(_, kind) => {
                    fields.push(build_field(name, *kind)?);
                    continue;
                }
            };
            fields.extend_from_slice(parse_message_type(&format!("message games {{ {field} }}"))?.get_fields());
        }
        Ok(fields)
    }
}

/// Adds a suffix to each name in `columns` that is repeated, or that is the name of a game column in any layout.
fn name_match_columns(columns: &[(String, CellKind)]) -> Vec<(String, ColumnSource)> {
    let mut names = UniqueNames::default();
    let name_column = |(match_index, (name, kind)): (usize, &(String, CellKind))| {
        if !matches!(ColumnKind::from_name(name), ColumnKind::Tag(Tag::Other | Tag::Fen)) {
            names.assign_name(name);
        }
        (names.assign_name(name), ColumnSource::Match(match_index, *kind))
    };
    columns.iter().enumerate().map(name_column).collect()
}
