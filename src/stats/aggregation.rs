//! Evaluates the keys and the aggregate expressions of a request at a batch of matches.

use aixq_grammar::{self as grammar, GameResult, Number, NumberHeader, TextHeader};
use aixq_index_format::Interner;
use shakmaty::Color;

use super::{
    Request,
    aggregate::{Statistic, is_number},
    group_counter::{GroupCounter, MatchColumns, SummandColumn},
};
use crate::{
    Key, Result,
    exec::MatchBatch,
    key::{KeyReader, Match, Matches, MoveEndpoint, Perspective},
    plan::{Predicate, QueryPlan},
    segment::columns::{Column, decode_result},
};

/// The group keys and aggregate expressions of a request, compiled for one perspective and one side.
pub(super) struct Aggregation {
    /// The side whose outcomes are counted.
    side: Color,
    pub keys: Vec<KeyReader>,
    summands: Vec<Summand>,
}

/// The value that each match adds to an accumulator.
enum Summand {
    Number(KeyReader),
    /// 1 where `predicate` is true and 0 where it is false, or missing where `has_inputs` is false.
    Rate {
        has_inputs: Predicate,
        predicate: Predicate,
    },
    /// The rating of the opponent, plus 400 for a win and minus 400 for a loss.
    Performance(KeyReader),
    /// The expected score in a finished game, from the readers of the own rating and the opponent's.
    ExpectedScore([KeyReader; 2]),
    /// The number times the factor, which is -1 for a minimum.
    Maximum(KeyReader, f64),
    /// Each value of the key is counted separately.
    Values(KeyReader),
}

/// Returns the expected score in hundredths, for the opponent's rating minus the own rating in hundredths.
fn compute_expected_score(rating_deficit: f64) -> f64 {
    100.0 / (1.0 + (rating_deficit * (std::f64::consts::LN_10 / 40_000.0)).exp())
}

fn compile_rating(side: Color, plan: &mut QueryPlan) -> KeyReader {
    KeyReader::new(&grammar::Key::Number(Number::Header(NumberHeader::get_rating_header(side))), false, plan)
}

impl Summand {
    /// Returns `None` for a statistic that has no accumulator.
    fn new(
        statistic: &Statistic,
        plan: &mut QueryPlan,
        perspective: Perspective,
        side: Color,
    ) -> Result<Option<Summand>> {
        Ok(Some(match statistic {
            Statistic::Avg(key) | Statistic::Sum(key) | Statistic::Rate(key) => {
                Summand::new_sum(key, plan, perspective)?
            }
            Statistic::Min(key) if is_number(key) => Summand::Maximum(key.compile_reader(plan, perspective)?, -1.0),
            Statistic::Max(key) if is_number(key) => Summand::Maximum(key.compile_reader(plan, perspective)?, 1.0),
            Statistic::Min(key) | Statistic::Max(key) | Statistic::Median(key) | Statistic::CountDistinct(key) => {
                Summand::Values(key.compile_reader(plan, perspective)?)
            }
            Statistic::ExpectedScore => Summand::ExpectedScore([side, !side].map(|side| compile_rating(side, plan))),
            Statistic::Share | Statistic::Margin => return Ok(None),
        }))
    }

    fn new_sum(key: &Key, plan: &mut QueryPlan, perspective: Perspective) -> Result<Summand> {
        Ok(match key.compile_reader(plan, perspective)? {
            KeyReader::Condition(predicate) => {
                Summand::Rate { has_inputs: key.compile_presence(plan, perspective)?, predicate }
            }
            reader => Summand::Number(reader),
        })
    }

    fn needs_moments(&self) -> bool {
        match self {
            Summand::Number(reader)
            | Summand::Performance(reader)
            | Summand::Maximum(reader, _)
            | Summand::Values(reader) => reader.needs_moments(),
            Summand::ExpectedScore(_) => false,
            Summand::Rate { has_inputs, predicate } => !has_inputs.is_header_only() || !predicate.is_header_only(),
        }
    }

