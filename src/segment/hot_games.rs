//! The exact game lists of the most frequent hot positions, with the ply at which each game first reaches them.
//!
//! Nearly all games reach an opening position at the same ply, so the games of a position are grouped by that ply, and
//! each group is one posting list.

use std::{
    cmp::Reverse,
    collections::BTreeMap,
    io::{self, Write},
};

use aixq_index_format::{Feature, Offsets, PartId, PostingListsBuilder, Result, SegmentWriter};

use super::{GameId, SegmentReader};
use crate::{game::Ply, simd::iter_set_bits};

/// The games of a position are stored if at least one in this many games of the segment reaches it.
const MAX_GAME_INTERVAL: usize = 128;
/// A position with more distinct first plies is not stored, because each group costs a pass over the segment's bit set.
const MAX_GROUP_COUNT: usize = 16;

/// One game that reaches a hot position.
#[derive(Clone, Copy)]
pub(super) struct Visit {
    pub game_id: GameId,
    /// The ply at which the game first reaches the position. `u16::MAX` stands for any later ply too.
    pub first_ply: u16,
    /// The last move from the position, or `Ply::PAD` if the game has none or is unfinished.
    pub last_move: Ply,
}

/// The groups of one position, largest first.
pub(super) struct EncodedGroups {
    first_plies: Vec<u16>,
    lists: PostingListsBuilder,
}

impl EncodedGroups {
    /// Encodes `visits`, which must be in ascending game order. A position that is not stored has no groups.
    pub fn new(visits: &[Visit], segment_game_count: usize) -> EncodedGroups {
        let mut game_ids_by_ply = BTreeMap::<u16, Vec<GameId>>::new();
        if visits.len() * MAX_GAME_INTERVAL >= segment_game_count {
            visits.iter().for_each(|visit| game_ids_by_ply.entry(visit.first_ply).or_default().push(visit.game_id));
        }
        if game_ids_by_ply.len() > MAX_GROUP_COUNT || game_ids_by_ply.contains_key(&u16::MAX) {
            game_ids_by_ply.clear();
        }
        let mut groups = Vec::from_iter(game_ids_by_ply);
        groups.sort_by_key(|(_, game_ids)| Reverse(game_ids.len()));
        let mut lists = PostingListsBuilder::new(segment_game_count);
        groups.iter().for_each(|(_, game_ids)| lists.push(game_ids));
        EncodedGroups { first_plies: groups.iter().map(|&(ply, _)| ply).collect(), lists: lists.to_compact() }
    }
}

/// Writes the groups of each hot position, in the order of their entries.
pub(super) fn write_groups(positions: Vec<EncodedGroups>, writer: &mut SegmentWriter<impl Write>) -> io::Result<()> {
    writer.write_offsets(PartId::HotGroupOffsets, positions.iter().map(|groups| groups.first_plies.len()))?;
    writer.write_part(PartId::HotGroupPlies, |part| {
        positions.iter().try_for_each(|groups| part.push(&groups.first_plies[..]))
    })?;
    writer.write_posting_lists(PartId::HotGames, &Vec::from_iter(positions.into_iter().map(|groups| groups.lists)))
}

/// The games that reach a hot position.
pub(crate) struct HotGames {
    /// A bit for each game of the segment.
    pub words: Vec<u64>,
    pub first_plies: FirstPlies,
}

/// The ply at which each game first reaches a hot position.
pub(crate) struct FirstPlies {
    most_common: u32,
    /// The games with another first ply, in ascending order.
    exceptions: Vec<(GameId, u32)>,
}

impl FirstPlies {
    /// Returns the first ply of each of `game_ids`, which must be ascending.
    pub fn list_plies(&self, game_ids: &[GameId]) -> Vec<u32> {
        let mut plies = vec![self.most_common; game_ids.len()];
        let start = self.exceptions.partition_point(|(game_id, _)| Some(game_id) < game_ids.first());
        let mut index = 0;
        for (game_id, ply) in
            self.exceptions[start..].iter().take_while(|(game_id, _)| Some(game_id) <= game_ids.last())
        {
            index += game_ids[index..].iter().take_while(|&listed_id| listed_id < game_id).count();
            if game_ids[index] == *game_id {
                plies[index] = *ply;
            }
        }
        plies
    }
}

impl SegmentReader {
    /// Reads the games of the hot position at `entry_index`. Returns `None` if they are not stored.
    pub(super) fn read_hot_games(&self, entry_index: usize) -> Result<Option<HotGames>> {
        let Some(lists) = self.open_posting_lists(Feature::HotGames, PartId::HotGames)? else { return Ok(None) };
        let keys = Offsets(self.file.get_part(PartId::HotGroupOffsets)?).get_range(entry_index)?;
        let group_plies = self.file.get_part(PartId::HotGroupPlies)?.get::<u16>(keys.clone())?;
        let Some((&most_common, other_plies)) = group_plies.split_first() else { return Ok(None) };
        let mut words = vec![0; self.game_count().div_ceil(64)];
        let mut exceptions = Vec::new();
        for (key, &ply) in (keys.start + 1..).zip(other_plies) {
            lists.union_into(lists.get_list(key)?, &mut words)?;
            exceptions.extend(iter_set_bits(&words).map(|game_id| (game_id as GameId, u32::from(ply))));
            words.fill(0);
        }
        // The stable sort merges the ascending runs in linear time.
        exceptions.sort();
        exceptions.iter().for_each(|&(game_id, _)| words[game_id as usize / 64] |= 1 << (game_id % 64));
        lists.union_into(lists.get_list(keys.start)?, &mut words)?;
        Ok(Some(HotGames { words, first_plies: FirstPlies { most_common: most_common.into(), exceptions } }))
    }
}
