//! Hash aggregation of the matches of one segment, grouped by the codes of their keys.

use aixq_index_format::Interner;
use fearless_simd::Level;

use super::{
    fixed_point::FixedPointSum,
    group_ids::GroupIdMap,
    record::{Accumulator, PartitionedRecords, create_key_encoder, is_missing},
};
use crate::{Result, key::KeyReader, segment::SegmentReader, simd::vectorized};

/// With at most this many groups, rates are counted by a population count for each group instead of match by match.
const MAX_MASKED_GROUP_COUNT: usize = 32;

/// The input of an aggregation in columnar form. Each column has one element for each match.
pub(super) struct MatchColumns<'a> {
    /// One column for each key.
    pub codes: Vec<Vec<u64>>,
    /// 0 for a win, 1 for a draw, 2 for a loss and 3 for an unfinished game.
    pub outcomes: Vec<u8>,
    /// One column for each accumulator.
    pub summands: Vec<SummandColumn<'a>>,
    /// The index of each match in the bit sets of [`SummandColumn::Rate`]. Empty if there is no rate.
    pub bit_indices: Vec<u32>,
    /// The number of matches that each element stands for, or `None` if it is 1 throughout.
    pub weights: Option<Vec<u32>>,
    pub level: Level,
}

pub(super) enum SummandColumn<'a> {
    /// In hundredths, or NaN for a missing value.
    Numbers(Vec<f64>),
    /// Two bit sets of equal length. `is_true` is a subset of `is_known`.
    Rate { is_true: Vec<u64>, is_known: Vec<u64> },
    /// Like `Numbers`, for a maximum instead of a sum.
    Maximum(Vec<f64>),
    /// The codes of a key, each of whose values is counted separately.
    Values(&'a KeyReader, Vec<u64>),
}

/// The running totals of one summand, indexed by group ID.
enum SumColumn {
    Numbers(Vec<FixedPointSum>),
    /// The number of matches at which the condition is true, and at which it is known.
    Rate(Vec<[u64; 2]>),
    Maximum(Vec<f64>),
    /// Not indexed by group ID, but by the ID of a pair of group and value.
    Values {
        pair_ids: GroupIdMap,
        match_counts: Vec<u64>,
    },
}

/// Assigns a match to a group. A match has one for each combination of the values of its keys.
#[derive(Clone, Copy)]
struct Membership {
    match_index: u32,
    group_id: u32,
}

#[derive(Default)]
pub(super) struct GroupCounter {
    /// One map for each key. The last map assigns the final group IDs.
    id_maps: Vec<GroupIdMap>,
    /// Indexed by group ID and then by outcome.
    outcome_counts: Vec<[u64; 4]>,
    sums: Vec<SumColumn>,
    /// Assigns codes to the key values that do not fit in a `u64`.
    pub interner: Interner,
}

impl GroupCounter {
    fn group_count(&self) -> usize {
        self.outcome_counts.len()
    }

    /// The number of group records and value records.
    pub fn count_records(&self) -> usize {
        let count_values = |column: &SumColumn| match column {
            SumColumn::Values { match_counts, .. } => match_counts.len(),
            _ => 0,
        };
        self.group_count() + self.sums.iter().map(count_values).sum::<usize>()
    }

    /// Estimates the bytes that the counter and its records use during a flush.
    pub fn estimate_memory(&self) -> usize {
        let interned_bytes = self.interner.estimate_memory();
        let key_bytes = 64 * self.id_maps.len() + interned_bytes / self.group_count().max(1);
        let value_count = self.count_records() - self.group_count();
        self.group_count() * (128 + 64 * self.sums.len())
            + value_count * 128
            + self.count_records() * key_bytes
            + 2 * interned_bytes
    }

    /// Returns the outcome counts, indexed by code instead of by group ID. The aggregation must have no summand, and
    /// one key whose codes are below `code_count`. It must not also call [`add_matches`](GroupCounter::add_matches).
    pub fn index_by_code(&mut self, code_count: usize) -> &mut [[u64; 4]] {
        if self.id_maps.is_empty() {
            let mut id_map = GroupIdMap::default();
            id_map.pairs.extend((0..code_count as u64).map(|code| (0, code)));
            self.id_maps.push(id_map);
            self.outcome_counts.resize(code_count, [0; 4]);
        }
        &mut self.outcome_counts
    }

