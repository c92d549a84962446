//! Satisfiability of move conditions: whether any piece could make the required move.

use shakmaty::{Bitboard, CastlingSide, Color, File, Piece, Rank, Role, Square};

use super::conflict::ConflictKind;
use super::squares::{PIECES, SquareContents};
use super::states::MomentStates;
use crate::notation::PROMOTIONS;
use crate::{Condition, MoveFact, Pieces};

pub(super) fn check_moves(
    conditions: &[&Condition],
    states: MomentStates,
    board: &SquareContents,
) -> Result<(), ConflictKind> {
    let mut played_move = None;
    for condition in conditions {
        let is_possible = match condition {
            Condition::Move(facts) => {
                played_move.get_or_insert_with(|| MoveConstraints::new(states, board)).apply_facts(facts)
            }
            Condition::Legal(facts) => {
                let turn = states.get_turn().map_or(MomentStates::ALL, MomentStates::from_turn);
                MoveConstraints::new(turn, board).apply_facts(facts)
            }
            Condition::Route(pieces, squares) => {
                squares.windows(2).all(|pair| can_move_between(*pieces, pair[0], pair[1]))
            }
            _ => true,
        };
        if !is_possible {
            return Err(ConflictKind::Move);
        }
    }
    Ok(())
}

/// An over-approximation of the moves that satisfy the facts applied so far.
struct MoveConstraints {
    states: MomentStates,
    empty: Bitboard,
    from: SquareContents,
    to: SquareContents,
    captured: SquareContents,
    promoted: Pieces,
}

impl MoveConstraints {
    fn new(states: MomentStates, board: &SquareContents) -> MoveConstraints {
        MoveConstraints {
            states,
            empty: board.get_squares(None),
            from: *board,
            to: *board,
            captured: *board,
            promoted: Pieces::ALL,
        }
    }

    /// Intersects the constraints with `facts`, and returns whether a move is still possible.
    fn apply_facts(&mut self, facts: &[MoveFact]) -> bool {
        self.states = self.states & MomentStates::compute_move_bounds(facts).upper;
        for fact in facts {
            match fact {
                MoveFact::From(set) => self.from = self.from.intersect(&SquareContents::from_set(set)),
                MoveFact::To(set) => self.to = self.to.intersect(&SquareContents::from_set(set)),
                MoveFact::Captures(set) => self.captured = self.captured.intersect(&SquareContents::from_set(set)),
                MoveFact::Promotes(roles) => {
                    self.promoted = self.promoted & roles.iter().map(|role| role.of(Color::White)).collect()
                }
                _ => {}
            }
        }
        self.promoted != Pieces::NONE
            && PIECES.into_iter().any(|piece| self.from.get_squares(Some(piece)).any() && self.can_move(piece))
    }

    fn can_move(&self, piece: Piece) -> bool {
        let side = piece.color;
        let from = self.from.get_squares(Some(piece));
        let is_allowed = |kind: MomentStates| self.states.intersects(kind & MomentStates::from_turn(side));
        let is_possible = |kind, squares: Bitboard| is_allowed(kind) && squares.any();
        let capture_targets = self
            .to
            .intersect(&self.captured)
            .get_squares_of_any(Pieces::from_color(!side) & !Pieces::from_role(Role::King));
        let empty_targets = self.to.get_squares(None);
        let attacked = compute_attacks(piece, from, self.empty);
        if piece.role != Role::Pawn {
            // In Chess960 the king may castle from any file, onto its own rook's square or without moving.
            let can_castle = |castling_side: CastlingSide| {
                let is_destination_allowed = self.to.get_all_squares().contains(castling_side.king_to(side));
                is_destination_allowed
                    && is_possible(MomentStates::from_castling_side(castling_side), from & side.backrank())
            };
            return is_possible(MomentStates::QUIET, attacked & empty_targets)
                || is_possible(MomentStates::CAPTURE, attacked & capture_targets)
                || piece.role == Role::King && CastlingSide::ALL.into_iter().any(can_castle);
        }
        let pushed = compute_pawn_pushes(side, from, self.empty) & empty_targets;
        let back_ranks = Bitboard::BACKRANKS;
        let en_passant_targets = shift_squares(
            self.captured.get_squares(Some((!side).pawn())) & side.relative_rank(Rank::Fifth),
            0,
            get_pawn_direction(side),
        );
        is_possible(MomentStates::QUIET, pushed & !back_ranks)
            || is_possible(MomentStates::PROMOTION, pushed & back_ranks)
            || is_possible(MomentStates::CAPTURE, attacked & capture_targets & !back_ranks)
            || is_possible(MomentStates::CAPTURE_PROMOTION, attacked & capture_targets & back_ranks)
            || is_possible(MomentStates::EN_PASSANT, attacked & empty_targets & en_passant_targets)
    }
}

