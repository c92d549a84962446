//! Output of results as files, tables and images.

mod aliases;
mod chart;
mod csv;
mod file;
mod format;
mod grid;
mod heatmap;
mod ids;
mod openings;
mod records;
mod repertoire;
mod report;
mod row_table;
mod rows;
mod stats;
pub(crate) mod temporary;
mod tree;

pub use aixq_grammar::sanitize_for_terminal;
pub use aliases::write_aliases;
pub use chart::Chart;
pub use file::OutputFile;
pub use format::{Format, Style};
pub use grid::render_outcome_bar;
pub use heatmap::Heatmap;
pub use openings::{NoveltyRow, NoveltyTable, write_explorer_response, write_json};
pub use records::{Record, RecordSchema, write_records};
pub use repertoire::get_report_schema;
pub use report::write_player_report;
pub use row_table::render_board;
pub use rows::{WriteSummary, write_rows};
pub use stats::write_stats;
pub use tree::{TREE_SCHEMA, write_tree};

pub use crate::cell::format_count;
