//! Evaluates `any`, and the variables that it binds.

use std::rc::Rc;

use super::{Evaluator, Moments, variable::Variable};
use crate::{
    Result,
    plan::{Predicate, SquareSetExpr},
    simd::Buffer,
};

/// A moment at which the body has not matched yet.
#[derive(Clone, Copy)]
struct PendingMoment {
    index: usize,
    /// The squares that the variable has not been bound to yet. Never empty.
    squares: u64,
}

impl<'a> Evaluator<'a> {
    /// Binds the variable to one square of `domain` per moment in each iteration, until every moment has satisfied
    /// `body` or has no square left.
    pub(super) fn evaluate_any(
        &self,
        domain: &SquareSetExpr,
        body: &Predicate,
        selection: &Moments,
    ) -> Result<Moments> {
        let batch = self.batch;
        let mut pending = Vec::new();
        batch.for_each_chunk(selection, |chunk| {
            let squares = self.evaluate_rows(domain, chunk)?;
            let rows = chunk.find_non_empty_rows(&squares);
            pending.extend(rows.iter().map(|&row| PendingMoment {
                index: chunk.indices[row as usize] as usize,
                squares: squares[row as usize],
            }));
            Ok(())
        })?;
        let mut matched = batch.new_empty_set();
        let reads_distant_moments = body.has_unbounded_offset();
        while let Some(first) = pending.first() {
            self.context.options.check_interrupted()?;
            // A body that reads distant moments of the game needs the same binding at every moment.
            let first_square = first.squares.trailing_zeros();
            let allowed_squares = if reads_distant_moments { 1 << first_square } else { u64::MAX };
            let mut bindings = Buffer::filled(batch.len(), first_square as u8);
            let mut bound_moments = batch.new_empty_set();
            let lanes = &mut bindings[..];
            bound_moments.insert_ascending(pending.iter_mut().filter_map(|moment| {
                let square = (moment.squares & allowed_squares).lowest_one()?;
                lanes[moment.index] = square as u8;
                moment.squares ^= 1 << square;
                Some(moment.index)
            }));
            let variable = Variable { squares: Rc::new(bindings), offset: 0 };
            let variables = self.variables.iter().cloned().chain([variable]).collect();
            matched = matched | &Evaluator { variables, ..*self }.evaluate_predicate(body, &bound_moments)?;
            // `Vec::retain` would branch on an unpredictable condition.
            let mut pending_count = 0;
            for pending_index in 0..pending.len() {
                let moment = pending[pending_index];
                pending[pending_count] = moment;
                pending_count += usize::from((moment.squares != 0) & !matched.contains(moment.index));
            }
            pending.truncate(pending_count);
        }
        Ok(matched)
    }

    /// Returns an evaluator for the moments that are `offset` plies after those at which the variables are bound.
    pub(super) fn with_shifted_variables(&self, offset: isize) -> Evaluator<'a> {
        let shift = |variable: &Variable| Variable { offset: variable.offset - offset, ..variable.clone() };
        Evaluator { variables: self.variables.iter().map(shift).collect(), ..*self }
    }
}
