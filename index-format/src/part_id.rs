//! The stored name of every part of a segment file. A released name is never changed or reused.

/// Declares [`PartId`] and its stored names from one table.
macro_rules! declare_parts {
    ($($variant:ident = $name:literal,)*) => {
        /// Identifies a part, or the group of parts that forms a dictionary or an inverted index. The crate
        /// documentation describes the contents of each.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum PartId {
            $(#[doc = concat!("`", $name, "`")] $variant,)*
        }

        impl PartId {
            /// All parts.
            pub const ALL: &[PartId] = &[$(PartId::$variant),*];

            /// The name in the directory of a segment file.
            pub const fn name(self) -> &'static str {
                match self {
                    $(PartId::$variant => $name,)*
                }
            }
        }
    };
}

declare_parts! {
    // Moves.
    Plies = "plies",
    PlyOffsets = "plies.offsets",
    StartPositions = "start",

    // Per-ply series.
    Clocks = "clocks",
    ClockOffsets = "clocks.offsets",
    ClockFractions = "clocks.fractions",
    TimeSpent = "spent",
    Evaluations = "evaluations",
    EvaluationOffsets = "evaluations.offsets",
    Depths = "depths",
    BestMoves = "best_moves",

    // Comments, NAGs and variations.
    Annotations = "annotations",

    // Integer columns.
    WhiteRating = "white_rating",
    BlackRating = "black_rating",
    WhiteRatingDiff = "white_rating_diff",
    BlackRatingDiff = "black_rating_diff",
    TimeInitial = "time_initial",
    TimeIncrement = "time_increment",
    ExactTimeInitial = "time_initial.exact",
    ExactTimeIncrement = "time_increment.exact",
    PlyCount = "ply_count",
    AverageRating = "average_rating",
    Year = "year",
    Hour = "hour",
    Weekday = "weekday",
    Result = "result",
    Speed = "speed",
    Date = "date",
    Timestamp = "utc_timestamp",
    PgnOffset = "pgn_offset",
    Flags = "flags",

    // Text columns.
    White = "white",
    Black = "black",
    WhiteTitle = "white_title",
    BlackTitle = "black_title",
    Event = "event",
    Site = "site",
    Round = "round",
    Eco = "eco",
    Opening = "opening",
    Termination = "termination",
    Tournament = "tournament",
    LichessId = "lichess_id",
    Tags = "tags",
    TagOffsets = "tags.rows",

    // Inverted indexes and precomputed results.
    Facts = "facts",
    Intervals = "intervals",
    IntervalOffsets = "intervals.offsets",
    IntervalSlots = "intervals.slots",
    Positions = "positions",
    PhasedPositions = "positions.phased",
    Material = "material",
    MaterialSignatures = "material.signatures",
    HotPositions = "hot",
    HotGames = "hot.games",
    HotGroupOffsets = "hot.groups",
    HotGroupPlies = "hot.plies",
    HotCubes = "hot.cubes",
    HotCubeOffsets = "hot.cubes.offsets",
    WhiteTokens = "white.tokens",
    BlackTokens = "black.tokens",
    WhiteCounts = "white.counts",
    BlackCounts = "black.counts",
    EventTokens = "event.tokens",
    SiteTokens = "site.tokens",
    OpeningTokens = "opening.tokens",
    AliasIgnored = "aliases.ignored",
    AliasNames = "aliases.names",
    AliasNameTokens = "aliases.tokens",
    AliasSpellings = "aliases.spellings",
    AliasGroups = "aliases.groups",
    AliasKeys = "aliases.keys",

    // The only part of a match list.
    Matches = "matches",
}

/// The size of a name in the directory.
pub(crate) const NAME_SIZE: usize = 32;

/// Distinguishes the parts that share a [`PartId`].
#[derive(Clone, Copy)]
pub(crate) enum Suffix {
    None,
    /// The offsets of a dictionary's entries, or of the non-empty ones among sparse rows.
    Offsets,
    /// The bytes of a dictionary's entries.
    Entries,
    /// The location and the length of each posting list.
    Slots,
    /// Which sparse rows are not empty.
    Ranks,
    /// The offsets of the frames of a compressed stream.
    Frames,
}

impl Suffix {
    pub(crate) const ALL: [Suffix; 6] =
        [Suffix::None, Suffix::Offsets, Suffix::Entries, Suffix::Slots, Suffix::Ranks, Suffix::Frames];
}

impl PartId {
    /// Returns the name followed by `suffix`, padded with NUL bytes.
    pub(crate) fn encode_name(self, suffix: Suffix) -> [u8; NAME_SIZE] {
        let suffix = match suffix {
            Suffix::None => "",
            Suffix::Offsets => ".offsets",
            Suffix::Entries => ".entries",
            Suffix::Slots => ".slots",
            Suffix::Ranks => ".ranks",
            Suffix::Frames => ".frames",
        };
        let mut padded = [0; NAME_SIZE];
        let (name, padding) = padded.split_at_mut(self.name().len());
        name.copy_from_slice(self.name().as_bytes());
        padding[..suffix.len()].copy_from_slice(suffix.as_bytes());
        padded
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_distinct_and_fit_in_the_directory() {
        let names: std::collections::HashSet<_> = PartId::ALL.iter().map(|id| id.encode_name(Suffix::None)).collect();
        assert_eq!(names.len(), PartId::ALL.len());
    }
}
