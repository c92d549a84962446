//! Numeric expressions. Values are in hundredths, and NaN where missing.

use aixq_grammar::{Measure, NumberHeader};
use shakmaty::Color;
use shakmaty_syzygy::Metric;

use super::{Batch, Evaluator, Moments};
use crate::{
    Result,
    plan::{Interval, NumericExpr, PieceSquareSum, Term},
    simd::{Buffer, build_bitmask, vectorized},
};

/// One value per game of a batch, or one per moment.
pub(crate) enum NumericValues {
    PerGame(Vec<f64>),
    PerMoment(Buffer<f64>),
}

impl NumericValues {
    /// Returns the value at the moment `index`, which belongs to the game at `game_index` in the batch.
    #[inline]
    pub fn get_value(&self, game_index: usize, index: usize) -> f64 {
        match self {
            NumericValues::PerGame(values) => values[game_index],
            NumericValues::PerMoment(values) => values[index],
        }
    }

    pub(super) fn select_in_interval(&self, batch: &Batch, interval: Interval) -> Moments {
        match self {
            NumericValues::PerGame(values) => batch.select_games(|game_index| interval.contains(values[game_index])),
            NumericValues::PerMoment(values) => batch.select_lanes_in_interval(values, interval),
        }
    }

    pub(super) fn into_per_moment(self, batch: &Batch) -> Buffer<f64> {
        match self {
            NumericValues::PerMoment(values) => values,
            NumericValues::PerGame(values) => {
                let mut lanes = Buffer::take_from_pool(batch.len());
                vectorized!(batch.level, {
                    for (game_index, span) in batch.iter_spans() {
                        lanes[span].fill(values[game_index]);
                    }
                });
                lanes
            }
        }
    }

    fn map(mut self, batch: &Batch, transform: impl Fn(f64) -> f64) -> NumericValues {
        let values = match &mut self {
            NumericValues::PerGame(values) => &mut values[..],
            NumericValues::PerMoment(values) => &mut values[..],
        };
        vectorized!(batch.level, {
            for value in values {
                *value = transform(*value);
            }
        });
        self
    }

    /// Returns `operator(self, right)` for each game or moment.
    #[inline(always)]
    fn combine(self, batch: &Batch, right: NumericValues, operator: impl Fn(f64, f64) -> f64 + Copy) -> NumericValues {
        let update = |results: &mut [f64], operands: &[f64]| {
            vectorized!(batch.level, {
                let operator = { operator };
                for (result, &operand) in results.iter_mut().zip(operands) {
                    *result = operator(*result, operand);
                }
            });
        };
        match (self, right) {
            (NumericValues::PerGame(mut results), NumericValues::PerGame(operands)) => {
                update(&mut results, &operands);
                NumericValues::PerGame(results)
            }
            (left, right) => {
                let mut results = left.into_per_moment(batch);
                update(&mut results, &right.into_per_moment(batch));
                NumericValues::PerMoment(results)
            }
        }
    }
}

