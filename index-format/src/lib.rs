#![doc = include_str!("../README.md")]

#[cfg(target_endian = "big")]
compile_error!("zero-copy reads of the index format require a little-endian target");

mod block_run;
mod checkpoint;
pub mod codes;
mod compressed_stream;
mod dictionary;
mod error;
mod fact;
mod feature;
mod file;
mod integer_column;
mod interval_key;
pub mod intervals;
mod layout;
mod manifest;
mod mapping;
mod offsets;
mod part_id;
pub mod ply;
mod postings;
mod remote_state;
mod source_entry;
mod sparse_offsets;
mod verified_blocks;
mod writer;

pub use checkpoint::{Checkpoint, CheckpointKey};
pub use compressed_stream::{BlockCache, CompressedStream};
pub use dictionary::{Dictionary, Interner};
pub use error::{Error, Result};
pub use fact::Fact;
pub use feature::{Feature, FeatureSet};
pub use file::{Part, RawPart, SegmentFile};
pub use integer_column::{Codes, IntegerColumn};
pub use interval_key::{IntervalKey, PieceClass};
pub use layout::{FORMAT_VERSION, FileChecksum, READABLE_VERSIONS};
pub use manifest::{Manifest, MatchListEntry, SegmentEntry};
pub use mapping::find_mapped_file;
pub use offsets::Offsets;
pub use part_id::PartId;
pub use postings::{PostingList, PostingLists, PostingListsBuilder};
pub use remote_state::{Cursor, LichessCursor, MonthlyArchive, RemoteState};
pub use source_entry::{Fingerprint, ReaderVersion, SourceEntry};
pub use sparse_offsets::SparseOffsets;
pub use writer::SegmentWriter;
