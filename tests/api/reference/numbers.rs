//! Evaluates numeric expressions. All values are scaled by 100.

use aixq::game::Milliseconds;
use aixq_grammar::{Aggregate, Comparison, Fold, GameNumber, Measure, Number, NumberHeader, PlayerMeasure};
use shakmaty::{Board, Color, Position, Role, Square};
use shakmaty_syzygy::Wdl;

use super::Replay;

pub fn compare<T: PartialOrd>(left: T, comparison: Comparison, right: T) -> bool {
    match comparison {
        Comparison::Equal => left == right,
        Comparison::NotEqual => left != right,
        Comparison::Less => left < right,
        Comparison::AtMost => left <= right,
        Comparison::Greater => left > right,
        Comparison::AtLeast => left >= right,
    }
}

impl Replay {
    pub(super) fn evaluate_number(&self, number: &Number, ply: usize, bindings: &[Square]) -> Option<f64> {
        let evaluate = |number: &Number| self.evaluate_number(number, ply, bindings);
        let unscaled = match number {
            Number::Hundredths(value) => return Some(*value),
            Number::Sum(terms) => return terms.iter().map(evaluate).sum(),
            Number::Product(factors) => return Some(evaluate(&factors[0])? * evaluate(&factors[1])? / 100.0),
            Number::Quotient(operands) => {
                return Some(
                    100.0 * evaluate(&operands[0])? / evaluate(&operands[1]).filter(|&divisor| divisor != 0.0)?,
                );
            }
            Number::Points(set) => {
                let roles = self
                    .evaluate_set(set, ply, bindings)
                    .into_iter()
                    .filter_map(|square| self.positions[ply].board().role_at(square));
                roles.map(|role| [1, 3, 3, 5, 9, 0][role as usize - 1]).sum()
            }
            Number::Game(GameNumber::Id) => self.game_id.get() as i64,
            Number::Game(GameNumber::Month) => self.game.headers.date.filter(|date| date.month > 0)?.month.into(),
            Number::Game(GameNumber::Chess960) => self.memoize(number, &[], || {
                let start = &self.positions[0];
                let is_initial = start.turn().is_white() && start.castles().castling_rights() == start.board().rooks();
                (0..960).find(|&id| is_initial && Board::chess960(id) == *start.board()).map(f64::from)
            })? as i64,
            Number::Game(GameNumber::MyRating) => (*self.game.headers.rating.get(self.get_player().side))?.into(),
            Number::Game(GameNumber::OpponentRating) => {
                (*self.game.headers.rating.get(!self.get_player().side))?.into()
            }
            Number::Game(GameNumber::PreviousScore) => return Some(100.0 * self.get_player().previous_score?),
            Number::Game(GameNumber::SecondsSincePreviousGame) => self.get_player().seconds_since_previous_game?,
            Number::Game(GameNumber::Streak) => self.get_player().streak,
            Number::Measure(
                Measure::Loss | Measure::Spent | Measure::Clock | Measure::Accuracy | Measure::MoverRating,
            ) if self.is_mover_masked(ply) => {
                return None;
            }
            Number::Negate(inner) => return Some(-evaluate(inner)?),
            Number::Abs(inner) => return Some(evaluate(inner)?.abs()),
            Number::Measure(measure) => return self.evaluate_measure(*measure, ply),
            Number::Aggregate(aggregate) => {
                return self.memoize(number, bindings, || self.evaluate_aggregate(aggregate, bindings));
            }
            Number::Count(set) => self.evaluate_set(set, ply, bindings).count() as i64,
            Number::Distance(target_board) => {
                let is_different =
                    |&square: &Square| self.positions[ply].board().piece_at(square) != target_board.piece_at(square);
                Square::ALL.into_iter().filter(is_different).count() as i64
            }
            Number::Header(NumberHeader::PlyCount) => self.moves.len() as i64,
            Number::Header(NumberHeader::TimeInitial) => {
                return self.game.headers.get_time_initial().map(to_hundredths);
            }
            Number::Header(NumberHeader::TimeIncrement) => {
                return self.game.headers.get_time_increment().map(to_hundredths);
            }
            Number::Header(header) => self.game.headers.get_number(*header)?,
        };
        Some(100.0 * unscaled as f64)
    }

