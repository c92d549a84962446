//! An alias table as CSV.

use std::io::Write;

use super::{Style, csv::CsvBuffer};
use crate::{Error, Result, indexer::Aliases};

/// Writes `aliases` as CSV that [`Aliases::read`] accepts. A name without aliases is listed as its own alias.
pub fn write_aliases(aliases: &Aliases, style: Style, output: &mut impl Write) -> Result<()> {
    let mut csv = CsvBuffer::new();
    csv.write_header(["alias", "name"])?;
    for group in aliases.groups() {
        for alias in group.aliases.iter().chain(group.aliases.is_empty().then_some(&group.name)) {
            [alias, &group.name].into_iter().try_for_each(|text| csv.write_cell(&text.as_str().into()))?;
            csv.end_record()?;
        }
    }
    output.write_all(&style.sanitize_lines(csv.into_bytes()?)).map_err(Error::Output)
}
