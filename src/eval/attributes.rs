//! Predicates and measures that read annotations, and the opening name of a game.

use super::{Evaluator, Moments, opening_names::Opening};
use crate::{
    Result,
    game::{Annotations, Chessboard, Comment},
    plan::{AttributeTest, text::TextTest},
    scan::Context,
    segment::GameId,
    simd::Buffer,
};

impl Context<'_> {
    /// Returns the last named position of each of `game_ids`.
    pub fn find_openings(&self, game_ids: impl Iterator<Item = GameId>) -> Result<Vec<Option<Opening>>> {
        let moves = self.segment.open_moves()?;
        let find_opening = |game_id| {
            let start = Chessboard::new(moves.read_start_position(game_id)?.as_ref());
            Ok(Opening::find_last(start, moves.read_plies(game_id)?.0))
        };
        game_ids.map(find_opening).collect()
    }
}

impl Evaluator<'_> {
    /// Returns the moments at which `test` is true. Bits outside `selection` are unspecified.
    pub(super) fn evaluate_attribute(&self, test: &AttributeTest, selection: &Moments) -> Result<Moments> {
        let mut buffer = String::new();
        match test {
            AttributeTest::Comment(test) => self.select_annotated(selection, |Annotations { main_line, .. }| {
                let mut moments = Vec::from_iter(main_line.comments.iter().map(Comment::get_moment));
                moments.dedup();
                moments.retain(|&moment| {
                    main_line.get_comment_text(moment).is_some_and(|text| test.matches(&text, &mut buffer))
                });
                moments
            }),
            AttributeTest::Nag(codes) => self.select_annotated(selection, |annotations| {
                let nags = annotations.main_line.nags.iter();
                nags.filter(|nag| codes.contains(&nag.code)).map(|nag| nag.get_moment()).collect()
            }),
            AttributeTest::Variation => {
                self.select_annotated(selection, |annotations| annotations.iter_variation_moments().collect())
            }
            AttributeTest::Truncated => {
                let first_moments = self.select_annotated(selection, |annotations| {
                    Vec::from_iter((!annotations.main_line.remainder.is_empty()).then_some(0))
                })?;
                Ok(self.batch.expand_to_games(&first_moments))
            }
            AttributeTest::OpeningName(test) => self.select_by_opening_name(test, selection),
            AttributeTest::PastOpening => Ok(self.batch.select_past_opening(selection)),
        }
    }

    /// Calls `list_moments` for each annotated game with a moment in `selection`, and returns the listed moments.
    fn select_annotated(
        &self,
        selection: &Moments,
        mut list_moments: impl FnMut(&Annotations) -> Vec<usize>,
    ) -> Result<Moments> {
        let reader = self.context.segment.open_annotations()?;
        let mut matched = self.batch.new_empty_set();
        for (game_index, span) in self.batch.iter_spans().take_while(|_| !reader.is_empty()) {
            let game_id = self.batch.game_ids[game_index];
            if reader.has_annotations(game_id)? && selection.find_first_in(span.clone()).is_some() {
                self.context.options.check_interrupted()?;
                let moments = list_moments(&reader.read_unvalidated(game_id)?).into_iter();
                moments.filter(|&moment| moment < span.len()).for_each(|moment| {
                    matched.insert_if(span.start + moment, true);
                });
            }
        }
        Ok(matched)
    }

    fn select_by_opening_name(&self, test: &TextTest, selection: &Moments) -> Result<Moments> {
        self.context.options.check_interrupted()?;
        let batch = self.batch;
        let spans =
            Vec::from_iter(batch.iter_spans().filter(|(_, span)| selection.find_first_in(span.clone()).is_some()));
        let openings = self.context.find_openings(spans.iter().map(|(game_index, _)| batch.game_ids[*game_index]))?;
        let mut first_moments = batch.new_empty_set();
        let mut buffer = String::new();
        for ((_, span), opening) in spans.iter().zip(openings) {
            first_moments.insert_if(span.start, opening.is_some_and(|opening| test.matches(opening.name, &mut buffer)));
        }
        Ok(batch.expand_to_games(&first_moments))
    }

    /// Returns, at each moment that has an evaluation, its search depth.
    pub(super) fn compute_depths(&self) -> Result<Buffer<f64>> {
        let depths = self.context.segment.open_depths()?;
        let mut values = Buffer::filled(self.batch.len(), f64::NAN);
        if depths.is_empty() {
            return Ok(values);
        }
        for (game_index, span) in self.batch.iter_spans() {
            depths.zip_row(self.batch.game_ids[game_index], &mut values[span][1..], |value, depth| {
                *value = depth.map_or(f64::NAN, |depth| 100.0 * depth as f64);
            })?;
        }
        let evaluations = self.compute_evaluations()?;
        for (value, _) in values.iter_mut().zip(evaluations.iter()).filter(|(_, evaluation)| evaluation.is_nan()) {
            *value = f64::NAN;
        }
        Ok(values)
    }
}
