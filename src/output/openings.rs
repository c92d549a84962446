//! Explorer responses and novelties, as tables and as JSON.

use std::io::{self, Write};

use serde::Serialize;
use shakmaty::{Color, Position};

use super::{
    Style,
    format::BOLD,
    format_count,
    grid::{EmptyColumns, Grid, render_outcome_bar},
    sanitize_for_terminal,
};
use crate::{
    CellKind::{self, Integer, Text},
    explorer::{ExplorerResponse, GameSummary, ListedGame, MoveSummary, Novelty, Opening, Player, Request},
    game::{Game, LICHESS_URL_PREFIX, TextHeader},
};

/// The maximum number of alternative moves listed for a novelty.
const MAX_ALTERNATIVES: usize = 3;

/// Writes a value as one line of JSON.
pub fn write_json(value: &impl Serialize, style: Style, out: &mut impl Write) -> io::Result<()> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    out.write_all(&style.sanitize_lines(line))
}

/// Writes a header and `lines`, omitting empty columns.
pub(super) fn write_table(
    columns: &[(&str, CellKind)],
    lines: &[Vec<String>],
    style: Style,
    out: &mut impl Write,
) -> io::Result<()> {
    let grid = Grid::new(columns.iter().map(|&(name, kind)| (name.into(), kind)), lines, EmptyColumns::Hide);
    writeln!(out, "{}", grid.format_header(style))?;
    lines.iter().try_for_each(|line| writeln!(out, "{}", grid.format_line(line)))
}

pub(super) fn format_optional(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

fn format_opening(opening: Option<Opening>) -> String {
    format_optional(opening.map(|Opening { eco, name }| format!("{eco} {name}")))
}

/// Returns the names of the three result columns, from the view of `side` if there is one.
pub(super) fn get_result_names(side: Option<Color>) -> [&'static str; 3] {
    if side.is_some() { ["wins", "draws", "losses"] } else { ["white", "draws", "black"] }
}

pub(super) fn format_percent(count: u64, total: u64) -> String {
    format!("{:.0}%", 100.0 * count as f64 / total as f64)
}

/// Writes `response` as human-readable tables.
pub fn write_explorer_response(
    request: &Request,
    response: &ExplorerResponse,
    style: Style,
    out: &mut impl Write,
) -> io::Result<()> {
    if response.opening.is_some() {
        writeln!(out, "{}", style.apply_ansi(BOLD, &format_opening(response.opening)))?;
    }
    let total = response.results.game_count();
    let side = request.position().turn().fold_wb("White", "Black");
    writeln!(out, "{}, {side} to move", format_count(total, "game"))?;
    if total > 0 {
        write_moves(response, request.color, style, out)?;
    }
    for (title, games) in [("top games", &response.top_games), ("recent games", &response.recent_games)] {
        if !games.is_empty() {
            let columns = [("move", Text), ("game", Integer), ("white", Text), ("black", Text), ("result", Text)];
            let columns = [&columns[..], &[("date", Text), ("link", Text)]].concat();
            writeln!(out, "\n{title}")?;
            write_table(&columns, &Vec::from_iter(games.iter().map(format_game_row)), style, out)?;
        }
    }
    Ok(())
}

fn write_moves(response: &ExplorerResponse, side: Option<Color>, style: Style, out: &mut impl Write) -> io::Result<()> {
    let format_row = |summary: Option<&MoveSummary>| {
        let results = summary.map_or(response.results, |summary| summary.results);
        let game_count = results.game_count();
        let mut cells = vec![
            summary.map_or("all", |summary| &summary.san).into(),
            game_count.to_string(),
            format_percent(game_count, response.results.game_count()),
            format_optional(summary.and_then(|summary| summary.reached)),
            format_optional(summary.and_then(|summary| summary.last_date.as_ref()?.get(..4))),
            format_optional(summary.and_then(|summary| summary.average_rating)),
        ];
        cells.extend(results.to_outcomes(side).map(|count| format_percent(count, game_count)));
        cells
    };
    // The last row, which has no summary, is the total.
    let summaries = Vec::from_iter(response.moves.iter().map(Some).chain([None]));
    let lines: Vec<Vec<String>> = summaries.iter().copied().map(format_row).collect();
    let numeric_names = ["games", "share", "reached", "last", "rating"].into_iter().chain(get_result_names(side));
    let columns = [("move".into(), Text)].into_iter().chain(numeric_names.map(|name| (name.into(), Integer)));
    let grid = Grid::new(columns, &lines, EmptyColumns::Hide);
    writeln!(out, "\n{}", grid.format_header(style))?;
    for (summary, line) in summaries.into_iter().zip(&lines) {
        let outcomes = summary.map_or(response.results, |summary| summary.results).to_outcomes(side);
        let opening = format_opening(summary.and_then(|summary| summary.opening));
        writeln!(
            out,
            "{}",
            [grid.format_line(line), render_outcome_bar(outcomes, style), opening].join("  ").trim_end()
        )?;
    }
    Ok(())
}

fn format_game_row(ListedGame { san, game, .. }: &ListedGame) -> Vec<String> {
    let result = game.get_result();
    let GameSummary { id, game, mode, white, black, year, month, .. } = game;
    let format_player = |player: &Player| sanitize_for_terminal(&player.to_string());
    let date = month.clone().unwrap_or_else(|| format_optional(*year));
    let link = format_optional(mode.as_ref().map(|_| sanitize_for_terminal(&format!("{LICHESS_URL_PREFIX}{id}"))));
    vec![san.clone(), game.to_string(), format_player(white), format_player(black), result.name().into(), date, link]
}

/// An input game and its novelty, if any. Its JSON is one output line of `aixq novelty`.
#[derive(Serialize)]
pub struct NoveltyRow<'a> {
    game: u64,
    white: Option<&'a str>,
    black: Option<&'a str>,
    result: &'static str,
    novelty: Option<Novelty>,
}

