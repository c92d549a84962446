//! The players of a Scid spelling file (`.ssp`).
//!
//! `#` starts a comment. `@PLAYER ".,-"` starts the section of players, and lists the characters that comparisons ignore.
//! In it, a plain line is a name, and a line that starts with `=` is an alias of the preceding name. Lines that start
//! with `%` or `>` have biographies, ratings and general corrections, which are not read.

use super::table::{AliasLine, Aliases, OnConflict};

const SECTION_NAMES: [&str; 4] = ["PLAYER", "EVENT", "SITE", "ROUND"];

/// Iterates over the number and the text of each line that has more than a comment.
fn iter_lines(text: &str) -> impl Iterator<Item = (u64, &str)> {
    let lines = text.lines().map(|line| line.split('#').next().unwrap_or_default().trim());
    (1..).zip(lines).filter(|(_, line)| !line.is_empty())
}

/// Returns the element of [`SECTION_NAMES`] whose section `line` starts.
fn parse_section_name(line: &str) -> Option<&'static str> {
    let word = line.strip_prefix('@')?.split([' ', '\t', '"']).next()?.to_ascii_uppercase();
    SECTION_NAMES.into_iter().find(|name| word.strip_suffix('S').unwrap_or(&word) == *name)
}

pub(super) fn is_spelling_file(text: &str) -> bool {
    iter_lines(text)
        .find(|(_, line)| !line.starts_with(['%', '>']))
        .and_then(|(_, line)| parse_section_name(line))
        .is_some()
}

pub(super) fn parse_aliases(text: &str) -> Result<Aliases, String> {
    let mut ignored_characters = String::new();
    let mut is_in_player_section = false;
    let mut current_name = None;
    let mut lines = Vec::new();
    for (line_number, line) in iter_lines(text) {
        if line.starts_with('@') {
            let section_name = parse_section_name(line)
                .ok_or_else(|| format!("line {line_number}: expected the section @PLAYER, @EVENT, @SITE or @ROUND"))?;
            is_in_player_section = section_name == "PLAYER";
            current_name = None;
            if is_in_player_section {
                ignored_characters = line.split('"').nth(1).unwrap_or_default().into();
                // The token index finds a name by its first letters, so these must be in its key.
                ignored_characters.retain(|character| !character.is_alphanumeric());
            }
        } else if is_in_player_section && !line.starts_with(['%', '>']) {
            let alias = line.strip_prefix('=').map_or_else(|| *current_name.insert(line), str::trim_start);
            let name =
                current_name.ok_or_else(|| format!("line {line_number}: the alias {alias:?} follows no name"))?;
            lines.extend((!alias.is_empty()).then(|| AliasLine {
                line_number,
                alias: alias.into(),
                name: name.into(),
            }));
        }
    }
    Aliases::new(&lines, ignored_characters, OnConflict::OmitAlias)
}
