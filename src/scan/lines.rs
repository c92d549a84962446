//! The lines of game trees, expanded to the games of a temporary segment.

use std::ops::Range;

use crate::{
    Error, Options, Result, SegmentOptions,
    game::{Game, GameLine},
    segment::{EncodedBatch, GameId, SegmentBuilder, SegmentReader},
};

/// The maximum estimated size of the expanded lines of one game. Each line repeats the moves and comments before it.
const MAX_GAME_BYTES: u64 = 512 << 20;

/// The origin of one game of a segment of lines.
pub(crate) struct LineInfo {
    /// The ID of the source game in its own segment.
    pub source_game_id: GameId,
    pub name: String,
    /// The number of plies that the line shares with its parent.
    pub branch_ply: usize,
    /// The line that has the last of those plies, or `None` for a main line.
    pub parent: Option<GameId>,
}

/// Builds a segment with a game for each line of the games that are added.
#[derive(Default)]
pub(crate) struct LineSegmentBuilder {
    batch: EncodedBatch,
    lines: Vec<LineInfo>,
}

impl LineSegmentBuilder {
    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    pub fn estimate_memory(&self) -> u64 {
        self.batch.estimate_memory()
    }

    /// Adds the lines of `game`, main line first, and returns their IDs. The main line keeps the whole tree.
    pub fn add_game(&mut self, source_game_id: GameId, game: &Game, options: &Options) -> Result<Range<usize>> {
        let main_line_id = self.lines.len();
        let memory_limit = self.estimate_memory() + MAX_GAME_BYTES;
        self.batch.add_game(game);
        self.lines.push(LineInfo { source_game_id, name: "main".into(), branch_ply: 0, parent: None });
        // For each variation, its line. One without a legal move has no line, and stands for its parent.
        let mut line_ids: Vec<GameId> = Vec::new();
        let mut expanded_lines = game.iter_lines().skip(1);
        for variation in &game.annotations.variations {
            let parent = variation.parent.map_or(main_line_id as GameId, |parent_index| line_ids[parent_index]);
            let line = if variation.plies.is_empty() { None } else { expanded_lines.next() };
            let Some(GameLine { name, branch_ply, game: line, .. }) = line else {
                line_ids.push(parent);
                continue;
            };
            options.check_interrupted()?;
            self.batch.add_game(&line);
            if self.estimate_memory() > memory_limit {
                return Err(Error::Request(format!(
                    "a game with {} variations is too large to search: its lines exceed {} MiB",
                    game.annotations.variations.len(),
                    MAX_GAME_BYTES >> 20
                )));
            }
            line_ids.push(self.lines.len() as GameId);
            self.lines.push(LineInfo { source_game_id, name, branch_ply, parent: Some(parent) });
        }
        Ok(main_line_id..self.lines.len())
    }

    /// Returns the segment, mapped from a temporary file so that it needs no resident memory.
    pub fn finish_in_temporary_file(self, options: SegmentOptions) -> Result<SegmentReader> {
        let mut builder = SegmentBuilder::new(options);
        builder.push(self.batch);
        builder.finish_in_temporary_file()
    }

    /// Returns the segment, and the origin of each of its games.
    pub fn finish(self, options: SegmentOptions) -> Result<(SegmentReader, Vec<LineInfo>)> {
        let mut builder = SegmentBuilder::new(options);
        builder.push(self.batch);
        Ok((builder.finish_in_memory()?, self.lines))
    }
}
