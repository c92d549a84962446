//! `legal` and `legal_moves`. Set-wise move generation decides nearly all moments, and the others are verified on a
//! shakmaty position.

use aixq_grammar::Pieces;
use fearless_simd::prelude::*;
use shakmaty::{Bitboard, Chess, Color, Move, Position, Rank, Role};

use super::{
    Evaluator, Moments,
    attacks::Boards,
    bitboards::Bitboards,
    checks::Checks,
    chunk::{Chunk, update_rows},
    move_generation::{MoveGenerator, SEVENTH_RANK},
};
use crate::{
    Result,
    game::Ply,
    plan::{Interval, MomentFlag, MoveKinds, MovePredicate, MoveSquare, Placement},
    simd::Buffer,
};

/// A kernel's result for a row that certainly has a matching move. Any other result is a set of squares that includes
/// the origin or the destination of each move that must be verified.
const CERTAIN_MATCH: u64 = u64::MAX;
/// A kernel's result for a row whose moves must be counted on a shakmaty position.
const UNKNOWN_COUNT: u64 = u64::MAX;
/// Above this number of moves, a lower bound rarely decides a comparison.
const MAX_USEFUL_LOWER_BOUND: i64 = 12;

/// The squares that a matching move may leave and reach, from the perspective of the side to move.
struct MoveMasks<S: Simd> {
    movers: Bitboards<S>,
    destinations: Bitboards<S>,
    rights: Bitboards<S>,
}

impl<S: Simd> MoveMasks<S> {
    /// Returns the movers whose moves, apart from castling and en passant captures, are of one of `kinds`.
    #[inline(always)]
    fn filter_movers(&self, boards: Boards<S>, kinds: MoveKinds) -> Bitboards<S> {
        let promoting_pawns = boards.get_ours(Role::Pawn) & SEVENTH_RANK;
        self.movers
            & (promoting_pawns & to_mask(kinds.intersects(MoveKinds::PROMOTION))
                | !promoting_pawns & to_mask(kinds.intersects(MoveKinds::PLAIN)))
    }

    /// Finds the moves of `kinds`. See [`CERTAIN_MATCH`].
    #[inline(always)]
    fn find_moves(&self, boards: Boards<S>, kinds: MoveKinds) -> Bitboards<S> {
        let generator = MoveGenerator::new(boards);
        let moves = generator.find_destinations(self.filter_movers(boards, kinds))
            | generator.castle(self.movers, self.rights) & to_mask(kinds.intersects(MoveKinds::CASTLE));
        (moves & self.destinations).mask_non_empty_lanes() | boards.find_omitted_moves(self.rights)
    }

    /// Finds the moves of `kinds` that give check. See [`CERTAIN_MATCH`].
    #[inline(always)]
    fn find_checks(&self, boards: Boards<S>, kinds: MoveKinds) -> Bitboards<S> {
        let checks = Checks::new(boards, self.rights);
        let movers = self.filter_movers(boards, kinds) & !(boards.get_ours(Role::Pawn) & SEVENTH_RANK);
        let moves = checks.find_direct_checks(&MoveGenerator::new(boards), movers);
        (moves & self.destinations).mask_non_empty_lanes() | checks.blockers & self.movers | checks.special_moves
    }
}

#[inline(always)]
fn to_mask(condition: bool) -> Bitboard {
    if condition { Bitboard::FULL } else { Bitboard::EMPTY }
}

impl Chunk<'_> {
    fn gather_rights(&self) -> Buffer<u64> {
        let rights = self.batch.get_rights();
        self.intersect_rows(self.new_full_rows(), |index| rights[index])
    }
}

