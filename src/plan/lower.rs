//! Lowers the syntax tree to predicates, patterns and expressions.

use std::{ops::RangeInclusive, sync::Arc};

use std::collections::BTreeMap;

use aixq_grammar::{
    self as ast, AttributePredicate, Condition, CountRange, HeaderPredicate, Input, Material, Measure, Number, Pattern,
    Phase, Pieces, SeriesKind, Set, TextField, TextHeader,
};
use shakmaty::{Bitboard, Board, Color, Position, Rank, Role, Setup, Square};
use shakmaty_syzygy::Metric;

use super::{
    Aggregate, AttributeTest, BinaryOperator, Fold, GamePredicate, Gap, Interval, MomentFlag, MovePredicate,
    NumericExpr, PatternExpr, PieceSquareSum, Placement, Predicate, SquareSetExpr, StartFact, Term,
    budget::{CompileBudget, NODE_BYTES, estimate_compiled_bytes},
    piece_square_sum::PIECE_POINTS,
    player_scope::PlayerScope,
    sets::lower_set,
    text::{TextMatcher, TextTest},
};
use crate::{
    Error, Index, Options, PositionSet, Result,
    materialized::MaterializedPattern,
    segment::columns::{Column, encode_result, encode_speed},
    source::{Field, ReadOptions},
};

/// The endgame starts with at most this many knights, bishops, rooks and queens on the board.
const MAX_ENDGAME_PIECE_COUNT: i32 = 6;

/// Compiles the query and the keys of one search, and records which data they read.
pub(crate) struct Lowering {
    /// All text predicates of the search, so that each is evaluated once per segment.
    pub text_matchers: Vec<TextMatcher>,
    /// The fields that an unindexed search must read from its input.
    pub read_options: ReadOptions,
    /// Whether a value at some moment depends on plies after the one played at that moment.
    pub needs_lookahead: bool,
    /// The sets that `position in NAME` can name.
    pub position_sets: BTreeMap<String, PositionSet>,
    /// Whether a value depends on the previous games of the chosen player.
    pub reads_player_history: bool,
    pub player_scope: PlayerScope,
    /// The number of lowered terms that depend on the side of the chosen player.
    pub(super) player_side_read_count: usize,
    /// Whether a value depends on the ID of a game.
    pub reads_game_id: bool,
    pub(super) reads_tablebase: bool,
    /// The patterns whose matches the index stores.
    pub(super) materialized_patterns: Arc<[MaterializedPattern]>,
    pub(super) budget: CompileBudget,
}

impl Lowering {
    pub fn new(index: &Index, options: &Options) -> Lowering {
        let read_options = ReadOptions { headers: Some(Vec::new()), clocks: false, evaluations: false, strict: false };
        Lowering {
            text_matchers: Vec::new(),
            read_options,
            needs_lookahead: false,
            reads_game_id: false,
            reads_tablebase: false,
            materialized_patterns: index.get_materialized_patterns(),
            reads_player_history: false,
            player_scope: PlayerScope::NO_PLAYER,
            player_side_read_count: 0,
            position_sets: BTreeMap::new(),
            budget: CompileBudget::new(options),
        }
    }

    /// Fails if compiling was interrupted or exceeded its size limit. The results so far are then incomplete.
    pub fn check_budget(&mut self) -> Result<()> {
        self.budget.take_error()
    }

    /// Whether a value depends on data that neither the index nor the compiled form has.
    pub fn reads_external_data(&self) -> bool {
        self.reads_player_history || self.reads_tablebase || !self.position_sets.is_empty()
    }

    /// Adds `field` to `read_options`.
    pub fn require_field(&mut self, field: Field) {
        if let Some(fields) = self.read_options.headers.as_mut().filter(|fields| !fields.contains(&field)) {
            fields.push(field);
        }
    }

    fn require_measure(&mut self, measure: Measure) {
        match measure {
            // Only a Lichess game can lose its increment by berserk.
            Measure::Spent => self.require_field(Field::Text(TextHeader::LichessId)),
            Measure::Wdl => self.require_tablebase(Metric::Wdl),
            Measure::Dtz => self.require_tablebase(Metric::Dtz),
            _ => {}
        }
        for input in measure.get_properties().inputs {
            match *input {
                Input::Series(SeriesKind::Clocks) => self.read_options.clocks = true,
                Input::Series(SeriesKind::Evaluations) => self.read_options.evaluations = true,
                Input::Header(header) => self.require_field(Field::Number(header)),
                Input::Series(SeriesKind::BestMoves) | Input::Move => {}
            }
        }
    }

