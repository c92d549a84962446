//! The collector that converts the opening moves of games into sorted runs.

use shakmaty::{ByColor, Color};

use super::{
    BookOptions, Format, gambitflow, polyglot,
    record::{Counts, Line},
};
use crate::{
    Result,
    exec::{Collector, CollectorInput, MatchedGames},
    game::GameResult,
    plan::QueryPlan,
    scan::Context,
    segment::totals::GameMetadata,
    sorter::RecordBuffer,
};

pub(super) struct BookCollector<'a> {
    pub format: Format,
    pub options: &'a BookOptions,
}

#[derive(Default)]
pub(super) struct BookPartial {
    pub game_count: u64,
    records: RecordBuffer,
    /// The sorted records, set by `finish`.
    pub run: Vec<u8>,
}

fn compute_counts(GameMetadata { result, ratings, .. }: GameMetadata, mover: Color) -> Counts {
    Counts {
        frequency: 1,
        half_points: 2 - mover.fold_wb(result, result.swap_colors()) as u64,
        rating_count: ratings.into_iter().filter(|&rating| rating > 0).count() as u64,
        rating_sum: ratings.into_iter().map(u64::from).sum(),
    }
}

impl BookCollector<'_> {
    fn collect_games(&self, partial: &mut BookPartial, context: &Context, games: MatchedGames) -> Result<()> {
        let metadata_reader = context.segment.open_metadata()?;
        let moves = context.segment.open_moves()?;
        for game_id in games.list_game_ids(context) {
            let metadata = metadata_reader.read(game_id)?;
            let meets_min_rating = metadata.ratings.white.min(metadata.ratings.black) >= self.options.min_rating;
            if metadata.result == GameResult::Unfinished || !meets_min_rating {
                continue;
            }
            let (plies, _) = moves.read_plies(game_id)?;
            let plies = &plies[..plies.len().min((self.options.max_moves as usize).saturating_mul(2))];
            let line = Line {
                start: moves.read_start_position(game_id)?,
                plies,
                counts: ByColor::new_with(|side| compute_counts(metadata, side)),
            };
            match self.format {
                Format::GambitFlow => gambitflow::add_line(&mut partial.records, line),
                Format::Polyglot => polyglot::add_line(&mut partial.records, line),
            }
            partial.game_count += 1;
        }
        Ok(())
    }
}

impl Collector for BookCollector<'_> {
    type Partial = BookPartial;

    fn start(&self) -> BookPartial {
        BookPartial::default()
    }

    fn select_input(&self, _: &QueryPlan) -> CollectorInput<Self> {
        CollectorInput::Games(Self::collect_games)
    }

    fn finish(&self, partial: &mut BookPartial, _: &Context) -> Result<()> {
        partial.run = std::mem::take(&mut partial.records).take_run(Counts::combine_values);
        Ok(())
    }

    /// A deliberate underestimate, so that a slice has a few hundred games: longer runs merge faster.
    fn estimate_cost(&self) -> u64 {
        100
    }
}
