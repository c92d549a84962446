//! Compiled predicates on a single move.

use aixq_grammar::{MoveFact, Pieces, Set};
use aixq_index_format::ply::ActionKind;
use shakmaty::{Bitboard, CastlingSide, Color, Rank, Role, Square};

use super::{MoveKinds, MovePredicate, MoveSquare, SquareSetExpr};
use crate::game::Ply;

impl MoveKinds {
    pub const PLAIN: MoveKinds = MoveKinds(1);
    pub const PROMOTION: MoveKinds = MoveKinds(0b1_1110);
    pub const EN_PASSANT: MoveKinds = MoveKinds(1 << 5);
    pub const CASTLE: MoveKinds = MoveKinds(1 << 6);
    pub const ALL: MoveKinds = MoveKinds(0x7f);

    pub const fn from_special(special: ActionKind) -> MoveKinds {
        match special {
            ActionKind::Plain => MoveKinds::PLAIN,
            ActionKind::Promotion(role) => MoveKinds(1 << (role as u8 - 1) & MoveKinds::PROMOTION.0),
            ActionKind::EnPassant => MoveKinds::EN_PASSANT,
            ActionKind::Castle | ActionKind::Castle960 => MoveKinds::CASTLE,
            ActionKind::End(_) | ActionKind::Pad => MoveKinds(0),
        }
    }

    pub fn intersects(self, kinds: MoveKinds) -> bool {
        self.0 & kinds.0 != 0
    }
}

impl MoveSquare {
    pub fn get_square(self, ply: Ply, side: Color) -> Option<Square> {
        match self {
            MoveSquare::From => Some(ply.decode_squares(side).0),
            MoveSquare::To => Some(ply.decode_squares(side).1),
            MoveSquare::Victim => ply.decode_capture(side).map(|(_, square)| square),
        }
    }
}

impl MovePredicate {
    pub const ANY: MovePredicate = MovePredicate {
        movers: Pieces::ALL,
        from: Bitboard::FULL,
        to: Bitboard::FULL,
        to_en_passant: Bitboard::FULL,
        victims: Pieces::ALL,
        allows_quiet: true,
        kinds: MoveKinds::ALL,
        requires_check: false,
        requires_mate: false,
        sets: Vec::new(),
    };

    pub fn new(facts: &[MoveFact], mut lower_set: impl FnMut(&Set) -> SquareSetExpr) -> MovePredicate {
        let from_kinds = |kinds| MovePredicate { kinds, ..MovePredicate::ANY };
        let predicates = facts.iter().map(|fact| match fact {
            MoveFact::By(side) => MovePredicate::from_movers(Pieces::from_color(*side)),
            MoveFact::From(set) => MovePredicate::from_set(MoveSquare::From, lower_set(set)),
            MoveFact::To(set) => MovePredicate::from_set(MoveSquare::To, lower_set(set)),
            MoveFact::Captures(set) => MovePredicate::from_set(MoveSquare::Victim, lower_set(set)),
            MoveFact::Capture(true) => MovePredicate { allows_quiet: false, ..MovePredicate::ANY },
            MoveFact::Capture(false) => MovePredicate { victims: Pieces::NONE, ..MovePredicate::ANY },
            MoveFact::Promotes(roles) => from_kinds(MoveKinds(
                roles.iter().fold(0, |kinds, &role| kinds | MoveKinds::from_special(ActionKind::Promotion(role)).0),
            )),
            MoveFact::Castle(None) => from_kinds(MoveKinds::CASTLE),
            MoveFact::Castle(Some(wing)) => {
                MovePredicate { to: CastlingSide::king_to_file(*wing).into(), ..from_kinds(MoveKinds::CASTLE) }
            }
            MoveFact::NoCastle => from_kinds(MoveKinds(MoveKinds::ALL.0 & !MoveKinds::CASTLE.0)),
            MoveFact::EnPassant => from_kinds(MoveKinds::EN_PASSANT),
            MoveFact::Check => MovePredicate { requires_check: true, ..MovePredicate::ANY },
            MoveFact::Mate => MovePredicate { requires_check: true, requires_mate: true, ..MovePredicate::ANY },
        });
        predicates.fold(MovePredicate::ANY, MovePredicate::and)
    }

