//! A stable counting sort.

/// Values sorted into buckets. Each bucket preserves the input order.
#[derive(Default)]
pub(super) struct Buckets<T> {
    values: Vec<T>,
    end_offsets: Vec<u32>,
}

impl<T: Copy + Default> Buckets<T> {
    /// Replaces the contents with `items`, which are `(bucket, value)` pairs with `bucket < bucket_count`.
    #[inline(always)]
    pub fn sort_items(&mut self, bucket_count: usize, items: impl Iterator<Item = (usize, T)> + Clone) {
        self.end_offsets.clear();
        self.end_offsets.resize(bucket_count, 0);
        let cursors = &mut self.end_offsets[..];
        items.clone().for_each(|(bucket, _)| cursors[bucket] += 1);
        // An exclusive prefix sum converts the counts to start offsets.
        let item_count = cursors.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        self.values.resize(item_count as usize, T::default());
        let values = &mut self.values[..];
        items.for_each(|(bucket, value)| {
            values[cursors[bucket] as usize] = value;
            cursors[bucket] += 1;
        });
    }

    #[inline(always)]
    pub fn get(&self, bucket: usize) -> &[T] {
        let start = bucket.checked_sub(1).map_or(0, |previous| self.end_offsets[previous]);
        &self.values[start as usize..self.end_offsets[bucket] as usize]
    }
}
