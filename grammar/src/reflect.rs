//! `flipcolor` and `mirror`, as rewrites of the syntax tree.

use std::mem;

use shakmaty::{Bitboard, Board, CastlingSide, Color, Square};

use crate::*;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reflection {
    /// Flips the board vertically and swaps the sides.
    Colors,
    /// Flips the board horizontally.
    Files,
}

pub(crate) trait Reflect {
    fn reflect(&mut self, reflection: Reflection);

    fn to_reflected(&self, reflection: Reflection) -> Self
    where
        Self: Clone,
    {
        let mut copy = self.clone();
        copy.reflect(reflection);
        copy
    }
}

macro_rules! impl_flip_colors {
    ($($tree:ty),*) => {$(
        impl $tree {
            /// Returns a copy with the board flipped vertically and the sides swapped.
            #[must_use]
            pub fn flip_colors(&self) -> $tree {
                self.to_reflected(Reflection::Colors)
            }
        }
    )*};
}
impl_flip_colors!(Pattern, Condition, Number, Set, Key);

impl<T: Reflect> Reflect for [T] {
    fn reflect(&mut self, reflection: Reflection) {
        self.iter_mut().for_each(|item| item.reflect(reflection));
    }
}

impl<T: Reflect> Reflect for Option<T> {
    fn reflect(&mut self, reflection: Reflection) {
        self.as_mut_slice().reflect(reflection);
    }
}

/// Implements [`Reflect`] for a `Copy` type, given its value under each reflection.
macro_rules! impl_reflect {
    ($($leaf:ty: |$value:ident| $colors:expr, $files:expr;)*) => {$(
        impl Reflect for $leaf {
            fn reflect(&mut self, reflection: Reflection) {
                let $value = *self;
                *self = if reflection == Reflection::Colors { $colors } else { $files };
            }
        }
    )*};
}
impl_reflect! {
    Square: |square| square.flip_vertical(), square.flip_horizontal();
    Bitboard: |squares| squares.flip_vertical(), squares.flip_horizontal();
    Color: |color| color.other(), color;
    CastlingSide: |side| side, side.other();
    Pieces: |pieces| pieces.swap_colors(), pieces;
    GameResult: |result| result.swap_colors(), result;
    TextHeader: |header| header.swap_colors(), header;
    Measure: |measure| measure.get_properties().flip.get_counterpart(measure), measure;
}

impl<T: Copy> Flip<T> {
    /// Returns the term that the flipped form of `term` reads.
    fn get_counterpart(self, term: T) -> T {
        match self {
            Flip::Unchanged | Flip::Negated | Flip::Complemented => term,
            Flip::Becomes(counterpart) => counterpart,
        }
    }

    /// Returns the flipped form of `term`. `to_number` wraps a term.
    fn apply(self, term: T, to_number: fn(T) -> Number) -> Number {
        match self {
            Flip::Unchanged => to_number(term),
            Flip::Negated => Number::Negate(Box::new(to_number(term))),
            Flip::Complemented => {
                Number::Sum(vec![Number::Hundredths(10_000.0), Number::Negate(Box::new(to_number(term)))])
            }
            Flip::Becomes(counterpart) => to_number(counterpart),
        }
    }
}

impl Reflect for Board {
    fn reflect(&mut self, reflection: Reflection) {
        match reflection {
            Reflection::Colors => self.mirror(),
            Reflection::Files => self.flip_horizontal(),
        }
    }
}

impl Reflect for TextField {
    fn reflect(&mut self, reflection: Reflection) {
        match self {
            TextField::Header(header) => header.reflect(reflection),
            // Tags such as WhiteTeam and BlackFideId belong to a side.
            TextField::Tag(name) if reflection == Reflection::Colors => {
                if let Some(color) = name.get(..5).and_then(|side| side.to_lowercase().parse::<Color>().ok()) {
                    name.replace_range(..5, color.fold_wb("Black", "White"));
                }
            }
            TextField::Tag(_) => {}
        }
    }
}

impl Reflect for Pattern {
    fn reflect(&mut self, reflection: Reflection) {
        match self {
            Pattern::Step(condition, _) => condition.reflect(reflection),
            Pattern::Sequence(first, rest) => {
                first.reflect(reflection);
                for (gap, pattern) in rest {
                    gap.without.reflect(reflection);
                    pattern.reflect(reflection);
                }
            }
            Pattern::Either(patterns) => patterns.reflect(reflection),
            Pattern::FlipColor(patterns) => patterns.reflect(reflection),
            Pattern::Where(pattern, condition) => reflect_both(reflection, &mut **pattern, condition),
        }
    }
}

fn reflect_both(reflection: Reflection, first: &mut impl Reflect, second: &mut (impl Reflect + ?Sized)) {
    first.reflect(reflection);
    second.reflect(reflection);
}

