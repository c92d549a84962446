//! Distributes `after` and `before` over a conjunction, so that its operands are sorted by cost together with those at
//! other moments.

use crate::plan::{MovePredicate, Predicate};

/// A longer conjunction is not split, because each part repeats the enclosing shifts.
const MAX_SPLIT_OPERAND_COUNT: usize = 12;

impl Predicate {
    /// Returns predicates whose conjunction is equivalent to `self`.
    pub(super) fn into_conjuncts(self) -> Vec<Predicate> {
        let distribute = |operand: Predicate, shift: fn(Box<Predicate>) -> Predicate| {
            operand.split_shifted_operand().into_iter().map(|part| shift(Box::new(part))).collect()
        };
        match self {
            Predicate::And(operands) => operands,
            Predicate::After(operand) => distribute(*operand, Predicate::After),
            Predicate::Before(operand) => distribute(*operand, Predicate::Before),
            predicate => vec![predicate],
        }
    }

    /// Splits a conjunction into one part that reads no square set, and one part for each other constraint.
    fn split_shifted_operand(self) -> Vec<Predicate> {
        if self.get_conjuncts().len() > MAX_SPLIT_OPERAND_COUNT || self.has_no_sets() {
            return vec![self];
        }
        let (cheap_operands, mut parts): (Vec<_>, Vec<_>) =
            self.into_conjuncts().into_iter().flat_map(Predicate::split_move).partition(Predicate::has_no_sets);
        // The evaluator skips a prefilter only inside an `And`, so a single operand is wrapped too.
        parts.extend((!cheap_operands.is_empty()).then_some(Predicate::And(cheap_operands)));
        parts
    }

    /// Splits a move predicate into its masks and each of its set constraints.
    fn split_move(self) -> Vec<Predicate> {
        match self {
            Predicate::Move(mut masks) if (1..=MAX_SPLIT_OPERAND_COUNT).contains(&masks.sets.len()) => {
                let constraints = std::mem::take(&mut masks.sets)
                    .into_iter()
                    .map(|constraint| MovePredicate { sets: vec![constraint], ..MovePredicate::ANY });
                constraints.chain((*masks != MovePredicate::ANY).then_some(*masks)).map(Predicate::from).collect()
            }
            predicate => vec![predicate],
        }
    }
}
