//! The parameters of an explorer request.

use shakmaty::{
    Chess, Color, Move, Position,
    uci::{IllegalUciMoveError, UciMove},
};

use super::Opening;
use crate::{
    Mistake, Query,
    game::{Chessboard, Ply},
};

/// A position, a game filter, and the limits of the response.
#[derive(Clone, Debug)]
pub struct Request {
    start: Chess,
    /// The moves from `start` to `position`.
    plies: Vec<Ply>,
    position: Chess,
    opening: Option<Opening>,
    /// Includes only the games in which this query has a match.
    pub filter: Option<Query>,
    /// The side that scores are given for. If `filter` has a player, only the games in which the player has this color
    /// are included.
    pub color: Option<Color>,
    /// Whether each move has its last date and the number of games that reach its resulting position. It is set by
    /// default. Without it, a request with a filter is faster.
    pub move_details: bool,
    /// The maximum number of moves to list, most played first. Unlimited by default.
    pub max_moves: usize,
    /// The number of games with the highest rating sum to list. The default is 4; above 15 requires a slower replay.
    pub top_games: usize,
    /// The number of most recent games to list. The default is 4; above 8 requires a slower replay.
    pub recent_games: usize,
    /// Whether to include the results per month. For all but the most common positions, that requires a replay.
    pub history: bool,
}

impl Request {
    /// Creates a request for `position`, including all transpositions to it.
    pub fn new(position: Chess) -> Request {
        let opening = Opening::from_board(&Chessboard::new(Some(&position)));
        Request {
            start: position.clone(),
            plies: Vec::new(),
            color: None,
            move_details: true,
            position,
            opening,
            filter: None,
            max_moves: usize::MAX,
            top_games: 4,
            recent_games: 4,
            history: false,
        }
    }

    /// Parses a FEN, or SAN or UCI moves from the standard start position. Empty `text` is the start position.
    pub fn parse(text: &str) -> Result<Request, Mistake> {
        let mut request = None;
        let position = aixq_grammar::parse_line(text, |previous, legal_move| {
            request.get_or_insert_with(|| Request::new(previous.clone())).play_legal_move(legal_move);
        })?;
        Ok(request.unwrap_or_else(|| Request::new(position)))
    }

    /// Plays `uci_move`. The opening name is retained unless the new position has its own.
    pub fn play_move(&mut self, uci_move: UciMove) -> Result<(), IllegalUciMoveError> {
        uci_move.to_move(&self.position).map(|legal_move| self.play_legal_move(legal_move))
    }

    fn play_legal_move(&mut self, legal_move: Move) {
        let ply = Ply::new(self.position.turn(), legal_move);
        self.position.play_unchecked(legal_move);
        self.plies.push(ply.with_check(self.position.is_check()));
        self.opening = Opening::from_board(&self.to_board()).or(self.opening);
    }

    /// The position before [`plies`](Request::plies), or `None` for the standard start position.
    pub(crate) fn get_custom_start(&self) -> Option<&Chess> {
        Some(&self.start).filter(|&start| *start != Chess::new())
    }

    /// The moves that were played to reach the position.
    pub(crate) fn plies(&self) -> &[Ply] {
        &self.plies
    }

    /// Formats [`plies`](Request::plies) as movetext.
    pub(crate) fn format_line(&self) -> String {
        Chessboard::new(Some(&self.start)).format_line(&self.plies)
    }

    /// The requested position.
    pub fn position(&self) -> &Chess {
        &self.position
    }

    /// The last named opening on the path to the position.
    pub fn opening(&self) -> Option<Opening> {
        self.opening
    }

    pub(crate) fn to_board(&self) -> Chessboard {
        Chessboard::new(Some(&self.position))
    }
}
