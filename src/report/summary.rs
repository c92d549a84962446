//! Builds a report from the merged partial result.

use std::collections::BTreeMap;

use aixq_grammar::{Date, Phase};
use shakmaty::Color;

use super::{
    partial::{GameRecord, Partial, compute_mean, format_date, get_speed_name, summarize_results},
    repertoire::build_color_report,
    response::{ClockUse, PhaseAccuracy, PlayerReport, RatingPeriod},
};
use crate::segment::columns::{decode_date, encode_date, truncate_to_month};

/// A rating history that spans at most this many calendar years is by month.
const MAX_MONTHLY_YEAR_COUNT: u16 = 2;

impl Partial {
    /// Builds the report, with at most `max_lines` main lines for each color.
    pub fn into_report(mut self, max_lines: usize) -> PlayerReport {
        self.games.sort_unstable_by_key(|game| (game.chronological_key, game.game_id));
        let games = Vec::from_iter(&self.games);
        let dates = Vec::from_iter(games.iter().filter_map(|game| game.date));
        let recent_since = find_first_recent_date(&dates);
        let [white, black] = Color::ALL.map(|side| build_color_report(&games, side, recent_since, max_lines));
        PlayerReport {
            names: self.names.list_most_frequent(usize::MAX),
            first_date: format_date(dates.first().copied()),
            last_date: format_date(dates.last().copied()),
            results: summarize_results(&games),
            ratings: list_rating_periods(&games),
            white,
            black,
            recent_since: format_date(recent_since),
            accuracy: self.list_phase_accuracies(),
            clock: self.list_clock_uses(),
        }
    }

    fn list_phase_accuracies(&self) -> Vec<PhaseAccuracy> {
        let phases = Phase::ALL.iter().zip(self.quality).filter_map(|(phase, sums)| {
            Some(PhaseAccuracy {
                phase: phase.name(),
                moves: sums.accuracy.count,
                accuracy: sums.accuracy.get_value()?,
                loss: sums.loss.get_value(),
                blunder_rate: (sums.loss.count > 0).then(|| sums.blunder_count as f64 / sums.loss.count as f64),
            })
        });
        phases.collect()
    }

    fn list_clock_uses(&self) -> Vec<ClockUse> {
        let mut games_by_speed = BTreeMap::<_, Vec<_>>::new();
        for game in self.games.iter().filter(|game| game.has_time_trouble.is_some()) {
            games_by_speed.entry(game.speed_index).or_default().push(game);
        }
        let describe_speed = |(speed_index, games): (_, Vec<&GameRecord>)| {
            let speed = get_speed_name(speed_index);
            let means = self.time_spent.get(speed.unwrap_or_default()).copied().unwrap_or_default();
            let [opening_seconds, middlegame_seconds, endgame_seconds] = means.map(|mean| mean.get_value());
            let time_trouble_games = games.iter().filter(|game| game.has_time_trouble == Some(true));
            ClockUse {
                speed,
                games: games.len() as u64,
                opening_seconds,
                middlegame_seconds,
                endgame_seconds,
                time_trouble_rate: time_trouble_games.clone().count() as f64 / games.len() as f64,
                time_trouble_score: compute_mean(time_trouble_games.filter_map(|game| game.get_score())),
            }
        };
        games_by_speed.into_iter().map(describe_speed).collect()
    }
}

/// Returns the first of the ascending `dates` that is within a year of the last. If that covers more than half of them,
/// returns the first date of the last third instead. Returns `None` if no date would be earlier.
fn find_first_recent_date(dates: &[i64]) -> Option<i64> {
    let last_date = decode_date(*dates.last()?);
    let year_earlier = encode_date(Date { year: last_date.year.saturating_sub(1), ..last_date });
    let earlier_count = dates.partition_point(|&date| date <= year_earlier);
    let index = if 2 * earlier_count >= dates.len() { earlier_count } else { 2 * dates.len() / 3 };
    dates.get(index).copied().filter(|&date| date > dates[0])
}

/// `games` must be in chronological order.
fn list_rating_periods(games: &[&GameRecord]) -> Vec<RatingPeriod> {
    let rated_games = games.iter().filter_map(|game| Some((game.date?, game.rating?, game.speed_index)));
    let mut years = rated_games.clone().map(|(date, ..)| decode_date(date).year);
    let is_monthly =
        years.next().zip(years.next_back()).is_none_or(|(first, last)| last.abs_diff(first) < MAX_MONTHLY_YEAR_COUNT);
    let mut periods = BTreeMap::new();
    for (date, rating, speed_index) in rated_games {
        let month = decode_date(truncate_to_month(date));
        let start = if is_monthly { month } else { Date { month: 0, ..month } };
        let period = periods.entry((start, speed_index)).or_insert_with(|| RatingPeriod {
            period: start.to_string(),
            speed: get_speed_name(speed_index),
            games: 0,
            rating,
            peak: rating,
        });
        period.games += 1;
        period.rating = rating;
        period.peak = period.peak.max(rating);
    }
    periods.into_values().collect()
}
