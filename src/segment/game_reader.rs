//! Reconstructs complete games from the parts of a segment.

use aixq_index_format::Result;

use super::{
    GameId, SegmentReader, annotations::AnnotationReader, columns::HeaderReader, moves::MoveReader,
    series::SeriesReader,
};
use crate::game::Game;

pub(crate) struct GameReader<'a> {
    pub headers: HeaderReader<'a>,
    pub moves: MoveReader<'a>,
    pub series: SeriesReader<'a>,
    pub annotations: AnnotationReader<'a>,
}

impl SegmentReader {
    pub fn open_game_reader(&self) -> Result<GameReader<'_>> {
        Ok(GameReader {
            headers: self.open_headers()?,
            moves: self.open_moves()?,
            series: self.open_series()?,
            annotations: self.open_annotations()?,
        })
    }
}

impl GameReader<'_> {
    /// Reads game `game_id` into `game`, reusing its buffers.
    pub fn read(&self, game_id: GameId, game: &mut Game) -> Result<()> {
        self.headers.read(game_id, game)?;
        self.moves.read(game_id, game)?;
        self.series.read(game_id, game)?;
        self.annotations.read(game_id, game)
    }
}
