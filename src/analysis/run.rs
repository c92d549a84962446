//! Sends the selected positions to the engines, and copies the results from the journal to the segments.

use std::{collections::BTreeSet, ops::Range};

use foldhash::HashSet;
use shakmaty::{Chess, Position};

use super::{
    AnalysisOptions, AnalysisProgress, AnalysisSummary,
    journal::{Journal, JournalEntry, SearchKey},
    moments::{Task, list_tasks, store_draw, store_entry},
};
use crate::{
    Error, Options, Projection, Result, Row, Search,
    engine::{Engine, EnginePool, EngineSettings},
    game::{Game, Ply},
    indexer::{IndexWriter, WriteOptions},
};

/// The number of selections after which the segments are rewritten, which bounds the memory.
const MAX_BUFFERED_SELECTIONS: usize = 1 << 20;

/// Consecutive moments of one game.
struct Selection {
    game_id: u64,
    moments: Range<usize>,
}

struct SearchJob {
    key: SearchKey,
    position: Chess,
}

type SearchPool = EnginePool<SearchJob, SearchKey>;

impl Search<'_> {
    /// Stores the evaluation, the depth and the best move of each position of the matching games. With
    /// [`each`](Search::each), it does so only for the matching moments and the positions after their moves.
    ///
    /// It locks the index for writing, and searches its latest commit. After an error or a cancellation, the finished
    /// positions are stored too. The results are visible in the index that [`refreshed`](crate::Index::refreshed)
    /// returns.
    pub fn analyze(&self, settings: &EngineSettings, options: &AnalysisOptions) -> Result<AnalysisSummary> {
        let Some((directory, _)) = self.index.segment_set().and_then(|segments| segments.on_disk.as_ref()) else {
            return Err(Error::Request("analysis is stored in an index directory, so index the games first".into()));
        };
        if self.variations {
            let message = "`variations` is not supported: only main lines are analysed".into();
            return Err(Error::InvalidParameter { parameter: "variations", message });
        }
        // The writer ignores cancellation, so that it still stores the finished positions.
        let write_options = WriteOptions {
            options: Options { cancel: None, deadline: None, ..self.options.clone() },
            segments: options.segments,
            ..WriteOptions::default()
        };
        let writer = IndexWriter::open_existing(directory, write_options)?;
        let index = self.index.refreshed()?;
        let mut search = self.clone().with_projection(Projection::MINIMAL);
        search.index = &index;
        let mut progress = AnalysisProgress::default();
        search.for_each_selection(|_, selection| {
            progress.total_count += selection.moments.len() as u64;
            Ok(())
        })?;

        let engine = Engine::start(settings, &self.options)?;
        let journal = &Journal::open(directory, &engine)?;
        let mut run = AnalysisRun {
            options,
            journal,
            writer,
            selections: Vec::new(),
            pending_keys: HashSet::default(),
            progress,
            summary: AnalysisSummary::default(),
        };
        let run_job = |engine: &mut Engine, job| run_search_job(engine, job, journal);
        let result = EnginePool::run(engine, run_job, |pool| run.analyze_matches(&search, pool));
        run.store_results()?;
        run.writer.commit()?;
        result.map(|()| run.summary)
    }

    /// Calls `visit` with the moments to analyse for each row, without those that the previous row covers.
    fn for_each_selection(&self, mut visit: impl FnMut(Row, Selection) -> Result<()>) -> Result<()> {
        let mut previous = Selection { game_id: u64::MAX, moments: 0..0 };
        self.for_each(|row| {
            let moment_count = row.moves()?.len() + 1;
            let ply = row.ply() as usize;
            let mut moments = if self.each { ply..moment_count.min(ply + 2) } else { 0..moment_count };
            if previous.game_id == row.game() && previous.moments.contains(&moments.start) {
                moments.start = previous.moments.end.min(moments.end);
            }
            previous = Selection { game_id: row.game(), moments: moments.clone() };
            visit(row, Selection { game_id: row.game(), moments })
        })
    }
}

