//! The collector that reads the player's games.

use aixq_grammar::{self as grammar, AttributePredicate, Condition, Measure, Number, Phase, SeriesKind};
use shakmaty::{ByColor, Color};

use super::partial::{GameRecord, MAX_LINE_PLY_COUNT, Partial, get_speed_name};
use crate::{
    Error, Result,
    exec::{Collector, CollectorInput, MatchBatch, MatchedGames},
    game::{GameResult, NumberHeader, TextHeader},
    key::perspective::PlayerSideReader,
    plan::{NumericExpr, Predicate, QueryPlan},
    segment::columns::{Column, decode_speed},
    source::Field,
};

/// The header fields that a report on an unindexed file must read, besides the names.
const REQUIRED_FIELDS: [Field; 6] = [
    Field::Result,
    Field::Date,
    Field::Timestamp,
    Field::Speed,
    Field::Number(NumberHeader::WhiteRating),
    Field::Number(NumberHeader::BlackRating),
];

/// Receives the first moment of each game of the player. Its expressions describe the side to move.
pub(super) struct ReportCollector {
    side_reader: PlayerSideReader,
    is_middlegame: Predicate,
    is_endgame: Predicate,
    is_blunder: Predicate,
    is_time_trouble: Predicate,
    accuracy: NumericExpr,
    loss: NumericExpr,
    clock: NumericExpr,
    spent: NumericExpr,
}

impl ReportCollector {
    /// Compiles the expressions of the report into `plan`, whose query must have a player.
    pub fn new(plan: &mut QueryPlan) -> Result<ReportCollector> {
        let side_reader =
            PlayerSideReader::new(plan).ok_or_else(|| Error::Request("a report needs a player".into()))?;
        let lowering = &mut plan.lowering;
        REQUIRED_FIELDS.into_iter().for_each(|field| lowering.require_field(field));
        let [is_middlegame, is_endgame] = [Phase::Middlegame, Phase::Endgame]
            .map(|phase| lowering.lower_condition(&Condition::Attribute(AttributePredicate::Phase(vec![phase]))));
        let [is_blunder, is_time_trouble] = ["blunder", "time_trouble"].map(|name| {
            let pattern = grammar::parse(name).expect("a named pattern is a valid query").pattern;
            Predicate::PatternEnd(Box::new(lowering.lower_pattern(&pattern, &[])))
        });
        let [accuracy, loss, clock, spent] = [Measure::Accuracy, Measure::Loss, Measure::Clock, Measure::Spent]
            .map(|measure| lowering.lower_number(&Number::Measure(measure)));
        lowering.check_budget()?;
        Ok(ReportCollector {
            side_reader,
            is_middlegame,
            is_endgame,
            is_blunder,
            is_time_trouble,
            accuracy,
            loss,
            clock,
            spent,
        })
    }

