//! Lowers `any`. Conditions of the body that can be evaluated for all squares at once restrict the domain, so that the
//! body runs for few bindings.

use crate::plan::{NumericExpr, Predicate, SquareSetExpr, Term};

/// The highest attack count that a set can require.
const MAX_ATTACK_COUNT: i64 = 3;

impl Predicate {
    /// Builds the predicate that `body` is true for some square of `domain`.
    pub fn from_any(domain: SquareSetExpr, mut body: Predicate) -> Predicate {
        let prefilter = domain.build_prefilter();
        let restricted_domain = match body.extract_played_square(0) {
            Some(played) => SquareSetExpr::Intersection(vec![domain, played]),
            None => {
                body.get_conjuncts().iter().find_map(|conjunct| conjunct.restrict_domain(&domain)).unwrap_or(domain)
            }
        };
        let conjuncts = if let Predicate::And(operands) = body { operands } else { vec![body] };
        let (invariants, conjuncts): (Vec<_>, Vec<_>) = conjuncts.into_iter().partition(Predicate::has_no_sets);
        let quantifier = Predicate::Any(restricted_domain, Box::new(Predicate::and(conjuncts)));
        Predicate::and([prefilter, quantifier].into_iter().chain(invariants))
    }

    /// Whether the predicate is known to contain no square set, and therefore no variable.
    pub(super) fn has_no_sets(&self) -> bool {
        match self {
            Predicate::Header(_) | Predicate::Flag(_) | Predicate::StartsWith(_) | Predicate::SumInRange(..) => true,
            Predicate::Move(predicate) => predicate.sets.is_empty(),
            Predicate::Not(operand) | Predicate::After(operand) | Predicate::Before(operand) => operand.has_no_sets(),
            Predicate::And(operands) | Predicate::Or(operands) => operands.iter().all(Predicate::has_no_sets),
            _ => false,
        }
    }

    /// Returns a square of a played move that the variable must be bound to, and removes the constraint that such a
    /// binding makes redundant. `self` is `offset` plies after the binding.
    fn extract_played_square(&mut self, offset: isize) -> Option<SquareSetExpr> {
        match self {
            Predicate::And(operands) => operands.iter_mut().find_map(|operand| operand.extract_played_square(offset)),
            Predicate::After(operand) => operand.extract_played_square(offset + 1),
            Predicate::Before(operand) => operand.extract_played_square(offset - 1),
            Predicate::Move(predicate) => {
                let move_square = predicate.sets.iter().find(|(_, set)| set.is_within_variable())?.0;
                predicate.sets.retain(|constraint| *constraint != (move_square, SquareSetExpr::Variable(0)));
                Some(SquareSetExpr::Played(move_square, offset))
            }
            _ => None,
        }
    }

    /// Returns a subset of `domain` that includes every binding for which `self` is true, if `self` requires an attack
    /// to or from the variable.
    fn restrict_domain(&self, domain: &SquareSetExpr) -> Option<SquareSetExpr> {
        let (set, min_count) = match self {
            Predicate::NotEmpty(set) => (set, 1),
            Predicate::InInterval(NumericExpr { constant: 0.0, terms }, interval) if interval.inside => {
                match &terms[..] {
                    [(1.0, Term::Count(set))] => (set, *interval.to_integer_range().start()),
                    _ => return None,
                }
            }
            _ => return None,
        };
        let min_count = u8::try_from(min_count.min(MAX_ATTACK_COUNT)).ok().filter(|&count| count > 0)?;
        let (variable_attacks, partners) = set.find_attack_partners()?;
        let sets = Box::new([domain.clone(), partners]);
        let pieces = sets[usize::from(!variable_attacks)].compute_superset().collect_pieces();
        // A slider can attack several empty squares in one direction, which the set-wise count would miss.
        let has_only_pieces = sets[1].compute_superset().get_empty_mask().is_empty();
        match (variable_attacks, min_count) {
            (true, 1) => Some(SquareSetExpr::Attacks(sets, pieces)),
            (false, 1) => Some(SquareSetExpr::AttackedBy(sets, pieces)),
            (true, _) => has_only_pieces.then_some(SquareSetExpr::AttacksAtLeast(sets, pieces, min_count)),
            (false, _) => Some(SquareSetExpr::AttackedByAtLeast(sets, pieces, min_count)),
        }
    }
}