    pub fn add_matches(&mut self, keys: &[KeyReader], columns: &MatchColumns) {
        self.id_maps.resize_with(keys.len(), GroupIdMap::default);
        let mut group_ids = vec![0; columns.outcomes.len()];
        let single_valued_count = keys.iter().take_while(|key| !key.is_multi_valued()).count();
        for (id_map, codes) in self.id_maps.iter_mut().zip(&columns.codes).take(single_valued_count) {
            group_ids.iter_mut().zip(codes).for_each(|(id, &code)| *id = id_map.get_or_insert(*id, code));
        }
        let memberships =
            group_ids.iter().enumerate().map(|(index, &group_id)| Membership { match_index: index as u32, group_id });
        if single_valued_count == keys.len() {
            return self.accumulate(memberships, columns);
        }
        // Two keys of 64 squares each multiply the memberships by 4096, so the chunks bound the memory.
        for chunk in Vec::from_iter(memberships).chunks(256) {
            let mut memberships = chunk.to_vec();
            for ((key, id_map), codes) in
                keys.iter().zip(&mut self.id_maps).zip(&columns.codes).skip(single_valued_count)
            {
                let mut expanded = Vec::with_capacity(2 * memberships.len());
                for Membership { match_index, group_id } in memberships {
                    key.for_each_value(codes[match_index as usize], |code| {
                        expanded.push(Membership { match_index, group_id: id_map.get_or_insert(group_id, code) });
                    });
                }
                memberships = expanded;
            }
            self.accumulate(memberships.iter().copied(), columns);
        }
    }

    fn accumulate(&mut self, memberships: impl Iterator<Item = Membership> + Clone, columns: &MatchColumns) {
        let group_count = self.id_maps.last().map_or(1, |id_map| id_map.pairs.len());
        let indices = memberships.map(|membership| (membership.match_index as usize, membership.group_id as usize));
        let weights = columns.weights.as_deref();
        let get_weight = |match_index: usize| weights.map_or(1, |weights| u64::from(weights[match_index]));
        self.outcome_counts.resize(group_count, [0; 4]);
        let outcome_counts = &mut self.outcome_counts[..];
        let outcomes = &columns.outcomes[..];
        for (match_index, group_id) in indices.clone() {
            outcome_counts[group_id][usize::from(outcomes[match_index] & 3)] += get_weight(match_index);
        }

        let new_columns = columns.summands.iter().skip(self.sums.len()).map(|summand| match summand {
            SummandColumn::Numbers(_) => SumColumn::Numbers(Vec::new()),
            SummandColumn::Rate { .. } => SumColumn::Rate(Vec::new()),
            SummandColumn::Maximum(_) => SumColumn::Maximum(Vec::new()),
            SummandColumn::Values(..) => {
                SumColumn::Values { pair_ids: GroupIdMap::default(), match_counts: Vec::new() }
            }
        });
        self.sums.extend(new_columns);
        // For each group, the bit set of its matches.
        let mut group_masks: Option<Vec<u64>> = None;
        for column_pair in self.sums.iter_mut().zip(&columns.summands) {
            match column_pair {
                (SumColumn::Numbers(sums), SummandColumn::Numbers(values)) => {
                    sums.resize(group_count, FixedPointSum::default());
                    match weights {
                        None => indices.clone().for_each(|(index, group_id)| sums[group_id].add(values[index])),
                        Some(weights) => indices
                            .clone()
                            .for_each(|(index, group_id)| sums[group_id].add_weighted(values[index], weights[index])),
                    }
                }
                (SumColumn::Rate(counts), SummandColumn::Rate { is_true, is_known }) => {
                    counts.resize(group_count, [0; 2]);
                    let bit_sets = [is_true, is_known];
                    let word_count = is_true.len();
                    let get_bit_index = |match_index: usize| columns.bit_indices[match_index] as usize;
                    if group_count <= MAX_MASKED_GROUP_COUNT && weights.is_none() && word_count > 0 {
                        let masks = group_masks.get_or_insert_with(|| {
                            let mut masks = vec![0; group_count * word_count];
                            for (match_index, group_id) in indices.clone() {
                                let bit_index = get_bit_index(match_index);
                                masks[group_id * word_count + bit_index / 64] |= 1 << (bit_index % 64);
                            }
                            masks
                        });
                        vectorized!(columns.level, {
                            for (counts, mask) in counts.iter_mut().zip(masks.chunks(word_count)) {
                                for (count, bits) in counts.iter_mut().zip(bit_sets) {
                                    for (mask_word, word) in mask.iter().zip(bits) {
                                        *count += u64::from((mask_word & word).count_ones());
                                    }
                                }
                            }
                        });
                        continue;
                    }
                    for (match_index, group_id) in indices.clone() {
                        let bit_index = get_bit_index(match_index);
                        for (count, bits) in counts[group_id].iter_mut().zip(bit_sets) {
                            *count += (bits[bit_index / 64] >> (bit_index % 64) & 1) * get_weight(match_index);
                        }
                    }
                }
                (SumColumn::Maximum(maxima), SummandColumn::Maximum(values)) => {
                    maxima.resize(group_count, f64::NAN);
                    for (index, group_id) in indices.clone() {
                        // A store is rare, so that matches of the same group do not depend on each other.
                        if values[index] > maxima[group_id] || maxima[group_id].is_nan() {
                            maxima[group_id] = values[index];
                        }
                    }
                }
                (SumColumn::Values { pair_ids, match_counts }, SummandColumn::Values(reader, codes)) => {
                    for (index, group_id) in indices.clone() {
                        reader.for_each_value(codes[index], |code| {
                            let pair_id = pair_ids.get_or_insert(group_id as u32, code) as usize;
                            match match_counts.get_mut(pair_id) {
                                Some(match_count) => *match_count += get_weight(index),
                                None => match_counts.push(get_weight(index)),
                            }
                        });
                    }
                }
                _ => unreachable!("a summand has the same kind of column in every batch"),
            }
        }
    }

