//! The stored codes of enumerated values. A released code is never changed or reused.

/// The values of the column [`PartId::Result`](crate::PartId::Result).
pub mod result {
    /// `1-0`
    pub const WHITE_WINS: i64 = 0;
    /// `1/2-1/2`
    pub const DRAW: i64 = 1;
    /// `0-1`
    pub const BLACK_WINS: i64 = 2;
    /// `*`
    pub const UNFINISHED: i64 = 3;
}

/// The values of the column [`PartId::Speed`](crate::PartId::Speed).
#[allow(missing_docs, reason = "each is the speed of that name")]
pub mod speed {
    pub const ULTRABULLET: i64 = 0;
    pub const BULLET: i64 = 1;
    pub const BLITZ: i64 = 2;
    pub const RAPID: i64 = 3;
    pub const CLASSICAL: i64 = 4;
    pub const CORRESPONDENCE: i64 = 5;
}

/// The bits of the column [`PartId::Flags`](crate::PartId::Flags). Each describes a game's main line.
pub mod flag {
    /// It continues with a move that cannot be replayed.
    pub const TRUNCATED: i64 = 1;
    /// It has a comment with text.
    pub const COMMENTS: i64 = 2;
    /// It has a NAG.
    pub const NAGS: i64 = 4;
    /// It has a variation.
    pub const VARIATIONS: i64 = 8;
    /// It has an evaluation depth.
    pub const DEPTHS: i64 = 16;
}
