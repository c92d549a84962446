//! The settings for building segments.

/// Size limits and index settings for segments. None of them affects query results.
#[derive(Clone, Copy, Debug)]
pub struct SegmentOptions {
    /// Approximate memory limit in bytes for building. A lower limit produces smaller segments.
    pub memory_limit: u64,
    /// A new segment starts when the next batch would exceed this game count. A single batch may exceed it.
    pub max_game_count: usize,
    /// Number of position hash bits in a posting list key, from 1 to 16. `None` derives it from the game count.
    #[doc(hidden)]
    pub position_bits: Option<u32>,
    /// Whether to build posting lists. Without them, every search replays every game.
    pub build_posting_lists: bool,
    /// Approximate number of games that must reach an opening position for its explorer totals to be precomputed.
    /// Only used with `build_posting_lists`.
    #[doc(hidden)]
    pub min_hot_game_count: usize,
}

impl Default for SegmentOptions {
    fn default() -> SegmentOptions {
        SegmentOptions {
            memory_limit: 1 << 30,
            max_game_count: 1 << 20,
            position_bits: None,
            build_posting_lists: true,
            min_hot_game_count: 500,
        }
    }
}

impl SegmentOptions {
    /// Returns the memory budget in bytes for buffered games. A quarter of `memory_limit` is reserved for writing, and
    /// the 3 GiB cap keeps every part within its 32-bit offsets.
    pub(crate) fn get_buffer_limit(self) -> u64 {
        (self.memory_limit / 4 * 3).min(3 << 30)
    }
}
