//! `aixq analyze`.

use std::{sync::Arc, time::Instant};

use indicatif::{HumanCount, ProgressBar, ProgressFinish, ProgressStyle};

use super::{
    error::{CliError, CliResult, WithQueryText, print_stderr},
    index::parse_memory_size,
    index_args::IndexArgs,
    query_args::print_notes,
};
use crate::{
    Error, Options, SegmentOptions,
    analysis::{AnalysisOptions, AnalysisProgress, AnalysisSummary, IfEvaluated},
    output::format_count,
    request::{EngineRequest, SearchRequest, reject_unknown_option},
};

const EXAMPLES: &str = r#"Examples:
  aixq analyze games.aixq --engine stockfish
  aixq analyze games.aixq 'player ~ "Tal"' --engine stockfish --depth 18 --option Hash=64
  aixq analyze games.aixq queen_sacrifice --each --engine stockfish --movetime 2000"#;

/// Evaluate games with a UCI engine, and store the results in the index
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("each", |arg| arg.help("Analyse only the matching moments and their moves, not whole games")))]
#[command(mut_args(|arg| if arg.get_id() == "index" { arg.help("The index directory") } else { arg }))]
#[command(mut_arg("show", |arg| arg.hide(true)), mut_arg("variations", |arg| arg.hide(true)))]
pub(super) struct Args {
    #[command(flatten)]
    index_args: IndexArgs,
    /// The query that selects the games [default: all games]
    #[arg(value_name = "QUERY", allow_hyphen_values = true, value_parser = reject_unknown_option)]
    query_text: Option<String>,
    #[command(flatten)]
    engine_request: EngineRequest,
    /// Replace the evaluations and best moves that the games already have
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    request: SearchRequest,
    /// Memory limit for rewriting the index, such as 512MiB or 4G
    #[arg(long, value_name = "SIZE", default_value = "1GiB", value_parser = parse_memory_size)]
    memory: u64,
}

impl Args {
    pub fn run(mut self) -> CliResult {
        let start_time = Instant::now();
        self.request.query = self.query_text.take().unwrap_or_else(|| "true".into());
        let settings = self.engine_request.parse()?;
        self.index_args.run(|index, options| {
            let parsed = self.request.parse()?;
            #[cfg(unix)]
            let options = Options { cancel: Some(super::signals::register_cancel_flag()?), ..options };
            let search = parsed.to_search(index).options(options);
            print_notes(search.collect_findings(u64::MAX)?);
            let result = search.analyze(&settings, &self.build_analysis_options());
            if let Err(Error::Cancelled) = result {
                let message = "interrupted; the finished positions are stored, and the same command resumes";
                return Err(CliError::Runtime(message.into()));
            }
            print_summary(result.with_query_text(&self.request.query)?, start_time);
            Ok(())
        })
    }

    /// The options own a progress bar, which is drawn only on a terminal and cleared when they are dropped.
    fn build_analysis_options(&self) -> AnalysisOptions {
        let bar = create_progress_bar("positions");
        AnalysisOptions {
            if_evaluated: if self.overwrite { IfEvaluated::Overwrite } else { IfEvaluated::Keep },
            segments: SegmentOptions { memory_limit: self.memory, ..SegmentOptions::default() },
            on_progress: Some(Arc::new(move |progress: AnalysisProgress| {
                bar.set_length(progress.total_count);
                bar.set_position(progress.finished_count);
            })),
        }
    }
}

/// Creates a progress bar that counts `plural_noun`.
pub(super) fn create_progress_bar(plural_noun: &str) -> ProgressBar {
    let template = format!("{{wide_bar}} {{human_pos}} of {{human_len}} {plural_noun}, {{eta}} left");
    let style = ProgressStyle::with_template(&template).unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear)
}

fn print_summary(summary: AnalysisSummary, start_time: Instant) {
    if summary.skipped_count > 0 {
        let positions = format_count(summary.skipped_count, "position");
        print_stderr(format_args!("note: skipped {positions} with surplus material or an impossible check"));
    }
    print_stderr(format_args!(
        "searched {}, reused {} and updated {} in {:.2} s",
        format_count(summary.searched_count, "position"),
        HumanCount(summary.reused_count),
        format_count(summary.game_count, "game"),
        start_time.elapsed().as_secs_f64()
    ));
}
