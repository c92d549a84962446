//! Early termination: conditions after which a game can no longer match, so that its remaining plies are skipped.

use aixq_grammar::Measure;
use shakmaty::{Bitboard, Color, Rank};

use super::{Interval, MomentFlag, NumericExpr, PatternExpr, Placement, Predicate, Term};

/// A monotonic necessary condition: it is true wherever a match ends, and once false it stays false for that game.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ScanCutoff {
    /// The initial pawn squares that must still be occupied by their pawns.
    pub home_pawns: Bitboard,
    /// The maximum number of plies played.
    pub max_ply_count: u32,
}

impl ScanCutoff {
    pub const NONE: ScanCutoff = ScanCutoff { home_pawns: Bitboard::EMPTY, max_ply_count: u32::MAX };
    pub const START: ScanCutoff = ScanCutoff { max_ply_count: 0, ..ScanCutoff::NONE };

    fn and(self, rhs: ScanCutoff) -> ScanCutoff {
        ScanCutoff {
            home_pawns: self.home_pawns | rhs.home_pawns,
            max_ply_count: self.max_ply_count.min(rhs.max_ply_count),
        }
    }

    fn or(self, rhs: ScanCutoff) -> ScanCutoff {
        ScanCutoff {
            home_pawns: self.home_pawns & rhs.home_pawns,
            max_ply_count: self.max_ply_count.max(rhs.max_ply_count),
        }
    }
}

impl PatternExpr {
    pub fn compute_cutoff(&self) -> ScanCutoff {
        match self {
            PatternExpr::Step(predicate, _) | PatternExpr::Repeat(predicate, _) => predicate.compute_cutoff(),
            PatternExpr::Sequence(first, rest) => rest.last().map_or(&**first, |(_, last)| last).compute_cutoff(),
            PatternExpr::Either(alternatives) => {
                alternatives.iter().map(PatternExpr::compute_cutoff).reduce(ScanCutoff::or).unwrap_or(ScanCutoff::NONE)
            }
            PatternExpr::Where(pattern, _) | PatternExpr::Materialized(_, pattern) => pattern.compute_cutoff(),
        }
    }
}

impl Predicate {
    fn compute_cutoff(&self) -> ScanCutoff {
        match self {
            Predicate::And(operands) => {
                operands.iter().map(Predicate::compute_cutoff).fold(ScanCutoff::NONE, ScanCutoff::and)
            }
            Predicate::Or(operands) => {
                operands.iter().map(Predicate::compute_cutoff).reduce(ScanCutoff::or).unwrap_or(ScanCutoff::NONE)
            }
            Predicate::Placement(_, predicate) => predicate.compute_cutoff(),
            Predicate::Placements(table) => table.source.compute_cutoff(),
            Predicate::Flag(MomentFlag::Start) => ScanCutoff::START,
            Predicate::InInterval(NumericExpr { constant: 0.0, terms }, Interval { high, inside: true, .. }) => {
                match terms[..] {
                    [(1.0, Term::Measure(Measure::Ply))] => {
                        ScanCutoff { max_ply_count: (high / 100.0) as u32, ..ScanCutoff::NONE }
                    }
                    // No game starts before move 1, so the ply is at most twice the move number.
                    [(1.0, Term::Measure(Measure::MoveNumber))] => {
                        ScanCutoff { max_ply_count: (high / 50.0) as u32, ..ScanCutoff::NONE }
                    }
                    _ => ScanCutoff::NONE,
                }
            }
            Predicate::SumInRange(sum, range) => match sum.get_sole_positive_term() {
                Some(required) if range.start() - sum.constant >= required.collect_squares().count() as i32 => {
                    let initial_pawns =
                        Placement::from_fn(|piece| match Color::ALL.into_iter().find(|side| side.pawn() == piece) {
                            Some(side) => side.relative_rank(Rank::Second).into(),
                            None => Bitboard::EMPTY,
                        });
                    let home_pawns = required.collect_squares() & !(*required & !initial_pawns).collect_squares();
                    ScanCutoff { home_pawns, ..ScanCutoff::NONE }
                }
                _ => ScanCutoff::NONE,
            },
            _ => ScanCutoff::NONE,
        }
    }
}