    /// Decodes the segment-local codes to values, and adds the groups to `records`. `value_readers` has the reader of
    /// each [`SummandColumn::Values`], in order.
    pub fn write_records<'a>(
        &self,
        keys: &[KeyReader],
        value_readers: impl Iterator<Item = &'a KeyReader>,
        segment: &SegmentReader,
        base_game_id: u64,
        records: &mut PartitionedRecords,
    ) -> Result<()> {
        let encoders = keys.iter().map(|key| create_key_encoder(key, segment, base_game_id, &self.interner));
        let encoders = encoders.collect::<Result<Vec<_>>>()?;
        let mut codes = vec![0; keys.len()];
        let mut key_bytes = Vec::new();
        let mut key_offsets = vec![0];
        for group_id in 0..self.group_count() {
            let mut parent_id = group_id as u32;
            for (code, id_map) in codes.iter_mut().zip(&self.id_maps).rev() {
                (parent_id, *code) = id_map.pairs[parent_id as usize];
            }
            for (encode, &code) in encoders.iter().zip(&codes) {
                encode(code, &mut key_bytes)?;
            }
            key_offsets.push(key_bytes.len());
        }
        let get_key = |group_id: usize| &key_bytes[key_offsets[group_id]..key_offsets[group_id + 1]];

        // For each accumulator with value records, the number of values in each group.
        let mut value_counts = vec![Vec::new(); self.sums.len()];
        let value_columns = self.sums.iter().enumerate().filter_map(|(index, column)| match column {
            SumColumn::Values { pair_ids, match_counts } => Some((index, pair_ids.pairs.iter().zip(match_counts))),
            _ => None,
        });
        let mut value = Vec::new();
        for ((accumulator_index, pairs), reader) in value_columns.zip(value_readers) {
            let encode = create_key_encoder(reader, segment, base_game_id, &self.interner)?;
            value_counts[accumulator_index].resize(self.group_count(), 0);
            for (&(group_id, code), &match_count) in pairs {
                value.clear();
                encode(code, &mut value)?;
                if !is_missing(&value) {
                    value_counts[accumulator_index][group_id as usize] += match_count;
                    records.add_value(get_key(group_id as usize), accumulator_index, &value, match_count);
                }
            }
        }

        for (group_id, &outcomes) in self.outcome_counts.iter().enumerate().filter(|(_, outcomes)| **outcomes != [0; 4])
        {
            let accumulators = self.sums.iter().zip(&value_counts).map(|(column, value_counts)| match column {
                SumColumn::Numbers(sums) => Accumulator::Sum(sums[group_id]),
                SumColumn::Rate(counts) => {
                    Accumulator::Sum(FixedPointSum::from_rate(counts[group_id][0], counts[group_id][1]))
                }
                SumColumn::Maximum(maxima) => Accumulator::Maximum(maxima[group_id]),
                SumColumn::Values { .. } => Accumulator::Sum(FixedPointSum { units: 0, count: value_counts[group_id] }),
            });
            records.add_group(get_key(group_id), outcomes, accumulators);
        }
        Ok(())
    }
}
