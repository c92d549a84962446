//! The parameters of a book.

use crate::Query;

/// Selects the games and moves of a book. The defaults are GambitFlow's.
#[derive(Clone, Debug)]
pub struct BookOptions {
    /// Includes only the games in which this query has a match.
    pub filter: Option<Query>,
    /// The minimum rating of both players. 0 includes unrated games.
    pub min_rating: u16,
    /// The maximum number of full moves to include from each game.
    pub max_moves: u32,
    /// Omits positions whose moves have a lower total frequency.
    pub min_games: u64,
    /// The approximate memory limit for records, in bytes. Above it they spill to temporary files in the book's
    /// directory.
    pub memory: u64,
}

impl Default for BookOptions {
    fn default() -> BookOptions {
        BookOptions { filter: None, min_rating: 2600, max_moves: 25, min_games: 1, memory: 1 << 30 }
    }
}
