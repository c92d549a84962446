//! Predicates on the move played.

use aixq_grammar::Pieces;
use fearless_simd::{prelude::*, u8x64};
use shakmaty::{Bitboard, Board, Color, Position, Square};

use super::{Batch, Evaluator, Moments, chunk::Chunk, decode::MoveEffects};
use crate::{
    Result,
    plan::{MomentFlag, MoveKinds, MovePredicate, MoveSquare},
    segment::moves::get_turn,
    simd::{Buffer, expand_bitmask, splat_by_side, test_common_bits, vectorized},
};

impl Evaluator<'_> {
    pub(super) fn evaluate_move_predicate(&self, predicate: &MovePredicate, selection: &Moments) -> Result<Moments> {
        let batch = self.batch;
        let mut matched = batch.select_moves(predicate) & selection;
        if predicate.requires_check {
            matched = matched & &batch.check_moments;
        }
        if predicate.requires_mate {
            matched = matched & &batch.select_previous(&self.evaluate_flag(MomentFlag::Mate));
        }
        for (move_square, set) in &predicate.sets {
            if matched.is_empty() {
                break;
            }
            if let Some(equal) = batch.select_equal_move_squares(*move_square, set) {
                matched = matched & &equal;
                continue;
            }
            matched = batch.select_non_empty(&matched, |chunk| {
                self.intersect_set(set, chunk, chunk.intersect_played(chunk.new_full_rows(), *move_square, 0))
            })?;
        }
        Ok(matched)
    }
}

impl Batch<'_> {
    /// Returns the moments whose move satisfies the piece, capture, kind and fixed-square constraints of `predicate`.
    pub(super) fn select_moves(&self, predicate: &MovePredicate) -> Moments {
        let Moments(mut matched) = self.all_moments.clone() - &self.last_moments;
        vectorized!(self.level, simd => {
            let load = |lanes| u8x64::load_array_ref(simd, lanes);
            if predicate.movers != Pieces::ALL {
                let movers =
                    splat_by_side(simd, predicate.movers.get_role_mask(Color::White), predicate.movers.get_role_mask(Color::Black));
                for (matched, mover) in matched.iter_mut().zip(self.get_paths().mover.as_blocks()) {
                    *matched &= test_common_bits(load(mover), movers);
                }
            }
            if (predicate.victims, predicate.allows_quiet, predicate.kinds) != (Pieces::ALL, true, MoveKinds::ALL) {
                let victims =
                    splat_by_side(simd, predicate.victims.get_role_mask(Color::Black), predicate.victims.get_role_mask(Color::White));
                let kinds = u8x64::splat(simd, predicate.kinds.0);
                let quiet = if predicate.allows_quiet { u64::MAX } else { 0 };
                let MoveEffects { kind, captured, .. } = self.get_effects();
                for ((matched, kind), captured) in matched.iter_mut().zip(kind.as_blocks()).zip(captured.as_blocks()) {
                    let capture_mask =
                        test_common_bits(load(captured), victims) | load(captured).simd_eq(0).to_bitmask() & quiet;
                    *matched &= test_common_bits(load(kind), kinds) & capture_mask;
                }
            }
            if predicate.from != Bitboard::FULL {
                let origins = expand_bitmask(simd, predicate.from.0, 1);
                for (matched, from) in matched.iter_mut().zip(self.get_paths().from.as_blocks()) {
                    *matched &= origins.swizzle_dyn(load(from)).simd_ne(0).to_bitmask();
                }
            }
            if predicate.to & predicate.to_en_passant != Bitboard::FULL {
                let destinations = expand_bitmask(simd, predicate.to.0, !MoveKinds::EN_PASSANT.0)
                    | expand_bitmask(simd, predicate.to_en_passant.0, MoveKinds::EN_PASSANT.0);
                let blocks = matched.iter_mut().zip(self.get_paths().to.as_blocks());
                for ((matched, to), kind) in blocks.zip(self.get_effects().kind.as_blocks()) {
                    *matched &= test_common_bits(destinations.swizzle_dyn(load(to)), load(kind));
                }
            }
        });
        Moments(matched)
    }

    /// Returns the square at each moment of the piece that started the game on `origin`, or 64 if there is none.
    fn track_piece(&self, origin: Square) -> Buffer<u8> {
        let standard_board = Board::new();
        let ([from, to], _) = self.get_move_squares();
        let kind = &*self.get_effects().kind;
        let mut output = Buffer::take_from_pool(self.len());
        for (game_index, span) in self.iter_spans() {
            let last = span.end - 1;
            let board = self.get_custom_start(game_index).map_or(&standard_board, Position::board);
            let mut index = span.start;
            let mut square = board.occupied().contains(origin).then_some(origin);
            while index <= last {
                // A plain move changes only its origin and destination squares.
                let may_change = |square: u8, ply_index: usize| {
                    (from[ply_index] == square) | (to[ply_index] == square) | (kind[ply_index] != MoveKinds::PLAIN.0)
                };
                let next = square
                    .and_then(|square| (index..last).find(|&ply_index| may_change(square as u8, ply_index)))
                    .unwrap_or(last);
                output[index..=next].fill(square.map_or(64, |square| square as u8));
                square = square.and_then(|square| self.stream[next].track_piece(get_turn(next), square));
                index = next + 1;
            }
        }
        output
    }

    fn select_castling_moves(&self) -> Moments {
        self.select_moves(&MovePredicate { kinds: MoveKinds::CASTLE, ..MovePredicate::ANY })
    }

    pub(super) fn select_castling_rook_moves(&self, from: Square, to: Bitboard) -> Moments {
        if !Bitboard::BACKRANKS.contains(from) {
            return self.new_empty_set();
        }
        let get_rook_move = |index: usize| self.stream[index].decode_castling_rook(get_turn(index));
        self.select_castling_moves().filter(|index| {
            get_rook_move(index).is_some_and(|(rook_from, rook_to)| rook_from == from && to.contains(rook_to))
        })
    }
}

impl Chunk<'_> {
    /// Intersects each row of `squares` with `move_square` of the move that is played `offset` plies later. A row is
    /// unspecified if there is no such move or square.
    pub fn intersect_played(&self, squares: Buffer<u64>, move_square: MoveSquare, offset: isize) -> Buffer<u64> {
        let ([from, to], _) = self.batch.get_move_squares();
        let kinds = &*self.batch.get_effects().kind;
        let shift_index = |index: usize| index.wrapping_add_signed(offset).min(to.len() - 1);
        match move_square {
            MoveSquare::From => self.intersect_rows(squares, |index| 1 << (from[shift_index(index)] & 63)),
            MoveSquare::To => self.intersect_rows(squares, |index| 1 << (to[shift_index(index)] & 63)),
            // The victim of an en passant capture is on the adjacent rank.
            MoveSquare::Victim => self.intersect_rows(squares, |index| {
                let rank_flip = 8 * u8::from(kinds[shift_index(index)] == MoveKinds::EN_PASSANT.0);
                1 << (to[shift_index(index)] & 63 ^ rank_flip)
            }),
        }
    }

    /// Intersects each row of `squares` with the current square of the piece that started the game on `origin`.
    pub fn intersect_tracked_piece(&self, squares: Buffer<u64>, origin: Square) -> Buffer<u64> {
        let mut tracked_pieces = self.batch.tracked_pieces.borrow_mut();
        let track = tracked_pieces.entry(origin).or_insert_with(|| self.batch.track_piece(origin));
        let track = &track[..];
        self.intersect_rows(squares, |index| 1u64.unbounded_shl(track[index].into()))
    }
}
