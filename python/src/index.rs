//! Opening and building an index.

use std::{num::NonZeroUsize, path::PathBuf, sync::Arc};

use aixq::{
    Options, PlayerGame, PlayerHistory, SegmentOptions, Tablebase,
    indexer::{Aliases, IfChanged, IndexWriter, MIN_MEMORY, WriteOptions},
    request::{PlayerRequest, PositionsRequest, SearchRequest},
    source,
};
use pyo3::prelude::*;
use serde::Deserialize;
use serde_json::json;

use crate::{
    errors::{QueryError, convert_error, deserialize_arguments, from_json, to_json},
    signals::{self, RunOn},
};

/// An index or an unindexed file, with the thread limit and the other inputs of its searches.
#[pyclass(frozen, module = "aixq._aixq")]
#[derive(Clone)]
pub struct Index {
    pub index: aixq::Index,
    pub threads: Option<NonZeroUsize>,
    tablebase: Option<Arc<Tablebase>>,
    player_history: Option<Arc<PlayerHistory>>,
}

impl Index {
    /// Adds the tablebase and the player history to `options`.
    pub fn extend_options(&self, options: Options) -> Options {
        Options { tablebase: self.tablebase.clone(), player_history: self.player_history.clone(), ..options }
    }

    /// Runs `task` on the index with the GIL released.
    pub fn run_task<T: Send>(
        &self,
        py: Python,
        query: &str,
        task: impl FnOnce(&aixq::Index, Options) -> aixq::Result<T> + Send,
    ) -> PyResult<T> {
        let run_on = if self.index.game_count().is_some() { RunOn::CallingThread } else { RunOn::WorkerThread };
        signals::run_interruptible(py, run_on, self.threads, query, |options| {
            task(&self.index, self.extend_options(options))
        })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OpenOptions {
    threads: Option<NonZeroUsize>,
    cache_size: Option<u64>,
}

#[pymethods]
impl Index {
    #[new]
    #[pyo3(signature = (path, options_json = "{}"))]
    fn new(py: Python, path: PathBuf, options_json: &str) -> PyResult<Index> {
        let OpenOptions { threads, cache_size } = deserialize_arguments(options_json)?;
        let index = py.detach(|| aixq::Index::open(path)).map_err(convert_error)?;
        let index = index.with_cache_size(cache_size.unwrap_or(aixq::DEFAULT_CACHE_SIZE));
        Ok(Index { index, threads, tablebase: None, player_history: None })
    }

    fn with_base_game_id(&self, base_game_id: u64) -> Index {
        Index { index: self.index.with_base_game_id(base_game_id), ..self.clone() }
    }

    /// Returns a copy that reads the Syzygy tables in `directories`, if there are any.
    fn with_tablebase(&self, py: Python, directories: Vec<PathBuf>) -> PyResult<Index> {
        let tablebase = (!directories.is_empty()).then(|| py.detach(|| Tablebase::open(&directories)).map(Arc::new));
        Ok(Index { tablebase: tablebase.transpose().map_err(convert_error)?, ..self.clone() })
    }

    /// Returns the games of the player in `names_json`, as JSON.
    fn list_player_games(&self, py: Python, names_json: &str) -> PyResult<String> {
        let request: PlayerRequest = deserialize_arguments(names_json)?;
        to_json(&self.run_task(py, "", |index, options| {
            request.parse()?.map_or(Ok(Vec::new()), |player| index.list_player_games(&player, &options))
        })?)
    }

    /// Returns a copy that finds previous games in `shard_games`, which has `list_player_games` of each shard.
    fn with_player_history(&self, shard_games: Vec<String>) -> PyResult<Index> {
        let games = shard_games.iter().map(|json| from_json(json)).collect::<PyResult<Vec<Vec<PlayerGame>>>>()?;
        Ok(Index { player_history: Some(Arc::new(PlayerHistory::new(games.concat()))), ..self.clone() })
    }

    #[getter]
    fn game_count(&self) -> Option<u64> {
        self.index.game_count()
    }

    fn get_info(&self, py: Python) -> PyResult<String> {
        to_json(&self.run_task(py, "", |index, _| index.get_info())?)
    }

    /// Returns each canonical name with its aliases.
    fn read_aliases(&self, py: Python) -> PyResult<Vec<(String, Vec<String>)>> {
        let aliases = self.run_task(py, "", |index, _| index.read_aliases())?;
        Ok(aliases.groups().iter().map(|group| (group.name.clone(), group.aliases.clone())).collect())
    }

    /// Counts the rows of a search request, without the cost of building an Arrow schema.
    fn count_rows(&self, py: Python, request_json: &str) -> PyResult<u64> {
        let request: SearchRequest = deserialize_arguments(request_json)?;
        self.run_task(py, &request.query, |index, options| request.parse()?.to_search(index).options(options).count())
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct BuildOptions {
    threads: Option<NonZeroUsize>,
    memory: u64,
    strict: bool,
    #[serde(default)]
    dedupe: bool,
    replace: bool,
    #[serde(default)]
    keep_both: bool,
    #[serde(rename = "where")]
    filter: Option<String>,
    #[serde(default)]
    positions: PositionsRequest,
}

/// Adds `inputs` to an index, and returns the commit summary as JSON.
#[pyfunction]
pub fn build_index(
    py: Python,
    inputs: Vec<PathBuf>,
    output_directory: PathBuf,
    options_json: &str,
) -> PyResult<String> {
    let BuildOptions { threads, memory, strict, dedupe, replace, keep_both, filter, positions } =
        deserialize_arguments(options_json)?;
    let if_changed = match (replace, keep_both) {
        (true, true) => return Err(QueryError::new_err("`replace` and `keep_both` cannot both be set")),
        (true, _) => IfChanged::Replace,
        (_, true) => IfChanged::KeepBoth,
        _ => IfChanged::Fail,
    };
    if memory < MIN_MEMORY {
        return Err(QueryError::new_err(format!("`memory` must be at least {MIN_MEMORY} bytes, got {memory}")));
    }
    let summary = signals::run_interruptible(py, RunOn::WorkerThread, threads, "", |options| {
        let inputs = source::resolve_inputs(&inputs)?;
        let filter = positions.parse_input_filter(filter.as_deref())?;
        let segments = SegmentOptions { memory_limit: memory, ..SegmentOptions::default() };
        let options = WriteOptions { options, segments, strict, dedupe, if_changed, filter, ..WriteOptions::default() };
        IndexWriter::open(output_directory, options)?.add_inputs(&inputs)?.commit()
    })?;
    to_json(&json!({
        "added": summary.added_count(),
        "removed": summary.removed_count(),
        "skipped": summary.skipped_count,
        "duplicates": summary.duplicate_count,
        "lost_analysis": summary.lost_analysis_count,
    }))
}

/// Replaces the alias table of each of `directories` with that of the file `contents`, or removes it for `None`.
#[pyfunction]
pub fn store_aliases(py: Python, contents: Option<&[u8]>, directories: Vec<PathBuf>) -> PyResult<()> {
    let store = || {
        let aliases = contents.map(Aliases::parse).transpose()?.unwrap_or_default();
        directories.iter().try_for_each(|directory| aliases.store(directory))
    };
    py.detach(store).map_err(convert_error)
}
