//! The number of games of each dictionary entry of the `white` and `black` columns.

use std::io::{self, Write};

use aixq_index_format::{IntegerColumn, PartId, Result, SegmentWriter, with_codes};

use super::{
    SegmentReader,
    text_column::{EncodedTextColumn, TextColumn},
};

fn get_count_part(column_part: PartId) -> Option<PartId> {
    match column_part {
        PartId::White => Some(PartId::WhiteCounts),
        PartId::Black => Some(PartId::BlackCounts),
        _ => None,
    }
}

/// Writes the game count of each entry of `column`, if it is a column of names.
pub(super) fn write_name_counts(column: &EncodedTextColumn, writer: &mut SegmentWriter<impl Write>) -> io::Result<()> {
    let Some(part) = get_count_part(column.id) else { return Ok(()) };
    let mut counts = vec![0; column.entries.iter().count()];
    column.codes.iter().flatten().for_each(|&entry_index| counts[entry_index as usize] += 1);
    writer.write_integer_column(part, counts.iter().copied().map(Some))
}

impl SegmentReader {
    /// Returns the number of games that have each of `entry_indices` in `column`. It scans the column if the segment
    /// stores no counts for it.
    pub fn count_entry_games(&self, column: &TextColumn, entry_indices: &[usize]) -> Result<Vec<u64>> {
        let part = get_count_part(column.part).map(|part| self.file.get_part(part)).transpose()?;
        if let Some(part) = part.filter(|part| !part.is_empty()) {
            let counts = IntegerColumn::new(part)?;
            return entry_indices.iter().map(|&index| Ok(counts.get(index)?.unwrap_or(0) as u64)).collect();
        }
        if entry_indices.is_empty() {
            return Ok(Vec::new());
        }
        let mut counts = vec![0u32; column.dictionary.entry_count() + 1];
        with_codes!(column.codes.get_codes(0..self.game_count())?, codes => {
            for &code in codes {
                counts.get_mut(Into::<u64>::into(code) as usize).into_iter().for_each(|count| *count += 1);
            }
        });
        Ok(entry_indices.iter().map(|&index| counts[index + 1].into()).collect())
    }
}
