//! Unindexed search: the games of a file are streamed through small in-memory segments without posting lists.

use std::{
    num::NonZeroUsize,
    ops::ControlFlow,
    sync::{Arc, mpsc},
};

use crate::{
    Error, Options, Result, SegmentOptions,
    segment::{BatchEncoder, SegmentBuilder, SegmentReader},
    source::{self, Input, ReadOptions},
};

/// Small enough for a segment to stay in the CPU cache between being built and being searched.
const GAMES_PER_SEGMENT: usize = 1 << 14;

/// Reads `input` on background threads, and calls `visit(base_game_id, segment)` for each segment on this thread.
pub(crate) fn for_each_segment(
    input: &Input,
    read_options: &ReadOptions,
    options: &Options,
    mut visit: impl FnMut(u64, Arc<SegmentReader>) -> Result<ControlFlow<()>>,
) -> Result<ControlFlow<()>> {
    // The reader blocks on backpressure from the search, so sharing the pool of the search could deadlock.
    let pool = Options { pool: None, threads: NonZeroUsize::new(options.thread_count()), ..Options::default() }
        .get_or_create_pool()?;
    let (sender, receiver) = mpsc::sync_channel(1);
    let read_segments = move || {
        let mut builder = SegmentBuilder::new(SegmentOptions {
            max_game_count: GAMES_PER_SEGMENT,
            build_posting_lists: false,
            ..SegmentOptions::default()
        });
        let result = source::read(input, read_options, &BatchEncoder, |run, report| {
            options.check_interrupted()?;
            options.report_skipped(&report);
            if !builder.has_capacity_for(&run) && sender.send(builder.finish_in_memory()).is_err() {
                return Ok::<_, Error>(ControlFlow::Break(()));
            }
            builder.push(run);
            Ok(ControlFlow::Continue(()))
        });
        // `send` fails if the search has terminated early and dropped the receiver.
        drop(sender.send(result.and_then(|()| builder.finish_in_memory())));
    };
    std::thread::scope(|scope| {
        scope.spawn(|| pool.install(read_segments));
        let mut base_game_id = 0;
        for segment in receiver {
            let segment = segment?;
            let game_count = segment.game_count() as u64;
            if visit(base_game_id, Arc::new(segment))?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
            base_game_id += game_count;
        }
        Ok(ControlFlow::Continue(()))
    })
}