    pub fn from_movers(movers: Pieces) -> MovePredicate {
        MovePredicate { movers, ..MovePredicate::ANY }
    }

    pub fn from_squares(movers: Pieces, from: Bitboard, to: Bitboard) -> MovePredicate {
        MovePredicate { movers, from, to, to_en_passant: to, ..MovePredicate::ANY }
    }

    /// Matches the moves that capture one of `victims` on one of `squares`.
    pub fn from_victims(victims: Pieces, squares: Bitboard) -> MovePredicate {
        let en_passant_squares = (squares & Rank::Fifth).shift(8) | (squares & Rank::Fourth).shift(-8);
        let to_en_passant = if squares == Bitboard::FULL { squares } else { en_passant_squares };
        MovePredicate { victims, allows_quiet: false, to: squares, to_en_passant, ..MovePredicate::ANY }
    }

    /// Matches the moves whose `move_square` is in `set`. The set is evaluated on the board only if the piece and
    /// square masks are not exact.
    fn from_set(move_square: MoveSquare, set: SquareSetExpr) -> MovePredicate {
        let superset = set.compute_superset();
        let pieces = superset.collect_pieces();
        let squares = superset.collect_squares();
        let is_cartesian_product = pieces.iter().all(|piece| superset.get_mask(piece) == squares);
        let (mut predicate, is_exact) = match move_square {
            MoveSquare::From => (MovePredicate::from_squares(pieces, squares, Bitboard::FULL), is_cartesian_product),
            MoveSquare::Victim => (MovePredicate::from_victims(pieces, squares), is_cartesian_product),
            MoveSquare::To => (
                MovePredicate::from_squares(Pieces::ALL, Bitboard::FULL, squares),
                is_cartesian_product && pieces == Pieces::ALL && superset.get_empty_mask() == squares,
            ),
        };
        if !(is_exact && matches!(set, SquareSetExpr::Fixed(_))) {
            predicate.sets.push((move_square, set));
        }
        predicate
    }

    pub fn and(mut self, rhs: MovePredicate) -> MovePredicate {
        self.sets.extend(rhs.sets);
        MovePredicate {
            movers: self.movers & rhs.movers,
            from: self.from & rhs.from,
            to: self.to & rhs.to,
            to_en_passant: self.to_en_passant & rhs.to_en_passant,
            victims: self.victims & rhs.victims,
            allows_quiet: self.allows_quiet && rhs.allows_quiet,
            kinds: MoveKinds(self.kinds.0 & rhs.kinds.0),
            requires_check: self.requires_check || rhs.requires_check,
            requires_mate: self.requires_mate || rhs.requires_mate,
            sets: self.sets,
        }
    }

    /// Whether a move by `side` may capture `victim`. `None` denotes a move that captures nothing.
    pub fn allows_victim(&self, side: Color, victim: Option<Role>) -> bool {
        victim.map_or(self.allows_quiet, |role| self.victims.contains(role.of(!side)))
    }

    /// Whether `ply` satisfies all constraints except `requires_check`, `requires_mate` and `sets`.
    #[inline]
    pub fn matches_ply(&self, ply: Ply, side: Color) -> bool {
        let action = ply.decode_action();
        let (from, to) = ply.decode_squares(side);
        let destinations = if action.kind == ActionKind::EnPassant { self.to_en_passant } else { self.to };
        self.kinds.intersects(MoveKinds::from_special(action.kind))
            && self.movers.contains(action.role.of(side))
            && self.from.contains(from)
            && destinations.contains(to)
            && self.allows_victim(side, action.captured)
    }
}
