//! Decodes 64 plies at a time into one byte array per field. Only the arrays that a query reads are decoded.

use aixq_index_format::ply::{Action, ActionKind, KING_PAWN_ACTIONS, PIECE_ACTIONS};
use fearless_simd::{Level, prelude::*, u8x16, u8x64};
use shakmaty::Role;
use zerocopy::IntoBytes;

use super::Moments;
use crate::{
    game::{Ending, Ply},
    plan::MoveKinds,
    simd::{Buffer, iter_set_bits, splat_by_side, vectorized},
};

/// The origin, destination and moving piece of each ply.
pub(super) struct MovePaths {
    pub from: Buffer<u8>,
    pub to: Buffer<u8>,
    /// The mover's role as a bit, from 1 for the pawn to 32 for the king, or 0 where there is no move.
    pub mover: Buffer<u8>,
}

/// The capture and kind of each ply. The bytes are 0 where there is no move.
pub(super) struct MoveEffects {
    /// The role bit of the captured piece.
    pub captured: Buffer<u8>,
    /// The bit of the move's kind.
    pub kind: Buffer<u8>,
    /// The indices of promotions, en passant captures and Chess960 castling, which are rare enough for scalar code.
    pub irregular_indices: Vec<usize>,
}

/// The action kinds, with the irregular ones last.
const SPECIALS: [ActionKind; 10] = [
    ActionKind::Pad,
    ActionKind::End(Ending::Open),
    ActionKind::Plain,
    ActionKind::Castle,
    ActionKind::Castle960,
    ActionKind::EnPassant,
    ActionKind::Promotion(Role::Knight),
    ActionKind::Promotion(Role::Bishop),
    ActionKind::Promotion(Role::Rook),
    ActionKind::Promotion(Role::Queen),
];
const PLAIN_INDEX: u8 = 2;
const CASTLE_960_INDEX: u8 = 4;

const fn get_special_index(special: ActionKind) -> u8 {
    match special {
        ActionKind::Pad => 0,
        ActionKind::End(_) => 1,
        ActionKind::Plain => PLAIN_INDEX,
        ActionKind::Castle => 3,
        ActionKind::Castle960 => CASTLE_960_INDEX,
        ActionKind::EnPassant => 5,
        ActionKind::Promotion(role) => 4 + role as u8,
    }
}

macro_rules! build_table {
    ($len:expr, $index:ident => $entry:expr) => {{
        let (mut table, mut $index) = ([0u8; $len], 0);
        while $index < $len {
            table[$index] = $entry;
            $index += 1;
        }
        table
    }};
}

/// For each piece action: the offset from destination to origin in bits 0 to 5, and the role minus 2 in bits 6 and 7.
const PIECE_STEPS: [u8; 64] = build_table!(64, index => PIECE_ACTIONS[index].origin_delta | (PIECE_ACTIONS[index].role as u8).wrapping_sub(2) << 6);
/// For each king or pawn action: the offset from destination to origin in bits 0 to 5, and in bits 6 and 7 the value 0
/// for a pawn, 1 for a king or 2 for no move.
const KING_PAWN_STEPS: [u8; 128] = build_table!(128, index => match KING_PAWN_ACTIONS[index] {
    Action { kind: ActionKind::Pad | ActionKind::End(_), .. } => 2 << 6,
    Action { role, origin_delta: back, .. } => back | (matches!(role, Role::King) as u8) << 6,
});
/// For each king or pawn action: the captured role in the low nibble, and the index in [`SPECIALS`] in the high nibble.
const KING_PAWN_EFFECTS: [u8; 128] = build_table!(128, index => {
    let Action { captured, kind: special, .. } = KING_PAWN_ACTIONS[index];
    get_special_index(special) << 4 | if let Some(role) = captured { role as u8 } else { 0 }
});
const KINDS: [u8; 16] =
    build_table!(16, index => if index < SPECIALS.len() { MoveKinds::from_special(SPECIALS[index]).0 } else { 0 });
const CAPTURED_BITS: [u8; 16] = [0, 1, 2, 4, 8, 16, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0];
/// The mover's role bit, indexed by bits 6 and 7 of a step, plus 4 for a step from [`KING_PAWN_STEPS`].
const MOVER_BITS: [u8; 16] = [2, 4, 8, 16, 1, 32, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0];

#[inline(always)]
fn look_up_16<S: Simd>(simd: S, table: &[u8; 16], slots: u8x64<S>) -> u8x64<S> {
    u8x64::block_splat(u8x16::load_array_ref(simd, table)).swizzle_dyn_within_blocks(slots)
}