    /// Lowers `pattern`. Its steps match only at moments at which none of `required_measures` is missing.
    pub fn lower_pattern(&mut self, pattern: &Pattern, required_measures: &[Measure]) -> PatternExpr {
        if required_measures.is_empty()
            && let Some(expr) = self.lower_materialized_pattern(pattern)
        {
            return expr;
        }
        match pattern {
            Pattern::Step(condition, moment_count) => {
                let presence = self.match_present_measures(required_measures);
                PatternExpr::Step(Predicate::and([presence, self.lower_condition(condition)]), *moment_count)
            }
            Pattern::Sequence(first, rest) => {
                let first = self.lower_pattern(first, required_measures);
                let rest = rest.iter().map(|(gap, pattern)| {
                    let without = gap.without.as_ref().map(|condition| self.lower_condition(condition));
                    (Gap { within: gap.within, without }, self.lower_pattern(pattern, required_measures))
                });
                PatternExpr::from_sequence(first, rest)
            }
            Pattern::Either(alternatives) => self.lower_alternatives(alternatives, required_measures),
            Pattern::FlipColor(alternatives) => self.lower_alternatives(&alternatives[..], required_measures),
            Pattern::Where(pattern, game_filter) => PatternExpr::Where(
                Box::new(self.lower_pattern(pattern, required_measures)),
                self.lower_condition(game_filter),
            ),
        }
    }

    fn lower_alternatives(&mut self, patterns: &[Pattern], required_measures: &[Measure]) -> PatternExpr {
        PatternExpr::Either(patterns.iter().map(|pattern| self.lower_pattern(pattern, required_measures)).collect())
    }

    fn lower_conditions(&mut self, conditions: &[Condition]) -> Vec<Predicate> {
        conditions.iter().map(|condition| self.lower_condition(condition)).collect()
    }

    fn lower_operand(&mut self, condition: &Condition) -> Box<Predicate> {
        Box::new(self.lower_condition(condition))
    }

    pub fn lower_condition(&mut self, condition: &Condition) -> Predicate {
        if !self.budget.try_reserve(estimate_compiled_bytes(condition)) {
            return Predicate::Constant(false);
        }
        let predicate = self.lower_materialized_condition(condition).unwrap_or_else(|| self.build_predicate(condition));
        self.needs_lookahead |= matches!(predicate, Predicate::After(_) | Predicate::Later(_) | Predicate::Ever(_))
            || matches!(condition, Condition::Never(..));
        predicate
    }

    fn build_predicate(&mut self, condition: &Condition) -> Predicate {
        match condition {
            Condition::Not(operand) => !self.lower_condition(operand),
            Condition::And(operands) => Predicate::and(self.lower_conditions(operands)),
            Condition::Or(operands) => Predicate::or(self.lower_conditions(operands)),
            Condition::Any(set, body) => Predicate::from_any(self.lower_set(set), self.lower_condition(body)),
            Condition::Compare(left, comparison, right) => {
                let difference = self.lower_number(left).add_expr(self.lower_number(right).negate());
                self.restrict_to_tablebase(difference, |difference| difference.compare_with_zero(*comparison))
            }
            Condition::Has(number) => {
                let value = self.lower_number(number);
                self.restrict_to_tablebase(value, |value| value.into_predicate(Interval::ALL))
            }
            Condition::Header(condition) => Predicate::Header(self.lower_header(condition)),
            Condition::Attribute(predicate) => self.lower_attribute(predicate),
            Condition::After(operand) => Predicate::After(self.lower_adjacent(operand)),
            Condition::Before(operand) => Predicate::Before(self.lower_adjacent(operand)),
            Condition::Later(operand) => Predicate::Later(self.lower_operand(operand)),
            Condition::Earlier(operand) => Predicate::Earlier(self.lower_operand(operand)),
            Condition::Ever(pattern) => build_ever(self.lower_pattern(pattern, &[])),
            Condition::Never(pattern, required_measures) => self.lower_never(pattern, required_measures),
            Condition::Constant(value) => Predicate::Constant(*value),
            Condition::InSet(name, reflections) => self.lower_set_membership(name, *reflections),
            Condition::Position(position) => lower_position(position),
            Condition::Board(board) if board.occupied().count() >= 32 => match_exact_board(board),
            Condition::Board(board) => match_all_squares(Placement::from_board(board)),
            Condition::Pawns { white, black } => lower_pawns(*white, *black),
            Condition::Material(material) => lower_material(material),
            Condition::Imbalance(imbalance) => lower_imbalance(imbalance),
            Condition::Turn(side) => Predicate::Flag(MomentFlag::Turn(*side)),
            Condition::PlayerSide(side) => Predicate::Constant(self.read_player_side() == *side),
            Condition::Check => {
                Predicate::or([Predicate::Flag(MomentFlag::Checked), match_start_fact(StartFact::Check)])
            }
            Condition::Mate => Predicate::Flag(MomentFlag::Mate),
            Condition::Stalemate => Predicate::Flag(MomentFlag::Stalemate),
            Condition::Start => Predicate::Flag(MomentFlag::Start),
            Condition::End => Predicate::Flag(MomentFlag::End),
            Condition::NotEmpty(set) => self.lower_set(set).into_non_empty_predicate(),
            Condition::Move(facts) => MovePredicate::new(facts, |set| self.lower_set(set)).into(),
            Condition::Legal(facts) => Predicate::Legal(Box::new(MovePredicate::new(facts, |set| self.lower_set(set)))),
            Condition::Route(pieces, squares) => lower_route(*pieces, squares),
        }
    }

