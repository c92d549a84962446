//! The games of one player in the order in which they were played.

use aixq_grammar::GameNumber;
use serde::{Deserialize, Serialize};

/// What the history of a player needs to know about one game. [`Index::list_player_games`](crate::Index::list_player_games)
/// returns these, and they can be sent between machines.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlayerGame {
    pub(crate) game_id: u64,
    /// The Unix timestamp of the start.
    pub(crate) timestamp: Option<i64>,
    /// The Unix timestamp of the first day that the date can denote.
    pub(crate) date_start: Option<i64>,
    /// The player's points, unless the game is unfinished.
    pub(crate) score: Option<f64>,
}

/// The values of `previous_outcome`, `previous_score`, `seconds_since_previous_game` and `streak` for each game of one
/// player. See [`Options::player_history`](crate::Options::player_history).
#[derive(Clone, Debug)]
pub struct PlayerHistory {
    /// Has no entry for the first game.
    predecessors: foldhash::HashMap<u64, Predecessor>,
}

/// What precedes one game.
#[derive(Clone, Copy, Debug)]
struct Predecessor {
    score: Option<f64>,
    elapsed_seconds: Option<i64>,
    streak: i64,
}

impl PlayerHistory {
    /// Orders `games` by timestamp or else date, and then by game ID. Games with neither come first.
    pub fn new(mut games: Vec<PlayerGame>) -> PlayerHistory {
        games.sort_unstable_by_key(|game| (game.timestamp.or(game.date_start), game.game_id));
        let mut streak: i64 = 0;
        let predecessors = games.array_windows().map(|[previous, game]| {
            streak = match previous.score {
                Some(1.0) => streak.max(0) + 1,
                Some(0.0) => streak.min(0) - 1,
                _ => 0,
            };
            let elapsed_seconds = game.timestamp.zip(previous.timestamp).map(|(end, start)| end.saturating_sub(start));
            (game.game_id, Predecessor { score: previous.score, elapsed_seconds, streak })
        });
        PlayerHistory { predecessors: predecessors.collect() }
    }

    /// Returns `number` for the game with the index-wide ID `game_id`.
    pub(crate) fn get_number(&self, number: GameNumber, game_id: u64) -> Option<f64> {
        let predecessor = self.predecessors.get(&game_id);
        match number {
            GameNumber::PreviousScore => predecessor?.score,
            GameNumber::SecondsSincePreviousGame => predecessor?.elapsed_seconds.map(|seconds| seconds as f64),
            GameNumber::Streak => Some(predecessor.map_or(0, |predecessor| predecessor.streak) as f64),
            _ => None,
        }
    }
}
