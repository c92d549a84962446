//! The result of every finished search, in an SQLite file in the index directory.
//!
//! It is keyed by the position and the engine settings, not by game, so it stays valid whatever happens to the games.

use std::{
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use rusqlite::{Connection, OptionalExtension};
use shakmaty::{Chess, EnPassantMode, fen::Fen};
use xxhash_rust::xxh3::xxh3_128;

use crate::{
    Error, Result,
    engine::Engine,
    game::{Evaluation, Ply},
};

const FILE_NAME: &str = "analysis.sqlite";

/// With a write-ahead log, a commit survives the end of the process without an fsync. The exclusive mode needs no shared
/// memory, which network file systems lack.
const SCHEMA: &str = "
    PRAGMA locking_mode = EXCLUSIVE;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS searches (
        key BLOB PRIMARY KEY, best_move INTEGER NOT NULL, evaluation INTEGER, depth INTEGER
    ) WITHOUT ROWID;";

/// A hash of a position and the engine settings.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct SearchKey([u8; 16]);

/// The result of the search of one position.
#[derive(Clone, Copy)]
pub(super) struct JournalEntry {
    pub best_move: Ply,
    pub evaluation: Option<Evaluation>,
    pub depth: Option<u16>,
}

pub(super) struct Journal {
    path: PathBuf,
    connection: Mutex<Connection>,
    /// The engine's name, the search limit and the options.
    settings_text: String,
}

impl Journal {
    /// Opens or creates the journal of `index_directory`, for the searches of `engine`.
    pub fn open(index_directory: &Path, engine: &Engine) -> Result<Journal> {
        let path = index_directory.join(FILE_NAME);
        let open_connection = || {
            let connection = Connection::open(&path)?;
            connection.execute_batch(SCHEMA).map(|()| Mutex::new(connection))
        };
        let connection = open_connection().map_err(|cause| make_error(&path, cause))?;
        let options = engine.settings.options.iter().map(|option| format!("{}={}\n", option.name, option.value));
        let settings_text = format!("{}\n{}\n{}", engine.name, engine.settings.limit, String::from_iter(options));
        Ok(Journal { path, connection, settings_text })
    }

    pub fn compute_key(&self, position: &Chess) -> SearchKey {
        let text = format!("{}{}", self.settings_text, Fen::from_position(position, EnPassantMode::Legal));
        SearchKey(xxh3_128(text.as_bytes()).to_le_bytes())
    }

    pub fn find_entry(&self, key: SearchKey) -> Result<Option<JournalEntry>> {
        let read_entry = |row: &rusqlite::Row| {
            let best_move: u16 = row.get(0)?;
            let evaluation = row.get::<_, Option<i16>>(1)?.map(Evaluation);
            Ok(JournalEntry { best_move: zerocopy::transmute!(best_move), evaluation, depth: row.get(2)? })
        };
        self.with_connection(|connection| {
            let sql = "SELECT best_move, evaluation, depth FROM searches WHERE key = ?";
            connection.prepare(sql)?.query_row([key.0], read_entry).optional()
        })
    }

    pub fn insert_entry(&self, key: SearchKey, entry: JournalEntry) -> Result<()> {
        let values = (key.0, entry.best_move.bits(), entry.evaluation.map(|evaluation| evaluation.0), entry.depth);
        self.with_connection(|connection| connection.execute("REPLACE INTO searches VALUES (?, ?, ?, ?)", values))?;
        Ok(())
    }

    fn with_connection<T>(&self, run: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        run(&self.connection.lock().unwrap_or_else(PoisonError::into_inner))
            .map_err(|cause| make_error(&self.path, cause))
    }
}

fn make_error(path: &Path, cause: rusqlite::Error) -> Error {
    Error::Write { path: path.into(), cause: std::io::Error::other(cause) }
}
