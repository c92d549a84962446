//! Alias tables: reading them from files, and storing them in an index.

mod csv;
mod scid;
mod table;

use std::{fs::File, io::Read, path::Path};

use aixq_index_format::Manifest;
pub use table::Aliases;

use super::{IndexWriter, WriteOptions, directory::IndexDirectory};
use crate::{
    Error, Index, Result,
    segment::aliases::{AliasGroup, write_alias_table},
    source::{self, text::decode_text},
};

/// The maximum size of an alias file.
const MAX_FILE_BYTES: u64 = 64 << 20;

impl Aliases {
    /// Reads a CSV file or a Scid spelling file. `docs/players.md` describes both.
    pub fn read(path: impl AsRef<Path>) -> Result<Aliases> {
        let path = path.as_ref();
        let read_file = || {
            let mut bytes = Vec::new();
            let file = File::open(path).map_err(|cause| cause.to_string())?;
            file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes).map_err(|cause| cause.to_string())?;
            parse_file(&bytes)
        };
        Ok(read_file().map_err(|cause| source::Error::new_unreadable(path.display(), cause))?)
    }

    /// Like [`read`](Aliases::read), for the contents of a file.
    pub fn parse(bytes: &[u8]) -> Result<Aliases> {
        Ok(parse_file(bytes).map_err(|cause| source::Error::new_unreadable("the aliases", cause))?)
    }

    /// Atomically replaces the alias table of the index in `directory`. An empty table removes it. No game is rewritten.
    ///
    /// ```
    /// use aixq::{Index, indexer::{Aliases, IndexWriter}, source::Input};
    ///
    /// let directory = tempfile::tempdir().unwrap();
    /// let inputs = [Input::Path("sample/classics.pgn".into())];
    /// IndexWriter::open(&directory, Default::default())?.add_inputs(&inputs)?.commit()?;
    /// Aliases::parse(b"Morphy, Paul;Morphy, Paul Charles")?.store(&directory)?;
    /// let index = Index::open(&directory)?;
    /// assert!(index.search(&r#"player ~ "Paul Charles Morphy""#.parse()?).count()? > 0);
    /// # Ok::<(), aixq::Error>(())
    /// ```
    pub fn store(&self, directory: impl AsRef<Path>) -> Result<()> {
        let path = directory.as_ref();
        if !Manifest::build_path(path).exists() {
            return Err(Error::NoIndex(path.into()));
        }
        let (directory, manifest) = IndexDirectory::lock(path)?;
        let mut table = Vec::new();
        write_alias_table(&self.groups, &self.ignored_characters, &mut table).map_err(Error::Output)?;
        directory.commit_aliases((!self.groups.is_empty()).then_some(&table))?;
        drop(directory);
        // A commit evaluates the materialized queries that read names again.
        if manifest.is_some_and(|manifest| !manifest.materialized_queries.is_empty()) {
            IndexWriter::open_existing(path, WriteOptions::default())?.commit()?;
        }
        Ok(())
    }
}

fn parse_file(bytes: &[u8]) -> Result<Aliases, String> {
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(format!("an alias file is limited to {} MiB", MAX_FILE_BYTES >> 20));
    }
    let text = decode_text(bytes).replace("\r\n", "\n").replace('\r', "\n");
    let aliases = if scid::is_spelling_file(&text) { scid::parse_aliases(&text) } else { csv::parse_aliases(&text) }?;
    if aliases.groups.is_empty() { Err("the file has no aliases".into()) } else { Ok(aliases) }
}

impl Index {
    /// Reads the alias table, which is empty if the index has none.
    pub fn read_aliases(&self) -> Result<Aliases> {
        let Some(table) = self.get_alias_table() else { return Ok(Aliases::default()) };
        let reader = table.open_reader()?;
        let read_group = |name_index| {
            let mut spellings = reader.list_spellings(name_index)?.into_iter().map(String::from);
            Ok(AliasGroup { name: spellings.next().unwrap_or_default(), aliases: spellings.collect() })
        };
        let groups = (0..reader.names.entry_count()).map(read_group).collect::<Result<_>>()?;
        Ok(Aliases { groups, ignored_characters: reader.ignored_characters.into(), ambiguous_count: 0 })
    }

    /// A checksum of the alias table, or `None` if the index has none. A stored result that depends on names is valid
    /// only while this is unchanged.
    pub fn alias_fingerprint(&self) -> Option<u64> {
        self.get_alias_table().map(|table| table.fingerprint)
    }
}
