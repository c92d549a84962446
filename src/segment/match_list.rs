//! Match lists: the moments of one segment at which the matches of a materialized pattern end. Each is a file of its own,
//! so that adding or dropping one does not rewrite the segment.

use std::{
    io::{self, ErrorKind, Write},
    ops::Range,
    path::{Path, PathBuf},
    sync::OnceLock,
};

use aixq_index_format::{
    Error, FileChecksum, IntegerColumn, MatchListEntry, PartId, Result, SegmentEntry, SegmentFile, SegmentWriter,
    SparseOffsets,
};

/// Accumulates matching moments as intervals of plies.
#[derive(Default)]
pub(crate) struct MatchListBuilder {
    /// Each game that has a match, and its number of elements in `bounds`.
    rows: Vec<(usize, usize)>,
    /// The start and the end of each interval.
    bounds: Vec<u32>,
}

impl MatchListBuilder {
    /// Adds a moment that follows all previous ones.
    pub fn add_moment(&mut self, game_id: u32, ply: u32) {
        match self.rows.last_mut().filter(|(last_game_id, _)| *last_game_id == game_id as usize) {
            Some(_) if self.bounds.last() == Some(&ply) => drop(self.bounds.pop()),
            Some((_, bound_count)) => {
                *bound_count += 2;
                self.bounds.push(ply);
            }
            None => {
                self.rows.push((game_id as usize, 2));
                self.bounds.push(ply);
            }
        }
        self.bounds.push(ply + 1);
    }

    /// Appends the matches of later games.
    pub fn append(&mut self, later: MatchListBuilder) {
        self.rows.extend(later.rows);
        self.bounds.extend(later.bounds);
    }

    pub fn write<W: Write>(&self, output: W) -> io::Result<(W, FileChecksum)> {
        let mut writer = SegmentWriter::new(output);
        writer.write_sparse_offsets(PartId::Matches, self.rows.iter().copied())?;
        writer.write_integer_column(PartId::Matches, self.bounds.iter().map(|&ply| Some(ply.into())))?;
        writer.finish()
    }
}

/// The file of a match list. It is opened on first use, so that a search pays only for the lists that it reads.
pub(super) struct MatchListFile {
    path: PathBuf,
    pub entry: MatchListEntry,
    /// `None` if a writer has deleted the file since the index was opened.
    file: OnceLock<Option<SegmentFile>>,
}

impl MatchListFile {
    pub fn new(index_directory: &Path, entry: MatchListEntry) -> MatchListFile {
        MatchListFile { path: SegmentEntry::build_path(index_directory, entry.id), entry, file: OnceLock::new() }
    }

    pub fn open(&self) -> Result<Option<&SegmentFile>> {
        if let Some(file) = self.file.get() {
            return Ok(file.as_ref());
        }
        let file = match SegmentFile::open(&self.path, self.entry.file_checksum) {
            Err(error) if matches!(&*error, Error::Io { cause, .. } if cause.kind() == ErrorKind::NotFound) => None,
            file => Some(file?),
        };
        Ok(self.file.get_or_init(|| file).as_ref())
    }
}

/// Reads a match list.
#[derive(Clone, Copy)]
pub(crate) struct MatchList<'a> {
    /// A game has a row if it has a match.
    pub rows: SparseOffsets<'a>,
    bounds: IntegerColumn<'a>,
}

impl<'a> MatchList<'a> {
    pub(super) fn new(file: &'a SegmentFile) -> Result<MatchList<'a>> {
        let rows = SparseOffsets::new(file, PartId::Matches)?;
        Ok(MatchList { rows, bounds: IntegerColumn::new(file.get_part(PartId::Matches)?)? })
    }

    /// Calls `visit` with each interval of plies at which matches end in the game `game_id`.
    pub fn for_each_interval(&self, game_id: u32, mut visit: impl FnMut(Range<usize>)) -> Result<()> {
        let read_bound = |index| self.bounds.get(index).map(|ply| ply.unwrap_or(0) as usize);
        for index in self.rows.get_range(game_id as usize)?.step_by(2) {
            visit(read_bound(index)?..read_bound(index + 1)?);
        }
        Ok(())
    }
}
