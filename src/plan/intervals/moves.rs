//! Moves, as the change of square keys from one moment to the next.

use aixq_index_format::IntervalKey;
use shakmaty::{Bitboard, CastlingSide, Color, File, Piece, Rank, Role, Square, attacks};

use super::{
    expr::{IntervalExpr, PlyOffsets},
    sums::PAWN_SQUARES,
};
use crate::plan::{MoveKinds, MovePredicate};

/// With more pairs of a piece and a destination than this, replay is faster than the posting lists.
const MAX_DESTINATION_COUNT: usize = 8;

/// Returns the condition that the move played satisfies `predicate`.
pub(super) fn lower_move<'a>(predicate: &MovePredicate) -> IntervalExpr<'a> {
    let mut alternatives = Vec::new();
    if predicate.kinds.intersects(MoveKinds::CASTLE) && predicate.allows_quiet {
        for side in Color::ALL.into_iter().filter(|side| predicate.movers.contains(side.king())) {
            let from = Square::from_coords(File::E, side.backrank());
            let destinations = CastlingSide::ALL.map(|wing| wing.king_to(side)).into_iter();
            for to in destinations.filter(|&to| predicate.from.contains(from) && predicate.to.contains(to)) {
                let is_on_origin = IntervalExpr::Key(IntervalKey::Square(side.king(), from));
                alternatives.push(IntervalExpr::and([is_on_origin, require_next(side.king(), to)]));
            }
        }
    }
    if predicate.kinds != MoveKinds::CASTLE {
        let destinations = predicate.to | predicate.to_en_passant;
        if predicate.movers.iter().count() * destinations.count() > MAX_DESTINATION_COUNT {
            return IntervalExpr::Unknown;
        }
        for piece in predicate.movers.iter() {
            alternatives.extend(destinations.into_iter().map(|to| lower_arrival(predicate, piece, to)));
        }
    }
    let has_other_constraints = predicate.requires_check || !predicate.sets.is_empty();
    IntervalExpr::and([
        IntervalExpr::or(alternatives),
        if has_other_constraints { IntervalExpr::Unknown } else { IntervalExpr::TRUE },
    ])
}

/// Returns the condition that `piece` is on `square` at the next moment.
fn require_next<'a>(piece: Piece, square: Square) -> IntervalExpr<'a> {
    IntervalExpr::Key(IntervalKey::Square(piece, square)).within(PlyOffsets::from_offset(1))
}

/// Returns the condition that `piece` moves to `to`, other than by castling, within the square, kind and victim
/// constraints of `predicate`.
fn lower_arrival<'a>(predicate: &MovePredicate, piece: Piece, to: Square) -> IntervalExpr<'a> {
    let side = piece.color;
    let rank = side.relative_rank(to.rank());
    if piece.role == Role::Pawn && !PAWN_SQUARES.contains(to) {
        return if rank == Rank::Eighth { IntervalExpr::Unknown } else { IntervalExpr::FALSE };
    }
    let arrives = IntervalExpr::and([require_next(piece, to), !IntervalExpr::Key(IntervalKey::Square(piece, to))]);
    let victim_mask = predicate.victims.get_role_mask(!side) & 0x1f;
    let allows_plain = predicate.kinds.intersects(MoveKinds::PLAIN) && predicate.to.contains(to);
    let allows_all_captures = allows_plain && victim_mask == 0x1f;
    let constraint = match piece.role {
        Role::Pawn => {
            let allows_en_passant =
                predicate.kinds.intersects(MoveKinds::EN_PASSANT) && predicate.to_en_passant.contains(to);
            let capture_constraint = match victim_mask {
                0 => IntervalExpr::FALSE,
                _ if allows_all_captures && (allows_en_passant || rank != Rank::Sixth) => IntervalExpr::TRUE,
                _ => IntervalExpr::Unknown,
            };
            let push_constraint = IntervalExpr::Constant(allows_plain && predicate.allows_quiet);
            constrain_pawn_origin(predicate.from, side, to, [push_constraint, capture_constraint])
        }
        _ if !(allows_all_captures && predicate.allows_quiet && predicate.from == Bitboard::FULL) => {
            IntervalExpr::Unknown
        }
        Role::King if rank == Rank::First && matches!(to.file(), File::C | File::G) => {
            !IntervalExpr::Key(IntervalKey::Square(piece, Square::from_coords(File::E, to.rank())))
        }
        // The piece can also arrive by castling or by a promotion.
        Role::Rook if rank == Rank::First && matches!(to.file(), File::D | File::F) => IntervalExpr::Unknown,
        Role::Knight | Role::Bishop | Role::Rook | Role::Queen if rank == Rank::Eighth => IntervalExpr::Unknown,
        _ => IntervalExpr::TRUE,
    };
    IntervalExpr::and([arrives, constraint])
}

/// Given that a pawn of `side` arrives on `to`, returns the condition that it left one of `allowed_origins`, and that
/// the constraint for a push or for a capture holds.
fn constrain_pawn_origin<'a>(
    allowed_origins: Bitboard,
    side: Color,
    to: Square,
    [push_constraint, capture_constraint]: [IntervalExpr<'a>; 2],
) -> IntervalExpr<'a> {
    let step_back = |squares: Bitboard| squares.shift(side.fold_wb(-8, 8));
    let double_push_origin = step_back(step_back(to.into())) & side.relative_rank(Rank::Second);
    let push_origins = (step_back(to.into()) | double_push_origin) & PAWN_SQUARES;
    let capture_origins = attacks::pawn_attacks(!side, to) & PAWN_SQUARES;
    if push_constraint == capture_constraint && (push_origins | capture_origins).is_subset(allowed_origins) {
        return push_constraint;
    }
    let leaves_any = |origins: Bitboard| {
        IntervalExpr::or((origins & allowed_origins).into_iter().map(|from| {
            let is_on_origin = IntervalExpr::Key(IntervalKey::Square(side.pawn(), from));
            IntervalExpr::and([is_on_origin, !require_next(side.pawn(), from)])
        }))
    };
    IntervalExpr::or([
        IntervalExpr::and([push_constraint, leaves_any(push_origins)]),
        IntervalExpr::and([capture_constraint, leaves_any(capture_origins)]),
    ])
}