    fn lower_set_membership(&mut self, name: &str, reflections: ast::Reflections) -> Predicate {
        let Some(set) = self.position_sets.get(name) else {
            let message = format!("the position set {name:?} is not bound; bind it with `positions`");
            self.budget.fail(Error::InvalidParameter { parameter: "positions", message });
            return Predicate::Constant(false);
        };
        if set.is_empty() { Predicate::Constant(false) } else { Predicate::InSet(set.to_reflected(reflections)) }
    }

    fn lower_never(&mut self, pattern: &Pattern, required_measures: &[Measure]) -> Predicate {
        let is_described = self.match_described_moments(pattern.describes_mover());
        let has_inputs = Predicate::and([is_described.clone(), self.match_present_measures(required_measures)]);
        // The steps of a sequence may be moves of either side.
        let pattern = match self.lower_pattern(pattern, required_measures) {
            PatternExpr::Step(step, moment_count) => {
                PatternExpr::Step(Predicate::and([is_described, step]), moment_count)
            }
            pattern => pattern,
        };
        Predicate::and([build_ever(PatternExpr::Step(has_inputs, 1)), !build_ever(pattern)])
    }

    fn lower_attribute(&mut self, predicate: &AttributePredicate) -> Predicate {
        let test = match predicate {
            AttributePredicate::Phase(phases) => return Predicate::or(phases.iter().copied().map(match_phase)),
            AttributePredicate::OpeningName(condition) => AttributeTest::OpeningName(TextTest::new(condition)),
            AttributePredicate::Comment(condition) => AttributeTest::Comment(TextTest::new(condition)),
            AttributePredicate::Nag(codes) => AttributeTest::Nag(codes.clone()),
            AttributePredicate::Variation => AttributeTest::Variation,
            AttributePredicate::Truncated => AttributeTest::Truncated,
        };
        Predicate::Attribute(Box::new(test))
    }

    fn lower_header(&mut self, condition: &HeaderPredicate) -> GamePredicate {
        self.require_field(match condition {
            HeaderPredicate::Text(TextField::Header(header), _) => Field::Text(*header),
            HeaderPredicate::Text(TextField::Tag(_), _) => Field::Tags,
            HeaderPredicate::Result(_) => Field::Result,
            HeaderPredicate::Speed(_) => Field::Speed,
            HeaderPredicate::Date(..) => Field::Date,
            HeaderPredicate::Timestamp(..) => Field::Timestamp,
        });
        match condition {
            HeaderPredicate::Text(field, condition) => {
                self.text_matchers.push(TextMatcher::new(field, condition));
                GamePredicate::Text(self.text_matchers.len() - 1)
            }
            HeaderPredicate::Result(results) => {
                GamePredicate::from_values(Column::Result, results.iter().copied().map(encode_result))
            }
            HeaderPredicate::Speed(speeds) => {
                GamePredicate::from_values(Column::Speed, speeds.iter().copied().map(encode_speed))
            }
            HeaderPredicate::Date(comparison, date) => GamePredicate::from_date(*comparison, *date),
            HeaderPredicate::Timestamp(comparison, first, last) => {
                GamePredicate::from_timestamp(*comparison, *first, *last)
            }
        }
    }