impl Evaluator<'_> {
    /// Evaluates `value` at each moment in `selection`. The other lanes are unspecified.
    pub fn evaluate_value(&self, value: &NumericExpr, selection: &Moments) -> Result<NumericValues> {
        let batch = self.batch;
        let Some(((sign, first), rest)) = value.terms.split_first() else {
            return Ok(NumericValues::PerGame(vec![value.constant; batch.game_ids.len()]));
        };
        let mut sum = self.evaluate_term(first, selection)?;
        if (*sign, value.constant) != (1.0, 0.0) {
            sum = sum.map(batch, |first| sign * first + value.constant);
        }
        rest.iter().try_fold(sum, |sum, &(sign, ref term)| {
            Ok(sum.combine(batch, self.evaluate_term(term, selection)?, move |sum, addend| sum + sign * addend))
        })
    }

    /// Returns the moments at which `value` is in `interval`. Bits outside `selection` are unspecified.
    pub(super) fn evaluate_interval(
        &self,
        value: &NumericExpr,
        interval: Interval,
        selection: &Moments,
    ) -> Result<Moments> {
        Ok(match (value.constant, &value.terms[..]) {
            // Shifting the result mask by one ply is faster than shifting the clock array.
            (0.0, [(1.0, Term::Measure(Measure::Clock))]) => {
                self.batch.select_next(&self.batch.select_lanes_in_interval(self.get_stored_clocks()?, interval))
            }
            (0.0, [(1.0, Term::Count(set))]) => {
                let inside = self.select_by_count(set, interval.to_integer_range(), selection)?;
                if interval.inside { inside } else { selection.clone() - &inside }
            }
            (0.0, [(1.0, Term::Measure(Measure::LegalMoves))]) => {
                self.select_by_legal_move_count(interval, selection)?
            }
            (0.0, [(1.0, Term::Measure(Measure::Repetitions))]) if interval.inside && interval.low > 100.0 => {
                self.batch.select_repetitions(interval, selection)
            }
            (0.0, [(1.0, Term::Measure(measure))])
                if let Some(matched) = self.batch.select_counter_in_interval(*measure, interval) =>
            {
                matched
            }
            _ => self.evaluate_value(value, selection)?.select_in_interval(self.batch, interval),
        })
    }

    fn evaluate_term(&self, term: &Term, selection: &Moments) -> Result<NumericValues> {
        let batch = self.batch;
        Ok(NumericValues::PerMoment(match term {
            Term::Header(header) => {
                return self.context.read_header_values(*header, batch.game_ids).map(NumericValues::PerGame);
            }
            Term::Aggregate(aggregate) => {
                return self.evaluate_aggregate(aggregate, selection).map(NumericValues::PerGame);
            }
            Term::Game(number) => {
                return self.context.compute_game_numbers(*number, batch.game_ids).map(NumericValues::PerGame);
            }
            &Term::Binary(operator, ref operands) => {
                let left = self.evaluate_value(&operands[0], selection)?;
                let right = self.evaluate_value(&operands[1], selection)?;
                return Ok(left.combine(batch, right, move |left, right| operator.apply(left, right)));
            }
            Term::Abs(value) => return Ok(self.evaluate_value(value, selection)?.map(batch, f64::abs)),
            Term::PieceSquareSum(sum) => batch.compute_sum_values(sum),
            Term::Count(set) => batch
                .convert_lanes(&self.evaluate_squares(set, selection)?, |set| f64::from(100 * set.count_ones() as i32)),
            Term::Turn(side) => {
                let [white, black] =
                    Color::ALL.map(|mover| vec![if mover == *side { 0.0 } else { f64::NAN }; batch.game_ids.len()]);
                batch.interleave_by_turn(&white, &black)
            }
            Term::Measure(measure) => match measure {
                Measure::Player(_) => unreachable!("`{measure:?}` is lowered to the measure of one side"),
                Measure::Ply => batch.compute_plies(),
                Measure::MoveNumber => batch.compute_move_numbers(),
                Measure::Balance => batch.compute_sum_values(&PieceSquareSum::new_material_balance()),
                Measure::LegalMoves => self.count_legal_moves(selection)?,
                Measure::HalfmoveClock => batch.compute_halfmove_clocks(),
                Measure::Repetitions => batch.compute_repetitions(selection),
                Measure::MoverRating => {
                    let [white, black] = Color::ALL.map(|side| {
                        self.context.read_header_values(NumberHeader::get_rating_header(side), batch.game_ids)
                    });
                    batch.interleave_by_turn(&white?, &black?)
                }
                Measure::Eval => self.compute_evaluations()?,
                Measure::MateIn => self.compute_mate_distances()?,
                Measure::BestMove => self.compare_best_moves()?,
                Measure::Depth => self.compute_depths()?,
                Measure::WinPercent => self.compute_win_chances()?,
                Measure::Accuracy => self.compute_accuracies()?,
                Measure::Loss => self.compute_losses()?,
                Measure::ClockOf(side) => self.compute_side_clocks(*side)?,
                Measure::Clock => self.compute_mover_clocks()?,
                Measure::Wdl => self.probe_tablebase(Metric::Wdl, selection)?,
                Measure::Dtz => self.probe_tablebase(Metric::Dtz, selection)?,
                Measure::Spent => self.compute_time_spent()?,
            },
        }))
    }
}

impl Batch<'_> {
    fn select_lanes_in_interval(&self, values: &Buffer<f64>, interval: Interval) -> Moments {
        let mut matched = Buffer::take_from_pool(self.len() / 64);
        vectorized!(self.level, {
            for (matched, values) in matched.iter_mut().zip(values.as_blocks::<64>()) {
                *matched = build_bitmask(values, |value| interval.contains(value));
            }
        });
        Moments(matched)
    }

    fn compute_sum_values(&self, sum: &PieceSquareSum) -> Buffer<f64> {
        let minimum = sum.min_value;
        self.convert_lanes(&self.compute_sums(sum, minimum), move |offset| {
            f64::from(100 * (i32::from(offset) + minimum))
        })
    }

    #[inline(always)]
    pub(super) fn convert_lanes<T: Copy>(&self, lanes: &[T], convert: impl Fn(T) -> f64 + Copy) -> Buffer<f64> {
        let mut values = Buffer::take_from_pool(self.len());
        vectorized!(self.level, {
            // The stores cannot alias the captures of a local copy of the closure, so the loop can be vectorized.
            let convert = { convert };
            for (value, &lane) in values.iter_mut().zip(lanes) {
                *value = convert(lane);
            }
        });
        values
    }

    /// Returns, at each moment, its game's entry in `white` or `black`, according to the side to move.
    pub(super) fn interleave_by_turn(&self, white: &[f64], black: &[f64]) -> Buffer<f64> {
        let mut values = Buffer::take_from_pool(self.len());
        vectorized!(self.level, {
            for (game_index, span) in self.iter_spans() {
                values.as_blocks_mut()[span.start / 2..span.end.div_ceil(2)]
                    .fill([white[game_index], black[game_index]]);
            }
        });
        values
    }
}
