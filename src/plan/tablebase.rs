//! Lowers the comparisons that read `wdl` or `dtz`.

use aixq_grammar::{Measure, Pieces};
use shakmaty_syzygy::Metric;

use super::{Lowering, NumericExpr, PieceSquareSum, Predicate, Term};
use crate::Error;

impl Lowering {
    /// Fails the lowering unless the search has the tables for `metric`.
    pub(super) fn require_tablebase(&mut self, metric: Metric) {
        self.reads_tablebase = true;
        let word = if metric == Metric::Wdl { "wdl" } else { "dtz" };
        let tablebase = self.budget.options.tablebase.as_ref().ok_or(Error::TablebaseRequired(word));
        if let Err(error) = tablebase.and_then(|tablebase| tablebase.check_metric(metric)) {
            self.budget.fail(error);
        }
    }

    /// Returns `build_predicate(value)`. If `value` is missing outside the tablebase, the predicate first tests the
    /// number of pieces, which the material posting lists answer.
    pub(super) fn restrict_to_tablebase(
        &self,
        value: NumericExpr,
        build_predicate: impl FnOnce(NumericExpr) -> Predicate,
    ) -> Predicate {
        let is_probed = !value.has_only_terms(&|term| !matches!(term, Term::Measure(Measure::Wdl | Measure::Dtz)));
        let Some(tablebase) = self.budget.options.tablebase.as_ref().filter(|_| is_probed) else {
            return build_predicate(value);
        };
        let piece_counts = 0..=tablebase.max_piece_count() as i32;
        Predicate::and([
            Predicate::from_sum(PieceSquareSum::from_pieces(Pieces::ALL), piece_counts),
            build_predicate(value),
        ])
    }
}
