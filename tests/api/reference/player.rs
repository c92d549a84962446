//! Evaluates the terms that are relative to a chosen player.

use aixq::game::Game;
use aixq_grammar::{GameResult, HeaderPredicate, TextField, TextHeader, TextPredicate};
use shakmaty::{Color, Position};

use super::{Replay, headers::matches_headers};

/// The chosen player in one game.
#[derive(Clone, Copy)]
pub struct PlayerState {
    pub side: Color,
    /// Whether `loss` and the like are missing on the opponent's moves.
    pub describes_only_player: bool,
    pub previous_score: Option<f64>,
    pub seconds_since_previous_game: Option<i64>,
    pub streak: i64,
}

/// Returns the state of the player who has one of `names` in each of `games`, or `None` in the games of others.
pub fn compute_player_states(games: &[Game], names: &[&str]) -> Vec<Option<PlayerState>> {
    let find_side = |game: &Game| {
        Color::ALL.into_iter().find(|side| {
            let field = TextField::Header(side.fold_wb(TextHeader::White, TextHeader::Black));
            let match_name = |name: &&str| HeaderPredicate::Text(field.clone(), TextPredicate::Words((*name).into()));
            names.iter().any(|name| matches_headers(&game.headers, &match_name(name)))
        })
    };
    let get_order = |index: usize| {
        let headers = &games[index].headers;
        let time = headers.utc_timestamp.map(|seconds| seconds.rem_euclid(86_400));
        let date =
            headers.utc_timestamp.map_or(headers.date.map(|date| (date.year, date.month, date.day)), |seconds| {
                let date = jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::from_second(seconds).unwrap());
                Some((date.year() as u16, date.month() as u8, date.day() as u8))
            });
        (date.map(|(year, month, day)| (year, month.max(1), day.max(1))), time.unwrap_or(0), index)
    };
    let get_score = |index: usize| match (games[index].headers.result, find_side(&games[index])?) {
        (GameResult::Unfinished, _) => None,
        (GameResult::Draw, _) => Some(0.5),
        (result, side) => Some(f64::from((result == GameResult::WhiteWins) == side.is_white())),
    };
    let compute_state = |index: usize| {
        let side = find_side(&games[index])?;
        let is_earlier = |&other: &usize| find_side(&games[other]).is_some() && get_order(other) < get_order(index);
        let mut earlier = Vec::from_iter((0..games.len()).filter(is_earlier));
        earlier.sort_by_key(|&other| std::cmp::Reverse(get_order(other)));
        let count_run = |score| earlier.iter().take_while(|&&other| get_score(other) == Some(score)).count() as i64;
        let get_start = |index: usize| games[index].headers.utc_timestamp;
        Some(PlayerState {
            side,
            describes_only_player: true,
            previous_score: earlier.first().and_then(|&other| get_score(other)),
            seconds_since_previous_game: earlier.first().and_then(|&other| Some(get_start(index)? - get_start(other)?)),
            streak: count_run(1.0) - count_run(0.0),
        })
    };
    (0..games.len()).map(compute_state).collect()
}

impl Replay {
    pub(super) fn get_player(&self) -> PlayerState {
        self.player.get().expect("the query requires a player")
    }

    /// Whether the measures of the side to move are missing at `ply`, because that side is the opponent.
    pub(super) fn is_mover_masked(&self, ply: usize) -> bool {
        self.player
            .get()
            .is_some_and(|player| player.describes_only_player && player.side != self.positions[ply].turn())
    }

    /// Runs `evaluate` with measures that describe whoever moves.
    pub(super) fn evaluate_unmasked(&self, evaluate: impl FnOnce() -> bool) -> bool {
        let player = self.player.get();
        self.player.set(player.map(|player| PlayerState { describes_only_player: false, ..player }));
        let value = evaluate();
        self.player.set(player);
        value
    }
}
