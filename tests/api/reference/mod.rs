//! Reference evaluator: interprets a syntax tree at each moment of a game, on shakmaty positions. It shares no code
//! with the engine.

mod attributes;
mod headers;
mod moves;
mod numbers;
mod player;
pub mod position_sets;
mod sets;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::sync::Arc;

use aixq::game::Game;
use aixq_grammar::{Condition, Gap, Material, Measure, Pattern};
pub use player::{PlayerState, compute_player_states};
use shakmaty::{Chess, Color, EnPassantMode, Move, Position, Role, Square};

/// For each moment, the plies of the steps of the earliest partial match that reaches it, or `None` if none does.
type PartialMatches = Vec<Option<Vec<usize>>>;

/// The address of a syntax tree node, and the squares bound by the enclosing `any` quantifiers.
type CacheKey = (usize, Vec<Square>);

pub struct Replay {
    pub game: Game,
    /// The value of `game`.
    pub game_id: Cell<u64>,
    pub player: Cell<Option<PlayerState>>,
    /// The tables for `wdl` and `dtz`, which must include all that their positions lead to.
    pub tablebase: Option<Arc<shakmaty_syzygy::Tablebase<Chess>>>,
    pub positions: Vec<Chess>,
    pub moves: Vec<Move>,
    /// Memoized values that are constant across a game. Without them, the time for nested forms is the game's length
    /// raised to the nesting depth.
    cache: RefCell<HashMap<CacheKey, Option<f64>>>,
    /// The plies at which the middlegame and the endgame start.
    phase_starts: OnceCell<[Option<usize>; 2]>,
    opening_name: OnceCell<Option<&'static str>>,
}

impl Replay {
    pub fn new(game: &Game) -> Replay {
        let mut positions = vec![game.start.clone().unwrap_or_default()];
        let mut moves = Vec::new();
        for ply in &game.plies {
            let position = positions.last().unwrap().clone();
            moves.push(ply.to_move(position.turn()));
            positions.push(position.play(*moves.last().unwrap()).unwrap());
        }
        Replay {
            game: game.clone(),
            game_id: Cell::new(0),
            player: Cell::new(None),
            tablebase: None,
            positions,
            moves,
            cache: RefCell::default(),
            phase_starts: OnceCell::new(),
            opening_name: OnceCell::new(),
        }
    }

    /// Returns the plies of the steps of one match for each moment at which a match of `pattern` ends.
    pub fn find_matches(&self, pattern: &Pattern) -> Vec<Vec<usize>> {
        self.cache.borrow_mut().clear();
        self.find_bound_matches(pattern, &[], &[])
    }

    fn get_moments(&self) -> std::ops::Range<usize> {
        0..self.positions.len()
    }

    fn memoize<T>(&self, node: &T, bindings: &[Square], compute: impl FnOnce() -> Option<f64>) -> Option<f64> {
        let key = (std::ptr::from_ref(node).addr(), bindings.to_vec());
        let cached = self.cache.borrow().get(&key).copied();
        cached.unwrap_or_else(|| {
            let value = compute();
            self.cache.borrow_mut().insert(key, value);
            value
        })
    }

    fn find_bound_matches(
        &self,
        pattern: &Pattern,
        required_measures: &[Measure],
        bindings: &[Square],
    ) -> Vec<Vec<usize>> {
        let all_starts = vec![Some(Vec::new()); self.positions.len()];
        self.extend_matches(pattern, &all_starts, required_measures, bindings).into_iter().flatten().collect()
    }

    /// Extends the partial matches in `starts` by `pattern`, and returns them indexed by the moment at which `pattern`
    /// ends.
    fn extend_matches(
        &self,
        pattern: &Pattern,
        starts: &PartialMatches,
        required_measures: &[Measure],
        bindings: &[Square],
    ) -> PartialMatches {
        let merge_alternatives = |patterns: &[Pattern]| -> PartialMatches {
            let alternatives: Vec<_> = patterns
                .iter()
                .map(|pattern| self.extend_matches(pattern, starts, required_measures, bindings))
                .collect();
            self.get_moments().map(|ply| alternatives.iter().filter_map(|ends| ends[ply].clone()).min()).collect()
        };
        match pattern {
            Pattern::Step(condition, length) => {
                let step_mask: Vec<_> = self
                    .get_moments()
                    .map(|ply| {
                        self.has_measures(required_measures, ply) && self.evaluate_condition(condition, ply, bindings)
                    })
                    .collect();
                let match_ending_at = |end: usize| {
                    let start = (end + 1).checked_sub(*length as usize)?;
                    let prefix =
                        starts[start].as_ref().filter(|_| step_mask[start..=end].iter().all(|&is_match| is_match))?;
                    Some([prefix, &[end][..]].concat())
                };
                self.get_moments().map(match_ending_at).collect()
            }
            Pattern::Sequence(first, rest) => {
                let first = self.extend_matches(first, starts, required_measures, bindings);
                rest.iter().fold(first, |ends, (gap, next)| {
                    self.extend_matches(next, &self.apply_gap(gap, &ends, bindings), required_measures, bindings)
                })
            }
            Pattern::Either(patterns) => merge_alternatives(patterns),
            Pattern::FlipColor(patterns) => merge_alternatives(&patterns[..]),
            Pattern::Where(pattern, condition) if self.evaluate_condition(condition, 0, bindings) => {
                self.extend_matches(pattern, starts, required_measures, bindings)
            }
            Pattern::Where(..) => vec![None; starts.len()],
        }
    }

