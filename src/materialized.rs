//! Materialized queries, whose matches an index stores, and how to recognize them within other queries.

use aixq_grammar::{Condition, Pattern};
use aixq_index_format::Manifest;
use xxhash_rust::xxh3::xxh3_64;

/// A pattern that has a match list of its own: a materialized query, or one color of a `flipcolor`.
#[derive(Clone)]
pub(crate) struct MaterializedPattern {
    pub pattern: Pattern,
    /// Identifies the match list. It covers everything but the segment on which the matches depend, so that a list is
    /// not found once a named pattern has another definition.
    pub fingerprint: u64,
}

impl MaterializedPattern {
    /// Returns the patterns of all materialized queries of `manifest`.
    pub fn list_all(manifest: &Manifest) -> Vec<MaterializedPattern> {
        manifest.materialized_queries.iter().flat_map(|text| MaterializedPattern::parse_query(text)).collect()
    }

    /// Returns the patterns of the query `text`, or none if this release does not accept it.
    pub fn parse_query(text: &str) -> Vec<MaterializedPattern> {
        let Ok(query) = aixq_grammar::parse(text) else { return Vec::new() };
        let patterns = match query.pattern {
            Pattern::FlipColor(alternatives) if alternatives[0] != alternatives[1] => Vec::from(*alternatives),
            pattern => vec![pattern],
        };
        // Another release may evaluate the same tree differently, for example with other opening names.
        let hash_pattern = |pattern: &Pattern| xxh3_64(format!("{} {pattern:?}", env!("CARGO_PKG_VERSION")).as_bytes());
        patterns
            .into_iter()
            .map(|pattern| MaterializedPattern { fingerprint: hash_pattern(&pattern), pattern })
            .collect()
    }

    /// The condition of a pattern that has one moment.
    pub fn get_condition(&self) -> Option<&Condition> {
        if let Pattern::Step(condition, 1) = &self.pattern { Some(condition) } else { None }
    }

    /// If `condition` contains this pattern's condition, returns the other operands of its `and` or `or`.
    pub fn find_other_operands<'a>(&self, condition: &'a Condition) -> Option<Vec<&'a Condition>> {
        match (self.get_condition()?, condition) {
            (Condition::And(stored), Condition::And(operands)) | (Condition::Or(stored), Condition::Or(operands)) => {
                let is_subset = stored.iter().all(|operand| operands.contains(operand));
                is_subset.then(|| operands.iter().filter(|operand| !stored.contains(operand)).collect())
            }
            (stored, _) => (stored == condition).then(Vec::new),
        }
    }

    /// Whether `pattern` is this sequence with further conditions at its end, as `NAME and CONDITION` produces.
    pub fn is_refined_by(&self, pattern: &Pattern) -> bool {
        let (Pattern::Sequence(stored_first, stored_rest), Pattern::Sequence(first, rest)) = (&self.pattern, pattern)
        else {
            return false;
        };
        match (stored_rest.split_last(), rest.split_last()) {
            (
                Some(((stored_gap, Pattern::Step(stored_last, 1)), stored_middle)),
                Some(((gap, Pattern::Step(Condition::And(conjuncts), 1)), middle)),
            ) => {
                let has_last_step = match stored_last {
                    Condition::And(stored_conjuncts) => conjuncts.starts_with(stored_conjuncts),
                    _ => conjuncts.contains(stored_last),
                };
                has_last_step && stored_first == first && stored_middle == middle && stored_gap == gap
            }
            _ => false,
        }
    }
}
