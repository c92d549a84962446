//! The explorer's response. Its JSON has the schema of Lichess's explorer, with null for missing headers.

use std::cmp::Reverse;

use serde::Serialize;
use shakmaty::Color;

use super::{GameSummary, Opening, Part, Request, game_summary::format_month};
use crate::{
    game::{Chessboard, Ply},
    segment::{
        columns::decode_date,
        totals::{MoveTotals, TopK},
    },
};

/// The moves played from a position. Each finished game that continued from it counts once, with its last move from
/// that position.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ExplorerResponse {
    /// The results of all those games.
    #[serde(flatten)]
    pub results: ResultCounts,
    /// If the request has a color, that side's score from 0 to 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score: Option<f64>,
    /// The moves, in descending order of game count.
    pub moves: Vec<MoveSummary>,
    /// The games with the highest sum of ratings.
    pub top_games: Vec<ListedGame>,
    /// The most recent games, ordered by date, time and game id.
    pub recent_games: Vec<ListedGame>,
    /// The last named opening on the path to the position.
    pub opening: Option<Opening>,
    /// If requested, the results of every month from the earliest game to the latest. Games without a month are
    /// omitted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub history: Option<Vec<Month>>,
}

/// Game counts by result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct ResultCounts {
    /// White's wins.
    pub white: u64,
    /// The draws.
    pub draws: u64,
    /// Black's wins.
    pub black: u64,
}

impl ResultCounts {
    pub(crate) fn new([white, draws, black]: [u64; 3]) -> ResultCounts {
        ResultCounts { white, draws, black }
    }

    pub(crate) fn from_moves(moves: &[MoveTotals]) -> ResultCounts {
        ResultCounts::new(std::array::from_fn(|result| moves.iter().map(|totals| totals.result_counts[result]).sum()))
    }

    /// Returns the wins, draws and losses of `side`, which defaults to White.
    pub(crate) fn to_outcomes(self, side: Option<Color>) -> [u64; 3] {
        let ResultCounts { white, draws, black } = self;
        if side == Some(Color::Black) { [black, draws, white] } else { [white, draws, black] }
    }

    /// Returns the score of `side` from 0 to 1, or `None` if there are no games.
    pub fn compute_score(self, side: Color) -> Option<f64> {
        let points = side.fold_wb(self.white, self.black) as f64 + self.draws as f64 / 2.0;
        (self.game_count() > 0).then(|| points / self.game_count() as f64)
    }

    /// The total number of games.
    pub fn game_count(self) -> u64 {
        self.white.saturating_add(self.draws).saturating_add(self.black)
    }
}

/// The statistics of one move.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct MoveSummary {
    /// The move in UCI. Castling is the king's move onto its rook.
    pub uci: String,
    /// The move in SAN, with its check suffix.
    pub san: String,
    /// The mover's mean rating, over the games that have one.
    pub average_rating: Option<u64>,
    /// The results of the games with this move.
    #[serde(flatten)]
    pub results: ResultCounts,
    /// If the request has a color, that side's score from 0 to 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score: Option<f64>,
    /// The number of games that reach the resulting position by any move order, finished or not. Lichess's paths omit it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reached: Option<u64>,
    /// The date of the latest game with this move, formatted as `2024-07-31`, `2024-07` or `2024`. It is omitted if no
    /// game has a date, and on Lichess's paths.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_date: Option<String>,
    /// The game, if there is only one.
    pub game: Option<GameSummary>,
    /// The opening name of the resulting position.
    pub opening: Option<Opening>,
}

/// A top or recent game.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct ListedGame {
    /// The move played in this game, as in [`MoveSummary::uci`].
    pub uci: String,
    /// The move in SAN.
    pub san: String,
    /// The game.
    #[serde(flatten)]
    pub game: GameSummary,
}

/// The results of one month.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Month {
    /// The month, formatted as `2024-07`.
    pub month: String,
    /// The results of the games in this month.
    #[serde(flatten)]
    pub results: ResultCounts,
}

/// Formats `ply` as `(uci, san)`.
pub(super) fn format_uci_and_san(board: &Chessboard, ply: Ply) -> (String, String) {
    (board.format_uci(ply), board.to_san_plus(ply).to_string())
}

pub(crate) fn format_last_date(totals: &MoveTotals) -> Option<String> {
    (totals.last_date > 0).then(|| decode_date(totals.last_date.into()).to_string())
}

impl Part {
    /// Builds the response. `request` must be the request that produced this partial result.
    pub fn to_response(&self, request: &Request) -> ExplorerResponse {
        let board = request.to_board();
        let move_totals = &self.totals.moves;
        let mut moves: Vec<&MoveTotals> = move_totals.iter().collect();
        moves.sort_unstable_by_key(|totals| (Reverse(totals.game_count()), totals.ply));
        let [top_games, recent_games] = self.totals.rankings.each_ref().map(|top_k| self.list_games(top_k, &board));
        let results = ResultCounts::from_moves(move_totals);
        ExplorerResponse {
            results,
            score: request.color.and_then(|side| results.compute_score(side)),
            moves: moves
                .into_iter()
                .take(request.max_moves)
                .map(|totals| self.summarize_move(totals, &board, request))
                .collect(),
            top_games,
            recent_games,
            opening: request.opening(),
            history: request.history.then(|| self.build_history()),
        }
    }

    fn summarize_move(&self, totals: &MoveTotals, board: &Chessboard, request: &Request) -> MoveSummary {
        let ply = totals.to_ply();
        let (uci, san) = format_uci_and_san(board, ply);
        let results = ResultCounts::new(totals.result_counts);
        MoveSummary {
            uci,
            san,
            average_rating: totals.compute_average_rating(),
            results,
            score: request.color.and_then(|side| results.compute_score(side)),
            reached: self.successors.get(&ply.with_check(false).bits()).copied(),
            last_date: request.move_details.then(|| format_last_date(totals)).flatten(),
            game: self.games.get(&totals.last_game_id).filter(|_| totals.game_count() == 1).cloned(),
            opening: Opening::from_board(&board.with_ply(ply)),
        }
    }

    fn list_games(&self, top_k: &TopK, board: &Chessboard) -> Vec<ListedGame> {
        let games = top_k.to_sorted_vec().into_iter().filter_map(|ranked| {
            let (uci, san) = format_uci_and_san(board, zerocopy::transmute!(ranked.ply));
            Some(ListedGame { uci, san, game: self.games.get(&ranked.game_id)?.clone() })
        });
        games.collect()
    }

    fn build_history(&self) -> Vec<Month> {
        let month_range = self.months.keys().next().zip(self.months.keys().next_back());
        let build_month = |month: u32| Month {
            month: format_month(month / 12, month % 12 + 1),
            results: self.months.get(&month).copied().map_or_else(ResultCounts::default, ResultCounts::new),
        };
        month_range.into_iter().flat_map(|(&first, &last)| first..=last).map(build_month).collect()
    }
}
