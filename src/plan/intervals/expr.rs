//! The expression type, with constructors that simplify.

use std::ops::{Not, Range};

use aixq_index_format::IntervalKey;
use shakmaty::Color;

use crate::plan::Predicate;

/// An inclusive range of ply offsets from the current moment. An offset of ±255 reaches past any covered game.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct PlyOffsets {
    pub min: i16,
    pub max: i16,
}

impl PlyOffsets {
    pub const UNBOUNDED: i16 = 255;
    pub const EARLIER: PlyOffsets = PlyOffsets { min: -PlyOffsets::UNBOUNDED, max: -1 };
    pub const LATER: PlyOffsets = PlyOffsets { min: 1, max: PlyOffsets::UNBOUNDED };
    pub const WHOLE_GAME: PlyOffsets = PlyOffsets { min: -PlyOffsets::UNBOUNDED, max: PlyOffsets::UNBOUNDED };

    pub const fn from_offset(offset: i16) -> PlyOffsets {
        PlyOffsets { min: offset, max: offset }
    }
}

/// A condition on a moment, in three-valued logic.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum IntervalExpr<'a> {
    Constant(bool),
    /// Only replay can decide.
    Unknown,
    Key(IntervalKey),
    Turn(Color),
    /// The ply is in the range.
    Plies(Range<u8>),
    /// The predicate is true at some moment of the game. A [`Lookup`](crate::plan::Lookup) decides it.
    Occurs(&'a Predicate),
    Not(Box<Self>),
    And(Vec<Self>),
    Or(Vec<Self>),
    /// The operand is true at one of the offsets. It is false past the end of the game.
    Within(Box<Self>, PlyOffsets),
}

impl<'a> IntervalExpr<'a> {
    pub const TRUE: IntervalExpr<'a> = IntervalExpr::Constant(true);
    pub const FALSE: IntervalExpr<'a> = IntervalExpr::Constant(false);

    pub fn and(operands: impl IntoIterator<Item = Self>) -> Self {
        Self::join(operands, true)
    }

    pub fn or(operands: impl IntoIterator<Item = Self>) -> Self {
        Self::join(operands, false)
    }

    /// Builds a flat conjunction if `identity` is true, and a flat disjunction otherwise.
    fn join(operands: impl IntoIterator<Item = Self>, identity: bool) -> Self {
        let mut joined = Vec::new();
        for operand in operands {
            match operand {
                Self::Constant(value) if value == identity => {}
                Self::Constant(_) => return operand,
                Self::And(nested) if identity => joined.extend(nested),
                Self::Or(nested) if !identity => joined.extend(nested),
                operand if joined.last() == Some(&operand) => {}
                operand => joined.push(operand),
            }
        }
        match joined.len() {
            0 | 1 => joined.pop().unwrap_or(Self::Constant(identity)),
            _ if identity => Self::And(joined),
            _ => Self::Or(joined),
        }
    }

    /// True where `self` is true at one of `offsets`, in the same game.
    pub fn within(self, offsets: PlyOffsets) -> Self {
        match self {
            Self::Constant(false) => self,
            _ if offsets == PlyOffsets::from_offset(0) => self,
            Self::Constant(true) if offsets.max < 0 => Self::Plies(offsets.max.unsigned_abs() as u8..u8::MAX),
            operand => Self::Within(Box::new(operand.restrict_to_game()), offsets),
        }
    }

    /// Makes the expression false past the end of the game.
    pub fn restrict_to_game(self) -> Self {
        if self.is_restricted_to_game() { self } else { Self::and([self, Self::Key(IntervalKey::InGame)]) }
    }

    fn is_restricted_to_game(&self) -> bool {
        match self {
            Self::Key(_) | Self::Constant(false) => true,
            Self::And(operands) => operands.iter().any(Self::is_restricted_to_game),
            Self::Or(operands) => operands.iter().all(Self::is_restricted_to_game),
            Self::Within(_, offsets) => offsets.min >= 0,
            _ => false,
        }
    }

    fn get_operands(&self) -> &[Self] {
        match self {
            Self::Not(operand) | Self::Within(operand, _) => std::slice::from_ref(operand),
            Self::And(operands) | Self::Or(operands) => operands,
            _ => &[],
        }
    }

    pub fn count_nodes(&self) -> usize {
        1 + self.get_operands().iter().map(Self::count_nodes).sum::<usize>()
    }

    pub fn has_unknown(&self) -> bool {
        *self == Self::Unknown || self.get_operands().iter().any(Self::has_unknown)
    }

    /// Appends the keys that are not yet in `keys`.
    pub fn collect_keys(&self, keys: &mut Vec<IntervalKey>) {
        match self {
            Self::Key(key) if !keys.contains(key) => keys.push(*key),
            _ => self.get_operands().iter().for_each(|operand| operand.collect_keys(keys)),
        }
    }
}

impl Not for IntervalExpr<'_> {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::Constant(value) => Self::Constant(!value),
            Self::Unknown => self,
            Self::Not(operand) => *operand,
            Self::And(operands) => Self::or(operands.into_iter().map(Not::not)),
            Self::Or(operands) => Self::and(operands.into_iter().map(Not::not)),
            operand => Self::Not(Box::new(operand)),
        }
    }
}

/// Bounds the work of a translation, whose result can be exponential in the size of the query.
pub(super) struct NodeBudget(pub usize);

impl NodeBudget {
    /// Deducts `node_count`. Returns `None` once the budget is exhausted.
    pub fn consume(&mut self, node_count: usize) -> Option<()> {
        self.0 = self.0.saturating_sub(node_count);
        (self.0 > 0).then_some(())
    }
}