fn run_search_job(engine: &mut Engine, SearchJob { key, position }: SearchJob, journal: &Journal) -> Result<SearchKey> {
    let result = engine.search_position(&position, 1)?;
    let turn = position.turn();
    let gives_check = position.play(result.best_move).is_ok_and(|next_position| next_position.is_check());
    let best_move = Ply::new(turn, result.best_move).with_check(gives_check);
    journal.insert_entry(key, JournalEntry { best_move, evaluation: result.evaluation, depth: result.depth })?;
    Ok(key)
}

struct AnalysisRun<'a> {
    options: &'a AnalysisOptions,
    journal: &'a Journal,
    writer: IndexWriter,
    /// The selections that lack analysis in the segments.
    selections: Vec<Selection>,
    /// The jobs in the pool.
    pending_keys: HashSet<SearchKey>,
    /// Its `finished_count` includes the jobs in the pool.
    progress: AnalysisProgress,
    summary: AnalysisSummary,
}

impl AnalysisRun<'_> {
    fn analyze_matches(&mut self, search: &Search, pool: &mut SearchPool) -> Result<()> {
        let mut game = Game::default();
        search.for_each_selection(|row, selection| {
            search.options.check_interrupted()?;
            row.read_game(&mut game)?;
            let tasks = list_tasks(&game, selection.moments.clone(), self.options.if_evaluated);
            self.progress.finished_count += (selection.moments.len() - tasks.len()) as u64;
            if tasks.iter().any(|(_, task)| !matches!(task, Task::Skip)) {
                self.selections.push(selection);
            }
            tasks.into_iter().try_for_each(|(_, task)| self.submit_task(task, pool))?;
            self.report_progress();
            if self.selections.len() >= MAX_BUFFERED_SELECTIONS {
                self.wait_for_jobs(pool)?;
                self.store_results()?;
            }
            Ok(())
        })?;
        self.wait_for_jobs(pool)
    }

    fn submit_task(&mut self, task: Task, pool: &mut SearchPool) -> Result<()> {
        self.progress.finished_count += 1;
        let Task::Search(position) = task else {
            self.summary.skipped_count += u64::from(matches!(task, Task::Skip));
            return Ok(());
        };
        let key = self.journal.compute_key(&position);
        if self.pending_keys.contains(&key) || self.journal.find_entry(key)?.is_some() {
            self.summary.reused_count += 1;
        } else {
            self.pending_keys.insert(key);
            pool.submit_job(SearchJob { key, position })?.into_iter().for_each(|key| self.finish_job(key));
        }
        Ok(())
    }

    fn wait_for_jobs(&mut self, pool: &mut SearchPool) -> Result<()> {
        while let Some(key) = pool.wait_for_output()? {
            self.finish_job(key);
        }
        Ok(())
    }

    fn finish_job(&mut self, key: SearchKey) {
        self.pending_keys.remove(&key);
        self.summary.searched_count += 1;
        self.report_progress();
    }

    fn report_progress(&self) {
        let finished_count = self.progress.finished_count - self.pending_keys.len() as u64;
        self.options.on_progress.iter().for_each(|report| report(AnalysisProgress { finished_count, ..self.progress }));
    }

    /// Rewrites the segments of the buffered selections with the results that the journal has for them.
    fn store_results(&mut self) -> Result<()> {
        let mut selections = std::mem::take(&mut self.selections);
        selections.sort_unstable_by_key(|selection| selection.game_id);
        let selections_by_game = Vec::from_iter(selections.chunk_by(|left, right| left.game_id == right.game_id));
        let game_ids = Vec::from_iter(selections_by_game.iter().map(|selections| selections[0].game_id));
        self.summary.game_count += game_ids.len() as u64;
        let journal = self.journal;
        let if_evaluated = self.options.if_evaluated;
        self.writer.update_games(&game_ids, |game_index, game| {
            let selections = selections_by_game[game_index].iter();
            let moments = BTreeSet::from_iter(selections.flat_map(|selection| selection.moments.clone()));
            for (moment, task) in list_tasks(game, moments, if_evaluated) {
                match task {
                    Task::Search(position) => {
                        let entry = journal.find_entry(journal.compute_key(&position))?;
                        entry.into_iter().for_each(|entry| store_entry(game, moment, entry, if_evaluated));
                    }
                    Task::Stalemate => store_draw(game, moment),
                    Task::Skip => {}
                }
            }
            Ok(())
        })
    }
}
