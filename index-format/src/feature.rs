//! Segment features, which let the format gain parts without a new version.
//!
//! A part that was not written is indistinguishable from an empty one, so each segment lists the features that its
//! writer implemented. A reader must not conclude "no match" from the parts of a feature that a segment does not list.

use serde::{Deserialize, Serialize};

/// Declares [`Feature`] and its stored names from one table.
macro_rules! declare_features {
    ($($(#[$attribute:meta])* $variant:ident = $name:literal,)*) => {
        /// A group of parts that a segment can lack. A released name is never changed or reused.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Feature {
            $($(#[$attribute])* $variant,)*
        }

        impl Feature {
            /// All features that this crate implements.
            pub const ALL: &[Feature] = &[$(Feature::$variant),*];

            /// The name in the manifest.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Feature::$variant => $name,)*
                }
            }
        }
    };
}

declare_features! {
    /// The posting lists of [`Fact`](crate::Fact)s.
    FactIndex = "facts",
    /// The posting lists of placement hashes at every ply. Readers use them, but writers no longer build them.
    PositionIndex = "positions",
    /// The posting lists of position hashes that cover only the pawns, or the pawns and kings, after the opening.
    PhasedPositionIndex = "phased_positions",
    /// The posting lists of material signatures.
    MaterialIndex = "material",
    /// The positional posting lists.
    IntervalIndex = "intervals",
    /// The precomputed explorer totals.
    HotPositions = "hot",
    /// The exact game lists of the most frequent hot positions.
    HotGames = "hot_games",
    /// The explorer totals of the most frequent hot positions, by rating, speed and date.
    HotCubes = "hot_cubes",
    /// For each move of a hot position, its last date and the number of games that reach its resulting position.
    HotMoves = "hot_moves",
    /// The posting lists of the words in the dictionaries of text headers.
    TokenIndex = "tokens",
    /// The annotation store, the flags column and the evaluation depths.
    Annotations = "annotations",
    /// Fractions of a second in clocks and time controls, and the time spent on moves where clocks do not imply it.
    ExactTimes = "times",
}

impl Feature {
    /// The features of a format 1 segment that has posting lists. Format 1 stores no feature list.
    pub const FORMAT_1: [Feature; 4] =
        [Feature::FactIndex, Feature::PositionIndex, Feature::MaterialIndex, Feature::HotPositions];
}

/// The features of a segment, including those that only a later version of this crate implements.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<String>", into = "Vec<String>")]
pub struct FeatureSet {
    /// A bit for each index into [`Feature::ALL`].
    known: u64,
    unknown_names: Vec<String>,
}

impl FeatureSet {
    /// Whether the set has `feature`.
    #[inline]
    pub fn contains(&self, feature: Feature) -> bool {
        self.known >> feature as u32 & 1 == 1
    }

    /// The names that are not a [`Feature`]. A reader ignores them, but a writer would drop their parts.
    pub fn unknown_names(&self) -> &[String] {
        &self.unknown_names
    }
}

impl FromIterator<Feature> for FeatureSet {
    fn from_iter<I: IntoIterator<Item = Feature>>(features: I) -> FeatureSet {
        let known = features.into_iter().fold(0, |bits, feature| bits | 1 << feature as u32);
        FeatureSet { known, unknown_names: Vec::new() }
    }
}

impl From<Vec<String>> for FeatureSet {
    fn from(mut names: Vec<String>) -> FeatureSet {
        let parse_name = |name: &String| Feature::ALL.iter().copied().find(|feature| feature.name() == name);
        let known: FeatureSet = names.iter().filter_map(parse_name).collect();
        names.retain(|name| parse_name(name).is_none());
        FeatureSet { unknown_names: names, ..known }
    }
}

impl From<FeatureSet> for Vec<String> {
    fn from(set: FeatureSet) -> Vec<String> {
        let known = Feature::ALL.iter().filter(|&&feature| set.contains(feature));
        known.map(|feature| feature.name().to_owned()).chain(set.unknown_names.iter().cloned()).collect()
    }
}