    fn apply_gap(&self, gap: &Gap, ends: &PartialMatches, bindings: &[Square]) -> PartialMatches {
        let is_excluded: Vec<_> = self
            .get_moments()
            .map(|ply| gap.without.as_ref().is_some_and(|condition| self.evaluate_condition(condition, ply, bindings)))
            .collect();
        let find_prefix = |start: usize| {
            let last_excluded_ply = (0..start).rfind(|&ply| is_excluded[ply]).unwrap_or(0);
            let window_start = gap.within.map_or(0, |within| start.saturating_sub(within as usize));
            ends[last_excluded_ply.max(window_start)..start].iter().flatten().next().cloned()
        };
        self.get_moments().map(find_prefix).collect()
    }

    fn evaluate_condition(&self, condition: &Condition, ply: usize, bindings: &[Square]) -> bool {
        let position = &self.positions[ply];
        let board = position.board();
        let evaluate = |inner: &Condition, ply: usize| self.evaluate_condition(inner, ply, bindings);
        let memoize_bool =
            |compute: &dyn Fn() -> bool| self.memoize(condition, bindings, || compute().then_some(0.0)).is_some();
        let memoize_ply =
            |find: &dyn Fn() -> Option<usize>| self.memoize(condition, bindings, || find().map(|ply| ply as f64));
        match condition {
            Condition::Constant(value) => *value,
            Condition::Not(inner) => !evaluate(inner, ply),
            Condition::And(operands) => operands.iter().all(|operand| evaluate(operand, ply)),
            Condition::Or(operands) => operands.iter().any(|operand| evaluate(operand, ply)),
            Condition::InSet(name, reflections) => position_sets::contains_position(name, *reflections, position),
            Condition::Position(expected) => {
                expected.board == *board
                    && expected.turn.is_none_or(|turn| turn == position.turn())
                    && expected.castling.is_none_or(|rooks| rooks == position.castles().castling_rights())
                    && expected.en_passant.is_none_or(|square| square == position.ep_square(EnPassantMode::Legal))
            }
            Condition::Board(expected) => expected.iter().all(|(square, piece)| board.piece_at(square) == Some(piece)),
            Condition::Pawns { white, black } => {
                board.by_piece(Color::White.pawn()) == *white && board.by_piece(Color::Black.pawn()) == *black
            }
            Condition::Material(expected) => has_material(position, expected, |own, _| own),
            Condition::Imbalance(expected) => has_material(position, expected, u8::saturating_sub),
            Condition::Turn(turn) => position.turn() == *turn,
            Condition::PlayerSide(side) => self.get_player().side == *side,
            Condition::Check => position.is_check(),
            Condition::Mate => position.is_checkmate(),
            Condition::Stalemate => position.is_stalemate(),
            Condition::Start => ply == 0,
            Condition::End => ply == self.moves.len(),
            Condition::NotEmpty(set) => self.evaluate_set(set, ply, bindings).any(),
            Condition::Any(set, inner) => self
                .evaluate_set(set, ply, bindings)
                .into_iter()
                .any(|square| self.evaluate_condition(inner, ply, &[&[square], bindings].concat())),
            Condition::Move(facts) => {
                self.moves.get(ply).is_some_and(|&chess_move| self.matches_move(chess_move, facts, ply, bindings))
            }
            Condition::Legal(facts) => {
                position.legal_moves().into_iter().any(|legal_move| self.matches_move(legal_move, facts, ply, bindings))
            }
            Condition::Route(pieces, squares) => self.completes_route(*pieces, squares, ply),
            Condition::Compare(left, comparison, right) => {
                let operands =
                    self.evaluate_number(left, ply, bindings).zip(self.evaluate_number(right, ply, bindings));
                operands.is_some_and(|(left, right)| numbers::compare(left, *comparison, right))
            }
            Condition::Has(number) => self.evaluate_number(number, ply, bindings).is_some(),
            Condition::Header(predicate) => memoize_bool(&|| headers::matches_headers(&self.game.headers, predicate)),
            Condition::Attribute(predicate) => self.matches_attribute(predicate, ply),
            Condition::After(inner) => ply < self.moves.len() && self.evaluate_unmasked(|| evaluate(inner, ply + 1)),
            Condition::Before(inner) => ply > 0 && self.evaluate_unmasked(|| evaluate(inner, ply - 1)),
            Condition::Later(inner) => memoize_ply(&|| self.get_moments().rfind(|&ply| evaluate(inner, ply)))
                .is_some_and(|last| last > ply as f64),
            Condition::Earlier(inner) => memoize_ply(&|| self.get_moments().find(|&ply| evaluate(inner, ply)))
                .is_some_and(|first| first < ply as f64),
            Condition::Ever(pattern) => memoize_bool(&|| !self.find_bound_matches(pattern, &[], bindings).is_empty()),
            Condition::Never(pattern, required_measures) => memoize_bool(&|| {
                let is_skipped = |ply: usize| pattern.describes_mover() && self.is_mover_masked(ply);
                let is_skipped_match = |plies: &Vec<usize>| matches!(**pattern, Pattern::Step(_, length) if (0..length as usize).any(|age| is_skipped(plies[0] - age)));
                self.get_moments().any(|ply| self.has_measures(required_measures, ply) && !is_skipped(ply))
                    && self.find_bound_matches(pattern, required_measures, bindings).iter().all(is_skipped_match)
            }),
        }
    }
}

/// `get_effective_count` maps a side's count of a role and the opponent's count to the value that `expected` bounds.
fn has_material(position: &Chess, expected: &Material, get_effective_count: fn(u8, u8) -> u8) -> bool {
    let material = position.board().material();
    Color::ALL.into_iter().all(|side| {
        let count_pieces = |role| get_effective_count(*material.get(side).get(role), *material.get(!side).get(role));
        Role::ALL[..5].iter().all(|&role| expected.get(side).get(role).contains(&count_pieces(role)))
    })
}
