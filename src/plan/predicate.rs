//! The intermediate representation of a query. Many terms of the language lower to the same kind of predicate.
//!
//! The types are mutually recursive, so they share this file.

use std::{cmp::Ordering, ops::RangeInclusive};

use aixq_grammar::{GameNumber, Measure, NumberHeader, Pieces, Safety};
use shakmaty::{Bitboard, Board, Chess, Color, Position, Role, Square};

use super::{PieceSquareSum, Placement, text::TextTest};
use crate::PositionSet;
use crate::segment::columns::Column;

/// A compiled condition, which is true or false at each moment.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Predicate {
    Constant(bool),
    Not(Box<Self>),
    /// The operands are sorted by ascending cost.
    And(Vec<Self>),
    /// The operands are sorted by ascending cost.
    Or(Vec<Self>),
    Header(GamePredicate),
    Attribute(Box<AttributeTest>),
    Flag(MomentFlag),
    /// The start position of the game has this property.
    StartsWith(StartFact),
    /// The sum is in the range. Implements boards, pawn structures, material and counts of pieces on squares.
    SumInRange(Box<PieceSquareSum>, RangeInclusive<i32>),
    /// The piece placement equals the board. The planner looks up the board, and the evaluator runs the equivalent
    /// inner predicate.
    Placement(Box<Board>, Box<Self>),
    /// One of many alternatives that each require a placement is true.
    Placements(Box<PlacementTable>),
    /// The position is in the set.
    InSet(PositionSet),
    Move(Box<MovePredicate>),
    /// The move castles, and its rook moves from the square to one of the squares in the bitboard.
    CastlingRook(Square, Bitboard),
    Legal(Box<MovePredicate>),
    NotEmpty(SquareSetExpr),
    Any(SquareSetExpr, Box<Self>),
    InInterval(NumericExpr, Interval),
    After(Box<Self>),
    Before(Box<Self>),
    Later(Box<Self>),
    Earlier(Box<Self>),
    /// A match of the pattern ends at this moment.
    PatternEnd(Box<PatternExpr>),
    Ever(Box<PatternExpr>),
}

/// The alternatives of an `or`, indexed by the placement that each requires.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct PlacementTable {
    /// What the alternatives require besides their placement. Most share a few conditions on turn and castling rights.
    pub conditions: Vec<Predicate>,
    /// For each placement, the indices in `conditions` of its alternatives.
    pub conditions_by_board: foldhash::HashMap<Board, Vec<usize>>,
    /// A bit set of hashes of the occupied squares of the placements. Its length is a power of two.
    pub occupancy_filter: Vec<u64>,
    /// The equivalent `Or`, from which the planner derives lookups.
    pub source: Predicate,
}

/// A predicate that reads annotations, or that has a replay of its own.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum AttributeTest {
    Comment(TextTest),
    /// One of the move's NAGs is in the list.
    Nag(Vec<u8>),
    Variation,
    Truncated,
    OpeningName(TextTest),
    /// The phase is the middlegame or the endgame.
    PastOpening,
}

/// A property of a moment that can be read from the ply stream without replay.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum MomentFlag {
    Turn(Color),
    Start,
    End,
    /// The previous move gave check.
    Checked,
    Mate,
    Stalemate,
}

/// A property of a start position that its piece placement does not determine.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum StartFact {
    Check,
    Castling(Square),
    EnPassant(Square),
}

impl StartFact {
    pub fn is_true_for(self, start_position: &Chess) -> bool {
        match self {
            StartFact::Check => start_position.is_check(),
            StartFact::Castling(rook) => start_position.castles().castling_rights().contains(rook),
            StartFact::EnPassant(square) => start_position.legal_ep_square() == Some(square),
        }
    }

    pub fn is_true_for_standard_start(self) -> bool {
        self.is_true_for(&Chess::new())
    }
}

/// A compiled pattern: predicates in temporal order.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum PatternExpr {
    /// The predicate is true at the given number of consecutive moments, which form one step.
    Step(Predicate, u32),
    /// Like `Step`, but each of the moments is a separate step.
    Repeat(Predicate, u32),
    Sequence(Box<Self>, Vec<(Gap, Self)>),
    Either(Vec<Self>),
    /// The pattern, restricted to the games that satisfy a game-level predicate.
    Where(Box<Self>, Predicate),
    /// The pattern, and the fingerprint of the match lists that have its ends.
    Materialized(u64, Box<Self>),
}

