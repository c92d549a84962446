//! Non-numeric values that are not headers: annotations, the phase and the opening name.

use crate::{PlayerAttribute, TextPredicate};

/// A non-numeric value that a query can test, and that is also a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Attribute {
    /// `comment`.
    Comment,
    /// `nag`: any number of codes for each moment.
    Nag,
    /// `variation`. As a key it is the name of the line that matched.
    Variation,
    /// `phase`.
    Phase,
    /// `opening_name`.
    OpeningName,
    /// A value from the side of the chosen player. A predicate on it expands to other conditions.
    Player(PlayerAttribute),
}

/// A predicate on an [`Attribute`], or `truncated`.
#[derive(Clone, Debug, PartialEq)]
pub enum AttributePredicate {
    /// A predicate on the text of the move's comments.
    Comment(TextPredicate),
    /// One of the move's NAGs is in the list.
    Nag(Vec<u8>),
    /// The source gives an alternative to the move played.
    Variation,
    /// The source continues with a move that cannot be replayed.
    Truncated,
    /// The phase is in the list.
    Phase(Vec<Phase>),
    /// A predicate on the name of the game's last named position.
    OpeningName(TextPredicate),
}

impl AttributePredicate {
    /// Whether the value is constant over the moments of a game.
    pub const fn is_whole_game(&self) -> bool {
        match self {
            AttributePredicate::Truncated | AttributePredicate::OpeningName(_) => true,
            AttributePredicate::Comment(_)
            | AttributePredicate::Nag(_)
            | AttributePredicate::Variation
            | AttributePredicate::Phase(_) => false,
        }
    }
}

/// A part of a game, as Lichess divides it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is the phase of that name")]
pub enum Phase {
    Opening,
    Middlegame,
    Endgame,
}

impl Phase {
    /// All variants, in discriminant order.
    pub const ALL: [Phase; 3] = [Phase::Opening, Phase::Middlegame, Phase::Endgame];

    /// The name of the phase in a query.
    pub const fn name(self) -> &'static str {
        ["opening", "middlegame", "endgame"][self as usize]
    }
}

/// The move marks, in the order of their NAGs from 1.
pub const MOVE_MARKS: [&str; 6] = ["!", "?", "!!", "??", "!?", "?!"];

/// Returns the NAG that says of the other side what `code` says of one. The PGN standard defines 14 to 139 in pairs.
pub const fn swap_nag_colors(code: u8) -> u8 {
    if matches!(code, 14..=139) { code ^ 1 } else { code }
}
