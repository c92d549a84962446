//! `aixq patterns`.

use std::io::{Write, stdout};

use super::error::{CliError, CliResult};
use crate::{grammar::get_named_patterns, output::sanitize_for_terminal};

/// List the named patterns that any query may use, each with its definition
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  aixq patterns\n  aixq patterns mate")]
pub(super) struct Args {
    /// List only those with this text in their name, heading or description
    word: Option<String>,
}

impl Args {
    pub fn run(self) -> CliResult {
        let word = self.word.unwrap_or_default().to_lowercase();
        let mut text = String::new();
        let mut group = "";
        for pattern in get_named_patterns() {
            if [pattern.name, pattern.group, pattern.description].iter().any(|text| text.to_lowercase().contains(&word))
            {
                if std::mem::replace(&mut group, pattern.group) != pattern.group {
                    text += &format!("{group}\n\n");
                }
                text += &format!("  {}: {}\n", pattern.name, pattern.description);
                text.extend(pattern.definition.lines().flat_map(|line| ["      ", line.trim(), "\n"]).chain(["\n"]));
            }
        }
        if text.is_empty() {
            return Err(CliError::Usage(format!(
                "no pattern matches `{}`; `aixq patterns` lists all",
                sanitize_for_terminal(&word)
            )));
        }
        Ok(writeln!(stdout(), "{}", text.trim_end())?)
    }
}
