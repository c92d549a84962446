//! A vector of bitboards, and the board geometry on it: steps and ray fills, computed set-wise without lookup tables.

use std::ops::{Add, BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, Not, Shl, Shr};

use fearless_simd::prelude::*;
use shakmaty::Bitboard;

/// One bitboard for each lane of a native vector.
#[derive(Clone, Copy)]
pub(super) struct Bitboards<S: Simd>(pub S::u64s);

/// The lane count of the widest vector. The length of every array of bitboards is a multiple of it.
pub(super) const MAX_LANE_COUNT: usize = 8;

macro_rules! impl_operators {
    ($($trait:ident::$method:ident($rhs:ident: $type:ty) => $value:expr;)+) => {$(
        impl<S: Simd> $trait<$type> for Bitboards<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, $rhs: $type) -> Self {
                Bitboards(self.0.$method($value))
            }
        }
    )+};
}

impl_operators! {
    Add::add(rhs: Bitboards<S>) => rhs.0;
    BitAnd::bitand(rhs: Bitboards<S>) => rhs.0;
    BitOr::bitor(rhs: Bitboards<S>) => rhs.0;
    BitXor::bitxor(rhs: Bitboards<S>) => rhs.0;
    BitAnd::bitand(rhs: Bitboard) => rhs.0;
    BitXor::bitxor(rhs: Bitboard) => rhs.0;
    Shl::shl(rhs: u32) => rhs;
    Shr::shr(rhs: u32) => rhs;
}

impl<S: Simd> Not for Bitboards<S> {
    type Output = Self;
    #[inline(always)]
    fn not(self) -> Self {
        Bitboards(!self.0)
    }
}

impl<S: Simd> BitAndAssign for Bitboards<S> {
    #[inline(always)]
    fn bitand_assign(&mut self, rhs: Self) {
        *self = *self & rhs;
    }
}

impl<S: Simd> BitOrAssign for Bitboards<S> {
    #[inline(always)]
    fn bitor_assign(&mut self, rhs: Self) {
        *self = *self | rhs;
    }
}

/// Runs `$body` for each of the square offsets. The loop is unrolled, so that every shift count is a constant.
macro_rules! for_each_offset {
    ($offset:ident in knight => $body:expr) => {
        for_each_offset!($offset in [6, 10, 15, 17, -6, -10, -15, -17] => $body)
    };
    ($offset:ident in diagonal => $body:expr) => {
        for_each_offset!($offset in [7, -7, 9, -9] => $body)
    };
    ($offset:ident in orthogonal => $body:expr) => {
        for_each_offset!($offset in [1, -1, 8, -8] => $body)
    };
    ($offset:ident in [$($value:literal),+] => $body:expr) => {{
        $({
            let $offset: i32 = $value;
            $body;
        })+
    }};
}
pub(super) use for_each_offset;

/// Returns the squares that a step by `offset` can reach without wrapping around the edge of the board.
#[inline(always)]
const fn get_wrap_mask(offset: i32) -> Bitboard {
    Bitboard(match offset & 7 {
        1 => 0xfefe_fefe_fefe_fefe,
        2 => 0xfcfc_fcfc_fcfc_fcfc,
        6 => 0x3f3f_3f3f_3f3f_3f3f,
        7 => 0x7f7f_7f7f_7f7f_7f7f,
        _ => u64::MAX,
    })
}

/// Returns the lane count of a native vector.
#[inline(always)]
pub(super) fn get_lane_count<S: Simd>(_: S) -> usize {
    S::u64s::LEN
}

impl<S: Simd> Bitboards<S> {
    /// Loads the lanes that start at `offset` in `values`.
    #[inline(always)]
    pub fn load(simd: S, values: &[u64], offset: usize) -> Self {
        Bitboards(S::u64s::from_slice(simd, &values[offset..offset + S::u64s::LEN]))
    }

    #[inline(always)]
    pub fn store(self, values: &mut [u64], offset: usize) {
        self.0.store_slice(&mut values[offset..offset + S::u64s::LEN]);
    }

    /// Returns a vector with `squares` in every lane. `self` only provides the instruction set.
    #[inline(always)]
    pub fn splat(self, squares: Bitboard) -> Self {
        Bitboards(S::u64s::splat(self.0.token(), squares.0))
    }

