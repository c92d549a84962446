//! The time that each move took, derived from recorded move times, clocks and the time control.

use super::time_control::Period;
use super::{Game, Headers, Milliseconds, TextHeader};

impl Game {
    /// Computes the time spent on each ply. The result has the length of `plies`.
    ///
    /// A recorded move time takes precedence. Otherwise it is the mover's previous clock, plus the increment and any
    /// time added at the end of a period, minus the clock, and at least 0. A player who went berserk on Lichess has no
    /// increment. With a time control of `1/N` it is N minus the clock. It is missing where any of these is unknown.
    pub fn compute_time_spent(&self) -> Vec<Option<Milliseconds>> {
        let mut spent = vec![None; self.plies.len()];
        if !self.clocks.is_empty() {
            let periods = get_periods(&self.headers);
            (0..2).for_each(|first_ply| self.compute_side_time_spent(first_ply, &periods, &mut spent));
        }
        for (spent, &recorded) in spent.iter_mut().zip(&self.annotations.main_line.move_times) {
            *spent = recorded.or(*spent);
        }
        spent
    }

    /// Whether [`compute_time_spent`](Game::compute_time_spent) is certain to equal the plain formula: the mover's
    /// previous clock, plus the increment or 0, minus the clock, at least 0, and missing without both clocks. The terms
    /// are those of [`get_clock`](Game::get_clock) and [`Headers::get_time_increment`], which may have fractions. It does not iterate over the plies.
    pub fn has_plain_time_spent(&self) -> bool {
        let has_move_count = || self.headers.get_first_period().is_some_and(|period| period.move_count.is_some());
        self.annotations.main_line.move_times.is_empty()
            && (self.clocks.is_empty() || !(self.is_berserk(0) || self.is_berserk(1) || has_move_count()))
    }

    /// Whether the side that plays `first_ply` gave up an increment by going berserk. Lichess then halves the clock,
    /// and rounds it to the nearest second in PGN, with a half rounded up.
    fn is_berserk(&self, first_ply: usize) -> bool {
        let headers = &self.headers;
        let clocks = self.get_clock(first_ply).zip(headers.time_initial.map(Milliseconds::from_seconds));
        headers.time_increment > Some(0)
            && headers.get(TextHeader::LichessId).is_some()
            && clocks.is_some_and(|(clock, initial)| clock < initial && clock.0 <= initial.0.div_ceil(2000) * 1000)
    }

    /// Fills in `spent` for every second ply from `first_ply`.
    fn compute_side_time_spent(&self, first_ply: usize, periods: &[Period], spent: &mut [Option<Milliseconds>]) {
        let clocks =
            (0..self.clocks.len()).map(|ply_index| self.get_clock(ply_index)).zip(spent).skip(first_ply).step_by(2);
        if let [Period { move_count: Some(1), duration, .. }] = periods {
            return clocks.for_each(|(clock, spent)| {
                *spent = clock.map(|clock| Milliseconds(duration.0.saturating_sub(clock.0)));
            });
        }
        let is_berserk = self.is_berserk(first_ply);
        let start_move = self.start.as_ref().map_or(1, |start| shakmaty::Position::fullmoves(start).get());
        let first_move = u64::from(start_move) + u64::from(first_ply == 1 && self.turn_at(0).is_black());
        let mut previous_clock: Option<Milliseconds> = None;
        let mut pending = Addition::None;
        for (move_number, (clock, spent)) in (first_move..).zip(clocks) {
            let (increment, addition) = get_time_credit(periods, move_number);
            let increment = if is_berserk { 0 } else { increment.0 };
            if addition != Addition::None {
                pending = addition;
            }
            let available =
                std::mem::replace(&mut previous_clock, clock).map(|clock| clock.0.saturating_add(increment));
            let Some((available, Milliseconds(clock))) = available.zip(clock) else { continue };
            // A clock shows the next period's time either at once or when the current period's time has run out.
            *spent = match pending {
                Addition::Known(added) if clock > available => {
                    Some(available.saturating_add(added.0).saturating_sub(clock))
                }
                Addition::Unknown if clock > available => None,
                _ if addition != Addition::None => None,
                _ => Some(available.saturating_sub(clock)),
            }
            .map(Milliseconds);
            if clock > available {
                pending = Addition::None;
            }
        }
    }
}

/// The time that is added to a clock at the end of a period.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Addition {
    None,
    Known(Milliseconds),
    /// The time control does not state the next period.
    Unknown,
}

/// Returns the increment for `move_number`, and what is added after it if it ends a period.
fn get_time_credit(periods: &[Period], move_number: u64) -> (Milliseconds, Addition) {
    let mut remaining_moves = move_number;
    for (period_index, period) in periods.iter().enumerate() {
        let Some(move_count) = period.move_count.map(u64::from) else { return (period.increment, Addition::None) };
        let addition = match periods.get(period_index + 1) {
            Some(_) if remaining_moves > move_count => {
                remaining_moves -= move_count;
                continue;
            }
            _ if !remaining_moves.is_multiple_of(move_count) => Addition::None,
            Some(next_period) => Addition::Known(next_period.duration),
            None => Addition::Unknown,
        };
        return (period.increment, addition);
    }
    (Milliseconds(0), Addition::None)
}

fn get_periods(headers: &Headers) -> Vec<Period> {
    match headers.parse_raw_time_control() {
        Some(control) => control.periods,
        None => vec![headers.get_first_period().unwrap_or_default()],
    }
}
