//! The terms that are relative to a chosen player.

use shakmaty::Color;

/// A per-moment value from the side of the chosen player.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is the term of that name")]
pub enum PlayerMeasure {
    MyClock,
    OpponentClock,
    MyEval,
    MyBalance,
}

/// A non-numeric value of a game, from the side of the chosen player.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PlayerAttribute {
    /// `color`.
    Color,
    /// `opponent`: the name of the other side.
    Opponent,
    /// `outcome`.
    Outcome,
    /// `previous_outcome`.
    PreviousOutcome,
}

/// The result of a finished game for one side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is the outcome of that name")]
pub enum Outcome {
    Win,
    Draw,
    Loss,
}

impl Outcome {
    /// All variants, in discriminant order.
    pub const ALL: [Outcome; 3] = [Outcome::Win, Outcome::Draw, Outcome::Loss];

    /// The name of the outcome in a query.
    pub const fn name(self) -> &'static str {
        ["win", "draw", "loss"][self as usize]
    }

    /// The points for the outcome: 1, 0.5 or 0.
    pub const fn score(self) -> f64 {
        [1.0, 0.5, 0.0][self as usize]
    }

    /// Returns the result of a game in which `side` has this outcome.
    pub const fn to_result(self, side: Color) -> crate::GameResult {
        let result = crate::GameResult::ALL[self as usize];
        if side.is_white() { result } else { result.swap_colors() }
    }
}

/// How the text of a query or a key depends on a chosen player. `T` is its syntax tree.
#[derive(Clone, Debug, PartialEq)]
pub struct PlayerUsage<T> {
    /// The first word that requires a player.
    pub first_word: Option<String>,
    /// Whether the text names a side that can be the opponent's. The measures of the side to move, such as `loss`,
    /// are then not restricted to the player's moves.
    pub names_side: bool,
    /// The tree to use if there is a player, in which a name without a side is the player's own. `None` if the text
    /// has no such name.
    pub own_tree: Option<Box<T>>,
}

impl<T> Default for PlayerUsage<T> {
    fn default() -> PlayerUsage<T> {
        PlayerUsage { first_word: None, names_side: false, own_tree: None }
    }
}