impl PatternExpr {
    /// Whether the pattern has only game-level predicates, so that the first match of each game ends at ply 0.
    pub fn ends_at_start(&self) -> bool {
        self.is_single_step(&|predicate, moment_count| moment_count == 1 && predicate.is_game_level())
    }

    /// Whether every alternative is a single step for which `accepts(predicate, moment_count)` is true.
    pub fn is_single_step(&self, accepts: &impl Fn(&Predicate, u32) -> bool) -> bool {
        match self {
            PatternExpr::Step(predicate, moment_count) => accepts(predicate, *moment_count),
            PatternExpr::Repeat(..) | PatternExpr::Sequence(..) => false,
            PatternExpr::Either(alternatives) => alternatives.iter().all(|pattern| pattern.is_single_step(accepts)),
            PatternExpr::Where(pattern, _) | PatternExpr::Materialized(_, pattern) => pattern.is_single_step(accepts),
        }
    }
}

/// Constraints on the moments between two consecutive patterns of a sequence.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Gap {
    /// The maximum distance in plies.
    pub within: Option<u32>,
    /// Must be false at every moment strictly between the two patterns.
    pub without: Option<Predicate>,
}

/// A compiled expression whose value at each moment is a set of squares.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum SquareSetExpr {
    Fixed(Box<Placement>),
    Union(Vec<Self>),
    Intersection(Vec<Self>),
    Except(Box<[Self; 2]>),
    /// The squares of set 0 that attack a square of set 1. `Pieces` is a superset of the pieces in set 0.
    Attacks(Box<[Self; 2]>, Pieces),
    /// The squares of set 0 that are attacked from set 1. `Pieces` is a superset of the pieces in set 1.
    AttackedBy(Box<[Self; 2]>, Pieces),
    /// Like `Attacks`, where the pieces on set 2 block no attack.
    AttacksThrough(Box<[Self; 3]>, Pieces),
    /// Like `AttackedBy`, where the pieces on set 2 block no attack.
    AttackedThrough(Box<[Self; 3]>, Pieces),
    CastlingRights,
    Passed,
    Isolated,
    Doubled,
    Pinned,
    Ray(Vec<Self>),
    Origin(Square),
    Variable(usize),
    /// The given square of the move that is played this many plies later. Unspecified if there is no such square.
    Played(MoveSquare, isize),
    /// Like `Attacks`, with at least 2 or 3 attacked squares. The squares of set 1 must be occupied.
    AttacksAtLeast(Box<[Self; 2]>, Pieces, u8),
    /// Like `AttackedBy`, with at least 2 or 3 attackers.
    AttackedByAtLeast(Box<[Self; 2]>, Pieces, u8),
    /// The given square of the move played. Empty at the last moment.
    MoveSquare(MoveSquare),
    /// The set at the next moment (1) or at the previous one (-1). Empty if the game has no such moment.
    Shifted(Box<Self>, isize),
    Between(Box<[Self; 2]>),
    /// The pieces whose value is `Greater` or `Less` than that of some piece in the set.
    ByValue(Box<Self>, Ordering),
    Safety(Safety),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum GamePredicate {
    /// The value of the column is in one of the ranges.
    Ranges(Column, Vec<RangeInclusive<i64>>),
    /// An index into [`Lowering::text_matchers`](super::Lowering::text_matchers).
    Text(usize),
    /// An arithmetic expression over headers is in the interval.
    Formula(NumericExpr, Interval),
}

/// A conjunction of constraints on a move, one for each field.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct MovePredicate {
    pub movers: Pieces,
    pub from: Bitboard,
    pub to: Bitboard,
    /// Replaces `to` for an en passant capture, whose victim is not on the destination square.
    pub to_en_passant: Bitboard,
    /// The pieces that the move may capture.
    pub victims: Pieces,
    /// Whether a move that captures nothing matches.
    pub allows_quiet: bool,
    pub kinds: MoveKinds,
    pub requires_check: bool,
    pub requires_mate: bool,
    /// Set membership constraints, which can be evaluated only on the board.
    pub sets: Vec<(MoveSquare, SquareSetExpr)>,
}