#[inline(always)]
fn look_up_128<S: Simd>(simd: S, table: &[u8; 128], slots: u8x64<S>) -> u8x64<S> {
    u8x64::from_slice(simd, &table[..64]).concat_swizzle_dyn(u8x64::from_slice(simd, &table[64..]), slots)
}

/// Splits 64 plies into their low bytes and their high bytes.
#[inline(always)]
fn split_bytes<S: Simd>(simd: S, plies: &[Ply; 64]) -> (u8x64<S>, u8x64<S>) {
    let (first, second) = plies.as_bytes().split_at(64);
    u8x64::from_slice(simd, first).deinterleave(u8x64::from_slice(simd, second))
}

/// Returns three sets: all moments, the last moment of each game, and the moments whose move gives check.
pub(super) fn decode_markers(level: Level, stream: &Buffer<Ply>) -> [Moments; 3] {
    let [mut all_moments, mut last_moments, mut check_moments] =
        std::array::from_fn(|_| Buffer::take_from_pool(stream.len() / 64));
    // The padding and the three end markers occupy the first slots of the king and pawn action table.
    let [pad, last_end] = [Ply::PAD, Ply::from_ending(Ending::Stalemate)].map(|ply| (ply.bits() >> 8) as u8);
    vectorized!(level, simd => {
        let masks = all_moments.iter_mut().zip(last_moments.iter_mut()).zip(check_moments.iter_mut());
        for (((all_moments, last_moments), check_moments), plies) in masks.zip(stream.as_blocks()) {
            let (low, high) = split_bytes(simd, plies);
            let slot = (high - pad) | low & 64;
            *all_moments = slot.simd_ne(0).to_bitmask();
            *last_moments = slot.simd_le(last_end - pad).to_bitmask() & *all_moments;
            *check_moments = low.simd_ge(0x80).to_bitmask();
        }
    });
    [all_moments, last_moments, check_moments].map(Moments)
}

impl MovePaths {
    pub fn decode(level: Level, stream: &Buffer<Ply>) -> MovePaths {
        let [mut from, mut to, mut mover] = std::array::from_fn(|_| Buffer::take_from_pool(stream.len()));
        vectorized!(level, simd => {
            let zero = u8x64::splat(simd, 0);
            let flip = splat_by_side(simd, 0, 56);
            let outputs = from.as_blocks_mut().iter_mut().zip(to.as_blocks_mut()).zip(mover.as_blocks_mut());
            for (((from, to), mover), plies) in outputs.zip(stream.as_blocks()) {
                let (low, high) = split_bytes(simd, plies);
                let square = low & 63;
                let slot = high & 63;
                let is_king_or_pawn = high.simd_ge(0xc0);
                let step = is_king_or_pawn.select(
                    look_up_128(simd, &KING_PAWN_STEPS, slot | low & 64),
                    u8x64::load_array_ref(simd, &PIECE_STEPS).swizzle_dyn(slot),
                );
                (((square + step) & 7 | (square + (step & 56)) & 56) ^ flip).store_array(from);
                (square ^ flip).store_array(to);
                look_up_16(simd, &MOVER_BITS, step >> 6 | is_king_or_pawn.select(zero + 4, zero)).store_array(mover);
            }
        });
        MovePaths { from, to, mover }
    }
}

impl MoveEffects {
    pub fn decode(level: Level, stream: &Buffer<Ply>) -> MoveEffects {
        let [mut captured, mut kind] = std::array::from_fn(|_| Buffer::take_from_pool(stream.len()));
        let mut irregular_masks = Buffer::take_from_pool(stream.len() / 64);
        vectorized!(level, simd => {
            let outputs = captured.as_blocks_mut().iter_mut().zip(kind.as_blocks_mut()).zip(irregular_masks.iter_mut());
            for (((captured, kind), irregular_mask), plies) in outputs.zip(stream.as_blocks()) {
                let (low, high) = split_bytes(simd, plies);
                let king_pawn_slot = high & 63 | low & 64;
                let class = (high >> 5) & 6 | (low >> 6) & 1;
                let effect = high
                    .simd_ge(0xc0)
                    .select(look_up_128(simd, &KING_PAWN_EFFECTS, king_pawn_slot), class | (PLAIN_INDEX << 4));
                look_up_16(simd, &CAPTURED_BITS, effect & 7).store_array(captured);
                look_up_16(simd, &KINDS, effect >> 4).store_array(kind);
                *irregular_mask = effect.simd_ge(CASTLE_960_INDEX << 4).to_bitmask();
            }
        });
        MoveEffects { captured, kind, irregular_indices: iter_set_bits(&irregular_masks).collect() }
    }
}
