//! Checks that a game that was built field by field has the invariants that the readers guarantee.

use std::ops::RangeInclusive;

use super::{
    Chessboard, Date, Game, Headers, InvalidAnnotations, LineAnnotations, MAX_PLIES, MAX_TAGS,
    annotation_codec::validate_order, tree::try_play_ply,
};

/// The Unix timestamps of the years 1 to 9999.
const TIMESTAMP_RANGE: RangeInclusive<i64> = -62_135_596_800..=253_402_300_799;

/// The first invariant of a [`Game`] that [`Game::validate`] found violated.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidGame {
    /// The start position has more pieces than a search can count.
    #[error("`start` has more than 16 pieces, or more than 12 pawns and queens, of one color")]
    Start,
    /// There are more than [`MAX_PLIES`] plies.
    #[error("`plies` exceeds the limit of {MAX_PLIES}")]
    PlyCount,
    /// The ply at this index is illegal, or has the wrong check flag.
    #[error("`plies[{0}]` is illegal or has the wrong check flag")]
    Ply(usize),
    /// `ending` does not describe the final position.
    #[error("`ending` does not describe the final position")]
    Ending,
    /// The field with this name has more elements than `plies`.
    #[error("`{0}` is longer than `plies`")]
    SeriesLength(&'static str),
    /// The field with this name has a value outside its range.
    #[error("`{0}` has a value outside its range")]
    Range(&'static str),
    /// The annotations do not fit the plies.
    #[error(transparent)]
    Annotations(#[from] InvalidAnnotations),
}

impl Game {
    /// Checks the invariants that the fields document. Every game from a source or an index passes.
    ///
    /// ```
    /// let game = aixq::game::Game { clocks: vec![Some(60)], ..Default::default() };
    /// assert_eq!(game.validate().unwrap_err().to_string(), "`clocks` is longer than `plies`");
    /// ```
    pub fn validate(&self) -> Result<(), InvalidGame> {
        self.validate_plies()?;
        for (field, len) in [
            ("clocks", self.clocks.len()),
            ("evaluations", self.evaluations.len()),
            ("best_moves", self.best_moves.len().saturating_sub(1)),
        ] {
            if len > self.plies.len() {
                return Err(InvalidGame::SeriesLength(field));
            }
        }
        check_ranges([("clocks", !self.clocks.contains(&Some(u32::MAX)))])?;
        self.headers.validate()?;
        validate_order(&self.annotations.variations)?;
        self.validate_tree()?;
        let variations = self.annotations.variations.iter().map(|variation| &variation.annotations);
        variations.chain([&self.annotations.main_line]).try_for_each(LineAnnotations::validate)
    }

    fn validate_plies(&self) -> Result<(), InvalidGame> {
        let mut board = Chessboard::new(self.start.as_ref());
        if self.start.is_some() && board.to_chess().is_none() {
            return Err(InvalidGame::Start);
        }
        if self.plies.len() > MAX_PLIES {
            return Err(InvalidGame::PlyCount);
        }
        for moment in 0..=self.plies.len() {
            if self.get_best_move(moment).is_some_and(|best_move| !try_play_ply(&mut board.clone(), best_move)) {
                return Err(InvalidGame::Range("best_moves"));
            }
            if self.plies.get(moment).is_some_and(|&ply| !try_play_ply(&mut board, ply)) {
                return Err(InvalidGame::Ply(moment));
            }
        }
        if board.compute_ending() == self.ending { Ok(()) } else { Err(InvalidGame::Ending) }
    }
}

/// Fails with the name of the first field whose flag is `false`.
fn check_ranges<const N: usize>(checks: [(&'static str, bool); N]) -> Result<(), InvalidGame> {
    checks.into_iter().try_for_each(|(field, is_valid)| if is_valid { Ok(()) } else { Err(InvalidGame::Range(field)) })
}

impl Headers {
    fn validate(&self) -> Result<(), InvalidGame> {
        check_ranges([
            ("headers.rating", self.rating.into_iter().flatten().all(|rating| rating > 0)),
            (
                "headers.date",
                self.date.is_none_or(|Date { year, month, day }| year <= 9999 && month <= 12 && day <= 31),
            ),
            ("headers.utc_timestamp", self.utc_timestamp.is_none_or(|seconds| TIMESTAMP_RANGE.contains(&seconds))),
            (
                "headers.tags",
                self.iter_other_tags().filter(|(name, _)| !name.eq_ignore_ascii_case("Variant")).count() <= MAX_TAGS
                    && self.tags.iter().all(|(name, _)| !name.contains('\0')),
            ),
        ])
    }
}

impl LineAnnotations {
    fn validate(&self) -> Result<(), InvalidGame> {
        check_ranges([
            ("comments", self.comments.is_sorted_by_key(|comment| comment.ply_count)),
            ("nags", self.nags.is_sorted_by_key(|nag| nag.ply_count)),
            ("clock_fractions", self.clock_fractions.iter().flatten().all(|&fraction| fraction < 1000)),
        ])
    }
}