    /// Whether any lane is non-empty.
    #[inline(always)]
    pub fn has_any(self) -> bool {
        !self.0.simd_eq(self.splat(Bitboard::EMPTY).0).all_true()
    }

    /// Returns all squares in the empty lanes, and no square in the others.
    #[inline(always)]
    pub fn mask_empty_lanes(self) -> Self {
        let empty = self.splat(Bitboard::EMPTY).0;
        Bitboards(self.0.simd_eq(empty).select(!empty, empty))
    }

    /// Returns all squares in the non-empty lanes, and no square in the others.
    #[inline(always)]
    pub fn mask_non_empty_lanes(self) -> Self {
        !self.mask_empty_lanes()
    }

    /// Removes the lowest square of each lane.
    #[inline(always)]
    pub fn remove_first(self) -> Self {
        self & Bitboards(self.0 - 1)
    }

    /// Returns the number of squares in each lane.
    #[inline(always)]
    pub fn count_squares(self) -> Self {
        Bitboards(self.0.count_ones())
    }

    #[inline(always)]
    pub fn flip_vertical(self) -> Self {
        Bitboards(self.0.swap_bytes())
    }

    /// Moves each square by `offset`, and drops those that leave the board.
    #[inline(always)]
    pub fn step(self, offset: i32) -> Self {
        (if offset > 0 { self << offset.unsigned_abs() } else { self >> offset.unsigned_abs() }) & get_wrap_mask(offset)
    }

    #[inline(always)]
    pub fn step_sideways(self) -> Self {
        self.step(1) | self.step(-1)
    }

    /// Kogge-Stone fill: returns the squares that sliders on `self` attack in the direction `offset`, up to and
    /// including the first that is not `passable`.
    #[inline(always)]
    pub fn fill_ray(self, passable: Self, offset: i32) -> Self {
        // Opposite directions use the same propagators, so the compiler computes them once for both.
        let stride = offset.unsigned_abs();
        let passable_1 = passable & get_wrap_mask(-offset.abs());
        let passable_2 = passable_1 & passable_1 >> stride;
        let passable_4 = passable_2 & passable_2 >> (2 * stride);
        if offset < 0 {
            let mut reached = self | passable_1 & self >> stride;
            reached |= passable_2 & reached >> (2 * stride);
            return (reached | passable_4 & reached >> (4 * stride)).step(offset);
        }
        let mut attacked = self.step(offset);
        if offset == 1 {
            // A carry propagates along the rank.
            return attacked | ((attacked & passable_1) + passable_1) ^ passable_1;
        }
        attacked |= (attacked & passable_1) << stride;
        attacked |= (attacked & passable_2) << (2 * stride);
        attacked | (attacked & passable_4) << (4 * stride)
    }

    /// Like [`Bitboards::fill_ray`], in both directions of a line.
    #[inline(always)]
    pub fn fill_line(self, passable: Self, offset: i32) -> Self {
        self.fill_ray(passable, offset) | self.fill_ray(passable, -offset)
    }

    /// Like [`Bitboards::fill_ray`], on an empty board.
    #[inline(always)]
    pub fn fill_span(self, offset: i32) -> Self {
        self.fill_ray(self.splat(Bitboard::FULL), offset)
    }

    #[inline(always)]
    pub fn compute_bishop_attacks(self, passable: Self) -> Self {
        self.fill_line(passable, 7) | self.fill_line(passable, 9)
    }

    #[inline(always)]
    pub fn compute_rook_attacks(self, passable: Self) -> Self {
        self.fill_line(passable, 1) | self.fill_line(passable, 8)
    }

    #[inline(always)]
    pub fn compute_knight_attacks(self) -> Self {
        let one_file = self.step_sideways();
        let two_files = self.step(2) | self.step(-2);
        one_file << 16 | one_file >> 16 | two_files << 8 | two_files >> 8
    }

    #[inline(always)]
    pub fn compute_king_attacks(self) -> Self {
        let sideways = self.step_sideways();
        sideways | (self | sideways) << 8 | (self | sideways) >> 8
    }
}
