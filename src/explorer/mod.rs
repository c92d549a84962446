//! The opening explorer: the moves played from a position at any depth, in all games or in those that match a query.
//!
//! ```
//! use aixq::{Index, Options, explorer::Request};
//!
//! let index = Index::open("sample/classics.parquet")?;
//! let mut request = Request::parse("1. e4 e5")?;
//! request.filter = Some(r#"white ~ "Morphy""#.parse()?);
//! let response = index.explore(&request, &Options::default())?;
//! assert_eq!(response.opening.map(|opening| opening.name), Some("King's Pawn Game"));
//! assert!(response.moves.iter().any(|summary| summary.san == "Nf3"));
//! # Ok::<(), aixq::Error>(())
//! ```

mod batch;
mod cell_filter;
mod collector;
mod game_summary;
mod novelty;
mod partial;
mod request;
mod response;
mod selection;
mod successors;

pub(crate) use batch::{BatchExplorer, PositionTotals};
pub(crate) use game_summary::SummaryReader;
pub use game_summary::{GameSummary, Player};
pub use novelty::Novelty;
pub use partial::Part;
pub use request::Request;
pub(crate) use response::format_last_date;
pub use response::{ExplorerResponse, ListedGame, Month, MoveSummary, ResultCounts};
pub(crate) use selection::{SelectedSegment, restrict_to_color};

pub use crate::eval::Opening;
use crate::{Index, Options, Result};

impl Index {
    /// Runs an opening explorer request.
    pub fn explore(&self, request: &Request, options: &Options) -> Result<ExplorerResponse> {
        Ok(self.explore_part(request, options)?.to_response(request))
    }
}
