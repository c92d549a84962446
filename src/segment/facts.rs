//! The fact index: a posting list for each [`Fact`].

use std::sync::LazyLock;

use aixq_grammar::SeriesKind;
pub(crate) use aixq_index_format::Fact;
use aixq_index_format::{Feature, PartId, PostingLists, PostingListsBuilder, Result};
use rayon::prelude::*;
use shakmaty::Position;

use super::{
    SegmentReader,
    index_input::{IndexInput, PendingParts},
    moves::GamePlies,
    ply_table::PlyTable,
    sparse_rows,
};

static FACT_KEYS: LazyLock<PlyTable<[u16; 2]>> = LazyLock::new(|| {
    PlyTable::new(|ply, side| Fact::from_ply(ply, side).map(|fact| fact.map_or(Fact::UNUSED_KEY, Fact::to_key) as u16))
});

/// Returns the fact that a game has a series of `kind`, if there is such a fact.
pub(crate) fn to_series_fact(kind: SeriesKind) -> Option<Fact> {
    match kind {
        SeriesKind::Clocks => Some(Fact::Clocks),
        SeriesKind::Evaluations => Some(Fact::Evaluations),
        SeriesKind::BestMoves => None,
    }
}

pub(super) fn build_index(&IndexInput { batches, games, .. }: &IndexInput) -> PendingParts<'static> {
    let has_custom_starts = games.iter().any(|game| game.start.is_some());
    let key_count = if has_custom_starts { Fact::MAX_KEY_COUNT } else { Fact::BASE_KEY_COUNT };
    // A bit matrix with one row for every 64 games, and one word in each row for every key.
    let mut matrix = vec![0; key_count * games.len().div_ceil(64)];
    matrix.par_chunks_mut(key_count).zip(games.par_chunks(64)).for_each(|(row, games)| fill_row(row, games));
    let mut set_bit =
        |game_id: usize, fact: Fact| matrix[game_id / 64 * key_count + fact.to_key()] |= 1 << (game_id % 64);
    for (game_id, lengths) in batches.iter().flat_map(|batch| &batch.series.lengths).enumerate() {
        let kinds =
            [SeriesKind::Clocks, SeriesKind::Evaluations].into_iter().filter(|&kind| lengths[kind as usize] > 0);
        kinds.filter_map(to_series_fact).for_each(|fact| set_bit(game_id, fact));
    }
    sparse_rows::iter_rows(batches.iter().map(|batch| &batch.series.time_spent))
        .for_each(|(game_id, _)| set_bit(game_id, Fact::Clocks));
    // Transposes 16 keys at a time, to use whole cache lines.
    let encode_key_range = |first_key: usize| {
        let mut columns = vec![vec![0; matrix.len() / key_count]; 16];
        for (row_index, row) in matrix.chunks(key_count).enumerate() {
            columns.iter_mut().zip(&row[first_key..]).for_each(|(column, &bits)| column[row_index] = bits);
        }
        let mut builder = PostingListsBuilder::new(games.len());
        for (key, column) in (first_key..).zip(&columns) {
            builder.push_bits(if key == Fact::UNUSED_KEY { &[] } else { column });
        }
        builder.to_compact()
    };
    let lists: Vec<_> = (0..key_count).into_par_iter().step_by(16).map(encode_key_range).collect();
    Box::new(move |writer| writer.write_posting_lists(PartId::Facts, &lists))
}

fn fill_row(row: &mut [u64], games: &[GamePlies]) {
    for (index, game) in games.iter().enumerate() {
        let mut set_bit = |key: usize| row[key] |= 1 << index;
        match game.start {
            None => set_bit(Fact::StandardStart.to_key()),
            Some(start) => {
                start.board().iter().for_each(|(square, piece)| set_bit(Fact::StartSquare(piece, square).to_key()))
            }
        }
        FACT_KEYS
            .lookup_pairs(game.stream)
            .for_each(|keys| keys.as_flattened().iter().for_each(|&key| set_bit(key.into())));
    }
}

impl SegmentReader {
    /// Opens the posting lists keyed by [`Fact::to_key`], if the segment has them.
    pub fn open_fact_index(&self) -> Result<Option<PostingLists<'_>>> {
        self.open_posting_lists(Feature::FactIndex, PartId::Facts)
    }
}
