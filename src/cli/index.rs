//! `aixq index`.

use std::{
    num::NonZeroUsize,
    path::{Path, PathBuf},
    time::Instant,
};

use bytesize::ByteSize;
use indicatif::{HumanBytes, HumanCount};

use super::error::{CliResult, print_stderr};
use super::progress::with_progress_bar;
use crate::{
    Error, Options, SegmentOptions,
    grammar::sanitize_for_terminal,
    indexer::{ChangeKind, CommitSummary, IfChanged, IndexWriter, MIN_MEMORY, SourceChange, WriteOptions},
    output::format_count,
    request::{PositionsRequest, reject_unknown_option},
    source,
};

const EXAMPLES: &str = "Examples:
  aixq index games.pgn                       Build games.aixq
  aixq index lichess:USER chesscom:USER      Download the games of two accounts; run it again for new ones
  aixq index aix:2025-12 --where 'average_rating >= 2200'
                                             Download a month of Lichess, and keep the strong games
  aixq index twic/ -o twic.aixq --dedupe     Add the files of a directory that are new or have grown
  xzcat old.pgn.xz | aixq index -            Add PGN from a pipe
  aixq index corrected.pgn --replace         Replace the games of an edited file";

/// Build an index from Aix Parquet or PGN files, URLs or online accounts, or add to one
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// Aix or PGN files (plain, .zst, .gz, .bz2, .zip), directories of them, - for PGN on stdin, URLs, lichess:USER,
    /// chesscom:USER, or aix:YYYY-MM[:LEVEL] for a month of Lichess games
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The index directory
    #[arg(short, long, value_name = "DIR", default_value = "games.aixq")]
    output: PathBuf,
    /// Keep only the games that match this query
    #[arg(long = "where", value_name = "QUERY", allow_hyphen_values = true, value_parser = reject_unknown_option)]
    filter: Option<String>,
    #[command(flatten)]
    positions: PositionsRequest,
    #[command(flatten)]
    writer_args: WriterArgs,
    /// Stop at the first game that cannot be read
    #[arg(long)]
    strict: bool,
    /// Skip duplicates: the same moves, players and result, with compatible dates
    #[arg(long)]
    dedupe: bool,
    /// If a source or its --where has changed, remove its old games. Also rereads files indexed in format 1
    #[arg(long, conflicts_with = "keep_both")]
    replace: bool,
    /// If a source or its --where has changed, keep its old games too
    #[arg(long)]
    keep_both: bool,
}

/// Arguments shared by the commands that write an index.
#[derive(clap::Args)]
pub(super) struct WriterArgs {
    /// Threads to use [default: all cores]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Memory limit, such as 512MiB or 4G. A higher limit produces fewer segments
    #[arg(long, value_name = "SIZE", default_value = "1GiB", value_parser = parse_memory_size)]
    memory: u64,
}

pub(super) fn parse_memory_size(text: &str) -> Result<u64, String> {
    // As in `sort` and `dd`, a bare suffix such as M or G is a binary unit.
    let binary_suffix = if text.ends_with(['k', 'K', 'm', 'M', 'g', 'G', 't', 'T']) { "iB" } else { "" };
    match format!("{text}{binary_suffix}").parse() {
        Ok(ByteSize(bytes @ bytesize::MB..)) => Ok(bytes),
        _ => Err("expected a number and a unit, such as 512MiB or 4G, of at least 1MB".into()),
    }
}

impl WriterArgs {
    pub fn to_write_options(&self) -> WriteOptions {
        if self.memory < MIN_MEMORY {
            print_stderr(format_args!(
                "note: reading alone can take over --memory, which holds from {}MiB",
                MIN_MEMORY >> 20
            ));
        }
        WriteOptions {
            options: Options { threads: self.threads, ..Options::default() },
            segments: SegmentOptions { memory_limit: self.memory, ..SegmentOptions::default() },
            ..WriteOptions::default()
        }
    }
}

