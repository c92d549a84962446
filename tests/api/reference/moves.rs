//! Evaluates move predicates, and tracks individual pieces through a game.

use aixq_grammar::{MoveFact, Pieces};
use shakmaty::{Move, Position, Square};

use super::Replay;

impl Replay {
    /// Returns `(from, to)` for the moving piece, followed by the rook's if `chess_move` is castling.
    pub fn get_displacements(&self, chess_move: Move, ply: usize) -> Vec<(Square, Square)> {
        let side = self.positions[ply].turn();
        match (chess_move, chess_move.castling_side()) {
            (Move::Castle { king, rook }, Some(wing)) => vec![(king, wing.king_to(side)), (rook, wing.rook_to(side))],
            _ => vec![(chess_move.from().unwrap(), chess_move.to())],
        }
    }

    pub(super) fn matches_move(&self, chess_move: Move, facts: &[MoveFact], ply: usize, bindings: &[Square]) -> bool {
        let (from, to) = self.get_displacements(chess_move, ply)[0];
        let get_next_position = || self.positions[ply].clone().play(chess_move).unwrap();
        facts.iter().all(|fact| match fact {
            MoveFact::By(side) => self.positions[ply].turn() == *side,
            MoveFact::From(set) => self.evaluate_set(set, ply, bindings).contains(from),
            MoveFact::To(set) => self.evaluate_set(set, ply, bindings).contains(to),
            MoveFact::Captures(set) => get_capture_square(chess_move)
                .is_some_and(|square| self.evaluate_set(set, ply, bindings).contains(square)),
            MoveFact::Capture(is_capture) => chess_move.is_capture() == *is_capture,
            MoveFact::Promotes(roles) => chess_move.promotion().is_some_and(|role| roles.contains(&role)),
            MoveFact::Castle(wing) => {
                chess_move.is_castle() && wing.is_none_or(|wing| chess_move.castling_side() == Some(wing))
            }
            MoveFact::NoCastle => !chess_move.is_castle(),
            MoveFact::EnPassant => chess_move.is_en_passant(),
            MoveFact::Check => get_next_position().is_check(),
            MoveFact::Mate => get_next_position().is_checkmate(),
        })
    }

    /// Returns the square at `ply` of the piece that started on `origin`, or `None` if it was captured or `origin` was
    /// empty.
    pub(super) fn locate_piece(&self, origin: Square, ply: usize) -> Option<Square> {
        self.positions[0].board().piece_at(origin)?;
        self.moves[..ply].iter().enumerate().try_fold(origin, |square, (move_ply, &chess_move)| {
            let displacement =
                self.get_displacements(chess_move, move_ply).into_iter().find(|&(from, _)| from == square);
            (get_capture_square(chess_move) != Some(square)).then_some(displacement.map_or(square, |(_, to)| to))
        })
    }

    /// Returns the ply and source square of the last move before `end_ply` that put a piece on `square`.
    pub fn find_last_arrival(&self, square: Square, end_ply: usize) -> Option<(usize, Square)> {
        (0..end_ply).rev().find_map(|ply| {
            self.get_displacements(self.moves[ply], ply)
                .into_iter()
                .find(|&(_, to)| to == square)
                .map(|(from, _)| (ply, from))
        })
    }

    pub(super) fn completes_route(&self, pieces: Pieces, squares: &[Square], ply: usize) -> bool {
        let Some(&chess_move) = self.moves.get(ply) else { return false };
        let (from, to) = self.get_displacements(chess_move, ply)[0];
        let find_previous_move = |&(move_ply, from): &(usize, Square)| self.find_last_arrival(from, move_ply);
        let mut piece_moves = std::iter::successors(Some((ply, from)), find_previous_move);
        let is_route_piece =
            |move_ply: usize, from| pieces.contains(self.positions[move_ply].board().piece_at(from).unwrap());
        let mut reversed_squares = squares.iter().rev();
        reversed_squares.next() == Some(&to)
            && reversed_squares.all(|&square| {
                piece_moves.next().is_some_and(|(move_ply, from)| from == square && is_route_piece(move_ply, from))
            })
    }
}

fn get_capture_square(chess_move: Move) -> Option<Square> {
    match chess_move {
        Move::EnPassant { from, to } => Some(Square::from_coords(to.file(), from.rank())),
        _ => chess_move.is_capture().then(|| chess_move.to()),
    }
}
