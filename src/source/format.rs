//! File formats and their detection.

use std::io::{self, Read};
use std::path::Path;

/// The number of leading bytes that identify a format.
pub(super) const MAGIC_BYTES: u64 = 4;

/// The format of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FileFormat {
    Aix,
    Pgn,
    Zstd,
    Gzip,
    Bzip2,
    Zip,
}

impl FileFormat {
    pub(super) fn from_path(path: &Path) -> Option<FileFormat> {
        Some(match &path.extension()?.as_encoded_bytes().to_ascii_lowercase()[..] {
            b"parquet" | b"parq" | b"pq" => FileFormat::Aix,
            b"pgn" => FileFormat::Pgn,
            b"zst" | b"zstd" => FileFormat::Zstd,
            b"gz" => FileFormat::Gzip,
            b"bz2" => FileFormat::Bzip2,
            b"zip" => FileFormat::Zip,
            _ => return None,
        })
    }

    /// Identifies the format by the first [`MAGIC_BYTES`] bytes of a file.
    pub(super) fn from_magic(magic: &[u8]) -> FileFormat {
        match magic {
            b"PAR1" => FileFormat::Aix,
            // `pzstd`, which compresses the Lichess database, starts with a skippable frame.
            [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => FileFormat::Zstd,
            [0x1f, 0x8b, ..] => FileFormat::Gzip,
            [b'B', b'Z', b'h', b'1'..=b'9'] => FileFormat::Bzip2,
            [b'P', b'K', 3, 4] => FileFormat::Zip,
            _ => FileFormat::Pgn,
        }
    }

    /// Wraps `stream` in the decompressor of this format, if it is a compressed stream.
    pub(super) fn decompress<'a>(self, stream: impl Read + Send + 'a) -> io::Result<Box<dyn Read + Send + 'a>> {
        Ok(match self {
            FileFormat::Zstd => Box::new(zstd::Decoder::new(stream)?),
            FileFormat::Gzip => Box::new(flate2::read::MultiGzDecoder::new(stream)),
            FileFormat::Bzip2 => Box::new(bzip2::read::MultiBzDecoder::new(stream)),
            FileFormat::Pgn | FileFormat::Aix | FileFormat::Zip => Box::new(stream),
        })
    }
}

/// Whether the extension of `path` is that of a supported game file. It is false for `notes.txt.gz`.
pub fn is_game_file(path: &Path) -> bool {
    let inner_path = path.with_extension("");
    let has_inner_extension = inner_path
        .extension()
        .is_some_and(|extension| extension.as_encoded_bytes().iter().all(u8::is_ascii_alphabetic));
    match FileFormat::from_path(path) {
        Some(FileFormat::Zstd | FileFormat::Gzip | FileFormat::Bzip2) => {
            !has_inner_extension || FileFormat::from_path(&inner_path) == Some(FileFormat::Pgn)
        }
        format => format.is_some(),
    }
}
