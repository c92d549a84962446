//! Integration tests of the library's public API.

mod aggregates;
mod aix;
mod aliases;
mod annotation_store;
mod annotations;
mod books;
mod charts;
mod chessboard;
mod corruption;
mod embedding;
mod excerpts;
mod intervals;
mod keys;
mod language;
mod language_docs;
mod materialize;
mod notes;
mod openings;
mod patterns;
mod pgn;
mod pgn_values;
mod players;
mod position_sets;
mod preparation;
mod random_queries;
mod reference;
mod released_formats;
mod report;
mod rows;
mod sources;
#[path = "../support/syzygy.rs"]
mod syzygy;
mod tablebase;
mod tokens;
mod writer;
