//! The player's lines with one color: the most played, the weak, and the recently changed.
//!
//! The games are sorted by their moves, so that the games of each line are a slice. Transpositions are separate lines.

use std::cmp::Reverse;

use shakmaty::Color;

use super::{
    partial::{GameRecord, format_date, summarize_results},
    response::{ColorReport, MainLine, OpeningLine, RepertoireChange, WeakLine},
};
use crate::{
    eval::Opening,
    game::{Chessboard, Ply},
};

/// A line is listed only as part of a longer one that keeps this fraction of its games.
const DOMINANT_SHARE: f64 = 0.8;
/// The minimum number of games that a weak line has, and that a changed choice has in each period.
const MIN_GAME_COUNT: usize = 4;
/// The minimum deficit of a weak line, in standard deviations.
const MIN_DEFICIT_Z_SCORE: f64 = 1.5;
/// Ratings ignore White's first move, which is worth about this much of a point.
const FIRST_MOVE_ADVANTAGE: f64 = 0.05;
const MAX_WEAK_LINE_COUNT: usize = 5;
/// The minimum change in the share of a move, as a fraction and in standard deviations.
const MIN_SHARE_CHANGE: f64 = 0.15;
const MIN_CHANGE_Z_SCORE: f64 = 2.0;
/// The minimum number of games with a changed move, in the period that has more of them.
const MIN_CHANGED_MOVE_COUNT: usize = 3;
const MAX_CHANGE_COUNT: usize = 5;

/// The games that start with the same `ply_count` plies.
#[derive(Clone, Copy)]
struct Line<'a> {
    games: &'a [&'a GameRecord],
    ply_count: usize,
}

fn get_opening(game: &GameRecord) -> &[u16] {
    game.opening.as_deref().unwrap_or_default()
}

fn play_plies(plies: &[Ply]) -> Chessboard {
    let mut board = Chessboard::new(None);
    plies.iter().for_each(|&ply| board.apply_ply(ply));
    board
}

impl<'a> Line<'a> {
    fn get_ply_bits(self) -> &'a [u16] {
        &get_opening(self.games[0])[..self.ply_count]
    }

    fn starts_with(self, other: Line) -> bool {
        self.get_ply_bits().starts_with(other.get_ply_bits())
    }

    /// Iterates over the lines that are one ply longer.
    fn iter_children(self) -> impl Iterator<Item = Line<'a>> {
        let get_next_ply = move |game: &GameRecord| get_opening(game).get(self.ply_count).copied();
        let groups = self.games.chunk_by(move |left, right| get_next_ply(left) == get_next_ply(right));
        let groups = groups.filter(move |games| get_next_ply(games[0]).is_some());
        groups.map(move |games| Line { games, ply_count: self.ply_count + 1 })
    }

    /// Appends the longer lines that are worth listing to `lines`, in depth-first order and with the most played child
    /// first. `base_count` is the game count at the start of the chain of dominant moves that leads to this line.
    fn list_branches(self, base_count: usize, lines: &mut Vec<Line<'a>>) {
        let is_dominant = |line: &Line, base_count| line.games.len() as f64 >= DOMINANT_SHARE * base_count as f64;
        let mut children = Vec::from_iter(self.iter_children());
        children.sort_by_key(|child| Reverse(child.games.len()));
        // A first move is always listed.
        let is_skipped = self.ply_count > 1 && children.first().is_some_and(|child| is_dominant(child, base_count));
        lines.extend((self.ply_count > 0 && !is_skipped).then_some(self));
        for child in children {
            let continues_chain = is_skipped && is_dominant(&child, base_count);
            child.list_branches(if continues_chain { base_count } else { child.games.len() }, lines);
        }
    }

    fn list_plies(self) -> Vec<Ply> {
        self.get_ply_bits().iter().map(|&bits| zerocopy::transmute!(bits)).collect()
    }

    /// Formats the plies from index `start`.
    fn format_moves(self, start: usize) -> String {
        let plies = self.list_plies();
        play_plies(&plies[..start]).format_line(&plies[start..])
    }

    fn to_opening_line(self) -> OpeningLine {
        let plies = self.list_plies();
        OpeningLine {
            line: self.format_moves(0),
            fen: play_plies(&plies).format_fen(),
            opening: Opening::find_last(Chessboard::new(None), &plies),
            last_date: format_date(self.games.iter().filter_map(|game| game.date).max()),
        }
    }
}

/// Reports on the games of `side` among `all_games`. A game is recent from the encoded date `recent_since`.
pub(super) fn build_color_report(
    all_games: &[&GameRecord],
    side: Color,
    recent_since: Option<i64>,
    max_lines: usize,
) -> ColorReport {
    let mut games = Vec::from_iter(all_games.iter().copied().filter(|game| game.is_white == side.is_white()));
    let results = summarize_results(&games);
    games.retain(|game| game.opening.is_some());
    games.sort_by_key(|game| get_opening(game));
    let root = Line { games: &games, ply_count: 0 };
    let mut branches = Vec::new();
    root.list_branches(games.len(), &mut branches);
    ColorReport {
        results,
        lines: list_main_lines(&branches, games.len(), max_lines),
        weak_lines: list_weak_lines(&branches, side, results.score.unwrap_or_default()),
        changes: recent_since.map_or_else(Vec::new, |date| list_changes(root, side, date)),
    }
}

