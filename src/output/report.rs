//! The report on a player, as human-readable tables.

use std::io::{self, Write};

use super::{
    Style,
    format::BOLD,
    format_count,
    grid::render_outcome_bar,
    openings::{format_optional, write_table},
    sanitize_for_terminal,
};
use crate::{
    CellKind::{self, Integer, Text},
    report::{ColorReport, OpeningLine, PlayerReport, PlayerResults},
};

const MAX_LISTED_NAME_COUNT: usize = 8;
/// The rating history shows this many of the latest periods.
const MAX_LISTED_PERIOD_COUNT: usize = 12;

fn format_fraction(fraction: impl Into<Option<f64>>) -> String {
    format_optional(fraction.into().map(|fraction| format!("{:.0}%", 100.0 * fraction)))
}

fn format_decimal(value: impl Into<Option<f64>>, decimals: usize) -> String {
    format_optional(value.into().map(|value| format!("{value:.decimals$}")))
}

/// Formats the columns `last` and `opening`.
fn format_line_details(line: &OpeningLine) -> [String; 2] {
    [format_optional(line.last_date.as_ref()), format_optional(line.opening.map(|opening| opening.name))]
}

/// Writes `report` as human-readable tables. Sections without rows are omitted.
pub fn write_player_report(report: &PlayerReport, style: Style, output: &mut impl Write) -> io::Result<()> {
    let mut writer = ReportWriter { report, style, output };
    writer.write_heading()?;
    if report.results.games > 0 {
        writer.write_results()?;
        writer.write_ratings()?;
        writer.write_repertoire("White", &report.white)?;
        writer.write_repertoire("Black", &report.black)?;
        writer.write_accuracy()?;
        writer.write_clock_use()?;
    }
    Ok(())
}

struct ReportWriter<'a, W> {
    report: &'a PlayerReport,
    style: Style,
    output: &'a mut W,
}

