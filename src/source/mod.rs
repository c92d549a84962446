//! Reading and writing games in Aix Parquet and PGN files, and downloading them.
//!
//! [`read`] streams a file in bounded memory and decodes it on all threads of the current rayon pool.

mod aix;
mod collector;
mod convert;
mod error;
mod filter;
mod format;
mod input;
mod options;
mod pgn;
mod pipeline;
mod reader;
mod remote;
pub(crate) mod text;
mod warning;

pub use aix::{AixRows, AixWriter, Columns, Level, OmittedData, is_decoder_panic};
pub(crate) use aix::{encode_movedata, write_table};
pub use collector::{GameCollector, RunReport, VecCollector};
pub use convert::{ConversionOptions, ConversionSummary, Target, convert};
pub use error::{Error, Result, SkipKind, SkippedGame, SourceLocation};
pub(crate) use filter::GameBuffer;
pub use filter::GameFilter;
pub use format::is_game_file;
pub use input::{Input, expand_inputs, resolve_inputs};
pub use options::{Field, ReadOptions};
pub use pgn::{MAX_COMMENT_BYTES, MAX_GAME_BYTES, MAX_NESTING, MAX_TAG_BYTES, read_pgn, write_pgn};
pub(crate) use reader::InputReader;
pub use reader::{InputOptions, read};
pub use remote::{DownloadCallback, DownloadEvent, RemoteInput};
pub use warning::{GameWarning, WarningKind};
