//! The stored alias table of an index, which maps spellings of players' names to canonical names.
//!
//! It is a memory-mapped file beside the segments, so that opening it costs nothing and replacing it rewrites no game.

use std::{
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
};

use aixq_index_format::{
    self as format, Dictionary, IntegerColumn, Interner, Offsets, PartId, Result, SegmentFile, SegmentWriter,
};

use super::tokens::{EncodedTokens, read_token_entries};
use crate::game::text::normalize_text;

/// A canonical name and the spellings that stand for it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AliasGroup {
    /// The canonical name.
    pub name: String,
    /// The other spellings.
    pub aliases: Vec<String>,
}

/// Returns the form in which spellings are compared. The function is part of the index format.
pub(crate) fn compute_alias_key(spelling: &str, ignored_characters: &str) -> String {
    let mut key = normalize_text(spelling);
    key.retain(|character| !ignored_characters.contains(character));
    key
}

/// Writes an alias table. The keys of all names and aliases in `groups` must be distinct.
pub(crate) fn write_alias_table(groups: &[AliasGroup], ignored_characters: &str, output: impl Write) -> io::Result<()> {
    let mut names = Interner::default();
    let mut spellings = Interner::default();
    let mut name_indices_by_key = Vec::new();
    for group in groups {
        let name_index = names.intern(group.name.as_bytes());
        for spelling in [&group.name].into_iter().chain(&group.aliases) {
            spellings.intern(spelling.as_bytes());
            name_indices_by_key.push((compute_alias_key(spelling, ignored_characters), name_index));
        }
    }
    name_indices_by_key.sort_unstable();
    let mut keys = Interner::default();
    for (key, _) in &name_indices_by_key {
        keys.intern(key.as_bytes());
    }
    let mut writer = SegmentWriter::new(output);
    writer.write_part(PartId::AliasIgnored, |part| part.push(ignored_characters.as_bytes()))?;
    writer.write_dictionary(PartId::AliasNames, &names)?;
    EncodedTokens::new(PartId::AliasNames, &names).iter().try_for_each(|tokens| tokens.write(&mut writer))?;
    writer.write_dictionary(PartId::AliasSpellings, &spellings)?;
    writer.write_offsets(PartId::AliasGroups, groups.iter().map(|group| 1 + group.aliases.len()))?;
    writer.write_dictionary(PartId::AliasKeys, &keys)?;
    writer.write_integer_column(PartId::AliasKeys, name_indices_by_key.iter().map(|&(_, index)| Some(index.into())))?;
    writer.finish().map(drop)
}

/// The open alias table of an index.
pub(crate) struct AliasTable {
    pub file: SegmentFile,
    /// Identifies the contents of the table.
    pub fingerprint: u64,
}

impl AliasTable {
    pub fn build_path(index_directory: &Path) -> PathBuf {
        index_directory.join("aliases")
    }

    /// Returns `None` if the index has no alias table.
    pub fn open(index_directory: &Path) -> Result<Option<AliasTable>> {
        match SegmentFile::open_standalone(&AliasTable::build_path(index_directory)) {
            Ok((file, checksum)) => {
                Ok(Some(AliasTable { file, fingerprint: checksum.byte_count << 32 | u64::from(checksum.checksum) }))
            }
            Err(error) => match &*error {
                format::Error::Io { cause, .. } if cause.kind() == ErrorKind::NotFound => Ok(None),
                _ => Err(error),
            },
        }
    }

    pub fn open_reader(&self) -> Result<AliasReader<'_>> {
        let file = &self.file;
        let ignored_characters = str::from_utf8(file.get_part(PartId::AliasIgnored)?.get_all()?);
        Ok(AliasReader {
            file,
            ignored_characters: ignored_characters.map_err(|cause| file.make_corruption_error(cause))?,
            names: Dictionary::new(file, PartId::AliasNames)?,
            spellings: Dictionary::new(file, PartId::AliasSpellings)?,
            groups: Offsets(file.get_part(PartId::AliasGroups)?),
            keys: Dictionary::new(file, PartId::AliasKeys)?,
            name_indices: IntegerColumn::new(file.get_part(PartId::AliasKeys)?)?,
        })
    }
}

/// Reads an [`AliasTable`]. A name index is an index into `names`.
#[derive(Clone, Copy)]
pub(crate) struct AliasReader<'a> {
    file: &'a SegmentFile,
    pub ignored_characters: &'a str,
    pub names: Dictionary<'a>,
    /// Each name, followed by its aliases.
    pub spellings: Dictionary<'a>,
    /// For each name, its range in `spellings`.
    groups: Offsets<'a>,
    /// The key of each spelling, in ascending order.
    keys: Dictionary<'a>,
    /// For each key, its name index.
    name_indices: IntegerColumn<'a>,
}

impl<'a> AliasReader<'a> {
    /// Returns the index of the name that `spelling` stands for.
    pub fn find_name_index(&self, spelling: &str) -> Result<Option<usize>> {
        let key = compute_alias_key(spelling, self.ignored_characters);
        let mut range = 0..self.keys.entry_count();
        while !range.is_empty() {
            let middle = range.start.midpoint(range.end);
            match self.keys.get(middle)?.cmp(key.as_bytes()) {
                std::cmp::Ordering::Less => range.start = middle + 1,
                std::cmp::Ordering::Greater => range.end = middle,
                std::cmp::Ordering::Equal => return Ok(self.name_indices.get(middle)?.map(|index| index as usize)),
            }
        }
        Ok(None)
    }

    /// Returns the name that `spelling` stands for, or else `spelling`.
    pub fn resolve_name(&self, spelling: &'a str) -> Result<&'a str> {
        self.find_name_index(spelling)?.map_or(Ok(spelling), |index| self.names.get_text(index))
    }

    /// Returns the name at `name_index`, followed by its aliases.
    pub fn list_spellings(&self, name_index: usize) -> Result<Vec<&'a str>> {
        self.groups.get_range(name_index)?.map(|index| self.spellings.get_text(index)).collect()
    }

    /// Returns a bit set that includes the index of each name that has one of `tokens`.
    pub fn find_token_entries(&self, tokens: &[&str]) -> Result<Vec<u64>> {
        read_token_entries(self.file, PartId::AliasNameTokens, self.names.entry_count(), tokens)
    }
}
