//! The move counters: `ply`, `move_number`, `halfmove_clock` and `repetitions`.

use std::{hash::BuildHasher, ops::Range};

use aixq_grammar::{Measure, Pieces};
use shakmaty::{Position, Role};

use super::{Batch, Moments};
use crate::{
    plan::{Interval, MovePredicate},
    simd::{Buffer, vectorized},
};

impl Batch<'_> {
    /// Returns the moments at which `measure` is in `interval`, using bit operations only: from the standard start
    /// position a counter is the length of a run of plies. Returns `None` for other measures and for batches with a
    /// custom start position.
    pub(super) fn select_counter_in_interval(&self, measure: Measure, interval: Interval) -> Option<Moments> {
        let (run, initial_count, plies_per_count) = match measure {
            _ if !self.custom_starts.is_empty() => return None,
            Measure::Ply => (self.non_first_moments.clone(), 0, 1),
            Measure::MoveNumber => (self.non_first_moments.clone(), 1, 2),
            Measure::HalfmoveClock => (self.select_after_reversible_moves(), 0, 1),
            _ => return None,
        };
        let select_at_least = |count: i64| match (count - initial_count) * plies_per_count {
            plies if plies >= self.len() as i64 => self.new_empty_set(),
            plies => self.all_moments.clone().advance_by(run.clone(), plies.max(0) as usize),
        };
        let counts = interval.to_integer_range();
        let inside = select_at_least(*counts.start()) - &select_at_least(counts.end() + 1);
        Some(if interval.inside { inside } else { self.all_moments.clone() - &inside })
    }

    pub(super) fn compute_plies(&self) -> Buffer<f64> {
        self.compute_ply_counter(|_, _| 0, 0)
    }

    pub(super) fn compute_move_numbers(&self) -> Buffer<f64> {
        let get_first_move_number =
            |game_index| self.get_custom_start(game_index).map_or(1, |start| start.fullmoves().get());
        self.compute_ply_counter(
            |game_index, span| 2 * i64::from(get_first_move_number(game_index)) + span.start as i64 % 2,
            1,
        )
    }

    /// Returns `(get_initial(game_index, span) + ply) >> shift` at each moment, in hundredths. `shift` is 0 or 1.
    fn compute_ply_counter(&self, get_initial: impl Fn(usize, &Range<usize>) -> i64, shift: u32) -> Buffer<f64> {
        let mut values = Buffer::take_from_pool(self.len());
        vectorized!(self.level, {
            for (game_index, span) in self.iter_spans() {
                let initial = get_initial(game_index, &span);
                let base = (initial >> shift) as f64 * 100.0;
                let remainder = (initial & i64::from(shift)) as i32;
                for (ply, value) in values[span].iter_mut().enumerate() {
                    *value = base + f64::from(100 * ((remainder + ply as i32) >> shift));
                }
            }
        });
        values
    }

    /// Returns the moments whose move is a capture or a pawn move.
    fn select_irreversible_moves(&self) -> Moments {
        self.select_moves(&MovePredicate::from_movers(Pieces::from_role(Role::Pawn)))
            | &self.select_moves(&MovePredicate { allows_quiet: false, ..MovePredicate::ANY })
    }

    pub(super) fn compute_halfmove_clocks(&self) -> Buffer<f64> {
        let mut values = Buffer::take_from_pool(self.len());
        let movers = &self.get_paths().mover;
        let captured = &self.get_effects().captured;
        for (game_index, span) in self.iter_spans() {
            let mut clock = 100 * i64::from(self.get_custom_start(game_index).map_or(0, Position::halfmoves));
            let moves = movers[span.clone()].iter().zip(&captured[span.clone()]);
            for (value, (mover, captured)) in values[span].iter_mut().zip(moves) {
                *value = clock as f64;
                clock = (clock + 100) & -i64::from(mover & 1 | captured == 0);
            }
        }
        values
    }

    /// Counts the occurrences so far of the position at each moment in `selection`.
    pub(super) fn compute_repetitions(&self, selection: &Moments) -> Buffer<f64> {
        self.count_repetitions(&(self.select_may_repeat(2) & selection))
    }

    /// Returns the moments in `selection` at which `repetitions` is in `interval`, which must exclude 1.
    pub(super) fn select_repetitions(&self, interval: Interval, selection: &Moments) -> Moments {
        let min_count = (*interval.to_integer_range().start()).clamp(2, self.len() as i64);
        let may_repeat = self.select_may_repeat(min_count as usize) & selection;
        let counts = self.count_repetitions(&may_repeat);
        may_repeat.filter(|index| interval.contains(counts[index]))
    }

    /// Returns the moments that a reversible move leads to.
    fn select_after_reversible_moves(&self) -> Moments {
        self.non_first_moments.clone() - &self.select_irreversible_moves().shift_left(1)
    }

    /// Returns the moments whose position may occur for the `count`th time. Each repetition takes four reversible moves.
    fn select_may_repeat(&self, count: usize) -> Moments {
        self.all_moments.clone().advance_by(self.select_after_reversible_moves(), 4 * (count - 1))
    }

    /// Returns the number of occurrences so far at each moment in `may_repeat`, and a lower bound at the others.
    fn count_repetitions(&self, may_repeat: &Moments) -> Buffer<f64> {
        let mut values = Buffer::filled(self.len(), 100.0);
        let run_starts = self.all_moments.clone() - &self.select_after_reversible_moves();
        let mut slots = Vec::new();
        let mut run_end = 0;
        while let Some(index) = may_repeat.find_first_in(run_end..self.len()) {
            let run_start = run_starts.find_last_in(0..index).unwrap_or(0);
            run_end = run_starts.find_first_in(index..self.len()).unwrap_or(self.len());
            let last_index = may_repeat.find_last_in(index..run_end).unwrap_or(index);
            self.count_occurrences(run_start..last_index + 1, &mut slots, &mut values);
        }
        values
    }

    /// Adds the earlier occurrences of each position in `run` to `values`. `slots` is an open-addressing hash table of
    /// the latest moment index of each position, plus 1. Entries of earlier runs count as empty, so it is never cleared.
    fn count_occurrences(&self, run: Range<usize>, slots: &mut Vec<u32>, values: &mut [f64]) {
        let boards = self.get_boards();
        let slot_count = (8 * run.len()).next_power_of_two().max(1024);
        slots.resize(slots.len().max(slot_count), 0);
        let hasher = foldhash::fast::RandomState::default();
        for index in run.clone() {
            let [white, plane_1, plane_2, plane_3] = boards[index];
            let mut slot = hasher.hash_one((white.rotate_left(29) ^ plane_1, plane_2.rotate_left(29) ^ plane_3))
                as usize
                ^ (index % 2);
            loop {
                slot &= slot_count - 1;
                let Some(earlier) = (slots[slot] as usize).checked_sub(1).filter(|&earlier| earlier >= run.start)
                else {
                    break;
                };
                let is_same_position = boards[earlier] == boards[index]
                    && earlier % 2 == index % 2
                    && self.get_rights()[earlier] == self.get_rights()[index];
                if is_same_position {
                    values[index] += values[earlier];
                    break;
                }
                slot += 1;
            }
            slots[slot] = index as u32 + 1;
        }
    }
}