/// Selects the origin, the destination or the capture square of a move.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum MoveSquare {
    From,
    To,
    Victim,
}

/// A bit set of move kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct MoveKinds(pub u8);

/// A constant plus signed terms. Like every number at run time, its value is in hundredths, or NaN if missing.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct NumericExpr {
    pub constant: f64,
    /// Pairs of a sign (1 or -1) and a term.
    pub terms: Vec<(f64, Term)>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Term {
    PieceSquareSum(Box<PieceSquareSum>),
    Count(SquareSetExpr),
    Abs(NumericExpr),
    Binary(BinaryOperator, Box<[NumericExpr; 2]>),
    Game(GameNumber),
    Measure(Measure),
    /// 0 where this side is to move, and missing elsewhere.
    Turn(Color),
    Header(NumberHeader),
    Aggregate(Box<Aggregate>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum BinaryOperator {
    Multiply,
    Divide,
}

impl BinaryOperator {
    /// Applies the operator to values in hundredths. An infinite result, as of a division by zero, is missing.
    #[inline(always)]
    pub fn apply(self, left: f64, right: f64) -> f64 {
        let result = match self {
            BinaryOperator::Multiply => left * right / 100.0,
            BinaryOperator::Divide => 100.0 * left / right,
        };
        // The addition turns -0 into 0.
        if result.is_finite() { result + 0.0 } else { f64::NAN }
    }
}

/// An aggregate over the moments of a game. Its value is missing if `has_inputs` is false at every moment.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Aggregate {
    pub fold: Fold,
    /// True at the moments that have every clock and evaluation that the aggregate reads.
    pub has_inputs: Predicate,
    /// Selects the moments to aggregate.
    pub filter: Predicate,
    pub value: NumericExpr,
}

/// An aggregate function.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fold {
    Times,
    Longest,
    Sum,
    Avg,
    Min,
    Max,
}

/// The closed interval `low..=high`, or its complement. Neither contains a missing value (NaN).
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Interval {
    pub low: f64,
    pub high: f64,
    /// `false` selects the complement.
    pub inside: bool,
}

impl SquareSetExpr {
    /// Computes a fixed set that is a superset of this set at every moment.
    pub fn compute_superset(&self) -> Placement {
        let sliders = Pieces::from_role(Role::Bishop) | Pieces::from_role(Role::Rook) | Pieces::from_role(Role::Queen);
        match self {
            SquareSetExpr::Fixed(placement) => **placement,
            SquareSetExpr::Union(sets) => {
                sets.iter().fold(Placement::NONE, |union, set| union | set.compute_superset())
            }
            SquareSetExpr::Intersection(sets) => {
                sets.iter().fold(!Placement::NONE, |intersection, set| intersection & set.compute_superset())
            }
            SquareSetExpr::Except(sets)
            | SquareSetExpr::AttackedBy(sets, _)
            | SquareSetExpr::AttackedByAtLeast(sets, ..) => sets[0].compute_superset(),
            SquareSetExpr::Attacks(sets, _) | SquareSetExpr::AttacksAtLeast(sets, ..) => {
                sets[0].compute_superset() & Placement::from_pieces(Pieces::ALL)
            }
            SquareSetExpr::Passed | SquareSetExpr::Isolated | SquareSetExpr::Doubled => {
                Placement::from_pieces(Pieces::from_role(Role::Pawn))
            }
            SquareSetExpr::AttackedThrough(sets, _) => sets[0].compute_superset(),
            SquareSetExpr::AttacksThrough(sets, _) => sets[0].compute_superset() & Placement::from_pieces(Pieces::ALL),
            SquareSetExpr::CastlingRights => {
                Placement::from_pieces(Pieces::from_role(Role::Rook)) & Placement::from_squares(Bitboard::BACKRANKS)
            }
            SquareSetExpr::Pinned => Placement::from_pieces(!Pieces::from_role(Role::King)),
            SquareSetExpr::Ray(sets) => sets[0].compute_superset() & Placement::from_pieces(sliders),
            SquareSetExpr::Origin(_) | SquareSetExpr::ByValue(..) | SquareSetExpr::Safety(_) => {
                Placement::from_pieces(Pieces::ALL)
            }
            SquareSetExpr::Shifted(set, _) => Placement::from_squares(set.compute_superset().collect_squares()),
            SquareSetExpr::MoveSquare(_) | SquareSetExpr::Between(_) => !Placement::NONE,
            SquareSetExpr::Variable(_) | SquareSetExpr::Played(..) => !Placement::NONE,
        }
    }

