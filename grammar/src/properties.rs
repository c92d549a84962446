//! The column types of the table of terms and keys.

use std::ops::RangeInclusive;

use crate::{GameNumber, Measure, NumberHeader, SeriesKind};

/// One row of the table, as help and completion show it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TermInfo {
    /// The word.
    pub name: &'static str,
    /// The syntax that follows the word, such as `(SET)`. Empty for a word without arguments.
    pub arguments: &'static str,
    /// The section of the help that lists the word.
    pub category: Category,
    /// A one-line description.
    pub help: &'static str,
}

/// The role of a word in the language.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    /// A boolean expression.
    Condition,
    /// A set of squares.
    Set,
    /// A numeric expression.
    Number,
    /// A header of the game.
    Header,
    /// A non-numeric value that is not a header.
    Attribute,
    /// A key that is not valid in a query, or has a different meaning there.
    Key,
}

/// The type of the values of a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueType {
    /// `true` or `false`.
    Bool,
    /// A number without a fraction.
    Integer,
    /// Any number.
    Decimal,
    /// The name of a square.
    Square,
    /// Any other string.
    Text,
}

/// The values that a number can take, in the units of a query.
#[derive(Clone, Debug, PartialEq)]
pub struct Domain {
    /// The bounds, which may be infinite.
    pub range: RangeInclusive<f64>,
    /// Whether every value is an integer.
    pub is_integer: bool,
}

/// The effect of `flipcolor` on a term of type `T`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flip<T> {
    /// The value does not depend on the sides.
    Unchanged,
    /// The value changes its sign.
    Negated,
    /// The value is a percentage, and becomes 100 minus itself.
    Complemented,
    /// The term becomes its counterpart for the other side.
    Becomes(T),
}

/// Data that a number reads, in addition to the plies up to its moment.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Input {
    /// A per-ply series. The number is missing in a game without it.
    Series(SeriesKind),
    /// A header.
    Header(NumberHeader),
    /// The move played at the moment. The number is missing at the end of a game.
    Move,
}

/// The static properties of a [`Measure`].
#[derive(Clone, Debug, PartialEq)]
pub struct MeasureProperties {
    /// The possible values.
    pub domain: Domain,
    /// The effect of `flipcolor`.
    pub flip: Flip<Measure>,
    /// The data that the measure reads.
    pub inputs: &'static [Input],
    /// `always`, `never` and the aggregates skip the moments at which this measure is missing.
    pub skips_without: Option<Measure>,
    /// The estimated time to compute the measure at every moment of one game, in nanoseconds.
    pub cost: u64,
}

/// The static properties of a [`GameNumber`].
#[derive(Clone, Debug, PartialEq)]
pub struct GameNumberProperties {
    /// The possible values.
    pub domain: Domain,
    /// The effect of `flipcolor`.
    pub flip: Flip<GameNumber>,
    /// Whether the number reads the game's date.
    pub reads_date: bool,
    /// Whether the number is relative to a chosen player.
    pub requires_player: bool,
}

/// The static properties of a [`NumberHeader`]. Each is one stored column, so all have the same inputs and cost.
#[derive(Clone, Debug, PartialEq)]
pub struct HeaderProperties {
    /// The possible values.
    pub domain: Domain,
    /// The effect of `flipcolor`.
    pub flip: Flip<NumberHeader>,
}
