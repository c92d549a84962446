//! The standard columns of a row.

use serde::{
    Serialize, Serializer,
    ser::{Error, SerializeMap},
};

use super::{Row, Rows};
use crate::{
    Cell, Result,
    game::{NumberHeader, TextHeader},
    segment::columns,
};

/// A column of `--format jsonl` and `csv`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Column {
    /// [`Row::game`].
    Game,
    /// [`Row::ply`].
    Ply,
    /// [`Row::plies`].
    Plies,
    /// [`Row::fen`].
    Fen,
    /// [`Row::san`].
    Move,
    /// [`Row::uci`].
    Uci,
    /// [`Row::text`].
    Text(TextHeader),
    /// [`Row::number`].
    Number(NumberHeader),
    /// [`Row::result`].
    Result,
    /// [`Row::date`].
    Date,
    /// [`Row::speed`].
    Speed,
    /// [`Row::utc_timestamp`].
    Timestamp,
    /// [`Row::tags`].
    Tags,
}

impl Column {
    /// The standard columns, in output order. Derived headers, such as `year`, are excluded.
    pub const ALL: [Column; 30] = {
        use {Column::*, NumberHeader::*, TextHeader::*};
        [
            Game,
            Ply,
            Plies,
            Fen,
            Move,
            Uci,
            Text(White),
            Text(Black),
            Number(WhiteRating),
            Number(BlackRating),
            Result,
            Date,
            Text(Event),
            Text(Site),
            Text(Round),
            Text(Eco),
            Text(Opening),
            Text(Termination),
            Text(WhiteTitle),
            Text(BlackTitle),
            Number(WhiteRatingDiff),
            Number(BlackRatingDiff),
            Number(TimeInitial),
            Number(TimeIncrement),
            Speed,
            Timestamp,
            Text(Tournament),
            Text(LichessId),
            Number(PlyCount),
            Tags,
        ]
    };

    /// The column's name in the output.
    pub const fn name(self) -> &'static str {
        match self {
            Column::Game => "game",
            Column::Ply => "ply",
            Column::Plies => "plies",
            Column::Fen => "fen",
            Column::Move => "move",
            Column::Uci => "uci",
            Column::Text(header) => header.name(),
            Column::Number(header) => header.name(),
            Column::Result => "result",
            Column::Date => "date",
            Column::Speed => "speed",
            Column::Timestamp => "utc_timestamp",
            Column::Tags => "tags",
        }
    }

    /// Whether `name` is a standard column. A shown key with such a name adds no column.
    pub fn is_standard(name: &str) -> bool {
        Column::ALL.iter().any(|column| column.name() == name)
    }
}

/// Serializes tags as a JSON object.
struct TagMap<'a>(Vec<(&'a str, &'a str)>);

impl Serialize for TagMap<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().copied())
    }
}

impl<'a> Row<'a> {
    /// Iterates over the [shown](Row::iter_shown_keys) keys that are not standard columns.
    pub fn iter_extra_columns(&self) -> impl Iterator<Item = (&'a str, &'a Cell<'static>)> + use<'a> {
        self.iter_shown_keys().filter(|(name, _)| !Column::is_standard(name))
    }

    /// Returns the value of `column`. The plies and the tags are JSON text.
    #[inline]
    pub fn read_cell(&self, column: Column) -> Result<Cell<'a>> {
        let read_stored_cell = |column: columns::Column| Ok(column.decode_cell(self.read_integer(column)?));
        match column {
            Column::Game => Ok(self.game().into()),
            Column::Ply => Ok(u64::from(self.ply()).into()),
            Column::Plies => Ok(serde_json::to_string(self.plies()).ok().into()),
            Column::Fen => Ok(self.fen()?.into()),
            Column::Move => Ok(self.san()?.map(|san| san.to_string()).into()),
            Column::Uci => Ok(self.uci()?.map(|uci| uci.to_string()).into()),
            Column::Text(header) => Ok(self.text(header)?.into()),
            Column::Number(header) => read_stored_cell(columns::Column::from_header(header)),
            Column::Result => read_stored_cell(columns::Column::Result),
            Column::Date => read_stored_cell(columns::Column::Date),
            Column::Speed => read_stored_cell(columns::Column::Speed),
            Column::Timestamp => read_stored_cell(columns::Column::Timestamp),
            Column::Tags => {
                let tags = Some(self.tags()?).filter(|tags| !tags.is_empty());
                Ok(tags.and_then(|tags| serde_json::to_string(&TagMap(tags)).ok()).into())
            }
        }
    }
}

impl Serialize for Row<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_map(None)?;
        for column in Column::ALL {
            match column {
                Column::Plies => object.serialize_entry(column.name(), self.plies()),
                Column::Tags => object.serialize_entry(column.name(), &TagMap(self.tags().map_err(S::Error::custom)?)),
                _ => object.serialize_entry(column.name(), &self.read_cell(column).map_err(S::Error::custom)?),
            }?;
        }
        self.iter_extra_columns().try_for_each(|(name, cell)| object.serialize_entry(name, cell))?;
        object.end()
    }
}

impl Serialize for Rows {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}
