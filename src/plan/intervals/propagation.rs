//! Unit propagation: the keys that a conjunction requires or excludes simplify its other operands.

use aixq_index_format::{IntervalKey, PieceClass};
use shakmaty::Role;

use super::expr::IntervalExpr;

/// A key with a known value.
#[derive(Clone, Copy)]
struct Literal {
    key: IntervalKey,
    value: bool,
}

/// Whether `conclusion` is true at every moment at which `premise` is.
fn implies(premise: IntervalKey, conclusion: IntervalKey) -> bool {
    match (premise, conclusion) {
        (IntervalKey::Square(piece, square), IntervalKey::AtLeast(color, class, 1)) if color == piece.color => {
            PieceClass::from_piece(piece.role, square) == Some(class)
                || (piece.role == Role::Pawn && class == PieceClass::PawnsOnFile(square.file()))
        }
        (IntervalKey::AtLeast(color, class, count), IntervalKey::AtLeast(other_color, other_class, other_count)) => {
            color == other_color && class == other_class && count >= other_count
        }
        _ => premise == conclusion || conclusion == IntervalKey::InGame,
    }
}

impl Literal {
    fn from_expr(expr: &IntervalExpr) -> Option<Literal> {
        match expr {
            IntervalExpr::Key(key) => Some(Literal { key: *key, value: true }),
            IntervalExpr::Not(operand) => {
                Literal::from_expr(operand).map(|literal| Literal { value: false, ..literal })
            }
            _ => None,
        }
    }

    /// Returns the value of `key` if it follows from this literal.
    fn infer_value(self, key: IntervalKey) -> Option<bool> {
        if self.value { implies(self.key, key).then_some(true) } else { implies(key, self.key).then_some(false) }
    }
}

/// Simplifies every conjunction in `expr`.
pub(super) fn propagate_literals(expr: IntervalExpr) -> IntervalExpr {
    match expr {
        IntervalExpr::And(mut operands) => {
            // Simplifying an operand can produce a new literal. A second pass catches nearly all of those.
            for _ in 0..2 {
                for index in 0..operands.len() {
                    let operand = std::mem::replace(&mut operands[index], IntervalExpr::TRUE);
                    let literals: Vec<Literal> = operands.iter().filter_map(Literal::from_expr).collect();
                    operands[index] = substitute_literals(operand, &literals);
                }
                operands = match IntervalExpr::and(operands) {
                    IntervalExpr::And(operands) => operands,
                    expr => return propagate_literals(expr),
                };
            }
            IntervalExpr::and(operands.into_iter().map(propagate_literals))
        }
        IntervalExpr::Or(operands) => IntervalExpr::or(operands.into_iter().map(propagate_literals)),
        IntervalExpr::Not(operand) => !propagate_literals(*operand),
        IntervalExpr::Within(operand, offsets) => propagate_literals(*operand).within(offsets),
        expr => expr,
    }
}

/// Replaces the keys of `expr` whose value at the current moment follows from `literals`.
fn substitute_literals<'a>(expr: IntervalExpr<'a>, literals: &[Literal]) -> IntervalExpr<'a> {
    let substitute = |operand| substitute_literals(operand, literals);
    match expr {
        IntervalExpr::Key(key) => {
            literals.iter().find_map(|literal| literal.infer_value(key)).map_or(expr, IntervalExpr::Constant)
        }
        IntervalExpr::Not(operand) => !substitute(*operand),
        IntervalExpr::And(operands) => IntervalExpr::and(operands.into_iter().map(substitute)),
        IntervalExpr::Or(operands) => IntervalExpr::or(operands.into_iter().map(substitute)),
        expr => expr,
    }
}
