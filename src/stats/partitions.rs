//! The flushed groups of a search: one external sorter for each partition.

use std::{
    collections::VecDeque,
    sync::{Mutex, PoisonError},
};

use foldhash::HashSet;

use super::{
    record::{PARTITION_COUNT, PartitionedRecords, combine_totals},
    selection::make_spill_error,
};
use crate::{
    Error, Result,
    sorter::{ExternalSorter, RunMerger},
};

/// A generous estimate of the bytes for one element of a growing hash set.
const BYTES_PER_HASH: u64 = 32;

pub(super) struct PartitionSorters {
    sorters: [Mutex<ExternalSorter>; PARTITION_COUNT],
    /// The request's `max_groups`, unless that many hashes would take too much memory.
    max_hash_count: Option<usize>,
    /// The hashes of the group keys. Their number is a lower bound on that of the groups, so a request with too many
    /// fails before its search ends.
    group_hashes: Mutex<HashSet<u64>>,
}

impl PartitionSorters {
    /// `memory_limit` is for all partitions together.
    pub fn new(memory_limit: u64, max_groups: Option<usize>) -> PartitionSorters {
        let directory = std::env::temp_dir();
        let partition_limit = memory_limit / PARTITION_COUNT as u64;
        PartitionSorters {
            sorters: std::array::from_fn(|_| {
                Mutex::new(ExternalSorter::new(combine_totals, &directory, partition_limit))
            }),
            max_hash_count: max_groups.filter(|&max_groups| max_groups as u64 <= memory_limit / 4 / BYTES_PER_HASH),
            group_hashes: Mutex::default(),
        }
    }

    pub fn add_records(&self, records: PartitionedRecords) -> Result<()> {
        if let Some(max_groups) = self.max_hash_count {
            let mut group_hashes = self.group_hashes.lock().unwrap_or_else(PoisonError::into_inner);
            for hash in records.group_hashes {
                group_hashes.insert(hash);
                if group_hashes.len() > max_groups {
                    return Err(Error::TooManyGroups(max_groups));
                }
            }
        }
        let runs = records.partitions.into_iter().map(|mut records| records.take_run(combine_totals));
        let mut pending = VecDeque::from_iter(self.sorters.iter().zip(runs).filter(|(_, run)| !run.is_empty()));
        // A partition that another thread is spilling is visited last, so that this thread can spill a different one.
        let mut skip_budget = PARTITION_COUNT;
        while let Some((sorter, run)) = pending.pop_front() {
            let mut sorter = match sorter.try_lock() {
                Ok(sorter) => sorter,
                Err(_) if skip_budget > 0 => {
                    skip_budget -= 1;
                    pending.push_back((sorter, run));
                    continue;
                }
                Err(_) => sorter.lock().unwrap_or_else(PoisonError::into_inner),
            };
            sorter.add_run(run).map_err(make_spill_error)?;
        }
        Ok(())
    }

    pub fn take_partition(&self, index: usize) -> Result<RunMerger> {
        self.sorters[index].lock().unwrap_or_else(PoisonError::into_inner).take_merger().map_err(make_spill_error)
    }
}
