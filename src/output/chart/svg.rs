//! Draws a chart as SVG.

use std::ops::Range;

use jiff::SignedDuration;
use plotters::{
    coord::{Shift, types::RangedCoordf64},
    prelude::*,
    style::text_anchor::{HPos, Pos, VPos},
};
use unicode_width::UnicodeWidthStr;

use super::data::{ChartData, EPOCH, KeyAxis, MAX_SERIES_COUNT, Point};
use crate::{CellKind, output::grid::sanitize_for_xml};

/// The palette of Okabe and Ito, which is distinct with color vision deficiency.
const SERIES_COLORS: [RGBColor; MAX_SERIES_COUNT] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(90, 90, 90),
    RGBColor(240, 228, 66),
];
const GRID_COLOR: RGBColor = RGBColor(225, 225, 225);

const PLOT_WIDTH: u32 = 720;
const LINE_PLOT_HEIGHT: u32 = 420;
const TITLE_HEIGHT: u32 = 64;
const AXIS_HEIGHT: u32 = 48;
const PADDING: u32 = 16;
const FONT_SIZE: u32 = 16;
/// An upper estimate of the mean width of a character at [`FONT_SIZE`].
const CHARACTER_WIDTH: u32 = 8;
const MAX_LABEL_LEN: usize = 64;
/// A series with more points gets a band instead of error bars, and no markers.
const MAX_MARKER_COUNT: usize = 40;

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Plot<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;
type DrawResult<T = ()> = Result<T, DrawingAreaErrorKind<std::io::Error>>;

/// Sanitizes `text`, and elides its middle if it has more than `max_len` characters. Long keys, such as lines and
/// opening names, often differ only at the end.
fn format_label(text: &str, max_len: usize) -> String {
    let characters = Vec::from_iter(sanitize_for_xml(text).chars());
    if characters.len() <= max_len {
        return String::from_iter(characters);
    }
    let head = &characters[..max_len / 3];
    String::from_iter(head.iter().chain(&['…']).chain(&characters[characters.len() + head.len() + 1 - max_len..]))
}

fn measure_labels<'a>(labels: impl Iterator<Item = &'a String>) -> u32 {
    CHARACTER_WIDTH * labels.map(|label| format_label(label, MAX_LABEL_LEN).width() as u32).max().unwrap_or(0)
}

fn build_text_style(size: u32, alignment: HPos) -> TextStyle<'static> {
    TextStyle::from(("sans-serif", size)).pos(Pos::new(alignment, VPos::Center))
}

/// Returns the range of `values` with some padding. It is never empty.
fn compute_range(values: impl Iterator<Item = f64> + Clone) -> Range<f64> {
    // The bound keeps the tick computation from overflowing.
    let values = values.map(|value| value.clamp(-1e100, 1e100));
    let min = values.clone().reduce(f64::min).unwrap_or(0.0);
    let max = values.reduce(f64::max).unwrap_or(1.0);
    let padding = if max - min > 1e-6 * max.abs().max(1.0) { (max - min) / 30.0 } else { (max.abs() / 1e3).max(0.5) };
    min - padding..max + padding
}

/// Formats a tick. On an integer axis, the ticks between the integers have no label.
fn format_tick(value: f64, kind: CellKind) -> String {
    let rounded = (value * 1e6).round() / 1e6 + 0.0;
    if kind == CellKind::Integer && rounded.fract() != 0.0 { String::new() } else { rounded.to_string() }
}

impl ChartData {
    /// Iterates over the values and the ends of their intervals.
    fn iter_values(&self) -> impl Iterator<Item = f64> + Clone {
        self.iter_points().flat_map(|point| point.value.into_iter().chain(point.interval.into_iter().flatten()))
    }

    fn format_position(&self, position: f64) -> String {
        match self.key_axis {
            KeyAxis::Numbers(kind) => format_tick(position, kind),
            KeyAxis::Dates if position.fract() == 0.0 => {
                EPOCH.saturating_add(SignedDuration::from_hours(24 * position as i64)).to_string()
            }
            _ => String::new(),
        }
    }

