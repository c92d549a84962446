//! The abstract domain for the side to move, the check status and the kind of move played.

use std::ops::{BitAnd, BitOr, Not};

use shakmaty::{CastlingSide, Color};

use super::conflict::ConflictKind;
use super::squares::SquareContents;
use crate::notation::PROMOTIONS;
use crate::{Condition, MoveFact, Pieces};

/// A bit set of the possible states of a moment. Each side to move has 64 bits, of which the upper 32 are for being in
/// check. Within 32 bits, each kind of move has three (no check, check, mate), and two more mean that no move is
/// played.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct MomentStates(u128);

impl MomentStates {
    pub const QUIET: MomentStates = MomentStates::from_move_kind(0);
    pub const CAPTURE: MomentStates = MomentStates::from_move_kind(1);
    pub const EN_PASSANT: MomentStates = MomentStates::from_move_kind(2);
    pub const PROMOTION: MomentStates = MomentStates::from_move_kind(3);
    pub const CAPTURE_PROMOTION: MomentStates = MomentStates::from_move_kind(4);
    const KINGSIDE_CASTLING: MomentStates = MomentStates(MomentStates::from_move_kind(5).0 & !MomentStates::CHECK.0);
    const QUEENSIDE_CASTLING: MomentStates = MomentStates(MomentStates::from_move_kind(6).0 & !MomentStates::CHECK.0);
    /// The game ends although a legal move exists.
    const ENDS_WITH_LEGAL_MOVE: MomentStates = MomentStates::from_action_bits(1 << 21);
    const NO_LEGAL_MOVE: MomentStates = MomentStates::from_action_bits(1 << 22);

    const CHECK: MomentStates = MomentStates(0xffff_ffff_0000_0000_ffff_ffff_0000_0000);
    const MOVE: MomentStates = MomentStates(
        MomentStates::from_action_bits(0o77777).0
            | MomentStates::KINGSIDE_CASTLING.0
            | MomentStates::QUEENSIDE_CASTLING.0,
    );
    const GIVES_NO_CHECK: MomentStates = MomentStates::from_action_bits(0o1111111);
    const GIVES_PLAIN_CHECK: MomentStates = MomentStates::from_action_bits(0o2222222);
    const GIVES_MATE: MomentStates = MomentStates::from_action_bits(0o4444444);
    pub const ALL: MomentStates =
        MomentStates(MomentStates::MOVE.0 | MomentStates::ENDS_WITH_LEGAL_MOVE.0 | MomentStates::NO_LEGAL_MOVE.0);
    const NONE: MomentStates = MomentStates(0);

    /// Replicates the action `bits` for both sides to move, in check and not in check.
    const fn from_action_bits(bits: u128) -> MomentStates {
        MomentStates(bits * 0x1_0000_0001_0000_0001_0000_0001)
    }

    const fn from_move_kind(kind: u32) -> MomentStates {
        MomentStates::from_action_bits(0o7 << (3 * kind))
    }

    pub fn from_castling_side(castling_side: CastlingSide) -> MomentStates {
        if castling_side.is_king_side() { MomentStates::KINGSIDE_CASTLING } else { MomentStates::QUEENSIDE_CASTLING }
    }

    pub fn from_turn(turn: Color) -> MomentStates {
        MomentStates(u128::from(u64::MAX) << (64 * turn as u32)) & MomentStates::ALL
    }

    /// The states in which the side of one of `pieces` is to move.
    fn from_movers(pieces: Pieces) -> MomentStates {
        let sides = Color::ALL.into_iter().filter(|&side| pieces.get_role_mask(side) != 0);
        sides.map(MomentStates::from_turn).fold(MomentStates::NONE, BitOr::bitor)
    }

    pub fn is_empty(self) -> bool {
        self == MomentStates::NONE
    }

    pub fn intersects(self, rhs: MomentStates) -> bool {
        !(self & rhs).is_empty()
    }

    /// Whether no state in the set has a move.
    pub fn is_terminal(self) -> bool {
        !self.intersects(MomentStates::MOVE)
    }

