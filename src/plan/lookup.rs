//! Derives from a pattern the posting lists and header columns that bound its matching games. A lookup may have false
//! positives, but never false negatives.

use aixq_grammar::Pieces;
use aixq_index_format::ply::ActionKind;
use shakmaty::{Bitboard, Board, CastlingSide, Color, File, Piece, Rank, Role, Square};

use super::{
    Fold, GamePredicate, Interval, MomentFlag, MoveKinds, MovePredicate, NumericExpr, PatternExpr, PieceSquareSum,
    Placement, Predicate, Term,
};
use crate::{
    PositionSet,
    game::Ending,
    segment::{
        facts::{Fact, to_series_fact},
        material::Signature,
    },
};

/// An expression for a superset of the games in which a predicate is true at some moment. See [`Lookup::is_exact`].
#[derive(Debug, PartialEq)]
pub(crate) enum Lookup<'a> {
    /// The union of the posting lists of these facts.
    Facts(Vec<Fact>),
    /// The games with a material signature that satisfies all of the predicates.
    Material(Vec<&'a Predicate>, MaterialDuration),
    Signature(Signature),
    Position(&'a Board),
    /// The games that have one of the positions at some moment.
    PositionSet(&'a PositionSet),
    /// The games that have exactly the pawns of the board at some moment.
    Pawns(Board),
    Header(&'a GamePredicate),
    /// The games of the match list with this fingerprint, and the lookup for a segment that lacks the list.
    MatchList(u64, Box<Lookup<'a>>),
    And(Vec<Lookup<'a>>),
    Or(Vec<Lookup<'a>>),
    Not(Box<Lookup<'a>>),
    /// The operand may have false positives.
    Inexact(Box<Lookup<'a>>),
}

/// The minimum duration for which material predicates must be true.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum MaterialDuration {
    SingleMoment,
    MultipleMoments,
}

/// Reading more posting lists than this for one predicate is never faster than replay.
const MAX_FACT_COUNT: usize = 400;

impl<'a> Lookup<'a> {
    const ALL: Lookup<'a> = Lookup::And(Vec::new());

    /// The lookup for a predicate that the index cannot bound: every game is a candidate.
    fn new_unbounded() -> Lookup<'a> {
        Lookup::ALL.into_inexact()
    }

    fn into_inexact(self) -> Lookup<'a> {
        if matches!(self, Lookup::Inexact(_)) { self } else { Lookup::Inexact(Box::new(self)) }
    }

    fn into_inexact_unless(self, is_exact: bool) -> Lookup<'a> {
        if is_exact { self } else { self.into_inexact() }
    }

    fn from_facts(facts: impl IntoIterator<Item = Fact>) -> Lookup<'a> {
        let facts: Vec<Fact> = facts.into_iter().take(MAX_FACT_COUNT + 1).collect();
        if facts.len() > MAX_FACT_COUNT { Lookup::new_unbounded() } else { Lookup::Facts(facts) }
    }

    /// The intersection of `operands`, flattened so that the planner can order all of their posting lists together.
    fn and(operands: impl IntoIterator<Item = Lookup<'a>>) -> Lookup<'a> {
        let mut flattened = Vec::new();
        let mut is_exact = true;
        for mut operand in operands {
            if let Lookup::Inexact(inner) = operand {
                operand = *inner;
                is_exact = false;
            }
            match operand {
                Lookup::And(nested) => flattened.extend(nested),
                operand => flattened.push(operand),
            }
        }
        flattened.dedup();
        Lookup::And(flattened).into_inexact_unless(is_exact)
    }

    /// Whether the lookup has no false positives.
    pub fn is_exact(&self) -> bool {
        match self {
            Lookup::Inexact(_) | Lookup::Position(_) | Lookup::PositionSet(_) | Lookup::Pawns(_) => false,
            Lookup::And(operands) | Lookup::Or(operands) => operands.iter().all(Lookup::is_exact),
            _ => true,
        }
    }

    pub fn from_pattern(pattern: &'a PatternExpr) -> Lookup<'a> {
        match pattern {
            PatternExpr::Step(predicate, 1) => Lookup::from_predicate(predicate),
            PatternExpr::Step(predicate, _) | PatternExpr::Repeat(predicate, _) => {
                let conjuncts = if let Predicate::And(operands) = predicate {
                    &operands[..]
                } else {
                    std::slice::from_ref(predicate)
                };
                Lookup::from_conjunction(conjuncts, MaterialDuration::MultipleMoments).into_inexact()
            }
            PatternExpr::Sequence(first, rest) => {
                let patterns = std::iter::once(&**first).chain(rest.iter().map(|(_, pattern)| pattern));
                Lookup::and(patterns.map(Lookup::from_pattern)).into_inexact_unless(rest.is_empty())
            }
            PatternExpr::Either(alternatives) => Lookup::Or(alternatives.iter().map(Lookup::from_pattern).collect()),
            PatternExpr::Where(pattern, game_filter) => {
                Lookup::and([Lookup::from_pattern(pattern), Lookup::from_predicate(game_filter)])
            }
            PatternExpr::Materialized(fingerprint, pattern) => {
                Lookup::MatchList(*fingerprint, Box::new(Lookup::from_pattern(pattern)))
            }
        }
    }

    /// The lookup for `predicates` that are all true at the same moment, or at consecutive moments.
    fn from_conjunction(predicates: &'a [Predicate], duration: MaterialDuration) -> Lookup<'a> {
        let (material, non_material): (Vec<_>, Vec<_>) = predicates.iter().partition(|operand| operand.is_material());
        // Two moment-level predicates may be true at different moments of a game, so their intersection is inexact.
        let moment_level_count =
            non_material.iter().filter(|operand| !operand.is_game_level()).count() + material.len().min(1);
        let material_lookup = (!material.is_empty()).then_some(Lookup::Material(material, duration));
        let pawn_lookup = find_exact_pawns(predicates).map(Lookup::Pawns);
        Lookup::and(non_material.into_iter().map(Lookup::from_predicate).chain(material_lookup).chain(pawn_lookup))
            .into_inexact_unless(moment_level_count <= 1)
    }

    /// The games in which `predicate` is true at some moment.
    pub fn from_predicate(predicate: &'a Predicate) -> Lookup<'a> {
        match predicate {
            _ if predicate.is_material() => Lookup::Material(vec![predicate], MaterialDuration::SingleMoment),
            Predicate::Constant(true) | Predicate::Flag(MomentFlag::Start | MomentFlag::End) => Lookup::ALL,
            Predicate::Constant(false) => Lookup::Facts(Vec::new()),
            Predicate::Not(operand) if operand.is_game_level() => match Lookup::from_predicate(operand) {
                lookup if lookup.is_exact() => Lookup::Not(Box::new(lookup)),
                _ => Lookup::new_unbounded(),
            },
            Predicate::And(operands) => Lookup::from_conjunction(operands, MaterialDuration::SingleMoment),
            Predicate::Or(operands) => Lookup::Or(operands.iter().map(Lookup::from_predicate).collect()),
            Predicate::Header(predicate) => Lookup::Header(predicate),
            Predicate::Flag(MomentFlag::Checked) => {
                Lookup::from_move(&MovePredicate { requires_check: true, ..MovePredicate::ANY })
            }
            Predicate::Flag(MomentFlag::Mate) => {
                Lookup::from_facts(Color::ALL.map(|side| Fact::Ending(side, Ending::Mate)))
            }
            Predicate::Flag(MomentFlag::Stalemate) => {
                Lookup::from_facts(Color::ALL.map(|side| Fact::Ending(side, Ending::Stalemate)))
            }
            Predicate::StartsWith(fact) if !fact.is_true_for_standard_start() => {
                Lookup::Not(Box::new(Lookup::from_facts([Fact::StandardStart]))).into_inexact()
            }
            Predicate::SumInRange(sum, range) => Lookup::from_sum(sum, *range.start(), *range.end()),
            // After these two lookups, locating the posting lists of the individual pieces costs more than it saves.
            Predicate::Placement(board, _) => {
                Lookup::and([Lookup::Position(board), Lookup::Signature(Signature::from_board(board))]).into_inexact()
            }
            Predicate::InSet(set) => Lookup::PositionSet(set),
            Predicate::Placements(table) => Lookup::from_predicate(&table.source),
            Predicate::Move(predicate) => Lookup::from_move(predicate),
            Predicate::CastlingRook(from, _) => {
                let side = Color::from_white(from.rank() == Rank::First);
                Lookup::from_facts(CastlingSide::ALL.map(|wing| Fact::Castling(side, wing))).into_inexact()
            }
            Predicate::InInterval(value, interval) => Lookup::from_value(value, *interval).into_inexact(),
            Predicate::Any(_, operand)
            | Predicate::After(operand)
            | Predicate::Before(operand)
            | Predicate::Later(operand)
            | Predicate::Earlier(operand) => Lookup::from_predicate(operand).into_inexact(),
            Predicate::PatternEnd(pattern) | Predicate::Ever(pattern) => Lookup::from_pattern(pattern),
            _ => Lookup::new_unbounded(),
        }
    }

    /// A value is missing unless the game has the clocks and evaluations that it reads. A non-zero aggregate also
    /// requires a moment that passes its filter.
    fn from_value(value: &'a NumericExpr, interval: Interval) -> Lookup<'a> {
        let excludes_zero = value.terms.len() == 1 && !interval.contains(value.constant);
        Lookup::and(value.terms.iter().map(|(_, term)| {
            match term {
                Term::Measure(measure) => measure
                    .get_series_kind()
                    .and_then(to_series_fact)
                    .map_or(Lookup::ALL, |fact| Lookup::from_facts([fact])),
                Term::Abs(operand) => Lookup::from_value(operand, Interval::ALL),
                Term::Aggregate(aggregate)
                    if excludes_zero || matches!(aggregate.fold, Fold::Avg | Fold::Min | Fold::Max) =>
                {
                    Lookup::and([
                        Lookup::from_predicate(&aggregate.has_inputs),
                        Lookup::from_predicate(&aggregate.filter),
                    ])
                }
                Term::Aggregate(aggregate) => Lookup::from_predicate(&aggregate.has_inputs),
                _ => Lookup::ALL,
            }
        }))
    }

    /// A count of pieces on squares reaches `low` only in games in which enough of those squares were ever occupied.
    fn from_sum(sum: &PieceSquareSum, low: i32, high: i32) -> Lookup<'a> {
        let Some(placement) = sum.get_sole_positive_term() else { return Lookup::new_unbounded() };
        let required_count = low - sum.constant;
        let square_count = placement.collect_squares().count() as i32;
        let is_single_term = sum.square_terms.len() == 1 && sum.material == Default::default();
        let lookup = match required_count {
            ..=0 => Lookup::ALL,
            _ if required_count >= square_count => Lookup::require_all_squares(placement),
            _ => Lookup::require_any_square(placement),
        };
        lookup.into_inexact_unless(is_single_term && required_count == 1 && high - sum.constant >= square_count)
    }

    /// The games in which each square of `placement` is occupied by one of its pieces at some moment.
    fn require_all_squares(placement: &Placement) -> Lookup<'a> {
        let squares = placement.collect_squares().into_iter();
        Lookup::and(
            squares.map(|square| Lookup::require_any_square(&(*placement & Placement::from_squares(square.into())))),
        )
    }

    /// The games in which `piece` is on `square` at some moment.
    pub fn from_piece_square(piece: Piece, square: Square) -> Lookup<'a> {
        Lookup::require_any_square(&Placement::from_fn(
            |other| if other == piece { square.into() } else { Bitboard::EMPTY },
        ))
    }

    /// The games in which some square of `placement` is occupied by one of its pieces at some moment.
    fn require_any_square(placement: &Placement) -> Lookup<'a> {
        let piece_squares = placement
            .collect_pieces()
            .iter()
            .flat_map(|piece| placement.get_mask(piece).into_iter().map(move |square| (piece, square)));
        let matches_standard_start = *placement & Placement::from_board(&Board::new()) != Placement::NONE;
        let facts = piece_squares.flat_map(|(piece, square)| {
            enumerate_arrivals(piece, square).map(|(fact, _)| fact).chain([Fact::StartSquare(piece, square)])
        });
        Lookup::from_facts(matches_standard_start.then_some(Fact::StandardStart).into_iter().chain(facts))
    }

    fn from_move(predicate: &MovePredicate) -> Lookup<'a> {
        // No fact records the origin square, the mating move or set membership.
        let can_be_exact = predicate.from == Bitboard::FULL && !predicate.requires_mate && predicate.sets.is_empty();
        let allows_any_destination = predicate.to == Bitboard::FULL && predicate.to_en_passant == Bitboard::FULL;
        let piece_lookup = Lookup::from_facts(collect_piece_facts(predicate));
        if allows_any_destination && predicate.kinds == MoveKinds::ALL && !predicate.requires_mate {
            return piece_lookup.into_inexact_unless(can_be_exact);
        }
        let iter_sides = || Color::ALL.into_iter().filter(|&side| predicate.movers.get_role_mask(side) != 0);
        let ignores_victim_role =
            iter_sides().all(|side| matches!(predicate.victims.get_role_mask(!side) & 0x1f, 0 | 0x1f));
        let destination_lookup = Lookup::from_facts(collect_destination_facts(predicate));
        if ignores_victim_role && !predicate.requires_check {
            return destination_lookup.into_inexact_unless(can_be_exact);
        }
        let mate_lookup = predicate
            .requires_mate
            .then(|| Lookup::from_facts(iter_sides().map(|side| Fact::Ending(!side, Ending::Mate))));
        Lookup::and([destination_lookup, piece_lookup].into_iter().chain(mate_lookup)).into_inexact()
    }
}

/// Returns the pawns, if the conjunction of `predicates` fixes the square of every pawn, as the term `pawns` does.
fn find_exact_pawns(predicates: &[Predicate]) -> Option<Board> {
    predicates.iter().find_map(|predicate| {
        let Predicate::SumInRange(sum, range) = predicate else { return None };
        let required = sum.get_sole_positive_term()?;
        let mut pawns = Board::empty();
        for pawn in Color::ALL.map(Color::pawn) {
            required.get_mask(pawn).into_iter().for_each(|square| pawns.set_piece_at(square, pawn));
        }
        let fixes_count = |pawn| {
            let count = pawns.by_piece(pawn).count() as i32;
            let sum = PieceSquareSum::from_pieces(Pieces::from_piece(pawn));
            predicates.contains(&Predicate::from_sum(sum, count..=count))
        };
        let is_exact = range.start() - sum.constant >= pawns.occupied().count() as i32
            && *required == Placement::from_board(&pawns)
            && Color::ALL.map(Color::pawn).into_iter().all(fixes_count);
        is_exact.then_some(pawns)
    })
}

/// The properties shared by all moves that produce the same destination [`Fact`].
struct Arrival {
    mover: Role,
    special: ActionKind,
    is_capture: bool,
}

/// Enumerates the kinds of move that put `piece` on `to`. Castling counts for both the king and the rook.
fn enumerate_arrivals(piece: Piece, to: Square) -> impl Iterator<Item = (Fact, Arrival)> {
    let Piece { color: side, role } = piece;
    let file = to.file();
    let rank = side.relative_rank(to.rank());
    let plain_moves = [false, true].map(|is_capture| {
        let arrival = Arrival { mover: role, special: ActionKind::Plain, is_capture };
        Some((Fact::Destination { piece, to, capture: is_capture }, arrival))
    });
    let promotions = [false, true].map(|is_capture| {
        let arrival = Arrival { mover: Role::Pawn, special: ActionKind::Promotion(role), is_capture };
        let can_promote = rank == Rank::Eighth && !matches!(role, Role::Pawn | Role::King);
        can_promote.then_some((Fact::Promotion { piece, file, capture: is_capture }, arrival))
    });
    let special_move = match (role, rank, file) {
        (Role::Pawn, Rank::Sixth, _) => Some((
            Fact::EnPassant(side, file),
            Arrival { mover: role, special: ActionKind::EnPassant, is_capture: true },
        )),
        (Role::King, Rank::First, File::C | File::G) | (Role::Rook, Rank::First, File::D | File::F) => {
            let fact = Fact::Castling(side, CastlingSide::from_king_side(file > File::E));
            Some((fact, Arrival { mover: Role::King, special: ActionKind::Castle, is_capture: false }))
        }
        _ => None,
    };
    plain_moves.into_iter().chain(promotions).chain([special_move]).flatten()
}

/// Yields the destination facts that a move matching `predicate` can produce.
fn collect_destination_facts(predicate: &MovePredicate) -> impl Iterator<Item = Fact> {
    let destinations_by_kind = [
        (MoveKinds::PLAIN, Bitboard::FULL),
        (MoveKinds::PROMOTION, Bitboard::BACKRANKS),
        (MoveKinds::CASTLE, Bitboard::BACKRANKS),
    ];
    let reachable = destinations_by_kind
        .iter()
        .filter(|(kinds, _)| predicate.kinds.intersects(*kinds))
        .fold(Bitboard::EMPTY, |union, (_, destinations)| union | *destinations);
    let en_passant_ranks = Bitboard::from(Rank::Third) | Rank::Sixth;
    let squares = (predicate.to & reachable | predicate.to_en_passant & en_passant_ranks).into_iter();
    let pieces = if predicate.kinds.intersects(MoveKinds::PROMOTION) { Pieces::ALL } else { predicate.movers };
    squares.flat_map(move |to| pieces.iter().map(move |piece| (piece, to))).flat_map(move |(piece, to)| {
        enumerate_arrivals(piece, to).filter_map(move |(fact, Arrival { mover, special, is_capture })| {
            let victim_roles = predicate.victims.get_role_mask(!piece.color) & 0x1f;
            let (destinations, victim_roles) = match special {
                ActionKind::EnPassant => (predicate.to_en_passant, victim_roles & 1),
                _ => (predicate.to, victim_roles),
            };
            let is_match = predicate.movers.contains(mover.of(piece.color))
                && predicate.kinds.intersects(MoveKinds::from_special(special))
                && destinations.contains(to)
                && if is_capture { victim_roles != 0 } else { predicate.allows_quiet };
            (is_match && (special != ActionKind::Castle || piece.role == Role::King)).then_some(fact)
        })
    })
}

/// Yields the (piece, victim, check) facts that a move matching `predicate` can produce.
fn collect_piece_facts(predicate: &MovePredicate) -> impl Iterator<Item = Fact> {
    let victims = [None, Some(Role::Pawn), Some(Role::Knight), Some(Role::Bishop), Some(Role::Rook), Some(Role::Queen)];
    let pairs = predicate.movers.iter().flat_map(move |piece| victims.map(|victim| (piece, victim)));
    pairs.filter(|&(piece, victim)| predicate.allows_victim(piece.color, victim)).flat_map(|(piece, victim)| {
        let check_values = [true, false].into_iter().filter(|&check| check || !predicate.requires_check);
        check_values.map(move |check| Fact::Move { piece, victim, check })
    })
}