impl<'a> NoveltyRow<'a> {
    /// Creates the row for the game at `game_index` in the input file.
    pub fn new(game_index: u64, game: &'a Game, novelty: Option<Novelty>) -> NoveltyRow<'a> {
        let [white, black] = [TextHeader::White, TextHeader::Black].map(|side| game.headers.get(side));
        NoveltyRow { game: game_index, white, black, result: game.headers.result.name(), novelty }
    }
}

/// A human-readable table of novelties. Rows are buffered until the column widths are known.
#[derive(Default)]
pub struct NoveltyTable(Vec<Vec<String>>);

impl NoveltyTable {
    /// Appends the row of the next game.
    pub fn add_row(&mut self, row: &NoveltyRow) {
        let [white, black] = [row.white, row.black].map(|name| sanitize_for_terminal(name.unwrap_or("?")));
        let mut line = vec![row.game.to_string(), white, black, row.result.into()];
        line.extend(match &row.novelty {
            Some(Novelty { variation, move_number, side, san, alternatives: response, .. }) => {
                let line_name = variation.as_ref().map_or(String::new(), |name| format!(" (in {name})"));
                let move_text = format!("{move_number}{} {san}{line_name}", side.fold_wb(".", "..."));
                [move_text, format_alternatives(response), format_opening(response.opening)]
            }
            None => ["none".into(), String::new(), String::new()],
        });
        self.0.push(line);
    }

    /// Writes the table.
    pub fn write(&self, style: Style, out: &mut impl Write) -> io::Result<()> {
        let text_columns =
            ["white", "black", "result", "novelty", "played instead", "opening"].map(|name| (name, Text));
        write_table(&[&[("game", Integer)][..], &text_columns].concat(), &self.0, style, out)
    }
}

fn format_alternatives(response: &ExplorerResponse) -> String {
    let (listed, omitted) = response.moves.split_at(response.moves.len().min(MAX_ALTERNATIVES));
    let listed = listed.iter().map(|summary| format!("{} ({})", summary.san, summary.results.game_count()));
    Vec::from_iter(listed.chain((!omitted.is_empty()).then(|| format!("{} more", omitted.len())))).join(", ")
}
