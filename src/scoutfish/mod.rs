//! Scoutfish's protocol, which makes aixq a drop-in replacement for Scoutfish's clients.
//!
//! ```
//! use aixq::{Options, scoutfish::Session};
//!
//! let mut session = Session::new(Options::default());
//! let response = session.execute_command(r#"scout sample/classics.pgn {"white-move": "O-O-O", "limit": 1}"#)?;
//! assert!(response.unwrap().contains(r#""match count": 1,"#));
//! # Ok::<(), aixq::Error>(())
//! ```

mod database;
mod response;

use std::{
    ops::ControlFlow,
    path::{Path, PathBuf},
    time::Instant,
};

pub use response::format_error_response;

use crate::{Error, Options, Projection, Query, Result, grammar};
use database::Database;

/// The maximum length of a command line, in bytes.
pub const MAX_LINE_BYTES: usize = 4 << 20;

/// Options that Scoutfish inherits from Stockfish. They are accepted and do not affect searches.
const IGNORED_OPTIONS: &str = "debug log file,contempt,hash,clear hash,ponder,multipv,skill level,move overhead,\
    minimum thinking time,slow mover,nodestime,uci_chess960,syzygypath,syzygyprobedepth,syzygy50moverule,\
    syzygyprobelimit";

/// The protocol state for one client.
pub struct Session {
    options: Options,
    /// The database of the last `scout` command, keyed by the path in that command.
    cached_database: Option<(PathBuf, Database)>,
}

impl Session {
    /// Creates a session. [`Options::on_skipped`] and [`Options::on_warning`] are invoked only by `make`.
    pub fn new(options: Options) -> Session {
        Session { options, cached_database: None }
    }

    /// Executes the command in `line`. Returns zero or more complete lines, or `None` for `quit`.
    ///
    /// The session remains usable after an error. [`format_error_response`] formats the error for the client.
    pub fn execute_command(&mut self, line: &str) -> Result<Option<String>> {
        if line.len() > MAX_LINE_BYTES {
            return Err(Error::Request(format!("the command exceeds {MAX_LINE_BYTES} bytes")));
        }
        let line = line.trim_start_matches('\u{feff}').trim();
        let (command, arguments) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        Ok(Some(match command {
            "quit" => return Ok(None),
            "" | "stop" | "ucinewgame" => String::new(),
            "isready" => "readyok\n".into(),
            "uci" => response::format_uci_response(self.options.thread_count()),
            "setoption" => self.set_option(arguments)?,
            "make" => self.run_make(arguments.trim())?,
            "scout" => self.run_scout(arguments.trim())?,
            _ => format!("Unknown command: {}\n", grammar::sanitize_for_terminal(line)),
        }))
    }

    fn set_option(&mut self, text: &str) -> Result<String> {
        let mut tokens = text.split_whitespace().skip(1);
        let name = tokens.by_ref().take_while(|&token| token != "value").collect::<Vec<_>>().join(" ");
        if name.eq_ignore_ascii_case("threads") {
            let threads = tokens
                .next()
                .and_then(|value| value.parse().ok())
                .filter(|&thread_count| usize::from(thread_count) <= 128);
            self.options.threads =
                Some(threads.ok_or_else(|| Error::Request("Threads must be an integer from 1 to 128".into()))?);
        } else if !IGNORED_OPTIONS.split(',').any(|option| option.eq_ignore_ascii_case(&name)) {
            return Ok(format!("No such option: {}\n", grammar::sanitize_for_terminal(&name)));
        }
        Ok(String::new())
    }

    /// Runs `make FILE [OFFSET]`. `OFFSET` is added to every `ofs` in later responses.
    fn run_make(&mut self, text: &str) -> Result<String> {
        let path_and_offset =
            text.rsplit_once(' ').and_then(|(pgn_path, offset)| Some((pgn_path.trim(), offset.parse().ok()?)));
        let (pgn_path, offset) = path_and_offset.filter(|_| !Path::new(text).exists()).unwrap_or((text, 0));
        if pgn_path.is_empty() {
            return Err(Error::Request("make requires the path of a PGN file".into()));
        }
        self.cached_database = None;
        let start_time = Instant::now();
        let summary = database::build_database(Path::new(pgn_path), offset, &self.options)?;
        Ok(response::format_make_response(&summary, start_time.elapsed()))
    }

    /// Runs `scout DATABASE QUERY`.
    fn run_scout(&mut self, text: &str) -> Result<String> {
        let start_time = Instant::now();
        let Some(query_start @ 1..) = text.find('{') else {
            return Err(Error::Request("scout requires a database path followed by a JSON query".into()));
        };
        let path = Path::new(text[..query_start].trim());
        let query = Query::from(grammar::parse_scoutfish(&text[query_start..])?);
        let options = Options { on_skipped: None, on_warning: None, ..self.options.clone() };
        let cached =
            self.cached_database.take().filter(|(cached_path, _)| cached_path == path).map(|(_, database)| database);
        let (_, database) = self.cached_database.insert((path.into(), Database::open(path, cached, &options)?));

        let mut match_count = 0;
        let mut matches = String::new();
        let search = database
            .index
            .search(&query)
            .options(options)
            .with_projection(Projection { plies: true, ..Projection::MINIMAL });
        search.map_chunks(
            |rows| Ok((rows.len(), response::format_matches(rows, database.offset)?)),
            |(row_count, text)| {
                match_count += row_count;
                matches.push_str(&text);
                Ok(ControlFlow::Continue(()))
            },
        )?;
        Ok(response::format_scout_response(
            database.index.ply_count().unwrap_or(0),
            match_count,
            &matches,
            start_time.elapsed(),
        ))
    }
}