    fn compute_column(&self, matches: Matches, outcomes: &[u8], interner: &mut Interner) -> Result<SummandColumn<'_>> {
        Ok(match self {
            Summand::Number(reader) => SummandColumn::Numbers(reader.read_numbers(matches)?),
            Summand::Rate { has_inputs, predicate } => {
                let is_known = evaluate_to_bits(matches, has_inputs)?;
                let mut is_true = evaluate_to_bits(matches, predicate)?;
                is_true.iter_mut().zip(&is_known).for_each(|(true_bits, known_bits)| *true_bits &= known_bits);
                SummandColumn::Rate { is_true, is_known }
            }
            Summand::Maximum(reader, factor) => {
                SummandColumn::Maximum(reader.read_numbers(matches)?.into_iter().map(|value| factor * value).collect())
            }
            Summand::Values(reader) => SummandColumn::Values(reader, reader.read_codes(matches, interner)?),
            Summand::ExpectedScore([own_reader, opponent_reader]) => {
                let ratings = own_reader.read_numbers(matches)?.into_iter().zip(opponent_reader.read_numbers(matches)?);
                let compute = |((own, opponent), &outcome): ((f64, f64), &u8)| {
                    if outcome == GameResult::Unfinished as u8 {
                        f64::NAN
                    } else {
                        compute_expected_score(opponent - own)
                    }
                };
                SummandColumn::Numbers(ratings.zip(outcomes).map(compute).collect())
            }
            Summand::Performance(rating_reader) => {
                let ratings = rating_reader.read_numbers(matches)?.into_iter().zip(outcomes);
                let bonuses = [400.0, 0.0, -400.0, f64::NAN];
                SummandColumn::Numbers(
                    ratings.map(|(rating, &outcome)| rating + 100.0 * bonuses[usize::from(outcome)]).collect(),
                )
            }
        })
    }
}

/// Evaluates `predicate` to a bit set, in which the matches have the indices that [`list_bit_indices`] returns.
fn evaluate_to_bits(matches: Matches, predicate: &Predicate) -> Result<Vec<u64>> {
    if let Some((evaluator, selection)) = matches.replay {
        return Ok(evaluator.evaluate_predicate(predicate, selection)?.words().to_vec());
    }
    let pack_word = |flags: &[bool]| flags.iter().rfold(0, |bits, &flag| bits << 1 | u64::from(flag));
    Ok(matches.evaluate_predicate(predicate)?.chunks(64).map(pack_word).collect())
}

fn list_bit_indices(matches: Matches) -> Vec<u32> {
    match matches.replay {
        Some(_) => matches.locations.iter().map(|location| location.moment_index).collect(),
        None => (0..matches.locations.len() as u32).collect(),
    }
}

impl Aggregation {
    /// Compiles `request` for the matches of `perspective`. Each of the aggregations must count all of them: with the key
    /// `player` there is one for each side, so that a player's group has that player's own outcomes.
    pub fn compile_all(request: &Request, plan: &mut QueryPlan, perspective: Perspective) -> Result<Vec<Aggregation>> {
        let default_side = perspective.player.unwrap_or(Color::from_white(!perspective.flipped));
        let sides = if request.by.iter().any(Key::is_player) { &Color::ALL[..] } else { &[default_side] };
        sides.iter().map(|&side| Aggregation::new(request, plan, perspective, side)).collect()
    }

    fn new(request: &Request, plan: &mut QueryPlan, perspective: Perspective, side: Color) -> Result<Aggregation> {
        let compile_key = |key: &Key| {
            Ok(match key.compile_reader(plan, perspective)? {
                KeyReader::Players => KeyReader::Text(side.fold_wb(TextHeader::White, TextHeader::Black)),
                reader => reader,
            })
        };
        let keys = request.by.iter().map(compile_key).collect::<Result<_>>()?;
        let mut summands =
            Vec::from_iter(perspective.player.map(|_| Summand::Performance(compile_rating(!side, plan))));
        for aggregate in &request.aggregates {
            summands.extend(Summand::new(&aggregate.statistic, plan, perspective, side)?);
        }
        Ok(Aggregation { side, keys, summands })
    }

