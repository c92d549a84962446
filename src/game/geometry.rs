//! Ray and move lookup tables for an empty board.
//!
//! These tables take 14 KB and fit in the L1 cache. shakmaty's magic bitboard tables need fewer instructions, but at
//! 700 KB they are evicted by the streamed game data, and one cache miss costs more than replaying a ply.

use std::hint::select_unpredictable;

use shakmaty::{Bitboard, Color, Role, Square, attacks};

/// A sliding direction in `0..8`. Odd values are diagonal, 0 to 3 increase the square index, and `^ 4` reverses it.
#[derive(Clone, Copy)]
pub(super) struct Direction(u8);

const DIRECTION_DELTAS: [(i8, i8); 8] = [(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)];

#[repr(align(64))]
struct RayTables {
    /// Indexed by origin square and direction.
    rays: [[u64; 8]; 64],
    /// Indexed by origin and destination square. The direction is arbitrary if the squares are not aligned.
    directions: [[Direction; 64]; 64],
}

static RAY_TABLES: RayTables = {
    let mut tables = RayTables { rays: [[0; 8]; 64], directions: [[Direction(0); 64]; 64] };
    let mut index = 0;
    while index < 64 * 8 * 7 {
        let from = index / 56;
        let direction = index / 7 % 8;
        let distance = (index % 7) as i8 + 1;
        let file = (from % 8) as i8 + DIRECTION_DELTAS[direction].0 * distance;
        let rank = (from / 8) as i8 + DIRECTION_DELTAS[direction].1 * distance;
        if (file | rank) & !7 == 0 {
            tables.rays[from][direction] |= 1 << (8 * rank + file);
            tables.directions[from][(8 * rank + file) as usize] = Direction(direction as u8);
        }
        index += 1;
    }
    tables
};

impl Direction {
    pub(super) const ALL: [Direction; 8] = {
        use self::Direction as D;
        [D(0), D(1), D(2), D(3), D(4), D(5), D(6), D(7)]
    };

    /// The direction from `from` to `to`. It is arbitrary if the squares are not aligned.
    #[inline(always)]
    pub(super) fn from_squares(from: Square, to: Square) -> Direction {
        RAY_TABLES.directions[from as usize][to as usize]
    }

    /// The role other than the queen that slides in this direction.
    #[inline(always)]
    pub(super) fn slider_role(self) -> Role {
        select_unpredictable(self.0 & 1 == 1, Role::Bishop, Role::Rook)
    }

    #[inline(always)]
    fn get_ray(self, from: Square) -> u64 {
        RAY_TABLES.rays[from as usize][usize::from(self.0 & 7)]
    }

    /// Whether the first square of `occupied` on the ray from `from` is in `mask`.
    #[inline(always)]
    pub(super) fn is_first_blocker_in(self, from: Square, mask: Bitboard, occupied: Bitboard) -> bool {
        let blockers = self.get_ray(from) & occupied.0;
        let ascending_match = blockers.isolate_lowest_one() & mask.0 != 0;
        // On a descending ray the nearest blocker is the most significant bit, so it decides the comparison.
        let descending_match = blockers & mask.0 > blockers & !mask.0;
        select_unpredictable(self.0 < 4, ascending_match, descending_match)
    }
}

/// Returns the squares strictly between `from` and `to`, or the empty set if they are not aligned.
#[inline(always)]
pub(super) fn get_squares_between(from: Square, to: Square) -> Bitboard {
    let direction = Direction::from_squares(from, to);
    Bitboard(direction.get_ray(from) & Direction(direction.0 ^ 4).get_ray(to))
}

/// Base rows of [`MOVE_TABLES`] for pawns: Black's row, then White's. Other roles use row `role as usize`.
const PAWN_ATTACKS: usize = 0;
const PAWN_TARGETS: usize = 7;
const PAWN_ORIGINS: usize = 9;

static MOVE_TABLES: [[u64; 64]; 11] = {
    let mut rows = [[0; 64]; 11];
    let mut index = 0;
    while index < 128 {
        let color = if index < 64 { Color::Black } else { Color::White };
        let square_index = index % 64;
        let square = Square::ALL[square_index];
        let bit = 1u64 << square_index;
        let (push_targets, push_origins) = match color {
            Color::White => (bit << 8 | (bit & 0xff << 8) << 16, bit >> 8 | (bit & 0xff << 24) >> 16),
            Color::Black => (bit >> 8 | (bit & 0xff << 48) >> 16, bit << 8 | (bit & 0xff << 32) << 16),
        };
        let captures = attacks::pawn_attacks(color, square).0;
        rows[PAWN_ATTACKS + color as usize][square_index] = captures;
        rows[PAWN_TARGETS + color as usize][square_index] = (captures | push_targets) & !Bitboard::BACKRANKS.0;
        rows[PAWN_ORIGINS + color as usize][square_index] =
            attacks::pawn_attacks(color.other(), square).0 | push_origins;
        rows[Role::Knight as usize][square_index] = attacks::knight_attacks(square).0;
        rows[Role::Bishop as usize][square_index] = attacks::bishop_attacks(square, Bitboard::EMPTY).0;
        rows[Role::Rook as usize][square_index] = attacks::rook_attacks(square, Bitboard::EMPTY).0;
        rows[Role::Queen as usize][square_index] =
            rows[Role::Bishop as usize][square_index] | rows[Role::Rook as usize][square_index];
        rows[Role::King as usize][square_index] = attacks::king_attacks(square).0;
        index += 1;
    }
    rows
};

#[inline(always)]
fn lookup_squares(pawn_base_row: usize, color: Color, role: Role, square: Square) -> Bitboard {
    Bitboard(
        MOVE_TABLES[select_unpredictable(role == Role::Pawn, pawn_base_row + color as usize, role as usize)]
            [square as usize],
    )
}

/// Returns the squares that a piece on `from` attacks on an empty board.
#[inline(always)]
pub(super) fn get_attacks(color: Color, role: Role, from: Square) -> Bitboard {
    lookup_squares(PAWN_ATTACKS, color, role, from)
}

/// Returns the possible destinations of a piece on `from` under any occupancy, excluding castling and promotions.
#[inline(always)]
pub(super) fn get_targets(color: Color, role: Role, from: Square) -> Bitboard {
    lookup_squares(PAWN_TARGETS, color, role, from)
}

/// Returns the possible origins of a piece that moves to `to` under any occupancy, excluding castling.
#[inline(always)]
pub(super) fn get_origins(color: Color, role: Role, to: Square) -> Bitboard {
    lookup_squares(PAWN_ORIGINS, color, role, to)
}
