//! Emulation of a Scoutfish database. Clients expect `games.scout` to be a file, so it is a stub that stores the base
//! offset, and the index is in the directory `games.scout.aixq`.

use std::{
    fs::File,
    io::{Read, Write},
    path::{Path, PathBuf},
};

use crate::{
    Error, Index, Options, Result,
    indexer::{IfChanged, IndexInfo, IndexWriter, WriteOptions},
    output::OutputFile,
    source::{self, Input},
};

/// The text that precedes the offset in a stub file. It is stored on disk, so it must not change.
const STUB_PREFIX: &str = "The games are in the .aixq folder of this name, and their PGN starts at byte ";

pub(super) struct Database {
    pub index: Index,
    /// The base offset, added to each game's byte offset in the PGN file.
    pub offset: u64,
}

/// The result of a `make` command.
pub(super) struct BuildSummary {
    pub database: PathBuf,
    pub pgn_bytes: u64,
    pub info: IndexInfo,
}

impl Database {
    /// Opens a `.scout` file, or any path that [`Index::open`] accepts. `cached` is the database previously opened from
    /// `database_path`, which is refreshed instead of reopened.
    pub fn open(database_path: &Path, cached: Option<Database>, options: &Options) -> Result<Database> {
        let open_index = |path: &Path| {
            cached.as_ref().map_or_else(
                || Index::open(path).map(|index| index.with_cache_size(0)),
                |cached| cached.index.refreshed(),
            )
        };
        if database_path.extension().is_none_or(|extension| extension != "scout") || database_path.is_dir() {
            return Ok(Database { index: open_index(database_path)?, offset: 0 });
        }
        let offset = read_stub_offset(database_path)?;
        let pgn_path = database_path.with_extension("pgn");
        // Scoutfish's wrapper skips `make` if a native Scoutfish database exists, so the index is built here.
        if offset.is_none() && cached.is_none() {
            if !pgn_path.is_file() {
                let database_path = database_path.display();
                return Err(Error::Request(format!(
                    "{database_path} was not created by aixq; run `make` on its PGN file"
                )));
            }
            sync_index(&pgn_path, &get_index_directory(database_path), options)?;
        }
        Ok(Database { index: open_index(&get_index_directory(database_path))?, offset: offset.unwrap_or(0) })
    }
}

fn get_index_directory(database: &Path) -> PathBuf {
    database.with_added_extension("aixq")
}

/// Reads the base offset. Returns `None` if `database` is not a stub file.
fn read_stub_offset(database: &Path) -> Result<Option<u64>> {
    let mut bytes = Vec::new();
    let result = File::open(database).and_then(|file| file.take(256).read_to_end(&mut bytes));
    result.map_err(|cause| source::Error::new_unreadable(database.display(), cause))?;
    Ok(str::from_utf8(&bytes).ok().and_then(|stub| stub.strip_prefix(STUB_PREFIX)?.trim().parse().ok()))
}

pub(super) fn build_database(pgn_path: &Path, offset: u64, options: &Options) -> Result<BuildSummary> {
    let database = pgn_path.with_extension("scout");
    let pgn_bytes =
        pgn_path.metadata().map_err(|cause| source::Error::new_unreadable(pgn_path.display(), cause))?.len();
    let mut stub = OutputFile::create(&database, [pgn_path])?;
    let info = sync_index(pgn_path, &get_index_directory(&database), options)?;
    writeln!(stub, "{STUB_PREFIX}{offset}").map_err(|cause| Error::Write { path: database.clone(), cause })?;
    stub.commit()?;
    Ok(BuildSummary { database, pgn_bytes, info })
}

/// Updates the index so that it contains exactly the current games of `pgn_path`.
fn sync_index(pgn_path: &Path, index_directory: &Path, options: &Options) -> Result<IndexInfo> {
    let options = WriteOptions { options: options.clone(), if_changed: IfChanged::Replace, ..WriteOptions::default() };
    IndexWriter::open(index_directory, options)?
        .retain_source(pgn_path)?
        .add_inputs(&[Input::Path(pgn_path.into())])?
        .commit()?;
    Index::open(index_directory)?.get_info()
}
