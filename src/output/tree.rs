//! Writes an opening tree.

use std::io::{self, BufWriter, Write};

use super::{
    Format, Style,
    format::BOLD,
    format_count,
    grid::{EmptyColumns, Grid, render_outcome_bar},
    openings::{format_percent, get_result_names},
    records::{Record, RecordSchema, write_records},
    sanitize_for_terminal,
};
use crate::{
    Cell,
    CellKind::{Bool, Decimal, Integer, Text},
    Error, Result,
    preparation::{Tree, TreeMove},
    source::write_pgn,
};

/// The columns of a [`TreeMove`].
pub const TREE_SCHEMA: RecordSchema = RecordSchema {
    hidden_columns: &[],
    columns: &[
        ("line", Text),
        ("depth", Integer),
        ("move", Text),
        ("uci", Text),
        ("fen", Text),
        ("games", Integer),
        ("white", Integer),
        ("draws", Integer),
        ("black", Integer),
        ("score", Decimal),
        ("share", Decimal),
        ("average_rating", Integer),
        ("eco", Text),
        ("opening_name", Text),
        ("last_date", Text),
        ("transposition", Bool),
        ("transposes_to", Text),
        ("model_games", Text),
    ],
};

impl Record for TreeMove {
    fn to_cells(&self) -> Vec<Cell<'static>> {
        let citations = self.model_games.iter().map(ToString::to_string);
        vec![
            self.line.clone().into(),
            (self.depth as u64).into(),
            self.san.clone().into(),
            self.uci.clone().into(),
            self.fen.clone().into(),
            self.games.into(),
            self.results.white.into(),
            self.results.draws.into(),
            self.results.black.into(),
            self.score.into(),
            self.share.into(),
            self.average_rating.into(),
            self.eco.into(),
            self.opening_name.into(),
            self.last_date.clone().into(),
            Cell::Bool(self.transposition),
            self.transposes_to.clone().into(),
            citations.reduce(|joined, citation| joined + "; " + &citation).into(),
        ]
    }
}

/// Writes `tree` as an indented table, as one PGN game with variations, or with a row for each move.
pub fn write_tree(tree: &Tree, format: Format, style: Style, mut out: impl Write + Send) -> Result<()> {
    match format {
        Format::Table => write_text_table(tree, style, &mut BufWriter::new(out)).map_err(Error::Output),
        Format::Pgn => {
            let mut pgn = Vec::new();
            write_pgn(&tree.to_game(), None, &mut pgn);
            out.write_all(&style.sanitize_lines(pgn)).map_err(Error::Output)
        }
        Format::Jsonl | Format::Csv | Format::Parquet => {
            write_records(TREE_SCHEMA, tree.moves.iter().map(Ok), format, style, out)
        }
        _ => Err(Error::Request("a tree can be written as table, jsonl, csv, pgn or parquet".into())),
    }
}

fn write_text_table(tree: &Tree, style: Style, out: &mut impl Write) -> io::Result<()> {
    let title = [Some(tree.line.as_str()).filter(|line| !line.is_empty()), tree.opening_name];
    if let Some(title) = title.into_iter().flatten().map(String::from).reduce(|line, name| line + "  " + &name) {
        writeln!(out, "{}", style.apply_ansi(BOLD, &title))?;
    }
    writeln!(out, "{}, {}", format_count(tree.games, "game"), format_count(tree.moves.len() as u64, "move"))?;
    let format_row = |tree_move: &TreeMove| {
        let indentation = "  ".repeat(tree_move.depth.saturating_sub(1));
        let mut cells = vec![indentation + &tree_move.numbered_san, tree_move.games.to_string()];
        cells.push(format!("{:.0}%", 100.0 * tree_move.share));
        cells.extend(tree_move.results.to_outcomes(tree.color()).map(|count| format_percent(count, tree_move.games)));
        cells.push(tree_move.last_date.as_ref().map_or(String::new(), |date| date.chars().take(4).collect()));
        cells
    };
    let lines: Vec<Vec<String>> = tree.moves.iter().map(format_row).collect();
    let numeric_names = ["games", "share"].into_iter().chain(get_result_names(tree.color())).chain(["last"]);
    let columns = [("move".into(), Text)].into_iter().chain(numeric_names.map(|name| (name.into(), Integer)));
    let grid = Grid::new(columns, &lines, EmptyColumns::Hide);
    if !lines.is_empty() {
        writeln!(out, "\n{}", grid.format_header(style))?;
    }
    // The opening name at each depth of the current line. A name is shown where it changes.
    let mut names = vec![tree.opening_name];
    for (tree_move, line) in tree.moves.iter().zip(&lines) {
        names.truncate(tree_move.depth);
        let new_name = tree_move.opening_name.filter(|&name| names.last() != Some(&Some(name)));
        names.push(tree_move.opening_name);
        let note = tree_move.format_transposition().or(new_name.map(String::from)).unwrap_or_default();
        let bar = render_outcome_bar(tree_move.results.to_outcomes(tree.color()), style);
        writeln!(out, "{}", [grid.format_line(line), bar, note].join("  ").trim_end())?;
        for model_game in &tree_move.model_games {
            let citation = sanitize_for_terminal(&model_game.to_string());
            writeln!(out, "{}game {}: {citation}", "  ".repeat(tree_move.depth), model_game.game.game)?;
        }
    }
    out.flush()
}
