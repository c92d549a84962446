//! Lowers the terms that are relative to a chosen player.
//!
//! A pattern that depends on the player's side is lowered once for each side, to predicates that name White and Black.
//! Each copy is an ordinary query, which posting lists serve as usual.

use aixq_grammar::{Condition, GameNumber, Measure, Number, NumberHeader, Pattern};
use shakmaty::Color;

use super::{Interval, Lowering, MomentFlag, NumericExpr, PatternExpr, Predicate, Term, player_scope::PlayerScope};
use crate::source::Field;

impl Lowering {
    /// Runs `lower` with `scope` as the player scope.
    pub(super) fn lower_in_scope<T>(&mut self, scope: PlayerScope, lower: impl FnOnce(&mut Lowering) -> T) -> T {
        let outer_scope = std::mem::replace(&mut self.player_scope, scope);
        let result = lower(self);
        self.player_scope = outer_scope;
        result
    }

    /// Returns the side of the player, and records that the result of the lowering depends on it.
    pub fn read_player_side(&mut self) -> Color {
        self.player_side_read_count += 1;
        self.player_scope.side
    }

    /// Lowers the root of a query with a player, who is White in the games that satisfy `is_white`. The alternatives of
    /// a `flipcolor` remain the outermost ones.
    pub(super) fn lower_player_pattern(&mut self, pattern: &Pattern, is_white: &Predicate) -> PatternExpr {
        match pattern {
            Pattern::Where(inner, game_filter) => PatternExpr::Where(
                Box::new(self.lower_player_pattern(inner, is_white)),
                self.lower_player_condition(game_filter, is_white),
            ),
            Pattern::FlipColor(pair) => {
                PatternExpr::Either(pair.iter().map(|pattern| self.lower_player_pattern(pattern, is_white)).collect())
            }
            Pattern::Step(condition, 1) => PatternExpr::Step(self.lower_player_condition(condition, is_white), 1),
            _ => self.lower_for_each_side(
                |lowering| lowering.lower_pattern(pattern, &[]),
                |white, black| {
                    PatternExpr::Either(vec![
                        PatternExpr::Where(Box::new(white), is_white.clone()),
                        PatternExpr::Where(Box::new(black), !is_white.clone()),
                    ])
                },
            ),
        }
    }

    fn lower_player_condition(&mut self, condition: &Condition, is_white: &Predicate) -> Predicate {
        self.lower_for_each_side(
            |lowering| lowering.lower_condition(condition),
            |white, black| {
                Predicate::or([Predicate::and([is_white.clone(), white]), Predicate::and([!is_white.clone(), black])])
            },
        )
    }

    /// Runs `lower` for a White player. If it reads the side, also runs it for Black and passes both to `merge`.
    fn lower_for_each_side<T>(&mut self, lower: impl Fn(&mut Lowering) -> T, merge: impl FnOnce(T, T) -> T) -> T {
        let read_count = self.player_side_read_count;
        let scope = self.player_scope;
        let white = self.lower_in_scope(PlayerScope { side: Color::White, ..scope }, &lower);
        if self.player_side_read_count == read_count {
            return white;
        }
        merge(white, self.lower_in_scope(PlayerScope { side: Color::Black, ..scope }, &lower))
    }

    /// Lowers the argument of `before` or `after`, in which a measure describes whoever moves.
    pub(super) fn lower_adjacent(&mut self, condition: &Condition) -> Box<Predicate> {
        let scope = PlayerScope { describes_only_player: false, ..self.player_scope };
        Box::new(self.lower_in_scope(scope, |lowering| lowering.lower_condition(condition)))
    }

    /// Returns the player's side if `describes_mover` is set and such measures are missing on the opponent's moves.
    fn get_described_side(&mut self, describes_mover: bool) -> Option<Color> {
        (describes_mover && self.player_scope.describes_only_player).then(|| self.read_player_side())
    }

    /// Matches the moments at which an expression is not missing because of the side to move.
    pub fn match_described_moments(&mut self, describes_mover: bool) -> Predicate {
        let side = self.get_described_side(describes_mover);
        side.map_or(Predicate::Constant(true), |side| Predicate::Flag(MomentFlag::Turn(side)))
    }

    /// Matches the moments at which none of `measures` is missing, whoever moves.
    pub fn match_present_measures(&mut self, measures: &[Measure]) -> Predicate {
        Predicate::and(measures.iter().map(|&measure| {
            let value = match measure {
                Measure::Player(_) => self.lower_number(&Number::Measure(measure)),
                _ => Term::Measure(measure).into(),
            };
            self.restrict_to_tablebase(value, |value| Predicate::InInterval(value, Interval::ALL))
        }))
    }

    /// Lowers `measure`, which is not relative to the player.
    pub(super) fn lower_described_measure(&mut self, measure: Measure) -> NumericExpr {
        let mask = self.get_described_side(measure.describes_mover()).map(Term::Turn);
        let terms = [Term::Measure(measure)].into_iter().chain(mask);
        NumericExpr { constant: 0.0, terms: terms.map(|term| (1.0, term)).collect() }
    }

    /// Lowers `number`, which requires a player.
    pub(super) fn lower_player_number(&mut self, number: GameNumber) -> NumericExpr {
        if !matches!(number, GameNumber::MyRating | GameNumber::OpponentRating) {
            self.reads_player_history = true;
            if number == GameNumber::SecondsSincePreviousGame {
                self.require_field(Field::Timestamp);
            }
            return Term::Game(number).into();
        }
        let side = self.read_player_side() ^ (number == GameNumber::OpponentRating);
        self.lower_number(&Number::Header(NumberHeader::get_rating_header(side)))
    }
}
