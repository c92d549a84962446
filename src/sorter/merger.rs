//! The k-way merge of runs, with a tournament tree of losers.

use std::{
    fs::File,
    hint::select_unpredictable,
    io::{self, Read, Seek, SeekFrom},
    ops::Range,
    sync::Arc,
};

use super::run::{CombineValues, Record, RecordSpan};

/// The size of one read or write of a spill file.
pub(super) const BUFFER_SIZE: usize = 1 << 16;

/// The unread part of a run in a file. The runs of a file share its position, so each read seeks first.
struct FileRun {
    file: Arc<File>,
    range: Range<u64>,
}

/// A read position in a run.
pub(super) struct RunCursor {
    buffer: Vec<u8>,
    /// The current record in `buffer`, or `None` at the end of the run.
    span: Option<RecordSpan>,
    file_run: Option<FileRun>,
}

impl RunCursor {
    pub fn from_run(run: Vec<u8>) -> RunCursor {
        RunCursor { buffer: run, span: None, file_run: None }
    }

    pub fn from_file(file: Arc<File>, range: Range<u64>) -> RunCursor {
        RunCursor { buffer: Vec::new(), span: None, file_run: Some(FileRun { file, range }) }
    }

    #[inline]
    fn get_record(&self) -> Option<Record<'_>> {
        self.span.map(|span| span.get_record(&self.buffer))
    }

    /// Moves to the next record, or to the first. Returns its key prefix, or `u128::MAX` at the end of the run.
    #[inline]
    fn advance(&mut self) -> io::Result<u128> {
        let offset = self.span.map_or(0, RecordSpan::get_end);
        self.span = RecordSpan::parse(&self.buffer, offset);
        if self.span.is_none() {
            self.refill_buffer(offset)?;
        }
        Ok(self.span.map_or(u128::MAX, |span| span.read_key_prefix(&self.buffer, 0)))
    }

    /// Discards the buffer before `offset`, and reads until it has a whole record or the run ends.
    #[cold]
    fn refill_buffer(&mut self, offset: usize) -> io::Result<()> {
        self.buffer = self.buffer[offset..].to_vec();
        while self.span.is_none()
            && let Some(FileRun { file, range }) = &mut self.file_run
            && !range.is_empty()
        {
            let old_len = self.buffer.len();
            let read_len = (range.end - range.start).min(BUFFER_SIZE as u64);
            self.buffer.resize(old_len + read_len as usize, 0);
            file.seek(SeekFrom::Start(range.start))?;
            file.read_exact(&mut self.buffer[old_len..])?;
            range.start += read_len;
            self.span = RecordSpan::parse(&self.buffer, 0);
        }
        if self.span.is_none() && !self.buffer.is_empty() {
            return Err(io::Error::new(io::ErrorKind::InvalidData, "a sorted run ends within a record"));
        }
        Ok(())
    }
}

#[derive(Clone, Copy, Default)]
struct TreeNode {
    key_prefix: u128,
    cursor_index: usize,
}

/// Yields the records of several runs in key order, with the values of equal keys combined.
pub(crate) struct RunMerger {
    cursors: Vec<RunCursor>,
    /// Node 0 is the cursor with the least key. Every other node is the loser of the match between its subtrees, and
    /// cursor `i` is the leaf `cursors.len() + i`.
    tree: Vec<TreeNode>,
    combine_values: CombineValues,
    has_record: bool,
    key: Vec<u8>,
    value: Vec<u8>,
}

#[inline]
fn is_less(cursors: &[RunCursor], left: TreeNode, right: TreeNode) -> bool {
    if left.key_prefix != right.key_prefix {
        return left.key_prefix < right.key_prefix;
    }
    let Some(left) = cursors[left.cursor_index].get_record() else { return false };
    cursors[right.cursor_index].get_record().is_none_or(|right| left.key < right.key)
}

impl RunMerger {
    pub fn from_runs(runs: Vec<Vec<u8>>, combine_values: CombineValues) -> io::Result<RunMerger> {
        RunMerger::new(runs.into_iter().map(RunCursor::from_run), combine_values)
    }

    pub(super) fn new(
        cursors: impl Iterator<Item = RunCursor>,
        combine_values: CombineValues,
    ) -> io::Result<RunMerger> {
        let mut cursors = Vec::from_iter(cursors);
        if cursors.is_empty() {
            cursors.push(RunCursor::from_run(Vec::new()));
        }
        let mut tree = vec![TreeNode::default(); cursors.len()];
        let mut winners = tree.clone();
        for (cursor_index, cursor) in cursors.iter_mut().enumerate() {
            winners.push(TreeNode { key_prefix: cursor.advance()?, cursor_index });
        }
        for index in (1..cursors.len()).rev() {
            let left = winners[2 * index];
            let right = winners[2 * index + 1];
            (winners[index], tree[index]) = if is_less(&cursors, right, left) { (right, left) } else { (left, right) };
        }
        tree[0] = winners[1];
        let mut merger =
            RunMerger { cursors, tree, combine_values, has_record: false, key: Vec::new(), value: Vec::new() };
        merger.advance()?;
        Ok(merger)
    }

    /// Returns the current record, or `None` after the last.
    #[inline]
    pub fn get_record(&self) -> Option<Record<'_>> {
        self.has_record.then(|| Record { key: &self.key, value: &self.value })
    }

    /// Moves to the record with the next key.
    #[inline]
    pub fn advance(&mut self) -> io::Result<()> {
        let TreeNode { key_prefix, cursor_index } = self.tree[0];
        let record = self.cursors[cursor_index].get_record();
        self.has_record = record.is_some();
        let Some(Record { key, value }) = record else { return Ok(()) };
        key.clone_into(&mut self.key);
        value.clone_into(&mut self.value);
        loop {
            self.advance_winner()?;
            if self.tree[0].key_prefix != key_prefix {
                return Ok(());
            }
            match self.cursors[self.tree[0].cursor_index].get_record() {
                Some(record) if record.key == self.key => (self.combine_values)(&mut self.value, record.value),
                _ => return Ok(()),
            }
        }
    }

    /// Advances the cursor with the least key, and replays the matches on the path from its leaf to the root.
    #[inline]
    fn advance_winner(&mut self) -> io::Result<()> {
        let cursor_index = self.tree[0].cursor_index;
        let mut winner = TreeNode { key_prefix: self.cursors[cursor_index].advance()?, cursor_index };
        let mut index = (self.cursors.len() + cursor_index) / 2;
        while index > 0 {
            let node = self.tree[index];
            let is_node_less = is_less(&self.cursors, node, winner);
            self.tree[index] = select_unpredictable(is_node_less, winner, node);
            winner = select_unpredictable(is_node_less, node, winner);
            index /= 2;
        }
        self.tree[0] = winner;
        Ok(())
    }

    /// Appends records to `run` until it has `min_len` bytes or none is left. Returns their number.
    pub fn append_records(&mut self, run: &mut Vec<u8>, min_len: usize) -> io::Result<usize> {
        let mut record_count = 0;
        while run.len() < min_len
            && let Some(record) = self.get_record()
        {
            record.append_to(run);
            record_count += 1;
            self.advance()?;
        }
        Ok(record_count)
    }
}
