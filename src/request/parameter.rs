//! Parsing of request parameters, with errors that name the parameter.

use aixq_grammar::MAX_NODE_COUNT;

use crate::{Error, Key, Mistake, Query, Result};

/// Parses `text`, which is the value of `parameter`.
pub(super) fn parse_value<T>(
    parameter: &'static str,
    text: &str,
    parse: impl FnOnce(&str) -> Result<T, Mistake>,
) -> Result<T> {
    parse(text).map_err(|mistake| Error::InvalidExpression { parameter, text: text.into(), mistake: mistake.into() })
}

/// Parses the keys of one request, which share [`MAX_NODE_COUNT`].
#[derive(Default)]
pub(super) struct KeyParser {
    node_count: usize,
}

impl KeyParser {
    /// Parses each value of the repeatable `parameter`. `count_nodes` returns the size of a parsed value.
    pub fn parse_values<T>(
        &mut self,
        parameter: &'static str,
        texts: &[String],
        parse: impl Fn(&str) -> Result<T, Mistake>,
        count_nodes: impl Fn(&T) -> usize,
    ) -> Result<Vec<T>> {
        let mut parse_within_limit = |text: &str| {
            let value = parse(text)?;
            self.node_count += count_nodes(&value);
            let message = "the keys are too large: together they have more than 100,000 parts";
            if self.node_count <= MAX_NODE_COUNT { Ok(value) } else { Err(Mistake::new(message, 0..text.len())) }
        };
        texts.iter().map(|text| parse_value(parameter, text, &mut parse_within_limit)).collect()
    }

    /// Parses each value of the repeatable `parameter` as a key.
    pub fn parse_keys(&mut self, parameter: &'static str, texts: &[String]) -> Result<Vec<Key>> {
        self.parse_values(parameter, texts, Key::parse, |key| key.node_count)
    }
}

/// Parses the `where` parameter.
pub(super) fn parse_filter(filter: Option<&str>) -> Result<Option<Query>> {
    filter.map(|text| parse_value("where", text, Query::parse)).transpose()
}

/// Rejects a mistyped option. A query or a key may start with `-`, but a single line that starts with `--` is an
/// option.
#[cfg(feature = "cli")]
pub(crate) fn reject_unknown_option(text: &str) -> Result<String, &'static str> {
    let is_option = text.starts_with("--") && !text.contains('\n');
    if is_option { Err("unknown option: expected a query or a key") } else { Ok(text.into()) }
}

/// Attributes an invalid text to `parameter`.
pub(super) fn to_parameter_error(parameter: &'static str, error: Error) -> Error {
    match error {
        Error::Request(message) => Error::InvalidParameter { parameter, message: message.replace('`', "\"") },
        error => error,
    }
}
