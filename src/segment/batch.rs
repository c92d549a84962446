//! Consecutive games in the columnar encoding of a segment.

use super::{annotations::AnnotationBatch, columns::HeaderBatch, moves::MoveBatch, series::SeriesBatch};
use crate::{
    game::{Game, Ply},
    source::GameCollector,
};

/// Consecutive games in the columnar encoding of a segment. Each thread fills its own batch.
#[derive(Clone, Default)]
pub(crate) struct EncodedBatch {
    pub game_count: usize,
    pub ply_count: u64,
    pub(super) headers: HeaderBatch,
    pub(super) moves: MoveBatch,
    pub(super) series: SeriesBatch,
    pub(super) annotations: AnnotationBatch,
}

impl EncodedBatch {
    pub fn add_game(&mut self, game: &Game) {
        self.headers.add_game(game);
        self.moves.add_game(game);
        self.series.add_game(game);
        self.annotations.add_game(game);
        self.game_count += 1;
        self.ply_count += game.plies.len() as u64;
    }

    /// Returns the moves of the game at `row`.
    pub fn get_plies(&self, row: usize) -> &[Ply] {
        self.moves.get_plies(row)
    }

    /// Reallocates the vectors without spare capacity, so that the next batch can reuse the freed memory.
    pub fn shrink_to_fit(&mut self) {
        *self = self.clone();
    }

    /// Estimates the heap usage in bytes, including the temporary memory for building the batch's posting lists.
    pub fn estimate_memory(&self) -> u64 {
        let buffered = self.headers.estimate_memory()
            + self.moves.estimate_memory()
            + self.series.estimate_memory()
            + self.annotations.estimate_memory();
        (buffered + 450 * self.game_count) as u64 + 4 * self.ply_count
    }
}

/// Encodes the games of a source as [`EncodedBatch`]es.
pub(crate) struct BatchEncoder;

impl GameCollector for BatchEncoder {
    type Run = EncodedBatch;

    fn start(&self) -> EncodedBatch {
        EncodedBatch::default()
    }

    fn add(&self, batch: &mut EncodedBatch, game: &Game) {
        batch.add_game(game);
    }

    fn finish(&self, batch: &mut EncodedBatch) {
        batch.shrink_to_fit();
    }
}
