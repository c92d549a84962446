//! `aixq info`.

use std::{
    cmp::Reverse,
    io::{self, BufWriter, Write, stdout},
};

use indicatif::{HumanBytes, HumanCount};

use super::{error::CliResult, index_args::IndexArgs};
use crate::{grammar::sanitize_for_terminal, indexer::IndexInfo, output::format_count, source::Input};

const EXAMPLES: &str = "Examples:
  aixq info games.aixq
  aixq info games.aixq --format json | jq .games";

/// Show the sources, size and columns of an index
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("index", |index| index.help("The index")))]
pub(super) struct Args {
    #[command(flatten)]
    index_args: IndexArgs,
    /// Output format
    #[arg(long, value_enum, default_value_t = Format::Table)]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Table,
    Json,
}

impl Args {
    pub fn run(self) -> CliResult {
        self.index_args.run(|index, _| {
            let info = index.get_info()?;
            let mut writer = BufWriter::new(stdout());
            match self.format {
                Format::Table => write_table(&info, &mut writer)?,
                Format::Json => writeln!(writer, "{:#}", serde_json::json!(info))?,
            }
            Ok(writer.flush()?)
        })
    }
}

fn write_table(info: &IndexInfo, writer: &mut impl Write) -> io::Result<()> {
    let divide_by_game_count = |bytes: u64| bytes as f64 / info.game_count.max(1) as f64;
    writeln!(writer, "games     {}\nplies     {}", HumanCount(info.game_count), HumanCount(info.ply_count))?;
    writeln!(
        writer,
        "bytes     {} ({}, {:.0} a game)",
        HumanCount(info.byte_count),
        HumanBytes(info.byte_count),
        divide_by_game_count(info.byte_count)
    )?;
    writeln!(
        writer,
        "segments  {}\nformat    {}\ncolumns   {}",
        info.segment_count,
        info.format_version,
        info.columns.join(", ")
    )?;
    if let Some(aliases) = &info.aliases {
        let spellings = format_count(aliases.alias_count as u64, "other spelling");
        writeln!(writer, "aliases   {} with {spellings}", format_count(aliases.name_count as u64, "name"))?;
    }

    writeln!(writer, "\n{:<18}{:>12}{:>14}", "part", "size", "bytes a game")?;
    let mut parts: Vec<_> = info.part_sizes.iter().collect();
    parts.sort_by_key(|&(_, bytes)| Reverse(bytes));
    for (name, &bytes) in parts {
        writeln!(
            writer,
            "{:<18}{:>12}{:>14.1}",
            sanitize_for_terminal(name),
            HumanBytes(bytes).to_string(),
            divide_by_game_count(bytes)
        )?;
    }

    if !info.materialized.is_empty() {
        writeln!(writer, "\n{:>12}  materialized query", "size")?;
    }
    for stored in &info.materialized {
        let state = if stored.is_current { "" } else { " (out of date: materialize it again)" };
        let size = HumanBytes(stored.byte_count).to_string();
        writeln!(writer, "{size:>12}  {}{state}", sanitize_for_terminal(&stored.query))?;
    }

    writeln!(writer, "\n{:<14}{:>16}  source", "id", "games")?;
    for source in &info.sources {
        let name = source.path.as_deref().map_or_else(|| Input::Stdin.to_string(), sanitize_for_terminal);
        write!(writer, "{:<14}{:>16}  {name}", source.id, HumanCount(source.game_count).to_string())?;
        if let Some(filter) = &source.filter {
            write!(writer, " where {}", sanitize_for_terminal(filter))?;
        }
        for (count, noun) in [(source.skipped_count, "unreadable game"), (source.duplicate_count, "duplicate")] {
            if count > 0 {
                write!(writer, " ({} left out)", format_count(count, noun))?;
            }
        }
        writeln!(writer, "{}", if source.lacks_annotations { " (indexed without annotations)" } else { "" })?;
    }
    Ok(())
}
