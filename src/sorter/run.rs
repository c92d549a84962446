//! A run is a sequence of records in key order, with unique keys. It has the same encoding in memory and on disk.
//!
//! A record is the length of its key and that of its value, both in LEB128, followed by the key and the value.

use std::ops::Range;

/// Adds the second value to the first. It must be associative and commutative.
pub(crate) type CombineValues = fn(&mut Vec<u8>, &[u8]);

const PREFIX_LEN: usize = size_of::<u128>();

/// Appends `value` in LEB128.
#[inline(always)]
pub(crate) fn write_varint(value: u64, out: &mut Vec<u8>) {
    if value < 0x80 {
        return out.push(value as u8);
    }
    leb128::write::unsigned(out, value).expect("writing to a Vec cannot fail");
}

/// Removes a number in LEB128 from the start of `bytes`.
#[inline(always)]
pub(crate) fn read_varint(bytes: &mut &[u8]) -> Option<u64> {
    match bytes {
        [..0x80, ..] => bytes.split_off_first().map(|&byte| byte.into()),
        _ => leb128::read::unsigned(bytes).ok(),
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Record<'a> {
    pub key: &'a [u8],
    pub value: &'a [u8],
}

impl Record<'_> {
    #[inline]
    pub(super) fn append_to(self, run: &mut Vec<u8>) {
        write_varint(self.key.len() as u64, run);
        write_varint(self.value.len() as u64, run);
        run.extend_from_slice(self.key);
        run.extend_from_slice(self.value);
    }
}

/// The location of a record's key and value in a buffer.
#[derive(Clone, Copy, Default)]
pub(super) struct RecordSpan {
    key_start: usize,
    key_len: u32,
    value_len: u32,
}

impl RecordSpan {
    /// Parses the record at `offset`. Returns `None` if `buffer` does not contain all of it.
    #[inline]
    pub fn parse(buffer: &[u8], offset: usize) -> Option<RecordSpan> {
        let mut rest = buffer.get(offset..)?;
        let key_len = read_varint(&mut rest)?.try_into().ok()?;
        let value_len = read_varint(&mut rest)?.try_into().ok()?;
        let span = RecordSpan { key_start: buffer.len() - rest.len(), key_len, value_len };
        (span.get_end() <= buffer.len()).then_some(span)
    }

    #[inline]
    pub fn get_key_range(self) -> Range<usize> {
        self.key_start..self.key_start + self.key_len as usize
    }

    #[inline]
    pub fn get_end(self) -> usize {
        self.get_key_range().end + self.value_len as usize
    }

    #[inline]
    pub fn get_record(self, buffer: &[u8]) -> Record<'_> {
        let (key, value) = buffer[self.key_start..self.get_end()].split_at(self.key_len as usize);
        Record { key, value }
    }

    /// Returns 16 bytes of the key from `offset`, zero-padded, as an integer. It decides most comparisons of keys.
    #[inline]
    pub fn read_key_prefix(self, buffer: &[u8], offset: usize) -> u128 {
        let len = (self.key_len as usize).saturating_sub(offset).min(PREFIX_LEN);
        let rest = buffer.get(self.key_start + offset..).unwrap_or_default();
        let pad_rest = || std::array::from_fn(|index| rest.get(index).copied().unwrap_or(0));
        let padding_mask = u128::MAX.unbounded_shr(8 * len as u32);
        u128::from_be_bytes(rest.first_chunk().copied().unwrap_or_else(pad_rest)) & !padding_mask
    }
}

struct SortEntry {
    key_prefix: u128,
    span: RecordSpan,
}

/// Sorts `entries`, whose keys are equal before `offset`, by 16 bytes at a time.
fn sort_entries(entries: &mut [SortEntry], buffer: &[u8], offset: usize) {
    /// With fewer entries, or a longer common prefix, whole keys are compared.
    const MIN_ENTRY_COUNT: usize = 4;
    const MAX_OFFSET: usize = 8 * PREFIX_LEN;
    if entries.len() < MIN_ENTRY_COUNT
        || offset >= MAX_OFFSET
        || entries.iter().all(|entry| entry.span.key_len as usize <= offset)
    {
        return entries.sort_unstable_by_key(|entry| &buffer[entry.span.get_key_range()]);
    }
    entries.iter_mut().for_each(|entry| entry.key_prefix = entry.span.read_key_prefix(buffer, offset));
    entries.sort_unstable_by_key(|entry| entry.key_prefix);
    for same_prefix in entries.chunk_by_mut(|left, right| left.key_prefix == right.key_prefix) {
        if same_prefix.len() > 1 {
            sort_entries(same_prefix, buffer, offset + PREFIX_LEN);
        }
    }
}

/// Unsorted records.
#[derive(Default)]
pub(crate) struct RecordBuffer {
    bytes: Vec<u8>,
    entries: Vec<SortEntry>,
}

impl RecordBuffer {
    /// Adds a record, whose key and value the two functions append to their argument.
    #[inline]
    pub fn add(&mut self, write_key: impl FnOnce(&mut Vec<u8>), write_value: impl FnOnce(&mut Vec<u8>)) {
        let key_start = self.bytes.len();
        write_key(&mut self.bytes);
        let value_start = self.bytes.len();
        write_value(&mut self.bytes);
        let span = RecordSpan {
            key_start,
            key_len: (value_start - key_start) as u32,
            value_len: (self.bytes.len() - value_start) as u32,
        };
        self.entries.push(SortEntry { key_prefix: 0, span });
    }

    /// Sorts the records into a run, combining the values of equal keys, and clears the buffer.
    pub fn take_run(&mut self, combine_values: CombineValues) -> Vec<u8> {
        sort_entries(&mut self.entries, &self.bytes, 0);
        let get_record = |entry: &SortEntry| entry.span.get_record(&self.bytes);
        // Equal keys were sorted to the same depth, so they have equal prefixes.
        let has_same_key = |left: &SortEntry, right: &SortEntry| {
            left.key_prefix == right.key_prefix && get_record(left).key == get_record(right).key
        };
        let mut run = Vec::with_capacity(self.bytes.len() + 2 * self.entries.len());
        let mut total = Vec::new();
        for duplicates in self.entries.chunk_by(has_same_key) {
            let mut record = get_record(&duplicates[0]);
            if duplicates.len() > 1 {
                record.value.clone_into(&mut total);
                duplicates[1..].iter().for_each(|entry| combine_values(&mut total, get_record(entry).value));
                record.value = &total;
            }
            record.append_to(&mut run);
        }
        run.shrink_to_fit();
        self.bytes.clear();
        self.entries.clear();
        run
    }
}