    pub(super) fn has_measures(&self, measures: &[Measure], ply: usize) -> bool {
        measures.iter().all(|&measure| self.evaluate_measure(measure, ply).is_some())
    }

    fn evaluate_aggregate(
        &self,
        Aggregate { fold, filter: moments, required_measures }: &Aggregate,
        bindings: &[Square],
    ) -> Option<f64> {
        let describes_mover = moments.describes_mover() || fold.get_operand().is_some_and(Number::describes_mover);
        let is_known =
            |ply| self.has_measures(required_measures, ply) && !(describes_mover && self.is_mover_masked(ply));
        self.get_moments().find(|&ply| is_known(ply))?;
        let is_selected: Vec<_> =
            self.get_moments().map(|ply| is_known(ply) && self.evaluate_condition(moments, ply, bindings)).collect();
        let collect_values = |number| -> Vec<f64> {
            self.get_moments()
                .filter(|&ply| is_selected[ply])
                .filter_map(|ply| self.evaluate_number(number, ply, bindings))
                .collect()
        };
        match fold {
            Fold::Times => Some(100.0 * is_selected.iter().filter(|&&selected| selected).count() as f64),
            Fold::Longest => is_selected
                .split(|&selected| !selected)
                .map(<[bool]>::len)
                .max()
                .map(|run_length| 100.0 * run_length as f64),
            Fold::Sum(number) => Some(collect_values(number).iter().sum()),
            Fold::Avg(number) => Some(collect_values(number))
                .filter(|values| !values.is_empty())
                .map(|values| values.iter().sum::<f64>() / values.len() as f64),
            Fold::Min(number) => collect_values(number).into_iter().reduce(f64::min),
            Fold::Max(number) => collect_values(number).into_iter().reduce(f64::max),
        }
    }

    fn evaluate_measure(&self, measure: Measure, ply: usize) -> Option<f64> {
        let position = &self.positions[ply];
        let side = position.turn();
        let unscaled = match measure {
            Measure::Ply => ply as i64,
            Measure::MoveNumber => position.fullmoves().get().into(),
            Measure::Balance => {
                let get_signed_value =
                    |piece: shakmaty::Piece| [1, 3, 3, 5, 9, 0][piece.role as usize - 1] * piece.color.fold_wb(1, -1);
                position.board().iter().map(|(_, piece)| get_signed_value(piece)).sum()
            }
            Measure::LegalMoves => position.legal_moves().len() as i64,
            Measure::HalfmoveClock => position.halfmoves().into(),
            // `Chess::eq` implements the equality of the repetition rule.
            Measure::Repetitions => self.positions[..=ply].iter().filter(|&earlier| earlier == position).count() as i64,
            Measure::MoverRating => (*self.game.headers.rating.get(side))?.into(),
            Measure::Eval => return self.get_centipawns(ply).map(|centipawns| centipawns as f64),
            Measure::MateIn => {
                get_series_value(&self.game.evaluations, ply.checked_sub(1)?)?.to_mate_distance()?.into()
            }
            Measure::BestMove => (self.game.get_best_move(ply)? == *self.game.plies.get(ply)?).into(),
            Measure::Depth => self.get_centipawns(ply).and_then(|_| self.game.get_depth(ply - 1))?.into(),
            Measure::WinPercent => return Some(100.0 * compute_win_percent(self.get_centipawns(ply)?)),
            Measure::Accuracy => {
                let before = if ply == 0 { 15 } else { self.get_centipawns(ply)? };
                let [before, after] = [before, self.get_centipawns(ply + 1)?]
                    .map(|centipawns| compute_win_percent(centipawns * side.fold_wb(1, -1)));
                let accuracy = 103.1668100711649 * (-0.04354415386753951 * (before - after)).exp() - 2.166924740191411;
                return Some(100.0 * accuracy.clamp(0.0, 100.0));
            }
            Measure::Loss => {
                let get_clamped_eval = |ply| Some(self.get_centipawns(ply)?.clamp(-1000, 1000));
                return Some(((get_clamped_eval(ply)? - get_clamped_eval(ply + 1)?) * side.fold_wb(1, -1)) as f64);
            }
            Measure::ClockOf(side) => return self.get_clock(side, ply).map(to_hundredths),
            Measure::Wdl | Measure::Dtz => {
                let tables = self.tablebase.as_ref().filter(|_| has_table(position.board()))?;
                let wdl = tables.probe_wdl_after_zeroing(position).ok()?;
                let sign = side.fold_wb(1, -1) * (i64::from(wdl == Wdl::Win) - i64::from(wdl == Wdl::Loss));
                if measure == Measure::Wdl || sign == 0 {
                    sign
                } else {
                    sign * i64::from(tables.probe_dtz(position).unwrap().ignore_rounding().0.abs())
                }
            }
            Measure::Player(measure) => {
                let side = self.get_player().side;
                let orient = |measure| Some(self.evaluate_measure(measure, ply)? * side.fold_wb(1.0, -1.0));
                return match measure {
                    PlayerMeasure::MyClock => self.get_clock(side, ply).map(to_hundredths),
                    PlayerMeasure::OpponentClock => self.get_clock(!side, ply).map(to_hundredths),
                    PlayerMeasure::MyEval => orient(Measure::Eval),
                    PlayerMeasure::MyBalance => orient(Measure::Balance),
                };
            }
            Measure::Clock => return self.get_clock(side, ply).map(to_hundredths),
            Measure::Spent => return self.get_time_spent(side, ply).map(to_hundredths),
        };
        Some(100.0 * unscaled as f64)
    }

