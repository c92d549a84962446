//! Evaluates a [`GameFilter`] on the games of a run, through an in-memory segment without posting lists.

use std::{collections::BTreeMap, num::NonZeroUsize, ops::ControlFlow, sync::Arc};

use crate::{
    Error, Index, Options, PositionSet, Query, Result, SegmentOptions,
    exec::{Collector, CollectorInput},
    game::Game,
    plan::QueryPlan,
    segment::{EncodedBatch, GameId, SegmentBuilder},
    source::{GameBuffer, GameFilter},
};

impl GameFilter {
    /// Compiles the query `text`. A game matches if the query does at any moment of its main line.
    pub fn parse(text: &str) -> Result<GameFilter> {
        GameFilter::parse_with_positions(text, BTreeMap::new())
    }

    /// Like [`parse`](GameFilter::parse), with the sets that `position in NAME` can name. The text that an index records
    /// ends with a comment that has their hashes, so a changed set is a changed filter.
    pub fn parse_with_positions(text: &str, sets: BTreeMap<String, PositionSet>) -> Result<GameFilter> {
        let hashes: String = sets.iter().map(|(name, set)| format!(" -- {name}={:016x}", set.compute_hash())).collect();
        let compile = || {
            let mut query = Query::parse(text)?;
            query.position_sets = sets;
            // A run without clocks or evaluations is no error, since other runs can have them.
            query.tree.requirements.clear();
            QueryPlan::new(&query, false, &Index::new(None, Vec::new()), &Options::default())
        };
        let plan = Arc::new(compile().map_err(|error| match error {
            Error::Query(mistake) => Error::InvalidExpression { parameter: "where", text: text.into(), mistake },
            Error::PlayerRequired(word) => {
                Error::Request(format!("a filter of inputs has no player, so it cannot use `{word}`"))
            }
            Error::TablebaseRequired(word) => {
                Error::Request(format!("a filter of inputs has no tablebase, so it cannot use `{word}`"))
            }
            error => error,
        })?);
        let create_buffer =
            move || Box::new(BatchBuffer { plan: plan.clone(), batch: EncodedBatch::default() }) as Box<dyn GameBuffer>;
        Ok(GameFilter { text: text.trim().to_owned() + &hashes, create_buffer: Arc::new(create_buffer) })
    }
}

struct BatchBuffer {
    plan: Arc<QueryPlan>,
    batch: EncodedBatch,
}

impl BatchBuffer {
    fn search_games(self, visit: &mut dyn FnMut(u64, &Game)) -> Result<()> {
        if self.batch.game_count == 0 {
            return Ok(());
        }
        let mut builder =
            SegmentBuilder::new(SegmentOptions { build_posting_lists: false, ..SegmentOptions::default() });
        builder.push(self.batch);
        let segment = Arc::new(builder.finish_in_memory()?);
        let reader = segment.open_game_reader()?;
        let mut game = Game::default();
        // The other threads process other runs.
        let options = Options { threads: Some(NonZeroUsize::MIN), ..Options::default() };
        self.plan.execute(&Index::new(None, vec![segment.clone()]), &options, &GameIdCollector, |game_ids| {
            for game_id in game_ids {
                reader.read(game_id, &mut game)?;
                visit(game_id.into(), &game);
            }
            Ok(ControlFlow::Continue(()))
        })
    }
}

impl GameBuffer for BatchBuffer {
    fn push(&mut self, game: &Game) {
        self.batch.add_game(game);
    }

    fn visit_matches(self: Box<Self>, visit: &mut dyn FnMut(u64, &Game)) -> Result<(), String> {
        self.search_games(visit).map_err(|error| error.to_string())
    }
}

struct GameIdCollector;

impl Collector for GameIdCollector {
    type Partial = Vec<GameId>;

    fn start(&self) -> Vec<GameId> {
        Vec::new()
    }

    fn select_input(&self, _: &QueryPlan) -> CollectorInput<Self> {
        CollectorInput::Games(|_, game_ids: &mut Vec<GameId>, context, games| {
            game_ids.extend(games.list_game_ids(context));
            Ok(())
        })
    }
}
