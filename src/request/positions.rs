//! The part of a request that binds position sets.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde::Deserialize;

use super::parameter::to_parameter_error;
use crate::{Error, PositionSet, Query, Result, source::GameFilter};

/// The name and the text of one position set.
#[derive(Clone, Debug)]
pub struct NamedPositions {
    /// The name that `position in NAME` uses.
    pub name: String,
    /// PGN, or a FEN or an EPD on each line.
    pub text: String,
    /// The file from which the command line read `text`.
    path: Option<PathBuf>,
}

impl NamedPositions {
    /// Binds `name` to the set in `text`.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> NamedPositions {
        NamedPositions { name: name.into(), text: text.into(), path: None }
    }
}

/// The parameter `positions`, which several requests share. It deserializes from a map from name to text, or from one or
/// more strings `NAME=TEXT`. Only the command line reads files.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(try_from = "Option<SerializedSets>")]
pub struct PositionsRequest {
    /// Bind a set for `position in NAME`. FILE has PGN with variations, or a FEN or an EPD on each line.
    #[cfg_attr(feature = "cli", arg(id = "positions", long, value_name = "NAME=FILE", value_parser = read_named_file))]
    pub sets: Vec<NamedPositions>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a map from name to text, or strings of the form NAME=TEXT")]
enum SerializedSets {
    Map(BTreeMap<String, String>),
    One(String),
    Many(Vec<String>),
}

impl TryFrom<Option<SerializedSets>> for PositionsRequest {
    type Error = &'static str;

    fn try_from(sets: Option<SerializedSets>) -> Result<PositionsRequest, &'static str> {
        let split_binding = |binding: String| {
            let (name, text) = binding.split_once('=').ok_or("expected NAME=TEXT")?;
            Ok(NamedPositions::new(name, text))
        };
        let sets = match sets {
            None => Vec::new(),
            Some(SerializedSets::Map(map)) => {
                map.into_iter().map(|(name, text)| NamedPositions::new(name, text)).collect()
            }
            Some(SerializedSets::One(binding)) => vec![split_binding(binding)?],
            Some(SerializedSets::Many(bindings)) => {
                bindings.into_iter().map(split_binding).collect::<Result<_, Self::Error>>()?
            }
        };
        Ok(PositionsRequest { sets })
    }
}

#[cfg(feature = "cli")]
fn read_named_file(binding: &str) -> Result<NamedPositions, String> {
    let (name, path) = binding.split_once('=').ok_or("expected NAME=FILE, such as book=repertoire.pgn")?;
    let text = crate::read_position_file(path).map_err(|error| error.to_string())?;
    Ok(NamedPositions { name: name.into(), text, path: Some(path.into()) })
}

impl PositionsRequest {
    /// Iterates over the files that the command line read, which an output must not replace.
    pub fn iter_paths(&self) -> impl Iterator<Item = &Path> {
        self.sets.iter().filter_map(|set| set.path.as_deref())
    }

    fn parse_sets(&self) -> Result<BTreeMap<String, PositionSet>> {
        let mut sets = BTreeMap::new();
        for NamedPositions { name, text, .. } in &self.sets {
            let is_word = name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
                && name.chars().all(|character| character.is_ascii_alphanumeric() || character == '_');
            let set = if !is_word {
                Err(Error::Request(format!("the name of a position set must be one word, got {name:?}")))
            } else if sets.contains_key(name) {
                Err(Error::Request(format!("the position set {name:?} is defined twice")))
            } else {
                PositionSet::parse(&format!("the position set {name:?}"), text)
            };
            sets.insert(name.clone(), set.map_err(|error| to_parameter_error("positions", error))?);
        }
        Ok(sets)
    }

    /// Parses the sets, and returns `query` [with each of them](Query::with_positions).
    pub fn apply_to_query(&self, query: Query) -> Result<Query> {
        Ok(self.parse_sets()?.into_iter().fold(query, |query, (name, set)| query.with_positions(name, set)))
    }

    /// Compiles `filter`, which selects the games to index or convert, with the sets.
    pub fn parse_input_filter(&self, filter: Option<&str>) -> Result<Option<GameFilter>> {
        filter.map(|text| GameFilter::parse_with_positions(text, self.parse_sets()?)).transpose()
    }

    /// Like [`apply_to_query`](PositionsRequest::apply_to_query), for a game filter, where `None` selects all games.
    pub fn apply_to_filter(&self, filter: Option<Query>) -> Result<Option<Query>> {
        filter.map(|filter| self.apply_to_query(filter)).transpose()
    }
}