impl Args {
    pub fn run(self) -> CliResult {
        let start_time = Instant::now();
        let inputs = source::resolve_inputs(&self.inputs).map_err(Error::from)?;
        let if_changed = match (self.replace, self.keep_both) {
            (true, _) => IfChanged::Replace,
            (_, true) => IfChanged::KeepBoth,
            _ => IfChanged::Fail,
        };
        let options = WriteOptions {
            strict: self.strict,
            dedupe: self.dedupe,
            if_changed,
            filter: self.positions.parse_input_filter(self.filter.as_deref())?,
            ..self.writer_args.to_write_options()
        };
        let summary = IndexWriter::open(&self.output, with_progress_bar(options))?.add_inputs(&inputs)?.commit()?;
        print_summary(&summary, &self.output, start_time);
        Ok(())
    }
}

/// Prints the summary of a commit to stderr.
pub(super) fn print_summary(summary: &CommitSummary, index_path: &Path, start_time: Instant) {
    summary
        .sources
        .iter()
        .filter_map(describe_source_change)
        .for_each(|line| print_stderr(sanitize_for_terminal(&line)));
    let count_sources = |predicate: fn(&ChangeKind) -> bool| {
        summary.sources.iter().filter(|source| predicate(&source.kind)).count() as u64
    };
    let unchanged_count = count_sources(|change| {
        matches!(change, ChangeKind::Unchanged | ChangeKind::CopyOf(_) | ChangeKind::MovedFrom(_))
    });
    let is_adding = count_sources(|change| *change != ChangeKind::Removed) > 0;
    let clauses = [
        is_adding.then(|| format!("added {}", format_count(summary.added_count(), "game"))),
        (!is_adding || summary.removed_count() > 0)
            .then(|| format!("removed {}", format_count(summary.removed_count(), "game"))),
        (summary.skipped_count > 0)
            .then(|| format!("skipped {}", format_count(summary.skipped_count, "unreadable game"))),
        (summary.duplicate_count > 0)
            .then(|| format!("left out {}", format_count(summary.duplicate_count, "duplicate"))),
        (summary.unmatched_count > 0)
            .then(|| format!("filtered out {}", format_count(summary.unmatched_count, "game"))),
        (unchanged_count > 0).then(|| format!("{} unchanged", format_count(unchanged_count, "source"))),
    ];
    if let [name, other_names @ ..] = &summary.outdated_sources[..] {
        let others =
            (!other_names.is_empty()).then(|| format!(" and {}", format_count(other_names.len() as u64, "other file")));
        print_stderr(format_args!(
            "note: annotations are missing from the games that an earlier aixq indexed from {}{}; --replace rereads them",
            sanitize_for_terminal(name),
            others.unwrap_or_default()
        ));
    }
    if summary.lost_analysis_count > 0 {
        print_stderr(format_args!(
            "note: removed the engine analysis of {}; `aixq analyze` with the same settings restores it without a new search",
            format_count(summary.lost_analysis_count, "game")
        ));
    }
    for name in &summary.incomplete_sources {
        let name = sanitize_for_terminal(name);
        print_stderr(format_args!(
            "note: duplicates were left out of {name}; to get back any that went now, remove and index it"
        ));
    }
    print_stderr(format_args!(
        "{} in {:.2} s; {} has {} in {}",
        clauses.into_iter().flatten().collect::<Vec<_>>().join(", "),
        start_time.elapsed().as_secs_f64(),
        index_path.display(),
        format_count(summary.game_count, "game"),
        HumanBytes(summary.byte_count)
    ));
}

/// Describes the change to a source. Returns `None` for an added or unchanged source.
fn describe_source_change(
    SourceChange { name, kind: change, added_count: added, removed_count: removed }: &SourceChange,
) -> Option<String> {
    let format_games = |count: &u64| format_count(*count, "game");
    Some(match change {
        ChangeKind::Added | ChangeKind::Unchanged => return None,
        ChangeKind::CopyOf(indexed_name) => format!("{name} is already indexed, as {indexed_name}"),
        ChangeKind::MovedFrom(indexed_name) => format!("{name} is already indexed, and has moved from {indexed_name}"),
        ChangeKind::Appended if *removed > 0 => {
            format!("{name} has grown: {} for its incomplete last one", format_games(added))
        }
        ChangeKind::Appended => format!("{name} has grown by {}", format_games(added)),
        ChangeKind::Replaced => {
            format!("{name} has changed: {} in place of {}", format_games(added), HumanCount(*removed))
        }
        ChangeKind::Removed => format!("{name} had {}", format_games(removed)),
    })
}
