//! Restricts the games that a collector receives to those that match a query.

use std::{fmt, sync::Arc};

use super::{Error, GameCollector, Result, RunReport};
use crate::game::Game;

/// Holds the games of one run until a query is evaluated on all of them at once.
pub(crate) trait GameBuffer: Send {
    fn push(&mut self, game: &Game);

    /// Calls `visit` with the index in the run and the content of each matching game, in order.
    fn visit_matches(self: Box<Self>, visit: &mut dyn FnMut(u64, &Game)) -> Result<(), String>;
}

/// A compiled query that selects the games to index or convert. [`GameFilter::parse`] creates one.
#[derive(Clone)]
pub struct GameFilter {
    pub(crate) text: String,
    pub(crate) create_buffer: Arc<dyn Fn() -> Box<dyn GameBuffer> + Send + Sync>,
}

impl fmt::Debug for GameFilter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("GameFilter").field(&self.text).finish()
    }
}

/// Passes the games that match `filter`, or all games if it is `None`, to `collector`.
pub(super) struct FilteredCollector<'a, C> {
    pub collector: &'a C,
    pub filter: Option<&'a GameFilter>,
}

pub(super) struct FilteredRun<Run> {
    run: Run,
    buffer: Option<Box<dyn GameBuffer>>,
    /// The indexes of the matching games, once a filter has been evaluated.
    matches: Option<Result<Vec<u64>, String>>,
}

impl<C: GameCollector> GameCollector for FilteredCollector<'_, C> {
    type Run = FilteredRun<C::Run>;

    fn start(&self) -> Self::Run {
        let buffer = self.filter.map(|filter| (filter.create_buffer)());
        FilteredRun { run: self.collector.start(), buffer, matches: None }
    }

    fn accept(&self, game: &Game) -> Result<(), String> {
        self.collector.accept(game)
    }

    fn add(&self, filtered: &mut Self::Run, game: &Game) {
        match &mut filtered.buffer {
            Some(buffer) => buffer.push(game),
            None => self.collector.add(&mut filtered.run, game),
        }
    }

    fn finish(&self, filtered: &mut Self::Run) {
        filtered.matches = filtered.buffer.take().map(|buffer| {
            let mut game_indexes = Vec::new();
            buffer.visit_matches(&mut |game_index, game| {
                game_indexes.push(game_index);
                self.collector.add(&mut filtered.run, game);
            })?;
            Ok(game_indexes)
        });
        self.collector.finish(&mut filtered.run);
    }
}

impl<Run> FilteredRun<Run> {
    /// Returns the run of the matching games, and restricts `report` to them.
    pub fn into_run(self, report: &mut RunReport) -> Result<Run> {
        if let Some(game_indexes) = self.matches.transpose().map_err(Error::Filter)? {
            report.unmatched_count = report.game_count - game_indexes.len() as u64;
            report.game_count = game_indexes.len() as u64;
            report.warnings.retain_mut(|warning| {
                game_indexes.binary_search(&warning.game_index).map(|index| warning.game_index = index as u64).is_ok()
            });
        }
        Ok(self.run)
    }
}
