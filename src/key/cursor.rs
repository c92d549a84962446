//! Replays the games of a batch up to their matches.

use shakmaty::Color;

use super::Match;
use crate::{
    eval::Batch,
    game::{Chessboard, Ply},
    segment::moves::get_turn,
};

/// A forward-only cursor over the games of a batch, so that each game is replayed at most once.
pub(super) struct Cursor<'a, State> {
    batch: &'a Batch<'a>,
    game_index: u32,
    moment_index: usize,
    state: State,
}

impl<'a, State> Cursor<'a, State> {
    pub fn new(batch: &'a Batch<'a>, state: State) -> Self {
        Cursor { batch, game_index: u32::MAX, moment_index: 0, state }
    }

    #[inline(always)]
    pub fn seek(
        &mut self,
        target: Match,
        init: impl Fn(usize) -> State,
        apply: impl Fn(&mut State, Ply, Color),
    ) -> &State {
        if self.game_index != target.game_index {
            (self.game_index, self.moment_index, self.state) = (
                target.game_index,
                self.batch.get_span(target.game_index as usize).start,
                init(target.game_index as usize),
            );
        }
        for index in
            std::mem::replace(&mut self.moment_index, target.moment_index as usize)..target.moment_index as usize
        {
            apply(&mut self.state, self.batch.stream[index], get_turn(index));
        }
        &self.state
    }
}

impl Cursor<'_, Chessboard> {
    #[inline(always)]
    pub fn seek_board(&mut self, location: Match) -> &Chessboard {
        let batch = self.batch;
        self.seek(
            location,
            |game_index| Chessboard::new(batch.get_custom_start(game_index)),
            |board, ply, _| board.apply_ply(ply),
        )
    }
}
