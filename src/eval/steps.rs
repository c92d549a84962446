//! Pattern matching: a forward pass from start moments to end moments, and a backward pass that recovers the steps of
//! one match.

use std::ops::Range;

use super::{Evaluator, Moments};
use crate::{
    Result,
    game::MAX_PLIES,
    plan::{Gap, PatternExpr},
};

/// The moments at which a pattern ends, and what is needed to recover the steps of each match.
pub(crate) struct Trace {
    pub ends: Moments,
    node: TraceNode,
}

enum TraceNode {
    /// One step, with its length in moments.
    Step(usize),
    /// Consecutive steps of one moment each, with their count.
    Streak(usize),
    /// Each subpattern, with the gap after it unless it is the last.
    Sequence(Vec<(Trace, Option<EvaluatedGap>)>),
    Alternatives(Vec<Trace>),
}

/// The constraints of a gap, evaluated on a batch.
struct EvaluatedGap {
    max_distance: usize,
    /// The moments that must not lie strictly between the two subpatterns.
    blocked: Option<Moments>,
}

impl Evaluator<'_> {
    /// Returns the moments at which a match of `steps` ends, in at least the games that have a moment in `selection`.
    pub(super) fn find_pattern_ends(&self, steps: &PatternExpr, selection: &Moments) -> Result<Moments> {
        let batch = self.batch;
        let PatternExpr::Materialized(fingerprint, pattern) = steps else {
            return Ok(self.trace_pattern(steps, &batch.expand_to_games(selection))?.ends);
        };
        let Some(list) = self.context.segment.find_match_list(*fingerprint)? else {
            return self.find_pattern_ends(pattern, selection);
        };
        let mut ends = batch.new_empty_set();
        for (game_index, span) in batch.iter_spans() {
            // A scan cutoff can have truncated the game.
            list.for_each_interval(batch.game_ids[game_index], |plies| {
                (plies.start..plies.end.min(span.len())).for_each(|ply| ends.insert_if(span.start + ply, true));
            })?;
        }
        Ok(ends)
    }

    /// Finds every match of `steps` that starts at one of `starts`.
    pub fn trace_pattern(&self, steps: &PatternExpr, starts: &Moments) -> Result<Trace> {
        let batch = self.batch;
        Ok(match steps {
            PatternExpr::Step(predicate, 1) => Trace::from_single_step(self.evaluate_predicate(predicate, starts)?),
            PatternExpr::Step(predicate, moment_count) | PatternExpr::Repeat(predicate, moment_count) => {
                let matched =
                    self.evaluate_predicate(predicate, &starts.clone().fill_forward(&batch.non_first_moments))?;
                let ends = (matched.clone() & starts)
                    .advance_by(matched & &batch.non_first_moments, (*moment_count as usize).saturating_sub(1));
                let make_node =
                    if matches!(steps, PatternExpr::Step(..)) { TraceNode::Step } else { TraceNode::Streak };
                Trace { ends, node: make_node(*moment_count as usize) }
            }
            PatternExpr::Sequence(first, rest) => {
                let mut subpatterns = Vec::with_capacity(rest.len() + 1);
                let mut last = self.trace_pattern(first, starts)?;
                for (gap, steps) in rest {
                    if last.ends.is_empty() {
                        break;
                    }
                    let (starts, evaluated_gap) = self.evaluate_gap(gap, &last.ends)?;
                    subpatterns
                        .push((std::mem::replace(&mut last, self.trace_pattern(steps, &starts)?), Some(evaluated_gap)));
                }
                let ends = last.ends.clone();
                subpatterns.push((last, None));
                Trace { ends, node: TraceNode::Sequence(subpatterns) }
            }
            PatternExpr::Either(alternatives) => {
                let alternatives =
                    alternatives.iter().map(|steps| self.trace_pattern(steps, starts)).collect::<Result<Vec<_>>>()?;
                Trace {
                    ends: alternatives.iter().fold(batch.new_empty_set(), |ends, trace| ends | &trace.ends),
                    node: TraceNode::Alternatives(alternatives),
                }
            }
            PatternExpr::Materialized(_, steps) => self.trace_pattern(steps, starts)?,
            PatternExpr::Where(steps, game_predicate) if game_predicate.estimate_cost() <= steps.estimate_cost() => {
                self.trace_pattern(steps, &self.evaluate_predicate(game_predicate, starts)?)?
            }
            PatternExpr::Where(steps, game_predicate) => {
                let trace = self.trace_pattern(steps, starts)?;
                Trace { ends: self.evaluate_predicate(game_predicate, &trace.ends)?, ..trace }
            }
        })
    }

    /// Returns the moments at which the subpattern after `gap` may start, if the one before it ends at `ends`.
    fn evaluate_gap(&self, gap: &Gap, ends: &Moments) -> Result<(Moments, EvaluatedGap)> {
        let batch = self.batch;
        let max_distance = gap.within.map_or(usize::MAX, |within| within as usize);
        let find_reachable = |passable: Moments| match max_distance {
            MAX_PLIES.. => batch.select_next(ends).fill_forward(&passable),
            _ => batch.select_next(ends).fill_forward_bounded(passable, max_distance.saturating_sub(1)),
        };
        let reachable = find_reachable(batch.non_first_moments.clone());
        let blocked =
            gap.without.as_ref().map(|predicate| self.evaluate_predicate(predicate, &reachable)).transpose()?;
        let starts = blocked
            .as_ref()
            .map_or(reachable, |blocked| find_reachable(batch.non_first_moments.clone() - &blocked.shift_left(1)));
        Ok((starts, EvaluatedGap { max_distance, blocked }))
    }
}