    /// The number of values that are computed for each match.
    pub fn count_columns(&self) -> usize {
        self.keys.len() + self.summands.len()
    }

    /// The readers of the accumulators that have value records.
    pub fn iter_value_readers(&self) -> impl Iterator<Item = &KeyReader> {
        self.summands
            .iter()
            .filter_map(|summand| if let Summand::Values(reader) = summand { Some(reader) } else { None })
    }

    pub fn needs_lookahead(&self) -> bool {
        self.keys.iter().chain(self.iter_value_readers()).any(KeyReader::needs_lookahead)
    }

    pub fn needs_moments(&self) -> bool {
        self.keys.iter().any(KeyReader::needs_moments) || self.summands.iter().any(Summand::needs_moments)
    }

    /// Returns the outcome of each match for `side`.
    fn read_outcomes(&self, matches: Matches) -> Result<Vec<u8>> {
        let result_column = matches.context.segment.open_integer_column(Column::Result)?;
        let to_outcome = |result: GameResult| if self.side.is_black() { result.swap_colors() } else { result } as u8;
        let outcome_by_code: [u8; 8] =
            std::array::from_fn(|code| to_outcome(decode_result(result_column.decode_value(code as u64))));
        matches.read_column(result_column, |code| outcome_by_code[code as usize & 7])
    }

    /// Returns the key's end of the move, if `from` or `to` is the only value that is computed.
    pub fn get_only_endpoint(&self) -> Option<MoveEndpoint> {
        match (&self.keys[..], &self.summands[..]) {
            ([KeyReader::Move(attribute, _)], []) => attribute.get_endpoint(),
            _ => None,
        }
    }

    /// Counts the matches in one pass, without listing them. [`Aggregation::get_only_endpoint`] must be `Some`.
    pub fn count_move_squares(&self, match_batch: &MatchBatch, counter: &mut GroupCounter) -> Result<()> {
        let batch = match_batch.evaluator.batch;
        let encode = self.get_only_endpoint().expect("the only key is `from` or `to`").bind_batch(batch);
        let outcomes = self.read_outcomes(match_batch.bind_matches(&Match::from_game_count(batch.game_ids.len())))?;
        let outcome_counts = counter.index_by_code(MoveEndpoint::CODE_COUNT);
        batch.try_for_each_moment(
            &match_batch.moments,
            #[inline(always)]
            move |game_index, moment_index| {
                outcome_counts[encode(moment_index)][usize::from(outcomes[game_index] & 3)] += 1;
                Ok(())
            },
        )
    }

    /// `game_weights` has the number of matches that a location stands for, indexed by its `game_index`.
    pub fn count_matches(
        &self,
        matches: Matches,
        game_weights: Option<&[u32]>,
        counter: &mut GroupCounter,
    ) -> Result<()> {
        let outcomes = self.read_outcomes(matches)?;
        let codes =
            self.keys.iter().map(|key| key.read_codes(matches, &mut counter.interner)).collect::<Result<_>>()?;
        let summands = self
            .summands
            .iter()
            .map(|summand| summand.compute_column(matches, &outcomes, &mut counter.interner))
            .collect::<Result<_>>()?;
        let has_rate = self.summands.iter().any(|summand| matches!(summand, Summand::Rate { .. }));
        let bit_indices = if has_rate { list_bit_indices(matches) } else { Vec::new() };
        let weights = game_weights
            .map(|weights| matches.locations.iter().map(|location| weights[location.game_index as usize]).collect());
        counter.add_matches(
            &self.keys,
            &MatchColumns { codes, outcomes, summands, bit_indices, weights, level: matches.context.level },
        );
        Ok(())
    }
}