    /// Returns the side to move, if it is the same in all states.
    pub fn get_turn(self) -> Option<Color> {
        Color::ALL.into_iter().find(|&turn| !self.is_empty() && !self.intersects(MomentStates::from_turn(!turn)))
    }

    /// Iterates over pairs of a class of moves and the states that follow it.
    fn iter_transitions() -> impl Iterator<Item = (MomentStates, MomentStates)> {
        let effects = [
            (MomentStates::GIVES_NO_CHECK, !MomentStates::CHECK),
            (MomentStates::GIVES_PLAIN_CHECK, MomentStates::CHECK & !MomentStates::NO_LEGAL_MOVE),
            (MomentStates::GIVES_MATE, MomentStates::CHECK & MomentStates::NO_LEGAL_MOVE),
        ];
        Color::ALL.into_iter().flat_map(move |turn| {
            effects.map(|(from, to)| (from & MomentStates::from_turn(turn), to & MomentStates::from_turn(!turn)))
        })
    }

    pub fn get_successors(self) -> MomentStates {
        MomentStates::iter_transitions()
            .filter(|&(from, _)| self.intersects(from))
            .fold(MomentStates::NONE, |union, (_, to)| union | to)
    }

    fn get_predecessors(self) -> MomentStates {
        MomentStates::iter_transitions()
            .filter(|&(_, to)| self.intersects(to))
            .fold(MomentStates::NONE, |union, (from, _)| union | from)
    }

    /// Over-approximates the states in which `condition` is true.
    pub fn from_condition(condition: &Condition) -> MomentStates {
        MomentStates::compute_bounds(condition).upper
    }

    /// Intersects the states of all `conditions`. A condition that is unsatisfiable by itself is skipped; the recursive
    /// check of its operands reports it.
    pub fn intersect_conditions(conditions: &[&Condition]) -> Result<MomentStates, ConflictKind> {
        let iter_state_sets = || {
            conditions
                .iter()
                .map(|condition| MomentStates::from_condition(condition))
                .filter(|states| !states.is_empty())
        };
        let intersection = iter_state_sets().fold(MomentStates::ALL, BitAnd::bitand);
        if !intersection.is_empty() {
            Ok(intersection)
        } else if Color::ALL.into_iter().all(|turn| iter_state_sets().any(|states| states.get_turn() == Some(turn))) {
            Err(ConflictKind::SideToMove)
        } else if iter_state_sets().any(MomentStates::is_terminal)
            && iter_state_sets().any(|states| !states.intersects(!MomentStates::MOVE))
        {
            Err(ConflictKind::NoMove)
        } else {
            Err(ConflictKind::MomentState)
        }
    }

    fn compute_bounds(condition: &Condition) -> Bounds {
        let always = Bounds::from_exact(MomentStates::ALL);
        let mate = MomentStates::NO_LEGAL_MOVE & MomentStates::CHECK;
        match condition {
            Condition::Turn(turn) => Bounds::from_exact(MomentStates::from_turn(*turn)),
            Condition::Check => Bounds::from_exact(MomentStates::CHECK),
            Condition::Mate => Bounds::from_exact(mate),
            Condition::Stalemate => Bounds::from_exact(MomentStates::NO_LEGAL_MOVE & !mate),
            Condition::End => Bounds::from_exact(!MomentStates::MOVE),
            Condition::Not(inner) => MomentStates::compute_bounds(inner).negate(),
            Condition::And(operands) => {
                operands.iter().map(MomentStates::compute_bounds).fold(always, Bounds::intersect)
            }
            Condition::Or(operands) => operands
                .iter()
                .map(|operand| MomentStates::compute_bounds(operand).negate())
                .fold(always, Bounds::intersect)
                .negate(),
            Condition::Move(facts) => MomentStates::compute_move_bounds(facts),
            _ => Bounds::from_upper(match condition {
                Condition::Position(position) => position.turn.map_or(MomentStates::ALL, MomentStates::from_turn),
                Condition::Legal(facts) => MomentStates::compute_move_bounds(facts).upper.with_any_action(),
                Condition::Route(pieces, _) => MomentStates::MOVE & MomentStates::from_movers(*pieces),
                Condition::After(inner) => MomentStates::from_condition(inner).get_predecessors(),
                Condition::Before(inner) => MomentStates::from_condition(inner).get_successors(),
                Condition::Later(_) => MomentStates::MOVE,
                Condition::Compare(left, _, right) if left.reads_move() || right.reads_move() => MomentStates::MOVE,
                _ => MomentStates::ALL,
            }),
        }
    }

