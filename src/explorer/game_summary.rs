//! The headers that the explorer reports for a game.

use std::fmt;

use aixq_index_format::IntegerColumn;
use serde::{Deserialize, Serialize};
use shakmaty::{ByColor, Color};

use crate::{
    Result,
    game::{GameResult, Speed, TextHeader},
    segment::{
        GameId, SegmentReader,
        columns::{Column, TextColumn, decode_date, decode_speed},
        totals::MetadataReader,
    },
};

/// The main headers of a game.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct GameSummary {
    /// The Lichess id, or else the decimal value of `game`.
    pub id: String,
    /// The game id in the index.
    pub game: u64,
    /// `white`, `black`, or none for a draw.
    pub winner: Option<String>,
    /// `ultraBullet`, `bullet`, `blitz`, `rapid`, `classical` or `correspondence`.
    pub speed: Option<String>,
    /// `rated` or `casual` for a Lichess game, otherwise `None`.
    pub mode: Option<String>,
    /// The player of the white pieces.
    pub white: Player,
    /// The player of the black pieces.
    pub black: Player,
    /// The year of the game.
    pub year: Option<u16>,
    /// The month of the game, formatted as `2024-07`.
    pub month: Option<String>,
}

/// One side of a game.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Player {
    /// The player's name.
    pub name: Option<String>,
    /// The player's rating in this game.
    pub rating: Option<u16>,
}

/// Formats the name and the rating, such as `Carlsen,M (2870)`.
impl fmt::Display for Player {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name.as_deref().unwrap_or("?"))?;
        self.rating.map_or(Ok(()), |rating| write!(formatter, " ({rating})"))
    }
}

impl GameSummary {
    pub(crate) fn get_result(&self) -> GameResult {
        match self.winner.as_deref() {
            Some("white") => GameResult::WhiteWins,
            Some(_) => GameResult::BlackWins,
            None => GameResult::Draw,
        }
    }

    /// Offsets the game id by `base_game_id`. A Lichess id is unchanged.
    pub(super) fn with_base_game_id(self, base_game_id: u64) -> GameSummary {
        let game = self.game + base_game_id;
        GameSummary { game, id: if self.mode.is_some() { self.id } else { game.to_string() }, ..self }
    }
}

pub(super) fn format_month(year: u32, month: u32) -> String {
    format!("{year:04}-{month:02}")
}

/// Reads a [`GameSummary`] from the header columns of a segment.
pub(crate) struct SummaryReader<'a> {
    metadata: MetadataReader<'a>,
    names: ByColor<TextColumn<'a>>,
    lichess_ids: TextColumn<'a>,
    events: TextColumn<'a>,
    speeds: IntegerColumn<'a>,
}

impl SummaryReader<'_> {
    pub fn new(segment: &SegmentReader) -> Result<SummaryReader<'_>> {
        Ok(SummaryReader {
            metadata: segment.open_metadata()?,
            names: ByColor {
                white: segment.open_text_column(TextHeader::White)?,
                black: segment.open_text_column(TextHeader::Black)?,
            },
            lichess_ids: segment.open_text_column(TextHeader::LichessId)?,
            events: segment.open_text_column(TextHeader::Event)?,
            speeds: segment.open_integer_column(Column::Speed)?,
        })
    }

    pub fn read_summary(&self, local_id: GameId, game_id: u64) -> Result<GameSummary> {
        let metadata = self.metadata.read(local_id)?;
        let lichess_id = self.lichess_ids.get_text(local_id)?;
        let read_player = |side: Color| {
            let rating = Some(metadata.ratings[side]).filter(|&rating| rating > 0);
            self.names[side].get_text(local_id).map(|name| Player { name: name.map(String::from), rating })
        };
        let is_casual =
            lichess_id.is_some() && self.events.get_text(local_id)?.is_some_and(|event| event.starts_with("Casual"));
        let speed = self.speeds.get(local_id as usize)?.and_then(decode_speed);
        let date = (metadata.date > 0).then(|| decode_date(metadata.date));
        let winner = Color::from_white(metadata.result == GameResult::WhiteWins);
        Ok(GameSummary {
            id: lichess_id.map_or_else(|| game_id.to_string(), String::from),
            game: game_id,
            winner: (metadata.result != GameResult::Draw).then(|| winner.to_string()),
            speed: speed.map(|speed| if speed == Speed::UltraBullet { "ultraBullet" } else { speed.name() }.into()),
            mode: lichess_id.map(|_| if is_casual { "casual" } else { "rated" }.into()),
            white: read_player(Color::White)?,
            black: read_player(Color::Black)?,
            year: date.map(|date| date.year),
            month: date.filter(|date| date.month > 0).map(|date| format_month(date.year.into(), date.month.into())),
        })
    }
}
