//! The report on one player: ratings, results, repertoire, accuracy and use of the clock.
//!
//! ```
//! use aixq::{Index, Options, Player, report::Request};
//!
//! let index = Index::open("sample/classics.parquet")?;
//! let report = index.report_player(&Request::new(Player::new(["Morphy"])?, None), &Options::default())?;
//! assert_eq!(report.names[0].name, "Morphy, Paul");
//! assert_eq!(report.white.lines[0].line.line, "1. e4");
//! # Ok::<(), aixq::Error>(())
//! ```

mod collector;
mod move_sums;
mod partial;
mod repertoire;
mod response;
mod summary;

use std::ops::ControlFlow;

use aixq_grammar::Condition;
use collector::ReportCollector;
pub use partial::Partial;
pub use response::{
    ClockUse, ColorReport, MainLine, OpeningLine, PhaseAccuracy, PlayerReport, PlayerResults, RatingPeriod,
    RepertoireChange, WeakLine,
};

use crate::{Findings, Index, Options, Player, Query, Result, plan::QueryPlan};

/// The player, the games and the length of a report.
#[derive(Clone, Debug)]
pub struct Request {
    /// Has a player.
    filter: Query,
    /// The maximum number of main lines with each color. The default is 15.
    pub max_lines: usize,
}

impl Request {
    /// Creates a request for the games of `player` in which `filter` matches, or for all of them if it is `None`.
    pub fn new(player: Player, filter: Option<Query>) -> Request {
        Request { filter: filter.unwrap_or_else(Query::for_all_games).with_player(player), max_lines: 15 }
    }
}

impl Index {
    /// Builds the report on a player, in one pass over the player's games.
    pub fn report_player(&self, request: &Request, options: &Options) -> Result<PlayerReport> {
        Ok(self.collect_player_games(request, options)?.into_report(request.max_lines))
    }

    /// Like [`report_player`](Index::report_player), but returns a partial result to be [merged](Partial::merge) with
    /// those of other indexes.
    pub fn collect_player_games(&self, request: &Request, options: &Options) -> Result<Partial> {
        let query = Query::from_condition(Condition::Constant(true), Some(&request.filter));
        let mut plan = QueryPlan::new(&query, false, self, options)?;
        let collector = ReportCollector::new(&mut plan)?;
        let mut partial = Partial::default();
        plan.execute(self, options, &collector, |task_partial| {
            partial.merge(task_partial);
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(partial)
    }

    /// Returns the findings on a report that covers `game_count` games.
    pub fn collect_report_findings(&self, request: &Request, game_count: u64, options: &Options) -> Result<Findings> {
        self.collect_filter_findings(Some(&request.filter), game_count, options)
    }
}
