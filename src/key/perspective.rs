//! The side from which a match is read: that of a `flipcolor` alternative, and that of the chosen player.

use shakmaty::Color;

use super::matches::{Match, Matches};
use crate::{
    Result,
    plan::{Predicate, QueryPlan},
    scan::Context,
    segment::GameId,
};

/// The perspective from which the keys of a match are read.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Perspective {
    /// Whether the match is of the color-flipped alternative of a `flipcolor`.
    pub flipped: bool,
    /// The side of the chosen player.
    pub player: Option<Color>,
}

/// Tells a collector which side the chosen player has in a game. It reads only headers.
#[derive(Clone)]
pub(crate) struct PlayerSideReader {
    is_white: Predicate,
}

impl PlayerSideReader {
    /// Returns `None` if the query of `plan` has no player.
    pub fn new(plan: &QueryPlan) -> Option<PlayerSideReader> {
        plan.player_is_white.clone().map(|is_white| PlayerSideReader { is_white })
    }

    /// Returns the player's side in each of `game_ids`, which must be games of the player.
    pub fn read_sides(&self, context: &Context, game_ids: &[GameId]) -> Result<Vec<Color>> {
        let locations = &Match::from_game_count(game_ids.len());
        let is_white = Matches { context, game_ids, replay: None, locations }.evaluate_predicate(&self.is_white)?;
        Ok(is_white.into_iter().map(Color::from_white).collect())
    }
}

/// The perspectives that the matches of a plan can have.
pub(crate) struct Perspectives {
    is_flipcolor: bool,
    side_reader: Option<PlayerSideReader>,
}

impl Perspectives {
    pub fn new(plan: &QueryPlan) -> Perspectives {
        Perspectives { is_flipcolor: plan.is_flipcolor, side_reader: PlayerSideReader::new(plan) }
    }

    /// Lists the perspectives: unflipped before flipped, and within each the player as White before Black.
    pub fn list_all(&self) -> Vec<Perspective> {
        let flip_states = &[false, true][..1 + usize::from(self.is_flipcolor)];
        let sides = if self.side_reader.is_some() { &Color::ALL.map(Some)[..] } else { &[None] };
        flip_states
            .iter()
            .flat_map(|&flipped| sides.iter().map(move |&player| Perspective { flipped, player }))
            .collect()
    }

    /// Returns, for each match, the index of its perspective in [`list_all`](Perspectives::list_all). `is_flipped`
    /// takes an index into `matches.locations`.
    pub fn classify_matches(&self, matches: Matches, is_flipped: impl Fn(usize) -> bool) -> Result<Vec<u8>> {
        let flips = (0..matches.locations.len()).map(|index| u8::from(self.is_flipcolor && is_flipped(index)));
        let Some(side_reader) = &self.side_reader else { return Ok(flips.collect()) };
        let sides = matches.gather_game_values(&side_reader.read_sides(matches.context, matches.game_ids)?);
        Ok(flips.zip(sides).map(|(flip, side)| 2 * flip + u8::from(side.is_black())).collect())
    }
}

impl Matches<'_> {
    /// Lists the matches whose element of `perspective_indices` is `perspective_index`.
    pub fn select_locations(&self, perspective_indices: &[u8], perspective_index: usize) -> Vec<Match> {
        let pairs = self.locations.iter().zip(perspective_indices);
        pairs.filter(|&(_, &index)| usize::from(index) == perspective_index).map(|(&location, _)| location).collect()
    }
}
