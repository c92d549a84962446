//! Finds where each game leaves a repertoire.

use foldhash::HashMap;

use super::{Deviation, Repertoire};
use crate::{
    Options, Result,
    explorer::SelectedSegment,
    game::{PositionId, TextHeader},
    segment::{GameId, columns::decode_date},
};

/// The number of games that are read at once.
const GAMES_PER_CHUNK: usize = 1 << 9;

/// What all deviations in one position share.
#[derive(Clone)]
struct PositionText {
    line: String,
    fen: String,
    moves: Vec<String>,
}

/// Yields the deviations of the selected games, in chunks and in game order.
pub(super) struct DeviationChunks<'a> {
    repertoire: &'a Repertoire,
    options: &'a Options,
    segments: std::vec::IntoIter<SelectedSegment>,
    /// The current segment, and its candidates that are not yet read.
    current: Option<(SelectedSegment, std::vec::IntoIter<GameId>)>,
    texts: HashMap<PositionId, PositionText>,
}

impl<'a> DeviationChunks<'a> {
    pub fn new(repertoire: &'a Repertoire, selection: Vec<SelectedSegment>, options: &'a Options) -> Self {
        DeviationChunks {
            repertoire,
            options,
            segments: selection.into_iter(),
            current: None,
            texts: HashMap::default(),
        }
    }

    /// Returns `None` after the last chunk.
    pub fn read_chunk(&mut self) -> Result<Option<Vec<Deviation>>> {
        self.options.check_interrupted()?;
        let repertoire = self.repertoire;
        let Some((selected, game_ids)) = self.current.as_mut().filter(|(_, game_ids)| game_ids.len() > 0) else {
            let Some(selected) = self.segments.next() else { return Ok(None) };
            let games = selected.find_candidates(repertoire.matcher.table(), self.options)?;
            let game_ids = games.get_slice(0..games.words.len()).to_vec(self.options.simd_level.detect_level());
            self.current = Some((selected, game_ids.into_iter()));
            return Ok(Some(Vec::new()));
        };
        let segment = &selected.segment;
        let moves = segment.open_moves()?;
        let metadata_reader = segment.open_metadata()?;
        let white_names = segment.open_text_column(TextHeader::White)?;
        let black_names = segment.open_text_column(TextHeader::Black)?;
        let mut deviations = Vec::new();
        for game_id in game_ids.take(GAMES_PER_CHUNK) {
            let (plies, _) = moves.read_plies(game_id)?;
            let mut last_match = None;
            let start = moves.read_start_position(game_id)?;
            repertoire
                .matcher
                .for_each_match(start.as_ref(), plies, |ply_count, id| last_match = Some((ply_count, id)));
            let Some((ply_count, position)) = last_match else { continue };
            let text = self.texts.entry(position).or_insert_with(|| {
                let line = repertoire.build_line(repertoire.positions[position as usize].node, None);
                PositionText { line: line.text, fen: line.board.format_fen(), moves: repertoire.format_moves(position) }
            });
            let next_ply = plies.get(ply_count);
            let cause = match next_ply {
                None => "game_ends",
                Some(_) if text.moves.is_empty() => "repertoire_ends",
                Some(_) if repertoire.is_own_turn(position) => "own_move",
                Some(_) => "opponent_move",
            };
            let metadata = metadata_reader.read(game_id)?;
            let PositionText { line, fen, moves: expected } = text.clone();
            deviations.push(Deviation {
                game: selected.base_game_id + u64::from(game_id),
                ply: ply_count as u64,
                cause,
                san: next_ply.map(|&ply| repertoire.get_board(position).to_san_plus(ply).to_string()),
                expected,
                white: white_names.get_text(game_id)?.map(String::from),
                black: black_names.get_text(game_id)?.map(String::from),
                result: metadata.result.name(),
                date: (metadata.date > 0).then(|| decode_date(metadata.date).to_string()),
                line,
                fen,
            });
        }
        Ok(Some(deviations))
    }
}
