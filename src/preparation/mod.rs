//! Opening preparation: trees of the moves that were played, and reports that compare a repertoire with the games.
//!
//! ```
//! use aixq::{Index, Options, explorer, preparation::TreeOptions};
//!
//! let index = Index::open("sample/classics.parquet")?;
//! let mut tree_options = TreeOptions::new(explorer::Request::parse("1. e4")?);
//! tree_options.depth = 2;
//! let tree = index.build_tree(&tree_options, &Options::default())?;
//! assert_eq!(tree.moves[1].line, "1. e4 e5 2. Nf3");
//! # Ok::<(), aixq::Error>(())
//! ```

mod comparison;
mod deviations;
mod model_games;
mod prediction;
mod repertoire;
mod report;
mod tree;
mod tree_builder;
mod tree_game;
mod tree_options;

pub use comparison::ReportRows;
pub use model_games::ModelGame;
pub use repertoire::Repertoire;
pub use report::{Conflict, Deviation, Gap, RepertoireLine, Report, ReportRow};
pub use tree::{Tree, TreeMove};
pub use tree_options::{MAX_LINE_PLIES, MAX_MODEL_GAMES, MoveChoice, TreeOptions};