    fn get_centipawns(&self, ply: usize) -> Option<i64> {
        let evaluation = get_series_value(&self.game.evaluations, ply.checked_sub(1)?)?;
        Some(
            evaluation
                .to_mate_distance()
                .map_or(evaluation.0.clamp(-9999, 9999), |move_count| 10_000 * move_count.signum())
                .into(),
        )
    }

    fn get_clock(&self, side: Color, ply: usize) -> Option<Milliseconds> {
        let last_move_ply = (0..ply).rfind(|&move_ply| self.positions[move_ply].turn() == side)?;
        self.game.get_clock(last_move_ply)
    }

    fn get_time_spent(&self, side: Color, ply: usize) -> Option<Milliseconds> {
        if !self.game.has_plain_time_spent() {
            return get_series_value(&self.game.compute_time_spent(), ply);
        }
        let available = self.get_clock(side, ply)?.0 + self.game.headers.get_time_increment().unwrap_or_default().0;
        Some(Milliseconds(available.saturating_sub(self.game.get_clock(ply)?.0)))
    }
}

/// Whether the material of `board` is two kings, or that of a table that the tests write.
fn has_table(board: &Board) -> bool {
    let [white, black] = Color::ALL.map(|side| {
        let format_role = |role: Role| role.upper_char().to_string().repeat(board.by_piece(role.of(side)).count());
        String::from_iter(Role::ALL.into_iter().rev().map(format_role))
    });
    let names = [format!("{white}v{black}"), format!("{black}v{white}")];
    names[0] == "KvK" || crate::syzygy::TABLES.iter().any(|(name, _)| names.iter().any(|own_name| own_name == name))
}

fn to_hundredths(duration: Milliseconds) -> f64 {
    duration.0 as f64 / 10.0
}

fn compute_win_percent(centipawns: i64) -> f64 {
    50.0 + 50.0 * (2.0 / (1.0 + (-0.00368208 * centipawns.clamp(-1000, 1000) as f64).exp()) - 1.0)
}

fn get_series_value<T: Copy>(values: &[Option<T>], ply: usize) -> Option<T> {
    *values.get(ply)?
}
