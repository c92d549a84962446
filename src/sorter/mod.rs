//! An external merge sort of byte records, which combines the values of equal keys. Runs stay in memory up to a limit,
//! then spill to anonymous temporary files, which the system removes however the process ends.

mod merger;
mod run;

use std::{
    fs::File,
    io::{self, Seek, SeekFrom, Write},
    mem::take,
    ops::Range,
    path::{Path, PathBuf},
    sync::Arc,
};

pub(crate) use merger::RunMerger;
use merger::{BUFFER_SIZE, RunCursor};
pub(crate) use run::{CombineValues, RecordBuffer, read_varint, write_varint};

/// The number of runs of one level that are merged into one run of the next. This bounds the memory for read buffers.
const FAN_IN: usize = 32;

/// A temporary file with the runs of one level.
struct SpillFile {
    file: Arc<File>,
    runs: Vec<Range<u64>>,
}

impl SpillFile {
    fn into_cursors(self) -> impl Iterator<Item = RunCursor> {
        self.runs.into_iter().map(move |run| RunCursor::from_file(self.file.clone(), run))
    }
}

pub(crate) struct ExternalSorter {
    combine_values: CombineValues,
    spill_directory: PathBuf,
    memory_limit: u64,
    memory_runs: Vec<Vec<u8>>,
    memory_bytes: u64,
    /// Indexed by the number of file merges that produced the runs.
    levels: Vec<Option<SpillFile>>,
}

impl ExternalSorter {
    pub fn new(combine_values: CombineValues, spill_directory: &Path, memory_limit: u64) -> ExternalSorter {
        ExternalSorter {
            combine_values,
            spill_directory: spill_directory.into(),
            memory_limit,
            memory_runs: Vec::new(),
            memory_bytes: 0,
            levels: Vec::new(),
        }
    }

    /// Adds a run that [`RecordBuffer::take_run`] returned.
    pub fn add_run(&mut self, run: Vec<u8>) -> io::Result<()> {
        self.memory_bytes += (run.len() + size_of::<RunCursor>()) as u64;
        self.memory_runs.push(run);
        if self.memory_bytes <= self.memory_limit {
            return Ok(());
        }
        self.memory_bytes = 0;
        let merger = RunMerger::from_runs(take(&mut self.memory_runs), self.combine_values)?;
        self.spill_run(merger, 0)
    }

    fn spill_run(&mut self, mut merger: RunMerger, level: usize) -> io::Result<()> {
        self.levels.resize_with(self.levels.len().max(level + 1), || None);
        let mut spill_file = match self.levels[level].take() {
            Some(spill_file) => spill_file,
            None => SpillFile { file: Arc::new(tempfile::tempfile_in(&self.spill_directory)?), runs: Vec::new() },
        };
        let start = spill_file.file.seek(SeekFrom::End(0))?;
        let mut buffer = Vec::new();
        while merger.append_records(&mut buffer, BUFFER_SIZE)? > 0 {
            spill_file.file.write_all(&buffer)?;
            buffer.clear();
        }
        drop(merger);
        spill_file.runs.push(start..spill_file.file.stream_position()?);
        if spill_file.runs.len() < FAN_IN {
            self.levels[level] = Some(spill_file);
            return Ok(());
        }
        self.spill_run(RunMerger::new(spill_file.into_cursors(), self.combine_values)?, level + 1)
    }

    /// Moves all records to a merger, which yields them in key order.
    pub fn take_merger(&mut self) -> io::Result<RunMerger> {
        let file_cursors = take(&mut self.levels).into_iter().flatten().flat_map(SpillFile::into_cursors);
        let memory_cursors = take(&mut self.memory_runs).into_iter().map(RunCursor::from_run);
        RunMerger::new(memory_cursors.chain(file_cursors), self.combine_values)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    /// The keys have long common prefixes, zero bytes, and lengths on both sides of the buffer size.
    #[test]
    fn records_are_sorted_and_combined_at_every_memory_limit() {
        let add_bytes: CombineValues = |total, value| total[0] = total[0].wrapping_add(value[0]);
        for memory_limit in [0, 2000, u64::MAX] {
            let directory = tempfile::tempdir().unwrap();
            let mut random = fastrand::Rng::with_seed(1);
            let mut sorter = ExternalSorter::new(add_bytes, directory.path(), memory_limit);
            let mut expected = BTreeMap::<Vec<u8>, u8>::new();
            for run_index in 0..2 * FAN_IN + 3 {
                let mut records = RecordBuffer::default();
                for record_index in 0..run_index {
                    let prefix_len = if record_index == 60 { 2 * BUFFER_SIZE } else { 20 * random.usize(..3) };
                    let mut key = vec![0xff; prefix_len];
                    key.extend((0..random.usize(..4)).map(|_| random.u8(..3)));
                    let value = random.u8(..);
                    records.add(|out| out.extend_from_slice(&key), |out| out.push(value));
                    let total = expected.entry(key).or_default();
                    *total = total.wrapping_add(value);
                }
                sorter.add_run(records.take_run(add_bytes)).unwrap();
            }
            assert_eq!(directory.path().read_dir().unwrap().count(), 0);
            let mut merger = sorter.take_merger().unwrap();
            let mut actual = Vec::new();
            while let Some(record) = merger.get_record() {
                actual.push((record.key.to_vec(), record.value[0]));
                merger.advance().unwrap();
            }
            assert!(actual == Vec::from_iter(expected), "memory limit {memory_limit}");
        }
    }
}
