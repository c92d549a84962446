//! `aixq novelty`.

use std::io::{BufWriter, Write, stdout};

use super::{
    error::{CliResult, WithQueryText},
    index_args::IndexArgs,
    query_args::{detect_stdout_style, print_filter_notes},
};
use crate::{
    Error,
    output::{NoveltyRow, NoveltyTable, write_json},
    request::{NoveltyRequest, ParsedNovelty},
};

/// Show each game's first move that no indexed game played
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    #[command(flatten)]
    index_args: IndexArgs,
    #[command(flatten)]
    request: NoveltyRequest,
    /// Output format: a table, or a JSON object for each game
    #[arg(long, value_parser = ["table", "jsonl"], default_value = "table")]
    format: String,
}

const EXAMPLES: &str = r#"Examples:
  aixq novelty games.aixq mine.pgn
  aixq novelty games.aixq mine.pgn --where 'average_rating >= 2400 and year < 2020' --format jsonl"#;

impl Args {
    pub fn run(self) -> CliResult {
        self.index_args.run(|index, options| {
            let ParsedNovelty { inputs, filter, .. } = self.request.parse()?;
            let index = index.load_into_memory(&options)?;
            print_filter_notes(filter.as_ref(), &index, &options)?;
            let style = detect_stdout_style();
            let mut writer = BufWriter::new(stdout());
            let mut game_count = 0;
            let mut table = (self.format == "table").then(NoveltyTable::default);
            for input in &inputs {
                let result = index.find_novelties(input, filter.as_ref(), &options, |game, novelty| {
                    game_count += u64::from(novelty.as_ref().is_none_or(|novelty| novelty.variation.is_none()));
                    let row = NoveltyRow::new(game_count - 1, game, novelty);
                    match &mut table {
                        Some(table) => table.add_row(&row),
                        None => write_json(&row, style, &mut writer).map_err(Error::Output)?,
                    }
                    Ok(())
                });
                result.with_query_text(self.request.filter.as_deref().unwrap_or_default())?;
            }
            table.map_or(Ok(()), |table| table.write(style, &mut writer))?;
            Ok(writer.flush()?)
        })
    }
}