    fn add_batch(&self, partial: &mut Partial, match_batch: &MatchBatch) -> Result<()> {
        let context = match_batch.evaluator.context;
        let segment = context.segment;
        let batch = match_batch.evaluator.batch;
        let game_ids = MatchedGames::Replayed(match_batch).list_game_ids(context);
        let sides = self.side_reader.read_sides(context, &game_ids)?;
        let names = ByColor {
            white: segment.open_text_column(TextHeader::White)?,
            black: segment.open_text_column(TextHeader::Black)?,
        };
        let resolve_name = segment.create_name_resolver(&grammar::TextField::Header(TextHeader::White))?;
        let metadata_reader = segment.open_metadata()?;
        let speeds = segment.open_integer_column(Column::Speed)?;
        let matches = match_batch.list_matches(&match_batch.moments);
        let game_indices = Vec::from_iter(matches.iter().map(|location| location.game_index as usize));
        for (&game_index, side) in game_indices.iter().zip(sides) {
            let game_id = batch.game_ids[game_index];
            let metadata = metadata_reader.read(game_id)?;
            let get_rating = |side: Color| Some(metadata.ratings[side]).filter(|&rating| rating > 0);
            let [_, chronological_key] = metadata.compute_scores();
            let plies = batch.stream[batch.get_span(game_index)].iter().take_while(|ply| ply.is_move());
            let opening = plies.take(MAX_LINE_PLY_COUNT).map(|ply| ply.bits());
            partial.names.add(resolve_name(names[side].get_text(game_id)?.unwrap_or_default())?, 1);
            partial.games.push(GameRecord {
                game_id: context.base_game_id + u64::from(game_id),
                is_white: side.is_white(),
                half_points: match metadata.result {
                    GameResult::WhiteWins => Some(side.fold_wb(2, 0)),
                    GameResult::Draw => Some(1),
                    GameResult::BlackWins => Some(side.fold_wb(0, 2)),
                    GameResult::Unfinished => None,
                },
                rating: get_rating(side),
                opponent_rating: get_rating(!side),
                date: Some(metadata.date).filter(|&date| date > 0),
                chronological_key,
                speed_index: speeds.get(game_id as usize)?.and_then(decode_speed).map(|speed| speed as u8),
                has_time_trouble: None,
                opening: batch.get_custom_start(game_index).is_none().then(|| opening.collect()),
            });
        }
        if segment.has_series(SeriesKind::Clocks)? || segment.has_series(SeriesKind::Evaluations)? {
            self.add_moves(partial, match_batch, &game_indices)?;
        }
        Ok(())
    }

    /// Adds the player's moves in the games at `game_indices` of the batch, which are the last of `partial.games`.
    fn add_moves(&self, partial: &mut Partial, match_batch: &MatchBatch, game_indices: &[usize]) -> Result<()> {
        let evaluator = match_batch.evaluator;
        let batch = evaluator.batch;
        let evaluate_predicate = |predicate| evaluator.evaluate_predicate(predicate, &batch.all_moments);
        let evaluate_value = |value| evaluator.evaluate_value(value, &batch.all_moments);
        let middlegame_moments = evaluate_predicate(&self.is_middlegame)?;
        let endgame_moments = evaluate_predicate(&self.is_endgame)?;
        let blunder_moments = evaluate_predicate(&self.is_blunder)?;
        let time_trouble_moments = evaluate_predicate(&self.is_time_trouble)?;
        let accuracies = evaluate_value(&self.accuracy)?;
        let losses = evaluate_value(&self.loss)?;
        let clocks = evaluate_value(&self.clock)?;
        let spent_times = evaluate_value(&self.spent)?;
        let turns = ByColor::new_with(|side| batch.select_turn(side));
        let first_record_index = partial.games.len() - game_indices.len();
        for (record, &game_index) in partial.games[first_record_index..].iter_mut().zip(game_indices) {
            let speed = get_speed_name(record.speed_index).unwrap_or_default();
            let time_spent = partial.time_spent.entry(speed.into()).or_default();
            let turn = &turns[Color::from_white(record.is_white)];
            for index in batch.get_span(game_index).filter(|&index| turn.contains(index)) {
                let phase =
                    usize::from(middlegame_moments.contains(index)) + 2 * usize::from(endgame_moments.contains(index));
                let quality = &mut partial.quality[phase];
                quality.accuracy.add_hundredths(accuracies.get_value(game_index, index));
                quality.loss.add_hundredths(losses.get_value(game_index, index));
                quality.blunder_count += u64::from(blunder_moments.contains(index));
                let spent = spent_times.get_value(game_index, index);
                time_spent[phase].add_hundredths(spent);
                if !spent.is_nan() || !clocks.get_value(game_index, index).is_nan() {
                    *record.has_time_trouble.get_or_insert(false) |= time_trouble_moments.contains(index);
                }
            }
        }
        Ok(())
    }
}

impl Collector for ReportCollector {
    type Partial = Partial;

    fn start(&self) -> Partial {
        Partial::default()
    }

    fn select_input(&self, _: &QueryPlan) -> CollectorInput<Self> {
        CollectorInput::Batch(Self::add_batch)
    }

    fn estimate_cost(&self) -> u64 {
        500
    }
}
