//! The operations that run a UCI engine.

use std::path::PathBuf;

use aixq::{
    analysis::{AnalysisOptions, IfEvaluated},
    engine::EngineSettings,
    output::{Format, OutputFile, Style},
    puzzles::PuzzleWriter,
    request::{EngineRequest, ParsedSearch, SearchRequest},
};
use pyo3::prelude::*;

use crate::{
    errors::{QueryError, convert_error, deserialize_arguments, to_json},
    index::Index,
    signals::{self, RunOn},
};

/// A parsed search, and the engine to run on its matches. Its methods return JSON.
#[pyclass(frozen, module = "aixq._aixq")]
pub struct EngineTask {
    parsed: ParsedSearch,
    settings: EngineSettings,
}

impl EngineTask {
    fn run_search<T: Send>(
        &self,
        py: Python,
        index: &Index,
        run: impl FnOnce(aixq::Search) -> aixq::Result<T> + Send,
    ) -> PyResult<T> {
        let task = |options| run(self.parsed.to_search(&index.index).options(index.extend_options(options)));
        signals::run_interruptible(py, RunOn::WorkerThread, index.threads, &self.parsed.request().query, task)
    }
}

#[pymethods]
impl EngineTask {
    #[new]
    fn new(search_json: &str, engine_json: &str) -> PyResult<EngineTask> {
        Ok(EngineTask {
            parsed: deserialize_arguments::<SearchRequest>(search_json)?.parse().map_err(convert_error)?,
            settings: deserialize_arguments::<EngineRequest>(engine_json)?.parse().map_err(convert_error)?,
        })
    }

    fn analyze_matches(&self, py: Python, index: &Index, overwrite: bool) -> PyResult<String> {
        let analyze = |search: aixq::Search| {
            let if_evaluated = if overwrite { IfEvaluated::Overwrite } else { IfEvaluated::Keep };
            search.analyze(&self.settings, &AnalysisOptions { if_evaluated, ..AnalysisOptions::default() })
        };
        to_json(&self.run_search(py, index, analyze)?)
    }

    /// Also writes the puzzles to `output_path`, if it is given.
    fn find_puzzles(&self, py: Python, index: &Index, output_path: Option<PathBuf>) -> PyResult<String> {
        let create_file = |path: PathBuf| -> PyResult<_> {
            let format = Format::from_path(&path)
                .ok_or_else(|| QueryError::new_err("`output` must end in .pgn, .epd, .csv or .jsonl"))?;
            Ok((OutputFile::create(path, index.index.path()).map_err(convert_error)?, format))
        };
        let mut output = output_path.map(create_file).transpose()?;
        let puzzles = self.run_search(py, index, |search| {
            let writer = output.as_mut().map(|(file, format)| PuzzleWriter::new(file, *format, Style::default()));
            let mut writer = writer.transpose()?;
            let mut puzzles = Vec::new();
            search.find_puzzles(&self.settings, |puzzle| {
                puzzle.iter().zip(&mut writer).try_for_each(|(puzzle, writer)| writer.write_puzzle(puzzle))?;
                puzzles.extend(puzzle);
                Ok(())
            })?;
            writer.map(PuzzleWriter::finish).transpose()?;
            Ok(puzzles)
        })?;
        output.map(|(file, _)| file.commit()).transpose().map_err(convert_error)?;
        to_json(&puzzles)
    }
}
