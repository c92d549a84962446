//! Line and bar charts of one column of a statistics table.

mod data;
mod svg;

use data::ChartData;

use crate::{Result, stats::Table};

/// A line chart if the first key is a number or a date, and otherwise a bar chart. Further keys form the series.
///
/// ```
/// use aixq::{output::Chart, stats::Request};
///
/// let index = aixq::Index::open("sample/classics.parquet")?;
/// let query = "true".parse()?;
/// let table = index.search(&query).stats(&Request { by: vec!["bucket(year, 50)".parse()?], ..Request::default() })?;
/// assert!(Chart::new(&table, None)?.to_svg().starts_with("<svg"));
/// # Ok::<(), aixq::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Chart(ChartData);

impl Chart {
    /// Plots the numeric column `column_name`. The default is `score` if the table has the column `margin`, or else
    /// the first added column; without one it is `score` for games and `count` for moments.
    ///
    /// The `score` of games is drawn with its 95% margin.
    pub fn new(table: &Table, column_name: Option<&str>) -> Result<Chart> {
        table.check_shape()?;
        let column_index = match (column_name, table.first_aggregate_index()) {
            (Some(name), _) => table.find_numeric_column(name)?,
            (None, Some(index)) if !table.has_margin => table.find_numeric_column(&table.columns[index].name)?,
            (None, _) if table.each => table.key_count,
            (None, _) => table.get_score_index(),
        };
        Ok(Chart(ChartData::new(table, column_index)))
    }

    /// Renders an SVG image with a title, axes and a legend.
    pub fn to_svg(&self) -> String {
        svg::render_chart(&self.0)
    }
}
