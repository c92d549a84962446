//! The progress bar of the commands that read many games.

use std::{
    ops::ControlFlow,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::error::{print_game_warning, print_skipped_game, print_stderr};
use crate::{
    grammar::sanitize_for_terminal,
    indexer::{Progress, WriteOptions},
    output::format_count,
    source::DownloadEvent,
};

/// Adds a progress bar, which is drawn only on a terminal and cleared when the callbacks are dropped. Skipped games are
/// logged above it.
pub(super) fn with_progress_bar(mut options: WriteOptions) -> WriteOptions {
    let bar = ProgressBar::no_length().with_style(build_style(None));
    let bar = bar.with_message(format_count(0, "game")).with_finish(ProgressFinish::AndClear);
    let log_bar = bar.clone();
    options.options.on_skipped = Some(Arc::new(move |game| log_bar.suspend(|| print_skipped_game(game))));
    let log_bar = bar.clone();
    options.options.on_warning = Some(Arc::new(move |warning| log_bar.suspend(|| print_game_warning(warning))));

    // The total size of remote inputs is unknown in advance, so the bar shows the current download.
    let has_download = Arc::new(AtomicBool::new(false));
    let download_bar = bar.clone();
    let download_flag = has_download.clone();
    options.on_download = Some(Arc::new(move |event| {
        download_flag.store(true, Ordering::Relaxed);
        match event {
            DownloadEvent::Progress { offset, total_bytes } => set_position(&download_bar, offset, total_bytes),
            DownloadEvent::Notice(message) => {
                download_bar.suspend(|| print_stderr(sanitize_for_terminal(&format!("note: {message}"))));
            }
            DownloadEvent::Heartbeat => download_bar.tick(),
        }
        ControlFlow::Continue(())
    }));
    options.on_progress = Some(Arc::new(move |progress: Progress| {
        bar.set_message(format_count(progress.game_count, "game"));
        if !has_download.load(Ordering::Relaxed) {
            set_position(&bar, progress.bytes_read, progress.total_bytes);
        }
    }));
    options
}

fn build_style(total_bytes: Option<u64>) -> ProgressStyle {
    let template =
        if total_bytes.is_some() { "{wide_bar} {percent:>3}%, {msg}, {eta} left" } else { "{spinner} {bytes}, {msg}" };
    ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar())
}

fn set_position(bar: &ProgressBar, position: u64, total_bytes: Option<u64>) {
    let has_restarted = bar.length() != total_bytes || position < bar.position();
    bar.set_position(position);
    if has_restarted {
        bar.set_style(build_style(total_bytes));
        total_bytes.map_or_else(|| bar.unset_length(), |total| bar.set_length(total));
        bar.reset_eta();
    }
}
