//! The format versions and the fixed structures of a segment file.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use crate::part_id::NAME_SIZE;

/// The format version that this crate writes.
pub const FORMAT_VERSION: u32 = 2;

/// The format versions that this crate reads. One index can have segments of several versions.
pub const READABLE_VERSIONS: RangeInclusive<u32> = 1..=FORMAT_VERSION;

/// Bytes covered by one checksum: slightly more than the plies of an average game.
pub(crate) const BLOCK_SIZE: usize = 256;
pub(crate) const MAGIC: [u8; 8] = *b"aixq seg";

/// The name and byte range of a part.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub(crate) struct DirectoryEntry {
    pub name: [u8; NAME_SIZE],
    pub offset: u64,
    pub len: u64,
}

/// The fixed-size structure at the end of the file.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub(crate) struct Footer {
    pub directory_offset: u64,
    pub part_count: u64,
    pub block_count: u64,
    /// CRC-32C of the block checksum table and its padding.
    pub table_checksum: u32,
    pub version: u32,
    pub magic: [u8; 8],
}

/// Identifies the contents of a segment file. Detects a substituted or truncated file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileChecksum {
    /// File size in bytes.
    #[serde(rename = "bytes")]
    pub byte_count: u64,
    /// CRC-32C of the footer, which contains the CRC-32C of all block checksums.
    #[serde(rename = "checksum")]
    pub checksum: u32,
}