impl Reflect for Condition {
    fn reflect(&mut self, reflection: Reflection) {
        use Condition::*;
        let swaps_sides = reflection == Reflection::Colors;
        match self {
            Constant(_) | Check | Mate | Stalemate | Start | End => {}
            Not(inner) | After(inner) | Before(inner) | Later(inner) | Earlier(inner) => inner.reflect(reflection),
            And(operands) | Or(operands) => operands.reflect(reflection),
            Position(position) => {
                reflect_both(reflection, &mut position.board, &mut position.turn);
                reflect_both(reflection, &mut position.castling, &mut position.en_passant);
            }
            InSet(_, reflections) if swaps_sides => reflections.flips_colors ^= true,
            InSet(_, reflections) => reflections.mirrors_files ^= true,
            Board(board) => board.reflect(reflection),
            Pawns { white, black } => {
                reflect_both(reflection, white, black);
                if swaps_sides {
                    mem::swap(white, black);
                }
            }
            Material(sides) | Imbalance(sides) if swaps_sides => mem::swap(&mut sides.white, &mut sides.black),
            Material(_) | Imbalance(_) => {}
            Turn(color) | PlayerSide(color) => color.reflect(reflection),
            NotEmpty(set) => set.reflect(reflection),
            Any(set, condition) => reflect_both(reflection, set, &mut **condition),
            Move(facts) | Legal(facts) => facts.reflect(reflection),
            Route(pieces, squares) => reflect_both(reflection, pieces, &mut squares[..]),
            Compare(left, _, right) => reflect_both(reflection, &mut **left, &mut **right),
            Has(number) => number.reflect(reflection),
            Header(HeaderPredicate::Text(field, _)) => field.reflect(reflection),
            Header(HeaderPredicate::Result(results)) => results.reflect(reflection),
            Header(HeaderPredicate::Speed(_) | HeaderPredicate::Date(..) | HeaderPredicate::Timestamp(..)) => {}
            Attribute(AttributePredicate::Nag(codes)) if swaps_sides => {
                codes.iter_mut().for_each(|code| *code = swap_nag_colors(*code));
            }
            Attribute(_) => {}
            Ever(pattern) => pattern.reflect(reflection),
            Never(pattern, required) => reflect_both(reflection, &mut **pattern, &mut required[..]),
        }
    }
}

impl Reflect for MoveFact {
    fn reflect(&mut self, reflection: Reflection) {
        use MoveFact::*;
        match self {
            By(color) => color.reflect(reflection),
            From(set) | To(set) | Captures(set) => set.reflect(reflection),
            Castle(side) => side.reflect(reflection),
            Capture(_) | Promotes(_) | NoCastle | EnPassant | Check | Mate => {}
        }
    }
}

impl Reflect for Set {
    fn reflect(&mut self, reflection: Reflection) {
        use Set::*;
        match self {
            Squares(squares) => squares.reflect(reflection),
            Pieces(pieces) => pieces.reflect(reflection),
            Origin(square) => square.reflect(reflection),
            Union(sets) | Intersection(sets) | Ray(sets) => sets.reflect(reflection),
            Except(left, right) | Attacks(left, right) | AttackedBy(left, right) => {
                reflect_both(reflection, &mut **left, &mut **right)
            }
            AttacksThrough(sets) | AttackedThrough(sets) => sets.reflect(reflection),
            After(set) | Before(set) | WorthMore(set) | WorthLess(set) => set.reflect(reflection),
            Between(sets) => sets.reflect(reflection),
            FromSquare | ToSquare | Safety(_) => {}
            Empty | CastlingRights | Passed | Isolated | Doubled | Pinned | Variable(_) => {}
        }
    }
}

impl Reflect for Number {
    fn reflect(&mut self, reflection: Reflection) {
        match self {
            Number::Negate(number) => {
                number.reflect(reflection);
                if let Number::Negate(inner) = &mut **number {
                    *self = mem::replace(inner, Number::Hundredths(0.0));
                }
            }
            Number::Abs(number) => number.reflect(reflection),
            Number::Hundredths(_) => {}
            Number::Sum(terms) => terms.reflect(reflection),
            Number::Product(operands) | Number::Quotient(operands) => operands.reflect(reflection),
            Number::Count(set) | Number::Points(set) => set.reflect(reflection),
            Number::Distance(board) => board.reflect(reflection),
            Number::Measure(_) | Number::Header(_) | Number::Game(_) if reflection == Reflection::Files => {}
            Number::Measure(measure) => *self = measure.get_properties().flip.apply(*measure, Number::Measure),
            Number::Header(header) => *self = header.get_properties().flip.apply(*header, Number::Header),
            Number::Game(number) => *self = number.get_properties().flip.apply(*number, Number::Game),
            Number::Aggregate(aggregate) => {
                reflect_both(reflection, &mut aggregate.filter, &mut aggregate.required_measures[..]);
                if let Fold::Sum(number) | Fold::Avg(number) | Fold::Min(number) | Fold::Max(number) =
                    &mut aggregate.fold
                {
                    number.reflect(reflection);
                }
            }
        }
    }
}

/// A key such as `move` or `result` has no subtree to rewrite: the code that evaluates it flips the value.
impl Reflect for Key {
    fn reflect(&mut self, reflection: Reflection) {
        match self {
            Key::Number(number) | Key::Bucket(number, _) => number.reflect(reflection),
            Key::Condition(condition) => condition.reflect(reflection),
            Key::Square(set) => set.reflect(reflection),
            Key::Header(HeaderKey::Text(field)) => field.reflect(reflection),
            Key::Header(_)
            | Key::Attribute(_)
            | Key::Game
            | Key::Line
            | Key::StartPly
            | Key::Random(_)
            | Key::CapturedOrigin => {}
            Key::Move | Key::San | Key::Piece | Key::Captured | Key::Promoted | Key::From | Key::To | Key::Origin => {}
            Key::Material | Key::Pieces | Key::Pawns | Key::Fen | Key::BestMove => {}
        }
    }
}
