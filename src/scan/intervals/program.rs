//! Compiles interval expressions for one segment.

use std::ops::Range;

use aixq_index_format::{
    IntervalKey,
    intervals::{IntervalLists, IntervalSlot},
};
use shakmaty::{Color, Piece, Square};

use crate::{
    Result,
    plan::{IntervalExpr, IntervalQuery, Lookup, PlyOffsets, Predicate},
    scan::{CandidateOptions, Candidates, Context, GameSet},
};

/// An operator in negation normal form, over the lists of one segment.
#[derive(PartialEq)]
pub(super) enum Operator {
    Constant(bool),
    /// The list with this index in [`IntervalProgram::slots`].
    Key {
        list_index: usize,
        is_negated: bool,
    },
    /// Membership in the set with this index in [`IntervalProgram::game_sets`].
    Games {
        set_index: usize,
        is_negated: bool,
    },
    Turn(Color),
    Plies(Range<u8>),
    /// The first `monotone_count` operands stay true once they are true, so one seek is enough for each of them.
    And {
        operands: Vec<Operator>,
        monotone_count: usize,
    },
    Or(Vec<Operator>),
    Within(Box<Operator>, PlyOffsets),
    /// `operand` is true at none of `offsets`. `complement` is the negation of `operand`.
    NotWithin {
        operand: Box<Operator>,
        complement: Box<Operator>,
        offsets: PlyOffsets,
    },
}

impl Operator {
    pub const IN_GAME: Operator = Operator::Key { list_index: 0, is_negated: false };

    fn is_monotone(&self) -> bool {
        match self {
            Operator::Constant(_) | Operator::Games { .. } => true,
            Operator::Plies(range) => range.end == u8::MAX,
            Operator::Within(_, offsets) => offsets.min == -PlyOffsets::UNBOUNDED,
            _ => false,
        }
    }

    fn and(mut operands: Vec<Operator>) -> Operator {
        operands.retain(|operand| *operand != Operator::Constant(true));
        if operands.contains(&Operator::Constant(false)) {
            return Operator::Constant(false);
        }
        if operands.len() <= 1 {
            return operands.pop().unwrap_or(Operator::Constant(true));
        }
        // Positive keys advance lanes the furthest, and the others then only have to confirm.
        operands.sort_by_key(|operand| match operand {
            Operator::Games { .. } => 0,
            _ if operand.is_monotone() => 1,
            Operator::Key { is_negated: false, .. } => 2,
            Operator::Key { is_negated: true, .. } | Operator::Turn(_) | Operator::Plies(_) => 3,
            _ => 4,
        });
        Operator::And { monotone_count: operands.iter().take_while(|operand| operand.is_monotone()).count(), operands }
    }

    fn or(mut operands: Vec<Operator>) -> Operator {
        operands.retain(|operand| *operand != Operator::Constant(false));
        if operands.contains(&Operator::Constant(true)) {
            return Operator::Constant(true);
        }
        if operands.len() <= 1 { operands.pop().unwrap_or(Operator::Constant(false)) } else { Operator::Or(operands) }
    }
}

/// Selects the direction in which unknown values are approximated.
#[derive(Clone, Copy, PartialEq)]
enum Bound {
    /// True wherever the expression can be true.
    Upper,
    /// True only where the expression is certainly true.
    Lower,
}

/// The source of a game set.
#[derive(Clone, Copy, PartialEq)]
enum SetSource<'a> {
    Predicate(&'a Predicate),
    /// The games in which a square key without a stored list is true at some moment.
    Square(Piece, Square),
}

/// The operators for the top-level alternatives of a query in one segment.
pub(crate) struct IntervalProgram<'a> {
    pub(super) lists: IntervalLists<'a>,
    /// The lists that the operators read. The first is that of [`IntervalKey::InGame`].
    pub(super) slots: Vec<IntervalSlot>,
    pub(super) game_sets: Vec<GameSet>,
    pub(super) upper_bounds: Vec<Operator>,
    pub(super) lower_bounds: Vec<Operator>,
    /// The games in which the two bounds can differ.
    pub undecided_games: GameSet,
    /// The estimated cost in nanoseconds of one game.
    pub game_cost: f64,
}

impl<'a> IntervalProgram<'a> {
    /// Compiles `query` for the games in `candidates`.
    pub fn new(
        context: &Context,
        lists: IntervalLists<'a>,
        query: &IntervalQuery,
        candidates: &GameSet,
    ) -> Result<IntervalProgram<'a>> {
        let program = IntervalProgram {
            lists,
            slots: Vec::new(),
            game_sets: Vec::new(),
            upper_bounds: Vec::new(),
            lower_bounds: Vec::new(),
            undecided_games: GameSet::new_empty(context.segment.game_count()),
            game_cost: query.game_cost,
        };
        let mut compiler = Compiler { context, candidates, program, set_sources: Vec::new(), has_unknown: false };
        if compiler.find_list(IntervalKey::InGame)?.is_none() {
            return Err(context.segment.file.make_corruption_error("missing interval list for game lengths").into());
        }
        for expr in &query.alternatives {
            let upper_bound = compiler.compile(expr, false, Bound::Upper)?;
            let lower_bound = compiler.compile(expr, false, Bound::Lower)?;
            compiler.program.upper_bounds.push(upper_bound);
            compiler.program.lower_bounds.push(lower_bound);
        }
        if compiler.has_unknown {
            compiler.program.undecided_games = candidates.clone();
        }
        Ok(compiler.program)
    }
}