impl Evaluator<'_> {
    fn build_position(&self, index: usize) -> Result<Chess> {
        let position = self.batch.build_position(index, self.batch.get_rights()[index]);
        Ok(position.ok_or_else(|| self.context.segment.make_invalid_plies_error())?)
    }

    pub(super) fn count_legal_moves(&self, selection: &Moments) -> Result<Buffer<f64>> {
        self.context.options.check_interrupted()?;
        let mut values = Buffer::take_from_pool(self.batch.len());
        for side in Color::ALL {
            self.batch.for_each_chunk(&(self.batch.select_turn(side) & selection), |chunk| {
                let rights = chunk.gather_rights();
                let counts = update_rows!(chunk, [side], |rights; boards| {
                    let boards = boards.orient(side);
                    let rights = rights.orient(side);
                    MoveGenerator::new(boards).count_moves(rights) | boards.find_omitted_moves(rights).mask_non_empty_lanes()
                });
                for (&index, &count) in chunk.indices.iter().zip(counts.iter()) {
                    let count = match count {
                        UNKNOWN_COUNT => self.build_position(index as usize)?.legal_moves().len() as u32,
                        count => count as u32,
                    };
                    values[index as usize] = f64::from(100 * count);
                }
                Ok(())
            })?;
        }
        Ok(values)
    }

    /// Returns the moments in `selection` at which the number of legal moves is in `interval`.
    pub(super) fn select_by_legal_move_count(&self, interval: Interval, selection: &Moments) -> Result<Moments> {
        let batch = self.batch;
        let counts = interval.to_integer_range();
        // All counts above `threshold` have the same result.
        let is_unbounded = interval.high == f64::INFINITY;
        let threshold = if is_unbounded { counts.start() - 1 } else { *counts.end() };
        let mut above_threshold = batch.new_empty_set();
        if (0..=MAX_USEFUL_LOWER_BOUND).contains(&threshold) {
            // The ply stream does not record a check in a start position.
            let unchecked = selection.clone() - &self.evaluate_flag(MomentFlag::Checked) - &batch.first_moments;
            above_threshold = unchecked.clone();
            let bias = Bitboard(!(threshold as u64));
            for side in Color::ALL {
                let undecided = batch.select_non_empty(&(batch.select_turn(side) & &unchecked), |chunk| {
                    let rows = chunk.new_full_rows();
                    Ok(update_rows!(chunk, [side, bias], |rows; boards| {
                        (boards.orient(side).count_obvious_moves() + rows.splat(bias)) >> 63
                    }))
                })?;
                above_threshold = above_threshold - &undecided;
            }
        }
        let undecided = selection.clone() - &above_threshold;
        let counts = self.count_legal_moves(&undecided)?;
        let matched = undecided.filter(|index| interval.contains(counts[index]));
        Ok(if is_unbounded == interval.inside { matched | &above_threshold } else { matched })
    }

    pub(super) fn evaluate_legal(&self, predicate: &MovePredicate, selection: &Moments) -> Result<Moments> {
        self.context.options.check_interrupted()?;
        // The move played is legal.
        let mut matched = self.evaluate_move_predicate(predicate, selection)?;
        let selection = &(selection.clone() - &matched);
        for side in Color::ALL.into_iter().filter(|&side| predicate.movers.get_role_mask(side) != 0) {
            let side_selection = self.batch.select_turn(side) & selection;
            matched = matched
                | &self
                    .batch
                    .select_non_empty(&side_selection, |chunk| self.find_legal_moves(predicate, side, chunk))?;
        }
        Ok(matched)
    }

    /// Returns a buffer that is non-empty in the rows in which `side` has a legal move that satisfies `predicate`.
    fn find_legal_moves(&self, predicate: &MovePredicate, side: Color, chunk: &Chunk) -> Result<Buffer<u64>> {
        let sets = predicate.sets.iter().map(|(_, set)| self.evaluate_rows(set, chunk)).collect::<Result<Vec<_>>>()?;
        let mut results = if predicate.requires_mate {
            let rights = chunk.gather_rights();
            update_rows!(chunk, [side], |rights; boards| {
                Checks::new(boards.orient(side), rights.orient(side)).find_mate_candidates().orient(side)
            })
        } else {
            generate_matching_moves(predicate, &sets, side, chunk)?
        };
        for &row in chunk.find_non_empty_rows(&results).iter() {
            let row = row as usize;
            if matches!(results[row], 0 | CERTAIN_MATCH) {
                continue;
            }
            let position = self.build_position(chunk.indices[row] as usize)?;
            let is_candidate = |candidate: &&Move| {
                candidate
                    .from()
                    .into_iter()
                    .chain([candidate.to()])
                    .any(|square| Bitboard(results[row]).contains(square))
            };
            let is_match = |&candidate: &Move| {
                let ply = Ply::new(side, candidate);
                let is_in_set = |((move_square, _), set): (&(MoveSquare, _), &Buffer<u64>)| {
                    move_square.get_square(ply, side).is_some_and(|square| Bitboard(set[row]).contains(square))
                };
                predicate.matches_ply(ply, side)
                    && predicate.sets.iter().zip(&sets).all(is_in_set)
                    && satisfies_check_requirements(&position, candidate, predicate)
            };
            results[row] = to_mask(position.legal_moves().iter().filter(is_candidate).any(is_match)).0;
        }
        Ok(results)
    }
}