    pub fn lower_number(&mut self, number: &Number) -> NumericExpr {
        if !self.budget.try_reserve(NODE_BYTES / 2) {
            return NumericExpr::default();
        }
        let term = match number {
            Number::Hundredths(constant) => return NumericExpr { constant: *constant, terms: Vec::new() },
            Number::Sum(addends) => {
                return addends
                    .iter()
                    .map(|addend| self.lower_number(addend))
                    .fold(NumericExpr::default(), NumericExpr::add_expr);
            }
            Number::Negate(operand) => return self.lower_number(operand).negate(),
            Number::Product(operands) => return self.lower_binary(BinaryOperator::Multiply, operands),
            Number::Quotient(operands) => return self.lower_binary(BinaryOperator::Divide, operands),
            Number::Points(set) => return self.lower_points(set),
            Number::Game(number) if number.get_properties().requires_player => {
                return self.lower_player_number(*number);
            }
            Number::Game(number) => {
                self.reads_game_id |= *number == ast::GameNumber::Id;
                if number.get_properties().reads_date {
                    self.require_field(Field::Date);
                }
                Term::Game(*number)
            }
            Number::Abs(operand) => Term::Abs(self.lower_number(operand)),
            Number::Count(set) => match self.lower_set(set) {
                SquareSetExpr::Fixed(set) => Term::PieceSquareSum(Box::new(PieceSquareSum::from_set(&set))),
                set => Term::Count(set),
            },
            Number::Distance(board) => {
                let equal_squares = Placement::from_board(board) | Placement::from_empty_squares(!board.occupied());
                Term::PieceSquareSum(Box::new(PieceSquareSum::from_set(&!equal_squares)))
            }
            Number::Measure(Measure::Balance) => Term::PieceSquareSum(Box::new(PieceSquareSum::new_material_balance())),
            Number::Measure(Measure::Player(measure)) => {
                let side = self.read_player_side();
                return self.lower_number(&measure.to_number(side));
            }
            Number::Measure(measure) => {
                self.require_measure(*measure);
                return self.lower_described_measure(*measure);
            }
            Number::Header(header) => {
                self.require_field(Field::Number(*header));
                Term::Header(*header)
            }
            Number::Aggregate(aggregate) => Term::Aggregate(self.lower_aggregate(aggregate)),
        };
        term.into()
    }

    fn lower_binary(&mut self, operator: BinaryOperator, [left, right]: &[Number; 2]) -> NumericExpr {
        self.lower_number(left).combine(operator, self.lower_number(right))
    }

    fn lower_points(&mut self, set: &Set) -> NumericExpr {
        if let Set::Pieces(pieces) = set {
            return Term::PieceSquareSum(Box::new(PieceSquareSum::from_points(*pieces))).into();
        }
        let weigh_role = |role: Role| {
            let count = Number::Count(Set::Intersection(vec![set.clone(), Set::Pieces(Pieces::from_role(role))]));
            Number::Product(Box::new([Number::Hundredths(100.0 * f64::from(PIECE_POINTS[role])), count]))
        };
        self.lower_number(&Number::Sum(
            Role::ALL.into_iter().filter(|&role| role != Role::King).map(weigh_role).collect(),
        ))
    }

    fn lower_aggregate(&mut self, aggregate: &ast::Aggregate) -> Box<Aggregate> {
        self.needs_lookahead = true;
        let (fold, argument) = match &aggregate.fold {
            ast::Fold::Times => (Fold::Times, None),
            ast::Fold::Longest => (Fold::Longest, None),
            ast::Fold::Sum(number) => (Fold::Sum, Some(number)),
            ast::Fold::Avg(number) => (Fold::Avg, Some(number)),
            ast::Fold::Min(number) => (Fold::Min, Some(number)),
            ast::Fold::Max(number) => (Fold::Max, Some(number)),
        };
        let value = argument.map(|number| self.lower_number(number)).unwrap_or_default();
        let describes_mover = aggregate.filter.describes_mover() || argument.is_some_and(Number::describes_mover);
        let is_described = self.match_described_moments(describes_mover);
        Box::new(Aggregate {
            fold,
            has_inputs: Predicate::and([is_described, self.match_present_measures(&aggregate.required_measures)]),
            filter: self.lower_condition(&aggregate.filter),
            value,
        })
    }