    fn draw_lines(&self, area: &Area) -> DrawResult {
        let value_range = compute_range(self.iter_values());
        let tick_len = [value_range.start, value_range.end].map(|end| format!("{end:.0}").len()).into_iter().max();
        let mut plot = ChartBuilder::on(area)
            .x_label_area_size(AXIS_HEIGHT)
            .y_label_area_size(36 + CHARACTER_WIDTH * tick_len.unwrap_or(0).clamp(5, 20) as u32)
            .margin_right(2 * PADDING)
            .build_cartesian_2d(compute_range(self.iter_points().map(|point| point.position)), value_range)?;
        plot.configure_mesh()
            .max_light_lines(0)
            .bold_line_style(GRID_COLOR)
            .label_style(("sans-serif", FONT_SIZE))
            .x_labels(if matches!(self.key_axis, KeyAxis::Dates) { 7 } else { 11 })
            .x_label_formatter(&|&position| self.format_position(position))
            .y_label_formatter(&|&value| format_tick(value, self.value_kind))
            .x_desc(format_label(&self.key_name, MAX_LABEL_LEN))
            .y_desc(format_label(&self.value_name, MAX_LABEL_LEN))
            .draw()?;
        self.series
            .iter()
            .zip(SERIES_COLORS)
            .try_for_each(|(series, color)| draw_line(&mut plot, &series.points, color))
    }

    fn draw_bars(&self, root: &Area, area: &Area, labels: &[String]) -> DrawResult {
        let Range { start, end } = compute_range(self.iter_values().chain([0.0]));
        let start = if self.iter_values().any(|value| value < 0.0) { start } else { 0.0 };
        // The first category is at the top, and category `i` spans `-i - 1..-i`.
        let mut plot = ChartBuilder::on(area)
            .x_label_area_size(AXIS_HEIGHT)
            .margin_left(measure_labels(labels.iter()) + PADDING)
            .margin_right(2 * PADDING)
            .build_cartesian_2d(start..end, -(labels.len().max(1) as f64)..0.0)?;
        plot.configure_mesh()
            .disable_y_mesh()
            .max_light_lines(0)
            .bold_line_style(GRID_COLOR)
            .label_style(("sans-serif", FONT_SIZE))
            .x_labels(8)
            .x_label_formatter(&|&value| format_tick(value, self.value_kind))
            .x_desc(format_label(&self.value_name, MAX_LABEL_LEN))
            .draw()?;
        for (index, label) in labels.iter().enumerate() {
            let (x, y) = plot.backend_coord(&(start, -0.5 - index as f64));
            root.draw_text(&format_label(label, MAX_LABEL_LEN), &build_text_style(FONT_SIZE, HPos::Right), (x - 8, y))?;
        }
        let boundaries = (1..labels.len()).filter(|_| self.series.len() > 1).map(|index| -(index as f64));
        plot.draw_series(boundaries.map(|y| PathElement::new([(start, y), (end, y)], GRID_COLOR)))?;
        let thickness = 0.75 / self.series.len() as f64;
        for (series_index, (series, color)) in self.series.iter().zip(SERIES_COLORS).enumerate() {
            for point in &series.points {
                let Some(value) = point.value else { continue };
                let top = -point.position - 0.125 - thickness * series_index as f64;
                plot.draw_series([Rectangle::new([(0.0, top), (value, top - thickness)], color.filled())])?;
                if let Some(interval) = point.interval {
                    let middle = top - thickness / 2.0;
                    let caps = interval.map(|end| [(end, middle - thickness / 4.0), (end, middle + thickness / 4.0)]);
                    let lines = caps.into_iter().chain([interval.map(|end| (end, middle))]);
                    plot.draw_series(lines.map(|ends| PathElement::new(ends, BLACK)))?;
                }
            }
        }
        Ok(())
    }

