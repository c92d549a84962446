//! The collector that reports the executed plan of a search.

use std::{
    fmt,
    sync::{Mutex, PoisonError},
};

use serde::Serialize;

use super::count::{count_games, count_moments};
use crate::{
    PlanStep,
    exec::{Collector, CollectorInput, PlanReport},
    plan::QueryPlan,
};

/// The executed plan of a search, with counts summed over the segments. `Display` formats it as a short report.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The number of games in the index.
    #[serde(rename = "games")]
    pub game_count: u64,
    /// The number of matches read from precomputed counts. `steps` covers only the segments without such a count.
    #[serde(rename = "stored")]
    pub precomputed_match_count: u64,
    /// The posting list and column lookups that the planner considered, in order.
    pub steps: Vec<PlanStep>,
    /// The number of games whose plies were read.
    #[serde(rename = "replayed")]
    pub replayed_game_count: u64,
    /// The number of matching games, or of matching moments with [`each`](crate::Search::each).
    #[serde(rename = "matches")]
    pub match_count: u64,
}

/// Counts matches, and merges the plan of each segment into `explanation`.
pub(crate) struct ExplainCollector {
    /// Whether to report the plan for returning rows, instead of the plan for a count.
    pub is_for_rows: bool,
    pub explanation: Mutex<Explanation>,
}

impl Collector for ExplainCollector {
    type Partial = u64;

    fn start(&self) -> u64 {
        0
    }

    fn select_input(&self, plan: &QueryPlan) -> CollectorInput<Self> {
        if plan.reports_each_moment {
            CollectorInput::Batch(count_moments)
        } else if self.is_for_rows && !plan.pattern.ends_at_start() {
            CollectorInput::FirstMatches(|_, match_count, _, first_matches| {
                *match_count += first_matches.game_ids.len() as u64;
                Ok(())
            })
        } else {
            CollectorInput::Games(count_games)
        }
    }

    fn needs_plan_steps(&self) -> bool {
        true
    }

    fn observe_plan(&self, report: PlanReport) {
        let mut explanation = self.explanation.lock().unwrap_or_else(PoisonError::into_inner);
        explanation.game_count += report.game_count as u64;
        explanation.replayed_game_count += report.replayed_game_count as u64;
        // Segments may order their steps differently, and two steps may have the same description.
        let mut merged_flags = vec![false; explanation.steps.len()];
        for step in &report.steps {
            let mut totals = explanation.steps.iter_mut().zip(&mut merged_flags);
            match totals.find(|(total, is_merged)| total.description == step.description && !**is_merged) {
                Some((total, is_merged)) => {
                    let counts = total.remaining_game_count.into_iter().chain(step.remaining_game_count);
                    total.remaining_game_count = counts.reduce(|left, right| left + right);
                    *is_merged = true;
                }
                None => explanation.steps.push(step.clone()),
            }
        }
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        writeln!(formatter, "{:>12}  games in all", self.game_count)?;
        if self.precomputed_match_count > 0 {
            writeln!(formatter, "{:>12}  counted when the index was built", self.precomputed_match_count)?;
        }
        for step in &self.steps {
            if let Some(game_count) = step.remaining_game_count {
                writeln!(formatter, "{game_count:>12}  left after looking up {}", step.description)?;
            }
        }
        let skipped_count = self.steps.iter().filter(|step| step.remaining_game_count.is_none()).count();
        if skipped_count > 0 {
            writeln!(formatter, "{:>12}  ({skipped_count} more not looked up: replaying is quicker)", "")?;
        }
        let reason = if self.replayed_game_count == 0 { ": the index alone has the answer" } else { "" };
        writeln!(formatter, "{:>12}  games replayed{reason}", self.replayed_game_count)?;
        write!(formatter, "{:>12}  matches", self.match_count)?;
        if self.replayed_game_count > self.game_count / 2 && self.match_count < self.replayed_game_count / 10 {
            write!(
                formatter,
                "\nTo replay fewer games, add something that each match must have: a move, a piece on a square, material or a header."
            )?;
        }
        Ok(())
    }
}