/// Whether one of `pieces` could move from `from` to `to`. A pawn may promote along its route, and castling may move a
/// king or rook along its back rank.
fn can_move_between(pieces: Pieces, from: Square, to: Square) -> bool {
    let can_reach = |piece: Piece| compute_attacks(piece, from.into(), Bitboard::FULL).contains(to);
    let is_along_back_rank = |piece: Piece| from.rank() == piece.color.backrank() && to.rank() == from.rank();
    let has_pawn = pieces & Pieces::from_role(Role::Pawn) != Pieces::NONE;
    let may_promote = Bitboard::BACKRANKS.contains(to);
    let can_castle = |piece: Piece| matches!(piece.role, Role::King | Role::Rook) && is_along_back_rank(piece);
    pieces.iter().any(|piece| can_reach(piece) || can_castle(piece))
        || (has_pawn || may_promote) && PROMOTIONS.into_iter().any(|role| can_reach(role.of(Color::White)))
}

const fn get_pawn_direction(side: Color) -> i32 {
    if side.is_white() { 1 } else { -1 }
}

fn shift_squares(mut squares: Bitboard, file_delta: i32, rank_delta: i32) -> Bitboard {
    for _ in 0..file_delta.abs() {
        squares =
            (squares & !Bitboard::from(if file_delta > 0 { File::H } else { File::A })).shift(file_delta.signum());
    }
    squares.shift(8 * rank_delta)
}

fn compute_pawn_pushes(side: Color, from: Bitboard, empty: Bitboard) -> Bitboard {
    let single_pushes = shift_squares(from, 0, get_pawn_direction(side));
    single_pushes | shift_squares(single_pushes & empty & side.relative_rank(Rank::Third), 0, get_pawn_direction(side))
}

/// Returns the squares that `piece` attacks from any square in `from`. Shifts process the whole set at once and need no
/// lookup table.
fn compute_attacks(piece: Piece, from: Bitboard, empty: Bitboard) -> Bitboard {
    const RAY_DIRECTIONS: [(i32, i32); 8] = [(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)];
    const KNIGHT_OFFSETS: [(i32, i32); 8] = [(1, 2), (2, 1), (2, -1), (1, -2), (-1, -2), (-2, -1), (-2, 1), (-1, 2)];
    let (directions, max_step_count): (&[_], _) = match piece.role {
        Role::Pawn => (&[(1, get_pawn_direction(piece.color)), (-1, get_pawn_direction(piece.color))], 1),
        Role::Knight => (&KNIGHT_OFFSETS, 1),
        Role::Bishop => (&RAY_DIRECTIONS[4..], 7),
        Role::Rook => (&RAY_DIRECTIONS[..4], 7),
        Role::Queen => (&RAY_DIRECTIONS, 7),
        Role::King => (&RAY_DIRECTIONS, 1),
    };
    let fill_direction = |&(file_delta, rank_delta): &(i32, i32)| {
        (0..max_step_count)
            .fold(Bitboard::EMPTY, |reached, _| shift_squares(from | reached & empty, file_delta, rank_delta))
    };
    directions.iter().map(fill_direction).fold(Bitboard::EMPTY, |union, squares| union | squares)
}
