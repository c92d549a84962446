//! The columns of the repertoire reports.

use super::records::{Record, RecordSchema};
use crate::{
    Cell,
    CellKind::{self, Decimal, Integer, Text},
    preparation::{RepertoireLine, Report, ReportRow},
};

/// Returns the columns of the rows of `report`.
pub fn get_report_schema(report: Report) -> RecordSchema {
    match report {
        Report::Deviations => RecordSchema {
            columns: &[
                ("game", Integer),
                ("ply", Integer),
                ("cause", Text),
                ("move", Text),
                ("expected", Text),
                ("white", Text),
                ("black", Text),
                ("result", Text),
                ("date", Text),
                ("line", Text),
                ("fen", Text),
            ],
            hidden_columns: &["fen"],
        },
        Report::Gaps => {
            RecordSchema { columns: &GAP_COLUMNS, hidden_columns: &["move", "white", "draws", "black", "fen"] }
        }
        Report::Lines => RecordSchema { columns: GAP_COLUMNS.split_at(3).1, hidden_columns: &["fen"] },
        Report::Conflicts => RecordSchema {
            columns: &[("line", Text), ("moves", Text), ("games", Integer), ("opening_name", Text), ("fen", Text)],
            hidden_columns: &["fen"],
        },
    }
}

/// The three columns that only a gap has, and then those of a line.
static GAP_COLUMNS: [(&str, CellKind); 13] = [
    ("cause", Text),
    ("move", Text),
    ("share", Decimal),
    ("probability", Decimal),
    ("games", Integer),
    ("white", Integer),
    ("draws", Integer),
    ("black", Integer),
    ("score", Decimal),
    ("last_date", Text),
    ("line", Text),
    ("opening_name", Text),
    ("fen", Text),
];

fn to_line_cells(line: &RepertoireLine) -> Vec<Cell<'static>> {
    vec![
        line.probability.into(),
        line.games.into(),
        line.results.white.into(),
        line.results.draws.into(),
        line.results.black.into(),
        line.score.into(),
        line.last_date.clone().into(),
        line.line.clone().into(),
        line.opening_name.into(),
        line.fen.clone().into(),
    ]
}

impl Record for ReportRow {
    fn to_cells(&self) -> Vec<Cell<'static>> {
        match self {
            ReportRow::Deviation(deviation) => vec![
                deviation.game.into(),
                deviation.ply.into(),
                deviation.cause.into(),
                deviation.san.clone().into(),
                deviation.expected.join(" ").into(),
                deviation.white.clone().into(),
                deviation.black.clone().into(),
                deviation.result.into(),
                deviation.date.clone().into(),
                deviation.line.clone().into(),
                deviation.fen.clone().into(),
            ],
            ReportRow::Gap(gap) => {
                [vec![gap.cause.into(), gap.san.clone().into(), gap.share.into()], to_line_cells(&gap.line)].concat()
            }
            ReportRow::Line(line) => to_line_cells(line),
            ReportRow::Conflict(conflict) => vec![
                conflict.line.clone().into(),
                conflict.moves.join(" ").into(),
                conflict.games.into(),
                conflict.opening_name.into(),
                conflict.fen.clone().into(),
            ],
        }
    }
}
