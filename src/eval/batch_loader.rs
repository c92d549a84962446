//! Copies the plies of candidate games into batches.

use std::ops::Range;

use fearless_simd::{prelude::*, u8x16, u8x64, u16x32};
use shakmaty::{Bitboard, Color, Role, Square};
use zerocopy::IntoBytes;

use super::{Batch, Evaluator};
use crate::{
    Result,
    game::{Ending, Ply},
    plan::ScanCutoff,
    scan::Context,
    segment::{
        GameId,
        moves::{MoveReader, STRIDE},
    },
    simd::{Buffer, vectorized},
};

/// The number of moments in a batch, unless a single game has more. At this size its arrays fit in the L2 cache.
const BATCH_MOMENT_COUNT: usize = 8192;
/// The prefetch distance, in games.
const PREFETCH_DISTANCE: usize = 12;

/// Loads `game_ids` into batches and calls `visit` with an evaluator for each batch.
pub(crate) fn for_each_batch(
    context: &Context,
    mut game_ids: &[GameId],
    mut visit: impl FnMut(&Evaluator) -> Result<()>,
) -> Result<()> {
    let moves = context.segment.open_moves()?;
    let mut ply_ranges = Vec::with_capacity(game_ids.len());
    for (game_index, &game_id) in game_ids.iter().enumerate() {
        if let Some(&upcoming_id) = game_ids.get(game_index + PREFETCH_DISTANCE).filter(|&&id| id - game_id > 64) {
            moves.offsets.0.prefetch::<u32>(upcoming_id as usize);
        }
        ply_ranges.push(moves.get_range(game_id)?);
    }
    let mut ply_ranges = &ply_ranges[..];
    let mut game_offsets = Vec::new();
    while let Some(first_range) = ply_ranges.first() {
        context.options.check_interrupted()?;
        let mut stream =
            Buffer::take_from_pool(first_range.len().next_multiple_of(64).max(BATCH_MOMENT_COUNT - 64) + 64);
        game_offsets.clear();
        game_offsets.push(0);
        if context.scan_cutoff == ScanCutoff::NONE {
            copy_whole_games(&moves, ply_ranges, &mut stream, &mut game_offsets)?;
        } else {
            copy_truncated_games(context, &moves, ply_ranges, &mut stream, &mut game_offsets)?;
        }
        let game_count = game_offsets.len() - 1;
        let len = game_offsets[game_offsets.len() - 1] as usize;
        stream.truncate(len.next_multiple_of(64));
        stream[len..].fill(Ply::PAD);

        let mut custom_starts = Vec::new();
        for (game_index, &game_id) in
            game_ids[..game_count].iter().enumerate().take_while(|_| moves.has_custom_starts())
        {
            custom_starts.extend(moves.read_start_position(game_id)?.map(|start| (game_index, start)));
        }
        let batch = Batch::new(context.level, &game_ids[..game_count], &game_offsets, stream, custom_starts);
        if !batch.has_valid_boundaries() {
            return Err(context.segment.make_invalid_plies_error().into());
        }
        visit(&Evaluator::new(context, &batch))?;
        (game_ids, ply_ranges) = (&game_ids[game_count..], &ply_ranges[game_count..]);
    }
    Ok(())
}