/// Finds the moves of `side` that satisfy `predicate`, whose sets have the values `sets`. See [`CERTAIN_MATCH`].
fn generate_matching_moves(
    predicate: &MovePredicate,
    sets: &[Buffer<u64>],
    side: Color,
    chunk: &Chunk,
) -> Result<Buffer<u64>> {
    let kinds = predicate.kinds;
    let requires_check = predicate.requires_check;
    let origins =
        Placement::from_pieces(predicate.movers & Pieces::from_color(side)) & Placement::from_squares(predicate.from);
    let mut movers = chunk.intersect_placement(chunk.new_full_rows(), &origins);
    let targets =
        Placement::from_pieces(predicate.victims) | Placement::from_empty_squares(to_mask(predicate.allows_quiet));
    let mut destinations =
        chunk.intersect_placement(chunk.new_full_rows(), &(targets & Placement::from_squares(predicate.to)));
    for ((move_square, _), set) in predicate.sets.iter().zip(sets) {
        match move_square {
            MoveSquare::From => movers = update_rows!(chunk, [], |movers, set| movers & set),
            MoveSquare::To | MoveSquare::Victim => {
                destinations = update_rows!(chunk, [], |destinations, set| destinations & set)
            }
        }
    }
    if !kinds.intersects(MoveKinds(MoveKinds::PLAIN.0 | MoveKinds::CASTLE.0)) {
        // Only a pawn on its fifth or seventh rank can capture en passant or promote.
        let ranks = to_mask(kinds.intersects(MoveKinds::PROMOTION)) & side.relative_rank(Rank::Seventh)
            | to_mask(kinds.intersects(MoveKinds::EN_PASSANT)) & side.relative_rank(Rank::Fifth);
        let pawns = Placement::from_pieces(Pieces::from_piece(side.pawn())) & Placement::from_squares(ranks);
        movers = chunk.intersect_placement(movers, &pawns);
    }
    chunk.update_non_empty_rows(movers, &[destinations], |chunk, movers, operands| {
        let destinations = &operands[0];
        let rights = chunk.gather_rights();
        Ok(update_rows!(chunk, [side, kinds, requires_check], |movers, destinations, rights; boards| {
            let masks = MoveMasks {
                movers: movers.orient(side),
                destinations: destinations.orient(side),
                rights: rights.orient(side),
            };
            let boards = boards.orient(side);
            let results = if requires_check { masks.find_checks(boards, kinds) } else { masks.find_moves(boards, kinds) };
            results.orient(side) & movers.mask_non_empty_lanes()
        }))
    })
}

/// Whether `candidate` gives check or checkmate, if `predicate` requires that.
fn satisfies_check_requirements(position: &Chess, candidate: Move, predicate: &MovePredicate) -> bool {
    if !predicate.requires_check {
        return true;
    }
    let mut next_position = position.clone();
    next_position.play_unchecked(candidate);
    if predicate.requires_mate { next_position.is_checkmate() } else { next_position.is_check() }
}
