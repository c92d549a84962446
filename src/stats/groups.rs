//! Mergeable partial aggregates, before filtering, sorting and limiting.

use std::{io, num::NonZeroUsize};

use serde::{Deserialize, Serialize};

use super::{
    Request, Table,
    record::{PARTITION_COUNT, combine_totals},
    table::{SearchSummary, build_table},
};
use crate::{Error, Options, Result, sorter::RunMerger};

/// The groups of one index, or of several after merging. Serialization is lossless, so groups can be sent between
/// machines that run the same version.
///
/// They are held in memory, and must fit in [`Request::memory`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Groups {
    signature: RequestSignature,
    summary: SearchSummary,
    memory_limit: u64,
    /// The sorted runs of each partition.
    partitions: [Vec<Vec<u8>>; PARTITION_COUNT],
}

/// The request properties that must be equal for two [`Groups`] to merge.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct RequestSignature {
    columns: Vec<String>,
    player: Option<String>,
}

impl RequestSignature {
    fn new(request: &Request) -> RequestSignature {
        let columns = request.list_columns().iter().map(|column| column.expression.into()).collect();
        RequestSignature { columns, player: request.player.clone() }
    }
}

fn make_decode_error(cause: io::Error) -> Error {
    Error::Request(format!("invalid partial statistics: {cause}"))
}

impl Groups {
    /// Reads the records of each partition into memory.
    pub(super) fn new(
        request: &Request,
        summary: SearchSummary,
        open_partition: impl Fn(usize) -> Result<RunMerger>,
    ) -> Result<Groups> {
        let signature = RequestSignature::new(request);
        let mut groups = Groups { signature, summary, memory_limit: request.memory, partitions: Default::default() };
        for index in 0..PARTITION_COUNT {
            let run = groups.read_run(open_partition(index)?)?;
            groups.partitions[index].push(run);
        }
        Ok(groups)
    }

    fn count_bytes(&self) -> u64 {
        self.partitions.iter().flatten().map(|run| run.len() as u64).sum()
    }

    /// Reads `records` as one run. Fails if it does not fit in the memory that is left.
    fn read_run(&self, mut records: RunMerger) -> Result<Vec<u8>> {
        let max_len = usize::try_from(self.memory_limit.saturating_sub(self.count_bytes())).unwrap_or(usize::MAX);
        let mut run = Vec::new();
        records.append_records(&mut run, max_len).map_err(make_decode_error)?;
        run.shrink_to_fit();
        if records.get_record().is_some() { Err(Error::GroupMemoryExceeded(self.memory_limit)) } else { Ok(run) }
    }

    /// Merges the groups that the same request produced from other games. The merge order has no effect.
    ///
    /// Use [`Index::with_base_game_id`](crate::Index::with_base_game_id) to give the indexes distinct game numbers.
    pub fn merge(&mut self, other: Groups) -> Result<()> {
        if self.signature != other.signature
            || self.summary != (SearchSummary { match_count: self.summary.match_count, ..other.summary })
        {
            return Err(Error::Request("statistics of different requests cannot be merged".into()));
        }
        self.summary.match_count = self.summary.match_count.saturating_add(other.summary.match_count);
        self.partitions.iter_mut().zip(other.partitions).for_each(|(runs, other_runs)| runs.extend(other_runs));
        if self.count_bytes() <= self.memory_limit {
            return Ok(());
        }
        for (index, runs) in std::mem::take(&mut self.partitions).into_iter().enumerate() {
            let run = self.read_run(RunMerger::from_runs(runs, combine_totals).map_err(make_decode_error)?)?;
            self.partitions[index].push(run);
        }
        Ok(())
    }

    /// Filters, sorts and limits the groups. `request` must be the request that produced them.
    pub fn into_table(self, request: &Request) -> Result<Table> {
        let player = request.player.clone().or_else(|| self.signature.player.clone());
        let request = &Request { player, ..request.clone() };
        if self.signature != RequestSignature::new(request) {
            return Err(Error::Request("these groups were computed for a different request".into()));
        }
        let options = Options { threads: Some(NonZeroUsize::MIN), ..Options::default() };
        let open_partition = |index: usize| {
            RunMerger::from_runs(self.partitions[index].clone(), combine_totals).map_err(make_decode_error)
        };
        build_table(request, self.summary, &open_partition, &options)
    }
}