impl<W: Write> ReportWriter<'_, W> {
    fn write_section(
        &mut self,
        title: &str,
        columns: &[(&str, CellKind)],
        rows: impl IntoIterator<Item = Vec<String>>,
    ) -> io::Result<()> {
        let rows = Vec::from_iter(rows);
        if rows.is_empty() {
            return Ok(());
        }
        writeln!(self.output, "\n{}", self.style.apply_ansi(BOLD.underline(), title))?;
        write_table(columns, &rows, self.style, self.output)
    }

    fn write_heading(&mut self) -> io::Result<()> {
        let PlayerReport { names, first_date, last_date, results, .. } = self.report;
        let name = format_optional(names.first().map(|name| sanitize_for_terminal(&name.name) + ": "));
        let dates = first_date.as_ref().zip(last_date.as_ref()).map(|(first, last)| format!(", {first} to {last}"));
        let games = format_count(results.games, "game");
        writeln!(self.output, "{}{games}{}", self.style.apply_ansi(BOLD, &name), format_optional(dates))?;
        let (listed, omitted) = names.split_at(names.len().min(MAX_LISTED_NAME_COUNT));
        let rows = listed.iter().map(|name| vec![sanitize_for_terminal(&name.name), name.games.to_string()]);
        let omitted_games: u64 = omitted.iter().map(|name| name.games).sum();
        let omitted_row =
            (omitted_games > 0).then(|| vec![format!("{} more", omitted.len()), omitted_games.to_string()]);
        let rows = rows.chain(omitted_row).filter(|_| names.len() > 1);
        self.write_section("Names found", &[("name", Text), ("games", Integer)], rows)
    }

    fn write_results(&mut self) -> io::Result<()> {
        let PlayerReport { white, black, results, .. } = self.report;
        let style = self.style;
        let format_row = |(color, results): (&str, PlayerResults)| {
            let PlayerResults { games, wins, draws, losses, score, expected_score, opponent_rating } = results;
            let counts = [games, wins, draws, losses].map(|count| count.to_string());
            let means = [format_fraction(score), format_fraction(expected_score), format_optional(opponent_rating)];
            [
                &[color.into()][..],
                &counts,
                &means,
                &[render_outcome_bar([wins, draws, losses], Style { color: false, ..style })],
            ]
            .concat()
        };
        let numbers =
            ["games", "wins", "draws", "losses", "score", "expected", "opponents"].map(|name| (name, Integer));
        let rows = [("White", white.results), ("Black", black.results), ("all", *results)].map(format_row);
        self.write_section("Results", &[&[("color", Text)][..], &numbers, &[("", Text)]].concat(), rows)
    }

    /// Writes a row for each period, with a column for each speed, and a last row with the peaks.
    fn write_ratings(&mut self) -> io::Result<()> {
        let ratings = &self.report.ratings;
        let speeds = [None].into_iter().chain(crate::game::Speed::ALL.map(|speed| Some(speed.name())));
        let speeds = Vec::from_iter(speeds.filter(|&speed| ratings.iter().any(|period| period.speed == speed)));
        let periods = Vec::from_iter(ratings.chunk_by(|left, right| left.period == right.period));
        let rows = periods[periods.len().saturating_sub(MAX_LISTED_PERIOD_COUNT)..].iter().map(|entries| {
            let game_count: u64 = entries.iter().map(|entry| entry.games).sum();
            let find_entry = |speed| entries.iter().find(|entry| entry.speed == speed);
            let cells = speeds.iter().map(|&speed| format_optional(find_entry(speed).map(|entry| entry.rating)));
            [entries[0].period.clone(), game_count.to_string()].into_iter().chain(cells).collect()
        });
        let find_peak = |&speed: &_| ratings.iter().filter(|entry| entry.speed == speed).map(|entry| entry.peak).max();
        let peaks = speeds.iter().map(find_peak).map(format_optional);
        let peak_row = (!ratings.is_empty()).then(|| ["peak".into(), String::new()].into_iter().chain(peaks).collect());
        let speed_columns = speeds.iter().map(|speed| (speed.unwrap_or("rating"), Integer));
        let columns = Vec::from_iter([("period", Text), ("games", Integer)].into_iter().chain(speed_columns));
        self.write_section("Rating at the end of each period", &columns, rows.chain(peak_row))
    }

    fn write_repertoire(&mut self, color: &str, report: &ColorReport) -> io::Result<()> {
        let list_columns = |names: &[&'static str]| {
            let numbers = names.iter().map(|&name| (name, Integer));
            Vec::from_iter([("line", Text)].into_iter().chain(numbers).chain([("last", Text), ("opening", Text)]))
        };
        let rows = report.lines.iter().map(|line| {
            let moves = "  ".repeat(line.level) + &line.continuation;
            let PlayerResults { games, score, .. } = line.results;
            let cells = [moves, games.to_string(), format_fraction(line.share), format_fraction(score)];
            [&cells[..], &format_line_details(&line.line)].concat()
        });
        self.write_section(&format!("Main lines as {color}"), &list_columns(&["games", "share", "score"]), rows)?;

        let rows = report.weak_lines.iter().map(|line| {
            let PlayerResults { games, score, expected_score, .. } = line.results;
            let cells = [
                line.line.line.clone(),
                games.to_string(),
                format_fraction(score),
                format_fraction(expected_score),
                format_decimal(-line.missing_points, 1),
            ];
            [&cells[..], &format_line_details(&line.line)].concat()
        });
        let columns = list_columns(&["games", "score", "expected", "points"]);
        self.write_section(&format!("Below expectation as {color}"), &columns, rows)?;

        let format_period = |share, game_count| format!("{} ({game_count})", format_fraction(share));
        let rows = report.changes.iter().map(|change| {
            let earlier = format_period(change.earlier_share, change.earlier_games);
            let recent = format_period(change.recent_share, change.recent_games);
            [&[change.line.line.clone(), earlier, recent][..], &format_line_details(&change.line)].concat()
        });
        let date = format_optional(self.report.recent_since.as_ref());
        let title = format!("Changes as {color} since {date}: how often the last move is chosen");
        self.write_section(&title, &list_columns(&["earlier", "recent"]), rows)
    }

    fn write_accuracy(&mut self) -> io::Result<()> {
        let rows = self.report.accuracy.iter().map(|phase| {
            vec![
                phase.phase.into(),
                phase.moves.to_string(),
                format_decimal(phase.accuracy, 1),
                format_decimal(phase.loss, 2),
                format_optional(phase.blunder_rate.map(|rate| format!("{:.1}%", 100.0 * rate))),
            ]
        });
        let numbers = ["moves", "accuracy", "pawns lost", "blunders"].map(|name| (name, Integer));
        self.write_section("Accuracy of a move", &[&[("phase", Text)][..], &numbers].concat(), rows)
    }

    fn write_clock_use(&mut self) -> io::Result<()> {
        let rows = self.report.clock.iter().map(|clock| {
            vec![
                clock.speed.unwrap_or("unknown").into(),
                clock.games.to_string(),
                format_decimal(clock.opening_seconds, 1),
                format_decimal(clock.middlegame_seconds, 1),
                format_decimal(clock.endgame_seconds, 1),
                format_fraction(clock.time_trouble_rate),
                format_fraction(clock.time_trouble_score),
            ]
        });
        let numbers = ["games", "opening", "middlegame", "endgame", "in time trouble", "score then"];
        let columns = [&[("speed", Text)][..], &numbers.map(|name| (name, Integer))].concat();
        self.write_section("Clock: seconds for a move", &columns, rows)
    }
}
