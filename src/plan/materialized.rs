//! Replaces the materialized queries within a syntax tree by references to their match lists.

use aixq_grammar::{Condition, Pattern};

use super::{Lowering, PatternExpr, Predicate};
use crate::materialized::MaterializedPattern;

impl Lowering {
    /// Returns `None` if no materialized condition is `condition` or a subset of its operands.
    pub(super) fn lower_materialized_condition(&mut self, condition: &Condition) -> Option<Predicate> {
        let patterns = self.materialized_patterns.clone();
        let containing = patterns.iter().filter_map(|stored| Some((stored, stored.find_other_operands(condition)?)));
        let (stored, other_operands) = containing.min_by_key(|(_, other_operands)| other_operands.len())?;
        let stored_predicate = Predicate::PatternEnd(Box::new(self.lower_match_list(stored)?));
        let other_operands = other_operands.into_iter().cloned().collect();
        Some(match condition {
            Condition::Or(_) => Predicate::or([stored_predicate, self.lower_condition(&Condition::Or(other_operands))]),
            _ => Predicate::and([stored_predicate, self.lower_condition(&Condition::And(other_operands))]),
        })
    }

    /// Returns `None` if `pattern` neither is nor refines a materialized pattern of several moments.
    pub(super) fn lower_materialized_pattern(&mut self, pattern: &Pattern) -> Option<PatternExpr> {
        let patterns = self.materialized_patterns.clone();
        if let Some(stored) =
            patterns.iter().find(|stored| stored.get_condition().is_none() && stored.pattern == *pattern)
        {
            return self.lower_match_list(stored);
        }
        let stored = patterns.iter().find(|stored| stored.is_refined_by(pattern))?;
        let game_filter = Predicate::Ever(Box::new(self.lower_match_list(stored)?));
        Some(PatternExpr::Where(Box::new(self.lower_without_match_lists(pattern)), game_filter))
    }

    /// Returns `None` if a chosen player changes the meaning of the pattern, as of one that reads `loss`.
    fn lower_match_list(&mut self, stored: &MaterializedPattern) -> Option<PatternExpr> {
        let side_read_count = self.player_side_read_count;
        let pattern = Box::new(self.lower_without_match_lists(&stored.pattern));
        (self.player_side_read_count == side_read_count).then(|| PatternExpr::Materialized(stored.fingerprint, pattern))
    }

    fn lower_without_match_lists(&mut self, pattern: &Pattern) -> PatternExpr {
        let patterns = std::mem::take(&mut self.materialized_patterns);
        let expr = self.lower_pattern(pattern, &[]);
        self.materialized_patterns = patterns;
        expr
    }
}
