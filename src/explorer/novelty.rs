//! Novelty detection: the first move of a game that occurs in no indexed game.

use std::{num::NonZeroUsize, ops::ControlFlow, sync::Arc};

use aixq_grammar::{MoveFact, Set};
use rayon::prelude::*;
use serde::Serialize;
use shakmaty::Color;

use super::{ExplorerResponse, Opening, Request, collector::build_move_query, response::format_uci_and_san};
use crate::{
    Error, Index, Options, Query, Result, SegmentOptions,
    game::{Chessboard, Game, Ply},
    index::SegmentSet,
    scan::LineSegmentBuilder,
    segment::SegmentReader,
    source::{self, Input, ReadOptions, VecCollector},
};

/// The size at which expanded variations are moved from memory to a temporary file.
const MAX_LINE_SEGMENT_BYTES: u64 = 256 << 20;

/// The first move of a game that no indexed game played from that position.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Novelty {
    /// The name of the variation that has the move, or `None` for the main line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variation: Option<String>,
    /// The zero-based ply index of the move.
    pub ply: usize,
    /// The full move number.
    pub move_number: u32,
    /// The side that played the move.
    #[serde(serialize_with = "serialize_color")]
    pub side: Color,
    /// The move in SAN, with its check suffix.
    #[serde(rename = "move")]
    pub san: String,
    /// The move in UCI. Castling is the king's move onto its rook.
    pub uci: String,
    /// The position before the move.
    pub fen: String,
    /// The explorer response for that position, with the game's last opening name.
    #[serde(rename = "instead")]
    pub alternatives: ExplorerResponse,
}

fn serialize_color<S: serde::Serializer>(side: &Color, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(side)
}

/// Returns the facts that distinguish `ply` from all other legal moves.
fn build_move_facts(ply: Ply, side: Color) -> Vec<MoveFact> {
    let (from, to) = ply.decode_squares(side);
    let kind = match ply.promotion() {
        Some(role) => MoveFact::Promotes(vec![role]),
        None if ply.decode_castling_rook(side).is_some() => MoveFact::Castle(None),
        None => MoveFact::NoCastle,
    };
    vec![MoveFact::From(Set::Squares(from.into())), MoveFact::To(Set::Squares(to.into())), kind]
}

impl Index {
    /// Reads the games of `input` and calls `on_game` with each game and the [novelty](Index::novelty) of its main line,
    /// in input order. It then calls `on_game` with the same game for each variation that has a novelty of its own.
    pub fn find_novelties(
        &self,
        input: &Input,
        filter: Option<&Query>,
        options: &Options,
        mut on_game: impl FnMut(&Game, Option<Novelty>) -> Result<()> + Send,
    ) -> Result<()> {
        let index = self.load_into_memory(options)?;
        // Games are processed in parallel, so each search is single-threaded.
        let single_threaded = Options { threads: NonZeroUsize::new(1), pool: None, ..options.clone() };
        options.get_or_create_pool()?.install(|| {
            let finder = NoveltyFinder::new(&index, filter, &single_threaded)?;
            source::read(input, &ReadOptions::default(), &VecCollector, |games, report| {
                options.report_skipped(&report);
                let results = games.par_iter().map(|game| finder.find_in_tree(game)).collect::<Result<Vec<_>>>()?;
                for (game, novelties) in games.iter().zip(results) {
                    novelties.into_iter().try_for_each(|novelty| on_game(game, novelty))?;
                }
                Ok(ControlFlow::Continue(()))
            })
        })
    }

    /// Finds the first move in the main line of `game` that no game matching `filter` played from the same position.
    /// Unfinished games, variations and transpositions count. Returns `None` if all moves are known.
    ///
    /// Each call expands the variations of the index, so [`find_novelties`](Index::find_novelties) is faster for many
    /// games.
    pub fn novelty(&self, game: &Game, filter: Option<&Query>, options: &Options) -> Result<Option<Novelty>> {
        game.validate().map_err(|cause| Error::Request(format!("invalid game: {cause}")))?;
        NoveltyFinder::new(&self.load_into_memory(options)?, filter, options)?.find_in_line(game, 0)
    }

    /// Builds an index with a game for each line of the games that have variations. Whenever the buffered lines exceed
    /// `max_buffered_bytes`, they are written to a temporary file.
    fn expand_variations(&self, max_buffered_bytes: u64, options: &Options) -> Result<Index> {
        let mut segments = Vec::new();
        let mut line_count = 0;
        let mut builder = LineSegmentBuilder::default();
        let mut add_segment = |segment: SegmentReader| {
            let base_game_id = line_count;
            line_count += segment.game_count() as u64;
            segments.push((base_game_id, Arc::new(segment)));
        };
        let mut game = Game::default();
        for (_, segment) in self.segment_set().iter().flat_map(|segment_set| &segment_set.segments) {
            let reader = segment.open_game_reader()?;
            for game_id in reader.annotations.list_annotated_games()? {
                options.check_interrupted()?;
                reader.read(game_id, &mut game)?;
                if !game.annotations.variations.is_empty() {
                    builder.add_game(game_id, &game, options)?;
                }
                if builder.estimate_memory() > max_buffered_bytes {
                    add_segment(std::mem::take(&mut builder).finish_in_temporary_file(SegmentOptions::default())?);
                }
            }
        }
        if !builder.is_empty() {
            add_segment(builder.finish(SegmentOptions::default())?.0);
        }
        Ok(SegmentSet { segments, ..SegmentSet::default() }.into())
    }
}