    pub fn lower_set(&mut self, set: &Set) -> SquareSetExpr {
        self.needs_lookahead |= set.needs_lookahead();
        lower_set(set)
    }
}

fn build_ever(pattern: PatternExpr) -> Predicate {
    match pattern {
        PatternExpr::Step(predicate, 1) if predicate.is_game_level() => predicate,
        pattern => Predicate::Ever(Box::new(pattern)),
    }
}

/// Matches the moments in `phase`. A game never returns to an earlier phase, even after a promotion.
fn match_phase(phase: Phase) -> Predicate {
    let pieces = !(Pieces::from_role(Role::Pawn) | Pieces::from_role(Role::King));
    let has_few_pieces = Predicate::from_sum(PieceSquareSum::from_pieces(pieces), 0..=MAX_ENDGAME_PIECE_COUNT);
    let is_endgame = Predicate::or([has_few_pieces.clone(), Predicate::Earlier(Box::new(has_few_pieces))]);
    let is_past_opening = Predicate::Attribute(Box::new(AttributeTest::PastOpening));
    match phase {
        Phase::Opening => !is_past_opening,
        Phase::Middlegame => Predicate::and([is_past_opening, !is_endgame]),
        Phase::Endgame => is_endgame,
    }
}

/// Matches ply 0 of the games whose start position has `fact`.
fn match_start_fact(fact: StartFact) -> Predicate {
    Predicate::and([Predicate::Flag(MomentFlag::Start), Predicate::StartsWith(fact)])
}

/// Matches the moments at which every square of `placement` is occupied by one of its pieces.
fn match_all_squares(placement: Placement) -> Predicate {
    let square_count = placement.collect_squares().count() as i32;
    Predicate::from_sum(PieceSquareSum::from_set(&placement), square_count..=square_count)
}

fn match_piece_count(pieces: Pieces, count: usize) -> Predicate {
    Predicate::from_sum(PieceSquareSum::from_pieces(pieces), count as i32..=count as i32)
}

fn lower_pawns(white: Bitboard, black: Bitboard) -> Predicate {
    let placement = Placement::from_fn(|piece| match piece.role {
        Role::Pawn => piece.color.fold_wb(white, black),
        _ => Bitboard::EMPTY,
    });
    let [white_count_check, black_count_check] =
        Color::ALL.map(|side| match_piece_count(Pieces::from_piece(side.pawn()), side.fold_wb(white, black).count()));
    Predicate::and([white_count_check, black_count_check, match_all_squares(placement)])
}

fn to_count_range(quantity: &CountRange) -> RangeInclusive<i32> {
    i32::from(*quantity.start())..=i32::from(*quantity.end())
}

fn lower_material(material: &Material) -> Predicate {
    let iter_ranges = || {
        (!Pieces::from_role(Role::King)).iter().map(|piece| (piece, to_count_range(&material[piece.color][piece.role])))
    };
    let absent_pieces: Pieces = iter_ranges().filter(|(_, range)| *range.end() == 0).map(|(piece, _)| piece).collect();
    let count_checks = iter_ranges()
        .filter(|(piece, _)| !absent_pieces.contains(*piece))
        .map(|(piece, range)| Predicate::from_sum(PieceSquareSum::from_pieces(Pieces::from_piece(piece)), range));
    Predicate::and(std::iter::once(match_piece_count(absent_pieces, 0)).chain(count_checks))
}

fn lower_imbalance(imbalance: &Material) -> Predicate {
    Predicate::and(Role::ALL.into_iter().filter(|&role| role != Role::King).map(|role| {
        let white = to_count_range(&imbalance.white[role]);
        let black = to_count_range(&imbalance.black[role]);
        let difference_range = match (*white.start(), *black.start()) {
            (0, 0) => -black.end()..=*white.end(),
            (_, 0) => white,
            (0, _) => -black.end()..=-black.start(),
            _ => return Predicate::Constant(false),
        };
        Predicate::from_sum(PieceSquareSum::from_role_difference(role), difference_range)
    }))
}