impl Trace {
    /// The trace of one step of one moment, which is true at `ends`.
    pub(super) fn from_single_step(ends: Moments) -> Trace {
        Trace { ends, node: TraceNode::Step(1) }
    }

    /// Whether the match that ends at `index` matches only the second alternative of a `flipcolor` pair.
    pub fn is_second_alternative(&self, index: usize) -> bool {
        matches!(&self.node, TraceNode::Alternatives(alternatives) if !alternatives[0].ends.contains(index))
    }

    /// Returns the earliest ply for each step of the match that ends at `index`, in the game that occupies `span`.
    pub fn get_step_plies(&self, span: &Range<usize>, index: usize) -> Vec<u32> {
        let mut indices = Vec::new();
        self.backtrack_steps(span.start, index, &mut indices);
        indices.iter().rev().map(|index| (index - span.start) as u32).collect()
    }

    /// Returns the ply at which the match of [`Trace::get_step_plies`] starts.
    pub fn get_start_ply(&self, span: &Range<usize>, index: usize) -> usize {
        self.backtrack_steps(span.start, index, &mut Vec::new()) - span.start
    }

    /// Appends the moment index of each step to `indices`, last step first, and returns the index at which the match
    /// starts.
    fn backtrack_steps(&self, game_start: usize, end: usize, indices: &mut Vec<usize>) -> usize {
        match &self.node {
            TraceNode::Step(moment_count) => {
                indices.push(end);
                end + 1 - moment_count
            }
            TraceNode::Streak(moment_count) => {
                indices.extend((end + 1 - moment_count..=end).rev());
                end + 1 - moment_count
            }
            TraceNode::Sequence(subpatterns) => {
                subpatterns.iter().rev().fold(end, |next_start, (subpattern, evaluated_gap)| {
                    let end = evaluated_gap.as_ref().map_or(next_start, |EvaluatedGap { max_distance, blocked }| {
                        let earliest = next_start.saturating_sub(*max_distance).max(game_start);
                        let earliest = blocked
                            .as_ref()
                            .and_then(|blocked| blocked.find_last_in(earliest..next_start))
                            .unwrap_or(earliest);
                        subpattern
                            .ends
                            .find_first_in(earliest..next_start)
                            .expect("the previous subpattern must end within the gap")
                    });
                    subpattern.backtrack_steps(game_start, end, indices)
                })
            }
            TraceNode::Alternatives(alternatives) => {
                let paths =
                    alternatives.iter().filter(|alternative| alternative.ends.contains(end)).map(|alternative| {
                        let mut indices = Vec::new();
                        (alternative.backtrack_steps(game_start, end, &mut indices), indices)
                    });
                let earliest = paths.min_by(|(_, left), (_, right)| left.iter().rev().cmp(right.iter().rev()));
                let (start, path) = earliest.expect("at least one alternative must end at `end`");
                indices.extend(path);
                start
            }
        }
    }
}
