//! Recognizes the queries that the stored games of a hot position can answer.

use aixq_grammar::{Condition, Pattern, Position};

use super::{Lowering, PatternExpr, Predicate};
use crate::{game::PositionKey, segment::hot::can_be_hot};

/// A query for one fully specified opening position, in the games that pass a filter.
#[derive(Clone)]
pub(crate) struct HotQuery {
    pub key: PositionKey,
    /// One step with a game-level predicate.
    pub game_filter: PatternExpr,
}

impl HotQuery {
    /// Adds the game-level predicate `game_filter`.
    pub fn restrict_games(self, game_filter: Predicate) -> HotQuery {
        HotQuery { game_filter: self.game_filter.restrict_games(game_filter), ..self }
    }

    /// Returns `None` if `pattern` is not such a query.
    pub fn new(mut pattern: &Pattern, lowering: &mut Lowering) -> Option<HotQuery> {
        let mut conjuncts = Vec::new();
        while let Pattern::Where(inner, game_filter) = pattern {
            conjuncts.push(game_filter);
            pattern = inner;
        }
        let step_conjuncts = match pattern {
            Pattern::Step(Condition::And(operands), 1) => &operands[..],
            Pattern::Step(condition, 1) => std::slice::from_ref(condition),
            _ => return None,
        };
        let (key_index, key) =
            step_conjuncts.iter().enumerate().find_map(|(index, condition)| Some((index, to_hot_key(condition)?)))?;
        conjuncts.extend(step_conjuncts[..key_index].iter().chain(&step_conjuncts[key_index + 1..]));
        let game_filter = Predicate::and(conjuncts.into_iter().map(|condition| lowering.lower_condition(condition)));
        game_filter.is_game_level().then_some(HotQuery { key, game_filter: PatternExpr::Step(game_filter, 1) })
    }
}

/// Returns the key of `condition`, if it is a fully specified position that can be hot.
pub(crate) fn to_hot_key(condition: &Condition) -> Option<PositionKey> {
    let Condition::Position(position) = condition else { return None };
    let Position { board, turn, castling, en_passant } = &**position;
    can_be_hot(board).then_some(PositionKey::new(board, (*turn)?, (*castling)?, (*en_passant)?))
}