fn list_main_lines(branches: &[Line], total_game_count: usize, max_lines: usize) -> Vec<MainLine> {
    let mut indices = Vec::from_iter(0..branches.len());
    indices.sort_by_key(|&index| (Reverse(branches[index].games.len()), branches[index].ply_count));
    indices.truncate(max_lines);
    indices.sort_unstable();
    let mut ancestors: Vec<Line> = Vec::new();
    let describe_line = |index: usize| {
        let line = branches[index];
        ancestors.retain(|&ancestor| line.starts_with(ancestor));
        let main_line = MainLine {
            line: line.to_opening_line(),
            level: ancestors.len(),
            continuation: line.format_moves(ancestors.last().map_or(0, |parent| parent.ply_count)),
            share: line.games.len() as f64 / total_game_count as f64,
            results: summarize_results(line.games),
        };
        ancestors.push(line);
        main_line
    };
    indices.into_iter().map(describe_line).collect()
}

/// A line with the significance of its deficit.
struct Deficit<'a> {
    line: Line<'a>,
    missing_points: f64,
    z_score: f64,
}

/// `mean_score` is the expectation of a game without both ratings.
fn list_weak_lines(branches: &[Line], side: Color, mean_score: f64) -> Vec<WeakLine> {
    let mut deficits = Vec::new();
    for &line in branches.iter().filter(|line| line.games.len() >= MIN_GAME_COUNT) {
        let mut missing_points = 0.0;
        let mut allowance = 0.0;
        let mut finished_count = 0.0;
        for (game, score) in line.games.iter().filter_map(|game| Some((game, game.get_score()?))) {
            let rating_expectation = game.compute_expected_score();
            let expectation = rating_expectation.unwrap_or(mean_score);
            missing_points += expectation - score;
            allowance += rating_expectation.map_or(0.0, |_| side.fold_wb(0.0, FIRST_MOVE_ADVANTAGE));
            finished_count += 1.0;
        }
        // A score has a standard deviation of at most 0.5. The continuity correction discounts lines with few games.
        let z_score = (missing_points - allowance - 0.5) / (0.5 * f64::sqrt(finished_count));
        deficits.extend((z_score >= MIN_DEFICIT_Z_SCORE).then_some(Deficit { line, missing_points, z_score }));
    }
    deficits.sort_by(|left, right| right.z_score.total_cmp(&left.z_score));
    let mut selected: Vec<Deficit> = Vec::new();
    for deficit in deficits {
        let shares_games =
            |other: &Deficit| deficit.line.starts_with(other.line) || other.line.starts_with(deficit.line);
        if selected.len() < MAX_WEAK_LINE_COUNT && !selected.iter().any(shares_games) {
            selected.push(deficit);
        }
    }
    let describe_line = |Deficit { line, missing_points, .. }| WeakLine {
        line: line.to_opening_line(),
        results: summarize_results(line.games),
        missing_points,
    };
    selected.into_iter().map(describe_line).collect()
}

/// The numbers of dated games of a line.
#[derive(Clone, Copy, Default)]
struct PeriodCounts {
    earlier: usize,
    recent: usize,
}

/// A move with the significance of the change in its share.
struct Change<'a> {
    line: Line<'a>,
    counts: PeriodCounts,
    earlier_share: f64,
    recent_share: f64,
    z_score: f64,
}

fn list_changes(root: Line, side: Color, recent_since: i64) -> Vec<RepertoireChange> {
    let count_games = |line: Line| {
        let dates = line.games.iter().filter_map(|game| game.date);
        let recent = dates.clone().filter(|&date| date >= recent_since).count();
        PeriodCounts { earlier: dates.count() - recent, recent }
    };
    let mut changes = Vec::new();
    let mut pending_lines = vec![root];
    while let Some(parent) = pending_lines.pop() {
        let children = Vec::from_iter(parent.iter_children().map(|line| (line, count_games(line))));
        let earlier_total: usize = children.iter().map(|(_, counts)| counts.earlier).sum();
        let recent_total: usize = children.iter().map(|(_, counts)| counts.recent).sum();
        if earlier_total.min(recent_total) < MIN_GAME_COUNT {
            continue;
        }
        pending_lines.extend(children.iter().map(|&(line, _)| line));
        let is_own_move = Color::from_white(parent.ply_count % 2 == 0) == side;
        for (line, counts) in children.into_iter().filter(|_| is_own_move) {
            let earlier_share = counts.earlier as f64 / earlier_total as f64;
            let recent_share = counts.recent as f64 / recent_total as f64;
            // The two-proportion z-test.
            let pooled_share = (counts.earlier + counts.recent) as f64 / (earlier_total + recent_total) as f64;
            let variance =
                pooled_share * (1.0 - pooled_share) * (1.0 / earlier_total as f64 + 1.0 / recent_total as f64);
            let share_change = (recent_share - earlier_share).abs();
            let continuity_correction = 0.5 / earlier_total as f64 + 0.5 / recent_total as f64;
            let z_score = (share_change - continuity_correction) / variance.sqrt();
            if counts.earlier.max(counts.recent) >= MIN_CHANGED_MOVE_COUNT
                && share_change >= MIN_SHARE_CHANGE
                && z_score >= MIN_CHANGE_Z_SCORE
            {
                changes.push(Change { line, counts, earlier_share, recent_share, z_score });
            }
        }
    }
    changes.sort_by(|left, right| right.z_score.total_cmp(&left.z_score));
    let describe_change = |Change { line, counts, earlier_share, recent_share, .. }| RepertoireChange {
        line: line.to_opening_line(),
        earlier_games: counts.earlier as u64,
        earlier_share,
        recent_games: counts.recent as u64,
        recent_share,
    };
    changes.into_iter().take(MAX_CHANGE_COUNT).map(describe_change).collect()
}
