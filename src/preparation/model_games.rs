//! The games that illustrate the end of a line.

use std::fmt;

use serde::Serialize;

use crate::{
    Options, Result,
    explorer::{BatchExplorer, GameSummary, PositionTotals, SelectedSegment, SummaryReader},
    game::{Chessboard, Ply, PositionTable},
    segment::GameId,
};

/// A game that continues from the last position of a line.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct ModelGame {
    /// The game.
    #[serde(flatten)]
    pub game: GameSummary,
    /// The plies after the last moment at which the game continued from the position.
    #[serde(skip)]
    pub continuation: Vec<Ply>,
}

/// Formats a citation, such as `Anand,V (2775) - Carlsen,M (2870), 2013, 0-1`.
impl fmt::Display for ModelGame {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let GameSummary { white, black, .. } = &self.game;
        let year = self.game.year.map(|year| format!(", {year}")).unwrap_or_default();
        write!(formatter, "{white} - {black}{year}, {}", self.game.get_result().name())
    }
}

/// Returns the `count` highest-rated games of each of `positions`, indexed by its ID.
pub(super) fn find_model_games(
    selection: &[SelectedSegment],
    positions: &PositionTable,
    count: usize,
    options: &Options,
) -> Result<Vec<Vec<ModelGame>>> {
    let mut explorer = BatchExplorer { top_game_count: count, ..BatchExplorer::new(selection, options) };
    let results = explorer.explore_positions(positions)?;
    let read_games = |(result, board): (&PositionTotals, _)| {
        options.check_interrupted()?;
        let ranked_games = result.totals.rankings[0].to_sorted_vec().into_iter();
        ranked_games.map(|ranked| read_model_game(selection, ranked.game_id, board)).collect()
    };
    results.iter().zip(positions.boards()).map(read_games).collect()
}

fn read_model_game(selection: &[SelectedSegment], game_id: u64, position: &Chessboard) -> Result<ModelGame> {
    let selected = &selection[selection.partition_point(|selected| selected.base_game_id <= game_id) - 1];
    let local_id = (game_id - selected.base_game_id) as GameId;
    let moves = selected.segment.open_moves()?;
    let start = moves.read_start_position(local_id)?;
    let (plies, _) = moves.read_plies(local_id)?;
    selected.segment.replay_plies(&mut start.clone().unwrap_or_default(), plies)?;
    let mut board = Chessboard::new(start.as_ref());
    let mut continuation = &plies[..0];
    for (ply_index, &ply) in plies.iter().enumerate() {
        if board.is_same_position(position) {
            continuation = &plies[ply_index..];
        }
        board.apply_ply(ply);
    }
    let game = SummaryReader::new(&selected.segment)?.read_summary(local_id, game_id)?;
    Ok(ModelGame { game, continuation: continuation.to_vec() })
}
