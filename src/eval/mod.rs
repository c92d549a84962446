//! Predicate evaluation: computes the moments at which a predicate is true from the plies of candidate games.
//!
//! Games are concatenated into a [`Batch`] of several thousand moments. Each predicate is evaluated over the whole
//! batch and yields one bit per moment, so the cost of traversing the predicate tree is amortized over about a hundred
//! games and the inner loops are vectorized.

mod accuracy;
mod aggregate;
mod attacks;
mod attributes;
mod batch;
mod batch_loader;
mod bitboards;
mod boards;
mod checks;
mod chunk;
mod counters;
mod decode;
mod first_match;
mod legal;
mod material_intervals;
mod moments;
mod move_generation;
mod moves;
mod opening_names;
mod phase;
mod piece_square_sum;
mod placement;
mod placement_table;
mod position_set;
mod prefix_sum;
mod quantifier;
mod rights;
mod safety;
mod series;
mod sets;
mod steps;
mod tablebase;
mod tactical_sets;
mod temporal;
mod values;
mod variable;

pub(crate) use batch::Batch;
pub(crate) use batch_loader::for_each_batch;
pub(crate) use first_match::FirstMatchTracer;
pub(crate) use moments::Moments;
pub use opening_names::Opening;
pub(crate) use steps::Trace;
pub(crate) use values::NumericValues;
use variable::Variable;

use crate::{
    Result,
    game::{Ending, Ply},
    plan::{MomentFlag, Predicate},
    scan::Context,
};

/// Evaluates predicates, numeric expressions and square sets on one batch.
pub(crate) struct Evaluator<'a> {
    pub context: &'a Context<'a>,
    pub batch: &'a Batch<'a>,
    /// The variable of each enclosing `any`, innermost last.
    variables: Vec<Variable>,
}

impl<'a> Evaluator<'a> {
    pub fn new(context: &'a Context<'a>, batch: &'a Batch<'a>) -> Evaluator<'a> {
        Evaluator { context, batch, variables: Vec::new() }
    }

    /// Returns the moments in `selection` at which `predicate` is true. Expensive predicates skip unselected moments.
    pub fn evaluate_predicate(&self, predicate: &Predicate, selection: &Moments) -> Result<Moments> {
        if selection.is_empty() {
            return Ok(selection.clone());
        }
        let batch = self.batch;
        let matched = match predicate {
            Predicate::Constant(true) => return Ok(selection.clone()),
            Predicate::Constant(false) => return Ok(batch.new_empty_set()),
            Predicate::Not(predicate) => return Ok(selection.clone() - &self.evaluate_predicate(predicate, selection)?),
            Predicate::And(predicates) => {
                let mut groups = predicates.chunk_by(|left, right| left.is_material() && right.is_material());
                return groups.try_fold(selection.clone(), |selection, group| match group {
                    _ if group.iter().all(|predicate| self.can_skip_prefilter(predicate, &selection)) => Ok(selection),
                    [predicate] => self.evaluate_predicate(predicate, &selection),
                    _ if selection.is_empty() => Ok(selection),
                    material => Ok(selection & &batch.evaluate_material(material)),
                });
            }
            Predicate::Or(_) if predicate.is_material() => batch.evaluate_material(std::slice::from_ref(predicate)),
            Predicate::Or(predicates) => {
                let remove_matches = |unmatched: Moments, predicate| {
                    self.evaluate_predicate(predicate, &unmatched).map(|matched| unmatched - &matched)
                };
                return Ok(selection.clone() - &predicates.iter().try_fold(selection.clone(), remove_matches)?);
            }
            Predicate::Placement(_, predicate) => return self.evaluate_predicate(predicate, selection),
            Predicate::InSet(set) => batch.select_positions(set.matcher(), selection),
            Predicate::Placements(table) => self.evaluate_placement_table(table, selection)?,
            Predicate::Header(predicate) => {
                let game_results = self.context.evaluate_game_predicate(predicate, batch.game_ids)?;
                batch.select_games(|game_index| game_results[game_index])
            }
            Predicate::Attribute(test) => self.evaluate_attribute(test, selection)?,
            Predicate::Flag(flag) => self.evaluate_flag(*flag),
            Predicate::StartsWith(fact) => {
                let holds_at_standard_start = fact.is_true_for_standard_start();
                batch.select_games(|game_index| {
                    batch.get_custom_start(game_index).map_or(holds_at_standard_start, |start| fact.is_true_for(start))
                })
            }
            Predicate::SumInRange(sum, range) => batch.select_in_range(&batch.compute_sums(sum, *range.start()), range),
            Predicate::Move(predicate) => return self.evaluate_move_predicate(predicate, selection),
            Predicate::CastlingRook(from, to) => batch.select_castling_rook_moves(*from, *to),
            Predicate::Legal(predicate) => self.evaluate_legal(predicate, selection)?,
            Predicate::NotEmpty(set) => self.select_by_count(set, 1..=64, selection)?,
            Predicate::Any(set, predicate) => self.evaluate_any(set, predicate, selection)?,
            Predicate::InInterval(value, interval) => self.evaluate_interval(value, *interval, selection)?,
            Predicate::After(predicate) => batch.select_previous(
                &self.with_shifted_variables(1).evaluate_predicate(predicate, &batch.select_next(selection))?,
            ),
            Predicate::Before(predicate) => batch.select_next(
                &self.with_shifted_variables(-1).evaluate_predicate(predicate, &batch.select_previous(selection))?,
            ),
            Predicate::Later(predicate) => {
                batch.select_before_any(&self.evaluate_predicate(predicate, &batch.select_after_any(selection))?)
            }
            Predicate::Earlier(predicate) => {
                batch.select_after_any(&self.evaluate_predicate(predicate, &batch.select_before_any(selection))?)
            }
            Predicate::PatternEnd(steps) => self.find_pattern_ends(steps, selection)?,
            Predicate::Ever(steps) => batch.expand_to_games(&self.find_pattern_ends(steps, selection)?),
        };
        Ok(matched & selection)
    }

    /// Whether `predicate` is a prefilter that is unlikely to save what it costs. It runs on the whole batch, while the
    /// predicate that implies it runs only on `selection`. Material is rarely selective within candidate games.
    fn can_skip_prefilter(&self, predicate: &Predicate, selection: &Moments) -> bool {
        matches!(predicate, Predicate::SumInRange(sum, _) if sum.is_prefilter)
            && (predicate.is_material() || 3 * self.batch.count_moments(selection) < self.batch.len())
    }

    fn evaluate_flag(&self, flag: MomentFlag) -> Moments {
        let batch = self.batch;
        let select_ending = |ending| batch.last_moments.filter(|index| batch.stream[index] == Ply::from_ending(ending));
        match flag {
            MomentFlag::Turn(side) => batch.select_turn(side),
            MomentFlag::Start => batch.first_moments.clone(),
            MomentFlag::End => batch.last_moments.clone(),
            MomentFlag::Checked => batch.select_next(&batch.check_moments),
            MomentFlag::Mate => select_ending(Ending::Mate),
            MomentFlag::Stalemate => select_ending(Ending::Stalemate),
        }
    }
}
