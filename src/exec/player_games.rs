//! Lists the games of a player, from which a search derives the previous game of each match.

use std::{convert::identity, ops::ControlFlow};

use aixq_grammar::Outcome;
use jiff::{civil, tz::Offset};

use super::{Collector, CollectorInput, MatchedGames};
use crate::{
    Index, Options, Player, PlayerGame, Query, Result,
    key::perspective::PlayerSideReader,
    plan::QueryPlan,
    scan::Context,
    segment::columns::{Column, decode_date, decode_result},
    source::Field,
};

impl Index {
    /// Lists the games of `player`. Those of all shards of a collection make a [`PlayerHistory`](crate::PlayerHistory).
    pub fn list_player_games(&self, player: &Player, options: &Options) -> Result<Vec<PlayerGame>> {
        let mut plan = QueryPlan::new(&Query::for_all_games().with_player(player.clone()), false, self, options)?;
        [Field::Result, Field::Date, Field::Timestamp].into_iter().for_each(|field| plan.lowering.require_field(field));
        let collector = PlayerGameCollector(PlayerSideReader::new(&plan).expect("the query has a player"));
        // The search that follows reads an unindexed file again, and reports its defects.
        let options = Options { on_skipped: None, on_warning: None, ..options.clone() };
        let mut games = Vec::new();
        plan.execute(self, &options, &collector, |partial| {
            games.extend(partial);
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(games)
    }
}

struct PlayerGameCollector(PlayerSideReader);

impl PlayerGameCollector {
    fn add_games(&self, partial: &mut Vec<PlayerGame>, context: &Context, games: MatchedGames) -> Result<()> {
        let game_ids = games.list_game_ids(context);
        let read_column = |column| -> Result<Vec<Option<i64>>> {
            let values = context.segment.open_integer_column(column)?;
            let codes = values.map_codes(game_ids.iter().map(|&game_id| game_id as usize), identity)?;
            Ok(codes.into_iter().map(|code| values.decode_value(code)).collect())
        };
        let timestamps = read_column(Column::Timestamp)?;
        let dates = read_column(Column::Date)?;
        let results = read_column(Column::Result)?;
        for (index, side) in self.0.read_sides(context, &game_ids)?.into_iter().enumerate() {
            let outcome =
                Outcome::ALL.into_iter().find(|outcome| outcome.to_result(side) == decode_result(results[index]));
            partial.push(PlayerGame {
                game_id: context.base_game_id + u64::from(game_ids[index]),
                timestamp: timestamps[index],
                date_start: dates[index].and_then(compute_date_start),
                score: outcome.map(Outcome::score),
            });
        }
        Ok(())
    }
}

/// Returns the Unix timestamp of the first day that an encoded date can denote.
fn compute_date_start(encoded_date: i64) -> Option<i64> {
    let date = decode_date(encoded_date);
    let month = civil::DateTime::new(date.year as i16, date.month.max(1) as i8, 1, 0, 0, 0, 0).ok()?;
    Some(Offset::UTC.to_timestamp(month).ok()?.as_second() + 86_400 * i64::from(date.day.saturating_sub(1)))
}

impl Collector for PlayerGameCollector {
    type Partial = Vec<PlayerGame>;

    fn start(&self) -> Vec<PlayerGame> {
        Vec::new()
    }

    fn select_input(&self, _: &QueryPlan) -> CollectorInput<Self> {
        CollectorInput::Games(Self::add_games)
    }

    fn estimate_cost(&self) -> u64 {
        50
    }
}
