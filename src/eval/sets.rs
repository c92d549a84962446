//! Square sets: one bitboard per moment, computed only for the selected moments.

use std::ops::RangeInclusive;

use aixq_grammar::Pieces;
use fearless_simd::prelude::*;
use shakmaty::{Bitboard, Role};

use super::{
    Evaluator, Moments,
    attacks::Movements,
    bitboards::Bitboards,
    chunk::{Chunk, scatter_rows, update_rows},
};
use crate::{
    Result,
    plan::{MovePredicate, SquareSetExpr},
    simd::Buffer,
};

/// The side of an attack whose squares a set contains.
#[derive(Clone, Copy, PartialEq)]
enum AttackSide {
    Attackers,
    Targets,
}

impl Evaluator<'_> {
    /// Evaluates `set` at each moment in `selection`. The other lanes are unspecified.
    pub fn evaluate_squares(&self, set: &SquareSetExpr, selection: &Moments) -> Result<Buffer<u64>> {
        self.context.options.check_interrupted()?;
        let mut output = Buffer::take_from_pool(self.batch.len());
        self.batch.for_each_chunk(selection, |chunk| {
            scatter_rows(&mut output, chunk.indices, &self.evaluate_rows(set, chunk)?);
            Ok(())
        })?;
        Ok(output)
    }

    /// Returns the moments in `selection` at which the number of squares in `set` is in `counts`.
    pub(super) fn select_by_count(
        &self,
        set: &SquareSetExpr,
        counts: RangeInclusive<i64>,
        selection: &Moments,
    ) -> Result<Moments> {
        self.context.options.check_interrupted()?;
        let batch = self.batch;
        let evaluate = |chunk: &Chunk| Ok(chunk.mask_counts(self.evaluate_rows(set, chunk)?, &counts));
        if !set.depends_only_on_pawns() {
            return batch.select_non_empty(selection, evaluate);
        }
        // A moment inherits the result of its predecessor unless a pawn has moved or has been captured.
        let pawns = Pieces::from_role(Role::Pawn);
        let pawn_changes = batch.select_moves(&MovePredicate::from_movers(pawns))
            | &batch.select_moves(&MovePredicate::from_victims(pawns, Bitboard::FULL));
        let unchanged = batch.select_next(&(selection.clone() - &pawn_changes)) & selection;
        Ok(batch.select_non_empty(&(selection.clone() - &unchanged), evaluate)?.fill_forward(&unchanged))
    }

    /// Evaluates `set` at each row of `chunk`.
    pub(super) fn evaluate_rows(&self, set: &SquareSetExpr, chunk: &Chunk) -> Result<Buffer<u64>> {
        self.intersect_set(set, chunk, chunk.new_full_rows())
    }

    /// Intersects each row of `squares` with `set`. Expensive sets skip the rows that are already empty.
    pub(super) fn intersect_set(
        &self,
        set: &SquareSetExpr,
        chunk: &Chunk,
        squares: Buffer<u64>,
    ) -> Result<Buffer<u64>> {
        Ok(match set {
            SquareSetExpr::Fixed(placement) => chunk.intersect_placement(squares, placement),
            SquareSetExpr::Variable(depth) => {
                self.variables[self.variables.len() - 1 - depth].intersect_rows(chunk, squares)
            }
            SquareSetExpr::Played(move_square, offset) => chunk.intersect_played(squares, *move_square, *offset),
            SquareSetExpr::Origin(origin) => chunk.intersect_tracked_piece(squares, *origin),
            SquareSetExpr::MoveSquare(move_square) => chunk.intersect_move_square(squares, *move_square),
            SquareSetExpr::Shifted(set, offset) => self.intersect_shifted(set, *offset, chunk, squares)?,
            SquareSetExpr::Between(ends) => self.intersect_between(ends, chunk, squares)?,
            SquareSetExpr::ByValue(set, ordering) => self.intersect_by_value(set, *ordering, chunk, squares)?,
            SquareSetExpr::Safety(safety) => chunk.intersect_by_safety(squares, *safety)?,
            SquareSetExpr::Union(sets) => {
                let mut remaining = squares.clone();
                for set in sets {
                    remaining = self.subtract_set(set, chunk, remaining)?;
                }
                update_rows!(chunk, [], |squares, remaining| squares & !remaining)
            }
            // The fixed operand is the last one, and the cheapest.
            SquareSetExpr::Intersection(sets) => {
                sets.iter().try_rfold(squares, |squares, set| self.intersect_set(set, chunk, squares))?
            }
            SquareSetExpr::Except(sets) => {
                self.subtract_set(&sets[1], chunk, self.intersect_set(&sets[0], chunk, squares)?)?
            }
            SquareSetExpr::Attacks(sets, pieces) => {
                self.intersect_attacks(sets, *pieces, AttackSide::Attackers, 1, chunk, squares)?
            }
            SquareSetExpr::AttackedBy(sets, pieces) => {
                self.intersect_attacks(sets, *pieces, AttackSide::Targets, 1, chunk, squares)?
            }
            SquareSetExpr::AttacksAtLeast(sets, pieces, min_count) => {
                self.intersect_attacks(sets, *pieces, AttackSide::Attackers, *min_count, chunk, squares)?
            }
            SquareSetExpr::AttackedByAtLeast(sets, pieces, min_count) => {
                self.intersect_attacks(sets, *pieces, AttackSide::Targets, *min_count, chunk, squares)?
            }
            SquareSetExpr::AttacksThrough(sets, pieces) => {
                self.intersect_attacks_through(sets, *pieces, AttackSide::Attackers, chunk, squares)?
            }
            SquareSetExpr::AttackedThrough(sets, pieces) => {
                self.intersect_attacks_through(sets, *pieces, AttackSide::Targets, chunk, squares)?
            }
            SquareSetExpr::CastlingRights => {
                let rights = self.batch.get_rights();
                let mut rooks = chunk.new_full_rows();
                for (rooks, &index) in rooks.iter_mut().zip(chunk.indices) {
                    *rooks &= rights[index as usize] & Bitboard::BACKRANKS.0;
                }
                update_rows!(chunk, [], |squares, rooks| squares & rooks)
            }
            SquareSetExpr::Passed => update_rows!(chunk, [], |squares; boards| squares & boards.find_passed_pawns()),
            SquareSetExpr::Isolated => {
                update_rows!(chunk, [], |squares; boards| squares & boards.find_isolated_pawns())
            }
            SquareSetExpr::Doubled => update_rows!(chunk, [], |squares; boards| squares & boards.find_doubled_pawns()),
            SquareSetExpr::Pinned => chunk.update_non_empty_rows(squares, &[], |chunk, squares, _| {
                Ok(update_rows!(chunk, [], |squares; boards| boards.find_pinned_pieces(squares)))
            })?,
            // A rank, file or diagonal has at most eight squares.
            SquareSetExpr::Ray(sets) if sets.len() > 8 => Buffer::filled(squares.len(), 0),
            SquareSetExpr::Ray(sets) => self.intersect_ray(sets, chunk, squares)?,
        })
    }

    fn subtract_set(&self, set: &SquareSetExpr, chunk: &Chunk, squares: Buffer<u64>) -> Result<Buffer<u64>> {
        let common = self.intersect_set(set, chunk, squares.clone())?;
        Ok(update_rows!(chunk, [], |squares, common| squares & !common))
    }

    /// Keeps the `squares` that are in `sets[0]`, and on `side` of at least `min_count` attacks with `sets[1]`.
    fn intersect_attacks(
        &self,
        sets: &[SquareSetExpr; 2],
        pieces: Pieces,
        side: AttackSide,
        min_count: u8,
        chunk: &Chunk,
        squares: Buffer<u64>,
    ) -> Result<Buffer<u64>> {
        let movements = Movements::from_pieces(pieces);
        let apply_kernel = |chunk: &Chunk, squares: Buffer<u64>, operands: &[Buffer<u64>]| {
            let operand = &operands[0];
            Ok(match (side, usize::from(min_count).checked_sub(2)) {
                (AttackSide::Attackers, None) => update_rows!(chunk, [movements], |squares, operand; boards| {
                    squares & boards.compute_attacks::<true>(squares, operand, movements)
                }),
                (AttackSide::Targets, None) => update_rows!(chunk, [movements], |squares, operand; boards| {
                    squares & boards.compute_attacks::<false>(squares, operand, movements)
                }),
                (AttackSide::Attackers, Some(count_index)) => {
                    update_rows!(chunk, [movements], |squares, operand; boards| {
                        squares & boards.count_attacks::<true>(operand, movements)[count_index]
                    })
                }
                (AttackSide::Targets, Some(count_index)) => {
                    update_rows!(chunk, [movements], |squares, operand; boards| {
                        squares & boards.count_attacks::<false>(operand, movements)[count_index]
                    })
                }
            })
        };
        chunk.update_non_empty_rows(self.intersect_set(&sets[0], chunk, squares)?, &[], |chunk, squares, _| {
            let operands = [self.evaluate_rows(&sets[1], chunk)?];
            if min_count == 1 && matches!(sets[1], SquareSetExpr::Fixed(_) | SquareSetExpr::Variable(_)) {
                return apply_kernel(chunk, squares, &operands);
            }
            let has_enough = chunk.mask_counts(operands[0].clone(), &(i64::from(min_count)..=64));
            let squares = update_rows!(chunk, [], |squares, has_enough| squares & has_enough.mask_non_empty_lanes());
            chunk.update_non_empty_rows(squares, &operands, apply_kernel)
        })
    }

    /// Keeps the `squares` that are in `sets[0]`, and on `side` of an attack with `sets[1]` that may pass `sets[2]`.
    fn intersect_attacks_through(
        &self,
        sets: &[SquareSetExpr; 3],
        pieces: Pieces,
        side: AttackSide,
        chunk: &Chunk,
        squares: Buffer<u64>,
    ) -> Result<Buffer<u64>> {
        let movements = Movements::from_pieces(pieces);
        chunk.update_non_empty_rows(self.intersect_set(&sets[0], chunk, squares)?, &[], |chunk, squares, _| {
            let operand = self.evaluate_rows(&sets[1], chunk)?;
            let transparent = self.evaluate_rows(&sets[2], chunk)?;
            Ok(match side {
                AttackSide::Attackers => update_rows!(chunk, [movements], |squares, operand, transparent; boards| {
                    let empty = !boards.occupied() | transparent;
                    squares & boards.compute_attacks_over::<true>(squares, operand, movements, empty)
                }),
                AttackSide::Targets => update_rows!(chunk, [movements], |squares, operand, transparent; boards| {
                    let empty = !boards.occupied() | transparent;
                    squares & boards.compute_attacks_over::<false>(squares, operand, movements, empty)
                }),
            })
        })
    }

    fn intersect_ray(&self, sets: &[SquareSetExpr], chunk: &Chunk, squares: Buffer<u64>) -> Result<Buffer<u64>> {
        let movements = Movements::from_pieces(sets[0].compute_superset().collect_pieces());
        chunk.update_non_empty_rows(self.intersect_set(&sets[0], chunk, squares)?, &[], |chunk, squares, _| {
            let operands = sets[1..].iter().map(|set| self.evaluate_rows(set, chunk)).collect::<Result<Vec<_>>>()?;
            Ok(update_rows!(chunk, [movements], |squares; boards, row| boards.find_ray_sliders(
                squares,
                operands.len(),
                #[inline(always)]
                |set_index| Bitboards::load(squares.0.token(), &operands[set_index], row),
                movements
            )))
        })
    }
}

impl Chunk<'_> {
    /// Returns a buffer that is non-empty in the rows in which the number of `squares` is in `counts`.
    fn mask_counts(&self, squares: Buffer<u64>, counts: &RangeInclusive<i64>) -> Buffer<u64> {
        match (*counts.start(), *counts.end()) {
            (1, 64..) => squares,
            (2, 64..) => update_rows!(self, [], |squares| squares.remove_first()),
            (low, high) => {
                // A count is at most 64, so a difference has its sign bit set only if the count is out of range.
                let negated_low = Bitboard(-low.clamp(0, 65) as u64);
                let high_plus_one = Bitboard((high.clamp(-1, 64) + 1) as u64);
                update_rows!(self, [negated_low, high_plus_one], |squares| {
                    let count = squares.count_squares();
                    !((count + count.splat(negated_low)) | (!count + count.splat(high_plus_one))) >> 63
                })
            }
        }
    }
}
