//! Per-game flags, with which a query excludes games before it decompresses any annotations.

use aixq_index_format::codes;

use crate::game::Game;

/// A property of a game's main line. [`Column::Flags`](super::columns::Column::Flags) has a bit for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum GameFlag {
    Truncated,
    /// Some comment has text, as opposed to only commands and engine scores.
    HasComments,
    HasNags,
    HasVariations,
    HasDepths,
}

impl GameFlag {
    const ALL: [GameFlag; 5] =
        [GameFlag::Truncated, GameFlag::HasComments, GameFlag::HasNags, GameFlag::HasVariations, GameFlag::HasDepths];

    fn to_mask(self) -> i64 {
        match self {
            GameFlag::Truncated => codes::flag::TRUNCATED,
            GameFlag::HasComments => codes::flag::COMMENTS,
            GameFlag::HasNags => codes::flag::NAGS,
            GameFlag::HasVariations => codes::flag::VARIATIONS,
            GameFlag::HasDepths => codes::flag::DEPTHS,
        }
    }

    fn is_set_for(self, game: &Game) -> bool {
        let line = &game.annotations.main_line;
        match self {
            GameFlag::Truncated => game.is_truncated(),
            GameFlag::HasComments => line.comments.iter().any(|comment| !comment.get_text().is_empty()),
            GameFlag::HasNags => !line.nags.is_empty(),
            GameFlag::HasVariations => !game.annotations.variations.is_empty(),
            GameFlag::HasDepths => line.depths.iter().any(Option::is_some),
        }
    }
}

/// Returns the column value of `game`, which is null if it has no flag.
#[inline]
pub(super) fn encode_flags(game: &Game) -> Option<i64> {
    if game.annotations.is_empty() {
        return None;
    }
    GameFlag::ALL
        .into_iter()
        .filter(|flag| flag.is_set_for(game))
        .map(GameFlag::to_mask)
        .reduce(|left, right| left | right)
}