impl SquareSetExpr {
    /// Whether the set can contain only the square of the innermost variable.
    fn is_within_variable(&self) -> bool {
        match self {
            SquareSetExpr::Variable(depth) => *depth == 0,
            SquareSetExpr::Intersection(sets) => sets.iter().any(SquareSetExpr::is_within_variable),
            SquareSetExpr::Except(sets) | SquareSetExpr::Attacks(sets, _) | SquareSetExpr::AttackedBy(sets, _) => {
                sets[0].is_within_variable()
            }
            _ => false,
        }
    }

    /// Finds a set outside the scope of the innermost variable that has, for each square of `self`, a distinct square
    /// that the variable attacks (`true`) or is attacked from (`false`).
    fn find_attack_partners(&self) -> Option<(bool, SquareSetExpr)> {
        let (SquareSetExpr::Attacks(sets, _) | SquareSetExpr::AttackedBy(sets, _) | SquareSetExpr::Except(sets)) = self
        else {
            return None;
        };
        let is_attack = !matches!(self, SquareSetExpr::Except(_));
        let first_attacks = matches!(self, SquareSetExpr::Attacks(..));
        if is_attack && sets[1].is_within_variable() {
            return Some((!first_attacks, sets[0].leave_scope()?));
        }
        if is_attack && sets[0].is_within_variable() {
            return Some((first_attacks, sets[1].leave_scope()?));
        }
        // `self` filters `sets[0]`. The same filter applies to the partners, unless they are the variable's own.
        let (variable_attacks, partners) = sets[0].find_attack_partners()?;
        let Some(filter) = sets[1].leave_scope().filter(|_| !sets[0].is_within_variable()) else {
            return Some((variable_attacks, partners));
        };
        let mut filtered = self.clone();
        filtered.get_operands_mut().clone_from_slice(&[partners, filter]);
        Some((variable_attacks, filtered))
    }

    /// Returns the same set for use outside the innermost `any`, or `None` if it reads that variable.
    fn leave_scope(&self) -> Option<SquareSetExpr> {
        let mut set = self.clone();
        let mut stack = vec![&mut set];
        while let Some(set) = stack.pop() {
            match set {
                SquareSetExpr::Variable(depth) => *depth = depth.checked_sub(1)?,
                set => stack.extend(set.get_operands_mut()),
            }
        }
        Some(set)
    }

    fn get_operands_mut(&mut self) -> &mut [SquareSetExpr] {
        match self {
            SquareSetExpr::Union(sets) | SquareSetExpr::Intersection(sets) | SquareSetExpr::Ray(sets) => sets,
            SquareSetExpr::Except(sets)
            | SquareSetExpr::Attacks(sets, _)
            | SquareSetExpr::AttackedBy(sets, _)
            | SquareSetExpr::AttacksAtLeast(sets, ..)
            | SquareSetExpr::AttackedByAtLeast(sets, ..) => &mut sets[..],
            SquareSetExpr::AttacksThrough(sets, _) | SquareSetExpr::AttackedThrough(sets, _) => &mut sets[..],
            SquareSetExpr::Between(sets) => &mut sets[..],
            SquareSetExpr::Shifted(set, _) | SquareSetExpr::ByValue(set, _) => std::slice::from_mut(set),
            SquareSetExpr::Fixed(_)
            | SquareSetExpr::MoveSquare(_)
            | SquareSetExpr::Safety(_)
            | SquareSetExpr::CastlingRights
            | SquareSetExpr::Passed
            | SquareSetExpr::Isolated
            | SquareSetExpr::Doubled
            | SquareSetExpr::Pinned
            | SquareSetExpr::Origin(_)
            | SquareSetExpr::Variable(_)
            | SquareSetExpr::Played(..) => &mut [],
        }
    }
}
