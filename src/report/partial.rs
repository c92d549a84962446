//! The partial result of a report: a record for each game, and sums over the moves.

use std::collections::BTreeMap;

use aixq_grammar::{Phase, Speed};
use serde::{Deserialize, Serialize};

use super::{
    move_sums::{Mean, QualitySums},
    response::PlayerResults,
};
use crate::{search::NameCounts, segment::columns::decode_date};

/// The maximum length of a line.
pub(super) const MAX_LINE_PLY_COUNT: usize = 16;

/// Sums for each phase, indexed by [`Phase`].
pub(super) type ByPhase<T> = [T; Phase::ALL.len()];

/// One game, from the player's side.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct GameRecord {
    pub game_id: u64,
    pub is_white: bool,
    /// The player's score in half points, or `None` for an unfinished game.
    pub half_points: Option<u8>,
    pub rating: Option<u16>,
    pub opponent_rating: Option<u16>,
    /// A value of [`encode_date`](crate::segment::columns::encode_date).
    pub date: Option<i64>,
    /// Orders games by date and time of day.
    pub chronological_key: i64,
    /// An index into [`Speed::ALL`].
    pub speed_index: Option<u8>,
    /// Whether the player was in time trouble, or `None` if the game has no clocks.
    pub has_time_trouble: Option<bool>,
    /// The bits of the first plies, or `None` if the game has a set-up position.
    pub opening: Option<Vec<u16>>,
}

impl GameRecord {
    pub fn get_score(&self) -> Option<f64> {
        self.half_points.map(|half_points| f64::from(half_points) / 2.0)
    }

    /// Returns the score that the ratings predict, if the game is finished and has both.
    pub fn compute_expected_score(&self) -> Option<f64> {
        let difference = f64::from(self.opponent_rating?) - f64::from(self.rating?);
        self.half_points.map(|_| 1.0 / (1.0 + 10f64.powf(difference / 400.0)))
    }
}

pub(super) fn format_date(date: Option<i64>) -> Option<String> {
    date.map(|date| decode_date(date).to_string())
}

pub(super) fn get_speed_name(speed_index: Option<u8>) -> Option<&'static str> {
    Speed::ALL.get(usize::from(speed_index?)).map(|speed| speed.name())
}

pub(super) fn compute_mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0u64), |(sum, count), value| (sum + value, count + 1));
    (count > 0).then(|| sum / count as f64)
}

pub(super) fn summarize_results(games: &[&GameRecord]) -> PlayerResults {
    let count_games = |half_points| games.iter().filter(|game| game.half_points == Some(half_points)).count() as u64;
    let opponent_rating = compute_mean(games.iter().filter_map(|game| game.opponent_rating.map(f64::from)));
    PlayerResults {
        games: games.len() as u64,
        wins: count_games(2),
        draws: count_games(1),
        losses: count_games(0),
        score: compute_mean(games.iter().filter_map(|game| game.get_score())),
        expected_score: compute_mean(games.iter().filter_map(|game| game.compute_expected_score())),
        opponent_rating: opponent_rating.map(|rating| rating.round() as u16),
    }
}

/// The data from which a [`PlayerReport`](super::PlayerReport) is built. The partial results of indexes with disjoint
/// game ID ranges merge to exactly that of one index over all their games. It can be serialized between machines that
/// run the same version.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Partial {
    pub(super) names: NameCounts,
    pub(super) games: Vec<GameRecord>,
    pub(super) quality: ByPhase<QualitySums>,
    /// The seconds spent on a move, by the name of the speed, which is empty for games without one.
    pub(super) time_spent: BTreeMap<String, ByPhase<Mean>>,
}

impl Partial {
    /// Adds the games of `other`. The order of merges has no effect.
    pub fn merge(&mut self, other: Partial) {
        self.names.merge(other.names);
        self.games.extend(other.games);
        self.quality.iter_mut().zip(other.quality).for_each(|(sums, other_sums)| sums.merge(other_sums));
        for (speed, other_means) in other.time_spent {
            let means = self.time_spent.entry(speed).or_default();
            means.iter_mut().zip(other_means).for_each(|(mean, other_mean)| mean.merge(other_mean));
        }
    }
}
