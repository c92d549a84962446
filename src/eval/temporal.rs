//! Temporal operators: shifts and fills of moment sets that do not cross game boundaries.

use super::{Batch, Moments};

impl Moments {
    /// Returns `self` plus every moment that is reachable from it by forward steps onto moments in `passable`.
    pub(super) fn fill_forward(mut self, passable: &Moments) -> Moments {
        // Adding a bit to a run of ones propagates a carry to the end of the run.
        let mut carry = false;
        for (word, &passable) in self.0.iter_mut().zip(passable.words()) {
            let run = passable | *word;
            let (sum, carry_out) = run.carrying_add(*word, carry);
            *word |= (sum ^ run) & run;
            carry = carry_out;
        }
        self
    }

    /// Like [`Moments::fill_forward`], with at most `step_count` steps.
    pub(super) fn fill_forward_bounded(mut self, mut passable: Moments, step_count: usize) -> Moments {
        // Strides of 1, 2, 4 and so on, some applied twice, sum to every distance up to `step_count` and to no greater
        // one.
        let level_count = (step_count + 1).ilog2();
        let remainder = step_count + 1 - (1 << level_count);
        for stride in (0..level_count).map(|level| 1 << level) {
            for _ in 0..1 + usize::from(remainder & stride != 0) {
                self = self.shift_left(stride) & &passable | &self;
            }
            passable = passable.shift_left(stride) & &passable;
        }
        self
    }

    /// Returns the moments that are reached by exactly `step_count` forward steps onto moments in `passable`.
    pub(super) fn advance_by(mut self, mut passable: Moments, step_count: usize) -> Moments {
        for stride in (0..step_count.bit_width()).map(|level| 1 << level) {
            if step_count & stride != 0 {
                self = self.shift_left(stride) & &passable;
            }
            passable = passable.shift_left(stride) & &passable;
        }
        self
    }
}

impl Batch<'_> {
    /// Returns the successor of each of `moments` in its game.
    pub fn select_next(&self, moments: &Moments) -> Moments {
        moments.shift_left(1) & &self.non_first_moments
    }

    /// Returns the predecessor of each of `moments` in its game.
    pub fn select_previous(&self, moments: &Moments) -> Moments {
        (moments.clone() & &self.non_first_moments).shift_right_one()
    }

    /// Returns the moments that follow any of `moments` in the same game.
    pub fn select_after_any(&self, moments: &Moments) -> Moments {
        self.select_next(moments).fill_forward(&self.non_first_moments)
    }

    /// Returns the moments that precede any of `moments` in the same game.
    pub fn select_before_any(&self, moments: &Moments) -> Moments {
        // Carries propagate only towards higher bits, so the backward fill uses doubling strides.
        let mut reached = self.select_previous(moments);
        let mut carry = 0;
        for ((word, moment_bits), last_bits) in
            reached.0.iter_mut().zip(self.all_moments.words()).zip(self.last_moments.words()).rev()
        {
            let mut passable = moment_bits & !last_bits;
            *word |= carry & passable;
            for stride in [1, 2, 4, 8, 16, 32] {
                *word |= *word >> stride & passable;
                passable &= passable >> stride;
            }
            carry = *word << 63;
        }
        reached
    }

    /// Returns all moments of the games that contain any of `moments`.
    pub fn expand_to_games(&self, moments: &Moments) -> Moments {
        if moments.words() == self.all_moments.words() {
            return moments.clone();
        }
        self.select_before_any(moments) | &moments.clone().fill_forward(&self.non_first_moments)
    }

    /// Returns the first of `moments` in each game.
    pub fn select_first_per_game(&self, moments: &Moments) -> Moments {
        moments.clone() - &self.select_after_any(moments)
    }
}