    /// Keeps the side to move and the check status, and allows any action of a position that has a legal move.
    fn with_any_action(self) -> MomentStates {
        let positions = (0..4).map(|quarter| MomentStates(u128::from(u32::MAX) << (32 * quarter)));
        positions.filter(|&position| self.intersects(position)).fold(MomentStates::NONE, BitOr::bitor)
            & !MomentStates::NO_LEGAL_MOVE
    }

    pub fn compute_move_bounds(facts: &[MoveFact]) -> Bounds {
        let captures = MomentStates::CAPTURE | MomentStates::EN_PASSANT | MomentStates::CAPTURE_PROMOTION;
        let promotions = MomentStates::PROMOTION | MomentStates::CAPTURE_PROMOTION;
        let castles = MomentStates::KINGSIDE_CASTLING | MomentStates::QUEENSIDE_CASTLING;
        let bounds = facts.iter().map(|fact| match fact {
            MoveFact::By(side) => Bounds::from_exact(MomentStates::from_turn(*side)),
            MoveFact::From(set) => {
                Bounds::from_upper(MomentStates::from_movers(SquareContents::from_set(set).get_pieces()))
            }
            MoveFact::To(_) => Bounds::from_upper(MomentStates::ALL),
            MoveFact::Captures(set) => Bounds::from_upper(
                captures & MomentStates::from_movers(SquareContents::from_set(set).get_pieces().swap_colors()),
            ),
            MoveFact::Capture(is_capture) => Bounds::from_exact(if *is_capture { captures } else { !captures }),
            MoveFact::Promotes(roles) if roles.len() == PROMOTIONS.len() => Bounds::from_exact(promotions),
            MoveFact::Promotes(_) => Bounds::from_upper(promotions),
            MoveFact::Castle(castling_side) => {
                Bounds::from_exact(castling_side.map_or(castles, MomentStates::from_castling_side))
            }
            MoveFact::NoCastle => Bounds::from_exact(!castles),
            MoveFact::EnPassant => Bounds::from_exact(MomentStates::EN_PASSANT),
            MoveFact::Check => Bounds::from_exact(!MomentStates::GIVES_NO_CHECK),
            MoveFact::Mate => Bounds::from_exact(MomentStates::GIVES_MATE),
        });
        bounds.fold(Bounds::from_exact(MomentStates::MOVE), Bounds::intersect)
    }
}

/// The states in which a condition may be true (upper bound) and must be true (lower bound). Negation complements and
/// swaps the bounds, so both are needed.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub upper: MomentStates,
    lower: MomentStates,
}

impl Bounds {
    fn from_exact(states: MomentStates) -> Bounds {
        Bounds { upper: states & MomentStates::ALL, lower: states & MomentStates::ALL }
    }

    fn from_upper(upper: MomentStates) -> Bounds {
        Bounds { upper, lower: MomentStates::NONE }
    }

    fn negate(self) -> Bounds {
        Bounds { upper: !self.lower, lower: !self.upper }
    }

    fn intersect(self, rhs: Bounds) -> Bounds {
        Bounds { upper: self.upper & rhs.upper, lower: self.lower & rhs.lower }
    }
}

impl BitAnd for MomentStates {
    type Output = MomentStates;
    fn bitand(self, rhs: MomentStates) -> MomentStates {
        MomentStates(self.0 & rhs.0)
    }
}

impl BitOr for MomentStates {
    type Output = MomentStates;
    fn bitor(self, rhs: MomentStates) -> MomentStates {
        MomentStates(self.0 | rhs.0)
    }
}

impl Not for MomentStates {
    type Output = MomentStates;
    fn not(self) -> MomentStates {
        MomentStates(!self.0 & MomentStates::ALL.0)
    }
}