    /// Whether the set changes only if a pawn moves or is captured.
    pub fn depends_only_on_pawns(&self) -> bool {
        let non_pawns = !Pieces::from_role(Role::Pawn);
        match self {
            SquareSetExpr::Fixed(set) => non_pawns.iter().all(|piece| set.get_mask(piece) == set.get_empty_mask()),
            SquareSetExpr::Passed | SquareSetExpr::Isolated | SquareSetExpr::Doubled => true,
            SquareSetExpr::Union(sets) | SquareSetExpr::Intersection(sets) => {
                sets.iter().all(Self::depends_only_on_pawns)
            }
            SquareSetExpr::Except(sets) => sets.iter().all(Self::depends_only_on_pawns),
            SquareSetExpr::Attacks(sets, pieces) | SquareSetExpr::AttackedBy(sets, pieces) => {
                *pieces & non_pawns == Pieces::NONE && sets.iter().all(Self::depends_only_on_pawns)
            }
            _ => false,
        }
    }

    /// Returns the operands that are non-empty whenever this set is non-empty.
    pub fn get_required_operands(&self) -> &[SquareSetExpr] {
        match self {
            SquareSetExpr::Intersection(sets) | SquareSetExpr::Ray(sets) => sets,
            SquareSetExpr::Attacks(sets, _) | SquareSetExpr::AttackedBy(sets, _) => &sets[..],
            SquareSetExpr::Except(sets) => &sets[..1],
            _ => &[],
        }
    }
}

impl Predicate {
    /// Returns the operands of a conjunction, or else `self`.
    pub fn get_conjuncts(&self) -> &[Predicate] {
        if let Predicate::And(operands) = self { operands } else { std::slice::from_ref(self) }
    }

    /// Whether the predicate has the same value at every moment of a game.
    pub fn is_game_level(&self) -> bool {
        match self {
            Predicate::Constant(_) | Predicate::Header(_) | Predicate::StartsWith(_) | Predicate::Ever(_) => true,
            Predicate::Not(operand) => operand.is_game_level(),
            Predicate::PatternEnd(pattern) => pattern.ends_at_start(),
            Predicate::And(operands) | Predicate::Or(operands) => operands.iter().all(Predicate::is_game_level),
            Predicate::InInterval(value, _) => value.is_game_level(),
            Predicate::Attribute(test) => matches!(**test, AttributeTest::Truncated | AttributeTest::OpeningName(_)),
            _ => false,
        }
    }

    /// Whether the predicate depends only on the material on the board.
    pub fn is_material(&self) -> bool {
        match self {
            Predicate::SumInRange(sum, _) => sum.square_terms.is_empty(),
            Predicate::Not(operand) => operand.is_material(),
            Predicate::And(operands) | Predicate::Or(operands) => operands.iter().all(Predicate::is_material),
            _ => false,
        }
    }

    /// Whether the predicate may read a variable at a moment whose offset in plies is not constant.
    pub fn has_unbounded_offset(&self) -> bool {
        match self {
            Predicate::Later(_) | Predicate::Earlier(_) | Predicate::Ever(_) => true,
            Predicate::Not(operand)
            | Predicate::After(operand)
            | Predicate::Before(operand)
            | Predicate::Any(_, operand) => operand.has_unbounded_offset(),
            Predicate::And(operands) | Predicate::Or(operands) => operands.iter().any(Predicate::has_unbounded_offset),
            Predicate::Placements(table) => table.conditions.iter().any(Predicate::has_unbounded_offset),
            Predicate::InInterval(value, _) => value.has_aggregate(),
            _ => false,
        }
    }
}