/// Copies as many games as fit in `stream`, and appends the end offset of each to `game_offsets`.
fn copy_whole_games(
    moves: &MoveReader,
    ply_ranges: &[Range<usize>],
    stream: &mut [Ply],
    game_offsets: &mut Vec<u32>,
) -> Result<()> {
    let mut len = 0;
    let ends = ply_ranges.iter().map(|ply_range| {
        len += ply_range.len();
        len as u32
    });
    game_offsets.extend(ends.take_while(|&end| end as usize <= stream.len()));
    // Games that are adjacent in the segment are checksummed and copied as one range.
    let batch_ranges = &ply_ranges[..game_offsets.len() - 1];
    let mut copied_count = 0;
    let mut copy_start = ply_ranges[0].start;
    for (game_index, ply_range) in batch_ranges.iter().enumerate() {
        if let [preceding, upcoming, ..] = ply_ranges.get(game_index + PREFETCH_DISTANCE..).unwrap_or_default() {
            if preceding.end != upcoming.start {
                moves.stream.prefetch::<Ply>(upcoming.start);
            }
            moves.stream.prefetch::<Ply>(upcoming.end);
        }
        let next_start = batch_ranges.get(game_index + 1).map_or(usize::MAX, |next_range| next_range.start);
        if next_start != ply_range.end {
            let plies = moves.stream.get(copy_start..ply_range.end)?;
            stream[copied_count..][..plies.len()].copy_from_slice(plies);
            (copied_count, copy_start) = (copied_count + plies.len(), next_start);
        }
    }
    Ok(())
}

/// Like [`copy_whole_games`], but truncates each game just after the context's scan cutoff.
fn copy_truncated_games(
    context: &Context,
    moves: &MoveReader,
    ply_ranges: &[Range<usize>],
    stream: &mut [Ply],
    game_offsets: &mut Vec<u32>,
) -> Result<()> {
    let [single_push, double_push] =
        [Square::A3, Square::A4].map(|to| Ply::new_plain(Color::White, Role::Pawn, Square::A2, to, None).bits());
    let home_squares = Bitboard(0xff00) | Bitboard(0xff00).flip_vertical();
    let cutoff_table: Vec<u8> =
        home_squares.into_iter().map(|home| context.scan_cutoff.home_pawns.contains(home).into()).collect();
    vectorized!(context.level, simd => {
        let cutoff_table = u8x64::block_splat(u8x16::from_slice(simd, &cutoff_table));
        let side_offsets: u16x32<_> = fearless_simd::u32x16::splat(simd, 8 << 16).bitcast();
        let mut len = 0;
        for (game_index, ply_range) in ply_ranges.iter().enumerate() {
            if len + ply_range.len() + STRIDE > stream.len() {
                break;
            }
            if let Some(upcoming) = ply_ranges.get(game_index + PREFETCH_DISTANCE) {
                moves.stream.prefetch::<Ply>(upcoming.start);
                moves.stream.prefetch::<Ply>(upcoming.start + STRIDE);
            }
            // The first moment may be preceded by one padding ply.
            let mut copied_count = ply_range.len();
            let mut cutoff = context.scan_cutoff.max_ply_count.saturating_add(2) as usize;
            for offset in (0..ply_range.len()).step_by(STRIDE) {
                let plies = moves.stream.get::<u16>(ply_range.start + offset..ply_range.start + offset + STRIDE)?;
                stream[len + offset..][..STRIDE].as_mut_bytes().copy_from_slice(plies.as_bytes());
                // With the check bit and the file masked out, a pawn push from the home rank has one of two encodings.
                let plies = u16x32::from_slice(simd, plies);
                let pushes = (plies & !0x87).simd_eq(single_push) | (plies & !0x87).simd_eq(double_push);
                let cutoff_flags: u16x32<_> =
                    cutoff_table.swizzle_dyn_within_blocks((plies & 7 | side_offsets).to_bytes()).bitcast();
                let cutoff_mask = (pushes & (cutoff_flags & 1).simd_eq(1)).to_bitmask();
                if cutoff_mask != 0 {
                    cutoff = cutoff.min(offset + cutoff_mask.trailing_zeros() as usize + 1);
                }
                // A game that ends at the cutoff anyway keeps its own end marker.
                if cutoff <= offset + STRIDE && cutoff + 2 < ply_range.len() {
                    stream[len + cutoff..][..2].copy_from_slice(&[Ply::from_ending(Ending::Open), Ply::PAD]);
                    copied_count = (cutoff + 2) & !1;
                    break;
                }
            }
            len += copied_count;
            game_offsets.push(len as u32);
        }
        Ok(())
    })
}