/// Looks up moves in all lines of an index.
struct NoveltyFinder<'a> {
    index: &'a Index,
    variation_index: Index,
    filter: Option<&'a Query>,
    options: &'a Options,
}

impl<'a> NoveltyFinder<'a> {
    fn new(index: &'a Index, filter: Option<&'a Query>, options: &'a Options) -> Result<NoveltyFinder<'a>> {
        Ok(NoveltyFinder {
            index,
            variation_index: index.expand_variations(MAX_LINE_SEGMENT_BYTES, options)?,
            filter,
            options,
        })
    }

    /// Returns the result for the main line of `game`, followed by the novelties of its variations.
    fn find_in_tree(&self, game: &Game) -> Result<Vec<Option<Novelty>>> {
        let mut novelties = vec![self.find_in_line(game, 0)?];
        if !game.annotations.variations.is_empty() {
            for line in game.iter_lines().skip(1) {
                let novelty = self.find_in_line(&line.game, line.branch_ply)?;
                novelties.extend(novelty.map(|novelty| Some(Novelty { variation: Some(line.name), ..novelty })));
            }
        }
        Ok(novelties)
    }

    /// Finds the novelty of the main line of `game`. Returns `None` if there is none or it precedes `min_ply`.
    fn find_in_line(&self, game: &Game, min_ply: usize) -> Result<Option<Novelty>> {
        let mut board = Chessboard::new(game.start.as_ref());
        let mut opening = None;
        let mut known_ply_count = 0;
        for (ply_index, &ply) in game.plies.iter().enumerate() {
            opening = Opening::from_board(&board).or(opening);
            for index in [self.index, &self.variation_index] {
                if ply_index == known_ply_count {
                    known_ply_count += self.count_known_plies(index, &board, &game.plies[ply_index..])?;
                }
            }
            if ply_index == known_ply_count {
                let Some(position) = board.to_chess().filter(|_| ply_index >= min_ply) else { break };
                let mut request = Request::new(position);
                request.filter = self.filter.cloned();
                request.move_details = false;
                request.top_games = 1;
                request.recent_games = 1;
                let alternatives = ExplorerResponse { opening, ..self.index.explore(&request, self.options)? };
                let (uci, san) = format_uci_and_san(&board, ply);
                let move_number = board.fullmoves();
                let side = board.turn();
                let fen = board.format_fen();
                let variation = None;
                return Ok(Some(Novelty { variation, ply: ply_index, move_number, side, san, uci, fen, alternatives }));
            }
            board.apply_ply(ply);
        }
        Ok(None)
    }

    /// Finds one game of `index` that played `plies[0]` from `board`, and returns the length of the common prefix of
    /// its continuation and `plies`. Returns 0 if there is no such game.
    fn count_known_plies(&self, index: &Index, board: &Chessboard, plies: &[Ply]) -> Result<usize> {
        if index.game_count() == Some(0) {
            return Ok(0);
        }
        let query = build_move_query(board, build_move_facts(plies[0], board.turn()), self.filter);
        let rows = index.search(&query).options(self.options.clone()).limit(1).rows()?;
        let Some(row) = rows.get(0) else { return Ok(0) };
        let continuation = row.moves()?.iter().skip(row.ply() as usize);
        Ok(continuation.zip(plies).take_while(|(left, right)| left == right).count().max(1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_beyond_the_memory_limit_are_searched_in_temporary_files() {
        let pgn = "1. e4 (1. d4 d5) e5 *\n\n1. c4 (1. d4 Nf6) *\n";
        let mut games = Vec::new();
        source::read_pgn("test", pgn.as_bytes(), &ReadOptions::default(), &VecCollector, |run, _| {
            games.extend(run);
            Result::<_>::Ok(ControlFlow::Continue(()))
        })
        .unwrap();
        let index = Index::from_games(&games, SegmentOptions::default()).unwrap();
        let query = Query::parse("1. d4").unwrap();
        for (max_buffered_bytes, expected_segment_count) in [(0, 2), (MAX_LINE_SEGMENT_BYTES, 1)] {
            let lines = index.expand_variations(max_buffered_bytes, &Options::default()).unwrap();
            assert_eq!(lines.segment_set().unwrap().segments.len(), expected_segment_count);
            assert_eq!(Vec::from_iter(lines.search(&query).hits().unwrap().iter().map(|hit| hit.game)), [1, 3]);
        }
    }
}