fn match_exact_board(board: &Board) -> Predicate {
    let predicate = Predicate::and([
        match_all_squares(Placement::from_board(board)),
        match_piece_count(Pieces::ALL, board.occupied().count()),
    ]);
    Predicate::Placement(Box::new(board.clone()), Box::new(predicate))
}

fn lower_position(position: &ast::Position) -> Predicate {
    let board = &position.board;
    let mut predicates = vec![match_exact_board(board)];
    predicates.extend(position.turn.map(|side| Predicate::Flag(MomentFlag::Turn(side))));
    let require_value = |predicate: Predicate, expected: bool| if expected { predicate } else { !predicate };
    for side in Color::ALL {
        if let Some(rights) = position.castling {
            for rook in (board.by_piece(side.rook()) | rights) & side.backrank() {
                predicates.push(require_value(match_castling_right(side, rook), rights.contains(rook)));
            }
        }
        if let Some(expected_square) = position.en_passant.filter(|_| position.turn != Some(!side)) {
            for square in Bitboard::from(side.relative_rank(Rank::Sixth)) {
                let is_expected = expected_square == Some(square);
                if is_expected || can_capture_en_passant(board, side, square) {
                    predicates.push(require_value(match_double_push(!side, square), is_expected));
                }
            }
        }
    }
    Predicate::and(predicates)
}

/// Matches while `side` has the castling right for `rook`: the game started with it, neither the king nor the rook has
/// moved, and the rook has not been captured.
fn match_castling_right(side: Color, rook: Square) -> Predicate {
    let revoking_moves = [
        MovePredicate::from_movers(Pieces::from_piece(side.king())),
        MovePredicate::from_squares(Pieces::ALL, rook.into(), Bitboard::FULL),
        MovePredicate::from_victims(Pieces::ALL, rook.into()),
    ];
    let is_revoked = Predicate::Earlier(Box::new(Predicate::or(revoking_moves.map(Predicate::from))));
    Predicate::and([Predicate::StartsWith(StartFact::Castling(rook)), !is_revoked])
}

/// Matches directly after a double pawn push by `side` over `en_passant_square`, including one that the start position
/// records.
fn match_double_push(side: Color, en_passant_square: Square) -> Predicate {
    let square = Bitboard::from(en_passant_square);
    let forward = side.fold_wb(8, -8);
    let push =
        MovePredicate::from_squares(Pieces::from_piece(side.pawn()), square.shift(-forward), square.shift(forward));
    Predicate::or([Predicate::Before(Box::new(push.into())), match_start_fact(StartFact::EnPassant(en_passant_square))])
}

fn can_capture_en_passant(board: &Board, turn: Color, en_passant_square: Square) -> bool {
    let build_setup = || Setup { board: board.clone(), turn, ep_square: Some(en_passant_square), ..Setup::empty() };
    shakmaty::attacks::pawn_attacks(!turn, en_passant_square).intersects(board.by_piece(turn.pawn()))
        && crate::game::build_position(build_setup()).is_ok_and(|position| position.legal_ep_square().is_some())
}

/// Lowers a route to a sequence of moves. A piece stays on its square until it moves, castles or is captured, so the
/// gap before the next move of the route excludes those three events.
fn lower_route(pieces: Pieces, squares: &[Square]) -> Predicate {
    let build_step = |index: usize| {
        let from = squares[index];
        let to = squares[index + 1];
        let rook = Color::from_white(from.rank() == Rank::First).rook();
        let can_castle = pieces.contains(rook) && Bitboard::BACKRANKS.contains(from) && index + 2 < squares.len();
        let regular_move = Predicate::from(MovePredicate::from_squares(pieces, from.into(), to.into()));
        let castling_move = can_castle.then(|| Predicate::CastlingRook(from, to.into()));
        PatternExpr::Step(Predicate::or([regular_move].into_iter().chain(castling_move)), 1)
    };
    let rest = (1..squares.len() - 1).map(|index| {
        let square = squares[index];
        let vacates_square = Predicate::or([
            MovePredicate::from_squares(Pieces::ALL, square.into(), Bitboard::FULL).into(),
            MovePredicate::from_victims(Pieces::ALL, square.into()).into(),
            Predicate::CastlingRook(square, Bitboard::FULL),
        ]);
        (Gap { within: None, without: Some(vacates_square) }, build_step(index))
    });
    Predicate::PatternEnd(Box::new(PatternExpr::Sequence(Box::new(build_step(0)), rest.collect())))
}
