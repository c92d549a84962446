//! Transfers the engine analysis of deleted games to the games that replace them.

use std::{
    collections::VecDeque,
    sync::atomic::{AtomicU64, Ordering},
};

use foldhash::HashMap;
use shakmaty::{EnPassantMode, fen::Fen};
use xxhash_rust::xxh3::{xxh3_64, xxh3_128_with_seed};
use zerocopy::IntoBytes;

use super::segment_manager::SegmentManager;
use crate::{
    Index, Result,
    game::Game,
    segment::{GameId, SegmentReader},
};

fn hash_moves(game: &Game) -> u128 {
    let start_fen = game.start.as_ref().map(|start| Fen::from_position(start, EnPassantMode::Legal).to_string());
    xxh3_128_with_seed(game.plies.as_bytes(), xxh3_64(start_fen.unwrap_or_default().as_bytes()))
}

/// Copies the analysis of each deleted game of the committed index to an appended game with the same moves. Returns the
/// number of deleted games whose analysis is not fully transferred.
pub(super) fn transfer_analysis(segments: &mut SegmentManager) -> Result<u64> {
    if segments.deleted.count_deleted_games(&(0..segments.committed_game_count)) == 0 {
        return Ok(0);
    }
    let mut deleted_ids = find_deleted_analysed_games(segments);
    let analysed_count = deleted_ids.values().map(|game_ids| game_ids.len() as u64).sum::<u64>();
    if analysed_count == 0 {
        return Ok(0);
    }

    let appended_range = segments.committed_game_count..segments.game_count;
    let mut appended_ids = segments.deleted.get_live_ranges(appended_range.clone()).into_iter().flatten();
    let mut source_ids = Vec::new();
    let mut target_ids = Vec::new();
    let add_hash = |hashes: &mut Vec<u128>, game: &Game| hashes.push(hash_moves(game));
    segments.read_games(appended_range, add_hash, |hashes| {
        for (hash, target_id) in hashes.into_iter().zip(&mut appended_ids) {
            if let Some(source_id) = deleted_ids.get_mut(&hash).and_then(VecDeque::pop_front) {
                source_ids.push(source_id);
                target_ids.push(target_id);
            }
        }
        Ok(())
    })?;
    if target_ids.is_empty() {
        return Ok(analysed_count);
    }

    let committed_index = Index::open(&segments.directory.path)?;
    let transferred_count = AtomicU64::new(0);
    segments.update_games(&target_ids, |game_index, game| {
        let source = committed_index.read_game(source_ids[game_index])?;
        let is_complete = source.is_some_and(|source| game.copy_analysis_from(&source));
        transferred_count.fetch_add(is_complete.into(), Ordering::Relaxed);
        Ok(())
    })?;
    Ok(analysed_count - transferred_count.into_inner())
}

/// Returns the IDs of the deleted games that have a best move, by the hash of their moves.
fn find_deleted_analysed_games(segments: &SegmentManager) -> HashMap<u128, VecDeque<u64>> {
    let mut deleted_ids: HashMap<u128, VecDeque<u64>> = HashMap::default();
    let mut game = Game::default();
    for (range, entry) in segments.list_segments() {
        if segments.deleted.count_deleted_games(&range) == 0 {
            continue;
        }
        // A corrupt segment must not prevent the removal of its games.
        let mut add_games = || -> Result<()> {
            let segment = SegmentReader::open(&segments.directory.path, &entry)?;
            let reader = segment.open_game_reader()?;
            for local_id in segment.open_best_moves()?.list_games()? {
                let game_id = range.start + local_id as u64;
                if range.contains(&game_id) && segments.deleted.contains(game_id) {
                    reader.read(local_id as GameId, &mut game)?;
                    deleted_ids.entry(hash_moves(&game)).or_default().push_back(game_id);
                }
            }
            Ok(())
        };
        drop(add_games());
    }
    deleted_ids
}