    fn draw_legend(&self, area: &Area) -> DrawResult {
        let Some(title) = &self.legend_title else { return Ok(()) };
        let style = build_text_style(FONT_SIZE, HPos::Left);
        area.draw_text(&format_label(title, MAX_LABEL_LEN), &style, (0, 8))?;
        for (y, (series, color)) in (30..).step_by(20).zip(self.series.iter().zip(SERIES_COLORS)) {
            area.draw(&Rectangle::new([(0, y - 6), (12, y + 6)], color.filled()))?;
            area.draw_text(&format_label(&series.label, MAX_LABEL_LEN), &style, (18, y))?;
        }
        Ok(())
    }

    fn draw(&self, svg: &mut String) -> DrawResult {
        let (plot_width, plot_height) = match &self.key_axis {
            KeyAxis::Categories(labels) => {
                let category_height = 12 + 12 * self.series.len() as u32;
                (
                    PLOT_WIDTH - 160 + measure_labels(labels.iter()),
                    AXIS_HEIGHT + category_height * labels.len().max(1) as u32,
                )
            }
            _ => (PLOT_WIDTH, LINE_PLOT_HEIGHT),
        };
        let (legend_width, legend_height) = self.legend_title.as_ref().map_or((0, 0), |title| {
            let labels = self.series.iter().map(|series| &series.label).chain([title]);
            (2 * PADDING + measure_labels(labels), 24 + 20 * self.series.len() as u32)
        });
        let width = PADDING + plot_width + legend_width;
        let root = SVGBackend::with_string(svg, (width, TITLE_HEIGHT + plot_height.max(legend_height) + PADDING));
        let root = root.into_drawing_area();
        root.fill(&WHITE)?;
        for (text, size, y) in [(&self.title, 22, 22), (&self.subtitle, FONT_SIZE, 46)] {
            let max_len = (width - 2 * PADDING) * FONT_SIZE / (CHARACTER_WIDTH * size);
            root.draw_text(
                &format_label(text, max_len as usize),
                &build_text_style(size, HPos::Left),
                (PADDING as i32, y),
            )?;
        }
        let plot_area = root.clone().shrink((PADDING, TITLE_HEIGHT), (plot_width, plot_height));
        match &self.key_axis {
            KeyAxis::Categories(labels) => self.draw_bars(&root, &plot_area, labels)?,
            _ => self.draw_lines(&plot_area)?,
        }
        self.draw_legend(&root.margin(TITLE_HEIGHT, 0, PADDING + plot_width, 0))?;
        root.present()
    }
}

fn draw_line(plot: &mut Plot, points: &[Point], color: RGBColor) -> DrawResult {
    let has_markers = points.len() <= MAX_MARKER_COUNT;
    for section in points.split(|point| point.value.is_none()) {
        let coordinates = section.iter().filter_map(|point| Some((point.position, point.value?)));
        let intervals = section.iter().filter_map(|point| Some((point.position, point.value?, point.interval?)));
        if has_markers {
            plot.draw_series(
                intervals.map(|(x, y, [low, high])| ErrorBar::new_vertical(x, low, y, high, color.filled(), 6)),
            )?;
        } else {
            let lower_edge = intervals.clone().map(|(x, _, [low, _])| (x, low));
            let outline = Vec::from_iter(lower_edge.chain(intervals.rev().map(|(x, _, [_, high])| (x, high))));
            plot.draw_series((!outline.is_empty()).then(|| Polygon::new(outline, color.mix(0.2))))?;
        }
        plot.draw_series(LineSeries::new(coordinates.clone(), color.stroke_width(2)))?;
        if has_markers || section.len() == 1 {
            plot.draw_series(coordinates.map(|coordinate| Circle::new(coordinate, 3, color.filled())))?;
        }
    }
    Ok(())
}

pub(super) fn render_chart(data: &ChartData) -> String {
    let mut svg = String::new();
    data.draw(&mut svg).expect("drawing to a string cannot fail");
    svg
}
