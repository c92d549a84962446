//! The matches of one batch, and the reads that all kinds of key share.

use aixq_index_format::IntegerColumn;

use crate::{
    Result,
    eval::{Evaluator, Moments},
    plan::Predicate,
    scan::Context,
    segment::GameId,
};

/// The location of one match.
#[derive(Clone, Copy)]
pub(crate) struct Match {
    /// The game's index in [`Matches::game_ids`].
    pub game_index: u32,
    /// The moment's index in the batch, or 0 if the game is not replayed.
    pub moment_index: u32,
}

impl Match {
    /// Returns one match for each of `game_count` games that are not replayed.
    pub fn from_game_count(game_count: usize) -> Vec<Match> {
        (0..game_count as u32).map(|game_index| Match { game_index, moment_index: 0 }).collect()
    }
}

/// Matches in one segment, in game order.
#[derive(Clone, Copy)]
pub(crate) struct Matches<'a> {
    pub context: &'a Context<'a>,
    pub game_ids: &'a [GameId],
    /// The evaluator of the batch, and a selection that contains every match. `None` for games that are known to match
    /// without a replay.
    pub replay: Option<(&'a Evaluator<'a>, &'a Moments)>,
    pub locations: &'a [Match],
}

impl Predicate {
    /// Whether the predicate depends on headers only.
    pub fn is_header_only(&self) -> bool {
        match self {
            Predicate::Constant(_) | Predicate::Header(_) => true,
            Predicate::Not(predicate) => predicate.is_header_only(),
            Predicate::And(predicates) | Predicate::Or(predicates) => predicates.iter().all(Predicate::is_header_only),
            _ => false,
        }
    }
}

impl<'a> Matches<'a> {
    pub(super) fn expect_replay(&self) -> (&'a Evaluator<'a>, &'a Moments) {
        self.replay.expect("a collector must request a replay if one of its keys needs moments")
    }

    /// Iterates over the locations of each game.
    pub(super) fn iter_games(&self) -> impl Iterator<Item = &'a [Match]> {
        self.locations.chunk_by(|left, right| left.game_index == right.game_index)
    }

    #[inline]
    pub(super) fn iter_game_ids(&self) -> impl DoubleEndedIterator<Item = usize> + ExactSizeIterator + Clone {
        self.locations.iter().map(|location| self.game_ids[location.game_index as usize] as usize)
    }

    pub(super) fn gather_game_values<T: Copy>(&self, values: &[T]) -> Vec<T> {
        self.locations.iter().map(|location| values[location.game_index as usize]).collect()
    }

    /// Reads the code of each match's game from `column`, and maps it with `convert`.
    pub fn read_column<T: Copy>(&self, column: IntegerColumn, convert: impl Fn(u64) -> T) -> Result<Vec<T>> {
        if self.locations.len() > 2 * self.game_ids.len() {
            let game_values = column.map_codes(self.game_ids.iter().map(|&game_id| game_id as usize), convert)?;
            return Ok(self.gather_game_values(&game_values));
        }
        Ok(column.map_codes(self.iter_game_ids(), convert)?)
    }

    /// Returns, for each match, 1 plus the dictionary index of its game's tag `name`, or 0 if the game has no such tag.
    pub(super) fn read_tag_codes(&self, name: &str) -> Result<Vec<u64>> {
        let tags = self.context.segment.open_tags()?;
        let find_code = |game_id| {
            for (tag_index, tag) in tags.offsets.get_range(game_id)?.zip(tags.iter_game_tags(game_id as GameId)?) {
                if tag?.0.eq_ignore_ascii_case(name) {
                    return Ok(tags.pairs.codes.get_code(tag_index)?);
                }
            }
            Ok(0)
        };
        self.iter_game_ids().map(find_code).collect()
    }

    /// Evaluates `predicate` at each match.
    pub fn evaluate_predicate(&self, predicate: &Predicate) -> Result<Vec<bool>> {
        if let Some((evaluator, selection)) = self.replay {
            let matched = evaluator.evaluate_predicate(predicate, selection)?;
            return Ok(self
                .locations
                .iter()
                .map(|location| matched.contains(location.moment_index as usize))
                .collect());
        }
        let combine = |predicates: &[Predicate], identity: bool| {
            predicates.iter().try_fold(vec![identity; self.locations.len()], |accumulated, predicate| {
                let pairs = accumulated.into_iter().zip(self.evaluate_predicate(predicate)?);
                Ok(pairs
                    .map(
                        |(accumulated, is_match)| {
                            if identity { accumulated & is_match } else { accumulated | is_match }
                        },
                    )
                    .collect())
            })
        };
        match predicate {
            Predicate::Header(predicate) => {
                Ok(self.gather_game_values(&self.context.evaluate_game_predicate(predicate, self.game_ids)?))
            }
            Predicate::Not(predicate) => {
                Ok(self.evaluate_predicate(predicate)?.into_iter().map(|is_match| !is_match).collect())
            }
            Predicate::And(predicates) => combine(predicates, true),
            Predicate::Or(predicates) => combine(predicates, false),
            _ => Ok(vec![matches!(predicate, Predicate::Constant(true)); self.locations.len()]),
        }
    }
}