struct Compiler<'a, 'b> {
    context: &'b Context<'b>,
    candidates: &'b GameSet,
    program: IntervalProgram<'a>,
    /// For each of the program's game sets, its source and whether the source is true throughout each game of the set.
    set_sources: Vec<(SetSource<'b>, bool)>,
    has_unknown: bool,
}

impl<'b> Compiler<'_, 'b> {
    /// Compiles `expr`, or its negation. Inverting both `is_negated` and `bound` gives the complement of the result.
    fn compile(&mut self, expr: &IntervalExpr<'b>, is_negated: bool, bound: Bound) -> Result<Operator> {
        Ok(match expr {
            IntervalExpr::Constant(value) => Operator::Constant(*value != is_negated),
            IntervalExpr::Unknown => self.compile_unknown(bound),
            IntervalExpr::Key(key) => match (self.find_list(*key)?, *key) {
                (Some(list_index), _) => Operator::Key { list_index, is_negated },
                (None, IntervalKey::Square(piece, square)) => {
                    self.compile_game_set(SetSource::Square(piece, square), is_negated, bound)?
                }
                (None, _) => self.compile_unknown(bound),
            },
            IntervalExpr::Occurs(predicate) => {
                self.compile_game_set(SetSource::Predicate(predicate), is_negated, bound)?
            }
            IntervalExpr::Turn(side) => Operator::Turn(*side ^ is_negated),
            IntervalExpr::Plies(range) if is_negated => {
                Operator::Or(vec![Operator::Plies(0..range.start), Operator::Plies(range.end..u8::MAX)])
            }
            IntervalExpr::Plies(range) => Operator::Plies(range.clone()),
            IntervalExpr::Not(operand) => self.compile(operand, !is_negated, bound)?,
            IntervalExpr::And(operands) | IntervalExpr::Or(operands) => {
                let operators = operands.iter().map(|operand| self.compile(operand, is_negated, bound));
                let is_conjunction = matches!(expr, IntervalExpr::And(_)) != is_negated;
                let join = if is_conjunction { Operator::and } else { Operator::or };
                join(operators.collect::<Result<_>>()?)
            }
            IntervalExpr::Within(operand, offsets) if is_negated => {
                let opposite_bound = if bound == Bound::Upper { Bound::Lower } else { Bound::Upper };
                match self.compile(operand, false, opposite_bound)? {
                    Operator::Constant(false) => Operator::Constant(true),
                    operator => Operator::NotWithin {
                        operand: Box::new(operator),
                        complement: Box::new(self.compile(operand, true, bound)?),
                        offsets: *offsets,
                    },
                }
            }
            IntervalExpr::Within(operand, offsets) => match self.compile(operand, false, bound)? {
                Operator::Constant(false) => Operator::Constant(false),
                operator => Operator::Within(Box::new(operator), *offsets),
            },
        })
    }

    fn compile_unknown(&mut self, bound: Bound) -> Operator {
        self.has_unknown = true;
        Operator::Constant(bound == Bound::Upper)
    }

    /// Returns the index in the program of the list of `key`, or `None` if the segment does not store it.
    fn find_list(&mut self, key: IntervalKey) -> Result<Option<usize>> {
        let slots = &mut self.program.slots;
        Ok(self.program.lists.find_slot(key)?.map(|slot| {
            slots.iter().position(|&known_slot| known_slot == slot).unwrap_or_else(|| {
                slots.push(slot);
                slots.len() - 1
            })
        }))
    }

    fn compile_game_set(&mut self, source: SetSource<'b>, is_negated: bool, bound: Bound) -> Result<Operator> {
        let set_index = match self.set_sources.iter().position(|(known_source, _)| *known_source == source) {
            Some(set_index) => set_index,
            None => self.add_game_set(source)?,
        };
        let (_, is_exact) = self.set_sources[set_index];
        if !is_exact && is_negated == (bound == Bound::Upper) {
            return Ok(Operator::Constant(is_negated));
        }
        let games = Operator::Games { set_index, is_negated };
        // A key is false past the end of the game, which enclosing operators rely on.
        let in_game = Operator::Key { list_index: 0, is_negated };
        Ok(match source {
            SetSource::Square(..) if is_negated => Operator::or(vec![games, in_game]),
            SetSource::Square(..) => Operator::and(vec![games, in_game]),
            SetSource::Predicate(_) => games,
        })
    }

    fn add_game_set(&mut self, source: SetSource<'b>) -> Result<usize> {
        let lookup = match source {
            SetSource::Predicate(predicate) => Lookup::from_predicate(predicate),
            SetSource::Square(piece, square) => Lookup::from_piece_square(piece, square),
        };
        let options = CandidateOptions {
            replay_cost: u32::MAX.into(),
            interval_cost: None,
            needs_moments: false,
            records_steps: false,
        };
        let Candidates { games, is_exact, .. } =
            Candidates::new(self.context, self.candidates.clone(), &lookup, options)?;
        let is_exact = is_exact && matches!(source, SetSource::Predicate(_));
        if !is_exact {
            self.program.undecided_games.combine_with(&games, |left, right| left | right);
        }
        self.program.game_sets.push(games);
        self.set_sources.push((source, is_exact));
        Ok(self.set_sources.len() - 1)
    }
}
